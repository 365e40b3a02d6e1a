/* Seeded random programs over rows give the same bits in blocks as whole: no false alarms. */
#include "formula/call.h"
#include "formula/node.h"
#include "formula/subprogram.h"
#include "simd/array.h"
#include "support/formula.h"
#include "support/suite.h"

enum { PROGRAMS = 150, LINES = 45, OUTPUTS = 5, PREDICTORS = 7, GROUPS = 131 };

/* A line may name any earlier value: S is a number, B has an element for each predictor, G for
 * each group, and R for each row. c, g, order, X and T are constants. */
enum { KINDS = 4 };
static const char kinds[] = "SBGR";

/* clang-format off */
static const char *const lines[] = {
    "R + R", "R - c", "S * R + R", "S * c + R", "R - R * S", "(R - c)^2", "(c - R) / S", "c + S",
    "sin(R)", "1 / (1 + exp(R))", "if(R > c, R, S)", "max(R, 0)", "atan2(R, S)", "mod(c, R)",
    "dot(X, B)", "dot(B, T)", "dot(R, X)", "dot(T, R)", "G[g]", "R[order]", "scatter(R)",
    "sum(R)", "dot(R, R)", "dot(c, R)", "sum(R * S)", "weigh(R, S)", "max(R)", "R[2]", "cumsum(R)",
    "join(S, R[2:length(c)])", "sin(B) * S", "G * S + G", "tanh(G)", "sum(G)", "cos(S) + B[3]",
    "S * S + S", "(S - 2) / S - G[5]", "exp(-(S - B[7])^2)", "if(S < S, S * S * S, min(S, 0.5))",
    "[S, S, 1, S, B[2], S, S]", "join(sin(B[2:4]) * [1, 2, 3] + S, B[1:4])", "place(S)",
};
/* clang-format on */

struct trial {
    struct world world;
    uint64_t state;
    size_t rows;
    struct formula_list values[KINDS]; /* the first of each is an input */
    const struct formula *inputs[KINDS];
    const struct formula *c, *g, *order, *X, *T;
    struct formula_function weigh;
};

/* The high bits of Knuth's MMIX generator. */
static double uniform(struct trial *trial)
{
    trial->state = trial->state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (double)(trial->state >> 11) * 0x1p-53;
}

static size_t below(struct trial *trial, size_t count)
{
    return (size_t)(uniform(trial) * (double)count);
}

/* Indices up to `most`, or reals if that is 0. */
static double *random_values(struct trial *trial, size_t count, size_t most)
{
    double *values = ARENA_NEW(&trial->world.arena, double, count, &trial->world.error);
    for (size_t i = 0; i < count; i++)
        values[i] = most ? (double)below(trial, most) + 1 : 2 * uniform(trial) - 1;
    return values;
}

static const struct formula *random_constant(struct trial *trial, struct shape shape, size_t most)
{
    return formula_constant(trial->world.scope.graph, shape,
                            random_values(trial, shape_width(shape), most), &trial->world.error);
}

/* Mostly a late one, so that chains grow long. */
static const struct formula *any_value(struct trial *trial, size_t kind)
{
    struct formula_list values = trial->values[kind];
    return values.items[values.count - 1 - below(trial, 1 + below(trial, values.count))];
}

static bool find_name(void *context, const struct syntax *name, const struct formula **found,
                      struct error *error)
{
    (void)error;
    struct trial *trial = context;
    const char *constants = "cgoXT";
    const struct formula *formulas[] = {trial->c, trial->g, trial->order, trial->X, trial->T};
    const char *kind = strchr(kinds, *name->name);
    *found = kind ? any_value(trial, (size_t)(kind - kinds))
                  : formulas[strchr(constants, *name->name) - constants];
    return true;
}

/* weigh(r, s) is the sum of i r[i] + s. */
static bool add_weighed(void *work, struct tile tile, struct row_range rows, double *out,
                        struct error *error)
{
    (void)work, (void)error;
    for (size_t j = 0; j < rows.count; j++)
        for (size_t i = 0; i < tile.n; i++)
            out[i] +=
                (double)(rows.first + j) * tile.arguments[0][j * tile.n + i] + tile.arguments[1][i];
    return true;
}

static bool weigh(void *work, struct tile tile, double *out, struct error *error)
{
    const struct formula_function *function = work;
    array_fill(tile.n, 0, out);
    return add_weighed(work, tile, (struct row_range){0, function->rows}, out, error);
}

