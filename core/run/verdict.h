/* A method's result, with what the statistics cannot know held against it. */
#ifndef RUN_VERDICT_H
#define RUN_VERDICT_H

#include "method/method.h"

bool verdict_read(const struct method *method, struct result *result, struct arena *arena,
                  struct error *error);

#endif
