/* Properties of seeded random formulas. They hold exactly or up to rounding: no false alarms. */
#include "formula/bounds.h"
#include "formula/element_kernels.h"
#include "formula/formula_kernels.h"
#include "formula/logarithm.h"
#include "support/builds.h"
#include "support/random_formula.h"
#include "support/suite.h"

#include <math.h>

static bool same_value(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

static void check_folding(struct trial *trial, uint64_t *state)
{
    const double *out = world_run(&trial->world, trial->formula, DRAWS, trial->tile);
    size_t i = below(state, DRAWS);
    double draw[WORLD_COLUMNS];
    for (size_t j = 0; j < WORLD_COLUMNS; j++)
        draw[j] = trial->tile[j * DRAWS + i];
    struct world fixed;
    world_start(&fixed, draw);
    const struct formula *folded = world_try(&fixed, trial->text);
    double value = folded ? *formula_values(folded) : NAN;
    /* A power takes a shorter way once its exponent is a known small number. */
    bool near = strchr(trial->text, '^') && fabs(out[i] - value) <= 1e-12 * fabs(value);
    if (!same_value(out[i], value) && !near)
        ck_abort_msg("%s: %.17g on a tile, %.17g folded", trial->text, out[i], value);
    arena_free(&fixed.arena);
}

/* Folding neither fuses nor shares memory, so it checks both. */
START_TEST(tiles_agree_with_folding)
{
    for_each_trial(1, check_folding);
}

static double reach(uint64_t *state)
{
    static const double widths[] = {0, 1e-6, 0.01, 0.3, 0.3, 1, 1, 5, 1e6, INFINITY};
    return PICK(state, widths) * (1 - uniform(state));
}

static void check_bounds_of(struct trial *trial, const struct formula *formula, uint64_t *state)
{
    struct world *world = &trial->world;
    double low[VALUES], high[VALUES];
    for (size_t i = 0; i < VALUES; i++) {
        low[i] = trial->tile[i] - reach(state);
        high[i] = trial->tile[i] + reach(state);
        if (below(state, 4) == 0) {
            low[i] = floor(low[i]);
            high[i] = ceil(high[i]);
        }
    }
    const double *lows[WORLD_INPUTS], *highs[WORLD_INPUTS];
    world_split(DRAWS, low, lows);
    world_split(DRAWS, high, highs);
    struct formula_range given[WORLD_INPUTS];
    for (size_t k = 0; k < WORLD_INPUTS; k++)
        given[k] = (struct formula_range){lows[k], highs[k]};
    struct formula_bounder *bounder =
        formula_bounder_new(world_compile(world, formula), DRAWS, &world->arena, &world->error);
    struct formula_range range = formula_bound(bounder, DRAWS, given);
    const double *out = world_run(world, formula, DRAWS, trial->tile);
    for (size_t i = 0; i < DRAWS; i++) {
        double slack = isfinite(out[i]) ? 1e-12 * (1 + fabs(out[i])) : 0;
        if (!isnan(out[i]) && !(range.low[i] <= out[i] + slack && out[i] - slack <= range.high[i]))
            ck_abort_msg("%s: %.17g is outside [%.17g, %.17g]", trial->text, out[i], range.low[i],
                         range.high[i]);
    }
}

static const struct formula *logarithm_of(struct trial *trial)
{
    return formula_logarithm(trial->world.scope.graph, trial->formula, &trial->world.error);
}

static void check_bounds(struct trial *trial, uint64_t *state)
{
    check_bounds_of(trial, trial->formula, state);
    check_bounds_of(trial, logarithm_of(trial), state);
}

START_TEST(bounds_hold_the_values)
{
    for_each_trial(2, check_bounds);
}

static void check_logarithm(struct trial *trial, uint64_t *state)
{
    (void)state;
    struct world *world = &trial->world;
    const struct formula *complement = formula_log_parameter(world->scope.graph, trial->formula,
                                                             true, &(bool){false}, &world->error);
    const double *plain = world_run(world, trial->formula, DRAWS, trial->tile);
    for (int side = 0; side < 2; side++) {
        const double *logs =
            world_run(world, side ? complement : logarithm_of(trial), DRAWS, trial->tile);
        for (size_t i = 0; i < DRAWS; i++) {
            double value = side ? 1 - plain[i] : plain[i];
            /* At the extremes, it is the plain value that is in doubt. */
            if (!(fabs(value) > 1e-6 && fabs(plain[i]) > 1e-6 && fabs(value) < 1e6))
                continue;
            if (value < 0 ? !isnan(logs[i]) : !(fabs(logs[i] - log(value)) < 1e-7))
                ck_abort_msg("%s%s is %.17g, with logarithm %.17g", side ? "1 - " : "", trial->text,
                             value, logs[i]);
        }
    }
}

START_TEST(logarithms_agree_with_the_values)
{
    for_each_trial(3, check_logarithm);
}

enum { ELEMENTS = 3, CELLS = DRAWS * ELEMENTS };

static void compare_kernels(operation_kernel *first, operation_kernel *second, bool small_exponent)
{
    static const double odd_values[] = {0, -0.0, 1, -1, 2, INFINITY, -INFINITY, NAN, 1e-310, 1e300};
    uint64_t state = 4;
    for (unsigned forms = 0; first && forms < 64; forms++) {
        double values[MOST_OPERANDS][CELLS], out[2][CELLS] = {0};
        struct column operands[MOST_OPERANDS];
        for (size_t k = 0; k < MOST_OPERANDS; k++) {
            for (size_t i = 0; i < CELLS; i++)
                values[k][i] =
                    below(&state, 3) ? 9 * uniform(&state) - 3 : PICK(&state, odd_values);
            operands[k] = (struct column){values[k], forms >> 2 * k & 1, forms >> 2 * k & 2};
        }
        double exponent = (double)forms / 2 - LARGEST_SMALL_POWER;
        if (small_exponent)
            operands[1] = (struct column){&exponent, 0, false};
        first(DRAWS, ELEMENTS, out[0], &operands[0], &operands[1], &operands[2]);
        second(DRAWS, ELEMENTS, out[1], &operands[0], &operands[1], &operands[2]);
        for (size_t i = 0; i < CELLS; i++)
            if (!same_value(out[0][i], out[1][i]) ||
                (out[0][i] == 0 && !signbit(out[0][i]) != !signbit(out[1][i])))
                ck_abort_msg("%a differs from %a", out[0][i], out[1][i]);
    }
}

static void compare_with_baseline(const struct formula_kernels *wide)
{
    const struct formula_kernels *base = &formula_kernels_baseline;
    for (size_t id = 0; id < OP_COUNT; id++) {
        ck_assert(operations[id].bound && !operations[id].function != !base->map[id]);
        compare_kernels(base->map[id], wide->map[id], id == OP_SMALL_POWER);
    }
    for (size_t side = 0; side < 2; side++)
        for (size_t f = 0; f < OP_ARITHMETIC; f++)
            for (size_t g = 0; g < OP_ARITHMETIC; g++)
                compare_kernels(base->fused[side][f][g], wide->fused[side][f][g], false);
    compare_kernels(base->squared_difference, wide->squared_difference, false);
}

static void compare_sums_with_baseline(const struct element_kernels *wide)
{
    const struct element_kernels *base = &element_kernels_baseline;
    for (size_t id = 0; id < OP_COUNT; id++)
        compare_kernels(base->reduce[id], wide->reduce[id], false);
    compare_kernels(base->accumulate, wide->accumulate, false);
    compare_kernels(base->accumulate_products, wide->accumulate_products, false);
    compare_kernels(base->sum_of_products, wide->sum_of_products, false);
    compare_kernels(base->cumulative_sum, wide->cumulative_sum, false);
}

START_TEST(instruction_sets_give_the_same_bits)
{
    FOR_BUILDS (isa) {
        compare_with_baseline(BUILD_FOR(formula_kernels, isa));
        compare_sums_with_baseline(BUILD_FOR(element_kernels, isa));
    }
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, tiles_agree_with_folding);
    tcase_add_test(tests, bounds_hold_the_values);
    tcase_add_test(tests, logarithms_agree_with_the_values);
    tcase_add_test(tests, instruction_sets_give_the_same_bits);
}
