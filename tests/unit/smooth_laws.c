/* Every law's smooth log density and gradient, held to its exact density and its differences. */
#include "support/suite.h"

#include "formula/gradient.h"
#include "formula/program.h"
#include "law/build.h"
#include "law/function.h"
#include "law/likelihood.h"
#include "law/smooth.h"
#include "plugin/load.h"
#include "plugin/parameters.h"

#include <math.h>
#include <stdio.h>

enum { NAMES = 4, MOST_VALUES = 6 };

/* The law's arguments are written in a, b, c and d. x has `size` values, or 1 if that is 0. */
static const struct example {
    const char *law;
    double names[NAMES];
    size_t size;
    double x[MOST_VALUES];
    bool data_only; /* x is never drawn */
} EXAMPLES[] = {
    {"arcsine(a, b)", {-1, 2}, 2, .x = {-0.9, 1.3}},
    {"arcsine(a, b)", {1e-8, 3e-8}, 0, .x = {1.1e-8}},
    {"beta(a, b)", {0.3, 2.5}, 2, .x = {0.01, 0.8}},
    {"beta(a, b)", {1e5, 1e-3}, 0, .x = {0.99}},
    {"beta(1, b)", {0, 2}, 0, .x = {0}, true},
    {"beta(a, b, lower=c, upper=d)", {0.3, 2.5, -1, 4}, 2, .x = {-0.9, 3}},
    {"beta(mean=a, sd=b, lower=c, upper=d)", {1, 0.7, -1, 4}, 2, .x = {-0.9, 3}},
    {"binned([0, a, b, 5], [c, 2, d])", {1, 3, 0.3, 4}, 3, .x = {0.4, 2, 4.5}},
    {"box_muller(a, b)", {1, 2}, 0, .x = {-3}},
    {"burr(a, b, c)", {2.5, 0.7, 3}, 2, .x = {0.1, 70}},
    {"burr(a, b, c)", {300, 1e-2, 1e-8}, 0, .x = {1e-5}},
    {"cauchy(a, b)", {1, 2}, 2, .x = {-3, 1e6}},
    {"cauchy(a, b)", {1e-9, 1e-10}, 0, .x = {3e-9}},
    {"chi_squared(a)", {3.5}, 2, .x = {0.1, 40}},
    {"chi_squared(a)", {1e6}, 0, .x = {1.01e6}},
    {"crystal_ball(a, b, c, d)", {1.2, 3, 5, 0.5}, 3, .x = {-30, 4, 5.5}},
    {"crystal_ball(a, b, c, d)", {1e-2, 1.01, 1e-8, 1e-9}, 2, .x = {-1, 1.1e-8}},
    {"exponential(rate=a)", {2}, 2, .x = {0.1, 40}},
    {"exponential(scale=a)", {1e-8}, 0, .x = {1e-6}},
    {"exponential(rate=exp(a))", {-900}, 0, .x = {2}},
    {"exponential(scale=exp(a * [1, 2]))", {3}, 2, .x = {2, 5}},
    {"fisher_f(a, b)", {3, 7}, 2, .x = {0.2, 30}},
    {"fisher_f(a, b)", {1e-2, 1e5}, 0, .x = {1e-5}},
    {"gamma(a, rate=b)", {2.5, 3}, 2, .x = {0.1, 7}},
    {"gamma(a, scale=b)", {1e-3, 1e8}, 0, .x = {1e-30}},
    {"gamma(a, rate=a / exp(b))", {1e5, 2}, 0, .x = {7.3}},
    {"gamma(mean=a, sd=b)", {4, 0.5}, 2, .x = {0.1, 7}},
    {"generalized_pareto(a, b, c)", {0.3, 1, 2}, 2, .x = {1.1, 70}},
    {"generalized_pareto(a, b, c)", {-0.3, 1, 2}, 2, .x = {1.1, 7}},
    {"generalized_pareto(a, b, c)", {0, 1, 2}, 2, .x = {1.1, 7}},
    {"gev(a, b, c)", {0.3, 1, 2}, 2, .x = {-2, 70}},
    {"gev(a, b, c)", {-0.3, 1, 2}, 2, .x = {-9, 7}},
    {"gev(a, b, c)", {0, 1, 2}, 2, .x = {-2, 7}},
    {"gev(a - 1, b, c)", {1 + 1e-13, 1, 2}, 2, .x = {-2, 7}},
    {"gumbel(a, b)", {1, 2}, 2, .x = {-9, 300}},
    {"gumbel(a, b)", {1e9, 1e8}, 0, .x = {7e8}},
    {"gumbel(mean=a, sd=b)", {1, 2}, 2, .x = {-3, 30}},
    {"inverse_gamma(a, b)", {2.5, 3}, 2, .x = {0.1, 7}},
    {"inverse_gamma(a, b)", {1e-3, 1e-3}, 0, .x = {1e20}},
    {"skew_normal(a, b, c)", {3, 1, 2}, 3, .x = {0.1, 7, -40}},
    {"rice(a, b)", {3, 2}, 3, .x = {0.01, 4, 60}},
    {"rice(a, b)", {1e3, 0.5}, 0, .x = {1001}},
    {"noncentral_chi_squared(a, b)", {2.5, 7}, 3, .x = {0.01, 9, 3000}},
    {"noncentral_chi_squared(a, b)", {0.1, 1e-3}, 0, .x = {2}},
    {"voigt(a, b, c)", {1.5, 0.5, 1}, 3, .x = {0.3, -6, 1e4}},
    {"voigt(a, [b, c], d)", {2, 1e-6, 50, 1}, 2, .x = {12, 3}},
    {"landau(a, b)", {1, 2}, 4, .x = {-9, 0.5, 7, 1e6}},
    {"stable(a, b, c, d)", {1.5, 0.4, 1, 2}, 3, .x = {0.3, -6, 1e4}},
    {"stable(a, b, c, d)", {0.4, -0.7, 1, 2}, 2, .x = {1.1, -60}},
    {"stable(1, a, b, c)", {0.6, 1, 3}, 2, .x = {0.3, -6}},
    {"stable(0.7, 1, a, b)", {1, 3}, 2, .x = {4, 60}},
    {"inverse_gaussian(a, b)", {2.5, 3}, 2, .x = {0.1, 7}},
    {"inverse_gaussian(a, b)", {1e-6, 1e-2}, 0, .x = {1.02e-6}},
    {"laplace(a, b)", {1, 2}, 2, .x = {-3, 50}},
    {"laplace(a, b)", {1e-8, 1e-12}, 0, .x = {2e-8}},
    {"laplace(mean=a, sd=b)", {1, 2}, 2, .x = {-3, 50}},
    {"log_logistic(a, b)", {2.5, 3}, 2, .x = {0.1, 70}},
    {"log_logistic(a, b)", {300, 1e-8}, 0, .x = {1e-5}},
    {"log_uniform(a, b)", {1e-3, 40}, 2, .x = {0.01, 7}},
    {"logistic(a, b)", {1, 2}, 2, .x = {-3, 5}},
    {"logistic(a, b)", {1, 1e-3}, 2, .x = {-3, 5}},
    {"logistic(mean=a, sd=b)", {1, 2}, 2, .x = {-3, 5}},
    {"lognormal(a, b)", {1, 2}, 2, .x = {0.01, 50}},
    {"lognormal(a, b)", {-200, 1e-2}, 0, .x = {1e-87}},
    {"lognormal(mean=a, sd=b)", {3, 2}, 2, .x = {0.01, 50}},
    {"lognormal(mean=a, sd=b)", {1e6, 1e3}, 0, .x = {1.002e6}},
    {"normal(a, b)", {1, 2}, 2, .x = {-3, 50}},
    {"normal(a, b)", {1e-100, 1e-101}, 0, .x = {3e-100}},
    {"normal(0, exp([a, b] / 2))", {1, -20}, 2, .x = {-3, 1e-4}},
    {"normal(a, sqrt([b, c]))", {1, 2, 3}, 2, .x = {-3, 4}},
    {"pareto(a, b)", {2.5, 3}, 2, .x = {3.1, 70}},
    {"pareto(a, b)", {1e-4, 1e-9}, 0, .x = {1e100}},
    {"pert(a, b, c, d)", {-1, 1, 4, 3}, 2, .x = {0, 3}},
    {"pert(a, a, b)", {1e-8, 3e-8}, 0, .x = {2e-8}},
    {"rayleigh(a)", {2}, 2, .x = {0.1, 30}},
    {"rayleigh(a)", {1e-20}, 0, .x = {1e-22}},
    {"student_t(a, b, c)", {3.5, 1, 2}, 2, .x = {-3, 1e5}},
    {"student_t(a, b, c)", {1e4, 1e-8, 1e-9}, 0, .x = {2e-8}},
    {"student_t(a, b, c)", {1e-2, 1, 1e6}, 0, .x = {1e12}},
    {"student_t(a, mean=b, sd=c)", {3.5, 1, 2}, 2, .x = {-3, 1e5}},
    {"tabulated([0, a, b, 5], [c, 2, d, 0.5])", {1, 3, 0.3, 4}, 3, .x = {0.4, 2, 4.5}},
    {"tabulated([a, b, b, 0], [0, c, d, 1])", {5e-8, 3e-8, 1e9, 4}, 2, .x = {1e-8, 4e-8}},
    {"tabulated([0, 1, 3], [1, 2, 0])", {0}, 2, .x = {0.5, 2.9}},
    {"trapezoid(a, b, c, d)", {-1, 1, 2, 4}, 3, .x = {0, 1.5, 3}},
    {"trapezoid(a, a, b, b)", {1e-8, 3e-8}, 0, .x = {2e-8}},
    {"triangular(a, b, c)", {-1, 1, 4}, 2, .x = {0, 3}},
    {"triangular(a, b, b)", {1e8, 3e8}, 0, .x = {2e8}},
    {"triangular(a, a, b)", {1e-8, 3e-8}, 0, .x = {2e-8}},
    {"uniform(a, b)", {-1, 4}, 2, .x = {0, 3}},
    {"uniform(0, a)", {1e-30}, 0, .x = {1e-31}},
    {"uniform(mean=a, sd=b)", {1, 2}, 2, .x = {0, 3}},
    {"von_mises(a, b)", {1, 2}, 2, .x = {-1, 3}},
    {"von_mises(a, [b, c, d])", {1, 1e-3, 19.9, 1e5}, 3, .x = {-1, 3, 1.01}},
    {"von_mises(a, b)", {1, 25}, 2, .x = {-40, 30}, true},
    {"weibull(a, b)", {2.5, 3}, 2, .x = {0.1, 7}},
    {"weibull(a, exp(b))", {1e-2, 300}, 0, .x = {1e-50}},
    {"weibull(mean=a, sd=b)", {10, 3}, 2, .x = {0.1, 17}},
    {"weibull(mean=a, sd=b)", {10, 0.1}, 2, .x = {9.7, 10.1}},
    {"weibull(mean=a, sd=b)", {1e-8, 1e-6}, 0, .x = {1e-9}},
    {"weibull(1, b)", {0, 3}, 0, .x = {0}, true},

    {"bernoulli(a)", {0.3}, 3, .x = {0, 1, 1}},
    {"bernoulli(a * [0, 1])", {0.3}, 2, .x = {0, 1}},
    {"bernoulli(1 - a * [0, 1])", {0.3}, 2, .x = {1, 1}},
    {"bernoulli(inv_logit(a + b * [1, 2, 3]))", {0.3, -1}, 3, .x = {0, 1, 1}},
    {"bernoulli(inv_logit([a, -a]))", {900}, 2, .x = {0, 1}},
    {"bernoulli(1 - exp(-exp(a) * [0, 1, 2]))", {-1}, 3, .x = {0, 1, 0}},
    {"bernoulli(b + (1 - b) * inv_logit(a * [1, -9]))", {5, 0.2}, 2, .x = {0, 1}},
    {"bernoulli(cdf(normal(), [a, b]))", {0.5, 30}, 2, .x = {1, 0}},
    {"binomial([5, 9, 0], a)", {0.3}, 3, .x = {0, 9, 0}},
    {"binomial(1e6, inv_logit(a))", {-3}, 0, .x = {47000}},
    {"categorical([a, b, 0, c])", {1, 2, 3}, 3, .x = {1, 4, 4}},
    {"categorical(softmax([a, b, 0]))", {900, 2}, 2, .x = {1, 2}},
    {"empirical([1, 2, 2, 5])", {0}, 2, .x = {2, 5}},
    {"geometric(a)", {0.3}, 2, .x = {1, 12}},
    {"geometric(inv_logit(a))", {-15}, 0, .x = {1e6}},
    {"beta_binomial(12, a, b)", {0.5, 30}, 3, .x = {0, 3, 12}},
    {"hypergeometric(floor(a), 7, 4)", {5.5}, 2, .x = {0, 3}},
    {"integers(1, floor(a))", {5.5}, 2, .x = {1, 3}},
    {"negative_binomial(a, b)", {2.5, 0.3}, 2, .x = {0, 12}},
    {"negative_binomial(a, inv_logit(b))", {1e-3, -15}, 0, .x = {1e6}},
    {"negative_binomial(mean=a, shape=b)", {2.5, 0.3}, 2, .x = {0, 12}},
    {"negative_binomial(mean=exp(a * [1, -300]), shape=b)", {3, 1e4}, 2, .x = {25, 1}},
    {"ordered_logistic(a, [b, c, d])", {0.5, -1, 1, 1.2}, 5, .x = {1, 2, 3, 4, 3}},
    {"ordered_logistic(a * [1, -1, 1], [b, c])", {900, -1, 1}, 3, .x = {1, 2, 3}},
    {"ordered_logistic(a * [1, -1, 1, 0, 1], [b, c, d])",
     {99, -1, -0.995, 1},
     5,
     .x = {1, 4, 3, 2, 4}},
    {"poisson(a * [0, 1, 2])", {2.5}, 3, .x = {0, 0, 12}},
    {"poisson([0, 1, 2] * exp(a))", {-900}, 3, .x = {0, 0, 12}},
    {"poisson(a)", {1e6}, 0, .x = {1002000}},
    {"zipf(a)", {2.5}, 2, .x = {1, 12}},
    {"zipf([1 + a, b])", {1e-3, 40}, 2, .x = {1e9, 2}},

    {"dirichlet([a, b, c])", {0.3, 2, 5}, 3, .x = {0.2, 0.3, 0.5}, true},
    {"dirichlet([a, b])", {1e-3, 1e5}, 2, .x = {1e-9, 1 - 1e-9}, true},
    {"multinomial(6, [a, b, 1 - a - b])", {0.2, 0.3}, 3, .x = {0, 2, 4}},
    {"multinomial(6, softmax([a, 0, b]))", {900, 1}, 3, .x = {1, 2, 3}},
    {"multivariate_normal([a, 1], [[b, c], [c, d]])", {1, 2, -1, 3}, 2, .x = {0.5, -2}},
    {"multivariate_normal([a, 1, 0], [[b, c, 0], [c, d, c], [0, c, 1]])",
     {1e-6, 1e-10, 1e-6, 1e4},
     3,
     .x = {2e-5, -200, 1}},
    {"multivariate_normal([a, b], [[2, 1], [1, 3]])", {1, 2}, 2, .x = {0.5, -2}},
    {"multivariate_t(a, [b, 1], [[c, d], [d, 3]])", {3.5, 1, 2, -1}, 2, .x = {0.5, -2}},
    {"multivariate_t(a, [b, 1, 0], [[c, 0, 0], [0, d, 1], [0, 1, 1]])",
     {0.01, 1e-6, 1e-20, 1e4},
     3,
     .x = {2e-5, -200, 1}},
    {"multivariate_t(a, [b, c], [[2, 1], [1, 3]])", {500, 1, 2}, 2, .x = {1e200, -2e200}},

    {"normal_copula(a)", {0.4}, 3, .x = {0.2, 0.9, 0.6}},
    {"normal_copula([[1, a, b], [a, 1, c], [b, c, 1]])",
     {0.4, -0.2, 0.7},
     3,
     .x = {1e-12, 0.9, 0.6}},
    {"t_copula(a, b)", {-0.3, 4}, 3, .x = {0.2, 0.9, 0.6}},
    {"t_copula([[1, a], [a, 1]], b)", {0.9, 0.3}, 2, .x = {1e-40, 3e-40}},
    {"clayton_copula(a)", {2}, 3, .x = {0.2, 0.9, 0.6}},
    {"clayton_copula(a)", {-0.6}, 2, .x = {0.2, 0.9}},
    {"clayton_copula(a)", {50}, 2, .x = {1e-40, 1.1e-40}},
    {"gumbel_copula(a)", {2}, 4, .x = {0.2, 0.9, 0.6, 1e-30}},
    {"gumbel_copula(a)", {1.01}, 2, .x = {0.999, 0.998}},
    {"frank_copula(a)", {5}, 4, .x = {0.2, 0.9, 0.6, 0.01}},
    {"frank_copula(a)", {-900}, 2, .x = {0.2, 0.801}},

    {"pdf(exp(-x^2 / a) * (x > b), normalize=false)", {8, -1}, 0, .x = {2}},
    {"log_pdf(-sum((a + cumsum(x))^2), lower=0, normalize=false)", {1}, 3, .x = {1, 2, 3}},
    {"log_pdf(0)", {0}, 2, .x = {1, 2}},
    {"pmf(a^x / (1 + x)^b, normalize=false)", {0.5, 2}, 0, .x = {3}},
    {"log_pmf(x * log(a) - b * lgamma(x + 1), normalize=false)", {0.5, 2}, 2, .x = {0, 3}},
    {"log_pdf(-(x - c)^2, a, a + b, normalize=false)", {1, 2, 3}, 0, .x = {2}},
    {"pdf(x^a * exp(-x^2), 0, normalize=true)", {1.5}, 2, .x = {0.5, 2}},
    {"pdf(exp(-x), 0, a, normalize=true)", {1.5}, 0, .x = {0.5}},
    {"flat(lower=a)", {1}, 2, .x = {2, 3}},
    {"flat(a, b)", {1, 4}, 2, .x = {2, 3}},

    {"truncated(cauchy(0, 2.5), lower=0)", {0}, 2, .x = {0.1, 30}},
    {"truncated(normal([0, 1], 2), 0, [1, 5])", {0}, 2, .x = {0.1, 3}},
    {"truncated(pdf(exp(-x^4)), 0, 1)", {0}, 0, .x = {0.3}},
    {"truncated(pdf(exp(-x^4)), 0, a)", {1.2}, 2, .x = {0.3, 1}},
    {"truncated(normal(a, b), lower=0)", {1, 2}, 2, .x = {0.1, 3}},
    {"truncated(normal(a, b), lower=c)", {1, 2, 201}, 0, .x = {201.01}},
    {"truncated(student_t(a, b * [1, 2], c), upper=d)", {3, 1, 2, 0.5}, 2, .x = {0.1, -3}},
    {"truncated(normal(a * [1, 90, -90], b), c, d)", {1, 2, -1, 3}, 3, .x = {0.1, 2.9, -0.9}},
    {"truncated(normal(a, b), [-inf, 0, -inf], [1, inf, inf])", {1, 2}, 3, .x = {0.1, 2, 3}},
    {"truncated(gamma(a, rate=b), 0, 3)", {0.5, 2}, 2, .x = {0.1, 2}},
    {"truncated(gamma(a, scale=b), c * [-1, 1], 3)", {0.5, 2, 0.3}, 2, .x = {0.1, 2}},
    {"truncated(lognormal(a, b), c, d)", {0.5, 2, 0.3, 4}, 0, .x = {2}},
    {"truncated(uniform(0, a), b, 5)", {3, 1}, 0, .x = {2}},
    {"truncated(poisson(exp(a)), lower=1)", {-3}, 2, .x = {1, 4}},
    {"truncated(binomial(9, a), b, 6.5)", {0.3, 1.5}, 2, .x = {2, 6}},
    {"truncated(truncated(weibull(a, b), lower=c), upper=d)", {2, 3, 1, 4}, 0, .x = {2}},
    {"truncated(von_mises(a, b), 0, 2 * pi)", {1, 2}, 0, .x = {5}},
    {"truncated(von_mises(1, 2), 2, 5)", {0}, 0, .x = {4.5}},

    {"3 - 2 * gamma(a, rate=b)", {2.5, 3}, 2, .x = {0.1, 2.9}},
    {"(uniform(a, b) + 1) / [4, -5]", {-3, 2}, 2, .x = {0.1, 0.3}},
    {"1 + poisson(a)", {2.5}, 2, .x = {1, 7}},
    {"-3 * poisson(a)", {2.5}, 2, .x = {0, -6}},
    {"[1, 2] * multivariate_normal([a, b], [[2, 1], [1, 3]])", {1, 2}, 2, .x = {0.5, -2}},
    {"truncated(1 - lognormal(a, b), lower=c)", {0.5, 2, -4}, 2, .x = {-2, 0.5}},
    {"mixture([a, 1], -exponential(rate=b), 1 + weibull(c))", {1, 2, 3}, 2, .x = {-2, 1.5}},

    {"censored(normal(a, b), 0, 1)", {1, 2}, 6, .x = {0, 0.2, 1, 0, 0.7, 1}, true},
    {"censored(normal(a * [1, 2, 90], b), upper=1)", {-1, 2}, 3, .x = {0, 1, 1}, true},
    {"censored(weibull(a, b), upper=[2, 3, 4, inf])", {2, 3}, 4, .x = {2, 1, 4, 9}, true},
    {"censored(exponential(rate=exp(a * [1, 2, 3])), 1)", {-1}, 3, .x = {3, 1, 2}, true},
    {"censored(lognormal(a, b), upper=3)", {1, 2}, 0, .x = {3}, true},
    {"censored(poisson(a * [1, 2, 3]), 1, 4)", {1.5}, 3, .x = {1, 4, 2}},
    {"censored(normal(a, b), 1, [1, 2])", {1, 2}, 2, .x = {1, 2}, true},
    {"censored(truncated(normal(a, b), 0), upper=2)", {1, 2}, 2, .x = {1, 2}, true},

    {"mixture([a, 1 - a], normal(b, c), normal(d, 1))", {0.3, 1, 2, -1}, 3, .x = {0, 3, -90}},
    {"mixture([1, 0, a], cauchy(b, 1), normal(c, 1), laplace(0, d))",
     {2, 1, 2, 3},
     2,
     .x = {1.5, -4}},
    {"mixture([a, b], lognormal(c, 1), uniform(-3, d))", {1, 2, 0.5, 2}, 3, .x = {-1, 1, 5}},
    {"mixture(softmax([a, 0]), truncated(normal(b, 1), 0), pdf(exp(-x^4)))",
     {900, 1},
     2,
     .x = {-1, 1}},
    {"mixture([a, 1 - a], poisson(0), poisson(exp(b)))", {0.3, 1}, 2, .x = {0, 4}},
    {"mixture([1, 2], categorical([a, b]), binomial(1, c))", {1, 2, 0.3}, 2, .x = {0, 2}, true},
    {"mixture([a, 1], multivariate_normal([b, 0], [[2, 1], [1, 2]]), normal(c, d))",
     {2, 1, -1, 2},
     2,
     .x = {0.5, 1}},
    {"mixture([a, 1], von_mises(b, c), von_mises(d, 1))", {2, 1, 3, -1}, 2, .x = {0.5, 9}, true},
    {"mixture([a, 1], von_mises(b, c), uniform(-pi, pi))", {2, 1, 3}, 2, .x = {0.5, 9}, true},

    {"log_pdf(log_density(gamma(a, rate=b), x) + log_density(normal(c, d), [1, 2]), "
     "normalize=false)",
     {2, 3, 1, 2},
     2,
     .x = {0.5, 1}},
    {"log_pdf(log(density(uniform(0, a), x) + density(normal(b, 1), x)), normalize=false)",
     {2, 3},
     2,
     .x = {0.5, 3}},
    {"bernoulli(density(zipf(a), 2) * survival(gumbel(b, c), d))", {2, 1, 2, 3}, 0, .x = {0}},

    /* Users' plugins: with a formula, with a `gradient`, and with neither. */
    {"maxwell(a * [1, 2])", {1.5}, 2, .x = {0.3, 7}},
    {"truncated(maxwell(a), b, c)", {1.5, 0.2, 4}, 2, .x = {0.3, 3}},
    {"truncated(delay(0, a), upper=b)", {1.5, 4}, 2, .x = {0.3, 3}},
    {"truncated(delay(a, b), upper=c)", {-1, 2, 4}, 2, .x = {0.3, 3}},
    {"coin(inv_logit(a * [1, -2]))", {0.7}, 2, .x = {0, 1}},
    {"fgm_copula(a)", {0.5}, 2, .x = {0.2, 0.9}},
    {"banana(a)", {0.5}, 2, .x = {1.5, -2}},
    {"broad(a)", {0.9}, 2, .x = {1.5, -2}},
    {"laplace(parallel([a, b, 3]), pendulum(c, d))", {1, 2, 3, 0.5}, 0, .x = {2}},
    {"laplace(horner(a * [1, -2], [1, 2, 3]), b)", {0.7, 2}, 2, .x = {2, 5}},
    {"laplace(horner(a * [1, -2], [b, 2, c]), horner(d, [c, 1]))", {0.7, 2, 3, 1}, 2, .x = {2, 5}},
    {"laplace(horner([1, -2, 3], [a, b]), 1)", {0.7, 2}, 3, .x = {2, 5, -1}},
};

