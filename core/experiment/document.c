/* libyaml's own loader keeps duplicate keys, follows cycles and has no limits, so the tree is built
 * here from its events. */
#include "experiment/document.h"

#include "base/limits.h"
#include "base/names.h"
#include "experiment/yaml_text.h"
#include "formula/thousands.h"

#include <string.h>
#include <strings.h>

/* How large a tree would be with its aliases written out. */
struct extent {
    size_t values;
    size_t bytes;
    size_t depth;
};

struct anchor {
    const struct node *node; /* NULL until it has ended */
    struct extent extent;
};

struct loader {
    yaml_parser_t parser;
    yaml_event_t event;
    yaml_mark_t previous_end; /* of the event before */
    const char *text;
    enum document_origin origin;
    const char *line; /* the start of the line with this number, which only moves on */
    size_t line_number;

    size_t depth;
    struct extent total; /* its depth is the greatest since the current node began */
    struct names anchor_names;
    size_t anchor_count;
    struct anchor *anchors;

    struct arena scratch;
    struct arena *arena;
    struct error *error;
};

static const struct node *load_node(struct loader *loader);

bool node_append(struct node *node, struct node_entry entry, struct arena *arena,
                 struct error *error)
{
    node->entries = arena_grow(arena, node->entries, node->count, sizeof entry, error);
    if (node->entries)
        node->entries[node->count++] = entry;
    return node->entries != NULL;
}

static struct position here(const struct loader *loader)
{
    return position_of_mark(loader->event.start_mark);
}

static bool next_event(struct loader *loader)
{
    loader->previous_end = loader->event.end_mark;
    yaml_event_delete(&loader->event);
    return yaml_parser_parse(&loader->parser, &loader->event) ||
           diagnose_yaml(&loader->parser, loader->text, loader->error);
}

static bool grow(struct loader *loader, struct extent extent)
{
    struct extent *total = &loader->total;
    total->values += extent.values;
    total->bytes += extent.bytes;
    if (loader->depth + extent.depth > total->depth)
        total->depth = loader->depth + extent.depth;
    if (total->depth > LIMIT_NESTING)
        return error_input(loader->error, here(loader),
                           "lists and maps are nested deeper than the limit of %d; flatten them",
                           LIMIT_NESTING);
    if (total->values > LIMIT_YAML_VALUES)
        return error_input(loader->error, here(loader),
                           "too many values: the limit is %d, with aliases expanded; read long "
                           "lists from a data file, with {file: data.csv, column: NAME}",
                           LIMIT_YAML_VALUES);
    if (total->bytes > LIMIT_EXPERIMENT_BYTES)
        return error_input(loader->error, here(loader),
                           "with aliases expanded, the text is larger than the limit of %d MB; "
                           "give the repeated formula a name",
                           LIMIT_EXPERIMENT_BYTES >> 20);
    return true;
}

static const struct node *load_alias(struct loader *loader)
{
    const char *name = (const char *)loader->event.data.alias.anchor;
    size_t index;
    if (!names_find(&loader->anchor_names, name, &index)) {
        error_input(loader->error, here(loader),
                    "the alias *%.80s has no anchor; mark an earlier value with &%.80s", name,
                    name);
        return NULL;
    }
    const struct anchor *anchor = &loader->anchors[index];
    if (!anchor->node) {
        error_input(loader->error, here(loader),
                    "the alias *%.80s is inside its own anchor, so the value would contain itself; "
                    "remove it",
                    name);
        return NULL;
    }
    return grow(loader, anchor->extent) ? anchor->node : NULL;
}

/* An event's mark is on the anchor, quote or block sign that comes before the text. */
static struct position first_character(struct loader *loader)
{
    struct position where = here(loader);
    yaml_scalar_style_t style = loader->event.data.scalar.style;
    if (style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE) {
        for (; loader->line_number < where.line; loader->line_number++)
            loader->line = text_next_line(loader->line);
        return (struct position){where.line + 1, (uint32_t)strspn(loader->line, " ") + 1};
    }
    const char *anchor = (const char *)loader->event.data.scalar.anchor;
    where.column += anchor ? (uint32_t)strlen(anchor) + 2 : 0;
    where.column += style != YAML_PLAIN_SCALAR_STYLE;
    return where;
}

