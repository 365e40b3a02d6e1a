/* The density and tails of a standard stable law, by Zolotarev's integrals (Nolan 1997).
 *
 * A draw on one side of 0 is made from a uniform angle and an exponential. Given the angle, it
 * passes z as the exponential passes some g, which is monotone in the angle. So the tails are the
 * integrals of exp(-g) and 1 - exp(-g) over the angle, and the density follows from g exp(-g).
 *
 * They are taken in the log odds t of the angle within its span, signed so that g rises. There the
 * integrands have one sharp feature, where g is near 1, however far out z is. */
#ifndef CONTINUOUS_ZOLOTAREV_H
#define CONTINUOUS_ZOLOTAREV_H

#include "../numerics/min_max.h"
#include "../numerics/quadrature.h"

#include <float.h>

/* The angles that give a positive draw. An angle lies `from` after their start and `to` before
 * their end. With an alpha of 1, the span is the whole half turn and serves both signs. */
struct side {
    double alpha;
    double span;
    double before; /* pi - span */
    double gap;    /* pi - alpha span */
};

/* The formulas need the sines of `to`, of alpha `from`, and of their sum. Each of these is that
 * angle or its supplement, whichever keeps its digits. */
struct angles {
    double to, from, sum;
};

static inline struct angles angles_at(struct side side, double from, double to)
{
    double alpha = side.alpha;
    double supplement = alpha < 1 ? side.before + (1 - alpha) * from : side.gap + (alpha - 1) * to;
    return (struct angles){lesser(to, side.before + from),
                           lesser(alpha * from, side.gap + alpha * to),
                           lesser(to + alpha * from, supplement)};
}

enum integrand { DENSITY, EXP_MINUS_G, ITS_COMPLEMENT };

struct zolotarev {
    const struct variate_host *host;
    struct side side;
    double beta;  /* read only if alpha is 1, and then above 0 */
    double place; /* then z; else log z + log(cos(atan(beta tan(pi alpha / 2)))) / alpha */
    enum integrand integrand;
};

/* Past the first, log g is a line in t. Past the second lies no z that doubles can give. */
static const double LINEAR_FROM = 400;
static const double FARTHEST = 3000;

static inline void log_g_at_one(const struct zolotarev *law, size_t n, double *from, double *to,
                                double *out)
{
    double sine[BUMP_BATCH];
    for (size_t j = 0; j < n; j++) {
        sine[j] = (from[j] - to[j]) / 2;
        to[j] = lesser(from[j], to[j]);
    }
    law->host->sin(n, sine, sine);
    law->host->sin(n, to, to);
    for (size_t j = 0; j < n; j++)
        from[j] = (1 - law->beta + law->beta * from[j] * (2 / VARIATE_PI)) / to[j];
    law->host->log(n, from, out);
    for (size_t j = 0; j < n; j++)
        out[j] += VARIATE_PI / 2 * (from[j] * sine[j] - law->place) / law->beta;
}

static inline void log_g_elsewhere(const struct zolotarev *law, size_t n, const double *t,
                                   const double *from, const double *to, double *out)
{
    struct side side = law->side;
    double sines[3 * BUMP_BATCH];
    for (size_t j = 0; j < n; j++) {
        struct angles angles = angles_at(side, from[j], to[j]);
        sines[j] = angles.from;
        sines[n + j] = angles.sum;
        sines[2 * n + j] = angles.to;
    }
    law->host->sin(3 * n, sines, sines);
    for (size_t j = 0; j < n; j++) {
        sines[j] /= sines[2 * n + j];
        sines[n + j] /= sines[2 * n + j];
    }
    law->host->log(2 * n, sines, sines);
    double power = side.alpha / (side.alpha - 1);
    double at_start = side.before > 0 ? power : 0;
    double at_end = side.gap > 0 ? 1 - power : 0;
    for (size_t j = 0; j < n; j++) {
        double beyond = fabs(t[j]) - lesser(fabs(t[j]), LINEAR_FROM);
        out[j] = power * (law->place - sines[j]) + sines[n + j] +
                 beyond * (from[j] < to[j] ? at_start : at_end);
    }
}

/* `odds` gets exp(-|t|). */
__attribute__((noinline)) static void log_g(const struct zolotarev *law, size_t n, const double *t,
                                            double *odds, double *out)
{
    double from[BUMP_BATCH];
    double to[BUMP_BATCH];
    for (size_t j = 0; j < n; j++)
        odds[j] = -lesser(fabs(t[j]), LINEAR_FROM);
    law->host->exp(n, odds, odds);
    for (size_t j = 0; j < n; j++) {
        double longer = law->side.span / (1 + odds[j]);
        bool early = (t[j] < 0) != (law->side.alpha > 1);
        from[j] = early ? longer * odds[j] : longer;
        to[j] = early ? longer : longer * odds[j];
    }
    if (law->side.alpha == 1)
        log_g_at_one(law, n, from, to, out);
    else
        log_g_elsewhere(law, n, t, from, to, out);
}

