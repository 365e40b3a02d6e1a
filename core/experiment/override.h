/* Settings from the command line, applied to the tree before it is read. */
#ifndef EXPERIMENT_OVERRIDE_H
#define EXPERIMENT_OVERRIDE_H

#include "experiment/document.h"
#include "experiment/experiment.h"

/* Returns a new tree, since an alias may share the nodes of the old one. */
const struct node *override_apply(const struct node *root, struct experiment_overrides overrides,
                                  struct arena *arena, struct error *error);

#endif