static bool find_call(void *context, const struct syntax *call, const struct formula **found,
                      struct error *error)
{
    struct trial *trial = context;
    struct formula_graph *graph = trial->world.scope.graph;
    const struct formula *operands[] = {any_value(trial, KINDS - 1), trial->g};
    if (strcmp(call->name, "scatter") == 0) {
        struct formula scatter = {NODE_SCATTER, .shape = shape_vector(GROUPS), .count = 2,
                                  .operands = operands};
        *found = graph_add(graph, scatter, error);
    } else if (strcmp(call->name, "place") == 0) {
        const struct formula *pairs[] = {
            any_value(trial, 0),
            formula_number(graph, 3, error),
            world_formula(&trial->world, "B[2:5]"),
            world_formula(&trial->world, "[6, 2]"),
        };
        struct formula scatter = {NODE_SCATTER, .shape = shape_vector(PREDICTORS), .count = 4,
                                  .operands = pairs};
        *found = graph_add(graph, scatter, error);
    } else if (strcmp(call->name, "weigh") == 0) {
        operands[1] = any_value(trial, 0);
        *found = formula_call(graph, &trial->weigh, SHAPE_SCALAR,
                              (struct formula_list){2, operands}, error);
    }
    return true;
}

static void add_value(struct trial *trial, const struct formula *value)
{
    size_t kind = 0;
    while (node_width(value) != node_width(trial->inputs[kind]))
        kind++;
    formula_list_add(&trial->values[kind], value, &trial->world.arena, &trial->world.error);
}

static void start_trial(struct trial *trial, uint64_t seed, size_t rows)
{
    *trial = (struct trial){.state = seed, .rows = rows};
    struct world *world = &trial->world;
    world_start(world, NULL);
    world->scope = (struct formula_scope){world->scope.graph, .context = trial, .name = find_name,
                                          .call = find_call};
    const struct shape shapes[] = {SHAPE_SCALAR, shape_vector(PREDICTORS), shape_vector(GROUPS),
                                   shape_vector(rows)};
    for (size_t k = 0; k < KINDS; k++) {
        trial->inputs[k] = formula_input(world->scope.graph, "input", k, shapes[k], &world->error);
        add_value(trial, trial->inputs[k]);
    }
    trial->c = random_constant(trial, shape_vector(rows), 0);
    trial->g = random_constant(trial, shape_vector(rows), GROUPS);
    trial->order = random_constant(trial, shape_vector(rows), rows);
    trial->X = random_constant(trial, shape_matrix(rows, PREDICTORS), 0);
    trial->T = random_constant(trial, shape_matrix(PREDICTORS, rows), 0);
    trial->weigh = (struct formula_function){
        .start = formula_start_stateless, .run = weigh, .rows = rows, .add_rows = add_weighed};
}

static const struct formula_program *in_blocks(struct trial *trial, struct formula_list outputs,
                                               struct formula_list whole)
{
    struct world *world = &trial->world;
    const struct formula_program *program = formula_compile_in_blocks(
        (struct formula_list){KINDS, trial->inputs}, outputs, whole, &world->arena, &world->error);
    ASSERT_OK(program, world->error);
    return program;
}

static const struct formula_program *in_tiles(struct trial *trial, struct formula_list outputs)
{
    struct world *world = &trial->world;
    const struct formula_program *program = formula_compile(
        (struct formula_list){KINDS, trial->inputs}, outputs, &world->arena, &world->error);
    ASSERT_OK(program, world->error);
    return program;
}

static const double *const *run(struct trial *trial, const struct formula_program *program,
                                struct tile tile, size_t outputs)
{
    struct world *world = &trial->world;
    struct formula_machine *machine =
        formula_machine_new(program, tile.n, &world->arena, &world->error);
    for (int again = 0; again < 2; again++) /* nothing may be left over from the first */
        ASSERT_OK(formula_run(machine, tile, 0, outputs, &world->error), world->error);
    return formula_outputs(machine);
}

static void assert_same(size_t count, const double *expected, size_t step, const double *found)
{
    for (size_t i = 0; i < count; i++)
        if (expected[i * step] != found[i] && !(isnan(expected[i * step]) && isnan(found[i])))
            ck_abort_msg("value %zu is %a, not %a", i, found[i], expected[i * step]);
}

/* One random program, with a tile of its inputs and the outputs that it gives without blocks. */
struct example {
    struct trial trial;
    const struct formula *outputs[OUTPUTS];
    const double *given[KINDS + 1];
    struct tile tile;
    const double *const *expected;
};

