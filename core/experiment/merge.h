/* The keys of a YAML map: each stands once, and `<<` brings in those of other maps. */
#ifndef EXPERIMENT_MERGE_H
#define EXPERIMENT_MERGE_H

#include "experiment/document.h"

bool merge_keys(struct node *map, struct arena *arena, struct error *error);

#endif
