/* In warm-up, each chain records its latest points and their gradients in a ring. Successive points
 * make secant pairs, which give the metric and the mass around each chain. */
#include "method/chain/hamiltonian/state.h"

#include "base/whole.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>

void hamiltonian_record(struct chain_work *work, const struct chain_move *move)
{
    const struct hamiltonian *self = move->state;
    const struct hamiltonian_work *own = work->own[move->index];
    size_t count = self->force->width * work->group.n;
    size_t turn = (size_t)hamiltonian_sums(&work->group, move)[SUM_RECORDED]++;
    struct recorded_point slot =
        hamiltonian_slot(&work->group, self->force->width, turn % self->slots);
    array_affine(count, own->current.q, 0, 1, slot.q);
    array_affine(count, own->current.gradient, 0, 1, slot.gradient);
    array_add(work->group.n, work->current, own->current.log_jacobian, slot.level);
}

/* Two points that followed each other. */
struct pair_source {
    struct recorded_point from, to;
    size_t n, lane;
    double size; /* its squares, in units of the scales */
};

/* Tiles that hamiltonian_find_log_masses takes. */
enum { MASS_TILES = 5 };

bool hamiltonian_make_room(struct hamiltonian *self, struct arena *arena, struct error *error)
{
    size_t width = self->force->width;
    size_t room =
        3 * width * self->most_pairs + whitening_fit_room(&self->whitening, self->most_pairs);
    self->sources = arena_reserve(arena, self->most_pairs, sizeof *self->sources, error);
    self->room = arena_reserve(arena, whole_max(room, MASS_TILES * width * CHAIN_MOST_LANES),
                               sizeof(double), error);
    return self->sources && self->room;
}

static size_t count_pairs(const struct chain_move *move, const struct chain_group *group)
{
    size_t recorded = (size_t)hamiltonian_sums(group, move)[SUM_RECORDED];
    size_t slots = ((const struct hamiltonian *)move->state)->slots;
    return recorded > 1 && slots > 1 ? whole_min(recorded, slots) - 1 : 0;
}

/* The latest point has age 0. */
static struct recorded_point point_of_age(const struct chain_move *move,
                                          const struct chain_group *group, size_t age)
{
    const struct hamiltonian *self = move->state;
    size_t recorded = (size_t)hamiltonian_sums(group, move)[SUM_RECORDED];
    return hamiltonian_slot(group, self->force->width, (recorded - 1 - age) % self->slots);
}

static void add_squares(size_t count, const double *x, double *sums)
{
    for (size_t at = 0; at < count; at++)
        sums[at] += x[at] * x[at];
}

/* Each whitened axis has the variance |s| / |y|, as in the fit of the metric. */
static void find_group_masses(const struct chain_move *move, const struct chain_group *group,
                              double *log_masses)
{
    const struct hamiltonian *self = move->state;
    size_t n = group->n;
    size_t count = self->force->width * n;
    size_t pairs = count_pairs(move, group);
    double *steps = self->room;
    double *falls = steps + count;
    double *change = falls + count;
    double *whitened = change + count;
    array_fill(2 * count, 0, steps);
    array_fill(n, pairs > 0 ? 0 : -INFINITY, log_masses);
    for (size_t age = 0; age < pairs; age++) {
        struct recorded_point to = point_of_age(move, group, age);
        struct recorded_point from = point_of_age(move, group, age + 1);
        array_subtract(count, to.q, from.q, change);
        whitening_step_to_w(&self->whitening, n, change, whitened, whitened + count);
        add_squares(count, whitened, steps);
        array_subtract(count, to.gradient, from.gradient, change);
        whitening_gradient_to_w(&self->whitening, n, change, whitened, whitened + count);
        add_squares(count, whitened, falls);
        for (size_t i = 0; i < n; i++)
            log_masses[i] += to.level[i] / (double)pairs;
    }
    for (size_t at = 0; at < count; at++)
        steps[at] = isnormal(steps[at] / falls[at]) ? steps[at] / falls[at] : 1;
    array_log(count, steps, steps);
    for (size_t at = 0; at < count; at++)
        log_masses[at % n] += steps[at] / 4;
}

void hamiltonian_find_log_masses(const struct chain_move *move, const struct chain_groups *groups,
                                 double *log_masses)
{
    const struct hamiltonian *self = move->state;
    EACH_GROUP (group, groups) {
        if (self->stage == HAMILTONIAN_UNSCALED)
            array_affine(group->n, hamiltonian_slot(group, self->force->width, 0).level, 0, 1,
                         log_masses);
        else
            find_group_masses(move, group, log_masses);
        log_masses += group->n;
    }
}

/* 0 if the chain did not move, and NaN if it had no gradient. */
static double size_of(const struct whitening *whitening, struct pair_source pair)
{
    double steps = 0;
    double falls = 0;
    for (size_t j = 0, at = pair.lane; j < whitening->width; j++, at += pair.n) {
        double scale = whitening->scales[j];
        double step = scale > 0 ? (pair.to.q[at] - pair.from.q[at]) / scale : 0;
        double fall = (pair.to.gradient[at] - pair.from.gradient[at]) * scale;
        steps += step * step;
        falls += fall * fall;
    }
    return steps > 1e-20 ? steps + falls : 0;
}

static size_t list_pairs(const struct chain_move *move, const struct chain_groups *groups)
{
    const struct hamiltonian *self = move->state;
    size_t count = 0;
    for (size_t age = 0; age < count_pairs(move, groups->items); age++)
        EACH_GROUP (group, groups)
            for (size_t i = 0; i < group->n && count < self->most_pairs; i++) {
                struct pair_source *pair = &self->sources[count];
                *pair = (struct pair_source){point_of_age(move, group, age + 1),
                                             point_of_age(move, group, age), group->n, .lane = i};
                pair->size = group->leading[i] != 0 ? size_of(&self->whitening, *pair) : 0;
                count += isnormal(pair->size) != 0;
            }
    return count;
}

/* One wild pair would decide the fit, so none counts for more than a few typical ones. That costs
 * a normal target nothing. */
void hamiltonian_fit_metric(const struct chain_move *move, const struct chain_groups *groups)
{
    struct hamiltonian *self = move->state;
    size_t n = list_pairs(move, groups);
    size_t count = self->force->width * n;
    struct secant_pairs pairs = {n, self->room, self->room + count, self->room + 2 * count};
    double log_typical = 0;
    for (size_t k = 0; k < n; k++)
        log_typical += math_log(self->sources[k].size) / (double)n;
    double most = 6 * math_exp(log_typical);
    for (size_t k = 0; k < n; k++) {
        struct pair_source pair = self->sources[k];
        double weight = sqrt(fmin(most / pair.size, 1));
        for (size_t to = k, at = pair.lane; to < count; to += n, at += pair.n) {
            pairs.steps[to] = weight * (pair.to.q[at] - pair.from.q[at]);
            pairs.falls[to] = weight * (pair.from.gradient[at] - pair.to.gradient[at]);
            pairs.points[to] = pair.to.q[at];
        }
    }
    whitening_fit(&self->whitening, pairs, self->room + 3 * count);
}
