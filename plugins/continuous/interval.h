/* For the laws that lie between two ends. */
#ifndef INTERVAL_H
#define INTERVAL_H

#include <variate/plugin.h>

#include <float.h>
#include <string.h>

/* Fills `width`, and refuses ends that are out of order or too far apart. */
static inline void measure_width(const struct variate_tile *tile, const double *lower,
                                 const double *upper, double *width)
{
    size_t usable = 0;
    for (size_t i = 0; i < tile->n; i++) {
        width[i] = upper[i] - lower[i];
        usable += (width[i] >= 0) & (width[i] < INFINITY);
    }
    if (usable == tile->n)
        return;
    VARIATE_REQUIRE(tile, i, width[i] >= 0, "lower must not be above upper");
    VARIATE_REQUIRE(tile, i, width[i] < INFINITY, "upper - lower is too large for a double");
}

static inline void check_mode(const struct variate_tile *tile, const double *lower,
                              const double *mode, const double *upper)
{
    VARIATE_REQUIRE(tile, i, (lower[i] <= mode[i]) & (mode[i] <= upper[i]),
                    "mode must lie between lower and upper");
}

/* Keeps 0 / 0 out of a law, or a part of one, that has no width. */
static inline double divisor(double width)
{
    return width > DBL_TRUE_MIN ? width : DBL_TRUE_MIN;
}

static inline void copy_ends(const struct variate_tile *tile, const double *least,
                             const double *most, double *lower, double *upper)
{
    memcpy(lower, least, tile->n * sizeof *lower);
    memcpy(upper, most, tile->n * sizeof *upper);
}

#endif
