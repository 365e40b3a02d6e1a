#include "plugin/plugin_kernels.h"

#include "simd/vector_loop.h"

#include <float.h>

/* Has bits set unless x is left as it is by rounding it and moving it into a range of integers. */
VECTOR_INLINE vword misfit(vdouble x, double least, double most)
{
    vdouble fitted = vector_min(vector_max(vector_of(least), vector_floor(x)), vector_of(most));
    return (vword)fitted ^ (vword)x;
}

static size_t find_misfit(size_t n, const double *x, double lower, double upper)
{
    enum { TOGETHER = 4, STRIDE = TOGETHER * VECTOR_LANES };
    double least = ceil(lower);
    double most = floor(upper);
    vword any[TOGETHER] = {{0}};
    size_t i = 0;
    for (; i + STRIDE <= n; i += STRIDE)
        FOR_UNROLLED (size_t k = 0; k < TOGETHER; k++)
            any[k] |= misfit(vector_load(x + i + k * VECTOR_LANES), least, most);
    for (; i < n; i += VECTOR_LANES)
        any[0] |= misfit(vector_load_part(x + i, n - i, least), least, most);
    if (least <= most && mask_all((any[0] | any[1] | any[2] | any[3]) == 0))
        return n;
    size_t first = 0;
    while (first < n && x[first] >= lower && x[first] <= upper && floor(x[first]) == x[first])
        first++;
    return first;
}

static void clear_misfits(size_t n, const double *x, double lower, double upper, bool whole,
                          double *marks)
{
    for (size_t i = 0; i < n; i += VECTOR_LANES) {
        vdouble v = vector_load_part(x + i, n - i, 0);
        vmask fits = (v >= lower) & (v <= upper) & (v == (whole ? vector_floor(v) : v));
        vector_store_part(marks + i, n - i,
                          vector_select(fits, vector_load_part(marks + i, n - i, 0), vector_of(0)));
    }
}

VECTOR_INLINE uint64_t nan_flags(size_t n, const double *x)
{
    uint64_t flags = 0;
    for (size_t i = 0; i < n; i += VECTOR_LANES)
        flags |= (uint64_t)mask_bits(vector_is_nan(vector_load_part(x + i, n - i, 0))) << i;
    return flags;
}

static size_t list_nan(size_t n, const double *x, size_t *indices)
{
    enum { RUN = 64 };
    size_t count = 0;
    /* One word of flags at a time, so that the loop over its bits is mispredicted only once. */
    for (size_t start = 0; start < n; start += RUN) {
        uint64_t flags =
            n - start >= RUN ? nan_flags(RUN, x + start) : nan_flags(n - start, x + start);
        for (; flags; flags &= flags - 1)
            indices[count++] = start + (size_t)__builtin_ctzll(flags);
    }
    return count;
}

static void add_rows(size_t count, size_t n, const double *rows, double *sums)
{
    size_t i = 0;
    for (; i + LINE_LANES <= n; i += LINE_LANES) {
        vdouble line[LINE_VECTORS] = {{0}};
        for (size_t j = 0; j < count; j++)
            FOR_LINE (v)
                line[v] += vector_load(rows + j * n + i + v * VECTOR_LANES);
        FOR_LINE (v) {
            double *sum = sums + i + v * VECTOR_LANES;
            vector_store(sum, line[v] + vector_load(sum));
        }
    }
    for (; i < n; i += VECTOR_LANES) {
        vdouble sum = {0};
        for (size_t j = 0; j < count; j++)
            sum += vector_load_part(rows + j * n + i, n - i, 0);
        vector_store_part(sums + i, n - i, sum + vector_load_part(sums + i, n - i, 0));
    }
}

enum { COUNTED_VECTORS = 4, COUNTED_LANES = COUNTED_VECTORS * VECTOR_LANES };
enum { STEPS_AT_ONCE = 4, MOST_STEPS = 200 };

/* Several vectors at once, since each step has to wait for the one before. A lane counts the steps
 * in which its `excess`, the sum of the masses less u, has the sign bit set. */
