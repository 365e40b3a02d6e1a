/* The tails of the beta law. The regions and their methods follow DiDonato and Morris (1992). */
#include "simd/incomplete.h"

/* Below this, a tail that the fraction gives could be too near 1 to have a good complement. */
static const double SMALL_SHAPE = 0.25;

/* One of the two shapes. The law of 1 - x has them swapped, so each tail is a lower tail. */
struct side {
    vdouble shape;
    vdouble log_mean;    /* log(shape / total) */
    vdouble log_divisor; /* log(shape B(a, b)): near its end, the tail is x^shape over this */
};

struct beta {
    struct side sides[2];
    vdouble total;
    vdouble stirling_errors;
    vdouble log_peak; /* of the density of the log odds */
};

/* x and 1 - x. */
struct split {
    vdouble parts[2];
    vdouble logs[2];
};

static struct beta beta_of(vdouble a, vdouble b)
{
    struct beta law = {.sides = {{.shape = a}, {.shape = b}}, .total = a + b};
    vdouble logs[] = {vector_log(a), vector_log(b)};
    vdouble larger_mean = -vector_log1p(vector_min(a, b) / vector_max(a, b));
    vdouble log_smaller = vector_min(logs[0], logs[1]);
    vdouble smaller_mean = larger_mean - vector_abs(logs[0] - logs[1]);
    law.sides[0].log_mean = vector_select(a < b, smaller_mean, larger_mean);
    law.sides[1].log_mean = vector_select(a < b, larger_mean, smaller_mean);
    law.stirling_errors = apply(SPECIAL.stirling_error, law.total) -
                          apply(SPECIAL.stirling_error, a) - apply(SPECIAL.stirling_error, b);
    law.log_peak = 0.5 * (log_smaller + larger_mean) - LOG_SQRT_2PI + law.stirling_errors;

    vdouble log_beta = a * law.sides[0].log_mean + b * law.sides[1].log_mean - law.log_peak;
    for (size_t k = 0; k < 2; k++) {
        struct side *side = &law.sides[k];
        side->log_divisor = logs[k] + log_beta;
        /* That sum cancels for a small shape, whose other tail is about as small as it. */
        vmask small = side->shape < SMALL_SHAPE;
        if (mask_any(small)) {
            vdouble exact = log_rising(vector_of(1), side->shape) -
                            log_rising(law.sides[1 - k].shape, side->shape);
            side->log_divisor = vector_select(small, exact, side->log_divisor);
        }
    }
    return law;
}

static struct split split_at(vdouble log_odds)
{
    vdouble odds = vector_exp(-vector_abs(log_odds));
    vdouble larger = 1 / (1 + odds);
    vdouble log_larger = -vector_log1p(odds);
    struct split split;
    for (size_t k = 0; k < 2; k++) {
        vmask smaller = k == 0 ? log_odds < 0 : log_odds >= 0;
        split.parts[k] = vector_select(smaller, odds * larger, larger);
        split.logs[k] = vector_select(smaller, log_larger - vector_abs(log_odds), log_larger);
    }
    return split;
}

/* Loader's deviance of the shape from total x, which exceeds it by `excess`. */
static vdouble side_deviance(const struct side *side, vdouble excess, vdouble log_x)
{
    vdouble t = excess / side->shape;
    vmask near = vector_abs(t) < 0.5;
    vdouble log_ratio = vector_select(near, vector_log1p(vector_select(near, t, vector_of(0))),
                                      log_x - side->log_mean);
    return vector_select(vector_abs(t) < 1e-4, excess * t * (0.5 - t * (1.0 / 3 - t / 4)),
                         excess - side->shape * log_ratio);
}

/* x^a (1 - x)^b / B(a, b), over the lower tail. Taking shortfall = a - (a + b) x as given avoids
 * the cancellation of the textbook fraction. */
static vdouble lower_fraction(vmask going, vdouble a, vdouble b, vdouble x, vdouble shortfall)
{
    vdouble inverse = 1 / (a + 1); /* of a + 2 k - 1 */
    struct fraction fraction = fraction_start(going, a * inverse * (shortfall + 1));
    for (int level = 1; level < MOST_TERMS && mask_any(fraction.going); level++) {
        double k = level;
        vdouble shared = k * ((b - k) * x * inverse);
        vdouble numerator = shared * ((a + (k - 1)) * inverse) * ((a + b + (k - 1)) * x);
        inverse = 1 / (a + (2 * k + 1));
        vdouble rest = (a + k) * inverse * (shortfall + 1 + k * (2 - x));
        fraction_extend(&fraction, level, numerator, k + shared + rest);
    }
    return fraction.value;
}

