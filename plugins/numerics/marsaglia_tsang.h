/* Gamma draws, after Marsaglia and Tsang (2000), "A simple method for generating gamma variables".
 * The candidate is centre (1 + t)^3, where t is a normal draw times the spread. */
#ifndef MARSAGLIA_TSANG_H
#define MARSAGLIA_TSANG_H

#include <variate/plugin.h>

/* The method needs a shape of at least 1. A smaller one is drawn with 1 added, and the draw is then
 * multiplied by U^(1 / shape). */
static inline double gamma_centre(double shape)
{
    return shape + (shape < 1 ? 2.0 / 3 : -1.0 / 3);
}

static inline double gamma_spread(double centre)
{
    return 1.0 / 3 / sqrt(centre);
}

/* The exact test, given log(1 - u) and log |1 + t|. */
static inline bool gamma_passes(double centre, double t, const double logs[2])
{
    double remainder = t + t * t * (t / 3 - 0.5) - logs[1];
    return (t > -1) & (logs[0] < -3 * remainder * centre);
}

/* That remainder is at most t^4 / (4 min(1, 1 + t)). This passes nearly all candidates with no log,
 * and all of them at the huge shapes where the exact test would cancel. */
static inline bool gamma_is_doubtful(double centre, double t, double u)
{
    double capped_root = 1 + (t - fabs(t)) / 2; /* a branch would often be mispredicted */
    double square = t * t;
    return u * capped_root < 0.75 * centre * square * square;
}

/* Beyond these shapes a draw may underflow or round, which only a tile deals with. */
static inline bool gamma_can_draw_one(double shape)
{
    return shape >= 0.1 && shape <= 1e12;
}

static inline double gamma_draw_one(struct variate_random *random, double shape)
{
    const struct variate_host *host = random->tile->host;
    double centre = gamma_centre(shape);
    double spread = gamma_spread(centre);
    double t;
    for (;;) {
        t = variate_normal(random) * spread;
        double minus_log = variate_exponential(random); /* of 1 - u, and so at least u */
        if (!gamma_is_doubtful(centre, t, minus_log) ||
            gamma_passes(centre, t, (double[]){-minus_log, variate_at(host->log, fabs(1 + t))}))
            break;
    }
    double x = centre * ((1 + t) * (1 + t) * (1 + t));
    return shape < 1 ? x * variate_at(host->exp, -variate_exponential(random) / shape) : x;
}

#endif
