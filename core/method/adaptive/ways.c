/* The ways in which an event happens. Each point of the event belongs to the nearest peak. */
#include "method/adaptive/learner.h"

#include "base/whole.h"
#include "simd/array.h"
#include "simd/special.h"

#include <string.h>

/* Among all the components. The least gives shares to about 0.01, and a long run can spare more. */
enum { LEAST_SHARE_POINTS = 2048, MOST_SHARE_POINTS = 1 << 15 };

/* A way with a smaller share is not listed. */
#define LEAST_SHARE 1e-3

struct way *learning_add_way(struct learning *learning, struct error *error)
{
    struct arena *arena = learning->proposal.arena;
    double *z = ARENA_NEW(arena, double, learning->proposal.dimensions, error);
    struct way *ways =
        z ? arena_grow(arena, learning->ways, learning->way_count, sizeof *ways, error) : NULL;
    if (!ways)
        return NULL;
    learning->ways = ways;
    ways[learning->way_count] = (struct way){.z = z};
    return &ways[learning->way_count++];
}

static bool has_ways(const struct learner *self, size_t aim)
{
    const struct aim *own = &self->aims->items[aim];
    /* A cut or a histogram's guide is not what its estimate asks for. */
    return own->is_event && own->centre == 0 && self->states[aim].mass > 0 &&
           own->source == self->aims->estimands->statistics[own->statistic].sources[0];
}

static void add_to_peaks(const struct learner *self, size_t aim)
{
    const struct sample *sample = &self->sample;
    learner_terms(self, aim, sample->terms);
    for (size_t i = 0; i < sample->n; i++)
        if (sample->terms[i] > 0)
            learner_nearest_peak(self, aim, self->z + i, sample->n)->mass +=
                sample->terms[i] / (double)sample->n;
}

/* Replaces the peaks' masses with measured ones, where an event has several. */
static bool measure_peaks(struct learner *self)
{
    size_t unit = proposal_unit(self->proposal);
    size_t units = 16;
    size_t points = whole_min(whole_max(self->learning->evaluations / 4, LEAST_SHARE_POINTS),
                              MOST_SHARE_POINTS);
    while (2 * units * unit <= points)
        units *= 2;
    bool wanted = false;
    for (size_t a = 0; a < self->aims->count && learner_can_afford(self, units * unit); a++) {
        const struct aim_state *state = &self->states[a];
        for (size_t i = 0; has_ways(self, a) && state->peak_count > 1 && i < state->peak_count;
             i++) {
            state->peaks[i].mass = 0;
            wanted = true;
        }
    }
    for (size_t k = 0; wanted && k < self->proposal->count; k++) {
        size_t n = units * self->proposal->components[k].points;
        if (!learner_draw(self, k, n))
            return false;
        special_normal_score(n * self->dimensions, self->sample.tails, self->z);
        for (size_t a = 0; a < self->aims->count; a++)
            if (has_ways(self, a) && self->states[a].peak_count > 1)
                add_to_peaks(self, a);
    }
    return true;
}

static bool list_ways(struct learner *self, size_t aim)
{
    const struct aim_state *state = &self->states[aim];
    double total = 0;
    for (size_t i = 0; i < state->peak_count; i++)
        total += state->peaks[i].mass;
    for (size_t left = state->peak_count; left > 0; left--) {
        struct peak *best = state->peaks;
        for (size_t i = 1; i < state->peak_count; i++)
            best = state->peaks[i].mass > best->mass ? &state->peaks[i] : best;
        if (!(best->mass > LEAST_SHARE * total))
            break;
        struct way *way = learning_add_way(self->learning, self->error);
        if (!way)
            return false;
        way->aim = aim;
        way->share = best->mass / total;
        memcpy(way->z, best->summit.z, self->dimensions * sizeof(double));
        best->mass = 0;
    }
    return true;
}

