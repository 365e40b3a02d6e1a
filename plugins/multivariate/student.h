/* Student's law of a vector with centre 0: a normal vector over the root of chi_squared(df) / df.
 * Each function takes the tile of that normal law. */
#ifndef STUDENT_H
#define STUDENT_H

#include "gaussian.h"
#include "joint.h"

/* The vector y exp(log_size), which for a small df may be past the range of doubles. */
struct student {
    const double *df;
    double *y;
    double log_size[VARIATE_TILE];
};

/* A gamma with a small shape may underflow, so it is drawn as gamma(shape + 1) exp(-E / shape). */
static inline void student_draw(const struct variate_tile *tile, struct student *t)
{
    size_t n = tile->n;
    double shapes[VARIATE_TILE];
    double falls[VARIATE_TILE];
    size_t raised = 0;
    for (size_t i = 0; i < n; i++) {
        shapes[i] = t->df[i] / 2 + (t->df[i] < 1 ? 1 : 0);
        raised += t->df[i] < 1;
    }
    gaussian_draw(tile, t->y);
    tile->host->draw(tile, &(struct variate_call){"gamma", n, {shapes}}, t->log_size);
    for (size_t i = 0; i < n; i++)
        t->log_size[i] = t->df[i] / 2 / t->log_size[i];
    tile->host->log(n, t->log_size, t->log_size);
    if (raised > 0)
        tile->host->exponential(tile, n, falls);
    for (size_t i = 0; i < n; i++)
        t->log_size[i] =
            t->log_size[i] / 2 + (raised > 0 && t->df[i] < 1 ? falls[i] / t->df[i] : 0);
}

/* log(df / t^2) for a scalar t with df + extra degrees of freedom, from its nearer tail. Those are
 * the log odds of a beta(df / 2, 1 / 2). */
static inline void student_log_odds(const struct variate_tile *tile, const double *df, size_t extra,
                                    const double *tails, double *log_odds)
{
    double shapes[VARIATE_TILE];
    double halves[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        shapes[i] = (df[i] + (double)extra) / 2;
        halves[i] = 0.5;
        log_odds[i] = lesser(greater(2 * tails[i], DBL_MIN), 1 - DBL_EPSILON / 2);
    }
    tile->host->beta_quantile(tile->n, VARIATE_LOWER, shapes, halves, log_odds, log_odds);
}

/* Given those before it, element k of an uncorrelated vector is a scalar t with df + k degrees of
 * freedom, stretched by their length. So t / sqrt(df + k) is the tangent of a polar angle. */
static inline void student_from_uniforms(const struct variate_tile *tile, const double *u,
                                         struct student *t)
{
    size_t n = tile->n;
    double *z = tile->host->allocate(tile, tile->dimension * n, sizeof *z);
    if (!z)
        return;
    double log_odds[VARIATE_TILE];
    for (size_t i = 0; i < n; i++)
        t->log_size[i] = 0;
    for (size_t k = tile->dimension; k-- > 0;) {
        const double *places = u + k * n;
        double *share = z + k * n;
        for (size_t i = 0; i < n; i++)
            share[i] = lesser(fabs(places[i]), 1 - places[i]);
        student_log_odds(tile, t->df, k, share, log_odds);
        tile->host->log1p_exp(tile->n, log_odds, share);
        for (size_t i = 0; i < n; i++) {
            share[i] = -share[i] / 2 - t->log_size[i];
            log_odds[i] = -log_odds[i];
        }
        tile->host->exp(n, share, share);
        tile->host->log1p_exp(tile->n, log_odds, log_odds);
        for (size_t i = 0; i < n; i++) {
            share[i] *= (places[i] < 0 || places[i] > 0.5 ? 1 : -1) * sqrt(t->df[i]);
            t->log_size[i] += log_odds[i] / 2;
        }
    }
    gaussian_map(tile, z, t->y);
}

/* The log of the peak of the density of d elements over that of the normal's, which is
 * Gamma((df + d) / 2) / (Gamma(df / 2) (df / 2)^(d / 2)). */
static inline void student_log_peak(const struct variate_tile *tile, const double *df, size_t d,
                                    double *out)
{
    double shapes[VARIATE_TILE];
    double half = (double)d / 2;
    double log_gamma = variate_at(tile->host->lgamma, half);
    for (size_t i = 0; i < tile->n; i++) {
        shapes[i] = df[i] / 2;
        out[i] = half;
    }
    tile->host->log_beta(tile->n, shapes, out, out);
    tile->host->log(tile->n, shapes, shapes);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = log_gamma - out[i] - half * shapes[i];
}

/* The fall is log(1 + z'z / df). */
static inline void student_weigh(const struct variate_tile *tile, const struct student *t,
                                 double *log_normal_peak, double *fall)
{
    gaussian_weigh(tile, t->y, log_normal_peak, fall);
    tile->host->log_ratio(tile->n, fall, t->df, fall);
    for (size_t i = 0; i < tile->n; i++)
        fall[i] += 2 * t->log_size[i];
    tile->host->log1p_exp(tile->n, fall, fall);
}

static inline void student_log_density(const struct variate_tile *tile, const struct student *t,
                                       double *out)
{
    double fall[VARIATE_TILE];
    double log_peak[VARIATE_TILE];
    student_weigh(tile, t, out, fall);
    student_log_peak(tile, t->df, tile->dimension, log_peak);
    for (size_t i = 0; i < tile->n; i++)
        out[i] += log_peak[i] - (t->df[i] + (double)tile->dimension) / 2 * fall[i];
}

/* The derivatives are the normal's, at the vector shrunk by sqrt((df + d) / (df + z'z)). That in
 * the vector itself has the same factor once more, which is left to the caller as its logarithm.
 * Overwrites y. */
static inline void student_gradient(const struct variate_tile *tile, struct student *t,
                                    double *by_y, double *by_matrix, double *log_shrink)
{
    size_t n = tile->n;
    double work[VARIATE_TILE];
    student_weigh(tile, t, work, log_shrink);
    for (size_t i = 0; i < n; i++)
        work[i] = (double)tile->dimension / t->df[i];
    tile->host->log1p(n, work, work);
    for (size_t i = 0; i < n; i++) {
        log_shrink[i] = (work[i] - log_shrink[i]) / 2;
        work[i] = log_shrink[i] + t->log_size[i];
    }
    tile->host->exp(n, work, work);
    for (size_t j = 0; j < tile->dimension; j++)
        for (size_t i = 0; i < n; i++)
            t->y[j * n + i] *= work[i];
    gaussian_gradient(tile, t->y, by_y, (double *[]){NULL, by_matrix});
}

#endif
