#include "model/density_edge.h"

#include "formula/jitter.h"
#include "formula/saturation.h"
#include "law/conditional/conditional.h"
#include "law/formula_law.h"
#include "simd/array.h"

#include <math.h>
#include <string.h>

/* Falls in the log density, from the chain to an edge. After the first, which is a millionth, the
 * density has vanished, and what lies beyond does not matter. An edge of zero density raises a
 * doubt only within the second, a fiftieth: a wall that cuts off 1% of a normal law is that high,
 * and one that cuts off too little to matter is seldom approached so closely. */
#define VANISHED_FALL 14.0
#define PRESSED_FALL 4.0

/* Jitter moves a log density this far only if some part that matters is known to a bit or two. */
#define DECIDED_BY_ROUNDING 0.5

/* The logarithms of the subnormal doubles. */
#define LEAST_LOG (-745.2)
#define LEAST_NORMAL_LOG (-708.3)

enum { HALVINGS = 64 }; /* enough for law_midpoint to reach neighbouring doubles */

struct search {
    struct density_work *work;
    struct density_crossing crossing;
    const struct density_variable *uncounted; /* a factor that is left out of totals; or NULL */
    double inside, outside;                   /* shares of the way, on the two sides of the edge */
    double *point;
    struct arena *scratch;
    struct error *error;
};

/* Writes a point on the way, with a stride between its columns. */
static void interpolate(const struct search *search, double share, size_t stride, double *point)
{
    const struct model_density *density = search->work->density;
    const double *from = search->crossing.from;
    const double *to = search->crossing.to;
    for (size_t j = 0; j < density->width; j++) {
        double x = share == 1 ? to[j] : from[j] + share * (to[j] - from[j]);
        point[j * stride] = density->transforms[j].kind == TRANSFORM_FLOOR ? floor(x + 0.5) : x;
    }
}

static const double *point_at(const struct search *search, double share)
{
    interpolate(search, share, 1, search->point);
    return search->point;
}

struct height {
    double log_density;
    const struct density_variable *lost; /* the first factor that is not finite; or NULL */
};

static bool height_at(const struct search *search, double share, struct height *height)
{
    const struct model_density *density = search->work->density;
    const struct density_variable *only = search->crossing.only;
    struct density_position position = {1, point_at(search, share), true};
    *height = (struct height){0};
    for (size_t place = 0; place < density->model->variable_count && !height->lost; place++) {
        const struct density_variable *variable = density_in_order(density, place);
        if (only ? variable != only : !variable->is_factor)
            continue;
        const double *const *sum =
            density_run(search->work, variable->factor, position, search->error);
        if (!sum)
            return false;
        height->lost = isfinite(**sum) ? NULL : variable;
        if (variable != search->uncounted || height->lost)
            height->log_density += **sum;
    }
    return true;
}

/* Closes in on the edge, unless the density falls away first. *lost is then NULL, and otherwise the
 * factor that fails just outside. */
static bool bisect(struct search *search, bool undefined, const struct density_variable **lost)
{
    struct height start;
    if (!height_at(search, 0, &start))
        return false;
    double least = start.log_density - (undefined ? VANISHED_FALL : PRESSED_FALL);
    for (int halving = 0; halving < HALVINGS && *lost && !start.lost; halving++) {
        double middle = law_midpoint(search->inside, search->outside);
        struct height height;
        if (!height_at(search, middle, &height))
            return false;
        if (undefined ? isnan(height.log_density) : height.lost != NULL) {
            search->outside = middle;
            *lost = height.lost;
        } else if (height.log_density < least) {
            *lost = NULL;
        } else {
            search->inside = middle;
        }
    }
    return true;
}

/* Each term of the variable's log density at a point, or if `linear` of its density as written. */
static double *terms_at(const struct search *search, const struct density_variable *variable,
                        double share, bool linear)
{
    const struct law *law = variable->law;
    size_t count = law_factors(law);
    const double *x = point_at(search, share);
    const double *values = variable->data ? variable->data : x + variable->first;
    double *terms = ARENA_NEW(search->scratch, double, (variable->rows * count), search->error);
    struct density_conditional given;
    if (!terms || !density_condition(search->work, variable, law,
                                     (struct density_position){1, x, true}, &given, search->error))
        return NULL;
    for (size_t row = 0; row < variable->rows; row++)
        if (!(linear ? law->slots.density : law->slots.log_density)(
                given.work, given.arguments, values + row * shape_width(law->shape),
                terms + row * count, search->error))
            return NULL;
    return terms;
}

