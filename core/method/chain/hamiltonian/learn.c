/* Tunes the trajectories. Each chain tunes its own step size as it goes. Between windows, the
 * leading chains' records give the metric, and their jumps the time of a trajectory. The last
 * window changes no metric, so the sizes that it found still hold. */
#include "method/chain/hamiltonian/state.h"

#include "method/chain/scale.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>

/* Far above the 0.65 that is best for each gradient (Beskos et al. 2013). Each kept draw costs
 * something too, and at 0.8 chains stick in the tails of real posteriors often enough to be
 * flagged. */
#define TARGET_ACCEPTANCE 0.94

/* What a divergence counts for in place of an acceptance, once the climb is over. It keeps them to
 * a few in a hundred at most. */
#define DIVERGENCE_PENALTY (-3.0)

#define JUMP_OVER_ERROR 16.0

/* While chains climb, their metric may be far off, and short steps teach it as well as long ones.
 */
#define MOST_CLIMBING_STEPS 4.0

/* -- Within a window --------------------------------------------------------------------------- */

/* Adds the squares of each lane's whitened gradient, times `sign`. */
static void add_steepness(const struct chain_work *work, const struct chain_move *move,
                          const double *gradient, double sign, double *sums)
{
    const struct hamiltonian *self = move->state;
    struct hamiltonian_work *own = work->own[move->index];
    size_t n = work->group.n;
    whitening_gradient_to_w(&self->whitening, n, gradient, own->tile, own->room);
    for (const double *g = own->tile; g < own->tile + self->force->width * n; g += n)
        for (size_t i = 0; i < n; i++)
            sums[i] += sign * g[i] * g[i];
}

/* The chances that the steps alone would leave. A leapfrog's error in the energy is about its size
 * squared over 8, times the change in the squared gradient. A far greater loss is a jump in the
 * density, which no shorter step would mend. */
static void find_smooth_chances(const struct chain_work *work, const struct chain_move *move,
                                const struct trajectories *made, double *chances)
{
    const struct hamiltonian_work *own = work->own[move->index];
    size_t n = work->group.n;
    array_fill(n, 0, chances);
    add_steepness(work, move, own->proposed.gradient, 1, chances);
    add_steepness(work, move, own->current.gradient, -1, chances);
    for (size_t i = 0; i < n; i++)
        chances[i] = -JUMP_OVER_ERROR * fabs(chances[i]) * made->sizes[i] * made->sizes[i] / 8;
    array_exp(n, chances, chances);
    for (size_t i = 0; i < n; i++)
        chances[i] = made->diverged[i] || made->walled[i] ? 0 : fmax(chances[i], made->chances[i]);
}

/* A shorter step does not keep a chain from a wall. */
static void tune_sizes(const struct chain_work *work, const struct chain_move *move,
                       const struct trajectories *made, const double *smooth_chances)
{
    const struct hamiltonian *self = move->state;
    bool climbing = self->stage == HAMILTONIAN_CLIMBING;
    double gain = climbing ? work->tuning->gain : work->tuning->gain / 3;
    double *sizes = chain_columns_of(&work->group, move);
    double factors[CHAIN_MOST_LANES];
    for (size_t i = 0; i < work->group.n; i++) {
        double chance = made->diverged[i] && !climbing ? DIVERGENCE_PENALTY : smooth_chances[i];
        factors[i] = made->walled[i] && !climbing ? 0 : gain * (chance - TARGET_ACCEPTANCE);
    }
    array_exp(work->group.n, factors, factors);
    for (size_t i = 0; i < work->group.n; i++)
        sizes[i] = fmin(sizes[i] * factors[i], fmin(self->time, HAMILTONIAN_TURN));
}

static void add_jumps(const struct chain_work *work, const struct chain_move *move,
                      const struct trajectories *made, const double *smooth_chances)
{
    const struct hamiltonian *self = move->state;
    const struct chain_group *group = &work->group;
    struct hamiltonian_work *own = work->own[move->index];
    size_t n = group->n;
    double *sums = hamiltonian_sums(group, move);
    double *velocities = own->tile;
    whitening_step_to_q(&self->whitening, n, own->momentum, velocities, own->room);
    for (size_t i = 0; i < n; i++) {
        double time = (double)made->steps * made->sizes[i];
        double chance = group->leading[i] * made->chances[i];
        sums[SUM_LED] += group->leading[i];
        sums[SUM_TIME] +=
            group->leading[i] * (double)made->steps * chain_columns_of(group, move)[i];
        sums[SUM_WALLS] +=
            group->leading[i] * (made->walled[i] + smooth_chances[i] - made->chances[i]);
        for (size_t j = 0; j < self->force->width && chance > 0; j++) {
            double *column = sums + SUM_COUNT + JUMP_SUMS * j;
            double jump = own->proposed.q[j * n + i] - own->current.q[j * n + i];
            column[JUMP_SQUARES] += chance * jump * jump;
            column[JUMP_GAINS] += chance * jump * 2 * time * velocities[j * n + i];
        }
    }
}

