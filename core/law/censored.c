/* censored(law, lower, upper): a value beyond an end is recorded as that end.
 *
 * Each end is an atom that holds a whole tail, so a continuous law has no density once censored.
 * Data still have a likelihood: the tail's mass at an end, and the density between the ends. Those
 * are in different units, so it serves only where it is never added to another density or moved
 * through by a chain, and only for ends that are constant. */
#include "law/censored.h"

#include "base/number.h"
#include "law/builtin.h"
#include "law/tabled.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>

/* Its arguments begin with the base law's, so one tile serves both. */
struct censored {
    struct law law;
    const struct law *base;
    struct law_range range;
};

struct censored_work {
    struct law_work work;
    struct law_work *base;
    double *lower, *upper;
    double *places, *tails;
};

static struct law_work *start(const struct law *law, size_t capacity, struct arena *arena,
                              struct error *error)
{
    size_t room = capacity * shape_width(law->shape);
    struct censored_work *work = ARENA_NEW(arena, struct censored_work, 1, error);
    double *tiles = ARENA_NEW(arena, double, 4 * room, error);
    struct law_work *base = law_start(law_before_censoring(law), capacity, arena, error);
    if (!work || !tiles || !base)
        return NULL;
    *work = (struct censored_work){{law},           base, tiles, tiles + room, tiles + 2 * room,
                                   tiles + 3 * room};
    return &work->work;
}

const struct law *law_before_censoring(const struct law *law)
{
    return law->slots.start == start ? ((const struct censored *)law)->base : NULL;
}

const struct law_range *law_censoring_range(const struct law *law)
{
    return &((const struct censored *)law)->range;
}

const struct formula *law_censor(struct formula_graph *graph, const struct law *law,
                                 const struct formula *value, struct error *error)
{
    const struct law_range *range = law_censoring_range(law);
    const struct formula *lower = range->formulas[0];
    const struct formula *upper = range->formulas[1];
    value = formula_binary(graph, formula_binary(graph, value, "max", lower, error), "min", upper,
                           error);
    if (law_range_is_fixed(range))
        return value;
    return formula_if(graph, formula_binary(graph, lower, "<=", upper, error), value,
                      formula_number(graph, NAN, error), error);
}

static size_t values_in(const struct censored_work *work, struct tile tile)
{
    return tile.n * shape_width(work->work.law->shape);
}

/* Fills `lower` and `upper`. On a quiet tile, both are NaN where they are refused. */
static bool find_ends(struct censored_work *work, struct tile tile, struct error *error)
{
    const struct censored *law = (const struct censored *)work->work.law;
    if (!law_range_spread(&law->range, &law->law, tile, work->lower, work->upper, error))
        return false;
    size_t count = law_range_is_fixed(&law->range) ? 0 : values_in(work, tile);
    for (size_t i = 0; i < count; i++) {
        double lower = work->lower[i];
        double upper = work->upper[i];
        if (lower <= upper && lower < INFINITY && upper > -INFINITY)
            continue;
        if (!tile.quiet)
            return error_run(error, law->law.where,
                             "censored: nothing lies between lower = %s and upper = %s",
                             number_format(lower).text, number_format(upper).text);
        work->lower[i] = work->upper[i] = NAN;
    }
    return true;
}

/* Turns the base law's values into this one's. */
static bool record(struct censored_work *work, struct tile tile, double *x, struct error *error)
{
    if (!find_ends(work, tile, error))
        return false;
    size_t count = values_in(work, tile);
    for (size_t i = 0; i < count; i++) {
        double raised = x[i] < work->lower[i] ? work->lower[i] : x[i];
        x[i] = raised > work->upper[i] ? work->upper[i] : raised;
    }
    law_pass_nan(tile, count, work->lower, x);
    return true;
}

static bool draw(struct law_work *common, struct tile tile, struct rng_stream *stream, double *x,
                 struct error *error)
{
    struct censored_work *work = (struct censored_work *)common;
    tile.quiet = false;
    return work->base->law->slots.draw(work->base, tile, stream, x, error) &&
           record(work, tile, x, error);
}

static bool quantile(struct law_work *common, struct tile tile, enum variate_tail tail,
                     const double *p, double *x, struct error *error)
{
    struct censored_work *work = (struct censored_work *)common;
    return work->base->law->slots.quantile(work->base, tile, tail, p, x, error) &&
           record(work, tile, x, error);
}

static bool support(struct law_work *common, struct tile tile, double *lower, double *upper,
                    struct error *error)
{
    struct censored_work *work = (struct censored_work *)common;
    return work->base->law->slots.support(work->base, tile, lower, upper, error) &&
           record(work, tile, lower, error) && record(work, tile, upper, error);
}

static bool log_tail(struct law_work *common, struct tile tile, enum variate_tail tail,
                     const double *x, double *out, struct error *error)
{
    struct censored_work *work = (struct censored_work *)common;
    double *tails = work->tails;
    if (!find_ends(work, tile, error) ||
        !work->base->law->slots.log_tail(work->base, tile, tail, x, tails, error))
        return false;
    size_t count = values_in(work, tile);
    double below_all = tail == VARIATE_LOWER ? -INFINITY : 0;
    double above_all = tail == VARIATE_LOWER ? 0 : -INFINITY;
    for (size_t i = 0; i < count; i++)
        out[i] = x[i] < work->lower[i] ? below_all : x[i] >= work->upper[i] ? above_all : tails[i];
    law_pass_nan(tile, count, tails, out);
    law_pass_nan(tile, count, work->lower, out);
    return true;
}

static bool is_at(double x, double end)
{
    return (x == end) & (fabs(x) < INFINITY);
}