/* A plugin's arithmetic cannot be seen, but a density that ends as a subnormal has underflowed. */
static bool find_underflow(const struct search *search, const struct density_variable *variable,
                           enum formula_saturation *found)
{
    const double *inside = terms_at(search, variable, search->inside, false);
    const double *outside = inside ? terms_at(search, variable, search->outside, false) : NULL;
    for (size_t i = 0; outside && i < variable->rows * law_factors(variable->law); i++)
        if (outside[i] == -INFINITY && inside[i] > LEAST_LOG && inside[i] < LEAST_NORMAL_LOG)
            *found = SATURATION_ROUNDED;
    return outside != NULL;
}

/* Looks into the formula of a pdf, which is given the variable and then the law's arguments. */
static bool find_in_written(const struct search *search, const struct density_variable *variable,
                            const struct formula_program *arguments, const double *x,
                            const double *const *parents, enum formula_saturation *found)
{
    const struct law *law = variable->law;
    struct arena *scratch = search->scratch;
    struct error *error = search->error;
    size_t width = shape_width(law->shape);
    struct formula_machine *machine =
        formula_machine_new(arguments, SATURATION_LANES, scratch, error);
    const double **given = ARENA_NEW(scratch, const double *, 1 + law->arguments.count, error);
    double *data = ARENA_NEW(scratch, double, (width * SATURATION_LANES), error);
    struct tile tile = tile_quiet(SATURATION_LANES, parents);
    if (!machine || !given || !data || !formula_run(machine, tile, 0, law->arguments.count, error))
        return false;
    given[0] = variable->data ? data : x + variable->first * SATURATION_LANES;
    for (size_t k = 0; k < law->arguments.count; k++)
        given[1 + k] = formula_outputs(machine)[k];
    for (size_t row = 0; row < variable->rows && *found == SATURATION_NONE; row++) {
        if (variable->data)
            array_spread(SATURATION_LANES, width,
                         (struct column){variable->data + row * width, 1, false}, data);
        if (!formula_find_saturation(law_as_formula(law_as_written(law))->log_density, given, found,
                                     error))
            return false;
    }
    return true;
}

/* Follows the factor's computation across the edge: its arguments first, and then the law. */
static bool find_saturation(const struct search *search, const struct density_variable *variable,
                            enum formula_saturation *found)
{
    struct arena *scratch = search->scratch;
    struct error *error = search->error;
    size_t width = search->work->density->width;
    double *x = ARENA_NEW(scratch, double, (width * SATURATION_LANES), error);
    const double **parents = ARENA_NEW(scratch, const double *, variable->parents.count, error);
    const struct formula_program *arguments =
        density_compile_apart(variable->parents, variable->law->arguments, scratch, error);
    if (!x || !parents || !arguments)
        return false;
    interpolate(search, search->inside, SATURATION_LANES, x + SATURATION_BEFORE);
    interpolate(search, search->outside, SATURATION_LANES, x + SATURATION_AFTER);
    interpolate(search, 1, SATURATION_LANES, x + SATURATION_BEYOND);
    for (size_t k = 0; k < variable->parents.count; k++)
        parents[k] = x + variable->parents.items[k]->first * SATURATION_LANES;

    if (!formula_find_saturation(arguments, parents, found, error))
        return false;
    if (*found != SATURATION_NONE)
        return true;
    return law_is_density_call(variable->source->source->target)
               ? find_in_written(search, variable, arguments, x, parents, found)
               : find_underflow(search, variable, found);
}

static bool append_mend(struct error *error)
{
    error_append(error, "; the chains reach such values, so rule them out with 'lower' and "
                        "'upper', or with truncated(...)");
    return false;
}

/* However far out it lies, a negative density is a mistake in the model. */
static bool check_sign(const struct search *search, const struct density_variable *variable)
{
    if (!variable->law->slots.density)
        return true;
    const double *terms = terms_at(search, variable, 1, true);
    if (!terms || !(array_least(variable->rows * law_factors(variable->law), terms) < 0))
        return terms != NULL;
    error_set(search->error, ERROR_RUN, variable->law->where, "the density of %s is negative",
              variable->source->name);
    density_append_point(variable, search->crossing.to, search->error);
    return append_mend(search->error);
}

