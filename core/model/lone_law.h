/* A law outside any experiment, such as poisson(m), whose names the library's caller defines. */
#ifndef MODEL_LONE_LAW_H
#define MODEL_LONE_LAW_H

#include "model/model.h"

struct lone_name {
    const char *name;
    struct shape shape;
    const double *values; /* of a constant, and borrowed; NULL for a parameter */
};

struct lone_law {
    const struct law *law;
    struct formula_list parameters; /* inputs of the graph, in the order of their names */
    const struct formula_scope *scope;
    const struct syntax *call; /* NULL if the law has no text, and the scope only a graph */
};

/* `experiment` comes from experiment_of_law, and gains the names as its constants. */
bool lone_law_build(struct lone_law *lone, struct experiment *experiment,
                    struct plugin_registry *plugins, const struct lone_name *names, size_t count,
                    struct arena *arena, struct error *error);

/* The names that its text leaves to be defined. Of their shapes, only the rank is known. */
struct lone_names {
    size_t count;
    struct lone_name *items;
};

bool lone_law_free_names(const struct experiment *experiment, struct plugin_registry *plugins,
                         struct lone_names *names, struct arena *arena, struct error *error);

#endif
