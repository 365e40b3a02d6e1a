/* The laws whose tails are sums or integrals, against others that share no formula with them. Some
 * 120 comparisons of draws, each as in support/fit.h, raise a false alarm less than once in 25,000
 * seeds. */
#include "support/fit.h"
#include "support/suite.h"

#include <complex.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_integration.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_sf_gamma.h>
#include <math.h>
#include <string.h>

#define TAIL(law, ...) (upper ? gsl_cdf_##law##_Q(__VA_ARGS__) : gsl_cdf_##law##_P(__VA_ARGS__))
#define ORACLE(name) static double name(double x, const double *p, bool upper)

static double integrate(double (*f)(double, void *), double *p, double from, double to)
{
    enum { PANELS = 200 };
    gsl_integration_workspace *work = gsl_integration_workspace_alloc(PANELS);
    double result;
    double error;
    gsl_integration_qag(&(gsl_function){f, p}, from, to, 1e-14, 0, PANELS, GSL_INTEG_GAUSS31, work,
                        &result, &error);
    gsl_integration_workspace_free(work);
    return result;
}

static double normal_tail(double z, bool upper)
{
    return erfc((upper ? z : -z) * M_SQRT1_2) / 2;
}

static double owen_integrand(double angle, void *z)
{
    return exp(-pow(*(double *)z / cos(angle), 2) / 2) / M_PI;
}

/* By Owen's T. A shape above 1 is taken to its reciprocal, where that integral is smooth. */
ORACLE(skew_normal)
{
    double z = fmax(fmin((x - p[1]) / p[2], 50), -50);
    double shape = fabs(p[0]);
    double h = fabs(z) * fmax(shape, 1);
    double twice_t = integrate(owen_integrand, &h, 0, atan(fmin(shape, 1 / shape)));
    double near = normal_tail(fabs(z), true);
    double far = normal_tail(h, true);
    if (shape > 1)
        twice_t = near + far - 2 * near * far - twice_t;
    return normal_tail(z, upper) + (upper == (p[0] > 0) ? twice_t : -twice_t);
}

/* Of a huge noncentrality, the root is a normal. */
ORACLE(noncentral)
{
    if (x <= 0)
        return upper;
    if (p[1] > 1e6)
        return normal_tail(sqrt(x) - sqrt(p[1] + p[0] - 1), upper);
    double sum = 0;
    for (unsigned j = 0; j < 1.2 * p[1] + 25; j++)
        sum += (p[1] > 0 ? gsl_ran_poisson_pdf(j, p[1] / 2) : j == 0) *
               TAIL(chisq, fmin(x, 1e4), p[0] + 2 * j);
    return sum;
}

ORACLE(rice)
{
    return noncentral(x > 0 ? pow(x / p[1], 2) : 0, (double[]){2, pow(p[0] / p[1], 2)}, upper);
}

static double cauchy_beyond(double normal, void *context)
{
    const double *p = context;
    return gsl_ran_ugaussian_pdf(normal) * atan2(p[1], p[2] - p[0] * normal) / M_PI;
}

ORACLE(voigt)
{
    double own[] = {p[0], p[1], upper ? x - p[2] : p[2] - x};
    if (p[1] == 0)
        return normal_tail(own[2] / p[0], true);
    double step = fmax(fmin(own[2] / p[0], 9), -9);
    return integrate(cauchy_beyond, own, -9, step) + integrate(cauchy_beyond, own, step, 9);
}

/* P(Z > z) for z >= 0, from the characteristic function (Gil-Pelaez 1951). Its argument runs along
 * a ray just below the real axis, where it stops oscillating, in even steps of its logarithm. */
