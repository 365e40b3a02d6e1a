#include "estimate/asked.h"
#include "estimate/result.h"
#include "simd/array.h"

#include <math.h>

struct estimate_questions *estimate_questions_new(const struct estimate_model *model,
                                                  struct arena *arena, struct error *error)
{
    struct estimate_questions *questions = ARENA_NEW(arena, struct estimate_questions, 1, error);
    if (!questions)
        return NULL;
    questions->arena = arena;
    questions->model = *model;
    questions->source_graph = model->scope->graph;
    return questions;
}

struct formula_list estimate_sources(const struct estimate_questions *questions)
{
    return questions->sources;
}

size_t estimate_width(const struct estimate_questions *questions)
{
    size_t width = 0;
    for (size_t i = 0; i < questions->sources.count; i++)
        width += shape_width(formula_shape(questions->sources.items[i]));
    return width;
}

double estimate_tail_of(const struct estimate_questions *questions, size_t source)
{
    double least = 1;
    double greatest = 0;
    for (size_t i = 0; i < questions->request_count; i++) {
        const struct request *request = &questions->requests[i];
        if (request->sources[0] != source && request->sources[1] != source)
            continue;
        if (request->statistic != STATISTIC_QUANTILE)
            return NAN;
        least = fmin(least, array_least(request->outputs, request->levels));
        greatest = fmax(greatest, array_greatest(request->outputs, request->levels));
    }
    return greatest < ESTIMATE_FAR_TAIL ? greatest : 1 - least < ESTIMATE_FAR_TAIL ? least : NAN;
}

struct estimate_source *estimate_facts(struct estimate_questions *questions, struct error *error)
{
    if (!questions->facts)
        questions->facts =
            ARENA_NEW(questions->arena, struct estimate_source, questions->sources.count, error);
    return questions->facts;
}

bool estimate_distrust(struct estimate_questions *questions, size_t source,
                       struct estimate_bias bias, struct error *error)
{
    struct estimate_source *facts = estimate_facts(questions, error);
    if (facts &&
        (!facts[source].bias.reason || bias.harmless_draws < facts[source].bias.harmless_draws))
        facts[source].bias = bias;
    return facts != NULL;
}

static bool number_source(struct estimate_questions *questions, const struct formula *source,
                          size_t *number, struct error *error)
{
    const char *address = arena_format(questions->arena, error, "%p", (const void *)source);
    if (!address)
        return false;
    if (names_find(&questions->source_numbers, address, number))
        return true;
    *number = questions->sources.count;
    return names_put(&questions->source_numbers, address, *number, questions->arena, error) &&
           formula_list_add(&questions->sources, source, questions->arena, error);
}

bool asked_add_request(struct estimate_questions *questions, struct request request,
                       const struct formula *f, const struct formula *g, struct error *error)
{
    if (!number_source(questions, f, &request.sources[0], error) ||
        !number_source(questions, g, &request.sources[1], error))
        return false;
    struct request *requests = arena_grow(questions->arena, questions->requests,
                                          questions->request_count, sizeof request, error);
    if (!requests)
        return false;
    requests[questions->request_count++] = request;
    questions->requests = requests;
    return true;
}

static bool append(struct question **list, size_t *count, struct question question,
                   struct arena *arena, struct error *error)
{
    struct question *longer = arena_grow(arena, *list, *count, sizeof question, error);
    if (!longer)
        return false;
    longer[(*count)++] = question;
    *list = longer;
    return true;
}

/* Outside a statistic, only constants have a value. */
static bool lower_name(void *context, const struct syntax *name, const struct formula **found,
                       struct error *error)
{
    struct estimate_questions *questions = context;
    const struct formula_scope *scope = questions->model.scope;
    const struct formula *meaning = NULL;
    if (!scope->name(scope->context, name, &meaning, error))
        return false;
    if (!meaning)
        return true;
    if (!formula_values(meaning))
        return error_input(error, name->where,
                           "'%s' differs from draw to draw, so an estimate needs a statistic of "
                           "it: write mean(%s), median(%s) or probability(...)",
                           name->name, name->name, name->name);
    *found =
        formula_constant(questions->graph, formula_shape(meaning), formula_values(meaning), error);
    return *found != NULL;
}

static void suggest(void *context, const struct syntax *unknown, struct suggestion *suggestion)
{
    const struct estimate_questions *questions = context;
    const struct formula_scope *scope = questions->model.scope;
    if (unknown->kind == SYNTAX_CALL)
        asked_suggest_statistic(suggestion);
    else if (scope->suggest)
        scope->suggest(scope->context, unknown, suggestion);
}

static bool compile(struct estimate_questions *questions, const struct formula *value,
                    struct question *question, struct error *error)
{
    if (question->request_count == 1 && questions->inputs.items[0] == value)
        return true;
    for (size_t i = 0; i < question->request_count; i++)
        questions->requests[question->first_request + i].in_formula = true;
    question->program = formula_compile(questions->inputs, (struct formula_list){1, &value},
                                        questions->arena, error);
    return question->program != NULL;
}

bool estimate_ask(struct estimate_questions *questions, const char *name,
                  const struct syntax *formula, struct error *error)
{
    if (!questions->graph)
        questions->graph = formula_graph_new(questions->arena, error);
    if (!questions->graph)
        return false;
    struct formula_scope scope = {
        .graph = questions->graph,
        .plugins = questions->model.scope->plugins,
        .context = questions,
        .name = lower_name,
        .call = asked_lower_call,
        .suggest = suggest,
    };
    struct question question = {.name = name, .first_request = questions->request_count};
    questions->inputs = (struct formula_list){0};
    const struct formula *value = formula_lower(&scope, formula, error);
    if (!value)
        return false;
    question.shape = formula_shape(value);
    question.request_count = questions->inputs.count;
    return compile(questions, value, &question, error) &&
           append(&questions->estimates, &questions->estimate_count, question, questions->arena,
                  error);
}

bool estimate_ask_summary(struct estimate_questions *questions, const char *name,
                          const struct formula *variable, struct error *error)
{
    static const double levels[RESULT_QUANTILES] = {0.025, 0.25, 0.5, 0.75, 0.975};
    static const struct request parts[] = {
        [SUMMARY_MEAN] = {.statistic = STATISTIC_MEAN, .outputs = 1},
        [SUMMARY_SD] = {.statistic = STATISTIC_SD, .outputs = 1},
        [SUMMARY_QUANTILES] = {STATISTIC_QUANTILE, .outputs = RESULT_QUANTILES, .levels = levels},
    };
    struct question summary = {name, formula_shape(variable), questions->request_count,
                               COUNT_OF(parts), NULL};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        struct request request = parts[i];
        request.elements = shape_width(summary.shape);
        request.branches = formula_has_branch(variable);
        if (!asked_add_request(questions, request, variable, variable, error))
            return false;
    }
    return append(&questions->summaries, &questions->summary_count, summary, questions->arena,
                  error);
}
