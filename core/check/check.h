/* Tests a plugin against itself: whatever two of its slots both imply, they must agree on. */
#ifndef CHECK_CHECK_H
#define CHECK_CHECK_H

#include "plugin/registry.h"
#include "variate/variate.h"

struct check_request {
    const char *path;
    const char *call; /* NULL to have several picked */
    variate_on_finding *on_finding;
    void *data;
};

/* As variate_check_plugin. */
bool check_plugin(const struct check_request *request, struct error *error);

/* Nothing is reported if the text is NULL. */
void check_report(const struct check_request *request, int outcome, const char *name,
                  const char *text);

/* engine.c. The caller asks whether the plugin crashed. */
bool check_engine(const struct check_request *request, const struct plugin *plugin,
                  struct arena *arena, struct error *error);

#endif
