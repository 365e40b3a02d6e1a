#include "support/feed.h"

#include "formula/program.h"
#include "support/suite.h"

#include <stdlib.h>

enum { VARIABLES = 3, TASK_DRAWS = 4096, GROUP = 64 };

static const char *const names[VARIABLES + 1] = {"x", "y", "v", "c"};

struct feeder {
    struct feed *feed;
    struct feed_settings settings;
    const struct formula *values[VARIABLES + 1];
    struct formula_scope scope;
    struct formula_machine *machine;
    struct estimate_tally *tallies[2];
    gsl_rng *rng;
    struct feed_draw states[FEED_MOST_CHAINS];
};

static bool find_name(void *context, const struct syntax *name, const struct formula **found,
                      struct error *error)
{
    (void)error;
    const struct feeder *feeder = context;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name->name, names[i]) == 0)
            *found = feeder->values[i];
    return true;
}

/* Integrates f over a density of y, as if y were the mean number of tries. */
static bool integrand(void *context, const struct syntax *call, const struct formula *f,
                      const struct syntax *over, struct estimate_integrand *found,
                      struct error *error)
{
    (void)call;
    struct feeder *feeder = context;
    found->summand = f;
    return !over ||
           formula_list_add(&found->divisors, feeder->values[1], &feeder->feed->arena, error);
}

static bool ask(struct feeder *feeder, struct arena *arena, struct error *error)
{
    struct formula_graph *graph = formula_graph_new(arena, error);
    ASSERT_OK(graph, *error);
    for (size_t i = 0; i < VARIABLES; i++)
        feeder->values[i] = formula_input(graph, names[i], i,
                                          i == 2 ? shape_vector(FEED_WIDTH) : SHAPE_SCALAR, error);
    feeder->values[VARIABLES] = formula_number(graph, 10, error);
    feeder->scope = (struct formula_scope){.graph = graph, .context = feeder, .name = find_name};
    feeder->feed->estimands = estimands_new(
        &(struct estimate_model){&feeder->scope, feeder, .integrand = integrand}, arena, error);
    if (!feeder->settings.estimate)
        return estimands_add_summary(feeder->feed->estimands, "x", feeder->values[0], error);
    const struct syntax *syntax =
        syntax_parse(feeder->settings.estimate, (struct position){1, 1}, arena, error);
    return syntax && estimands_add(feeder->feed->estimands, "e", syntax, error);
}

static struct estimate_totals *new_totals(struct feeder *feeder)
{
    struct feed *feed = feeder->feed;
    struct estimate_totals *totals = estimate_totals_new(
        feeder->feed->estimands, feeder->settings.design, &feed->arena, &feed->error);
    ASSERT_OK(totals, feed->error);
    for (size_t i = 0; i < 2; i++)
        feeder->tallies[i] = estimate_tally_new(totals, &feed->arena, &feed->error);
    return totals;
}

static bool add_tile(struct feeder *feeder, size_t n, size_t sequence, uint64_t position)
{
    bool chains = feeder->settings.design.dependence == ESTIMATE_CHAINS;
    double x[TILE_DRAWS];
    double y[TILE_DRAWS];
    double v[FEED_WIDTH * TILE_DRAWS];
    double log_weight[TILE_DRAWS];
    for (size_t i = 0; i < n; i++) {
        struct feed_draw *draw = &feeder->states[chains ? sequence + i : sequence];
        draw->sequence = chains ? sequence + i : sequence;
        draw->position = chains ? position : position + i;
        feeder->settings.draw(feeder->rng, draw);
        x[i] = draw->x;
        y[i] = draw->y;
        log_weight[i] = draw->log_weight;
        for (size_t j = 0; j < FEED_WIDTH; j++)
            v[j * n + i] = draw->v[j];
    }
    size_t outputs = estimands_sources(feeder->feed->estimands).count;
    if (!formula_run(feeder->machine, tile_of(n, (const double *[]){x, y, v}), 0, outputs,
                     &feeder->feed->error))
        return false;
    struct estimate_tile tile = {n, n, formula_outputs(feeder->machine), log_weight, NULL};
    return estimate_tally_add(feeder->tallies[0], &tile, &feeder->feed->nan);
}

