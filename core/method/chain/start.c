#include "method/chain/start.h"

#include "base/number.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>
#include <string.h>

enum { MOST_ATTEMPTS = 200, MILD_ATTEMPTS = 8, LATER_ATTEMPTS = 50, VAGUENESS_DRAWS = 3 };

/* A range up to this long is covered evenly; in a longer one, values near 0 are tried too. */
#define SHORT_RANGE 100.0

/* Draws of a positive variable that differ by more than this factor show a prior so vague that most
 * of its draws would take too long to come back from. */
#define VAGUE_RATIO 3000.0

struct starter {
    struct chain_density *density;
    const struct chain_target *target;
    struct rng_stream *stream;
    double *inits; /* NaN where there is none */
    double *lower, *upper, *room;
    size_t chain, attempt;
};

static double uniform(const struct starter *starter)
{
    double u = 0;
    rng_uniform(starter->stream, 1, &u);
    return u;
}

static bool read_init(const struct starter *starter, const struct chain_variable *variable,
                      struct error *error)
{
    const struct syntax *syntax = variable->source->source->init;
    const struct formula *init = model_constant(starter->target->model, syntax, "init", error);
    if (!init)
        return false;
    struct shape shape = formula_shape(init);
    if (shape.rank > 0 && !shape_equal(shape, variable->law->shape))
        return error_input(error, syntax->where, "init is %s, but %s is %s",
                           shape_describe(shape).text, variable->source->name,
                           shape_describe(variable->law->shape).text);
    for (size_t j = 0; j < variable->width; j++) {
        double value = formula_values(init)[shape.rank > 0 ? j : 0];
        bool whole = law_is_discrete(variable->law);
        if (!isfinite(value) || (whole && value != floor(value)))
            return error_input(error, syntax->where, "init is %s, but %s takes only %s numbers",
                               number_format(value).text, variable->source->name,
                               whole ? "whole" : "finite");
        starter->inits[variable->first + j] = value;
    }
    return true;
}

/* Laws in a circle need values before they can give any. These suit most parameters. */
static void guess(const struct starter *starter, const struct chain_variable *variable, double *x)
{
    size_t reach = 1 + starter->attempt / 4;
    for (size_t j = variable->first; j < variable->first + variable->width; j++) {
        double value = (double)reach * uniform(starter);
        if (law_is_discrete(variable->law))
            value = starter->attempt == 0 ? 1 : floor(2 * value);
        x[j] = isnan(starter->inits[j]) ? value : starter->inits[j];
    }
}

/* Half the chains first try afar, where other modes may be; failures widen the search. */
static double pick_scale(const struct starter *starter, bool bounded)
{
    if (starter->attempt >= MILD_ATTEMPTS) {
        double decades = fmin((double)starter->attempt / MILD_ATTEMPTS, 15);
        return math_pow(10, decades * (2 * uniform(starter) - 1));
    }
    bool afar = starter->attempt == 0 && starter->chain % 2 == 1 && !bounded;
    return afar ? math_pow(10, 2 * uniform(starter)) : 1;
}

static double disperse_one(const struct starter *starter, double lower, double upper, double scale)
{
    double share = uniform(starter);
    double gap = scale * math_exp(4 * share - 2);
    double value = lower >= 0 ? lower + gap : upper <= 0 ? upper - gap : scale * (4 * share - 2);
    bool inside = value > lower && value < upper;
    bool evenly = !inside || upper - lower <= SHORT_RANGE || starter->attempt % 4 == 0;
    if (evenly && isfinite(upper - lower))
        return lower + (upper - lower) * share;
    return inside ? value : isfinite(lower) ? lower + gap : upper - gap;
}

static void disperse(const struct starter *starter, const struct chain_variable *variable,
                     double *values)
{
    bool whole = law_is_discrete(variable->law);
    double scale = pick_scale(starter, starter->lower[0] >= 0 && !whole);
    for (size_t j = 0; j < variable->width; j++) {
        double value = disperse_one(starter, starter->lower[j], starter->upper[j] + whole, scale);
        values[j] = whole ? floor(value) : value;
    }
    if (variable->law->constraint == LAW_SIMPLEX)
        array_affine(variable->width, values, 0, 1 / array_sum(variable->width, values), values);
}

