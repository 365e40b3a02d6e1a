/* Fits the metric of whitening.h: first its diagonal, then what is left within a subspace. That is
 * the whole space if there are pairs enough, and else where the diagonal fits worst. Directions
 * whose variance noise could explain are dropped. */
#include "method/chain/hamiltonian/whitening.h"

#include "base/whole.h"
#include "method/chain/hamiltonian/lane_kernels.h"
#include "method/chain/metric.h"
#include "simd/array.h"
#include "simd/math.h"
#include "simd/matrix.h"

#include <math.h>
#include <string.h>

/* Between walls a density may have no curvature, so no variance may pass this many times that of
 * the points themselves. */
#define MOST_OVER_POINTS 4.0

/* Of their mean, added to the variances: it keeps a covariance positive in spite of rounding. */
#define RIDGE 1e-14

/* In a log variance. A hundred errors of this size cost an exact trajectory a tenth of its moves.
 */
#define NEGLIGIBLE 0.03

enum { PAIRS_FOR_A_DIRECTION = 2, POWER_ITERATIONS = 2, MOST_SWEEPS = 24 };

/* One-sided Jacobi (Hestenes 1958), which keeps the digits of small singular values. It turns the
 * rows until they are orthogonal, and then makes them unit vectors, or leaves them 0. */
static void orthonormalise(size_t rows, size_t length, double *a, double *norms)
{
    for (size_t sweep = 0, turns = 1; turns > 0; sweep++) {
        for (size_t p = 0; p < rows; p++)
            norms[p] = array_dot(length, a + p * length, a + p * length);
        turns = 0;
        for (size_t p = 0; p < rows && sweep < MOST_SWEEPS; p++) {
            for (size_t q = p + 1; q < rows; q++) {
                double product = array_dot(length, a + p * length, a + q * length);
                if (!(product * product > 1e-16 * norms[p] * norms[q]))
                    continue;
                double cotangent = (norms[q] - norms[p]) / (2 * product);
                double tangent =
                    copysign(1, cotangent) / (fabs(cotangent) + sqrt(1 + cotangent * cotangent));
                double cosine = 1 / sqrt(1 + tangent * tangent);
                SIMD_PICK(hamiltonian_loops)
                    ->rotate(length, cosine, cosine * tangent, a + p * length, a + q * length);
                norms[p] -= tangent * product;
                norms[q] += tangent * product;
                turns++;
            }
        }
    }
    array_sqrt(rows, norms, norms);
    for (size_t p = 0; p < rows; p++)
        array_affine(length, a + p * length, 0, norms[p] > 0 ? 1 / norms[p] : 0, a + p * length);
}

/* The squares of each column of the steps over those of the falls, both as the old metric sees
 * them. So one wide direction, which it has already, does not widen every scale. */
static void compare_whitened(const struct whitening *whitening, struct secant_pairs pairs,
                             double *ratios, double *room)
{
    size_t n = pairs.n;
    double *rest = room + whitening->width * n;
    whitening_step_to_w(whitening, n, pairs.steps, room, rest);
    for (size_t j = 0; j < whitening->width; j++)
        ratios[j] = array_dot(n, room + j * n, room + j * n);
    whitening_gradient_to_w(whitening, n, pairs.falls, room, rest);
    for (size_t j = 0; j < whitening->width; j++)
        ratios[j] /= array_dot(n, room + j * n, room + j * n);
}

/* Leaves the pairs in units of the new scales, and the points centred. A column that has not moved
 * keeps its scale. */
static void fit_scales(struct whitening *whitening, struct secant_pairs pairs, double *room)
{
    size_t n = pairs.n;
    double *ratios = room;
    compare_whitened(whitening, pairs, ratios, room + whitening->width);
    for (size_t j = 0; j < whitening->width; j++) {
        double *s = pairs.steps + j * n;
        double *y = pairs.falls + j * n;
        double *points = pairs.points + j * n;
        array_affine(n, points, -array_sum(n, points) / (double)n, 1, points);
        double variance = fmin(whitening->scales[j] * whitening->scales[j] * sqrt(ratios[j]),
                               MOST_OVER_POINTS * array_dot(n, points, points) / (double)n);
        if (whitening->scales[j] > 0 && isnormal(variance))
            whitening->scales[j] = sqrt(variance);
        double inverse = whitening->scales[j] > 0 ? 1 / whitening->scales[j] : 0;
        array_affine(n, s, 0, inverse, s);
        array_affine(n, y, 0, whitening->scales[j], y);
        array_affine(n, points, 0, inverse, points);
    }
}

struct fit {
    size_t width, order; /* of the space, and of the subspace */
    struct secant_pairs pairs;
    double *basis;                /* order by width */
    double *projected;            /* a tile of the subspace */
    double *steps, *falls, *root; /* order by order */
    double *norms;
};

size_t whitening_fit_room(const struct whitening *whitening, size_t n)
{
    size_t order = whitening->most_rank;
    return whole_max(order * (whitening->width + 2 * n + 3 * order + 1),
                     (n + 1) * whitening->width + order * n);
}

/* Where the scales are right, a fall equals its step. So subspace iteration on their differences
 * (Halko, Martinsson and Tropp 2011) finds both the narrow and the wide directions. */