/* YAML joins the lines `a: 10` and `- 20` into one text, which would read as a subtraction. */
static bool is_folded_list(const yaml_event_t *event, const char *text)
{
    return event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           event->end_mark.line > event->start_mark.line && strstr(text, " -") &&
           !strstr(text, " +") && text[strspn(text, "0123456789._eE+- \n")] == '\0';
}

static bool load_scalar(struct loader *loader, struct node *node)
{
    const char *value = (const char *)loader->event.data.scalar.value;
    size_t length = loader->event.data.scalar.length;
    if (strlen(value) < length)
        return error_input(loader->error, here(loader), "a text cannot hold \\0; remove it");
    char *text = arena_copy(loader->arena, value, length + 1, 1, loader->error);
    if (!text)
        return false;
    shield_remove(text);
    if (is_folded_list(&loader->event, text))
        return error_input(loader->error, here(loader), DIAGNOSE_LIST_ON_KEY_LINE);
    node->text = text;
    node->quoted = loader->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    if (node->where.line > 0)
        node->where = first_character(loader);
    bool null = length == 0 || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0;
    node->kind = null && !node->quoted ? NODE_NOTHING : NODE_TEXT;
    return grow(loader, (struct extent){.values = 1, .bytes = strlen(text)});
}

static bool load_key(struct loader *loader, const struct node **key)
{
    struct position where = here(loader);
    *key = load_node(loader);
    if (*key && (*key)->text[0] == '\0')
        return error_input(loader->error, where, "a key must be a name; write name: value");
    return *key && next_event(loader);
}

/* The comma between the last item and the node that starts at the current event, if there is one.
 */
static struct thousands_comma comma_before(const struct loader *loader, const struct node *last)
{
    yaml_mark_t end = loader->previous_end;
    yaml_mark_t start = loader->event.start_mark;
    return (struct thousands_comma){.before = last->text,
                                    .length = last->quoted ? 0 : strlen(last->text),
                                    .layout = start.line > end.line ? THOUSANDS_AT_LINE_END
                                              : start.column > end.column + 1 ? THOUSANDS_SPACED
                                                                              : THOUSANDS_TIGHT,
                                    .where = position_of_mark(end)};
}

static bool load_entries(struct loader *loader, struct node *node, enum node_kind kind)
{
    node->kind = kind;
    loader->depth++;
    if (!grow(loader, (struct extent){.values = 1}))
        return false;
    /* No key is a number, so in a map one comma is enough to reveal a slip such as {a: 1,500}. */
    struct thousands thousands = {.spaced = kind == NODE_MAPPING};
    for (const struct node *last = node;;) {
        if (!next_event(loader))
            return false;
        yaml_event_type_t type = loader->event.type;
        if (type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT)
            break;
        struct thousands_comma comma = comma_before(loader, last);
        struct node_entry entry = {0};
        if (kind == NODE_MAPPING && !load_key(loader, &entry.key))
            return false;
        entry.value = load_node(loader);
        if (!entry.value || !node_append(node, entry, loader->arena, loader->error))
            return false;
        const struct node *next = entry.key ? entry.key : entry.value;
        comma.after = next->quoted ? "" : next->text;
        if (last != node)
            thousands_note(&thousands, comma);
        last = entry.value;
    }
    loader->depth--;
    return thousands_check(&thousands, loader->error) &&
           (kind == NODE_LIST || merge_keys(node, loader->arena, loader->error));
}