struct trial {
    struct arena arena;
    struct error error;
    struct formula_scope scope;
    const struct formula *point; /* a, b, c and d, and then x */
    double at[NAMES + MOST_VALUES];
    const struct law *law;
    const struct formula *x;
};

static bool find_name(void *context, const struct syntax *name, const struct formula **found,
                      struct error *error)
{
    const struct trial *trial = context;
    size_t k = (size_t)(name->name[0] - 'a');
    if (k < NAMES && !name->name[1])
        *found = formula_slice(trial->scope.graph, NULL, trial->point, k, SHAPE_SCALAR, error);
    return true;
}

static bool find_call(void *context, const struct syntax *call, const struct formula **found,
                      struct error *error)
{
    struct trial *trial = context;
    return law_lower_function(&trial->scope, call, found, &trial->arena, error);
}

static void load_users_plugins(struct plugin_registry *registry, const char *law)
{
    static const char *const PLUGINS[][2] = {
        {"banana", "plugins/examples"},     {"broad", "plugins/examples"},
        {"maxwell", "plugins/examples"},    {"parallel", "plugins/examples"},
        {"pendulum", "plugins/examples"},   {"horner", "tests/plugins"},
        {"fgm_copula", "plugins/examples"}, {"coin", "tests/plugins/faulty"},
        {"delay", "tests/plugins/faulty"}};
    for (size_t k = 0; k < COUNT_OF(PLUGINS); k++) {
        char path[100];
        struct error error;
        snprintf(path, sizeof path, "%s/%s.so", PLUGINS[k][1], PLUGINS[k][0]);
        ASSERT_OK(!strstr(law, PLUGINS[k][0]) || plugin_load(registry, path, &error), error);
    }
}

