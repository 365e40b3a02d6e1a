#include "estimate/grid.h"

#include "base/arena.h"
#include "base/shape.h"
#include "base/whole.h"
#include "estimate/grid_kernels.h"
#include "estimate/key.h"
#include "simd/array.h"

#include <float.h>
#include <math.h>

size_t grid_bin_count(struct grid_size size)
{
    return (size.segments - 2) * size.inner_bins + 2 * size.tail_bins;
}

struct grid_size grid_size_for(size_t grids)
{
    enum { BINS_IN_ALL = 1 << 20 };
    static const struct grid_size sizes[] = {
        {GRID_MOST_SEGMENTS, 32, 256}, {32, 16, 64}, {16, 4, 16}, {8, 3, 4}};
    size_t i = 0;
    while (i + 1 < COUNT_OF(sizes) && grids * grid_bin_count(sizes[i]) > BINS_IN_ALL)
        i++;
    return sizes[i];
}

/* The share of the first draws that each tail's segment gets. */
static double tail_share(struct grid_size size)
{
    return 1 / (8 * (double)size.segments);
}

/* Each knot's rank among the draws. They crowd towards the tails, and under weights they go half
 * by the draws and half by their weight. */
static void rank_knots(size_t segments, double tail, size_t n, const double *weights, size_t *ranks)
{
    double total = weights ? array_sum(n, weights) : 0;
    double below = 0;
    size_t rank = 0;
    for (size_t k = 1; k < segments; k++) {
        double t = (double)(k - 1) / (double)(segments - 2);
        double share = tail + (1 - 2 * tail) * t * t * (3 - 2 * t);
        if (!weights)
            rank = (size_t)(share * (double)n);
        for (; weights && rank + 1 < n && below < share; rank++)
            below += (weights[rank] / total + 1 / (double)n) / 2;
        ranks[k] = rank;
    }
}

/* Finds a value that fills a good part of x[first..end). */
static bool find_atom(const double *x, size_t first, size_t end, double *atom)
{
    size_t longest = 0;
    size_t found = first;
    for (size_t i = first, run = 0; i < end; i++) {
        run = i > first && x[i] == x[i - 1] ? run + 1 : 1;
        if (run > longest) {
            longest = run;
            found = i;
        }
    }
    if (longest < 3 || 8 * longest < end - first)
        return false;
    *atom = x[found];
    return true;
}

/* An atom gets a segment of its own, or at least starts one. */
static void place_knots(struct grid_segment *segments, size_t count, double tail, size_t n,
                        struct points draws)
{
    size_t ranks[GRID_MOST_SEGMENTS] = {0};
    rank_knots(count, tail, n, draws.weights, ranks);
    segments[0].knot = -INFINITY;
    size_t passed = 0;
    for (size_t k = 1; k < count; k++) {
        bool last = k + 1 == count;
        size_t first = last && ranks[k] > passed ? ranks[k] : passed;
        double knot = draws.values[ranks[k]];
        if (find_atom(draws.values, first, last ? n : ranks[k] + 1, &knot) && k + 2 < count) {
            segments[k].knot = fmax(knot, segments[k - 1].knot);
            knot = nextafter(knot, INFINITY);
            k++;
        }
        segments[k].knot = fmax(knot, segments[k - 1].knot);
        passed = sort_count_below(n, draws.values, segments[k].knot);
    }
}

#define OCTAVE ((double)(UINT64_C(1) << (KEY_FRACTION_BITS - GRID_DROPPED_BITS)))

static double position(double x)
{
    return 0x1p52 + (double)(((uint64_t)key_of(x) ^ UINT64_C(1) << 63) >> GRID_DROPPED_BITS);
}

/* Spreads the segment's bins over `span` positions from `low`. */
static void spread_bins(struct grid_segment *segment, double origin, double low, double span)
{
    segment->origin = origin;
    segment->density = (segment->last - segment->first + 1) / fmax(span, 1);
    segment->start = low - (segment->first - 0.5) / segment->density;
}

/* x holds the segment's n draws. */
static void fit_inner(struct grid_segment *segment, size_t n, const double *x)
{
    double low = segment[0].knot;
    double high = segment[1].knot;
    double origin = low - (high - low);
    /* Draws that crowd towards zero over many octaves want bins that are even in the logarithm. */
    if (n > 0 && low >= 0 && x[0] > 0 && x[n / 2] < high / 5) {
        origin = 0;
        low = x[0];
    } else if (n > 0 && high <= 0 && x[n / 2] > low / 5) {
        origin = 0;
        high = x[n - 1];
    }
    double start = position(low - origin);
    spread_bins(segment, origin, start, position(high - origin) - start);
}

/* A tail as if it were the upper one: from `knot` to the farthest draw, with `inner` some way in.
 */
struct reach {
    double inner, knot, farthest;
};

/* Tail bins are even in the logarithm of the distance from an origin, and go on some times as far
 * as the draws did. Returns the span of positions. */
