/* The experiment that a lone law stands for, with one variable, x. */
#ifndef RUN_LAW_EXPERIMENT_H
#define RUN_LAW_EXPERIMENT_H

#include "experiment/experiment.h"

/* Places in errors are within the law's text. It has the default engine, and no seed or samples. */
struct experiment *law_experiment(const char *law, const char *const *plugins, size_t plugin_count,
                                  struct arena *arena, struct error *error);

#endif
