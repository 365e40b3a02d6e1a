/* x = mean + L z for standard normals z, where L L' = cov.
 *
 * L comes from Cholesky's method with pivoting, which also copes with a cov that is singular, or
 * is so but for rounding (Higham 1990). Such a law can be drawn from, but has no density. */
#include <variate/plugin.h>

#include <float.h>

enum { MEAN, COV };

/* So many lanes are summed at once, in registers. */
enum { STRIP = 32 };

/* How far a correlation may be off, as rounding in the user's own arithmetic can make it. */
static const double TOLERANCE = 1e-9;

static const struct variate_parameter parameters[] = {
    {.name = "mean", .help = "one for each element", .type = VARIATE_VECTOR},
    {.name = "cov", .help = "the covariance matrix; it may be singular", .type = VARIATE_MATRIX},
};

struct factor {
    size_t dimension, rank;
    size_t *order;  /* the elements, in the order that they were pivots */
    double *sd;     /* of each element */
    double *matrix; /* row order[k] starts as that of cov, and ends as column k of L */
};

static struct factor *factor_new(const struct variate_tile *tile)
{
    size_t d = tile->shapes[COV].rows;
    struct factor *factor = tile->host->allocate(tile, 1, sizeof *factor);
    size_t *order = tile->host->allocate(tile, d, sizeof *order);
    double *values = tile->host->allocate(tile, d + d * d, sizeof *values);
    if (!factor || !order || !values)
        return NULL;
    *factor = (struct factor){d, 0, order, values, values + d};
    return factor;
}

static double *entry(const struct factor *factor, size_t row, size_t column)
{
    return factor->matrix + factor->order[row] * factor->dimension + factor->order[column];
}

static bool is_negligible(const struct factor *factor, size_t row, size_t column, double value)
{
    return fabs(value) <=
           TOLERANCE * factor->sd[factor->order[row]] * factor->sd[factor->order[column]];
}

/* Brings forward the element with most of its variance unexplained, unless all have none. */
static bool choose_pivot(struct factor *factor)
{
    double most = 4 * DBL_EPSILON * (double)factor->dimension;
    size_t best = factor->dimension;
    for (size_t j = factor->rank; j < factor->dimension; j++) {
        double sd = factor->sd[factor->order[j]];
        double unexplained = *entry(factor, j, j) / sd / sd;
        /* The margin keeps rounding from reordering equals. */
        if (unexplained > 1.001 * most) {
            most = unexplained;
            best = j;
        }
    }
    if (best == factor->dimension)
        return false;
    size_t element = factor->order[best];
    factor->order[best] = factor->order[factor->rank];
    factor->order[factor->rank] = element;
    return true;
}

static void eliminate(struct factor *factor)
{
    size_t d = factor->dimension;
    double *pivot = factor->matrix + factor->order[factor->rank] * d;
    double root = sqrt(*entry(factor, factor->rank, factor->rank));
    for (size_t k = 0; k < d; k++)
        pivot[k] /= root;
    for (size_t j = ++factor->rank; j < d; j++) {
        double *row = factor->matrix + factor->order[j] * d;
        double weight = pivot[factor->order[j]];
        for (size_t k = 0; k < d; k++)
            row[k] -= weight * pivot[k];
    }
}

static bool factorise(const struct variate_tile *tile, size_t lane, struct factor *factor)
{
    size_t d = factor->dimension;
    for (size_t j = 0; j < d * d; j++)
        factor->matrix[j] = variate_element(tile, COV, j, lane);
    bool valid = true;
    for (size_t j = 0; j < d; j++) {
        factor->order[j] = j;
        factor->sd[j] = sqrt(*entry(factor, j, j));
        for (size_t k = 0; k < j; k++)
            valid &= is_negligible(factor, j, k, *entry(factor, j, k) - *entry(factor, k, j));
    }
    for (factor->rank = 0; factor->rank < d && choose_pivot(factor);)
        eliminate(factor);
    for (size_t j = factor->rank; j < d; j++)
        for (size_t k = factor->rank; k <= j; k++)
            valid &= is_negligible(factor, j, k, *entry(factor, j, k));
    if (!valid)
        tile->host->refuse(tile, lane,
                           "cov must be symmetric, and positive definite or semi-definite");
    return valid;
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    instance->dimension = tile->shapes[MEAN].rows;
    if (tile->shapes[COV].rows != instance->dimension ||
        tile->shapes[COV].columns != instance->dimension) {
        tile->host->refuse(tile, 0, "cov must have a row and a column for each element of mean");
        return;
    }
    struct factor *factor = tile->shapes[COV].varies ? NULL : factor_new(tile);
    if (factor && factorise(tile, 0, factor))
        instance->state = factor;
}

