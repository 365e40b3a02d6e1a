/* The points of a sweep: every combination of its values, the last constant varying fastest. An
 * experiment with no sweep has one point. */
#ifndef RUN_SWEEP_H
#define RUN_SWEEP_H

#include "experiment/experiment.h"

struct sweep {
    size_t points;
    size_t count;
    struct sweep_axis *axes;
};

bool sweep_read(struct sweep *sweep, const struct experiment *experiment,
                struct plugin_registry *plugins, struct arena *arena, struct error *error);

struct result_setting sweep_setting(const struct sweep *sweep, size_t point, size_t axis);

/* The pattern, with each {NAME} replaced by the point's value of that constant. */
const char *sweep_file_name(const struct sweep *sweep, size_t point, const char *pattern,
                            struct arena *arena, struct error *error);

/* Adds to an error which point it arose at. Returns false. */
bool sweep_blame(const struct sweep *sweep, size_t point, struct error *error);

#endif
