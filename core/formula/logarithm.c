/* The logarithm of a formula, by its structure. Each part is written as sign * exp(size), so that
 * products become sums and nothing is exponentiated that might underflow. A size has the absolute
 * accuracy that the part has relatively.
 *
 * A part is steep if it may leave the range of doubles at ordinary arguments, as exp does. Only a
 * steep sum is taken apart, since one log of the plain sum is cheaper. Three passes go over the
 * parts: one finds what is known of each, one marks those whose size is needed, and one builds. */
#include "formula/logarithm.h"

#include "formula/rewrite.h"
#include "simd/array.h"

#include <math.h>

/* Where log|x| is below this, expm1(x), sinh(x) and log1p(x) all round to x. */
static const double LOG_NEGLIGIBLE = -40;

struct part {
    bool steep;
    bool floored;     /* a term that is not steep keeps it from underflowing */
    bool nonnegative; /* or NaN */
    bool opened;      /* its size comes from its operands' */
    bool needed;
    const struct formula *value; /* the part, with the logarithms in it rewritten */
    const struct formula *size;  /* log|x| */
    const struct formula *sign;  /* -1, 1 or NaN; the rewriter's one where that is known */
};

struct logarithm_step {
    struct rewriter rewriter;
    struct part *parts; /* of each node of the walk */
    const struct formula *node;
    struct part *out;
};

struct logarithm_rule {
    void (*take)(const struct logarithm_step *step); /* writes `size`, and `sign` unless it is 1 */
    size_t reads;     /* how many operands it needs the size of; it inherits their traits */
    bool steep;       /* whatever its operands are */
    bool nonnegative; /* the same */
    bool if_steep;    /* it is opened only when steep */
    bool adds;        /* one operand can floor it */
    bool scales;      /* it is floored if its steep operands are */
};

static struct part *operand(const struct logarithm_step *step, size_t k)
{
    return &step->parts[walk_place(&step->rewriter.walk, step->node->operands[k])];
}

static bool has_no_sign(const struct logarithm_step *step, const struct part *part)
{
    return part->sign == step->rewriter.one;
}

/* log x, which is NaN where x is negative. */
static const struct formula *whole_logarithm(const struct logarithm_step *step,
                                             const struct part *part)
{
    if (has_no_sign(step, part))
        return part->size;
    if (!part->opened)
        return OF(step, OP_LOG, part->value);
    return OF(step, OP_SIGNED_LOG, part->size, part->sign);
}

static void take_plainly(const struct logarithm_step *step)
{
    struct part *out = step->out;
    out->size = OF(step, OP_LOG, out->nonnegative ? out->value : OF(step, OP_ABS, out->value));
    if (!out->nonnegative)
        out->sign = OF(step, OP_SIGN, out->value);
}

/* -- Sums -------------------------------------------------------------------------------------- */

static const struct formula *log_sum(const struct logarithm_step *step, const struct formula *a,
                                     const struct formula *b)
{
    if (node_scalar(a) == 0 || node_scalar(b) == 0)
        return OF(step, OP_LOG1P_EXP, node_scalar(a) == 0 ? b : a);
    return OF(step, OP_LOG_SUM, a, b);
}

static void add_parts(const struct logarithm_step *step, struct part a, struct part b)
{
    const struct formula *agree =
        OF(step, OP_EQUAL, a.sign, b.sign); /* folded, if both are known */
    if (node_scalar(agree) == 1)
        step->out->size = log_sum(step, a.size, b.size);
    else if (node_scalar(agree) == 0)
        step->out->size = OF(step, OP_LOG_DIFFERENCE, a.size, b.size);
    else
        step->out->size = OF(step, OP_LOG_SIGNED_SUM, agree, a.size, b.size);
    step->out->sign = a.sign == b.sign
                          ? a.sign
                          : OF(step, OP_IF, OF(step, OP_LESS, a.size, b.size), b.sign, a.sign);
}

static const struct formula *reduce(const struct logarithm_step *step, enum operation_id id,
                                    const struct formula *elements)
{
    return apply_reduction(step->rewriter.graph, id, elements, step->rewriter.error);
}

/* The sum of the elements that have the given sign. */
static struct part sum_with_sign(const struct logarithm_step *step, double sign)
{
    const struct part *terms = operand(step, 0);
    const struct formula *wanted = NUMBER(step, sign);
    const struct formula *sizes = OF(step, OP_IF, OF(step, OP_EQUAL, terms->sign, wanted),
                                     terms->size, NUMBER(step, -INFINITY));
    return (struct part){.size = reduce(step, OP_LOG_SUM, sizes), .sign = wanted};
}

