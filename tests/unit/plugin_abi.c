/* Pins the layout that built plugins rely on, for 64-bit machines. No number here may ever change,
 * except that a struct's size and VARIATE_ABI grow together when fields are added at its end. The
 * structs that plugins hold in arrays or inside others cannot grow at all. */
#include "support/suite.h"

#include <variate/plugin.h>

/* clang-format off */
#define AT(type, field, bytes) {#type "." #field, offsetof(struct variate_##type, field), bytes}
#define SIZE(type, bytes) {"the size of " #type, sizeof(struct variate_##type), bytes}
#define IS(constant, value) {#constant, constant, value}

static const struct {
    const char *what;
    size_t is;
    size_t pinned;
} LAYOUT[] = {
    AT(range, lower, 0), AT(range, upper, 8), AT(range, open_lower, 16), AT(range, open_upper, 17),

    AT(parameter, name, 0), AT(parameter, help, 8), AT(parameter, type, 16),
    AT(parameter, flags, 20), AT(parameter, range, 24), AT(parameter, optional, 48),
    AT(parameter, fallback, 56), AT(parameter, instead_of, 64),

    AT(shape, rows, 0), AT(shape, columns, 8), AT(shape, varies, 16),

    AT(tile, host, 0), AT(tile, n, 8), AT(tile, dimension, 16), AT(tile, columns, 24),
    AT(tile, shapes, 32), AT(tile, constant, 40), AT(tile, state, 48), AT(tile, context, 56),

    AT(call, law, 0), AT(call, n, 8), AT(call, parameters, 16),

    AT(peak, log_density, 0), AT(peak, mode, 8),

    AT(host, refuse, 0), AT(host, allocate, 8), AT(host, words, 16), AT(host, uniform, 24),
    AT(host, normal, 32), AT(host, exponential, 40), AT(host, alias_new, 48),
    AT(host, alias_draw, 56), AT(host, draw, 64), AT(host, log_density, 72), AT(host, log_tail, 80),
    AT(host, quantile, 88), AT(host, search_quantile, 96), AT(host, exp, 104), AT(host, expm1, 112),
    AT(host, log, 120), AT(host, log1p, 128), AT(host, sin, 136), AT(host, cos, 144),
    AT(host, tan, 152), AT(host, asin, 160), AT(host, acos, 168), AT(host, atan, 176),
    AT(host, sinh, 184), AT(host, cosh, 192), AT(host, tanh, 200), AT(host, erf, 208),
    AT(host, erfc, 216), AT(host, lgamma, 224), AT(host, pow, 232), AT(host, atan2, 240),
    AT(host, normal_log_cdf, 248), AT(host, normal_quantile, 256), AT(host, mills_ratio, 264),
    AT(host, log_ratio, 272), AT(host, scaled_exp, 280), AT(host, log_complement, 288),
    AT(host, log_beta, 296), AT(host, log_beta_peak, 304), AT(host, stirling_error, 312),
    AT(host, deviance, 320), AT(host, log_poisson, 328), AT(host, gamma_log_tail, 336),
    AT(host, gamma_quantile, 344), AT(host, beta_log_tail, 352), AT(host, beta_quantile, 360),
    AT(host, count_up, 368), AT(host, draw_peaked, 376), AT(host, log_poisson_in_logs, 384),
    AT(host, log_binomial_in_logs, 392), AT(host, exponential_log_tail, 400),
    AT(host, exponential_quantile, 408), AT(host, log1p_exp, 416), AT(host, log1p_ratio, 424),
    AT(host, scaled_expm1, 432), AT(host, digamma, 440),

    AT(stage, columns, 0), AT(stage, derive, 8),

    AT(instance, state, 0), AT(instance, dimension, 8), AT(instance, columns, 16),
    AT(instance, point_count, 24), AT(instance, points, 32), AT(instance, mode, 40),
    AT(instance, constraint, 48), AT(instance, lower, 56), AT(instance, upper, 64),

    AT(move, from, 0), AT(move, to, 8), AT(move, log_ratio, 16), AT(move, memory, 24),
    AT(move, integer, 32),

    AT(plugin, abi, 0), AT(plugin, size, 4), AT(plugin, compiled_for, 8), AT(plugin, name, 16),
    AT(plugin, help, 24), AT(plugin, kind, 32), AT(plugin, flags, 36),
    AT(plugin, parameter_count, 40), AT(plugin, parameters, 48), AT(plugin, uses, 56),
    AT(plugin, dimension, 88), AT(plugin, constraint, 96), AT(plugin, support, 104),
    AT(plugin, point_count, 128), AT(plugin, points, 136), AT(plugin, memory, 144),
    AT(plugin, prepare, 152), AT(plugin, prepare_draw, 168), AT(plugin, prepare_density, 184),
    AT(plugin, setup, 200), AT(plugin, bounds, 208), AT(plugin, draw, 216),
    AT(plugin, attempt, 224), AT(plugin, log_density, 232), AT(plugin, log_density_at, 240),
    AT(plugin, log_tail, 248), AT(plugin, quantile, 256), AT(plugin, from_uniforms, 264),
    AT(plugin, step, 272), AT(plugin, adapt, 280), AT(plugin, value, 288),
    AT(plugin, value_at, 296), AT(plugin, attempt_between, 304), AT(plugin, prepare_in_logs, 312),
    AT(plugin, log_density_in_logs, 328), AT(plugin, formula, 336), AT(plugin, second_formula, 344),
    AT(plugin, lower_formula, 352), AT(plugin, upper_formula, 360), AT(plugin, gradient, 368),
    AT(plugin, third_formula, 376), AT(plugin, standard, 384), AT(plugin, draw_one, 408),

    AT(standard, mode, 0), AT(standard, mean, 8), AT(standard, sd, 16),

    AT(compiled, prepare, 0), AT(compiled, prepare_draw, 8), AT(compiled, prepare_density, 16),
    AT(compiled, bounds, 24), AT(compiled, draw, 32), AT(compiled, attempt, 40),
    AT(compiled, log_density, 48), AT(compiled, log_tail, 56), AT(compiled, quantile, 64),
    AT(compiled, from_uniforms, 72), AT(compiled, step, 80), AT(compiled, value, 88),
    AT(compiled, points, 96), AT(compiled, attempt_between, 104),
    AT(compiled, prepare_in_logs, 112), AT(compiled, log_density_in_logs, 120),
    AT(compiled, gradient, 128), AT(compiled, draw_one, 136),

    SIZE(range, 24), SIZE(parameter, 72), SIZE(shape, 24), SIZE(tile, 64), SIZE(call, 80),
    SIZE(peak, 16), SIZE(host, 448), SIZE(stage, 16), SIZE(instance, 72), SIZE(move, 40),
    SIZE(plugin, 416), SIZE(compiled, 144), SIZE(standard, 24),

    IS(VARIATE_ABI, 2), IS(VARIATE_TILE, 512), IS(VARIATE_MOST_PARAMETERS, 32),
    IS(VARIATE_MOST_COLUMNS, 48), IS(VARIATE_REAL, 0), IS(VARIATE_WHOLE, 1), IS(VARIATE_VECTOR, 2),
    IS(VARIATE_MATRIX, 3), IS(VARIATE_NAMED, 1), IS(VARIATE_BOUNDS, 2), IS(VARIATE_UNPREPARED, 4),
    IS(VARIATE_LOWER, 0), IS(VARIATE_UPPER, 1), IS(VARIATE_INTERVAL, 0), IS(VARIATE_INTEGER, 1),
    IS(VARIATE_SIMPLEX, 2), IS(VARIATE_ATOMS, 3), IS(VARIATE_LAW, 0), IS(VARIATE_STEP, 1),
    IS(VARIATE_FUNCTION, 2), IS(VARIATE_NORMALISED, 1), IS(VARIATE_FLAT, 2), IS(VARIATE_JOINT, 4),
    IS(VARIATE_SYMMETRIC, 8), IS(VARIATE_UNIMODAL, 16), IS(VARIATE_TABLED, 32),
    IS(VARIATE_SMOOTH, 64), IS(VARIATE_SLOW_QUANTILE, 128), IS(VARIATE_SURE_DRAW, 256),
    IS(VARIATE_SIGNED_TAILS, 8192),
    IS(VARIATE_LOG, 32), IS(VARIATE_LOG_COMPLEMENT, 64), IS(VARIATE_LOCATION, 128),
    IS(VARIATE_SCALE, 256), IS(VARIATE_THIRD_WAY, 512), IS(VARIATE_STANDARD, 1024),
    IS(VARIATE_LOG_Z, 2048),
};
/* clang-format on */

START_TEST(the_layout_has_not_moved)
{
    for (size_t i = 0; i < VARIATE_COUNT_OF(LAYOUT); i++)
        ck_assert_msg(LAYOUT[i].is == LAYOUT[i].pinned, "%s is %zu, but plugins expect %zu",
                      LAYOUT[i].what, LAYOUT[i].is, LAYOUT[i].pinned);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_layout_has_not_moved);
}
