#include "law/angle.h"

#include "base/whole.h"
#include "law/conditional/conditional.h"
#include "law/integral.h"
#include "law/plugin_law.h"
#include "law/smooth.h"
#include "law/tabled.h"
#include "simd/array.h"

#include <float.h>

#define TURN (2 * VARIATE_PI)

/* How far an arc's length may be from a turn, by rounding, and still be the whole circle. */
#define TURN_SLACK 1e-12

/* A law whose turn is moved, as little as may be, until it covers an arc or lies within it. Its
 * arguments are the inner law's, then the target's or the arc's. */
struct turned {
    struct law law;
    const struct law *inner;
    const struct law *periodic;
    const struct law *target; /* whose support is the arc; or NULL, and `arc` is */
    struct law_range arc;
    const struct law *tabled; /* the inner law, if it is fixed and the arc is not; else NULL */
};

struct turned_work {
    struct law_work work;
    struct law_work *inner, *periodic, *target;
    double *starts, *ends, *lower, *upper; /* tiles of the law's shape */
    struct law_work *tabled;
    struct law_integral *integral; /* of the periodic law */
};

/* Whether the length of every element's range is from `least` up to but not including infinity. */
static bool is_as_long(const struct law_range *range, double least)
{
    size_t lowers = shape_width(formula_shape(range->formulas[0]));
    size_t uppers = shape_width(formula_shape(range->formulas[1]));
    for (size_t j = 0; j < whole_max(lowers, uppers); j++) {
        double length = formula_values(range->formulas[1])[j % uppers] -
                        formula_values(range->formulas[0])[j % lowers];
        if (length < least || isinf(length))
            return false;
    }
    return true;
}

static bool may_be_finite(const struct formula *end)
{
    const double *values = formula_values(end);
    size_t width = shape_width(formula_shape(end));
    return !values || array_find_outside(width, values, -DBL_MAX, DBL_MAX) == width;
}

bool angle_is_arc(const struct law_range *range)
{
    return may_be_finite(range->formulas[0]) && may_be_finite(range->formulas[1]);
}

bool angle_is_circle(const struct law_range *arc)
{
    return law_range_is_fixed(arc) && is_as_long(arc, TURN - TURN_SLACK);
}

static struct law_work *start(const struct law *law, size_t capacity, struct arena *arena,
                              struct error *error)
{
    const struct turned *turned = (const struct turned *)law;
    size_t room = capacity * shape_width(law->shape);
    struct turned_work *work = ARENA_NEW(arena, struct turned_work, 1, error);
    double *tiles = ARENA_NEW(arena, double, 4 * room, error);
    if (!work || !tiles)
        return NULL;
    *work = (struct turned_work){{law},
                                 law_start(turned->inner, capacity, arena, error),
                                 law_start(turned->periodic, capacity, arena, error),
                                 NULL,
                                 tiles,
                                 tiles + room,
                                 tiles + 2 * room,
                                 tiles + 3 * room,
                                 NULL,
                                 law_integral_new(turned->periodic, arena, error)};
    if (turned->tabled && !(work->tabled = law_start(turned->tabled, capacity, arena, error)))
        return NULL;
    if (turned->target && !(work->target = law_start(turned->target, capacity, arena, error)))
        return NULL;
    return work->inner && work->periodic && work->integral ? &work->work : NULL;
}

static size_t values_in(const struct law_work *work, struct tile tile)
{
    return tile.n * shape_width(work->law->shape);
}

static bool find_arcs(struct turned_work *work, struct tile tile, struct error *error)
{
    const struct turned *turned = (const struct turned *)work->work.law;
    if (!turned->target)
        return law_range_spread(&turned->arc, &turned->law, tile, work->lower, work->upper, error);
    tile = tile_from(tile, turned->inner->arguments.count);
    return turned->target->slots.support(work->target, tile, work->lower, work->upper, error);
}

