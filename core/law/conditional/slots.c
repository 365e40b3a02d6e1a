/* Evaluates a conditional law, and draws from it. */
#include "law/conditional/slots.h"

#include "base/number.h"
#include "base/whole.h"
#include "law/conditional/cells.h"
#include "law/conditional/conditional.h"
#include "law/conditional/normalizer.h"
#include "law/smooth.h"
#include "simd/array.h"

#include <float.h>
#include <math.h>
#include <string.h>

struct conditional_work {
    struct law_work work;
    struct law_work *written;
    struct member_work member;
    struct cells cells;
    struct normalizer normalizer;
    double *theta;      /* of a batch of lanes */
    double *lane;       /* of one */
    double *scratch[4]; /* tiles of the law's shape */
};

static const struct conditional *law_of(const struct conditional_work *work)
{
    return (const struct conditional *)work->work.law;
}

static size_t lanes_in(const struct conditional_work *work, struct tile tile)
{
    return tile.n * shape_width(work->work.law->shape);
}

struct law_work *conditional_start(const struct law *base, size_t capacity, struct arena *arena,
                                   struct error *error)
{
    const struct family *family = &((const struct conditional *)base)->family;
    size_t room = capacity * shape_width(base->shape);
    size_t batch = family->dimension <= HAT_MOST_DIMENSIONS ? whole_min(room, TILE_DRAWS) : 0;
    struct conditional_work *work = ARENA_NEW(arena, struct conditional_work, 1, error);
    double *tiles = ARENA_NEW(arena, double, 4 * room + (batch + 1) * family->dimension, error);
    if (!work || !tiles)
        return NULL;
    work->work.law = base;
    for (size_t k = 0; k < COUNT_OF(work->scratch); k++)
        work->scratch[k] = tiles + k * room;
    work->lane = tiles + 4 * room;
    work->theta = work->lane + family->dimension;
    work->written = law_start(family->written, capacity, arena, error);
    bool started = work->written && member_start(&work->member, family, arena, error) &&
                   arena_adopt(arena, &work->cells.arena, error) &&
                   arena_adopt(arena, &work->normalizer.arena, error);
    return started ? &work->work : NULL;
}

/* The written law's slots, where they still hold. */
static const struct law_slots *kept_slots(const struct conditional *law)
{
    static const struct law_slots none = {0};
    return law->truncated ? &none : &law->family.written->slots;
}

static const double *theta_of(struct conditional_work *work, struct tile tile, size_t lane)
{
    family_gather(&law_of(work)->family, tile, lane, 1, work->lane);
    return work->lane;
}

static double rest_of(const struct conditional_work *work, struct tile tile, size_t lane)
{
    struct column rest = tile_column(tile, law_of(work)->rest);
    return column_at(&rest, tile.n, lane / tile.n)[rest.varies ? lane % tile.n : 0];
}

/* The kernel leaves out the density's factors that are free of x, but they must still make sense.
 * On a quiet tile, this writes NaN to the lanes where they do not. */
static bool check_rest(const struct conditional_work *work, struct tile tile, double *out,
                       struct error *error)
{
    struct argument rest = law_of(work)->rest;
    size_t count = rest.width * (rest.values ? 1 : tile.n);
    const double *values = tile_column(tile, rest).values;
    size_t bad = array_find_outside(count, values, -DBL_MAX, DBL_MAX);
    if (bad < count && !tile.quiet)
        return error_run(
            error, work->work.law->where,
            "in some draws a factor of this %s is %s, so it cannot be normalised; mend "
            "that factor, or leave it out, as it does not depend on %s",
            work->work.law->name,
            isnan(values[bad]) ? "negative or NaN"
            : values[bad] < 0  ? "zero"
                               : "infinite",
            work->work.law->variable);
    for (size_t lane = 0; bad < count && lane < lanes_in(work, tile); lane++)
        out[lane] = isfinite(rest_of(work, tile, lane)) ? out[lane] : NAN;
    return true;
}

/* Says whether a lane's result may stand. */
static bool check_lane(struct conditional_work *work, struct tile tile, double result,
                       struct error *error)
{
    return !isnan(result) || tile.quiet || member_explain(&work->member, work->lane, error);
}

static bool support(struct law_work *base, struct tile tile, double *lower, double *upper,
                    struct error *error)
{
    struct conditional_work *work = (struct conditional_work *)base;
    const struct conditional *law = law_of(work);
    if (!work->written->law->slots.support(work->written, tile, lower, upper, error))
        return false;
    if (!law->truncated)
        return true;
    double *least = work->scratch[2];
    double *most = work->scratch[3];
    if (!law_range_spread(&law->range, &law->law, tile, least, most, error))
        return false;
    for (size_t i = 0; i < lanes_in(work, tile); i++) {
        lower[i] = least[i] > lower[i] || isnan(least[i]) ? least[i] : lower[i];
        upper[i] = most[i] < upper[i] || isnan(most[i]) ? most[i] : upper[i];
    }
    return true;
}

