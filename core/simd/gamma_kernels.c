/* The tails of the gamma law. The regions and their methods follow DiDonato and Morris (1986). */
#include "simd/incomplete.h"

struct gamma {
    vdouble shape;
    vdouble stirling_error;
    vdouble log_peak;      /* of the density of log x */
    vdouble log_factorial; /* of the shape */
    vdouble unit;          /* a quantile is sought as log(x / unit) */
};

static struct gamma gamma_of(vdouble shape)
{
    vdouble log_shape = vector_log(shape);
    struct gamma law = {.shape = shape, .unit = vector_max(shape, vector_of(1))};
    law.stirling_error = apply(SPECIAL.stirling_error, shape);
    law.log_peak = 0.5 * log_shape - LOG_SQRT_2PI - law.stirling_error;
    law.log_factorial = shape * (log_shape - 1) + log_shape - law.log_peak;
    if (mask_any(shape < 1))
        law.log_factorial =
            vector_select(shape < 1, log_rising(vector_of(1), shape), law.log_factorial);
    return law;
}

/* x times the density, over the lower tail. */
static vdouble lower_series(vmask going, vdouble a, vdouble x)
{
    vdouble term = vector_of(1);
    vdouble sum = term;
    for (int k = 1; k < MOST_TERMS && mask_any(going); k++) {
        term *= x / (a + (double)k);
        sum += vector_select(going, term, vector_of(0));
        going &= term > DBL_EPSILON / 4 * sum;
    }
    return a / sum;
}

/* Legendre's continued fraction: x times the density, over the upper tail. */
static vdouble upper_fraction(vmask going, vdouble a, vdouble x)
{
    vdouble first = x - a + 1;
    struct fraction fraction = fraction_start(going, first);
    for (int k = 1; k < MOST_TERMS && mask_any(fraction.going); k++)
        fraction_extend(&fraction, k, (double)k * (a - (double)k), first + 2.0 * k);
    return fraction.value;
}

static struct tail_point gamma_at(const struct gamma *law, vmask wanted, vdouble x)
{
    vdouble a = law->shape;
    vdouble deviance = apply2(SPECIAL.deviance, a, x);
    vdouble log_density = law->log_peak - deviance;
    vmask normal = is_near_normal(a, deviance);
    /* The fraction is slow until well past the mean, and the series' complement good until then. */
    vmask upper = (normal & (x > a)) |
                  (~normal & (x - a >= vector_select(a < 1, vector_of(1), vector_of(4))));
    vmask small = ~upper & (a < 1);
    vmask plain = wanted & ~normal & ~small;

    vdouble divisor = vector_select(upper, upper_fraction(plain & upper, a, x),
                                    lower_series(plain & ~upper, a, x));
    vdouble log_tail = log_density - vector_log(divisor);
    if (mask_any(wanted & normal)) {
        vdouble skew = negate_where(~upper, 1 / vector_sqrt(a));
        vdouble near = near_normal_tail(wanted & normal, deviance, skew, vector_of(0));
        log_tail = vector_select(normal, near - law->stirling_error, log_tail);
    }
    if (mask_any(wanted & small)) {
        vdouble series = small_shape_series(wanted & small, a, vector_of(0), x);
        log_tail = vector_select(small, a * vector_log(x) - law->log_factorial + series, log_tail);
    }
    log_tail = vector_select(deviance == INFINITY, log_density, log_tail);
    return (struct tail_point){{log_tail, upper}, log_density, a - x};
}

static vdouble log_tail_of(vmask upper, vdouble shape, vdouble scale, vdouble x)
{
    struct gamma law = gamma_of(shape);
    vmask underflows = x / scale < DBL_MIN;
    struct known_tail tail = gamma_at(&law, ~underflows, x / scale).tail;
    if (mask_any(underflows)) {
        vdouble log_x = apply2(SPECIAL.log_ratio, vector_max(x, vector_of(0)), scale);
        tail.log = vector_select(underflows, shape * log_x - law.log_factorial, tail.log);
    }
    return tail_on_side(tail, upper);
}

static struct tail_point gamma_at_log(const void *context, vmask wanted, vdouble t)
{
    const struct gamma *law = context;
    return gamma_at(law, wanted, law->unit * vector_exp(t));
}

static vdouble quantile_of(vmask upper, vdouble shape, vdouble scale, vdouble p)
{
    struct gamma law = gamma_of(shape);
    struct known_tail wanted = {vector_log(p), upper};
    vdouble log_above = tail_on_side(wanted, ALL_LANES);

    /* P(G <= x) <= x^shape / shape!, and they meet as x vanishes. */
    vdouble log_least = (tail_on_side(wanted, ~ALL_LANES) + law.log_factorial) / shape;
    vmask tiny = log_least < -40;
    vmask infinite = log_above == -INFINITY;

    /* The cube root of a gamma is nearly normal (Wilson and Hilferty 1931). */
    vdouble z = negate_where(upper, apply(SPECIAL.normal_quantile, p));
    vdouble root = 1 - 1 / (9 * shape) + z / (3 * vector_sqrt(shape));
    struct tail_search search = {
        .evaluate = gamma_at_log,
        .law = &law,
        .low = vector_min(log_least - vector_log(law.unit), vector_of(0)),
        .guess =
            vector_log(vector_max(root * root * root * (shape / law.unit), vector_of(DBL_MIN))),
        .high = vector_log(2 - 2 * log_above / law.unit), /* from Chernoff's bound */
    };
    vdouble x = law.unit * vector_exp(invert_tail(~tiny & ~infinite, search, wanted)) * scale;
    if (mask_any(tiny))
        x = vector_select(tiny, apply2(SPECIAL.scaled_exp, scale, log_least), x);
    return vector_select(infinite, -log_above, x);
}

static void log_tail(size_t n, bool upper, const double *shape, const double *scale,
                     const double *x, double *out)
{
    map_law(n, upper, shape, scale, x, out, log_tail_of);
}

static void quantile(size_t n, bool upper, const double *shape, const double *scale,
                     const double *p, double *x)
{
    map_law(n, upper, shape, scale, p, x, quantile_of);
}

const struct tail_kernels SIMD_TABLE(gamma_kernels) = {log_tail, quantile};