/* As a chain's model builds it. */
static void build(struct trial *trial, const struct example *example, bool as_data)
{
    *trial = (struct trial){0};
    struct arena *arena = &trial->arena;
    struct error *error = &trial->error;
    struct formula_graph *graph = formula_graph_new(arena, error);
    trial->scope = (struct formula_scope){graph, plugin_registry_new(arena, error), trial,
                                          find_name, .call = find_call};
    load_users_plugins(trial->scope.plugins, example->law);
    trial->point = formula_input(graph, "point", 0, shape_vector(COUNT_OF(trial->at)), error);
    memcpy(trial->at, example->names, sizeof example->names);
    memcpy(trial->at + NAMES, example->x, sizeof example->x);
    struct shape shape = example->size > 0 ? shape_vector(example->size) : SHAPE_SCALAR;
    trial->x = as_data ? formula_constant(graph, shape, example->x, error)
                       : formula_slice(graph, NULL, trial->point, NAMES, shape, error);

    const struct syntax *call = syntax_parse(example->law, (struct position){1, 1}, arena, error);
    struct law_request request = {.scope = &trial->scope,
                                  .variable = "x",
                                  .size = example->size,
                                  .arena = arena,
                                  .may_be_factor = true,
                                  .for_density = true,
                                  .may_be_improper = call,
                                  .may_be_likelihood = as_data ? call : NULL,
                                  .for_data = as_data};
    trial->law = call ? law_build(&request, call, error) : NULL;
    ck_assert_msg(trial->law, "%s: %s", example->law, error->message);
}

