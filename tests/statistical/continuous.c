/* Every continuous law against GSL or an exact form. Some 600 comparisons of draws, each as in
 * support/fit.h, raise a false alarm less than once in 5,000 seeds. */
#include "support/fit.h"
#include "support/suite.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_integration.h>
#include <gsl/gsl_sf_erf.h>
#include <math.h>

#define TAIL(law, ...) (upper ? gsl_cdf_##law##_Q(__VA_ARGS__) : gsl_cdf_##law##_P(__VA_ARGS__))
#define ORACLE(name) static double name(double x, const double *p, bool upper)

static double side(double below, bool upper)
{
    return upper ? 1 - below : below;
}

static double standard_normal(double z, bool upper)
{
    return 0.5 * erfc((upper ? z : -z) / M_SQRT2);
}

ORACLE(uniform)
{
    return TAIL(flat, x, p[0], p[1]);
}

ORACLE(normal)
{
    return standard_normal((x - p[0]) / p[1], upper);
}

ORACLE(lognormal)
{
    return x > 0 ? normal(log(x), p, upper) : upper;
}

ORACLE(lognormal_by_moments)
{
    double variance = log1p(p[1] / p[0] * p[1] / p[0]);
    return lognormal(x, (double[]){log(p[0]) - variance / 2, sqrt(variance)}, upper);
}

ORACLE(exponential)
{
    return TAIL(exponential, x, p[0]);
}

ORACLE(exponential_by_rate)
{
    return TAIL(exponential, x, 1 / p[0]);
}

/* GSL gives out at huge shapes, where the cube root is normal to within 0.01 / shape. */
ORACLE(gamma_by_scale)
{
    double y = x / p[1];
    if (x <= 0 || y > 1e4 * (p[0] + 1))
        return side(x > 0, upper);
    if (y < 1e-300)
        return side(exp(p[0] * (log(x) - log(p[1])) - lgamma(p[0] + 1)), upper);
    if (p[0] < 1e8)
        return TAIL(gamma, y, p[0], 1);
    double excess = expm1(log1p((y - p[0]) / p[0]) / 3);
    return standard_normal((excess + 1 / (9 * p[0])) * 3 * sqrt(p[0]), upper);
}

ORACLE(gamma_by_rate)
{
    return gamma_by_scale(x, (double[]){p[0], 1 / p[1]}, upper);
}

ORACLE(chi_squared)
{
    return gamma_by_scale(x, (double[]){p[0] / 2, 2}, upper);
}

ORACLE(inverse_gamma)
{
    return x > 0 ? gamma_by_rate(1 / x, p, !upper) : upper;
}

/* At x = odds / (1 + odds). Near either end the tail is a power. */
static double beta_by_odds(double log_odds, double a, double b, bool upper)
{
    if (log_odds > 0)
        return beta_by_odds(-log_odds, b, a, !upper);
    if (log_odds < -600)
        return side(exp(a * log_odds + lgamma(a + b) - lgamma(a + 1) - lgamma(b)), upper);
    return TAIL(beta, 1 / (1 + exp(-log_odds)), a, b);
}

ORACLE(beta)
{
    if (x <= 0 || x >= 1)
        return side(x > 0, upper);
    return beta_by_odds(log(x / (1 - x)), p[0], p[1], upper);
}

/* The limits of a beta as both shapes shrink, as both grow, and as the second grows. */
ORACLE(beta_as_coin)
{
    return side(x < 0 ? 0 : x < 1 ? p[1] / (p[0] + p[1]) : 1, upper);
}

ORACLE(beta_as_normal)
{
    double mean = p[0] / (p[0] + p[1]);
    return normal(x, (double[]){mean, sqrt(mean * (1 - mean) / (p[0] + p[1]))}, upper);
}

ORACLE(student_t)
{
    double distance = x - p[1];
    double log_odds = log(p[0]) - 2 * (log(fabs(distance)) - log(p[2]));
    double beyond = beta_by_odds(log_odds, p[0] / 2, 0.5, false) / 2;
    return (distance > 0) == upper ? beyond : 1 - beyond;
}

