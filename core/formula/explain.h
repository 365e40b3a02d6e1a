/* Traces a NaN back to the operation that made it. */
#ifndef FORMULA_EXPLAIN_H
#define FORMULA_EXPLAIN_H

#include "formula/node.h"

/* As formula_explain_nan, for a constant that holds NaN. Returns false. */
bool explain_constant(const struct formula *constant, struct error *error);

#endif
