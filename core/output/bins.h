/* A histogram's bins, as people are shown them. */
#ifndef OUTPUT_BINS_H
#define OUTPUT_BINS_H

#include "base/number.h"
#include "output/sheet.h"

enum { LONGEST_WHOLE = 20, SHOWN_AT_EACH_END = 5 }; /* a longer vector shows only its ends */

/* Goes through the estimates that get a row. Of a long histogram those are its ends, and as many of
 * its bins that are in doubt. Sensitivity indices come by size. It starts with only `result` set.
 */
struct output_rows {
    const struct result *result;
    size_t row;
    size_t skipped; /* just before it */

    size_t next;
    size_t first, end, doubts;          /* of the latest histogram */
    size_t first_index, end_of_indices; /* of the latest indices */
};

bool output_next_row(struct output_rows *rows);

/* With no more digits than tell it from the bin's other edge. */
struct number_text output_edge(const struct result_estimate *bin, size_t side);

/* The mean value of the bins that fall to one of so many columns, which are no more than the bins.
 */
double output_column_value(const struct result_estimate *bins, size_t count, size_t column,
                           size_t columns);

/* From empty to full, in eighths of a line. */
extern const char *const output_bars[9];

void output_draw_histograms(struct sheet *sheet, const struct result *result);

#endif
