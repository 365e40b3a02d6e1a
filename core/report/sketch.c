#include "report/sketch.h"

#include "base/hash.h"
#include "base/whole.h"

#include <string.h>

enum {
    BUDGET = 1 << 19, /* in doubles */
    MOST_CHAINS = 64,
    FEW_ELEMENTS = 4, /* what a vector gets when other variables want pictures too */
    HIGHEST_LEVEL = 63,
};

struct chooser {
    const struct model *model;
    struct sketch_plan *plan;
    size_t count; /* of the columns by use */
    struct formula_list *outputs;
    struct error *error;
};

static bool is_pictured(const struct model_variable *variable)
{
    return model_is_shown(variable) && !formula_values(variable->value);
}

static bool choose_as_written(const struct chooser *self)
{
    const struct model *model = self->model;
    struct sketch_plan *plan = self->plan;
    for (size_t i = 0; i < model->variable_count; i++) {
        const struct model_variable *variable = &model->variables[i];
        if (!is_pictured(variable))
            continue;
        size_t width = shape_width(formula_shape(variable->value));
        size_t later = model->variable_count - 1 - i;
        size_t room = PICTURES_MOST - plan->count;
        size_t share = room > FEW_ELEMENTS + 2 * later ? room - 2 * later : FEW_ELEMENTS;
        plan->elements += width;
        for (size_t j = 0; j < whole_min(width, whole_min(share, room)); j++)
            plan->as_written[plan->count++] =
                (struct sketch_column){variable, j, self->outputs->count};
        if (room > 0 &&
            !formula_list_add(self->outputs, model_recorded(variable), model->arena, self->error))
            return false;
    }
    return true;
}

static void take_column(struct chooser *self, struct sketch_column column)
{
    struct sketch_column *columns = self->plan->by_use;
    for (size_t i = 0; i < self->count; i++)
        if (columns[i].variable == column.variable && columns[i].element == column.element)
            return;
    if (self->count < self->plan->count)
        columns[self->count++] = column;
}

static bool take_named(void *context, const struct syntax *name)
{
    struct chooser *self = context;
    const struct model_variable *variable = model_find(self->model, name->name);
    size_t before = self->count;
    if (!variable || !is_pictured(variable))
        return true;
    for (size_t j = 0; j < whole_min(shape_width(formula_shape(variable->value)), FEW_ELEMENTS);
         j++)
        take_column(self, (struct sketch_column){variable, j, self->outputs->count});
    return self->count == before || formula_list_add(self->outputs, model_recorded(variable),
                                                     self->model->arena, self->error);
}

static void *choose(const struct model *model, struct formula_list *outputs, struct error *error)
{
    struct chooser self = {model, ARENA_NEW(model->arena, struct sketch_plan, 1, error), 0, outputs,
                           error};
    if (!self.plan || !choose_as_written(&self))
        return NULL;
    for (size_t i = 0; i < model->experiment->estimate_count; i++)
        if (!syntax_each_name(model->experiment->estimates[i].value, take_named, &self))
            return NULL;
    for (size_t i = 0; i < self.plan->count; i++)
        take_column(&self, self.plan->as_written[i]);
    return self.plan;
}

static bool has_chains(const struct sketch *sketch)
{
    return sketch->design.dependence == ESTIMATE_CHAINS;
}

static size_t row_width(const struct sketch *sketch)
{
    return SKETCH_VALUES + sketch->plan->count;
}

static void *new_sketch(void *plan, struct estimate_design design, size_t most_draws,
                        struct arena *arena, struct error *error)
{
    struct sketch sketch = {.plan = plan, .design = design};
    size_t rows = BUDGET / row_width(&sketch);
    sketch.sequences = whole_min(design.sequences, has_chains(&sketch) ? MOST_CHAINS : rows);
    /* Sobol points are balanced at powers of two. */
    for (sketch.each = 1; 2 * sketch.each * sketch.sequences <= rows;)
        sketch.each *= 2;
    sketch.room = whole_min(sketch.each * sketch.sequences, most_draws);
    sketch.rows = arena_alloc(arena, sketch.room, row_width(&sketch) * sizeof(double), error);
    return sketch.rows ? arena_copy(arena, &sketch, 1, sizeof sketch, error) : NULL;
}

static void begin(void *notes, struct estimate_task task)
{
    struct sketch *sketch = notes;
    sketch->next = task;
    sketch->start = task.first;
    sketch->level = 0;
    sketch->count = 0;
}

/* Each level keeps one of two neighbours that the last one kept. A hash picks which, since an even
 * stride would show only one phase of a periodic chain. */
