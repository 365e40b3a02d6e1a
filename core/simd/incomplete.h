/* What the incomplete gamma and beta functions share, for their kernel files. A gamma law is the
 * limit of a beta as its second shape grows, so each piece is written for both.
 *
 * Lanes need different methods and different numbers of terms. A mask says which lanes a loop is
 * for, and a lane that has converged stops changing, so its bits never depend on its neighbours. */
#ifndef SIMD_INCOMPLETE_H
#define SIMD_INCOMPLETE_H

#include "base/arena.h"
#include "simd/special_kernels.h"
#include "simd/vector_math.h"

#include <float.h>

/* More than any series, fraction or search takes in the region where it is used. */
enum { MOST_TERMS = 400 };

#define SPECIAL SIMD_TABLE(special_kernels)
#define ALL_LANES (~(vmask){0})

VECTOR_INLINE vdouble apply(unary_kernel *kernel, vdouble x)
{
    double lanes[VECTOR_LANES];
    vector_store(lanes, x);
    kernel(VECTOR_LANES, lanes, lanes);
    return vector_load(lanes);
}

VECTOR_INLINE vdouble apply2(binary_kernel *kernel, vdouble x, vdouble y)
{
    double lanes[2][VECTOR_LANES];
    vector_store(lanes[0], x);
    vector_store(lanes[1], y);
    kernel(VECTOR_LANES, lanes[0], lanes[1], lanes[0]);
    return vector_load(lanes[0]);
}

VECTOR_INLINE vdouble negate_where(vmask mask, vdouble x)
{
    return vector_select(mask, -x, x);
}

/* The body of a law_kernel. A NULL b is 1. */
VECTOR_INLINE void map_law(size_t n, bool upper, const double *a, const double *b, const double *x,
                           double *out, vdouble (*f)(vmask, vdouble, vdouble, vdouble))
{
    for (size_t i = 0; i < n; i += VECTOR_LANES) {
        vdouble first = vector_load_part(a + i, n - i, a[i]);
        vdouble second = b ? vector_load_part(b + i, n - i, b[i]) : vector_of(1);
        vdouble point = vector_load_part(x + i, n - i, x[i]);
        vector_store_part(out + i, n - i, f(upper ? ALL_LANES : ~ALL_LANES, first, second, point));
    }
}

/* The log of whichever tail a method gives accurately. */
struct known_tail {
    vdouble log;
    vmask upper;
};

static inline vdouble tail_on_side(struct known_tail tail, vmask upper)
{
    vdouble log_p = vector_min(vector_of(0), tail.log);
    vmask other = tail.upper ^ upper;
    return mask_any(other) ? vector_select(other, apply(SPECIAL.log_complement, log_p), log_p)
                           : log_p;
}

/* log(Gamma(b + a) / Gamma(b)) for a <= 1, with an error that shrinks in step with a. It raises b
 * until Stirling's series applies, then takes that series' difference term by term. */
static inline vdouble log_rising(vdouble b, vdouble a)
{
    enum { STEPS = 14 };
    static const double STIRLING[] = {1.0 / 12,    -1.0 / 360, 1.0 / 1260,
                                      -1.0 / 1680, 1.0 / 1188, -691.0 / 360360};
    vdouble steps = {0}; /* the product of each 1 + a / (b + k), less 1 */
    for (int k = STEPS - 1; k >= 0; k--)
        steps += a / (b + (double)k) * (1 + steps);
    b += (double)STEPS;
    vdouble t = a / b;
    vdouble growth = vector_select(t < DBL_EPSILON, vector_of(1), vector_log1p(t) / t);
    vdouble sum = a * ((1 - 0.5 / b) * growth - 1 + vector_log(a + b));

    vdouble change = -a / (a + b); /* (1 + t)^-(2 k + 1) - 1 */
    vdouble squared_change = change * (2 + change);
    vdouble power = 1 / b;
    vdouble inverse_square = power * power;
    for (size_t k = 0; k < COUNT_OF(STIRLING); k++) {
        sum += STIRLING[k] * power * change;
        change += squared_change * (1 + change);
        power *= inverse_square;
    }
    return sum - vector_log1p(steps);
}

/* log(1 + a sum over k >= 1 of c_k / (a + k)), with c_0 = 1 and c_k = c_(k-1) (x - b_x / k). */
static inline vdouble small_shape_series(vmask going, vdouble a, vdouble x, vdouble b_x)
{
    vdouble coefficient = vector_of(1);
    vdouble sum = {0};
    for (int k = 1; k < MOST_TERMS && mask_any(going); k++) {
        coefficient *= x - b_x * (1.0 / k);
        vdouble term = coefficient / (a + (double)k);
        sum += vector_select(going, term, vector_of(0));
        going &= vector_abs(term) > DBL_EPSILON / 4 * vector_abs(sum);
    }
    return vector_log1p(a * sum);
}

/* b_0 + a_1 / (b_1 + a_2 / (b_2 + ...)) for positive b_k, by Steed's method, which sums the
 * differences between convergents. */
struct fraction {
    vmask going;
    vdouble value;
    vdouble change;
    vdouble denominator_ratio;
};

VECTOR_INLINE struct fraction fraction_start(vmask going, vdouble b)
{
    return (struct fraction){going, b, vector_of(-1), vector_of(0)};
}