/* A law may refuse the last few doubles before a bound, as a correlation's does those next to 1.
 * An edge that the way meets only there hides no range of values. */
static bool is_at_a_bound(const struct search *search)
{
    const struct model_density *density = search->work->density;
    const double *edge = point_at(search, search->inside);
    for (size_t j = 0; j < density->width; j++)
        if (transform_is_near_bound(&density->transforms[j], edge[j]) &&
            !transform_is_near_bound(&density->transforms[j], search->crossing.from[j]))
            return true;
    return false;
}

static bool judge(struct search *search, const struct density_variable **rounded)
{
    struct height end;
    if (!height_at(search, 1, &end))
        return false;
    if (!end.lost)
        return true;
    bool undefined = isnan(end.log_density);
    if (undefined && !check_sign(search, end.lost))
        return false;
    /* A normalised law keeps its mass however narrow it grows, so its own fall proves nothing. */
    if (undefined && !end.lost->data && end.lost->law->normalised)
        search->uncounted = end.lost;

    const struct density_variable *lost = end.lost;
    enum formula_saturation found = SATURATION_NONE;
    if (!bisect(search, undefined, &lost) || (lost && !find_saturation(search, lost, &found)))
        return false;
    if (found == SATURATION_ROUNDED)
        *rounded = lost;
    return !lost || !undefined || found == SATURATION_ROUNDED || is_at_a_bound(search) ||
           density_factor_at(search->work, end.lost, search->crossing.to, &(double){0},
                             search->error) ||
           append_mend(search->error);
}

bool density_judge_crossing(struct density_work *work, struct density_crossing crossing,
                            const struct density_variable **rounded, struct error *error)
{
    /* Whether anything is lost on a bound is for density_rests_on_poles to say. */
    const struct model_density *density = work->density;
    if (transform_is_on_bound(density->transforms, density->width, crossing.to))
        return true;
    struct arena scratch = {0};
    struct search search = {
        .work = work,
        .crossing = crossing,
        .outside = 1,
        .point = ARENA_NEW(&scratch, double, work->density->width, error),
        .scratch = &scratch,
        .error = error,
    };
    bool sound = search.point && judge(&search, rounded);
    arena_free(&scratch);
    return sound;
}

/* Each lane is compared with the usual result at its own point, since a law that is only a few
 * doubles wide is steep, but exact. One that is not finite has left a parameter's range or a
 * support, which proves nothing. */
static bool judge_factor(struct density_work *work, const struct density_variable *variable,
                         struct density_position points, uint16_t jitter,
                         const struct density_variable **rounded, struct error *error)
{
    double usual[DENSITY_JITTER_LANES];
    const double *const *sum = density_run(work, variable->factor, points, error);
    if (!sum)
        return false;
    memcpy(usual, *sum, sizeof usual);
    sum = density_run_jittered(work, variable->factor, points, jitter, error);
    for (size_t i = 1; sum && i < DENSITY_JITTER_LANES; i++) {
        double change = fabs((*sum)[i] - usual[i]);
        if (isfinite(change) && change > DECIDED_BY_ROUNDING)
            *rounded = variable;
    }
    return sum != NULL;
}

bool density_judge_point(struct density_work *work, struct density_position position, size_t lane,
                         const struct density_variable **rounded, struct error *error)
{
    const struct model_density *density = work->density;
    size_t n = DENSITY_JITTER_LANES;
    uint16_t jitter = (uint16_t)(1 + lane); /* so that no one pattern of moves decides */
    struct arena scratch = {0};
    double *x = ARENA_NEW(&scratch, double, (density->width * n), error);
    for (size_t j = 0; x && j < density->width; j++) {
        array_fill(n, position.x[j * position.n + lane], x + j * n);
        if (density->transforms[j].kind != TRANSFORM_FLOOR)
            jitter_columns(n, 1, ~(j << 16 | jitter), x + j * n);
    }
    struct density_position points = {n, x, true};
    bool ran = x != NULL;
    for (size_t i = 0; ran && i < density->model->variable_count && !*rounded; i++)
        ran = !density->variables[i].is_factor ||
              judge_factor(work, &density->variables[i], points, jitter, rounded, error);
    arena_free(&scratch);
    return ran;
}
