#include "plugin/witness.h"

#include "plugin/batch.h"
#include "variate/plugin.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Cases are grouped by value: the first few that differ, and then all the rest. Each group keeps
 * the cases that are least and greatest in some traits: the value, and the first arguments. So a
 * function that gives 0 or 1 is held to the cases on either side of its threshold. */
enum { VALUES = 4, GROUPS = VALUES + 1, TRAITS = 5, SLOTS = 2 * TRAITS * GROUPS };

/* Each case holds its arguments, so fewer are kept of a function that is given much data. */
enum { MOST_NUMBERS = 1 << 17 };

/* A library may sum in another order for a batch of another size. */
#define TOLERANCE 1e-6

struct slot {
    double score;          /* the trait, or its negative */
    struct archive record; /* empty until it has a case */
};

struct witness {
    const variate_function *function;
    pthread_mutex_t lock;
    size_t value_count;
    double values[VALUES];
    struct slot slots[SLOTS]; /* by trait, then by sign, then by group */
};

static void release(void *resource)
{
    struct witness *witness = resource;
    for (size_t i = 0; i < SLOTS; i++)
        free(witness->slots[i].record.bytes);
    pthread_mutex_destroy(&witness->lock);
}

struct witness *witness_new(const variate_function *function, struct arena *arena,
                            struct error *error)
{
    struct witness *witness = ARENA_NEW(arena, struct witness, 1, error);
    if (witness)
        *witness = (struct witness){function, .lock = PTHREAD_MUTEX_INITIALIZER};
    return witness && arena_defer(arena, release, witness, error) ? witness : NULL;
}

static size_t value_width(const struct witness *witness)
{
    return batch_width(witness->function->rows, witness->function->columns);
}

static void save_values(const double *values, size_t width, size_t stride, struct archive *archive)
{
    for (size_t j = 0; j < width; j++)
        ARCHIVE(archive, (double *)values + j * stride, 1);
}

static void *load(size_t count, size_t size, struct archive *archive, struct arena *arena)
{
    struct error unused;
    bool fits = !archive->failed && count <= (archive->size - archive->cursor) / size;
    void *items = fits ? arena_alloc(arena, count + 1, size, &unused) : NULL;
    archive->failed |= !items;
    archive_bytes(archive, items, count * size);
    return items;
}

static void archive_form(variate_batch_argument *argument, size_t *name_length,
                         struct archive *archive)
{
    archive_count(archive, name_length, INT32_MAX);
    archive_count(archive, &argument->rows, INT32_MAX);
    archive_count(archive, &argument->columns, INT32_MAX);
    archive_flag(archive, &argument->varies);
}

static void save_case(const struct witness *witness, const variate_batch *batch, size_t index,
                      struct archive *record)
{
    size_t count = batch->argument_count;
    record->size = 0;
    archive_count(record, &count, VARIATE_MOST_PARAMETERS);
    for (size_t k = 0; k < count; k++) {
        variate_batch_argument argument = batch->arguments[k];
        size_t length = argument.name ? strlen(argument.name) : 0;
        archive_form(&argument, &length, record);
        archive_bytes(record, (char *)argument.name, length);
        save_values(argument.values + (argument.varies ? index : 0),
                    batch_width(argument.rows, argument.columns), argument.varies ? batch->n : 1,
                    record);
    }
    save_values(batch->values + index, value_width(witness), batch->n, record);
}

static size_t group_of(struct witness *witness, double value)
{
    size_t group = 0;
    while (group < witness->value_count && witness->values[group] != value)
        group++;
    if (group == witness->value_count && group < VALUES)
        witness->values[witness->value_count++] = value;
    return group;
}

/* Returns how many there are. */
static size_t list_traits(const struct witness *witness, const variate_batch *batch, size_t index,
                          double traits[TRAITS])
{
    size_t count = 0;
    traits[count++] = batch_digest(batch->n, value_width(witness), batch->values, index);
    for (size_t k = 0; k < batch->argument_count && count < TRAITS; k++) {
        const variate_batch_argument *argument = &batch->arguments[k];
        if (argument->varies)
            traits[count++] = batch_digest(batch->n, batch_width(argument->rows, argument->columns),
                                           argument->values, index);
    }
    return count;
}

