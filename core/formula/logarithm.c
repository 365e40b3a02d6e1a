/* The logarithm of a formula, by its structure. Each part is written as sign * exp(size), so that
 * products become sums and nothing is exponentiated that might underflow. A sum is taken apart
 * only if it holds something steep, like exp: otherwise one log of the plain sum is cheaper. */
#include "formula/apply.h"
#include "formula/walk.h"
#include "simd/array.h"

#include <math.h>

struct part {
    bool steep;       /* may leave the range of doubles at ordinary arguments */
    bool nonnegative; /* or NaN */
    bool opened;      /* its logarithm comes from its operands' */
    bool needed;
    const struct formula *size; /* log|x| */
    const struct formula *sign; /* -1, 1 or NaN; the constant 1 where that is known */
};

struct rewriter {
    struct formula_graph *graph;
    struct walk walk;
    struct part *parts;
    const struct formula *one;
    struct error *error;
};

#define MAKE(rewriter, id, ...) APPLY((rewriter)->graph, id, (rewriter)->error, __VA_ARGS__)

static const struct formula *number(struct rewriter *rewriter, double value)
{
    return formula_number(rewriter->graph, value, rewriter->error);
}

static struct part *operand_part(const struct rewriter *rewriter, const struct formula *node,
                                 size_t operand)
{
    return &rewriter->parts[walk_place(&rewriter->walk, node->operands[operand])];
}

/* A constant such as exp(-1000) is opened too, since folding lost its value. */
static bool is_worth_entering(const struct formula *node)
{
    if (node->kind != NODE_MAP && node->kind != NODE_REDUCE)
        return false;
    for (size_t i = 0; node->values && i < node_width(node); i++)
        if (!isnormal(node->values[i]))
            return true;
    return !node->values;
}

/* The exponent of a power, if it is one constant; else NaN. */
static double fixed_exponent(const struct formula *node)
{
    const struct formula *exponent = node->operands[1];
    return exponent->values && node_width(exponent) == 1 ? exponent->values[0] : NAN;
}

static void classify_map(const struct formula *node, struct part *part, bool base_nonnegative)
{
    switch (node->operation) {
    case OP_EXP:
    case OP_COSH:
        part->steep = part->opened = part->nonnegative = true;
        break;
    case OP_EXPM1:
    case OP_SINH:
        part->steep = part->opened = true;
        break;
    case OP_POWER:
    case OP_SMALL_POWER:
        /* A polynomial stays plain, since its sign near a root is then more exact. */
        part->steep |= !(fabs(fixed_exponent(node)) <= LARGEST_SMALL_POWER);
        part->nonnegative = base_nonnegative || fmod(fixed_exponent(node), 2) == 0;
        part->opened = true;
        break;
    case OP_MULTIPLY:
    case OP_DIVIDE:
        part->steep |= node->kind == NODE_REDUCE;
        part->nonnegative |= node_is_square(node);
        part->opened = true;
        break;
    case OP_ABS:
    case OP_SQRT:
        part->nonnegative = part->opened = true;
        break;
    case OP_ADD:
    case OP_IF:
    case OP_MIN:
    case OP_MAX:
        part->opened = part->steep || node->operation == OP_IF;
        break;
    case OP_SUBTRACT:
        part->nonnegative = false;
        part->opened = part->steep;
        break;
    default:
        *part =
            (struct part){.nonnegative = node->operation == OP_ERFC || node->operation == OP_HYPOT};
    }
}

/* The first operand whose own logarithm the node's needs, and the end of those. */
static size_t first_factor(const struct formula *node)
{
    return node->operation == OP_IF;
}

static size_t end_of_factors(const struct formula *node)
{
    enum operation_id id = node->operation;
    if (id == OP_EXP || id == OP_EXPM1 || id == OP_COSH || id == OP_SINH)
        return 0;
    return id == OP_POWER || id == OP_SMALL_POWER ? 1 : node->count;
}

static void classify(struct rewriter *rewriter, const struct formula *node, struct part *part)
{
    if (is_worth_entering(node)) {
        part->nonnegative = true;
        for (size_t k = first_factor(node); k < node->count; k++) {
            part->steep |= operand_part(rewriter, node, k)->steep;
            part->nonnegative &= operand_part(rewriter, node, k)->nonnegative;
        }
        classify_map(node, part, operand_part(rewriter, node, 0)->nonnegative);
        /* The least or greatest of logarithms is only that of the values if none is negative. */
        if (node->operation == OP_MIN || node->operation == OP_MAX)
            part->opened &= part->nonnegative;
    }
    part->nonnegative |= node->condition;
    if (node->values && !part->opened)
        part->nonnegative = array_least(node_width(node), node->values) >= 0;
}

