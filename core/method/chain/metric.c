/* Each fit is made in the coordinates of the last one. Correlations near 1 then lose no digits, and
 * shrinking toward the identity (as Schaefer and Strimmer 2005 do) keeps what was learnt before. */
#include "method/chain/metric.h"

#include "method/chain/loop_kernels.h"
#include "simd/array.h"

#include <float.h>
#include <math.h>

/* It keeps a matrix of correlations positive definite in spite of rounding. */
#define LEAST_SHRINKAGE 1e-8

struct chain_metric *chain_metric_new(size_t width, size_t dense, struct arena *arena,
                                      struct error *error)
{
    double *values = ARENA_NEW(arena, double, 2 * width + dense * dense + dense, error);
    if (!values)
        return NULL;
    struct chain_metric metric = {
        .width = width,
        .dense = dense,
        .mean = values,
        .diagonal = values + width,
        .triangle = values + 2 * width,
        .room = values + 2 * width + dense * dense,
    };
    return arena_copy(arena, &metric, 1, sizeof metric, error);
}

static double *row_of(const struct chain_metric *metric, size_t row)
{
    return metric->triangle + row * metric->dense;
}

void chain_metric_set(struct chain_metric *metric, const double *means, const double *sds)
{
    array_fill(metric->dense * metric->dense, 0, metric->triangle);
    for (size_t j = 0; j < metric->width; j++) {
        metric->mean[j] = means[j];
        metric->diagonal[j] = sds[j];
        if (j < metric->dense)
            row_of(metric, j)[j] = sds[j];
    }
}

void chain_metric_colour(const struct chain_metric *metric, size_t n, const double *w, double *u)
{
    const struct chain_loops *loops = SIMD_PICK(chain_loops);
    for (size_t j = 0; j < metric->dense; j++)
        loops->combine(n, j + 1, row_of(metric, j), w, metric->mean[j], u + j * n);
    for (size_t j = metric->dense; j < metric->width; j++)
        loops->combine(n, 1, &metric->diagonal[j], w + j * n, metric->mean[j], u + j * n);
}

void chain_metric_whiten(const struct chain_metric *metric, size_t n, const double *u, double *w)
{
    const struct chain_loops *loops = SIMD_PICK(chain_loops);
    for (size_t j = 0; j < metric->width; j++) {
        bool dense = j < metric->dense;
        double *column = w + j * n;
        loops->combine(n, dense ? j : 0, row_of(metric, dense ? j : 0), w, metric->mean[j], column);
        array_subtract(n, u + j * n, column, column);
        array_affine(n, column, 0, 1 / metric->diagonal[j], column);
    }
}

void chain_metric_add_moments(const struct chain_metric *metric, size_t n, const double *w,
                              double *moments)
{
    double *products = moments + 2 * metric->width;
    for (size_t j = 0; j < metric->width; j++) {
        moments[j] += array_sum(n, w + j * n);
        moments[metric->width + j] += array_dot(n, w + j * n, w + j * n);
        for (size_t k = 0; j < metric->dense && k < j; k++)
            products[j * metric->dense + k] += array_dot(n, w + j * n, w + k * n);
    }
}

/* The share of a sum of squares that its noise cannot account for. */
static double share_of_signal(double squares, double noise)
{
    return squares > noise ? 1 - noise / squares : 0;
}

static void standardise(size_t width, double draws, double *means, double *sds)
{
    for (size_t j = 0; j < width; j++) {
        double square = sds[j] / draws;
        means[j] /= draws;
        sds[j] = square > 0
                     ? sqrt(fmax(square - means[j] * means[j], CHAIN_LEAST_VARIANCE * square))
                     : 1;
    }
}

static void correlate(size_t dense, double draws, double effective, const double *means,
                      const double *sds, double *matrix)
{
    double squares = 0;
    double noise = 0;
    for (size_t j = 0; j < dense; j++) {
        for (size_t k = 0; k < j; k++) {
            double r = (matrix[j * dense + k] / draws - means[j] * means[k]) / sds[j] / sds[k];
            matrix[j * dense + k] = r = fmax(fmin(r, 1), -1);
            squares += r * r;
            noise += (1 - r * r) * (1 - r * r) / effective;
        }
    }
    double kept = effective > 2 ? fmin(share_of_signal(squares, noise), 1 - LEAST_SHRINKAGE) : 0;
    for (size_t j = 0; j < dense; j++) {
        array_affine(j, matrix + j * dense, 0, kept, matrix + j * dense);
        matrix[j * dense + j] = 1;
    }
}

void chain_factorise(size_t order, double *matrix)
{
    for (size_t j = 0; j < order; j++) {
        double *row = matrix + j * order;
        for (size_t k = 0; k < j; k++)
            row[k] = (row[k] - array_dot(k, row, matrix + k * order)) / matrix[k * order + k];
        double rest = row[j] - array_dot(j, row, row);
        bool spoilt = !(rest > 4 * DBL_EPSILON * row[j]);
        if (spoilt)
            array_fill(j, 0, row);
        row[j] = sqrt(spoilt ? row[j] : rest);
    }
}

/* In many dimensions, noise in each mean and scale would add up to refuse every long move. */
static void shrink_margins(size_t width, double effective, double *means, double *sds)
{
    double offsets = 0;
    double stretches = 0;
    for (size_t j = 0; j < width; j++) {
        double stretch = sds[j] - 1 / sds[j];
        offsets += means[j] * means[j] / (sds[j] * sds[j]);
        stretches += stretch * stretch;
    }
    double noise = (double)width / effective;
    double kept = share_of_signal(stretches, 2 * noise);
    array_affine(width, means, 0, share_of_signal(offsets, noise), means);
    array_affine(width, sds, 1 - kept, kept, sds);
}

/* Puts w = means + diag(sds) factor w' into u = mean + L w. */
static void compose(struct chain_metric *metric, const double *means, const double *sds,
                    const double *factor)
{
    size_t dense = metric->dense;
    for (size_t j = 0; j < dense; j++) {
        double *row = row_of(metric, j);
        metric->mean[j] += array_dot(j + 1, row, means);
        array_multiply(j + 1, row, sds, metric->room);
        SIMD_PICK(chain_loops)->combine(dense, j + 1, metric->room, factor, 0, row);
        metric->diagonal[j] = row[j];
    }
    for (size_t j = dense; j < metric->width; j++) {
        metric->mean[j] += metric->diagonal[j] * means[j];
        metric->diagonal[j] *= sds[j];
    }
}

void chain_metric_learn(struct chain_metric *metric, double *moments, double draws,
                        double effective)
{
    size_t width = metric->width;
    double *means = moments;
    double *sds = moments + width;
    double *matrix = moments + 2 * width;
    if (!isfinite(array_sum(width, sds)))
        return;
    standardise(width, draws, means, sds);
    correlate(metric->dense, draws, effective, means, sds, matrix);
    chain_factorise(metric->dense, matrix);
    shrink_margins(width, effective, means, sds);
    compose(metric, means, sds, matrix);
}

void chain_metric_archive(struct chain_metric *metric, struct archive *archive)
{
    ARCHIVE(archive, metric->mean, 2 * metric->width + metric->dense * metric->dense);
}
