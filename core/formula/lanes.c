/* Each draw is taken alone: its operands are repeated in every lane, and the body is run on one
 * stretch of rows after another. The last stretch is filled up with a row that is then left out. */
#include "formula/lanes.h"

#include "base/whole.h"
#include "formula/gradient.h"
#include "formula/node.h"
#include "formula/program.h"
#include "formula/structure.h"
#include "simd/array.h"

/* The body's values stay within the second cache, unless that would leave a register part empty. */
enum { CACHED_VALUES = 1 << 15, LEAST_LANES = 8 };

struct row_sum {
    struct formula_function function;
    struct formula_body body;
    const struct formula *data;
    const struct formula_program *program;
    size_t rows, lanes;
    const double *stretches; /* the data, as one tile after another */
};

struct row_work {
    const struct row_sum *sum;
    struct formula_machine *machine;
    double **repeated; /* for each operand */
    const double **given;
};

static size_t input_width(const struct row_sum *sum, size_t k)
{
    return node_width(sum->body.inputs.items[k]);
}

static void *start(const struct formula_function *function, size_t capacity, struct arena *arena,
                   struct error *error)
{
    (void)capacity;
    const struct row_sum *sum = (const struct row_sum *)function;
    size_t count = sum->body.inputs.count;
    struct row_work work = {sum, formula_machine_new(sum->program, sum->lanes, arena, error),
                            ARENA_NEW(arena, double *, count, error),
                            ARENA_NEW(arena, const double *, count, error)};
    if (!work.machine || !work.repeated || !work.given)
        return NULL;
    for (size_t k = 0; k + 1 < count; k++) {
        work.repeated[k] = ARENA_NEW(arena, double, (input_width(sum, k) * sum->lanes), error);
        if (!(work.given[k] = work.repeated[k]))
            return NULL;
    }
    return arena_copy(arena, &work, 1, sizeof work, error);
}

static bool add_draw(const struct row_work *work, struct tile tile, size_t draw, double *out,
                     struct error *error)
{
    const struct row_sum *sum = work->sum;
    size_t lanes = sum->lanes;
    size_t last = sum->body.inputs.count - 1;
    for (size_t k = 0; k < last; k++)
        for (size_t j = 0; j < input_width(sum, k); j++)
            array_fill(lanes, tile.arguments[k][j * tile.n + draw], work->repeated[k] + j * lanes);
    for (size_t first = 0; first < sum->rows; first += lanes) {
        work->given[last] = sum->stretches + first * input_width(sum, last);
        if (!formula_run(work->machine, tile_like(tile, lanes, work->given), 0, 1, error))
            return false;
        const double *values = formula_outputs(work->machine)[0];
        for (size_t j = 0; j < node_width(sum->body.value); j++)
            out[j * tile.n + draw] +=
                array_sum(whole_min(sum->rows - first, lanes), values + j * lanes);
    }
    return true;
}

static bool run(void *context, struct tile tile, double *out, struct error *error)
{
    const struct row_work *work = context;
    array_fill(tile.n * node_width(work->sum->body.value), 0, out);
    for (size_t draw = 0; draw < tile.n; draw++)
        if (!add_draw(work, tile, draw, out, error))
            return false;
    return true;
}

/* The sum of the body's own gradient, whose parts are joined so that one pass gives them all. */
static bool pull_back(struct formula_pullback call, const struct formula **adjoints,
                      struct error *error)
{
    const struct row_sum *sum = (const struct row_sum *)call.function;
    struct formula_graph *graph = call.graph;
    struct formula_body body = sum->body;
    struct formula_list by = {0};
    struct formula_list gradients = {0};
    for (size_t k = 0; k < call.operands.count; k++)
        if (call.wanted[k] && !formula_list_add(&by, body.inputs.items[k], graph->arena, error))
            return false;
    if (!formula_gradient(graph, (struct formula_list){1, &body.value}, by, &gradients, error))
        return false;
    body.value = formula_apply(graph, "join", gradients.count, gradients.items, error);
    const struct formula *all = formula_sum_over_rows(graph, body, call.operands, sum->data, error);
    for (size_t k = 0, first = 0; k < call.operands.count; k++) {
        if (!call.wanted[k])
            continue;
        struct shape shape = call.operands.items[k]->shape;
        if (!(adjoints[k] = formula_slice(graph, NULL, all, first, shape, error)))
            return false;
        first += shape_width(shape);
    }
    return true;
}

static bool lay_stretches(struct row_sum *sum, struct arena *arena, struct error *error)
{
    size_t width = input_width(sum, sum->body.inputs.count - 1);
    size_t held = formula_program_width(sum->program);
    for (size_t k = 0; k < sum->body.inputs.count; k++)
        held += input_width(sum, k);
    size_t rows = sum->rows = node_width(sum->data) / width;
    size_t most = whole_min(whole_max(CACHED_VALUES / held, LEAST_LANES), TILE_DRAWS);
    size_t count = (rows + most - 1) / most;
    size_t lanes = sum->lanes = (rows + count - 1) / count;
    double *stretches = ARENA_NEW(arena, double, (count * lanes * width), error);
    for (size_t row = 0; stretches && row < count * lanes; row++)
        for (size_t j = 0; j < width; j++)
            stretches[(row / lanes * width + j) * lanes + row % lanes] =
                sum->data->values[whole_min(row, rows - 1) * width + j];
    sum->stretches = stretches;
    return stretches != NULL;
}

const struct formula *formula_sum_over_rows(struct formula_graph *graph, struct formula_body body,
                                            struct formula_list operands,
                                            const struct formula *data, struct error *error)
{
    struct row_sum *sum = body.value ? ARENA_NEW(graph->arena, struct row_sum, 1, error) : NULL;
    if (!sum)
        return NULL;
    *sum = (struct row_sum){.body = body, .data = data};
    sum->program =
        formula_compile(body.inputs, (struct formula_list){1, &body.value}, graph->arena, error);
    if (!sum->program || !lay_stretches(sum, graph->arena, error))
        return NULL;
    double work = formula_program_work(sum->program) * (double)sum->rows;
    sum->function =
        (struct formula_function){.work = work / (double)node_width(body.value),
                                  .start = start,
                                  .run = run,
                                  .pull_back = body.value->shape.rank == 0 ? pull_back : NULL};
    return formula_call(graph, &sum->function, body.value->shape, operands, error);
}
