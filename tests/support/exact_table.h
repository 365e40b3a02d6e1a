/* Checks an inverse table against the exact tails of its law, which are written as formulas. */
#ifndef TESTS_SUPPORT_EXACT_TABLE_H
#define TESTS_SUPPORT_EXACT_TABLE_H

#include "support/law.h"
#include "table/inverse.h"

struct exact_law {
    const char *law;
    const char *below; /* P(X <= x) within the support */
    const char *above; /* P(X > x); NULL where only 1 - below is known */
    double normalizer; /* 0 if it is not checked */
    double u_error;    /* 0 for 1e-12 */
};

/* NULL, with trial->error, for a density that is refused. With `blind`, the search has no bounds,
 * as for a plugin. */
const struct inverse *exact_table_build(struct trial *trial, const char *law, bool blind);

/* Fails the test unless the quantiles from both ends, the tails, the draws, the normaliser and the
 * reported error are all right. */
void exact_table_check(const struct exact_law *exact, bool blind);

#endif
