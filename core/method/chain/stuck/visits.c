#include "method/chain/stuck/visits.h"

#include "base/whole.h"
#include "estimate/sort.h"
#include "law/components.h"
#include "simd/array.h"

#include <math.h>
#include <string.h>

bool chain_visits_start(struct chain_visits *visits, size_t width, size_t chains,
                        struct arena *arena, struct error *error)
{
    *visits = (struct chain_visits){
        .width = width,
        .low = arena_reserve(arena, 3 * width * chains, sizeof(double), error),
        .taken = ARENA_NEW(arena, uint64_t, width, error)};
    if (!visits->low || !visits->taken)
        return false;
    chain_visits_clear(visits, chains);
    return true;
}

void chain_visits_clear(struct chain_visits *visits, size_t chains)
{
    size_t size = visits->width * chains;
    visits->chains = chains;
    visits->steps = 0;
    visits->high = visits->low + size;
    visits->peak = visits->high + size;
    array_fill(size, INFINITY, visits->low);
    array_fill(2 * size, -INFINITY, visits->high);
    memset(visits->taken, 0, visits->width * sizeof *visits->taken);
}

/* These pass over NaN. */
static void lower_to(size_t n, const double *restrict x, double *restrict least)
{
    for (size_t i = 0; i < n; i++)
        least[i] = x[i] < least[i] ? x[i] : least[i];
}

static void raise_to(size_t n, const double *restrict x, double *restrict greatest)
{
    for (size_t i = 0; i < n; i++)
        greatest[i] = x[i] > greatest[i] ? x[i] : greatest[i];
}

/* Without data, a component that chains do not find in their law's own draws has little mass. */
bool chain_has_peaks(const struct chain_plan *plan, const struct density_variable *variable)
{
    return plan->density->has_data && !plan->gibbs && variable->width > 0 && variable->is_factor &&
           law_is_mixed(variable->law);
}

const double *chain_own_terms(struct chain_work *work, const struct density_variable *variable,
                              struct error *error)
{
    struct density_conditional law;
    return density_condition(work->density, variable, variable->law, chain_position(work, true),
                             &law, error) &&
                   density_log_terms(law, work->group.x + variable->first * work->group.n,
                                     work->spare, error)
               ? work->spare
               : NULL;
}

static void note_integers(struct chain_visits *visits, const struct chain_work *work, size_t column)
{
    struct transform range = work->plan->density->transforms[column];
    uint64_t taken = 0;
    for (size_t i = 0; range.upper - range.lower < 64 && i < visits->chains; i++)
        taken |= chain_bit_of(&range, work->group.x[column * visits->chains + i]);
    visits->taken[column] |= taken;
}

bool chain_visits_note(struct chain_visits *visits, struct chain_work *work, struct error *error)
{
    const struct model_density *density = work->plan->density;
    size_t n = visits->chains;
    lower_to(visits->width * n, work->group.x, visits->low);
    raise_to(visits->width * n, work->group.x, visits->high);
    visits->steps++;
    for (size_t i = 0; i < density->model->variable_count; i++) {
        const struct density_variable *variable = &density->variables[i];
        for (size_t j = 0; j < variable->width && law_is_discrete(variable->law); j++)
            note_integers(visits, work, variable->first + j);
        if (!chain_has_peaks(work->plan, variable))
            continue;
        const double *terms = chain_own_terms(work, variable, error);
        if (!terms)
            return false;
        raise_to(law_factors(variable->law) * n, terms, visits->peak + variable->first * n);
    }
    return true;
}

void chain_visits_merge(struct chain_visits *all, const struct chain_visits *more,
                        size_t first_chain)
{
    size_t n = more->chains;
    for (size_t row = 0; more->steps > 0 && row < 3 * all->width; row++)
        (row < all->width ? lower_to : raise_to)(n, more->low + row * n,
                                                 all->low + row * all->chains + first_chain);
    for (size_t j = 0; j < all->width; j++)
        all->taken[j] |= more->taken[j];
    all->steps += first_chain + n == all->chains ? more->steps : 0;
}

void chain_visits_archive(struct chain_visits *visits, size_t room, struct archive *archive)
{
    size_t chains = visits->chains;
    archive_count(archive, &chains, room);
    if (archive->loading)
        chain_visits_clear(visits, chains);
    size_t size = 3 * visits->width * chains;
    ARCHIVE(archive, &visits->steps, 1);
    ARCHIVE(archive, visits->low, size);
    ARCHIVE(archive, visits->taken, visits->width);
    archive->failed |= array_find_nan(size, visits->low) < size;
}

struct chain_split chain_find_split(const struct chain_visits *visits, size_t column, double *room)
{
    size_t n = visits->chains;
    struct chain_split best = {0};
    if (!(array_least(n, visits->high + column * n) < array_greatest(n, visits->low + column * n)))
        return best;
    double *lows = memcpy(room, visits->low + column * n, n * sizeof *room);
    double *highs = memcpy(room + n, visits->high + column * n, n * sizeof *room);
    sort_points(n, (struct points){lows, NULL}, (struct points){room + 2 * n, NULL});
    sort_points(n, (struct points){highs, NULL}, (struct points){room + 2 * n, NULL});
    for (size_t below = 1, reached = 0; below < n; below++) {
        while (reached < n && lows[reached] <= highs[below - 1])
            reached++;
        struct chain_split split = {highs[below - 1], below, n - reached, reached - below};
        size_t fewer = whole_min(split.below, split.above);
        if (reached >= below && 2 * split.crossed < fewer &&
            fewer > whole_min(best.below, best.above))
            best = split;
    }
    return best;
}
