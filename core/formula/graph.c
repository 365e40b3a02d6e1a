#include "formula/node.h"

#include "base/limits.h"

#include <string.h>

enum { FIRST_CAPACITY = 64, MOST_FOLDED = LIMIT_DATA_BYTES / sizeof(double) };

struct formula_graph *formula_graph_new(struct arena *arena, struct error *error)
{
    struct formula_graph *graph = ARENA_NEW(arena, struct formula_graph, 1, error);
    if (graph)
        *graph = (struct formula_graph){arena, .bars_noise = "a constant"};
    return graph;
}

bool formula_list_add(struct formula_list *list, const struct formula *formula, struct arena *arena,
                      struct error *error)
{
    const struct formula **items =
        arena_grow(arena, list->items, list->count, sizeof(const struct formula *), error);
    if (!items)
        return false;
    items[list->count++] = formula;
    list->items = items;
    return true;
}

bool formula_list_extend(struct formula_list *list, struct formula_list more, struct arena *arena,
                         struct error *error)
{
    for (size_t i = 0; i < more.count; i++)
        if (!formula_list_add(list, more.items[i], arena, error))
            return false;
    return true;
}

/* With the hash beside it, neither a probe nor a move to a larger table has to fetch the node,
 * which in a large graph is a cache miss. */
struct graph_entry {
    const struct formula *node;
    size_t hash;
};

/* What tells nodes of one kind, shape and operands apart. */
static uint64_t identity(const struct formula *node)
{
    if (node->kind == NODE_CALL)
        return (uintptr_t)node->function;
    if (node->kind != NODE_LITERAL)
        return node->number * OP_COUNT + node->operation + (uintptr_t)node->name;
    if (node_width(node) != 1)
        return node->number ? node->number : (uintptr_t)node->values;
    uint64_t bits;
    memcpy(&bits, node->values, sizeof bits);
    return bits;
}

static bool same_node(const struct formula *a, const struct formula *b)
{
    if (a->kind != b->kind || a->count != b->count || !shape_equal(a->shape, b->shape))
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (a->operands[i] != b->operands[i])
            return false;
    return identity(a) == identity(b) &&
           (a->kind != NODE_LITERAL || a->values == b->values ||
            memcmp(a->values, b->values, node_width(a) * sizeof(double)) == 0);
}

static size_t hash_of(const struct formula *node)
{
    size_t hash = node_scatter(identity(node)) + node_width(node);
    for (size_t i = 0; i < node->count; i++)
        hash = node_scatter(hash) + (uintptr_t)node->operands[i];
    return node_scatter(hash);
}

/* The entry of an equal node, or else the empty one where this belongs. */
static struct graph_entry *find_entry(const struct formula_graph *graph, struct graph_entry sought)
{
    for (size_t at = sought.hash;; at++) {
        struct graph_entry *entry = &graph->table[at & (graph->capacity - 1)];
        if (!entry->node || (entry->hash == sought.hash && same_node(entry->node, sought.node)))
            return entry;
    }
}

static bool make_room(struct formula_graph *graph, struct error *error)
{
    if (4 * graph->count < 3 * graph->capacity)
        return true;
    struct formula_graph old = *graph;
    size_t capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    struct graph_entry *table = ARENA_NEW(graph->arena, struct graph_entry, capacity, error);
    if (!table)
        return false;
    graph->table = table;
    graph->capacity = capacity;
    for (size_t i = 0; i < old.capacity; i++)
        if (old.table[i].node)
            *find_entry(graph, old.table[i]) = old.table[i];
    return true;
}

static bool call_once(const struct formula *node, double *out, struct arena *scratch,
                      struct error *error)
{
    const double **arguments = ARENA_NEW(scratch, const double *, node->count, error);
    void *work = arguments ? node->function->start(node->function, 1, scratch, error) : NULL;
    for (size_t i = 0; work && i < node->count; i++)
        arguments[i] = node->operands[i]->values;
    return work && node->function->run(work, tile_of(1, arguments), out, error);
}

static bool evaluate_constant(const struct formula *node, double *out, struct arena *scratch,
                              struct error *error)
{
    if (node->kind == NODE_CALL)
        return call_once(node, out, scratch, error);
    struct column *operands = ARENA_NEW(scratch, struct column, node->count, error);
    const struct column **list = ARENA_NEW(scratch, const struct column *, node->count, error);
    if (!operands || !list)
        return false;
    for (size_t i = 0; i < node->count; i++) {
        operands[i] = node_column(node->operands[i], node->operands[i]->values, true);
        list[i] = &operands[i];
    }
    evaluate_node(node, 1, list, out);
    return true;
}

