/* The mass, tails and quantile of a truncated law, from its base law's tails.
 *
 * All are kept as logarithms and measured in the nearer tail, so a range that lies far out loses no
 * digits. Where two tails cancel, as over a narrow range or between two modes, the density is
 * integrated instead. The quantile is the base law's where that can be reached, and is otherwise
 * found by Newton's method on the log tail within a bracket, and then by bisection. On a quiet
 * tile, a value that the base law or the range refuses has a NaN mass, and so a NaN result. */
#include "law/truncated.h"

#include "base/number.h"
#include "law/tabled.h"
#include "simd/array.h"
#include "simd/math.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Below this a probability is near the end of the doubles, so it must stay a logarithm. */
#define LOG_TINY (-690.0)

/* A smaller share of a tail keeps under ten digits as the difference of two tails. */
#define LEAST_SHARE 1e-5

/* A smaller share may be nothing but the error of those tails. */
#define NOISE 1e-9

/* A tail that is this near 1 has lost half of the digits of the other tail. */
#define FAR_FROM_WHOLE 1e-8

/* Twice what Newton's method needs once it converges. Then bisection takes over. */
enum { MOST_NEWTON_STEPS = 12 };

static size_t values_in(const struct truncated_work *work, struct tile tile)
{
    return tile.n * shape_width(work->work.law->shape);
}

static struct truncated_cut cut_in(double *tiles, size_t count)
{
    return (struct truncated_cut){tiles, tiles + count, tiles + 2 * count, tiles + 3 * count};
}

static bool all_are(size_t count, const double *x, double value)
{
    return array_find_outside(count, x, value, value) == count;
}

static bool base_tail(struct truncated_work *work, struct tile tile, enum variate_tail tail,
                      const double *x, double *out, struct error *error)
{
    size_t count = values_in(work, tile);
    if (isinf(x[0]) && all_are(count, x, x[0])) {
        array_fill(count, (x[0] > 0) == (tail == VARIATE_UPPER) ? -INFINITY : 0, out);
        return true;
    }
    return work->base->law->slots.log_tail(work->base, tile, tail, x, out, error);
}

static bool cancels(struct truncated_cut cut, size_t i)
{
    return cut.log_rest[i] - cut.log_whole[i] > -LEAST_SHARE;
}

/* Mends the masses whose tails cancel. The tails' own result stands if there is no integral, or if
 * they show mass that it missed. */
static bool integrate_between(struct truncated_work *work, struct tile tile, const double *after,
                              const double *last, struct truncated_cut cut, struct error *error)
{
    for (size_t i = 0, count = values_in(work, tile); work->integral && i < count; i++) {
        if (!cancels(cut, i) || isnan(cut.log_mass[i]) || !(after[i] < last[i]))
            continue;
        double log_mass;
        struct law_interval interval = {tile, i, after[i], last[i]};
        if (!law_integral_log_mass(work->integral, interval, &log_mass, error))
            return false;
        double whole = cut.log_whole[i];
        double missed = math_exp(cut.log_mass[i] - whole) - math_exp(log_mass - whole);
        if (missed < NOISE * fmax(1, -whole))
            cut.log_mass[i] = log_mass;
        else if (cut.log_mass[i] - whole < math_log(NOISE))
            cut.log_mass[i] = -INFINITY;
    }
    return true;
}

