/* Cuts a formula's text into tokens. */
#ifndef FORMULA_TOKEN_H
#define FORMULA_TOKEN_H

#include "base/error.h"

#include <stddef.h>

enum token_kind {
    TOKEN_END,
    TOKEN_NUMBER,
    TOKEN_NAME,
    TOKEN_MARK, /* a bracket, a comma, a colon or the = of a named argument */
    /* Operators, from the loosest to the tightest. */
    TOKEN_OR,
    TOKEN_AND,
    TOKEN_NOT,
    TOKEN_COMPARISON,
    TOKEN_SUM,
    TOKEN_PRODUCT,
    TOKEN_POWER,
};

struct token {
    enum token_kind kind;
    struct position where;
    const char *text;
    size_t length;
    const char *symbol; /* the usual spelling of a mark or an operator; otherwise empty */
    double value;
};

/* A copy of a reader looks ahead without moving the original. */
struct token_reader {
    struct token token;
    const char *previous_end;
    uint32_t margin; /* the column at which a further line begins */
};

/* Both leave the next token in reader->token. */
bool token_start(struct token_reader *reader, const char *text, struct position where,
                 struct error *error);
bool token_advance(struct token_reader *reader, struct error *error);

/* How many bytes of a text a message quotes: all of it, or a start that ends between characters. */
int token_quoted_length(const char *text, size_t length);

/* The arguments of "%.*s%s" for a token or a syntax, cut short if it is long. */
#define QUOTED(part)                                                                               \
    token_quoted_length((part)->text, (part)->length), (part)->text ? (part)->text : "",           \
        (size_t)token_quoted_length((part)->text, (part)->length) < (part)->length ? "..." : ""

#endif
