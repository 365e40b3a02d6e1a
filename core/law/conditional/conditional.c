/* Builds the law. slots.c evaluates it. */
#include "law/conditional/conditional.h"

#include "formula/kernel.h"
#include "law/conditional/slots.h"
#include "law/formula_law.h"
#include "law/plugin_law.h"
#include "law/smooth.h"

#include <math.h>

/* Makes the formula an argument of the law, unless it is constant or is one already. */
static bool find_argument(struct law *law, const struct formula *formula, struct argument *argument,
                          struct arena *arena, struct error *error)
{
    for (size_t k = 0; k < law->arguments.count; k++) {
        if (law->arguments.items[k] == formula) {
            *argument = (struct argument){shape_width(formula_shape(formula)), NULL, k};
            return true;
        }
    }
    return law_add_argument(law, formula, argument, arena, error);
}

/* A parameter that is no variable may be nothing that was written either, so it is named by the
 * variables in it. */
static const char *name_parameter(struct formula_graph *graph, const struct formula *source,
                                  struct arena *arena, struct error *error)
{
    struct formula_list inputs;
    if (formula_name(source))
        return formula_name(source);
    if (!formula_inputs(graph, source, &inputs, error))
        return NULL;
    const char *name = inputs.count > 0 ? "a term in" : "a constant";
    for (size_t k = 0; name && k < inputs.count && k < MOST_SHOWN; k++)
        name = arena_format(arena, error, "%s%s %s", name, k > 0 ? " and" : "",
                            formula_name(inputs.items[k]));
    return name;
}

static bool add_parameter(struct conditional *law, const struct formula *source, struct shape shape,
                          const struct law_request *request, struct error *error)
{
    struct arena *arena = request->arena;
    struct family *family = &law->family;
    struct family_parameter *parameter = &family->parameters[family->count++];
    *parameter = (struct family_parameter){
        .name = name_parameter(request->scope->graph, source, arena, error),
        .by_element = shape.rank == 0 && formula_shape(source).rank > 0,
        .first = family->dimension,
        .width = shape_width(shape),
    };
    family->dimension += parameter->width;
    family->by_element |= parameter->by_element;
    bool whole = shape.rank > 0 && !formula_values(source);
    return parameter->name &&
           find_argument(&law->law, source, &parameter->argument, arena, error) &&
           (!whole || formula_list_add(&law->law.whole_arguments, source, arena, error));
}

static bool compile(struct family *family, const struct formula_kernel *kernel, struct arena *arena,
                    struct error *error)
{
    struct formula_list given = {0};
    const struct formula *outputs[] = {kernel->formula, kernel->ends[0], kernel->ends[1]};
    if (!formula_list_add(&given, kernel->variable, arena, error) ||
        !formula_list_extend(&given, kernel->inputs, arena, error))
        return false;
    const double *lower = formula_values(kernel->ends[0]);
    const double *upper = formula_values(kernel->ends[1]);
    family->ends[0] = lower ? *lower : -INFINITY;
    family->ends[1] = upper ? *upper : INFINITY;
    if (!(lower && upper) && !(family->range = formula_compile(
                                   given, (struct formula_list){2, outputs + 1}, arena, error)))
        return false;
    if (kernel->formula)
        family->program = formula_compile(given, (struct formula_list){1, outputs}, arena, error);
    return family->program || !kernel->formula;
}

static struct conditional *build(const struct law *written, const struct formula_kernel *kernel,
                                 const struct formula *const ends[2],
                                 const struct law_request *request, struct error *error)
{
    struct arena *arena = request->arena;
    struct conditional *own = ARENA_NEW(arena, struct conditional, 1, error);
    struct family_parameter *parameters =
        ARENA_NEW(arena, struct family_parameter, kernel->inputs.count, error);
    if (!own || !parameters)
        return NULL;
    *own = (struct conditional){
        .law = *written,
        .family = {written, formula_name(kernel->variable), .parameters = parameters},
        .range = {.formulas = {ends[0], ends[1]}},
        .shifted = kernel->shift != NULL};
    struct law *law = &own->law;
    law->slots = conditional_slots(written);
    law->normalised = true;
    law->slow_quantile |= !written->slots.quantile;
    law->support_varies |= !law_range_is_fixed(&own->range);
    law->element = law->shape.rank == 0 ? law : NULL;
    law->arguments = law->whole_arguments = (struct formula_list){0};
    bool built =
        formula_list_extend(&law->arguments, written->arguments, arena, error) &&
        formula_list_extend(&law->whole_arguments, written->whole_arguments, arena, error) &&
        find_argument(law, ends[0], &own->range.lower, arena, error) &&
        find_argument(law, ends[1], &own->range.upper, arena, error) &&
        find_argument(law, kernel->rest, &own->rest, arena, error) &&
        (!kernel->shift || find_argument(law, kernel->shift, &own->shift, arena, error));
    for (size_t k = 0; built && k < kernel->sources.count; k++)
        built = add_parameter(own, kernel->sources.items[k], formula_shape(kernel->inputs.items[k]),
                              request, error);
    return built && compile(&own->family, kernel, arena, error) ? own : NULL;
}

