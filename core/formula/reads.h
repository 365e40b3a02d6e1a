/* Which elements of an input each element of a formula may depend on. */
#ifndef FORMULA_READS_H
#define FORMULA_READS_H

#include "formula/graph.h"

enum { FORMULA_MOST_READS = 128 };

/* A count above the most stands for all of them. */
struct formula_reads {
    size_t count;
    const uint32_t *elements; /* rising, and counted from 0 */
};

static inline bool formula_reads_all(struct formula_reads reads)
{
    return reads.count > FORMULA_MOST_READS;
}

/* One for each of `width` values, where value i takes element i of each formula, or its only
 * one. Of those that are also listed in `whole`, it takes every element. */
const struct formula_reads *formula_find_reads(struct formula_list formulas,
                                               struct formula_list whole, size_t width,
                                               const struct formula *input, struct arena *arena,
                                               struct error *error);

#endif
