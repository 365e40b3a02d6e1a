#include "law/mapper.h"

#include "base/whole.h"
#include "law/affine.h"
#include "law/censored.h"
#include "law/conditional/conditional.h"
#include "law/law_kernels.h"
#include "law/mixture.h"
#include "law/quantile_fit.h"
#include "law/subset.h"
#include "law/tabled.h"
#include "law/truncated.h"
#include "simd/array.h"
#include "simd/math.h"
#include "simd/special.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Bounds take two calls for each element of a joint law, and for each component of a mixture. */
enum { MOST_BOUNDED_PARTS = 16, MOST_SORTED_PARTS = 256 };

/* In scores. Over a wider side, no joint law is trusted to be linear. */
#define WIDEST_LINEAR_SIDE 14.0

/* A larger upper tail keeps 13 digits when it is taken from 1. So most tiles need only the lower
 * quantile, and do not have to be taken apart. */
#define FAR_TAIL 0x1p-10

/* A tail that is added to 1 is rounded by 1e-16. */
#define LEAST_FROM_ONE 1e-14

struct law_mapper {
    const struct law *law; /* the one law of all the elements, if it is fixed */
    size_t repeats;        /* how many elements that one stands for; else 1 */
    struct law_work *work;
    struct law_subset subset; /* room for its arguments */
    bool is_uniform;
    double *ends;                   /* of a fixed law with no atom: all lower, then all upper */
    struct quantile_fit *fit;       /* or NULL */
    struct law_mapper **components; /* of a mixture */
    double *weights;                /* its fixed ones, the greatest first; or NULL */
    double *ranks;                  /* of each component, as they are picked */
    double *room;                   /* NULL for a scalar law, which works on the stack */
};

/* Tiles of places. The stack is warm, while fresh memory for each of a hundred variables would take
 * as long as a short run. */
struct scratch {
    double *tails;
    double *spare[4];
};

enum { SCRATCH_TILES = sizeof(struct scratch) / sizeof(double *) };

static struct scratch scratch_in(double *room, size_t count)
{
    return (struct scratch){room,
                            {room + count, room + 2 * count, room + 3 * count, room + 4 * count}};
}

static struct scratch scratch_of(const struct law_mapper *self, struct tile tile)
{
    return scratch_in(self->room, tile.n * law_axes(self->law));
}

size_t law_axes(const struct law *law)
{
    const struct mixture *mixture = law_as_mixture(law);
    if (!mixture)
        return law_uniforms(law);
    size_t most = 0;
    for (size_t k = 0; k < mixture->count; k++)
        most = whole_max(most, law_axes(mixture->components[k]));
    return most + law_factors(law);
}

double law_least_tail(const struct law *law, enum variate_tail tail)
{
    if (law_before_censoring(law))
        return law_least_tail(law_before_censoring(law), tail);
    if (affine_base(law) && law->slots.quantile)
        return fmax(law_least_tail(affine_base(law), VARIATE_LOWER),
                    law_least_tail(affine_base(law), VARIATE_UPPER));
    const struct mixture *mixture = law_as_mixture(law);
    double least = DBL_MIN;
    for (size_t k = 0; mixture && k < mixture->count; k++)
        least = fmax(least, law_least_tail(mixture->components[k], tail));
    if (!isnan(law->u_error))
        return LAW_LEAST_TABLED_QUANTILE;
    if (law->slots.quantile == truncated_quantile && !law_is_discrete(law)) {
        const struct truncated *truncated = (const struct truncated *)law;
        least = fmax(least, LEAST_FROM_ONE * fmin(truncated_odds_beyond(truncated, tail), 1));
    }
    bool from_one = !mixture && !law->slots.quantile && !law->signed_tails;
    return from_one && tail == VARIATE_UPPER ? LEAST_FROM_ONE : least;
}

static bool has_no_atom(const struct law *law)
{
    return law->slots.quantile && law->slots.log_density && !law_is_discrete(law) &&
           (law->spread == LAW_SPREAD_POSITIVE || law->flat);
}

/* -- Memory ------------------------------------------------------------------------------------ */

