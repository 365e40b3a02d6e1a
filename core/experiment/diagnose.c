/* Turns libyaml's complaints into a place, a cause and a mend. */
#include "experiment/yaml_text.h"

#include "base/arena.h"
#include "base/text.h"

#include <string.h>

#define INDENT "line it up with its neighbours"
#define QUOTE "put quotes around a formula that begins with this sign"

/* Each row is found by a part of libyaml's message. */
static const struct advice {
    const char *problem;
    bool at_start; /* the fault lies where the unfinished thing began */
    const char *message;
} advice[] = {
    {"mapping values", false,
     "this ':' cannot start a value here; give each key its own line and line it up with its "
     "neighbours, put a space after the ':' before it, or quote a text that holds ': '"},
    {"sequence entries", false, DIAGNOSE_LIST_ON_KEY_LINE},
    {"expected ':'", true, "this line is not 'key: value'; put a ':' and a space after the key"},
    {"expected key", false,
     "a key should come here; " INDENT ", or put quotes around the whole formula"},
    {"expected '-'", false, "an item that begins with '- ' should come here; " INDENT},
    {"',' or ']'", true,
     "this list lacks a ',' or its ']'; add it, or put quotes around a formula with brackets"},
    {"',' or '}'", true,
     "this map lacks a ',' or its '}'; add it, or put quotes around a formula with brackets"},
    {"end of stream", true, "this quote is never closed; add the closing one"},
    {"escape", false, "'\\' starts an escape between double quotes; use single quotes, or '/'"},
    {"hexdecimal", false, "'\\' starts an escape between double quotes; use single quotes, or '/'"},
    {"<document start>", false, "this is outside the experiment's map; " INDENT},
    {"node content", false, "a value is missing here; add it, or remove the ',' or the bracket"},
    {"alphabetic or numeric", true, "YAML reads '*' and '&' as an alias and an anchor; " QUOTE},
    {"comment or line break", true, "YAML reads '>' and '|' as the start of a block; " QUOTE},
    {"cannot start any token", false,
     "YAML lets nothing begin with this sign; remove it, or quote the text"},
};

const char *text_next_line(const char *line)
{
    line += strcspn(line, "\r\n");
    line += *line == '\r';
    return line + (*line == '\n');
}

struct position position_of_byte(const char *text, size_t offset)
{
    struct position where = {1, 1};
    for (size_t i = 0; i < offset; i++) {
        if (text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n'))
            where = (struct position){where.line + 1, 1};
        else
            where.column += !text_continues(text[i]);
    }
    return where;
}

static bool indented_with_tab(const char *text, size_t line)
{
    for (; line > 0; line--)
        text = text_next_line(text);
    return text[strspn(text, " ")] == '\t';
}

bool diagnose_yaml(const yaml_parser_t *parser, const char *text, struct error *error)
{
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        return error_memory(error);
    if (parser->error == YAML_READER_ERROR)
        return error_input(error, position_of_byte(text, parser->problem_offset),
                           "this is not UTF-8 text (%s); save the file as plain text in UTF-8",
                           parser->problem);
    struct position where = position_of_mark(parser->problem_mark);
    if (indented_with_tab(text, parser->problem_mark.line))
        return error_input(error, where, "YAML cannot be indented with a tab; use spaces");
    for (size_t i = 0; i < COUNT_OF(advice); i++) {
        if (!strstr(parser->problem, advice[i].problem))
            continue;
        if (advice[i].at_start && parser->context)
            where = position_of_mark(parser->context_mark);
        return error_input(error, where, "%s", advice[i].message);
    }
    return error_input(error, where,
                       "this is not YAML (%s); check the indentation, or quote the value",
                       parser->problem);
}