void hamiltonian_learn_from(struct chain_work *work, const struct chain_move *move,
                            const struct trajectories *made)
{
    double smooth_chances[CHAIN_MOST_LANES];
    find_smooth_chances(work, move, made, smooth_chances);
    if (((const struct hamiltonian *)move->state)->stage == HAMILTONIAN_SETTLING)
        add_jumps(work, move, made, smooth_chances);
    tune_sizes(work, move, made, smooth_chances);
}

/* -- Between windows --------------------------------------------------------------------------- */

static void scale_by_starts(struct hamiltonian *self, const struct chain_window *window)
{
    const struct model_force *force = self->force;
    for (size_t j = 0; j < force->width; j++)
        self->whitening.scales[j] =
            force->columns[j] == FORCE_HELD ? 0 : window->tuning->spreads[j];
    for (size_t i = 0; i < force->mapped.count; i++)
        array_fill(force->mapped.items[i]->width, 1,
                   self->whitening.scales + force->mapped.items[i]->first);
}

static void scale_by_ascents(struct hamiltonian *self, const struct chain_groups *groups)
{
    for (size_t j = 0; j < self->force->width; j++) {
        double sum = 0;
        double chains = 0;
        EACH_GROUP (group, groups) {
            const double *logs = hamiltonian_slot(group, self->force->width, 0).gradient;
            sum += array_dot(group->n, logs + j * group->n, group->leading);
            chains += array_sum(group->n, group->leading);
        }
        self->whitening.scales[j] *= math_exp(sum / chains / 2);
    }
}

/* The time is set for the slowest column. Its squared jump j, in variances, makes a draw worth
 * j / (4 - j) independent ones. The end of each trajectory tells the power of the time with which j
 * grows, as in ChEES (Hoffman, Radul and Sountsov 2021), and walls take away the log of the chance
 * of missing them. The time grows while the worth grows faster than the cost, until the draws are
 * independent. Past that, means would gain at the expense of spreads. */
static double choose_time(const struct chain_move *move, const struct chain_window *window)
{
    const struct hamiltonian *self = move->state;
    double *sums = self->room;
    array_fill(move->sums, 0, sums);
    EACH_GROUP (group, window->groups)
        array_add(move->sums, sums, hamiltonian_sums(group, move), sums);
    const double *column = sums + SUM_COUNT + JUMP_SUMS * window->findings->slowest_column;
    double jump = window->findings->slowest[1] / move->rate;
    double power =
        column[JUMP_GAINS] / column[JUMP_SQUARES] + math_log1p(-sums[SUM_WALLS] / sums[SUM_LED]);
    double profit = power * 4 / (4 - fmin(jump, 2)) - self->steps / (self->steps + 1);
    double wanted = fmin(2.5 * chain_acceptance(window->groups, move), 2);
    double growth = math_exp(fmin(profit, math_log(wanted / jump) / 1.5));
    double time = sums[SUM_TIME] / sums[SUM_LED] * fmin(fmax(growth, 0.6), 3);
    return isnormal(time) ? time : self->time;
}

/* Sizes fall quickly and rise slowly. So during the climb, each new metric starts with at least
 * the size that would suit it if it were exact. */
static void set_lengths(const struct chain_move *move, const struct chain_window *window)
{
    struct hamiltonian *self = move->state;
    double size = chain_scale_of_leaders(move, window->groups, 0);
    bool climbed = self->stage >= HAMILTONIAN_SETTLING;
    double hoped = 1 / sqrt(sqrt((double)self->force->moved));
    size = fmin(climbed ? size : fmax(size, hoped), self->time);
    chain_scale_set(move, window->groups, 0, size);
    double most =
        window->climbing ? MOST_CLIMBING_STEPS : fmin((double)window->end, HAMILTONIAN_MOST_STEPS);
    self->steps = fmax(fmin(self->time / size, most), 1);
}

void hamiltonian_adapt(const struct chain_move *move, const struct chain_window *window)
{
    struct hamiltonian *self = move->state;
    if (window->first) {
        self->time = HAMILTONIAN_TURN;
        self->steps = 1;
        scale_by_starts(self, window);
        return;
    }
    if (self->stage == HAMILTONIAN_UNSCALED)
        scale_by_ascents(self, window->groups);
    else if (!window->last)
        hamiltonian_fit_metric(move, window->groups);
    if (self->stage == HAMILTONIAN_SETTLING)
        self->time = choose_time(move, window);
    else if (!window->last)
        hamiltonian_fit_sites(self, window->groups, window->draws * move->rate);
    set_lengths(move, window);
    self->stage = window->last       ? HAMILTONIAN_FROZEN
                  : window->climbing ? HAMILTONIAN_CLIMBING
                                     : HAMILTONIAN_SETTLING;
}
