/* The two passes that take a formula's logarithm, and each operation's rules for them.
 * cancellation.c removes subtractions that would lose digits, and logarithm.c then turns products
 * into sums. Both go from the inputs up, in time that is linear in the formula. */
#ifndef FORMULA_REWRITE_H
#define FORMULA_REWRITE_H

#include "formula/apply.h"
#include "formula/walk.h"

/* What the passes share. As with APPLY, NULL stands for a failure and is passed on. */
struct rewriter {
    struct formula_graph *graph;
    struct walk walk;
    const struct formula *zero, *one;
    struct error *error;
};

/* Make nodes for a step of either pass, which has a `rewriter`. */
#define OF(step, id, ...) APPLY((step)->rewriter.graph, id, (step)->rewriter.error, __VA_ARGS__)
#define NUMBER(step, value) formula_number((step)->rewriter.graph, value, (step)->rewriter.error)

/* Lists the formula's parts in the walk, whose memory comes from `scratch`. Conditions, jumps and
 * calls are not entered: they keep their operands as written. */
bool rewriter_start(struct rewriter *rewriter, struct formula_graph *graph,
                    const struct formula *root, struct arena *scratch, struct error *error);
/* With an empty walk, which enters all that varies. */
bool rewriter_start_empty(struct rewriter *rewriter, struct formula_graph *graph,
                          struct arena *scratch, struct error *error);
bool rewriter_enters(const struct formula *node);

/* Scratch memory for a formula in place of each of the node's operands. */
const struct formula **rewriter_room(const struct rewriter *rewriter, const struct formula *node);

/* Whether an operand gives the node its values, as a condition or an index does not. */
bool rewriter_is_data(const struct formula *node, size_t operand);

/* Whether each element of the node is a copy of an element of some operand. */
static inline bool rewriter_only_moves(const struct formula *node)
{
    return node->kind == NODE_JOIN || node->kind == NODE_SLICE || node->kind == NODE_PICK ||
           node_is_map(node, OP_IF);
}

/* The node's operation on other data, which `items` holds by operand and is overwritten. A number
 * may stand for a whole operand. If the node only moves values and all are one number, it is that.
 */
const struct formula *rewriter_apply(const struct rewriter *rewriter, const struct formula *node,
                                     const struct formula **items);

/* A formula of that shape, from one that has it or is a number. */
const struct formula *rewriter_widen(const struct rewriter *rewriter, const struct formula *formula,
                                     struct shape shape);

/* -- Cancellation ------------------------------------------------------------------------------ */

/* An equal formula in which no value is subtracted from a limit that it approaches. */
const struct formula *cancellation_remove(struct formula_graph *graph, const struct formula *root,
                                          struct error *error);

/* A row's `ends`: writes the node's distance from each end of its range. */
struct ends_step;
void ends_of_sum(const struct ends_step *step);
void ends_of_product(const struct ends_step *step);
void ends_of_quotient(const struct ends_step *step);
void ends_of_power(const struct ends_step *step);
void ends_of_extreme(const struct ends_step *step);
void ends_of_exp(const struct ends_step *step);
void ends_of_expm1(const struct ends_step *step);
void ends_of_log1p(const struct ends_step *step);
void ends_of_tanh(const struct ends_step *step);
void ends_of_erf(const struct ends_step *step);
void ends_of_erfc(const struct ends_step *step);

/* -- Logarithms -------------------------------------------------------------------------------- */

/* A row's `logarithm`: how log|x| and the sign of x follow from the operands. */
extern const struct logarithm_rule logarithm_of_sum, logarithm_of_product, logarithm_of_power,
    logarithm_of_sqrt, logarithm_of_abs, logarithm_of_extreme, logarithm_of_exp, logarithm_of_cosh,
    logarithm_of_erfc, logarithm_of_expm1, logarithm_of_sinh, logarithm_of_log1p;

#endif
