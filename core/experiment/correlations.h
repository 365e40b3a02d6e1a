/* The `correlations` of an experiment, as groups of variables that depend on one another. */
#ifndef EXPERIMENT_CORRELATIONS_H
#define EXPERIMENT_CORRELATIONS_H

#include "formula/syntax.h"

enum correlation_kind { CORRELATION_RANK, CORRELATION_LINEAR, CORRELATION_COPULA };

struct experiment_correlation {
    enum correlation_kind kind;
    size_t count;
    size_t *between; /* indices of variables */
    const struct syntax *value;
};

/* One entry with a copula, or all those with `rank` or `linear` that shared variables join. */
struct experiment_group {
    size_t copula; /* the index of the variable that is added for it */
    size_t count;
    size_t *members; /* in the order in which the entries first name them */
    size_t entry_count;
    struct experiment_correlation *entries;
};

static inline bool group_names_copula(const struct experiment_group *group)
{
    return group->entries[0].kind == CORRELATION_COPULA;
}

/* The place of a variable among the members, or `count` if it is not one. */
static inline size_t group_place(const struct experiment_group *group, size_t variable)
{
    size_t place = 0;
    while (place < group->count && group->members[place] != variable)
        place++;
    return place;
}

#endif
