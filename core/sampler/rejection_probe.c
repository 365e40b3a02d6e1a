/* Laws that differ for each draw cannot be searched beforehand. So once a chunk k is tried where
 * candidates seldom fall: far beyond them, and on the target's highest spike. Each lane is another
 * law and has time for one path only, so the spike is sought by bisection of the bounds. */
#include "base/tiles.h"
#include "law/subset.h"
#include "sampler/rejection.h"
#include "simd/array.h"

#include <math.h>

/* Probes lie up to this many spreads from a candidate. */
enum { FURTHEST = 81 };

/* In logs: a probe this far below the candidates' greatest density is negligible. */
#define DEPTH 30.0

/* In logs: an excess over k that rounding cannot explain. */
#define EXCESS 0.05

/* Spikes are sought for one draw in so many, which costs three bounds a draw of one tile. The
 * halvings close in to 4e-15 of the range, about as far as doubles go. */
enum { DRAWS_PER_SEARCH = 32, HALVINGS = 48 };

/* Bounds on the target's log density over a range. */
struct half {
    double *floor, *ceiling;
};

struct rejection_probe {
    struct sampler_work *work;
    struct pair_work *pair;
    double negligible;
    double *x;

    struct law_subset searched;
    double *low, *middle, *high;
    struct half left, right;
    double *best_floor;
};

struct rejection_probe *rejection_probe_start(struct sampler_work *work, struct pair_work *pair,
                                              struct formula_list arguments, size_t capacity,
                                              struct arena *arena, struct error *error)
{
    size_t width = shape_width(pair->pair->target->shape);
    size_t searches = capacity / DRAWS_PER_SEARCH;
    struct rejection_probe *probe = ARENA_NEW(arena, struct rejection_probe, 1, error);
    if (!probe || !law_subset_start(&probe->searched, arguments, searches, arena, error))
        return NULL;
    probe->work = work;
    probe->pair = pair;
    double **tiles[] = {&probe->low,           &probe->middle,       &probe->high,
                        &probe->left.floor,    &probe->left.ceiling, &probe->right.floor,
                        &probe->right.ceiling, &probe->best_floor};
    if (!tiles_new(COUNT_OF(tiles), tiles, searches * width, arena, error))
        return NULL;
    probe->x = ARENA_NEW(arena, double, (capacity * width), error);
    return probe->x ? probe : NULL;
}

static bool try_points(struct rejection_probe *probe, struct tile tile, struct error *error)
{
    struct pair_work *pair = probe->pair;
    double allowed = probe->work->sampler->log_k + EXCESS;
    if (!pair_evaluate(pair, tile, probe->x, error))
        return false;
    for (size_t at = 0; at < tile.n * pair->pair->factors; at++) {
        double ratio = pair->log_target[at] - pair->log_proposal[at];
        if (!(pair->log_target[at] > probe->negligible && ratio > allowed && isfinite(ratio)))
            pair->log_target[at] = -INFINITY;
    }
    return rejection_check_bound(probe->work, pair, tile.n, probe->x, error);
}

/* A point beyond a candidate. Its distance from the candidate before it serves as the spread. */
static double reach_from(const double *candidates, size_t n, size_t at, int spreads)
{
    double other = candidates[at % n == 0 ? at + n - 1 : at - 1];
    double x = candidates[at] + spreads * (candidates[at] - other);
    return isfinite(x) ? x : candidates[at];
}

static bool probe_far_out(struct rejection_probe *probe, struct tile tile, const double *candidates,
                          struct error *error)
{
    size_t count = tile.n * shape_width(probe->pair->pair->target->shape);
    for (int spreads = 1; spreads <= FURTHEST; spreads *= 3) {
        for (size_t at = 0; at < count; at++)
            probe->x[at] = reach_from(candidates, tile.n, at, spreads);
        if (!try_points(probe, tile, error))
            return false;
    }
    return true;
}

/* Keeps the half of each range that may rise higher, which is the one with a spike. The point to
 * try is where the density is proved to be highest, so a formula's rounding noise is never one. */
static bool halve(struct rejection_probe *probe, struct tile tile, struct error *error)
{
    struct law_work *work = probe->pair->target;
    const struct law *target = work->law;
    size_t count = tile.n * shape_width(target->shape);
    for (size_t at = 0; at < count; at++)
        probe->middle[at] = 0.5 * probe->low[at] + 0.5 * probe->high[at];
    if (!target->slots.bound(work, tile, probe->low, probe->middle, probe->left.floor,
                             probe->left.ceiling, error) ||
        !target->slots.bound(work, tile, probe->middle, probe->high, probe->right.floor,
                             probe->right.ceiling, error))
        return false;
    for (size_t at = 0; at < count; at++) {
        bool rightward = probe->right.ceiling[at] > probe->left.ceiling[at];
        double proved = (rightward ? probe->right : probe->left).floor[at];
        (rightward ? probe->low : probe->high)[at] = probe->middle[at];
        if (proved > probe->best_floor[at]) {
            probe->best_floor[at] = proved;
            probe->x[at] = law_is_discrete(target) ? round(probe->middle[at]) : probe->middle[at];
        }
    }
    return true;
}

static bool probe_spikes(struct rejection_probe *probe, struct tile whole, const double *candidates,
                         struct error *error)
{
    const struct law *target = probe->pair->pair->target;
    size_t width = shape_width(target->shape);
    size_t n = whole.n / DRAWS_PER_SEARCH;
    if (n == 0 || !target->slots.bound || !target->elementwise)
        return true;
    law_subset_all(&probe->searched, n);
    law_subset_gather(&probe->searched, whole.n, width, candidates, probe->x);
    for (size_t at = 0; at < n * width; at++) {
        size_t candidate = at / n * whole.n + at % n;
        double ends[] = {reach_from(candidates, whole.n, candidate, FURTHEST),
                         reach_from(candidates, whole.n, candidate, -FURTHEST)};
        probe->low[at] = fmin(ends[0], ends[1]);
        probe->high[at] = fmax(ends[0], ends[1]);
        probe->best_floor[at] = -INFINITY;
    }
    struct tile tile = law_subset_tile(&probe->searched, whole);
    for (int i = 0; i < HALVINGS; i++)
        if (!halve(probe, tile, error))
            return false;
    return try_points(probe, tile, error);
}

bool rejection_probe(struct rejection_probe *probe, struct tile tile, const double *candidates,
                     struct error *error)
{
    const struct pair_work *pair = probe->pair;
    probe->negligible = array_greatest(tile.n * pair->pair->factors, pair->log_target) - DEPTH;
    return probe_far_out(probe, tile, candidates, error) &&
           probe_spikes(probe, tile, candidates, error);
}
