/* variate list: the laws, steps, functions and engines, from their own descriptions. */
#include "cli/cli.h"

#include "cli/describe.h"
#include "cli/options.h"
#include "law/build.h"
#include "plugin/parameters.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum group {
    CONTINUOUS,
    DISCRETE,
    MULTIVARIATE,
    COMPOSED,
    STEPS,
    FUNCTIONS,
    ENGINES,
    GROUPS,
};

static const char *const TITLES[GROUPS] = {
    "Continuous laws",  "Discrete laws", "Multivariate laws", "Laws from formulas and other laws",
    "Metropolis steps", "Functions",     "Engines",
};

struct item {
    enum group group;
    const char *name;
    const char *form;
    const char *help;
    const struct plugin *plugin; /* NULL for what is built in */
};

struct catalogue {
    struct arena arena;
    struct item *items;
    size_t count;
    int status; /* not 0 if an installed plugin could not be loaded */
};

static bool add(struct catalogue *catalogue, struct item item, struct error *error)
{
    struct item *items =
        arena_grow(&catalogue->arena, catalogue->items, catalogue->count, sizeof item, error);
    if (!items || !item.name || !item.form)
        return false;
    catalogue->items = items;
    items[catalogue->count++] = item;
    return true;
}

static enum group group_of(const struct variate_plugin *declared)
{
    if (declared->kind != VARIATE_LAW)
        return declared->kind == VARIATE_STEP ? STEPS : FUNCTIONS;
    if (plugin_is_joint(declared))
        return MULTIVARIATE;
    return declared->constraint == VARIATE_INTERVAL ? CONTINUOUS : DISCRETE;
}

static bool add_plugin(struct catalogue *catalogue, const struct plugin *plugin,
                       struct error *error)
{
    const struct variate_plugin *declared = &plugin->declared;
    const char *form = arena_format(&catalogue->arena, error, "%s", plugin_form(declared).text);
    const char *help = declared->help ? declared->help : "";
    return add(catalogue, (struct item){group_of(declared), declared->name, form, help, plugin},
               error);
}

/* One broken file does not hide the rest. With a name, only that plugin is loaded. */
static bool add_installed(struct catalogue *catalogue, struct plugin_registry *registry,
                          const char *wanted, struct error *error)
{
    if (!plugin_find_names(registry, error))
        return false;
    const char *name;
    for (size_t i = 0; (name = plugin_name_at(registry, i)); i++) {
        const struct plugin *plugin;
        if (wanted && !plugin_same_name(name, wanted))
            continue;
        if (!plugin_find(registry, name, &plugin, error))
            catalogue->status = cli_fail(NULL, error);
        else if (!add_plugin(catalogue, plugin, error))
            return false;
    }
    return true;
}

static bool add_built_in(struct catalogue *catalogue, struct error *error)
{
    bool added = true;
    struct item law = {.group = COMPOSED};
    for (size_t i = 0; added && law_builtin_at(i, &law.name, &law.form, &law.help); i++)
        added = add(catalogue, law, error);

    struct item function = {.group = FUNCTIONS};
    for (size_t i = 0; added && formula_builtin_at(i, &function.form, &function.help); i++) {
        int length = (int)strcspn(function.form, "(");
        function.name = arena_format(&catalogue->arena, error, "%.*s", length, function.form);
        added = add(catalogue, function, error);
    }
    const struct rng_engine *engine;
    for (size_t i = 0; added && (engine = rng_engine_at(i)); i++) {
        const char *name = rng_engine_name(engine);
        added = add(catalogue, (struct item){ENGINES, name, name, rng_engine_help(engine), NULL},
                    error);
    }
    return added;
}

static bool add_files(struct catalogue *catalogue, struct plugin_registry *registry,
                      const struct cli_list *files, struct error *error)
{
    for (size_t i = 0; i < files->count; i++) {
        const struct plugin *plugin = plugin_load(registry, files->items[i], error);
        if (!plugin || !add_plugin(catalogue, plugin, error))
            return false;
    }
    return true;
}

static int compare_items(const void *a, const void *b)
{
    const struct item *first = a;
    const struct item *second = b;
    if (first->group != second->group)
        return (int)first->group - (int)second->group;
    return strcmp(first->form, second->form);
}

static void print_line(const struct item *item)
{
    enum { FORM_WIDTH = 38 };
    if (strlen(item->form) > FORM_WIDTH)
        printf("  %s\n  %*s  %s\n", item->form, FORM_WIDTH, "", item->help);
    else
        printf("  %-*s  %s\n", FORM_WIDTH, item->form, item->help);
}

static void print_all(const struct catalogue *catalogue, bool markdown)
{
    for (size_t i = 0; i < catalogue->count; i++) {
        const struct item *item = &catalogue->items[i];
        if (i == 0 || item->group != item[-1].group)
            printf("%s%s%s\n", i > 0 ? "\n" : "", markdown ? "## " : "", TITLES[item->group]);
        if (!markdown)
            print_line(item);
        else if (item->plugin)
            describe_in_markdown(item->plugin);
        else
            printf("\n`%s`: %s.\n", item->form, item->help);
    }
    if (!markdown)
        printf("\nWhat follows a * must be named. For one item: variate list NAME\n");
}

static bool print_one(const struct catalogue *catalogue, struct plugin_registry *registry,
                      const char *name, struct error *error)
{
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < catalogue->count; i++) {
        const struct item *item = &catalogue->items[i];
        suggest_offer(&suggestion, item->name);
        if (!plugin_same_name(item->name, name))
            continue;
        printf("%s\n  %s\n", item->form, item->help);
        if (item->plugin)
            describe_in_text(item->plugin);
        return true;
    }
    if (catalogue->status != EXIT_SUCCESS)
        return true;
    plugin_suggest(registry, &suggestion);
    error_set(error, ERROR_INPUT, NOWHERE, "no law, step, function or engine is named '%s'", name);
    if (!suggest_append(&suggestion, error))
        error_append(error, "; 'variate list' shows them all");
    return false;
}

static bool list(struct catalogue *catalogue, const char *name, const struct cli_list *files,
                 bool markdown, struct error *error)
{
    struct plugin_registry *registry = plugin_registry_new(&catalogue->arena, error);
    if (!registry || !add_files(catalogue, registry, files, error))
        return false;
    if (files->count == 0 &&
        !(add_installed(catalogue, registry, name, error) && add_built_in(catalogue, error)))
        return false;
    qsort(catalogue->items, catalogue->count, sizeof *catalogue->items, compare_items);
    if (name)
        return print_one(catalogue, registry, name, error);
    print_all(catalogue, markdown);
    return true;
}

int cli_list(int argc, char **argv)
{
    struct cli_list files = {0};
    bool markdown = false;
    const struct cli_option options[] = {
        {"plugin", "FILE.so", "list this plugin and nothing else; may be repeated", .list = &files},
        {"markdown", NULL, "write the whole list as a reference page", .flag = &markdown},
    };
    const struct cli_syntax syntax = {
        .command = "list",
        .operand = "[NAME]",
        .summary = "List every law, step, function and engine; or one, with its parameters.",
        .option_count = COUNT_OF(options),
        .options = options,
    };
    const char *name = cli_parse(&syntax, argc, argv);

    struct catalogue catalogue = {0};
    struct error error;
    bool listed = list(&catalogue, name, &files, markdown, &error);
    arena_free(&catalogue.arena);
    return listed ? catalogue.status : cli_fail(NULL, &error);
}
