#include "method/collect.h"

#include "base/whole.h"
#include "model/draws.h"
#include "simd/array.h"

#include <string.h>

/* Checks the sources from `first` on. Under a method that adapts, the hooks' context is the draws.
 */
static bool check_proper(const struct estimands *estimands, size_t first, const struct model *model,
                         const struct estimate_model *hooks, struct error *error)
{
    struct formula_list sources = estimands_sources(estimands);
    for (size_t i = first; model->experiment->method->adapts && i < sources.count; i++)
        if (!draws_check_proper(hooks->context, sources.items[i], error))
            return false;
    return true;
}

static bool allow_indicators(struct estimands *estimands, const struct model *model,
                             struct error *error)
{
    for (size_t i = 0; i < model->variable_count; i++) {
        const struct model_variable *variable = &model->variables[i];
        const struct law *law = variable->margin ? variable->margin : variable->law;
        if (law && !variable->source->process && strcmp(law->name, "bernoulli") == 0 &&
            !estimands_allow_indicator(estimands, model_recorded(variable), error))
            return false;
    }
    return true;
}

static bool add_estimates(struct estimands *estimands, const struct model *model,
                          const struct estimate_model *hooks, struct error *error)
{
    const struct experiment *experiment = model->experiment;
    if (!allow_indicators(estimands, model, error))
        return false;
    for (size_t i = 0; i < experiment->estimate_count; i++)
        if (!estimands_declare(estimands, experiment->estimates[i].name.text,
                               experiment->estimates[i].value, error))
            return false;
    if (experiment->where && (!estimands_cut(estimands, experiment->where, error) ||
                              !check_proper(estimands, 0, model, hooks, error)))
        return error_locate(error, experiment->where->where);
    for (size_t i = 0; i < experiment->estimate_count; i++) {
        const struct experiment_formula *estimate = &experiment->estimates[i];
        size_t first = estimands_sources(estimands).count;
        if (!estimands_add(estimands, estimate->name.text, estimate->value, error) ||
            !check_proper(estimands, first, model, hooks, error))
            return error_locate(error, estimate->value->where);
    }
    return true;
}

static bool add_summaries(struct estimands *estimands, const struct model *model,
                          const struct estimate_model *hooks, struct error *error)
{
    for (size_t i = 0; i < model->variable_count; i++) {
        const struct model_variable *variable = &model->variables[i];
        size_t first = estimands_sources(estimands).count;
        if (model_is_shown(variable) &&
            (!estimands_add_summary(estimands, variable->name, model_recorded(variable), error) ||
             !check_proper(estimands, first, model, hooks, error)))
            return error_locate(error, variable->where);
    }
    return true;
}

struct collector *collect_new(const struct model *model, struct collect_request request,
                              const struct estimate_model *estimand_model,
                              const char *const *extras, struct error *error)
{
    struct arena *arena = model->arena;
    struct collector *collector = ARENA_NEW(arena, struct collector, 1, error);
    struct estimands *estimands = estimands_new(estimand_model, arena, error);
    if (estimands && model->experiment->method->adapts)
        estimands_ask_for_guides(estimands);
    if (!collector || !estimands || !add_estimates(estimands, model, estimand_model, error))
        return NULL;
    collector->estimate_source_count = estimands_sources(estimands).count;
    if ((request.summarise && !add_summaries(estimands, model, estimand_model, error)) ||
        !sources_describe(model, estimands, error))
        return NULL;
    if ((request.format && !columns_choose(&collector->columns, model, extras, error)) ||
        !columns_keep(&collector->kept, model, extras, error))
        return NULL;

    struct formula_list sources = estimands_sources(estimands);
    collector->format = request.format;
    collector->estimands = estimands;
    collector->source_count = sources.count;
    if (!formula_list_extend(&collector->outputs, sources, arena, error) ||
        !formula_list_extend(&collector->outputs, collector->columns.formulas, arena, error) ||
        !formula_list_extend(&collector->outputs, collector->kept.formulas, arena, error))
        return NULL;
    collector->observer = request.observer;
    if (request.observer &&
        !(collector->observer_plan = request.observer->plan(model, &collector->outputs, error)))
        return NULL;
    return collector;
}