static bool survives(uint64_t step, size_t levels)
{
    for (size_t level = 0; level < levels; level++, step /= 2) {
        uint64_t pair = step / 2;
        uint64_t hash = hash_bytes(HASH_START + level, &pair, sizeof pair);
        if (step % 2 != hash >> 63)
            return false;
    }
    return true;
}

/* Thins the rows until there is room for a chain that has come this far. */
static void reach(struct sketch *sketch, uint64_t step)
{
    if (step >> sketch->level < sketch->each)
        return;
    while (step >> sketch->level >= sketch->each)
        sketch->level++;
    size_t kept = 0;
    for (size_t i = 0; i < sketch->count; i++) {
        const double *row = sketch_row(sketch, i);
        if (survives((uint64_t)row[SKETCH_POSITION], sketch->level))
            memmove(sketch_row(sketch, kept++), row, row_width(sketch) * sizeof *row);
    }
    sketch->count = kept;
}

static bool admits_step(struct sketch *sketch, uint64_t step)
{
    reach(sketch, step);
    return survives(step, sketch->level);
}

/* How many of the tile's first draws are kept. */
static size_t admit(struct sketch *sketch, struct estimate_task place, size_t draws)
{
    if (place.sequence >= sketch->sequences)
        return 0;
    if (!has_chains(sketch))
        return place.first < sketch->each ? whole_min(draws, sketch->each - place.first) : 0;
    return admits_step(sketch, place.first) ? whole_min(draws, sketch->sequences - place.sequence)
                                            : 0;
}

/* The points of a replicate are balanced only in whole tasks, within which the adaptive method
 * draws from one component after another. So a task that does not fit is left out, unless it is the
 * first. */
static bool is_later_block(const struct sketch *sketch)
{
    return sketch->design.dependence == ESTIMATE_REPLICATES && sketch->start > 0;
}

static void add(void *notes, const struct estimate_tile *tile)
{
    struct sketch *sketch = notes;
    bool chains = has_chains(sketch);
    struct estimate_task place = sketch->next;
    sketch->next.first += chains ? 1 : tile->used;
    size_t kept = admit(sketch, place, tile->used);
    if (kept < tile->used && is_later_block(sketch))
        sketch->count = kept = 0;
    for (size_t i = 0; i < kept && sketch->count < sketch->room; i++) {
        if (tile->kept && tile->kept[i] != 1)
            continue;
        double *row = sketch_row(sketch, sketch->count++);
        row[SKETCH_SEQUENCE] = (double)(place.sequence + (chains ? i : 0));
        row[SKETCH_POSITION] = (double)(place.first + (chains ? 0 : i));
        row[SKETCH_LOG_WEIGHT] = tile->log_weight ? tile->log_weight[i] : 0;
        for (size_t j = 0; j < sketch->plan->count; j++) {
            const struct sketch_column *column = &sketch_columns(sketch)[j];
            row[SKETCH_VALUES + j] = tile->sources[column->output][column->element * tile->n + i];
        }
    }
}

static void merge(void *notes, const void *more)
{
    struct sketch *sketch = notes;
    const struct sketch *part = more;
    for (size_t i = 0; i < part->count; i++) {
        const double *row = sketch_row(part, i);
        bool admitted = !has_chains(sketch) || admits_step(sketch, (uint64_t)row[SKETCH_POSITION]);
        if (admitted && sketch->count < sketch->room)
            memcpy(sketch_row(sketch, sketch->count++), row, row_width(sketch) * sizeof *row);
    }
}

static void archive_sketch(void *notes, struct archive *archive)
{
    struct sketch *sketch = notes;
    bool as_written = archive->version == 1 || sketch->plan->is_as_written;
    if (archive->version != 1)
        archive_flag(archive, &as_written);
    if (as_written != sketch->plan->is_as_written) /* a save must not write it: tasks read it */
        sketch->plan->is_as_written = as_written;
    archive_count(archive, &sketch->level, HIGHEST_LEVEL);
    archive_count(archive, &sketch->count, sketch->room);
    ARCHIVE(archive, sketch->rows, sketch->count * row_width(sketch));
    for (size_t i = 0; i < sketch->count; i++) {
        double position = sketch_row(sketch, i)[SKETCH_POSITION];
        archive->failed |= !(position >= 0 && position < 0x1p63);
    }
}

const struct observer sketch_observer = {
    .plan = choose,
    .new_notes = new_sketch,
    .begin = begin,
    .add = add,
    .merge = merge,
    .archive = archive_sketch,
    .archive_version = 2, /* version 1 has the columns as written */
};
