/* The laws, steps, functions and engines, from their own descriptions; and which names are free. */
#include "api/api.h"
#include "estimate/estimand.h"
#include "law/build.h"
#include "plugin/load.h"
#include "plugin/parameters.h"
#include "plugin/registry.h"

#include <stdlib.h>
#include <string.h>

struct variate_catalogue {
    struct arena arena;
    struct plugin_registry *registry;
    size_t count;
    variate_entry *entries;
    size_t fault_count;
    variate_error *faults;
};

static bool add(variate_catalogue *self, variate_entry entry, struct error *error)
{
    variate_entry *entries =
        arena_grow(&self->arena, self->entries, self->count, sizeof entry, error);
    if (!entries || !entry.name || !entry.form)
        return false;
    self->entries = entries;
    entries[self->count++] = entry;
    return true;
}

static int group_of(const struct variate_plugin *declared)
{
    if (declared->kind == PLUGIN_ENGINE)
        return VARIATE_ENGINES;
    if (declared->kind != VARIATE_LAW)
        return declared->kind == VARIATE_STEP ? VARIATE_STEPS : VARIATE_FUNCTIONS;
    if (plugin_is_joint(declared))
        return VARIATE_MULTIVARIATE_LAWS;
    return declared->constraint == VARIATE_INTERVAL ? VARIATE_CONTINUOUS_LAWS
                                                    : VARIATE_DISCRETE_LAWS;
}

static const char *list_abilities(const struct variate_plugin *declared, struct arena *arena,
                                  struct error *error)
{
    bool integer = declared->constraint == VARIATE_INTEGER;
    bool density = plugin_has_density(declared) && declared->constraint != VARIATE_ATOMS;
    bool normalised = declared->flags & VARIATE_NORMALISED;
    const struct {
        bool has;
        const char *words;
    } abilities[] = {
        {plugin_has_draw(declared), "a direct draw"},
        {density && normalised, integer ? "a mass" : "a density"},
        {density && !normalised, integer ? "an unnormalised mass" : "an unnormalised density"},
        {declared->log_tail != NULL, "tails"},
        {declared->quantile != NULL, "a quantile"},
        {declared->from_uniforms != NULL, "a map from uniforms"},
    };
    const char *list = "";
    for (size_t i = 0; list && i < COUNT_OF(abilities); i++)
        if (abilities[i].has)
            list =
                arena_format(arena, error, "%s%s%s", list, *list ? ", " : "", abilities[i].words);
    return list;
}

static const variate_entry_parameter *list_parameters(const struct variate_plugin *declared,
                                                      struct arena *arena, struct error *error)
{
    variate_entry_parameter *list =
        ARENA_NEW(arena, variate_entry_parameter, declared->parameter_count, error);
    for (size_t k = 0; list && k < declared->parameter_count; k++) {
        const struct variate_parameter *parameter = &declared->parameters[k];
        list[k] = (variate_entry_parameter){
            .name = parameter->name,
            .help = parameter->help,
            .range = arena_format(arena, error, "%s", parameter_describe(parameter).text),
            .instead_of = parameter->instead_of};
        if (!list[k].range)
            return NULL;
    }
    return list;
}

static bool add_plugin(variate_catalogue *self, const struct plugin *plugin, struct error *error)
{
    const struct variate_plugin *declared = &plugin->declared;
    variate_entry entry = {
        .group = group_of(declared),
        .name = declared->name,
        .form = plugin->engine
                    ? declared->name
                    : arena_format(&self->arena, error, "%s", plugin_form(declared).text),
        .help = declared->help ? declared->help : "",
        .path = plugin->path,
        .parameter_count = declared->parameter_count,
        .parameters = list_parameters(declared, &self->arena, error),
    };
    if (declared->kind == VARIATE_LAW &&
        !(entry.abilities = list_abilities(declared, &self->arena, error)))
        return false;
    return entry.parameters && add(self, entry, error);
}

/* Keeps the error as a fault. */
static bool add_fault(variate_catalogue *self, struct error *error)
{
    self->faults =
        arena_grow(&self->arena, self->faults, self->fault_count, sizeof *self->faults, error);
    if (self->faults)
        boundary_export(error, &self->faults[self->fault_count++]);
    return self->faults != NULL;
}

/* One broken file does not hide the rest. With a name, only that plugin is loaded. */
static bool add_installed(variate_catalogue *self, const char *wanted, struct error *error)
{
    bool added = plugin_find_names(self->registry, error);
    const char *name;
    for (size_t i = 0; added && (name = plugin_name_at(self->registry, i)); i++) {
        const struct plugin *plugin;
        if (!wanted || plugin_same_name(name, wanted))
            added = plugin_find(self->registry, name, &plugin, error)
                        ? add_plugin(self, plugin, error)
                        : add_fault(self, error);
    }
    return added;
}

