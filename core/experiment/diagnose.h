/* Turns libyaml's complaints into a place, a cause and a mend. */
#ifndef EXPERIMENT_DIAGNOSE_H
#define EXPERIMENT_DIAGNOSE_H

#include "base/error.h"

#include <yaml.h>

#define DIAGNOSE_LIST_ON_KEY_LINE                                                                  \
    "a list needs '- ' before each item and cannot begin on the line of its key; start it on the " \
    "next line or write [a, b], or for a subtraction put the formula in round brackets"

/* `text` is what the failed parser was reading, with a terminator. Returns false. */
bool diagnose_yaml(const yaml_parser_t *parser, const char *text, struct error *error);

static inline struct position position_of_mark(yaml_mark_t mark)
{
    return (struct position){(uint32_t)mark.line + 1, (uint32_t)mark.column + 1};
}

struct position position_of_byte(const char *text, size_t offset);

/* The start of the next line, or the end of the text. */
const char *text_next_line(const char *line);

#endif
