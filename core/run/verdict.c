#include "run/verdict.h"

#include <math.h>
#include <string.h>

bool verdict_warn(struct result *result, const char *warning, struct arena *arena,
                  struct error *error)
{
    size_t count = result->warning_count;
    const char **warnings = warning ? ARENA_NEW(arena, const char *, count + 1, error) : NULL;
    if (!warnings)
        return false;
    if (count > 0)
        memcpy(warnings, result->warnings, count * sizeof *warnings);
    warnings[count] = warning;
    result->warnings = warnings;
    result->warning_count++;
    return true;
}

static void distrust(struct result_estimate *estimate, const char *reason)
{
    estimate->reason = reason;
    estimate->error = estimate->interval[0] = estimate->interval[1] = NAN;
}

static bool distrust_all(struct result *result, const char *reason, struct arena *arena,
                         struct error *error)
{
    for (size_t i = 0; i < result->estimate_count; i++)
        distrust(&result->estimates[i], reason);
    for (size_t i = 0; i < result->summary_count; i++) {
        struct result_summary *summary = &result->summaries[i];
        distrust(&summary->mean, reason);
        distrust(&summary->sd, reason);
        for (size_t j = 0; j < RESULT_QUANTILES; j++)
            distrust(&summary->quantiles[j], reason);
    }
    return verdict_warn(result, reason, arena, error);
}

bool verdict_read(const struct method *method, struct result *result, struct arena *arena,
                  struct error *error)
{
    const struct experiment *experiment = method->model->experiment;
    *result = (struct result){
        .method = experiment_method_name(experiment->method),
        .engine = rng_engine_name(experiment->rng.engine),
        .seed = experiment->rng.seed,
        .samples = method->collector->draws,
        .weights_ess = NAN,
        .period_used_up = method->collector->exhausted,
    };
    if (!estimate_read(method->collector->totals, result, arena, error) ||
        !method->slots->describe(method, result, arena, error))
        return false;
    if (result->period_used_up)
        return distrust_all(result,
                            "the engine's period is used up, so numbers have repeated; draw fewer "
                            "samples, or use a larger modulus or another engine",
                            arena, error);
    return !method->doubt || distrust_all(result, method->doubt, arena, error);
}
