/* The report's style sheet, in light and dark. */
#ifndef OUTPUT_REPORT_STYLE_H
#define OUTPUT_REPORT_STYLE_H

#include <stdio.h>

void style_write(FILE *out);

#endif
