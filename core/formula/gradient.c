/* Reverse mode (Griewank and Walther 2008) as a rewrite of the graph. One sweep goes from the terms
 * down. By the time that it reaches a node, each user has left it a contribution: a monomial, which
 * is a scalar if it is the same for all elements. Their sum is the node's adjoint.
 *
 * Each node makes a bounded number of nodes for each operand, and none is wider than those that it
 * comes from. So the gradient's size and work are in proportion to the formula's. */
#include "formula/gradient.h"

#include "formula/builtin.h"
#include "formula/derivative.h"
#include "formula/simplify.h"

/* Terms that go through an operation unsummed, so that each can cancel its own divisors. */
enum { MOST_APART = 4 };

struct contribution {
    struct monomial term;
    const struct formula *part; /* NULL, or the slice or pick whose elements it is for */
    struct contribution *next;
};

struct notes {
    bool active; /* it depends smoothly on one of `by` */
    struct contribution *contributions;
    const struct formula *gradient; /* of one of `by` */
};

struct sweep {
    struct algebra algebra;
    struct formula_graph *graph;
    struct error *error;
    struct walk walk, by;
    struct notes *notes; /* for each node of the walk */
    struct contribution *unused;
    struct summand *summands;
    size_t room; /* for those */
};

/* NULL stands for a failure. */
static void *checked(struct sweep *sweep, void *memory)
{
    sweep->algebra.failed |= !memory;
    return memory;
}
#define SCRATCH(sweep, type, count)                                                                \
    ((type *)checked(sweep, ARENA_NEW((sweep)->walk.arena, type, count, (sweep)->error)))

static struct notes *notes_of(const struct sweep *sweep, const struct formula *node)
{
    return &sweep->notes[walk_place(&sweep->walk, node)];
}

static bool is_by(const struct sweep *sweep, const struct formula *node)
{
    return walk_place(&sweep->by, node) != SIZE_MAX;
}

/* Whether the node passes an adjoint to this operand. */
static bool is_wanted(const struct sweep *sweep, const struct formula *node, size_t operand)
{
    const struct operation *row = &operations[node->operation];
    bool flat = node->kind == NODE_MAP       ? row->condition || (row->flat >> operand & 1)
                : node->kind == NODE_PICK    ? operand == 1
                : node->kind == NODE_SCATTER ? operand % 2 == 1
                                             : node_is_random(node);
    return !flat && !node->values && notes_of(sweep, node->operands[operand])->active;
}

static void contribute(struct sweep *sweep, const struct formula *node, struct monomial term,
                       const struct formula *part)
{
    struct notes *notes = notes_of(sweep, node);
    if (term.coefficient == 0 || !notes->active)
        return;
    struct contribution *added =
        sweep->unused ? sweep->unused : SCRATCH(sweep, struct contribution, 1);
    if (!added)
        return;
    sweep->unused = added->next;
    *added = (struct contribution){term, part, notes->contributions};
    notes->contributions = added;
}

static void release(struct sweep *sweep, struct contribution *list)
{
    for (struct contribution *next; list; list = next) {
        next = list->next;
        list->next = sweep->unused;
        sweep->unused = list;
    }
}

/* -- Linear maps ------------------------------------------------------------------------------- */

static const struct formula *reshape(const struct sweep *sweep, const struct formula *formula,
                                     struct shape shape)
{
    if (!formula || shape_equal(formula->shape, shape))
        return formula;
    return formula_slice(sweep->graph, NULL, formula, 0, shape, sweep->error);
}

/* Takes out the wide factors of the node's adjoint, in the node's shape. */
static struct wide_part take_elements(struct sweep *sweep, const struct formula *node,
                                      struct monomial *adjoint)
{
    struct wide_part part = monomial_take_wide(&sweep->algebra, adjoint);
    part.value = rewriter_widen(&sweep->algebra.rewriter, part.value, node->shape);
    return part;
}

