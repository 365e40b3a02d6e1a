#include "support/experiment.h"

#include "run/record.h"
#include "run/run.h"
#include "support/suite.h"

#include <math.h>
#include <stdlib.h>

static bool keep_first(void *context, const struct result *result, struct error *error)
{
    struct outcome *outcome = context;
    return outcome->result.method || record_copy(&outcome->result, result, &outcome->arena, error);
}

void outcome_run(struct outcome *outcome, const char *yaml, uint64_t seed, size_t threads)
{
    *outcome = (struct outcome){0};
    struct experiment *experiment =
        experiment_read_text(yaml, strlen(yaml), "test.yaml", (struct experiment_overrides){0},
                             &outcome->arena, &outcome->error);
    if (!experiment)
        return;
    experiment->rng.seed = seed;
    experiment->has_seed = true;
    struct run_options options = {.threads = threads,
                                  .summarise = experiment->estimate_count == 0,
                                  .context = outcome,
                                  .deliver = keep_first};
    outcome->succeeded = run_experiment(experiment, &options, &outcome->error);
}

const struct result_estimate *outcome_estimate(const struct outcome *outcome, const char *name)
{
    ASSERT_OK(outcome->succeeded, outcome->error);
    for (size_t i = 0; i < outcome->result.estimate_count; i++)
        if (strcmp(outcome->result.estimates[i].name, name) == 0)
            return &outcome->result.estimates[i];
    ck_abort_msg("no estimate is named %s", name);
    abort();
}

void assert_estimate(const struct outcome *outcome, const char *name, double truth, double cap)
{
    const struct result_estimate *got = outcome_estimate(outcome, name);
    ck_assert_msg(!got->reason, "%s is not reliable: %s", name, got->reason);
    double rounding = 1e-12 * fabs(truth);
    ck_assert_msg(fabs(got->value - truth) <= 5 * got->error + rounding,
                  "%s is %.12g +- %.3g, not %.12g", name, got->value, got->error, truth);
    ck_assert_msg(got->error <= cap, "%s has an error of %.3g, above %.3g", name, got->error, cap);
}

void assert_answer(const char *yaml, double truth, double cap)
{
    struct outcome outcome;
    outcome_run(&outcome, yaml, 1, 1);
    assert_estimate(&outcome, "it", truth, cap);
    arena_free(&outcome.arena);
}

void assert_refused(const char *yaml, const char *part)
{
    struct outcome outcome;
    outcome_run(&outcome, yaml, 1, 1);
    ck_assert_msg(!outcome.succeeded, "not refused:\n%s", yaml);
    ASSERT_CONTAINS(outcome.error.message, part);
    arena_free(&outcome.arena);
}