static bool find_starts(struct turned_work *work, struct tile tile, struct error *error)
{
    const struct turned *turned = (const struct turned *)work->work.law;
    if (!turned->inner->slots.support(work->inner, tile, work->starts, work->ends, error) ||
        !find_arcs(work, tile, error))
        return false;
    size_t count = values_in(&work->work, tile);
    law_pass_nan(tile, count, work->lower, work->starts);
    law_pass_nan(tile, count, work->lower, work->ends);
    for (size_t i = 0; i < count; i++) {
        double first = work->lower[i];
        double last = work->upper[i] - TURN;
        if (isinf(last - first) || isnan(work->starts[i]))
            continue;
        bool whole = fabs(last - first) <= TURN_SLACK;
        double start = fmin(fmax(work->starts[i], fmin(first, last)), fmax(first, last));
        work->starts[i] = whole ? first : start;
        work->ends[i] = whole || start == last ? work->upper[i] : start + TURN;
    }
    return true;
}

static double turn_into(double start, double angle)
{
    return angle - TURN * floor((angle - start) / TURN);
}

void angle_turn_between(size_t n, const double *lower, const double *upper, const double *angles,
                        double *out)
{
    for (size_t i = 0; i < n; i++) {
        bool outside = angles[i] < lower[i] || angles[i] > upper[i];
        bool bounded = isfinite(upper[i] - lower[i]);
        out[i] = outside && bounded ? turn_into(lower[i], angles[i]) : angles[i];
    }
}

static bool draw(struct law_work *base, struct tile tile, struct rng_stream *stream, double *x,
                 struct error *error)
{
    struct turned_work *work = (struct turned_work *)base;
    tile.quiet = false;
    if (!find_starts(work, tile, error) ||
        !work->inner->law->slots.draw(work->inner, tile, stream, x, error))
        return false;
    for (size_t i = 0; i < values_in(base, tile); i++)
        x[i] = turn_into(work->starts[i], x[i]);
    return true;
}

static bool log_density(struct law_work *base, struct tile tile, const double *x, double *out,
                        struct error *error)
{
    struct turned_work *work = (struct turned_work *)base;
    if (!find_starts(work, tile, error) ||
        !work->periodic->law->slots.log_density(work->periodic, tile, x, out, error))
        return false;
    for (size_t i = 0; i < values_in(base, tile); i++)
        out[i] = x[i] < work->starts[i] || x[i] > work->ends[i] ? -INFINITY : out[i];
    law_pass_nan(tile, values_in(base, tile), work->starts, out);
    return true;
}

static bool support(struct law_work *base, struct tile tile, double *lower, double *upper,
                    struct error *error)
{
    struct turned_work *work = (struct turned_work *)base;
    if (!find_starts(work, tile, error))
        return false;
    array_affine(values_in(base, tile), work->starts, 0, 1, lower);
    array_affine(values_in(base, tile), work->ends, 0, 1, upper);
    return true;
}

/* Only for an arc that varies, since no one table then serves. Where the turn has not moved, the
 * inner law's table does. */
static bool log_tail(struct law_work *base, struct tile tile, enum variate_tail tail,
                     const double *x, double *out, struct error *error)
{
    struct turned_work *work = (struct turned_work *)base;
    double *own_starts = work->lower;
    double *tabled_tails = work->upper;
    if (!find_starts(work, tile, error) ||
        !work->inner->law->slots.support(work->inner, tile, own_starts, work->upper, error) ||
        (work->tabled &&
         !work->tabled->law->slots.log_tail(work->tabled, tile, tail, x, tabled_tails, error)))
        return false;
    for (size_t i = 0; i < values_in(base, tile); i++) {
        double start = work->starts[i];
        double inside = fmin(fmax(x[i], start), work->ends[i]);
        struct law_interval interval = {tile, i, tail == VARIATE_LOWER ? start : inside,
                                        tail == VARIATE_LOWER ? inside : work->ends[i]};
        if (isnan(start) || isnan(x[i]))
            out[i] = NAN;
        else if (work->tabled && start == own_starts[i])
            out[i] = tabled_tails[i];
        else if (!law_integral_log_mass(work->integral, interval, &out[i], error))
            return false;
    }
    return true;
}