/* Contributes a linear map's image of those, times the factors that were left. */
static void contribute_image(struct sweep *sweep, const struct formula *operand,
                             struct monomial scale, const struct formula *image, bool guarded)
{
    monomial_put_wide(&sweep->algebra, &scale, (struct wide_part){image, guarded});
    contribute(sweep, operand, scale, NULL);
}

/* From a node to an operand that has the same elements, or one that stands for them all. */
static void contribute_fitted(struct sweep *sweep, const struct formula *node,
                              const struct formula *operand, struct monomial term)
{
    if (node->kind == NODE_REDUCE || shape_equal(node->shape, operand->shape)) {
        contribute(sweep, operand, term, NULL);
        return;
    }
    struct wide_part part = monomial_take_wide(&sweep->algebra, &term);
    const struct formula *image = part.value;
    bool is_spread = node_width(operand) < node_width(node);
    if (image != sweep->algebra.rewriter.one)
        image = is_spread ? apply_reduction(sweep->graph, OP_ADD, image, sweep->error)
                          : reshape(sweep, image, operand->shape);
    else if (is_spread)
        image = formula_number(sweep->graph, (double)node_width(node), sweep->error);
    contribute_image(sweep, operand, term, image, part.guarded);
}

static void pull_join(struct sweep *sweep, const struct formula *node, struct monomial adjoint)
{
    struct wide_part part = monomial_take_wide(&sweep->algebra, &adjoint);
    for (size_t k = 0; k < node->count; k++) {
        const struct formula *item = node->operands[k];
        const struct formula *image = part.value;
        if (!is_wanted(sweep, node, k))
            continue;
        if (image != sweep->algebra.rewriter.one)
            image = formula_slice(sweep->graph, NULL, image, k * node_width(node->operands[0]),
                                  item->shape, sweep->error);
        contribute_image(sweep, item, adjoint, image, part.guarded);
    }
}

/* The elements of a formula, taken as a vector, that the indices name. */
static const struct formula *elements_at(const struct sweep *sweep, const struct formula *formula,
                                         const struct formula *indices)
{
    formula = formula ? reshape(sweep, formula, shape_vector(node_width(formula))) : NULL;
    return formula && indices ? formula_index(sweep->graph, formula, indices, sweep->error) : NULL;
}

static const struct formula *progression(struct sweep *sweep, size_t count, double first,
                                         double step)
{
    return arrange_progression((struct use){sweep->graph, .error = sweep->error}, count, first,
                               step);
}

/* Running sums from the end. The total less a running sum would lose the small ones. */
static void pull_cumsum(struct sweep *sweep, const struct formula *node, struct monomial adjoint)
{
    size_t width = node_width(node);
    struct wide_part part = take_elements(sweep, node, &adjoint);
    const struct formula *backwards = progression(sweep, width, (double)width, -1);
    const struct formula *sums = formula_unary(
        sweep->graph, "cumsum", elements_at(sweep, part.value, backwards), sweep->error);
    sums = reshape(sweep, elements_at(sweep, sums, backwards), node->shape);
    contribute_image(sweep, node->operands[0], adjoint, sums, part.guarded);
}

static const struct formula *dot(const struct sweep *sweep, const struct formula *a,
                                 const struct formula *b)
{
    return a && b ? apply_dot(sweep->graph, a, b, sweep->error) : NULL;
}

static const struct formula *outer_product(const struct sweep *sweep, const struct formula *a,
                                           const struct formula *b)
{
    return dot(sweep, reshape(sweep, a, shape_matrix(node_width(a), 1)),
               reshape(sweep, b, shape_matrix(1, node_width(b))));
}

static const struct formula *transposed(const struct sweep *sweep, const struct formula *matrix)
{
    return formula_unary(sweep->graph, "transpose", matrix, sweep->error);
}

/* For A B with adjoint G, these are G B' = (B G')' and A' G = (G' A)'. So a matrix of data is used
 * as it lies, and only G is transposed, which costs nothing if it is a vector. */
