/* Runs a pass (plan.h): all of its instructions on one block of rows, and then on the next.
 *
 * Each sum takes its terms in the order that it would take them from a whole value, so no bit
 * depends on the size of a block. */
#include "formula/machine.h"

#include "base/whole.h"
#include "formula/element_kernels.h"
#include "simd/array.h"

/* A block of 8 kB leaves room in the first cache for the few that are live together, and is long
 * beside the start of a kernel. With fewer rows, a product would mostly load and store its sums. */
enum { BLOCK_VALUES = 1024, LEAST_BLOCK_ROWS = 16 };

_Static_assert(SUM_STRETCH % MOST_BLOCK_ROWS == 0, "no block may lie in two stretches of a sum");

static size_t block_rows(size_t n)
{
    size_t rows = MOST_BLOCK_ROWS;
    while (rows > LEAST_BLOCK_ROWS && rows * n > BLOCK_VALUES)
        rows /= 2;
    return rows;
}

static const double *varying_factor(const struct instruction *product)
{
    return product->operands[product->operands[1]->varies]->values;
}

static void make_rows(const struct instruction *instruction, size_t n, struct row_range block,
                      double *out)
{
    const struct formula *node = instruction->step->node;
    const struct column **operands = instruction->operands;
    if (instruction->step->kernel)
        instruction->step->kernel(n, block.count, out, operands[0], operands[1], operands[2]);
    else if (node->kind == NODE_MAP)
        operation_apply(node->operation, n, block.count, out, operands);
    else if (node->kind == NODE_PICK)
        SIMD_PICK(element_kernels)
            ->pick_fixed(n, block.count, 1, out, operands[0], operands[1]->values);
    else
        matrix_multiply(n, matrix_rows(evaluate_matrix(node, operands), block.first, block.count),
                        varying_factor(instruction), out);
}

static bool add_rows(const struct instruction *instruction, struct tile tile,
                     struct row_range block, double *sums, struct error *error)
{
    const struct formula *node = instruction->step->node;
    const struct column **operands = instruction->operands;
    if (node->kind == NODE_CALL) {
        machine_lay_arguments(instruction, tile.n);
        tile.arguments = instruction->arguments;
        return node->function->add_rows(instruction->work, tile, block, sums, error) ||
               error_locate(error, node->origin.where);
    }
    if (node->kind == NODE_REDUCE)
        instruction->step->kernel(tile.n, block.count, sums, operands[0], operands[1], operands[2]);
    else if (node->kind == NODE_SCATTER)
        SIMD_PICK(element_kernels)
            ->scatter_fixed(tile.n, block.count, 1, sums, operands[0], operands[1]->values);
    else
        matrix_accumulate(tile.n,
                          matrix_columns(evaluate_matrix(node, operands), block.first, block.count),
                          varying_factor(instruction), sums);
    return true;
}

static bool sum_rows(const struct instruction *instruction, struct tile tile,
                     struct row_range block, struct error *error)
{
    const struct step *step = instruction->step;
    size_t size = node_width(step->node) * tile.n;
    double *total = instruction->out;
    if (block.first == 0)
        array_fill(size, 0, total);
    if (!step_sums_in_stretches(step) || block.first < SUM_STRETCH)
        return add_rows(instruction, tile, block, total, error);

    double *stretch = total + size;
    size_t end = block.first + block.count;
    if (block.first % SUM_STRETCH == 0)
        array_fill(size, 0, stretch);
    bool added = add_rows(instruction, tile, block, stretch, error);
    if (end % SUM_STRETCH == 0 || end == step->pass.rows)
        array_add(size, total, stretch, total);
    return added;
}

bool pass_step(const struct instruction *instruction, struct tile tile, struct row_range block,
               struct error *error)
{
    if (instruction->step->kind == STEP_WINDOW)
        instruction->value->values = column_at(instruction->operands[0], tile.n, block.first);
    else if (instruction->step->role == ROLE_SUM)
        return sum_rows(instruction, tile, block, error);
    else
        make_rows(instruction, tile.n, block, pass_rows_out(instruction, tile.n, block));
    return true;
}

static bool run_block(const struct formula_machine *machine, struct stretch stretch,
                      struct tile tile, struct row_range block, struct error *error)
{
    for (size_t i = stretch.first; i < stretch.end; i++) {
        const struct instruction *next = &machine->instructions[i];
        if (tile.jitter ? !jitter_step(machine, next, tile, block, error)
                        : !pass_step(next, tile, block, error))
            return false;
    }
    return true;
}

bool pass_run(const struct formula_machine *machine, size_t count, const struct stretch *stretches,
              struct tile tile, struct error *error)
{
    size_t rows = machine->instructions[stretches[0].first].step->pass.rows;
    size_t most = block_rows(tile.n);
    for (size_t first = 0; first < rows; first += most) {
        struct row_range block = {first, whole_min(most, rows - first)};
        for (size_t i = 0; i < count; i++)
            if (!run_block(machine, stretches[i], tile, block, error))
                return false;
    }
    return true;
}