static void find_subspace(const struct fit *fit)
{
    size_t n = fit->pairs.n;
    double *misfits = fit->pairs.falls;
    array_subtract(fit->width * n, misfits, fit->pairs.steps, misfits);
    for (size_t k = 0; k < fit->order; k++)
        for (size_t j = 0; j < fit->width; j++)
            fit->basis[k * fit->width + j] = misfits[j * n + k];
    for (size_t i = 0; i < POWER_ITERATIONS; i++) {
        matrix_multiply(n, matrix_of(fit->order, fit->width, fit->basis), misfits, fit->projected);
        for (size_t k = 0; k < fit->order; k++)
            for (size_t j = 0; j < fit->width; j++)
                fit->basis[k * fit->width + j] =
                    array_dot(n, fit->projected + k * n, misfits + j * n);
        orthonormalise(fit->order, fit->width, fit->basis, fit->norms);
    }
    array_add(fit->width * n, misfits, fit->pairs.steps, misfits);
}

/* The Cholesky factor of a tile's sums of products. */
static void factor_of(size_t order, size_t n, const double *tile, double *factor)
{
    double ridge = RIDGE * array_dot(order * n, tile, tile) / (double)order;
    array_fill(order * order, 0, factor);
    for (size_t j = 0; j < order; j++) {
        for (size_t k = 0; k <= j; k++)
            factor[j * order + k] = array_dot(n, tile + j * n, tile + k * n);
        factor[j * order + j] += ridge;
    }
    chain_factorise(order, factor);
}

/* With cov(s) = S S' and cov(y) = Y Y', and the singular values v and right vectors V of S' Y, the
 * covariance is F' F for F = sqrt(v) V inverse(Y). Leaves its eigenvectors in `root`, and their
 * standard deviations in `norms`. Returns the mean square of what it does not fit, whitened. */
static double solve(const struct fit *fit, const double *steps, const double *falls)
{
    size_t order = fit->order;
    size_t n = fit->pairs.n;
    factor_of(order, n, steps, fit->steps);
    factor_of(order, n, falls, fit->falls);
    matrix_multiply(order, matrix_transposed(matrix_of(order, order, fit->steps)), fit->falls,
                    fit->root);
    orthonormalise(order, order, fit->root, fit->norms);
    double misfit = 2 - 2 * array_dot(order * n, steps, falls) / array_sum(order, fit->norms);
    for (double *row = fit->root; row < fit->root + order * order; row += order) {
        array_affine(order, row, 0, sqrt(fit->norms[(size_t)(row - fit->root) / order]), row);
        for (size_t j = order; j-- > 0;) {
            row[j] /= fit->falls[j * order + j];
            matrix_accumulate(j, matrix_of(1, 1, &(double){-row[j]}), fit->falls + j * order, row);
        }
    }
    orthonormalise(order, order, fit->root, fit->norms);
    return fmax(misfit, 0);
}

/* The log eigenvalues of a sample's covariance spread over 2 sqrt(width / n) (Marchenko and Pastur
 * 1967), and here only the misfit is noise. */
static void keep_directions(struct whitening *whitening, const struct fit *fit, double misfit)
{
    size_t n = fit->pairs.n;
    double noise = NEGLIGIBLE + 2 * sqrt(misfit * (double)fit->width / (double)n);
    for (size_t k = 0; k < fit->order; k++) {
        double *direction = whitening->directions + whitening->rank * fit->width;
        matrix_multiply(fit->width, matrix_of(1, fit->order, fit->root + k * fit->order),
                        fit->basis, direction);
        matrix_multiply(n, matrix_of(1, fit->width, direction), fit->pairs.points, fit->projected);
        double widest = MOST_OVER_POINTS * array_dot(n, fit->projected, fit->projected) / (double)n;
        double sd = fmin(fit->norms[k], sqrt(fmax(widest, 1)));
        if (isnormal(sd) && fabs(2 * math_log(sd)) > noise)
            whitening->excesses[whitening->rank++] = sd - 1;
    }
}

void whitening_fit(struct whitening *whitening, struct secant_pairs pairs, double *room)
{
    size_t width = whitening->width;
    size_t order = whole_min(whitening->most_rank, pairs.n / PAIRS_FOR_A_DIRECTION);
    if (order == 0)
        return;
    struct fit fit = {width, order, pairs, .basis = room, .projected = room + order * width};
    fit.steps = fit.projected + 2 * order * pairs.n;
    fit.falls = fit.steps + order * order;
    fit.root = fit.falls + order * order;
    fit.norms = fit.root + order * order;

    if (order == width)
        whitening->rank = 0;
    fit_scales(whitening, pairs, room);
    const double *steps = pairs.steps;
    const double *falls = pairs.falls;
    if (order < width) {
        find_subspace(&fit);
        struct matrix basis = matrix_of(order, width, fit.basis);
        matrix_multiply(pairs.n, basis, pairs.steps, fit.projected);
        matrix_multiply(pairs.n, basis, pairs.falls, fit.projected + order * pairs.n);
        steps = fit.projected;
        falls = fit.projected + order * pairs.n;
    } else {
        for (size_t at = 0; at < order * width; at++)
            fit.basis[at] = at % (width + 1) == 0;
    }
    whitening->rank = 0;
    keep_directions(whitening, &fit, solve(&fit, steps, falls));
}
