/* Gradients against finite differences and known values. Nothing here is statistical. */
#include "formula/gradient.h"
#include "formula/apply.h"
#include "formula/logarithm.h"
#include "formula/plan.h"
#include "formula/structure.h"
#include "support/random_formula.h"
#include "support/suite.h"

#include <math.h>

static struct formula_list gradient_of(struct world *world, const struct formula *term,
                                       struct formula_list by)
{
    struct formula_list gradients = {0};
    ASSERT_OK(formula_gradient(world->scope.graph, (struct formula_list){1, &term}, by, &gradients,
                               &world->error),
              world->error);
    for (size_t i = 0; i < by.count; i++)
        ck_assert(shape_equal(gradients.items[i]->shape, by.items[i]->shape));
    return gradients;
}

/* In all the columns of the world, as one vector. */
static const struct formula *whole_gradient(struct world *world, const struct formula *term)
{
    struct formula_list parts =
        gradient_of(world, term, (struct formula_list){WORLD_INPUTS, world->inputs});
    return formula_apply(world->scope.graph, "join", parts.count, parts.items, &world->error);
}

static void run_at(struct formula_machine *machine, const double *tile, double *out)
{
    const double *given[WORLD_INPUTS];
    struct error error;
    world_split(DRAWS, tile, given);
    ck_assert(formula_run(machine, tile_quiet(DRAWS, given), 0, 1, &error));
    memcpy(out, formula_outputs(machine)[0], DRAWS * sizeof *out);
}

/* A random formula may be flat only because a part has saturated, as erf(6) has. */
enum zeros { ZEROS_ARE_EXACT, ZEROS_MAY_BE_ROUNDED };

/* Holds the gradient to central differences, wherever two steps and both sides agree that the
 * formula is smooth. Returns how many slopes that were not 0 it compared. */
static size_t compare(struct world *world, const char *text, const struct formula *term,
                      const double *tile, enum zeros zeros)
{
    static const double steps[] = {0, 1e-5, -1e-5, 1e-6, -1e-6};
    const double *gradient = world_run(world, whole_gradient(world, term), DRAWS, tile);
    struct formula_machine *machine =
        world_machine(world, formula_unary(world->scope.graph, "sum", term, &world->error), DRAWS);
    size_t compared = 0;
    for (size_t column = 0; column < WORLD_COLUMNS; column++) {
        double f[COUNT_OF(steps)][DRAWS], moved[VALUES];
        for (size_t k = 0; k < COUNT_OF(steps); k++) {
            for (size_t i = 0; i < VALUES; i++)
                moved[i] = tile[i] + (i / DRAWS == column ? steps[k] : 0);
            run_at(machine, moved, f[k]);
        }
        for (size_t i = 0; i < DRAWS; i++) {
            double coarse = (f[1][i] - f[2][i]) / 2e-5;
            double fine = (f[3][i] - f[4][i]) / 2e-6;
            double bend = (f[3][i] - 2 * f[0][i] + f[4][i]) / 1e-6;
            double slack = 1e-5 * fabs(fine) + 1e-7 * (1 + fabs(f[0][i]));
            double found = gradient[column * DRAWS + i];
            if (!(fabs(coarse - fine) < slack / 10 && fabs(bend) < 10 * slack))
                continue;
            if (!(fabs(found - fine) <= slack) && (fine != 0 || zeros == ZEROS_ARE_EXACT))
                ck_abort_msg("%s: column %zu has slope %.12g, and differences %.12g", text, column,
                             found, fine);
            compared += fine != 0;
        }
    }
    return compared;
}

static void fill_tile(double *tile, uint64_t seed)
{
    for (size_t i = 0; i < VALUES; i++)
        tile[i] = 6 * uniform(&seed) - 3;
}

static const struct formula *operand_for(struct world *world, enum operation_id id, size_t k,
                                         bool wide)
{
    static const char *const texts[2][MOST_OPERANDS] = {{"x", "y", "v[1]"}, {"v", "M[1]", "M[2]"}};
    if (id == OP_SMALL_POWER && k == 1)
        return world_formula(world, wide ? "-3" : "2.5");
    bool chooses = k == 0 && (id == OP_IF || id == OP_LOG_SIGNED_SUM);
    return world_formula(world, chooses ? (wide ? "v > 0" : "x > 0") : texts[wide][k]);
}

/* With each mix of numbers and vectors, and under a function, so that the adjoint varies. */
START_TEST(every_operation_has_its_derivative)
{
    const struct operation *row = &operations[_i];
    bool flat = row->condition || row->flat == (1U << row->arity) - 1;
    ck_assert_msg(flat != (row->derivative != NULL), "'%s' needs a derivative", row->name);
    struct world world;
    world_start(&world, NULL);
    double tile[VALUES];
    fill_tile(tile, 1);
    for (size_t i = 0; i < VALUES; i++) /* some draws lie in every domain */
        tile[i] = i % DRAWS < 8 ? (tile[i] + 3) / 6 : tile[i];
    for (unsigned wide = 0; wide < 1U << row->arity; wide++) {
        const struct formula *operands[MOST_OPERANDS] = {0};
        for (size_t k = 0; k < row->arity; k++)
            operands[k] = operand_for(&world, _i, k, wide >> k & 1);
        const struct formula *node = apply_map(world.scope.graph, _i, operands, &world.error);
        const struct formula *term = APPLY(world.scope.graph, OP_ATAN, &world.error, node);
        size_t compared = compare(&world, row->name, node, tile, ZEROS_ARE_EXACT) +
                          compare(&world, row->name, term, tile, ZEROS_ARE_EXACT);
        ck_assert_msg(flat ? compared == 0 : compared > 0, "'%s': %zu", row->name, compared);
    }
    arena_free(&world.arena);
}

