#include "plugin/witness.h"

#include "base/whole.h"
#include "plugin/callback.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { CASES = 4 };

/* A library may sum in another order for a batch of another size. */
#define TOLERANCE 1e-6

struct witness {
    const variate_function *function;
    atomic_bool claimed; /* one thread is filling in the record */
    atomic_bool ready;
    struct archive record;
};

static void release(void *witness)
{
    free(((struct witness *)witness)->record.bytes);
}

struct witness *witness_new(const variate_function *function, struct arena *arena,
                            struct error *error)
{
    struct witness *witness = ARENA_NEW(arena, struct witness, 1, error);
    if (witness)
        witness->function = function;
    return witness && arena_defer(arena, release, witness, error) ? witness : NULL;
}

/* Saves the first `cases` of each element's n values. */
static void save_values(const double *values, size_t width, size_t n, size_t cases,
                        struct archive *archive)
{
    for (size_t j = 0; j < width; j++)
        ARCHIVE(archive, (double *)values + j * n, cases);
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

void witness_note(struct witness *witness, const variate_batch *batch)
{
    if (witness->claimed || atomic_exchange(&witness->claimed, true))
        return;
    struct archive *record = &witness->record;
    size_t cases = whole_min(batch->n, CASES);
    size_t count = batch->argument_count;
    archive_count(record, &cases, CASES);
    archive_count(record, &count, VARIATE_MOST_PARAMETERS);
    for (size_t k = 0; k < count; k++) {
        variate_batch_argument argument = batch->arguments[k];
        size_t length = argument.name ? strlen(argument.name) : 0;
        archive_form(&argument, &length, record);
        archive_bytes(record, (char *)argument.name, length);
        save_values(argument.values, callback_width(argument.rows, argument.columns),
                    argument.varies ? batch->n : 1, argument.varies ? cases : 1, record);
    }
    save_values(batch->values, callback_width(witness->function->rows, witness->function->columns),
                batch->n, cases, record);
    witness->ready = true;
}

void witness_save(const struct witness *witness, struct archive *archive)
{
    struct archive_section section = archive_begin(archive, "witness", 1);
    bool ready = witness->ready;
    archive_flag(archive, &ready);
    if (ready) {
        archive->failed |= witness->record.failed;
        ARCHIVE(archive, witness->record.bytes, witness->record.size);
    }
    archive_end(archive, section);
}

static variate_batch load_batch(variate_batch_argument *arguments, struct archive *archive,
                                struct arena *arena)
{
    variate_batch batch = {.arguments = arguments};
    archive_count(archive, &batch.n, CASES);
    archive_count(archive, &batch.argument_count, VARIATE_MOST_PARAMETERS);
    archive->failed |= batch.n == 0;
    for (size_t k = 0; k < batch.argument_count; k++) {
        variate_batch_argument *argument = &arguments[k];
        size_t length = 0;
        archive_form(argument, &length, archive);
        argument->name = length > 0 ? load(length, 1, archive, arena) : NULL;
        size_t width = callback_width(argument->rows, argument->columns);
        argument->values =
            load(width * (argument->varies ? batch.n : 1), sizeof(double), archive, arena);
    }
    return batch;
}

static bool agree(double a, double b)
{
    return a == b || (isnan(a) && isnan(b)) || fabs(a - b) <= TOLERANCE * fmin(fabs(a), fabs(b));
}

static bool ask_again(struct witness *witness, struct archive *archive, bool *same,
                      struct arena *arena, struct error *error)
{
    const variate_function *function = witness->function;
    variate_batch_argument arguments[VARIATE_MOST_PARAMETERS] = {{0}};
    variate_batch batch = load_batch(arguments, archive, arena);
    size_t count = batch.n * callback_width(function->rows, function->columns);
    const double *before = load(count, sizeof(double), archive, arena);
    if (archive->failed)
        return true;
    batch.values = ARENA_NEW(arena, double, count, error);
    if (!batch.values || !callback_call(function, &batch, error))
        return false;
    for (size_t i = 0; i < count; i++)
        *same &= agree(before[i], batch.values[i]);
    witness_note(witness, &batch);
    return true;
}

bool witness_compare(struct witness *witness, struct archive *archive, bool *same,
                     struct error *error)
{
    struct arena arena = {0};
    struct archive_section section = archive_begin(archive, "witness", 1);
    bool ready = false;
    archive_flag(archive, &ready);
    *same = true;
    bool asked = !ready || ask_again(witness, archive, same, &arena, error);
    archive_end(archive, section);
    arena_free(&arena);
    return asked;
}
