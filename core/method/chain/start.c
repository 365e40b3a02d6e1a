/* Where chains start: at `init`, or else dispersed, and always where the density is positive. A
 * start is sought by trial, one chain at a time, so here a failure only means another attempt. */
#include "method/chain/driver.h"

#include "base/number.h"
#include "base/whole.h"
#include "method/chain/gibbs.h"
#include "model/impossible.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>
#include <string.h>

enum {
    MOST_ATTEMPTS = 200, /* for the first chain, after which the model is refused */
    LATER_ATTEMPTS = 50, /* for any other, which then starts where the one before it does */
    MILD_ATTEMPTS = 8,   /* each so many failures widen the search by a factor of ten */
    MOST_DECADES = 15,   /* about all the digits of a double */
    VAGUENESS_DRAWS = 3,
    CHECKED_STARTS = 64, /* that kernels check their moves at */
};

/* A range up to this long is covered evenly; in a longer one, values near 0 are tried too. */
#define SHORT_RANGE 100.0

/* Draws of a positive variable that differ by more than this factor show a prior so vague that most
 * of its draws would take too long to come back from. */
#define VAGUE_RATIO 3000.0

struct starter {
    const struct chain_plan *plan;
    const struct model_density *density;
    struct density_work *work; /* for one chain */
    struct impossible_data *impossible;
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

static enum chain_role role_of(const struct starter *starter,
                               const struct density_variable *variable)
{
    return starter->plan->roles[variable->index];
}

/* Into `lower` and `upper`. */
static bool find_support(const struct starter *starter, const struct density_variable *variable,
                         const double *x, struct error *error)
{
    struct density_conditional law;
    return density_condition(starter->work, variable, variable->law,
                             (struct density_position){1, x, false}, &law, error) &&
           density_support(law, starter->lower, starter->upper, error);
}

/* Into `room`. */
static bool draw_once(const struct starter *starter, const struct density_variable *variable,
                      const double *x, struct error *error)
{
    struct density_conditional law;
    return density_condition(starter->work, variable, variable->drawn,
                             (struct density_position){1, x, false}, &law, error) &&
           density_draw(law, starter->stream, starter->room, error);
}

static bool read_init(const struct starter *starter, const struct density_variable *variable,
                      struct error *error)
{
    const struct syntax *syntax = variable->source->source->init;
    const struct formula *init = model_constant(starter->density->model, syntax, "init", error);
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
static void guess(const struct starter *starter, const struct density_variable *variable, double *x)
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
        double decades = fmin((double)starter->attempt / MILD_ATTEMPTS, MOST_DECADES);
        return math_pow(10, decades * (2 * uniform(starter) - 1));
    }
    bool afar = starter->attempt == 0 && starter->chain % 2 == 1 && !bounded;
    return afar ? math_pow(10, 2 * uniform(starter)) : 1;
}

/* At a scale of 1, this is uniform from -2 to 2 in the unconstrained coordinate, as in Stan. */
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

