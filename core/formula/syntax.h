/* The text of a formula, as a tree. Laws and statistics are calls in the same grammar. */
#ifndef FORMULA_SYNTAX_H
#define FORMULA_SYNTAX_H

#include "base/arena.h"
#include "base/shape.h"

enum syntax_kind {
    SYNTAX_NUMBERS, /* a number, or a whole list or column of them: `shape` and `values` */
    SYNTAX_NAME,    /* `name` */
    SYNTAX_CALL,    /* name(children); a named argument has a `label` */
    SYNTAX_LIST,    /* [children] */
    SYNTAX_INDEX,   /* children[0][children[1]] */
    SYNTAX_SLICE,   /* children[0][children[1] : children[2]] */
    SYNTAX_PREFIX,  /* the operator `name` before one child */
    SYNTAX_INFIX,   /* children of one precedence, each but the first after its `infix`. Flat, so
                       that a long sum is not a deep tree. a^-b^c has the infix "^-": a^(-(b^c)) */
};

struct syntax {
    enum syntax_kind kind;
    struct position where;
    const char *text; /* as written, for messages: `length` bytes with no terminator */
    size_t length;
    const char *name;
    const char *label;
    const char *infix;
    struct shape shape;
    const double *values;
    size_t count;
    const struct syntax *children;
};

/* `where` is the place of the text's first character. The tree borrows the text. */
const struct syntax *syntax_parse(const char *text, struct position where, struct arena *arena,
                                  struct error *error);

/* Calls `visit` on each SYNTAX_NAME in the tree, until one returns false. */
bool syntax_each_name(const struct syntax *syntax,
                      bool (*visit)(void *context, const struct syntax *name), void *context);

/* Whether the text could be a user's name in a formula. */
bool syntax_is_name(const char *text);

#endif
