/* A distribution plugin, with the arguments of a call bound to its parameters, as a law. */
#ifndef LAW_PLUGIN_LAW_H
#define LAW_PLUGIN_LAW_H

#include "law/build.h"
#include "law/node.h"
#include "plugin/call.h"

const struct law *plugin_law_build(const struct law_request *request, const struct plugin *plugin,
                                   const struct syntax *call, struct error *error);

/* The two halves of that. The first also serves a step, and appends to `varying` the arguments
 * that each tile must supply. */
const struct plugin_call *plugin_bind_syntax(const struct law_request *request,
                                             const struct plugin *plugin, const struct syntax *call,
                                             struct formula_list *varying, struct error *error);
const struct law *plugin_law_of(const struct plugin_call *call, struct formula_list varying,
                                struct arena *arena, struct error *error);

/* NULL for any other law. */
const struct plugin_call *law_as_plugin(const struct law *law);

/* plugin_arguments.c */

/* By parameter. Those of the way of writing the call that was not taken are NULL. */
struct plugin_formulas {
    const struct formula *of[VARIATE_MOST_PARAMETERS];
};

bool plugin_law_formulas(struct law_node node, struct plugin_formulas *arguments,
                         struct error *error);

/* The same plugin with other arguments. Those that varied keep their order. */
const struct law *plugin_law_rebind(struct law_node node, const struct plugin_formulas *arguments,
                                    size_t size, struct error *error);

/* The slot `of_elements`. */
const struct law *plugin_law_of_elements(struct law_node node, const struct formula *picks,
                                         struct error *error);

/* plugin_smooth.c */

/* The slots `smooth_log_density` and `smooth_end`, and whether the first serves a call. */
const struct formula *plugin_smooth_log_density(struct law_node node, const struct formula *x,
                                                struct error *error);
const struct formula *plugin_smooth_end(struct law_node node, enum variate_tail end,
                                        struct error *error);
bool plugin_law_is_smooth(const struct plugin_call *call);

/* plugin_placing.c */

/* How fast x must move to give the same tails as a rise in argument k does, where that is a
 * location or a scale. Otherwise, and for any other law, *motion is left as it is. */
bool plugin_law_motion(struct law_node node, size_t k, const struct formula *x,
                       const struct formula **motion, struct error *error);

/* in_logs.c */

/* Returns `plain`, the law of that call, unless the request is for a density that would gain. A
 * law for data then has only a density. Any other still draws from the plain values. */
const struct law *law_in_logs(const struct law_request *request, const struct law *plain,
                              const struct plugin_call *call, struct error *error);

#endif
