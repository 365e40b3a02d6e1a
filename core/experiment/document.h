/* YAML as a tree with positions. Aliases share their anchor's node, `<<` has been merged, no map
 * has a key twice, and the tree is within the limits however often a shared node is visited. */
#ifndef EXPERIMENT_DOCUMENT_H
#define EXPERIMENT_DOCUMENT_H

#include "base/arena.h"

enum node_kind { NODE_NOTHING, NODE_TEXT, NODE_LIST, NODE_MAPPING };

struct node_entry {
    const struct node *key; /* NULL in a list */
    const struct node *value;
    size_t remoteness; /* 0 unless merged; of two spellings of one key, the less remote counts */
};

struct node {
    enum node_kind kind;
    bool quoted;
    struct position where;
    const char *text; /* empty for a list or a map */
    size_t count;
    struct node_entry *entries;
    const struct syntax *numbers; /* from a program's memory, in place of the text; or NULL */
};

enum document_origin {
    DOCUMENT_FILE,
    DOCUMENT_COMMAND_LINE, /* its nodes and errors have no place */
};

const struct node *document_read(const char *text, size_t length, enum document_origin origin,
                                 struct arena *arena, struct error *error);

/* Adds to a list or a map whose entries were all added in this way. */
bool node_append(struct node *node, struct node_entry entry, struct arena *arena,
                 struct error *error);

#endif
