/* The tails of the gamma law. The regions and their methods follow DiDonato and Morris (1986). */
#include "simd/incomplete.h"
#include "simd/math.h"
#include "simd/special.h"

struct gamma {
    double shape;
    double stirling_error;
    double log_peak;      /* of the density of log x */
    double log_factorial; /* of the shape */
    double unit;          /* a quantile is sought as log(x / unit) */
};

static struct gamma gamma_of(double shape)
{
    double log_shape = math_log(shape);
    struct gamma law = {.shape = shape, .unit = fmax(shape, 1)};
    law.stirling_error = special_at(special_stirling_error, shape);
    law.log_peak = 0.5 * log_shape - LOG_SQRT_2PI - law.stirling_error;
    law.log_factorial = shape < 1 ? incomplete_log_rising(1, shape)
                                  : shape * (log_shape - 1) + log_shape - law.log_peak;
    return law;
}

/* The lower tail over x times the density. */
static double lower_series(double a, double x)
{
    double term = 1 / a;
    double sum = term;
    for (int k = 1; k < INCOMPLETE_MOST_TERMS && term > DBL_EPSILON / 4 * sum; k++) {
        term *= x / (a + k);
        sum += term;
    }
    return sum;
}

/* Legendre's continued fraction: x times the density, over the upper tail. */
static double upper_fraction(double a, double x)
{
    double first = x - a + 1;
    struct fraction fraction = fraction_start(first);
    for (int k = 1; k < INCOMPLETE_MOST_TERMS; k++)
        if (!fraction_extend(&fraction, k * (a - k), first + 2 * k))
            break;
    return fraction.value;
}

static struct incomplete_point gamma_at(const struct gamma *law, double x)
{
    double a = law->shape;
    double deviance = 0;
    special_deviance(1, &a, &x, &deviance);
    double log_density = law->log_peak - deviance;
    struct incomplete_tail tail = {.upper = x - a >= 1};
    if (deviance == INFINITY) {
        tail.log = -INFINITY;
    } else if (incomplete_is_near_normal(a, deviance)) {
        tail.upper = x > a;
        double skew = (tail.upper ? 1 : -1) / sqrt(a);
        tail.log = incomplete_near_normal(deviance, skew, 0) - law->stirling_error;
    } else if (tail.upper) {
        tail.log = log_density - math_log(upper_fraction(a, x));
    } else if (a < 1) {
        tail.log = a * math_log(x) - law->log_factorial + incomplete_small_shape_series(a, 0, x);
    } else {
        tail.log = log_density + math_log(lower_series(a, x));
    }
    return (struct incomplete_point){tail, log_density, a - x};
}

double special_gamma_log_tail(double shape, double scale, double x, bool upper)
{
    struct gamma law = gamma_of(shape);
    if (x / scale >= DBL_MIN)
        return incomplete_side(gamma_at(&law, x / scale).tail, upper);
    double log_x = 0;
    special_log_ratio(1, &x, &scale, &log_x);
    struct incomplete_tail below = {x < 0 ? -INFINITY : shape * log_x - law.log_factorial, false};
    return incomplete_side(below, upper);
}

static struct incomplete_point gamma_at_log(const void *context, double t)
{
    const struct gamma *law = context;
    return gamma_at(law, law->unit * math_exp(t));
}

double special_gamma_quantile(double shape, double scale, double log_p, bool upper)
{
    struct gamma law = gamma_of(shape);
    struct incomplete_tail wanted = {log_p, upper};
    double log_above = incomplete_side(wanted, true);
    if (log_above == -INFINITY)
        return INFINITY;

    /* P(G <= x) <= x^shape / shape!, and they meet as x vanishes. */
    double log_least = (incomplete_side(wanted, false) + law.log_factorial) / shape;
    if (log_least < -40) {
        double x = 0;
        special_scaled_exp(1, &scale, &log_least, &x);
        return x;
    }

    /* The cube root of a gamma is nearly normal (Wilson and Hilferty 1931). */
    double z = (upper ? -1 : 1) * special_at(special_normal_log_quantile, log_p);
    double root = 1 - 1 / (9 * shape) + z / (3 * sqrt(shape));
    struct incomplete_search search = {
        .evaluate = gamma_at_log,
        .law = &law,
        .low = fmin(log_least - math_log(law.unit), 0),
        .guess = math_log(fmax(root * root * root, 0) * (shape / law.unit)),
        .high = math_log(2 - 2 * log_above / law.unit), /* from Chernoff's bound */
    };
    return law.unit * math_exp(incomplete_invert(search, wanted)) * scale;
}