ORACLE(student_t_as_normal)
{
    return normal(x, p + 1, upper);
}

ORACLE(fisher_f)
{
    return x > 0 ? beta_by_odds(log(x) + log(p[0] / p[1]), p[0] / 2, p[1] / 2, upper) : upper;
}

ORACLE(fisher_f_as_chi_squared)
{
    return chi_squared(x * p[0], p, upper);
}

ORACLE(fisher_f_as_normal)
{
    return normal(x, (double[]){1, sqrt(2 / p[0] + 2 / p[1])}, upper);
}

ORACLE(cauchy)
{
    return TAIL(cauchy, x - p[0], p[1]);
}

ORACLE(laplace)
{
    return TAIL(laplace, x - p[0], p[1]);
}

ORACLE(logistic)
{
    return TAIL(logistic, x - p[0], p[1]);
}

ORACLE(gumbel)
{
    return TAIL(gumbel1, x - p[0], 1 / p[1], 1);
}

ORACLE(weibull)
{
    return x > 0 ? TAIL(exponential, exp(p[0] * (log(x) - log(p[1]))), 1) : upper;
}

ORACLE(pareto)
{
    return x > 0 ? TAIL(exponential, p[0] * (log(x) - log(p[1])), 1) : upper;
}

ORACLE(rayleigh)
{
    return x > 0 ? TAIL(rayleigh, x, p[0]) : upper;
}

ORACLE(triangular)
{
    if (x <= p[0] || x >= p[2])
        return side(x > p[0], upper);
    double end = x < p[1] ? p[0] : p[2];
    double triangle = (x - end) / (p[1] - end) * (fabs(x - end) / (p[2] - p[0]));
    return (x >= p[1]) == upper ? triangle : 1 - triangle;
}

ORACLE(arcsine)
{
    return beta((x - p[0]) / (p[1] - p[0]), (double[]){0.5, 0.5}, upper);
}

ORACLE(inverse_gaussian)
{
    if (x <= 0 || x / p[0] > 1e100)
        return side(x > 0, upper);
    double root = sqrt(p[1]) / sqrt(x);
    double d = root * (x - p[0]) / p[0];
    double far = root * (x + p[0]) / p[0];
    double mills = far > 1e8 ? 1 / far : 1 / gsl_sf_hazard(far);
    double image = mills * exp(-d * d / 2) / sqrt(2 * M_PI);
    return standard_normal(d, upper) + (upper ? -image : image);
}

static double von_mises_height(double angle, void *kappa)
{
    return exp(-2 * *(double *)kappa * pow(sin(angle / 2), 2));
}

ORACLE(von_mises)
{
    double kappa = p[1];
    double reach = fmin(M_PI, 14 / sqrt(kappa));
    gsl_function height = {von_mises_height, &kappa};
    gsl_integration_glfixed_table *rule = gsl_integration_glfixed_table_alloc(32);
    double beyond = gsl_integration_glfixed(&height, fmin(fabs(x - p[0]), reach), reach, rule) /
                    gsl_integration_glfixed(&height, 0, reach, rule) / 2;
    gsl_integration_glfixed_table_free(rule);
    return (x > p[0]) == upper ? beyond : 1 - beyond;
}

/* A triangle of area 1 on [0, 2], a gap, and a block of area a on [3, 4]. */
ORACLE(triangle_and_block)
{
    return (triangular(x, (double[]){0, 1, 2}, upper) +
            p[0] * uniform(x, (double[]){3, 4}, upper)) /
           (1 + p[0]);
}

/* Its first parameter is a shape, and the next two are the location and the scale. */
static double extreme_exponent(double x, const double *p)
{
    long double z = ((long double)x - p[1]) / p[2];
    return (double)(p[0] == 0 ? z : log1pl(fmaxl(p[0] * z, -1)) / p[0]);
}

ORACLE(gev)
{
    double e = exp(-extreme_exponent(x, p));
    return upper ? -expm1(-e) : exp(-e);
}

