#include "estimate/result.h"
#include "estimate/statistic.h"
#include "formula/noise.h"
#include "formula/structure.h"
#include "law/function.h"

#include <stdio.h>
#include <string.h>

struct estimands *estimands_new(const struct estimate_model *model, struct arena *arena,
                                struct error *error)
{
    struct estimands *estimands = ARENA_NEW(arena, struct estimands, 1, error);
    if (!estimands)
        return NULL;
    estimands->arena = arena;
    estimands->model = *model;
    estimands->source_graph = model->scope->graph;
    return estimands;
}

bool estimands_allow_indicator(struct estimands *estimands, const struct formula *variable,
                               struct error *error)
{
    return formula_list_add(&estimands->indicators, variable, estimands->arena, error);
}

void estimands_ask_for_guides(struct estimands *estimands)
{
    estimands->has_guides = true;
}

struct formula_list estimands_sources(const struct estimands *estimands)
{
    return estimands->sources;
}

size_t estimands_width(const struct estimands *estimands)
{
    return formula_list_width(estimands->sources);
}

bool estimands_find_interval(const struct estimands *estimands, const struct formula *formula,
                             double *level, size_t *first)
{
    *first = 0;
    for (size_t i = 0; i < estimands->estimate_count; i++) {
        const struct estimand *estimand = &estimands->estimates[i];
        const struct statistic *own =
            estimand->program ? NULL : &estimands->statistics[estimand->first_statistic];
        if (own && own->covered == formula) {
            *level =
                own->kind == STATISTIC_SHORTEST ? own->levels[0] : own->levels[1] - own->levels[0];
            return true;
        }
        *first += shape_width(estimand->shape);
    }
    return false;
}

struct estimate_source *estimands_facts(struct estimands *estimands, struct error *error)
{
    if (!estimands->facts)
        estimands->facts =
            ARENA_NEW(estimands->arena, struct estimate_source, estimands->sources.count, error);
    return estimands->facts;
}

/* The addresses of a source and its cut, as a name. */
struct address {
    char text[2 * (2 * sizeof(void *) + 3)];
};

static struct address address_of(const struct formula *source, const struct formula *cut)
{
    struct address address;
    snprintf(address.text, sizeof address.text, "%p %p", (const void *)source, (const void *)cut);
    return address;
}

bool estimands_has_source(const struct estimands *estimands, const struct formula *formula)
{
    size_t number = 0;
    return names_find(&estimands->source_numbers, address_of(formula, NULL).text, &number);
}

const struct formula *statistic_cut(const struct estimands *estimands, const struct formula *f,
                                    const struct formula *cut, struct error *error)
{
    struct formula_graph *graph = estimands->source_graph;
    return cut ? formula_if(graph, cut, f, formula_number(graph, 0, error), error) : f;
}

bool statistic_source(struct estimands *estimands, const struct formula *source,
                      const struct formula *cut, size_t *number, struct error *error)
{
    struct arena *arena = estimands->arena;
    size_t condition = SOURCE_NONE;
    if (!source || (cut && !statistic_source(estimands, cut, NULL, &condition, error)))
        return false;
    const char *address = arena_format(arena, error, "%s", address_of(source, cut).text);
    if (!address)
        return false;
    if (names_find(&estimands->source_numbers, address, number))
        return true;
    *number = estimands->sources.count;
    estimands->cuts = arena_grow(arena, estimands->cuts, *number, sizeof condition, error);
    if (!estimands->cuts)
        return false;
    estimands->cuts[*number] = condition;
    return names_put(&estimands->source_numbers, address, *number, arena, error) &&
           formula_list_add(&estimands->sources, source, arena, error);
}

bool statistic_add(struct estimands *estimands, struct statistic statistic, struct error *error)
{
    struct statistic *statistics = arena_grow(estimands->arena, estimands->statistics,
                                              estimands->statistic_count, sizeof statistic, error);
    if (!statistics)
        return false;
    statistics[estimands->statistic_count++] = statistic;
    estimands->statistics = statistics;
    return true;
}

/* Adds a statistic of each element of one formula. */
static bool add_of(struct estimands *estimands, struct statistic statistic, const struct formula *f,
                   struct error *error)
{
    const struct formula *source = statistic_cut(estimands, f, estimands->where, error);
    if (!statistic_source(estimands, source, estimands->where, &statistic.sources[0], error))
        return false;
    statistic.sources[1] = statistic.sources[0];
    statistic.elements = shape_width(formula_shape(f));
    statistic.branches = formula_has_branch(f);
    return statistic_add(estimands, statistic, error);
}

bool estimands_cut(struct estimands *estimands, const struct syntax *condition, struct error *error)
{
    const struct formula *where = statistic_lower_condition(estimands, condition, "where", error);
    if (!where)
        return false;
    if (formula_shape(where).rank > 0)
        return error_input(error, condition->where,
                           "'where' keeps or drops a whole draw, so it cannot be %s; write "
                           "min(...) for all of its elements, or max(...) for any",
                           shape_describe(formula_shape(where)).text);
    bool added = add_of(estimands, (struct statistic){STATISTIC_MEAN, .outputs = 1}, where, error);
    estimands->where = where;
    return added;
}

