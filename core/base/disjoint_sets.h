/* Union-find with path halving (Tarjan and van Leeuwen 1984). Each set is a tree in an array of
 * parents, whose root is its own parent. */
#ifndef BASE_DISJOINT_SETS_H
#define BASE_DISJOINT_SETS_H

#include "base/arena.h"
#include "base/whole.h"

/* The parents for `count` sets of one member each. */
static inline size_t *disjoint_sets_new(size_t count, struct arena *arena, struct error *error)
{
    size_t *parents = ARENA_NEW(arena, size_t, count, error);
    for (size_t i = 0; parents && i < count; i++)
        parents[i] = i;
    return parents;
}

static inline size_t disjoint_sets_find(size_t *parents, size_t member)
{
    while (parents[member] != member) {
        parents[member] = parents[parents[member]];
        member = parents[member];
    }
    return member;
}

/* The lesser root stays one, so a set that is made this way has its least member as its root. */
static inline void disjoint_sets_join(size_t *parents, size_t a, size_t b)
{
    a = disjoint_sets_find(parents, a);
    b = disjoint_sets_find(parents, b);
    parents[whole_max(a, b)] = whole_min(a, b);
}

#endif
