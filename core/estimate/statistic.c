/* The calls that name statistics: their arguments, and what each adds to the estimands. */
#include "estimate/statistic.h"
#include "base/limits.h"
#include "base/number.h"

#include <string.h>
#include <strings.h>

enum { MOST_ARGUMENTS = 2 };

struct call {
    struct estimands *estimands;
    const struct syntax *syntax;
    const struct call_form *form;
    const struct formula *f;
    bool branches;
    const struct syntax *second; /* NULL if it is left out */
};

struct call_form {
    const char *name;
    const char *parameters[MOST_ARGUMENTS];
    size_t required;
    enum statistic_kind kind;
    const struct formula *(*lower)(const struct call *call, struct error *error);
    const char *example;
};

static const struct call_form *find_form(const char *name);

/* A formula that repeats a call must get the same input, or the parts of its error that batches
 * do not carry would count as independent. Looking only so far back keeps long formulas linear. */
static const struct formula *find_repeat(const struct call *call, struct statistic statistic,
                                         const struct formula *g, struct shape shape)
{
    enum { LOOK_BACK = 64 };
    const struct estimands *estimands = call->estimands;
    for (size_t back = 1; back <= estimands->inputs.count && back <= LOOK_BACK; back++) {
        const struct statistic *old = &estimands->statistics[estimands->statistic_count - back];
        const struct formula *input = estimands->inputs.items[estimands->inputs.count - back];
        if (old->kind == statistic.kind && old->outputs == statistic.outputs &&
            estimands->sources.items[old->sources[0]] == call->f &&
            estimands->sources.items[old->sources[1]] == g &&
            shape_equal(formula_shape(input), shape) &&
            (!statistic.levels ||
             memcmp(old->levels, statistic.levels, statistic.outputs * sizeof(double)) == 0))
            return input;
    }
    return NULL;
}

/* Makes a statistic, and the input that stands for its value in the estimate's formula. */
static const struct formula *add_input(const struct call *call, struct statistic statistic,
                                       const struct formula *g, struct shape shape,
                                       struct error *error)
{
    struct estimands *estimands = call->estimands;
    const struct formula *repeat = find_repeat(call, statistic, g, shape);
    if (repeat)
        return repeat;
    statistic.branches = call->branches;
    statistic.elements = shape_width(shape) / statistic.outputs;
    if (shape_width(shape) > LIMIT_DRAW_VALUES) {
        error_input(error, call->syntax->where, "%s would give %zu numbers; the most is %d",
                    call->form->name, shape_width(shape), LIMIT_DRAW_VALUES);
        return NULL;
    }
    const struct formula *input =
        formula_input(estimands->graph, call->form->name, estimands->statistic_count, shape, error);
    bool added = input && statistic_add(estimands, statistic, call->f, g, error) &&
                 formula_list_add(&estimands->inputs, input, estimands->arena, error);
    return added ? input : NULL;
}

static const struct formula *lower_moment(const struct call *call, struct error *error)
{
    struct statistic statistic = {.kind = call->form->kind, .outputs = 1};
    return add_input(call, statistic, call->f, formula_shape(call->f), error);
}

static const struct formula *lower_probability(const struct call *call, struct error *error)
{
    if (formula_is_condition(call->f))
        return lower_moment(call, error);
    error_input(error, call->syntax->children[0].where,
                "probability needs a condition, such as x > 3 or x == 1; for an average, write "
                "mean(...)");
    return NULL;
}

static bool refuse_statistic(const struct syntax *syntax, struct error *error)
{
    if (syntax->kind == SYNTAX_CALL && find_form(syntax->name))
        return error_input(error, syntax->where,
                           "%s(...) cannot be nested inside another statistic, since it is not "
                           "known while drawing; combine them outside, as in mean(x^2) - mean(x)^2",
                           syntax->name);
    for (size_t i = 0; i < syntax->count; i++)
        if (!refuse_statistic(&syntax->children[i], error))
            return false;
    return true;
}

static const struct formula *lower_argument(const struct call *call, const struct syntax *argument,
                                            struct error *error)
{
    if (!refuse_statistic(argument, error))
        return NULL;
    return formula_lower(call->estimands->model.scope, argument, error);
}

