/* A source's rounding is the width of its bounds around a few typical draws, when each variable and
 * each sum that swallows a term may be off by one double. That sees through (f0 + d) - f0. */
#include "method/collect.h"

#include "formula/bounds.h"
#include "formula/noise.h"
#include "formula/structure.h"
#include "law/mapper.h"
#include "model/cube.h"
#include "model/dependence/dependence.h"

#include <math.h>

enum {
    TYPICAL_DRAWS = 32,
    WIDEST_VARIABLE = 512,
    /* In arithmetic operations. The sources past this budget are judged by their values alone. */
    MOST_WORK = 1 << 22,
    WORK_TO_COMPILE = 1 << 13,
};

struct survey {
    const struct model *model;
    struct formula_range *typical; /* for each variable, once it is needed */
    struct rng_stream *stream;
    double work;
    struct arena arena;
    struct error *error;
};

/* An integral's inputs are numbered on from the variables that they belong to. */
static const struct model_variable *variable_of(const struct model *model,
                                                const struct formula *input)
{
    return &model->variables[formula_input_id(input) % model->variable_count];
}

/* The verdict must not depend on the run's engine or seed. */
static bool start_stream(struct survey *survey)
{
    survey->stream = rng_stream_single(rng_defaults(), 0, &survey->arena, survey->error);
    return survey->stream != NULL;
}

/* Fails for a law that cannot be drawn without other variables, or without a table. */
static bool draw_typical(struct survey *survey, const struct law *law, struct formula_range *range)
{
    size_t count = TYPICAL_DRAWS * shape_width(law->shape);
    if (!law_is_fixed(law) || !law_has_map(law) || law_is_program(law) ||
        shape_width(law->shape) > WIDEST_VARIABLE || !(survey->stream || start_stream(survey)))
        return false;
    double *low = ARENA_NEW(&survey->arena, double, 2 * count, survey->error);
    struct law_work *work =
        low ? law_start(law, TYPICAL_DRAWS, &survey->arena, survey->error) : NULL;
    if (!work)
        return false;
    double *high = low + count;
    rng_uniform(survey->stream, count, high);
    if (!law_map(work, law_fixed_tile(TYPICAL_DRAWS), high, low, survey->error))
        return false;
    for (size_t first = 0; first < count; first += TYPICAL_DRAWS) {
        /* An element of a joint law may be a constant, as where a covariance has a row of zeros. */
        bool rounded = model_has_spread(law) && (law->elementwise || low[first] != low[first + 1]);
        for (size_t i = first; i < first + TYPICAL_DRAWS; i++) {
            high[i] = rounded ? nextafter(low[i], INFINITY) : low[i];
            low[i] = rounded ? nextafter(low[i], -INFINITY) : low[i];
        }
    }
    *range = (struct formula_range){low, high};
    return true;
}

static const struct formula_range *typical_inputs(struct survey *survey, struct formula_list inputs)
{
    struct formula_range *given =
        ARENA_NEW(&survey->arena, struct formula_range, inputs.count, survey->error);
    for (size_t i = 0; given && i < inputs.count; i++) {
        const struct model_variable *variable = variable_of(survey->model, inputs.items[i]);
        struct formula_range *range = &survey->typical[variable - survey->model->variables];
        if (inputs.items[i] != variable->value ||
            (!range->low && !draw_typical(survey, variable->law, range)))
            return NULL;
        given[i] = *range;
    }
    return given;
}

/* For each element of the source, or NULL if it cannot be had. */
static const double *find_rounding(struct survey *survey, const struct formula *source,
                                   struct formula_list inputs)
{
    const struct formula_range *given = typical_inputs(survey, inputs);
    const struct formula_program *program =
        given ? formula_compile(inputs, (struct formula_list){1, &source}, &survey->arena,
                                survey->error)
              : NULL;
    if (!program || !formula_has_bounds(program))
        return NULL;
    survey->work += TYPICAL_DRAWS * formula_program_work(program);
    struct formula_bounder *bounder =
        survey->work < MOST_WORK
            ? formula_bounder_new(program, TYPICAL_DRAWS, &survey->arena, survey->error)
            : NULL;
    size_t width = shape_width(formula_shape(source));
    double *rounding =
        bounder ? ARENA_NEW(survey->model->arena, double, width, survey->error) : NULL;
    if (!rounding)
        return NULL;
    formula_bounder_allow_for_rounding(bounder);
    struct formula_range range = formula_bound(bounder, TYPICAL_DRAWS, given);
    for (size_t i = 0; i < width * TYPICAL_DRAWS; i++) {
        double half = (range.high[i] - range.low[i]) / 2;
        rounding[i / TYPICAL_DRAWS] += isfinite(half) ? half / TYPICAL_DRAWS : 0;
    }
    return rounding;
}

static void describe(struct survey *survey, const struct formula *source,
                     struct estimate_source *facts)
{
    struct formula_list inputs = {0};
    facts->may_jump = formula_has_jump(source);
    if (survey->work >= MOST_WORK ||
        !formula_inputs(survey->model->scope.graph, source, &inputs, survey->error))
        return;
    facts->is_point = !formula_is_noisy(source);
    for (size_t i = 0; i < inputs.count; i++) {
        const struct model_variable *variable = variable_of(survey->model, inputs.items[i]);
        const struct law *law = variable->law;
        facts->may_jump |= law_may_have_atoms(law) || dependence_has_atoms(survey->model, variable);
        facts->may_be_point |= law->spread == LAW_SPREAD_ZERO;
        facts->is_point &= law->constant;
        facts->must_vary |= inputs.items[i] == source && model_has_spread(law) && law->elementwise;
    }
    if (inputs.count == 0 || inputs.items[0] == source)
        return;
    survey->work += WORK_TO_COMPILE;
    facts->rounding = find_rounding(survey, source, inputs);
}

bool sources_describe(const struct model *model, struct estimands *estimands, struct error *error)
{
    /* A law or a formula that fails here is left to fail in the run, with its own message. */
    struct error unused;
    struct survey survey = {.model = model, .error = &unused};
    survey.typical = ARENA_NEW(&survey.arena, struct formula_range, model->variable_count, error);
    struct estimate_source *facts = survey.typical ? estimands_facts(estimands, error) : NULL;
    struct formula_list sources = estimands_sources(estimands);
    for (size_t i = 0; facts && i < sources.count; i++)
        describe(&survey, sources.items[i], &facts[i]);
    arena_free(&survey.arena);
    return facts != NULL;
}