/* Turns the family's values into the law's, which rounding must not carry out of its range. */
static bool add_shift(struct conditional_work *work, struct tile tile, double *x,
                      struct error *error)
{
    const struct conditional *law = law_of(work);
    size_t lanes = lanes_in(work, tile);
    double *lower = work->scratch[0];
    double *upper = work->scratch[1];
    if (!law->shifted)
        return true;
    array_spread(tile.n, shape_width(law->law.shape), tile_column(tile, law->shift), lower);
    size_t bad = array_find_outside(lanes, lower, -DBL_MAX, DBL_MAX);
    if (bad < lanes && !tile.quiet)
        return error_run(error, law->law.where, "this %s is shifted by %s in some draws",
                         law->law.name, number_format(lower[bad]).text);
    array_add(lanes, x, lower, x);
    if (!law->family.range && isinf(law->family.ends[0]) && isinf(law->family.ends[1]))
        return true;
    if (!support(&work->work, tile, lower, upper, error))
        return false;
    for (size_t i = 0; i < lanes; i++) {
        double above = x[i] < lower[i] ? lower[i] : x[i];
        x[i] = above > upper[i] ? upper[i] : above;
    }
    return true;
}

/* Draw by draw, so that elements which share their parameters share one integral. A lane with no
 * density needs none, and may well have none. */
static bool normalise(struct conditional_work *work, struct tile tile, double *log_density,
                      struct error *error)
{
    const struct conditional *law = law_of(work);
    struct column rests = tile_column(tile, law->rest);
    size_t width = shape_width(law->law.shape);
    work->member.lanes += width * tile.n;
    for (size_t draw = 0; draw < tile.n; draw++) {
        double log_total = NAN;
        for (size_t j = 0; j < width; j++) {
            size_t lane = j * tile.n + draw;
            if (!(log_density[lane] > -INFINITY))
                continue;
            if ((law->family.by_element || isnan(log_total)) &&
                !(normalizer_at(&work->normalizer, &work->member, theta_of(work, tile, lane),
                                &log_total, error) &&
                  check_lane(work, tile, log_total, error)))
                return false;
            log_density[lane] -= column_at(&rests, tile.n, j)[rests.varies ? draw : 0];

            /* A log integral that is blurred by rounding serves only for a value far below it. */
            double size = fabs(log_total);
            if (size > QUADRATURE_LARGEST_LOG && log_density[lane] > log_total - size * 0x1p-26 &&
                !(member_log_total(&work->member, work->lane, &log_total, error) &&
                  check_lane(work, tile, log_total, error)))
                return false;
            log_density[lane] -= log_total;
        }
    }
    return true;
}

static bool log_density(struct law_work *base, struct tile tile, const double *x, double *out,
                        struct error *error)
{
    struct conditional_work *work = (struct conditional_work *)base;
    const struct conditional *law = law_of(work);
    double *lower = work->scratch[0];
    double *upper = work->scratch[1];
    if (!work->written->law->slots.log_density(work->written, tile, x, out, error) ||
        (law->truncated && !support(base, tile, lower, upper, error)))
        return false;
    if (law->family.written->normalised && !law->truncated)
        return true;

    for (size_t lane = 0; law->truncated && lane < lanes_in(work, tile); lane++)
        out[lane] = x[lane] < lower[lane] || x[lane] > upper[lane] ? -INFINITY : out[lane];
    return normalise(work, tile, out, error);
}

typedef bool member_function(struct member_work *work, const double *theta, enum variate_tail tail,
                             double in, double *out, struct error *error);

static bool map_lanes(struct conditional_work *work, struct tile tile, member_function *function,
                      enum variate_tail tail, const double *in, double *out, struct error *error)
{
    size_t lanes = lanes_in(work, tile);
    work->member.lanes += lanes;
    for (size_t draw = 0; draw < tile.n; draw++) {
        for (size_t lane = draw; lane < lanes; lane += tile.n) {
            double given = in[lane];
            if (!function(&work->member, theta_of(work, tile, lane), tail, given, &out[lane],
                          error) ||
                (!isnan(given) && !check_lane(work, tile, out[lane], error)))
                return false;
        }
    }
    return check_rest(work, tile, out, error);
}

static bool log_tail(struct law_work *base, struct tile tile, enum variate_tail tail,
                     const double *x, double *out, struct error *error)
{
    struct conditional_work *work = (struct conditional_work *)base;
    const struct law_slots *kept = kept_slots(law_of(work));
    if (kept->log_tail)
        return kept->log_tail(work->written, tile, tail, x, out, error);
    if (law_of(work)->shifted) {
        double *shifted = work->scratch[0];
        array_spread(tile.n, shape_width(base->law->shape), tile_column(tile, law_of(work)->shift),
                     shifted);
        array_subtract(lanes_in(work, tile), x, shifted, shifted);
        x = shifted;
    }
    return map_lanes(work, tile, member_log_tail, tail, x, out, error);
}

