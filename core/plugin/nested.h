/* One law called by another, as the services of the same names in variate/plugin.h. */
#ifndef PLUGIN_NESTED_H
#define PLUGIN_NESTED_H

#include <variate/plugin.h>

void nested_draw(const struct variate_tile *tile, const struct variate_call *call, double *x);
void nested_log_density(const struct variate_tile *tile, const struct variate_call *call,
                        const double *x, double *out);
void nested_log_tail(const struct variate_tile *tile, const struct variate_call *call,
                     enum variate_tail tail, const double *x, double *out);
void nested_quantile(const struct variate_tile *tile, const struct variate_call *call,
                     enum variate_tail tail, const double *p, double *x);

#endif
