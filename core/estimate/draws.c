#include "estimate/draws.h"

#include "base/limits.h"
#include "estimate/result.h"

#include <stdlib.h>

static void release(void *resource)
{
    const struct result_draws *draws = resource;
    for (size_t i = 0; i < draws->count; i++)
        free(draws->arrays[i].values);
}

struct result_draws *result_draws_new(size_t count, struct arena *arena, struct error *error)
{
    struct result_draws *draws = ARENA_NEW(arena, struct result_draws, 1, error);
    if (!draws || !(draws->arrays = ARENA_NEW(arena, struct result_array, count, error)))
        return NULL;
    draws->count = count;
    return arena_defer(arena, release, draws, error) ? draws : NULL;
}

struct result_draws *result_draws_move(struct result_draws *from, struct arena *arena,
                                       struct error *error)
{
    struct result_draws *draws = result_draws_new(from->count, arena, error);
    for (size_t i = 0; draws && i < from->count; i++) {
        draws->rows = from->rows;
        draws->arrays[i] = from->arrays[i];
        from->arrays[i].values = NULL;
        if (!(draws->arrays[i].name = arena_format(arena, error, "%s", from->arrays[i].name)))
            return NULL;
    }
    return draws;
}

static void archive_array(struct result_array *array, size_t rows, struct archive *archive,
                          struct arena *arena)
{
    size_t rank = array->shape.rank;
    result_archive_text(&array->name, archive, arena);
    archive_count(archive, &rank, 2);
    archive_count(archive, &array->shape.rows, LIMIT_DRAW_VALUES);
    archive_count(archive, &array->shape.columns, LIMIT_DRAW_VALUES);
    size_t width = shape_width(array->shape);
    if (archive->loading) {
        array->shape.rank = (unsigned)rank;
        archive->failed |= !array->name || width == 0 || rows > archive->size / width;
        array->values = archive->failed ? NULL : malloc((rows * width + 1) * sizeof(double));
        archive->failed |= !array->values;
    }
    ARCHIVE(archive, array->values, rows * width);
}

struct result_draws *result_draws_archive(struct result_draws *draws, struct archive *archive,
                                          struct arena *arena)
{
    struct error unused;
    size_t count = draws ? draws->count : 0;
    archive_count(archive, &count, LIMIT_DRAW_VALUES);
    if (!draws && !(draws = result_draws_new(count, arena, &unused))) {
        archive->failed = true;
        return NULL;
    }
    archive_count(archive, &draws->rows, PTRDIFF_MAX);
    for (size_t i = 0; i < count; i++)
        archive_array(&draws->arrays[i], draws->rows, archive, arena);
    return draws;
}