/* Tilts may cover ways that no climb has reached. */
static bool seek_covered_ways(struct learner *self)
{
    enum { POINTS = 64, MOST_NEW_WAYS = 16 };
    size_t first = self->seed_count;
    for (size_t k = 1; k < self->proposal->count; k++) {
        size_t aim = self->tunings[k].aim;
        if (!self->proposal->components[k].tilts || !has_ways(self, aim) ||
            !learner_can_spare(self, POINTS))
            continue;
        if (!learner_draw(self, k, POINTS))
            return false;
        learner_terms(self, aim, self->sample.terms);
        for (size_t i = 0; i < POINTS; i++)
            if (self->sample.terms[i] > self->states[aim].mass && !learner_keep_outlier(self, i))
                return false;
    }
    for (size_t i = first; i < self->seed_count; i++)
        self->seeds[i].is_typical = true;
    return first == self->seed_count || learner_explore(self, MOST_NEW_WAYS);
}

bool learner_find_ways(struct learner *self)
{
    if (self->exhausted)
        return true;
    if (!seek_covered_ways(self) || !measure_peaks(self))
        return false;
    for (size_t a = 0; a < self->aims->count; a++)
        if (has_ways(self, a) && !list_ways(self, a))
            return false;
    return true;
}

size_t learning_estimates_of(const struct learning *learning, const struct aim *aim, size_t *count)
{
    const struct estimands *estimands = learning->aims.estimands;
    size_t first = 0;
    for (size_t i = 0; i < estimands->estimate_count; i++, first += *count) {
        const struct estimand *estimand = &estimands->estimates[i];
        *count = shape_width(estimand->shape);
        if (aim->statistic - estimand->first_statistic >= estimand->statistic_count)
            continue;
        const struct statistic *statistic = &estimands->statistics[aim->statistic];
        if (estimand->program ||
            shape_width(formula_shape(estimands->sources.items[aim->source])) < statistic->elements)
            return first;
        *count = statistic->outputs;
        return first + aim->element * statistic->outputs;
    }
    *count = aim->kind == AIM_BULK ? first : 0;
    return 0;
}

static bool describe_point(const struct cube *cube, struct formula_machine *machine,
                           const double *z, struct result_way *way, struct arena *arena,
                           struct error *error)
{
    struct result_coordinate *point =
        ARENA_NEW(arena, struct result_coordinate, cube->dimensions, error);
    double *tails = point ? ARENA_NEW(arena, double, cube->dimensions, error) : NULL;
    if (!tails)
        return false;
    special_normal_tail(cube->dimensions, z, tails);
    const double *given = tails;
    if (!formula_run(machine, tile_quiet(1, &given), 0, cube->axes_count, error))
        return false;
    for (size_t i = 0; i < cube->axes_count; i++) {
        const struct cube_axes *axes = &cube->axes[i];
        struct shape shape = formula_shape(axes->value);
        if (axes->variable->source->process) /* its scores are not those of its values */
            continue;
        for (size_t j = 0; j < shape_width(shape); j++) {
            const char *name = cube_name_element(axes, j, arena, error);
            if (!name)
                return false;
            point[way->count++] = (struct result_coordinate){name, formula_outputs(machine)[i][j],
                                                             z[axes->first + j]};
        }
    }
    way->point = point;
    return true;
}

/* Only an estimate that is the probability itself has ways. */
static bool is_plain(const struct estimands *estimands, size_t statistic)
{
    for (size_t i = 0; i < estimands->estimate_count; i++)
        if (estimands->estimates[i].first_statistic == statistic)
            return !estimands->estimates[i].program;
    return false;
}

bool learning_describe_ways(const struct learning *learning, struct result *result,
                            struct arena *arena, struct error *error)
{
    const struct cube *cube = learning->aims.cube;
    size_t d = cube->dimensions;
    if (learning->way_count == 0)
        return true;
    struct result_way *ways = ARENA_NEW(arena, struct result_way, learning->way_count, error);
    struct formula_machine *machine =
        ways ? aims_values_machine(&learning->aims, 1, false, arena, error) : NULL;
    result->ways = ways;
    for (size_t i = 0; machine && i < learning->way_count; i++) {
        const struct way *way = &learning->ways[i];
        const struct aim *aim = &learning->aims.items[way->aim];
        if (!is_plain(learning->aims.estimands, aim->statistic))
            continue;
        size_t count;
        struct result_way *own = &ways[result->way_count++];
        *own = (struct result_way){
            result->estimates[learning_estimates_of(learning, aim, &count)].name, way->share,
            sqrt(array_dot(d, way->z, way->z)), .count = 0};
        if (!describe_point(cube, machine, way->z, own, arena, error))
            return false;
    }
    return machine != NULL;
}
