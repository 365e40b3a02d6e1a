/* Operations from outside this folder as nodes of the graph: a function plugin, or a law's draw,
 * quantile or density. With them a whole model is one program. */
#ifndef FORMULA_CALL_H
#define FORMULA_CALL_H

#include "base/column.h"
#include "formula/graph.h"

/* Two tiles of the same shape. Ends may be infinite. */
struct formula_range {
    const double *low;
    const double *high;
};

/* A call whose derivative is asked for: see formula/gradient.h. */
struct formula_pullback {
    struct formula_graph *graph;
    const struct formula_function *function;
    const struct formula *value; /* the call itself */
    struct formula_list operands;
    const bool *wanted;            /* for each operand */
    const struct formula *adjoint; /* of the value, in its shape */
};

/* Const, and shared by threads. Each kind of function puts this first in its own. */
struct formula_function {
    bool elementwise; /* element i reads element i of each operand, or its only one */
    bool random;      /* it gives new values at every call, so it is never folded */
    bool opaque;      /* it is a user's code, of which neither bounds nor cost are known */
    double work;      /* for each element, in arithmetic operations */

    /* Optional, for one that gives log p: the function of the same operands that gives log(1 - p).
     */
    const struct formula_function *complement;

    const char *needs; /* optional: what it needs of operands that are not NaN, to give no NaN */

    /* One thread's memory, for tiles of up to `capacity` draws. */
    void *(*start)(const struct formula_function *function, size_t capacity, struct arena *arena,
                   struct error *error);

    /* The tile's arguments are the operands, with constants spread out. */
    bool (*run)(void *work, struct tile tile, double *out, struct error *error);

    /* Optional, for a sum over `rows` rows: adds the terms of some of them to `out`. An operand of
     * that width has an element for each row, and begins at the first of those. A tile's calls take
     * all the rows in order. */
    size_t rows;
    bool (*add_rows)(void *work, struct tile tile, struct row_range rows, double *out,
                     struct error *error);

    /* Optional: narrows low and high, which come as -inf and inf, to the values in n boxes. */
    void (*bound)(void *work, size_t n, const struct formula_range *operands, double *low,
                  double *high);

    /* Optional: an equal formula of these operands, which a gradient uses in the call's place. It
     * may hold other calls. NULL on failure. */
    const struct formula *(*expand)(const struct formula_function *function,
                                    struct formula_graph *graph, struct formula_list operands,
                                    struct error *error);

    /* Optional: builds the adjoints of the wanted operands, each in its operand's shape. One that
     * is left NULL is found by differences. If the call is elementwise or gives one number, its
     * adjoint comes as the number 1, so these are partial derivatives; an elementwise call gives
     * them in its own shape, or as one number for all its elements. */
    bool (*pull_back)(struct formula_pullback call, const struct formula **adjoints,
                      struct error *error);
};

/* The `start` of a function that keeps nothing for a thread. Its work is the function itself. */
void *formula_start_stateless(const struct formula_function *function, size_t capacity,
                              struct arena *arena, struct error *error);

/* Borrows the function. An operand that is NULL makes the result NULL and keeps the error. */
const struct formula *formula_call(struct formula_graph *graph,
                                   const struct formula_function *function, struct shape shape,
                                   struct formula_list operands, struct error *error);

struct plugin;
struct plugin_call;

/* The call of a function plugin, whose arguments have been lowered to `operands`. */
const struct formula *formula_call_plugin(struct formula_graph *graph, const struct plugin *plugin,
                                          const struct syntax *call,
                                          const struct formula *const *operands,
                                          struct error *error);

/* The same for a call that is bound already, and the way back: NULL for any other function. */
const struct formula *formula_call_bound(struct formula_graph *graph,
                                         const struct plugin_call *call,
                                         struct formula_list varying, struct error *error);
const struct plugin_call *formula_plugin_call(const struct formula_function *function);

#endif
