/* A plugin's density, tails and quantile. It sees only points of its support and probabilities
 * strictly between 0 and 1: any other lane is given a stand-in, and its result is put right. */
#include "plugin/block.h"

#include "base/number.h"
#include "plugin/plugin_kernels.h"
#include "plugin/standard.h"
#include "simd/array.h"

#include <float.h>

static size_t size_of(const struct variate_context *block)
{
    return block->tile.n * block->tile.dimension;
}

void block_support(struct variate_context *block, double *lower, double *upper)
{
    if (block->bounded && plugin_is_standard(&block->plugin->declared)) {
        standard_support(block, lower, upper);
        return;
    }
    array_fill(size_of(block), block->lower, lower);
    array_fill(size_of(block), block->upper, upper);
    if (block->bounded)
        slot_call(block,
                  (struct slot_call){CALL_BOUNDS, .extra.columns = (double *[]){lower, upper}});
}

/* The common case, which needs no stand-ins: one support for all lanes, and every x within it. */
static bool plainly_inside(const struct variate_context *block, double upper, size_t count,
                           const double *x)
{
    struct admitted inside = {
        .lower = block->lower > -DBL_MAX ? block->lower : -DBL_MAX,
        .upper = upper < DBL_MAX ? upper : DBL_MAX,
        .whole = block->integer,
    };
    return !block->bounded && parameter_find_outside(inside, count, x) == count;
}

bool block_is_inside(const struct variate_context *block, size_t count, const double *x)
{
    return plainly_inside(block, block->upper, count, x);
}

static bool take_ends(struct variate_context *block, struct lane_ends *ends)
{
    double *lower = block_take_values(block, size_of(block));
    double *upper = block_take_values(block, size_of(block));
    if (!lower || !upper)
        return false;
    block_support(block, lower, upper);
    *ends = (struct lane_ends){lower, upper};
    return !block->session->failed;
}

static const double *stand_ins(struct variate_context *block, const double *x,
                               struct lane_ends *ends)
{
    double *inside = block_take_values(block, size_of(block));
    if (!inside || !take_ends(block, ends))
        return NULL;
    SIMD_PICK(plugin_kernels)->move_inside(size_of(block), x, *ends, block->integer, inside);
    return inside;
}

static void call_log_density(struct variate_context *block, const double *x, double *out)
{
    if (block->plugin->declared.log_density)
        slot_call_placed(block, (struct slot_call){CALL_LOG_DENSITY, x, .out = out});
    else
        slot_call_placed(block, (struct slot_call){CALL_LOG_DENSITY_AT, x, .out = out});
}

/* The first lane whose law is one point, or their number. */
static size_t find_point(const struct variate_context *block)
{
    const struct spread *spread = block->spread;
    const double *values = block->columns[spread->columns[0]];
    double widths[VARIATE_TILE];
    if (spread->count == 2) {
        array_subtract(block->tile.n, block->columns[spread->columns[1]], values, widths);
        values = widths;
    }
    return array_find_outside(block->tile.n, values, DBL_TRUE_MIN, INFINITY);
}

void block_refuse_points(const struct variate_context *block)
{
    size_t lane = find_point(block);
    if (lane < block->tile.n)
        block_refuse(block, ERROR_RUN, lane,
                     "a density is needed, so the spread must be above 0 in every draw");
}

void block_log_density(struct variate_context *block, const double *x, double *out)
{
    /* A single spread has passed the check of its range, which finds a 0 at no cost. */
    if (block->spread && block->spread->count == 2) {
        block_refuse_points(block);
        if (block->session->failed)
            return;
    }
    if (block->inside || block_is_inside(block, size_of(block), x)) {
        call_log_density(block, x, out);
        return;
    }
    struct lane_ends ends;
    const double *inside = stand_ins(block, x, &ends);
    if (!inside)
        return;
    call_log_density(block, inside, out);
    size_t n = block->tile.n;
    for (size_t j = 0; j < block->tile.dimension; j++)
        SIMD_PICK(plugin_kernels)->mend_density(n, x + j * n, inside + j * n, out);
}