static void turn_to_load(struct archive *archive)
{
    ck_assert(!archive->failed);
    *archive = (struct archive){.loading = true, .bytes = archive->bytes, .size = archive->size};
}

static void end_load(struct archive *archive)
{
    ck_assert(!archive->failed && archive->cursor == archive->size);
    free(archive->bytes);
}

static bool run_task(struct feeder *feeder, size_t sequence, size_t chains, uint64_t first,
                     uint64_t end)
{
    estimate_tally_begin(feeder->tallies[0], (struct estimate_task){0, sequence, first});
    for (uint64_t position = first; position < end; position += chains ? 1 : TILE_DRAWS) {
        size_t n = end - position < TILE_DRAWS ? end - position : TILE_DRAWS;
        if (!add_tile(feeder, chains ? chains : n, sequence, position))
            return false;
    }
    if (feeder->settings.through_bytes) {
        struct archive archive = {0};
        estimate_tally_archive(feeder->tallies[0], &archive);
        turn_to_load(&archive);
        estimate_tally_archive(feeder->tallies[1], &archive);
        end_load(&archive);
    }
    estimate_merge(feeder->feed->totals, feeder->tallies[feeder->settings.through_bytes]);
    return true;
}

static bool run_round(struct feeder *feeder, uint64_t first, uint64_t end)
{
    struct estimate_design design = feeder->settings.design;
    bool chains = design.dependence == ESTIMATE_CHAINS;
    for (size_t sequence = 0; sequence < design.sequences; sequence += chains ? GROUP : 1) {
        size_t group = design.sequences - sequence < GROUP ? design.sequences - sequence : GROUP;
        for (uint64_t start = first; start < end; start += TASK_DRAWS)
            if (!run_task(feeder, sequence, chains ? group : 0, start,
                          end - start < TASK_DRAWS ? end : start + TASK_DRAWS))
                return false;
    }
    if (feeder->settings.through_bytes) {
        struct archive archive = {0};
        estimate_totals_archive(feeder->feed->totals, &archive);
        turn_to_load(&archive);
        feeder->feed->totals = new_totals(feeder);
        estimate_totals_archive(feeder->feed->totals, &archive);
        end_load(&archive);
    }
    return true;
}

static bool run(struct feeder *feeder, struct arena *arena, struct error *error)
{
    struct feed *feed = feeder->feed;
    const struct formula_program *program =
        formula_compile((struct formula_list){VARIABLES, feeder->values},
                        estimands_sources(feeder->feed->estimands), arena, error);
    ASSERT_OK(program, *error);
    feeder->machine = formula_machine_new(program, TILE_DRAWS, arena, error);
    feed->totals = new_totals(feeder);

    struct estimate_design design = feeder->settings.design;
    uint64_t length = feeder->settings.draws / design.sequences;
    for (uint64_t first = 0, end = design.first_round / design.sequences; first < length;) {
        if ((first > 0 && !estimate_end_round(feed->totals, error)) ||
            !run_round(feeder, first, end < length ? end : length))
            return false;
        first = end;
        end = feeder->settings.one_late_round ? length : 2 * end;
    }
    return estimate_read(feed->totals, NULL, &feed->result, arena, error);
}

void feed_run(struct feed *feed, struct feed_settings settings)
{
    *feed = (struct feed){0};
    settings.design.sequences += settings.design.sequences == 0;
    settings.design.first_round += settings.design.first_round == 0 ? 16384 : 0;
    struct feeder feeder = {
        .feed = feed, .settings = settings, .rng = gsl_rng_alloc(gsl_rng_taus2)};
    gsl_rng_set(feeder.rng, settings.seed + 1);
    feed->succeeded =
        ask(&feeder, &feed->arena, &feed->error) && run(&feeder, &feed->arena, &feed->error);
    gsl_rng_free(feeder.rng);
}

struct result_estimate feed_estimate(struct feed_settings settings)
{
    struct feed feed;
    feed_run(&feed, settings);
    ASSERT_OK(feed.succeeded, feed.error);
    struct result_estimate estimate = feed.result.estimates[0];
    estimate.name = NULL;
    arena_free(&feed.arena);
    return estimate;
}
