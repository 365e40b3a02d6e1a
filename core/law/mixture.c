/* Reads the call. mixture_slots.c evaluates it. */
#include "law/mixture.h"

#include "formula/logarithm.h"
#include "law/builtin.h"
#include "law/smooth.h"
#include "law/tabled.h"

#include <strings.h>

static const struct law *for_drawing(const struct law *law, struct arena *arena,
                                     struct error *error)
{
    struct mixture *copy = arena_copy(arena, law, 1, sizeof *copy, error);
    const struct law **components =
        copy ? ARENA_NEW(arena, const struct law *, copy->count, error) : NULL;
    if (!components)
        return NULL;
    for (size_t k = 0; k < copy->count; k++) {
        components[k] = law_for_drawing(copy->components[k], arena, error);
        if (!components[k])
            return NULL;
    }
    copy->components = components;
    copy->law.slots = mixture_slots(copy);
    if (!law->element)
        return &copy->law;
    copy->law.element = law->element == law ? &copy->law : for_drawing(law->element, arena, error);
    return copy->law.element ? &copy->law : NULL;
}

static bool check_call(const struct syntax *call, struct error *error)
{
    if (call->count < 2)
        return error_input(error, call->where,
                           "mixture needs weights and laws, as in mixture([3, 7], normal(0, 1), "
                           "normal(5, 1))");
    for (size_t i = 0; i < call->count; i++) {
        const struct syntax *argument = &call->children[i];
        if (argument->label && (i > 0 || strcasecmp(argument->label, "weights") != 0))
            return error_input(error, argument->where,
                               "mixture takes its weights, then laws without names, not '%s'",
                               argument->label);
    }
    return true;
}

static const struct law *normalise(const struct law *law, struct arena *arena, struct error *error)
{
    if (law->normalised || !law->slots.log_density)
        return law;
    if (law_can_table(law))
        return law_table(law, arena, error);
    error_set(error, ERROR_INPUT, law->where,
              "a mixture's laws must be normalised, and this %s cannot be since it %s; write the "
              "whole mixture as one pdf",
              law->name, law->elementwise ? "depends on another random variable" : "is joint");
    return NULL;
}

/* A scalar law beside a vector is built again, at the vector's size. */
static bool build_components(struct mixture *mixture, const struct law_request *request,
                             const struct syntax *calls, struct error *error)
{
    struct law_request sized = *request;
    for (size_t k = 0; k < mixture->count; k++) {
        const struct law *law = mixture->components[k] = law_build(&sized, &calls[k], error);
        if (!law || !law_agree_on_size(&sized.size, law->shape, law->where, law->name, error))
            return false;
    }
    for (size_t k = 0; k < mixture->count; k++) {
        const struct law *law = mixture->components[k];
        if (sized.size > 0 && law->shape.rank == 0)
            law = law_build(&sized, &calls[k], error);
        mixture->components[k] = law ? normalise(law, request->arena, error) : NULL;
        if (!mixture->components[k])
            return false;
    }
    return true;
}

static bool take_in_components(struct mixture *mixture, struct arena *arena, struct error *error)
{
    struct law *law = &mixture->law;
    law->constraint = mixture->components[0]->constraint;
    law->elementwise = true;
    law->normalised = true;
    law->spike_free = true;
    law->circular = true;
    for (size_t k = 0; k < mixture->count; k++) {
        const struct law *component = mixture->components[k];
        law->constraint = component->constraint == law->constraint ? law->constraint : LAW_INTERVAL;
        law->elementwise = law->elementwise && component->elementwise;
        law->spike_free = law->spike_free && component->spike_free;
        law->circular = law->circular && component->circular;
        if (!law_add_part(law, component, arena, error))
            return false;
    }
    return true;
}

/* log w - log(sum(w)), which is NaN if the weights are refused. */
static bool add_log_shares(struct mixture *mixture, const struct law_request *request,
                           const struct formula *weights, struct error *error)
{
    struct formula_graph *graph = request->scope->graph;
    bool gains = false;
    const struct formula *logs = formula_log_parameter(graph, weights, false, &gains, error);
    if (!logs || !gains)
        return logs != NULL;
    const struct formula *total =
        formula_unary(graph, "sum", formula_unary(graph, "exp", logs, error), error);
    const struct formula *shares =
        formula_binary(graph, logs, "-", formula_logarithm(graph, total, error), error);
    return shares &&
           law_add_argument(&mixture->law, shares, &mixture->log_shares, request->arena, error) &&
           formula_list_add(&mixture->law.whole_arguments, shares, request->arena, error);
}

