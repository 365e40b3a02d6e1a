/* Recursive descent. Only brackets recurse: chains of operators and of signs are loops. */
#include "formula/syntax.h"

#include "base/limits.h"
#include "formula/thousands.h"
#include "formula/token.h"

#include <string.h>

enum { MOST_SUBSCRIPTS = 8, MOST_PARTS = LIMIT_YAML_VALUES };

struct parser {
    struct token_reader reader;
    size_t depth;
    size_t parts;
    struct arena *arena;
    struct error *error;
};

static bool parse_level(struct parser *parser, enum token_kind level, struct syntax *out);

static bool advance(struct parser *parser)
{
    return token_advance(&parser->reader, parser->error);
}

static bool at(const struct parser *parser, const char *symbol)
{
    return strcmp(parser->reader.token.symbol, symbol) == 0;
}

static struct syntax begin(enum syntax_kind kind, const struct token *first)
{
    return (struct syntax){.kind = kind, .where = first->where, .text = first->text};
}

static bool finish(const struct parser *parser, struct syntax *syntax)
{
    syntax->length = (size_t)(parser->reader.previous_end - syntax->text);
    return true;
}

static bool add_child(struct parser *parser, struct syntax *parent, const struct syntax *child)
{
    if (++parser->parts > MOST_PARTS)
        return error_input(parser->error, child->where,
                           "a formula may have at most %d parts; use vectors", MOST_PARTS);
    struct syntax *children = arena_grow(parser->arena, (void *)parent->children, parent->count,
                                         sizeof *children, parser->error);
    if (!children)
        return false;
    children[parent->count++] = *child;
    parent->children = children;
    return true;
}

static bool parse_child(struct parser *parser, struct syntax *parent)
{
    struct syntax child;
    return parse_level(parser, TOKEN_OR, &child) && add_child(parser, parent, &child);
}

/* A whole value has been read, and what follows cannot continue it. */
static bool fail_after_value(const struct parser *parser)
{
    const struct token *token = &parser->reader.token;
    struct error *error = parser->error;
    if (at(parser, "="))
        return error_input(error, token->where,
                           "'=' only names an argument; write '==' to compare");
    if (at(parser, ",") && strchr("0123456789", token->text[-1]) &&
        strspn(token->text + 1, "0123456789") > 0)
        return error_input(error, token->where,
                           "unexpected ','; write a decimal point, as in 1.5, and group digits "
                           "with '_', as in 1_000");
    if (at(parser, ","))
        return error_input(error, token->where, "unexpected ','; write a list as [a, b]");
    if (at(parser, ")") || at(parser, "]"))
        return error_input(error, token->where,
                           "this '%s' closes no bracket; remove it or open one", token->symbol);
    if (at(parser, ":"))
        return error_input(error, token->where,
                           "':' only makes a slice, as in v[2:5]; name an argument with '='");
    return error_input(error, token->where,
                       "an operator is missing before '%.*s%s'; write '*' to multiply, as in 2*x",
                       QUOTED(token));
}

static bool fail_without_value(const struct parser *parser)
{
    const struct token *token = &parser->reader.token;
    if (token->kind == TOKEN_END)
        return error_input(parser->error, token->where,
                           "the formula ends where a number, a name or a bracket should follow");
    if (token->kind == TOKEN_NOT)
        return error_input(parser->error, token->where, "put brackets around this 'not ...'");
    return error_input(parser->error, token->where,
                       "a number, a name or a bracket is missing before '%.*s%s'", QUOTED(token));
}

static bool open_bracket(struct parser *parser, struct token *opening)
{
    *opening = parser->reader.token;
    if (++parser->depth > LIMIT_NESTING)
        return error_input(parser->error, opening->where,
                           "brackets are nested more than %d deep; give the inner parts names",
                           LIMIT_NESTING);
    return advance(parser);
}

