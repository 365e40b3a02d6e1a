#include "simd/incomplete.h"

#include "base/arena.h"
#include "simd/math.h"
#include "simd/special.h"

double incomplete_side(struct incomplete_tail tail, bool upper)
{
    double log_p = tail.log > 0 ? 0 : tail.log;
    return tail.upper == upper ? log_p : special_at(special_log_complement, log_p);
}

/* Raises b until Stirling's series applies, then takes its difference term by term. */
double incomplete_log_rising(double b, double a)
{
    static const double STIRLING[] = {1.0 / 12,    -1.0 / 360, 1.0 / 1260,
                                      -1.0 / 1680, 1.0 / 1188, -691.0 / 360360};
    double first_step = math_log1p(a / b);
    double later_steps = 0; /* the product of each 1 + a / b, less 1 */
    b += 1;
    while (b < 14) {
        later_steps += a / b * (1 + later_steps);
        b += 1;
    }
    double t = a / b;
    double growth = t < DBL_EPSILON ? 1 : math_log1p(t) / t;
    double sum = a * ((1 - 0.5 / b) * growth - 1 + math_log(a + b));

    double change = -a / (a + b); /* (1 + t)^-(2 k + 1) - 1 */
    double squared_change = change * (2 + change);
    double power = 1 / b;
    for (size_t k = 0; k < COUNT_OF(STIRLING); k++) {
        sum += STIRLING[k] * power * change;
        change += squared_change * (1 + change);
        power /= b * b;
    }
    return sum - first_step - math_log1p(later_steps);
}

double incomplete_small_shape_series(double a, double x, double b_x)
{
    double coefficient = 1;
    double sum = 0;
    for (int k = 1; k < INCOMPLETE_MOST_TERMS; k++) {
        coefficient *= x - b_x / k;
        double term = coefficient / (a + k);
        sum += term;
        if (fabs(term) <= DBL_EPSILON / 4 * fabs(sum))
            break;
    }
    return math_log1p(a * sum);
}

/* Temme's (1979, 1992) uniform expansion, with its coefficients worked out on the way.
 *
 * Let s^2 / 2 be the deviance at the standardised value w. The tail is the integral from z on of
 * phi(s) s / w(s), where w w' = s (1 + skew w - inverse_total w^2). That equation gives the power
 * series of w / s and of its square; its inverse is integrated term by term. The series are in
 * s / unit, so that no power overflows. */
double incomplete_near_normal(double deviance, double skew, double inverse_total)
{
    enum { TERMS = 30 };
    double z = sqrt(2 * deviance);
    double unit = z > 1 ? z : 1;
    double w[TERMS] = {1};
    double square[TERMS] = {1};
    double inverse[TERMS] = {1};
    double moment[TERMS] = {special_at(special_mills_ratio, z), 1 / unit};
    double power = 1 / unit;
    double sum = moment[0];
    double last_term = sum;
    for (int k = 1; k < TERMS; k++) {
        square[k] = skew * unit * w[k - 1];
        if (k > 1) {
            square[k] -= inverse_total * unit * unit * square[k - 2];
            power *= z / unit;
            moment[k] = power + (k - 1) / (unit * unit) * moment[k - 2];
        }
        square[k] *= 2.0 / (k + 2);
        double cross = 0;
        double earlier = 0;
        for (int j = 1; j < k; j++) {
            cross += w[j] * w[k - j];
            earlier += w[j] * inverse[k - j];
        }
        w[k] = 0.5 * (square[k] - cross);
        inverse[k] = -(w[k] + earlier);
        double term = inverse[k] * moment[k];
        sum += term;
        if (k > 1 && fabs(term) + fabs(last_term) < DBL_EPSILON * sum)
            break;
        last_term = term;
    }
    return math_log(sum) - deviance - LOG_SQRT_2PI;
}

/* Halley's method on the log of the smaller tail, which is concave. It bisects whenever a step
 * leaves the bracket or fails to shrink. */
double incomplete_invert(struct incomplete_search search, struct incomplete_tail wanted)
{
    bool upper = wanted.upper != (wanted.log > -M_LN2);
    double target = incomplete_side(wanted, upper);
    double t = fmin(fmax(search.guess, search.low), search.high);
    double last_step = INFINITY;
    double step_before = INFINITY;
    for (int round = 0; round < INCOMPLETE_MOST_TERMS; round++) {
        struct incomplete_point point = search.evaluate(search.law, t);
        double log_tail = incomplete_side(point.tail, upper);
        if ((log_tail < target) == upper)
            search.high = t;
        else
            search.low = t;

        double slope = (upper ? -1 : 1) * math_exp(point.log_density - log_tail);
        double bend = point.log_density_slope - slope;
        double newton = (target - log_tail) / slope;
        if (fabs(newton) * (fabs(slope) + fabs(bend)) < 1e-5 && fabs(newton) < 1e-5)
            return t + newton / (1 + 0.5 * newton * bend);
        double step = newton / fmax(1 + 0.5 * newton * bend, 0.5);
        bool inside = t + step > search.low && t + step < search.high;
        if (!inside || fabs(step) > 0.5 * step_before)
            step = 0.5 * (search.low + search.high) - t;
        t += step;
        if (search.high - search.low <= DBL_EPSILON * fmax(fabs(t), 1))
            break;
        step_before = last_step;
        last_step = fabs(step);
    }
    return t;
}