static void *new_notes(const struct collector *collector, size_t most_draws, struct arena *arena,
                       struct error *error)
{
    return collector->observer->new_notes(collector->observer_plan, collector->design, most_draws,
                                          arena, error);
}

bool collect_start(struct collector *collector, struct estimate_design design, struct arena *arena,
                   struct error *error)
{
    collector->design = design;
    collector->dropped = 0;
    if (collector->observer && !(collector->notes = new_notes(collector, SIZE_MAX, arena, error)))
        return false;
    collector->totals = estimate_totals_new(collector->estimands, design, arena, error);
    return collector->totals != NULL;
}

static bool new_arrays(struct collect_part *part, const struct columns *kept, struct arena *arena,
                       struct error *error)
{
    part->arrays = ARENA_NEW(arena, double *, kept->array_count, error);
    for (size_t i = 0; part->arrays && i < kept->array_count; i++) {
        size_t count = part->most_draws * shape_width(kept->arrays[i].shape);
        if (!(part->arrays[i] = arena_reserve(arena, count, sizeof(double), error)))
            return false;
    }
    return part->arrays != NULL;
}

bool collect_part_new(struct collect_part *part, const struct collector *collector,
                      size_t most_draws, struct arena *arena, struct error *error)
{
    part->observer = collector->observer;
    if (part->observer && !(part->notes = new_notes(collector, most_draws, arena, error)))
        return false;

    size_t count = collector->columns.count;
    part->room = collector->format ? output_room(collector->format, most_draws * count) : 0;
    part->rows = ARENA_NEW(arena, char, part->room, error);
    part->most_draws = most_draws;
    count = whole_max(count, collector->kept.count);
    part->columns = ARENA_NEW(arena, const double *, count, error);
    bool cuts = count > 0 && estimands_where(collector->estimands) != SIZE_MAX;
    if (cuts &&
        !(part->cut = ARENA_NEW(arena, double, (count * whole_min(most_draws, TILE_DRAWS)), error)))
        return false;
    part->tally = estimate_tally_new(collector->totals, arena, error);
    return part->rows && part->columns && part->tally &&
           new_arrays(part, &collector->kept, arena, error);
}

void collect_begin(struct collect_part *part, struct estimate_task task)
{
    estimate_tally_begin(part->tally, task);
    if (part->observer)
        part->observer->begin(part->notes, task);
    part->size = 0;
    part->draws = part->dropped = 0;
    part->exhausted = false;
}

/* A draw that `where` cuts may be NaN. */
static bool refuse_nan(const struct collect_tile *tile, size_t output, const double *values,
                       const double *kept, struct error *error)
{
    for (size_t i = 0; (i += array_find_nan(tile->used - i, values + i)) < tile->used; i++)
        if (!kept || kept[i] != 0)
            return formula_explain_nan(tile->machine, tile->n, tile->given, output, i, error);
    return true;
}

/* The draws of a tile that meet `where`, and their place among those of its task. */
struct rows {
    const struct collect_tile *tile;
    const double *where; /* or NULL */
    size_t first, count;
};

/* Points the part's columns at the rows. `output` is that of the first formula, among the
 * collector's. */
static bool gather(const struct columns *columns, size_t output, struct collect_part *part,
                   struct rows rows, struct error *error)
{
    const struct collect_tile *tile = rows.tile;
    size_t column = 0;
    output += tile->first_output;
    for (size_t i = 0; i < columns->formulas.count; i++, output++) {
        struct shape shape = formula_shape(columns->formulas.items[i]);
        for (size_t j = 0; j < shape_width(shape); j++) {
            part->columns[column] = formula_outputs(tile->machine)[output] + j * tile->n;
            if (!refuse_nan(tile, output, part->columns[column++], rows.where, error))
                return false;
        }
    }
    for (size_t extra = 0; column < columns->count; extra++)
        part->columns[column++] = tile->extras[extra];

    for (size_t j = 0; rows.where && j < column; j++) {
        double *values = part->cut + j * tile->used;
        array_compress(tile->used, part->columns[j], rows.where, values);
        part->columns[j] = values;
    }
    return true;
}