static bool find_kernel(const struct law_request *request, const struct law *written,
                        const struct formula *const ends[2], struct formula_kernel *kernel,
                        struct error *error)
{
    struct formula_density density = {
        law_as_formula(written)->log_density, {ends[0], ends[1]}, law_is_discrete(written)};
    return formula_find_kernel(request->scope->graph, density, kernel, error);
}

bool conditional_of_formula(const struct law_request *request, const struct law *written,
                            struct conditional_form *form, struct error *error)
{
    const struct formula *const *ends = law_as_formula(written)->range.formulas;
    struct formula_kernel kernel;
    if (!find_kernel(request, written, ends, &kernel, error))
        return false;
    struct conditional *own = kernel.formula ? build(written, &kernel, ends, request, error) : NULL;
    *form = (struct conditional_form){own ? &own->law : NULL, kernel.only_shifts};
    return own || !kernel.formula;
}

static bool list_points(struct family *family, const struct plugin_call *element,
                        struct arena *arena, struct error *error)
{
    const struct law *written = family->written;
    size_t count = element->plugin->declared.parameter_count;
    size_t room = written->point_count + MOST_PARAMETER_POINTS;
    double *points = ARENA_NEW(arena, double, room, error);
    if (!points)
        return false;
    family->points = points;
    family->placed = element->z_point_count > 0 ? element : NULL;
    for (size_t i = 0; i < written->point_count; i++)
        points[family->point_count++] = written->points[i];
    for (size_t k = 0; k < count; k++) {
        const struct binding *column = &element->columns[k];
        size_t width = column->used && column->variation == CONSTANT ? column->source.width : 0;
        for (size_t j = 0; j < width && family->point_count + (width - j) <= room; j++)
            points[family->point_count++] = column->source.values[j];
    }
    return true;
}

static struct conditional *build_plugin(const struct law_request *request,
                                        const struct law *written, const struct plugin_call *call,
                                        const struct formula *const ends[2], struct error *error)
{
    struct formula_graph *graph = request->scope->graph;
    struct formula_kernel kernel = {.variable =
                                        formula_input(graph, "x", SIZE_MAX, SHAPE_SCALAR, error),
                                    .rest = formula_number(graph, 0, error)};
    const struct plugin_call *element =
        formula_bind_element(graph, call, written->arguments, &kernel, error);
    const struct law *plugin =
        element ? plugin_law_of(element, kernel.inputs, request->arena, error) : NULL;
    if (!plugin || !kernel.variable || !kernel.rest || !ends[0] || !ends[1] ||
        !formula_end_kernel(graph, ends, &kernel, error))
        return NULL;
    struct conditional *own = build(written, &kernel, ends, request, error);
    if (!own)
        return NULL;
    own->call = call;
    own->family.plugin = plugin;
    return list_points(&own->family, element, request->arena, error) ? own : NULL;
}

const struct law *conditional_of_plugin(const struct law_request *request,
                                        const struct law *written, const struct plugin_call *call,
                                        struct error *error)
{
    const struct law_slots *slots = &written->slots;
    bool complete = written->normalised && slots->draw &&
                    (slots->quantile || slots->log_tail || written->circular);
    if (complete || law_is_fixed(written) || !written->elementwise || !slots->log_density)
        return written;
    const struct formula *ends[2] = {formula_number(request->scope->graph, -INFINITY, error),
                                     formula_number(request->scope->graph, INFINITY, error)};
    struct conditional *own = build_plugin(request, written, call, ends, error);
    return own ? &own->law : NULL;
}

static const struct conditional *as_conditional(const struct law *law)
{
    return law->slots.start == conditional_start ? (const struct conditional *)law : NULL;
}

bool law_is_conditional(const struct law *law)
{
    return as_conditional(law) != NULL;
}

size_t conditional_dimension(const struct law *law)
{
    return as_conditional(law) ? as_conditional(law)->family.dimension : 0;
}

const struct law *law_as_written(const struct law *law)
{
    const struct conditional *conditional = as_conditional(law);
    return conditional && !conditional->truncated ? conditional->family.written : law;
}

struct law *conditional_truncated(const struct law_request *request, const struct law *base,
                                  const struct formula *const range[2], struct error *error)
{
    const struct conditional *wide = as_conditional(base);
    const struct law *written = wide->family.written;
    struct formula_graph *graph = request->scope->graph;
    const struct formula *ends[2] = {
        law_narrower_end(graph, VARIATE_LOWER, wide->range.formulas[0], range[0], error),
        law_narrower_end(graph, VARIATE_UPPER, wide->range.formulas[1], range[1], error)};
    struct formula_kernel kernel;
    struct conditional *own = NULL;
    if (wide->call)
        own = build_plugin(request, written, wide->call, ends, error);
    else if (ends[0] && ends[1] && find_kernel(request, written, ends, &kernel, error))
        own = build(written, &kernel, ends, request, error);
    if (!own)
        return NULL;
    own->truncated = true;
    own->law.slow_quantile = true;
    own->law.slots.log_likelihood = NULL;
    own->law.slots.smooth_log_density = NULL;
    return &own->law;
}
