/* Runs experiments for a program, and keeps their results. */
#include "api/boundary.h"
#include "output/print.h"
#include "run/record.h"
#include "run/run.h"

#include <stdlib.h>
#include <string.h>

struct variate_results {
    struct arena arena;
    size_t count;
    variate_result *items;
};

static const char *json_of(const struct result *result, struct arena *arena, struct error *error)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    bool printed = stream && output_json(stream, result, error);
    if (!stream || fclose(stream) != 0)
        printed = error_memory(error);
    const char *line =
        printed ? arena_format(arena, error, "%.*s", (int)strcspn(text, "\n"), text) : NULL;
    free(text);
    return line;
}

static bool publish(variate_result *published, const struct result *result, struct arena *arena,
                    struct error *error)
{
    variate_setting *settings = ARENA_NEW(arena, variate_setting, result->sweep_count, error);
    variate_estimate *estimates = ARENA_NEW(arena, variate_estimate, result->estimate_count, error);
    const char *json = json_of(result, arena, error);
    if (!settings || !estimates || !json)
        return false;

    for (size_t i = 0; i < result->sweep_count; i++)
        settings[i] = (variate_setting){result->sweep[i].name, result->sweep[i].value};
    for (size_t i = 0; i < result->estimate_count; i++) {
        const struct result_estimate *estimate = &result->estimates[i];
        estimates[i] =
            (variate_estimate){.name = estimate->name,
                               .value = estimate->value,
                               .error = estimate->error,
                               .interval = {estimate->interval[0], estimate->interval[1]},
                               .ess = estimate->ess,
                               .rhat = estimate->rhat,
                               .reason = estimate->reason};
    }
    *published = (variate_result){.reliable = result_is_reliable(result),
                                  .seed = result->seed,
                                  .samples = result->samples,
                                  .setting_count = result->sweep_count,
                                  .settings = settings,
                                  .estimate_count = result->estimate_count,
                                  .estimates = estimates,
                                  .json = json};
    return true;
}

static bool keep(void *context, const struct result *result, struct error *error)
{
    variate_results *self = context;
    struct result copy;
    self->items = arena_grow(&self->arena, self->items, self->count, sizeof *self->items, error);
    return self->items && record_copy(&copy, result, &self->arena, error) &&
           publish(&self->items[self->count++], &copy, &self->arena, error);
}

static bool run(variate_results *self, const struct experiment *experiment, size_t threads,
                struct error *error)
{
    if (experiment->output.text && strcmp(experiment->output.text, "-") == 0)
        return error_input(error, experiment->output.where,
                           "the library does not write to standard output; name a file");
    struct run_options options = {.threads = threads,
                                  .summarise = experiment->estimate_count == 0,
                                  .context = self,
                                  .deliver = keep};
    return run_experiment(experiment, &options, error);
}

static variate_results *read_and_run(const char *path, const char *yaml,
                                     const char *const *settings, size_t threads,
                                     variate_error *error)
{
    struct boundary boundary;
    boundary_enter(&boundary);
    struct arena arena = {0};
    struct experiment_overrides overrides = {.count = boundary_count(settings),
                                             .settings = settings};
    const struct experiment *experiment =
        yaml ? experiment_read_text(yaml, strlen(yaml), path, overrides, &arena, &boundary.error)
             : experiment_read_file(path, overrides, &arena, &boundary.error);
    variate_results *self =
        experiment ? BOUNDARY_NEW_HANDLE(variate_results, &boundary.error) : NULL;
    bool succeeded = self && run(self, experiment, threads, &boundary.error);
    arena_free(&arena);
    if (boundary_leave(&boundary, succeeded, error))
        return self;
    variate_results_free(self);
    return NULL;
}

variate_results *variate_run_file(const char *path, const char *const *settings, size_t threads,
                                  variate_error *error)
{
    return read_and_run(path, NULL, settings, threads, error);
}

variate_results *variate_run_text(const char *yaml, const char *const *settings, size_t threads,
                                  variate_error *error)
{
    return read_and_run("experiment", yaml, settings, threads, error);
}

size_t variate_results_count(const variate_results *results)
{
    return results->count;
}

const variate_result *variate_results_at(const variate_results *results, size_t index)
{
    return index < results->count ? &results->items[index] : NULL;
}

const variate_estimate *variate_find_estimate(const variate_result *result, const char *name)
{
    for (size_t i = 0; i < result->estimate_count; i++)
        if (strcmp(result->estimates[i].name, name) == 0)
            return &result->estimates[i];
    return NULL;
}

void variate_results_free(variate_results *results)
{
    if (results)
        arena_free(&results->arena);
}
