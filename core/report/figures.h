/* The sections of a report that picture one run. */
#ifndef REPORT_FIGURES_H
#define REPORT_FIGURES_H

#include "report/pictures.h"

#include <stdio.h>

/* For a result that has pictures. */
void figures_write(FILE *out, const struct result *result);

#endif
