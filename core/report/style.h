/* The report's style sheet, in light and dark. */
#ifndef REPORT_STYLE_H
#define REPORT_STYLE_H

#include <stdio.h>

void style_write(FILE *out);

#endif