static void disperse(const struct starter *starter, const struct density_variable *variable,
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

/* Most starts are draws from the law. A quarter are dispersed instead, since data may lie far from
 * the bulk of a wide prior, and gibbs may have states that it never leaves. */
static bool draws_from_law(const struct starter *starter, const struct density_variable *variable)
{
    const struct model_density *density = starter->density;
    if (!variable->drawn || density_names_itself(variable))
        return false;
    if (!variable->law->elementwise && law_is_discrete(variable->law))
        return true;
    if (starter->attempt > 0)
        return starter->attempt % 3 == 0 || uniform(starter) < 0.25;
    bool varied =
        (density->has_data || starter->plan->gibbs) && !density->model->experiment->has_warmup;
    return !varied || starter->chain % 4 != 0;
}

/* Leaves a draw in `room`, unless the law is too vague. */
static bool draw(const struct starter *starter, const struct density_variable *variable,
                 const double *x, bool *drawn, struct error *error)
{
    bool may_be_vague = isfinite(starter->lower[0]) && !law_is_discrete(variable->law) &&
                        variable->law->slots.log_density;
    double least = INFINITY;
    double most = 0;
    for (size_t i = 0; i < (may_be_vague ? VAGUENESS_DRAWS : 1); i++) {
        if (!draw_once(starter, variable, x, error))
            return false;
        least = fmin(least, starter->room[0] - starter->lower[0]);
        most = fmax(most, starter->room[0] - starter->lower[0]);
    }
    *drawn = !may_be_vague || most < VAGUE_RATIO * least;
    return true;
}

static bool check_init(const struct starter *starter, const struct density_variable *variable,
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

static bool place(const struct starter *starter, const struct density_variable *variable, double *x,
                  struct error *error)
{
    double *values = x + variable->first;
    bool drawn = false;
    if (!find_support(starter, variable, x, error))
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

static bool check(const struct starter *starter, const struct density_variable *variable,
                  const double *x, struct error *error)
{
    if (role_of(starter, variable) == CHAIN_DRAWN)
        return draw_once(starter, variable, x, error);
    double value = 0;
    if (!density_factor_at(starter->work, variable, x, &value, error) ||
        (variable->data && !impossible_note(starter->impossible, variable, x, value, error)))
        return false;
    if (isfinite(value) ||
        (role_of(starter, variable) == CHAIN_SLICED && variable->law->support_varies))
        return true;
    error_set(error, ERROR_INPUT, variable->law->where, "the density of %s%s is %s",
              variable->data ? "the data of " : "", variable->source->name,
              value < 0 ? "zero" : "infinite");
    density_append_point(variable, x, error);
    return false;
}

static bool attempt(const struct starter *starter, double *x, struct error *error)
{
    const struct model_density *density = starter->density;
    size_t count = density->model->variable_count;
    for (size_t i = 0; i < count; i++)
        guess(starter, &density->variables[i], x);
    for (size_t i = 0; i < count; i++)
        if (density_in_order(density, i)->width > 0 &&
            !place(starter, density_in_order(density, i), x, error))
            return false;
    for (size_t i = 0; i < count; i++)
        if (density_in_order(density, i)->law &&
            !check(starter, density_in_order(density, i), x, error))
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
    size_t width = starter->density->width;
    if (!search(starter, MOST_ATTEMPTS, x, error)) {
        bool blamed = impossible_blame(starter->impossible, error);
        error->kind = ERROR_INPUT;
        error_prepend(error, "the chains cannot start: ");
        bool has_init = array_least(width, starter->inits) < INFINITY;
        if (blamed || !has_init)
            error_append(error, blamed ? " at every point that was tried"
                                       : ", and no other point that was tried will do");
        error_append(error, "; check the %s%s", blamed ? "datum" : "model",
                     has_init ? " and each 'init'" : ", or give 'init' values");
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

static bool choose_transforms(const struct starter *starter,
                              const struct density_variable *variable, const double *x,
                              struct error *error)
{
    if (!find_support(starter, variable, x, error))
        return false;
    transform_choose(variable->law, variable->law->support_varies ? NULL : starter->lower,
                     starter->upper, starter->density->transforms + variable->first);
    return true;
}

/* A start on a bound is moved inside, by as little as keeps it apart from the bound. */
static void find_coordinates(const struct starter *starter, const struct density_variable *variable,
                             double *x, double *u)
{
    const struct transform *transforms = starter->density->transforms;
    struct coordinates columns = {1, variable->first, variable->width, false};
    double *own = u + variable->first;
    transform_unconstrain(transforms, columns, x, starter->stream, u);
    for (int limit = 32; limit > 0; limit /= 2) {
        double log_jacobian = 0;
        transform_constrain(transforms, columns, u, starter->room, &log_jacobian);
        if (isfinite(log_jacobian) &&
            !transform_is_on_bound(transforms + variable->first, variable->width,
                                   starter->room + variable->first))
            break;
        for (size_t j = 0; j < variable->width; j++)
            own[j] = fmax(fmin(own[j], limit), -limit);
    }
    if (variable->law->constraint == LAW_SIMPLEX)
        array_affine(variable->width, own,
                     -array_sum(variable->width, own) / (double)variable->width, 1, own);
    if (role_of(starter, variable) != CHAIN_PROPOSED)
        transform_constrain(transforms, columns, u, x, &(double){0});
}

static bool find_all_coordinates(const struct starter *starter, size_t chains, double *x, double *u,
                                 struct error *error)
{
    const struct model_density *density = starter->density;
    size_t width = density->width;
    memcpy(u, x, chains * width * sizeof *u);
    for (size_t i = 0; i < density->model->variable_count; i++) {
        const struct density_variable *variable = &density->variables[i];
        if (variable->width == 0 || role_of(starter, variable) == CHAIN_DRAWN)
            continue;
        if (!choose_transforms(starter, variable, x, error))
            return false;
        for (size_t chain = 0; chain < chains; chain++)
            find_coordinates(starter, variable, x + chain * width, u + chain * width);
    }
    return true;
}

static bool read_inits(const struct starter *starter, struct error *error)
{
    const struct model_density *density = starter->density;
    array_fill(density->width, NAN, starter->inits);
    for (size_t i = 0; i < density->model->variable_count; i++) {
        const struct density_variable *variable = &density->variables[i];
        if (variable->width > 0 && variable->source->source->init &&
            !read_init(starter, variable, error))
            return false;
    }
    return true;
}

static bool check_moves(const struct chain_plan *plan, struct chain_starts starts,
                        struct error *error)
{
    for (const struct chain_move *move = plan->moves; move < plan->moves + plan->count; move++)
        if (move->kernel->check && !move->kernel->check(move, starts, error))
            return false;
    return true;
}

/* From points that lie one after the other. */
static void fill_groups(const struct chain_groups *groups, size_t width, const double *x,
                        const double *u)
{
    EACH_GROUP (group, groups) {
        for (size_t at = 0; at < width * group->n; at++) {
            group->x[at] = x[at % group->n * width + at / group->n];
            group->u[at] = u[at % group->n * width + at / group->n];
        }
        x += width * group->n;
        u += width * group->n;
    }
}

static bool start(struct chain_plan *plan, const struct chain_groups *groups,
                  const struct rng_family *family, struct arena *scratch, struct error *error)
{
    size_t width = plan->density->width;
    size_t chains = groups->chains;
    double *x = ARENA_NEW(scratch, double, (chains * width), error);
    double *u = ARENA_NEW(scratch, double, (chains * width), error);
    struct starter starter = {
        .plan = plan,
        .density = plan->density,
        .work = density_start(plan->density, 1, scratch, error),
        .stream = rng_stream_new(family, scratch, error),
        .inits = ARENA_NEW(scratch, double, 4 * width, error),
    };
    if (!x || !u || !starter.work || !starter.stream || !starter.inits ||
        !(starter.impossible = impossible_start(starter.work, scratch, error)))
        return false;
    starter.lower = starter.inits + width;
    starter.upper = starter.lower + width;
    starter.room = starter.upper + width;
    rng_stream_key(starter.stream, 0, 0);
    if (!read_inits(&starter, error) || !find_points(&starter, chains, x, error) ||
        !find_all_coordinates(&starter, chains, x, u, error))
        return false;
    fill_groups(groups, width, x, u);
    struct chain_starts starts = {starter.work, whole_min(chains, CHECKED_STARTS), x};
    return gibbs_review_slices(plan, starts, error) && check_moves(plan, starts, error);
}

bool chain_start(struct chain_plan *plan, const struct chain_groups *groups,
                 const struct rng_family *family, struct error *error)
{
    struct arena scratch = {0};
    bool started = start(plan, groups, family, &scratch, error);
    arena_free(&scratch);
    return started;
}
