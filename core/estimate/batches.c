#include "estimate/batches.h"

#include "simd/array.h"

#include <math.h>
#include <string.h>

enum { FEWEST_CHAIN_BATCHES = 32 };

static size_t group_of(const struct batches *batches, size_t row, size_t lane)
{
    const struct layout *layout = batches->sums->layout;
    if (!layout_has_chains(layout))
        return layout->design.dependence == ESTIMATE_REPLICATES ? row : lane;
    size_t pieces = (FEWEST_CHAIN_BATCHES + layout->lanes - 1) / layout->lanes;
    return lane * pieces + row * pieces / batches->rows;
}

static void add_up(const struct batches *batches, const double *cells, double *totals)
{
    size_t used = batches->rows * batches->sums->layout->lanes;
    memset(totals, 0, batches->count * sizeof *totals);
    for (size_t cell = 0; cell < used; cell++)
        totals[batches->of_cell[cell]] += cells[cell];
}

static void count_cells(struct batches *batches)
{
    const struct sums *sums = batches->sums;
    size_t lanes = sums->layout->lanes;
    batches->rows = 0;
    for (size_t row = 0; row < sums->layout->rows; row++) {
        for (size_t cell = row * lanes; cell < (row + 1) * lanes; cell++) {
            batches->cell_draws[cell] = sums->counts[cell] + sums->laps[row * lanes];
            if (batches->cell_draws[cell] > 0)
                batches->rows = row + 1;
        }
    }
}

void batches_start(struct batches *batches, const struct sums *sums)
{
    size_t lanes = sums->layout->lanes;
    batches->sums = sums;
    batches->count = 0;
    count_cells(batches);

    uint16_t numbers[LAYOUT_MOST_CELLS] = {0}; /* of each group's batch, from 1 */
    for (size_t row = 0; row < batches->rows; row++) {
        for (size_t lane = 0; lane < lanes; lane++) {
            uint16_t *number = &numbers[group_of(batches, row, lane)];
            if (*number == 0 && batches->cell_draws[row * lanes + lane] > 0)
                *number = (uint16_t)++batches->count;
            batches->of_cell[row * lanes + lane] = *number > 0 ? (uint16_t)(*number - 1) : 0;
        }
    }
    add_up(batches, batches->cell_draws, batches->draws);
    add_up(batches,
           layout_is_weighted(sums->layout) ? sums_cells(sums, LAYOUT_WEIGHT) : batches->cell_draws,
           batches->weights);
    batches->total_weight = array_sum(batches->count, batches->weights);

    double draws = (double)sums->draws;
    double own_share = array_dot(batches->count, batches->draws, batches->draws) / (draws * draws);
    batches->correction = batches->count > 1 ? 1 / sqrt(1 - own_share) : 0;
}

double batches_ratio(const struct batches *batches, size_t summand, const double *denominators,
                     double *deviations)
{
    add_up(batches, sums_cells(batches->sums, summand), deviations);
    double denominator = array_sum(batches->count, denominators);
    double ratio = array_sum(batches->count, deviations) / denominator;
    double scale = batches->correction / denominator;
    for (size_t i = 0; i < batches->count; i++)
        deviations[i] = (deviations[i] - ratio * denominators[i]) * scale;
    return ratio;
}