static void take_sum(const struct logarithm_step *step)
{
    struct part a = *operand(step, 0);
    if (step->node->kind == NODE_MAP) {
        struct part b = *operand(step, 1);
        if (step->node->operation == OP_SUBTRACT)
            b.sign = apply_negation(step->rewriter.graph, b.sign, step->rewriter.error);
        add_parts(step, a, b);
    } else if (has_no_sign(step, &a)) {
        step->out->size = reduce(step, OP_LOG_SUM, a.size);
    } else {
        struct part positive = sum_with_sign(step, 1);
        add_parts(step, positive, sum_with_sign(step, -1));
    }
}

/* The least or greatest of logarithms is only that of the values if none is negative. */
static void take_extreme(const struct logarithm_step *step)
{
    enum operation_id id = step->node->operation;
    const struct formula *first = whole_logarithm(step, operand(step, 0));
    step->out->size = step->node->kind == NODE_REDUCE
                          ? reduce(step, id, first)
                          : OF(step, id, first, whole_logarithm(step, operand(step, 1)));
}

/* -- Products and powers ----------------------------------------------------------------------- */

static void take_product_of_elements(const struct logarithm_step *step)
{
    const struct part *factors = operand(step, 0);
    step->out->size = reduce(step, OP_ADD, factors->size);
    if (factors->sign->shape.rank > 0)
        step->out->sign = reduce(step, OP_MULTIPLY, factors->sign);
    else if (!has_no_sign(step, factors))
        step->out->sign = OF(step, OP_SIGN_POWER, factors->sign,
                             NUMBER(step, (double)node_width(step->node->operands[0])));
}

static void take_product(const struct logarithm_step *step)
{
    if (step->node->kind == NODE_REDUCE) {
        take_product_of_elements(step);
        return;
    }
    const struct part *a = operand(step, 0);
    const struct part *b = operand(step, 1);
    enum operation_id id = step->node->operation == OP_MULTIPLY ? OP_ADD : OP_SUBTRACT;
    if (id == OP_SUBTRACT && node_is_map(b->size, OP_LOG1P_EXP) && b->size->operands[0] == a->size)
        id = OP_LOG_LOGISTIC;
    step->out->size = node_scalar(b->size) == 0 ? a->size : OF(step, id, a->size, b->size);
    if (!node_is_square(step->node) || a->opened)
        step->out->sign = has_no_sign(step, a) ? b->sign : OF(step, OP_MULTIPLY, a->sign, b->sign);
}

/* The exponent of a power, if it is one constant; else NaN. */
static double fixed_exponent(const struct formula *node)
{
    const struct formula *exponent = node->operands[1];
    return exponent->values && node_width(exponent) == 1 ? exponent->values[0] : NAN;
}

static void take_power(const struct logarithm_step *step)
{
    const struct part *base = operand(step, 0);
    const struct formula *exponent = operand(step, 1)->value;
    double fixed = fixed_exponent(step->node);
    bool is_ordinary = isfinite(fixed) && fixed != 0;
    bool is_fraction = is_ordinary && fixed != floor(fixed);
    const struct formula *size = is_fraction ? whole_logarithm(step, base) : base->size;
    step->out->size = OF(step, is_ordinary ? OP_MULTIPLY : OP_LOG_POWER, size, exponent);
    bool surely_positive = !base->opened && fmod(fixed, 2) == 0;
    if (!has_no_sign(step, base) && !is_fraction && !surely_positive)
        step->out->sign = OF(step, OP_SIGN_POWER, base->sign, exponent);
}

static void take_sqrt(const struct logarithm_step *step)
{
    step->out->size =
        OF(step, OP_MULTIPLY, whole_logarithm(step, operand(step, 0)), NUMBER(step, 0.5));
}

/* The sign's own absolute value passes its NaN on. */
static void take_abs(const struct logarithm_step *step)
{
    const struct part *a = operand(step, 0);
    step->out->size = a->size;
    if (a->opened && !has_no_sign(step, a))
        step->out->sign = OF(step, OP_ABS, a->sign);
}

/* -- Functions --------------------------------------------------------------------------------- */

static void take_exp(const struct logarithm_step *step)
{
    step->out->size = operand(step, 0)->value;
}