/* A rare component between two common ones would be a sliver of its axis. Last, it is a tail. */
static bool rank_components(struct law_mapper *self, const struct mixture *mixture,
                            struct arena *arena, struct error *error)
{
    const double *weights = mixture->weights.values;
    if (!(self->ranks = ARENA_NEW(arena, double, 2 * mixture->count, error)))
        return false;
    bool sorts = weights && mixture->count <= MOST_SORTED_PARTS;
    self->weights = sorts ? self->ranks + mixture->count : NULL;
    for (size_t k = 0; k < mixture->count; k++) {
        size_t rank = sorts ? 0 : k;
        for (size_t other = 0; sorts && other < mixture->count; other++)
            rank += weights[other] > weights[k] || (weights[other] == weights[k] && other < k);
        self->ranks[k] = (double)rank;
        if (sorts)
            self->weights[rank] = weights[k];
    }
    return true;
}

static bool start_components(struct law_mapper *self, const struct mixture *mixture,
                             size_t capacity, struct arena *arena, struct error *error)
{
    self->components = ARENA_NEW(arena, struct law_mapper *, mixture->count, error);
    for (size_t k = 0; self->components && k < mixture->count; k++)
        if (!(self->components[k] = law_mapper_new(mixture->components[k], capacity, arena, error)))
            return false;
    return self->components && rank_components(self, mixture, arena, error);
}

static bool start_law(struct law_mapper *self, size_t capacity, struct arena *arena,
                      struct error *error)
{
    const struct law *law = self->law;
    bool plain = law_is_fixed(law) && has_no_atom(law);
    self->is_uniform = plain && law->flat;
    self->work = law_start(law, self->is_uniform ? 1 : capacity, arena, error);
    if (!self->work || !plain)
        return self->work != NULL;
    size_t width = shape_width(law->shape);
    self->ends = ARENA_NEW(arena, double, 2 * width, error);
    if (!self->ends ||
        !law->slots.support(self->work, law_fixed_tile(1), self->ends, self->ends + width, error))
        return false;
    bool slow = law->slow_quantile && isnan(law->u_error) && width == 1 && !self->is_uniform;
    return !slow || (self->fit = quantile_fit_new(law, self->ends, arena, error));
}

struct law_mapper *law_mapper_new(const struct law *law, size_t capacity, struct arena *arena,
                                  struct error *error)
{
    const struct mixture *mixture = law_as_mixture(law);
    bool repeated = law_is_fixed(law) && law->element && law->element->slots.quantile;
    struct law_mapper *self = ARENA_NEW(arena, struct law_mapper, 1, error);
    if (!self)
        return NULL;
    self->law = repeated ? law->element : law;
    self->repeats = repeated ? shape_width(law->shape) : 1;
    capacity = whole_min(capacity * self->repeats, repeated ? TILE_DRAWS : SIZE_MAX);
    size_t axes = law_axes(self->law);
    if ((axes > 1 || !self->law->slots.quantile) &&
        !(self->room = ARENA_NEW(arena, double, SCRATCH_TILES *capacity *axes, error)))
        return NULL;
    if (!law_is_fixed(law) &&
        !law_subset_start(&self->subset, law->arguments, capacity, arena, error))
        return NULL;
    bool started = mixture ? start_components(self, mixture, capacity, arena, error)
                           : start_law(self, capacity, arena, error);
    return started ? self : NULL;
}

/* -- Laws with a quantile ---------------------------------------------------------------------- */

/* Lists the draws in which some of the `columns` holds this value. */
static void list_draws(struct law_subset *subset, size_t n, size_t columns, const double *marks,
                       double value)
{
    double any[TILE_DRAWS];
    if (columns > 1) {
        array_fill(n, NAN, any);
        for (size_t j = 0; j < columns; j++)
            for (size_t i = 0; i < n; i++)
                any[i] = marks[j * n + i] == value ? value : any[i];
    }
    subset->n =
        SIMD_PICK(law_kernels)->find_equal(n, columns > 1 ? any : marks, value, subset->draws);
}

static bool invert_far_tails(struct law_mapper *self, struct tile tile, const double *t, double *x,
                             const struct scratch *scratch, struct error *error)
{
    size_t width = shape_width(self->law->shape);
    size_t draws[TILE_DRAWS + LAW_KERNEL_SLACK];
    struct law_subset subset = self->subset;
    subset.draws = draws;
    double *far = scratch->spare[0];
    double *p = scratch->spare[1];
    double *found = scratch->spare[2];
    SIMD_PICK(law_kernels)->mark_between(tile.n * width, t, -FAR_TAIL, 0, far);
    list_draws(&subset, tile.n, width, far, 1);
    law_subset_gather(&subset, tile.n, width, t, p);
    array_abs(subset.n * width, p, p);
    if (!self->law->slots.quantile(self->work, law_subset_tile(&subset, tile), VARIATE_UPPER, p,
                                   found, error))
        return false;
    for (size_t j = 0; j < width; j++)
        for (size_t i = 0; i < subset.n; i++) {
            size_t at = j * tile.n + subset.draws[i];
            x[at] = far[at] != 0 ? found[j * subset.n + i] : x[at];
        }
    return true;
}

