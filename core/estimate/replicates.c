/* What a few replicates of stratified points cannot show of their own error.
 *
 * A replicate has about one point in each stratum, so one stratum can decide its error: the one
 * that holds a jump, or the last one of a long tail. If what matters there is rare, all the
 * replicates miss it, and they agree on a wrong value. Two things then put a floor under the error:
 * how the replicates differed when they had fewer points, and how the largest terms are spread. */
#include "estimate/batches.h"

#include "estimate/spread.h"
#include "simd/math.h"

#include <math.h>

static struct roughness roughness_of(const struct batches *batches, size_t summand)
{
    double deviations[LAYOUT_MOST_CELLS];
    batches_ratio(batches, summand, batches->draws, deviations);
    double error = spread_of(batches->count, deviations).error;
    return (struct roughness){(double)batches->sums->draws, batches->total_draws * error};
}

/* The error of the total of n scrambled points falls no faster than 1 / sqrt(n) unless the function
 * jumps (Owen 1997), so this never falls for a continuous one. */
static double size_of(struct roughness roughness)
{
    return roughness.error * sqrt(roughness.draws);
}

void replicates_watch(const struct sums *sums, struct frame *frame)
{
    const struct layout *layout = sums->layout;
    if (layout->design.dependence != ESTIMATE_REPLICATES)
        return;
    uint64_t round = layout->design.sequences * layout->unit;
    uint64_t units = sums->draws / round;
    if (sums->draws % round != 0 || (units & (units - 1)) != 0)
        return;
    struct batches batches;
    batches_start(&batches, sums);
    for (size_t i = 0; i < layout->summand_count; i++) {
        if (layout->summands[i].cut != batches.cut)
            batches_cut(&batches, layout->summands[i].cut);
        struct roughness now = roughness_of(&batches, i);
        if (size_of(now) > size_of(frame->roughest[i]))
            frame->roughest[i] = now;
    }
}

/* If the replicates now agree better than a continuous function allows, a jump lies near the edge
 * of a stratum. When they differed most it lay in the middle of one, and so moved each by half its
 * size. The error is that of two draws that cross it, which reaches the 3.7 that may go unseen. */
static double error_since(struct roughness then, struct roughness now, double by_chance,
                          double replicates)
{
    double jump = 2 * then.error / sqrt(replicates);
    return size_of(now) * by_chance < size_of(then) ? 2 * jump : 0;
}

/* A formula that is known to jump gets no benefit of the doubt. Nor may the first points of a few
 * replicates hide its jump: their standard deviation is taken as at least a quarter of the range.
 */
static double jump_error(const struct batches *batches, size_t summand, struct roughness now,
                         struct roughness roughest)
{
    const struct sums *sums = batches->sums;
    const size_t *columns = sums->layout->summands[summand].columns;
    double replicates = (double)sums->layout->design.sequences;
    if (sums->layout->summands[summand].kind != SUMMAND_BIN &&
        !layout_facts(sums->layout, columns[0]).may_jump &&
        !layout_facts(sums->layout, columns[1]).may_jump) {
        /* The log of a ratio of two such errors has a spread of 1 / sqrt(freedom) by chance. */
        double by_chance = math_exp(3.5 / sqrt((double)batches->count - 1));
        return error_since(roughest, now, by_chance, replicates);
    }
    double range = sums->ranges[summand].high - sums->ranges[summand].low;
    struct roughness first = {replicates, sqrt(replicates) * range / 4};
    return fmax(error_since(roughest, now, 1, replicates), error_since(first, now, 1, replicates));
}

/* Each replicate has about one of the largest terms, so the total varies at least as they do. A
 * plain power has no tails of its own, but those of its column. An excess has its column's upper
 * one, which is fitted to more terms. */
static double tail_error(const struct sums *sums, size_t summand, double error)
{
    const struct layout *layout = sums->layout;
    const struct summand *own = &layout->summands[summand];
    bool power = own->kind == SUMMAND_PRODUCT && own->watch == LAYOUT_NONE;
    bool excess = own->kind == SUMMAND_EXCESS && !own->weighted;
    size_t watch = power || excess
                       ? layout->summands[layout->columns[own->columns[0]].centred].watch
                       : own->watch;
    double largest = fmax(sums->ranges[summand].high, -sums->ranges[summand].low);
    double replicates = (double)layout->design.sequences;
    /* The fit is slow, and no tail with a variance spreads by twice its largest term. */
    if (watch == LAYOUT_NONE || error > 2 * largest)
        return 0;
    double spreads[2] = {0, 0};
    for (size_t i = excess; i < 2; i++)
        spreads[i] = tail_spread(sums_tail(sums, 2 * watch + i), layout->fineness, replicates,
                                 power ? own->power : 1);
    return sqrt(replicates) * fmin(math_hypot(spreads[0], spreads[1]), 2 * largest);
}

double replicates_least_error(const struct batches *batches, const struct frame *frame,
                              size_t summand)
{
    if (batches->sums->layout->design.dependence != ESTIMATE_REPLICATES || batches->count < 2)
        return 0;
    struct roughness now = roughness_of(batches, summand);
    return fmax(jump_error(batches, summand, now, frame->roughest[summand]),
                tail_error(batches->sums, summand, now.error));
}
