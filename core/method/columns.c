#include "method/collect.h"

#include "base/limits.h"

#include <string.h>

static bool add_name(struct columns *columns, const char *name, struct arena *arena,
                     struct error *error)
{
    columns->names = arena_grow(arena, columns->names, columns->count, sizeof(char *), error);
    if (!name || !columns->names)
        return false;
    columns->names[columns->count++] = name;
    return true;
}

static bool add(struct columns *columns, struct experiment_text name, const struct formula *formula,
                struct arena *arena, struct error *error)
{
    struct shape shape = formula_shape(formula);
    if (columns->count + shape_width(shape) > LIMIT_DRAW_VALUES)
        return error_input(error, name.where,
                           "with %s, the output has more than the limit of %d columns; list fewer "
                           "under 'columns'",
                           name.text, LIMIT_DRAW_VALUES);
    const char *form = shape.rank == 0 || syntax_is_name(name.text) ? "%s%s" : "(%s)%s";
    for (size_t i = 0; i < shape_width(shape); i++) {
        const char *element =
            arena_format(arena, error, form, name.text, shape_subscript(shape, i).text);
        if (!add_name(columns, element, arena, error))
            return false;
    }
    return formula_list_add(&columns->formulas, formula, arena, error);
}

static const struct formula *lower(const struct model *model, struct experiment_text text,
                                   struct error *error)
{
    const struct syntax *syntax = syntax_parse(text.text, text.where, model->arena, error);
    return syntax ? formula_lower(&model->scope, syntax, error) : NULL;
}

static bool check_extra(const struct model *model, const char *extra, struct error *error)
{
    const struct model_variable *namesake = model_find(model, extra);
    return !namesake ||
           error_input(error, namesake->where,
                       "the sample file has a column '%s' of its own; rename this variable", extra);
}

static bool add_listed(struct columns *columns, const struct model *model, struct error *error)
{
    for (size_t i = 0; i < model->experiment->column_count; i++) {
        struct experiment_text name = model->experiment->columns[i];
        const struct formula *formula = lower(model, name, error);
        if (!formula || !add(columns, name, formula, model->arena, error))
            return false;
    }
    return true;
}

static bool add_variables(struct columns *columns, const struct model *model, struct error *error)
{
    for (size_t i = 0; i < model->variable_count; i++) {
        const struct model_variable *variable = &model->variables[i];
        if (model_is_shown(variable) &&
            !add(columns, variable->source->name, model_recorded(variable), model->arena, error))
            return false;
    }
    return true;
}

bool columns_choose(struct columns *columns, const struct model *model, const char *const *extras,
                    struct error *error)
{
    bool listed = model->experiment->column_count > 0;
    if (listed ? !add_listed(columns, model, error) : !add_variables(columns, model, error))
        return false;

    for (; *extras; extras++)
        if (!check_extra(model, *extras, error) || !add_name(columns, *extras, model->arena, error))
            return false;
    return true;
}

static bool add_array(struct columns *columns, const char *name, struct shape shape,
                      struct arena *arena, struct error *error)
{
    columns->count += shape_width(shape);
    if (columns->count > LIMIT_DRAW_VALUES)
        return error_input(error, NOWHERE, "a kept draw has more than the limit of %d values",
                           LIMIT_DRAW_VALUES);
    columns->arrays =
        arena_grow(arena, columns->arrays, columns->array_count, sizeof *columns->arrays, error);
    if (columns->arrays)
        columns->arrays[columns->array_count++] = (struct result_array){name, shape, NULL};
    return columns->arrays != NULL;
}

static bool is_among(const char *name, const char *const *names)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

bool columns_keep(struct columns *columns, const struct model *model, const char *const *extras,
                  struct error *error)
{
    const struct experiment *experiment = model->experiment;
    for (size_t i = 0; i < experiment->kept_count; i++) {
        const char *name = experiment->kept[i].text;
        if (is_among(name, extras))
            continue;
        const struct formula *formula = lower(model, experiment->kept[i], error);
        if (!formula || !add_array(columns, name, formula_shape(formula), model->arena, error) ||
            !formula_list_add(&columns->formulas, formula, model->arena, error)) {
            error_prepend(error, "cannot keep '%.80s': ", name);
            return false;
        }
    }
    for (; experiment->kept_count > 0 && *extras; extras++)
        if (!check_extra(model, *extras, error) ||
            !add_array(columns, *extras, SHAPE_SCALAR, model->arena, error))
            return false;
    return true;
}