/* The mass above `after`, up to and including `last`. */
static bool measure_between(struct truncated_work *work, struct tile tile, const double *after,
                            const double *last, struct truncated_cut cut, struct error *error)
{
    double *upper_whole = cut.log_mass;
    double *upper_rest = cut.above;
    if (!base_tail(work, tile, VARIATE_LOWER, last, cut.log_whole, error) ||
        !base_tail(work, tile, VARIATE_UPPER, after, upper_whole, error))
        return false;
    size_t count = values_in(work, tile);
    size_t uppers = 0;
    for (size_t i = 0; i < count; i++)
        uppers += upper_whole[i] < cut.log_whole[i];
    if ((uppers < count && !base_tail(work, tile, VARIATE_LOWER, after, cut.log_rest, error)) ||
        (uppers > 0 && !base_tail(work, tile, VARIATE_UPPER, last, upper_rest, error)))
        return false;

    for (size_t i = 0; i < count; i++) {
        bool above = upper_whole[i] < cut.log_whole[i];
        double whole = above ? upper_whole[i] : cut.log_whole[i];
        double rest = above ? upper_rest[i] : cut.log_rest[i];
        bool refused = isnan(upper_whole[i] + cut.log_whole[i] + rest);
        cut.log_whole[i] = whole;
        cut.log_rest[i] = rest;
        cut.above[i] = above;
        cut.log_mass[i] = refused ? NAN : rest < whole && after[i] < last[i] ? rest - whole : 0;
    }
    if (all_are(count, cut.log_mass, -INFINITY)) { /* the range is open at its outer end */
        memcpy(cut.log_mass, cut.log_whole, count * sizeof *cut.log_mass);
        return true;
    }
    array_expm1(count, cut.log_mass, cut.log_mass);
    array_abs(count, cut.log_mass, cut.log_mass);
    array_log(count, cut.log_mass, cut.log_mass);
    array_add(count, cut.log_mass, cut.log_whole, cut.log_mass);
    return integrate_between(work, tile, after, last, cut, error);
}

static bool may_have_atoms(const struct truncated_work *work)
{
    return !work->base->law->slots.log_density || work->base->law->spread != LAW_SPREAD_POSITIVE;
}

/* What to measure from, so that mass at `lower` itself is kept. */
static double *just_below(struct truncated_work *work, size_t count, bool atoms, double *out)
{
    const struct law *base = work->base->law;
    array_affine(count, work->lower, law_is_discrete(base) ? -1 : 0, 1, out);
    if (!atoms || law_is_discrete(base))
        return out;
    if (all_are(count, out, out[0]))
        array_fill(count, nextafter(out[0], -INFINITY), out);
    else
        for (size_t i = 0; i < count; i++)
            out[i] = nextafter(out[i], -INFINITY);
    return out;
}

bool truncated_refuse_empty(const struct truncated_work *work, size_t at, enum error_kind kind,
                            struct error *error)
{
    error_set(error, kind, work->work.law->where,
              "%s has no mass that can be measured between lower = %s and upper = %s",
              truncated_of(work)->base->name, number_format(work->lower[at]).text,
              number_format(work->upper[at]).text);
    return false;
}

static bool require_mass(const struct truncated_work *work, struct tile tile, double *log_mass,
                         struct error *error)
{
    size_t count = values_in(work, tile);
    size_t first = array_find_outside(count, log_mass, -DBL_MAX, INFINITY);
    if (first < count && !tile.quiet)
        return truncated_refuse_empty(work, first, ERROR_RUN, error);
    for (size_t i = first; i < count; i++)
        log_mass[i] = log_mass[i] > -INFINITY ? log_mass[i] : NAN;
    return true;
}

bool truncated_measure(struct truncated_work *work, struct tile tile, bool atoms,
                       struct truncated_cut *cut, struct error *error)
{
    const struct truncated *law = truncated_of(work);
    size_t count = values_in(work, tile);
    *cut = cut_in(work->cut_tiles, count);
    if (!law_range_spread(&law->range, &law->law, tile, work->lower, work->upper, error))
        return false;
    if (law->fixed_cut.values) {
        if (work->measured != tile.n)
            array_spread(tile.n, law->fixed_cut.width, tile_column(tile, law->fixed_cut),
                         work->cut_tiles);
        work->measured = tile.n;
        return true;
    }
    const double *after = just_below(work, count, atoms, work->scratch[0]);
    if (!measure_between(work, tile, after, work->upper, *cut, error))
        return false;
    for (size_t i = 0; !work->integral && i < count; i++)
        if (cut->log_rest[i] - cut->log_whole[i] > -NOISE)
            cut->log_mass[i] = -INFINITY;
    return law->may_be_empty || law_is_fixed(&law->law) ||
           require_mass(work, tile, cut->log_mass, error);
}