/* Gives each x that is at this end the mass of the tail, the end included. */
static bool weigh_end(struct censored_work *work, struct tile tile, enum variate_tail tail,
                      const double *x, double *out, struct error *error)
{
    const struct law *base = work->base->law;
    const double *ends = tail == VARIATE_LOWER ? work->lower : work->upper;
    double *places = work->places;
    size_t count = values_in(work, tile);
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        found += is_at(x[i], ends[i]);
        places[i] = is_at(x[i], ends[i]) ? x[i] : 0;
    }
    if (found == 0)
        return true;
    if (law_is_discrete(base) && tail == VARIATE_UPPER) {
        array_ceil(count, places, places);
        array_affine(count, places, -1, 1, places);
    }
    if (!base->slots.log_tail(work->base, tile, tail, places, work->tails, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        bool takes_all = (work->lower[i] == work->upper[i]) & !isnan(work->tails[i]);
        out[i] = !is_at(x[i], ends[i]) ? out[i] : takes_all ? 0 : work->tails[i];
    }
    return true;
}

static bool log_density(struct law_work *common, struct tile tile, const double *x, double *out,
                        struct error *error)
{
    struct censored_work *work = (struct censored_work *)common;
    if (!find_ends(work, tile, error) ||
        !work->base->law->slots.log_density(work->base, tile, x, out, error))
        return false;
    size_t count = values_in(work, tile);
    for (size_t i = 0; i < count; i++) {
        bool outside = (x[i] < work->lower[i]) | (x[i] > work->upper[i]);
        out[i] = outside & !isnan(out[i]) ? -INFINITY : out[i];
    }
    law_pass_nan(tile, count, work->lower, out);
    return weigh_end(work, tile, VARIATE_LOWER, x, out, error) &&
           weigh_end(work, tile, VARIATE_UPPER, x, out, error);
}

static const struct law *for_drawing(const struct law *law, struct arena *arena,
                                     struct error *error)
{
    struct censored *copy = arena_copy(arena, law, 1, sizeof *copy, error);
    if (!copy || !(copy->base = law_for_drawing(copy->base, arena, error)))
        return NULL;
    copy->law.slots.draw = draw;
    copy->law.slots.for_drawing = NULL;
    if (!law->element)
        return &copy->law;
    copy->law.element =
        law->element == law ? &copy->law : law_for_drawing(law->element, arena, error);
    return copy->law.element ? &copy->law : NULL;
}

static bool is_whole(const struct formula *end)
{
    const double *values = formula_values(end);
    for (size_t j = 0; values && j < shape_width(formula_shape(end)); j++)
        if (values[j] != floor(values[j]))
            return false;
    return values != NULL;
}

static const struct law *build_base(struct law_request request, const struct syntax *call,
                                    struct error *error)
{
    bool only_weighs = request.for_data;
    request.for_data = false;
    request.for_tails = true;
    request.target = NULL;
    const struct law *base = (only_weighs ? law_build : law_build_inverted)(&request, call, error);
    if (base && !base->elementwise) {
        error_set(error, ERROR_INPUT, call->where,
                  "only a scalar law can be censored, and this %s is a joint law", base->name);
        return NULL;
    }
    bool lacking = base && (!base->slots.log_tail || !base->normalised);
    return lacking && law_can_table(base) ? law_table(base, request.arena, error) : base;
}

static struct law_slots slots_of(const struct law *base, bool wants_density)
{
    const struct law_slots *own = &base->slots;
    bool weighs = wants_density && own->log_density && own->log_tail && base->normalised;
    return (struct law_slots){
        .start = start,
        .draw = own->draw ? draw : NULL,
        .log_density = weighs ? log_density : NULL,
        .support = support,
        .log_tail = own->log_tail ? log_tail : NULL,
        .quantile = own->quantile ? quantile : NULL,
        .for_drawing = own->for_drawing || !own->draw ? for_drawing : NULL,
    };
}

struct law *censored_build(const struct law_request *request, const struct law_builtin *builtin,
                           const struct syntax *call, struct error *error)
{
    (void)builtin;
    struct censored *censored = ARENA_NEW(request->arena, struct censored, 1, error);
    struct law_request sized = *request;
    struct law_call parts;
    if (!censored || !law_read_call(call, "law", &parts, error) ||
        !law_range_read(&censored->range, request, parts, -INFINITY, &sized.size, error))
        return NULL;
    const struct law *base = censored->base = build_base(sized, parts.subject, error);
    if (!base)
        return NULL;

    struct law_range *range = &censored->range;
    bool counts =
        law_is_discrete(base) && is_whole(range->formulas[0]) && is_whole(range->formulas[1]);
    bool is_likelihood = call == request->may_be_likelihood;
    if (is_likelihood && !law_is_discrete(base) && !law_range_is_fixed(range)) {
        error_set(error, ERROR_INPUT, call->where,
                  "a continuous law has a likelihood only if it is censored at constant ends, "
                  "since a datum is either at an end or not; give the ends as data");
        return NULL;
    }
    struct law *law = &censored->law;
    *law = law_blank(request, call, base->shape);
    law->slots = slots_of(base, counts || is_likelihood);
    law->constraint = counts ? LAW_INTEGER : LAW_INTERVAL;
    law->elementwise = law->normalised = true;
    law->constant = base->constant && law_range_is_fixed(range);
    law->spike_free = base->spike_free;
    law->slow_quantile = base->slow_quantile;
    bool built = law_add_part(law, base, request->arena, error) &&
                 law_range_attach(range, law, request->arena, error);
    return built ? law : NULL;
}
