/* x = mean + L z for standard normals z, where L L' = cov.
 *
 * L comes from Cholesky's method with pivoting, which also copes with a cov that is singular, or
 * is so but for rounding (Higham 1990). Such a law can be drawn from, but has no density. */
#include "covariance.h"

#include <float.h>
#include <string.h>

enum { MEAN, COV };

/* So many lanes are summed at once, in registers. */
enum { STRIP = 64 };

/* How far a correlation may be off, as rounding in the user's own arithmetic can make it. */
static const double TOLERANCE = 1e-9;

static const struct variate_parameter parameters[] = {
    {.name = "mean",
     .help = "one for each element",
     .type = VARIATE_VECTOR,
     .flags = VARIATE_LOCATION},
    {.name = "cov",
     .help = "the covariance matrix; it may be singular",
     .type = VARIATE_MATRIX,
     .flags = VARIATE_SCALE},
};

struct factor {
    size_t dimension, rank;
    size_t lanes;   /* 1, or STRIP for as many factors side by side */
    size_t *order;  /* the elements, in the order that they were pivots */
    double *sd;     /* of each element */
    double *matrix; /* row order[k] starts as that of cov, and ends as column k of L */
    double *room;   /* for covariance_mend, once it has been needed */
};

static struct factor *factor_new(const struct variate_tile *tile, size_t lanes)
{
    size_t d = tile->shapes[COV].rows;
    struct factor *factor = tile->host->allocate(tile, 1, sizeof *factor);
    size_t *order = tile->host->allocate(tile, d, sizeof *order);
    double *values = tile->host->allocate(tile, (d + d * d) * lanes, sizeof *values);
    if (!factor || !order || !values)
        return NULL;
    *factor = (struct factor){d, d, lanes, order, values, values + d * lanes, NULL};
    return factor;
}

static double *entry(const struct factor *factor, size_t row, size_t column)
{
    size_t place = factor->order[row] * factor->dimension + factor->order[column];
    return factor->matrix + place * factor->lanes;
}

static bool is_negligible(const struct factor *factor, size_t row, size_t column, double value)
{
    return fabs(value) <=
           TOLERANCE * factor->sd[factor->order[row]] * factor->sd[factor->order[column]];
}