static const struct formula *total(struct trial *trial, const struct formula *terms)
{
    const struct formula *sum = formula_unary(trial->scope.graph, "sum", terms, &trial->error);
    ASSERT_OK(sum, trial->error);
    return sum;
}

static struct law_node node_of(struct trial *trial)
{
    return (struct law_node){trial->scope.graph, trial->law, trial->law->arguments, &trial->arena};
}

static const struct formula *exact_at(struct trial *trial, const struct formula *x)
{
    return total(trial, law_node_log_density(node_of(trial), x, &trial->error));
}

static const struct formula *smooth_at(struct trial *trial, const struct formula *x)
{
    return total(trial, law_smooth_log_density(trial->law, x, trial->scope.graph, &trial->arena,
                                               &trial->error));
}

static struct formula_machine *compile(struct trial *trial, const struct formula *formula)
{
    ASSERT_OK(formula, trial->error);
    const struct formula_program *program =
        formula_compile((struct formula_list){1, &trial->point}, (struct formula_list){1, &formula},
                        &trial->arena, &trial->error);
    struct formula_machine *machine =
        program ? formula_machine_new(program, 1, &trial->arena, &trial->error) : NULL;
    ASSERT_OK(machine, trial->error);
    return machine;
}

static const double *run(struct trial *trial, struct formula_machine *machine)
{
    const double *at = trial->at;
    ASSERT_OK(formula_run(machine, tile_quiet(1, &at), 0, 1, &trial->error), trial->error);
    return formula_outputs(machine)[0];
}

