#include "law/truncated.h"

#include "base/limits.h"
#include "law/angle.h"
#include "law/builtin.h"
#include "law/conditional/conditional.h"
#include "law/element.h"
#include "law/law_kernels.h"
#include "law/tabled.h"
#include "simd/array.h"
#include "simd/math.h"

#include <float.h>
#include <math.h>
#include <strings.h>

/* With this much of the mass kept, redraws cost about what a table does, and need no set-up. */
#define MOSTLY 0.8

/* The least share of a tail whose mass is trusted to about ten digits. */
#define LOG_LEAST_SHARE (-14.0)

/* A chance of 1e-26 in a draw, which no run will meet. */
#define LOG_NEVER (-60.0)

/* A truncation's tail takes four of its base law's, so past this many, one within another, a table
 * of the density is far cheaper. */
enum { MOST_MEASURED_DEPTH = 3 };

/* Redraws give up after this many draws in a row have all missed, which takes under a second. A
 * round costs at least as much as the second number of draws, however few are left in it. */
enum { MOST_MISSES = 20000000, LEAST_ROUND_COST = 32 };

static struct law_work *start(const struct law *base, size_t capacity, struct arena *arena,
                              struct error *error)
{
    const struct truncated *law = (const struct truncated *)base;
    struct truncated_work *work = ARENA_NEW(arena, struct truncated_work, 1, error);
    if (!work || !law_subset_start(&work->pending, base->arguments, capacity, arena, error))
        return NULL;
    work->work.law = base;

    work->base = law_start(law->base, capacity, arena, error);
    work->element = law->mostly_kept && law->base->element != law->base
                        ? law_element_start(law->base, capacity, arena, error)
                        : work->base;

    if (law->base->slots.log_density &&
        !(work->integral = law_integral_new(law->base, arena, error)))
        return NULL;

    size_t room = capacity * shape_width(base->shape);
    size_t count = 4 + TRUNCATED_SCRATCH_TILES + 2 * TRUNCATED_CUT_TILES;
    double *tiles = ARENA_NEW(arena, double, (count * room), error);
    if (!work->base || !work->element || !tiles)
        return NULL;
    work->lower = tiles;
    work->upper = tiles + room;
    work->candidates = tiles + 2 * room;
    work->levels = tiles + 3 * room;
    for (size_t i = 0; i < TRUNCATED_SCRATCH_TILES; i++)
        work->scratch[i] = tiles + (4 + i) * room;
    work->cut_tiles = tiles + (4 + TRUNCATED_SCRATCH_TILES) * room;
    work->part_tiles = work->cut_tiles + TRUNCATED_CUT_TILES * room;
    return &work->work;
}

static bool spread_range(struct truncated_work *work, struct tile tile, struct error *error)
{
    const struct truncated *law = truncated_of(work);
    return law_range_spread(&law->range, &law->law, tile, work->lower, work->upper, error);
}

static bool support(struct law_work *base, struct tile tile, double *lower, double *upper,
                    struct error *error)
{
    struct truncated_work *work = (struct truncated_work *)base;
    if (!work->base->law->slots.support(work->base, tile, lower, upper, error) ||
        !spread_range(work, tile, error))
        return false;
    size_t count = tile.n * shape_width(base->law->shape);
    for (size_t i = 0; i < count; i++) {
        lower[i] = work->lower[i] > lower[i] ? work->lower[i] : lower[i];
        upper[i] = work->upper[i] < upper[i] ? work->upper[i] : upper[i];
    }
    law_pass_nan(tile, count, work->lower, lower);
    law_pass_nan(tile, count, work->upper, upper);
    return true;
}