static bool invert(struct law_mapper *self, struct tile tile, const double *t, double *x,
                   const struct scratch *scratch, struct error *error)
{
    size_t count = tile.n * shape_width(self->law->shape);
    double *p = scratch->spare[0];
    size_t far = SIMD_PICK(law_kernels)->tails_to_lower(count, t, FAR_TAIL, p);
    return (far == count ||
            self->law->slots.quantile(self->work, tile, VARIATE_LOWER, p, x, error)) &&
           (far == 0 || invert_far_tails(self, tile, t, x, scratch, error));
}

/* Where the fit gives NaN, the law is asked itself. It is a fixed scalar law. */
static bool interpolate(struct law_mapper *self, struct tile tile, const double *t, double *x,
                        const struct scratch *scratch, struct error *error)
{
    if (!quantile_fit_at(self->fit, tile.n, t, x, error))
        return false;
    size_t lanes[TILE_DRAWS];
    double left[TILE_DRAWS];
    size_t count = 0;
    for (size_t i = array_find_nan(tile.n, x); i < tile.n; i++) {
        lanes[count] = i;
        left[count] = t[i];
        count += isnan(x[i]) != 0;
    }
    if (count > 0 &&
        !invert(self, tile_like(tile, count, NULL), left, scratch->spare[3], scratch, error))
        return false;
    for (size_t i = 0; i < count; i++)
        x[lanes[i]] = scratch->spare[3][i];
    return true;
}

static bool keep_off_ends(struct law_mapper *self, struct tile tile, double *x,
                          const struct scratch *scratch, struct error *error)
{
    const struct law_kernels *kernels = SIMD_PICK(law_kernels);
    size_t width = shape_width(self->law->shape);
    for (size_t j = 0; self->ends && j < width; j++)
        if (isfinite(self->ends[j]) || isfinite(self->ends[width + j]))
            kernels->keep_off_ends(tile.n, self->ends[j], self->ends[width + j], x + j * tile.n);
    if (self->ends || !has_no_atom(self->law))
        return true;
    if (!self->law->slots.support(self->work, tile, scratch->spare[0], scratch->spare[1], error))
        return false;
    kernels->keep_off_own_ends(tile.n * width, scratch->spare[0], scratch->spare[1], x);
    return true;
}

/* -- Other laws -------------------------------------------------------------------------------- */

static bool map_joint(struct law_mapper *self, struct tile tile, const double *t, double *x,
                      const struct scratch *scratch, struct error *error)
{
    double *u = scratch->spare[0];
    size_t count = self->law->signed_tails ? 0 : tile.n * shape_width(self->law->shape);
    for (size_t i = 0; i < count; i++)
        u[i] = t[i] < 0 ? fmin(1 + t[i], 1 - DBL_EPSILON / 2) : t[i];
    return self->law->slots.from_uniforms(self->work, tile, count > 0 ? u : t, x, error);
}

/* Counts the weights off from the nearer end, so that a tiny one there keeps its digits. */
static double pick(size_t count, const double *weights, size_t stride, double total, double t)
{
    double left = fabs(t) * total;
    size_t k = t < 0 ? count - 1 : 0;
    for (size_t passed = 1; passed < count && (left -= weights[k * stride]) > 0; passed++)
        k = t < 0 ? k - 1 : k + 1;
    return (double)k;
}

/* A component for each factor, from the last of the places; NaN where the weights are refused. */
static bool pick_components(const struct law_mapper *self, struct tile tile, const double *t,
                            double *choices, struct error *error)
{
    const struct law *law = self->law;
    const struct mixture *mixture = law_as_mixture(law);
    struct column column = tile_column(tile, mixture->weights);
    column.values = self->weights ? self->weights : column.values;
    size_t n = tile.n;
    size_t factors = law_factors(law);
    size_t stride = column.varies ? n : 1;
    t += (law_axes(law) - factors) * n;
    double total = NAN;
    for (size_t i = 0; i < n; i++) {
        const double *weights = column.values + (column.varies ? i : 0);
        if (column.varies || i == 0) {
            bool sound = mixture_check_weights(mixture, weights, stride, ERROR_RUN, error);
            if (!sound && !tile.quiet)
                return false;
            total = sound ? 0 : NAN;
            for (size_t k = 0; k < mixture->count; k++)
                total += weights[k * stride];
        }
        for (size_t at = i; at < factors * n; at += n)
            choices[at] = isnan(total) ? NAN : pick(mixture->count, weights, stride, total, t[at]);
    }
    return true;
}

