#include "run/kept.h"

#include "base/whole.h"
#include "run/resources.h"

#include <stdlib.h>
#include <string.h>

/* Fewer bytes than this are assumed to fit, since reading the process's limits takes as long as a
 * short run. */
#define SMALL_BYTES 4e6

/* The rest of the run, and of the program, need some too. */
#define SHARE_OF_MEMORY 0.8

struct kept {
    struct result_draws *draws;
    size_t room;          /* in rows */
    double bytes_per_row; /* with those of the other points, and of a checkpoint's copies */
};

static size_t most_rows(const struct kept *kept)
{
    struct resources resources = resources_of_process();
    size_t memory = whole_min(resources.memory, resources.address_space);
    return (size_t)(SHARE_OF_MEMORY * (double)memory / kept->bytes_per_row);
}

static bool resize(struct kept *kept, size_t rows, struct error *error)
{
    for (size_t i = 0; i < kept->draws->count; i++) {
        struct result_array *array = &kept->draws->arrays[i];
        size_t bytes = whole_max(rows, 1) * shape_width(array->shape) * sizeof(double);
        double *values = array->values ? realloc(array->values, bytes) : heap_large(bytes, error);
        if (!values)
            return error_memory(error);
        array->values = values;
    }
    kept->room = rows;
    return true;
}

static bool make_room(struct kept *kept, size_t rows, enum error_kind kind, struct error *error)
{
    if (rows <= kept->room)
        return true;
    size_t room = whole_max(rows, 2 * kept->room);
    size_t most = (double)room * kept->bytes_per_row > SMALL_BYTES ? most_rows(kept) : room;
    if (rows <= most)
        return resize(kept, whole_min(room, most), error);
    error_set(error, kind, NOWHERE,
              "the kept draws need %.3g GB, and memory has room for %.3g GB; keep fewer variables "
              "or samples, or write them to a file",
              (double)rows * kept->bytes_per_row / 1e9, (double)most * kept->bytes_per_row / 1e9);
    return false;
}

struct kept *kept_new(const struct job *job, const struct method *method, struct arena *arena,
                      struct error *error)
{
    const struct columns *columns = &method->collector->kept;
    struct kept *kept = ARENA_NEW(arena, struct kept, 1, error);
    if (!kept || !(kept->draws = result_draws_new(columns->array_count, arena, error)))
        return NULL;
    for (size_t i = 0; i < columns->array_count; i++)
        kept->draws->arrays[i] = columns->arrays[i];
    double copies = (double)job->sweep.points * (job->checkpoint ? 3 : 1);
    kept->bytes_per_row = (double)(columns->count * sizeof(double)) * copies;
    bool is_known = !job->experiment.has_stop && !job->experiment.where;
    /* Under `where`, room for every draw is tried too: pages that stay untouched cost nothing. */
    struct error unused;
    bool has_room = !job->experiment.has_stop &&
                    make_room(kept, method->samples, ERROR_INPUT, is_known ? error : &unused);
    return has_room || (!is_known && make_room(kept, 1, ERROR_INPUT, error)) ? kept : NULL;
}

bool kept_add(struct kept *kept, const struct collect_part *part, struct error *error)
{
    struct result_draws *draws = kept->draws;
    size_t rows = part->draws - part->dropped;
    if (!make_room(kept, draws->rows + rows, ERROR_RUN, error))
        return false;
    for (size_t i = 0; i < draws->count; i++) {
        size_t width = shape_width(draws->arrays[i].shape);
        memcpy(draws->arrays[i].values + draws->rows * width, part->arrays[i],
               rows * width * sizeof(double));
    }
    draws->rows += rows;
    return true;
}

void kept_clear(struct kept *kept)
{
    kept->draws->rows = 0;
}

void kept_archive(struct kept *kept, struct archive *archive)
{
    struct result_draws *draws = kept->draws;
    struct error unused;
    struct archive_section section = archive_begin(archive, "kept", 1);
    archive_count(archive, &draws->rows, archive->loading ? archive->size : SIZE_MAX);
    archive->failed |= !make_room(kept, draws->rows, ERROR_RUN, &unused);
    for (size_t i = 0; i < draws->count; i++)
        ARCHIVE(archive, draws->arrays[i].values,
                draws->rows * shape_width(draws->arrays[i].shape));
    archive_end(archive, section);
}

struct result_draws *kept_finish(struct kept *kept)
{
    struct error unused; /* spare room does no harm */
    if (kept->draws->rows < kept->room)
        resize(kept, kept->draws->rows, &unused);
    return kept->draws;
}
