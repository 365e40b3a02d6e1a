#ifndef TABLE_ALIAS_KERNELS_H
#define TABLE_ALIAS_KERNELS_H

#include "simd/dispatch.h"

#include <stddef.h>

/* A word's top `bits` bits pick a cell, and the rest choose between the cell's own item and its
 * alias. A cell holds the threshold for that choice above the alias's `bits` bits. */
struct alias {
    unsigned bits;
    double first;
    const uint64_t *cells;
};

struct alias_kernels {
    void (*look_up)(const struct alias *table, size_t n, const uint64_t *words, double *out);
};

SIMD_DECLARE(struct alias_kernels, alias_kernels);

#endif
