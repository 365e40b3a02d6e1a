#include "method/chain/groups.h"

#include "base/whole.h"
#include "method/chain/start.h"

#include <math.h>

enum {
    MOST_CHAIN_VALUES = 1 << 24, /* over all the chains that a user asks for */
    CHECKED_STARTS = 64,
};

/* Costly models get narrower groups, which stay in cache and give more threads work, and the
 * costliest get fewer chains to warm up. */
bool chain_groups_size(struct chain_groups *groups, const struct chain_target *target,
                       struct error *error)
{
    static const struct {
        double cost;
        size_t lanes, chains;
    } sizes[] = {{150, 64, 64}, {1500, 32, 64}, {5e4, 16, 64}, {INFINITY, 8, 16}};
    const struct experiment *experiment = target->model->experiment;
    size_t row = 0;
    while (target->cost + 2 * (double)target->width > sizes[row].cost)
        row++;
    if (experiment->chains > MOST_CHAIN_VALUES / (target->width + 15))
        return error_input(error, experiment->method_where,
                           "this model has room for at most %zu chains; ask for fewer",
                           MOST_CHAIN_VALUES / (target->width + 15));
    groups->chains = experiment->chains > 0 ? experiment->chains : sizes[row].chains;
    groups->lanes = whole_min(sizes[row].lanes, groups->chains);
    groups->count = (groups->chains + groups->lanes - 1) / groups->lanes;
    return true;
}

static bool fill(struct chain_groups *groups, const struct chain_plan *plan, const double *x,
                 const double *u, struct error *error)
{
    struct arena *arena = plan->target->model->arena;
    size_t width = plan->target->width;
    groups->states = ARENA_NEW(arena, struct chain_state, groups->count, error);
    for (size_t group = 0; groups->states && group < groups->count; group++) {
        size_t first = group * groups->lanes;
        size_t n = whole_min(groups->lanes, groups->chains - first);
        double *block = ARENA_NEW(arena, double, chain_state_in(plan, n, NULL).size, error);
        if (!block)
            return false;
        struct chain_state state = groups->states[group] = chain_state_in(plan, n, block);
        for (size_t at = 0; at < width * n; at++) {
            state.x[at] = x[(first + at % n) * width + at / n];
            state.u[at] = u[(first + at % n) * width + at / n];
        }
    }
    return groups->states != NULL;
}

static bool start(struct chain_groups *groups, struct chain_plan *plan,
                  const struct chain_target *target, const struct rng_family *family,
                  struct arena *scratch, struct error *error)
{
    size_t chains = groups->chains;
    struct rng_stream *stream = rng_stream_new(family, scratch, error);
    double *x = ARENA_NEW(scratch, double, (chains * target->width), error);
    double *u = ARENA_NEW(scratch, double, (chains * target->width), error);
    struct chain_density density;
    if (!stream || !x || !u || !chain_density_start(&density, target, 1, scratch, error))
        return false;
    rng_stream_key(stream, 0, 0);
    return chain_start(&density, chains, stream, x, u, scratch, error) &&
           chain_plan_moves(plan, &density, whole_min(chains, CHECKED_STARTS), x, error) &&
           fill(groups, plan, x, u, error);
}

bool chain_groups_start(struct chain_groups *groups, struct chain_plan *plan,
                        const struct chain_target *target, const struct rng_family *family,
                        struct error *error)
{
    struct arena scratch = {0};
    bool started = start(groups, plan, target, family, &scratch, error);
    arena_free(&scratch);
    return started;
}
