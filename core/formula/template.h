/* A law's log density that is written once as text, with the formulas of one call for its names. */
#ifndef FORMULA_TEMPLATE_H
#define FORMULA_TEMPLATE_H

#include "formula/graph.h"

struct template_name {
    const char *name;
    const struct formula *value;
    const struct formula *log_complement; /* optional: log(1 - value), if that is known better */
};

struct formula_template {
    const char *text; /* which must outlive the graph */
    size_t count;
    const struct template_name *names;
};

/* The result equals the text but for rounding, in a form whose derivatives are cheap and stable:
 * each log(...) is taken through the names' formulas, and a * log(b) is 0 where a is. An error has
 * its place in the text. */
const struct formula *formula_fill_template(struct formula_graph *graph,
                                            struct formula_template template, struct error *error);

#endif
