/* Gives a model's constants their values. */
#ifndef METHOD_CONSTANTS_H
#define METHOD_CONSTANTS_H

#include "method/model.h"

/* With `swept` NULL, the constants that a swept one affects are left without a value. */
bool constants_define(struct model *model, const double *swept, struct error *error);

/* Refuses a constant formula that holds NaN. */
bool constants_check(const struct formula *constant, const char *name, struct position where,
                     struct error *error);

#endif
