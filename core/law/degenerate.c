#include "law/degenerate.h"

#include "simd/array.h"

#include <float.h>

static double constant_at(const struct plugin_call *call, size_t index, size_t element)
{
    const struct plugin_column *column = &call->columns[index];
    return column->values[column->variation == BY_ELEMENT ? element : 0];
}

static void judge_constants(const struct degenerate *spread, struct law *law)
{
    const struct plugin_call *call = spread->call;
    size_t elements = spread->variation == BY_ELEMENT ? call->elements : 1;
    size_t points = 0;
    for (size_t j = 0; j < elements; j++)
        points += constant_at(call, spread->columns[0], j) ==
                  (spread->count == 2 ? constant_at(call, spread->columns[1], j) : 0);
    law->spread = points > 0 ? LAW_SPREAD_ZERO : LAW_SPREAD_POSITIVE;
    law->constant = points == elements && law_is_fixed(law);
}

/* The walk checks each argument's range anyway, so a narrower one finds a 0 at no cost. */
static bool make_strict(struct degenerate *spread, struct arena *arena, struct error *error)
{
    const struct plugin_call *call = spread->call;
    struct plugin_call strict = *call;
    strict.columns = arena_copy(arena, call->columns, plugin_column_count(&call->plugin->declared),
                                sizeof *call->columns, error);
    if (!strict.columns)
        return false;
    struct admitted *range = &strict.columns[spread->columns[0]].admitted;
    range->lower = fmax(range->lower, DBL_TRUE_MIN);
    spread->strict = arena_copy(arena, &strict, 1, sizeof strict, error);
    return spread->strict != NULL;
}

bool degenerate_find(struct degenerate *spread, const struct plugin_call *call, struct law *law,
                     struct arena *arena, struct error *error)
{
    const struct variate_plugin *declared = &call->plugin->declared;
    *spread = (struct degenerate){.call = call, .strict = call};
    for (size_t k = 0; k < declared->parameter_count && spread->count < 2; k++)
        if ((declared->parameters[k].flags & VARIATE_SPREAD) && call->columns[k].used &&
            call->columns[k].number && declared->quantile) {
            spread->columns[spread->count++] = k;
            spread->variation |= call->columns[k].variation;
        }
    if (spread->variation & BY_DRAW) {
        law->spread = LAW_SPREAD_VARIES;
        return spread->count == 2 || make_strict(spread, arena, error);
    }
    if (spread->count > 0)
        judge_constants(spread, law);
    return true;
}

/* The first lane of the block that is one point, or their number. */
static size_t find_point(const struct degenerate *spread, const struct variate_context *block)
{
    const double *values = block->columns[spread->columns[0]];
    double widths[VARIATE_TILE];
    if (spread->count == 2) {
        array_subtract(block->tile.n, block->columns[spread->columns[1]], values, widths);
        values = widths;
    }
    return array_find_outside(block->tile.n, values, DBL_TRUE_MIN, INFINITY);
}

bool degenerate_walk_density(const struct degenerate *spread, struct plugin_work *work)
{
    if (work->session.failed)
        return false;
    work->call = spread->strict;
    bool more = plugin_walk_next(work);
    work->call = spread->call;
    if (!work->session.failed && (!more || spread->count == 1))
        return more;
    if (!more) { /* lays the block again, to tell a 0 from another fault */
        work->session.failed = false;
        work->count = 0;
        if (!plugin_walk_next(work))
            return false;
    }
    size_t lane = find_point(spread, &work->block);
    if (lane < work->block.tile.n)
        block_fail(&work->block, ERROR_RUN, lane,
                   "a density is needed, so the spread must be above 0 in every draw");
    return !work->session.failed;
}

/* The plugin is shown the other lanes alone. */
static void log_tail_of_rest(const struct degenerate *spread, const struct variate_context *block,
                             enum variate_tail tail, const double *x, double *out)
{
    uint16_t lanes[VARIATE_TILE] = {0};
    double picked[VARIATE_TILE];
    double results[VARIATE_TILE];
    size_t count = 0;
    for (size_t i = 0; i < block->tile.n; i++) {
        lanes[count] = (uint16_t)i;
        picked[count] = x[i];
        count += block->columns[spread->columns[0]][i] !=
                 (spread->count == 2 ? block->columns[spread->columns[1]][i] : 0);
    }
    struct variate_context rest;
    if (count == 0 || !block_select(block, count, lanes, &rest))
        return;
    block_log_tail(&rest, tail, picked, results);
    for (size_t i = 0; i < count && !block->session->failed; i++)
        out[lanes[i]] = results[i];
}

void degenerate_log_tail(const struct degenerate *spread, struct variate_context *block,
                         enum variate_tail tail, const double *x, double *out)
{
    size_t n = block->tile.n;
    if (find_point(spread, block) == n) {
        block_log_tail(block, tail, x, out);
        return;
    }
    double halves[VARIATE_TILE];
    double points[VARIATE_TILE];
    array_fill(n, 0.5, halves);
    block_quantile(block, VARIATE_LOWER, halves, points);
    if (block->session->failed)
        return;
    for (size_t i = 0; i < n; i++)
        out[i] = (x[i] >= points[i]) == (tail == VARIATE_LOWER) ? 0 : -INFINITY;
    log_tail_of_rest(spread, block, tail, x, out);
}