/* log|e^x + e^-x| - log 2, or the same of their difference. */
static const struct formula *hyperbolic_size(const struct logarithm_step *step,
                                             enum operation_id combine)
{
    const struct formula *x = operand(step, 0)->value;
    const struct formula *minus_x = apply_negation(step->rewriter.graph, x, step->rewriter.error);
    return OF(step, OP_SUBTRACT, OF(step, combine, x, minus_x), NUMBER(step, M_LN2));
}

static void take_cosh(const struct logarithm_step *step)
{
    step->out->size = hyperbolic_size(step, OP_LOG_SUM);
}

/* |x|, as the same node for x and for -x. */
static const struct formula *magnitude(const struct logarithm_step *step, const struct formula *x)
{
    const struct formula *factor = node_is_map(x, OP_MULTIPLY) ? x->operands[1] : NULL;
    if (factor && factor->values && factor->values[0] < 0)
        x = apply_negation(step->rewriter.graph, x, step->rewriter.error);
    return OF(step, OP_ABS, x);
}

/* erfc|x| = 2 P(Z <= -sqrt(2) |x|), and erfc(-|x|) is 2 less that. So a probability and its
 * complement share all the work. */
static void take_erfc(const struct logarithm_step *step)
{
    const struct formula *x = operand(step, 0)->value;
    const struct formula *z = OF(step, OP_MULTIPLY, magnitude(step, x), NUMBER(step, -M_SQRT2));
    const struct formula *small =
        OF(step, OP_ADD, OF(step, OP_NORMAL_LOG_CDF, z), NUMBER(step, M_LN2));
    const struct formula *large =
        OF(step, OP_LOG, OF(step, OP_SUBTRACT, NUMBER(step, 2), OF(step, OP_EXP, small)));
    step->out->size = OF(step, OP_IF, OF(step, OP_LESS, x, step->rewriter.zero), large, small);
}

/* For a function that is x near 0, where a steep x may have underflowed. */
static void take_linear_near_zero(const struct logarithm_step *step, const struct formula *size)
{
    const struct part *x = operand(step, 0);
    if (x->steep) {
        const struct formula *tiny = OF(step, OP_LESS, x->size, NUMBER(step, LOG_NEGLIGIBLE));
        size = OF(step, OP_IF, tiny, x->size, size);
    }
    step->out->size = size;
    if (!step->out->nonnegative)
        step->out->sign = x->steep ? x->sign : OF(step, OP_SIGN, x->value);
}

static void take_expm1(const struct logarithm_step *step)
{
    take_linear_near_zero(
        step, OF(step, OP_LOG_DIFFERENCE, operand(step, 0)->value, step->rewriter.zero));
}

static void take_sinh(const struct logarithm_step *step)
{
    take_linear_near_zero(step, hyperbolic_size(step, OP_LOG_DIFFERENCE));
}

static void take_log1p(const struct logarithm_step *step)
{
    take_linear_near_zero(step, OF(step, OP_LOG, OF(step, OP_ABS, step->out->value)));
}

/* The node's own operation, on one field of its operands' parts. */
static const struct formula *apply_to(const struct logarithm_step *step,
                                      const struct formula *(*pick)(const struct part *part))
{
    const struct formula *node = step->node;
    const struct formula **items = rewriter_room(&step->rewriter, node);
    for (size_t k = 0; items && k < node->count; k++)
        items[k] = pick(operand(step, k));
    return items ? rewriter_apply(&step->rewriter, node, items) : NULL;
}

static const struct formula *value_of(const struct part *part)
{
    return part->value;
}

static const struct formula *size_of(const struct part *part)
{
    return part->size;
}

static const struct formula *sign_of(const struct part *part)
{
    return part->sign;
}

static void take_moved(const struct logarithm_step *step)
{
    step->out->size = apply_to(step, size_of);
    step->out->sign = apply_to(step, sign_of);
}

const struct logarithm_rule logarithm_of_sum = {take_sum, 2, .if_steep = true, .adds = true};
const struct logarithm_rule logarithm_of_extreme = {take_extreme, 2, .if_steep = true};
const struct logarithm_rule logarithm_of_product = {take_product, 2, .scales = true};
const struct logarithm_rule logarithm_of_power = {take_power, .reads = 1};
const struct logarithm_rule logarithm_of_sqrt = {take_sqrt, 1, .nonnegative = true, .scales = true};
const struct logarithm_rule logarithm_of_abs = {take_abs, 1, .nonnegative = true, .scales = true};
const struct logarithm_rule logarithm_of_exp = {take_exp, .steep = true, .nonnegative = true};
const struct logarithm_rule logarithm_of_cosh = {take_cosh, .steep = true, .nonnegative = true};
const struct logarithm_rule logarithm_of_erfc = {take_erfc, .steep = true, .nonnegative = true};
const struct logarithm_rule logarithm_of_expm1 = {take_expm1, 1, .steep = true};
const struct logarithm_rule logarithm_of_sinh = {take_sinh, 1, .steep = true};
const struct logarithm_rule logarithm_of_log1p = {take_log1p, 1, .if_steep = true};

