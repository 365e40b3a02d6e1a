/* While operations go element by element, a copy differs from its node in one element. That element
 * is taken from the node's `whole` copy, in which all of the input is replaced, and which every
 * element shares. The copy is written out only for an operation that mixes elements. */
#include "formula/splice.h"

#include "base/whole.h"
#include "formula/builtin.h"
#include "formula/substitute.h"
#include "formula/walk.h"

#define NO_ELEMENT SIZE_MAX

struct change {
    const struct formula *node;
    const struct formula *whole;
    size_t element;             /* the only one that differs; or NO_ELEMENT */
    const struct formula *copy; /* NULL until it is written out */
};

struct splicer {
    struct formula_graph *graph;
    struct walk walk;
    struct change *changes; /* for each node of the walk */
    const struct formula **operands;
    bool may_reorder; /* sums and products, whose last digit then decides nothing */
    struct error *error;
};

static struct change *change_of(const struct splicer *self, const struct formula *node)
{
    return &self->changes[walk_place(&self->walk, node)];
}

static const struct formula *part(const struct splicer *self, const struct formula *node,
                                  size_t first, size_t end)
{
    return formula_slice(self->graph, NULL, node, first, shape_vector(end - first), self->error);
}

static const struct formula *write_out(const struct splicer *self, struct change *change)
{
    if (change->copy)
        return change->copy;
    size_t ends[] = {0, change->element, change->element + 1, node_width(change->node)};
    const struct formula *parts[3];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (ends[i] < ends[i + 1] &&
            !(parts[count++] =
                  part(self, i == 1 ? change->whole : change->node, ends[i], ends[i + 1])))
            return NULL;
    const struct formula *joined = make_join((struct use){self->graph, count, parts, self->error});
    change->copy = formula_slice(self->graph, NULL, joined, 0, change->node->shape, self->error);
    return change->copy;
}

/* By halves, since a half that lacks the element is shared by the copies of the other half. */
static const struct formula *reduce(const struct splicer *self, enum operation_id operation,
                                    const struct change *change, size_t first, size_t end)
{
    bool has_element = first <= change->element && change->element < end;
    if (!has_element || end - first == 1)
        return apply_reduction(self->graph, operation,
                               part(self, has_element ? change->whole : change->node, first, end),
                               self->error);
    size_t middle = first + (end - first) / 2;
    const struct formula *left = reduce(self, operation, change, first, middle);
    return APPLY(self->graph, operation, self->error, left,
                 reduce(self, operation, change, middle, end));
}

static void change_element(struct change *change, size_t element)
{
    bool alone = node_width(change->node) == 1;
    change->element = alone ? NO_ELEMENT : element;
    change->copy = alone ? change->whole : NULL;
}

/* That in which every operand differs, but for those that are free of the input; or NO_ELEMENT. */
static size_t common_element(const struct splicer *self, const struct formula *node)
{
    size_t common = NO_ELEMENT;
    for (size_t k = 0; k < node->count; k++) {
        const struct change *operand = change_of(self, node->operands[k]);
        if (operand->whole == operand->node)
            continue;
        if (operand->element == NO_ELEMENT || (common != NO_ELEMENT && operand->element != common))
            return NO_ELEMENT;
        common = operand->element;
    }
    return common;
}

static bool copy_node(const struct splicer *self, struct change *change)
{
    const struct formula *node = change->node;
    for (size_t k = 0; k < node->count; k++)
        self->operands[k] = write_out(self, change_of(self, node->operands[k]));
    change->copy = apply_like(self->graph, node, self->operands, self->error);
    return change->copy != NULL;
}

static bool follow(const struct splicer *self, struct change *change)
{
    const struct formula *node = change->node;
    size_t element = common_element(self, node);
    if (element == NO_ELEMENT)
        return copy_node(self, change);
    if (node_is_elementwise(node)) {
        change_element(change, element);
    } else if (node->kind == NODE_SLICE) {
        if (element >= node->number && element < node->number + node_width(node))
            change_element(change, element - node->number);
    } else if (node->kind == NODE_REDUCE && self->may_reorder) {
        const struct formula *operand = node->operands[0];
        change->copy =
            reduce(self, node->operation, change_of(self, operand), 0, node_width(operand));
        return change->copy != NULL;
    } else {
        return copy_node(self, change);
    }
    return true;
}

static const struct formula *splice(const struct splicer *self, const struct formula *input,
                                    size_t element)
{
    size_t count = self->walk.nodes.count;
    for (struct change *change = self->changes; change < self->changes + count; change++) {
        change->element = NO_ELEMENT;
        change->copy = change->node;
        if (change->node == input)
            change_element(change, element);
        else if (change->whole != change->node && !follow(self, change))
            return NULL;
    }
    return write_out(self, &self->changes[count - 1]);
}

static bool start(struct splicer *self, const struct formula *formula, const struct formula *input,
                  const struct formula *other)
{
    struct arena *arena = self->walk.arena;
    struct formula_substitution *wholly = formula_substitution_new(self->graph, arena, self->error);
    if (!wholly || !formula_replace(wholly, input, other, self->error) ||
        !walk_from(&self->walk, formula, self->error))
        return false;
    struct formula_list nodes = self->walk.nodes;
    size_t most_operands = 0;
    self->changes = ARENA_NEW(arena, struct change, nodes.count, self->error);
    for (size_t i = 0; self->changes && i < nodes.count; i++) {
        self->changes[i].node = nodes.items[i];
        self->changes[i].whole = formula_substitute(wholly, nodes.items[i], self->error);
        if (!self->changes[i].whole)
            return false;
        most_operands = whole_max(most_operands, nodes.items[i]->count);
    }
    self->operands = ARENA_NEW(arena, const struct formula *, most_operands, self->error);
    return self->changes && self->operands;
}

bool formula_splice_each(struct formula_graph *graph, const struct formula *formula,
                         const struct formula *input, const struct formula *other,
                         struct formula_list *copies, struct error *error)
{
    struct arena scratch = {0};
    struct splicer self = {.graph = graph,
                           .walk = {.arena = &scratch},
                           .may_reorder = !formula->has_jump && !formula->is_opaque,
                           .error = error};
    bool going = start(&self, formula, input, other);
    for (size_t i = 0; going && i < node_width(input); i++) {
        const struct formula *copy = splice(&self, input, i);
        going = copy && formula_list_add(copies, copy, graph->arena, error);
    }
    arena_free(&scratch);
    return going;
}
