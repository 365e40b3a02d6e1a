/* A data file, asked for its columns in each of the ways. */
#include "experiment/data/data.h"
#include "fuzz/fuzz.h"

#include <math.h>

static void ask(struct contents file, size_t count, struct data_request *requests)
{
    struct arena arena = {0};
    struct error error = {0};
    struct data data;
    if (!data_read(file, count, requests, &data, &arena, &error))
        require_refusal(&error);
    for (size_t i = 0; error.kind == ERROR_NONE && i < count; i++) {
        require(shape_width(data.arrays[i].shape) > 0);
        for (size_t j = 0; j < shape_width(data.arrays[i].shape); j++)
            require(!isnan(data.arrays[i].values[j]));
    }
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *terminated = calloc(1, size + 1);
    require(terminated != NULL);
    struct contents file = {memcpy(terminated, bytes, size), size};
    struct data_column mass = {.name = "mass"};
    struct data_column ends[] = {{.number = 1}, {.number = 2}};
    struct data_span span = {3, 4};
    struct data_texts missing = {2, (const char *[]){"NA", "-1"}, (double[]){NAN, -1}};
    struct data_request requests[] = {
        {.form = DATA_WHOLE},
        {.form = DATA_VECTOR, .column_count = 1, .columns = &mass},
        {.form = DATA_VECTOR, .column_count = 1, .columns = ends, .has_levels = true},
        {.form = DATA_RANGE, .column_count = 2, .columns = ends, .missing = missing},
        {.form = DATA_MATRIX,
         .column_count = 1,
         .columns = &mass,
         .span_count = 1,
         .spans = &span,
         .decimal = ','},
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        ask(file, 1, &requests[i]);
    ask(file, COUNT_OF(requests) - 1, requests + 1);
    free(terminated);
    return 0;
}
