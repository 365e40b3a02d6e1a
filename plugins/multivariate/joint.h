/* What the joint laws and the copulas share. */
#ifndef JOINT_H
#define JOINT_H

#include "../numerics/min_max.h"

#include <variate/plugin.h>

#include <float.h>

/* GCC cannot tell that a tile has a lane, and so doubts each array that a loop fills for the host.
 */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

/* A log density, at values of one parameter that stand in for the tile's. */
typedef void density_with(const struct variate_tile *tile, const double *values, const double *x,
                          double *out);

/* Its derivative in that parameter, by central differences, where no closed form is worth its
 * length. The step is in proportion to the distance from `origin`, and so never crosses it. It is
 * not inlined, which would compile the density twice more for each instruction set. */
__attribute__((noinline, unused)) static void differentiate(const struct variate_tile *tile,
                                                            density_with *log_density,
                                                            const double *values, double origin,
                                                            const double *x, double *out)
{
    size_t n = tile->n;
    double moved[2][VARIATE_TILE];
    double heights[2][VARIATE_TILE];
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < n; i++) {
            moved[side][i] = values[i] + (side ? 0x1p-17 : -0x1p-17) * (values[i] - origin);
            heights[side][i] = NAN;
        }
        log_density(tile, moved[side], x, heights[side]);
    }
    for (size_t i = 0; i < n; i++) {
        double slope = (heights[1][i] - heights[0][i]) / (moved[1][i] - moved[0][i]);
        out[i] = isfinite(slope) ? slope : 0;
    }
}

#endif
