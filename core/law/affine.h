/* A law that is shifted or scaled by a constant, as in 2 + 3 * law or -law. */
#ifndef LAW_AFFINE_H
#define LAW_AFFINE_H

#include "law/builtin.h"

/* Whether the syntax is + - * / or a sign, and stays linear in that operand. */
bool affine_admits(const struct syntax *syntax, size_t operand);

/* `operand` is the one that is a law. */
const struct law *affine_build(const struct law_request *request, const struct syntax *syntax,
                               size_t operand, struct error *error);

/* The law that this one shifts or scales, or NULL. */
const struct law *affine_base(const struct law *law);

/* What an affine law makes of a value of that one, in one element. */
double affine_place(const struct law *law, size_t element, double value);

/* Of a law that scales a count, and so has gaps that a chain cannot step over: that count's law.
 * Else NULL. */
const struct law *affine_scaled_count(const struct law *law);

/* What the law makes of a value of the innermost law that it shifts and scales. */
const struct formula *affine_apply(struct formula_graph *graph, const struct law *law,
                                   const struct formula *value, struct error *error);

#endif
