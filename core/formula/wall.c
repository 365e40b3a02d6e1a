#include "formula/wall.h"

#include "formula/walk.h"

struct search {
    struct formula_graph *graph;
    const struct formula *x;
    struct formula_walls *walls;
    struct arena *arena;
    struct error *error;
    bool failed;
};

static bool reads_x(struct search *self, const struct formula *formula)
{
    struct formula_list inputs = {0};
    self->failed |= !formula_inputs(self->graph, formula, &inputs, self->error);
    for (size_t i = 0; i < inputs.count; i++)
        if (inputs.items[i] == self->x)
            return true;
    return false;
}

/* Moves the terms of one side of a comparison to the other, until x is alone. */
static void isolate(struct search *self, const struct formula *side, const struct formula *other,
                    bool is_less)
{
    while (other && (node_is_map(side, OP_ADD) || node_is_map(side, OP_SUBTRACT))) {
        bool second = reads_x(self, side->operands[1]);
        const struct formula *rest = side->operands[!second];
        bool adds = side->operation == OP_ADD;
        bool turns = second && !adds;
        other = turns ? formula_binary(self->graph, rest, "-", other, self->error)
                      : formula_binary(self->graph, other, adds ? "-" : "+", rest, self->error);
        is_less ^= turns;
        side = side->operands[second];
    }
    self->failed |= !other;
    if (other && side == self->x && !reads_x(self, other) &&
        (other->shape.rank == 0 || shape_equal(other->shape, side->shape)))
        self->failed |= !formula_list_add(is_less ? &self->walls->upper : &self->walls->lower,
                                          other, self->arena, self->error);
}

static void read_comparison(struct search *self, const struct formula *node)
{
    bool less = node_is_map(node, OP_LESS) || node_is_map(node, OP_AT_MOST);
    if (!less && !node_is_map(node, OP_GREATER) && !node_is_map(node, OP_AT_LEAST))
        return;
    bool second = reads_x(self, node->operands[1]);
    isolate(self, node->operands[second], node->operands[!second], less != second);
}

static bool joins(const struct formula *node, enum operation_id operation)
{
    return node_is_operation(node) && node->operation == operation;
}

static bool is_sum(const struct formula *node)
{
    return node->has_jump && joins(node, OP_ADD);
}

static bool is_product(const struct formula *node)
{
    return node->has_jump && (joins(node, OP_MULTIPLY) || joins(node, OP_AND));
}

/* The factor of the density that a term of its logarithm stands for; or NULL. */
static const struct formula *factor_of(const struct formula *term)
{
    bool cuts = node_is_map(term, OP_IF) && node_scalar(term->operands[2]) == -INFINITY;
    return cuts || node_is_map(term, OP_LOG) ? term->operands[0] : NULL;
}

bool formula_find_walls(struct formula_graph *graph, const struct formula *log_density,
                        const struct formula *x, struct formula_walls *walls, struct arena *arena,
                        struct error *error)
{
    struct search self = {graph, x, walls, arena, error, false};
    struct walk terms = {arena, .enters = is_sum};
    struct walk factors = {arena, .enters = is_product};
    *walls = (struct formula_walls){0};
    self.failed = !walk_from(&terms, log_density, error);
    for (size_t i = 0; !self.failed && i < terms.nodes.count; i++) {
        const struct formula *factor = factor_of(terms.nodes.items[i]);
        self.failed = factor && !walk_from(&factors, factor, error);
    }
    for (size_t i = 0; !self.failed && i < factors.nodes.count; i++)
        read_comparison(&self, factors.nodes.items[i]);
    return !self.failed;
}