static const double *evaluate(struct trial *trial, const struct formula *formula)
{
    return run(trial, compile(trial, formula));
}

static void assert_same(struct trial *trial, const char *what, const struct formula *smooth,
                        const struct formula *exact)
{
    double got = *evaluate(trial, smooth);
    double wanted = *evaluate(trial, exact);
    ck_assert_msg(fabs(got - wanted) <= 1e-8 * (1 + fabs(wanted)), "%s is %.12g, not %.12g", what,
                  got, wanted);
}

/* Of the exact density in one coordinate, by Richardson's rule. Of steps from a thousandth of the
 * coordinate down, it takes that at which the next agrees best; and says how well. */
static double differentiate(struct trial *trial, struct formula_machine *exact, size_t k,
                            double *doubt)
{
    double centre = trial->at[k];
    double best = NAN;
    double last = NAN;
    *doubt = INFINITY;
    for (int shift = 10; shift < 32; shift += 3) {
        double step = ldexp(centre != 0 ? fabs(centre) : 1, -shift);
        double f[4];
        for (int i = 0; i < 4; i++) {
            trial->at[k] = centre + step * (i < 2 ? i - 2 : i - 1);
            f[i] = *run(trial, exact);
        }
        double slope = (8 * (f[2] - f[1]) - (f[3] - f[0])) / (12 * step);
        double gap = fabs(slope - last) + 1e-15 * (1 + fabs(f[0])) / step;
        if (gap < *doubt) {
            *doubt = gap;
            best = last;
        }
        last = slope;
    }
    trial->at[k] = centre;
    return best;
}

