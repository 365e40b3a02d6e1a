/* Formulas as a graph of operations with checked shapes. Constants are folded as nodes are made,
 * and equal parts are one node.
 *
 * NaN is never lost on the way: comparisons, min, max and a condition pass it on. Only a branch
 * that `if`, `and` or `or` does not need may hold one unseen. */
#ifndef FORMULA_GRAPH_H
#define FORMULA_GRAPH_H

#include "formula/syntax.h"

struct formula_graph;
struct formula; /* a node; it lives as long as its graph's arena */

struct formula_list {
    size_t count;
    const struct formula **items;
};

struct formula_graph *formula_graph_new(struct arena *arena, struct error *error);

/* Appends to a list that started as {0}. */
bool formula_list_add(struct formula_list *list, const struct formula *formula, struct arena *arena,
                      struct error *error);
bool formula_list_extend(struct formula_list *list, struct formula_list more, struct arena *arena,
                         struct error *error);

/* Until the next call, a NaN in the nodes that are made is explained with these words in front.
 * They are borrowed, and may be NULL. */
void formula_set_context(struct formula_graph *graph, const char *context);

/* A value that the caller supplies for each tile. `id` is the caller's own number for it. */
const struct formula *formula_input(struct formula_graph *graph, const char *name, size_t id,
                                    struct shape shape, struct error *error);
/* An input that stands for formulas out of sight, which may branch and jump. */
const struct formula *formula_computed_input(struct formula_graph *graph, const char *name,
                                             size_t id, struct shape shape, bool opaque,
                                             struct error *error);
/* For an input that no formula uses yet. */
void formula_make_opaque(const struct formula *input);
/* Borrows the values, which must outlive the graph. */
const struct formula *formula_constant(struct formula_graph *graph, struct shape shape,
                                       const double *values, struct error *error);
const struct formula *formula_number(struct formula_graph *graph, double value,
                                     struct error *error);

/* A constant whose elements all have this value. */
const struct formula *formula_filled(struct formula_graph *graph, struct shape shape, double value,
                                     struct error *error);

/* Applies a built-in operator or function, named as in a formula: "*", "exp", "sum", "if".
 * An operand that is NULL makes the result NULL and keeps the error, so calls can nest. */
const struct formula *formula_apply(struct formula_graph *graph, const char *name, size_t count,
                                    const struct formula *const *operands, struct error *error);
const struct formula *formula_unary(struct formula_graph *graph, const char *name,
                                    const struct formula *a, struct error *error);
const struct formula *formula_binary(struct formula_graph *graph, const struct formula *a,
                                     const char *name, const struct formula *b,
                                     struct error *error);
const struct formula *formula_if(struct formula_graph *graph, const struct formula *condition,
                                 const struct formula *a, const struct formula *b,
                                 struct error *error);

/* [a, b, ...], of numbers or of vectors of one length. */
const struct formula *formula_stack(struct formula_graph *graph, struct formula_list items,
                                    struct error *error);

/* source[index]: rows, counted from 1. */
const struct formula *formula_index(struct formula_graph *graph, const struct formula *source,
                                    const struct formula *index, struct error *error);

/* As many of the source's elements as the shape has, from `first` on. With a name it is a variable:
 * a program keeps it for the whole tile, and explains a NaN in terms of it. */
const struct formula *formula_slice(struct formula_graph *graph, const char *name,
                                    const struct formula *source, size_t first, struct shape shape,
                                    struct error *error);

struct shape formula_shape(const struct formula *formula);
/* How many values they have in all, for one draw. */
size_t formula_list_width(struct formula_list list);
/* The elements of a constant; NULL for any other node. */
const double *formula_values(const struct formula *formula);
/* Whether every element is 0, 1 or NaN by construction, as a comparison's are. */
bool formula_is_condition(const struct formula *formula);
/* Whether a part that varies can be flat by luck: a comparison, if, min, max or a rounding. */
bool formula_has_branch(const struct formula *formula);
/* Whether a part that varies is a user's function, of which neither bounds nor cost are known. */
bool formula_is_opaque(const struct formula *formula);
/* Whether a part that varies is a comparison, a rounding, mod, atan2 or a drawn index. */
bool formula_has_jump(const struct formula *formula);
/* Of an input or a variable; else NULL. */
const char *formula_name(const struct formula *variable);
size_t formula_input_id(const struct formula *input);

/* The inputs that the formula depends on, each once. */
bool formula_inputs(struct formula_graph *graph, const struct formula *formula,
                    struct formula_list *inputs, struct error *error);
/* The same for several formulas together. */
bool formula_list_inputs(struct formula_graph *graph, struct formula_list formulas,
                         struct formula_list *inputs, struct error *error);
/* The largest parts of the formula that vary but do not depend on `input`: with them given, it is
 * a function of `input` alone. */
bool formula_parts_without(struct formula_graph *graph, const struct formula *formula,
                           const struct formula *input, struct formula_list *parts,
                           struct error *error);

#endif