void block_gradient(struct variate_context *block, uint64_t wanted, const double *x, double *out)
{
    if (block->spread && block->spread->count == 2)
        block_refuse_points(block);
    struct lane_ends ends;
    if (x && !block_is_inside(block, size_of(block), x))
        x = stand_ins(block, x, &ends);
    if (block->session->failed)
        return;
    size_t count = block->plugin->declared.parameter_count;
    double *derivatives[VARIATE_MOST_PARAMETERS + 1];
    for (size_t k = 0; k <= count; k++) {
        size_t size = wanted >> k & 1 ? block_length(block, k) * block->tile.n : 0;
        derivatives[k] = size > 0 ? out : NULL;
        array_fill(size, 0, out);
        out += size;
    }
    slot_call_placed(block, (struct slot_call){CALL_GRADIENT, x, derivatives[count],
                                               .extra.columns = derivatives});
}

/* The tails of a point are a step. The plugin is shown the other lanes alone. */
static void log_tail_with_points(struct variate_context *block, enum variate_tail tail,
                                 const double *x, double *out)
{
    const struct spread *spread = block->spread;
    size_t n = block->tile.n;
    double halves[VARIATE_TILE];
    double points[VARIATE_TILE];
    array_fill(n, 0.5, halves);
    block_quantile(block, VARIATE_LOWER, halves, points);
    if (block->session->failed)
        return;
    size_t others[VARIATE_TILE];
    size_t count = 0;
    for (size_t i = 0; i < n; i++) {
        out[i] = isnan(x[i]) ? NAN : (x[i] >= points[i]) == (tail == VARIATE_LOWER) ? 0 : -INFINITY;
        others[count] = i;
        count += block->columns[spread->columns[0]][i] !=
                 (spread->count == 2 ? block->columns[spread->columns[1]][i] : 0);
    }
    struct variate_context subset;
    if (count == 0 || !block_select(block, count, others, &subset))
        return;
    subset.spread = NULL;
    block_run_subset(&subset, others, n,
                     &(struct plugin_job){PLUGIN_LOG_TAIL, tail, .in = {x}, .out = {out}});
}

void block_log_tail(struct variate_context *block, enum variate_tail tail, const double *x,
                    double *out)
{
    if (block->spread && find_point(block) < block->tile.n) {
        log_tail_with_points(block, tail, x, out);
        return;
    }
    size_t n = block->tile.n;
    if (plainly_inside(block, nextafter(block->upper, -INFINITY), size_of(block), x)) {
        slot_call_placed(block, (struct slot_call){CALL_LOG_TAIL, x, out, .extra.tail = tail});
    } else {
        struct lane_ends ends;
        const double *inside = stand_ins(block, x, &ends);
        if (!inside)
            return;
        slot_call_placed(block, (struct slot_call){CALL_LOG_TAIL, inside, out, .extra.tail = tail});
        SIMD_PICK(plugin_kernels)->mend_tail(n, x, ends, tail == VARIATE_UPPER, out);
    }
    if (block->session->failed)
        return;
    for (size_t i = array_find_nan(n, out); i < n && !block->session->failed; i++)
        if (isnan(out[i]) && !isnan(x[i]))
            block_refuse(block, ERROR_RUN, i, "the plugin is faulty: its tail is NaN at %s",
                         number_format(x[i]).text);
}

static void mend_quantile(struct variate_context *block, enum variate_tail tail, const double *p,
                          double *x)
{
    size_t n = block->tile.n;
    size_t bad = array_find_nan(n, x);
    if (bad < n)
        block_refuse(block, ERROR_RUN, bad, "the plugin is faulty: its quantile is NaN at %s",
                     number_format(p[bad]).text);
    struct lane_ends ends;
    if (take_ends(block, &ends))
        SIMD_PICK(plugin_kernels)->mend_quantile(n, p, ends, tail == VARIATE_UPPER, x);
}

void block_quantile(struct variate_context *block, enum variate_tail tail, const double *p,
                    double *x)
{
    size_t n = block->tile.n;
    bool ordinary = array_find_outside(n, p, DBL_TRUE_MIN, 1 - DBL_EPSILON / 2) == n;
    double halves[VARIATE_TILE];
    for (size_t i = 0; i < n && !ordinary; i++)
        halves[i] = p[i] > 0 && p[i] < 1 ? p[i] : 0.5;
    slot_call_placed(
        block, (struct slot_call){CALL_QUANTILE, ordinary ? p : halves, x, .extra.tail = tail});
    if (block->session->failed)
        return;
    if (!ordinary || block->bounded || array_find_outside(n, x, block->lower, block->upper) < n)
        mend_quantile(block, tail, p, x);
}