ORACLE(generalized_pareto)
{
    return x > p[1] ? TAIL(exponential, extreme_exponent(x, p), 1) : upper;
}

ORACLE(log_logistic)
{
    return x > 0 ? TAIL(logistic, p[0] * (log(x) - log(p[1])), 1) : upper;
}

ORACLE(burr)
{
    if (x <= 0)
        return upper;
    double log_power = p[0] * (log(x) - log(p[2]));
    return TAIL(exponential, p[1] * (log_power > 700 ? log_power : log1p(exp(log_power))), 1);
}

ORACLE(crystal_ball)
{
    double alpha = p[0];
    double n = p[1];
    double z = (x - p[2]) / p[3];
    double power = n / alpha / (n - 1) * exp(-alpha * alpha / 2) / sqrt(2 * M_PI);
    double core = standard_normal(alpha, false);
    if (z > -alpha)
        return (upper ? standard_normal(z, true)
                      : power + standard_normal(z, false) - standard_normal(-alpha, false)) /
               (power + core);
    double log_share =
        (1 - n) * (double)log1pl(((p[2] - (long double)x) / p[3] - alpha) * alpha / n);
    return (upper ? core - power * expm1(log_share) : power * exp(log_share)) / (power + core);
}

ORACLE(log_uniform)
{
    return x > 0 ? TAIL(flat, (double)logl((long double)x / p[0]), 0,
                        (double)logl((long double)p[1] / p[0]))
                 : upper;
}

ORACLE(beta_between)
{
    if (x <= p[2] || x >= p[3])
        return side(x > p[2], upper);
    return beta_by_odds(log(x - p[2]) - log(p[3] - x), p[0], p[1], upper);
}

ORACLE(pert)
{
    double share = (p[1] - p[0]) / (p[2] - p[0]);
    return beta_between(x, (double[]){1 + p[3] * share, 1 + p[3] * (1 - share), p[0], p[2]}, upper);
}

/* As a mixture of its two slopes and its top. */
ORACLE(trapezoid)
{
    double rise = (p[1] - p[0]) / 2;
    double top = p[2] - p[1];
    double fall = (p[3] - p[2]) / 2;
    return (rise * triangular(x, (double[]){p[0], p[1], p[1]}, upper) +
            (top > 0 ? top * uniform(x, p + 1, upper) : 0) +
            fall * triangular(x, (double[]){p[2], p[2], p[3]}, upper)) /
           (rise + top + fall);
}

/* Weights of 1 on [-1, 0.1], a on [0.1, 0.7] and b on [0.7, 4]. */
ORACLE(three_bins)
{
    return (uniform(x, (double[]){-1, 0.1}, upper) +
            p[0] * uniform(x, (double[]){0.1, 0.7}, upper) +
            p[1] * uniform(x, (double[]){0.7, 4}, upper)) /
           (1 + p[0] + p[1]);
}

ORACLE(uniform_by_moments)
{
    return uniform(x, (double[]){p[0] - sqrt(3) * p[1], p[0] + sqrt(3) * p[1]}, upper);
}

ORACLE(gamma_by_moments)
{
    return gamma_by_scale(x, (double[]){pow(p[0] / p[1], 2), p[1] / p[0] * p[1]}, upper);
}

ORACLE(beta_by_moments)
{
    double mean = (p[0] - p[2]) / (p[3] - p[2]);
    double sum = mean * (1 - mean) / pow(p[1] / (p[3] - p[2]), 2) - 1;
    return beta_between(x, (double[]){mean * sum, (1 - mean) * sum, p[2], p[3]}, upper);
}

ORACLE(student_t_by_moments)
{
    return student_t(x, (double[]){p[0], p[1], p[2] / sqrt(p[0] / (p[0] - 2))}, upper);
}

ORACLE(laplace_by_moments)
{
    return laplace(x, (double[]){p[0], p[1] / M_SQRT2}, upper);
}

ORACLE(logistic_by_moments)
{
    return logistic(x, (double[]){p[0], p[1] * sqrt(3) / M_PI}, upper);
}

