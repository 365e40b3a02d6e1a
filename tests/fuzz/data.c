/* A data file, asked for its column "mass". */
#include "experiment/column.h"
#include "fuzz/fuzz.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct arena arena = {0};
    struct error error = {0};
    struct column column;
    if (column_read((struct contents){(const char *)bytes, size}, "mass", &column, &arena,
                    &error)) {
        require(column.count > 0);
        for (size_t i = 0; i < column.count; i++)
            require(isfinite(column.values[i]));
    } else {
        require_refusal(&error);
    }
    arena_free(&arena);
    return 0;
}