double truncated_odds_beyond(const struct truncated *law, enum variate_tail end)
{
    size_t width = shape_width(law->law.shape);
    const struct formula *bound = law->range.formulas[end];
    if (!law->fixed_cut.values)
        return !formula_values(bound) ||
               !all_are(shape_width(formula_shape(bound)), formula_values(bound),
                        end == VARIATE_UPPER ? INFINITY : -INFINITY);
    struct truncated_cut cut = cut_in((double *)law->fixed_cut.values, width);
    double most = 0;
    for (size_t j = 0; j < width; j++) {
        bool is_outer = cut.above[j] == (end == VARIATE_UPPER);
        double log_beyond = is_outer ? cut.log_rest[j] : math_log(-math_expm1(cut.log_whole[j]));
        most = fmax(most, math_exp(log_beyond - cut.log_mass[j]));
    }
    return most;
}

bool truncated_log_tail(struct law_work *base, struct tile tile, enum variate_tail tail,
                        const double *x, double *out, struct error *error)
{
    struct truncated_work *work = (struct truncated_work *)base;
    size_t count = values_in(work, tile);
    struct truncated_cut cut;
    if (!truncated_measure(work, tile, may_have_atoms(work), &cut, error))
        return false;

    const double *after = just_below(work, count, may_have_atoms(work), work->scratch[0]);
    double *inside = work->scratch[1];
    for (size_t i = 0; i < count; i++)
        inside[i] = x[i] < after[i] ? after[i] : x[i] > work->upper[i] ? work->upper[i] : x[i];
    struct truncated_cut part = cut_in(work->part_tiles, count);
    bool below = tail == VARIATE_LOWER;
    if (!measure_between(work, tile, below ? after : inside, below ? inside : work->upper, part,
                         error))
        return false;
    for (size_t i = 0; i < count; i++)
        out[i] = cut.log_mass[i] == -INFINITY         ? -INFINITY
                 : part.log_mass[i] < cut.log_mass[i] ? part.log_mass[i] - cut.log_mass[i]
                                                      : 0;
    law_pass_nan(tile, count, cut.log_mass, out);
    law_pass_nan(tile, count, part.log_mass, out);
    return true;
}

/* Each value's quantile lies above `short_of`, up to and including `enough`. */
struct brackets {
    double *short_of, *enough;
    double *guess;
    double *log_tail, *log_density; /* at the guess */
};

/* Replaces each guess that is not inside its bracket. False if all of them are closed. */
static bool guess_inside(struct brackets brackets, size_t count, bool discrete, bool halve)
{
    bool open = false;
    for (size_t i = 0; i < count; i++) {
        double low = brackets.short_of[i];
        double high = brackets.enough[i];
        double guess = brackets.guess[i];
        if (halve || !(low < guess && guess < high)) {
            guess = law_midpoint(low, high);
            guess = discrete ? fmax(floor(guess), low + 1) : guess;
        }
        brackets.guess[i] = low < guess && guess < high ? guess : high;
        open = open || brackets.guess[i] < high;
    }
    return open;
}

static void narrow(struct brackets brackets, size_t count, enum variate_tail tail,
                   const double *log_goal)
{
    for (size_t i = 0; i < count; i++) {
        double gap = brackets.log_tail[i] - log_goal[i];
        bool passed = tail == VARIATE_LOWER ? gap >= 0 : gap <= 0;
        *(passed ? &brackets.enough[i] : &brackets.short_of[i]) = brackets.guess[i];
        if (isnan(brackets.log_tail[i]) || isnan(log_goal[i]))
            brackets.enough[i] = NAN; /* which closes the bracket */
    }
}

/* Newton's step on the log tail, which is nearly straight far out. Closes a bracket that is met. */
static void step_guesses(struct brackets brackets, size_t count, enum variate_tail tail,
                         const double *log_goal)
{
    double *reach = brackets.log_density;
    array_subtract(count, brackets.log_tail, brackets.log_density, reach);
    array_exp(count, reach, reach);
    for (size_t i = 0; i < count; i++) {
        double gap = brackets.log_tail[i] - log_goal[i];
        if (fabs(gap) <= 8 * DBL_EPSILON * fabs(log_goal[i]))
            brackets.short_of[i] = brackets.enough[i] = brackets.guess[i];
        brackets.guess[i] += (tail == VARIATE_LOWER ? -gap : gap) * reach[i];
    }
}

