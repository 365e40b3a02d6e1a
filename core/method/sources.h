/* Tells the statistics what the model shows about their sources, and draws cannot: how coarsely
 * each is rounded, whether it can jump, and whether it may rightly never change. */
#ifndef METHOD_SOURCES_H
#define METHOD_SOURCES_H

#include "estimate/question.h"
#include "method/model.h"

/* Once all is asked. */
bool sources_describe(const struct model *model, struct estimate_questions *questions,
                      struct error *error);

#endif
