/* A plugin's density, tails and quantile. It sees only points of its support and probabilities
 * strictly between 0 and 1: any other lane is given a stand-in, and its result is put right. */
#include "plugin/block.h"

#include "base/number.h"
#include "plugin/parameters.h"
#include "plugin/plugin_kernels.h"
#include "plugin/slot.h"
#include "simd/array.h"

#include <float.h>

static size_t size_of(const struct variate_context *block)
{
    return block->tile.n * block->tile.dimension;
}

void block_support(struct variate_context *block, double *lower, double *upper)
{
    array_fill(size_of(block), block->lower, lower);
    array_fill(size_of(block), block->upper, upper);
    if (block->bounded)
        slot_call(block,
                  (struct slot_call){CALL_BOUNDS, .extra.columns = (double *[]){lower, upper}});
}

/* The common case, which needs no stand-ins: one support for all lanes, and every x within it. */
static bool plainly_inside(const struct variate_context *block, double upper, const double *x)
{
    struct admitted inside = {
        .lower = block->lower > -DBL_MAX ? block->lower : -DBL_MAX,
        .upper = upper < DBL_MAX ? upper : DBL_MAX,
        .whole = block->integer,
    };
    return !block->bounded && parameter_find_outside(inside, size_of(block), x) == size_of(block);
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
        slot_call(block, (struct slot_call){CALL_LOG_DENSITY, x, .out = out});
    else
        slot_call(block, (struct slot_call){CALL_LOG_DENSITY_AT, x, .out = out});
}

void block_log_density(struct variate_context *block, const double *x, double *out)
{
    if (plainly_inside(block, block->upper, x)) {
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

void block_log_tail(struct variate_context *block, enum variate_tail tail, const double *x,
                    double *out)
{
    size_t n = block->tile.n;
    if (plainly_inside(block, nextafter(block->upper, -INFINITY), x)) {
        slot_call(block, (struct slot_call){CALL_LOG_TAIL, x, out, .extra.tail = tail});
    } else {
        struct lane_ends ends;
        const double *inside = stand_ins(block, x, &ends);
        if (!inside)
            return;
        slot_call(block, (struct slot_call){CALL_LOG_TAIL, inside, out, .extra.tail = tail});
        SIMD_PICK(plugin_kernels)->mend_tail(n, x, ends, tail == VARIATE_UPPER, out);
    }
    if (block->session->failed)
        return;
    for (size_t i = array_find_nan(n, out); i < n; i++)
        if (isnan(out[i]) && !isnan(x[i]))
            block_fail(block, ERROR_RUN, i, "the plugin is faulty: its tail is NaN at %s",
                       number_format(x[i]).text);
}

static void mend_quantile(struct variate_context *block, enum variate_tail tail, const double *p,
                          double *x)
{
    size_t n = block->tile.n;
    for (size_t i = array_find_nan(n, x); i < n; i++)
        if (isnan(x[i]))
            block_fail(block, ERROR_RUN, i, "the plugin is faulty: its quantile is NaN at %s",
                       number_format(p[i]).text);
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
    slot_call(block,
              (struct slot_call){CALL_QUANTILE, ordinary ? p : halves, x, .extra.tail = tail});
    if (block->session->failed)
        return;
    if (!ordinary || block->bounded || array_find_outside(n, x, block->lower, block->upper) < n)
        mend_quantile(block, tail, p, x);
}
