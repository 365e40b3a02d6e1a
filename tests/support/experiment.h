/* Runs an experiment's text inside a libcheck test. */
#ifndef TESTS_SUPPORT_EXPERIMENT_H
#define TESTS_SUPPORT_EXPERIMENT_H

#include "base/arena.h"
#include "estimate/result.h"

struct outcome {
    struct arena arena;
    bool succeeded;
    struct error error;
    struct result result; /* of the first point of a sweep */
};

/* Never fails the test, so it also serves other programs. Free the arena afterwards. */
void outcome_run(struct outcome *outcome, const char *yaml, uint64_t seed, size_t threads);

/* Fails the test unless the run succeeded and has this estimate. */
const struct result_estimate *outcome_estimate(const struct outcome *outcome, const char *name);

/* Fails unless the estimate is reliable, its error is at most `cap`, and it is within five errors
 * of the truth: a false alarm about once in a million. */
void assert_estimate(const struct outcome *outcome, const char *name, double truth, double cap);

#define ASK(statistic) "estimates:\n  it: " statistic "\n"

struct known_answer {
    const char *text;
    double truth;
    double cap;
};

/* As assert_estimate, for the estimate `it` of a whole experiment. */
void assert_answer(const char *yaml, double truth, double cap);

/* Runs the text, and fails unless it is refused with a message that contains `part`. */
void assert_refused(const char *yaml, const char *part);

#endif
