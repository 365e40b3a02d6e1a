/* A squeeze for a given proposal: on each cell of a grid, bounds on the two densities give bounds
 * on the chance of acceptance. Only a cell where k is thereby proved to hold gets a row, so that a
 * candidate elsewhere is still checked. */
#include "sampler/rejection.h"

#include "simd/array.h"
#include "simd/math.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { CELLS = 1024, BATCH = SEARCH_BATCH };

/* The grid covers this many of the proposal's scales on each side of its centre. */
#define REACH 3.5

double squeeze_row(double floor, double ceiling)
{
    uint64_t floor_bits;
    uint64_t ceiling_bits;
    memcpy(&floor_bits, &floor, sizeof floor);
    memcpy(&ceiling_bits, &ceiling, sizeof ceiling);
    uint64_t bits = (floor_bits >> 32 << 32) | ((ceiling_bits + UINT32_MAX) >> 32);
    double row;
    memcpy(&row, &bits, sizeof row);
    return row;
}

struct grid {
    double x_low[CELLS], x_high[CELLS];
    double target_low[CELLS], target_high[CELLS];
    double proposal_low[CELLS], proposal_high[CELLS];
};

static bool bound(struct law_work *work, const struct grid *grid, double *low, double *high,
                  struct error *error)
{
    for (size_t at = 0; at < CELLS; at += BATCH)
        if (!work->law->slots.bound(work, law_fixed_tile(BATCH), grid->x_low + at,
                                    grid->x_high + at, low + at, high + at, error))
            return false;
    return true;
}

/* A density with one mode lies between its values at a cell's ends, except around that mode. */
static bool bound_by_ends(struct law_work *work, struct grid *grid, struct error *error)
{
    double *low = grid->proposal_low;
    double *high = grid->proposal_high;
    const struct law *law = work->law;
    for (size_t at = 0; at < CELLS; at += BATCH)
        if (!law->slots.log_density(work, law_fixed_tile(BATCH), grid->x_low + at, low + at,
                                    error) ||
            !law->slots.log_density(work, law_fixed_tile(BATCH), grid->x_high + at, high + at,
                                    error))
            return false;
    size_t densest = 0;
    for (size_t i = 0; i < CELLS; i++) {
        double first = low[i];
        low[i] = first < high[i] ? first : high[i];
        high[i] = first < high[i] ? high[i] : first;
        densest = high[i] > high[densest] ? i : densest;
    }
    double top = high[densest];
    for (size_t i = 0; !law->flat && i < CELLS; i++)
        if (high[i] == top || (i + 1 >= densest && i <= densest + 1))
            high[i] = INFINITY;
    return true;
}

static void fill_rows(struct grid *grid, double log_k, double *rows)
{
    double *floors = grid->target_low;
    double *ceilings = grid->target_high;
    for (size_t i = 0; i < CELLS; i++) {
        floors[i] -= grid->proposal_high[i] + log_k + LOG_K_ROUNDING;
        ceilings[i] -= grid->proposal_low[i] + log_k - LOG_K_ROUNDING;
    }
    array_exp(CELLS, floors, floors);
    array_exp(CELLS, ceilings, ceilings);
    for (size_t i = 0; i < CELLS; i++) {
        bool proved = i > 0 && i + 1 < CELLS && floors[i] <= ceilings[i] && ceilings[i] <= 1;
        rows[i] = proved ? squeeze_row(floors[i], ceilings[i]) : squeeze_row(0, INFINITY);
    }
}

bool squeeze_build(struct squeeze *squeeze, struct search *search, double log_k,
                   struct arena *arena, struct error *error)
{
    struct pair_work *work = &search->work;
    const struct law *proposal = work->pair->proposal;
    if (law_is_discrete(proposal) || !work->pair->target->slots.bound ||
        !(proposal->slots.bound || proposal->unimodal))
        return true;
    if (!pair_supports(work, law_fixed_tile(1), error))
        return false;
    double first = fmax(search->centre[0] - REACH * search->scale[0], work->proposal_lower[0]);
    double last = fmin(search->centre[0] + REACH * search->scale[0], work->proposal_upper[0]);
    double spacing = (last - first) / (CELLS - 1);
    if (!isnormal(spacing))
        return true;

    /* Cells overlap by more than the rounding in finding a key's row. */
    double half = spacing * 0.50001 + 4 * DBL_EPSILON * fmax(fabs(first), fabs(last));
    struct grid *grid = ARENA_NEW(search->arena, struct grid, 1, error);
    double *rows = ARENA_NEW(arena, double, CELLS, error);
    if (!grid || !rows)
        return false;
    for (size_t i = 0; i < CELLS; i++) {
        grid->x_low[i] = first + (double)i * spacing - half;
        grid->x_high[i] = first + (double)i * spacing + half;
    }
    if (!bound(work->target, grid, grid->target_low, grid->target_high, error) ||
        !(proposal->unimodal
              ? bound_by_ends(work->proposal, grid, error)
              : bound(work->proposal, grid, grid->proposal_low, grid->proposal_high, error)))
        return false;
    fill_rows(grid, log_k, rows);
    *squeeze = (struct squeeze){rows, CELLS, first, 1 / spacing, log_k};
    return true;
}
