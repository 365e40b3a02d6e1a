/* The map z = (exp(xi y) - 1) / xi, which is z = y at xi = 0. It takes a Gumbel y to a GEV, and an
 * exponential y to a generalized Pareto. xi is the plugin's first parameter. */
#ifndef EXTREME_VALUE_H
#define EXTREME_VALUE_H

#include <variate/plugin.h>

enum { XI };

/* Where |xi y| is below this, z is y to the last bit. */
#define NEGLIGIBLE 0x1p-55

/* y, for a gradient. Near xi = 0 the quotient's derivative would cancel. */
#define Y_FORMULA                                                                                  \
    "if(abs(xi * z) < 1e-4, z * (1 - xi * z * (1/2 - xi * z * (1/3 - xi * z / 4))), "              \
    "log1p(xi * z) / xi)"

static inline void invert_xi(const struct variate_tile *tile, double *width)
{
    for (size_t i = 0; i < tile->n; i++)
        width[i] = 1 / tile->columns[XI][i];
}

/* In place. */
static inline void y_to_z(const struct variate_tile *tile, double *y)
{
    double width[VARIATE_TILE];
    double z[VARIATE_TILE];
    invert_xi(tile, width);
    for (size_t i = 0; i < tile->n; i++)
        z[i] = tile->columns[XI][i] * y[i];
    tile->host->scaled_expm1(tile->n, width, z, z);
    for (size_t i = 0; i < tile->n; i++)
        y[i] = fabs(tile->columns[XI][i] * y[i]) < NEGLIGIBLE ? y[i] : z[i];
}

static inline void z_to_y(const struct variate_tile *tile, const double *z, double *y)
{
    double width[VARIATE_TILE];
    invert_xi(tile, width);
    tile->host->log1p_ratio(tile->n, z, width, y);
    for (size_t i = 0; i < tile->n; i++)
        y[i] = fabs(y[i]) < NEGLIGIBLE ? z[i] : y[i] * width[i];
}

/* log(exp(-y) dy / dz). At xi = -1 it is 0 even at the end, where y is infinite. */
static inline double log_decay(const struct variate_tile *tile, size_t i, double y)
{
    double rate = 1 + tile->columns[XI][i];
    return rate == 0 ? 0 : -rate * y;
}

#endif
