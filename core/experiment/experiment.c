/* The top of an experiment: its sections, in the order in which they are read. */
#include "experiment/experiment.h"

#include "base/limits.h"
#include "experiment/contents.h"
#include "experiment/reader.h"

#include <strings.h>

enum { DEFAULT_SAMPLES = 1000000 };

static bool take_plugins(struct reader *reader, const struct node_entry *section)
{
    struct experiment *experiment = reader->experiment;
    experiment->plugin_count = field_item_count(section->value);
    experiment->plugins =
        ARENA_NEW(reader->arena, struct experiment_text, experiment->plugin_count, reader->error);
    for (size_t i = 0; experiment->plugins && i < experiment->plugin_count; i++) {
        struct experiment_text *plugin = &experiment->plugins[i];
        if (!reader_take_path(reader, field_item(section->value, i), "a plugin", plugin) ||
            !reader_note_input(reader, plugin->text))
            return false;
    }
    return experiment->plugins != NULL;
}

static bool take_where(struct reader *reader, const struct node_entry *section)
{
    if (section->value->kind != NODE_TEXT)
        return error_input(
            reader->error, section->value->where,
            "'where' is one condition; join several with 'and', as in x > 0 and y < 2");
    reader->experiment->where = reader_take_value(reader, section->value);
    return reader->experiment->where != NULL;
}

/* In the order of reading: a section may rely on those above it. */
static const struct section {
    const char *key;
    bool (*read)(struct reader *reader, const struct node_entry *section);
} sections[] = {
    {"plugins", take_plugins},
    {"rng", reader_take_rng},
    {"method", reader_take_method},
    {"stop", reader_take_stop},
    {"samples", reader_take_samples},
    {"sweep", reader_take_sweep},
    {"constants", reader_take_constants},
    {"variables", reader_take_variables},
    {"correlations", reader_take_correlations},
    {"where", take_where},
    {"estimates", reader_take_estimates},
    {"output", reader_take_output},
};

/* Keys that are often written at the top, and where they belong. */
static const struct misplaced {
    const char *key;
    const char *mend;
} misplaced[] = {
    {"seed", "rng: {seed: 42}"},
    {"engine", "rng: {engine: pcg64}"},
    {"chains", "method: {name: metropolis, chains: 64}"},
    {"warmup", "method: {name: metropolis, warmup: 4000}"},
    {"replicates", "method: {name: sobol, replicates: 32}"},
    {"threads", "the option --threads on the command line"},
};

static bool check_misplaced(const struct node *root, struct error *error)
{
    for (size_t i = 0; i < root->count; i++) {
        const struct node *key = root->entries[i].key;
        for (size_t j = 0; j < COUNT_OF(misplaced); j++)
            if (strcasecmp(key->text, misplaced[j].key) == 0)
                return error_input(error, key->where, "unknown experiment key '%s'; use %s",
                                   key->text, misplaced[j].mend);
    }
    return true;
}

/* Commenting out the last entry of such a section leaves its heading behind. */
static bool is_bare_heading(const struct node_entry *entry)
{
    static const char *const lists[] = {"plugins", "sweep", "constants", "correlations",
                                        "estimates"};
    for (size_t i = 0; entry->value->kind == NODE_NOTHING && i < COUNT_OF(lists); i++)
        if (strcasecmp(entry->key->text, lists[i]) == 0)
            return true;
    return false;
}

static bool find_sections(struct reader *reader, const struct node *root, struct node_entry *found)
{
    const char *keys[COUNT_OF(sections)];
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        keys[i] = sections[i].key;
    struct node filled = {.kind = NODE_MAPPING, .where = root->where, .text = ""};
    for (size_t i = 0; i < root->count; i++)
        if (!is_bare_heading(&root->entries[i]) &&
            !node_append(&filled, root->entries[i], reader->arena, reader->error))
            return false;
    return check_misplaced(root, reader->error) &&
           field_keys(&filled, FIELD_WORDS("experiment", keys), found, reader->error);
}

static bool read_sections(struct reader *reader, const struct node *root)
{
    struct node_entry found[COUNT_OF(sections)];
    if (!find_sections(reader, root, found))
        return false;
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (found[i].value && !sections[i].read(reader, &found[i]))
            return false;
    if (reader->experiment->variable_count == 0)
        return error_input(reader->error, root->where,
                           "the experiment has no variables; write 'variables:' and, indented "
                           "below it, a line such as 'x: normal(0, 1)'");
    return reader_check_settings_are_used(reader) && reader_load_data(reader) &&
           reader_check_sweep(reader) && reader_lift_counts(reader);
}

