#include "run/record.h"

#include "report/pictures.h"

#include <stdlib.h>

void record_save(const struct result *result, struct archive *archive)
{
    struct result fields = *result;
    result_archive(&fields, archive, NULL);
    pictures_archive(&fields, archive, NULL);
}

void record_load(struct result *result, struct archive *archive, struct arena *arena)
{
    *result = (struct result){0};
    result_archive(result, archive, arena);
    pictures_archive(result, archive, arena);
}

bool record_copy(struct result *copy, const struct result *result, struct arena *arena,
                 struct error *error)
{
    struct archive archive = {0};
    record_save(result, &archive);
    archive.loading = true;
    record_load(copy, &archive, arena);
    free(archive.bytes);
    return !archive.failed || error_memory(error);
}