static double invert_characteristic(double alpha, double beta, double z)
{
    double lean = beta * tan(M_PI / 2 * alpha);
    double angle = alpha == 1 ? 0.15 : fmin((M_PI / 2 - atan(lean)) / alpha / 2, 0.7);
    double complex ray = cexp(-I * angle);
    double complex weight = (1 - I * lean) * cexp(-I * alpha * angle);
    double step = angle / 5.5;
    double top = fmin(log(60) / alpha, log(40 / angle) - log(z));
    double sum = 0;
    for (int j = 0; j * step < 40 / fmin(alpha, 1); j++) {
        double log_r = top - j * step;
        double complex t = exp(log_r) * ray;
        double complex decay = alpha == 1 ? t * (1 + I * M_2_PI * beta * (log_r - I * angle))
                                          : exp(alpha * log_r) * weight;
        sum += cimag(cexp(-decay - I * t * z));
    }
    return fmin(fmax(0.5 + (step * sum - angle) / M_PI, 0), 1);
}

ORACLE(stable)
{
    double z = (x - p[2]) / p[3] - (p[0] == 1 ? M_2_PI * p[1] * log(p[3]) : 0);
    double outer = fabs(z) > 1e40 ? 0 : invert_characteristic(p[0], z < 0 ? -p[1] : p[1], fabs(z));
    return upper == (z >= 0) ? outer : 1 - outer;
}

ORACLE(levy)
{
    double z = (x - p[2]) / p[3] * p[1];
    return (upper == (p[1] > 0) ? erf : erfc)(z > 0 ? sqrt(0.5 / z) : INFINITY);
}

ORACLE(cauchy)
{
    return TAIL(cauchy, x - p[2], p[3]);
}

ORACLE(normal)
{
    return normal_tail((x - p[2]) / p[3] * M_SQRT1_2, upper);
}

ORACLE(landau)
{
    return stable((x - p[0]) / p[1], (double[]){1, 1, 0, M_PI / 2}, upper);
}

/* A huge n leaves the beta, and a huge a + b the binomial. */
ORACLE(beta_binomial)
{
    if (x < 0 || x >= p[0])
        return (x < 0) == upper;
    if (p[0] > 1e9)
        return TAIL(beta, x / p[0], p[1], p[2]);
    if (p[1] > 1e12)
        return TAIL(binomial, (unsigned)x, p[1] / (p[1] + p[2]), (unsigned)p[0]);
    double mass = exp(gsl_sf_lnbeta(p[1], p[2] + p[0]) - gsl_sf_lnbeta(p[1], p[2]));
    double sum = 0;
    for (int k = 0; k <= p[0]; k++) {
        sum += (k > x) == upper ? mass : 0;
        mass *= (p[0] - k) * (k + p[1]) / ((k + 1) * (p[0] - k - 1 + p[2]));
    }
    return sum;
}