static bool fold(struct formula_graph *graph, struct formula *node, struct error *error)
{
    if (node->kind == NODE_SLICE) {
        node->values = node->operands[0]->values + node->number;
        return true;
    }
    if (node_width(node) > MOST_FOLDED - graph->folded)
        return error_input(error, node->origin.where,
                           "the constants and their parts would take more than %d MB; use less "
                           "data, or fewer steps on it",
                           LIMIT_DATA_BYTES >> 20);
    graph->folded += node_width(node);
    double *values = ARENA_NEW(graph->arena, double, node_width(node), error);
    node->values = values;
    struct arena scratch = {0};
    bool folded = values && evaluate_constant(node, values, &scratch, error);
    arena_free(&scratch);
    return folded;
}

static bool holds_only_truths(const struct formula *constant)
{
    for (size_t i = 0; i < node_width(constant); i++)
        if (constant->values[i] != 0 && constant->values[i] != 1)
            return false;
    return true;
}

static bool is_condition(const struct formula *node)
{
    size_t first = 0;
    size_t end = node->count;
    if (node->kind == NODE_MAP || node->kind == NODE_REDUCE) {
        enum operation_id id = node->operation;
        if (id != OP_IF && id != OP_MULTIPLY && id != OP_MIN && id != OP_MAX && id != OP_COPY)
            return operations[id].condition;
        first = id == OP_IF;
    } else if (node->kind == NODE_SLICE || node->kind == NODE_PICK) {
        end = 1;
    } else if (node->kind != NODE_JOIN) {
        return node->kind == NODE_LITERAL && holds_only_truths(node);
    }
    while (first < end && node->operands[first]->condition)
        first++;
    return first == end;
}

static bool is_jump(const struct formula *node)
{
    if (node->kind == NODE_MAP)
        return operations[node->operation].condition || operations[node->operation].jumps;
    return node->kind == NODE_PICK && !node->operands[1]->values;
}

static bool is_branch(const struct formula *node)
{
    const struct operation *operation = &operations[node->operation];
    if (node->kind == NODE_MAP || node->kind == NODE_REDUCE)
        return operation->condition || operation->branches;
    if (node->kind == NODE_CALL)
        return formula_plugin_call(node->function) != NULL; /* it may hide one */
    return node->kind == NODE_PICK && !node->operands[1]->values;
}

/* Folds the node if nothing in it varies, and otherwise notes what it depends on. */
static bool complete(struct formula_graph *graph, struct formula *node, struct error *error)
{
    node->origin = graph->origin;
    node->context = graph->context;
    node->condition = is_condition(node);
    bool varies = false;
    for (size_t i = 0; i < node->count; i++) {
        const struct formula *operand = node->operands[i];
        if (operand->values)
            continue;
        node->sole_input =
            !varies || node->sole_input == operand->sole_input ? operand->sole_input : NULL;
        node->has_branch |= operand->has_branch || is_branch(node);
        node->has_jump |= operand->has_jump || is_jump(node);
        node->is_opaque |= operand->is_opaque || node_is_plugin_call(node);
        node->noise = operand->noise ? operand->noise : node->noise;
        varies = true;
    }
    if (node_is_random(node)) {
        node->is_opaque |= node_is_plugin_call(node);
        if (formula_plugin_call(node->function)) {
            graph->noise = node->noise = node;
            node->has_branch = node->has_jump = true; /* it may be a rare count */
        }
        return true;
    }
    if (!varies)
        return node->kind == NODE_LITERAL || fold(graph, node, error);
    /* A transform of all the values of a draw also gives its Jacobian. */
    if (node_width(node) > (size_t)LIMIT_DRAW_VALUES + (node->kind == NODE_CALL))
        return error_input(error, node->origin.where,
                           "this is %s in each draw, and the limit is %d values; make it smaller",
                           shape_describe(node->shape).text, LIMIT_DRAW_VALUES);
    return true;
}

