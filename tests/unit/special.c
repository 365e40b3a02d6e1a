/* The known values were worked out with mpmath, to 50 digits or more. */
#include "simd/special.h"

#include "base/arena.h"
#include "simd/special_kernels.h"
#include "support/builds.h"
#include "support/suite.h"

#include <math.h>

#define ASSERT_CLOSE(got, wanted, tolerance)                                                       \
    ck_assert_double_eq_tol((got) / (wanted)-1, 0, tolerance)

static const struct {
    unary_kernel *function;
    double x, value;
} UNARY[] = {
    {special_log_complement, -1e-300, -690.7755278982137},
    {special_log_complement, -0.5, -0.9327521295671886},
    {special_log_complement, -100, -3.720075976020836e-44},
    {special_log1p_exp, -40, 4.248354255291589e-18},
    {special_log1p_exp, 2, 2.1269280110429727},
    {special_log1p_exp, 800, 800},
    {special_mills_ratio, 0, 1.2533141373155003},
    {special_mills_ratio, 3, 0.3045902987101033},
    {special_mills_ratio, 1e8, 9.999999999999999e-09},
    {special_inverse_mills_ratio, -1e9, 1000000000.0},
    {special_inverse_mills_ratio, -3, 3.2830986549304364},
    {special_inverse_mills_ratio, 0, 0.7978845608028654},
    {special_inverse_mills_ratio, 0.5, 0.5091604338370335},
    {special_inverse_mills_ratio, 8, 5.052271083536895e-15},
    {special_normal_log_cdf, -1e9, -5e+17},
    {special_normal_log_cdf, -40, -804.6084420137538},
    {special_normal_log_cdf, -1, -1.8410216450092636},
    {special_normal_log_cdf, 0.5, -0.3689464152886564},
    {special_normal_log_cdf, 8, -6.220960574271786e-16},
    {special_normal_quantile, 1e-300, -37.0470962993612},
    {special_normal_quantile, 1.4511881052219906e-28, -11.024776792711295},
    {special_normal_quantile, 1.7724851543273627e-28, -11.006767070289273},
    {special_normal_quantile, 9.357622968840175e-14, -7.35766681500875},
    {special_normal_quantile, 1e-5, -4.264890793922825},
    {special_normal_quantile, 0.00045282718288679695, -3.3183052994281708},
    {special_normal_quantile, 0.001, -3.0902323061678136},
    {special_normal_quantile, 0.4, -0.2533471031357997},
    {special_normal_quantile, 0.975, 1.9599639845400538},
    {special_log_gamma, 1e-300, 690.7755278982137},
    {special_log_gamma, 0.5, 0.5723649429247001},
    {special_log_gamma, 1.0000001, -5.772155829918507e-08},
    {special_log_gamma, 1.9999999, -4.2278430309861296e-08},
    {special_log_gamma, 7.4, 7.340404976284928},
    {special_log_gamma, 7.6, 7.729749704307013},
    {special_log_gamma, 1e300, 6.897755278982137e+302},
    {special_log_gamma, -2.25, 0.5555015450206475},
    {special_digamma, 1e-300, -9.999999999999999e+299},
    {special_digamma, 0.5, -1.9635100260214235},
    {special_digamma, 1, -0.5772156649015329},
    {special_digamma, 7.9, 2.002238487563571},
    {special_digamma, 8, 2.01564147795561},
    {special_digamma, 1e300, 690.7755278982137},
    {special_digamma, -2.25, 4.158583564657972},
    {special_digamma, -1000000.75, 10.673919154373742},
    {special_stirling_error, 1e-300, 344.4688254159022},
    {special_stirling_error, 0.5, 0.15342640972002736},
    {special_stirling_error, 7.5, 0.011104559758206917},
    {special_stirling_error, 1e15, 8.333333333333333e-17},
};

START_TEST(functions_of_one_value)
{
    double value = 0;
    UNARY[_i].function(1, &UNARY[_i].x, &value);
    ASSERT_CLOSE(value, UNARY[_i].value, 1e-14);
}

