/* What a calling program gives from its memory: constants, and the names of the draws to keep. */
#include "experiment/reader.h"

#include "base/limits.h"
#include "simd/array.h"

#include <string.h>

static bool check_array(const struct experiment_array *array, struct error *error)
{
    size_t width = shape_width(array->shape);
    if (array->shape.rows == 0 || array->shape.columns == 0)
        return error_input(error, NOWHERE, "the constant %.80s is empty; give it a number",
                           array->name);
    if (!array->values)
        return error_input(error, NOWHERE, "the constant %.80s is too large: the limit is %d GB",
                           array->name, LIMIT_DATA_BYTES >> 30);
    size_t at = array_find_nan(width, array->values);
    return at == width ||
           error_input(error, NOWHERE,
                       "the constant %.80s%s is NaN, counting from 1; drop the rows that have "
                       "missing values",
                       array->name, shape_subscript(array->shape, at).text);
}

const struct node *given_node(const struct experiment_array *array, struct arena *arena,
                              struct error *error)
{
    struct syntax numbers = {.kind = SYNTAX_NUMBERS,
                             .text = array->name,
                             .length = strlen(array->name),
                             .shape = array->shape,
                             .values = array->values};
    struct node node = {.kind = NODE_TEXT,
                        .text = array->name,
                        .numbers = arena_copy(arena, &numbers, 1, sizeof numbers, error)};
    return node.numbers && check_array(array, error)
               ? arena_copy(arena, &node, 1, sizeof node, error)
               : NULL;
}

bool reader_take_kept(struct reader *reader, struct experiment_overrides overrides)
{
    struct experiment *experiment = reader->experiment;
    struct names seen = {0};
    experiment->kept =
        ARENA_NEW(reader->arena, struct experiment_text, overrides.kept_count, reader->error);
    for (size_t i = 0; experiment->kept && i < overrides.kept_count; i++) {
        const char *text = overrides.kept[i];
        size_t unused;
        if (names_find(&seen, text, &unused))
            continue;
        if (!reader_take_value(reader, &(struct node){.kind = NODE_TEXT, .text = text}) ||
            !names_put(&seen, text, i, reader->arena, reader->error)) {
            error_prepend(reader->error, "cannot keep '%.80s': ", text);
            return false;
        }
        experiment->kept[experiment->kept_count++].text = text;
    }
    return experiment->kept != NULL;
}