static void pull_product(struct sweep *sweep, const struct formula *node, struct monomial adjoint)
{
    const struct formula *a = node->operands[0];
    const struct formula *b = node->operands[1];
    struct wide_part part = take_elements(sweep, node, &adjoint);
    const struct formula *g = part.value;
    if (g && is_wanted(sweep, node, 0))
        contribute_image(sweep, a, adjoint,
                         b->shape.rank < 2 ? outer_product(sweep, g, b)
                                           : transposed(sweep, dot(sweep, b, transposed(sweep, g))),
                         part.guarded);
    if (g && is_wanted(sweep, node, 1))
        contribute_image(sweep, b, adjoint,
                         a->shape.rank < 2 ? outer_product(sweep, a, g)
                                           : transposed(sweep, dot(sweep, transposed(sweep, g), a)),
                         part.guarded);
    sweep->algebra.failed |= !g;
}

/* Each element's place is the start of its run, and its place in that. */
static void pull_scatter(struct sweep *sweep, const struct formula *node, struct monomial adjoint)
{
    struct algebra *algebra = &sweep->algebra;
    struct wide_part part = take_elements(sweep, node, &adjoint);
    for (size_t k = 0; k < node->count; k += 2) {
        const struct formula *values = node->operands[k];
        const struct formula *starts = node->operands[k + 1];
        if (!is_wanted(sweep, node, k))
            continue;
        const struct formula *length =
            NUMBER(algebra, (double)node_width(values) / (double)node_width(starts));
        const struct formula *places = progression(sweep, node_width(values), 0, 1);
        const struct formula *runs = OF(algebra, OP_FLOOR, OF(algebra, OP_DIVIDE, places, length));
        places = OF(algebra, OP_ADD, OF(algebra, OP_MOD, places, length),
                    elements_at(sweep, starts, OF(algebra, OP_ADD, runs, algebra->rewriter.one)));
        contribute_image(sweep, values, adjoint,
                         reshape(sweep, elements_at(sweep, part.value, places), values->shape),
                         part.guarded);
    }
}

/* -- Slices and picks -------------------------------------------------------------------------- */

/* Appends the operands by which a scatter puts these values where the part's elements came from. */
static void add_pair(struct sweep *sweep, struct formula_list *pairs, const struct formula *part,
                     const struct formula *values)
{
    struct algebra *algebra = &sweep->algebra;
    double columns = (double)part->operands[0]->shape.columns;
    const struct formula *starts =
        part->kind == NODE_SLICE ? NUMBER(algebra, (double)part->number + 1) : part->operands[1];
    if (part->kind == NODE_PICK && columns > 1)
        starts =
            OF(algebra, OP_SUBTRACT, OF(algebra, OP_MULTIPLY, starts, NUMBER(algebra, columns)),
               NUMBER(algebra, columns - 1));
    values = rewriter_widen(&algebra->rewriter, values, part->shape);
    algebra->failed |= !values || !starts ||
                       !formula_list_add(pairs, values, sweep->walk.arena, sweep->error) ||
                       !formula_list_add(pairs, starts, sweep->walk.arena, sweep->error);
}

static bool may_have_gaps(struct sweep *sweep, struct formula_list pairs, size_t width)
{
    bool *filled = SCRATCH(sweep, bool, width);
    size_t gaps = width;
    for (size_t k = 0; filled && k < pairs.count; k += 2) {
        const struct formula *starts = pairs.items[k + 1];
        size_t length = node_width(pairs.items[k]) / node_width(starts);
        for (size_t i = 0; starts->values && i < node_width(pairs.items[k]); i++) {
            bool *element = &filled[(size_t)starts->values[i / length] - 1 + i % length];
            gaps -= !*element;
            *element = true;
        }
    }
    return gaps > 0;
}

static void contribute_scatter(struct sweep *sweep, const struct formula *node,
                               struct monomial scale, struct formula_list pairs, bool guarded)
{
    struct formula scatter = {
        .kind = NODE_SCATTER, .shape = node->shape, .count = pairs.count, .operands = pairs.items};
    if (pairs.count > 0 && !sweep->algebra.failed)
        contribute_image(sweep, node, scale, graph_add(sweep->graph, scatter, sweep->error),
                         guarded || may_have_gaps(sweep, pairs, node_width(node)));
}

