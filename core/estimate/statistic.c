/* The calls that name statistics: their arguments, and what each adds to the estimands. */
#include "estimate/statistic.h"
#include "base/limits.h"
#include "base/number.h"

#include <string.h>
#include <strings.h>

/* A call's own arguments, and then its `given`. */
enum { MOST_ARGUMENTS = 3, ARGUMENT_GIVEN = MOST_ARGUMENTS, ARGUMENT_NONE };

struct call {
    struct estimands *estimands;
    const struct syntax *syntax;
    const struct call_form *form;
    const struct formula *cut;     /* or NULL */
    const struct formula *f;       /* with the cut applied */
    const struct formula *covered; /* the same without it, unless the call has a `given` */
    bool branches;
    const struct syntax *second, *third; /* NULL if they are left out */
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

static bool are_equal(size_t count, const double *a, const double *b)
{
    return a == b || memcmp(a, b, count * sizeof(double)) == 0;
}

/* A formula that repeats a call must get the same input, or the parts of its error that batches
 * do not carry would count as independent. Looking only so far back keeps long formulas linear. */
static const struct formula *find_repeat(const struct estimands *estimands,
                                         struct statistic statistic, struct shape shape)
{
    enum { LOOK_BACK = 64 };
    for (size_t back = 1; back <= estimands->inputs.count && back <= LOOK_BACK; back++) {
        const struct statistic *old = &estimands->statistics[estimands->statistic_count - back];
        const struct formula *input = estimands->inputs.items[estimands->inputs.count - back];
        if (old->kind == statistic.kind && old->outputs == statistic.outputs &&
            old->sources[0] == statistic.sources[0] && old->sources[1] == statistic.sources[1] &&
            old->has_weight == statistic.has_weight && shape_equal(formula_shape(input), shape) &&
            are_equal(statistic.outputs, old->levels, statistic.levels) &&
            are_equal(statistic.elements + 1, old->edges, statistic.edges))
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
    if (shape_width(shape) > LIMIT_DRAW_VALUES) {
        error_input(error, call->syntax->where, "%s would give %zu numbers; the most is %d",
                    call->form->name, shape_width(shape), LIMIT_DRAW_VALUES);
        return NULL;
    }
    statistic.branches = call->branches;
    statistic.elements = shape_width(shape) / statistic.outputs;
    if (!statistic_source(estimands, call->f, call->cut, &statistic.sources[0], error) ||
        !statistic_source(estimands, g, call->cut, &statistic.sources[1], error))
        return NULL;
    const struct formula *repeat = find_repeat(estimands, statistic, shape);
    if (repeat)
        return repeat;
    const struct formula *input =
        formula_input(estimands->graph, call->form->name, estimands->statistic_count, shape, error);
    bool added = input && statistic_add(estimands, statistic, error) &&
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

/* Neither a statistic nor an estimate is known while drawing. */
static bool check_drawn(const struct estimands *estimands, const struct syntax *syntax,
                        struct error *error)
{
    const struct formula_scope *scope = estimands->model.scope;
    struct error unused;
    if (syntax->kind == SYNTAX_CALL && find_form(syntax->name))
        return error_input(error, syntax->where,
                           "%s(...) cannot be nested inside another statistic, since it is not "
                           "known while drawing; combine them outside, as in mean(x^2) - mean(x)^2",
                           syntax->name);
    if (syntax->kind == SYNTAX_NAME && estimands_definition(estimands, syntax->name) &&
        !formula_lower(scope, syntax, &unused))
        return error_input(error, syntax->where,
                           "%s is an estimate, which is not known while drawing; name it only "
                           "outside any statistic",
                           syntax->name);
    for (size_t i = 0; i < syntax->count; i++)
        if (!check_drawn(estimands, &syntax->children[i], error))
            return false;
    return true;
}

static const struct formula *lower_drawn(const struct estimands *estimands,
                                         const struct syntax *syntax, struct error *error)
{
    const struct formula *formula = formula_lower(estimands->model.scope, syntax, error);
    if (!formula)
        check_drawn(estimands, syntax, error);
    return formula;
}

static bool is_indicator(const struct estimands *estimands, const struct syntax *syntax)
{
    if (syntax->kind == SYNTAX_INDEX || syntax->kind == SYNTAX_SLICE)
        return is_indicator(estimands, syntax->children);
    struct error unused;
    const struct formula *named =
        syntax->kind == SYNTAX_NAME ? formula_lower(estimands->model.scope, syntax, &unused) : NULL;
    for (size_t i = 0; i < estimands->indicators.count; i++)
        if (estimands->indicators.items[i] == named)
            return true;
    return false;
}

/* Where a condition is wanted, an indicator b means b == 1. */
static const struct formula *lower_as_condition(const struct estimands *estimands,
                                                const struct syntax *syntax, struct error *error)
{
    struct formula_graph *graph = estimands->source_graph;
    const struct formula *formula = lower_drawn(estimands, syntax, error);
    return formula && is_indicator(estimands, syntax)
               ? formula_binary(graph, formula, "==", formula_number(graph, 1, error), error)
               : formula;
}

const struct formula *statistic_lower_condition(const struct estimands *estimands,
                                                const struct syntax *condition, const char *what,
                                                struct error *error)
{
    const struct formula *formula = lower_as_condition(estimands, condition, error);
    if (!formula || formula_is_condition(formula))
        return formula;
    error_input(error, condition->where, "'%s' needs a condition, such as x > 3 or x == 1", what);
    return NULL;
}

static const struct formula *lower_argument(const struct call *call, const struct syntax *argument,
                                            struct error *error)
{
    bool wants_condition = call->form->lower == lower_probability;
    return (wants_condition ? lower_as_condition : lower_drawn)(call->estimands, argument, error);
}

static const struct formula *lower_source(const struct call *call, const struct syntax *argument,
                                          struct error *error)
{
    return statistic_cut(call->estimands, lower_argument(call, argument, error), call->cut, error);
}

static const struct formula *lower_pair(const struct call *call, struct error *error)
{
    const struct formula *g = lower_source(call, call->second, error);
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

static const struct formula *lower_interval(const struct call *call, struct error *error);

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
    statistic.covered = call->form->lower == lower_interval ? call->covered : NULL;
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

static bool check_edges(const struct call *call, const struct formula *edges, struct error *error)
{
    struct shape shape = formula_shape(edges);
    const double *values = formula_values(edges);
    if (!values || shape.rank != 1 || shape.rows < 2)
        return error_input(error, call->second->where,
                           "edges must be a constant list of two or more numbers; for 50 bins, "
                           "write %s",
                           call->form->example);
    for (size_t i = 1; i < shape.rows; i++)
        if (!(values[i] > values[i - 1]))
            return error_input(error, call->second->where,
                               "edges must rise, but edge %zu is %s, after %s", i + 1,
                               number_format(values[i]).text, number_format(values[i - 1]).text);
    return true;
}

/* Aiming at each of a thousand bins would cost more than the run. */
static bool add_guide(const struct call *call, const struct formula *weight, size_t bins,
                      struct statistic *statistic, struct error *error)
{
    enum { MOST_GROUPS = 8 };
    struct estimands *estimands = call->estimands;
    struct formula_graph *graph = estimands->source_graph;
    size_t groups = bins < MOST_GROUPS ? bins : MOST_GROUPS;
    double *edges = ARENA_NEW(estimands->arena, double, groups + 1, error);
    if (!edges)
        return false;
    for (size_t i = 0; i <= groups; i++)
        edges[i] = statistic->edges[i * bins / groups];
    const struct formula *lows = formula_constant(graph, shape_vector(groups), edges, error);
    const struct formula *highs = formula_constant(graph, shape_vector(groups), edges + 1, error);
    const struct formula *guide =
        formula_binary(graph, formula_binary(graph, call->f, ">=", lows, error), "and",
                       formula_binary(graph, call->f, "<", highs, error), error);
    if (call->cut)
        guide = formula_binary(graph, call->cut, "and", guide, error);
    if (statistic->has_weight)
        guide = guide ? statistic_cut(estimands, weight, guide, error) : NULL;
    return statistic_source(estimands, guide, NULL, &statistic->guide, error);
}

static const struct formula *lower_histogram(const struct call *call, struct error *error)
{
    const struct formula *edges = lower_argument(call, call->second, error);
    if (!edges || !check_edges(call, edges, error))
        return NULL;
    const struct formula *weight = call->third ? lower_source(call, call->third, error) : call->f;
    if (!weight)
        return NULL;
    struct shape shape = formula_shape(formula_shape(call->f).rank > 0 ? call->f : weight);
    if (shape.rank > 0) {
        error_input(error, call->syntax->where,
                    "histogram takes one number from each draw, not %s; ask for an element at a "
                    "time, such as v[1]",
                    shape_describe(shape).text);
        return NULL;
    }
    struct statistic statistic = {STATISTIC_HISTOGRAM, .outputs = 1, .edges = formula_values(edges),
                                  .has_weight = call->third != NULL};
    size_t bins = formula_shape(edges).rows - 1;
    if (call->estimands->has_guides && !add_guide(call, weight, bins, &statistic, error))
        return NULL;
    return add_input(call, statistic, weight, shape_vector(bins), error);
}

/* A cut only narrows an integral's region: nothing is divided by its chance. */
static const struct formula *lower_integral(const struct call *call, struct error *error)
{
    const struct estimate_model *model = &call->estimands->model;
    struct formula_graph *graph = call->estimands->graph;
    struct estimate_integrand integrand = {0};
    if (!model->integrand(model->context, call->syntax, call->f, call->second, &integrand, error))
        return NULL;
    struct call part = *call;
    part.cut = NULL;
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

static bool check_index(const struct call *call, struct error *error)
{
    const char *name = call->form->name;
    struct position where = call->syntax->where;
    if (!call->estimands->model.mix)
        return error_input(error, where,
                           "%s draws each input again by itself, which this method cannot; use "
                           "'method: sobol', latin_hypercube or monte_carlo",
                           name);
    if (call->cut)
        return error_input(error, where,
                           "%s needs independent inputs, and '%s' makes them depend on each other; "
                           "to limit an input's range, give it a truncated(...) law",
                           name, call->estimands->where ? "where" : "given");
    return formula_shape(call->f).rank == 0 ||
           error_input(error, where,
                       "%s takes one number from each draw, not %s; ask for an element at a time, "
                       "such as v[1]",
                       name, shape_describe(formula_shape(call->f)).text);
}

static const struct formula *add_index(const struct call *call, bool is_total, struct error *error)
{
    struct estimands *estimands = call->estimands;
    const struct estimate_model *model = &estimands->model;
    struct estimate_mixes mixes;
    if (!check_index(call, error) ||
        !model->mix(model->context, call->syntax, call->f, call->second, &mixes, error))
        return NULL;
    estimands->has_indices = true;
    size_t count = mixes.mixes.count;
    bool *is_exact = ARENA_NEW(estimands->arena, bool, count, error);
    if (!is_exact)
        return NULL;
    for (size_t i = 0; i < count; i++)
        is_exact[i] = mixes.mixes.items[i] == call->f || mixes.mixes.items[i] == mixes.twin;
    struct statistic statistic = {STATISTIC_INDEX, .outputs = 1,
                                  .index = {is_total, mixes.inputs, is_exact, .f = call->f}};
    struct sensitivity_terms terms =
        sensitivity_terms(estimands->source_graph, statistic.index, &mixes, error);
    struct call part = *call;
    part.f = terms.part;
    return add_input(&part, statistic, terms.whole,
                     mixes.inputs ? shape_vector(count) : SHAPE_SCALAR, error);
}

static const struct formula *lower_first_index(const struct call *call, struct error *error)
{
    return add_index(call, false, error);
}

static const struct formula *lower_total_index(const struct call *call, struct error *error)
{
    return add_index(call, true, error);
}

static const struct call_form forms[] = {
    {"mean", {"f"}, 1, STATISTIC_MEAN, lower_moment, "mean(x)"},
    {"probability", {"condition"}, 1, STATISTIC_MEAN, lower_probability, "probability(x > 3)"},
    {"variance", {"f"}, 1, STATISTIC_COVARIANCE, lower_moment, "variance(x)"},
    {"sd", {"f"}, 1, STATISTIC_SD, lower_moment, "sd(x)"},
    {"skewness", {"f"}, 1, STATISTIC_SKEWNESS, lower_moment, "skewness(x)"},
    {"kurtosis", {"f"}, 1, STATISTIC_KURTOSIS, lower_moment, "kurtosis(x)"},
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
    {"shortfall", {"f", "p"}, 2, STATISTIC_SHORTFALL, lower_quantile, "shortfall(x, 0.99)"},
    {"histogram",
     {"f", "edges", "weight"},
     2,
     STATISTIC_HISTOGRAM,
     lower_histogram,
     "histogram(x, linspace(0, 10, 51))"},
    {"interval", {"f", "level"}, 2, STATISTIC_QUANTILE, lower_interval, "interval(x, 0.95)"},
    {"shortest_interval",
     {"f", "level"},
     2,
     STATISTIC_SHORTEST,
     lower_interval,
     "shortest_interval(x, 0.95)"},
    {"sensitivity",
     {"f", "of"},
     1,
     STATISTIC_INDEX,
     lower_first_index,
     "sensitivity(y) or sensitivity(y, of=[a, b])"},
    {"total_sensitivity",
     {"f", "of"},
     1,
     STATISTIC_INDEX,
     lower_total_index,
     "total_sensitivity(y) or total_sensitivity(y, of=[a, b])"},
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

static size_t parameter_of(const struct call_form *form, const struct syntax *argument,
                           size_t position)
{
    for (size_t i = 0; i < MOST_ARGUMENTS && form->parameters[i]; i++)
        if (argument->label ? strcasecmp(argument->label, form->parameters[i]) == 0 : i == position)
            return i;
    bool given = argument->label && strcasecmp(argument->label, "given") == 0;
    return given ? ARGUMENT_GIVEN : ARGUMENT_NONE;
}

static bool match_arguments(const struct call_form *form, const struct syntax *call,
                            const struct syntax **arguments, struct error *error)
{
    for (size_t i = 0; i < call->count; i++) {
        const struct syntax *argument = &call->children[i];
        size_t parameter = parameter_of(form, argument, i);
        if (parameter != ARGUMENT_NONE && !arguments[parameter])
            arguments[parameter] = argument;
        else if (argument->label && parameter == ARGUMENT_NONE && !arguments[0] &&
                 form->lower == lower_probability)
            return error_input(error, argument->where, "to compare, write '%s == ...', not '='",
                               argument->label);
        else if (argument->label && parameter == ARGUMENT_NONE)
            return error_input(
                error, argument->where,
                "%s has no argument named '%s'; write it as in %s, and any condition as given=...",
                form->name, argument->label, form->example);
        else
            return error_input(
                error, argument->where,
                "%s has too many arguments; write it as in %s, and any condition as given=...",
                form->name, form->example);
    }
    for (size_t i = 0; i < form->required; i++)
        if (!arguments[i])
            return error_input(error, call->where, "%s lacks its argument '%s'; write it as in %s",
                               form->name, form->parameters[i], form->example);
    return true;
}

static bool lower_cut(struct call *call, const struct syntax *given, struct error *error)
{
    const struct estimands *estimands = call->estimands;
    call->cut = estimands->where;
    if (!given)
        return true;
    const struct formula *own = statistic_lower_condition(estimands, given, "given", error);
    call->cut =
        call->cut ? formula_binary(estimands->source_graph, call->cut, "and", own, error) : own;
    return call->cut != NULL;
}

bool statistic_lower_call(struct estimands *estimands, const struct syntax *syntax,
                          const struct formula **found, struct error *error)
{
    struct call call = {.estimands = estimands, .syntax = syntax, .form = find_form(syntax->name)};
    if (!call.form)
        return true;
    const struct syntax *arguments[ARGUMENT_NONE] = {0};
    if (!match_arguments(call.form, syntax, arguments, error) ||
        !lower_cut(&call, arguments[ARGUMENT_GIVEN], error))
        return false;
    call.second = arguments[1];
    call.third = arguments[2];
    const struct formula *f = arguments[0] ? lower_argument(&call, arguments[0], error) : NULL;
    call.covered = arguments[ARGUMENT_GIVEN] ? NULL : f;
    call.branches = f && formula_has_branch(f);
    call.f = statistic_cut(estimands, f, call.cut, error);
    *found = call.f ? call.form->lower(&call, error) : NULL;
    return *found != NULL || error_locate(error, syntax->where);
}
