/* Lists the nodes under some roots, each once and after its operands, without recursion. */
#ifndef FORMULA_WALK_H
#define FORMULA_WALK_H

#include "formula/node.h"

/* Start from {.arena = ...}. */
struct walk {
    struct arena *arena;
    /* Optional: which nodes to look inside. By default, those that vary. */
    bool (*enters)(const struct formula *node);
    struct formula_list nodes;

    struct walk_entry *entries;
    size_t capacity;
    struct walk_frame *stack;
    size_t deepest;
};

/* Lists the node without looking inside it, unless it is listed already. */
bool walk_leaf(struct walk *walk, const struct formula *node, struct error *error);
bool walk_from(struct walk *walk, const struct formula *root, struct error *error);

/* The node's place in the list; SIZE_MAX if it is not there. */
size_t walk_place(const struct walk *walk, const struct formula *node);

#endif
