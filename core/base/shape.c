#include "base/shape.h"

#include <stdio.h>

struct shape_text shape_describe(struct shape shape)
{
    struct shape_text out = {"a number"};
    if (shape.rank == 1)
        snprintf(out.text, sizeof out.text, "a vector of %zu", shape.rows);
    if (shape.rank == 2)
        snprintf(out.text, sizeof out.text, "a %zu by %zu matrix", shape.rows, shape.columns);
    return out;
}

struct shape_text shape_subscript(struct shape shape, size_t element)
{
    struct shape_text out = {""};
    if (shape.rank == 1)
        snprintf(out.text, sizeof out.text, "[%zu]", element + 1);
    if (shape.rank == 2)
        snprintf(out.text, sizeof out.text, "[%zu][%zu]", element / shape.columns + 1,
                 element % shape.columns + 1);
    return out;
}
