/* Results as a program sees them, and the calls that run a job and keep them all. */
#include "api/api.h"
#include "estimate/draws.h"
#include "output/print.h"
#include "report/report.h"
#include "run/record.h"

#include <stdlib.h>
#include <string.h>

struct variate_results {
    struct arena arena;
    size_t count;
    struct result_view *views;
    const struct result **wholes;
};

static variate_way *ways_of(const struct result *result, struct arena *arena, struct error *error)
{
    variate_way *ways = ARENA_NEW(arena, variate_way, result->way_count, error);
    for (size_t i = 0; ways && i < result->way_count; i++) {
        const struct result_way *way = &result->ways[i];
        variate_coordinate *point = ARENA_NEW(arena, variate_coordinate, way->count, error);
        if (!point)
            return NULL;
        for (size_t j = 0; j < way->count; j++)
            point[j] =
                (variate_coordinate){way->point[j].name, way->point[j].value, way->point[j].score};
        ways[i] = (variate_way){way->estimate, way->share, way->distance, way->count, point};
    }
    return ways;
}

static bool show_draws(variate_result *shown, const struct result_draws *draws, struct arena *arena,
                       struct error *error)
{
    variate_draws *kept = ARENA_NEW(arena, variate_draws, draws->count, error);
    for (size_t i = 0; kept && i < draws->count; i++) {
        const struct result_array *array = &draws->arrays[i];
        kept[i] = (variate_draws){.name = array->name,
                                  .count = draws->rows,
                                  .rows = array->shape.rank > 0 ? array->shape.rows : 0,
                                  .columns = array->shape.rank > 1 ? array->shape.columns : 0,
                                  .values = array->values};
    }
    shown->kept_count = draws->count;
    shown->kept = kept;
    return kept != NULL;
}

bool result_view_of(struct result_view *view, const struct result *result, struct arena *arena,
                    struct error *error)
{
    variate_setting *settings = ARENA_NEW(arena, variate_setting, result->sweep_count, error);
    variate_estimate *estimates = ARENA_NEW(arena, variate_estimate, result->estimate_count, error);
    variate_way *ways = ways_of(result, arena, error);
    if (!settings || !estimates || !ways)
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
    view->whole = result;
    view->shown =
        (variate_result){.reliable = result_is_reliable(result),
                         .seed = result->seed,
                         .samples = result->samples,
                         .setting_count = result->sweep_count,
                         .settings = settings,
                         .estimate_count = result->estimate_count,
                         .estimates = estimates,
                         .partial = result->end == RESULT_INTERRUPTED,
                         .warning_count = result->warning_count,
                         .warnings = result->warnings,
                         .remark = result->remark,
                         .evaluations = result->evaluations,
                         .way_count = result->way_count,
                         .ways = ways,
                         .weighted = result->evaluations > 0 || !isnan(result->weights_ess),
                         .chains = result->chains,
                         .efficiency = result->efficiency.name ? result->efficiency.value : 1};
    return !result->draws || show_draws(&view->shown, result->draws, arena, error);
}

static const struct result *whole_of(const variate_result *result)
{
    return ((const struct result_view *)result)->whole;
}

const variate_estimate *variate_find_estimate(const variate_result *result, const char *name)
{
    for (size_t i = 0; i < result->estimate_count; i++)
        if (strcmp(result->estimates[i].name, name) == 0)
            return &result->estimates[i];
    return NULL;
}

const variate_draws *variate_find_draws(const variate_result *result, const char *name)
{
    for (size_t i = 0; i < result->kept_count; i++)
        if (strcmp(result->kept[i].name, name) == 0)
            return &result->kept[i];
    return NULL;
}

