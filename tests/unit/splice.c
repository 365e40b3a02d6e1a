#include "formula/splice.h"
#include "formula/structure.h"
#include "support/formula.h"
#include "support/suite.h"

#include <math.h>

enum { V = 2, M = 3, V_COLUMN = 2, M_COLUMN = 5 };

static const char *const texts[] = {
    "sin(v[1]) + v[2] * v[3]",
    "sum(exp(v * x) / c) + y",
    "prod(v + 1) - max(v) * min(v * v)",
    "sum((v - average(v))^2)",
    "sum(v[2:3] * v[1:2]) + sum(v * v[1])",
    "sum(exp(v)[2:3]) + sqrt(v)[3]",
    "norm(dot(M, v^2)) + cumsum(v)[2]",
    "sum(if(v > 0.5, log(v), x) * v[[3, 1, 2]])",
    "sum(M * M) + sum(M[2] * v) + sort(M[1])[2]",
    "sum(dot(transpose(exp(M)), [x, y]))",
    "x + y",
};

/* A copy must equal the formula itself, run on a draw with that one element changed. */
START_TEST(a_copy_is_the_formula_at_a_changed_draw)
{
    static const double draw[WORLD_COLUMNS] = {0.3, 0.9, 0.2, 0.7, 1.1, 2, 3, 0.5, 0.1, 1.3, 0.8};
    static const double others[] = {1.7, 0.4, 0.6, 2.2, 0.05, 1.9};
    struct world world;
    world_start(&world, NULL);
    struct formula_graph *graph = world.scope.graph;
    const struct formula *formula = world_formula(&world, texts[_i]);
    for (size_t input = V; input <= M; input++) {
        struct shape shape = formula_shape(world.inputs[input]);
        const struct formula *other = formula_constant(graph, shape, others, &world.error);
        struct formula_list copies = {0};
        ASSERT_OK(
            formula_splice_each(graph, formula, world.inputs[input], other, &copies, &world.error),
            world.error);
        ck_assert_uint_eq(copies.count, shape_width(shape));
        for (size_t i = 0; i < copies.count; i++) {
            double changed[WORLD_COLUMNS];
            memcpy(changed, draw, sizeof draw);
            changed[(input == V ? V_COLUMN : M_COLUMN) + i] = others[i];
            ck_assert_double_eq_tol(*world_run(&world, copies.items[i], 1, draw),
                                    *world_run(&world, formula, 1, changed), 1e-12);
        }
    }
    arena_free(&world.arena);
}
END_TEST

/* (0.1 + 0.2) + 0.3 is above 0.6, and 0.1 + (0.2 + 0.3) is not. */
START_TEST(a_sum_that_decides_a_jump_keeps_its_order)
{
    static const double draw[WORLD_COLUMNS] = {0, 0, 0.1, 0.2, 0.3};
    struct world world;
    world_start(&world, NULL);
    struct formula_graph *graph = world.scope.graph;
    const struct formula *formula = world_formula(&world, "sum(v) > 0.6");
    const struct formula *same =
        formula_constant(graph, shape_vector(3), draw + V_COLUMN, &world.error);
    struct formula_list copies = {0};
    ASSERT_OK(formula_splice_each(graph, formula, world.inputs[V], same, &copies, &world.error),
              world.error);
    for (size_t i = 0; i < copies.count; i++)
        ck_assert_double_eq(*world_run(&world, copies.items[i], 1, draw),
                            *world_run(&world, formula, 1, draw));
    arena_free(&world.arena);
}
END_TEST

START_TEST(copies_share_what_their_elements_leave_alone)
{
    enum { WIDTH = 256 };
    struct world world;
    world_start(&world, NULL);
    struct formula_graph *graph = world.scope.graph;
    for (size_t i = V; i <= M; i++)
        world.inputs[i] = formula_input(graph, "long", i, shape_vector(WIDTH), &world.error);
    const struct formula *formula = world_formula(&world, "sum(exp(sin(v * x))) + cos(v[1])");
    struct formula_list copies = {0};
    ASSERT_OK(formula_splice_each(graph, formula, world.inputs[V], world.inputs[M], &copies,
                                  &world.error),
              world.error);
    double one = formula_program_work(world_compile(&world, formula));
    double all =
        formula_program_work(world_compile(&world, formula_stack(graph, copies, &world.error)));
    ck_assert_double_lt(all, 4 * one);
    arena_free(&world.arena);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_copy_is_the_formula_at_a_changed_draw, 0, COUNT_OF(texts));
    tcase_add_test(tests, a_sum_that_decides_a_jump_keeps_its_order);
    tcase_add_test(tests, copies_share_what_their_elements_leave_alone);
}
