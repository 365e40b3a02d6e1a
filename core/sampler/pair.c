/* Checks and evaluates a target and its proposal. Most of it is the rare path, for a ratio that is
 * not finite: draws that rounded onto an end, NaN far from the mass, and gaps in the proposal. */
#include "sampler/pair.h"

#include "base/number.h"
#include "base/tiles.h"
#include "law/tabled.h"
#include "simd/array.h"
#include "simd/math.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { MOST_ELEMENTS_SHOWN = 6 };

/* A density this small beside the typical one may be negative by rounding alone. */
#define LOG_ROUNDING (-32.0)

static const char *const constraint_names[] = {
    [LAW_INTERVAL] = "continuous", [LAW_INTEGER] = "discrete", [LAW_SIMPLEX] = "on the simplex"};

static bool check_fit(const struct sampler_request *request, struct error *error)
{
    const struct law *target = request->target;
    const struct law *proposal = request->proposal;
    if (!target->slots.log_density)
        return error_input(error, target->where,
                           "this %s has no density to weigh candidates by; draw it directly",
                           target->name);
    if (!proposal)
        return true;
    if (!shape_equal(proposal->shape, target->shape))
        return error_input(error, proposal->where, "the proposal is %s, but the target is %s",
                           shape_describe(proposal->shape).text,
                           shape_describe(target->shape).text);
    if (proposal->constraint != target->constraint)
        return error_input(error, proposal->where,
                           "the target is %s but the proposal is %s, so it cannot cover the "
                           "target's support; use a proposal that is %s too",
                           constraint_names[target->constraint],
                           constraint_names[proposal->constraint],
                           constraint_names[target->constraint]);
    return true;
}

static const struct law *ready_proposal(const struct sampler_request *request, struct arena *arena,
                                        struct error *error)
{
    const struct law *law = request->proposal;
    if (!law->normalised && law_can_table(law))
        return law_table(law, arena, error);
    if (law->normalised && law->slots.log_density)
        return (request->from_uniforms ? law_for_mapping : law_for_drawing)(law, arena, error);
    error_set(error, ERROR_INPUT, law->where,
              "a proposal needs a normalised density, which this %s lacks", law->name);
    return NULL;
}

bool pair_build(struct pair *pair, struct sampler *sampler, const struct sampler_request *request,
                struct arena *arena, struct error *error)
{
    *pair = (struct pair){.variable = request->variable,
                          .where = request->where,
                          .target = request->target,
                          .factors = 1,
                          .log_level = -INFINITY};
    size_t width = shape_width(request->target->shape);
    pair->mass_low = ARENA_NEW(arena, double, 2 * width, error);
    if (!pair->mass_low || !check_fit(request, error))
        return false;
    pair->mass_high = pair->mass_low + width;
    array_fill(width, -INFINITY, pair->mass_low);
    array_fill(width, INFINITY, pair->mass_high);
    if (!request->proposal)
        return true;
    pair->proposal = sampler->proposal = ready_proposal(request, arena, error);
    if (!pair->proposal)
        return false;

    sampler->arguments = (struct formula_list){0};
    return formula_list_extend(&sampler->arguments, pair->target->arguments, arena, error) &&
           formula_list_extend(&sampler->arguments, pair->proposal->arguments, arena, error);
}

bool pair_start(struct pair_work *work, const struct pair *pair, size_t capacity,
                struct arena *arena, struct error *error)
{
    *work = (struct pair_work){.pair = pair};
    double **tiles[] = {&work->log_target,     &work->log_proposal, &work->moved,
                        &work->lower,          &work->upper,        &work->proposal_lower,
                        &work->proposal_upper, &work->far_target,   &work->far_proposal};
    size_t room = capacity * shape_width(pair->target->shape);
    if (!tiles_new(COUNT_OF(tiles), tiles, room, arena, error))
        return false;
    work->target = law_start(pair->target, capacity, arena, error);
    if (work->target && pair->proposal)
        work->proposal = law_start(pair->proposal, capacity, arena, error);
    return work->target && (work->proposal || !pair->proposal);
}

static struct tile proposal_tile(const struct pair *pair, struct tile tile)
{
    if (law_is_fixed(pair->proposal))
        return law_fixed_tile(tile.n);
    return tile_from(tile, pair->target->arguments.count);
}

bool pair_propose(struct pair_work *work, struct tile tile, struct sampler_source source, double *x,
                  struct error *error)
{
    return sampler_source_draw(source, work->proposal, proposal_tile(work->pair, tile), x, error);
}

static bool log_density(const struct pair *pair, struct law_work *work, struct tile tile,
                        const double *x, double *out, struct error *error)
{
    if (!work->law->slots.log_density(work, tile, x, out, error))
        return false;
    if (pair->factors == 1)
        law_join_columns(tile.n, law_factors(work->law), out);
    return true;
}

bool pair_log_target(struct pair_work *work, struct tile tile, const double *x, struct error *error)
{
    return log_density(work->pair, work->target, tile, x, work->log_target, error);
}