size_t estimands_where(const struct estimands *estimands)
{
    return estimands->where ? estimands->statistics[STATISTIC_OF_EFFICIENCY].sources[0] : SIZE_MAX;
}

static bool append(struct estimand **list, size_t *count, struct estimand estimand,
                   struct arena *arena, struct error *error)
{
    struct estimand *longer = arena_grow(arena, *list, *count, sizeof estimand, error);
    if (!longer)
        return false;
    longer[(*count)++] = estimand;
    *list = longer;
    return true;
}

bool estimands_declare(struct estimands *estimands, const char *name, const struct syntax *formula,
                       struct error *error)
{
    size_t count = estimands->definition_numbers.count;
    estimands->definitions = arena_grow(estimands->arena, estimands->definitions, count,
                                        sizeof *estimands->definitions, error);
    if (!estimands->definitions)
        return false;
    estimands->definitions[count] = (struct definition){.syntax = formula};
    return names_put(&estimands->definition_numbers, name, count, estimands->arena, error);
}

struct definition *estimands_definition(const struct estimands *estimands, const char *name)
{
    size_t number = 0;
    bool found = names_find(&estimands->definition_numbers, name, &number);
    return found ? &estimands->definitions[number] : NULL;
}

static const struct formula *lower(struct estimands *estimands, const struct syntax *formula,
                                   struct error *error);

/* An estimate that is named stands written out, so its statistics join those of its user. */
static bool lower_estimate(void *context, const struct syntax *name, const struct formula **found,
                           struct error *error)
{
    /* Each level takes stack, and repeats the statistics below it. */
    enum { DEEPEST = 32 };
    struct estimands *estimands = context;
    struct definition *named = estimands_definition(estimands, name->name);
    if (!named)
        return true;
    if (named->open)
        return error_input(error, name->where,
                           "the estimate %s is defined by itself; for that of a variable, write a "
                           "statistic such as mean(%s)",
                           name->name, name->name);
    if (estimands->depth == DEEPEST)
        return error_input(error, name->where,
                           "estimates name each other more than %d deep; write this one out",
                           DEEPEST);
    if (!named->value || named->user != estimands->estimate_count) {
        named->open = true;
        estimands->depth++;
        *named = (struct definition){named->syntax, lower(estimands, named->syntax, error),
                                     estimands->estimate_count, false};
        estimands->depth--;
    }
    *found = named->value;
    return *found != NULL;
}

/* Outside a statistic, only constants and estimates have a value. */
static bool lower_name(void *context, const struct syntax *name, const struct formula **found,
                       struct error *error)
{
    struct estimands *estimands = context;
    const struct formula_scope *scope = estimands->model.scope;
    const struct formula *meaning = NULL;
    if (!scope->name(scope->context, name, &meaning, error))
        return false;
    if (!meaning)
        return true;
    if (formula_values(meaning)) {
        *found = formula_constant(estimands->graph, formula_shape(meaning), formula_values(meaning),
                                  error);
        return *found != NULL;
    }
    const struct definition *namesake = estimands_definition(estimands, name->name);
    if (namesake && !namesake->open)
        return lower_estimate(context, name, found, error);
    error_input(error, name->where,
                "'%s' differs from draw to draw, so an estimate needs a statistic of it: "
                "write mean(%s), median(%s) or probability(...)",
                name->name, name->name, name->name);
    if (estimands->has_indices)
        error_append(error, "; for its index, write sensitivity(f, of=%s)", name->name);
    return false;
}

static void suggest(void *context, const struct syntax *unknown, struct suggestion *suggestion)
{
    const struct estimands *estimands = context;
    const struct formula_scope *scope = estimands->model.scope;
    if (unknown->kind == SYNTAX_CALL) {
        statistic_suggest(suggestion);
        return;
    }
    if (scope->suggest)
        scope->suggest(scope->context, unknown, suggestion);
    for (size_t i = 0; i < estimands->estimate_count; i++)
        suggest_offer(suggestion, estimands->estimates[i].name);
}

static struct formula_scope scope_of(struct estimands *estimands);

static bool lower_call(void *context, const struct syntax *call, const struct formula **found,
                       struct error *error)
{
    struct estimands *estimands = context;
    struct formula_scope scope = scope_of(estimands);
    return statistic_lower_call(estimands, call, found, error) &&
           law_lower_function(&scope, call, found, estimands->arena, error);
}

static struct formula_scope scope_of(struct estimands *estimands)
{
    return (struct formula_scope){
        .graph = estimands->graph,
        .plugins = estimands->model.scope->plugins,
        .context = estimands,
        .name = lower_name,
        .last_name = lower_estimate,
        .call = lower_call,
        .suggest = suggest,
    };
}