/* Brings forward the element with most of its variance unexplained, unless none has `least`. */
static bool choose_pivot(struct factor *factor, double least)
{
    double most = least;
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

static void load(const struct variate_tile *tile, size_t lane, struct factor *factor)
{
    for (size_t j = 0; j < factor->dimension * factor->dimension; j++)
        factor->matrix[j] = variate_element(tile, COV, j, lane);
}

/* Returns whether the matrix was symmetric, and nothing is left of it. */
static bool eliminate_all(struct factor *factor, double least_pivot)
{
    size_t d = factor->dimension;
    bool valid = true;
    for (size_t j = 0; j < d; j++) {
        factor->order[j] = j;
        factor->sd[j] = sqrt(*entry(factor, j, j));
        for (size_t k = 0; k < j; k++)
            valid &= is_negligible(factor, j, k, *entry(factor, j, k) - *entry(factor, k, j));
    }
    for (factor->rank = 0; factor->rank < d && choose_pivot(factor, least_pivot);)
        eliminate(factor);
    for (size_t j = factor->rank; j < d; j++)
        for (size_t k = factor->rank; k <= j; k++)
            valid &= is_negligible(factor, j, k, *entry(factor, j, k));
    return valid;
}

static bool factorise(const struct variate_tile *tile, size_t lane, struct factor *factor)
{
    size_t d = factor->dimension;
    load(tile, lane, factor);
    if (eliminate_all(factor, 4 * DBL_EPSILON * (double)d))
        return true;
    if (!factor->room)
        factor->room = tile->host->allocate(tile, covariance_room(d), sizeof *factor->room);
    load(tile, lane, factor);
    if (!factor->room || !covariance_mend(tile, lane, d, factor->matrix, factor->room))
        return false;
    eliminate_all(factor, TOLERANCE);
    return true;
}

/* Factorises a whole strip of lanes at once, without pivoting. That is safe unless some cov is
 * nearly singular, or is no covariance at all: then it returns false. */
static bool factorise_strip(const struct variate_tile *tile, size_t first, struct factor *factor)
{
    size_t d = factor->dimension;
    const double *cov = tile->columns[COV] + first;
    size_t doubts = 0;
    for (size_t j = 0; j < d; j++) {
        factor->order[j] = j;
        double *sd = factor->sd + j * STRIP;
        for (size_t i = 0; i < STRIP; i++)
            sd[i] = sqrt(cov[(j * d + j) * tile->n + i]);
        for (size_t k = 0; k <= j; k++) {
            double rest[STRIP];
            for (size_t i = 0; i < STRIP; i++) {
                rest[i] = cov[(j * d + k) * tile->n + i];
                double skew = fabs(rest[i] - cov[(k * d + j) * tile->n + i]);
                doubts += skew > TOLERANCE * sd[i] * factor->sd[k * STRIP + i];
            }
            for (size_t m = 0; m < k; m++)
                for (size_t i = 0; i < STRIP; i++)
                    rest[i] -= entry(factor, m, j)[i] * entry(factor, m, k)[i];
            for (size_t i = 0; i < STRIP; i++)
                rest[i] = k < j ? rest[i] / entry(factor, k, k)[i] : sqrt(rest[i]);
            memcpy(entry(factor, k, j), rest, sizeof rest);
        }
        for (size_t i = 0; i < STRIP; i++)
            doubts += entry(factor, j, j)[i] > 1e-3 * sd[i] ? 0 : 1;
    }
    return doubts == 0;
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    instance->dimension = tile->shapes[MEAN].rows;
    if (tile->shapes[COV].rows != instance->dimension ||
        tile->shapes[COV].columns != instance->dimension) {
        tile->host->refuse(tile, 0, "cov must have a row and a column for each element of mean");
        return;
    }
    struct factor *factor = tile->shapes[COV].varies ? NULL : factor_new(tile, 1);
    if (factor && factorise(tile, 0, factor))
        instance->state = factor;
}

/* Lanes that are worked on together. Their normals are z[k * count + i]. */
struct strip {
    const struct variate_tile *tile;
    const struct factor *factor;
    size_t first, count;
    size_t step; /* between lanes in the factor: 0 if they share it */
    double *z;
};

/* Several in one pass, since storing a sum costs more than a term does. */
static inline void add_terms(struct strip strip, size_t row, size_t first, size_t count,
                             double *restrict out)
{
    const double *weights[4] = {entry(strip.factor, first, row)};
    for (size_t k = 1; k < count; k++)
        weights[k] = entry(strip.factor, first + k, row);
    const double *z = strip.z + first * strip.count;
    for (size_t i = 0; i < strip.count; i++) {
        double sum = weights[0][i * strip.step] * z[i];
        for (size_t k = 1; k < count; k++)
            sum += weights[k][i * strip.step] * z[k * strip.count + i];
        out[i] += sum;
    }
}

/* The mean of the element in place `row`, given the first `terms` normals. */
static void predict(struct strip strip, size_t row, size_t terms, double *restrict out)
{
    size_t element = strip.factor->order[row];
    for (size_t i = 0; i < strip.count; i++)
        out[i] = variate_element(strip.tile, MEAN, element, strip.first + i);
    size_t k = 0;
    for (; k + 4 <= terms; k += 4)
        add_terms(strip, row, k, 4, out);
    if (terms & 2)
        add_terms(strip, row, k, 2, out);
    if (terms & 1)
        add_terms(strip, row, terms - 1, 1, out);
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
    size_t lanes = strip.step ? strip.count : 1;
    for (size_t row = 0; row < tile->dimension; row++)
        memcpy(strip.z + row * lanes, entry(strip.factor, row, row), lanes * sizeof *strip.z);
    tile->host->log(tile->dimension * lanes, strip.z, strip.z);
    double log_peak[STRIP] = {0};
    for (size_t row = 0; row < tile->dimension; row++)
        for (size_t i = 0; i < lanes; i++)
            log_peak[i] -= strip.z[row * lanes + i] + VARIATE_LOG_SQRT_2PI;

    double squares[STRIP] = {0};
    for (size_t row = 0; row < tile->dimension; row++) {
        const double *values = x + strip.factor->order[row] * tile->n + strip.first;
        double *z = strip.z + row * strip.count;
        const double *roots = entry(strip.factor, row, row);
        predict(strip, row, row, z);
        for (size_t i = 0; i < strip.count; i++) {
            z[i] = (values[i] - z[i]) * (1 / roots[i * strip.step]);
            squares[i] += z[i] * z[i];
        }
    }
    /* Only an overflow makes NaN. */
    for (size_t i = 0; i < strip.count; i++)
        out[strip.first + i] =
            squares[i] < INFINITY ? log_peak[i * strip.step] - 0.5 * squares[i] : -INFINITY;
}

typedef void strip_work(struct strip strip, const double *in, double *out);

/* Counts and steps are spelt out, so that each call of `work` is compiled for its own. */
static inline void each_strip(const struct variate_tile *tile, strip_work *work, bool together,
                              const double *in, double *out)
{
    size_t n = tile->n;
    size_t whole = n - n % STRIP;
    double *z = tile->host->allocate(tile, tile->dimension * STRIP, sizeof *z);
    if (z && tile->state) {
        for (size_t first = 0; first < whole; first += STRIP)
            work((struct strip){tile, tile->state, first, STRIP, 0, z}, in, out);
        if (whole < n)
            work((struct strip){tile, tile->state, whole, n % STRIP, 0, z}, in, out);
        return;
    }
    struct factor *one = factor_new(tile, 1);
    struct factor *many = together && whole > 0 ? factor_new(tile, STRIP) : NULL;
    for (size_t i = 0; z && one && i < n;) {
        if (many && i % STRIP == 0 && i < whole && factorise_strip(tile, i, many)) {
            work((struct strip){tile, many, i, STRIP, 1, z}, in, out);
            i += STRIP;
        } else if (factorise(tile, i, one)) {
            work((struct strip){tile, one, i++, 1, 0, z}, in, out);
        } else {
            return;
        }
    }
}

static void draw(const struct variate_tile *tile, double *x)
{
    each_strip(tile, colour, true, NULL, x);
}

/* Sobol points are not independent, so the way one is mapped must not depend on its neighbours. */
static void from_uniforms(const struct variate_tile *tile, const double *u, double *x)
{
    each_strip(tile, colour, false, u, x);
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    each_strip(tile, weigh, true, x, out);
}

VARIATE_PLUGIN(.name = "multivariate_normal", .help = "a vector of correlated normals",
               .flags = VARIATE_NORMALISED | VARIATE_JOINT | VARIATE_SIGNED_TAILS,
               VARIATE_PARAMETERS(parameters), .setup = setup, .draw = draw,
               .log_density = log_density, .from_uniforms = from_uniforms)
