/* Reads a model's laws, its data and who names whom. density_program.c makes the graph. */
#include "model/density.h"

#include "formula/structure.h"
#include "law/conditional/conditional.h"
#include "law/formula_law.h"

#include <stdlib.h>

/* In elementary functions: a call of a law, which checks its arguments and derives its constants.
 */
#define CALL_WORK 2.0

static bool append(struct density_variables *list, const struct density_variable *variable,
                   struct arena *arena, struct error *error)
{
    list->items = arena_grow(arena, list->items, list->count, sizeof(void *), error);
    if (list->items)
        list->items[list->count++] = variable;
    return list->items != NULL;
}

static int as_written(const void *a, const void *b)
{
    size_t first = (*(const struct density_variable *const *)a)->index;
    size_t second = (*(const struct density_variable *const *)b)->index;
    return (first > second) - (first < second);
}

bool density_find_named(const struct model_density *density, struct formula_list formulas,
                        struct density_variables *named, struct error *error)
{
    const struct model *model = density->model;
    *named = (struct density_variables){0};
    struct formula_list inputs;
    if (!formula_list_inputs(model->scope.graph, formulas, &inputs, error))
        return false;
    for (size_t i = 0; i < inputs.count; i++)
        if (!append(named, &density->variables[formula_input_id(inputs.items[i])], model->arena,
                    error))
            return false;
    if (named->count > 0)
        qsort(named->items, named->count, sizeof(void *), as_written);
    return true;
}

bool density_is_among(const struct density_variable *variable, struct density_variables named)
{
    return named.count > 0 &&
           bsearch(&variable, named.items, named.count, sizeof(void *), as_written);
}

const struct formula_program *density_compile_apart(struct density_variables named,
                                                    struct formula_list formulas,
                                                    struct arena *arena, struct error *error)
{
    struct formula_list given = {0};
    for (size_t i = 0; i < named.count; i++)
        if (!formula_list_add(&given, named.items[i]->source->value, arena, error))
            return NULL;
    return formula_compile(given, formulas, arena, error);
}

static bool read_data(const struct model *model, struct density_variable *variable,
                      struct error *error)
{
    const struct model_variable *source = variable->source;
    struct shape data = formula_shape(source->value);
    variable->data = formula_values(source->value);
    if (data.rank == 2 && variable->law->shape.rank == 0) {
        variable->law = model_law(model, source, source->source->target, shape_width(data), error);
        return variable->law != NULL;
    }
    if (data.rank == 2 && shape_equal(variable->law->shape, shape_vector(data.columns)))
        variable->rows = data.rows;
    else if (!shape_equal(variable->law->shape, data))
        return error_input(error, source->source->observed->where,
                           "the data of %s are %s, but its law gives %s; give one such value, or "
                           "a matrix with one in each row",
                           source->name, shape_describe(data).text,
                           shape_describe(variable->law->shape).text);
    return true;
}

/* Of one value of the law's shape. A named law takes about one elementary function for each number,
 * or two if it has factorials or is made of other laws; a joint one also multiplies by a triangle.
 */
static double work_of_law(const struct density_variable *variable)
{
    const struct law *law = variable->law;
    double width = (double)shape_width(law->shape);
    if (law_as_formula(law))
        return DENSITY_OPERATION_WORK *
               (width + formula_program_work(law_as_formula(law)->log_density));
    if (law_is_conditional(law) && !law_as_written(law)->normalised)
        return CONDITIONAL_WORK + 2 * width;
    double each = law_is_discrete(law) || !law->slots.log_likelihood ? 2 : 1;
    return each * width + (law->elementwise ? 0 : DENSITY_OPERATION_WORK / 3 * width * width);
}

static bool count_work(struct density_variable *variable, struct error *error)
{
    struct arena scratch = {0};
    const struct formula_program *arguments =
        density_compile_apart(variable->parents, variable->law->arguments, &scratch, error);
    if (arguments)
        variable->work = DENSITY_OPERATION_WORK * formula_program_work(arguments) +
                         (CALL_WORK + work_of_law(variable)) * (double)variable->rows;
    arena_free(&scratch);
    return arguments != NULL;
}

static bool read_variable(struct model_density *density, struct density_variable *variable,
                          struct error *error)
{
    const struct model *model = density->model;
    variable->law = variable->source->law;
    if (model_is_random(variable->source))
        variable->width = shape_width(variable->law->shape);
    else if (!read_data(model, variable, error))
        return false;
    density->width += variable->width;
    density->has_data |= variable->data != NULL;
    if (!density_find_named(density, variable->law->arguments, &variable->parents, error))
        return false;
    for (size_t i = 0; i < variable->parents.count; i++) {
        struct density_variable *parent = &density->variables[variable->parents.items[i]->index];
        if (parent != variable && !append(&parent->children, variable, model->arena, error))
            return false;
    }
    return count_work(variable, error);
}

struct model_density *density_new(const struct model *model, struct error *error)
{
    size_t count = model->variable_count;
    struct model_density *density = ARENA_NEW(model->arena, struct model_density, 1, error);
    struct density_variable *variables =
        ARENA_NEW(model->arena, struct density_variable, count, error);
    if (!density || !variables)
        return NULL;
    *density = (struct model_density){.model = model, .variables = variables};
    for (size_t i = 0; i < count; i++)
        variables[i] =
            (struct density_variable){.source = &model->variables[i], .index = i, .rows = 1};
    for (size_t place = 0; place < count; place++) {
        struct density_variable *variable = density_in_order(density, place);
        if (variable->source->has_law && !read_variable(density, variable, error))
            return NULL;
    }
    density->transforms = ARENA_NEW(model->arena, struct transform, density->width, error);
    return density->transforms ? density : NULL;
}
