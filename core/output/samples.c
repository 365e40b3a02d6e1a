#include "output/samples.h"

#include <string.h>

struct output_samples {
    struct output_request request;
    struct output_file *file;
    struct output_header header; /* for the expected number of rows */
    struct arena *arena;
};

static bool make_header(const struct output_samples *samples, uint64_t rows,
                        struct output_header *header, struct error *error)
{
    const struct output_request *request = &samples->request;
    return output_header(request->format, rows, request->column_count, request->names, header,
                         samples->arena, error);
}

struct output_samples *output_open(const struct output_request *request, struct arena *arena,
                                   struct error *error)
{
    struct output_samples *samples = ARENA_NEW(arena, struct output_samples, 1, error);
    if (!samples)
        return NULL;
    struct output_file_request file = {.path = request->path,
                                       .input_count = request->input_count,
                                       .inputs = request->inputs,
                                       .resumable = request->resumable,
                                       .resume = request->resume};
    *samples = (struct output_samples){
        .request = *request, .file = output_file_open(&file, arena, error), .arena = arena};
    return samples->file && make_header(samples, request->rows, &samples->header, error) ? samples
                                                                                         : NULL;
}

/* The header waits for the first rows, so a run that fails at once sends nothing down a pipe. */
static bool begin(struct output_samples *samples, struct error *error)
{
    return output_file_size(samples->file) > 0 ||
           output_file_write(samples->file, samples->header.bytes, samples->header.size, error);
}

bool output_write(struct output_samples *samples, const char *bytes, size_t size,
                  struct error *error)
{
    return begin(samples, error) && output_file_write(samples->file, bytes, size, error);
}

bool output_sync(struct output_samples *samples, struct output_mark *mark, struct error *error)
{
    return output_file_sync(samples->file, mark, error);
}

bool output_rewind(struct output_samples *samples)
{
    return output_file_clear(samples->file);
}

static bool finish(struct output_samples *samples, uint64_t rows, struct error *error)
{
    struct output_header header;
    if (!begin(samples, error) || !make_header(samples, rows, &header, error))
        return false;
    bool right = !samples->request.resumable &&
                 memcmp(header.bytes, samples->header.bytes, header.size) == 0;
    return right || output_file_replace_start(samples->file, header.bytes, header.size, error);
}

bool output_commit(struct output_samples *samples, uint64_t rows, struct error *error)
{
    return finish(samples, rows, error) && output_file_commit(samples->file, error);
}

bool output_commit_partial(struct output_samples *samples, uint64_t rows, const char **path,
                           struct error *error)
{
    return finish(samples, rows, error) && output_file_commit_partial(samples->file, path, error);
}
