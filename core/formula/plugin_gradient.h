/* A plugin's `gradient` slot in the graph. */
#ifndef FORMULA_PLUGIN_GRADIENT_H
#define FORMULA_PLUGIN_GRADIENT_H

#include "formula/call.h"

/* The `pull_back` of a function plugin's call, or of the log density of a plugin's law. The
 * operands are the arguments that vary, and then for a law x. The plugin must have the slot. */
bool formula_pull_back_plugin(struct formula_pullback call, const struct plugin_call *plugin,
                              const struct formula **adjoints, struct error *error);

#endif
