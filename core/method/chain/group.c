#include "method/chain/group.h"

#include "base/whole.h"
#include "simd/array.h"

#include <math.h>

/* Over all the chains that a user asks for. With the sums of warm-up, that is about a gigabyte. */
enum { MOST_CHAIN_VALUES = 1 << 24, VALUES_BESIDE_POSITION = 15 };

struct chain_group chain_group_in(const struct chain_plan *plan, size_t n, double *block)
{
    const struct model_density *density = plan->density;
    size_t watched = (density->width + 1) * n;
    struct chain_group group = {.n = n};
    const struct {
        double **start;
        size_t size;
    } parts[] = {
        {&group.x, density->width * n},
        {&group.u, watched},
        {&group.leading, n},
        {&group.columns, plan->columns * n},
        {&group.sums[0], watched},
        {&group.sums[1], watched},
        {&group.squares[0], watched},
        {&group.squares[1], watched},
        {&group.jumps[0], density->joint_width * n},
        {&group.jumps[1], density->joint_width * n},
        {&group.accepted, plan->count},
        {&group.tried, plan->count},
        {&group.move_sums, plan->sums},
        {&group.records, plan->records * n},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        *parts[i].start = block ? block + group.size : NULL;
        group.size += parts[i].size;
    }
    return group;
}

void chain_group_clear_sums(const struct chain_group *group)
{
    array_fill(group->size - (size_t)(group->sums[0] - group->x), 0, group->sums[0]);
}

double chain_model_work(const struct chain_plan *plan)
{
    double work = 1;
    for (size_t i = 0; i < plan->density->model->variable_count; i++)
        work += plan->density->variables[i].work;
    return work;
}

/* A costly model has wide tiles, so it gets narrower groups, which stay in cache and give more
 * threads work. It gets fewer chains too, since each must be warmed up; but without gradients,
 * warm-up needs a number of draws however many chains make them. */
bool chain_groups_size(struct chain_groups *groups, const struct chain_plan *plan,
                       struct error *error)
{
    static const struct {
        double most_work;
        size_t lanes, chains[2]; /* without gradients, and with */
    } sizes[] = {{CHAIN_CHEAP_WORK, CHAIN_MOST_LANES, {64, 64}},
                 {1500, 32, {64, 32}},
                 {5e4, 16, {64, CHAIN_FEW}},
                 {INFINITY, CHAIN_LEAST_LANES, {CHAIN_FEW, CHAIN_FEW}}};
    const struct experiment *experiment = plan->density->model->experiment;
    size_t width = plan->density->width;
    size_t most = MOST_CHAIN_VALUES / (width + VALUES_BESIDE_POSITION);
    if (experiment->chains > most)
        return error_input(error, experiment->method_where,
                           "this model has room for at most %zu chains; ask for fewer", most);
    double work = chain_model_work(plan) + 2 * (double)width;
    size_t row = 0;
    while (work > sizes[row].most_work)
        row++;
    groups->chains =
        experiment->chains > 0 ? experiment->chains : sizes[row].chains[plan->hamiltonian != NULL];
    groups->lanes = whole_min(sizes[row].lanes, groups->chains);
    return true;
}

bool chain_groups_make(struct chain_groups *groups, const struct chain_plan *plan,
                       struct error *error)
{
    struct arena *arena = plan->density->model->arena;
    groups->count = (groups->chains + groups->lanes - 1) / groups->lanes;
    groups->items = ARENA_NEW(arena, struct chain_group, groups->count, error);
    for (size_t i = 0; groups->items && i < groups->count; i++) {
        size_t n = whole_min(groups->lanes, groups->chains - i * groups->lanes);
        double *block = ARENA_NEW(arena, double, chain_group_in(plan, n, NULL).size, error);
        if (!block)
            return false;
        groups->items[i] = chain_group_in(plan, n, block);
    }
    return groups->items != NULL;
}

void chain_forgo_gradients(struct chain_plan *plan, const struct chain_groups *groups)
{
    chain_remove_hamiltonian(plan);
    for (struct chain_group *group = groups->items; group < groups->items + groups->count;
         group++) {
        *group = chain_group_in(plan, group->n, group->x);
        chain_group_clear_sums(group);
    }
}

double chain_acceptance(const struct chain_groups *groups, const struct chain_move *move)
{
    double accepted = 0;
    double tried = 0;
    EACH_GROUP (group, groups) {
        accepted += group->accepted[move->index];
        tried += group->tried[move->index];
    }
    return tried > 0 ? accepted / tried : NAN;
}
