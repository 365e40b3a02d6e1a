/* Times GSL on taus2, its fastest sound engine. A request is a job and up to three parameters. */
#define HAVE_INLINE
#include "timer.h"

#include <gsl/gsl_randist.h>
#include <stdio.h>
#include <string.h>

static gsl_rng *rng;
static gsl_ran_discrete_t *categories, *bins;
static double factor[NORMALS * NORMALS];
static double a[BLOCK], b[BLOCK], c[BLOCK];

static double uniform01(void)
{
    return gsl_rng_uniform(rng);
}

static double normal01(void)
{
    return gsl_ran_gaussian_ziggurat(rng, 1);
}

static double wiggle_by_rejection(void)
{
    double x = normal01();
    while (WIGGLE_TOP * uniform01() >= wiggle(x))
        x = normal01();
    return x;
}

static double integrand(void)
{
    double exponent = 0;
    for (size_t i = 0; i < CUBE; i++) {
        double u = uniform01();
        exponent -= u * u;
    }
    return exp(exponent);
}

/* The last depth of a photon, as in configs/physics_slab.yaml. */
static double photon(void)
{
    double depth = gsl_ran_exponential(rng, 1);
    while (depth >= 0 && depth <= 2 && uniform01() < 0.9) {
        double cosine = 2 * uniform01() - 1;
        depth += cosine * gsl_ran_exponential(rng, 1);
    }
    return depth;
}

static uint64_t two_outputs(void)
{
    uint64_t high = gsl_rng_get(rng);
    return high << 32 | gsl_rng_get(rng);
}

#define EACH_DRAW(name, values, draw)                                                              \
    static size_t name(void)                                                                       \
    {                                                                                              \
        for (size_t i = 0; i < BLOCK; i++)                                                         \
            block.values[i] = (draw);                                                              \
        return BLOCK;                                                                              \
    }

/* clang-format off */
EACH_DRAW(uniform, reals, a[i] + (b[i] - a[i]) * uniform01())
EACH_DRAW(normal, reals, a[i] + gsl_ran_gaussian_ziggurat(rng, b[i]))
EACH_DRAW(polar, reals, a[i] + gsl_ran_gaussian(rng, b[i]))
EACH_DRAW(lognormal, reals, exp(a[i] + gsl_ran_gaussian_ziggurat(rng, b[i])))
EACH_DRAW(exponential, reals, gsl_ran_exponential(rng, a[i]))
EACH_DRAW(gamma_law, reals, gsl_ran_gamma(rng, a[i], 1))
EACH_DRAW(inverse_gamma, reals, 1 / gsl_ran_gamma(rng, a[i], 1))
EACH_DRAW(beta, reals, gsl_ran_beta(rng, a[i], b[i]))
EACH_DRAW(chi_squared, reals, gsl_ran_chisq(rng, a[i]))
EACH_DRAW(student_t, reals, gsl_ran_tdist(rng, a[i]))
EACH_DRAW(fisher_f, reals, gsl_ran_fdist(rng, a[i], b[i]))
EACH_DRAW(cauchy, reals, a[i] + gsl_ran_cauchy(rng, b[i]))
EACH_DRAW(laplace, reals, a[i] + gsl_ran_laplace(rng, b[i]))
EACH_DRAW(logistic, reals, a[i] + gsl_ran_logistic(rng, b[i]))
EACH_DRAW(gumbel, reals, a[i] + gsl_ran_gumbel1(rng, 1 / b[i], 1))
EACH_DRAW(weibull, reals, gsl_ran_weibull(rng, 1, a[i]))
EACH_DRAW(pareto, reals, gsl_ran_pareto(rng, a[i], 1))
EACH_DRAW(rayleigh, reals, gsl_ran_rayleigh(rng, a[i]))
EACH_DRAW(arcsine, reals, a[i] + (b[i] - a[i]) * (0.5 + 0.5 * cos(M_PI * uniform01())))
EACH_DRAW(pert, reals, gsl_ran_beta(rng, 1 + 4 * a[i], 5 - 4 * a[i]))
EACH_DRAW(binned, reals, (double)gsl_ran_discrete(rng, bins) + uniform01())
EACH_DRAW(skew_normal, reals, (a[i] * fabs(normal01()) + normal01()) / sqrt(1 + a[i] * a[i]))
EACH_DRAW(rice, reals, sqrt(pow(a[i] + normal01(), 2) + pow(normal01(), 2)))
EACH_DRAW(noncentral, reals, pow(sqrt(b[i]) + normal01(), 2) + gsl_ran_chisq(rng, a[i] - 1))
EACH_DRAW(voigt, reals, a[i] * normal01() + gsl_ran_cauchy(rng, b[i]))
EACH_DRAW(landau, reals, a[i] + b[i] * gsl_ran_landau(rng))
EACH_DRAW(stable, reals, gsl_ran_levy_skew(rng, 1, a[i], b[i]))
EACH_DRAW(beta_binomial, integers,
          (int)gsl_ran_binomial(rng, gsl_ran_beta(rng, b[i], c[i]), (unsigned)a[i]))