static const struct formula *whole_logarithm(struct rewriter *rewriter, const struct formula *node,
                                             const struct part *part)
{
    if (part->sign == rewriter->one)
        return part->size;
    if (!part->opened)
        return MAKE(rewriter, OP_LOG, node);
    return MAKE(rewriter, OP_SIGNED_LOG, part->size, part->sign);
}

static void rewrite_leaf(struct rewriter *rewriter, const struct formula *node, struct part *part)
{
    part->size = MAKE(rewriter, OP_LOG, part->nonnegative ? node : MAKE(rewriter, OP_ABS, node));
    if (!part->nonnegative)
        part->sign = MAKE(rewriter, OP_SIGN, node);
}

static void rewrite_power(struct rewriter *rewriter, const struct formula *node,
                          const struct part *base, struct part *part)
{
    const struct formula *exponent = node->operands[1];
    double fixed = fixed_exponent(node);
    bool is_ordinary = isfinite(fixed) && fixed != 0;
    bool is_fraction = is_ordinary && fixed != floor(fixed);
    const struct formula *size =
        is_fraction ? whole_logarithm(rewriter, node->operands[0], base) : base->size;
    part->size = MAKE(rewriter, is_ordinary ? OP_MULTIPLY : OP_LOG_POWER, size, exponent);
    bool surely_positive = !base->opened && fmod(fixed, 2) == 0;
    if (base->sign != rewriter->one && !is_fraction && !surely_positive)
        part->sign = MAKE(rewriter, OP_SIGN_POWER, base->sign, exponent);
}

static void rewrite_sum(struct rewriter *rewriter, struct part a, struct part b, struct part *part)
{
    const struct formula *agree =
        MAKE(rewriter, OP_EQUAL, a.sign, b.sign); /* folded, where the signs are known */
    part->size = MAKE(rewriter, OP_IF, agree, MAKE(rewriter, OP_LOG_SUM, a.size, b.size),
                      MAKE(rewriter, OP_LOG_DIFFERENCE, a.size, b.size));
    part->sign = a.sign;
    if (a.sign != b.sign)
        part->sign = MAKE(rewriter, OP_IF, MAKE(rewriter, OP_LESS, a.size, b.size), b.sign, a.sign);
}

/* The sum of the elements that have the given sign. */
static struct part sum_with_sign(struct rewriter *rewriter, const struct part *terms, double sign)
{
    const struct formula *wanted = number(rewriter, sign);
    const struct formula *sizes =
        MAKE(rewriter, OP_IF, MAKE(rewriter, OP_EQUAL, terms->sign, wanted), terms->size,
             number(rewriter, -INFINITY));
    return (struct part){.size =
                             apply_reduction(rewriter->graph, OP_LOG_SUM, sizes, rewriter->error),
                         .sign = wanted};
}

static void rewrite_reduction(struct rewriter *rewriter, const struct formula *node,
                              const struct part *terms, struct part *part)
{
    struct formula_graph *graph = rewriter->graph;
    enum operation_id id = node->operation;
    if (id == OP_ADD && terms->sign != rewriter->one) {
        struct part positive = sum_with_sign(rewriter, terms, 1);
        rewrite_sum(rewriter, positive, sum_with_sign(rewriter, terms, -1), part);
        return;
    }
    enum operation_id on_sizes = id == OP_ADD ? OP_LOG_SUM : id == OP_MULTIPLY ? OP_ADD : id;
    part->size = apply_reduction(graph, on_sizes, terms->size, rewriter->error);
    if (terms->sign->shape.rank > 0)
        part->sign = apply_reduction(graph, OP_MULTIPLY, terms->sign, rewriter->error);
    else if (terms->sign != rewriter->one)
        part->sign = MAKE(rewriter, OP_SIGN_POWER, terms->sign,
                          number(rewriter, (double)node_width(node->operands[0])));
}

/* exp, expm1, cosh and sinh. */
static void rewrite_exponential(struct rewriter *rewriter, const struct formula *node,
                                struct part *part)
{
    const struct formula *x = node->operands[0];
    enum operation_id id = node->operation;
    if (id == OP_EXP) {
        part->size = x;
    } else if (id == OP_EXPM1) {
        part->size = MAKE(rewriter, OP_LOG_DIFFERENCE, x, number(rewriter, 0));
    } else {
        const struct formula *twice = MAKE(rewriter, id == OP_COSH ? OP_LOG_SUM : OP_LOG_DIFFERENCE,
                                           x, apply_negation(rewriter->graph, x, rewriter->error));
        part->size = MAKE(rewriter, OP_SUBTRACT, twice, number(rewriter, M_LN2));
    }
    if (!part->nonnegative)
        part->sign = MAKE(rewriter, OP_SIGN, x);
}

