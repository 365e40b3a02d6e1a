/* The tails of the beta law. The regions and their methods follow DiDonato and Morris (1992). */
#include "simd/incomplete.h"
#include "simd/math.h"
#include "simd/special.h"

/* One of the two shapes. The law of 1 - x has them swapped, so each tail is a lower tail. */
struct side {
    double shape;
    double log_mean;    /* log(shape / total) */
    double log_divisor; /* log(shape B(a, b)): near its end, the tail is x^shape over this */
};

struct beta {
    struct side sides[2];
    double total;
    double stirling_errors;
    double log_peak; /* of the density of the log odds */
};

/* x and 1 - x. */
struct split {
    double parts[2];
    double logs[2];
};

static struct beta beta_of(double a, double b)
{
    struct beta law = {.total = a + b};
    double shapes[] = {a, b, law.total};
    double errors[3];
    double logs[3];
    special_stirling_error(3, shapes, errors);
    array_log(3, shapes, logs);
    law.stirling_errors = errors[2] - errors[0] - errors[1];
    law.log_peak = 0.5 * (logs[0] + logs[1] - logs[2]) - LOG_SQRT_2PI + law.stirling_errors;
    for (size_t k = 0; k < 2; k++) {
        double other = shapes[1 - k];
        double log_mean = other < shapes[k] ? -math_log1p(other / shapes[k]) : logs[k] - logs[2];
        law.sides[k] = (struct side){.shape = shapes[k], .log_mean = log_mean};
    }
    double log_beta = a * law.sides[0].log_mean + b * law.sides[1].log_mean - law.log_peak;
    for (size_t k = 0; k < 2; k++)
        law.sides[k].log_divisor = shapes[k] >= 1
                                       ? logs[k] + log_beta
                                       : incomplete_log_rising(1, shapes[k]) -
                                             incomplete_log_rising(shapes[1 - k], shapes[k]);
    return law;
}

static struct split split_at(double log_odds)
{
    size_t larger = log_odds < 0;
    double odds = math_exp(-fabs(log_odds));
    struct split split;
    split.parts[larger] = 1 / (1 + odds);
    split.parts[1 - larger] = odds / (1 + odds);
    split.logs[larger] = -math_log1p(odds);
    split.logs[1 - larger] = split.logs[larger] - fabs(log_odds);
    return split;
}

/* Loader's deviance of the shape from total x, which exceeds it by `excess`. */
static double side_deviance(const struct side *side, double excess, double log_x)
{
    double t = excess / side->shape;
    if (fabs(t) < 1e-4)
        return excess * t * (0.5 - t * (1.0 / 3 - t / 4));
    return excess - side->shape * (fabs(t) < 0.5 ? math_log1p(t) : log_x - side->log_mean);
}

/* x^a (1 - x)^b / B(a, b), over the lower tail. Taking shortfall = a - (a + b) x as given avoids
 * the cancellation of the textbook fraction. */
static double lower_fraction(double a, double b, double x, double shortfall)
{
    struct fraction fraction = fraction_start(a / (a + 1) * (shortfall + 1));
    for (int k = 1; k < INCOMPLETE_MOST_TERMS; k++) {
        double inverse = 1 / (a + (2 * k - 1));
        double shared = k * ((b - k) * x * inverse);
        double numerator = shared * ((a + (k - 1)) * inverse) * ((a + b + (k - 1)) * x);
        double rest = (a + k) / (a + (2 * k + 1)) * (shortfall + 1 + k * (2 - x));
        if (!fraction_extend(&fraction, numerator, k + shared + rest))
            break;
    }
    return fraction.value;
}

static struct incomplete_point beta_at(const void *context, double log_odds)
{
    const struct beta *law = context;
    struct split split = split_at(log_odds);
    double slope = law->sides[0].shape * split.parts[1] - law->sides[1].shape * split.parts[0];
    double deviance = side_deviance(&law->sides[0], -slope, split.logs[0]) +
                      side_deviance(&law->sides[1], slope, split.logs[1]);
    double log_density = law->log_peak - deviance;
    bool near_normal =
        incomplete_is_near_normal(fmin(law->sides[0].shape, law->sides[1].shape), deviance);

    struct incomplete_tail tail;
    tail.upper = slope < (near_normal ? 0 : split.parts[0] - split.parts[1]);
    const struct side *side = &law->sides[tail.upper];
    double a = side->shape;
    double b = law->sides[!tail.upper].shape;
    double x = split.parts[tail.upper];
    if (near_normal) {
        double skew = (a - b) / sqrt(law->total) / (sqrt(a) * sqrt(b));
        tail.log = incomplete_near_normal(deviance, skew, 1 / law->total) + law->stirling_errors;
    } else if (a < 1) {
        tail.log = a * split.logs[tail.upper] - side->log_divisor +
                   incomplete_small_shape_series(a, x, b * x);
    } else {
        tail.log = log_density - math_log(lower_fraction(a, b, x, tail.upper ? -slope : slope));
    }
    return (struct incomplete_point){tail, log_density, slope};
}

double special_beta_log_tail(double a, double b, double log_odds, bool upper)
{
    struct beta law = beta_of(a, b);
    return incomplete_side(beta_at(&law, log_odds).tail, upper);
}

double special_beta_quantile(double a, double b, double log_p, bool upper)
{
    struct beta law = beta_of(a, b);
    struct incomplete_tail wanted = {log_p, upper};

    /* A tail is at most odds^shape / divisor, and they meet as the odds vanish. */
    double least = (incomplete_side(wanted, false) + law.sides[0].log_divisor) / a;
    double most = -(incomplete_side(wanted, true) + law.sides[1].log_divisor) / b;
    double reach = 40 + math_log1p(law.total);
    if (least < -reach)
        return least;
    if (most > reach)
        return most;

    /* The first terms of the Cornish-Fisher expansion of the log odds. */
    double z = (upper ? -1 : 1) * special_at(special_normal_log_quantile, log_p);
    double guess = law.sides[0].log_mean - law.sides[1].log_mean + z * sqrt(1 / a + 1 / b) +
                   (1 / b - 1 / a) * (z * z + 2) / 6;
    struct incomplete_search search = {beta_at, &law, least, guess, most};
    return incomplete_invert(search, wanted);
}