ORACLE(gumbel_by_moments)
{
    double scale = p[1] * sqrt(6) / M_PI;
    return gumbel(x, (double[]){p[0] - 0.5772156649015329 * scale, scale}, upper);
}

/* The row holds the shape and the scale after the moments, which come from them by SciPy. */
ORACLE(weibull_by_moments)
{
    return weibull(x, p + 2, upper);
}

static const struct fit_row ROWS[] = {
    {"uniform(a, b)", uniform, {0, 1}},
    {"uniform(a, b)", uniform, {-1e300, 1e300}},
    {"uniform(a, b)", uniform, {1e9, 1000000001}},
    {"normal(a, b)", normal, {0, 1}},
    {"normal(a, b)", normal, {1e9, 1}},
    {"normal(a, b)", normal, {0, 1e-290}},
    {"normal(a, b)", normal, {-1e300, 1e298}},
    {"box_muller(a, b)", normal, {1, 2}},
    {"box_muller(a, b)", normal, {0, 1e290}},
    {"lognormal(a, b)", lognormal, {0, 1}},
    {"lognormal(a, b)", lognormal, {-3, 4}},
    {"lognormal(a, b)", lognormal, {5, 1e-7}},
    {"lognormal(a, b)", lognormal, {0, 500}},
    {"lognormal(mean=a, sd=b)", lognormal_by_moments, {300, 30}},
    {"lognormal(mean=a, sd=b)", lognormal_by_moments, {1e-100, 1e-90}},
    {"exponential(scale=a)", exponential, {1}},
    {"exponential(scale=a)", exponential, {1e-290}},
    {"exponential(scale=a)", exponential, {1e290}},
    {"exponential(rate=a)", exponential_by_rate, {2.5}},
    {"gamma(a, scale=b)", gamma_by_scale, {2.5, 2}},
    {"gamma(a, scale=b)", gamma_by_scale, {1, 1}},
    {"gamma(a, scale=b)", gamma_by_scale, {0.999, 1}},
    {"gamma(a, scale=b)", gamma_by_scale, {0.3, 1}},
    {"gamma(a, scale=b)", gamma_by_scale, {0.1, 1}},
    {"gamma(a, scale=b)", gamma_by_scale, {0.001, 1}},
    {"gamma(a, scale=b)", gamma_by_scale, {0.001, 1e200}},
    {"gamma(a, scale=b)", gamma_by_scale, {1e-6, 1}},
    {"gamma(a, scale=b)", gamma_by_scale, {40, 1e-200}},
    {"gamma(a, scale=b)", gamma_by_scale, {700, 1}},
    {"gamma(a, scale=b)", gamma_by_scale, {1e9, 1}},
    {"gamma(a, scale=b)", gamma_by_scale, {1e15, 1}},
    {"gamma(a, scale=b)", gamma_by_scale, {1e18, 1}},
    {"gamma(a, rate=b)", gamma_by_rate, {3, 10}},
    {"chi_squared(a)", chi_squared, {1}},
    {"chi_squared(a)", chi_squared, {2}},
    {"chi_squared(a)", chi_squared, {7}},
    {"chi_squared(a)", chi_squared, {0.01}},
    {"chi_squared(a)", chi_squared, {1e12}},
    {"inverse_gamma(a, b)", inverse_gamma, {3, 2}},
    {"inverse_gamma(a, b)", inverse_gamma, {0.5, 1}},
    {"inverse_gamma(a, b)", inverse_gamma, {0.001, 0.001}},
    {"inverse_gamma(a, b)", inverse_gamma, {1e12, 1e12}},
    {"beta(a, b)", beta, {2, 5}},
    {"beta(a, b)", beta, {1, 1}},
    {"beta(a, b)", beta, {0.5, 0.5}},
    {"beta(a, b)", beta, {0.3, 3}},
    {"beta(a, b)", beta, {3, 0.3}},
    {"beta(a, b)", beta, {4, 1}},
    {"beta(a, b)", beta, {1, 1.01}},
    {"beta(a, b)", beta, {0.002, 0.002}},
    {"beta(a, b)", beta, {0.05, 20}},
    {"beta(a, b)", beta, {300, 800}},
    {"beta(a, b)", beta_as_coin, {4e-300, 1e-300}},
    {"beta(a, b)", beta_as_normal, {1e15, 3e15}},
    {"beta(a, b)", gamma_by_rate, {2.5, 1e20}},
    {"student_t(a, b, c)", student_t, {5, 0, 1}},
    {"student_t(a, b, c)", student_t, {1, -2, 3}},
    {"student_t(a, b, c)", student_t, {2, 0, 1e-200}},
    {"student_t(a, b, c)", student_t, {0.2, 0, 1}},
    {"student_t(a, b, c)", student_t, {0.002, 0, 1}},
    {"student_t(a, b, c)", student_t, {300, 1e6, 1}},
    {"student_t(a, b, c)", student_t_as_normal, {1e15, 0, 1}},
    {"student_t(a, b, c)", student_t_as_normal, {1e300, 1, 2}},
    {"fisher_f(a, b)", fisher_f, {5, 20}},
    {"fisher_f(a, b)", fisher_f, {1, 1}},
    {"fisher_f(a, b)", fisher_f, {2, 0.5}},
    {"fisher_f(a, b)", fisher_f, {0.01, 0.02}},
    {"fisher_f(a, b)", fisher_f, {400, 200}},
    {"fisher_f(a, b)", fisher_f_as_chi_squared, {3, 1e200}},
    {"fisher_f(a, b)", fisher_f_as_normal, {1e16, 4e16}},
    {"cauchy(a, b)", cauchy, {0, 1}},
    {"cauchy(a, b)", cauchy, {5, 1e-3}},
    {"cauchy(a, b)", cauchy, {0, 1e-290}},
    {"cauchy(a, b)", cauchy, {0, 1e290}},
    {"laplace(a, b)", laplace, {0, 1}},
    {"laplace(a, b)", laplace, {-1e9, 2}},
    {"laplace(a, b)", laplace, {0, 1e290}},
    {"logistic(a, b)", logistic, {0, 1}},
    {"logistic(a, b)", logistic, {3, 1e-6}},
    {"logistic(a, b)", logistic, {0, 1e-290}},
    {"gumbel(a, b)", gumbel, {0, 1}},
    {"gumbel(a, b)", gumbel, {-7, 1e200}},
    {"weibull(a, b)", weibull, {1.5, 1}},
    {"weibull(a, b)", weibull, {1, 3}},
    {"weibull(a, b)", weibull, {0.4, 2}},
    {"weibull(a, b)", weibull, {0.002, 1e-100}},
    {"weibull(a, b)", weibull, {1e6, 1}},
    {"pareto(a, b)", pareto, {3, 1}},
    {"pareto(a, b)", pareto, {0.5, 2}},
    {"pareto(a, b)", pareto, {0.001, 1e-200}},
    {"pareto(a, b)", pareto, {1e6, 1}},
    {"rayleigh(a)", rayleigh, {1}},
    {"rayleigh(a)", rayleigh, {1e-290}},
    {"rayleigh(a)", rayleigh, {1e290}},
    {"triangular(a, b, c)", triangular, {0, 1, 4}},
    {"triangular(a, b, c)", triangular, {0, 0, 1}},
    {"triangular(a, b, c)", triangular, {-2, 5, 5}},
    {"triangular(a, b, c)", triangular, {-1e300, 0, 1e299}},
    {"arcsine(a, b)", arcsine, {0, 1}},
    {"arcsine(a, b)", arcsine, {-3, 5}},
    {"inverse_gaussian(a, b)", inverse_gaussian, {1, 1}},
    {"inverse_gaussian(a, b)", inverse_gaussian, {3, 0.2}},
    {"inverse_gaussian(a, b)", inverse_gaussian, {1e8, 2.25}},
    {"inverse_gaussian(a, b)", inverse_gaussian, {1e200, 1e-100}},
    {"inverse_gaussian(a, b)", inverse_gaussian, {1, 1e14}},
    {"von_mises(a, b)", von_mises, {0, 1}},
    {"von_mises(a, b)", von_mises, {2, 19}},
    {"von_mises(a, b)", von_mises, {-9, 21}},
    {"von_mises(a, b)", von_mises, {0, 0}},
    {"von_mises(a, b)", von_mises, {0, 1e-8}},
    {"von_mises(a, b)", von_mises, {0, 1e16}},
    {"von_mises(a, b)", von_mises, {0, 1e300}},
    {"gev(a, b, c)", gev, {0.2, 1, 2}},
    {"gev(a, b, c)", gev, {0, 0, 1}},
    {"gev(a, b, c)", gev, {-1e-14, 0, 1e-200}},
    {"gev(a, b, c)", gev, {1e-320, 0, 1}},
    {"gev(a, b, c)", gev, {-0.4, -5, 3}},
    {"gev(a, b, c)", gev, {-1, 0, 1}},
    {"gev(a, b, c)", gev, {-2.5, 0, 1}},
    {"gev(a, b, c)", gev, {6, 0, 1}},
    {"generalized_pareto(a, b, c)", generalized_pareto, {0.3, 1, 2}},
    {"generalized_pareto(a, b, c)", generalized_pareto, {0, 0, 1}},
    {"generalized_pareto(a, b, c)", generalized_pareto, {1e-14, 0, 1e200}},
    {"generalized_pareto(a, b, c)", generalized_pareto, {-0.4, -5, 3}},
    {"generalized_pareto(a, b, c)", generalized_pareto, {-1, 0, 1}},
    {"generalized_pareto(a, b, c)", generalized_pareto, {-3, 0, 1}},
    {"generalized_pareto(a, b, c)", generalized_pareto, {500, 0, 1e-200}},
    {"log_logistic(a, b)", log_logistic, {3, 2}},
    {"log_logistic(a, b)", log_logistic, {1, 1}},
    {"log_logistic(a, b)", log_logistic, {0.002, 1e-100}},
    {"log_logistic(a, b)", log_logistic, {1e6, 1}},
    {"burr(a, b, c)", burr, {2, 3, 1.5}},
    {"burr(a, b, c)", burr, {1, 0.5, 1}},
    {"burr(a, b, c)", burr, {0.002, 2, 1e100}},
    {"burr(a, b, c)", burr, {1e6, 1e-6, 1}},
    {"burr(a, b, c)", burr, {3, 1e200, 1}},
    {"crystal_ball(a, b, c, d)", crystal_ball, {1.2, 3, 5, 0.5}},
    {"crystal_ball(a, b, c, d)", crystal_ball, {1e-6, 4, 0, 1}},
    {"crystal_ball(a, b, c, d)", crystal_ball, {2, 1.002, 0, 1e-100}},
    {"crystal_ball(a, b, c, d)", crystal_ball, {0.5, 1e15, 0, 1}},
    {"crystal_ball(a, b, c, d)", crystal_ball, {50, 2, 0, 1}},
    {"log_uniform(a, b)", log_uniform, {0.1, 30}},
    {"log_uniform(a, b)", log_uniform, {1e-300, 1e300}},
    {"log_uniform(a, b)", log_uniform, {1e9, 1000000001}},
    {"pert(a, b, c, d)", pert, {1, 2, 5, 4}},
    {"pert(a, b, c, d)", pert, {-3, 0, 0, 4}},
    {"pert(a, b, c, d)", pert, {0, 0.2, 1, 0}},
    {"pert(a, b, c, d)", pert, {-1e300, 0, 1e299, 900}},
    {"trapezoid(a, b, c, d)", trapezoid, {-1, 0, 2, 6}},
    {"trapezoid(a, b, c, d)", trapezoid, {0, 0, 0, 1}},
    {"trapezoid(a, b, c, d)", trapezoid, {2, 2, 5, 5}},
    {"trapezoid(a, b, c, d)", trapezoid, {-1e300, 0, 1e299, 1e299}},
    {"binned([-1, 0.1, 0.7, 4], [1, a, b])", three_bins, {2, 0.5}},
    {"binned([-1, 0.1, 0.7, 4], [1, a, b])", three_bins, {0, 5e-4}},
    {"binned([-1, 0.1, 0.7, 4], [1, a, b])", three_bins, {1e300, 0}},
    {"beta(a, b, lower=c, upper=d)", beta_between, {2, 5, -1, 3}},
    {"beta(a, b, lower=c, upper=d)", beta_between, {3, 0.1, -1e100, 0}},
    {"beta(mean=a, sd=b, lower=c, upper=d)", beta_by_moments, {0.3, 0.1, 0, 1}},
    {"beta(mean=a, sd=b, lower=c, upper=d)", beta_by_moments, {12, 3.5, 10, 20}},
    {"uniform(mean=a, sd=b)", uniform_by_moments, {3, 2}},
    {"gamma(mean=a, sd=b)", gamma_by_moments, {4, 0.5}},
    {"gamma(mean=a, sd=b)", gamma_by_moments, {1e-200, 1e-199}},
    {"student_t(a, mean=b, sd=c)", student_t_by_moments, {5, 1, 2}},
    {"student_t(a, mean=b, sd=c)", student_t_by_moments, {2.000001, 0, 1}},
    {"laplace(mean=a, sd=b)", laplace_by_moments, {3, 2}},
    {"logistic(mean=a, sd=b)", logistic_by_moments, {3, 2}},
    {"gumbel(mean=a, sd=b)", gumbel_by_moments, {3, 2}},
    {"weibull(mean=a, sd=b)", weibull_by_moments, {2.658680776358274, 1.389754125528313, 2, 3}},
    {"weibull(mean=a, sd=b)", weibull_by_moments, {3.323350970447843, 10.438167383560362, 0.4, 1}},
    {"weibull(mean=a, sd=b)",
     weibull_by_moments,
     {3.041409320171338e+64, 9.66054943799493e+78, 0.02, 1}},
    {"weibull(mean=a, sd=b)",
     weibull_by_moments,
     {0.9886244769425291, 0.025504332823505664, 49, 1}},
    {"weibull(mean=a, sd=b)",
     weibull_by_moments,
     {0.9890556069056731, 0.024528412578190963, 51, 1}},
    {"weibull(mean=a, sd=b)",
     weibull_by_moments,
     {0.9999994227853243, 1.28254815261756e-06, 1e+06, 1}},
    {"tabulated([0, 1, 2, 3, 3, 4], [0, 1, 0, 0, a, a])", triangle_and_block, {0.5}},
    {"tabulated([0, 1, 2, 3, 3, 4], [0, 1, 0, 0, a, a])", triangle_and_block, {0}},
    {"tabulated([4, 3, 3, 2, 1, 0], 1e300 * [a, a, 0, 0, 1, 0])", triangle_and_block, {2}},
};

