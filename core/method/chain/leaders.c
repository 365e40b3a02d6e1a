#include "method/chain/leaders.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_CLIMB = 32,  /* scales need this long to grow, before a flat level means the top */
    MOST_CLIMB = 1024, /* a level that rises for longer needs the joint moves' metric */
};

static int descending(const void *a, const void *b)
{
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

static void find_levels(const struct chain_warmup *warmup)
{
    const struct chain_plan *plan = warmup->plan;
    double *level = warmup->levels;
    if (chain_knows_masses(plan)) {
        const struct chain_move *move = chain_last_joint_move(plan);
        move->kernel->find_log_masses(move, warmup->groups, level);
    } else {
        EACH_GROUP (group, warmup->groups)
            for (size_t i = 0; i < group->n; i++)
                *level++ = group->u[plan->density->width * group->n + i];
    }
    for (size_t chain = 0; chain < warmup->groups->chains; chain++)
        warmup->levels[chain] = fmax(warmup->levels[chain], -INFINITY); /* NaN ranks last */
}

/* Under a normal law in d dimensions, the log density lies d / 2 below its peak, with a standard
 * deviation of sqrt(d / 2). A rise of less than about that is noise.
 *
 * A chain leads if it is within `reach` of the top. For log densities that is six times the usual
 * depth plus 12, so that chains in funnels and minor modes still lead. For masses it is a factor
 * of a million, times e for each dimension, whose width is only roughly known. */
void chain_choose_leaders(struct chain_warmup *warmup)
{
    const struct chain_groups *groups = warmup->groups;
    double width = (double)warmup->plan->density->width;
    double *sorted = warmup->levels + groups->chains;
    find_levels(warmup);
    for (size_t chain = 0; chain < groups->chains; chain++)
        sorted[chain] = warmup->levels[chain];
    qsort(sorted, groups->chains, sizeof *sorted, descending);
    double level = sorted[groups->chains / 3];
    bool rose = !(level < warmup->level + 1 + sqrt(width) / 2);
    warmup->level = level;
    warmup->climbing &= warmup->window_end < (rose ? MOST_CLIMB : LEAST_CLIMB);

    double reach = chain_knows_masses(warmup->plan) ? 14 + width : 12 + 3 * width;
    double least = (warmup->climbing ? level : sorted[0]) - reach;
    const double *own = warmup->levels;
    EACH_GROUP (group, groups)
        for (size_t i = 0; i < group->n; i++)
            group->leading[i] = !(*own++ < least);
}

/* Its position, whether it leads, and the moves' columns. */
static void copy_chain(const struct chain_groups *groups, size_t from, size_t to)
{
    const struct chain_group *source = &groups->items[from / groups->lanes];
    const struct chain_group *target = &groups->items[to / groups->lanes];
    size_t columns = (size_t)(source->sums[0] - source->x) / source->n;
    for (size_t j = 0; j < columns; j++)
        target->x[j * target->n + to % groups->lanes] =
            source->x[j * source->n + from % groups->lanes];
}

static bool leads(const struct chain_groups *groups, size_t chain)
{
    return groups->items[chain / groups->lanes].leading[chain % groups->lanes] != 0;
}

/* The leaders are taken in turn, so their modes keep their shares of the chains. */
void chain_restart_stragglers(const struct chain_warmup *warmup)
{
    const struct chain_groups *groups = warmup->groups;
    size_t leader = 0;
    for (size_t chain = 0; chain < groups->chains; chain++) {
        if (leads(groups, chain))
            continue;
        do
            leader = (leader + 1) % groups->chains;
        while (!leads(groups, leader));
        copy_chain(groups, leader, chain);
    }
}