EACH_DRAW(normal_tail, reals, gsl_ran_ugaussian_tail(rng, a[i]))
EACH_DRAW(rejection, reals, wiggle_by_rejection())
EACH_DRAW(integrate, reals, integrand())
EACH_DRAW(slab, reals, photon())
EACH_DRAW(bernoulli, integers, (int)gsl_ran_bernoulli(rng, a[i]))
EACH_DRAW(binomial, integers, (int)gsl_ran_binomial(rng, b[i], (unsigned)a[i]))
EACH_DRAW(poisson, integers, (int)gsl_ran_poisson(rng, a[i]))
EACH_DRAW(geometric, integers, (int)gsl_ran_geometric(rng, a[i]))
EACH_DRAW(negative_binomial, integers, (int)gsl_ran_negative_binomial(rng, b[i], a[i]))
EACH_DRAW(hypergeometric, integers,
          (int)gsl_ran_hypergeometric(rng, (unsigned)a[i], (unsigned)b[i], (unsigned)c[i]))
EACH_DRAW(integers, integers, (int)a[i] + (int)gsl_rng_uniform_int(rng, (unsigned)(b[i] - a[i]) + 1))
EACH_DRAW(categorical, integers, 1 + (int)gsl_ran_discrete(rng, categories))
EACH_DRAW(uniforms, reals, gsl_rng_uniform(rng))
EACH_DRAW(words, words, two_outputs())
/* clang-format on */

static size_t multivariate_normal(void)
{
    static const double zeros[NORMALS];
    gsl_vector_const_view mean = gsl_vector_const_view_array(zeros, NORMALS);
    gsl_matrix_view root = gsl_matrix_view_array(factor, NORMALS, NORMALS);
    for (size_t i = 0; i < BLOCK / NORMALS; i++) {
        gsl_vector_view x = gsl_vector_view_array(block.reals + i * NORMALS, NORMALS);
        gsl_ran_multivariate_gaussian(rng, &mean.vector, &root.matrix, &x.vector);
    }
    return BLOCK / NORMALS;
}

static size_t multivariate_t(void)
{
    size_t count = multivariate_normal();
    for (size_t i = 0; i < count; i++) {
        double stretch = sqrt(a[i] / gsl_ran_chisq(rng, a[i]));
        for (size_t j = 0; j < NORMALS; j++)
            block.reals[i * NORMALS + j] *= stretch;
    }
    return count;
}

static size_t sphere_3(void)
{
    for (double *x = block.reals; x + 3 <= block.reals + BLOCK; x += 3)
        gsl_ran_dir_3d(rng, x, x + 1, x + 2);
    return BLOCK / 3;
}

static size_t sphere_10(void)
{
    for (size_t i = 0; i < BLOCK / NORMALS; i++)
        gsl_ran_dir_nd(rng, NORMALS, block.reals + i * NORMALS);
    return BLOCK / NORMALS;
}

static size_t dirichlet(void)
{
    for (size_t i = 0; i < BLOCK / PARTS; i++)
        gsl_ran_dirichlet(rng, PARTS, (double[]){a[i], 1, 2, 3, 4}, block.reals + i * PARTS);
    return BLOCK / PARTS;
}

static size_t multinomial(void)
{
    for (size_t i = 0; i < BLOCK / PARTS; i++)
        gsl_ran_multinomial(rng, PARTS, (unsigned)a[i], (double[]){0.1, 0.15, 0.2, 0.25, 0.3},
                            (unsigned *)block.integers + i * PARTS);
    return BLOCK / PARTS;
}

/* Prints the draws that the block already holds. */
static size_t print(void)
{
    FILE *nowhere = fopen("/dev/null", "w");
    for (size_t i = 0; i < BLOCK; i++)
        fprintf(nowhere, "%.17g\n", block.reals[i]);
    fclose(nowhere);
    return BLOCK;
}