/* Lanes that share a factor. Their normals are z[k * count + i]. */
struct strip {
    const struct variate_tile *tile;
    const struct factor *factor;
    size_t first, count;
    double *z;
};

/* The mean of the element in place `row`, given the first `terms` normals. */
static void predict(struct strip strip, size_t row, size_t terms, double *restrict out)
{
    double sums[STRIP] = {0};
    for (size_t k = 0; k < terms; k++) {
        double weight = *entry(strip.factor, k, row);
        for (size_t i = 0; i < strip.count; i++)
            sums[i] += weight * strip.z[k * strip.count + i];
    }
    size_t element = strip.factor->order[row];
    for (size_t i = 0; i < strip.count; i++)
        out[i] = sums[i] + variate_element(strip.tile, MEAN, element, strip.first + i);
}

static void colour(struct strip strip, const double *u, double *x)
{
    const struct variate_tile *tile = strip.tile;
    size_t rank = strip.factor->rank;
    if (!u)
        tile->host->normal(tile, rank * strip.count, strip.z);
    for (size_t k = 0; u && k < rank; k++)
        tile->host->normal_quantile(strip.count, u + k * tile->n + strip.first,
                                    strip.z + k * strip.count);
    for (size_t row = 0; row < tile->dimension; row++)
        predict(strip, row, row < rank ? row + 1 : rank,
                x + strip.factor->order[row] * tile->n + strip.first);
}

static void weigh(struct strip strip, const double *x, double *out)
{
    const struct variate_tile *tile = strip.tile;
    if (strip.factor->rank < tile->dimension) {
        tile->host->refuse(tile, strip.first,
                           "a density needs a cov that is positive definite, not singular");
        return;
    }
    for (size_t row = 0; row < tile->dimension; row++)
        strip.z[row] = *entry(strip.factor, row, row);
    tile->host->log(tile->dimension, strip.z, strip.z);
    double log_peak = 0;
    for (size_t row = 0; row < tile->dimension; row++)
        log_peak -= strip.z[row] + VARIATE_LOG_SQRT_2PI;

    double squares[STRIP] = {0};
    for (size_t row = 0; row < tile->dimension; row++) {
        const double *values = x + strip.factor->order[row] * tile->n + strip.first;
        double *z = strip.z + row * strip.count;
        double precision = 1 / *entry(strip.factor, row, row);
        predict(strip, row, row, z);
        for (size_t i = 0; i < strip.count; i++) {
            z[i] = (values[i] - z[i]) * precision;
            squares[i] += z[i] * z[i];
        }
    }
    /* Only an overflow makes NaN. */
    for (size_t i = 0; i < strip.count; i++)
        out[strip.first + i] = squares[i] < INFINITY ? log_peak - 0.5 * squares[i] : -INFINITY;
}

/* The counts are spelt out, so that each call is compiled for its own. */
static inline void each_strip(const struct variate_tile *tile, const double *in, double *out,
                              void (*work)(struct strip, const double *, double *))
{
    double *z = tile->host->allocate(tile, tile->dimension * STRIP, sizeof *z);
    if (!z)
        return;
    size_t i = 0;
    if (tile->state) {
        for (; i + STRIP <= tile->n; i += STRIP)
            work((struct strip){tile, tile->state, i, STRIP, z}, in, out);
        if (i < tile->n)
            work((struct strip){tile, tile->state, i, tile->n % STRIP, z}, in, out);
        return;
    }
    struct factor *factor = factor_new(tile);
    for (; factor && i < tile->n && factorise(tile, i, factor); i++)
        work((struct strip){tile, factor, i, 1, z}, in, out);
}

static void draw(const struct variate_tile *tile, double *x)
{
    each_strip(tile, NULL, x, colour);
}

static void from_uniforms(const struct variate_tile *tile, const double *u, double *x)
{
    each_strip(tile, u, x, colour);
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    each_strip(tile, x, out, weigh);
}

VARIATE_PLUGIN(.name = "multivariate_normal", .help = "a vector of correlated normals",
               .flags = VARIATE_NORMALISED | VARIATE_JOINT, VARIATE_PARAMETERS(parameters),
               .setup = setup, .draw = draw, .log_density = log_density,
               .from_uniforms = from_uniforms)
