#include "experiment/field.h"

#include "base/number.h"
#include "base/suggest.h"
#include "formula/syntax.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const kind_names[] = {
    [NODE_NOTHING] = "nothing",
    [NODE_TEXT] = "a single value",
    [NODE_LIST] = "a list",
    [NODE_MAPPING] = "a map of 'key: value' entries",
};

bool field_expect(const struct node *node, enum node_kind kind, const char *what,
                  struct error *error)
{
    if (node->kind == kind)
        return true;
    error_input(error, node->where, "%.80s needs %s, but has %s", what, kind_names[kind],
                kind_names[node->kind]);
    if (kind == NODE_MAPPING && node->kind == NODE_LIST)
        error_append(error, "; remove the dashes or the square brackets");
    else if (kind == NODE_MAPPING)
        error_append(error, "; write each as 'key: value', with a space after the ':'");
    return false;
}

bool field_has_value(const struct node_entry *entry, struct error *error)
{
    return entry->value->kind != NODE_NOTHING ||
           error_input(error, entry->key->where,
                       "'%.80s' is empty; write its value after a ': ' or indented below it, or "
                       "remove it",
                       entry->key->text);
}

static bool find_word(const struct node *node, struct field_words known, const char *kind,
                      size_t *index, struct error *error)
{
    for (*index = 0; *index < known.count; ++*index)
        if (strcasecmp(node->text, known.words[*index]) == 0)
            return true;

    struct suggestion suggestion = {.typed = node->text};
    for (size_t i = 0; i < known.count; i++)
        suggest_offer(&suggestion, known.words[i]);
    error_input(error, node->where, "unknown %s%s '%.80s'", known.what, kind, node->text);
    if (suggest_append(&suggestion, error))
        return false;
    for (size_t i = 0; i < known.count; i++)
        error_append(error, "%s%s",
                     i == 0                ? "; use "
                     : i + 1 < known.count ? ", "
                                           : " or ",
                     known.words[i]);
    return false;
}

bool field_choice(const struct node *node, struct field_words choices, size_t *index,
                  struct error *error)
{
    return field_expect(node, NODE_TEXT, choices.what, error) &&
           find_word(node, choices, "", index, error);
}

bool field_keys(const struct node *map, struct field_words keys, struct node_entry *found,
                struct error *error)
{
    memset(found, 0, keys.count * sizeof *found);
    if (!field_expect(map, NODE_MAPPING, keys.what, error))
        return false;
    for (size_t i = 0; i < map->count; i++) {
        const struct node_entry *entry = &map->entries[i];
        size_t index;
        if (!find_word(entry->key, keys, " key", &index, error) || !field_has_value(entry, error))
            return false;
        const struct node_entry *earlier = found[index].key ? &found[index] : NULL;
        if (earlier && earlier->remoteness == entry->remoteness)
            return error_input(error, entry->key->where,
                               "'%s' is given twice, first on line %u as '%s'; remove one",
                               entry->key->text, earlier->key->where.line, earlier->key->text);
        if (!earlier || entry->remoteness < earlier->remoteness)
            found[index] = *entry;
    }
    return true;
}

bool field_keys_or_first(const struct node *node, struct field_words keys, struct node_entry *found,
                         struct error *error)
{
    if (node->kind == NODE_MAPPING)
        return field_keys(node, keys, found, error);
    memset(found, 0, keys.count * sizeof *found);
    found[0].value = node;
    return true;
}

bool field_is_number(const char *text, double *value)
{
    bool negative = *text == '-';
    text += negative || *text == '+';
    size_t length = number_scan(text, value);
    *value = negative ? -*value : *value;
    return length > 0 && text[length] == '\0' && isfinite(*value);
}

bool field_positive(const struct node_entry *entry, double *value, struct error *error)
{
    if (!entry->value)
        return true;
    const struct node *node = entry->value;
    return field_expect(node, NODE_TEXT, entry->key->text, error) &&
           ((field_is_number(node->text, value) && *value > 0) ||
            error_input(error, node->where,
                        "%s must be a positive number, such as 0.01 or 60, not '%.80s'",
                        entry->key->text, node->text));
}

static bool exact_literal(const struct syntax *syntax, __uint128_t *value)
{
    char text[NUMBER_ROOM];
    if (syntax->length >= sizeof text)
        return false;
    snprintf(text, sizeof text, "%.*s", (int)syntax->length, syntax->text);
    uint64_t word = 0;
    bool is_word = number_read_whole(text, &word);
    *value = is_word ? word : (__uint128_t)1 << 64;
    return is_word || strcmp(text, "18446744073709551616") == 0;
}

static bool exact_power(__uint128_t *value, __uint128_t exponent)
{
    __uint128_t base = *value;
    if (exponent >= 128)
        return false;
    for (*value = 1; exponent > 0; exponent--)
        if (__builtin_mul_overflow(*value, base, value))
            return false;
    return true;
}

/* Doubles would round a 64-bit seed or modulus. */
static bool exact_value(const struct syntax *syntax, __uint128_t *value)
{
    if (syntax->kind == SYNTAX_NUMBERS)
        return exact_literal(syntax, value);
    bool exact = syntax->kind == SYNTAX_INFIX && exact_value(&syntax->children[0], value);
    for (size_t i = 1; exact && i < syntax->count; i++) {
        const char *infix = syntax->children[i].infix;
        __uint128_t operand;
        if (!exact_value(&syntax->children[i], &operand))
            return false;
        if (*infix == '+')
            exact = !__builtin_add_overflow(*value, operand, value);
        else if (*infix == '-')
            exact = !__builtin_sub_overflow(*value, operand, value);
        else if (*infix == '*')
            exact = !__builtin_mul_overflow(*value, operand, value);
        else
            exact = strcmp(infix, "^") == 0 && syntax->count == 2 && exact_power(value, operand);
    }
    return exact;
}

static bool read_exact(const char *text, __uint128_t *value)
{
    if (strncasecmp(text, "0x", 2) == 0) {
        size_t digits = strspn(text + 2, "0123456789abcdefABCDEF");
        *value = strtoull(text, NULL, 16);
        return digits > 0 && digits <= 16 && text[2 + digits] == '\0';
    }
    struct arena scratch = {0};
    struct error ignored;
    const struct syntax *syntax = syntax_parse(text, NOWHERE, &scratch, &ignored);
    bool exact = syntax && exact_value(syntax, value);
    arena_free(&scratch);
    return exact;
}

bool field_whole(const struct node_entry *entry, struct field_range range, uint64_t *value,
                 struct error *error)
{
    const struct node *node = entry->value;
    if (!node)
        return true;
    if (!field_expect(node, NODE_TEXT, entry->key->text, error))
        return false;
    __uint128_t exact;
    if (read_exact(node->text, &exact) && exact >= range.least && exact <= range.most) {
        *value = (uint64_t)exact;
        return true;
    }
    error_input(error, node->where, "%s must be a whole number from %s, not '%.80s'",
                entry->key->text, range.text, node->text);
    if (strpbrk(node->text, ",' "))
        error_append(error, "; write a million as 1e6 or 1_000_000");
    return false;
}
