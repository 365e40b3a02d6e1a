/* What the incomplete gamma and beta functions share. A gamma law is the limit of a beta as its
 * second shape grows, so each piece is written for both. */
#ifndef SIMD_INCOMPLETE_H
#define SIMD_INCOMPLETE_H

#include "simd/special_kernels.h"

#include <float.h>
#include <math.h>

/* More than any series or continued fraction takes in the region where it is used. */
enum { INCOMPLETE_MOST_TERMS = 400 };

static inline double special_at(unary_kernel *function, double x)
{
    function(1, &x, &x);
    return x;
}

/* The log of whichever tail a method gives accurately. */
struct incomplete_tail {
    double log;
    bool upper;
};

double incomplete_side(struct incomplete_tail tail, bool upper);

/* log(Gamma(b + a) / Gamma(b)) for a <= 1, with an error that shrinks in step with a. */
double incomplete_log_rising(double b, double a);

/* log(1 + a sum over k >= 1 of c_k / (a + k)), with c_0 = 1 and c_k = c_(k-1) (x - b_x / k). */
double incomplete_small_shape_series(double a, double x, double b_x);

/* b_0 + a_1 / (b_1 + a_2 / (b_2 + ...)) by Lentz's method, for positive b_k. */
struct fraction {
    double value;
    double numerator_ratio;
    double denominator_ratio;
};

static inline struct fraction fraction_start(double b)
{
    return (struct fraction){b, b, 0};
}

/* Takes in one more level, and returns whether that changed the value. */
static inline bool fraction_extend(struct fraction *fraction, double a, double b)
{
    fraction->numerator_ratio = b + a / fraction->numerator_ratio;
    fraction->denominator_ratio = 1 / (b + a * fraction->denominator_ratio);
    double change = fraction->numerator_ratio * fraction->denominator_ratio;
    fraction->value *= change;
    return fabs(change - 1) > DBL_EPSILON;
}

/* Whether a point is so near the centre of so normal a law that incomplete_near_normal applies,
 * which is where the continued fractions are slow. The deviance is how far the log density has
 * fallen from its peak. */
static inline bool incomplete_is_near_normal(double least_shape, double deviance)
{
    return least_shape >= 50 && deviance <= 0.08 * least_shape;
}

/* The log of the mass beyond the point, but for the factor exp(Stirling errors). On the upper side
 * of beta(a, b), skew = (b - a) / sqrt(a b (a + b)) and inverse_total = 1 / (a + b). The lower side
 * has the opposite skew. */
double incomplete_near_normal(double deviance, double skew, double inverse_total);

/* A law with a log-concave density, as seen from one point. */
struct incomplete_point {
    struct incomplete_tail tail;
    double log_density;
    double log_density_slope;
};

struct incomplete_search {
    struct incomplete_point (*evaluate)(const void *law, double t);
    const void *law;
    double low, guess, high;
};

/* The t between low and high at which the law has this tail, or else the nearer of the two. */
double incomplete_invert(struct incomplete_search search, struct incomplete_tail wanted);

#endif