static bool close_bracket(struct parser *parser, const struct token *opening)
{
    const char *closing = *opening->text == '(' ? ")" : "]";
    const struct token *token = &parser->reader.token;
    parser->depth--;
    if (at(parser, closing))
        return advance(parser);
    if (token->kind == TOKEN_END)
        return error_input(parser->error, opening->where, "this '%s' is never closed; add a '%s'",
                           opening->symbol, closing);
    if (at(parser, ")") || at(parser, "]"))
        return error_input(parser->error, token->where, "'%s' cannot close a '%s'; write '%s'",
                           token->symbol, opening->symbol, closing);
    return fail_after_value(parser);
}

static bool take_name(struct parser *parser, const char **name)
{
    const struct token *token = &parser->reader.token;
    char *copy = ARENA_NEW(parser->arena, char, token->length + 1, parser->error);
    if (!copy)
        return false;
    *name = memcpy(copy, token->text, token->length);
    return advance(parser);
}

static bool at_label(const struct parser *parser)
{
    struct parser ahead = *parser;
    struct error ignored;
    return parser->reader.token.kind == TOKEN_NAME && token_advance(&ahead.reader, &ignored) &&
           at(&ahead, "=");
}

static bool parse_argument(struct parser *parser, struct syntax *call)
{
    const char *label = NULL;
    if (at_label(parser) && !(take_name(parser, &label) && advance(parser)))
        return false;
    struct syntax argument;
    if (!parse_level(parser, TOKEN_OR, &argument))
        return false;
    argument.label = label;
    return add_child(parser, call, &argument);
}

/* Whether the parser is at a comma of the bracket that began at `opening`. */
static bool at_comma(const struct parser *parser, const char *opening, struct thousands *thousands)
{
    const struct token *token = &parser->reader.token;
    if (!at(parser, ","))
        return false;
    const char *after = token->text + 1;
    struct thousands_comma comma = {opening, (size_t)(token->text - opening), after,
                                    THOUSANDS_TIGHT, token->where};
    if (*after == ' ' || *after == '\n')
        comma.layout = *after == ' ' ? THOUSANDS_SPACED : THOUSANDS_AT_LINE_END;
    thousands_note(thousands, comma);
    return true;
}

static bool parse_items(struct parser *parser, struct syntax *parent,
                        bool (*parse_item)(struct parser *, struct syntax *))
{
    struct token opening;
    if (!open_bracket(parser, &opening))
        return false;
    if (parent->kind == SYNTAX_LIST && at(parser, "]"))
        return error_input(parser->error, opening.where, "a list needs at least one element");
    bool empty = at(parser, ")") || parser->reader.token.kind == TOKEN_END;
    if (!empty && !parse_item(parser, parent))
        return false;
    struct thousands thousands = {.not_decimal = parent->kind != SYNTAX_LIST};
    while (at_comma(parser, opening.text, &thousands))
        if (!advance(parser) || !parse_item(parser, parent))
            return false;
    return thousands_check(&thousands, parser->error) && close_bracket(parser, &opening);
}

/* Reads a list of bare numbers, storing them if there is room. Gives 0 for any other list. */
static size_t scan_numbers(struct parser *parser, double *values)
{
    const char *opening = parser->reader.token.text;
    struct thousands thousands = {0};
    size_t count = 0;
    do {
        if (!advance(parser))
            return 0;
        bool negative = at(parser, "-");
        if ((negative && !advance(parser)) || parser->reader.token.kind != TOKEN_NUMBER)
            return 0;
        if (values)
            values[count] = negative ? -parser->reader.token.value : parser->reader.token.value;
        count++;
    } while (advance(parser) && at_comma(parser, opening, &thousands));
    return at(parser, "]") && thousands_check(&thousands, parser->error) ? count : 0;
}