static bool quantile(struct law_work *base, struct tile tile, enum variate_tail tail,
                     const double *p, double *x, struct error *error)
{
    struct conditional_work *work = (struct conditional_work *)base;
    const struct law_slots *kept = kept_slots(law_of(work));
    if (kept->quantile)
        return kept->quantile(work->written, tile, tail, p, x, error);
    return map_lanes(work, tile, member_quantile, tail, p, x, error) &&
           add_shift(work, tile, x, error);
}

/* Rejection draws what it can, and inversion the rest. */
static bool draw_batch(struct conditional_work *work, struct tile tile, size_t first, size_t count,
                       struct rng_stream *stream, double *x, struct error *error)
{
    const struct family *family = &law_of(work)->family;
    if (family->dimension > HAT_MOST_DIMENSIONS) {
        array_fill(count, NAN, x);
    } else {
        family_gather(family, tile, first, count, work->theta);
        if (!reject_under_hats(&work->cells, &work->member, count, work->theta, stream, x, error))
            return false;
    }
    work->member.lanes += count;
    for (size_t i = array_find_nan(count, x); i < count; i += array_find_nan(count - i, x + i)) {
        double u;
        rng_uniform(stream, 1, &u);
        if (!member_quantile(&work->member, theta_of(work, tile, first + i), VARIATE_LOWER, u,
                             &x[i], error) ||
            !check_lane(work, tile, x[i], error))
            return false;
    }
    return member_audit(&work->member, theta_of(work, tile, first), error);
}

static bool draw(struct law_work *base, struct tile tile, struct rng_stream *stream, double *x,
                 struct error *error)
{
    struct conditional_work *work = (struct conditional_work *)base;
    const struct law_slots *kept = kept_slots(law_of(work));
    if (kept->draw)
        return kept->draw(work->written, tile, stream, x, error);
    tile.quiet = false;
    if (!check_rest(work, tile, x, error))
        return false;
    size_t lanes = lanes_in(work, tile);
    for (size_t first = 0; first < lanes; first += TILE_DRAWS)
        if (!draw_batch(work, tile, first, whole_min(lanes - first, TILE_DRAWS), stream, x + first,
                        error))
            return false;
    return law_is_discrete(base->law) ? law_check_counts(base->law, false, lanes, x, error)
                                      : add_shift(work, tile, x, error);
}

/* Quadrature alone tries the first element, so that no time goes on tables for a density that has
 * no integral at all. */
bool conditional_log_integral(struct law_work *base, struct tile tile, double *out,
                              struct error *error)
{
    struct conditional_work *work = (struct conditional_work *)base;
    const struct quadrature *first =
        member_quadrature(&work->member, theta_of(work, tile, 0), error);
    if (!first)
        return false;
    double log_total =
        fabs(first->log_integral) < QUADRATURE_LARGEST_LOG ? first->log_integral : NAN;
    *out = log_total + rest_of(work, tile, 0);
    for (size_t lane = 1; lane < lanes_in(work, tile) && !isnan(*out); lane++) {
        if (law_of(work)->family.by_element &&
            !normalizer_at(&work->normalizer, &work->member, theta_of(work, tile, lane), &log_total,
                           error))
            return false;
        *out += log_total + (base->law->elementwise ? rest_of(work, tile, lane) : 0);
    }
    return true;
}

static bool log_likelihood(struct law_work *base, struct tile tile, const double *data,
                           struct row_range factors, double *out, struct error *error)
{
    struct law_work *written = ((struct conditional_work *)base)->written;
    return written->law->slots.log_likelihood(written, tile, data, factors, out, error);
}

static struct law_node written_node(struct law_node node)
{
    return law_node_part(node, ((const struct conditional *)node.law)->family.written, 0);
}

static const struct formula *smooth_log_density(struct law_node node, const struct formula *x,
                                                struct error *error)
{
    return law_node_smooth_log_density(written_node(node), x, error);
}

static const struct formula *smooth_end(struct law_node node, enum variate_tail end,
                                        struct error *error)
{
    const struct conditional *law = (const struct conditional *)node.law;
    return law_narrower_end(node.graph, end, law_node_smooth_end(written_node(node), end, error),
                            law_range_end(&law->range, node, end, error), error);
}

struct law_slots conditional_slots(const struct law *written)
{
    bool weighs = written->normalised && written->slots.log_likelihood;
    return (struct law_slots){.start = conditional_start,
                              .draw = draw,
                              .log_density = log_density,
                              .log_likelihood = weighs ? log_likelihood : NULL,
                              .support = support,
                              .log_tail = log_tail,
                              .quantile = quantile,
                              .smooth_log_density = written->normalised ? smooth_log_density : NULL,
                              .smooth_end = smooth_end};
}