static bool write_results(FILE *stream, size_t count, const struct result *const *results, int form,
                          struct error *error)
{
    if (form == VARIATE_AS_HTML)
        report_fragment(stream, count, results);
    for (size_t i = 0; form != VARIATE_AS_HTML && i < count; i++) {
        if (form != VARIATE_AS_JSON) {
            fputs(i > 0 ? "\n" : "", stream);
            output_table(stream, results[i], form == VARIATE_AS_COLOUR_TABLE);
        } else if (!output_json(stream, results[i], error)) {
            return false;
        }
    }
    return !ferror(stream);
}

/* The caller frees the text. */
static char *text_of(size_t count, const struct result *const *results, int form,
                     struct error *error)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    bool written = stream && write_results(stream, count, results, form, error);
    if (stream && fclose(stream) == 0 && written)
        return text;
    free(text);
    error_memory(error);
    return NULL;
}

char *variate_result_text(const variate_result *result, int form, variate_error *error)
{
    struct boundary boundary;
    boundary_enter(&boundary);
    const struct result *whole = whole_of(result);
    char *text = text_of(1, &whole, form, &boundary.error);
    boundary_leave(&boundary, text != NULL, error);
    return text;
}

char *variate_results_text(const variate_results *results, int form, variate_error *error)
{
    struct boundary boundary;
    boundary_enter(&boundary);
    char *text = text_of(results->count, results->wholes, form, &boundary.error);
    boundary_leave(&boundary, text != NULL, error);
    return text;
}

void variate_text_free(char *text)
{
    free(text);
}

static bool keep_copy(variate_results *self, const struct result *result, struct error *error)
{
    struct arena *arena = &self->arena;
    struct result *copy = ARENA_NEW(arena, struct result, 1, error);
    self->views = arena_grow(arena, self->views, self->count, sizeof *self->views, error);
    self->wholes = arena_grow(arena, self->wholes, self->count, sizeof(struct result *), error);
    if (!copy || !self->views || !self->wholes || !record_copy(copy, result, arena, error) ||
        (result->remark && !(copy->remark = arena_format(arena, error, "%s", result->remark))))
        return false;
    self->wholes[self->count] = copy;
    struct result_view *view = &self->views[self->count++];
    char *json = text_of(1, &self->wholes[self->count - 1], VARIATE_AS_JSON, error);
    if (!json || !arena_defer(arena, free, json, error) ||
        !result_view_of(view, copy, arena, error))
        return false;
    json[strcspn(json, "\n")] = '\0';
    view->shown.json = json;
    return true;
}

static bool keep(const variate_result *result, void *data, variate_error *exported)
{
    struct error error;
    bool kept = keep_copy(data, whole_of(result), &error);
    if (!kept)
        boundary_export(&error, exported);
    return kept;
}

variate_results *variate_job_run(variate_job *job, variate_error *error)
{
    struct error failure;
    variate_results *self = BOUNDARY_NEW_HANDLE(variate_results, &failure);
    if (!self)
        boundary_export(&failure, error);
    else if (variate_job_run_each(job, keep, self, error))
        return self;
    variate_results_free(self);
    return NULL;
}

static variate_results *run_once(variate_job *job, const char *const *settings, size_t threads,
                                 variate_error *error)
{
    if (!job)
        return NULL;
    for (size_t i = 0; settings && settings[i]; i++)
        variate_job_set(job, settings[i]);
    variate_job_set_threads(job, threads);
    variate_results *results = variate_job_run(job, error);
    variate_job_free(job);
    return results;
}

variate_results *variate_run_file(const char *path, const char *const *settings, size_t threads,
                                  variate_error *error)
{
    return run_once(variate_job_from_file(path, error), settings, threads, error);
}

variate_results *variate_run_text(const char *yaml, const char *const *settings, size_t threads,
                                  variate_error *error)
{
    return run_once(variate_job_from_text(yaml, error), settings, threads, error);
}

size_t variate_results_count(const variate_results *results)
{
    return results->count;
}

const variate_result *variate_results_at(const variate_results *results, size_t index)
{
    return index < results->count ? &results->views[index].shown : NULL;
}

void variate_results_free(variate_results *results)
{
    if (results)
        arena_free(&results->arena);
}
