/* The built-in functions that are not one elementwise operation. builtin.c has their table. */
#ifndef FORMULA_BUILTIN_H
#define FORMULA_BUILTIN_H

#include "formula/apply.h"

/* One call, with as many arguments as its function takes. None is NULL. */
struct use {
    struct formula_graph *graph;
    size_t count;
    const struct formula *const *arguments;
    struct error *error;
};

typedef const struct formula *builtin_maker(struct use use);

/* arrange.c */
builtin_maker make_join, make_linspace, make_transpose, make_sort;
/* The constant vector of first + i step, for i below count. */
const struct formula *arrange_progression(struct use use, size_t count, double first, double step);

/* cholesky.c */
builtin_maker make_cholesky;

/* interpolate.c */
builtin_maker make_interp;

#endif