/* -- The passes -------------------------------------------------------------------------------- */

static const struct logarithm_rule *rule_of(const struct formula *node)
{
    static const struct logarithm_rule choice = {take_moved, SIZE_MAX, .scales = true};
    static const struct logarithm_rule move = {take_moved, SIZE_MAX, .if_steep = true,
                                               .scales = true};
    if (!rewriter_enters(node))
        return NULL;
    if (rewriter_only_moves(node))
        return node->kind == NODE_MAP ? &choice : &move;
    return node_is_operation(node) ? operations[node->operation].logarithm : NULL;
}

static bool reads(const struct formula *node, const struct logarithm_rule *rule, size_t k)
{
    return k < rule->reads && rewriter_is_data(node, k);
}

/* A term that is known to be zero somewhere, as data often are, is no floor. */
static bool is_floor(const struct formula *term, const struct part *part)
{
    for (size_t i = 0; term->values && i < node_width(term); i++)
        if (term->values[i] == 0)
            return false;
    return !part->steep || part->floored;
}

static void inherit(const struct logarithm_step *step, const struct logarithm_rule *rule)
{
    const struct formula *node = step->node;
    struct part *out = step->out;
    bool any_floor = false;
    bool all_floored = true;
    out->nonnegative = true;
    for (size_t k = 0; k < node->count; k++) {
        if (!reads(node, rule, k))
            continue;
        const struct part *part = operand(step, k);
        bool divides = k == 1 && rule == &logarithm_of_product && node->operation != OP_MULTIPLY;
        out->steep |= part->steep;
        out->nonnegative &= part->nonnegative;
        any_floor |= is_floor(node->operands[k], part);
        all_floored &= !part->steep || (part->floored && !divides);
    }
    out->floored = (rule->adds && any_floor) || (rule->scales && all_floored);
    out->steep |= rule->steep;
    out->nonnegative |= rule->nonnegative;
}

/* What depends on more than the operation. A polynomial stays plain, since its sign near a root is
 * then more exact; a product of many elements may underflow. */
static void adjust(const struct logarithm_step *step, const struct logarithm_rule *rule)
{
    const struct formula *node = step->node;
    struct part *out = step->out;
    if (rule == &logarithm_of_power) {
        out->steep |= !(fabs(fixed_exponent(node)) <= LARGEST_SMALL_POWER);
        out->nonnegative |= fmod(fixed_exponent(node), 2) == 0;
    } else if (rule == &logarithm_of_product && node->kind == NODE_REDUCE) {
        out->steep = true;
        out->floored = false;
    }
    out->nonnegative |= node_is_square(node);
    out->nonnegative &= !node_is_map(node, OP_SUBTRACT);
    out->opened =
        (out->steep || !rule->if_steep) && (out->nonnegative || rule != &logarithm_of_extreme);
}

static void classify(const struct logarithm_step *step)
{
    const struct formula *node = step->node;
    const struct logarithm_rule *rule = rule_of(node);
    struct part *out = step->out;
    if (rule) {
        inherit(step, rule);
        adjust(step, rule);
    }
    out->nonnegative |= node->condition || (node_is_operation(node) && node->operation == OP_HYPOT);
    if (node->values && !out->opened)
        out->nonnegative = array_least(node_width(node), node->values) >= 0;
}

/* Whether the node is a logarithm of something steep, which gives it its value. */
static bool is_steep_logarithm(const struct logarithm_step *step)
{
    const struct formula *node = step->node;
    if (node->kind != NODE_MAP || !rewriter_enters(node) || !operand(step, 0)->steep)
        return false;
    enum operation_id id = node->operation;
    return id == OP_LOG || id == OP_LOG2 || id == OP_LOG10 ||
           (id == OP_LOG1P && operand(step, 0)->nonnegative);
}

static void mark_needed(const struct logarithm_step *step)
{
    if (is_steep_logarithm(step))
        operand(step, 0)->needed = true;
    if (!step->out->needed || !step->out->opened)
        return;
    const struct logarithm_rule *rule = rule_of(step->node);
    for (size_t k = 0; k < step->node->count; k++)
        operand(step, k)->needed |= reads(step->node, rule, k);
}

