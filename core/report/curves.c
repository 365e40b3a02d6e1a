/* The curves over a variable's histogram: its density, and its sampler's envelope or proposal. */
#include "report/gather.h"

#include "law/element.h"
#include "law/tabled.h"
#include "sampler/rejection.h"
#include "simd/math.h"

#include <math.h>

/* Unless a vector's elements share a law, the density of one costs that of all. */
enum { WIDEST_UNSHARED = 256 };

/* The share of the histogram's range by which curves go on at each side. */
#define OVERHANG 0.06

struct tracer {
    struct picture_curves *curves;
    size_t element;
    double log_normalizer;
    struct arena arena;
    struct error unused;
};

/* The law of the traced element, or NULL unless it is fixed and has a proper density. */
static const struct law *fixed_density(struct tracer *tracer, const struct law *law)
{
    if (!law || law->improper || !law_is_fixed(law) || !law->elementwise ||
        !law->slots.log_density || (!law->element && shape_width(law->shape) > WIDEST_UNSHARED))
        return NULL;
    return law_element(law, tracer->element, &tracer->arena, &tracer->unused);
}

/* Writes the law's density times exp(log_factor). */
static bool evaluate(struct tracer *tracer, const struct law *law, double log_factor, double *out)
{
    size_t count = tracer->curves->count;
    struct law_work *work = law ? law_start(law, count, &tracer->arena, &tracer->unused) : NULL;
    if (!work || !law->slots.log_density(work, law_fixed_tile(count), tracer->curves->x, out,
                                         &tracer->unused))
        return false;
    for (size_t i = 0; i < count; i++)
        out[i] = math_exp(out[i] + log_factor);
    return true;
}

static void place_points(struct picture_curves *curves, const struct result_summary *summary,
                         bool discrete)
{
    double span = summary->high - summary->low;
    double margin = discrete ? 0 : OVERHANG * span;
    curves->count =
        discrete && span < PICTURE_CURVE_POINTS ? (size_t)ceil(span) : PICTURE_CURVE_POINTS;
    for (size_t i = 0; i < curves->count; i++) {
        double share = ((double)i + 0.5) / (double)curves->count;
        double x = summary->low - margin + share * (span + 2 * margin);
        curves->x[i] = discrete ? round(x) : x;
    }
}

/* A table finds it exactly; for a density too rough for one, the run may have measured it. */
static double find_log_normalizer(struct tracer *tracer, const struct law *law,
                                  const struct model_variable *variable,
                                  const struct result *result)
{
    if (law->normalised)
        return 0;
    const struct law *tabled = law_table(law, &tracer->arena, &tracer->unused);
    if (tabled)
        return tabled->log_normalizer;
    for (size_t i = 0;
         variable->law && variable->law->shape.rank == 0 && i < result->variable_count; i++)
        if (result->variables[i].name == variable->name)
            return result->variables[i].log_normalizer;
    return NAN;
}

/* Under metropolis, data and unnormalised factors pull the variables that they name away from
 * their own laws. */
static bool has_likelihood(const struct model *model)
{
    if (!model->experiment->method->joins_densities)
        return false;
    for (size_t i = 0; i < model->variable_count; i++) {
        const struct model_variable *variable = &model->variables[i];
        if (variable->has_law && !law_is_fixed(variable->law) &&
            (variable->source->observed || !variable->law->normalised))
            return true;
    }
    return false;
}

static void evaluate_steps(const struct tracer *tracer, const struct rejection *rejection,
                           double log_factor)
{
    struct picture_curves *curves = tracer->curves;
    const struct envelope *envelope = &rejection->envelope;
    for (size_t box = 0; box < rejection->squeeze.count; box++) {
        for (size_t i = 0; i < curves->count; i++) {
            double offset = curves->x[i] - envelope->low[box];
            if (offset >= 0 && offset < envelope->sides[box])
                curves->cover[i] = math_exp(envelope->log_proposal[box] + log_factor);
        }
    }
}

static enum picture_cover trace_cover(struct tracer *tracer, const struct sampler *sampler)
{
    double *cover = tracer->curves->cover;
    const struct law *proposal = fixed_density(tracer, sampler->proposal);
    if (sampler->kind == SAMPLER_IMPORTANCE)
        return evaluate(tracer, proposal, 0, cover) ? PICTURE_PROPOSAL : PICTURE_NO_COVER;
    if (sampler->kind != SAMPLER_REJECTION)
        return PICTURE_NO_COVER;

    const struct rejection *rejection = (const struct rejection *)sampler;
    double log_factor = sampler->log_k - tracer->log_normalizer;
    if (sampler->proposal)
        return evaluate(tracer, proposal, log_factor, cover) ? PICTURE_ENVELOPE : PICTURE_NO_COVER;
    if (shape_width(rejection->pair.target->shape) > 1)
        return PICTURE_NO_COVER;
    evaluate_steps(tracer, rejection, log_factor);
    return PICTURE_STEPS;
}

static void trace(struct tracer *tracer, const struct picture_variable *picture,
                  const struct model_variable *variable, const struct method *method,
                  const struct result *result)
{
    struct picture_curves *curves = tracer->curves;
    const struct law *law =
        fixed_density(tracer, variable->margin ? variable->margin : variable->law);
    if (!law || variable->recorded || !(picture->summary.high > picture->summary.low))
        return;
    place_points(curves, &picture->summary, law_is_discrete(law));
    tracer->log_normalizer = find_log_normalizer(tracer, law, variable, result);
    if (!isfinite(tracer->log_normalizer) ||
        !evaluate(tracer, law, -tracer->log_normalizer, curves->density))
        return;
    curves->density_kind = has_likelihood(method->model) ? PICTURE_PRIOR : PICTURE_MARGINAL;
    if (method->model->experiment->where && curves->density_kind == PICTURE_MARGINAL) {
        curves->density_kind = PICTURE_UNCUT;
    } else if (method->slots->sampler && !variable->margin) {
        size_t index = (size_t)(variable - method->model->variables);
        curves->cover_kind = trace_cover(tracer, method->slots->sampler(method, index));
    }
}

void curves_fill(struct picture_variable *picture, const struct sketch_column *column,
                 const struct method *method, const struct result *result)
{
    struct tracer tracer = {.curves = &picture->curves, .element = column->element};
    trace(&tracer, picture, column->variable, method, result);
    arena_free(&tracer.arena);
}
