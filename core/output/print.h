/* A result as text. */
#ifndef OUTPUT_PRINT_H
#define OUTPUT_PRINT_H

#include "base/error.h"
#include "estimate/result.h"

#include <stdio.h>

/* For people: values rounded to their errors. */
void output_table(FILE *stream, const struct result *result, bool colour);

/* One object on one line. */
bool output_json(FILE *stream, const struct result *result, struct error *error);

#endif
