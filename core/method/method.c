#include "method/method.h"

#include "rng/latin.h"

#include <math.h>
#include <string.h>

static const void *start_sobol(size_t dimensions, uint64_t unit, uint64_t seed, struct arena *arena,
                               struct error *error)
{
    (void)unit;
    return sobol_new(dimensions, seed, arena, error);
}

static void fill_sobol(const void *sobol, struct point_block block, size_t dimension, double *out)
{
    sobol_fill(sobol, block, dimension, out);
}

static const void *start_latin(size_t dimensions, uint64_t unit, uint64_t seed, struct arena *arena,
                               struct error *error)
{
    (void)dimensions;
    struct latin latin = latin_of(unit, seed);
    return arena_copy(arena, &latin, 1, sizeof latin, error);
}

static void fill_latin(const void *latin, struct point_block block, size_t dimension, double *out)
{
    latin_fill(latin, block, dimension, out);
}

static const struct point_source sobol_points = {start_sobol, fill_sobol, .takes_unit = false};
static const struct point_source latin_points = {start_latin, fill_latin, .takes_unit = true};

/* One for each of experiment_methods, which has their options. */
static const struct method_row {
    const char *name;
    method_driver *driver;
    const struct point_source *source;
} rows[] = {
    {"monte_carlo", independent_method, NULL},
    {"sobol", independent_method, &sobol_points},
    {"latin_hypercube", independent_method, &latin_points},
    {"adaptive", adaptive_method, NULL},
    {"metropolis", chain_method, NULL},
    {"gibbs", chain_method, NULL},
};

struct method *method_plan(const struct model *model, struct collect_request request,
                           struct error *error)
{
    const struct method_row *row = rows;
    while (strcmp(row->name, model->experiment->method->name) != 0)
        row++;
    return row->driver(model, request, row->source, error);
}

static bool seek_unseen(const void *context, const struct unseen_request *request,
                        struct error *error)
{
    const struct method *method = context;
    return method->slots->seek_unseen(method, request, error);
}

static bool has_weighed(const void *context, const struct formula *source)
{
    const struct method *method = context;
    return method->slots->has_weighed && method->slots->has_weighed(method, source);
}

struct unseen_search method_search(const struct method *method, double most_draws)
{
    return (struct unseen_search){seek_unseen, has_weighed, method, most_draws};
}

static bool look(struct method *method, bool early, struct error *error)
{
    struct estimate_goal goal = method->model->experiment->goal;
    goal.early = early;
    /* A goal waits for unseen mass, unless it is beyond the cap's reach too. */
    struct unseen_search search = method_search(method, (double)method->samples);
    struct estimate_verdict verdict;
    if (!estimate_meets(method->collector->totals, &search, goal, &verdict, error))
        return false;
    /* Once the engine repeats itself, more draws can mend nothing. */
    method->goal_met = verdict.met || method->collector->exhausted;
    method->shortfall = verdict.shortfall;
    return true;
}

bool method_end_round(struct method *method, struct error *error)
{
    if (experiment_has_goal(method->model->experiment) && !look(method, false, error))
        return false;
    return method->goal_met || method->collector->draws >= method->samples ||
           estimate_end_round(method->collector->totals, error);
}

bool method_look_early(struct method *method, struct error *error)
{
    return look(method, method->collector->draws < method->samples, error);
}

/* An error falls as 1 / sqrt(n), but it is itself uncertain, so the aim is a little short, and no
 * further than four times the draws. That of an event that was never seen falls as 1 / n, and so
 * the goal cannot be met sooner than that. */
double method_growth_to_goal(const struct method *method)
{
    double shortfall = method->shortfall;
    return fmax(fmin(0.85 * shortfall * shortfall, 4), fmax(shortfall, 1.125));
}

void method_merge(struct method *method, const struct method_task *task)
{
    collect_merge(method->collector, &task->part);
    method->slots->merge(method, task);
    method->merged++;
}

bool method_warn(struct result *result, const char *warning, struct arena *arena,
                 struct error *error)
{
    const char **warnings =
        arena_grow(arena, result->warnings, result->warning_count, sizeof *warnings, error);
    if (!warning || !warnings)
        return false;
    warnings[result->warning_count++] = warning;
    result->warnings = warnings;
    return true;
}

void method_archive_task(const struct method *method, struct method_task *task,
                         struct archive *archive)
{
    collect_part_archive(method->collector, &task->part, archive);
    method->slots->archive_task(method, task, archive);
}

void method_archive(struct method *method, struct archive *archive)
{
    struct collector *collector = method->collector;
    struct archive_section section = archive_begin(archive, "progress", 1);
    ARCHIVE(archive, &collector->draws, 1);
    archive_flag(archive, &collector->exhausted);
    ARCHIVE(archive, &method->merged, 1);
    archive_flag(archive, &method->goal_met);
    archive_end(archive, section);

    section = archive_begin(archive, "method", method->slots->archive_version);
    method->slots->archive(method, archive);
    archive_end(archive, section);
    archive->failed |= collector->draws > method->samples;
    if (!archive->failed)
        collect_archive(collector, archive);
}