bool pair_evaluate(struct pair_work *work, struct tile tile, const double *x, struct error *error)
{
    const struct pair *pair = work->pair;
    return pair_log_target(work, tile, x, error) &&
           (!pair->proposal || log_density(pair, work->proposal, proposal_tile(pair, tile), x,
                                           work->log_proposal, error));
}

bool pair_supports(struct pair_work *work, struct tile tile, struct error *error)
{
    const struct pair *pair = work->pair;
    if (!pair->target->slots.support(work->target, tile, work->lower, work->upper, error))
        return false;
    if (pair->proposal)
        return pair->proposal->slots.support(work->proposal, proposal_tile(pair, tile),
                                             work->proposal_lower, work->proposal_upper, error);
    size_t bytes = tile.n * shape_width(pair->target->shape) * sizeof(double);
    memcpy(work->proposal_lower, work->lower, bytes);
    memcpy(work->proposal_upper, work->upper, bytes);
    return true;
}

/* Moves the values that lie on an end inwards, by some steps that doubles resolve well. */
static bool step_inside(struct pair_work *work, size_t count, const double *x, double steps)
{
    bool moved = false;
    for (size_t i = 0; i < count; i++) {
        bool lowest = x[i] == work->lower[i] || x[i] == work->proposal_lower[i];
        bool highest = x[i] == work->upper[i] || x[i] == work->proposal_upper[i];
        work->moved[i] = x[i];
        if (lowest == highest || isinf(x[i]))
            continue;
        double step = fmax(fabs(nextafter(x[i], lowest ? INFINITY : -INFINITY) - x[i]), DBL_MIN);
        work->moved[i] += steps * (lowest ? step : -step);
        moved = true;
    }
    return moved;
}

/* The mass of a power law d^(a - 1) that rounds onto its end, up to a factor that both laws share,
 * from its log density one step and two steps inside. */
static double log_end_mass(double near, double far, double end)
{
    double power = 1 + (far - near) / M_LN2;
    double halvings = end == 0 ? DBL_MANT_DIG : 1; /* from one step down to where rounding starts */
    if (!(power > 0 && power < INFINITY))
        return near;
    return near - (power - 1) * halvings * M_LN2 - math_log(power);
}

/* A draw that rounded onto an end stands for those just inside it, where a ratio of poles or a
 * 0/0 has its limit. Beside a pole they can be a large share of all draws. */
static bool evaluate_inside_ends(struct pair_work *work, struct tile tile, const double *x,
                                 struct error *error)
{
    const struct pair *pair = work->pair;
    size_t count = tile.n * shape_width(pair->target->shape);
    if (!pair_supports(work, tile, error))
        return false;
    if (!step_inside(work, count, x, 2))
        return true;
    bool paired = pair->proposal && count == tile.n * pair->factors;
    if (paired) {
        if (!pair_evaluate(work, tile, work->moved, error))
            return false;
        memcpy(work->far_target, work->log_target, count * sizeof *x);
        memcpy(work->far_proposal, work->log_proposal, count * sizeof *x);
    }
    step_inside(work, count, x, 1);
    if (!pair_evaluate(work, tile, work->moved, error))
        return false;
    for (size_t i = 0; paired && i < count; i++) {
        if (work->moved[i] == x[i])
            continue;
        work->log_target[i] = log_end_mass(work->log_target[i], work->far_target[i], x[i]);
        work->log_proposal[i] = log_end_mass(work->log_proposal[i], work->far_proposal[i], x[i]);
    }
    return true;
}

static bool is_harmless(const struct pair_work *work, struct pair_point point, size_t draw)
{
    const struct pair *pair = work->pair;
    for (size_t j = 0; j < shape_width(pair->target->shape); j++) {
        size_t at = j * point.stride;
        double x = point.x[at];
        bool beyond = x < pair->mass_low[j] || x > pair->mass_high[j];
        bool at_end = x == work->lower[at + draw] || x == work->upper[at + draw];
        if ((point.element == PAIR_WHOLE || point.element == j) && (beyond || at_end))
            return true;
    }
    return false;
}

/* The least of the densities as written that make up entry `at`, or NaN. */
static double written_at(const struct pair_work *work, size_t n, size_t at)
{
    const struct pair *pair = work->pair;
    double least = NAN;
    size_t columns = pair->factors == 1 ? law_factors(pair->target) : 1;
    for (size_t j = 0; pair->target->slots.density && j < columns; j++)
        least = fmin(least, work->moved[at + j * n]);
    return least;
}

static bool mend_one(struct pair_work *work, size_t n, const double *x, size_t at,
                     struct error *error)
{
    const struct pair *pair = work->pair;
    struct pair_point point = pair_point_at(pair, x, n, at);
    double written = written_at(work, n, at);
    if (written < 0 && math_log(-written) > pair->log_level + LOG_ROUNDING)
        return error_run(error, pair->target->where, "the density is negative at %s: it is %s",
                         pair_describe(pair, point).text, number_format(written).text);
    if (written < 0 || is_harmless(work, point, at % n))
        work->log_target[at] = -INFINITY;
    if (work->log_target[at] < INFINITY)
        return true;
    return error_run(error, pair->target->where, "%s: the density is %s at %s", pair->target->name,
                     isnan(work->log_target[at]) ? "NaN" : "infinite",
                     pair_describe(pair, point).text);
}

