/* Mends a covariance that is indefinite only because its entries were rounded, as they are in
 * print.
 *
 * It works on the correlations, so the variables' scales do not matter. Errors of at most h[j][k]
 * move an eigenvalue by about the sum of |v[j]| h[j][k] |v[k]| at most, where v is its vector. The
 * negative ones within that are set to 0, which gives the nearest semi-definite matrix (Higham
 * 1988), and the variances are then put back. */
#ifndef COVARIANCE_H
#define COVARIANCE_H

#include <variate/plugin.h>

#include <float.h>
#include <stdio.h>

/* Of a correlation. The least is five digits' rounding, which arithmetic since may have hidden. The
 * most is that of two decimals. */
#define LEAST_ROUNDING 5e-5
#define MOST_ROUNDING 5e-3

enum { MOST_PRINTED_DIGITS = 12, MOST_SWEEPS = 60 };

/* Each matrix is d by d. */
struct covariance {
    size_t d;
    double *correlations, *rounding;
    double *vectors; /* one in each row */
    double *eigenvalues, *sd;
};

static inline size_t covariance_room(size_t d)
{
    return 3 * d * d + 2 * d;
}

/* The power of ten of the first digit of a number that is not 0. */
static inline double first_place(double x)
{
    double place = 1;
    while (place * (1 - 1e-13) > fabs(x))
        place /= 10;
    while (place * 10 * (1 - 1e-13) <= fabs(x))
        place *= 10;
    return place;
}

/* The power of ten of the last digit, as a share of that of the first. */
static inline double last_share(double x)
{
    double digits = fabs(x) / first_place(x);
    double share = 1;
    for (int k = 1; k < MOST_PRINTED_DIGITS && fabs(digits - round(digits)) > 1e-13 * digits; k++) {
        digits *= 10;
        share /= 10;
    }
    return share;
}

/* Allows for half a unit in the last place, whether the matrix was printed to so many digits or to
 * so many decimals. Numbers of one digit, and a diagonal of ones, were typed and are exact. */
static inline void allow_for_printing(const struct covariance *cov, const double *matrix,
                                      const double *sd)
{
    size_t d = cov->d;
    double share = 1;
    double finest = INFINITY;
    for (size_t at = 0; at < d * d; at++)
        if (isnormal(matrix[at])) {
            share = fmin(share, last_share(matrix[at]));
            finest = fmin(finest, last_share(matrix[at]) * first_place(matrix[at]));
        }
    for (size_t j = 0; share < 1 && j < d; j++)
        for (size_t k = 0, at = j * d; k < d; k++, at++) {
            double unit = fmax(finest, isnormal(matrix[at]) ? share * first_place(matrix[at]) : 0);
            double half = unit / 2 / (sd ? sd[j] * sd[k] : 1);
            if (j != k || matrix[at] != 1)
                cov->rounding[at] = fmax(cov->rounding[at], fmin(half, MOST_ROUNDING));
        }
}

static inline double dot_product(size_t d, const double *x, const double *y)
{
    double sum = 0;
    for (size_t k = 0; k < d; k++)
        sum += x[k] * y[k];
    return sum;
}

/* Rotates two rows until they are orthogonal. Returns false if they already were. */
static inline bool rotate_rows(size_t d, double *restrict x, double *restrict y)
{
    double product = 0;
    double gap = 0;
    for (size_t k = 0; k < d; k++) {
        product += x[k] * y[k];
        gap += y[k] * y[k] - x[k] * x[k];
    }
    if (fabs(product) <= 4 * DBL_EPSILON * sqrt((double)d))
        return false;
    double cotangent = gap / (2 * product);
    double tangent = copysign(1, cotangent) / (fabs(cotangent) + sqrt(1 + cotangent * cotangent));
    double cosine = 1 / sqrt(1 + tangent * tangent);
    for (size_t k = 0; k < d; k++) {
        double first = x[k];
        x[k] = cosine * (first - tangent * y[k]);
        y[k] = cosine * (y[k] + tangent * first);
    }
    return true;
}

/* Jacobi's method, one-sided (Hestenes 1958), on I + matrix / scale, whose eigenvalues are all near
 * 1. Returns the least of the matrix's own, or NaN if it is too small to tell beside the others. */