START_TEST(agrees_with_the_oracle)
{
    fit_check(ROWS, COUNT_OF(ROWS), (size_t)_i);
}

/* The first row of each call has ordinary parameters, under which no draw overflows. */
START_TEST(survives_stub_engines)
{
    if (_i == 0 || strcmp(ROWS[_i].call, ROWS[_i - 1].call) != 0)
        fit_check_stub_engines(&ROWS[_i]);
}

static const struct fit_row SLIGHTLY_WRONG[] = {
    {"normal(a, 1.015 * b)", normal, {0, 1}},
    {"gamma(a, scale=1.01 * b)", gamma_by_scale, {2.5, 2}},
    {"beta(a, 1.02 * b)", beta, {2, 5}},
    {"student_t(1.1 * a, b, c)", student_t, {5, 0, 1}},
    {"truncated(normal(a, b), -3.8, 3.8)", normal, {0, 1}},
};

START_TEST(catches_a_slightly_wrong_sampler)
{
    ck_assert(!fit_draws_agree(&SLIGHTLY_WRONG[_i], true));
}

/* clang-format off */
#define ANY {-1e-300, 1e300}
#define POSITIVE {1e-300, 1e300}
/* clang-format on */

static const struct fit_sweep SWEEPS[] = {
    {"uniform(-a, b)", {POSITIVE, POSITIVE}},
    {"normal(a, b)", {ANY, POSITIVE}},
    {"box_muller(a, b)", {ANY, POSITIVE}},
    {"lognormal(a, b)", {ANY, POSITIVE}},
    {"lognormal(mean=a, sd=b)", {{1e-150, 1e150}, {1e-150, 1e150}}},
    {"exponential(rate=a)", {POSITIVE}},
    {"gamma(a, scale=b)", {POSITIVE, POSITIVE}},
    {"chi_squared(a)", {POSITIVE}},
    {"inverse_gamma(a, b)", {POSITIVE, POSITIVE}},
    {"beta(a, b)", {POSITIVE, POSITIVE}},
    {"student_t(a, b, c)", {POSITIVE, ANY, POSITIVE}},
    {"fisher_f(a, b)", {POSITIVE, POSITIVE}},
    {"cauchy(a, b)", {ANY, POSITIVE}},
    {"laplace(a, b)", {ANY, POSITIVE}},
    {"logistic(a, b)", {ANY, POSITIVE}},
    {"gumbel(a, b)", {ANY, POSITIVE}},
    {"weibull(a, b)", {POSITIVE, POSITIVE}},
    {"pareto(a, b)", {POSITIVE, POSITIVE}},
    {"rayleigh(a)", {POSITIVE}},
    {"triangular(-a, 0, b)", {POSITIVE, POSITIVE}},
    {"arcsine(-a, b)", {POSITIVE, POSITIVE}},
    {"inverse_gaussian(a, b)", {POSITIVE, POSITIVE}},
    {"von_mises(a, b)", {ANY, POSITIVE}},
    {"gev(a, b, c)", {{-1e-300, 10}, ANY, POSITIVE}},
    {"gev(a, b, c)", {ANY, ANY, {1, 1e300}}},
    {"generalized_pareto(a, b, c)", {ANY, ANY, POSITIVE}},
    {"log_logistic(a, b)", {POSITIVE, POSITIVE}},
    {"burr(a, b, c)", {POSITIVE, POSITIVE, POSITIVE}},
    {"crystal_ball(a, 1 + b, c, d)", {{1e-150, 1e300}, {1e-15, 1e150}, ANY, POSITIVE}},
    {"log_uniform(a, b)", {{1e-300, 1}, {1, 1e300}}},
    {"pert(-a, 0, b, c)", {POSITIVE, POSITIVE, {1e-300, 1e6}}},
    {"trapezoid(-a, 0, b, b + c)", {POSITIVE, POSITIVE, POSITIVE}},
    {"binned([-a, 0, b], [c, d])", {POSITIVE, POSITIVE, POSITIVE, POSITIVE}},
    {"gamma(mean=a, sd=b)", {{1e-75, 1e75}, {1e-75, 1e75}}},
    {"weibull(mean=a, sd=a * b)", {{1e-100, 1e150}, {1e-149, 1e29}}},
    {"tabulated([-a, 0, b], [c, 1, d])",
     {{1e-150, 1e150}, {1e-150, 1e150}, {1e-150, 1e150}, {1e-150, 1e150}}},
};

START_TEST(holds_over_the_whole_range)
{
    fit_check_sweep(&SWEEPS[_i]);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, agrees_with_the_oracle, 0, COUNT_OF(ROWS));
    tcase_add_loop_test(tests, survives_stub_engines, 0, COUNT_OF(ROWS));
    tcase_add_loop_test(tests, catches_a_slightly_wrong_sampler, 0, COUNT_OF(SLIGHTLY_WRONG));
    tcase_add_loop_test(tests, holds_over_the_whole_range, 0, COUNT_OF(SWEEPS));
}
