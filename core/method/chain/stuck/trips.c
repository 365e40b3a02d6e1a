#include "method/chain/stuck/trips.h"

#include "base/whole.h"
#include "law/components.h"

#include <math.h>
#include <stdlib.h>

/* An integer is tried so far to each side. Values further off were open to the chains' starts. */
enum { FARTHEST = 8 };

struct lister {
    struct chain_run run;
    const bool *split;
    struct chain_trips *trips;
    struct density_work *work; /* made when first needed, as are the next two */
    struct rng_stream *stream;
    double *point;
    struct arena *arena;
    struct error *error;
};

static bool add(const struct lister *self, struct chain_trip trip)
{
    struct chain_trips *trips = self->trips;
    trips->items = arena_grow(self->arena, trips->items, trips->count, sizeof trip, self->error);
    trip.values = arena_copy(self->arena, trip.values, trip.count, sizeof(double), self->error);
    if (!trips->items || !trip.values)
        return false;
    trips->items[trips->count++] = trip;
    return true;
}

static bool is_frozen(const struct chain_visits *visits, size_t column)
{
    size_t frozen = 0;
    for (size_t at = column * visits->chains; at < (column + 1) * visits->chains; at++)
        frozen += visits->low[at] == visits->high[at];
    return 2 * frozen > visits->chains;
}

/* A trip from the value that is commonest among the first chains. */
static struct chain_trip from_commonest(const struct chain_groups *groups, size_t column)
{
    size_t n = whole_min(groups->chains, CHAIN_MOST_LANES);
    struct chain_trip trip = {.first = column, .count = 1, .held = true};
    for (size_t chain = 0; chain < n && trip.home_share <= 0.5; chain++) {
        double share = 0;
        for (size_t other = chain; other < n; other++)
            share += chain_value(groups, other, column) == chain_value(groups, chain, column);
        if (share / (double)n > trip.home_share) {
            trip.chain = chain;
            trip.home_share = share / (double)n;
        }
    }
    return trip;
}

static bool add_integers(const struct lister *self, const struct density_variable *variable,
                         double step)
{
    for (size_t j = variable->first; j < variable->first + variable->width; j++) {
        const struct transform *range = &self->run.plan->density->transforms[j];
        bool frozen = is_frozen(self->run.visits, j);
        if (self->split[j] || !(frozen || chain_bit_of(range, range->lower)))
            continue;
        struct chain_trip trip = from_commonest(self->run.groups, j);
        double value = chain_value(self->run.groups, trip.chain, j) + step;
        trip.variable = variable;
        trip.values = &value;
        if (value >= range->lower && value <= range->upper &&
            (frozen || !chain_has_visited(self->run, &trip, &value, 1, NAN)) && !add(self, trip))
            return false;
    }
    return true;
}

/* A variable's law where the first chain is. */
static bool condition(struct lister *self, const struct density_variable *variable,
                      struct density_conditional *law)
{
    const struct model_density *density = self->run.plan->density;
    if (!self->work) {
        self->work = density_start(density, 1, self->arena, self->error);
        self->stream = rng_stream_new(self->run.family, self->arena, self->error);
        self->point = ARENA_NEW(self->arena, double, density->width, self->error);
        if (!self->work || !self->stream || !self->point)
            return false;
        rng_stream_key(self->stream, 0, 0);
        for (size_t j = 0; j < density->width; j++)
            self->point[j] = chain_value(self->run.groups, 0, j);
    }
    return density_condition(self->work, variable, variable->law,
                             (struct density_position){1, self->point, true}, law, self->error);
}

static bool add_components(struct lister *self, const struct density_variable *variable)
{
    const struct law *drawn = variable->drawn ? variable->drawn : variable->law;
    if (!law_is_mixed(variable->law) && !law_has_modes(drawn))
        return true;
    struct density_conditional law;
    struct law_places places = {0};
    size_t factors = law_factors(variable->law);
    size_t each = variable->width / factors;
    double *terms = ARENA_NEW(self->arena, double, factors, self->error);
    if (!terms || !condition(self, variable, &law) ||
        !law_add_places(&places,
                        law_has_modes(drawn) || law_is_mixed(drawn) ? drawn : variable->law,
                        law.arguments, self->stream, self->arena, self->error))
        return false;
    for (size_t k = 0; k < places.count; k++) {
        if (!density_log_terms(law, places.items[k], terms, self->error))
            return false;
        for (size_t j = 0; j < factors; j++) {
            struct chain_trip trip = {
                0, variable, variable->first + j, each, places.items[k] + j, .home_share = 1};
            double term = chain_has_peaks(self->run.plan, variable) ? terms[j] : NAN;
            if (terms[j] > -INFINITY && !self->split[trip.first] &&
                !chain_has_visited(self->run, &trip, trip.values, 1, term) && !add(self, trip))
                return false;
        }
    }
    return true;
}

static int shortest_first(const void *a, const void *b)
{
    const struct density_variable *first = *(const struct density_variable *const *)a;
    const struct density_variable *second = *(const struct density_variable *const *)b;
    return first->width != second->width ? (first->width > second->width ? 1 : -1)
                                         : (first->index > second->index ? 1 : -1);
}

bool chain_list_trips(struct chain_run run, const bool *split, struct chain_trips *trips,
                      struct arena *arena, struct error *error)
{
    const struct model_density *density = run.plan->density;
    struct lister self = {run, split, trips, .arena = arena, .error = error};
    struct density_variables moved = {.items = ARENA_NEW(arena, const struct density_variable *,
                                                         density->model->variable_count, error)};
    *trips = (struct chain_trips){0};
    if (!moved.items)
        return false;
    for (size_t i = 0; i < density->model->variable_count; i++)
        if (density->variables[i].width > 0 && density->variables[i].is_factor)
            moved.items[moved.count++] = &density->variables[i];
    qsort(moved.items, moved.count, sizeof(void *), shortest_first);
    for (int step = 1; step <= FARTHEST; step++)
        for (size_t i = 0; i < moved.count; i++) {
            const struct density_variable *variable = moved.items[i];
            if ((step == 1 && !add_components(&self, variable)) ||
                (law_is_discrete(variable->law) &&
                 !(add_integers(&self, variable, step) && add_integers(&self, variable, -step))))
                return false;
        }
    return true;
}