/* Finds the least x in the range whose tail has passed each goal, for the values where x is NaN.
 * It needs no quantile, and works at any depth. */
static bool solve(struct truncated_work *work, struct tile tile, enum variate_tail tail,
                  const double *log_goal, double *x, struct error *error)
{
    size_t count = values_in(work, tile);
    const struct law *base = work->base->law;
    bool discrete = law_is_discrete(base);
    struct brackets brackets = {just_below(work, count, may_have_atoms(work), work->scratch[2]), x,
                                work->scratch[3], work->scratch[4], work->scratch[5]};
    for (size_t i = 0; i < count; i++) {
        double inner = tail == VARIATE_UPPER ? work->lower[i] : work->upper[i];
        brackets.guess[i] = inner + (tail == VARIATE_UPPER ? 1 : -1) * fabs(inner) * DBL_EPSILON;
        brackets.short_of[i] = isnan(x[i]) ? brackets.short_of[i] : x[i];
        x[i] = isnan(x[i]) ? fmin(work->upper[i], DBL_MAX) : x[i];
    }
    int steps = discrete || !base->slots.log_density ? 0 : MOST_NEWTON_STEPS;
    for (; guess_inside(brackets, count, discrete, steps <= 0); steps--) {
        if (!base_tail(work, tile, tail, brackets.guess, brackets.log_tail, error))
            return false;
        narrow(brackets, count, tail, log_goal);
        if (steps <= 0)
            continue;
        /* A law that is one point in some draw has no density there, and bisection needs none. */
        struct tile trial = tile;
        trial.quiet = tile.quiet || may_have_atoms(work);
        if (!base->slots.log_density(work->base, trial, brackets.guess, brackets.log_density,
                                     error))
            return false;
        if (may_have_atoms(work) && array_find_nan(count, brackets.log_density) < count)
            steps = 0;
        else
            step_guesses(brackets, count, tail, log_goal);
    }
    return true;
}

/* Fills the x whose mass was measured in this tail. */
static bool invert_side(struct truncated_work *work, struct tile tile, enum variate_tail side,
                        struct truncated_cut cut, const double *log_goal, double *x,
                        struct error *error)
{
    size_t count = values_in(work, tile);
    double mine = side == VARIATE_UPPER;
    if (all_are(count, cut.above, 1 - mine))
        return true;