static const struct formula *new_value(const struct logarithm_step *step)
{
    if (!is_steep_logarithm(step))
        return rewriter_enters(step->node) ? apply_to(step, value_of) : step->node;
    enum operation_id id = step->node->operation;
    const struct formula *natural = whole_logarithm(step, operand(step, 0));
    if (id == OP_LOG1P)
        return OF(step, OP_LOG1P_EXP, natural);
    return OF(step, OP_MULTIPLY, natural,
              NUMBER(step, id == OP_LOG    ? 1
                           : id == OP_LOG2 ? M_LOG2E
                                           : M_LOG10E));
}

static bool build(const struct logarithm_step *step)
{
    struct part *out = step->out;
    step->rewriter.graph->origin = step->node->origin;
    out->value = rewriter_widen(&step->rewriter, new_value(step), step->node->shape);
    if (!out->value || !out->needed)
        return out->value != NULL;
    out->sign = step->rewriter.one;
    (out->opened ? rule_of(step->node)->take : take_plainly)(step);
    out->size = rewriter_widen(&step->rewriter, out->size, step->node->shape);
    if (out->sign && out->sign->values && out->sign->shape.rank == 0)
        out->sign = NUMBER(step, out->sign->values[0]);
    return out->size && out->sign;
}

static const struct logarithm_step *at(struct logarithm_step *step, size_t place)
{
    step->node = step->rewriter.walk.nodes.items[place];
    step->out = &step->parts[place];
    return step;
}

/* What is asked of the root. */
enum goal { ITS_VALUE, ITS_LOGARITHM, ITS_LOGARITHM_IF_STEEP };

static const struct formula *run_passes(struct logarithm_step *step, enum goal goal,
                                        struct part *root)
{
    size_t count = step->rewriter.walk.nodes.count;
    step->parts = ARENA_NEW(step->rewriter.walk.arena, struct part, count, step->rewriter.error);
    if (!step->parts)
        return NULL;
    for (size_t i = 0; i < count; i++)
        classify(at(step, i));
    struct part *last = &step->parts[count - 1];
    last->needed = goal != ITS_VALUE;
    last->opened &= goal != ITS_LOGARITHM_IF_STEEP || last->steep;
    for (size_t i = count; i-- > 0;)
        mark_needed(at(step, i));
    for (size_t i = 0; i < count; i++)
        if (!build(at(step, i)))
            return NULL;
    *root = *last;
    return goal == ITS_VALUE ? last->value : whole_logarithm(step, last);
}

static const struct formula *rewrite(struct formula_graph *graph, const struct formula *formula,
                                     enum goal goal, struct part *root, struct error *error)
{
    struct arena scratch = {0};
    struct origin outer = graph->origin;
    struct logarithm_step step = {0};
    formula = cancellation_remove(graph, formula, error);
    bool started = rewriter_start(&step.rewriter, graph, formula, &scratch, error);
    const struct formula *result = started ? run_passes(&step, goal, root) : NULL;
    graph->origin = outer;
    arena_free(&scratch);
    return result;
}

const struct formula *formula_stabilize(struct formula_graph *graph, const struct formula *formula,
                                        struct error *error)
{
    return rewrite(graph, formula, ITS_VALUE, &(struct part){0}, error);
}

const struct formula *formula_logarithm(struct formula_graph *graph, const struct formula *formula,
                                        struct error *error)
{
    return rewrite(graph, formula, ITS_LOGARITHM, &(struct part){0}, error);
}

const struct formula *formula_log_parameter(struct formula_graph *graph,
                                            const struct formula *formula, bool complement,
                                            bool *gains, struct error *error)
{
    if (complement && formula) {
        struct origin outer = graph->origin;
        graph->origin = formula->origin;
        formula = APPLY(graph, OP_SUBTRACT, error, formula_number(graph, 1, error), formula);
        graph->origin = outer;
    }
    struct part root = {0};
    const struct formula *logarithm = rewrite(graph, formula, ITS_LOGARITHM_IF_STEEP, &root, error);
    *gains |= (root.steep && !root.floored) || root.value != formula;
    return logarithm;
}

const struct formula *formula_log_sum(struct formula_graph *graph, const struct formula *a,
                                      const struct formula *b, struct error *error)
{
    return APPLY(graph, OP_LOG_SUM, error, a, b);
}
