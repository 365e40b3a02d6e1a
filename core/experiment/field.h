/* Typed values from nodes: keys, choices, texts and numbers. `what` names the value in messages. */
#ifndef EXPERIMENT_FIELD_H
#define EXPERIMENT_FIELD_H

#include "experiment/document.h"

/* The words that may stand somewhere, in any letter case. */
struct field_words {
    const char *what;
    size_t count;
    const char *const *words;
};

#define FIELD_WORDS(what, array) ((struct field_words){what, COUNT_OF(array), array})

bool field_choice(const struct node *node, struct field_words choices, size_t *index,
                  struct error *error);

/* Sorts a map's entries by key into `found`, which has room for each key, and where an absent key
 * has a NULL value. */
bool field_keys(const struct node *map, struct field_words keys, struct node_entry *found,
                struct error *error);

/* The same, but a bare value stands for the first key. */
bool field_keys_or_first(const struct node *node, struct field_words keys, struct node_entry *found,
                         struct error *error);

bool field_has_value(const struct node_entry *entry, struct error *error);
bool field_expect(const struct node *node, enum node_kind kind, const char *what,
                  struct error *error);

/* A lone value counts as a list of one. */
static inline size_t field_item_count(const struct node *node)
{
    return node->kind == NODE_LIST ? node->count : 1;
}

static inline const struct node *field_item(const struct node *node, size_t index)
{
    return node->kind == NODE_LIST ? node->entries[index].value : node;
}

struct field_range {
    uint64_t least;
    __uint128_t most; /* up to 2^64, which is given as 0 */
    const char *text;
};

/* These two leave `value` alone when the entry is absent. A whole number is exact, and may be
 * written as 1e6, 2^31 - 1 or 0x5deece66d. */
bool field_whole(const struct node_entry *entry, struct field_range range, uint64_t *value,
                 struct error *error);
bool field_positive(const struct node_entry *entry, double *value, struct error *error);

/* Whether the whole text is one decimal number, with or without a sign. */
bool field_is_number(const char *text, double *value);

#endif
