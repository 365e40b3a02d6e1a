/* The mean and covariance that a pCN step goes by: u = mean + L w, where w has about mean 0 and
 * unit covariance. L is a lower triangle over the first coordinates, and diagonal after them. */
#ifndef METHOD_CHAIN_METRIC_H
#define METHOD_CHAIN_METRIC_H

#include "base/archive.h"
#include "base/arena.h"

/* Below this share of a mean square, a variance is lost to rounding. */
#define CHAIN_LEAST_VARIANCE 1e-12

struct chain_metric {
    size_t width, dense;
    double *mean;
    double *diagonal;
    double *triangle; /* dense by dense, with the diagonal again */
    double *room;
};

/* Moments of w are kept as `width` sums, `width` sums of squares, and a triangle of products. */
static inline size_t chain_moment_count(size_t width, size_t dense)
{
    return 2 * width + dense * dense;
}

struct chain_metric *chain_metric_new(size_t width, size_t dense, struct arena *arena,
                                      struct error *error);

/* Its first state, with no correlation. */
void chain_metric_set(struct chain_metric *metric, const double *means, const double *sds);

/* Between tiles of n chains. */
void chain_metric_colour(const struct chain_metric *metric, size_t n, const double *w, double *u);
void chain_metric_whiten(const struct chain_metric *metric, size_t n, const double *u, double *w);

void chain_metric_add_moments(const struct chain_metric *metric, size_t n, const double *w,
                              double *moments);

/* Fits the metric to the moments of `draws` values of w, which are worth `effective` independent
 * ones, and uses them up. What noise alone could explain is left as it was. */
void chain_metric_learn(struct chain_metric *metric, double *moments, double draws,
                        double effective);

/* Cholesky's method on a lower triangle, in place. A row that rounding has spoilt is left
 * uncorrelated. */
void chain_factorise(size_t order, double *matrix);

void chain_metric_archive(struct chain_metric *metric, struct archive *archive);

#endif
