/* The `correlation` of the normal and t copulas, which is the first parameter of both. */
#ifndef ELLIPTICAL_H
#define ELLIPTICAL_H

#define MATRIX "correlation matrix"
#include "../multivariate/gaussian.h"
#include "copula.h"

enum { CORRELATION };

#define CORRELATION_PARAMETER                                                                      \
    {                                                                                              \
        .name = "correlation", .help = "of each pair, or one number for all pairs",                \
        .type = VARIATE_MATRIX, .flags = VARIATE_OR_NUMBER, .range = VARIATE_FROM_TO(-1, 1)        \
    }

static bool is_one_number(const struct variate_tile *tile)
{
    return tile->shapes[CORRELATION].rows * tile->shapes[CORRELATION].columns == 1;
}

static void check_diagonal(const struct variate_tile *tile, double *const *derived)
{
    (void)derived;
    struct variate_shape shape = tile->shapes[CORRELATION];
    VARIATE_REQUIRE(tile, i, shape.rows == shape.columns, "correlation must be a square matrix");
    for (size_t j = 0; !is_one_number(tile) && j < shape.rows; j++)
        VARIATE_REQUIRE(tile, i,
                        variate_element(tile, CORRELATION, j * (shape.rows + 1), i) > 1 - TOLERANCE,
                        "correlation must have 1 all along its diagonal");
}

/* The normal law with those correlations. A matrix that is factorised already is not read. */
static inline bool centre(const struct variate_tile *tile, size_t d, struct centred *normal)
{
    if (!gaussian_centre(tile, CORRELATION, d, normal))
        return false;
    if (!is_one_number(tile) || tile->state)
        return true;
    size_t lanes = tile->shapes[CORRELATION].varies ? tile->n : 1;
    double *matrix = tile->host->allocate(tile, d * d * lanes, sizeof *matrix);
    for (size_t at = 0; matrix && at < d * d; at++)
        for (size_t i = 0; i < lanes; i++)
            matrix[at * lanes + i] = at % (d + 1) == 0 ? 1 : tile->columns[CORRELATION][i];
    normal->columns[COV] = matrix;
    return matrix != NULL;
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    struct variate_shape shape = tile->shapes[CORRELATION];
    struct centred normal;
    instance->dimension = is_one_number(tile) ? copula_dimension(tile) : shape.rows;
    if (!shape.varies && centre(tile, instance->dimension, &normal))
        gaussian_setup(&normal.tile, instance);
}

/* Where to put the derivatives in the whole matrix, or NULL. */
static inline double *matrix_slopes(const struct variate_tile *tile, double *by_correlation)
{
    size_t count = tile->dimension * tile->dimension * tile->n;
    if (!by_correlation || !is_one_number(tile))
        return by_correlation;
    double *by_matrix = tile->host->allocate(tile, count, sizeof *by_matrix);
    return by_matrix ? memset(by_matrix, 0, count * sizeof *by_matrix) : NULL;
}

/* One number stands in every place off the diagonal. */
static inline void gather_slopes(const struct variate_tile *tile, const double *by_matrix,
                                 double *by_correlation)
{
    size_t d = tile->dimension;
    for (size_t at = 0; by_matrix && is_one_number(tile) && at < d * d; at++)
        for (size_t i = 0; at % (d + 1) != 0 && i < tile->n; i++)
            by_correlation[i] += by_matrix[at * tile->n + i];
}

#endif
