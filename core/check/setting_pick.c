/* A parameter's table gives its range, but neither the conditions between parameters nor the
 * lengths of vectors. So this tries the usual kinds of value until the plugin takes one. */
#include "check/setting.h"

#include "estimate/sort.h"
#include "plugin/parameters.h"
#include "simd/array.h"

/* The first attempts keep to the size asked for. The last give each vector a length of its own. */
enum { NEAR_ATTEMPTS = 320, EVEN_ATTEMPTS = 640, ATTEMPTS = 1280 };

/* An end of a range that is further than this from the other, or from 0, is no guide. */
static const double FAR = 100;

struct band {
    double least, most;
};

static const struct profile {
    struct band share;  /* of a narrow range */
    struct band factor; /* on a default; zeros keep it */
    struct band count;  /* the distance from the end of the range, for counts and their laws */
    struct band real;   /* the same for all else */
} profiles[] = {
    [SETTING_ORDINARY] = {{0.25, 0.45}, {0, 0}, {6, 12}, {2, 4}},
    [SETTING_LARGE] = {{0.55, 0.75}, {2, 4}, {100, 200}, {20, 40}},
    [SETTING_SMALL] = {{0.05, 0.2}, {0.3, 0.7}, {1, 3}, {0.55, 0.95}},
    [SETTING_SIZES] = {{0.01, 0.99}, {-10, 10}, {-20, 20}, {-10, 10}}, /* when those fail */
};

enum pattern { AS_DRAWN, RISING, SUMS_TO_ONE, UNIT_DIAGONAL, PATTERNS };

struct attempt {
    const struct variate_plugin *declared;
    const struct profile *profile;
    enum pattern pattern;
    size_t length; /* 0 for any */
    struct rng_stream *stream;
};

static double pick_in(const struct attempt *attempt, struct band band)
{
    double u;
    rng_uniform(attempt->stream, 1, &u);
    return band.least + u * (band.most - band.least);
}

/* Two decimals keep the call readable. */
static double tidy(double value)
{
    return fabs(value) < 0.01 ? value : round(100 * value) / 100;
}

static double pick_near(const struct attempt *attempt, const struct variate_parameter *parameter,
                        struct admitted range)
{
    const struct profile *profile = attempt->profile;
    if (range.upper - range.lower <= FAR)
        return range.lower + pick_in(attempt, profile->share) * (range.upper - range.lower);
    bool counts = range.whole || attempt->declared->constraint == VARIATE_INTEGER;
    double distance = pick_in(attempt, parameter->optional ? profile->factor
                                       : counts            ? profile->count
                                                           : profile->real);
    /* A shape that ranges over the whole line may be an exponent, and at 30 outgrow the doubles. */
    bool is_shape = plugin_is_standard(attempt->declared) && !(parameter->flags & VARIATE_LOCATION);
    if (range.lower < -FAR && range.upper > FAR)
        return parameter->fallback + (is_shape ? distance / 8 : distance);
    double end = range.lower >= -FAR ? range.lower : range.upper;
    if (parameter->optional && parameter->fallback != end)
        distance *= parameter->fallback - end;
    return range.lower >= -FAR ? end + fabs(distance) : end - fabs(distance);
}

static double pick_number(const struct attempt *attempt, const struct variate_parameter *parameter)
{
    if (parameter->optional && attempt->profile->factor.most == 0)
        return parameter->fallback;
    struct admitted range = parameter_admitted(parameter);
    double value = fmin(fmax(pick_near(attempt, parameter, range), range.lower), range.upper);
    double tidied = range.whole ? round(value) : tidy(value);
    return parameter_find_outside(range, 1, &tidied) == 0 ? value : tidied;
}

static void make_sum_one(size_t n, double *values)
{
    double total = array_sum(n, values);
    for (size_t j = 0; j + 1 < n; j++)
        values[j] = tidy(values[j] / total);
    values[n - 1] = tidy(1 - array_sum(n - 1, values));
}