static bool add_built_in(variate_catalogue *self, struct error *error)
{
    bool added = true;
    variate_entry law = {.group = VARIATE_COMPOSED_LAWS};
    for (size_t i = 0; added && law_builtin_at(i, &law.name, &law.form, &law.help); i++)
        added = add(self, law, error);

    variate_entry function = {.group = VARIATE_FUNCTIONS};
    for (size_t i = 0; added && formula_builtin_at(i, &function.form, &function.help); i++) {
        int length = (int)strcspn(function.form, "(");
        function.name = arena_format(&self->arena, error, "%.*s", length, function.form);
        added = add(self, function, error);
    }
    variate_entry engine = {.group = VARIATE_ENGINES};
    for (size_t i = 0; added && rng_engine_at(i); i++) {
        engine.name = engine.form = rng_engine_name(rng_engine_at(i));
        engine.help = rng_engine_help(rng_engine_at(i));
        added = add(self, engine, error);
    }
    return added;
}

static int compare_entries(const void *a, const void *b)
{
    const variate_entry *first = a;
    const variate_entry *second = b;
    return first->group != second->group ? first->group - second->group
                                         : strcmp(first->form, second->form);
}

static bool keep_named(variate_catalogue *self, const char *name, struct error *error)
{
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < self->count; i++) {
        suggest_offer(&suggestion, self->entries[i].name);
        if (plugin_same_name(self->entries[i].name, name)) {
            self->entries += i;
            self->count = 1;
            return true;
        }
    }
    self->count = 0;
    if (self->fault_count > 0)
        return true;
    plugin_suggest(self->registry, &suggestion);
    error_input(error, NOWHERE, "no law, step, function or engine is named '%s'", name);
    if (!suggest_append(&suggestion, error))
        error_append(error, "; 'variate list' shows them all");
    return false;
}

static bool fill(variate_catalogue *self, const char *name, const char *const *files,
                 struct error *error)
{
    size_t file_count = boundary_count(files);
    self->registry = plugin_registry_new(&self->arena, error);
    if (!self->registry)
        return false;
    for (size_t i = 0; i < file_count; i++) {
        const struct plugin *plugin = plugin_load(self->registry, files[i], error);
        if (!plugin || !add_plugin(self, plugin, error))
            return false;
    }
    if (file_count == 0 && !(add_installed(self, name, error) && add_built_in(self, error)))
        return false;
    qsort(self->entries, self->count, sizeof *self->entries, compare_entries);
    return !name || keep_named(self, name, error);
}

variate_catalogue *variate_catalogue_new(const char *name, const char *const *plugins,
                                         variate_error *error)
{
    struct boundary boundary;
    boundary_enter(&boundary);
    variate_catalogue *self = BOUNDARY_NEW_HANDLE(variate_catalogue, &boundary.error);
    bool filled = self && fill(self, name, plugins, &boundary.error);
    return BOUNDARY_RETURN(&boundary, self, filled, error);
}

const variate_entry *variate_catalogue_at(const variate_catalogue *catalogue, size_t index)
{
    return index < catalogue->count ? &catalogue->entries[index] : NULL;
}

const variate_error *variate_catalogue_fault_at(const variate_catalogue *catalogue, size_t index)
{
    return index < catalogue->fault_count ? &catalogue->faults[index] : NULL;
}

void variate_catalogue_free(variate_catalogue *catalogue)
{
    if (catalogue)
        arena_free(&catalogue->arena);
}

static const char *what_has_name(const char *name, const struct plugin_registry *registry)
{
    const char *other;
    const char *ignored;
    for (size_t i = 0; (other = plugin_name_at(registry, i)); i++)
        if (plugin_same_name(name, other))
            return "an installed plugin";
    for (size_t i = 0; law_builtin_at(i, &other, &ignored, &ignored); i++)
        if (plugin_same_name(name, other))
            return "a built-in law";
    struct error unused;
    if (rng_engine_find(name, &unused))
        return "a built-in engine";
    if (formula_is_builtin(name) || !syntax_is_name(name))
        return "a part of the formula language";
    return estimate_is_statistic(name) ? "a statistic" : NULL;
}

static bool check_name(const char *name, struct arena *arena, struct error *error)
{
    if (!plugin_is_name(name))
        return error_input(error, NOWHERE,
                           "'%s' cannot name a plugin; use up to %d letters, digits and "
                           "underscores, and start with a letter",
                           name, SUGGEST_LONGEST);
    struct plugin_registry *registry = plugin_registry_new(arena, error);
    if (!registry || !plugin_find_names(registry, error))
        return false;
    const char *holder = what_has_name(name, registry);
    return !holder ||
           error_input(error, NOWHERE, "'%s' already names %s; pick another name", name, holder);
}

bool variate_check_plugin_name(const char *name, variate_error *error)
{
    struct boundary boundary;
    boundary_enter(&boundary);
    struct arena arena = {0};
    bool is_free = check_name(name, &arena, &boundary.error);
    arena_free(&arena);
    return boundary_leave(&boundary, is_free, error);
}