VECTOR_INLINE void fraction_extend(struct fraction *fraction, int k, vdouble a, vdouble b)
{
    vdouble carried = a * fraction->denominator_ratio;
    fraction->denominator_ratio = 1 / (b + carried);
    fraction->change *= -(k == 1 ? a : carried) * fraction->denominator_ratio;
    fraction->value += vector_select(fraction->going, fraction->change, vector_of(0));
    fraction->going &= vector_abs(fraction->change) > DBL_EPSILON / 4 * fraction->value;
}

/* Whether a point is so near the centre of so normal a law that near_normal_tail applies, which is
 * where the fractions are slow. The deviance is how far the log density is below its peak. */
VECTOR_INLINE vmask is_near_normal(vdouble least_shape, vdouble deviance)
{
    return (least_shape >= 50) & (deviance <= 0.08 * least_shape);
}

/* The log of the mass beyond the point, but for the factor exp(Stirling errors): Temme's uniform
 * expansion, with its coefficients worked out on the way. On the upper side of beta(a, b),
 * skew = (b - a) / sqrt(a b (a + b)) and inverse_total = 1 / (a + b); the lower has -skew.
 *
 * Let s^2 / 2 be the deviance at the standardised value w. The tail is the integral from z on of
 * phi(s) s / w(s), where w w' = s (1 + skew w - inverse_total w^2). That equation gives the power
 * series of w / s and of its square; its inverse is integrated term by term. The series are in
 * s / unit, so that no power overflows. */
static inline vdouble near_normal_tail(vmask going, vdouble deviance, vdouble skew,
                                       vdouble inverse_total)
{
    enum { TERMS = 30 };
    vdouble z = vector_sqrt(2 * deviance);
    vdouble unit = vector_max(z, vector_of(1));
    vdouble power = 1 / unit;
    vdouble w[TERMS];
    vdouble square[TERMS];
    vdouble inverse[TERMS];
    vdouble moment[TERMS];
    w[0] = square[0] = inverse[0] = vector_of(1);
    moment[0] = apply(SPECIAL.mills_ratio, z);
    moment[1] = power;
    vdouble sum = moment[0];
    vdouble last_term = sum;
    for (int k = 1; k < TERMS && mask_any(going); k++) {
        square[k] = skew * unit * w[k - 1];
        if (k > 1) {
            square[k] -= inverse_total * unit * unit * square[k - 2];
            power *= z / unit;
            moment[k] = power + (k - 1.0) / (unit * unit) * moment[k - 2];
        }
        square[k] *= 2.0 / (k + 2);
        vdouble cross = {0};
        vdouble earlier = {0};
        for (int j = 1; j < k; j++) {
            cross += w[j] * w[k - j];
            earlier += w[j] * inverse[k - j];
        }
        w[k] = 0.5 * (square[k] - cross);
        inverse[k] = -(w[k] + earlier);
        vdouble term = inverse[k] * moment[k];
        sum += vector_select(going, term, vector_of(0));
        going &= vector_abs(term) + vector_abs(last_term) > DBL_EPSILON * sum;
        last_term = term;
    }
    return vector_log(sum) - deviance - LOG_SQRT_2PI;
}

/* A law with a log-concave density, as seen from one point. */
struct tail_point {
    struct known_tail tail;
    vdouble log_density;
    vdouble log_density_slope;
};

struct tail_search {
    struct tail_point (*evaluate)(const void *law, vmask wanted, vdouble t);
    const void *law;
    vdouble low, guess, high;
};

/* The t between low and high at which the law has this tail, or else the nearer of the two. It uses
 * Halley's method on the log of the smaller tail, which is concave, and bisects whenever a step
 * leaves the bracket or fails to shrink. */
static inline vdouble invert_tail(vmask going, struct tail_search search, struct known_tail wanted)
{
    vmask upper = wanted.upper ^ (wanted.log > -M_LN2);
    vdouble target = tail_on_side(wanted, upper);
    vdouble t = vector_min(vector_max(search.guess, search.low), search.high);
    vdouble last_step = vector_of(INFINITY);
    vdouble step_before = last_step;
    for (int round = 0; round < MOST_TERMS && mask_any(going); round++) {
        struct tail_point point = search.evaluate(search.law, going, t);
        vdouble log_tail = tail_on_side(point.tail, upper);
        vmask short_of_it = (log_tail < target) ^ upper;
        search.low = vector_select(short_of_it, t, search.low);
        search.high = vector_select(short_of_it, search.high, t);

        vdouble slope = negate_where(upper, vector_exp(point.log_density - log_tail));
        vdouble bend = point.log_density_slope - slope;
        vdouble newton = (target - log_tail) / slope;
        vdouble step = newton / vector_max(1 + 0.5 * newton * bend, vector_of(0.5));
        /* The error after a step is about the cube of this measure of it. */
        vmask last = vector_abs(newton) * (1 + vector_abs(slope) + vector_abs(bend)) < 1e-5;
        vmask sound = (t + step > search.low) & (t + step < search.high) &
                      (vector_abs(step) <= 0.5 * step_before);
        step = vector_select(last | sound, step, 0.5 * (search.low + search.high) - t);
        t = vector_select(going, t + step, t);
        going &= ~last &
                 (search.high - search.low > DBL_EPSILON * vector_max(vector_abs(t), vector_of(1)));
        step_before = last_step;
        last_step = vector_abs(step);
    }
    return t;
}

#endif
