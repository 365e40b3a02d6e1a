/* What the names in a model's formulas mean. */
#ifndef METHOD_SCOPE_H
#define METHOD_SCOPE_H

#include "method/model.h"

/* A model in which every name is known, and none has a value yet. */
struct model *scope_declare(const struct experiment *experiment, struct plugin_registry *plugins,
                            struct arena *arena, struct error *error);

/* A constant's definition, swept or not. */
const struct experiment_formula *scope_constant(const struct model *model, size_t index);

#endif