static double fit_reach(struct reach reach, size_t bins, double *origin)
{
    double onward = bins >= 64 ? 6 : 2;
    double beyond = reach.farthest - reach.knot;
    if (!(beyond > 0)) {
        double unit = fabs(reach.knot) >= DBL_MIN ? fabs(reach.knot) : 1;
        *origin = reach.knot - unit * 0x1p-16;
        return 32 * OCTAVE;
    }
    if (reach.farthest < 0 && reach.farthest > reach.knot / 2)
        *origin = 0;
    else
        *origin = reach.knot - fmax(reach.knot - reach.inner, beyond / 16);
    return fmin(onward * (position(reach.farthest - *origin) - position(reach.knot - *origin)),
                1024 * OCTAVE);
}

static void fit_tails(struct grid_segment *lower, struct grid_segment *upper, struct grid_size size,
                      size_t n, const double *x)
{
    size_t inner = (size_t)(8 * tail_share(size) * (double)n);
    double origin = 0;
    struct reach reach = {x[n - 1 - inner], upper->knot, x[n - 1]};
    double span = fit_reach(reach, size.tail_bins, &origin);
    spread_bins(upper, origin, position(upper->knot - origin), span);

    reach = (struct reach){-x[inner], -lower[1].knot, -x[0]};
    span = fit_reach(reach, size.tail_bins, &origin);
    spread_bins(lower, -origin, position(lower[1].knot + origin) - span, span);
}

/* Uses `count` of the segments, and all of the bins. */
static void fit(struct grid_segment *segments, size_t count, struct grid_size size, size_t n,
                struct points draws)
{
    size_t inner_bins = (size.segments - 2) * size.inner_bins / (count - 2);
    for (size_t k = 0, first = 0; k < size.segments; k++) {
        size_t bins = k == 0 || k == count - 1 ? size.tail_bins : inner_bins;
        segments[k] = (struct grid_segment){.knot = NAN};
        if (k < count) {
            segments[k].first = (double)first;
            first += bins;
            segments[k].last = (double)(first - 1);
        }
    }
    place_knots(segments, count, tail_share(size), n, draws);
    fit_tails(segments, &segments[count - 1], size, n, draws.values);
    const double *x = draws.values;
    for (struct grid_segment *inner = segments + 1; inner < segments + count - 1; inner++) {
        size_t first = sort_count_below(n, x, inner[0].knot);
        fit_inner(inner, sort_count_below(n, x, inner[1].knot) - first, x + first);
    }
}

/* Whether no bin mixes different values and has far more than its share of the weight. */
static bool is_even(const struct grid_segment *segments, struct grid_size size, size_t n,
                    struct points draws, struct grid_bin *bins)
{
    size_t count = grid_bin_count(size);
    grid_clear(count, bins);
    for (size_t i = 0; i < n; i += TILE_DRAWS)
        grid_add(segments, size, whole_min(n - i, TILE_DRAWS), draws.values + i,
                 draws.weights ? draws.weights + i : NULL, bins);
    double total = draws.weights ? array_sum(n, draws.weights) : (double)n;
    for (size_t i = 0; i < count; i++)
        if (bins[i].high > -bins[i].minus_low && bins[i].mass > 14 * total / (double)count)
            return false;
    return true;
}

void grid_fit(struct grid_segment *segments, struct grid_size size, size_t n, struct points draws,
              struct grid_bin *bins)
{
    for (; n > 0 && isinf(draws.values[0]); n--) {
        draws.values++;
        draws.weights = draws.weights ? draws.weights + 1 : NULL;
    }
    while (n > 0 && isinf(draws.values[n - 1]))
        n--;
    double zero = 0;
    if (n == 0) {
        n = 1;
        draws = (struct points){&zero, NULL};
    }

    if (size.segments == GRID_MOST_SEGMENTS) {
        fit(segments, GRID_FEW_SEGMENTS, size, n, draws);
        if (is_even(segments, size, n, draws, bins))
            return;
    }
    fit(segments, size.segments, size, n, draws);
}

bool grid_is_sound(size_t count, const struct grid_segment *segments, struct grid_size size)
{
    for (size_t k = 0; k < count; k++)
        if (!(segments[k].first >= 0 && segments[k].first <= segments[k].last &&
              segments[k].last <= (double)(grid_bin_count(size) - 1)))
            return false;
    return true;
}

void grid_clear(size_t count, struct grid_bin *bins)
{
    for (size_t i = 0; i < count; i++)
        bins[i] = (struct grid_bin){-INFINITY, -INFINITY, 0};
}

void grid_add(const struct grid_segment *segments, struct grid_size size, size_t n, const double *x,
              const double *weights, struct grid_bin *bins)
{
    SIMD_PICK(grid_kernels)->add(segments, size.segments, n, x, weights, bins);
}

void grid_merge(size_t count, struct grid_bin *bins, const struct grid_bin *others)
{
    SIMD_PICK(grid_kernels)->merge(count, bins, others);
}