static void assert_same_slopes(struct trial *trial, const char *what, const struct formula *smooth,
                               const struct formula *exact)
{
    struct formula_list gradients = {0};
    ASSERT_OK(formula_gradient(trial->scope.graph, (struct formula_list){1, &smooth},
                               (struct formula_list){1, &trial->point}, &gradients, &trial->error),
              trial->error);
    const double *got = evaluate(trial, gradients.items[0]);
    struct formula_machine *machine = compile(trial, exact);
    double size = fabs(*run(trial, machine));
    for (size_t k = 0; k < (law_is_discrete(trial->law) ? NAMES : COUNT_OF(trial->at)); k++) {
        double doubt;
        double wanted = differentiate(trial, machine, k, &doubt);
        double unit = fabs(wanted) + (trial->at[k] != 0 ? 1 / fabs(trial->at[k]) : 1);
        ck_assert_msg(doubt < 1e-5 * unit + 1e-11 * size, "%s: no difference settles in value %zu",
                      what, k);
        ck_assert_msg(fabs(got[k] - wanted) <= 1e-6 * unit + 2 * doubt,
                      "%s: the derivative in value %zu is %.10g, not %.10g", what, k, got[k],
                      wanted);
    }
}

START_TEST(the_smooth_density_is_the_exact_one)
{
    const struct example *example = &EXAMPLES[_i];
    for (int as_data = example->data_only; as_data < 2; as_data++) {
        struct trial trial;
        build(&trial, example, as_data);
        const struct formula *smooth = smooth_at(&trial, trial.x);
        const struct formula *exact = exact_at(&trial, trial.x);
        assert_same(&trial, example->law, smooth, exact);
        assert_same_slopes(&trial, example->law, smooth, exact);
        arena_free(&trial.arena);
    }
}

