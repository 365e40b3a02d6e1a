/* Settings from the command line, applied to the tree before it is read. */
#include "experiment/reader.h"

#include <string.h>
#include <strings.h>

enum { LONGEST_PATH = 4 }; /* variables.y.observed.file */

struct override {
    size_t length;
    const char *path[LONGEST_PATH];
    const struct node *value; /* NODE_NOTHING removes the key */
    struct arena *arena;
    struct error *error;
};

/* Where a bare value is short for a map with one key, as `method: sobol` is. */
static const struct shorthand {
    const char *section;
    size_t level;
    const char *key;
} shorthands[] = {
    {"method", 1, "name"}, {"output", 1, "file"}, {"rng", 1, "engine"}, {"variables", 2, "target"}};

static const struct node nothing = {.text = ""};

static bool in_section(const struct override *override, const char *section)
{
    return strcasecmp(override->path[0], section) == 0;
}

static bool key_matches(const struct override *override, size_t level, const struct node *key)
{
    bool users_name =
        level == 1 && (in_section(override, "constants") || in_section(override, "sweep") ||
                       in_section(override, "variables") || in_section(override, "estimates"));
    return (users_name ? strcmp : strcasecmp)(key->text, override->path[level]) == 0;
}

static const struct node_entry *find(const struct override *override, size_t level,
                                     const struct node *map)
{
    const struct node_entry *found = NULL;
    for (size_t i = 0; map->kind == NODE_MAPPING && i < map->count; i++) {
        const struct node_entry *entry = &map->entries[i];
        if (key_matches(override, level, entry->key) &&
            (!found || entry->remoteness < found->remoteness))
            found = entry;
    }
    return found;
}

static const struct node *new_text(const struct override *override, const char *text)
{
    struct node node = {.kind = NODE_TEXT, .text = text};
    return arena_copy(override->arena, &node, 1, sizeof node, override->error);
}

static bool add(const struct override *override, struct node *map, const struct node *key,
                const struct node *value)
{
    return key &&
           (value->kind == NODE_NOTHING ||
            node_append(map, (struct node_entry){key, value, 0}, override->arena, override->error));
}

static bool expand(const struct override *override, size_t level, const struct node *bare,
                   struct node *map)
{
    for (size_t i = 0; i < COUNT_OF(shorthands); i++)
        if (shorthands[i].level == level && in_section(override, shorthands[i].section))
            return add(override, map, new_text(override, shorthands[i].key), bare);
    return error_input(override->error, NOWHERE, "'%.80s' has no keys; set it as a whole",
                       override->path[level - 1]);
}

static const struct node *set(const struct override *override, size_t level, const struct node *old)
{
    if (level == override->length)
        return override->value;
    struct node expanded = {.kind = NODE_MAPPING, .where = old->where, .text = ""};
    struct node map = expanded;
    if (old->kind == NODE_TEXT || old->kind == NODE_LIST) {
        if (!expand(override, level, old, &expanded))
            return NULL;
        old = &expanded;
    }
    const struct node_entry *found = find(override, level, old);
    const struct node *value = set(override, level + 1, found ? found->value : &nothing);
    bool ok = value != NULL;
    for (size_t i = 0; ok && i < old->count; i++) {
        const struct node_entry *entry = &old->entries[i];
        if (found && entry == found)
            ok = add(override, &map, entry->key, value);
        else if (entry->remoteness == 0 || !key_matches(override, level, entry->key))
            ok = node_append(&map, *entry, override->arena, override->error);
    }
    if (ok && !found)
        ok = add(override, &map, new_text(override, override->path[level]), value);
    return ok ? arena_copy(override->arena, &map, 1, sizeof map, override->error) : NULL;
}

static bool parse_setting(struct override *override, const char *setting)
{
    char *value = arena_format(override->arena, override->error, "%s", setting);
    if (!value)
        return false;
    char *path = strsep(&value, "=");
    bool well_formed = value != NULL;
    while (path && override->length < LONGEST_PATH) {
        const char *key = strsep(&path, ".");
        well_formed &= *key != '\0';
        override->path[override->length++] = key;
    }
    if (!well_formed || path)
        return error_input(override->error, NOWHERE, "write PATH=VALUE, as in constants.a=2");

    /* After a key, the value reads just as it would in a file. */
    const char *text = arena_format(override->arena, override->error, "value: %s", value);
    const struct node *map = text ? document_read(text, strlen(text), DOCUMENT_COMMAND_LINE,
                                                  override->arena, override->error)
                                  : NULL;
    if (map && map->count != 1)
        return error_input(override->error, NOWHERE, "write the value on one line");
    override->value = map ? map->entries[0].value : NULL;
    return map != NULL;
}

/* A sweep replaces a plain constant, so setting that constant has to reach the sweep. */
static void follow_sweep(struct override *override, const struct node *root)
{
    struct override swept = *override;
    swept.path[0] = "sweep";
    const struct node_entry *sweep = find(&swept, 0, root);
    if (override->length == 2 && in_section(override, "constants") && sweep &&
        find(&swept, 1, sweep->value))
        *override = swept;
}

static const struct node *set_array(const struct node *root, const struct experiment_array *array,
                                    struct arena *arena, struct error *error)
{
    struct override override = {
        2, {"constants", array->name}, given_node(array, arena, error), arena, error};
    follow_sweep(&override, root);
    return override.value ? set(&override, 0, root) : NULL;
}

const struct node *override_apply(const struct node *root, struct experiment_overrides overrides,
                                  struct arena *arena, struct error *error)
{
    for (size_t i = 0; root && i < overrides.array_count; i++)
        root = set_array(root, &overrides.arrays[i], arena, error);
    for (size_t i = 0; root && i < overrides.count; i++) {
        struct override override = {.arena = arena, .error = error};
        bool parsed = parse_setting(&override, overrides.settings[i]);
        if (parsed)
            follow_sweep(&override, root);
        root = parsed ? set(&override, 0, root) : NULL;
        if (!root)
            error_prepend(error, "cannot set '%.80s': ", overrides.settings[i]);
    }
    if (!root || !overrides.output)
        return root;
    struct override output = {2, {"output", "file"}, NULL, arena, error};
    output.value = new_text(&output, overrides.output);
    return output.value ? set(&output, 0, root) : NULL;
}