static const char *const STRUCTURES[] = {
    "sum(v) * sum(x * c) + sum(M + y)^2",
    "prod(v) + prod(M * x) + prod([x, 0 * y, v[1]] + [0, y > 0, 0])",
    "log(prod(v^2)) + prod(v * (v > 0))",
    "min(v) * max(M) + max([x, x, y])",
    "norm(v) * norm(M)",
    "log_sum_exp(v * x) * softmax(v)",
    "c * cumsum(v)^2 + cumsum(x * v)",
    "sin(join(x, v, M, y, 1)) * linspace(x, y, 12)",
    "sin([v, M[1], c]) * x",
    "v[1] * v[2] + sum(v[2:3]^2) + sum(v[1:2]) + M[2][3] * M[1][1] + sum(M[1:2]^2)",
    "v[[3, 1, 1, 3]]^2 * [1, 2, 3, 4] * x + v[[2, 2, 2, 2]]",
    "sin(M[[2, 2, 1]] * y)",
    "v[1 + (x > 0) + (y > 0)]^2 + sum(sin(M[1 + (x > y)]))",
    "sum(M[1 + (v > 0)]^2) + sum(c * v[1 + (M[1] > 0)])",
    "sin(dot(M, v)) + dot(M, c)^2 + dot([c, c], v)",
    "sin(dot([x, y], M)) * dot([x, y], [c, c^2])",
    "sin(dot(M, transpose(M))) * [[1, 2], [3, 4]] + dot(M, [[1, 2], [3, 4], [5, 7]])^2",
    "sin(dot([[1, 2], [3, 4]], M)) + x * dot(v, v)",
    "sum([x]^2 * [y]) + sum(dot([v], M[1])) + sum([[x]] * y)",
    "sort(v) * c + sort([x, x, y])^2 * c",
    "interp(v, [-3, -1, 0, 3], [1, -2, 3, 0])^2",
    "interp(v, [-9, x / 2, 2 + y / 9, 9], join(M[1], y)) * c",
    "sin(cholesky([[9, x, 1], [x, 8 + v[1], y], [1, y, 9 + v[2]]]))",
    "if(x > 0, sqrt(x), 0) + if(v > 0, sqrt(v) * y, log(-v))",
    "if(v > 1, sqrt(v[1] - 1) * v, y)",
    "if(x > 0, sqrt(x), y) + if(x > 1, sqrt(x)^3, y)",
    "if(x > 0, if(sqrt(x) > 1, log(sqrt(x) - 1), 0), y)",
    "sqrt(v)[2] + sum(sqrt(M[1])[[1, 3]]) + if(x > 0, sum(cumsum(sqrt(x * c))), 0)",
    "max(sqrt(max(x, 0)), y) + (0 * c + [0, 1, 2])^(y + 4) + abs(x) * x + abs(y)^3",
    "c * log(inv_logit(v)) + (40 - c) * log(1 - inv_logit(v)) + inv_logit(x)",
    "(x * x * x * x * x * x * y * y * sin(x) * sin(y) * cos(x) * cos(y) * exp(x) * exp(y) * v)^2",
};

START_TEST(every_kind_of_node_has_its_derivative)
{
    struct world world;
    world_start(&world, NULL);
    double tile[VALUES];
    fill_tile(tile, 2);
    const char *text = STRUCTURES[_i];
    const struct formula *term = world_formula(&world, text);
    ck_assert_msg(compare(&world, text, term, tile, ZEROS_ARE_EXACT) > DRAWS / 4, "%s", text);
    arena_free(&world.arena);
}

static size_t random_slopes;

static void check_random(struct trial *trial, uint64_t *state)
{
    (void)state;
    struct world *world = &trial->world;
    /* On a large value, the steps of a rounding look like a slope. */
    double values[DRAWS];
    run_at(world_machine(world, trial->formula, DRAWS), trial->tile, values);
    for (size_t i = 0; i < VALUES; i++)
        trial->tile[i] = fabs(values[i % DRAWS]) > 1e6 ? NAN : trial->tile[i];
    const struct formula *forms[] = {
        trial->formula, formula_logarithm(world->scope.graph, trial->formula, &world->error)};
    for (size_t k = 0; k < COUNT_OF(forms); k++)
        random_slopes += compare(world, trial->text, forms[k], trial->tile, ZEROS_MAY_BE_ROUNDED);
}

START_TEST(random_formulas_agree_with_differences)
{
    for_each_trial(5, check_random);
    ck_assert_uint_gt(random_slopes, 100000);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_operation_has_its_derivative, 0, OP_COUNT);
    tcase_add_loop_test(tests, every_kind_of_node_has_its_derivative, 0, COUNT_OF(STRUCTURES));
    tcase_add_test(tests, random_formulas_agree_with_differences);
}