static const struct fit_row ROWS[] = {
    {"skew_normal(a, b, c)", skew_normal, {4, 1, 2}},
    {"skew_normal(a, b, c)", skew_normal, {-0.3, 0, 1e-200}},
    {"skew_normal(a, b, c)", skew_normal, {0, -5, 1}},
    {"skew_normal(a, b, c)", skew_normal, {-1e4, 0, 1}},
    {"skew_normal(a, b, c)", skew_normal, {1e200, 0, 1e200}},
    {"rice(a, b)", rice, {3, 2}},
    {"rice(a, b)", rice, {0, 1e250}},
    {"rice(a, b)", rice, {5e-250, 1e-250}},
    {"rice(a, b)", rice, {1e6, 3}},
    {"noncentral_chi_squared(a, b)", noncentral, {4, 7}},
    {"noncentral_chi_squared(a, b)", noncentral, {1, 2}},
    {"noncentral_chi_squared(a, b)", noncentral, {1.01, 0}},
    {"noncentral_chi_squared(a, b)", noncentral, {0.05, 3}},
    {"noncentral_chi_squared(a, b)", noncentral, {0.5, 110}},
    {"noncentral_chi_squared(a, b)", noncentral, {0.5, 1e12}},
    {"noncentral_chi_squared(a, b)", noncentral, {0.5, 1e17}},
    {"voigt(a, b, c)", voigt, {1, 0.5, 2}},
    {"voigt(a, b, c)", voigt, {1e200, 1e197}},
    {"voigt(a, b, c)", voigt, {1e-200, 9e-200}},
    {"voigt(a, b, c)", voigt, {2, 0, 1}},
    {"voigt(a, b, c)", voigt, {0, 2, 1}},
    {"stable(a, b, c, d)", stable, {1.5, 0.5, 1, 2}},
    {"stable(a, b, c, d)", stable, {1.2, -1, 0, 1}},
    {"stable(a, b, c, d)", stable, {1.99, 0.9, 0, 1e-200}},
    {"stable(a, b, c, d)", stable, {0.6, -0.3, 0, 1}},
    {"stable(a, b, c, d)", stable, {1, -0.6, 1, 5}},
    {"stable(a, b, c, d)", levy, {0.5, 1, 0, 3}},
    {"stable(a, b, c, d)", levy, {0.5, -1, 2, 1}},
    {"stable(a, b, c, d)", cauchy, {1, 0, 1, 2}},
    {"stable(a, b, c, d)", cauchy, {1 + 1e-7, 0, 1, 2}},
    {"stable(a, b, c, d)", normal, {2, 0.7, 1, 2}},
    {"landau(a, b)", landau, {3, 2}},
    {"beta_binomial(a, b, c)", beta_binomial, {20, 2, 3}},
    {"beta_binomial(a, b, c)", beta_binomial, {1, 5, 0.5}},
    {"beta_binomial(a, b, c)", beta_binomial, {30, 1e-3, 2e-3}},
    {"beta_binomial(a, b, c)", beta_binomial, {2000, 0.5, 0.4}},
    {"beta_binomial(a, b, c)", beta_binomial, {3000, 40, 25}},
    {"beta_binomial(a, b, c)", beta_binomial, {500, 1e200, 3e200}},
    {"beta_binomial(a, b, c)", beta_binomial, {1e14, 3, 7}},
};

START_TEST(agrees_with_the_oracle)
{
    fit_check(ROWS, COUNT_OF(ROWS), (size_t)_i);
}

START_TEST(survives_stub_engines)
{
    fit_check_stub_engines(&ROWS[_i]);
}

static const struct fit_row SLIGHTLY_WRONG[] = {
    {"skew_normal(1.1 * a, b, c)", skew_normal, {4, 1, 2}},
    {"rice(1.02 * a, b)", rice, {3, 2}},
    {"noncentral_chi_squared(a + 0.2, b)", noncentral, {4, 7}},
    {"voigt(a, 1.05 * b, c)", voigt, {1, 0.5, 2}},
    {"stable(a + 0.02, b, c, d)", stable, {1.5, 0.5, 1, 2}},
    {"beta_binomial(a, 1.03 * b, c)", beta_binomial, {20, 2, 3}},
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
    {"skew_normal(a, b, c)", {ANY, ANY, POSITIVE}},
    {"rice(a, b)", {POSITIVE, POSITIVE}},
    {"noncentral_chi_squared(a, b)", {POSITIVE, POSITIVE}},
    {"voigt(a, b, c)", {POSITIVE, POSITIVE, ANY}},
    {"landau(a, b)", {ANY, POSITIVE}},
    {"stable(a, b, 0, c)", {{1e-4, 2}, {-1e-3, 1}, POSITIVE}},
    {"stable(2 - a, 1 - b)", {{1e-17, 1.9}, {1e-19, 1}}},
    {"stable(1 + a, b)", {{-1e-18, 0.9}, {-1e-12, 1}}},
    {"beta_binomial(floor(a), b, c)", {{0.5, 9e15}, POSITIVE, POSITIVE}},
};

START_TEST(holds_over_the_whole_range)
{
    bool slow = strstr(SWEEPS[_i].call, "stable") || strstr(SWEEPS[_i].call, "binomial");
    (slow ? fit_check_short_sweep : fit_check_sweep)(&SWEEPS[_i]);
}