/* Turns the contributions to parts of the node into ones to all of it. Narrow parts share one
 * scatter, however many they are. A wide pick has its own, as has a part that is alone, and its
 * scalar factors come after that. */
static void scatter_parts(struct sweep *sweep, const struct formula *node)
{
    struct notes *notes = notes_of(sweep, node);
    struct contribution *all = notes->contributions;
    notes->contributions = NULL;
    struct formula_list shared = {0};
    bool guarded = false;
    for (struct contribution *each = all; each; each = each->next) {
        const struct formula *part = each->part;
        if (!part) {
            contribute(sweep, node, each->term, NULL);
        } else if (!all->next ||
                   (part->kind == NODE_PICK && 2 * node_width(part) > node_width(node))) {
            struct formula_list own = {0};
            struct wide_part wide = monomial_take_wide(&sweep->algebra, &each->term);
            add_pair(sweep, &own, part, wide.value);
            contribute_scatter(sweep, node, each->term, own, wide.guarded);
        } else {
            add_pair(sweep, &shared, part, monomial_value(&sweep->algebra, &each->term));
            guarded |= each->term.guard != NULL;
        }
    }
    contribute_scatter(sweep, node, MONOMIAL_ONE, shared, guarded);
    release(sweep, all);
}

/* -- Calls and operations ---------------------------------------------------------------------- */

static void pull_call(struct sweep *sweep, const struct formula *node, struct monomial adjoint)
{
    struct algebra *algebra = &sweep->algebra;
    const struct formula_function *function = node->function;
    struct wide_part part = {algebra->rewriter.one, false};
    if (!function->elementwise && node->shape.rank > 0)
        part = take_elements(sweep, node, &adjoint);
    bool *wanted = SCRATCH(sweep, bool, node->count);
    const struct formula **images = SCRATCH(sweep, const struct formula *, node->count);
    for (size_t k = 0; wanted && k < node->count; k++)
        wanted[k] = is_wanted(sweep, node, k);
    struct formula_list operands = {node->count, (const struct formula **)node->operands};
    struct formula_pullback call = {sweep->graph, function, node, operands, wanted, part.value};
    algebra->failed = !wanted || !images || !part.value || algebra->failed ||
                      (function->pull_back && !function->pull_back(call, images, sweep->error));
    for (size_t k = 0; !algebra->failed && k < node->count; k++) {
        if (!wanted[k])
            continue;
        const struct formula *image =
            images[k] ? images[k] : difference_pull_back(call, k, sweep->error);
        if (function->elementwise) {
            struct monomial term = adjoint;
            monomial_multiply(algebra, &term, image, 1);
            contribute_fitted(sweep, node, node->operands[k], term);
        } else {
            contribute_image(sweep, node->operands[k], adjoint, image, part.guarded);
        }
    }
}

static void pull_operation(struct sweep *sweep, const struct formula *node, size_t count,
                           const struct monomial *adjoint)
{
    for (size_t k = 0; k < node->count; k++) {
        if (!is_wanted(sweep, node, k))
            continue;
        const struct formula *x = node->operands[k];
        size_t other = k + 1 < node->count || k == 0 ? node->count - 1 : k - 1;
        struct monomial terms[MOST_APART];
        struct summand summands[MOST_APART];
        for (size_t i = 0; i < count; i++) {
            terms[i] = adjoint[i];
            summands[i].term = &terms[i];
            operations[node->operation].derivative(&(struct derivative_step){
                &sweep->algebra, node, k, x, node->operands[other], &terms[i]});
        }
        if (node_width(x) < node_width(node))
            contribute_fitted(sweep, node, x, monomial_sum(&sweep->algebra, count, summands));
        else
            for (size_t i = 0; i < count; i++)
                contribute_fitted(sweep, node, x, terms[i]);
    }
}