/* Data may lie far from the bulk of a wide prior, and gibbs may have states that it never leaves.
 */
static bool draws_from_law(const struct starter *starter, const struct chain_variable *variable)
{
    const struct chain_target *target = starter->target;
    if (!variable->drawn || variable->names_itself)
        return false;
    if (!variable->law->elementwise && law_is_discrete(variable->law))
        return true;
    if (starter->attempt > 0)
        return starter->attempt % 3 == 0 || uniform(starter) < 0.25;
    bool varied = (target->has_data || target->gibbs) && !target->model->experiment->has_warmup;
    return !varied || starter->chain % 4 != 0;
}

/* Leaves a draw in `room`, unless the law is too vague. */
static bool draw(const struct starter *starter, const struct chain_variable *variable,
                 const double *x, bool *drawn, struct error *error)
{
    bool may_be_vague = isfinite(starter->lower[0]) && !law_is_discrete(variable->law) &&
                        variable->law->slots.log_density;
    double least = INFINITY;
    double most = 0;
    for (size_t i = 0; i < (may_be_vague ? VAGUENESS_DRAWS : 1); i++) {
        if (!chain_draw(starter->density, variable, 1, x, starter->stream, starter->room, error))
            return false;
        least = fmin(least, starter->room[0] - starter->lower[0]);
        most = fmax(most, starter->room[0] - starter->lower[0]);
    }
    *drawn = !may_be_vague || most < VAGUE_RATIO * least;
    return true;
}

static bool check_init(const struct starter *starter, const struct chain_variable *variable,
                       const double *values, struct error *error)
{
    for (size_t j = 0; j < variable->width && !variable->law->support_varies; j++)
        if (values[j] < starter->lower[j] || values[j] > starter->upper[j])
            return error_input(error, variable->source->source->init->where,
                               "init is %s, outside the support of %s, which is from %s to %s",
                               number_format(values[j]).text, variable->source->name,
                               number_format(starter->lower[j]).text,
                               number_format(starter->upper[j]).text);
    return true;
}

static bool place(const struct starter *starter, const struct chain_variable *variable, double *x,
                  struct error *error)
{
    double *values = x + variable->first;
    bool drawn = false;
    if (!chain_support(starter->density, variable, 1, x, starter->lower, starter->upper, error))
        return false;
    if (variable->source->source->init)
        return check_init(starter, variable, values, error);
    if (draws_from_law(starter, variable) && !draw(starter, variable, x, &drawn, error))
        return false;
    if (drawn)
        memcpy(values, starter->room, variable->width * sizeof *values);
    else
        disperse(starter, variable, values);
    return true;
}

static bool check(const struct starter *starter, const struct chain_variable *variable,
                  const double *x, struct error *error)
{
    if (variable->role == CHAIN_DRAWN)
        return chain_draw(starter->density, variable, 1, x, starter->stream, starter->room, error);
    double value = 0;
    if (!chain_density_at(starter->density, variable, x, &value, error))
        return false;
    if (isfinite(value) || (variable->role == CHAIN_SLICED && variable->law->support_varies))
        return true;
    error_set(error, ERROR_INPUT, variable->law->where, "the density of %s%s is %s",
              variable->data ? "the data of " : "", variable->source->name,
              value < 0 ? "zero" : "infinite");
    chain_append_point(starter->target, variable, x, error);
    return false;
}

static bool attempt(const struct starter *starter, double *x, struct error *error)
{
    const struct chain_target *target = starter->target;
    size_t count = target->model->variable_count;
    for (size_t i = 0; i < count; i++)
        guess(starter, &target->variables[i], x);
    for (size_t i = 0; i < count; i++)
        if (chain_in_order(target, i)->width > 0 &&
            !place(starter, chain_in_order(target, i), x, error))
            return false;
    for (size_t i = 0; i < count; i++)
        if (chain_in_order(target, i)->law && !check(starter, chain_in_order(target, i), x, error))
            return false;
    return true;
}