static const struct way ways[] = {
    {"uniform", "uniform", uniform, REALS, 0},
    {"normal", "ziggurat", normal, REALS, 0},
    {"box_muller", "polar", polar, REALS, 0},
    {"lognormal", "exp of ziggurat", lognormal, REALS, 0},
    {"exponential", "exponential", exponential, REALS, 0},
    {"gamma", "gamma", gamma_law, REALS, 0},
    {"inverse_gamma", "1 / gamma", inverse_gamma, REALS, 0},
    {"beta", "beta", beta, REALS, 0},
    {"chi_squared", "chisq", chi_squared, REALS, 0},
    {"student_t", "tdist", student_t, REALS, 0},
    {"fisher_f", "fdist", fisher_f, REALS, 0},
    {"cauchy", "cauchy", cauchy, REALS, 0},
    {"laplace", "laplace", laplace, REALS, 0},
    {"logistic", "logistic", logistic, REALS, 0},
    {"gumbel", "gumbel1", gumbel, REALS, 0},
    {"weibull", "weibull", weibull, REALS, 0},
    {"pareto", "pareto", pareto, REALS, 0},
    {"rayleigh", "rayleigh", rayleigh, REALS, 0},
    {"arcsine", "cos of uniform", arcsine, REALS, 0},
    {"pert", "beta", pert, REALS, 0},
    {"binned", "alias and uniform", binned, REALS, 0},
    {"skew_normal", "two ziggurats", skew_normal, REALS, 0},
    {"rice", "two ziggurats", rice, REALS, 0},
    {"noncentral_chi_squared", "ziggurat and chisq", noncentral, REALS, 0},
    {"voigt", "ziggurat and cauchy", voigt, REALS, 0},
    {"landau", "landau", landau, REALS, 0},
    {"stable", "levy_skew", stable, REALS, 0},
    {"beta_binomial", "binomial of beta", beta_binomial, INTEGERS, 0},
    {"normal_tail", "gaussian_tail", normal_tail, REALS, 0},
    {"rejection", "scalar loop", rejection, REALS, 0},
    {"scalar_rejection", "scalar loop", rejection, REALS, 0},
    {"integrate", "scalar loop", integrate, REALS, 0},
    {"slab", "scalar loop", slab, REALS, 0},
    {"bernoulli", "bernoulli", bernoulli, INTEGERS, 0},
    {"binomial", "binomial", binomial, INTEGERS, 0},
    {"poisson", "poisson", poisson, INTEGERS, 0},
    {"geometric", "geometric", geometric, INTEGERS, 0},
    {"negative_binomial", "negative_binomial", negative_binomial, INTEGERS, 0},
    {"hypergeometric", "hypergeometric", hypergeometric, INTEGERS, 0},
    {"integers", "uniform_int", integers, INTEGERS, 0},
    {"categorical", "alias", categorical, INTEGERS, 0},
    {"multivariate_normal", "Cholesky", multivariate_normal, REALS, NORMALS},
    {"multivariate_t", "Cholesky over chisq", multivariate_t, REALS, NORMALS},
    {"sphere_3", "dir_3d", sphere_3, REALS, 3},
    {"sphere_10", "dir_nd", sphere_10, REALS, NORMALS},
    {"dirichlet", "dirichlet", dirichlet, REALS, PARTS},
    {"multinomial", "multinomial", multinomial, INTEGERS, PARTS},
    {"mt19937", "two outputs", words, WORDS, 0},
    {"lcg", "two outputs", words, WORDS, 0},
    {"ranlxd2", "one output of 48 bits", uniforms, REALS, 0},
    {"text", "printf %.17g", print, NOTHING, 0},
};

static const gsl_rng_type *engine_for(const char *job)
{
    if (strcmp(job, "mt19937") == 0)
        return gsl_rng_mt19937;
    if (strcmp(job, "ranlxd2") == 0)
        return gsl_rng_ranlxd2;
    return strcmp(job, "lcg") == 0 ? gsl_rng_rand48 : gsl_rng_taus2;
}

void timer_answer(const struct request *request)
{
    rng = gsl_rng_alloc(engine_for(request->fields[0]));
    double weights[CATEGORIES];
    for (int i = 0; i < CATEGORIES; i++)
        weights[i] = 1.0 / (i + 1);
    categories = gsl_ran_discrete_preproc(CATEGORIES, weights);
    double counts[100];
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        counts[i] = (double)i + 1;
    bins = gsl_ran_discrete_preproc(COUNT_OF(counts), counts);
    timer_cholesky(factor);
    timer_read_parameter(request->fields[1], a);
    timer_read_parameter(request->fields[2], b);
    timer_read_parameter(request->fields[3], c);
    normal();

    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (strcmp(request->fields[0], ways[i].job) == 0)
            timer_report(gsl_rng_name(rng), &ways[i]);
    gsl_ran_discrete_free(categories);
    gsl_ran_discrete_free(bins);
    gsl_rng_free(rng);
}