static bool read_experiment(struct reader *reader, const char *text, size_t length,
                            struct experiment_overrides overrides)
{
    struct error *error = reader->error;
    if (length > LIMIT_EXPERIMENT_BYTES)
        return error_input(error, NOWHERE, "the experiment is too large: the limit is %d MB",
                           LIMIT_EXPERIMENT_BYTES >> 20);
    struct contents file = {text, length};
    if (!contents_as_text(&file, error))
        return error_locate(error, (struct position){1, 1});
    const struct node *root =
        document_read(file.bytes, file.size, DOCUMENT_FILE, reader->arena, error);
    if (!root ||
        (root->kind != NODE_NOTHING && !field_expect(root, NODE_MAPPING, "an experiment", error)))
        return false;
    root = override_apply(root, overrides, reader->arena, error);
    if (!root)
        return false;
    if (!reader_take_kept(reader, overrides))
        return false;
    if (read_sections(reader, root))
        return true;
    if (error->kind == ERROR_INPUT && error->where.line == 0 &&
        (overrides.count > 0 || overrides.output))
        error_prepend(error, "on the command line: ");
    return false;
}

struct experiment *experiment_read_text(const char *text, size_t length, const char *path,
                                        struct experiment_overrides overrides, struct arena *arena,
                                        struct error *error)
{
    struct experiment *experiment = ARENA_NEW(arena, struct experiment, 1, error);
    if (!experiment)
        return NULL;
    experiment->path = arena_format(arena, error, "%s", path);
    experiment->text = text;
    experiment->length = length;
    experiment->rng = rng_defaults();
    experiment->method = experiment_methods;
    experiment->samples = DEFAULT_SAMPLES;
    struct reader reader = {.experiment = experiment, .arena = arena, .error = error};
    bool read = experiment->path && reader_note_input(&reader, experiment->path) &&
                read_experiment(&reader, text, length, overrides);
    return read ? experiment : NULL;
}

struct experiment *experiment_read_file(const char *path, struct experiment_overrides overrides,
                                        struct arena *arena, struct error *error)
{
    struct contents file;
    if (!contents_read(path, LIMIT_EXPERIMENT_BYTES, &file, arena, error))
        return NULL;
    return experiment_read_text(file.bytes, file.size, path, overrides, arena, error);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the law is written */
static bool may_be_law(const struct syntax *syntax)
{
    if (syntax->kind == SYNTAX_CALL)
        return !formula_is_builtin(syntax->name) || !formula_is_reserved(syntax->name);
    bool is_arithmetic = syntax->kind == SYNTAX_INFIX || syntax->kind == SYNTAX_PREFIX;
    for (size_t i = 0; is_arithmetic && i < syntax->count; i++)
        if (may_be_law(&syntax->children[i]))
            return true;
    return false;
}

struct experiment *experiment_of_law(const char *law, const char *const *plugins,
                                     size_t plugin_count, struct arena *arena, struct error *error)
{
    const struct position start = {1, 1};
    struct experiment *experiment = ARENA_NEW(arena, struct experiment, 1, error);
    struct experiment_variable *x = ARENA_NEW(arena, struct experiment_variable, 1, error);
    struct experiment_text *paths = ARENA_NEW(arena, struct experiment_text, plugin_count, error);
    const char **inputs = arena_copy(arena, plugins, plugin_count, sizeof *plugins, error);
    const char *text = arena_format(arena, error, "%s", law);
    if (!experiment || !x || !paths || !inputs || !text)
        return NULL;

    *x = (struct experiment_variable){.name = {"x", start},
                                      .target = syntax_parse(text, start, arena, error)};
    if (!x->target)
        return NULL;
    if (!may_be_law(x->target)) {
        error_input(error, start, "'%s' is not a law; write a call, such as normal(0, 1)", law);
        return NULL;
    }
    for (size_t i = 0; i < plugin_count; i++)
        paths[i].text = plugins[i];
    *experiment = (struct experiment){.input_count = plugin_count,
                                      .inputs = inputs,
                                      .plugin_count = plugin_count,
                                      .plugins = paths,
                                      .rng = rng_defaults(),
                                      .method = experiment_methods,
                                      .samples = DEFAULT_SAMPLES,
                                      .variable_count = 1,
                                      .variables = x};
    return experiment;
}