static const struct formula *add_sizes(struct rewriter *rewriter, enum operation_id id,
                                       const struct formula *a, const struct formula *b)
{
    if (b->values && b->shape.rank == 0 && b->values[0] == 0)
        return a;
    return MAKE(rewriter, id, a, b);
}

static void rewrite_map(struct rewriter *rewriter, const struct formula *node, struct part *part)
{
    struct part a = *operand_part(rewriter, node, first_factor(node));
    struct part b = *operand_part(rewriter, node, end_of_factors(node) - 1);
    enum operation_id id = node->operation;
    switch (id) {
    case OP_MULTIPLY:
    case OP_DIVIDE:
        part->size = add_sizes(rewriter, id == OP_DIVIDE ? OP_SUBTRACT : OP_ADD, a.size, b.size);
        if (!node_is_square(node) || a.opened)
            part->sign = MAKE(rewriter, OP_MULTIPLY, a.sign == rewriter->one ? b.sign : a.sign,
                              a.sign == rewriter->one ? a.sign : b.sign);
        break;
    case OP_POWER:
    case OP_SMALL_POWER:
        rewrite_power(rewriter, node, &a, part);
        break;
    case OP_SQRT:
        part->size = MAKE(rewriter, OP_MULTIPLY, whole_logarithm(rewriter, node->operands[0], &a),
                          number(rewriter, 0.5));
        break;
    case OP_ABS:
        part->size = a.size;
        if (a.opened && a.sign != rewriter->one)
            part->sign = MAKE(rewriter, OP_ABS, a.sign);
        break;
    case OP_IF:
        part->size = MAKE(rewriter, OP_IF, node->operands[0], a.size, b.size);
        part->sign =
            a.sign == b.sign ? a.sign : MAKE(rewriter, OP_IF, node->operands[0], a.sign, b.sign);
        break;
    case OP_MIN:
    case OP_MAX:
        part->size = MAKE(rewriter, id, whole_logarithm(rewriter, node->operands[0], &a),
                          whole_logarithm(rewriter, node->operands[1], &b));
        break;
    default:
        if (id == OP_SUBTRACT)
            b.sign = apply_negation(rewriter->graph, b.sign, rewriter->error);
        rewrite_sum(rewriter, a, b, part);
    }
}

static bool rewrite(struct rewriter *rewriter, const struct formula *node, struct part *part)
{
    rewriter->graph->origin = node->origin;
    part->sign = rewriter->one;
    if (!part->opened)
        rewrite_leaf(rewriter, node, part);
    else if (node->kind == NODE_REDUCE)
        rewrite_reduction(rewriter, node, operand_part(rewriter, node, 0), part);
    else if (end_of_factors(node) == 0)
        rewrite_exponential(rewriter, node, part);
    else
        rewrite_map(rewriter, node, part);
    if (part->sign && part->sign->values && part->sign->shape.rank == 0)
        part->sign = number(rewriter, part->sign->values[0]);
    return part->size && part->sign;
}

static const struct formula *take_logarithm(struct rewriter *rewriter, const struct formula *root)
{
    if (!rewriter->one || !walk_from(&rewriter->walk, root, rewriter->error))
        return NULL;
    const struct formula **nodes = rewriter->walk.nodes.items;
    size_t count = rewriter->walk.nodes.count;
    struct part *parts = ARENA_NEW(rewriter->walk.arena, struct part, count, rewriter->error);
    if (!parts)
        return NULL;
    rewriter->parts = parts;
    for (size_t i = 0; i < count; i++)
        classify(rewriter, nodes[i], &parts[i]);
    parts[count - 1].needed = true;
    for (size_t i = count; i-- > 0;)
        if (parts[i].needed && parts[i].opened)
            for (size_t k = first_factor(nodes[i]); k < end_of_factors(nodes[i]); k++)
                operand_part(rewriter, nodes[i], k)->needed = true;
    for (size_t i = 0; i < count; i++)
        if (parts[i].needed && !rewrite(rewriter, nodes[i], &parts[i]))
            return NULL;
    return whole_logarithm(rewriter, root, &parts[count - 1]);
}

const struct formula *formula_logarithm(struct formula_graph *graph, const struct formula *formula,
                                        struct error *error)
{
    if (!formula)
        return NULL;
    struct arena scratch = {0};
    struct origin outer = graph->origin;
    struct rewriter rewriter = {.graph = graph,
                                .walk = {.arena = &scratch, .enters = is_worth_entering},
                                .one = formula_number(graph, 1, error),
                                .error = error};
    const struct formula *logarithm = take_logarithm(&rewriter, formula);
    graph->origin = outer;
    arena_free(&scratch);
    return logarithm;
}