static inline double decompose(const struct covariance *cov, const double *matrix)
{
    size_t d = cov->d;
    double *rows = cov->vectors;
    double scale = 0;
    for (size_t j = 0; j < d; j++) {
        double sum = 0;
        for (size_t k = 0; k < d; k++)
            sum += fabs(matrix[j * d + k]);
        scale = fmax(scale, 2 * sum);
    }
    for (size_t j = 0; j < d; j++)
        for (size_t k = 0; k < d; k++)
            rows[j * d + k] = matrix[j * d + k] / scale + (j == k);
    bool turned = true;
    for (int sweep = 0; turned && sweep < MOST_SWEEPS; sweep++) {
        turned = false;
        for (size_t j = 1; j < d; j++)
            for (size_t k = 0; k < j; k++)
                turned |= rotate_rows(d, rows + j * d, rows + k * d);
    }
    double least = INFINITY;
    for (size_t j = 0; j < d; j++) {
        double length = sqrt(dot_product(d, rows + j * d, rows + j * d));
        for (size_t k = 0; k < d; k++)
            rows[j * d + k] /= length;
        cov->eigenvalues[j] = (length - 1) * scale;
        least = fmin(least, cov->eigenvalues[j]);
    }
    return fabs(least) > 1e-11 * scale ? least : NAN;
}

/* Takes out each negative eigenvalue. Returns false at one that rounding does not explain. */
static inline bool clip_eigenvalues(const struct covariance *cov)
{
    size_t d = cov->d;
    for (size_t i = 0; i < d; i++) {
        const double *v = cov->vectors + i * d;
        if (cov->eigenvalues[i] >= 0)
            continue;
        double explained = 0;
        for (size_t j = 0; j < d; j++)
            for (size_t k = 0; k < d; k++) {
                explained += fabs(v[j] * v[k]) * cov->rounding[j * d + k];
                cov->correlations[j * d + k] -= cov->eigenvalues[i] * (v[j] * v[k]);
            }
        if (-cov->eigenvalues[i] > explained)
            return false;
    }
    return true;
}

/* Returns false where there are none: for a negative variance, or a covariance with a constant. */
static inline bool find_correlations(const struct covariance *cov, const double *matrix)
{
    size_t d = cov->d;
    bool found = true;
    for (size_t j = 0; j < d; j++)
        cov->sd[j] = sqrt(matrix[j * d + j]);
    for (size_t j = 0; j < d; j++)
        for (size_t k = 0; k < d; k++) {
            double value = matrix[j * d + k];
            double correlation = value == 0 ? 0 : value / cov->sd[j] / cov->sd[k];
            cov->correlations[j * d + k] = j == k ? 1 : correlation;
            cov->rounding[j * d + k] = LEAST_ROUNDING;
            found &= isfinite(correlation);
        }
    return found;
}

static inline bool make_symmetric(const struct covariance *cov)
{
    size_t d = cov->d;
    for (size_t j = 0; j < d; j++)
        for (size_t k = 0; k < j; k++) {
            double *below = &cov->correlations[j * d + k];
            double *above = &cov->correlations[k * d + j];
            if (fabs(*below - *above) > LEAST_ROUNDING)
                return false;
            *below = *above = (*below + *above) / 2;
        }
    return true;
}

static inline void refuse_indefinite(const struct variate_tile *tile, size_t lane,
                                     const struct covariance *cov, const double *matrix,
                                     double least_of_correlations)
{
    double least = decompose(cov, matrix);
    bool told = least < 0 || least_of_correlations < 0;
    char message[256];
    snprintf(
        message, sizeof message,
        MATRIX " must be positive definite or semi-definite, but %s an eigenvalue of %.3g, which "
               "is too far below 0 to mend; if its entries were rounded, give more digits",
        least < 0 ? "has" : "its correlations have", least < 0 ? least : least_of_correlations);
    tile->host->refuse(tile, lane,
                       told ? message
                            : MATRIX
                           " must be positive definite or semi-definite, so no variance may "
                           "be negative, and one of 0 needs covariances of 0");
}

/* Mends the matrix in place, or refuses it. `room` holds covariance_room(d) values. */
__attribute__((noinline)) static bool covariance_mend(const struct variate_tile *tile, size_t lane,
                                                      size_t d, double *matrix, double *room)
{
    double *rest = room + 3 * d * d;
    struct covariance cov = {d, room, room + d * d, room + 2 * d * d, rest, rest + d};
    if (!find_correlations(&cov, matrix)) {
        refuse_indefinite(tile, lane, &cov, matrix, NAN);
        return false;
    }
    allow_for_printing(&cov, matrix, cov.sd);
    allow_for_printing(&cov, cov.correlations, NULL);
    if (!make_symmetric(&cov)) {
        tile->host->refuse(tile, lane, MATRIX " must be symmetric");
        return false;
    }
    double least = decompose(&cov, cov.correlations);
    if (!clip_eigenvalues(&cov)) {
        refuse_indefinite(tile, lane, &cov, matrix, least);
        return false;
    }
    for (size_t j = 0; j < d; j++)
        cov.sd[j] /= sqrt(cov.correlations[j * d + j]);
    for (size_t j = 0; j < d; j++)
        for (size_t k = 0; k < d; k++)
            matrix[j * d + k] = cov.correlations[j * d + k] * (cov.sd[j] * cov.sd[k]);
    return true;
}

#endif
