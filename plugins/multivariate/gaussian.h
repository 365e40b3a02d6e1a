/* The normal law of a vector, for the plugins that are made from it: x = mean + L z for standard
 * normals z, where L L' = cov. A tile's first two columns are the mean and cov, and MATRIX is what
 * messages call the latter.
 *
 * L comes from Cholesky's method with pivoting, which also copes with a cov that is singular, or
 * is so but for rounding (Higham 1990). Such a law can be drawn from, but has no density. */
#ifndef GAUSSIAN_H
#define GAUSSIAN_H

#include "covariance.h"

#include <float.h>
#include <string.h>

enum { MEAN, COV };

/* So many lanes are summed at once, in registers. */
enum { STRIP = 64 };

/* Fewer lanes than this are no quicker side by side than one at a time. */
enum { LEAST_STRIP = 4 };

/* How far a correlation may be off, as rounding in the user's own arithmetic can make it. */
static const double TOLERANCE = 1e-9;

struct factor {
    size_t dimension, rank;
    size_t lanes;   /* 1, or up to STRIP for as many factors side by side */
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

/* One lane at a time, so a copy for each instruction set would gain little. */
__attribute__((noinline)) static bool factorise(const struct variate_tile *tile, size_t lane,
                                                struct factor *factor)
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

/* Factorises a strip of lanes at once, without pivoting. That is safe unless some cov is
 * nearly singular, or is no covariance at all: then it returns false. */
static bool factorise_strip(const struct variate_tile *tile, size_t first, size_t count,
                            struct factor *factor)
{
    size_t d = factor->dimension;
    const double *cov = tile->columns[COV] + first;
    size_t doubts = 0;
    for (size_t j = 0; j < d; j++) {
        factor->order[j] = j;
        double *sd = factor->sd + j * count;
        for (size_t i = 0; i < count; i++)
            sd[i] = sqrt(cov[(j * d + j) * tile->n + i]);
        for (size_t k = 0; k <= j; k++) {
            double rest[STRIP];
            for (size_t i = 0; i < count; i++) {
                rest[i] = cov[(j * d + k) * tile->n + i];
                double skew = fabs(rest[i] - cov[(k * d + j) * tile->n + i]);
                doubts += skew > TOLERANCE * sd[i] * factor->sd[k * count + i];
            }
            for (size_t m = 0; m < k; m++)
                for (size_t i = 0; i < count; i++)
                    rest[i] -= entry(factor, m, j)[i] * entry(factor, m, k)[i];
            for (size_t i = 0; i < count; i++)
                rest[i] = k < j ? rest[i] / entry(factor, k, k)[i] : sqrt(rest[i]);
            memcpy(entry(factor, k, j), rest, count * sizeof *rest);
        }
        for (size_t i = 0; i < count; i++)
            doubts += entry(factor, j, j)[i] > 1e-3 * sd[i] ? 0 : 1;
    }
    return doubts == 0;
}

/* A cov that is constant is factorised once, and is the state. */
static void gaussian_setup(const struct variate_tile *tile, struct variate_instance *instance)
{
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
    bool shared; /* the whole tile has this factor */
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

static void colour(struct strip strip, const double *z, double *const *out)
{
    const struct variate_tile *tile = strip.tile;
    size_t rank = strip.factor->rank;
    if (!z)
        tile->host->normal(tile, rank * strip.count, strip.z);
    for (size_t k = 0; z && k < rank; k++)
        memcpy(strip.z + k * strip.count, z + k * tile->n + strip.first, strip.count * sizeof *z);
    for (size_t row = 0; row < tile->dimension; row++)
        predict(strip, row, row < rank ? row + 1 : rank,
                out[0] + strip.factor->order[row] * tile->n + strip.first);
}

static bool has_density(struct strip strip)
{
    if (strip.factor->rank < strip.tile->dimension)
        strip.tile->host->refuse(strip.tile, strip.first,
                                 "a density needs a " MATRIX
                                 " that is positive definite, not singular");
    return strip.factor->rank == strip.tile->dimension;
}

/* Finds the normals that give x. */
static inline void whiten(struct strip strip, const double *x)
{
    for (size_t row = 0; row < strip.tile->dimension; row++) {
        const double *values = x + strip.factor->order[row] * strip.tile->n + strip.first;
        double *z = strip.z + row * strip.count;
        const double *roots = entry(strip.factor, row, row);
        predict(strip, row, row, z);
        for (size_t i = 0; i < strip.count; i++)
            z[i] = (values[i] - z[i]) * (1 / roots[i * strip.step]);
    }
}

static void weigh(struct strip strip, const double *x, double *const *out)
{
    const struct variate_tile *tile = strip.tile;
    if (!has_density(strip))
        return;
    size_t lanes = strip.step ? strip.count : 1;
    for (size_t row = 0; row < tile->dimension; row++)
        memcpy(strip.z + row * lanes, entry(strip.factor, row, row), lanes * sizeof *strip.z);
    tile->host->log(tile->dimension * lanes, strip.z, strip.z);
    double log_peak[STRIP] = {0};
    for (size_t row = 0; row < tile->dimension; row++)
        for (size_t i = 0; i < lanes; i++)
            log_peak[i] -= strip.z[row * lanes + i] + VARIATE_LOG_SQRT_2PI;

    whiten(strip, x);
    double squares[STRIP] = {0};
    for (const double *z = strip.z; z < strip.z + tile->dimension * strip.count; z += strip.count)
        for (size_t i = 0; i < strip.count; i++)
            squares[i] += z[i] * z[i];
    /* Only an overflow makes NaN. */
    for (size_t i = 0; i < strip.count; i++) {
        out[0][strip.first + i] = log_peak[i * strip.step];
        out[1][strip.first + i] = squares[i] < INFINITY ? squares[i] : INFINITY;
    }
}

/* The inverse of cov, by rows in the order of the pivots, with `lanes` values for each element. Row
 * j follows from those below it, since L' times the inverse is the lower triangle 1 / L (Takahashi,
 * Fagan and Chen 1973). */
static inline void invert(const struct factor *factor, size_t lanes, double *restrict inverse)
{
    size_t d = factor->dimension;
    for (size_t j = d; j-- > 0;)
        for (size_t k = d; k-- > j;) {
            const double *roots = entry(factor, j, j);
            double sums[STRIP];
            for (size_t i = 0; i < lanes; i++)
                sums[i] = k == j ? 1 / roots[i] : 0;
            for (size_t m = j + 1; m < d; m++)
                for (size_t i = 0; i < lanes; i++)
                    sums[i] -= entry(factor, j, m)[i] * inverse[(k * d + m) * lanes + i];
            for (size_t i = 0; i < lanes; i++)
                inverse[(j * d + k) * lanes + i] = inverse[(k * d + j) * lanes + i] =
                    sums[i] / roots[i];
        }
}

enum { BY_X = COV + 1, INVERSE };

/* With a = cov^-1 (x - mean), the derivatives are -a in x, a in mean, and (a a' - cov^-1) / 2 in
 * cov. Strips that share a factor also share its inverse, which the first of them leaves. */
static void pull(struct strip strip, const double *x, double *const *out)
{
    const struct factor *factor = strip.factor;
    size_t d = factor->dimension;
    size_t n = strip.tile->n;
    if (!has_density(strip))
        return;
    whiten(strip, x);
    for (size_t j = d; j-- > 0;) {
        double *restrict a = strip.z + j * strip.count;
        for (size_t m = j + 1; m < d; m++)
            for (size_t i = 0; i < strip.count; i++)
                a[i] -= entry(factor, j, m)[i * strip.step] * strip.z[m * strip.count + i];
        for (size_t i = 0; i < strip.count; i++)
            a[i] *= 1 / entry(factor, j, j)[i * strip.step];
        size_t place = factor->order[j] * n + strip.first;
        for (size_t i = 0; out[MEAN] && i < strip.count; i++)
            out[MEAN][place + i] = a[i];
        for (size_t i = 0; out[BY_X] && i < strip.count; i++)
            out[BY_X][place + i] = -a[i];
    }
    size_t lanes = strip.step ? strip.count : 1;
    if (out[COV] && (strip.first == 0 || !strip.shared))
        invert(factor, lanes, out[INVERSE]);
    for (size_t j = 0; out[COV] && j < d; j++)
        for (size_t k = 0; k < d; k++) {
            double *restrict by_cov =
                out[COV] + (factor->order[j] * d + factor->order[k]) * n + strip.first;
            const double *inverse = out[INVERSE] + (j * d + k) * lanes;
            for (size_t i = 0; i < strip.count; i++)
                by_cov[i] = 0.5 * (strip.z[j * strip.count + i] * strip.z[k * strip.count + i] -
                                   inverse[i * strip.step]);
        }
}

typedef void strip_work(struct strip strip, const double *in, double *const *out);

/* Here and below, counts and steps are spelt out, so that each call of `work` is compiled for its
 * own. */
static inline void share_factor(const struct variate_tile *tile, const struct factor *factor,
                                strip_work *work, const double *in, double *const *out)
{
    size_t whole = tile->n - tile->n % STRIP;
    double *z = tile->host->allocate(tile, tile->dimension * STRIP, sizeof *z);
    for (size_t first = 0; z && first < whole; first += STRIP)
        work((struct strip){tile, factor, first, STRIP, 0, z, true}, in, out);
    if (z && whole < tile->n)
        work((struct strip){tile, factor, whole, tile->n % STRIP, 0, z, true}, in, out);
}

/* Lanes are factorised side by side in strips of at least `least`. */
static inline void each_strip(const struct variate_tile *tile, strip_work *work, size_t least,
                              const double *in, double *const *out)
{
    size_t n = tile->n;
    if (tile->state) {
        share_factor(tile, tile->state, work, in, out);
        return;
    }
    double *z = tile->host->allocate(tile, tile->dimension * STRIP, sizeof *z);
    struct factor *one = factor_new(tile, 1);
    struct factor *many =
        least <= STRIP && least <= n ? factor_new(tile, n < STRIP ? n : STRIP) : NULL;
    for (size_t i = 0; z && one && i < n;) {
        bool begins = many && i % STRIP == 0;
        size_t left = n - i;
        if (begins && left >= STRIP && factorise_strip(tile, i, STRIP, many)) {
            work((struct strip){tile, many, i, STRIP, 1, z, false}, in, out);
            i += STRIP;
        } else if (begins && least <= left && left < STRIP &&
                   factorise_strip(tile, i, left, many)) {
            work((struct strip){tile, many, i, left, 1, z, false}, in, out);
            i = n;
        } else if (factorise(tile, i, one)) {
            work((struct strip){tile, one, i++, 1, 0, z, false}, in, out);
        } else {
            return;
        }
    }
}

static inline void gaussian_draw(const struct variate_tile *tile, double *x)
{
    each_strip(tile, colour, STRIP, NULL, &x);
}

/* From given normals. Sobol points are not independent, so the way one is mapped must not depend on
 * its neighbours. */
static inline void gaussian_map(const struct variate_tile *tile, const double *z, double *x)
{
    each_strip(tile, colour, STRIP + 1, z, &x);
}

static inline void gaussian_from_uniforms(const struct variate_tile *tile, const double *u,
                                          double *x)
{
    double *z = tile->host->allocate(tile, tile->dimension * tile->n, sizeof *z);
    if (!z)
        return;
    tile->host->normal_quantile(tile->dimension * tile->n, u, z);
    gaussian_map(tile, z, x);
}

/* The rows of data come as lanes that all have one cov. */
static inline void each_value(const struct variate_tile *tile, strip_work *work, const double *x,
                              double *const *out)
{
    size_t n = tile->n;
    bool is_one = !tile->state;
    for (size_t j = 0; is_one && j < tile->dimension * tile->dimension; j++)
        is_one = memcmp(tile->columns[COV] + j * n, tile->columns[COV] + j * n + 1,
                        (n - 1) * sizeof(double)) == 0;
    struct factor *factor = is_one ? factor_new(tile, 1) : NULL;
    if (!is_one)
        each_strip(tile, work, LEAST_STRIP, x, out);
    else if (factor && factorise(tile, 0, factor))
        share_factor(tile, factor, work, x, out);
}

/* The log density at the mean, and the squared distance z'z. */
static inline void gaussian_weigh(const struct variate_tile *tile, const double *x,
                                  double *log_peak, double *squares)
{
    /* A refusal leaves the later lanes unwritten. */
    for (size_t i = 0; i < tile->n; i++)
        log_peak[i] = squares[i] = NAN;
    each_value(tile, weigh, x, (double *[]){log_peak, squares});
}

static inline void gaussian_log_density(const struct variate_tile *tile, const double *x,
                                        double *out)
{
    double squares[VARIATE_TILE];
    gaussian_weigh(tile, x, out, squares);
    for (size_t i = 0; i < tile->n; i++)
        out[i] -= 0.5 * squares[i];
}

static inline void gaussian_gradient(const struct variate_tile *tile, const double *x, double *by_x,
                                     double *const *by_parameter)
{
    size_t room = by_parameter[COV] ? tile->dimension * tile->dimension : 0;
    double *inverse =
        tile->host->allocate(tile, room * (tile->n < STRIP ? tile->n : STRIP), sizeof *inverse);
    if (inverse)
        each_value(tile, pull, x,
                   (double *[]){by_parameter[MEAN], by_parameter[COV], by_x, inverse});
}

/* A tile of the law with mean 0 whose cov is one of another tile's parameters. */
struct centred {
    struct variate_tile tile;
    const double *columns[2];
    struct variate_shape shapes[2];
};

static inline bool gaussian_centre(const struct variate_tile *tile, size_t matrix, size_t dimension,
                                   struct centred *centred)
{
    double *zeros = tile->host->allocate(tile, dimension, sizeof *zeros);
    *centred = (struct centred){
        *tile,
        {zeros, tile->columns[matrix]},
        {{dimension, 1, false}, {dimension, dimension, tile->shapes[matrix].varies}}};
    centred->tile.columns = centred->columns;
    centred->tile.shapes = centred->shapes;
    for (size_t j = 0; zeros && j < dimension; j++)
        zeros[j] = 0;
    return zeros != NULL;
}

#endif