static void make_example(struct example *example, int index)
{
    static const size_t rows[] = {129, 130, 255, 256, 257, 1023, 1024, 1025, 2048, 2077};
    static const size_t draws[] = {1, 2, 3, 8, 12, 16, 24, 32, 67};
    struct trial *trial = &example->trial;
    start_trial(trial, (uint64_t)index, rows[(size_t)index % COUNT_OF(rows)]);
    for (size_t i = 0; i < LINES; i++)
        add_value(trial, world_formula(&trial->world, lines[below(trial, COUNT_OF(lines))]));
    for (size_t i = 0; i < OUTPUTS; i++)
        example->outputs[i] = any_value(trial, i % KINDS);
    size_t n = draws[(size_t)index % COUNT_OF(draws)];
    for (size_t k = 0; k < KINDS; k++)
        example->given[k] = random_values(trial, n * node_width(trial->inputs[k]), 0);
    example->tile = tile_of(n, example->given);
    example->expected =
        run(trial, in_tiles(trial, (struct formula_list){OUTPUTS, example->outputs}), example->tile,
            OUTPUTS);
}

static void assert_output(const struct example *example, size_t output, const double *found)
{
    assert_same(example->tile.n * node_width(example->outputs[output]), example->expected[output],
                1, found);
}

static void check_blocks(struct example *example)
{
    struct formula_list outputs = {OUTPUTS, example->outputs};
    const double *const *found =
        run(&example->trial, in_blocks(&example->trial, outputs, (struct formula_list){0}),
            example->tile, OUTPUTS);
    for (size_t i = 0; i < OUTPUTS; i++)
        assert_output(example, i, found[i]);
}

/* Scalar code is made for one size of tile, and must be made again for another. */
static void check_other_sizes(struct example *example)
{
    struct trial *trial = &example->trial;
    struct world *world = &trial->world;
    struct formula_machine *machine =
        formula_machine_new(in_blocks(trial, (struct formula_list){OUTPUTS, example->outputs},
                                      (struct formula_list){0}),
                            example->tile.n + 8, &world->arena, &world->error);
    ASSERT_OK(formula_run(machine, tile_of(example->tile.n < 8 ? 1 : 8, example->given), 0, OUTPUTS,
                          &world->error),
              world->error);
    ASSERT_OK(formula_run(machine, example->tile, 0, OUTPUTS, &world->error), world->error);
    for (size_t i = 0; i < OUTPUTS; i++)
        assert_output(example, i, formula_outputs(machine)[i]);
}

/* A tile of one draw takes none of the kernels' ways for a few lines of draws. */
static void check_last_draw(struct example *example)
{
    struct trial *trial = &example->trial;
    size_t n = example->tile.n;
    const double *given[KINDS];
    for (size_t k = 0; k < KINDS; k++) {
        size_t width = node_width(trial->inputs[k]);
        double *values = random_values(trial, width, 0);
        column_gather(n, width, example->given[k], 1, &(size_t){n - 1}, values);
        given[k] = values;
    }
    const double *const *found =
        run(trial, in_tiles(trial, (struct formula_list){OUTPUTS, example->outputs}),
            tile_of(1, given), OUTPUTS);
    for (size_t i = 0; i < OUTPUTS; i++)
        assert_same(node_width(example->outputs[i]), example->expected[i] + n - 1, n, found[i]);
}

/* The output with rows is known, and the others are cut one by one from a single machine. */
static void check_subprograms(struct example *example)
{
    struct trial *trial = &example->trial;
    struct arena *arena = &trial->world.arena;
    struct error *error = &trial->world.error;
    const struct formula *nodes[KINDS + 1] = {[KINDS] = example->outputs[KINDS - 1]};
    memcpy(nodes, trial->inputs, sizeof trial->inputs);
    example->given[KINDS] = example->expected[KINDS - 1];
    struct formula_list known = {COUNT_OF(nodes), nodes};
    const struct formula_program *program =
        in_blocks(trial, (struct formula_list){OUTPUTS, example->outputs}, known);
    struct formula_cutter *cutter = formula_cutter_new(program, known, arena, error);
    struct formula_machine *machine = formula_machine_new(program, example->tile.n, arena, error);
    formula_supply(machine, cutter, example->given);
    for (size_t i = OUTPUTS; i-- > 0;) {
        const struct formula_subprogram *cut =
            formula_cut(cutter, (struct formula_list){0},
                        (struct formula_list){1, &example->outputs[i]}, error);
        const double *found;
        ASSERT_OK(formula_run_subprogram(machine, cut, example->tile, &found, error), *error);
        assert_output(example, i, found);
    }
}

