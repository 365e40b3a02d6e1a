/* Notices a row that sums up other rows, and so is not data. */
#ifndef EXPERIMENT_DATA_TOTALS_H
#define EXPERIMENT_DATA_TOTALS_H

#include "experiment/data/table.h"

/* What need not be sought again for another column of the same rows. Start from {0}. */
struct totals_memory {
    const uint32_t *rows;
    size_t first_label;
};

/* Refuses the first such row that one column of the extract shows. NaN values are passed over. */
bool totals_check(const struct table *table, const struct data_extract *extract, size_t column,
                  struct totals_memory *memory, struct error *error);

#endif
