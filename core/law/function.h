/* The functions of a law in formulas: cdf, survival, inverse_cdf, density and log_density. */
#ifndef LAW_FUNCTION_H
#define LAW_FUNCTION_H

#include "law/build.h"
#include "law/node.h"

/* In any letter case; NULL for any other name. */
const struct law_function_row *law_function_named(const char *name);

/* The law of a call, with what that function needs. A table gives what the law lacks. */
const struct law *law_function_build(struct law_request request,
                                     const struct law_function_row *function,
                                     const struct syntax *call, struct error *error);

/* The function of such a law, at values of the law's shape. */
const struct formula *law_function_apply(const struct law_function_row *function,
                                         struct law_node node, const struct formula *at,
                                         struct error *error);

/* For a scope's `call` hook: leaves *found as it is for any other call. The arena must live as long
 * as the scope's graph. */
bool law_lower_function(const struct formula_scope *scope, const struct syntax *call,
                        const struct formula **found, struct arena *arena, struct error *error);

#endif