static bool load_content(struct loader *loader, struct node *node)
{
    /* The three kinds of event that start a node all begin with an anchor and a tag. */
    const char *tag = (const char *)loader->event.data.scalar.tag;
    static const char standard[] = "tag:yaml.org,2002:";
    if (tag && strncmp(tag, standard, sizeof standard - 1) != 0)
        return error_input(loader->error, here(loader),
                           "YAML reads a leading '!' as a tag, and experiments have none; remove "
                           "it, or write 'not' to negate");
    if (loader->event.type == YAML_SCALAR_EVENT)
        return load_scalar(loader, node);
    bool list = loader->event.type == YAML_SEQUENCE_START_EVENT;
    return load_entries(loader, node, list ? NODE_LIST : NODE_MAPPING);
}

static bool load_anchored(struct loader *loader, struct node *node, const char *anchor)
{
    size_t index = loader->anchor_count++;
    if (index == LIMIT_YAML_ANCHORS)
        return error_input(loader->error, here(loader),
                           "too many anchors: the limit is %d; remove those that no alias uses",
                           LIMIT_YAML_ANCHORS);
    const char *name = arena_format(&loader->scratch, loader->error, "%s", anchor);
    loader->anchors =
        arena_grow(&loader->scratch, loader->anchors, index, sizeof(struct anchor), loader->error);
    if (!name || !loader->anchors ||
        !names_put(&loader->anchor_names, name, index, &loader->scratch, loader->error))
        return false;

    struct extent before = loader->total;
    struct extent *after = &loader->total;
    after->depth = loader->depth;
    if (!load_content(loader, node))
        return false;
    loader->anchors[index] = (struct anchor){
        node,
        {after->values - before.values, after->bytes - before.bytes, after->depth - loader->depth}};
    if (before.depth > after->depth)
        after->depth = before.depth;
    return true;
}

/* From the current event to the node's last. */
static const struct node *load_node(struct loader *loader)
{
    if (loader->event.type == YAML_ALIAS_EVENT)
        return load_alias(loader);
    struct node *node = ARENA_NEW(loader->arena, struct node, 1, loader->error);
    if (!node)
        return NULL;
    node->text = "";
    node->where = loader->origin == DOCUMENT_FILE ? here(loader) : NOWHERE;
    const char *anchor = (const char *)loader->event.data.scalar.anchor;
    bool loaded = anchor ? load_anchored(loader, node, anchor) : load_content(loader, node);
    return loaded ? node : NULL;
}

static bool load_stream(struct loader *loader, const struct node **root)
{
    /* libyaml takes quadratic time over these. */
    const char *directive = strstr(loader->text, "%TAG");
    if (directive)
        return error_input(loader->error,
                           position_of_byte(loader->text, (size_t)(directive - loader->text)),
                           "experiments have no tags; remove this directive");
    while (next_event(loader)) {
        if (loader->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (loader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        struct position start = here(loader);
        const struct node *node = next_event(loader) ? load_node(loader) : NULL;
        if (!node)
            return false;
        if (node->kind != NODE_NOTHING && (*root)->kind != NODE_NOTHING)
            return error_input(loader->error, start,
                               "a second YAML document starts here; remove the '---', or give "
                               "each experiment a file of its own");
        if (node->kind != NODE_NOTHING)
            *root = node;
    }
    return false;
}

const struct node *document_read(const char *text, size_t length, enum document_origin origin,
                                 struct arena *arena, struct error *error)
{
    static const struct node nothing = {.where = {1, 1}, .text = ""};
    struct loader loader = {.origin = origin, .arena = arena, .error = error};
    if (!yaml_parser_initialize(&loader.parser)) {
        error_memory(error);
        return NULL;
    }
    const struct node *root = &nothing;
    loader.line = loader.text = shield_formulas(text, &length, &loader.scratch, error);
    if (loader.text)
        yaml_parser_set_input_string(&loader.parser, (const unsigned char *)loader.text, length);
    bool loaded = loader.text && load_stream(&loader, &root);
    if (!loaded && origin == DOCUMENT_COMMAND_LINE)
        error->where = NOWHERE;
    yaml_event_delete(&loader.event);
    yaml_parser_delete(&loader.parser);
    arena_free(&loader.scratch);
    return loaded ? root : NULL;
}
