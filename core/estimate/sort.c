/* Deals the values into buckets that divide their own range evenly, and does the same with each
 * full bucket. One insertion sort then orders all the small ones. */
#include "estimate/sort.h"

#include "estimate/key.h"
#include "simd/array.h"

enum { MOST_BITS = 11, FEW = 12 };

static struct points points_from(struct points points, size_t first)
{
    return (struct points){points.values + first, points.weights ? points.weights + first : NULL};
}

static void insertion_sort(size_t n, struct points points)
{
    for (size_t i = 1; i < n; i++) {
        double value = points.values[i];
        size_t place = i;
        for (; place > 0 && value < points.values[place - 1]; place--)
            points.values[place] = points.values[place - 1];
        points.values[place] = value;
        if (points.weights && place < i) {
            double weight = points.weights[i];
            memmove(points.weights + place + 1, points.weights + place,
                    (i - place) * sizeof weight);
            points.weights[place] = weight;
        }
    }
}

static int bit_length(uint64_t x)
{
    return 64 - __builtin_clzll(x);
}

/* Adding 0 makes -0 the same key as 0. */
static uint64_t distance(double x, double least)
{
    return (uint64_t)key_of(x + 0.0) - (uint64_t)key_of(least + 0.0);
}

static void deal(size_t n, struct points points, struct points spare)
{
    double least = array_least(n, points.values);
    uint64_t range = distance(array_greatest(n, points.values), least);
    if (range == 0)
        return;
    int bits = bit_length(n) < MOST_BITS ? bit_length(n) + 1 : MOST_BITS;
    int shift = bit_length(range) > bits ? bit_length(range) - bits : 0;
    size_t buckets = (size_t)(range >> shift) + 1;

    uint32_t next[(1 << MOST_BITS) + 1];
    memset(next, 0, (buckets + 1) * sizeof *next);
    for (size_t i = 0; i < n; i++)
        next[(distance(points.values[i], least) >> shift) + 1]++;
    for (size_t bucket = 1; bucket < buckets; bucket++)
        next[bucket] += next[bucket - 1];
    for (size_t i = 0; i < n; i++) {
        size_t place = next[distance(points.values[i], least) >> shift]++;
        spare.values[place] = points.values[i];
        if (points.weights)
            spare.weights[place] = points.weights[i];
    }
    memcpy(points.values, spare.values, n * sizeof(double));
    if (points.weights)
        memcpy(points.weights, spare.weights, n * sizeof(double));

    for (size_t bucket = 0, first = 0; bucket < buckets; first = next[bucket++])
        if (next[bucket] - first > FEW)
            deal(next[bucket] - first, points_from(points, first), spare);
}

void sort_points(size_t n, struct points points, struct points spare)
{
    if (n > FEW)
        deal(n, points, spare);
    insertion_sort(n, points);
}

size_t sort_count_below(size_t n, const double *values, double x)
{
    size_t low = 0;
    while (low < n) {
        size_t middle = (low + n) / 2;
        if (values[middle] < x)
            low = middle + 1;
        else
            n = middle;
    }
    return low;
}