static bool take_in_weights(struct mixture *mixture, const struct law_request *request,
                            const struct syntax *syntax, struct error *error)
{
    const struct formula *weights = formula_lower(request->scope, syntax, error);
    if (!weights)
        return false;
    struct shape shape = formula_shape(weights);
    if (shape.rank > 1 || shape.rows != mixture->count)
        return error_input(error, syntax->where,
                           "mixture needs a list of weights, one for each of its %zu laws, not %s",
                           mixture->count, shape_describe(shape).text);
    if (!law_add_argument(&mixture->law, weights, &mixture->weights, request->arena, error))
        return false;
    if (formula_values(weights))
        return mixture_check_weights(mixture, formula_values(weights), 1, ERROR_INPUT, error);
    return formula_list_add(&mixture->law.whole_arguments, weights, request->arena, error) &&
           (!request->for_density || add_log_shares(mixture, request, weights, error));
}

static const struct formula *smooth_log_shares(struct law_node node, struct error *error)
{
    const struct mixture *mixture = (const struct mixture *)node.law;
    struct formula_graph *graph = node.graph;
    if (mixture->log_shares.width > 0)
        return node.arguments.items[mixture->log_shares.index];
    const struct formula *weights =
        mixture->weights.values
            ? formula_constant(graph, shape_vector(mixture->count), mixture->weights.values, error)
            : node.arguments.items[mixture->weights.index];
    const struct formula *total = formula_unary(graph, "sum", weights, error);
    return formula_binary(graph, formula_unary(graph, "log", weights, error), "-",
                          formula_unary(graph, "log", total, error), error);
}

static const struct formula *smooth_log_density(struct law_node node, const struct formula *x,
                                                struct error *error)
{
    const struct mixture *mixture = (const struct mixture *)node.law;
    struct formula_graph *graph = node.graph;
    const struct formula *log_shares = smooth_log_shares(node, error);
    const struct formula *sum = NULL;
    for (size_t k = 0, first = 0; k < mixture->count; k++) {
        const struct law *component = mixture->components[k];
        const struct formula *terms =
            law_node_smooth_anywhere(law_node_part(node, component, first), x, error);
        first += component->arguments.count;
        if (!node.law->elementwise)
            terms = formula_unary(graph, "sum", terms, error);
        terms =
            formula_binary(graph, terms, "+",
                           formula_slice(graph, NULL, log_shares, k, SHAPE_SCALAR, error), error);
        if (!(sum = sum ? formula_log_sum(graph, sum, terms, error) : terms))
            return NULL;
    }
    return sum;
}

static const struct formula *smooth_end(struct law_node node, enum variate_tail end,
                                        struct error *error)
{
    const struct mixture *mixture = (const struct mixture *)node.law;
    const struct formula *widest = NULL;
    for (size_t k = 0, first = 0; k < mixture->count; k++) {
        struct law_node component = law_node_part(node, mixture->components[k], first);
        first += component.arguments.count;
        if (mixture->weights.values && mixture->weights.values[k] == 0)
            continue;
        const struct formula *own = law_node_smooth_end(component, end, error);
        widest = widest ? formula_binary(node.graph, widest, end == VARIATE_LOWER ? "min" : "max",
                                         own, error)
                        : own;
        if (!widest)
            return NULL;
    }
    return widest;
}

struct law *mixture_build(const struct law_request *request, const struct law_builtin *builtin,
                          const struct syntax *call, struct error *error)
{
    (void)builtin;
    struct arena *arena = request->arena;
    struct mixture *mixture = ARENA_NEW(arena, struct mixture, 1, error);
    if (!mixture || !check_call(call, error))
        return NULL;
    mixture->count = call->count - 1;
    mixture->components = ARENA_NEW(arena, const struct law *, mixture->count, error);
    if (!mixture->components || !build_components(mixture, request, call->children + 1, error))
        return NULL;

    mixture->law = law_blank(request, call, mixture->components[0]->shape);
    if (!take_in_components(mixture, arena, error) ||
        !take_in_weights(mixture, request, &call->children[0], error))
        return NULL;
    mixture->weighs_angles = request->for_data && mixture->law.has_angle;
    mixture->law.slots = mixture_slots(mixture);
    mixture->law.slots.for_drawing = for_drawing;
    mixture->law.slots.smooth_end = smooth_end;
    /* Beside angles, a law on an interval takes each datum in a turn of its own. */
    if (!mixture->weighs_angles || mixture->law.circular)
        mixture->law.slots.smooth_log_density = smooth_log_density;
    return &mixture->law;
}