static bool encode_rows(const struct collector *collector, struct collect_part *part,
                        struct rows rows, struct error *error)
{
    if (!gather(&collector->columns, collector->source_count, part, rows, error))
        return false;
    char *end = output_encode(collector->format, rows.count, collector->columns.count,
                              part->columns, part->rows + part->size);
    part->size = (size_t)(end - part->rows);
    return true;
}

static bool keep_rows(const struct collector *collector, struct collect_part *part,
                      struct rows rows, struct error *error)
{
    const struct columns *kept = &collector->kept;
    if (!gather(kept, collector->source_count + collector->columns.formulas.count, part, rows,
                error))
        return false;
    const double *const *columns = part->columns;
    for (size_t i = 0; i < kept->array_count; i++) {
        size_t width = shape_width(kept->arrays[i].shape);
        output_encode_binary(rows.count, width, columns,
                             (char *)(part->arrays[i] + rows.first * width));
        columns += width;
    }
    return true;
}

bool collect_tile(const struct collector *collector, struct collect_part *part,
                  const struct collect_tile *tile, struct error *error)
{
    size_t first = tile->first_output;
    if (tile->used == 0)
        return true;
    if (!tile->outputs &&
        !formula_run_used(tile->machine, tile_of(tile->n, tile->given), tile->used, first,
                          first + collector->outputs.count, error))
        return false;

    struct estimate_tile sources = {
        .n = tile->n,
        .used = tile->used,
        .sources = tile->outputs ? tile->outputs : formula_outputs(tile->machine) + first,
        .log_weight = tile->log_weight};
    size_t where = estimands_where(collector->estimands);
    sources.kept = where == SIZE_MAX ? NULL : sources.sources[where];
    struct estimate_nan nan;
    if (!estimate_tally_add(part->tally, &sources, &nan))
        return formula_explain_nan(tile->machine, tile->n, tile->given, first + nan.source,
                                   nan.draw, error);
    if (part->observer)
        part->observer->add(part->notes, &sources);
    size_t rows_before = part->draws - part->dropped;
    part->draws += tile->used;
    for (size_t i = 0; sources.kept && i < tile->used; i++)
        part->dropped += sources.kept[i] == 0;
    struct rows rows = {tile, sources.kept, rows_before, part->draws - part->dropped - rows_before};
    return (!collector->format || encode_rows(collector, part, rows, error)) &&
           (collector->kept.count == 0 || keep_rows(collector, part, rows, error));
}

void collect_merge(struct collector *collector, const struct collect_part *part)
{
    estimate_merge(collector->totals, part->tally);
    if (part->observer)
        collector->observer->merge(collector->notes, part->notes);
    collector->dropped += part->dropped;
    collector->draws += part->draws;
    collector->exhausted |= part->exhausted;
}

static void archive_notes(const struct observer *observer, void *notes, struct archive *archive)
{
    if (!observer)
        return;
    struct archive_section section = archive_begin(archive, "observer", observer->archive_version);
    observer->archive(notes, archive);
    archive_end(archive, section);
}

void collect_part_archive(const struct collector *collector, struct collect_part *part,
                          struct archive *archive)
{
    estimate_tally_archive(part->tally, archive);
    archive_count(archive, &part->size, part->room);
    ARCHIVE(archive, part->rows, part->size);
    ARCHIVE(archive, &part->draws, 1);
    ARCHIVE(archive, &part->dropped, 1);
    size_t rows = part->draws - part->dropped;
    archive->failed |= collector->kept.count > 0 && rows > part->most_draws;
    for (size_t i = 0; i < collector->kept.array_count; i++)
        ARCHIVE(archive, part->arrays[i], rows * shape_width(collector->kept.arrays[i].shape));
    archive_flag(archive, &part->exhausted);
    archive_notes(part->observer, part->notes, archive);
}

void collect_archive(struct collector *collector, struct archive *archive)
{
    struct archive_section section = archive_begin(archive, "statistics", ESTIMATE_TOTALS_VERSION);
    estimate_totals_archive(collector->totals, archive);
    if (estimands_where(collector->estimands) != SIZE_MAX)
        ARCHIVE(archive, &collector->dropped, 1);
    archive->failed |= collector->dropped > collector->draws;
    archive_end(archive, section);
    archive_notes(collector->observer, collector->notes, archive);
}