static struct tail_point beta_at(const void *context, vmask wanted, vdouble log_odds)
{
    const struct beta *law = context;
    const struct side *sides = law->sides;
    struct split split = split_at(log_odds);
    vdouble slope = sides[0].shape * split.parts[1] - sides[1].shape * split.parts[0];
    vdouble deviance = side_deviance(&sides[0], -slope, split.logs[0]) +
                       side_deviance(&sides[1], slope, split.logs[1]);
    vdouble log_density = law->log_peak - deviance;
    vmask normal = is_near_normal(vector_min(sides[0].shape, sides[1].shape), deviance);

    vmask upper = slope < vector_select(normal, vector_of(0), split.parts[0] - split.parts[1]);
    vdouble a = vector_select(upper, sides[1].shape, sides[0].shape);
    vdouble b = vector_select(upper, sides[0].shape, sides[1].shape);
    vdouble x = vector_select(upper, split.parts[1], split.parts[0]);
    vmask small = a < SMALL_SHAPE;
    vdouble divisor =
        lower_fraction(wanted & ~normal & ~small, a, b, x, negate_where(upper, slope));
    vdouble log_tail = log_density - vector_log(divisor);
    if (mask_any(wanted & normal)) {
        vdouble skew = (a - b) / vector_sqrt(law->total) / (vector_sqrt(a) * vector_sqrt(b));
        vdouble near = near_normal_tail(wanted & normal, deviance, skew, 1 / law->total);
        log_tail = vector_select(normal, near + law->stirling_errors, log_tail);
    }
    if (mask_any(wanted & small)) {
        vdouble lead = a * vector_select(upper, split.logs[1], split.logs[0]) -
                       vector_select(upper, sides[1].log_divisor, sides[0].log_divisor);
        log_tail =
            vector_select(small, lead + small_shape_series(wanted & small, a, x, b * x), log_tail);
    }
    return (struct tail_point){{log_tail, upper}, log_density, slope};
}

static vdouble log_tail_of(vmask upper, vdouble a, vdouble b, vdouble log_odds)
{
    struct beta law = beta_of(a, b);
    return tail_on_side(beta_at(&law, ALL_LANES, log_odds).tail, upper);
}

static vdouble quantile_of(vmask upper, vdouble a, vdouble b, vdouble p)
{
    struct beta law = beta_of(a, b);
    struct known_tail wanted = {vector_log(p), upper};

    /* A tail is at most odds^shape / divisor, and they meet as the odds vanish. */
    vdouble least = (tail_on_side(wanted, ~ALL_LANES) + law.sides[0].log_divisor) / a;
    vdouble most = -(tail_on_side(wanted, ALL_LANES) + law.sides[1].log_divisor) / b;
    vdouble reach = 40 + vector_log(1 + law.total);
    vmask low = least < -reach;
    vmask high = most > reach;

    /* The first terms of the Cornish-Fisher expansion of the log odds. */
    vdouble z = negate_where(upper, apply(SPECIAL.normal_quantile, p));
    vdouble guess = law.sides[0].log_mean - law.sides[1].log_mean + z * vector_sqrt(1 / a + 1 / b) +
                    (1 / b - 1 / a) * (z * z + 2) / 6;
    vdouble found =
        invert_tail(~low & ~high, (struct tail_search){beta_at, &law, least, guess, most}, wanted);
    return vector_select(low, least, vector_select(high, most, found));
}

static void log_tail(size_t n, bool upper, const double *a, const double *b, const double *log_odds,
                     double *out)
{
    map_law(n, upper, a, b, log_odds, out, log_tail_of);
}

static void quantile(size_t n, bool upper, const double *a, const double *b, const double *p,
                     double *log_odds)
{
    map_law(n, upper, a, b, p, log_odds, quantile_of);
}

const struct tail_kernels SIMD_TABLE(beta_kernels) = {log_tail, quantile};
