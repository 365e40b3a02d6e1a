/* Weighs the tests that make up one comparison of draws with what they should be. */
#ifndef CHECK_EVIDENCE_H
#define CHECK_EVIDENCE_H

#include <stdbool.h>
#include <stddef.h>

/* {0} is none. */
struct evidence {
    size_t tests;
    double least_log_p;
};

void evidence_add(struct evidence *evidence, double log_p);
void evidence_add_chi_squared(struct evidence *evidence, double statistic, size_t freedom);
/* A sum that should be normal about 0. */
void evidence_add_sum(struct evidence *evidence, double sum, double variance);

/* True of a sound plugin at most once in 1e8 (Bonferroni). A whole check makes at most about a
 * hundred comparisons. */
bool evidence_convicts(const struct evidence *evidence);

/* The p-value is below 10 to the minus this. */
int evidence_digits(const struct evidence *evidence);

#endif