VECTOR_INLINE void count_lanes(size_t n, const double *u, const double *first, const double *a,
                               const double *b, double *k)
{
    struct counter {
        vdouble mass, excess, a, b;
        vword count;
    } lanes[COUNTED_VECTORS];
    FOR_UNROLLED (size_t v = 0; v < COUNTED_VECTORS; v++) {
        size_t i = v * VECTOR_LANES < n ? v * VECTOR_LANES : 0;
        vdouble mass = vector_load_part(first + i, n - i, NAN);
        vdouble excess =
            vector_select(mass >= 0, mass - vector_load_part(u + i, n - i, 0), vector_of(NAN));
        lanes[v] = (struct counter){vector_max(mass, vector_of(0)), excess,
                                    vector_load_part(a + i, n - i, 0),
                                    vector_load_part(b + i, n - i, 0), vword_of(0)};
    }
    vword signs = vword_of(SIGN_BIT);
    for (int step = 1; step <= MOST_STEPS && mask_any((vmask)signs < 0);) {
        for (int end = step + STEPS_AT_ONCE; step < end; step++) {
            double inverse = 1.0 / step;
            FOR_UNROLLED (size_t v = 0; v < COUNTED_VECTORS; v++) {
                lanes[v].count += (vword)lanes[v].excess >> 63;
                lanes[v].mass *= lanes[v].a + lanes[v].b * inverse;
                lanes[v].excess += lanes[v].mass;
            }
        }
        signs = vword_of(0);
        FOR_UNROLLED (size_t v = 0; v < COUNTED_VECTORS; v++)
            signs |= (vword)(lanes[v].excess < 0);
    }
    FOR_UNROLLED (size_t v = 0; v < COUNTED_VECTORS; v++) {
        size_t i = v * VECTOR_LANES;
        vdouble count = vector_from_integer((vmask)lanes[v].count);
        if (i < n)
            vector_store_part(k + i, n - i,
                              vector_select(lanes[v].excess >= 0, count, vector_of(NAN)));
    }
}

static void count_up(size_t n, const double *u, const double *first, const double *a,
                     const double *b, double *k)
{
    size_t i = 0;
    for (; i + COUNTED_LANES <= n; i += COUNTED_LANES)
        count_lanes(COUNTED_LANES, u + i, first + i, a + i, b + i, k + i);
    if (i < n)
        count_lanes(n - i, u + i, first + i, a + i, b + i, k + i);
}

static double clamp(double x, double lower, double upper)
{
    x = x < lower ? lower : x;
    return x > upper ? upper : x;
}

static bool place(size_t n, const double *location, const double *scale, const double *z, double *x)
{
    size_t infinite = 0;
    for (size_t i = 0; i < n; i++) {
        double placed = location[i] + scale[i] * z[i];
        infinite += fabs(z[i]) == INFINITY;
        x[i] = fabs(z[i]) == INFINITY ? z[i] : placed;
    }
    return infinite == 0;
}

static bool standardise(size_t n, const double *location, const double *scale, const double *x,
                        double *restrict z)
{
    size_t inexact = 0;
    for (size_t i = 0; i < n; i++) {
        z[i] = (x[i] - location[i]) / scale[i];
        inexact += (fabs(z[i]) == INFINITY) | ((fabs(z[i]) < DBL_MIN) & (x[i] != location[i]));
    }
    return inexact == 0;
}

static void keep_inside(size_t n, struct lane_ends ends, double *restrict x)
{
    for (size_t i = 0; i < n; i++)
        x[i] = clamp(x[i], ends.lower[i], ends.upper[i]);
}

static void move_inside(size_t n, const double *x, struct lane_ends ends, bool whole,
                        double *restrict inside)
{
    for (size_t i = 0; i < n; i++) {
        double finite = fabs(x[i]) < INFINITY ? x[i] : 0;
        inside[i] = clamp(whole ? floor(finite) : finite, ends.lower[i], ends.upper[i]);
    }
}

static void mend_density(size_t n, const double *x, const double *inside, double *restrict out)
{
    for (size_t i = 0; i < n; i++) {
        double outside = isnan(x[i]) ? NAN : -INFINITY;
        out[i] = x[i] == inside[i] ? out[i] : outside;
    }
}

static void mend_tail(size_t n, const double *x, struct lane_ends ends, bool upper,
                      double *restrict out)
{
    double before = upper ? 0 : -INFINITY;
    double after = upper ? -INFINITY : 0;
    for (size_t i = 0; i < n; i++) {
        double tail = x[i] >= ends.upper[i] ? after : out[i];
        tail = ((x[i] < ends.lower[i]) | (x[i] == -INFINITY)) ? before : tail;
        out[i] = isnan(x[i]) ? NAN : tail;
    }
}

static void mend_quantile(size_t n, const double *p, struct lane_ends ends, bool upper,
                          double *restrict x)
{
    double at_zero = upper ? INFINITY : -INFINITY;
    for (size_t i = 0; i < n; i++) {
        double value = p[i] <= 0 ? at_zero : p[i] >= 1 ? -at_zero : x[i];
        x[i] = clamp(isnan(p[i]) ? NAN : value, ends.lower[i], ends.upper[i]);
    }
}

const struct plugin_kernels SIMD_TABLE(plugin_kernels) = {
    .find_misfit = find_misfit,
    .clear_misfits = clear_misfits,
    .list_nan = list_nan,
    .add_rows = add_rows,
    .count_up = count_up,
    .place = place,
    .standardise = standardise,
    .keep_inside = keep_inside,
    .move_inside = move_inside,
    .mend_density = mend_density,
    .mend_tail = mend_tail,
    .mend_quantile = mend_quantile,
};
