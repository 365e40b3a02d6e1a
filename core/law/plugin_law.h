/* A distribution plugin, with the arguments of a call bound to its parameters, as a law. */
#ifndef LAW_PLUGIN_LAW_H
#define LAW_PLUGIN_LAW_H

#include "law/build.h"

struct plugin;

const struct law *plugin_law_build(const struct law_request *request, const struct plugin *plugin,
                                   const struct syntax *call, struct error *error);

#endif
