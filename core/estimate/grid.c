#include "estimate/grid.h"

#include "base/arena.h"
#include "base/shape.h"
#include "estimate/key.h"
#include "estimate/tally_kernels.h"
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

/* Each knot's rank among the draws. They crowd towards the tails, and under weights they go half
 * by the draws and half by their weight. */
static void rank_knots(size_t segments, size_t n, const double *weights, size_t *ranks)
{
    double total = weights ? array_sum(n, weights) : 0;
    double tail = 1 / (8 * (double)segments);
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
    for (size_t i = first, run = 0; i < end; i++) {
        run = i > first && x[i] == x[i - 1] ? run + 1 : 1;
        if (run > longest) {
            longest = run;
            *atom = x[i];
        }
    }
    return longest >= 3 && 8 * longest >= end - first;
}

/* An atom gets a segment of its own. */
static void place_knots(struct grid_segment *segments, size_t count, size_t n, struct points draws)
{
    size_t ranks[GRID_MOST_SEGMENTS] = {0};
    rank_knots(count, n, draws.weights, ranks);
    segments[0].knot = -INFINITY;
    size_t passed = 0;
    for (size_t k = 1; k < count; k++) {
        size_t end = k + 1 < count ? ranks[k] + 1 : n;
        double atom = 0;
        double knot = draws.values[ranks[k]];
        if (passed < end && find_atom(draws.values, passed, end, &atom)) {
            knot = atom;
            if (k + 1 < count) {
                segments[k].knot = fmax(atom, segments[k - 1].knot);
                knot = nextafter(atom, INFINITY);
                k++;
            }
        }
        segments[k].knot = fmax(knot, segments[k - 1].knot);
        while (passed < n && draws.values[passed] < segments[k].knot)
            passed++;
    }
}

static int64_t half_key(double x)
{
    return key_of(x) >> 1;
}

static void spread_bins(struct grid_segment *segment, double origin, int64_t start, double span,
                        size_t bins)
{
    segment->origin = origin;
    segment->start = start;
    segment->density = (double)bins / fmax(span, 1);
}

/* x holds the segment's n draws. */
static void fit_inner(struct grid_segment *segment, size_t bins, size_t n, const double *x)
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
    int64_t start = half_key(low - origin);
    spread_bins(segment, origin, start, (double)(half_key(high - origin) - start), bins);
}

/* A tail as if it were the upper one: from `knot` to the farthest draw, with `inner` some way in.
 */
struct reach {
    double inner, knot, farthest;
};

/* Tail bins are even in the logarithm of the distance from an origin, and go on some times as far
 * as the draws did. Returns the span of half keys. */
static double fit_reach(struct reach reach, size_t bins, double *origin)
{
    double onward = bins >= 64 ? 6 : 2;
    double beyond = reach.farthest - reach.knot;
    if (!(beyond > 0)) {
        double unit = fabs(reach.knot) >= DBL_MIN ? fabs(reach.knot) : 1;
        *origin = reach.knot - unit * 0x1p-16;
        return ldexp(32, KEY_FRACTION_BITS - 1);
    }
    if (reach.farthest < 0 && reach.farthest > reach.knot / 2)
        *origin = 0;
    else
        *origin = reach.knot - fmax(reach.knot - reach.inner, beyond / 16);
    return onward * (double)(half_key(reach.farthest - *origin) - half_key(reach.knot - *origin));
}

static void fit_tails(struct grid_segment *segments, struct grid_size size, size_t n,
                      const double *x)
{
    size_t inner = n / size.segments;
    double most = ldexp(1024, KEY_FRACTION_BITS - 1);
    double origin = 0;

    struct grid_segment *upper = &segments[size.segments - 1];
    struct reach reach = {x[n - 1 - inner], upper->knot, x[n - 1]};
    double span = fmin(fit_reach(reach, size.tail_bins, &origin), most);
    spread_bins(upper, origin, half_key(upper->knot - origin), span, size.tail_bins);

    reach = (struct reach){-x[inner], -segments[1].knot, -x[0]};
    span = fmin(fit_reach(reach, size.tail_bins, &origin), most);
    int64_t start = half_key(segments[1].knot + origin) - (int64_t)fmax(span, 0);
    spread_bins(&segments[0], -origin, start, span, size.tail_bins);
}

void grid_fit(struct grid_segment *segments, struct grid_size size, size_t n, struct points draws)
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

    place_knots(segments, size.segments, n, draws);
    fit_tails(segments, size, n, draws.values);
    size_t end = 0;
    for (size_t k = 0; k + 1 < size.segments; k++) {
        size_t first = end;
        while (end < n && draws.values[end] < segments[k + 1].knot)
            end++;
        if (k > 0)
            fit_inner(&segments[k], size.inner_bins, end - first, draws.values + first);
    }
}

void grid_clear(size_t count, struct grid_bin *bins)
{
    for (size_t i = 0; i < count; i++)
        bins[i] = (struct grid_bin){-INFINITY, -INFINITY, 0};
}

static inline void include(struct grid_bin *bin, struct grid_bin more)
{
    bin->minus_low = bin->minus_low > more.minus_low ? bin->minus_low : more.minus_low;
    bin->high = bin->high > more.high ? bin->high : more.high;
    bin->mass += more.mass;
}

void grid_add(const struct grid_segment *segments, struct grid_size size, size_t n, const double *x,
              const double *weights, struct grid_bin *bins)
{
    uint64_t places[TILE_DRAWS];
    SIMD_PICK(tally_kernels)->locate(n, x, segments, size, places);
    if (!weights)
        for (size_t i = 0; i < n; i++)
            include(&bins[places[i]], (struct grid_bin){-x[i], x[i], 1});
    else
        for (size_t i = 0; i < n; i++)
            if (weights[i] > 0)
                include(&bins[places[i]], (struct grid_bin){-x[i], x[i], weights[i]});
}

void grid_merge(size_t count, struct grid_bin *bins, const struct grid_bin *others)
{
    for (size_t i = 0; i < count; i++)
        include(&bins[i], others[i]);
}
