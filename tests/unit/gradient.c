/* Gradients against finite differences and known values. Nothing here is statistical. */
#include "formula/gradient.h"
#include "formula/apply.h"
#include "formula/logarithm.h"
#include "formula/plan.h"
#include "formula/structure.h"
#include "simd/lines.h"
#include "support/random_formula.h"
#include "support/suite.h"

#include <math.h>
#include <stdio.h>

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
    "sum(v) * sum(x * c) + sum(M + y)^2 * sign(x)",
    "prod(v) + prod(M * x) + prod([x, 0 * y, v[1]] + [0, y > 0, 0])",
    "log(prod(v^2)) + prod(v * (v > 0))",
    "min(v) * max(M) + max([x, x, y])",
    "norm(v) * norm(M) + average(M)^2 * length(v)",
    "log_sum_exp(v * x) * softmax(v)",
    "c * cumsum(v)^2 + cumsum(x * v)",
    "sin(join(x, v, M, y, 1)) * linspace(x, y, 12)",
    "sin([v, M[1], c]) * x",
    "v[1] * v[2] + sum(v[2:3]^2) + sum(v[1:2]) + M[2][3] * M[1][1] + sum(M[1:2]^2)",
    "v[[3, 1, 1, 3]]^2 * [1, 2, 3, 4] * x + v[[2, 2, 2, 2]]",
    "sin(M[[2, 2, 1]] * y)",
    "exp(v[[3, 1, 1, 3]] * M[1][[3, 1, 1, 3]] + x) + sqrt(v[[1, 1, 2, 1]]) * M[2][[3, 1, 1, 3]]",
    "((x - v) + y)^2 * ((v - x) - y) * (y + (v + x)) * ((v - x) + y) * ((v + x) - y)",
    "v[1 + (x > 0) + (y > 0)]^2 + sum(sin(M[1 + (x > y)]))",
    "sum(M[1 + (v > 0)]^2) + sum(c * v[1 + (M[1] > 0)])",
    "sin(dot(M, v)) + dot(M, c)^2 + dot([c, c], v)",
    "sin(dot([x, y], M)) * dot([x, y], [c, c^2])",
    "sin(dot(M, transpose(M))) * [[1, 2], [3, 4]] + dot(M, [[1, 2], [3, 4], [5, 7]])^2",
    "sin(dot([[1, 2], [3, 4]], M)) + x * dot(v, v)",
    "sum([x]^2 * [y]) + sum(dot([v], M[1])) + sum([[x]] * y)",
    "sum(dot([[x, y], [y, 2]], v[1:2]) * join(v, x)[3:4]) + norm([x, y]) * min([x, y, v[1]])",
    "if([x, y, 1] > 0, sqrt([x, y, 2]), v) * dot([x, 0], M) * log_sum_exp([x, y, 1])",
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

/* Operations have their own test, and the functions of a law are tested with the laws. */
START_TEST(every_function_has_a_row)
{
    const char *form, *help;
    for (size_t i = 0; formula_builtin_at(i, &form, &help); i++) {
        char name[32];
        size_t length = strcspn(form, "(");
        snprintf(name, sizeof name, "%.*s", (int)length, form);
        bool found = operation_find(name) != OP_COUNT || strstr(form, "(law");
        for (size_t k = 0; k < COUNT_OF(STRUCTURES); k++)
            for (const char *at = STRUCTURES[k]; (at = strstr(at, name)); at++)
                found |= at[length] == '(' && (at == STRUCTURES[k] || strchr(" ([", at[-1]));
        ck_assert_msg(found, "%s needs a row in STRUCTURES", form);
    }
}

