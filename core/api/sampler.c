/* Samplers from a law's text. */
#include "api/sampler.h"

#include "base/whole.h"
#include "plugin/registry.h"
#include "run/run.h"

#include <math.h>

static bool copy_name(const variate_name *given, struct lone_name *name, struct arena *arena,
                      struct error *error)
{
    if (!given->name || (given->columns > 0 && given->rows == 0))
        return error_input(error, NOWHERE, "each name needs its text, and a matrix its rows");
    unsigned rank = given->columns > 0 ? 2 : given->rows > 0;
    size_t rows = whole_max(given->rows, 1);
    size_t columns = whole_max(given->columns, 1);
    if (rows > SIZE_MAX / sizeof(double) / columns)
        return error_memory(error);
    *name = (struct lone_name){
        arena_format(arena, error, "%s", given->name), {rank, rows, columns}, NULL};
    if (given->values &&
        !(name->values = arena_copy(arena, given->values, rows * columns, sizeof(double), error)))
        return false;
    return name->name != NULL;
}

static bool read_law(variate_sampler *self, const char *text, const variate_name *given,
                     size_t count, const char *const *plugins, struct error *error)
{
    struct arena *arena = &self->arena;
    struct lone_name *names = ARENA_NEW(arena, struct lone_name, count, error);
    if (!names)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!copy_name(&given[i], &names[i], arena, error))
            return false;
    struct experiment *experiment =
        experiment_of_law(text, plugins, boundary_count(plugins), arena, error);
    self->plugins = experiment ? run_plugins(experiment, arena, error) : NULL;
    return self->plugins &&
           lone_law_build(&self->lone, experiment, self->plugins, names, count, arena, error);
}

static bool complete(variate_sampler *self, struct error *error)
{
    const struct law *law = self->lone.law;
    struct sampler_request request = {.variable = "x", .target = law, .k = NAN};
    self->form = (variate_form){.rows = law->shape.rank > 0 ? law->shape.rows : 0,
                                .columns = law->shape.rank > 1 ? law->shape.columns : 0,
                                .integer = law_is_discrete(law),
                                .joint = !law->elementwise};
    if (!(self->sampler = sampler_build(&request, &self->arena, error)) ||
        !(self->evaluators = evaluators_new(&self->arena, error)))
        return false;
    if (self->sampler->arguments.count == 0)
        return true;
    self->to_arguments =
        formula_compile(self->lone.parameters, self->sampler->arguments, &self->arena, error);
    return self->to_arguments != NULL;
}

variate_sampler *sampler_finish(variate_sampler *self, struct boundary *boundary,
                                variate_error *error)
{
    bool built = self && self->lone.law && complete(self, &boundary->error);
    built = self && plugin_none_crashed(self->plugins, &boundary->error) && built;
    return BOUNDARY_RETURN(boundary, self, built, error);
}

variate_sampler *variate_sampler_with_names(const char *law, const variate_name *names,
                                            size_t count, const char *const *plugins,
                                            variate_error *error)
{
    struct boundary boundary;
    boundary_enter(&boundary);
    variate_sampler *self = BOUNDARY_NEW_HANDLE(variate_sampler, &boundary.error);
    if (self)
        read_law(self, law, names, count, plugins, &boundary.error);
    return sampler_finish(self, &boundary, error);
}

variate_sampler *variate_sampler_new(const char *law, const char *const *plugins,
                                     variate_error *error)
{
    return variate_sampler_with_names(law, NULL, 0, plugins, error);
}

bool variate_each_free_name(const char *law, const char *const *plugins, variate_on_name *on_name,
                            void *data, variate_error *error)
{
    struct boundary boundary;
    boundary_enter(&boundary);
    struct arena arena = {0};
    struct lone_names names = {0};
    const struct experiment *experiment =
        experiment_of_law(law, plugins, boundary_count(plugins), &arena, &boundary.error);
    struct plugin_registry *registry =
        experiment ? run_plugins(experiment, &arena, &boundary.error) : NULL;
    bool found =
        registry && lone_law_free_names(experiment, registry, &names, &arena, &boundary.error);
    for (size_t i = 0; found && i < names.count; i++)
        on_name(names.items[i].name, names.items[i].shape.rank, data);
    arena_free(&arena);
    return boundary_leave(&boundary, found, error);
}

const variate_form *variate_sampler_form(const variate_sampler *sampler)
{
    return &sampler->form;
}

size_t variate_sampler_dimension(const variate_sampler *sampler)
{
    return shape_width(sampler->lone.law->shape);
}

void variate_sampler_free(variate_sampler *sampler)
{
    if (sampler)
        arena_free(&sampler->arena);
}
