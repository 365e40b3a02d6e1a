/* The places that the model declares, and that chains may have failed to reach. */
#ifndef METHOD_CHAIN_STUCK_TRIPS_H
#define METHOD_CHAIN_STUCK_TRIPS_H

#include "method/chain/stuck/relax.h"

struct chain_trips {
    size_t count;
    struct chain_trip *items;
};

/* Lists the other values of each integer that never changed in most chains, those never taken of
 * any other that has few, and each component or mode of a variable's law that no chain has visited.
 * Since not all may be afforded, those of the shortest variables come first, and near values before
 * far ones. Columns that are `split` have none. */
bool chain_list_trips(struct chain_run run, const bool *split, struct chain_trips *trips,
                      struct arena *arena, struct error *error);

#endif
