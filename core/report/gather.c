#include "report/gather.h"

#include "base/whole.h"
#include "report/sketch.h"

#include <math.h>
#include <string.h>

enum { FIRST_READING = 100 };

/* A proposal that aims at a rare event leaves a few draws with nearly all the weight. Below this
 * effective share of the draws, a weighted histogram would be noise. */
#define LEAST_EFFECTIVE_SHARE 0.02

/* Draws that the adaptive method aimed at estimates show where it found their mass. */
static bool shows_as_proposed(const struct result *result)
{
    if (result->evaluations > 0)
        return result->estimate_count > 0;
    return result->weights_ess < LEAST_EFFECTIVE_SHARE * (double)result->samples;
}

/* A reading covers every estimand, so a wide experiment can afford few. */
static double growth_between_readings(const struct collector *collector)
{
    size_t width = estimands_width(collector->estimands);
    return width <= 8 ? 1.25 : width <= 64 ? 1.5 : width <= 1000 ? 3 : 10;
}

static void add_readings(struct pictures *pictures, const struct result *result, double draws)
{
    pictures->history_count = pictures_shown(pictures_headline_count(result));
    for (size_t i = 0; i < pictures->history_count; i++) {
        struct picture_history *history = &pictures->histories[i];
        if (history->count == PICTURE_READINGS ||
            (history->count > 0 && history->readings[history->count - 1].at == draws))
            history->count--;
        history->readings[history->count++] = pictures_reading(draws, pictures_headline(result, i));
    }
}

static bool is_due(const struct picture_history *history, const struct method *method)
{
    const struct collector *collector = method->collector;
    if (collector->draws < FIRST_READING || collector->draws >= method->samples ||
        collector->source_count == 0 || method->slots->place(method) != METHOD_REPEATABLE)
        return false;
    double last = history->count > 0 ? history->readings[history->count - 1].at : 0;
    return (double)collector->draws >= last * growth_between_readings(collector);
}

bool gather_readings(struct pictures *pictures, const struct method *method, struct error *error)
{
    /* A run may start again, with a larger k. */
    for (size_t i = 0; method->merged == 1 && i < pictures->history_count; i++)
        pictures->histories[i].count = 0;
    if (!is_due(&pictures->histories[0], method))
        return true;

    struct arena scratch = {0};
    struct result result = {0};
    bool read = estimate_read(method->collector->totals, NULL, &result, &scratch, error);
    if (read)
        add_readings(pictures, &result, (double)method->collector->draws);
    arena_free(&scratch);
    return read;
}

/* Totals for the summary of one value, with room for all of the sketch in their first round. */
static struct estimate_totals *new_totals(const struct sketch *sketch, struct arena *arena,
                                          struct error *error)
{
    struct formula_scope *scope = ARENA_NEW(arena, struct formula_scope, 1, error);
    if (!scope || !(scope->graph = formula_graph_new(arena, error)))
        return NULL;
    const struct formula *value = formula_input(scope->graph, "", 0, SHAPE_SCALAR, error);
    struct estimate_model model = {.scope = scope};
    struct estimands *estimands = value ? estimands_new(&model, arena, error) : NULL;
    if (!estimands || !estimands_add_summary(estimands, "", value, error))
        return NULL;
    struct estimate_design design = {.dependence = ESTIMATE_INDEPENDENT,
                                     .sequences = 1,
                                     .weights = sketch->design.weights,
                                     .first_round = sketch->count};
    return estimate_totals_new(estimands, design, arena, error);
}

/* False if the column holds NaN, as a formula that no estimate uses may under chains. */
static bool tally_column(struct estimate_tally *tally, const struct sketch *sketch, size_t column,
                         bool as_proposed)
{
    double values[TILE_DRAWS], log_weights[TILE_DRAWS];
    const double *source = values;
    struct estimate_nan nan;
    estimate_tally_begin(tally, (struct estimate_task){0});
    for (size_t first = 0; first < sketch->count; first += TILE_DRAWS) {
        size_t n = whole_min(sketch->count - first, TILE_DRAWS);
        for (size_t i = 0; i < n; i++) {
            const double *row = sketch_row(sketch, first + i);
            values[i] = row[SKETCH_VALUES + column];
            double log_weight = row[SKETCH_LOG_WEIGHT];
            log_weights[i] = as_proposed && isfinite(log_weight) ? 0 : log_weight;
        }
        if (!estimate_tally_add(tally, &(struct estimate_tile){n, n, &source, log_weights, NULL},
                                &nan))
            return false;
    }
    return true;
}

