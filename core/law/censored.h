/* What others need to see through a censored law. */
#ifndef LAW_CENSORED_H
#define LAW_CENSORED_H

#include "law/builtin.h"

/* The law that this one censors, or NULL. */
const struct law *law_before_censoring(const struct law *law);

/* Of a censored law. */
const struct law_range *law_censoring_range(const struct law *law);

/* What a censored law records of a value of that one. NaN where its ends are out of order. */
const struct formula *law_censor(struct formula_graph *graph, const struct law *law,
                                 const struct formula *value, struct error *error);

#endif