START_TEST(random_programs_agree)
{
    void (*const checks[])(struct example *) = {check_blocks, check_other_sizes, check_last_draw,
                                                check_subprograms};
    for (int index = 0; index < PROGRAMS; index++) {
        struct example example;
        make_example(&example, index);
        checks[_i](&example);
        arena_free(&example.trial.world.arena);
    }
}
END_TEST

/* The rows of dot(X, B) must wait for the pass over the groups, or they would be stored. */
START_TEST(memory_does_not_grow_with_the_rows)
{
    size_t widths[2];
    for (size_t i = 0; i < 2; i++) {
        struct trial trial;
        start_trial(&trial, 1, i == 0 ? 2000 : 50000);
        trial.values[KINDS - 1].items[0] =
            world_formula(&trial.world, "c - exp(dot(X, B) + (S * G + S)[g])");
        const struct formula *outputs[OUTPUTS];
        const char *texts[] = {"sum(R)", "dot(R, R)", "dot(R, X)", "S * scatter(R)", "weigh(R, S)"};
        for (size_t k = 0; k < OUTPUTS; k++)
            outputs[k] = world_formula(&trial.world, texts[k]);
        widths[i] = formula_program_width(
            in_blocks(&trial, (struct formula_list){OUTPUTS, outputs}, (struct formula_list){0}));
        arena_free(&trial.world.arena);
    }
    ck_assert_uint_eq(widths[0], widths[1]);
    ck_assert_uint_lt(widths[0], 2000);
}
END_TEST

/* The sum cancels to a few roundings of each row, which only the jitter of all blocks can show. */
START_TEST(jitter_reaches_every_block)
{
    enum { ROWS = 1000, N = 8 };
    struct trial trial;
    start_trial(&trial, 1, ROWS);
    const struct formula *outputs[] = {world_formula(&trial.world, "(c * S + 1e9) - 1e9"),
                                       world_formula(&trial.world, "sum((c * S + 1e9) - 1e9)")};
    double s[N];
    for (size_t i = 0; i < N; i++)
        s[i] = i == 0 ? 0.3 : nextafter(0.3, 1);
    struct tile tile = tile_of(N, (const double *[KINDS]){s});
    const struct formula_program *program =
        in_blocks(&trial, (struct formula_list){2, outputs}, (struct formula_list){0});
    const double *const *plain = run(&trial, program, tile, 2);
    tile.jitter = 1;
    const double *const *jittered = run(&trial, program, tile, 2);
    for (size_t row = 0; row < ROWS; row++) {
        ck_assert(jittered[0][row * N] == plain[0][row * N]);
        ck_assert_double_eq_tol(fabs(jittered[0][row * N + 1] - plain[0][row * N]), 0x1p-23, 1e-12);
    }
    ck_assert(jittered[1][0] == plain[1][0]);
    ck_assert_double_eq_tol(fabs(jittered[1][1] - plain[1][0]), ROWS * 0x1p-23, 1e-9);
    arena_free(&trial.world.arena);
}
END_TEST

START_TEST(a_nan_is_explained_with_its_row)
{
    enum { ROWS = 700, N = 8, BAD_ROW = 555, BAD_DRAW = 3 };
    struct trial trial;
    start_trial(&trial, 1, ROWS);
    const struct formula *output = world_formula(&trial.world, "sum(sqrt(R + 2))");
    double *rows = random_values(&trial, (size_t)ROWS * N, 0);
    rows[(BAD_ROW - 1) * N + BAD_DRAW] = -3;
    struct tile tile = tile_of(N, (const double *[KINDS]){[KINDS - 1] = rows});
    struct error *error = &trial.world.error;
    struct formula_machine *machine = formula_machine_new(
        in_blocks(&trial, (struct formula_list){1, &output}, (struct formula_list){0}), N,
        &trial.world.arena, error);
    ASSERT_OK(formula_run(machine, tile, 0, 1, error), *error);
    ck_assert(!formula_refuse_nan(machine, tile, 0, N, error));
    ASSERT_CONTAINS(error->message, "at [555] gives NaN: sqrt(-1) is undefined");
    arena_free(&trial.world.arena);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, random_programs_agree, 0, 4);
    tcase_add_test(tests, memory_does_not_grow_with_the_rows);
    tcase_add_test(tests, jitter_reaches_every_block);
    tcase_add_test(tests, a_nan_is_explained_with_its_row);
}