static const struct formula *lower(struct estimands *estimands, const struct syntax *formula,
                                   struct error *error)
{
    struct formula_scope scope = scope_of(estimands);
    formula_bar_noise(scope.graph, "a formula of statistics");
    return formula_lower(&scope, formula, error);
}

static bool compile(struct estimands *estimands, const struct formula *value,
                    struct estimand *estimand, struct error *error)
{
    if (estimand->statistic_count == 1 && estimands->inputs.items[0] == value)
        return true;
    for (size_t i = 0; i < estimand->statistic_count; i++)
        estimands->statistics[estimand->first_statistic + i].in_formula = true;
    estimand->program = formula_compile(estimands->inputs, (struct formula_list){1, &value},
                                        estimands->arena, error);
    return estimand->program != NULL;
}

/* Whether each element of the value is made from the same element of these indices, and no other,
 * and any names that it has so far are theirs. */
static bool follows(const struct estimand *estimand, struct formula_owners owners,
                    const struct statistic *indices)
{
    bool same = owners.elements && shape_equal(estimand->shape, shape_vector(indices->elements));
    for (size_t i = 0; same && i < indices->elements; i++)
        same = owners.elements[i] == (int32_t)i &&
               (!estimand->inputs || strcmp(estimand->inputs[i], indices->index.inputs[i]) == 0);
    return same;
}

/* A formula such as total - first keeps the inputs' names. */
static bool name_inputs(const struct estimands *estimands, const struct formula *value,
                        struct estimand *estimand, struct error *error)
{
    for (size_t i = 0; i < estimand->statistic_count; i++) {
        const struct statistic *own = &estimands->statistics[estimand->first_statistic + i];
        struct formula_owners owners;
        if (!own->index.inputs)
            continue;
        if (!formula_find_owners(value, estimands->inputs.items[i], &owners, estimands->arena,
                                 error))
            return false;
        estimand->inputs = follows(estimand, owners, own) ? own->index.inputs : NULL;
        if (!estimand->inputs)
            break;
    }
    return true;
}

static bool is_variance_of(const struct estimands *estimands, size_t number,
                           const struct formula *f)
{
    const struct statistic *own = &estimands->statistics[number];
    return own->kind == STATISTIC_COVARIANCE && own->sources[0] == own->sources[1] &&
           estimands->sources.items[own->sources[0]] == f &&
           estimands->cuts[own->sources[0]] == SOURCE_NONE;
}

/* These come after the estimand's own statistics, which must stand together. */
static bool add_variances(struct estimands *estimands, const struct estimand *estimand,
                          struct error *error)
{
    static const struct statistic variance = {STATISTIC_COVARIANCE, .outputs = 1};
    for (size_t i = 0; i < estimand->statistic_count; i++) {
        struct statistic_index *index = &estimands->statistics[estimand->first_statistic + i].index;
        while (index->f && index->variance < estimands->statistic_count &&
               !is_variance_of(estimands, index->variance, index->f))
            index->variance++;
        if (index->variance == estimands->statistic_count &&
            !add_of(estimands, variance, index->f, error))
            return false;
    }
    return true;
}

bool estimands_add(struct estimands *estimands, const char *name, const struct syntax *formula,
                   struct error *error)
{
    if (!estimands->graph)
        estimands->graph = formula_graph_new(estimands->arena, error);
    if (!estimands->graph)
        return false;
    struct estimand estimand = {.name = name, .first_statistic = estimands->statistic_count};
    estimands->inputs = (struct formula_list){0};
    struct definition undeclared;
    struct definition *own = estimands_definition(estimands, name);
    own = own ? own : &undeclared;
    own->open = true;
    const struct formula *value = lower(estimands, formula, error);
    own->open = false;
    if (!value)
        return false;
    estimand.shape = formula_shape(value);
    estimand.statistic_count = estimands->inputs.count;
    return compile(estimands, value, &estimand, error) &&
           name_inputs(estimands, value, &estimand, error) &&
           add_variances(estimands, &estimand, error) &&
           append(&estimands->estimates, &estimands->estimate_count, estimand, estimands->arena,
                  error);
}

bool estimands_add_summary(struct estimands *estimands, const char *name,
                           const struct formula *variable, struct error *error)
{
    static const struct statistic parts[] = {
        [SUMMARY_MEAN] = {.kind = STATISTIC_MEAN, .outputs = 1},
        [SUMMARY_SD] = {.kind = STATISTIC_SD, .outputs = 1},
        [SUMMARY_QUANTILES] = {STATISTIC_QUANTILE, .outputs = RESULT_QUANTILES,
                               .levels = result_quantile_levels},
    };
    struct estimand summary = {name, formula_shape(variable), estimands->statistic_count,
                               .statistic_count = COUNT_OF(parts)};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (!add_of(estimands, parts[i], variable, error))
            return false;
    return append(&estimands->summaries, &estimands->summary_count, summary, estimands->arena,
                  error);
}
