/* A sweep's estimates, as curves against one of its constants and as a table. */
#ifndef REPORT_SWEPT_H
#define REPORT_SWEPT_H

#include "estimate/result.h"
#include "report/html.h"

struct swept;
struct swept *swept_new(struct arena *arena, struct error *error);

/* For each point, in order. */
bool swept_add(struct swept *swept, const struct result *result, struct error *error);

bool swept_write(FILE *out, struct swept *swept, struct error *error);

#endif