/* With the angle's density in t. */
static void log_integrand(const void *context, size_t n, const double *t, double *out)
{
    const struct zolotarev *law = context;
    double odds[BUMP_BATCH];
    double logs[BUMP_BATCH];
    log_g(law, n, t, odds, logs);
    law->host->exponential_log_tail(
        n, law->integrand == ITS_COMPLEMENT ? VARIATE_LOWER : VARIATE_UPPER, logs, out);
    law->host->log1p(n, odds, odds);
    for (size_t j = 0; j < n; j++)
        out[j] += (law->integrand == DENSITY ? logs[j] : 0) - fabs(t[j]) - 2 * odds[j];
}

/* Where g passes its least value by about 1. */
struct feature {
    double t;
    double slope; /* of log g */
};

static const double MEAN_LOG_EXPONENTIAL = -0.57721566490153286061;

enum { POINTS = 16, MIDDLE = 8 };

/* Narrows a grid of t, given with its log g, around the feature. */
static inline struct feature find_feature(const struct zolotarev *law, double *t, double *logs)
{
    double odds[POINTS];
    double level = log_add(law->host, MEAN_LOG_EXPONENTIAL, logs[0] + 1e-9);
    for (;;) {
        size_t k = 1;
        while (k < POINTS - 1 && logs[k] <= level)
            k++;
        double start = t[k - 1];
        double width = t[k] - start;
        double rise = logs[k] - logs[k - 1];
        if (!(logs[k] > level && rise > 0))
            return (struct feature){t[k] == FARTHEST ? 0 : t[k], 0};
        if ((rise < 2 && width <= 1) || width < 1e-6)
            return (struct feature){start + width * (level - logs[k - 1]) / rise, rise / width};
        for (int j = 0; j < POINTS; j++)
            t[j] = start + width * j / (POINTS - 1);
        log_g(law, POINTS, t, odds, logs);
    }
}

/* A feature so sharp that rounding would blur it is a step, to within 1 / slope^2. */
static inline double log_mean_at_step(const struct zolotarev *law, double t)
{
    double log_share = -variate_at(law->host->log1p, variate_at(law->host->exp, -fabs(t)));
    if (law->integrand != DENSITY)
        return log_share - fabs(t);
    double beside[] = {t - 0x1p-15, t + 0x1p-15};
    double odds[2];
    double logs[2];
    log_g(law, 2, beside, odds, logs);
    return 2 * log_share - fabs(t) - variate_at(law->host->log, (logs[1] - logs[0]) * 0x1p14);
}

/* The log of the integrand's mean over the span. For a tail, it first picks the integrand that
 * vanishes in the middle of the span, whose mean is the smaller. */
__attribute__((noinline)) static double zolotarev_log_mean(struct zolotarev *law)
{
    double t[POINTS] = {-FARTHEST, -200, -40, -15, -7, -4, -2,  -1,
                        0,         1,    2,   4,   8,  20, 200, FARTHEST};
    double odds[POINTS];
    double logs[POINTS];
    log_g(law, POINTS, t, odds, logs);
    if (law->integrand != DENSITY)
        law->integrand = logs[MIDDLE] > MEAN_LOG_EXPONENTIAL ? EXP_MINUS_G : ITS_COMPLEMENT;
    if (logs[0] > DBL_MAX_EXP * VARIATE_LOG_2)
        return -INFINITY;
    struct feature feature = find_feature(law, t, logs);
    if (feature.slope > 3e5)
        return log_mean_at_step(law, feature.t);
    double alpha = law->side.alpha;
    double power = alpha == 1 ? 1 : alpha / fabs(alpha - 1) * (1 + fabs(law->place));
    struct bump bump = {log_integrand,
                        law,
                        .centre = feature.t,
                        .width = 1 / fmax(feature.slope, 1),
                        .reach = fabs(feature.t) + 45,
                        .noise = 4 * DBL_EPSILON * (power + feature.slope)};
    if (feature.slope < 1) { /* the angle's own peak may then be the sharper and the higher */
        double heights[2];
        log_integrand(law, 2, (double[]){0, feature.t}, heights);
        bump.centre = heights[0] > heights[1] ? 0 : feature.t;
    }
    return bump_log_integral(law->host, &bump);
}

#endif