/* Data pasted into a formula costs eight bytes a number, not a node. */
static bool parse_list(struct parser *parser, struct syntax *out)
{
    struct error ignored;
    struct parser ahead = {.reader = parser->reader, .error = &ignored};
    size_t count = scan_numbers(&ahead, NULL);
    if (count == 0)
        return parse_items(parser, out, parse_child);
    double *values = ARENA_NEW(parser->arena, double, count, parser->error);
    if (!values)
        return false;
    out->kind = SYNTAX_NUMBERS;
    out->shape = shape_vector(scan_numbers(parser, values));
    out->values = values;
    return advance(parser);
}

static bool make_number(struct parser *parser, double value, struct syntax *out)
{
    out->kind = SYNTAX_NUMBERS;
    out->shape = SHAPE_SCALAR;
    out->values = arena_copy(parser->arena, &value, 1, sizeof value, parser->error);
    return out->values != NULL;
}

/* The text takes in the brackets, so that a quotation which ends here is balanced. */
static bool parse_group(struct parser *parser, struct syntax *out)
{
    struct token opening;
    if (!open_bracket(parser, &opening) || !parse_level(parser, TOKEN_OR, out) ||
        !close_bracket(parser, &opening))
        return false;
    out->text = opening.text;
    return finish(parser, out);
}

static bool parse_primary(struct parser *parser, struct syntax *out)
{
    struct token first = parser->reader.token;
    *out = begin(first.kind == TOKEN_NAME ? SYNTAX_NAME : SYNTAX_LIST, &first);
    if (first.kind == TOKEN_NUMBER)
        return make_number(parser, first.value, out) && advance(parser) && finish(parser, out);
    if (at(parser, "["))
        return parse_list(parser, out) && finish(parser, out);
    if (at(parser, "("))
        return parse_group(parser, out);
    if (first.kind != TOKEN_NAME)
        return fail_without_value(parser);
    if (!take_name(parser, &out->name))
        return false;
    if (!at(parser, "("))
        return finish(parser, out);
    out->kind = SYNTAX_CALL;
    return parse_items(parser, out, parse_argument) && finish(parser, out);
}

static bool parse_slice_end(struct parser *parser, struct syntax *subscript)
{
    bool open_ended = at(parser, ":") || (subscript->kind == SYNTAX_SLICE && at(parser, "]"));
    if (open_ended)
        return error_input(parser->error, parser->reader.token.where,
                           "a slice needs both ends, as in v[1:3] or v[2:length(v)]");
    return parse_child(parser, subscript);
}

static bool parse_subscript(struct parser *parser, struct syntax *out)
{
    struct token opening;
    if (!open_bracket(parser, &opening) || !parse_slice_end(parser, out))
        return false;
    if (at(parser, ":")) {
        out->kind = SYNTAX_SLICE;
        if (!advance(parser) || !parse_slice_end(parser, out))
            return false;
    }
    if (at(parser, ","))
        return error_input(parser->error, parser->reader.token.where,
                           "write M[i][j] for an element of a matrix, or v[[i, j]] for two "
                           "elements of a vector");
    return close_bracket(parser, &opening) && finish(parser, out);
}

static bool parse_postfix(struct parser *parser, struct syntax *out)
{
    struct token first = parser->reader.token;
    if (!parse_primary(parser, out))
        return false;
    for (size_t count = 0; at(parser, "["); count++) {
        if (count == MOST_SUBSCRIPTS)
            return error_input(parser->error, parser->reader.token.where,
                               "more than %d subscripts in a row; a matrix takes two",
                               MOST_SUBSCRIPTS);
        struct syntax subscript = begin(SYNTAX_INDEX, &first);
        if (!add_child(parser, &subscript, out) || !parse_subscript(parser, &subscript))
            return false;
        *out = subscript;
    }
    return true;
}

static bool skip_signs(struct parser *parser, bool *negative)
{
    *negative = false;
    while (parser->reader.token.kind == TOKEN_SUM) {
        *negative ^= at(parser, "-");
        if (!advance(parser))
            return false;
    }
    return true;
}