static size_t affordable_slots(const struct witness *witness, const variate_batch *batch)
{
    size_t numbers = value_width(witness);
    for (size_t k = 0; k < batch->argument_count; k++)
        numbers += batch_width(batch->arguments[k].rows, batch->arguments[k].columns);
    return whole_min(MOST_NUMBERS / numbers + 1, SLOTS);
}

/* A case that gave NaN may be what the user mends before the run resumes. */
static void note_cases(struct witness *witness, const variate_batch *batch)
{
    size_t winners[SLOTS] = {0}; /* counted from 1 */
    for (size_t i = 0; i < batch->n; i++) {
        double traits[TRAITS];
        size_t count = list_traits(witness, batch, i, traits);
        if (isnan(traits[0]))
            continue;
        size_t group = group_of(witness, traits[0]);
        for (size_t order = 0; order < 2 * count; order++) {
            size_t place = order * GROUPS + group;
            struct slot *slot = &witness->slots[place];
            double score = order % 2 ? -traits[order / 2] : traits[order / 2];
            if (score > slot->score || (slot->record.size == 0 && winners[place] == 0)) {
                slot->score = score;
                winners[place] = i + 1;
            }
        }
    }
    for (size_t place = 0, end = affordable_slots(witness, batch); place < end; place++)
        if (winners[place] > 0)
            save_case(witness, batch, winners[place] - 1, &witness->slots[place].record);
}

void witness_note(struct witness *witness, const variate_batch *batch)
{
    pthread_mutex_lock(&witness->lock);
    note_cases(witness, batch);
    pthread_mutex_unlock(&witness->lock);
}

static bool holds_new_case(const struct witness *witness, size_t place)
{
    const struct archive *record = &witness->slots[place].record;
    for (size_t i = 0; record->size > 0 && i < place; i++) {
        const struct archive *other = &witness->slots[i].record;
        if (other->size == record->size && memcmp(other->bytes, record->bytes, record->size) == 0)
            return false;
    }
    return record->size > 0;
}

void witness_save(struct witness *witness, struct archive *archive)
{
    struct archive_section section = archive_begin(archive, "witness", 1);
    pthread_mutex_lock(&witness->lock);
    for (size_t place = 0; place < SLOTS; place++) {
        const struct archive *record = &witness->slots[place].record;
        archive->failed |= record->failed;
        if (holds_new_case(witness, place))
            ARCHIVE(archive, record->bytes, record->size);
    }
    pthread_mutex_unlock(&witness->lock);
    archive_end(archive, section);
}

static variate_batch load_case(variate_batch_argument *arguments, struct archive *archive,
                               struct arena *arena)
{
    variate_batch batch = {.n = 1, .arguments = arguments};
    archive_count(archive, &batch.argument_count, VARIATE_MOST_PARAMETERS);
    archive->failed |= batch.argument_count == 0;
    for (size_t k = 0; k < batch.argument_count; k++) {
        variate_batch_argument *argument = &arguments[k];
        size_t length = 0;
        archive_form(argument, &length, archive);
        argument->name = length > 0 ? load(length, 1, archive, arena) : NULL;
        argument->values =
            load(batch_width(argument->rows, argument->columns), sizeof(double), archive, arena);
    }
    return batch;
}

static bool ask_again(struct witness *witness, struct archive *archive, bool *same,
                      struct arena *arena, struct error *error)
{
    variate_batch_argument arguments[VARIATE_MOST_PARAMETERS] = {{0}};
    variate_batch batch = load_case(arguments, archive, arena);
    size_t width = value_width(witness);
    const double *before = load(width, sizeof(double), archive, arena);
    if (archive->failed)
        return true;
    batch.values = ARENA_NEW(arena, double, width, error);
    if (!batch.values || !batch_call(witness->function, &batch, error))
        return false;
    for (size_t j = 0; j < width; j++)
        *same &= batch_agree(before[j], batch.values[j], TOLERANCE, 0);
    witness_note(witness, &batch);
    return true;
}

bool witness_compare(struct witness *witness, struct archive *archive, bool *same,
                     struct error *error)
{
    struct arena arena = {0};
    struct archive_section section = archive_begin(archive, "witness", 1);
    bool asked = true;
    for (*same = true; asked && *same && !archive->failed && archive->cursor < archive->size;)
        asked = ask_again(witness, archive, same, &arena, error);
    archive->cursor = archive->size;
    archive_end(archive, section);
    arena_free(&arena);
    return asked;
}
