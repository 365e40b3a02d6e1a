/* The sections of a report that picture one run. */
#ifndef OUTPUT_REPORT_FIGURES_H
#define OUTPUT_REPORT_FIGURES_H

#include "estimate/pictures.h"

#include <stdio.h>

/* For a result that has pictures. */
void figures_write(FILE *out, const struct result *result);

#endif