static bool add_prefix(struct parser *parser, const struct token *first, const char *name,
                       struct syntax *operand)
{
    struct syntax prefix = begin(SYNTAX_PREFIX, first);
    prefix.name = name;
    bool literal = *name == '-' && operand->kind == SYNTAX_NUMBERS && operand->shape.rank == 0;
    if (literal ? !make_number(parser, -operand->values[0], &prefix)
                : !add_child(parser, &prefix, operand))
        return false;
    *operand = prefix;
    return finish(parser, operand);
}

static bool parse_signed(struct parser *parser, struct syntax *out)
{
    struct token first = parser->reader.token;
    bool negative;
    if (!skip_signs(parser, &negative) || !parse_level(parser, TOKEN_POWER, out))
        return false;
    return !negative || add_prefix(parser, &first, "-", out);
}

/* Two negations stay, since they turn any number into 0 or 1. */
static bool parse_negated(struct parser *parser, struct syntax *out)
{
    struct token first = parser->reader.token;
    size_t count = 0;
    for (; parser->reader.token.kind == TOKEN_NOT; count = count % 2 + 1)
        if (!advance(parser))
            return false;
    if (!parse_level(parser, TOKEN_COMPARISON, out))
        return false;
    for (; count > 0; count--)
        if (!add_prefix(parser, &first, "not", out))
            return false;
    return true;
}

static bool parse_operand(struct parser *parser, enum token_kind level, struct syntax *out)
{
    switch (level) {
    case TOKEN_POWER:
        return parse_postfix(parser, out);
    case TOKEN_PRODUCT:
        return parse_signed(parser, out);
    case TOKEN_AND:
        return parse_negated(parser, out);
    default:
        return parse_level(parser, level + 1, out);
    }
}

static bool parse_level(struct parser *parser, enum token_kind level, struct syntax *out)
{
    struct syntax chain = begin(SYNTAX_INFIX, &parser->reader.token);
    if (!parse_operand(parser, level, out))
        return false;
    if (parser->reader.token.kind != level)
        return true;
    if (!add_child(parser, &chain, out))
        return false;
    while (parser->reader.token.kind == level) {
        const char *infix = parser->reader.token.symbol;
        bool negative = false;
        if (!advance(parser) || (level == TOKEN_POWER && !skip_signs(parser, &negative)) ||
            !parse_operand(parser, level, out))
            return false;
        out->infix = negative ? "^-" : infix;
        if (!add_child(parser, &chain, out))
            return false;
    }
    *out = chain;
    return finish(parser, out);
}

const struct syntax *syntax_parse(const char *text, struct position where, struct arena *arena,
                                  struct error *error)
{
    struct parser parser = {.arena = arena, .error = error};
    struct syntax *root = ARENA_NEW(arena, struct syntax, 1, error);
    if (!root || !token_start(&parser.reader, text, where, error))
        return NULL;
    if (parser.reader.token.kind == TOKEN_END) {
        error_input(error, where, "the formula is empty; write a number, a name or a call");
        return NULL;
    }
    bool parsed = parse_level(&parser, TOKEN_OR, root) &&
                  (parser.reader.token.kind == TOKEN_END || fail_after_value(&parser));
    return parsed ? root : NULL;
}

bool syntax_each_name(const struct syntax *syntax,
                      bool (*visit)(void *context, const struct syntax *name), void *context)
{
    if (syntax->kind == SYNTAX_NAME)
        return visit(context, syntax);
    for (size_t i = 0; i < syntax->count; i++)
        if (!syntax_each_name(&syntax->children[i], visit, context))
            return false;
    return true;
}

bool syntax_is_name(const char *text)
{
    struct token_reader reader;
    struct error ignored;
    return token_start(&reader, text, NOWHERE, &ignored) && reader.token.kind == TOKEN_NAME &&
           reader.token.length == strlen(text);
}