/* The x of a node that is 1 / (1 + exp(x)), as inv_logit writes it; else NULL. */
static const struct formula *logistic_argument(const struct sweep *sweep,
                                               const struct formula *node)
{
    static const enum operation_id path[] = {OP_DIVIDE, OP_ADD};
    for (size_t i = 0; i < COUNT_OF(path); i++) {
        if (!node_is_map(node, path[i]) || node_scalar(node->operands[0]) != 1)
            return NULL;
        node = node->operands[1];
        if (is_by(sweep, node))
            return NULL;
    }
    return node_is_map(node, OP_EXP) ? node->operands[0] : NULL;
}

/* As one step, since exp(x) overflows where p is merely 0, and p (1 - p) cancels the divisors of
 * log(p) and log(1 - p). */
static void pull_logistic(struct sweep *sweep, const struct formula *p, const struct formula *x,
                          struct monomial term)
{
    struct algebra *algebra = &sweep->algebra;
    monomial_multiply(algebra, &term, p, 1);
    monomial_multiply(algebra, &term, OF(algebra, OP_SUBTRACT, algebra->rewriter.one, p), 1);
    monomial_scale(algebra, &term, -1);
    contribute(sweep, x, term, NULL);
}

/* The adjoint is one term, unless the node is an operation. */
static void pull(struct sweep *sweep, const struct formula *node, size_t count,
                 const struct monomial *adjoint)
{
    const struct formula *logistic = logistic_argument(sweep, node);
    for (size_t i = 0; logistic && i < count; i++)
        pull_logistic(sweep, node, logistic, adjoint[i]);
    switch (node->kind) {
    case NODE_MAP:
    case NODE_REDUCE:
        if (!logistic)
            pull_operation(sweep, node, count, adjoint);
        break;
    case NODE_SLICE:
    case NODE_PICK:
        if (node->kind == NODE_SLICE && node_width(node) == node_width(node->operands[0]))
            contribute_fitted(sweep, node, node->operands[0], *adjoint);
        else
            contribute(sweep, node->operands[0], *adjoint, node);
        break;
    case NODE_CUMSUM:
        pull_cumsum(sweep, node, *adjoint);
        break;
    case NODE_JOIN:
        pull_join(sweep, node, *adjoint);
        break;
    case NODE_SCATTER:
        pull_scatter(sweep, node, *adjoint);
        break;
    case NODE_PRODUCT:
        pull_product(sweep, node, *adjoint);
        break;
    case NODE_CALL:
        pull_call(sweep, node, *adjoint);
        break;
    case NODE_INPUT:
    case NODE_LITERAL:
        break;
    }
}

/* -- The sweep --------------------------------------------------------------------------------- */

/* Lists the contributions in the sweep's summands, and returns their number. */
static size_t list_terms(struct sweep *sweep, struct contribution *list)
{
    size_t count = 0;
    for (const struct contribution *each = list; each; each = each->next)
        count++;
    if (count > sweep->room) {
        sweep->room = 2 * count;
        if (!(sweep->summands = SCRATCH(sweep, struct summand, sweep->room)))
            return 0;
    }
    for (size_t i = 0; list; list = list->next)
        sweep->summands[i++].term = &list->term;
    return count;
}

/* Terms stay apart where the node's derivative may cancel a factor of one, as that of exp does in
 * the adjoint y / m - 1 of m = exp(x). They do so too where it only changes their signs. */
static bool stay_apart(struct sweep *sweep, const struct formula *node, size_t count)
{
    if (node->kind != NODE_MAP || count == 1 || count > MOST_APART || is_by(sweep, node) ||
        node->operation == OP_ADD || node->operation == OP_SUBTRACT)
        return false;
    if (logistic_argument(sweep, node) ||
        (node->operation == OP_MULTIPLY && node_scalar(node->operands[1]) == -1))
        return true;
    struct monomial value = MONOMIAL_ONE;
    monomial_multiply(&sweep->algebra, &value, node, 1);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < value.count; k++)
            if (monomial_power(sweep->summands[i].term, value.factors[k].base) *
                    value.factors[k].power <
                0)
                return true;
    return false;
}