/* Symmetric, and positive definite because the diagonal outweighs the rest of its row. */
static void make_covariance(const struct attempt *attempt, size_t n, double *matrix)
{
    for (size_t i = 0; i < n; i++) {
        double *diagonal = &matrix[i * n + i];
        *diagonal = attempt->pattern == UNIT_DIAGONAL ? 1 : fabs(*diagonal);
        for (size_t j = 0; j < i; j++) {
            double share = pick_in(attempt, (struct band){0.3, 0.9}) / (double)(n - 1);
            matrix[i * n + j] = tidy(share * fmin(*diagonal, matrix[j * n + j]));
            matrix[j * n + i] = matrix[i * n + j];
        }
    }
}

/* `values` has twice the room that the shape needs. */
static void impose_pattern(const struct attempt *attempt, struct shape shape, double *values)
{
    size_t width = shape_width(shape);
    size_t row = shape.rank == 2 ? shape.columns : width;
    if (attempt->pattern == SUMS_TO_ONE)
        for (size_t first = 0; first < width; first += row)
            make_sum_one(row, values + first);
    else if (shape.rank == 2 && shape.rows == shape.columns)
        make_covariance(attempt, row, values);
    else if (attempt->pattern == RISING)
        sort_points(width, (struct points){values, NULL}, (struct points){values + width, NULL});
}

static size_t pick_length(const struct attempt *attempt)
{
    return attempt->length ? attempt->length : (size_t)pick_in(attempt, (struct band){1, 5});
}

static struct shape pick_shape(const struct attempt *attempt, enum variate_type type)
{
    if (type < VARIATE_VECTOR)
        return SHAPE_SCALAR;
    size_t rows = pick_length(attempt);
    return type == VARIATE_VECTOR ? shape_vector(rows) : shape_matrix(rows, pick_length(attempt));
}

static bool pick_arguments(const struct attempt *attempt, struct setting_request wanted,
                           struct setting *setting, struct arena *arena, struct error *error)
{
    for (size_t k = 0; k < attempt->declared->parameter_count; k++) {
        const struct variate_parameter *parameter = &attempt->declared->parameters[k];
        if (wanted.like ? !wanted.like->arguments[k].values
                        : !parameter_in_form(attempt->declared, k, wanted.form))
            continue;
        struct shape shape =
            wanted.like ? wanted.like->arguments[k].shape : pick_shape(attempt, parameter->type);
        double *values = ARENA_NEW(arena, double, 2 * shape_width(shape), error);
        if (!values)
            return false;
        for (size_t j = 0; j < shape_width(shape); j++)
            values[j] = pick_number(attempt, parameter);
        if (shape.rank > 0)
            impose_pattern(attempt, shape, values);
        setting->arguments[k] = (struct plugin_argument){.shape = shape, .values = values};
    }
    return true;
}

static struct attempt attempt_at(size_t index, const struct variate_plugin *declared,
                                 enum setting_size size, struct rng_stream *stream)
{
    size_t lengths[] = {declared->dimension ? declared->dimension : 3, 2, 4, 3, 5, 6, 8, 1};
    return (struct attempt){
        .declared = declared,
        .profile = &profiles[index < NEAR_ATTEMPTS ? size : SETTING_SIZES],
        .pattern = (enum pattern)(index % PATTERNS),
        .length = index < EVEN_ATTEMPTS ? lengths[index / PATTERNS % COUNT_OF(lengths)] : 0,
        .stream = stream,
    };
}

bool setting_pick(const struct plugin *plugin, struct setting_request wanted,
                  struct rng_stream *stream, struct setting *setting, struct arena *arena,
                  struct error *error)
{
    struct error later;
    for (size_t index = 0; index < ATTEMPTS; index++) {
        struct attempt attempt = attempt_at(index, &plugin->declared, wanted.size, stream);
        *setting = (struct setting){.plugin = plugin};
        if (!pick_arguments(&attempt, wanted, setting, arena, error))
            return false;
        if (setting_try(setting, stream, index == 0 ? error : &later))
            return true;
    }
    error_prepend(error, "%s took none of the %d calls tried, so give one with --call. The first: ",
                  plugin->declared.name, ATTEMPTS);
    error->kind = ERROR_RUN;
    return false;
}
