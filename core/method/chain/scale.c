#include "method/chain/scale.h"

#include "method/chain/loop_kernels.h"
#include "simd/array.h"
#include "simd/math.h"

/* The factors are the rule's exponentials to first order, which keeps a large gain from
 * overshooting. */
void chain_scale_update(const struct chain_work *work, struct chain_scaling rule, size_t count,
                        double *scales)
{
    double gain = work->tuning->gain;
    if (gain > 0)
        SIMD_PICK(chain_loops)
            ->tune(count, work->flags, 1 + gain * (1 - rule.target_acceptance),
                   1 / (1 + gain * rule.target_acceptance), rule.largest_scale, scales);
}

void chain_scale_set(const struct chain_move *move, const struct chain_groups *groups,
                     size_t column, double scale)
{
    EACH_GROUP (group, groups)
        array_fill(group->n, scale, chain_columns_of(group, move) + column * group->n);
}

double chain_scale_of_leaders(const struct chain_move *move, const struct chain_groups *groups,
                              size_t column)
{
    double sum = 0;
    double count = 0;
    EACH_GROUP (group, groups) {
        double logs[CHAIN_MOST_LANES];
        array_log(group->n, chain_columns_of(group, move) + column * group->n, logs);
        sum += array_dot(group->n, logs, group->leading);
        count += array_sum(group->n, group->leading);
    }
    return math_exp(sum / count);
}

void chain_scale_adapt(const struct chain_move *move, const struct chain_window *window,
                       const double *initial)
{
    for (size_t j = 0; j < move->columns; j++) {
        if (window->first || move->rate == 0)
            chain_scale_set(move, window->groups, j, initial[j]);
        if (window->last)
            chain_scale_set(move, window->groups, j,
                            chain_scale_of_leaders(move, window->groups, j));
    }
}