static void visit(struct sweep *sweep, const struct formula *node)
{
    struct algebra *algebra = &sweep->algebra;
    struct notes *notes = notes_of(sweep, node);
    sweep->graph->origin = node->origin;
    scatter_parts(sweep, node);
    size_t count = list_terms(sweep, notes->contributions);
    if (count == 0)
        return;
    struct monomial adjoint[MOST_APART];
    if (stay_apart(sweep, node, count)) {
        for (size_t i = 0; i < count; i++)
            adjoint[i] = *sweep->summands[i].term;
    } else {
        adjoint[0] = monomial_sum(algebra, count, sweep->summands);
        count = 1;
    }
    release(sweep, notes->contributions);
    if (is_by(sweep, node)) {
        notes->gradient = monomial_value(algebra, adjoint);
        algebra->failed |= !notes->gradient;
    }
    if (count > 1 || adjoint[0].coefficient != 0)
        pull(sweep, node, count, adjoint);
}

static bool start_sweep(struct sweep *sweep, struct formula_list written, struct formula_list by)
{
    for (size_t i = 0; i < by.count; i++)
        if (!by.items[i] || !walk_leaf(&sweep->by, node_original(by.items[i]), sweep->error))
            return false;
    struct formula_list terms = {0};
    if (!simplify_terms(sweep->graph, written, &sweep->by, &terms, sweep->walk.arena, sweep->error))
        return false;
    for (size_t i = 0; i < terms.count; i++)
        if (!walk_from(&sweep->walk, terms.items[i], sweep->error))
            return false;
    if (!(sweep->notes = SCRATCH(sweep, struct notes, sweep->walk.nodes.count)))
        return false;
    for (size_t i = 0; i < sweep->walk.nodes.count; i++) {
        const struct formula *node = sweep->walk.nodes.items[i];
        sweep->notes[i].active = !node->values && is_by(sweep, node);
        for (size_t k = 0; k < node->count && !sweep->notes[i].active; k++)
            sweep->notes[i].active = is_wanted(sweep, node, k);
    }
    for (size_t i = 0; i < terms.count; i++)
        contribute(sweep, terms.items[i], MONOMIAL_ONE, NULL);
    return true;
}

static bool run_sweep(struct sweep *sweep, struct formula_list by, struct formula_list *gradients)
{
    const struct rewriter *rewriter = &sweep->algebra.rewriter;
    for (size_t i = sweep->walk.nodes.count; i-- > 0 && !sweep->algebra.failed;)
        if (sweep->notes[i].contributions)
            visit(sweep, sweep->walk.nodes.items[i]);
    for (size_t i = 0; i < by.count && !sweep->algebra.failed; i++) {
        size_t place = walk_place(&sweep->walk, node_original(by.items[i]));
        const struct formula *found = place == SIZE_MAX ? NULL : sweep->notes[place].gradient;
        found = rewriter_widen(rewriter, found ? found : rewriter->zero, by.items[i]->shape);
        if (!found || !formula_list_add(gradients, found, sweep->graph->arena, sweep->error))
            return false;
    }
    return !sweep->algebra.failed;
}

bool formula_gradient(struct formula_graph *graph, struct formula_list terms,
                      struct formula_list by, struct formula_list *gradients, struct error *error)
{
    struct arena scratch = {0};
    struct origin outer = graph->origin;
    struct sweep sweep = {
        .graph = graph, .error = error, .walk = {.arena = &scratch}, .by = {.arena = &scratch}};
    bool done = algebra_start(&sweep.algebra, graph, &sweep.by, &scratch, error) &&
                start_sweep(&sweep, terms, by) && run_sweep(&sweep, by, gradients);
    graph->origin = outer;
    arena_free(&scratch);
    return done;
}