static const struct formula *lower_pair(const struct call *call, struct error *error)
{
    const struct formula *g = lower_argument(call, call->second, error);
    if (!g)
        return NULL;
    struct shape first = formula_shape(call->f);
    struct shape second = formula_shape(g);
    if (first.rank > 0 && second.rank > 0 && !shape_equal(first, second)) {
        error_input(error, call->syntax->where,
                    "%s pairs elements one by one, so it cannot take %s and %s", call->form->name,
                    shape_describe(first).text, shape_describe(second).text);
        return NULL;
    }
    struct statistic statistic = {.kind = call->form->kind, .outputs = 1};
    return add_input(call, statistic, g, first.rank > 0 ? first : second, error);
}

static bool check_levels(const struct call *call, const struct formula *levels, unsigned most_rank,
                         struct error *error)
{
    const char *name = call->form->parameters[1];
    const double *values = formula_values(levels);
    if (!values || formula_shape(levels).rank > most_rank)
        return error_input(error, call->second->where, "%s must be %s, as in %s", name,
                           most_rank > 0 ? "a constant number or list" : "one constant number",
                           call->form->example);
    for (size_t i = 0; i < shape_width(formula_shape(levels)); i++)
        if (!(values[i] > 0 && values[i] < 1))
            return error_input(error, call->second->where,
                               "%s must lie strictly between 0 and 1, as in %s, but is %s", name,
                               call->form->example, number_format(values[i]).text);
    return true;
}

/* Each element of f gives one number for each level, as a row if `listed`. */
static const struct formula *add_levels(const struct call *call, const double *levels, size_t count,
                                        bool listed, struct error *error)
{
    struct shape shape = formula_shape(call->f);
    if (listed && shape.rank == 2) {
        error_input(error, call->syntax->where,
                    "%s gives a list for each element, so it cannot take %s; ask for a row at a "
                    "time",
                    call->form->name, shape_describe(shape).text);
        return NULL;
    }
    if (listed)
        shape = shape.rank == 0 ? shape_vector(count) : shape_matrix(shape.rows, count);
    struct statistic statistic = {call->form->kind, .outputs = count};
    statistic.levels = arena_copy(call->estimands->arena, levels, count, sizeof *levels, error);
    return statistic.levels ? add_input(call, statistic, call->f, shape, error) : NULL;
}

static const struct formula *lower_median(const struct call *call, struct error *error)
{
    return add_levels(call, (const double[]){0.5}, 1, false, error);
}

static const struct formula *lower_quantile(const struct call *call, struct error *error)
{
    const struct formula *p = lower_argument(call, call->second, error);
    if (!p || !check_levels(call, p, 1, error))
        return NULL;
    struct shape shape = formula_shape(p);
    return add_levels(call, formula_values(p), shape.rows, shape.rank == 1, error);
}

static const struct formula *lower_interval(const struct call *call, struct error *error)
{
    const struct formula *level = lower_argument(call, call->second, error);
    if (!level || !check_levels(call, level, 0, error))
        return NULL;
    double coverage = formula_values(level)[0];
    if (call->form->kind == STATISTIC_SHORTEST)
        return add_levels(call, (const double[]){coverage, coverage}, 2, true, error);
    double tail = (1 - coverage) / 2;
    return add_levels(call, (const double[]){tail, 1 - tail}, 2, true, error);
}

static const struct formula *lower_integral(const struct call *call, struct error *error)
{
    const struct estimate_model *model = &call->estimands->model;
    struct formula_graph *graph = call->estimands->graph;
    struct estimate_integrand integrand = {0};
    if (!model->integrand(model->context, call->syntax, call->f, call->second, &integrand, error))
        return NULL;
    struct call part = *call;
    part.f = integrand.summand;
    const struct formula *integral = lower_moment(&part, error);
    for (size_t i = 0; integral && i < integrand.divisors.count; i++) {
        part.f = integrand.divisors.items[i];
        part.branches = false;
        const struct formula *divisor = lower_moment(&part, error);
        if (formula_shape(part.f).rank > 0)
            divisor = formula_unary(graph, "prod", divisor, error);
        integral = formula_binary(graph, integral, "/", divisor, error);
    }
    return integral;
}