static const struct formula *smooth_log_density(struct law_node node, const struct formula *x,
                                                struct error *error)
{
    const struct law *periodic = ((const struct turned *)node.law)->periodic;
    return law_node_smooth_log_density(law_node_part(node, periodic, 0), x, error);
}

/* The peaks move with the turn, which may lie on either side of the arc's lower end. */
static bool move_points(struct turned *turned, struct arena *arena, struct error *error)
{
    if (turned->target ? !law_is_fixed(turned->target) : !law_range_is_fixed(&turned->arc))
        return true;
    struct turned_work *work = (struct turned_work *)start(&turned->law, 1, arena, error);
    if (!work || !find_arcs(work, law_fixed_tile(1), error))
        return false;
    if (isinf(*work->lower))
        return true;
    size_t count = turned->inner->point_count;
    double *points = ARENA_NEW(arena, double, 2 * count, error);
    for (size_t i = 0; points && i < count; i++) {
        points[2 * i] = turn_into(*work->lower, turned->inner->points[i]);
        points[2 * i + 1] = turned->inner->points[i];
    }
    turned->law.point_count = 2 * count;
    turned->law.points = points;
    return points != NULL;
}

/* The same call, with a density on the whole line. It is not for drawing. */
static const struct law *make_periodic(const struct law_request *request, const struct law *law,
                                       const struct plugin_call *call, struct error *error)
{
    struct arena *arena = request->arena;
    struct plugin_call *unbounded = arena_copy(arena, call, 1, sizeof *call, error);
    if (!unbounded)
        return NULL;
    unbounded->bounds = CONSTANT;
    unbounded->bounds_to_call = false;
    unbounded->lower = -INFINITY;
    unbounded->upper = INFINITY;
    const struct law *periodic = plugin_law_of(unbounded, law->arguments, arena, error);
    return periodic ? conditional_of_plugin(request, periodic, call, error) : NULL;
}

static bool take_arguments(struct turned *turned, struct arena *arena, struct error *error)
{
    struct law *law = &turned->law;
    law->arguments = (struct formula_list){0};
    law->support_varies = law->support_varies || turned->target->support_varies;
    return formula_list_extend(&law->arguments, turned->inner->arguments, arena, error) &&
           formula_list_extend(&law->arguments, turned->target->arguments, arena, error);
}

/* Following a target that varies makes the proposal vary too, so only an angle is worth it. */
static const struct law *target_to_follow(const struct law_request *request, const struct law *law)
{
    const struct law *target = request->target;
    bool fits = target && shape_equal(target->shape, law->shape);
    return fits && (law_is_fixed(target) || target->has_angle) ? target : NULL;
}

const struct law *angle_law(const struct law_request *request, const struct law *law,
                            const struct plugin_call *call, struct error *error)
{
    const struct law *target = target_to_follow(request, law);
    bool turns = request->arc || target;
    if (!law->slots.log_density || (!turns && !request->for_data))
        return law;
    const struct law *periodic = make_periodic(request, law, call, error);
    if (!periodic || !turns)
        return periodic;

    struct turned *turned = ARENA_NEW(request->arena, struct turned, 1, error);
    if (!turned)
        return NULL;
    *turned = (struct turned){.law = *law, .inner = law, .periodic = periodic, .target = target};
    if (request->arc)
        turned->arc = *request->arc;
    turned->law.slots = (struct law_slots){.start = start,
                                           .draw = law->slots.draw ? draw : NULL,
                                           .log_density = log_density,
                                           .support = support,
                                           .smooth_log_density = smooth_log_density};
    if (!target && !law_range_is_fixed(&turned->arc) && law->normalised) {
        turned->law.slots.log_tail = log_tail;
        if (law_can_table(law) && !(turned->tabled = law_table(law, request->arena, error)))
            return NULL;
    }
    turned->law.unimodal = false;
    turned->law.element = law->shape.rank == 0 ? &turned->law : NULL;
    bool built = target ? take_arguments(turned, request->arena, error)
                        : law_range_attach(&turned->arc, &turned->law, request->arena, error);
    return built && move_points(turned, request->arena, error) ? &turned->law : NULL;
}