static bool map_mixture(struct law_mapper *self, struct tile tile, const double *t, double *x,
                        const struct scratch *scratch, struct error *error)
{
    const struct mixture *mixture = law_as_mixture(self->law);
    size_t n = tile.n;
    size_t width = shape_width(self->law->shape);
    size_t factors = law_factors(self->law);
    double *choices = scratch->spare[0];
    if (!pick_components(self, tile, t, choices, error))
        return false;
    array_fill(n * width, NAN, x);
    size_t draws[TILE_DRAWS + LAW_KERNEL_SLACK];
    struct tile rest = tile;
    for (size_t k = 0; k < mixture->count; k++) {
        const struct law *law = mixture->components[k];
        struct tile whole = rest;
        rest = tile_from(rest, law->arguments.count);
        struct law_subset chosen = {.draws = draws, .arguments = law->arguments};
        if (!law_is_fixed(law))
            chosen.gathered = self->subset.gathered + (whole.arguments - tile.arguments);
        list_draws(&chosen, n, factors, choices, self->ranks[k]);
        if (chosen.n == 0)
            continue;
        law_subset_gather(&chosen, n, law_axes(law), t, scratch->spare[1]);
        struct tile own = law_subset_tile(&chosen, whole);
        if (!law_at_tails(self->components[k], own, scratch->spare[1], scratch->spare[2], error))
            return false;
        for (size_t j = 0; j < width; j++)
            for (size_t i = 0; i < chosen.n; i++) {
                size_t at = j * n + chosen.draws[i];
                if (factors == 1 || choices[at] == self->ranks[k])
                    x[at] = scratch->spare[2][j * chosen.n + i];
            }
    }
    return true;
}

/* -- Values ------------------------------------------------------------------------------------ */

enum places { FROM_TAILS, FROM_SCORES };

/* Scores serve searches, whose points are too few and too scattered to repay a fit. */
static bool map_tile(struct law_mapper *self, struct tile tile, enum places kind,
                     const double *places, double *x, const struct scratch *scratch,
                     struct error *error)
{
    const double *t = kind == FROM_TAILS ? places : scratch->tails;
    if (kind == FROM_SCORES)
        special_normal_tail(tile.n * law_axes(self->law), places, scratch->tails);
    if (self->components)
        return map_mixture(self, tile, t, x, scratch, error);
    if (!self->law->slots.quantile)
        return map_joint(self, tile, t, x, scratch, error);
    if (!self->is_uniform)
        return (self->fit && kind == FROM_TAILS ? interpolate : invert)(self, tile, t, x, scratch,
                                                                        error) &&
               keep_off_ends(self, tile, x, scratch, error);
    size_t width = shape_width(self->law->shape);
    for (size_t j = 0; j < width; j++)
        SIMD_PICK(law_kernels)
            ->uniform_at_tails(tile.n, t + j * tile.n, self->ends[j], self->ends[width + j],
                               x + j * tile.n);
    return true;
}

static bool map_scalars(struct law_mapper *self, struct tile tile, enum places kind,
                        const double *places, double *x, struct error *error)
{
    _Alignas(64) double room[SCRATCH_TILES * TILE_DRAWS];
    struct scratch scratch = scratch_in(room, TILE_DRAWS);
    size_t count = tile.n * self->repeats;
    for (size_t done = 0; done < count; done += TILE_DRAWS) {
        struct tile part = tile_like(tile, whole_min(count - done, TILE_DRAWS), tile.arguments);
        if (!map_tile(self, part, kind, places + done, x + done, &scratch, error))
            return false;
    }
    return true;
}

static bool map(struct law_mapper *self, struct tile tile, enum places kind, const double *places,
                double *x, struct error *error)
{
    if (!self->room)
        return map_scalars(self, tile, kind, places, x, error);
    struct scratch scratch = scratch_of(self, tile);
    return map_tile(self, tile, kind, places, x, &scratch, error);
}