static const struct call_form forms[] = {
    {"mean", {"f"}, 1, STATISTIC_MEAN, lower_moment, "mean(x)"},
    {"probability", {"condition"}, 1, STATISTIC_MEAN, lower_probability, "probability(x > 3)"},
    {"variance", {"f"}, 1, STATISTIC_COVARIANCE, lower_moment, "variance(x)"},
    {"sd", {"f"}, 1, STATISTIC_SD, lower_moment, "sd(x)"},
    {"covariance", {"f", "g"}, 2, STATISTIC_COVARIANCE, lower_pair, "covariance(x, y)"},
    {"correlation", {"f", "g"}, 2, STATISTIC_CORRELATION, lower_pair, "correlation(x, y)"},
    {"integral",
     {"f", "over"},
     1,
     STATISTIC_UNWEIGHTED_MEAN,
     lower_integral,
     "integral(x * y) or integral(x * y, over=[x, y])"},
    {"median", {"f"}, 1, STATISTIC_QUANTILE, lower_median, "median(x)"},
    {"quantile", {"f", "p"}, 2, STATISTIC_QUANTILE, lower_quantile, "quantile(x, 0.99)"},
    {"interval", {"f", "level"}, 2, STATISTIC_QUANTILE, lower_interval, "interval(x, 0.95)"},
    {"shortest_interval",
     {"f", "level"},
     2,
     STATISTIC_SHORTEST,
     lower_interval,
     "shortest_interval(x, 0.95)"},
};

static const struct call_form *find_form(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (strcasecmp(name, forms[i].name) == 0)
            return &forms[i];
    return NULL;
}

bool estimate_is_statistic(const char *name)
{
    return find_form(name) != NULL;
}

void statistic_suggest(struct suggestion *suggestion)
{
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        suggest_offer(suggestion, forms[i].name);
}

/* MOST_ARGUMENTS for an argument that fits no parameter. */
static size_t parameter_of(const struct call_form *form, const struct syntax *argument,
                           size_t position)
{
    for (size_t i = 0; i < MOST_ARGUMENTS && form->parameters[i]; i++)
        if (argument->label ? strcasecmp(argument->label, form->parameters[i]) == 0 : i == position)
            return i;
    return MOST_ARGUMENTS;
}

static bool match_arguments(const struct call_form *form, const struct syntax *call,
                            const struct syntax **arguments, struct error *error)
{
    for (size_t i = 0; i < call->count; i++) {
        const struct syntax *argument = &call->children[i];
        size_t parameter = parameter_of(form, argument, i);
        if (parameter < MOST_ARGUMENTS && !arguments[parameter])
            arguments[parameter] = argument;
        else if (argument->label && form->lower == lower_probability)
            return error_input(error, argument->where, "to compare, write '%s == ...', not '='",
                               argument->label);
        else if (argument->label && parameter == MOST_ARGUMENTS)
            return error_input(error, argument->where,
                               "%s has no argument named '%s'; write it as in %s", form->name,
                               argument->label, form->example);
        else
            return error_input(error, argument->where,
                               "%s has too many arguments; write it as in %s", form->name,
                               form->example);
    }
    for (size_t i = 0; i < form->required; i++)
        if (!arguments[i])
            return error_input(error, call->where, "%s lacks its argument '%s'; write it as in %s",
                               form->name, form->parameters[i], form->example);
    return true;
}

bool statistic_lower_call(void *estimands, const struct syntax *syntax,
                          const struct formula **found, struct error *error)
{
    struct call call = {.estimands = estimands, .syntax = syntax, .form = find_form(syntax->name)};
    if (!call.form)
        return true;
    const struct syntax *arguments[MOST_ARGUMENTS] = {0};
    if (!match_arguments(call.form, syntax, arguments, error))
        return false;
    call.second = arguments[1];
    call.f = arguments[0] ? lower_argument(&call, arguments[0], error) : NULL;
    call.branches = call.f && formula_has_branch(call.f);
    *found = call.f ? call.form->lower(&call, error) : NULL;
    return *found != NULL || error_locate(error, syntax->where);
}
