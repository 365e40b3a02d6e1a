/* The mass of a range by quadrature of a law's density, for one value of a tile. It takes
 * microseconds, so it serves only where tails cannot: where two of them cancel, or a table ends. */
#ifndef LAW_INTEGRAL_H
#define LAW_INTEGRAL_H

#include "law/law.h"

/* Of one value's law: what lies above `after`, up to and including `last`. */
struct law_interval {
    struct tile tile;
    size_t at; /* in a tile of the law's shape */
    double after, last;
};

/* One thread's memory, for an elementwise law with a density. It is small until it is used. */
struct law_integral;
struct law_integral *law_integral_new(const struct law *law, struct arena *arena,
                                      struct error *error);

/* The log of the integral of the density as the law gives it. NaN if that cannot be found. */
bool law_integral_log_mass(struct law_integral *self, struct law_interval interval, double *out,
                           struct error *error);

/* The point that cuts this much of that integral off one end of the interval, or NaN. */
bool law_integral_quantile(struct law_integral *self, struct law_interval interval,
                           enum variate_tail end, double log_mass, double *x, struct error *error);

#endif