bool pair_mend(struct pair_work *work, struct tile tile, const double *x, struct error *error)
{
    const struct pair *pair = work->pair;
    size_t count = pair->factors * tile.n;
    if (!(law_is_discrete(pair->target) ? pair_supports(work, tile, error)
                                        : evaluate_inside_ends(work, tile, x, error)))
        return false;
    if (array_find_nan(count, work->log_target) < count && pair->target->slots.density &&
        !pair->target->slots.density(work->target, tile, x, work->moved, error))
        return false;
    for (size_t at = 0; at < count; at++) {
        if (!(work->log_target[at] < INFINITY) && !mend_one(work, tile.n, x, at, error))
            return false;
        if (work->log_target[at] == -INFINITY)
            work->log_proposal[at] = 0;
        else if (!(work->log_proposal[at] > -INFINITY))
            return error_run(error, pair->where,
                             "the proposal drew %s, where its own density is zero or NaN",
                             pair_describe(pair, pair_point_at(pair, x, tile.n, at)).text);
    }
    return true;
}

/* Moves values just past the proposal's end in one direction, where the target's lies further. */
static bool step_outside(struct pair_work *work, size_t count, const double *x, double direction)
{
    const double *ends = direction < 0 ? work->proposal_lower : work->proposal_upper;
    const double *target_ends = direction < 0 ? work->lower : work->upper;
    array_subtract(count, direction < 0 ? ends : target_ends, direction < 0 ? target_ends : ends,
                   work->moved);
    if (array_greatest(count, work->moved) <= 0)
        return false;
    bool moved = false;
    for (size_t i = 0; i < count; i++) {
        /* Far enough that ends which differ only by rounding are not taken for a gap. */
        double step = law_is_discrete(work->pair->target)
                          ? 1
                          : 1e-9 * fabs(ends[i] - x[i]) + 1e-14 * fabs(ends[i]) + DBL_MIN;
        double outside = ends[i] + direction * step;
        bool within = isfinite(outside) && direction * outside <= direction * target_ends[i];
        work->moved[i] = within ? outside : x[i];
        moved = moved | within;
    }
    return moved;
}

bool pair_check_support(struct pair_work *work, struct tile tile, const double *x,
                        struct error *error)
{
    const struct pair *pair = work->pair;
    if (!pair_supports(work, tile, error))
        return false;
    for (int direction = -1; direction <= 1; direction += 2) {
        if (!step_outside(work, tile.n * shape_width(pair->target->shape), x, direction))
            continue;
        if (!pair_evaluate(work, tile, work->moved, error))
            return false;
        for (size_t at = 0; at < pair->factors * tile.n; at++)
            if (work->log_proposal[at] == -INFINITY && isfinite(work->log_target[at]))
                return pair_refuse_uncovered(pair, pair_point_at(pair, work->moved, tile.n, at),
                                             ERROR_RUN, error);
    }
    return true;
}

struct pair_point pair_point_at(const struct pair *pair, const double *x, size_t n, size_t at)
{
    return (struct pair_point){x + at % n, n, pair->factors > 1 ? at / n : PAIR_WHOLE};
}

struct pair_text pair_text_of(const char *text)
{
    struct pair_text out = {""};
    memcpy(out.text, text, strnlen(text, sizeof out.text - 1));
    return out;
}

struct pair_text pair_describe(const struct pair *pair, struct pair_point point)
{
    struct shape shape = pair->target->shape;
    struct error line = {0};
    if (shape.rank == 0 || point.element != PAIR_WHOLE) {
        size_t element = shape.rank == 0 ? 0 : point.element;
        error_append(&line, "%.80s%s = %s", pair->variable, shape_subscript(shape, element).text,
                     number_format(point.x[element * point.stride]).text);
    } else {
        size_t width = shape_width(shape);
        error_append(&line, "%.80s = [", pair->variable);
        for (size_t j = 0; j < width && j < MOST_ELEMENTS_SHOWN; j++)
            error_append(&line, "%s%s", j > 0 ? ", " : "",
                         number_format(point.x[j * point.stride]).text);
        error_append(&line, width > MOST_ELEMENTS_SHOWN ? ", ...]" : "]");
    }
    return pair_text_of(line.message);
}

bool pair_refuse_uncovered(const struct pair *pair, struct pair_point point, enum error_kind kind,
                           struct error *error)
{
    error_set(error, kind, pair->proposal->where,
              "the proposal does not cover the target's support: it never gives %s, where the "
              "target has mass; widen the proposal, or narrow the target",
              pair_describe(pair, point).text);
    return false;
}