/* Turns the base law's log densities into this one's, if x lies from `first` to `last`. */
static bool restrict_to_range(struct truncated_work *work, struct tile tile, const double *first,
                              const double *last, double *out, struct error *error)
{
    size_t count = tile.n * shape_width(work->work.law->shape);
    struct truncated_cut cut = {0};
    if (work->work.law->slots.log_tail) {
        if (!truncated_measure(work, tile, false, &cut, error))
            return false;
        for (size_t i = 0; i < count; i++)
            out[i] = cut.log_mass[i] > -INFINITY ? out[i] - cut.log_mass[i] : -INFINITY;
    } else if (!spread_range(work, tile, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++)
        out[i] = ((first[i] >= work->lower[i]) & (last[i] <= work->upper[i])) ? out[i] : -INFINITY;
    if (cut.log_mass) /* otherwise the law is fixed, and refuses nothing */
        law_pass_nan(tile, count, cut.log_mass, out);
    return true;
}

static bool log_density(struct law_work *base, struct tile tile, const double *x, double *out,
                        struct error *error)
{
    struct truncated_work *work = (struct truncated_work *)base;
    return work->base->law->slots.log_density(work->base, tile, x, out, error) &&
           restrict_to_range(work, tile, x, x, out, error);
}

static bool density(struct law_work *base, struct tile tile, const double *x, double *out,
                    struct error *error)
{
    struct truncated_work *work = (struct truncated_work *)base;
    return work->base->law->slots.density(work->base, tile, x, out, error);
}

static bool bound(struct law_work *base, struct tile tile, const double *x_low,
                  const double *x_high, double *low, double *high, struct error *error)
{
    struct truncated_work *work = (struct truncated_work *)base;
    /* With its ends swapped, the test is whether the box meets the range at all. */
    return work->base->law->slots.bound(work->base, tile, x_low, x_high, low, high, error) &&
           restrict_to_range(work, tile, x_low, x_high, low, error) &&
           restrict_to_range(work, tile, x_high, x_low, high, error);
}

static bool draw_mostly_kept(struct law_work *base, struct tile tile, struct rng_stream *stream,
                             double *x, struct error *error)
{
    struct truncated_work *work = (struct truncated_work *)base;
    const struct law_range *range = &truncated_of(work)->range;
    size_t count = tile.n * shape_width(base->law->shape);
    for (size_t filled = 0; filled < count;) {
        size_t n = count - filled;
        if (!law_element_draw(work->element, n, stream, x + filled, error))
            return false;
        filled += SIMD_PICK(law_kernels)
                      ->keep_inside(n, x + filled, *range->lower.values, *range->upper.values);
    }
    return true;
}

static bool propose(struct truncated_work *work, struct tile tile, bool invert,
                    struct rng_stream *stream, struct error *error)
{
    const struct law_slots *base = &work->base->law->slots;
    double *x = work->candidates;
    if (invert) {
        rng_uniform(stream, tile.n * shape_width(work->work.law->shape), x);
        return law_map(&work->work, tile, x, x, error);
    }
    if (!base->attempt_between)
        return base->draw(work->base, tile, stream, x, error) && spread_range(work, tile, error);
    return spread_range(work, tile, error) &&
           base->attempt_between(work->base, tile, work->lower, work->upper, stream, x, error);
}

/* Redraws from the base law for as long as that pays, then inverts the tails for the rest. */
static bool draw(struct law_work *base, struct tile tile, struct rng_stream *stream, double *x,
                 struct error *error)
{
    struct truncated_work *work = (struct truncated_work *)base;
    const struct law *law = base->law;
    size_t width = shape_width(law->shape);
    size_t redraws_in_inversion = law_is_discrete(law) ? 32 : 12; /* by their costs */
    bool invert = !truncated_of(work)->redraws;
    tile.quiet = false;
    array_fill(width * tile.n, NAN, x);
    law_subset_all(&work->pending, tile.n);
    for (size_t unfilled = width * tile.n, misses = 0; unfilled > 0;) {
        if (!propose(work, law_subset_tile(&work->pending, tile), invert, stream, error))
            return false;
        SIMD_PICK(law_kernels)
            ->strike_out(width * work->pending.n, work->lower, work->upper, work->candidates);
        size_t before = unfilled;
        unfilled = law_subset_fill(&work->pending, tile.n, width, work->candidates, x);
        invert =
            invert || (law->slots.quantile && redraws_in_inversion * (before - unfilled) < before);
        misses = unfilled < before ? 0 : misses + width * work->pending.n + LEAST_ROUND_COST;
        if (misses > MOST_MISSES)
            return error_run(error, law->where,
                             "%s hardly ever falls between lower and upper, and has no CDF to "
                             "invert; widen the range, or write the density as a pdf",
                             work->base->law->name);
    }
    return true;
}

static const struct law *for_drawing(const struct law *law, struct arena *arena,
                                     struct error *error)
{
    if (law->slots.quantile)
        return law_table_if_better(law, arena, error);
    return law_can_table(law) ? law_table(law, arena, error) : law;
}

static bool check_support(struct truncated_work *work, struct error *error)
{
    const struct law *law = work->work.law;
    bool has_atoms = law_is_discrete(law) || !work->base->law->slots.log_density;
    double *lower = work->scratch[0];
    double *upper = work->scratch[1];
    if (!support(&work->work, law_fixed_tile(1), lower, upper, error))
        return false;
    for (size_t j = 0; j < shape_width(law->shape); j++)
        if (has_atoms ? lower[j] > upper[j] : lower[j] >= upper[j])
            return truncated_refuse_empty(work, j, ERROR_INPUT, error);
    return true;
}

/* A mass that is the small difference of two tails is left to a table of the density. */
static bool fix_cut(struct truncated *law, struct truncated_work *work, struct arena *arena,
                    struct error *error)
{
    size_t width = shape_width(law->law.shape);
    struct truncated_cut cut;
    if (!truncated_measure(work, law_fixed_tile(1), !law->base->slots.log_density, &cut, error))
        return false;
    size_t empty = array_find_outside(width, cut.log_mass, -DBL_MAX, INFINITY);
    if (empty < width && law->base->spread == LAW_SPREAD_ZERO)
        return truncated_refuse_empty(work, empty, ERROR_INPUT, error);
    for (size_t j = 0; j < width; j++)
        if (!(cut.log_mass[j] - cut.log_whole[j] > LOG_LEAST_SHARE))
            return true;
    law->mostly_kept = law->redraws && law->base->element && law->range.lower.width == 1 &&
                       law->range.upper.width == 1 && math_exp(cut.log_mass[0]) >= MOSTLY;
    law->fixed_cut.width = TRUNCATED_CUT_TILES * width;
    law->fixed_cut.values =
        arena_copy(arena, work->cut_tiles, law->fixed_cut.width, sizeof(double), error);
    return law->fixed_cut.values != NULL;
}

/* A count that can pass 2^53 refuses to draw, even if the range would cut that off. */
static bool check_counts(struct truncated *law, struct arena *scratch, struct error *error)
{
    const struct law *base = law->base->element;
    if (!base || !law_is_fixed(base) || !law_is_discrete(base) || !base->slots.log_tail)
        return true;
    struct law_work *work = law_start(base, 1, scratch, error);
    double limit = LIMIT_COUNT;
    double log_beyond = 0;
    if (!work ||
        !base->slots.log_tail(work, law_fixed_tile(1), VARIATE_UPPER, &limit, &log_beyond, error))
        return false;
    law->redraws = law->redraws && log_beyond < LOG_NEVER;
    return true;
}

static bool precompute(struct truncated *law, struct arena *arena, struct error *error)
{
    struct arena scratch = {0};
    law->redraws = law->base->slots.draw != NULL;
    bool done = check_counts(law, &scratch, error);
    if (done && law_is_fixed(&law->law)) {
        struct truncated_work *work = (struct truncated_work *)start(&law->law, 1, &scratch, error);
        done = work && check_support(work, error) &&
               (!law->base->slots.log_tail || law->too_deep || fix_cut(law, work, arena, error));
    }
    arena_free(&scratch);
    return done;
}

static bool choose_slots(struct truncated *law, struct error *error)
{
    const struct law_slots *base = &law->base->slots;
    bool fixed = law_is_fixed(&law->law);
    bool measured = base->log_tail && (!fixed || law->fixed_cut.values);
    /* Without its mass, a range that moves would leave a wrong density: so it has none. */
    bool has_density = base->log_density && (measured || fixed);
    law->law.constant = law->base->constant && measured && fixed;
    law->law.normalised = law->base->normalised && measured;
    law->law.slots = (struct law_slots){
        .start = start,
        .draw = law->mostly_kept           ? draw_mostly_kept
                : measured || law->redraws ? draw
                                           : NULL,
        .log_density = has_density ? log_density : NULL,
        .density = has_density && base->density ? density : NULL,
        .support = support,
        .log_tail = measured ? truncated_log_tail : NULL,
        .quantile = measured ? truncated_quantile : NULL,
        .bound = has_density && base->bound ? bound : NULL,
        .for_drawing = law->mostly_kept ? NULL : for_drawing,
        .smooth_log_density = truncated_smooth_log_density,
        .smooth_end = truncated_smooth_end,
    };
    if (law->law.slots.draw || has_density)
        return true;
    return error_input(
        error, law->law.where,
        "the mass that truncation leaves of %s changes with each draw, and cannot be "
        "computed; put the bounds into a pdf, with the normalising term if it matters",
        law->base->name);
}

static const struct law *build_base(const struct law_request *request, const struct syntax *call,
                                    const struct law_range *range, struct error *error)
{
    const struct law *base = law_build(request, call, error);
    if (base && !base->elementwise) {
        error_set(error, ERROR_INPUT, call->where,
                  "only a scalar law can be truncated, and this %s is a joint law", base->name);
        return NULL;
    }
    if (!base || law_range_is_fixed(range) || !law_can_table(base))
        return base;
    bool lacking = !base->slots.log_tail || !base->normalised;
    return lacking ? law_table(base, request->arena, error) : base;
}

static size_t truncation_depth(const struct syntax *syntax)
{
    size_t deepest = 0;
    for (size_t i = 0; i < syntax->count; i++) {
        size_t depth = truncation_depth(&syntax->children[i]);
        deepest = depth > deepest ? depth : deepest;
    }
    return deepest + (syntax->kind == SYNTAX_CALL && strcasecmp(syntax->name, "truncated") == 0);
}

struct law *truncated_build(const struct law_request *request, const struct law_builtin *builtin,
                            const struct syntax *call, struct error *error)
{
    (void)builtin;
    struct arena *arena = request->arena;
    struct truncated *law = ARENA_NEW(arena, struct truncated, 1, error);
    struct law_request sized = *request;
    struct law_call parts;
    if (!law || !law_read_call(call, "law", &parts, error) ||
        !law_range_read(&law->range, request, parts, -INFINITY, &sized.size, error))
        return NULL;
    bool is_arc = angle_is_arc(&law->range);
    bool is_circle = is_arc && angle_is_circle(&law->range);
    sized.for_data = request->for_data && is_circle;
    sized.for_tails = true;
    sized.target = NULL;
    sized.arc = is_arc && !sized.for_data ? &law->range : NULL;
    const struct law *base = law->base = build_base(&sized, parts.subject, &law->range, error);
    if (!base)
        return NULL;
    if (base->circular && is_circle) { /* nothing is cut off, but the turn is now fixed */
        ((struct law *)base)->circular = false;
        return (struct law *)base;
    }

    const struct law *written = law_as_written(base);
    if (law_is_conditional(base) &&
        (written == base || !written->normalised || !written->slots.log_tail))
        return conditional_truncated(request, base, law->range.formulas, error);

    law->law = law_blank(request, call, base->shape);
    law->law.constraint = base->constraint;
    law->law.elementwise = true;
    law->law.determined = base->determined;
    law->law.flat = base->flat;
    law->law.unimodal = base->unimodal;
    law->law.smooth = base->smooth;
    law->law.spike_free = base->spike_free;
    law->law.jump_free = base->jump_free;
    law->law.slow_quantile = true;
    law->may_be_empty = request->for_density && !request->for_function;
    law->too_deep = law_can_table(base) && truncation_depth(call) > MOST_MEASURED_DEPTH;
    bool built = law_add_part(&law->law, base, arena, error) &&
                 law_range_attach(&law->range, &law->law, arena, error) &&
                 precompute(law, arena, error) && choose_slots(law, error);
    return built ? &law->law : NULL;
}

const struct truncated *law_as_truncated(const struct law *law)
{
    return law->slots.start == start ? (const struct truncated *)law : NULL;
}