    const struct law_slots *slots = &work->base->law->slots;
    double log_least = isnan(work->base->law->u_error) ? LOG_TINY : LAW_LOG_LEAST_TABLED;
    double *found = work->scratch[1];
    if (slots->quantile) {
        double *p = work->scratch[2];
        for (size_t i = 0; i < count; i++)
            p[i] = log_goal[i] > log_least && cut.above[i] == mine ? log_goal[i] : -1;
        array_exp(count, p, p);
        if (!slots->quantile(work->base, tile, side, p, found, error))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        bool known = slots->quantile && log_goal[i] > log_least && isfinite(found[i]);
        found[i] = cut.above[i] != mine ? 0 : known ? found[i] : NAN;
    }
    if (array_find_nan(count, found) < count && !solve(work, tile, side, log_goal, found, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        double above_lower = found[i] <= work->lower[i] ? work->lower[i] : found[i];
        double inside = above_lower >= work->upper[i] ? work->upper[i] : above_lower;
        x[i] = cut.above[i] == mine ? inside : x[i];
    }
    return true;
}

/* A range that is measured in one tail may also reach far into the other, as that of a normal(100,
 * 5) from 0 does. A goal out there would round to 1, so it is measured afresh in its own tail. */
static double *turn_far_goals(struct truncated_work *work, size_t count, enum variate_tail tail,
                              const double *p, struct truncated_cut cut, double *log_goal)
{
    if (!(array_greatest(count, log_goal) > -FAR_FROM_WHOLE))
        return cut.above;
    double *above = work->part_tiles;
    for (size_t i = 0; i < count; i++) {
        bool turns = log_goal[i] > -FAR_FROM_WHOLE && cut.above[i] != (tail == VARIATE_UPPER);
        above[i] = turns ? tail == VARIATE_UPPER : cut.above[i];
        if (turns)
            log_goal[i] = math_log(p[i] * math_exp(cut.log_mass[i]) - math_expm1(cut.log_whole[i]));
    }
    return above;
}

/* Whether this share of the range, beside one end, is lost in the tail that is measured there. */
static bool is_lost(struct truncated_cut cut, size_t i, enum variate_tail end, double share)
{
    if (!(share > 0 && share < NOISE / LEAST_SHARE))
        return false;
    bool is_outer = cut.above[i] == (end == VARIATE_UPPER);
    double log_tail = is_outer ? cut.log_rest[i] : cut.log_whole[i];
    return log_tail < -FAR_FROM_WHOLE && share < NOISE * math_exp(log_tail - cut.log_mass[i]);
}

/* Replaces the quantiles that tails cannot give. */
static bool invert_integrals(struct truncated_work *work, struct tile tile, enum variate_tail tail,
                             const double *p, struct truncated_cut cut, double *x,
                             struct error *error)
{
    for (size_t i = 0, count = values_in(work, tile); work->integral && i < count; i++) {
        bool from_below = (tail == VARIATE_LOWER) == (p[i] <= 0.5);
        enum variate_tail end = from_below ? VARIATE_LOWER : VARIATE_UPPER;
        double share = p[i] <= 0.5 ? p[i] : 1 - p[i];
        if (!(cancels(cut, i) || is_lost(cut, i, end, share)) || isnan(cut.log_mass[i] + share))
            continue;
        double after = work->lower[i] - law_is_discrete(work->work.law);
        double found;
        if (!law_integral_quantile(work->integral,
                                   (struct law_interval){tile, i, after, work->upper[i]}, end,
                                   math_log(share) + cut.log_mass[i], &found, error))
            return false;
        x[i] = isnan(found) ? x[i] : found;
    }
    return true;
}

bool truncated_quantile(struct law_work *base, struct tile tile, enum variate_tail tail,
                        const double *p, double *x, struct error *error)
{
    struct truncated_work *work = (struct truncated_work *)base;
    size_t count = values_in(work, tile);
    struct truncated_cut cut;
    if (!truncated_measure(work, tile, may_have_atoms(work), &cut, error))
        return false;
    if (!require_mass(work, tile, cut.log_mass, error))
        return false;

    p = memcpy(work->levels, p, count * sizeof *p); /* since `x` may be `p` */

    /* The base law's tail at the quantile, as a share of the whole tail. */
    double *log_goal = work->scratch[0];
    array_subtract(count, cut.log_rest, cut.log_whole, log_goal);
    if (all_are(count, log_goal, -INFINITY))
        array_fill(count, 0, log_goal);
    else
        array_exp(count, log_goal, log_goal);
    for (size_t i = 0; i < count; i++) {
        double rest = log_goal[i];
        double outwards = cut.above[i] == (tail == VARIATE_UPPER) ? p[i] : 1 - p[i];
        log_goal[i] = rest + outwards * (1 - rest);
    }
    array_log(count, log_goal, log_goal);
    array_add(count, log_goal, cut.log_whole, log_goal);
    law_pass_nan(tile, count, cut.log_mass, log_goal);
    cut.above = turn_far_goals(work, count, tail, p, cut, log_goal);
    if (!invert_side(work, tile, VARIATE_LOWER, cut, log_goal, x, error) ||
        !invert_side(work, tile, VARIATE_UPPER, cut, log_goal, x, error) ||
        !invert_integrals(work, tile, tail, p, cut, x, error))
        return false;
    law_pass_nan(tile, count, cut.log_mass, x);
    return true;
}
