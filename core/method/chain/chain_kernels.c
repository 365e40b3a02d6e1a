#include "method/chain/chain_kernels.h"

#include "simd/vector_math.h"

#define EACH_VECTOR(i, n) for (size_t i = 0; (i) < (n); (i) += VECTOR_LANES)

VECTOR_INLINE vdouble get(const double *x, size_t i, size_t n)
{
    return vector_load_part(x + i, n - i, 0);
}

VECTOR_INLINE void put(double *x, size_t i, size_t n, vdouble value)
{
    vector_store_part(x + i, n - i, value);
}

static void softmax(size_t n, size_t count, const double *u, double *x, double *log_jacobian)
{
    double parts = (double)count;
    EACH_VECTOR (i, n) {
        vdouble largest = get(u, i, n);
        vdouble sum = {0};
        vdouble total = {0};
        for (size_t j = 0; j < count; j++) {
            largest = vector_max(largest, get(u + j * n, i, n));
            sum += get(u + j * n, i, n);
        }
        for (size_t j = 0; j < count; j++) {
            vdouble part = vector_exp(get(u + j * n, i, n) - largest);
            put(x + j * n, i, n, part);
            total += part;
        }
        vdouble term = sum - parts * (largest + vector_log(total)) - 0.5 * sum * sum / parts;
        for (size_t j = 0; j < count; j++) {
            vdouble share = get(x + j * n, i, n) / total;
            put(x + j * n, i, n, share);
            term = vector_select(share > 0, term, vector_of(-INFINITY));
        }
        put(log_jacobian, i, n, get(log_jacobian, i, n) + term);
    }
}

static void constrain_bounded(size_t n, struct chain_link link, const double *u, double *x,
                              double *log_jacobian)
{
    EACH_VECTOR (i, n) {
        vdouble term = get(u, i, n);
        vdouble value;
        if (link.kind == CHAIN_BETWEEN) {
            vdouble odds = vector_exp(-vector_abs(term));
            vdouble gap = (link.upper - link.lower) * (odds / (1 + odds));
            value = vector_select(term < 0, link.lower + gap, link.upper - gap);
            term = -vector_abs(term) - 2 * vector_log(1 + odds);
        } else {
            vdouble gap = vector_exp(term);
            value = link.kind == CHAIN_ABOVE ? link.lower + gap : link.upper - gap;
        }
        vmask inside = (value > link.lower) & (value < link.upper);
        put(x, i, n, value);
        put(log_jacobian, i, n,
            vector_select(inside, get(log_jacobian, i, n) + term, vector_of(-INFINITY)));
    }
}

static void constrain(size_t n, const struct chain_link *link, const double *u, double *x,
                      double *log_jacobian)
{
    if (link->kind == CHAIN_SOFTMAX) {
        softmax(n, link->span, u, x, log_jacobian);
    } else if (link->kind == CHAIN_FLOOR) {
        EACH_VECTOR (i, n)
            put(x, i, n, vector_floor(get(u, i, n)));
    } else if (link->kind == CHAIN_IDENTITY) {
        EACH_VECTOR (i, n)
            put(x, i, n, get(u, i, n));
    } else {
        constrain_bounded(n, *link, u, x, log_jacobian);
    }
}

static void add_rows(size_t n, size_t rows, const int32_t *owners, const double *terms,
                     double *sums)
{
    for (size_t row = 0; row < rows; row++) {
        if (owners && owners[row] < 0)
            continue;
        double *column = owners ? sums + (size_t)owners[row] * n : sums;
        EACH_VECTOR (i, n)
            put(column, i, n, get(column, i, n) + get(terms + row * n, i, n));
    }
}

static void spread(size_t n, size_t rows, const double *values, double *tile)
{
    for (size_t row = 0; row < rows; row++)
        EACH_VECTOR (i, n)
            put(tile + row * n, i, n, vector_of(values[row]));
}

static size_t count_not_finite(size_t count, const double *x)
{
    size_t found = 0;
    EACH_VECTOR (i, count)
        found += (size_t)__builtin_popcount(mask_bits(~(vector_abs(get(x, i, count)) < INFINITY)));
    return found;
}

static void accept(size_t count, const double *proposed, const double *log_ratio, double *current,
                   double *flags)
{
    EACH_VECTOR (i, count) {
        vdouble to = get(proposed, i, count);
        vdouble from = get(current, i, count);
        vmask taken = (to - from) + get(log_ratio, i, count) > -get(flags, i, count);
        put(current, i, count, vector_select(taken, to, from));
        put(flags, i, count, vector_select(taken, vector_of(1), vector_of(0)));
    }
}

static void restore(struct chain_columns columns, const double *flags, const double *saved,
                    double *x)
{
    size_t n = columns.n;
    for (size_t j = 0; j < columns.count; j++) {
        const double *own = columns.apart ? flags + j * n : flags;
        size_t at = (columns.first + j) * n;
        EACH_VECTOR (i, n)
            put(x + at, i, n,
                vector_select(get(own, i, n) != 0, get(x + at, i, n), get(saved + at, i, n)));
    }
}

static void tune(size_t count, const double *flags, double up, double down, double most,
                 double *scales)
{
    EACH_VECTOR (i, count) {
        vdouble factor = vector_select(get(flags, i, count) != 0, vector_of(up), vector_of(down));
        vdouble scale = vector_max(get(scales, i, count) * factor, vector_of(DBL_MIN));
        put(scales, i, count, vector_min(scale, vector_of(most)));
    }
}

static void walk(size_t n, size_t count, const double *stretch, const double *scales,
                 const double *z, double *u)
{
    for (size_t at = 0; at < count * n; at += n)
        EACH_VECTOR (i, n) {
            vdouble step = get(stretch, i, n) * get(scales + at, i, n) * get(z + at, i, n);
            put(u + at, i, n, get(u + at, i, n) + step);
        }
}

