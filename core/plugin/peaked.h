/* The service draw_peaked: strips under a density that the plugin passes in. */
#ifndef PLUGIN_PEAKED_H
#define PLUGIN_PEAKED_H

#include <variate/plugin.h>

bool peaked_draw(const struct variate_tile *tile, const struct variate_peak *peak, double *x);

#endif
