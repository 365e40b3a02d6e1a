#include "formula/reads.h"

#include "base/whole.h"
#include "formula/walk.h"

#include <string.h>

struct search {
    struct walk walk;
    const struct formula *input;
    const struct formula_reads **reads; /* of each node of the walk; NULL if it has none */
    struct error *error;
};

/* A union in the making. */
struct set {
    size_t count;
    uint32_t elements[FORMULA_MOST_READS + 1];
};

static void insert(struct set *set, uint32_t element)
{
    size_t at = set->count;
    while (at > 0 && set->elements[at - 1] > element)
        at--;
    if (at > 0 && set->elements[at - 1] == element)
        return;
    memmove(set->elements + at + 1, set->elements + at, (set->count++ - at) * sizeof element);
    set->elements[at] = element;
}

static const struct formula_reads *reads_of(const struct search *search, const struct formula *node)
{
    return search->reads[walk_place(&search->walk, node)];
}

/* Adds what `count` elements of the node read, from `first` on. */
static void add(const struct search *search, struct set *set, const struct formula *node,
                size_t first, size_t count)
{
    const struct formula_reads *reads = reads_of(search, node);
    for (size_t i = first; reads && i < first + count && set->count <= FORMULA_MOST_READS; i++) {
        if (formula_reads_all(reads[i]))
            set->count = reads[i].count;
        for (size_t k = 0; k < reads[i].count && set->count <= FORMULA_MOST_READS; k++)
            insert(set, reads[i].elements[k]);
    }
}

static void add_whole(const struct search *search, struct set *set, const struct formula *node)
{
    add(search, set, node, 0, node_width(node));
}

static size_t broadcast(const struct formula *node, size_t element)
{
    return node_width(node) > 1 ? element : 0;
}

/* A constant 0 in a product, as in a matrix of neighbours, hides the other factor. */
static void add_product(const struct search *search, struct set *set, const struct formula *node,
                        size_t left, size_t right)
{
    const struct formula *a = node->operands[0];
    const struct formula *b = node->operands[1];
    if ((a->values && a->values[left] == 0) || (b->values && b->values[right] == 0))
        return;
    add(search, set, a, left, 1);
    add(search, set, b, right, 1);
}

static void add_picked(const struct search *search, struct set *set, const struct formula *node,
                       size_t i)
{
    const struct formula *source = node->operands[0];
    const struct formula *indices = node->operands[1];
    size_t columns = source->shape.columns;
    add(search, set, indices, i / columns, 1);
    if (indices->values)
        add(search, set, source, ((size_t)indices->values[i / columns] - 1) * columns + i % columns,
            1);
    else
        add_whole(search, set, source);
}

/* Adds what element i of the node reads through its operands. */
static void add_element(const struct search *search, struct set *set, const struct formula *node,
                        size_t i)
{
    const struct formula *const *operands = node->operands;
    if (node_is_map(node, OP_MULTIPLY)) {
        add_product(search, set, node, broadcast(operands[0], i), broadcast(operands[1], i));
    } else if (node_is_elementwise(node)) {
        for (size_t k = 0; k < node->count; k++)
            add(search, set, operands[k], broadcast(operands[k], i), 1);
    } else if (node->kind == NODE_PRODUCT) {
        size_t columns = node_width(operands[1]) / node->number;
        for (size_t k = 0; k < node->number; k++)
            add_product(search, set, node, i / columns * node->number + k,
                        k * columns + i % columns);
    } else if (node->kind == NODE_PICK) {
        add_picked(search, set, node, i);
    } else if (node->kind == NODE_JOIN) {
        size_t k = whole_min(i / node_width(operands[0]), node->count - 1);
        add(search, set, operands[k], i - k * node_width(operands[0]), 1);
    } else if (node->kind == NODE_SLICE) {
        add(search, set, operands[0], node->number + i, 1);
    } else if (node->kind == NODE_CUMSUM) {
        add(search, set, operands[0], 0, i + 1);
    } else {
        for (size_t k = 0; k < node->count; k++)
            add_whole(search, set, operands[k]);
    }
}

static bool store(const struct search *search, const struct set *set, struct formula_reads *reads)
{
    reads->count = set->count;
    if (set->count == 0 || formula_reads_all(*reads))
        return true;
    reads->elements = arena_copy(search->walk.arena, set->elements, set->count,
                                 sizeof *set->elements, search->error);
    return reads->elements != NULL;
}

static bool trace(const struct search *search, size_t place)
{
    const struct formula *node = search->walk.nodes.items[place];
    bool depends = node == search->input;
    for (size_t k = 0; !node->values && k < node->count; k++)
        depends |= reads_of(search, node->operands[k]) != NULL;
    if (!depends)
        return true;
    struct formula_reads *reads =
        ARENA_NEW(search->walk.arena, struct formula_reads, node_width(node), search->error);
    for (size_t i = 0; reads && i < node_width(node); i++) {
        struct set set;
        set.count = 0;
        if (node == search->input)
            insert(&set, (uint32_t)i);
        else
            add_element(search, &set, node, i);
        if (!store(search, &set, &reads[i]))
            return false;
    }
    search->reads[place] = reads;
    return reads != NULL;
}

static bool trace_all(struct search *search, struct formula_list formulas)
{
    for (size_t k = 0; k < formulas.count; k++)
        if (!walk_from(&search->walk, formulas.items[k], search->error))
            return false;
    size_t count = search->walk.nodes.count;
    search->reads =
        ARENA_NEW(search->walk.arena, const struct formula_reads *, count, search->error);
    for (size_t place = 0; search->reads && place < count; place++)
        if (!trace(search, place))
            return false;
    return search->reads != NULL;
}

const struct formula_reads *formula_find_reads(struct formula_list formulas,
                                               struct formula_list whole, size_t width,
                                               const struct formula *input, struct arena *arena,
                                               struct error *error)
{
    struct search search = {{.arena = arena}, input, NULL, error};
    struct formula_reads *reads = ARENA_NEW(arena, struct formula_reads, width, error);
    if (!reads || !trace_all(&search, formulas))
        return NULL;
    struct set shared = {0};
    for (size_t k = 0; k < whole.count; k++)
        add_whole(&search, &shared, whole.items[k]);
    for (size_t i = 0; i < width; i++) {
        struct set set = shared;
        for (size_t k = 0; k < formulas.count; k++)
            add(&search, &set, formulas.items[k], i % node_width(formulas.items[k]), 1);
        if (!store(&search, &set, &reads[i]))
            return NULL;
    }
    return reads;
}