static bool summarise_sketch(struct result_summary *summary, const struct sketch *sketch,
                             size_t column, bool as_proposed, struct error *error)
{
    struct arena scratch = {0};
    struct estimate_totals *totals = new_totals(sketch, &scratch, error);
    struct estimate_tally *tally = totals ? estimate_tally_new(totals, &scratch, error) : NULL;
    bool succeeded = tally != NULL;
    if (succeeded && tally_column(tally, sketch, column, as_proposed)) {
        struct result result;
        estimate_merge(totals, tally);
        succeeded = estimate_read(totals, NULL, &result, &scratch, error);
        if (succeeded)
            *summary = result.summaries[0];
    }
    arena_free(&scratch);
    return succeeded;
}

/* Where the run has a summary of its own, that one has seen every draw. */
static bool find_histogram(struct picture_variable *picture, const char *name,
                           const struct result *result, const struct collector *collector,
                           size_t column, struct error *error)
{
    const struct sketch *sketch = collector->notes;
    struct result_summary found = {0};
    bool as_proposed = shows_as_proposed(result);
    for (size_t i = 0; !as_proposed && !found.name && i < result->summary_count; i++)
        if (strcmp(result->summaries[i].name, name) == 0)
            found = result->summaries[i];
    picture->draws = found.name ? collector->draws - collector->dropped : sketch->count;
    if (!found.name && sketch->count > 0 &&
        !summarise_sketch(&found, sketch, column, as_proposed, error))
        return false;
    picture->summary = (struct result_summary){
        .name = name, .low = found.low, .high = found.high, .bins = found.bins};
    memcpy(picture->summary.mass, found.mass, sizeof found.mass);
    return true;
}

static bool is_whole(const struct sketch *sketch, size_t column)
{
    for (size_t i = 0; i < sketch->count; i++) {
        double value = sketch_row(sketch, i)[SKETCH_VALUES + column];
        if (value != floor(value) || fabs(value) >= 0x1p51)
            return false;
    }
    return true;
}

/* At most PICTURE_TRACE_STEPS of the chain's rows, evenly spread. */
static void trace_chain(struct picture_trace *trace, const struct sketch *sketch, size_t column,
                        size_t chain)
{
    size_t steps = 0;
    for (size_t i = 0; i < sketch->count; i++)
        steps += sketch_row(sketch, i)[SKETCH_SEQUENCE] == (double)chain;
    for (size_t i = 0, seen = 0; i < sketch->count; i++) {
        const double *row = sketch_row(sketch, i);
        if (row[SKETCH_SEQUENCE] != (double)chain ||
            seen++ * PICTURE_TRACE_STEPS < trace->count * steps ||
            trace->count == PICTURE_TRACE_STEPS)
            continue;
        trace->step[trace->count] = row[SKETCH_POSITION] + 1;
        trace->value[trace->count++] = row[SKETCH_VALUES + column];
    }
}

static void trace_chains(struct picture_variable *picture, const struct sketch *sketch,
                         size_t column)
{
    picture->trace_count = whole_min(sketch->sequences, PICTURE_TRACES);
    for (size_t chain = 0; chain < picture->trace_count; chain++)
        trace_chain(&picture->traces[chain], sketch, column, chain);
}

static void find_interval(struct picture_variable *picture, const struct sketch_column *column,
                          const struct estimands *estimands, const struct result *result)
{
    size_t first;
    if (!estimands_find_interval(estimands, model_recorded(column->variable), &picture->coverage,
                                 &first))
        return;
    for (size_t i = 0; i < 2; i++)
        picture->ends[i] = result->estimates[first + 2 * column->element + i].value;
}

bool gather_pictures(struct pictures *pictures, const struct method *method,
                     const struct result *result, struct arena *arena, struct error *error)
{
    const struct sketch *sketch = method->collector->notes;
    add_readings(pictures, result, (double)result->samples);
    pictures->elements = sketch->plan->elements;
    pictures->as_proposed = shows_as_proposed(result);
    pictures->variable_count = sketch->plan->count;
    for (size_t i = 0; i < pictures->variable_count; i++) {
        const struct sketch_column *column = &sketch_columns(sketch)[i];
        struct picture_variable *picture = &pictures->variables[i];
        struct shape shape = formula_shape(column->variable->value);
        const char *name = arena_format(arena, error, "%s%s", column->variable->name,
                                        shape_subscript(shape, column->element).text);
        if (!name || !find_histogram(picture, name, result, method->collector, i, error))
            return false;
        picture->whole = is_whole(sketch, i);
        curves_fill(picture, column, method, result);
        find_interval(picture, column, method->collector->estimands, result);
        if (sketch->design.dependence == ESTIMATE_CHAINS)
            trace_chains(picture, sketch, i);
    }
    return true;
}
