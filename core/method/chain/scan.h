/* The order in which gibbs redraws the variables. */
#ifndef METHOD_CHAIN_SCAN_H
#define METHOD_CHAIN_SCAN_H

#include "method/chain/target.h"

/* The variables' indices: as written, except that a plain child follows its parents. */
const size_t *chain_scan_order(const struct chain_target *target, struct error *error);

#endif