/* The logs of the density and of the two tails, by mpmath. */
static const struct {
    const char *call;
    double x, logs[3];
} KNOWN[] = {
    {"skew_normal(3)", -20, {-2005.2393520332, -2010.5381688868, 0}},
    {"skew_normal(1000000)", -1e-05, {-53.457076503207, -69.594423946782, 0}},
    {"skew_normal(50)", 30, {-450.22579135264, 0, -453.62809677578}},
    {"rice(2)", 1e-200, {-462.51701859881, -923.72718437818, 0}},
    {"rice(30)", 2, {-394.27086262978, -397.61332779797, 0}},
    {"rice(1000000000)", 1000000003, {-5.4189385317047, -0.0013508099669671, -6.6077262198688}},
    {"rice(1000000000)", 999999970, {-450.9189385482, -454.32124397136, 0}},
    {"noncentral_chi_squared(0.01,3)",
     1e-100,
     {222.30829921702, -2.6518927158339, -0.073127425050803}},
    {"noncentral_chi_squared(4,100)", 900, {-203.36661675186, 0, -202.26800033399}},
    {"noncentral_chi_squared(1000,97)",
     1100,
     {-4.8128097164216, -0.63426798267868, -0.75571123047156}},
    {"noncentral_chi_squared(2,130)", 131, {-4.047764954019, -0.69319198916766, -0.69310237395996}},
    {"noncentral_chi_squared(1e-10,1e-5)",
     3,
     {-14.399214409424, -1.1156578186815e-06, -13.706066912934}},
    {"voigt(1,1e-12)", 8, {-32.208620162347, -4.1064241370917e-14, -30.82363869175}},
    {"voigt(1,1e-12)", 9.9, {-33.329037185954, -3.2491161251464e-14, -31.057808304056}},
    {"voigt(1,1e-100)", 21, {-221.41893842791, 0, -224.46566950454}},
    {"voigt(1,8)", 3, {-3.3628192069202, -0.48970129837283, -0.94883823693831}},
    {"voigt(1,0.3)", 100000, {-25.374553619825, -9.5493011458962e-07, -13.861628155049}},
    {"beta_binomial(3000,0.5,0.5)", 1400, {-8.4558905084761, -0.73631890011279, -0.65176238003566}},
    {"beta_binomial(3000,30,70)", 2500, {-72.076638375463, 0, -70.014415172835}},
    {"beta_binomial(3000,1e-8,5)", 900, {-26.648348435163, -8.4681054145642e-10, -20.88954412859}},
    {"beta_binomial(3000,1e25,1e25)",
     1400,
     {-10.89844552904, -8.8790100429069, -0.00013929168115543}},
    {"beta_binomial(3000,4,0.001)", 2990, {-9.2242734674064, -5.540560886253, -0.0039320454894982}},
    {"beta_binomial(1e15,1,1)", 3e+14, {-34.538776394911, -1.2039728043259, -0.35667494393873}},
    {"stable(1.5,1)", -7, {-25.757783168717, -28.164357849401, -5.8664422483481e-13}},
    {"stable(1.5,0.3)", 1e+200, {-1152.2368028382, 0, -692.12524934751}},
    {"stable(1.5,0)", 1e-200, {-1.24704471881, -0.69314718055995, -0.69314718055995}},
    {"stable(1.999999999,0.2)", 10, {-25.965465544737, -7.1709536805623e-12, -25.660982460324}},
    {"stable(2,0)", 9, {-21.515512123485, -9.8308022081977e-11, -23.042915483996}},
    {"stable(0.5,1)", 0.01, {-44.011183254223, -52.538137969953, 0}},
    {"stable(0.7,0.999999)", 0.9, {-1.6763702042728, -3.6263410491834, -0.026973930946327}},
    {"stable(0.05,0.5)", 1e-20, {35.32543798823, -1.3876575158353, -0.28722810016545}},
    {"stable(0.003,0)", 1e-300, {678.41444365051, -0.69278721869127, -0.69350727204783}},
    {"stable(1.1,0.7)", -4, {-1.4403598221468, -0.64423433769791, -0.74457608469875}},
    {"stable(1.0001,0)", 0.5, {-1.3678550239818, -0.43451204337095, -1.0429332821052}},
    {"stable(0.9999,0.5)", 3500, {-12.246203273489, -0.00151687832591, -6.4918591321706}},
    {"stable(1.3,-0.999999999)", 4.5, {-4.9943196923835, -0.0013760380887515, -6.5892347992248}},
    {"stable(1,0.5)", 1, {-1.832979858964, -0.4101584572836, -1.0892911604294}},
    {"stable(1,1)", -1.2, {-1.7713634762247, -2.8685293228215, -0.058458242215283}},
    {"stable(1,0.001)", 2, {-2.7535507254404, -0.15985116116297, -1.9123732635517}},
    {"stable(1,0.8)", 300, {-11.948269818904, -0.0019289464114832, -6.2517456440803}},
    {"stable(1,1)", 1e+30, {-138.60668828493, 0, -69.529135495111}},
    {"stable(1,0.99)", -3, {-7.9578963758033, -6.9780347298689, -0.00093256800442921}},
};