/* Rows differ, so that a mistake in their order or number shows: each has the example's x, or
 * that with the first two of its values swapped if the law allows it. */
static void try_rows(const struct example *example, size_t rows)
{
    struct trial trial;
    build(&trial, example, true);
    struct formula_graph *graph = trial.scope.graph;
    struct error *error = &trial.error;
    double swapped[MOST_VALUES];
    memcpy(swapped, example->x, sizeof swapped);
    swapped[0] = example->x[1];
    swapped[1] = example->x[0];
    const struct formula *kinds[] = {trial.x,
                                     formula_constant(graph, trial.law->shape, swapped, error)};
    if (!(*evaluate(&trial, exact_at(&trial, kinds[1])) > -1e3))
        kinds[1] = kinds[0];

    struct formula_list values = {0};
    struct formula_list terms = {0};
    for (size_t row = 0; row < rows; row++)
        ASSERT_OK(formula_list_add(&values, kinds[row % 3 == 1], &trial.arena, error), *error);
    for (size_t kind = 0; kind < 2; kind++) {
        size_t seconds = (rows + 1) / 3;
        const struct formula *count =
            formula_number(graph, (double)(kind ? seconds : rows - seconds), error);
        ASSERT_OK(formula_list_add(
                      &terms,
                      formula_binary(graph, exact_at(&trial, kinds[kind]), "*", count, error),
                      &trial.arena, error),
                  *error);
    }
    const struct formula *data = rows > 1 ? formula_stack(graph, values, error) : trial.x;
    const struct formula *exact = total(&trial, formula_stack(graph, terms, error));
    const struct formula *smooth = smooth_at(&trial, data);
    const struct formula *quicker;
    assert_same(&trial, example->law, smooth, exact);
    assert_same_slopes(&trial, example->law, smooth, exact);
    ASSERT_OK(law_node_likelihood(node_of(&trial), data, law_node_log_density, &quicker, error),
              *error);
    if (quicker)
        assert_same(&trial, example->law, quicker, exact);
    arena_free(&trial.arena);
}

START_TEST(data_may_have_a_value_in_each_row)
{
    static const size_t ROWS[] = {1, 3, 41, 5001};
    bool is_joint = strstr(EXAMPLES[_i].law, "multi") || strstr(EXAMPLES[_i].law, "banana") ||
                    strstr(EXAMPLES[_i].law, "dirichlet") || strstr(EXAMPLES[_i].law, "copula");
    for (size_t k = 0; EXAMPLES[_i].size > 1 && k < (is_joint ? COUNT_OF(ROWS) : 2); k++)
        try_rows(&EXAMPLES[_i], ROWS[k]);
}

static bool has_example(const char *law, const char *parameter)
{
    for (const struct example *example = EXAMPLES; example < EXAMPLES + COUNT_OF(EXAMPLES);
         example++)
        if (strncmp(example->law, law, strlen(law)) == 0 && example->law[strlen(law)] == '(' &&
            strstr(example->law + strlen(law), parameter))
            return true;
    return false;
}

