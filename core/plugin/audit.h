/* Repeats a few of a callback's first cases, to test what a run takes on trust: that a case's value
 * is fixed by its own arguments or, if the function is noisy, that each case has its own noise. */
#ifndef PLUGIN_AUDIT_H
#define PLUGIN_AUDIT_H

#include "base/error.h"
#include "variate/variate.h"

#include <stdatomic.h>

/* Of one call in a formula. It starts as {0}. */
struct audit {
    atomic_int evidence; /* of the most telling batch so far */
};

/* From any thread, after each call that succeeds. It tests only a batch that tells more than those
 * before it, and so at most three. */
bool audit_batch(struct audit *audit, const variate_function *function, const variate_batch *batch,
                 struct error *error);

#endif