static void blend(size_t n, size_t count, const double *keep, const double *stretch,
                  const double *w, double *z, double *squares)
{
    EACH_VECTOR (i, n) {
        vdouble old_share = get(keep, i, n);
        vdouble new_share = get(stretch, i, n);
        vdouble sum = {0};
        for (size_t at = 0; at < count * n; at += n) {
            vdouble value = old_share * get(w + at, i, n) + new_share * get(z + at, i, n);
            put(z + at, i, n, value);
            sum += value * value;
        }
        put(squares, i, n, sum);
    }
}

static void combine(size_t n, size_t count, const double *weights, const double *columns,
                    double start, double *out)
{
    enum { VECTORS = 4, BLOCK = VECTORS * VECTOR_LANES };
    size_t i = 0;
    for (; i + BLOCK <= n; i += BLOCK) {
        vdouble sums[VECTORS] = {{0}};
        for (size_t k = 0; k < count; k++)
            FOR_UNROLLED (size_t v = 0; v < VECTORS; v++)
                sums[v] += weights[k] * vector_load(columns + k * n + i + v * VECTOR_LANES);
        FOR_UNROLLED (size_t v = 0; v < VECTORS; v++)
            vector_store(out + i + v * VECTOR_LANES, sums[v] + start);
    }
    for (; i < n; i += VECTOR_LANES) {
        vdouble sum = {0};
        for (size_t k = 0; k < count; k++)
            sum += weights[k] * get(columns + k * n, i, n);
        put(out, i, n, sum + start);
    }
}

static void add_moments(size_t n, size_t count, const double *u, const double *centres,
                        double *sums, double *squares)
{
    for (size_t j = 0; j < count; j++)
        EACH_VECTOR (i, n) {
            vdouble offset = get(u + j * n, i, n) - centres[j];
            put(sums + j * n, i, n, get(sums + j * n, i, n) + offset);
            put(squares + j * n, i, n, get(squares + j * n, i, n) + offset * offset);
        }
}

static void add_jumps(size_t count, const double *u, double *before, double *sums)
{
    EACH_VECTOR (i, count) {
        vdouble jump = get(u, i, count) - get(before, i, count);
        put(sums, i, count, get(sums, i, count) + jump * jump);
        put(before, i, count, get(u, i, count));
    }
}

VECTOR_INLINE vdouble log_slope_at(vdouble t, vdouble inverse)
{
    return vector_log((1 + t * t) * (inverse * inverse));
}

static void slice_open(size_t n, const struct chain_bracket *bracket, size_t at, double centre,
                       double scale, const double *u, double *log_slope)
{
    const vdouble most = vector_of(1e15);
    EACH_VECTOR (i, n) {
        vdouble y = vector_min(vector_max((get(u, i, n) - centre) / scale, -most), most);
        vdouble t = y / (0.5 + vector_sqrt(0.25 + y * y));
        put(bracket->start + at, i, n, t);
        put(bracket->low + at, i, n, vector_of(-1));
        put(bracket->high + at, i, n, vector_of(1));
        put(bracket->pending + at, i, n, vector_of(1));
        put(log_slope, i, n, log_slope_at(t, 1 / ((1 - t) * (1 + t))));
    }
}

static void slice_pick(size_t n, const struct chain_bracket *bracket, size_t at, double centre,
                       double scale, const double *uniforms, double *u, double *log_slope)
{
    EACH_VECTOR (i, n) {
        vdouble low = get(bracket->low + at, i, n);
        vdouble t = low + (get(bracket->high + at, i, n) - low) * get(uniforms, i, n);
        vdouble inverse = 1 / ((1 - t) * (1 + t));
        vmask pending = get(bracket->pending + at, i, n) != 0;
        put(bracket->point + at, i, n, t);
        put(u, i, n, vector_select(pending, centre + scale * (t * inverse), get(u, i, n)));
        put(log_slope, i, n, vector_select(pending, log_slope_at(t, inverse), vector_of(0)));
    }
}

static size_t slice_shrink(size_t count, const struct chain_bracket *bracket,
                           const double *log_density, const double *log_slope)
{
    size_t left = 0;
    EACH_VECTOR (i, count) {
        vdouble level = get(bracket->level, i, count);
        vdouble t = get(bracket->point, i, count);
        vmask inside = get(log_density, i, count) + get(log_slope, i, count) >= level;
        vmask pending = (get(bracket->pending, i, count) != 0) & ~inside;
        /* From a start with no density there is nothing to shrink towards. */
        vmask shrinks = pending & (level > -DBL_MAX);
        vmask below = t < get(bracket->start, i, count);
        put(bracket->low, i, count, vector_select(shrinks & below, t, get(bracket->low, i, count)));
        put(bracket->high, i, count,
            vector_select(shrinks & ~below, t, get(bracket->high, i, count)));
        put(bracket->pending, i, count, vector_select(pending, vector_of(1), vector_of(0)));
        left += (size_t)__builtin_popcount(mask_bits(pending));
    }
    return left;
}

const struct chain_kernels SIMD_TABLE(chain_kernels) = {
    .constrain = constrain,
    .add_rows = add_rows,
    .spread = spread,
    .count_not_finite = count_not_finite,
    .accept = accept,
    .restore = restore,
    .tune = tune,
    .walk = walk,
    .blend = blend,
    .combine = combine,
    .add_moments = add_moments,
    .add_jumps = add_jumps,
    .slice_open = slice_open,
    .slice_pick = slice_pick,
    .slice_shrink = slice_shrink,
};