static bool find_original(struct formula_graph *graph, struct formula *node, struct error *error)
{
    const struct formula_function *earlier =
        node->function ? formula_earlier_call(node->function) : NULL;
    bool repeats = earlier != NULL;
    for (size_t k = 0; k < node->count; k++)
        repeats |= node->operands[k]->same_as != NULL;
    if (!repeats)
        return true;
    const struct formula **operands =
        ARENA_NEW(graph->arena, const struct formula *, node->count, error);
    if (!operands)
        return false;
    for (size_t k = 0; k < node->count; k++)
        operands[k] = node_original(node->operands[k]);
    struct formula sketch = *node;
    sketch.operands = operands;
    sketch.function = earlier ? earlier : node->function;
    node->same_as = graph_add(graph, sketch, error);
    return node->same_as != NULL;
}

const struct formula *graph_add(struct formula_graph *graph, struct formula sketch,
                                struct error *error)
{
    if (!make_room(graph, error))
        return NULL;
    size_t hash = hash_of(&sketch);
    struct graph_entry *entry = find_entry(graph, (struct graph_entry){&sketch, hash});
    if (entry->node)
        return entry->node;
    struct formula *node = arena_copy(graph->arena, &sketch, 1, sizeof sketch, error);
    if (!node)
        return NULL;
    node->operands = arena_copy(graph->arena, sketch.operands, sketch.count,
                                sizeof(const struct formula *), error);
    if (!node->operands || !complete(graph, node, error))
        return NULL;
    graph->count++;
    *entry = (struct graph_entry){node, hash};
    return !node->is_opaque || find_original(graph, node, error) ? node : NULL;
}

void formula_set_context(struct formula_graph *graph, const char *context)
{
    graph->context = context;
}

const struct formula *formula_input(struct formula_graph *graph, const char *name, size_t id,
                                    struct shape shape, struct error *error)
{
    struct formula *input = ARENA_NEW(graph->arena, struct formula, 1, error);
    if (input)
        *input = (struct formula){
            .kind = NODE_INPUT, .shape = shape, .number = id, .name = name, .sole_input = input};
    return input;
}

const struct formula *formula_computed_input(struct formula_graph *graph, const char *name,
                                             size_t id, struct shape shape, bool opaque,
                                             struct error *error)
{
    struct formula *input = (struct formula *)formula_input(graph, name, id, shape, error);
    if (input) {
        input->has_branch = input->has_jump = true;
        input->is_opaque = opaque;
    }
    return input;
}

void formula_make_opaque(const struct formula *input)
{
    ((struct formula *)input)->is_opaque = true;
}

const struct formula *formula_constant(struct formula_graph *graph, struct shape shape,
                                       const double *values, struct error *error)
{
    struct formula literal = {.kind = NODE_LITERAL, .shape = shape, .values = values};
    return graph_add(graph, literal, error);
}

const struct formula *graph_add_written(struct formula_graph *graph, struct shape shape,
                                        const double *values, struct error *error)
{
    struct formula literal = {.kind = NODE_LITERAL, .shape = shape, .values = values};
    for (size_t i = 0; i < shape_width(shape); i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        /* A sum, so that no term waits for the last. */
        literal.number += node_scatter(bits + node_scatter(i));
    }
    literal.number |= 1;
    return graph_add(graph, literal, error);
}

const struct formula *formula_number(struct formula_graph *graph, double value, struct error *error)
{
    const double *copy = arena_copy(graph->arena, &value, 1, sizeof value, error);
    return copy ? formula_constant(graph, SHAPE_SCALAR, copy, error) : NULL;
}

const struct formula *formula_filled(struct formula_graph *graph, struct shape shape, double value,
                                     struct error *error)
{
    double *values = ARENA_NEW(graph->arena, double, shape_width(shape), error);
    for (size_t i = 0; values && i < shape_width(shape); i++)
        values[i] = value;
    return values ? formula_constant(graph, shape, values, error) : NULL;
}

struct shape formula_shape(const struct formula *formula)
{
    return formula->shape;
}

size_t formula_list_width(struct formula_list list)
{
    size_t width = 0;
    for (size_t i = 0; i < list.count; i++)
        width += shape_width(formula_shape(list.items[i]));
    return width;
}

const double *formula_values(const struct formula *formula)
{
    return formula->values;
}

bool formula_is_condition(const struct formula *formula)
{
    return formula->condition;
}

bool formula_has_jump(const struct formula *formula)
{
    return formula->has_jump;
}

bool formula_is_opaque(const struct formula *formula)
{
    return formula->is_opaque;
}

bool formula_has_branch(const struct formula *formula)
{
    return formula->has_branch;
}

const char *formula_name(const struct formula *variable)
{
    return variable->name;
}

size_t formula_input_id(const struct formula *input)
{
    return input->number;
}
