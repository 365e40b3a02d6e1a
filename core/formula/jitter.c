#include "formula/jitter.h"

#include "formula/machine.h"
#include "simd/array.h"

#include <math.h>
#include <string.h>

/* The columns are those elements of their value. */
static void jitter_elements(size_t n, struct row_range elements, uint64_t key, double *columns)
{
    /* In every other draw all the columns move one way. Else among many probabilities that have
     * rounded to 1, some would always pass it, and the draw would be refused. */
    const size_t together = 0x5555;
    size_t common = node_scatter(node_scatter(key));
    for (size_t j = 0; j < elements.count; j++) {
        size_t upwards =
            (common & together) | (node_scatter(common + elements.first + j) & ~together);
        for (size_t i = 1; i < n; i++, upwards >>= 1) {
            double *x = &columns[j * n + i];
            uint64_t bits;
            memcpy(&bits, x, sizeof bits);
            bits += !isnormal(*x) ? 0 : upwards & 1 ? 1 : UINT64_MAX;
            memcpy(x, &bits, sizeof bits);
        }
    }
}

void jitter_columns(size_t n, size_t width, uint64_t key, double *columns)
{
    jitter_elements(n, (struct row_range){0, width}, key, columns);
}

static bool has_jittered_operand(const struct formula_machine *machine, const struct step *step,
                                 size_t n, struct row_range block)
{
    for (size_t k = 0; k < step->count; k++) {
        const struct column *operand = &machine->values[step->operands[k]];
        const struct step *source = &machine->plan->steps[step->operands[k]];
        size_t width = source->role == ROLE_BLOCK ? block.count : node_width(source->node);
        for (size_t j = 0; operand->varies && j < width; j++)
            for (size_t i = 1; i < n; i++)
                if (operand->values[j * n + i] != operand->values[j * n])
                    return true;
    }
    return false;
}

static bool rounds(const struct formula *node)
{
    if (node_is_operation(node))
        return !operations[node->operation].branches;
    return node->kind == NODE_CUMSUM || node->kind == NODE_PRODUCT || node->kind == NODE_SCATTER ||
           node->kind == NODE_CALL;
}

/* The elements that the step completes. A sum has none before its last block. */
static struct row_range completed(const struct step *step, struct row_range block)
{
    if (step->role == ROLE_BLOCK || step->role == ROLE_STORE)
        return block;
    bool last = block.first + block.count == step->pass.rows;
    return (struct row_range){0, last ? node_width(step->node) : 0};
}

bool jitter_step(const struct formula_machine *machine, const struct instruction *instruction,
                 struct tile tile, struct row_range block, struct error *error)
{
    uint64_t key = (uint64_t)(instruction - machine->instructions) << 16 | tile.jitter;
    const struct step *step = instruction->step;
    const struct formula *node = step->node;
    const struct operation *operation = &operations[node->operation];
    bool jumps = node->kind == NODE_MAP && (operation->condition || operation->jumps);
    struct row_range elements = completed(step, block);
    size_t n = tile.n;
    /* Asked first, since the result may be written over an operand. */
    bool moved = step_is_computed(step) && elements.count > 0 && (jumps || rounds(node)) &&
                 has_jittered_operand(machine, step, n, block);
    double *out = moved ? pass_rows_out(instruction, n, block) : NULL;
    /* The sign of a difference that has cancelled is the first draw's, and says nothing of the
     * rest. */
    if (moved && node_is_map(node, OP_SIGNED_LOG))
        operation_apply(OP_COPY, n, elements.count, out, instruction->operands);
    else if (step->role == ROLE_NONE ? !machine_step(instruction, tile, error)
                                     : !pass_step(instruction, tile, block, error))
        return false;

    if (moved && jumps)
        for (size_t j = 0; j < elements.count; j++)
            array_fill(n, out[j * n], out + j * n);
    else if (moved)
        jitter_elements(n, elements, key, out);
    return true;
}