static const struct {
    binary_kernel *function;
    double x, y, value;
} BINARY[] = {
    {special_log_ratio, 1e-300, 1e300, -1381.5510557964274},
    {special_log_ratio, 3.0000000001, 3, 3.3333336090790145e-11},
    {special_log_ratio, 2, 7, -1.252762968495368},
    {special_scaled_exp, 1e300, -1200, 7.024601888177133e-222},
    {special_scaled_exp, 1e-300, 1300, 3.826718132369058e+264},
    {special_scaled_exp, 3, 2, 22.16716829679195},
    {special_log1p_ratio, 1e300, 1e-300, 1381.5510557964274},
    {special_log1p_ratio, -1, 4, -0.2876820724517809},
    {special_scaled_expm1, 1e-300, 1300, 3.826718132369058e+264},
    {special_scaled_expm1, 3, 1e-20, 3e-20},
    {special_log_beta, 1e-300, 4e-300, 690.9986714495279},
    {special_log_beta, 0.5, 1e15, -16.69702325453064},
    {special_log_beta, 2, 5, -3.4011973816621555},
    {special_log_beta, 1e15, 3e15, -2249340578475249.5},
    {special_log_beta_peak, 2, 5, -0.7866897384346453},
    {special_log_beta_peak, 1e15, 3e15, 16.206608628024778},
    {special_deviance, 1e15, 1.00000001e15, 0.04999999966666667},
    {special_deviance, 3, 4.9, 0.42813125065458646},
    {special_deviance, 3, 5.1, 0.5081152468134886},
    {special_deviance, 1e-300, 1e300, 1e+300},
    {special_log_poisson, 0, 3, -3.0},
    {special_log_poisson, 4, 2.5, -2.0128909028513253},
    {special_log_poisson, 2.5, 1e-300, -1728.1397933478813},
    {special_log_poisson, 1e15, 1.00000001e15, -18.238326730326683},
};

START_TEST(functions_of_two_values)
{
    double value = 0;
    BINARY[_i].function(1, &BINARY[_i].x, &BINARY[_i].y, &value);
    ASSERT_CLOSE(value, BINARY[_i].value, 1e-14);
}

START_TEST(the_normal_law_at_its_ends)
{
    double z[] = {0, 0.5, 1};
    special_normal_quantile(3, z, z);
    ck_assert(z[0] == -INFINITY && z[1] == 0 && z[2] == INFINITY);
    special_normal_log_cdf(3, z, z);
    ck_assert(z[0] == -INFINITY && z[2] == 0);
}

/* Each method's region has a row. */
static const struct {
    double shape, x;
    bool upper;
    double log_tail;
} GAMMA[] = {
    {1e-300, 1e-10, true, -687.6642980758447},
    {1e-10, 2, true, -26.043818368412467},
    {0.001, 1e-300, false, -0.6901991342999303},
    {0.5, 0.7, true, -1.4408621872008949},
    {2.5, 1e-100, false, -576.8472468508585},
    {2.5, 600, true, -590.6867894310418},
    {49, 48, false, -0.772810146417559},
    {50, 51, true, -0.8542432628247759},
    {100, 60, false, -13.4224368183038},
    {100, 140, true, -8.733751133582624},
    {1e15, 1.0000001e15, true, -7.152759308901187},
    {1e15, 0.9999999e15, false, -7.152759960518997},
};

START_TEST(gamma_tails_and_their_inverses)
{
    const double *shape = &GAMMA[_i].shape;
    double p = exp(GAMMA[_i].log_tail);
    double got = 0;
    special_gamma_log_tail(1, GAMMA[_i].upper, shape, NULL, &GAMMA[_i].x, &got);
    ASSERT_CLOSE(got, GAMMA[_i].log_tail, 1e-14);
    special_gamma_quantile(1, GAMMA[_i].upper, shape, NULL, &p, &got);
    ASSERT_CLOSE(got, GAMMA[_i].x, 1e-11);
}

static const struct {
    double a, b, log_odds;
    bool upper;
    double log_tail;
} BETA[] = {
    {4e-300, 1e-300, -1e300, false, -5.6094379124341005},
    {1e-20, 3, -1, true, -47.20694867290929},
    {0.5, 0.5, -1000, false, -500.45158270528947},
    {2, 5, 1, true, -5.028303608723314},
    {40, 3, 2, false, -2.219514506651287},
    {60, 80, -0.2, true, -1.2007542274417025},
    {60, 80, -2, false, -45.09217700946776},
    {1e15, 2.5, 33, false, -2.332620928866275},
    {1e15, 1e15, 1e-7, true, -4.368229507191132},
};

