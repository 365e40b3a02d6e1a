/* Which argument of a call goes to which parameter. */
#ifndef PLUGIN_MATCH_H
#define PLUGIN_MATCH_H

#include "plugin/call.h"

#include <variate/plugin.h>

struct match {
    const struct plugin_argument *given[VARIATE_MOST_PARAMETERS]; /* NULL if left out */
    bool second_form;
};

/* Refuses arguments that are unknown, repeated, missing, ambiguous or of the wrong rank. */
bool plugin_match(const struct plugin_request *request, struct match *match, struct error *error);

#endif