/* A law of isolated values has nothing to differentiate, so it needs only an example. */
START_TEST(every_bundled_law_has_a_gradient_and_an_example)
{
    struct arena arena = {0};
    struct error error;
    struct plugin_registry *registry = plugin_registry_new(&arena, &error);
    ASSERT_OK(registry && plugin_find_names(registry, &error), error);
    size_t laws = 0;
    const char *name;
    for (size_t i = 0; (name = plugin_name_at(registry, i)); i++) {
        const struct plugin *plugin;
        ASSERT_OK(plugin_find(registry, name, &plugin, &error) && plugin, error);
        const struct variate_plugin *law = &plugin->declared;
        if (!plugin->bundled || law->kind != VARIATE_LAW || !plugin_has_density(law))
            continue;
        laws++;
        ck_assert_msg(law->formula || law->gradient || law->constraint == VARIATE_ATOMS,
                      "%s has no gradient", name);
        ck_assert_msg(has_example(name, ""), "%s has no example", name);
        for (size_t k = 0; k < law->parameter_count; k++) {
            enum call_form form = parameter_form(&law->parameters[k]);
            bool has_gradient = (form == THIRD_FORM ? law->third_formula : law->second_formula) ||
                                law->gradient || plugin_is_moment(law, k);
            ck_assert_msg(
                form == FIRST_FORM || (has_gradient && has_example(name, law->parameters[k].name)),
                "%s lacks a gradient or an example with %s", name, law->parameters[k].name);
        }
    }
    ck_assert_uint_gt(laws, 30);
    const char *unused;
    for (size_t i = 0; law_builtin_at(i, &name, &unused, &unused); i++)
        ck_assert_msg(has_example(name, "") || strcmp(name, "compound") == 0 /* no density */,
                      "%s has no example", name);
    arena_free(&arena);
}

START_TEST(the_smooth_ends_are_the_exact_ones)
{
    struct trial trial;
    build(&trial, &EXAMPLES[_i], false);
    for (enum variate_tail end = VARIATE_LOWER; end <= VARIATE_UPPER; end++) {
        const struct formula *smooth =
            law_smooth_end(trial.law, end, trial.scope.graph, &trial.arena, &trial.error);
        const double *got = evaluate(&trial, smooth);
        const double *wanted = evaluate(&trial, law_node_end(node_of(&trial), end, &trial.error));
        for (size_t j = 0; j < shape_width(trial.law->shape); j++)
            ck_assert_msg(got[formula_shape(smooth).rank > 0 ? j : 0] == wanted[j], "%s",
                          EXAMPLES[_i].law);
    }
    arena_free(&trial.arena);
}

/* The density of z is that of x, times the Jacobian of the placing. */
START_TEST(a_placed_law_is_its_standard_one_moved)
{
    static const char *const PLACED[] = {
        "box_muller(",     "cauchy(",      "crystal_ball(", "gumbel(",      "laplace(",
        "logistic(",       "normal(",      "student_t(",    "lognormal(a,", "multivariate_normal(",
        "multivariate_t(", "skew_normal(", "voigt(",        "landau("};
    const struct example *example = &EXAMPLES[_i];
    bool is_placed = false;
    for (size_t k = 0; k < COUNT_OF(PLACED); k++)
        is_placed |= strncmp(example->law, PLACED[k], strlen(PLACED[k])) == 0;
    struct trial trial;
    build(&trial, example, false);
    struct formula_graph *graph = trial.scope.graph;
    struct error *error = &trial.error;
    struct law_placing placing;
    ASSERT_OK(law_find_placing(trial.law, &placing, graph, &trial.arena, error), *error);
    ck_assert_msg(is_placed == (placing.location != NULL), "%s", example->law);
    if (is_placed) {
        size_t width = shape_width(trial.law->shape);
        struct shape shape = formula_shape(placing.scale);
        const struct formula *z = formula_filled(graph, trial.law->shape, 0.7, error);
        const struct formula *y = formula_binary(
            graph, placing.location, "+",
            formula_binary(graph, placing.scale, shape.rank == 2 ? "dot" : "*", z, error), error);
        double log_jacobian = 0;
        for (size_t j = 0; j < width; j++)
            log_jacobian +=
                log(evaluate(&trial,
                             placing.scale)[j * (shape.rank == 2 ? width + 1 : shape.rank)]) +
                (placing.of_logarithm ? evaluate(&trial, y)[j] : 0);
        const struct formula *x = placing.of_logarithm ? formula_unary(graph, "exp", y, error) : y;
        assert_same(&trial, example->law,
                    total(&trial, law_smooth_standard(trial.law, z, graph, &trial.arena, error)),
                    formula_binary(graph, exact_at(&trial, x), "+",
                                   formula_number(graph, log_jacobian, error), error));
    }
    arena_free(&trial.arena);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_smooth_density_is_the_exact_one, 0, COUNT_OF(EXAMPLES));
    tcase_add_loop_test(tests, data_may_have_a_value_in_each_row, 0, COUNT_OF(EXAMPLES));
    tcase_add_test(tests, every_bundled_law_has_a_gradient_and_an_example);
    tcase_add_loop_test(tests, the_smooth_ends_are_the_exact_ones, 0, COUNT_OF(EXAMPLES));
    tcase_add_loop_test(tests, a_placed_law_is_its_standard_one_moved, 0, COUNT_OF(EXAMPLES));
}