/* When both shapes are huge, rounding x to a double moves the tail by sqrt(shape) roundings. */
START_TEST(beta_tails_and_their_inverses)
{
    double a = BETA[_i].a;
    double b = BETA[_i].b;
    bool upper = BETA[_i].upper;
    double tolerance = 1e-13 + 1e-15 * sqrt(fmin(a, b));
    double log_odds = BETA[_i].log_odds;
    double p = exp(BETA[_i].log_tail);
    double got = 0;
    special_beta_log_tail(1, upper, &a, &b, &log_odds, &got);
    ASSERT_CLOSE(got, BETA[_i].log_tail, tolerance);
    special_beta_log_tail(1, !upper, &b, &a, (double[]){-log_odds}, &got);
    ASSERT_CLOSE(got, BETA[_i].log_tail, tolerance);
    special_beta_quantile(1, upper, &a, &b, &p, &got);
    ASSERT_CLOSE(got, log_odds, tolerance);
}

enum { POINTS = 1001, UNARY_COUNT = 8, BINARY_COUNT = 6 };

static void run_build(const struct special_kernels *build, const double *x, double out[][POINTS])
{
    unary_kernel *unary[UNARY_COUNT] = {build->mills_ratio,     build->normal_log_cdf,
                                        build->normal_quantile, build->log_gamma,
                                        build->stirling_error,  build->log_complement,
                                        build->digamma,         build->inverse_mills_ratio};
    binary_kernel *binary[BINARY_COUNT] = {build->log_ratio,     build->scaled_exp,
                                           build->log_beta_peak, build->log_beta,
                                           build->deviance,      build->log_poisson};
    for (size_t k = 0; k < UNARY_COUNT; k++)
        unary[k](POINTS, x, out[k]);
    for (size_t k = 0; k < BINARY_COUNT; k++)
        binary[k](POINTS, x, x + 1, out[UNARY_COUNT + k]);
}

/* The kernels take short cuts when all of a vector's lanes are alike, and widths differ. */
START_TEST(every_build_gives_the_same_bits)
{
    static const double REACHES[] = {0.3, 3, 9, 700};
    static double wanted[UNARY_COUNT + BINARY_COUNT][POINTS];
    static double got[UNARY_COUNT + BINARY_COUNT][POINTS];
    double x[POINTS + 1];
    for (size_t i = 0; i <= POINTS; i++) {
        double size = exp(REACHES[i / 5 % 4] * sin((double)(i * i)));
        x[i] = (i / 3 % 5 == 0 ? -1 : 1) * (i / 7 % 3 == 0 ? ceil(size) : size);
    }
    run_build(BUILD_FOR(special_kernels, SIMD_ISA_BASELINE), x, wanted);
    FOR_BUILDS (isa) {
        run_build(BUILD_FOR(special_kernels, isa), x, got);
        for (size_t k = 0; k < COUNT_OF(got); k++)
            for (size_t i = 0; i < POINTS; i++)
                if (got[k][i] != wanted[k][i] && !(isnan(got[k][i]) && isnan(wanted[k][i])))
                    ck_abort_msg("kernel %zu differs at %a, %a", k, x[i], x[i + 1]);
    }
}

START_TEST(every_build_gives_the_same_tails)
{
    double a[POINTS + 1];
    double p[POINTS];
    for (size_t i = 0; i <= POINTS; i++) {
        a[i] = exp((i / 16 % 4 == 0 ? 600 : 7) * sin((double)(i * i)));
        p[i % POINTS] = pow(fabs(cos((double)i + 1)), i % 5 == 0 ? 100 : 1);
    }
    double results[SIMD_ISA_AVX512 + 1][2][POINTS];
    FOR_BUILDS (isa) {
        const struct tail_kernels *build =
            _i / 2 ? BUILD_FOR(beta_kernels, isa) : BUILD_FOR(gamma_kernels, isa);
        build->quantile(POINTS, _i % 2, a, a + 1, p, results[isa][0]);
        build->log_tail(POINTS, _i % 2, a, a + 1, results[isa][0], results[isa][1]);
        for (size_t i = 0; i < POINTS; i++)
            if (results[isa][0][i] != results[0][0][i] || results[isa][1][i] != results[0][1][i])
                ck_abort_msg("builds differ, or give NaN, at %g, %g, %g", a[i], a[i + 1], p[i]);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, functions_of_one_value, 0, COUNT_OF(UNARY));
    tcase_add_loop_test(tests, functions_of_two_values, 0, COUNT_OF(BINARY));
    tcase_add_test(tests, the_normal_law_at_its_ends);
    tcase_add_loop_test(tests, gamma_tails_and_their_inverses, 0, COUNT_OF(GAMMA));
    tcase_add_loop_test(tests, beta_tails_and_their_inverses, 0, COUNT_OF(BETA));
    tcase_add_test(tests, every_build_gives_the_same_bits);
    tcase_add_loop_test(tests, every_build_gives_the_same_tails, 0, 4);
}
