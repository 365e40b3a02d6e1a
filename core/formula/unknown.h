/* What to tell a user whose name or call means nothing in a formula. All return false. */
#ifndef FORMULA_UNKNOWN_H
#define FORMULA_UNKNOWN_H

#include "formula/lower.h"

bool unknown_name(const struct formula_scope *scope, const struct syntax *name,
                  struct error *error);
bool unknown_call(const struct formula_scope *scope, const struct syntax *call,
                  struct error *error);
bool unknown_law(const struct syntax *call, struct error *error);

#endif
