/* A copula of two equal uniforms. */
#include "fault.h"

static void draw(const struct variate_tile *tile, double *x)
{
    double shrink = off("margins");
    tile->host->uniform(tile, tile->n, x);
    for (size_t i = 0; i < tile->n; i++)
        x[tile->n + i] = x[i] / shrink;
}

VARIATE_PLUGIN(.name = "tie", .flags = VARIATE_COPULA, .dimension = 2,
               .support = VARIATE_FROM_TO(0, 1), .draw = draw)