/* Only a gradient has scatters. */
START_TEST(gradients_have_gradients)
{
    const char *text = "sum(M[1 + (v > 0)]^3) * v[1] + sum(sin(v[2:3])) + sum(v[[3, 1, 1, 3]]^3)";
    struct world world;
    world_start(&world, NULL);
    double tile[VALUES];
    fill_tile(tile, 2);
    const struct formula *gradient = whole_gradient(&world, world_formula(&world, text));
    const struct formula *term = formula_unary(world.scope.graph, "atan", gradient, &world.error);
    ck_assert_uint_gt(compare(&world, text, term, tile, ZEROS_ARE_EXACT), DRAWS);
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

/* -- Known values ------------------------------------------------------------------------------ */

static double slope_at(struct world *world, const struct formula *term, double x, double y)
{
    double draw[WORLD_COLUMNS] = {x, y};
    const struct formula *slope =
        gradient_of(world, term, (struct formula_list){1, world->inputs}).items[0];
    return *world_run(world, slope, 1, draw);
}

/* Each is the derivative in x of the formula, or of its logarithm as that is rewritten. */
static const struct {
    const char *text;
    bool in_logs;
    double x, y, slope;
} SLOPES[] = {
    {"1 + exp(x)", true, -700, 0, 9.85967654375977e-305},
    {"1 + exp(x)", true, 1e300, 0, 1},
    {"inv_logit(x)", true, -1e4, 0, 1},
    {"inv_logit(x)", true, 50, 0, 1.9287498479639178e-22},
    {"1 - inv_logit(x)", true, 1e4, 0, -1},
    {"exp(x) + exp(y)", true, -1e3, -400, 2.6503965530043108e-261},
    {"exp(y) + exp(x)", true, -1e3, -400, 2.6503965530043108e-261},
    {"exp(y) + exp(x)", true, 1e4, -INFINITY, 1},
    {"exp(y + x) + exp(y - x) + exp(2 * x)", true, 3, -INFINITY, 2},
    {"exp(x) - exp(y)", true, 1e4, 0, 1},
    {"exp(y) - exp(x)", true, 0, 100, -3.720075976020836e-44},
    {"erfc(x)", true, 1e9, 0, -2e9},
    {"erfc(x)", true, -6, 0, -1.3086506196246325e-16},
    {"cosh(x)", true, -1e4, 0, -1},
    {"exp(-x^2) * (x < 1)", true, 2, 0, -4},
    {"log((1 + x^2) * (x < 1))", false, 2, 0, 0.8},
    {"log(x * y * (x < 1) * sin(y) * (y < 1) * cos(y) * y * 2 * (y + 1))", false, 2, 3, 0.5},
    {"log(inv_logit(x)) + 3 * log(1 - inv_logit(x))", false, -1e4, 0, 1},
    {"log(inv_logit(x)) + 3 * log(1 - inv_logit(x))", false, 1e4, 0, -3},
    {"inv_logit(x)", false, -1e4, 0, 0},
    {"log(exp(x))", false, -1e4, 0, 1},
    {"tanh(x)", false, 30, 0, 3.502604305078608e-26},
    {"expm1(x)", false, -100, 0, 3.720075976020836e-44},
    {"lgamma(x)", false, 1e-200, 0, -1e200},
    {"hypot(x, y) + abs(x)^2.3 + y^(x + 1)", false, 0, 0, 0},
    {"max([x, x, x]) + min(x, x)", false, 1, 0, 2},
};

START_TEST(slopes_hold_in_tails_and_past_walls)
{
    struct world world;
    world_start(&world, NULL);
    const struct formula *term = world_formula(&world, SLOPES[_i].text);
    if (SLOPES[_i].in_logs)
        term = formula_logarithm(world.scope.graph, term, &world.error);
    double found = slope_at(&world, term, SLOPES[_i].x, SLOPES[_i].y);
    ck_assert_msg(fabs(found - SLOPES[_i].slope) <= 1e-13 * fabs(SLOPES[_i].slope), "%s: %.17g",
                  SLOPES[_i].text, found);
    arena_free(&world.arena);
}

/* The program is given only the inner node. */
START_TEST(inner_nodes_have_total_derivatives)
{
    struct world world;
    world_start(&world, NULL);
    const struct formula *by[] = {world_formula(&world, "exp(x / 2)"), world.inputs[0]};
    const struct formula *term = world_formula(&world, "log(exp(x / 2)) + 3 / exp(x / 2)");
    struct formula_list gradients = gradient_of(&world, term, (struct formula_list){2, by});
    const struct formula_program *program =
        formula_compile((struct formula_list){1, by}, gradients, &world.arena, &world.error);
    ASSERT_OK(program, world.error);
    struct formula_machine *machine = formula_machine_new(program, 1, &world.arena, &world.error);
    const double *given[] = {&(double){2}};
    ASSERT_OK(formula_run(machine, tile_of(1, given), 0, 2, &world.error), world.error);
    ck_assert_double_eq(*formula_outputs(machine)[0], -0.25);
    ck_assert_double_eq(*formula_outputs(machine)[1], -0.25);
    arena_free(&world.arena);
}

/* -- Calls ------------------------------------------------------------------------------------- */

static size_t runs;

/* a log(b) for a vector a and a number b. */
static bool run_weighted_log(void *work, struct tile tile, double *out, struct error *error)
{
    (void)work, (void)error;
    runs += tile.quiet;
    for (size_t i = 0; i < 3 * (size_t)tile.n; i++)
        out[i] = tile.arguments[0][i] * log(tile.arguments[1][i % tile.n]);
    return true;
}

static const struct formula *weighted_log(struct world *world,
                                          const struct formula_function *function, const char *b)
{
    const struct formula *operands[] = {world->inputs[2], world_formula(world, b)};
    return formula_call(world->scope.graph, function, shape_vector(3),
                        (struct formula_list){2, operands}, &world->error);
}

START_TEST(calls_without_a_rule_are_differenced)
{
    struct formula_function function = {
        .elementwise = _i, .work = 1000, .start = formula_start_stateless, .run = run_weighted_log};
    struct world world;
    world_start(&world, NULL);
    double tile[VALUES];
    fill_tile(tile, 3);
    const struct formula *call = weighted_log(&world, &function, "x^2 + 1");
    const struct formula *term = formula_unary(world.scope.graph, "sin", call, &world.error);
    ck_assert_uint_gt(compare(&world, "a call", term, tile, ZEROS_ARE_EXACT), 3 * (size_t)DRAWS);

    const struct formula *gradient = whole_gradient(&world, call);
    runs = 0;
    world_run(&world, gradient, DRAWS, tile);
    ck_assert_uint_eq(runs, function.elementwise ? 2 + 2 : 2 * 3 + 2);
    ck_assert_double_eq_tol(formula_program_work(world_compile(&world, gradient)) / 3000,
                            (double)runs, 0.1);
    arena_free(&world.arena);
}

/* x on [0, 1] alone. */
static bool run_on_unit(void *work, struct tile tile, double *out, struct error *error)
{
    (void)work, (void)error;
    double x = *tile.arguments[0];
    *out = x < 0 ? -INFINITY : x > 1 ? NAN : x;
    return true;
}

static bool run_log(void *work, struct tile tile, double *out, struct error *error)
{
    (void)work, (void)error;
    *out = log(*tile.arguments[0]);
    return true;
}

START_TEST(differences_suit_sizes_and_edges)
{
    struct formula_function on_unit = {.start = formula_start_stateless, .run = run_on_unit};
    struct formula_function logarithm = {.start = formula_start_stateless, .run = run_log};
    struct world world;
    world_start(&world, NULL);
    struct formula_list x = {1, world.inputs};
    const struct formula *call =
        formula_call(world.scope.graph, &on_unit, SHAPE_SCALAR, x, &world.error);
    ck_assert_double_eq_tol(slope_at(&world, call, 0, 0), 1, 1e-9);
    ck_assert_double_eq_tol(slope_at(&world, call, 1, 0), 1, 1e-9);
    call = formula_call(world.scope.graph, &logarithm, SHAPE_SCALAR, x, &world.error);
    for (int power = -200; power <= 200; power++)
        ck_assert_double_eq_tol(ldexp(slope_at(&world, call, ldexp(1, power), 0), power), 1, 1e-4);
    arena_free(&world.arena);
}

static const struct formula *expand_weighted_log(const struct formula_function *function,
                                                 struct formula_graph *graph,
                                                 struct formula_list operands, struct error *error)
{
    (void)function;
    return formula_binary(graph, operands.items[0], "*",
                          formula_unary(graph, "log", operands.items[1], error), error);
}

START_TEST(expanded_calls_are_never_run)
{
    struct formula_function function = {
        .start = formula_start_stateless, .run = run_weighted_log, .expand = expand_weighted_log};
    struct world world;
    world_start(&world, NULL);
    double tile[VALUES];
    fill_tile(tile, 3);
    const struct formula *call = weighted_log(&world, &function, "(x^2 + 1) / 3");
    const struct formula *term = formula_unary(world.scope.graph, "sin", call, &world.error);
    ck_assert_uint_gt(compare(&world, "a call", term, tile, ZEROS_ARE_EXACT), 3 * (size_t)DRAWS);
    const struct formula_plan *plan = &world_compile(&world, whole_gradient(&world, term))->plan;
    for (size_t i = 0; i < plan->count; i++)
        ck_assert(plan->steps[i].kind != STEP_CALL);
    arena_free(&world.arena);
}

/* -- Costs ------------------------------------------------------------------------------------- */

enum { ROWS = 100 };

/* Puts vectors of ROWS in place of D, E and F, which are data, and of h, which varies. */
static const struct formula *with_rows(struct world *world, const char *text)
{
    static const char names[] = "DEFh";
    static const char *const values[] = {
        "(2 + sin(linspace(1, 900, 100)))", "cos(linspace(1, 700, 100))",
        "(sin(linspace(1, 500, 100)) > 0)", "sin(x + linspace(1, 9, 100))"};
    const char *whole = "";
    for (; *text; text++) {
        const char *name = strchr(names, *text);
        whole =
            name ? arena_format(&world->arena, &world->error, "%s%s", whole, values[name - names])
                 : arena_format(&world->arena, &world->error, "%s%c", whole, *text);
    }
    return world_formula(world, whole);
}

/* The operations on rows, and of those the divisions and the functions, from h and the inputs. */
static const struct {
    const char *text;
    size_t operations, slow;
} COSTS[] = {
    {"-((D - h) / y)^2 / 2 - log(y)", 4, 0},
    {"-((D - v[1] - v[2] * E - dot(v, [E, F, D * E])) / y)^2 / 2 - log(y)", 0, 0},
    {"-(D - v[1 + F + (E > 0)] * E)^2 * y", 0, 0},
    {"-(D - v[1 + F] - (y * v)[1 + F] * E - [y, v[1]][1 + (E > 0)] - y * F)^2 * D", 0, 0},
    {"-(D * v[1 + F] + E * sin(v)[1 + F])^2", 0, 0},
    {"-(D - sin(v[1] * linspace(1, 2, 12))[floor(5 * D - 4)] - y * E)^2", 0, 0},
    {"-(E - v[1] * F - y)^2 / (2 * D^2)", 0, 0},
    {"-(D / exp(h / 2))^2 / 2 - log(exp(h / 2))", 5, 1},
    {"-((D - y) / sqrt(h))^2 / 2 - log(sqrt(h))", 9, 1},
    {"D * log(exp(h)) - exp(h)", 3, 1},
    {"F * exp(v[1 + F]) * h", 4, 0},
    {"F * h - log1p(exp(h))", 5, 2},
    {"F * log(inv_logit(h)) + (1 - F) * log(1 - inv_logit(h))", 8, 2},
    {"log(y * exp(-(D - v[1])^2 / v[2]) + (1 - y) * exp(-(D - v[3])^2))", 22, 2},
};

START_TEST(likelihoods_take_few_passes)
{
    struct world world;
    world_start(&world, NULL);
    const struct formula *term = with_rows(&world, COSTS[_i].text);
    if (strstr(COSTS[_i].text, "log1p") || strstr(COSTS[_i].text, "log(y *"))
        term = formula_stabilize(world.scope.graph, term, &world.error);
    double tile[VALUES];
    fill_tile(tile, 4);
    for (size_t i = 0; i < VALUES; i++)
        tile[i] = (tile[i] + 3.5) / 7;
    const struct formula *given[] = {with_rows(&world, "h"), world.inputs[1], world.inputs[2]};
    struct formula_list by = {COUNT_OF(given), given};
    const struct formula_program *program =
        formula_compile(by, gradient_of(&world, term, by), &world.arena, &world.error);
    ASSERT_OK(program, world.error);
    size_t operations_on_rows = 0, slow = 0;
    for (size_t i = 0; i < program->plan.count; i++) {
        const struct step *step = &program->plan.steps[i];
        const struct formula *node = step->node;
        bool reduces = node->kind == NODE_REDUCE && node_width(node->operands[0]) == ROWS;
        if (node->values || step->kind == STEP_GIVEN || (node_width(node) != ROWS && !reduces))
            continue;
        operations_on_rows++;
        slow += node->kind != NODE_REDUCE && node->operation >= OP_DIVIDE;
    }
    ck_assert_msg(operations_on_rows <= COSTS[_i].operations && slow <= COSTS[_i].slow,
                  "%s: %zu, %zu", COSTS[_i].text, operations_on_rows, slow);
    if (!strstr(COSTS[_i].text, "sqrt"))
        ck_assert_uint_gt(compare(&world, COSTS[_i].text, term, tile, ZEROS_ARE_EXACT), DRAWS / 2);
    arena_free(&world.arena);
}

/* The normal equations would lose all the digits of the residuals here. */
START_TEST(condensed_squares_keep_their_digits)
{
    struct world world;
    world_start(&world, NULL);
    const struct formula *term = with_rows(&world, "x * (1e9 * D + 1 - y * D)^2");
    ck_assert_double_eq_tol(slope_at(&world, term, 1, 1e9), ROWS, 1e-3);
    arena_free(&world.arena);
}

/* -- Unrolled processes ------------------------------------------------------------------------ */

enum { PROCESS_STEPS = 12 };

/* As chains run it: in blocks, and on whole lines of draws, which makes it scalar code. */
static void check_in_lines(struct world *world, const struct formula *slopes, const double *tile)
{
    size_t n = DRAWS - DRAWS % LINE_LANES;
    double lines[VALUES];
    for (size_t i = 0; i < WORLD_COLUMNS * n; i++)
        lines[i] = tile[i / n * DRAWS + i % n];
    const struct formula_program *program = formula_compile_in_blocks(
        (struct formula_list){WORLD_INPUTS, world->inputs}, (struct formula_list){1, &slopes},
        (struct formula_list){0}, &world->arena, &world->error);
    ASSERT_OK(program, world->error);
    struct formula_machine *machine = formula_machine_new(program, n, &world->arena, &world->error);
    const double *given[WORLD_INPUTS];
    world_split(n, lines, given);
    ASSERT_OK(formula_run(machine, tile_quiet(n, given), 0, 1, &world->error), world->error);
    const double *found = formula_outputs(machine)[0];
    const double *expected = world_run(world, slopes, n, lines);
    for (size_t i = 0; i < WORLD_COLUMNS * n; i++)
        ck_assert(found[i] == expected[i] || (isnan(found[i]) && isnan(expected[i])));
}

/* The term is the sum of the squares of the history. */
static void check_process(struct world *world, const char *text, struct formula_list states)
{
    struct formula_graph *graph = world->scope.graph;
    const struct formula *history = formula_stack(graph, states, &world->error);
    const struct formula *term = APPLY(graph, OP_MULTIPLY, &world->error, history, history);
    double tile[VALUES];
    fill_tile(tile, 6);
    for (size_t i = 0; i < VALUES; i++)
        tile[i] = (tile[i] + 3.5) / 7;
    ck_assert_msg(compare(world, text, term, tile, ZEROS_ARE_EXACT) > DRAWS / 2, "%s", text);
    check_in_lines(world, whole_gradient(world, term), tile);
}

/* The state stays between 0 and 1, and is each operand in turn. */
START_TEST(every_operation_has_its_derivative_in_a_process)
{
    const struct operation *row = &operations[_i];
    struct world world;
    world_start(&world, NULL);
    struct formula_graph *graph = world.scope.graph;
    struct error *error = &world.error;
    const struct formula *states[PROCESS_STEPS] = {world_formula(&world, "M[1][1]")};
    for (size_t t = 1; t < PROCESS_STEPS; t++) {
        const struct formula *operands[MOST_OPERANDS] = {0};
        for (size_t k = 0; k < row->arity; k++) {
            operands[k] = operand_for(&world, _i, k, false);
            if (k == t % MOST_OPERANDS && !operands[k]->values && !operands[k]->condition)
                operands[k] = states[t - 1];
        }
        const struct formula *sum =
            APPLY(graph, OP_ADD, error, apply_map(graph, _i, operands, error), states[t - 1]);
        states[t] = formula_unary(graph, "inv_logit", APPLY(graph, OP_ATAN, error, sum), error);
    }
    check_process(&world, row->name, (struct formula_list){PROCESS_STEPS, states});
    arena_free(&world.arena);
}

struct step_names {
    struct formula_scope outer;
    const struct formula *state, *datum;
};

static bool find_in_step(void *context, const struct syntax *name, const struct formula **found,
                         struct error *error)
{
    const struct step_names *names = context;
    if (strcmp(name->name, "s") != 0 && strcmp(name->name, "d") != 0)
        return names->outer.name(names->outer.context, name, found, error);
    *found = *name->name == 's' ? names->state : names->datum;
    return true;
}

/* The start and the step. There, s is the last state and d is a datum that is often 0 or 1. */
static const char *const PROCESSES[][2] = {
    {"0.25", "y^2 + x^2 * (d - v[1])^2 + s / 2"},
    {"v[1]", "y + x * (s - y) + v[2] / sqrt(1 + d * s^2)"},
    {"0", "d * x - (sin(s) * s - y * d) / (2 + s^2)"},
    {"y", "if(d > 0, s / 2, x)"},
    {"[0.5, 0.5]", "softmax(log(dot(s, [[x, 1 - x], [y, 1 - y]])) - (d - v[1:2])^2)"},
    {"[0, 0]", "[log_sum_exp(s + [x, y]), log_sum_exp(s - [y, x])] - (d - v[1:2])^2"},
    {"v", "dot([M[1], M[2], v], s) / sum(s) + d"},
};

START_TEST(processes_have_their_derivatives)
{
    struct world world;
    world_start(&world, NULL);
    struct step_names names = {world.scope, .state = world_formula(&world, PROCESSES[_i][0])};
    world.scope.context = &names;
    world.scope.name = find_in_step;
    const struct formula *states[PROCESS_STEPS];
    for (size_t t = 0; t < PROCESS_STEPS; t++) {
        names.datum = formula_number(world.scope.graph, (double)(t * t % 7) / 2, &world.error);
        names.state = states[t] = world_formula(&world, PROCESSES[_i][1]);
    }
    check_process(&world, PROCESSES[_i][1], (struct formula_list){PROCESS_STEPS, states});
    arena_free(&world.arena);
}

/* s <- x s + z[t]^2, and its square is a term. Each step reads its own slice of one vector. */
START_TEST(long_recurrences_take_linear_work)
{
    enum { STEPS = 30000 };
    struct world world;
    world_start(&world, NULL);
    struct formula_graph *graph = world.scope.graph;
    struct error *error = &world.error;
    const struct formula *given[] = {world.inputs[0],
                                     formula_input(graph, "z", 9, shape_vector(STEPS), error)};
    const struct formula *state = formula_number(graph, 0, error);
    struct formula_list states = {0};
    for (size_t t = 0; t < STEPS; t++) {
        const struct formula *z = formula_slice(graph, NULL, given[1], t, SHAPE_SCALAR, error);
        state = APPLY(graph, OP_ADD, error, APPLY(graph, OP_MULTIPLY, error, given[0], state),
                      APPLY(graph, OP_MULTIPLY, error, z, z));
        ck_assert(formula_list_add(&states, state, &world.arena, error));
    }
    const struct formula *history = formula_stack(graph, states, error);
    struct formula_list by = {2, given};
    const struct formula_program *program = formula_compile(
        by, gradient_of(&world, APPLY(graph, OP_MULTIPLY, error, history, history), by),
        &world.arena, error);
    ASSERT_OK(program, *error);
    ck_assert_double_le(formula_program_work(program), 16 * STEPS);
    ck_assert_uint_le(formula_program_width(program), 8 * (size_t)STEPS);

    /* With z = 1 and x = 1/2, a state is soon 2, and its adjoint 8. */
    struct formula_machine *machine = formula_machine_new(program, 1, &world.arena, error);
    const double *values[] = {&(double){0.5},
                              formula_filled(graph, given[1]->shape, 1, error)->values};
    ASSERT_OK(formula_run(machine, tile_of(1, values), 0, 2, error), *error);
    ck_assert_double_eq_tol(*formula_outputs(machine)[0] / STEPS, 16, 0.01);
    ck_assert_double_eq_tol(formula_outputs(machine)[1][STEPS / 2], 16, 1e-12);
    arena_free(&world.arena);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_operation_has_its_derivative, 0, OP_COUNT);
    tcase_add_loop_test(tests, every_kind_of_node_has_its_derivative, 0, COUNT_OF(STRUCTURES));
    tcase_add_test(tests, every_function_has_a_row);
    tcase_add_test(tests, gradients_have_gradients);
    tcase_add_test(tests, random_formulas_agree_with_differences);
    tcase_add_loop_test(tests, slopes_hold_in_tails_and_past_walls, 0, COUNT_OF(SLOPES));
    tcase_add_test(tests, inner_nodes_have_total_derivatives);
    tcase_add_loop_test(tests, calls_without_a_rule_are_differenced, 0, 2);
    tcase_add_test(tests, expanded_calls_are_never_run);
    tcase_add_test(tests, differences_suit_sizes_and_edges);
    tcase_add_loop_test(tests, likelihoods_take_few_passes, 0, COUNT_OF(COSTS));
    tcase_add_test(tests, condensed_squares_keep_their_digits);
    tcase_add_loop_test(tests, every_operation_has_its_derivative_in_a_process, 0, OP_COUNT);
    tcase_add_loop_test(tests, processes_have_their_derivatives, 0, COUNT_OF(PROCESSES));
    tcase_add_test(tests, long_recurrences_take_linear_work);
}
