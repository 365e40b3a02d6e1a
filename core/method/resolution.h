/* Variables whose spread is too fine for doubles, as that of normal(1e16, 1) is. */
#ifndef METHOD_RESOLUTION_H
#define METHOD_RESOLUTION_H

#include "estimate/question.h"
#include "method/model.h"

/* As estimate_model's `is_continuous`, for a model. */
bool resolution_is_continuous(const void *model, const struct formula *source);

/* A statistic sees that x takes only a few doubles, but not that x - 1e16 does. So this distrusts
 * each source that is made of such variables alone. */
bool resolution_check(const struct model *model, struct estimate_questions *questions,
                      struct error *error);

#endif