START_TEST(keeps_eleven_digits)
{
    struct trial trial = {0};
    double got[3] = {0};
    ASSERT_OK(trial_build(&trial, KNOWN[_i].call) &&
                  trial_log_density(&trial, 1, &KNOWN[_i].x, &got[0]) &&
                  trial_log_tail(&trial, VARIATE_LOWER, 1, &KNOWN[_i].x, &got[1]) &&
                  trial_log_tail(&trial, VARIATE_UPPER, 1, &KNOWN[_i].x, &got[2]),
              trial.error);
    for (size_t k = 0; k < 3; k++)
        ck_assert_double_eq_tol(got[k], KNOWN[_i].logs[k], 1e-11 * (1 + fabs(KNOWN[_i].logs[k])));
    arena_free(&trial.arena);
}

/* The first is a series, the second an integral, and the third a fit of seven digits. */
START_TEST(landau_is_a_stable_law_and_that_of_gsl)
{
    struct trial trials[2] = {0};
    double z[TILE_DRAWS];
    double logs[2][TILE_DRAWS];
    for (int i = 0; i < TILE_DRAWS; i++)
        z[i] = i < 400 ? i / 20.0 - 8 : exp((i - 390) / 2.0);
    for (size_t k = 0; k < 2; k++)
        ASSERT_OK(trial_build(&trials[k], k ? "stable(1, 1, 0, pi / 2)" : "landau()") &&
                      trial_log_density(&trials[k], TILE_DRAWS, z, logs[k]),
                  trials[k].error);
    for (size_t i = 0; i < TILE_DRAWS; i++) {
        ck_assert_double_eq_tol(logs[0][i], logs[1][i], 1e-10 * (1 + fabs(logs[1][i])));
        ck_assert_double_eq_tol(exp(logs[0][i]), gsl_ran_landau_pdf(z[i]), 1e-7);
    }
    arena_free(&trials[0].arena);
    arena_free(&trials[1].arena);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, agrees_with_the_oracle, 0, COUNT_OF(ROWS));
    tcase_add_loop_test(tests, survives_stub_engines, 0, COUNT_OF(ROWS));
    tcase_add_loop_test(tests, catches_a_slightly_wrong_sampler, 0, COUNT_OF(SLIGHTLY_WRONG));
    tcase_add_loop_test(tests, holds_over_the_whole_range, 0, COUNT_OF(SWEEPS));
    tcase_add_loop_test(tests, keeps_eleven_digits, 0, COUNT_OF(KNOWN));
    tcase_add_test(tests, landau_is_a_stable_law_and_that_of_gsl);
}
