/* The parts of a report's page. */
#ifndef REPORT_PAGE_H
#define REPORT_PAGE_H

#include "estimate/result.h"
#include "report/html.h"
#include "report/pictures.h"

#include <stdio.h>

/* style.c */

void style_write(FILE *out);

/* tables.c */

enum { TABLES_MOST_ROWS = 200 };

/* With its error, if it is reliable. */
void tables_value(FILE *out, const struct result_estimate *estimate);

/* As "a = 1, b = 2", leaving out the one numbered `except`. */
void tables_settings(FILE *out, size_t count, const struct result_setting *settings, size_t except);

/* A table of headlines, each after its point's settings if it is from a sweep. */
void tables_open(FILE *out, const struct result *result, bool with_settings);
void tables_row(FILE *out, const struct result *result, size_t headline, bool with_settings);
void tables_close(FILE *out);

/* The section with one run's estimates, or its summaries. */
void tables_write(FILE *out, const struct result *result);

/* A section with a figure for each stretch of estimates that are of one kind. */
struct figure_kind {
    const char *title;
    const char *plural;
    size_t (*count_from)(const struct result *result, size_t first);
    void (*write)(FILE *out, const struct result_estimate *estimates, size_t count);
};
void tables_figures(FILE *out, const struct result *result, struct figure_kind kind);

/* figures.c */

/* For a result that has pictures. */
void figures_write(FILE *out, const struct result *result);

/* histograms.c */

void histograms_write(FILE *out, const struct result *result);

/* indices.c */

void indices_write(FILE *out, const struct result *result);

/* ways.c */

void ways_write(FILE *out, const struct result *result);

/* swept.c */

struct swept;
struct swept *swept_new(struct arena *arena, struct error *error);

/* For each point, in order. */
bool swept_add(struct swept *swept, const struct result *result, struct error *error);

bool swept_write(FILE *out, struct swept *swept, struct error *error);

#endif