bool law_at_tails(struct law_mapper *mapper, struct tile tile, const double *t, double *x,
                  struct error *error)
{
    return map(mapper, tile, FROM_TAILS, t, x, error);
}

bool law_at_scores(struct law_mapper *mapper, struct tile tile, const double *z, double *x,
                   struct error *error)
{
    return map(mapper, tile, FROM_SCORES, z, x, error);
}

/* -- Bounds ------------------------------------------------------------------------------------ */

/* The map of a joint law on all of space is taken to be linear over the box, as a multivariate
 * normal's is: the moves along the axes add up. */
static bool bound_joint(struct law_mapper *self, struct tile tile, struct formula_range z,
                        double *low, double *high, struct error *fault)
{
    size_t n = tile.n;
    size_t count = n * shape_width(self->law->shape);
    struct scratch scratch = scratch_of(self, tile);
    double *moved = scratch.spare[1];
    double *centre = scratch.spare[2];
    double *x = scratch.spare[3];
    for (size_t i = 0; i < count; i++) {
        moved[i] = (z.low[i] + z.high[i]) / 2;
        if (z.high[i] - z.low[i] > WIDEST_LINEAR_SIDE && !self->law->signed_tails)
            return false;
    }
    if (!self->law->slots.support(self->work, tile, low, high, fault) ||
        array_greatest(count, low) > -INFINITY || !law_at_scores(self, tile, moved, centre, fault))
        return false;
    memcpy(low, centre, count * sizeof *x);
    memcpy(high, centre, count * sizeof *x);
    for (size_t first = 0; first < count; first += n) {
        for (size_t end = 0; end < 2; end++) {
            memcpy(moved + first, (end ? z.high : z.low) + first, n * sizeof *x);
            if (!law_at_scores(self, tile, moved, x, fault))
                return false;
            for (size_t i = 0; i < count; i++)
                *(x[i] < centre[i] ? &low[i] : &high[i]) += x[i] - centre[i];
        }
        for (size_t i = first; i < first + n; i++)
            moved[i] = (z.low[i] + z.high[i]) / 2;
    }
    return true;
}

/* The hull over the components that a box can pick. */
static bool bound_mixture(struct law_mapper *self, struct tile tile, struct formula_range z,
                          double *low, double *high, struct error *fault)
{
    const struct mixture *mixture = law_as_mixture(self->law);
    size_t count = tile.n * shape_width(self->law->shape);
    size_t picks = tile.n * law_factors(self->law);
    struct scratch scratch = scratch_of(self, tile);
    double **choices = scratch.spare; /* the first, then the last */
    for (size_t end = 0; end < 2; end++) {
        special_normal_tail(tile.n * law_axes(self->law), end ? z.high : z.low, scratch.tails);
        if (!pick_components(self, tile, scratch.tails, choices[end], fault))
            return false;
    }
    array_fill(count, NAN, low);
    array_fill(count, NAN, high);
    for (size_t k = 0; k < mixture->count; k++) {
        if (!law_bound_at_scores(self->components[k], tile, z, scratch.spare[2], scratch.spare[3]))
            return false;
        tile = tile_from(tile, mixture->components[k]->arguments.count);
        for (size_t i = 0; i < count; i++)
            if (choices[0][i % picks] <= self->ranks[k] &&
                self->ranks[k] <= choices[1][i % picks]) {
                low[i] = fmin(low[i], scratch.spare[2][i]);
                high[i] = fmax(high[i], scratch.spare[3][i]);
            }
    }
    return true;
}

bool law_bound_at_scores(struct law_mapper *mapper, struct tile tile, struct formula_range z,
                         double *low, double *high)
{
    const struct law *law = mapper->law;
    struct error fault;
    if (law_is_conditional(law)) /* a far quantile takes half a millisecond */
        return false;
    if (law->slots.quantile)
        return law_at_scores(mapper, tile, z.low, low, &fault) &&
               law_at_scores(mapper, tile, z.high, high, &fault);
    if (mapper->components)
        return law_as_mixture(law)->count <= MOST_BOUNDED_PARTS &&
               bound_mixture(mapper, tile, z, low, high, &fault);
    return !law->elementwise && !law_is_program(law) &&
           shape_width(law->shape) <= MOST_BOUNDED_PARTS &&
           bound_joint(mapper, tile, z, low, high, &fault);
}