/* The error is that of an early attempt, whose values are the most ordinary. */
static bool search(struct starter *starter, size_t attempts, double *x, struct error *error)
{
    struct error later;
    for (starter->attempt = 0; starter->attempt < attempts; starter->attempt++)
        if (attempt(starter, x, starter->attempt < 2 ? error : &later))
            return true;
    return false;
}

static bool find_points(struct starter *starter, size_t chains, double *x, struct error *error)
{
    size_t width = starter->target->width;
    if (!search(starter, MOST_ATTEMPTS, x, error)) {
        error->kind = ERROR_INPUT;
        error_prepend(error, "the chains cannot start: ");
        error_append(error,
                     array_least(width, starter->inits) < INFINITY
                         ? "; check the model and each 'init'"
                         : ", and no other point that was tried will do; check the model, or "
                           "give 'init' values");
        return false;
    }
    struct error ignored;
    for (starter->chain = 1; starter->chain < chains; starter->chain++) {
        double *own = x + starter->chain * width;
        if (!search(starter, LATER_ATTEMPTS, own, &ignored))
            memcpy(own, own - width, width * sizeof *x);
    }
    return true;
}

static bool choose_links(const struct starter *starter, const struct chain_variable *variable,
                         const double *x, struct error *error)
{
    if (!chain_support(starter->density, variable, 1, x, starter->lower, starter->upper, error))
        return false;
    chain_link_choose(variable->law, variable->law->support_varies ? NULL : starter->lower,
                      starter->upper, starter->target->links + variable->first);
    return true;
}

/* A start on a bound is moved just inside. */
static void find_coordinates(const struct starter *starter, const struct chain_variable *variable,
                             double *x, double *u)
{
    const struct chain_link *links = starter->target->links;
    struct chain_columns columns = {1, variable->first, variable->width, false};
    double *own = u + variable->first;
    chain_unconstrain(links, columns, x, starter->stream, u);
    for (int limit = 32; limit > 0; limit /= 2) {
        double log_jacobian = 0;
        chain_constrain(links, columns, u, starter->room, &log_jacobian);
        if (isfinite(log_jacobian))
            break;
        for (size_t j = 0; j < variable->width; j++)
            own[j] = fmax(fmin(own[j], limit), -limit);
    }
    if (variable->law->constraint == LAW_SIMPLEX)
        array_affine(variable->width, own,
                     -array_sum(variable->width, own) / (double)variable->width, 1, own);
    if (variable->role != CHAIN_PROPOSED)
        chain_constrain(links, columns, u, x, &(double){0});
}

bool chain_start(struct chain_density *density, size_t chains, struct rng_stream *stream, double *x,
                 double *u, struct arena *scratch, struct error *error)
{
    const struct chain_target *target = density->target;
    size_t width = target->width;
    size_t count = target->model->variable_count;
    double *room = ARENA_NEW(scratch, double, 4 * width, error);
    if (!room)
        return false;
    struct starter starter = {density,          target,           stream, room, room + width,
                              room + 2 * width, room + 3 * width, 0,      0};
    array_fill(width, NAN, starter.inits);
    for (size_t i = 0; i < count; i++)
        if (target->variables[i].width > 0 && target->model->variables[i].source->init &&
            !read_init(&starter, &target->variables[i], error))
            return false;
    if (!find_points(&starter, chains, x, error))
        return false;

    memcpy(u, x, chains * width * sizeof *u);
    for (size_t i = 0; i < count; i++) {
        const struct chain_variable *variable = &target->variables[i];
        if (variable->width == 0 || variable->role == CHAIN_DRAWN)
            continue;
        if (!choose_links(&starter, variable, x, error))
            return false;
        for (size_t chain = 0; chain < chains; chain++)
            find_coordinates(&starter, variable, x + chain * width, u + chain * width);
    }
    return true;
}
