/* Whatever may stand where a formula does, as syntax. */
#include "experiment/reader.h"

#include "base/limits.h"

#include <string.h>
#include <strings.h>

static bool read_into(struct reader *reader, const struct node *node, struct syntax *out);

bool reader_note_input(struct reader *reader, const char *path)
{
    struct experiment *experiment = reader->experiment;
    experiment->inputs = arena_grow(reader->arena, experiment->inputs, experiment->input_count,
                                    sizeof path, reader->error);
    if (experiment->inputs)
        experiment->inputs[experiment->input_count++] = path;
    return experiment->inputs != NULL;
}

bool reader_take_path(struct reader *reader, const struct node *node, const char *what,
                      struct experiment_text *path)
{
    if (!field_expect(node, NODE_TEXT, what, reader->error))
        return false;
    if (node->text[0] == '\0')
        return error_input(reader->error, node->where, "%s is empty; write a file's name", what);
    const char *own = reader->experiment->path;
    const char *slash = strrchr(own, '/');
    bool beside_experiment = slash && node->where.line > 0 && node->text[0] != '/';
    int folder = beside_experiment ? (int)(slash + 1 - own) : 0;
    path->where = node->where;
    path->text = arena_format(reader->arena, reader->error, "%.*s%s", folder, own, node->text);
    return path->text != NULL;
}

/* A list of bare numbers costs eight bytes each, not a node of syntax. */
static bool read_numbers(const struct node *list, double *values)
{
    for (size_t i = 0; i < list->count; i++)
        if (!field_is_number(list->entries[i].value->text, &values[i]))
            return false;
    return true;
}

static bool read_list(struct reader *reader, const struct node *list, struct syntax *out)
{
    static const char shown[] = "[...]";
    if (list->count == 0)
        return error_input(reader->error, list->where, "this list is empty; give it an element");
    *out = (struct syntax){
        .kind = SYNTAX_LIST, .where = list->where, .text = shown, .length = sizeof shown - 1};
    double *values = ARENA_NEW(reader->arena, double, list->count, reader->error);
    if (!values)
        return false;
    if (read_numbers(list, values)) {
        out->kind = SYNTAX_NUMBERS;
        out->shape = shape_vector(list->count);
        out->values = values;
        return true;
    }
    struct syntax *children = ARENA_NEW(reader->arena, struct syntax, list->count, reader->error);
    out->count = list->count;
    out->children = children;
    for (size_t i = 0; children && i < list->count; i++)
        if (!read_into(reader, list->entries[i].value, &children[i]))
            return false;
    return children != NULL;
}

static size_t count_parts(const struct syntax *syntax)
{
    size_t parts = syntax->count;
    for (size_t i = 0; i < syntax->count; i++)
        parts += count_parts(&syntax->children[i]);
    return parts;
}

/* A process must know which rows to keep before any formula that asks for them has a meaning. */
static bool note_histories(struct reader *reader, const struct syntax *syntax)
{
    if (syntax->kind == SYNTAX_CALL && strcasecmp(syntax->name, "history") == 0 &&
        syntax->count == 1 && syntax->children->kind == SYNTAX_NAME)
        return names_put(&reader->experiment->histories, syntax->children->name, 0, reader->arena,
                         reader->error);
    for (size_t i = 0; i < syntax->count; i++)
        if (!note_histories(reader, &syntax->children[i]))
            return false;
    return true;
}

static bool read_into(struct reader *reader, const struct node *node, struct syntax *out)
{
    if (node->numbers) {
        *out = *node->numbers;
        return true;
    }
    if (node->kind == NODE_LIST)
        return read_list(reader, node, out);
    if (node->kind == NODE_MAPPING)
        return reader_take_data(reader, node, out);
    if (node->kind == NODE_NOTHING)
        return error_input(reader->error, node->where, "a value is missing; write it here");
    const struct syntax *parsed =
        syntax_parse(node->text, node->where, reader->arena, reader->error);
    if (!parsed || !note_histories(reader, parsed))
        return false;
    *out = *parsed;
    reader->formula_parts += count_parts(parsed);
    return reader->formula_parts <= LIMIT_FORMULA_PARTS ||
           error_input(reader->error, node->where,
                       "the formulas have too many parts: the limit is %d in all; use vectors",
                       LIMIT_FORMULA_PARTS);
}

const struct syntax *reader_take_value(struct reader *reader, const struct node *node)
{
    struct syntax *syntax = ARENA_NEW(reader->arena, struct syntax, 1, reader->error);
    return syntax && read_into(reader, node, syntax) ? syntax : NULL;
}
