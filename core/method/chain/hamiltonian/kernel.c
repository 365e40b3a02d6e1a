/* Hamiltonian Monte Carlo (Duane et al. 1987) of all the real joint variables, in the coordinates
 * of model/noncentred.h. The lanes of a tile make the same number of steps, each of its own size.
 *
 * A step of size e is a leapfrog with kicks of tan(e / 2) and a drift of sin e. That is the exact
 * flow of a standard normal, wherever its centre is. So where the metric fits, one step of a
 * quarter turn gives an independent draw in any dimension.
 *
 * A lane stops where its gradient is NaN or its momentum vast, and is rejected. The reverse
 * trajectory would stop there too, so the target is kept. Only its end need have a density. */
#include "method/chain/hamiltonian/state.h"

#include "base/tiles.h"
#include "base/whole.h"
#include "method/chain/hamiltonian/lane_kernels.h"
#include "method/chain/loop_kernels.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>
#include <string.h>

/* A trajectory has diverged once its kinetic energy is this far above the usual, as in Stan. */
#define DIVERGENCE 1000.0

/* A squared momentum that ends within this of the usual has met no steep gradient. If the density
 * has still fallen as far as in a divergence, it has a jump there. */
#define CALM 100.0

/* A first half kick that adds this much to the squared momentum is 20 times too long. A long
 * run may have this share of them, from the rare chain that enters a funnel deeply and leaves. */
#define PINNED 400.0
#define PINNED_SHARE 1e-4

/* Steps are shorter than the chain's size by a random factor, whose log is exponential with this
 * mean. One trajectory in 24 is careful: its steps are shorter by e^CAREFUL, and by that again each
 * time a coin says so, which lets it into the narrow parts of a target. */
#define SIZE_JITTER 0.15
#define CAREFUL 1.4
#define CAREFUL_SHARE (1.0 / 24)

/* Steps past the first vary by this share either way, so that no period is hit every time. */
#define STEPS_JITTER 0.7

/* The records of a chain are at most so many values, and give the metric so many pairs in all. */
enum { MOST_RECORDS = 1 << 14, FEWEST_SLOTS = 4, FEWEST_PAIRS = 256, MOST_PAIRS = 1024 };

/* Up to this width the metric may be dense, and past it may have so many directions. It may have
 * more where the gradient still costs more than they do. */
enum { MOST_DENSE = 128, USUAL_RANK = 16, MOST_RANK = 256 };

/* As in a pCN step, 25 products take the time of an elementary function. */
#define PRODUCT_WORK (1.0 / 25)

static bool plan(struct chain_move *move, const struct chain_plan *whole, struct error *error)
{
    const struct model *model = whole->density->model;
    size_t width = whole->density->joint_width;
    size_t chains = model->experiment->chains > 0 ? model->experiment->chains : CHAIN_FEW;
    size_t pairs = whole_min(whole_max(8 * width, FEWEST_PAIRS), MOST_PAIRS);
    size_t slots = whole_max(whole_min(pairs / chains + 1, MOST_RECORDS / width), FEWEST_SLOTS);
    struct hamiltonian self = {
        .slots = slots,
        .sites = {ARENA_NEW(model->arena, double, width, error),
                  ARENA_NEW(model->arena, double, width, error)},
        .most_pairs = whole_min(pairs, whole_max(chains, CHAIN_FEW) * slots),
    };
    move->columns = 1;
    move->sums = SUM_COUNT + JUMP_SUMS * width;
    move->records = slots * (2 * width + 1) + SITE_RECORDS * width;
    move->state = arena_copy(model->arena, &self, 1, sizeof self, error);
    return self.sites.precisions && self.sites.pulls && move->state;
}

static bool check(const struct chain_move *move, struct chain_starts starts, struct error *error)
{
    struct hamiltonian *self = move->state;
    struct arena *arena = starts.density->density->model->arena;
    if (!(self->force = force_new(starts.density, starts.x, error)))
        return false;
    size_t width = self->force->width;
    double afforded = self->force->work / (4 * PRODUCT_WORK * (double)width);
    size_t rank = width <= MOST_DENSE ? width : (size_t)fmin(fmax(afforded, USUAL_RANK), MOST_RANK);
    return whitening_start(&self->whitening, width, whole_min(rank, width), arena, error) &&
           hamiltonian_make_room(self, arena, error);
}

/* Reverse mode costs a few times the density. Differences cost more, and then a walk of each value
 * in turn would go as far. */
bool hamiltonian_pays(const struct chain_move *move)
{
    const struct model_force *force = ((const struct hamiltonian *)move->state)->force;
    return force->work < (8 + (double)force->moved / 2) * move->blanket->work;
}

static double work_of(const struct chain_move *move)
{
    const struct hamiltonian *self = move->state;
    double width = (double)self->force->width;
    double step = self->force->work + width * (1 + 4 * PRODUCT_WORK * (double)self->whitening.rank);
    return move->blanket->work + CHAIN_TRIAL_WORK + CHAIN_VALUE_WORK * width + self->steps * step;
}

static void *start(const struct chain_move *move, size_t capacity, struct arena *arena,
                   struct error *error)
{
    const struct hamiltonian *self = move->state;
    struct hamiltonian_work *own = ARENA_NEW(arena, struct hamiltonian_work, 1, error);
    if (!own || !(own->force = force_start(self->force, capacity, arena, error)))
        return NULL;
    double **tiles[] = {&own->current.q, &own->current.gradient,  &own->proposed.q, &own->momentum,
                        &own->slopes,    &own->proposed.gradient, &own->tile,       &own->spare,
                        &own->room};
    return tiles_new(COUNT_OF(tiles), tiles, self->force->width * capacity, arena, error) ? own
                                                                                          : NULL;
}

static bool find_values(const struct chain_work *work, struct hamiltonian_work *own,
                        struct phase_point *point, double *u, double *x, struct error *error)
{
    if (!force_to_u(own->force, point->q, u, own->slopes, point->log_jacobian, error))
        return false;
    transform_constrain(work->plan->density->transforms, chain_joint_columns(work), u, x,
                        point->log_jacobian);
    return true;
}

bool hamiltonian_place(struct chain_work *work, struct hamiltonian_work *own,
                       struct phase_point *point, struct error *error)
{
    return find_values(work, own, point, work->group.u, work->group.x, error);
}

struct hamiltonian_work *hamiltonian_locate(struct chain_work *work, const struct chain_move *move,
                                            struct error *error)
{
    const struct hamiltonian *self = move->state;
    struct hamiltonian_work *own = work->own[move->index];
    if (work->last_trial == move)
        return own;
    force_set(own->force, work->group.n, work->group.x, self->sites);
    if (!force_from_u(own->force, work->group.u, own->current.q, error) ||
        !find_values(work, own, &own->current, own->tile, own->spare, error))
        return NULL;
    const double *gradient = force_gradient(own->force, own->current.q, error);
    if (!gradient)
        return NULL;
    memcpy(own->current.gradient, gradient, self->force->width * work->group.n * sizeof *gradient);
    work->last_trial = move;
    return own;
}

/* The lengths must not depend on where the chains are, or the move would not be reversible. */
static void choose_lengths(const struct chain_work *work, const struct chain_move *move,
                           struct trajectories *made)
{
    const struct hamiltonian *self = move->state;
    size_t n = work->group.n;
    double shares[CHAIN_MOST_LANES + 2];
    rng_uniform(work->stream, n + 2, shares);
    double further = (self->steps - 1) * (1 + STEPS_JITTER * (2 * shares[n] - 1));
    made->steps = 1 + (size_t)(further + shares[n + 1]);
    rng_exponential(work->stream, n, made->sizes);
    for (size_t i = 0; i < n; i++) {
        made->careful[i] = shares[i] < CAREFUL_SHARE;
        made->sizes[i] *= -SIZE_JITTER;
        for (int coins = 0; made->careful[i] && ldexp(shares[i], coins) < CAREFUL_SHARE; coins++)
            made->sizes[i] -= CAREFUL;
    }
    array_exp(n, made->sizes, made->sizes);
    array_multiply(n, made->sizes, chain_columns_of(&work->group, move), made->sizes);
}

/* The lengths of each lane's parts of a step, which are 0 once it has stopped. */
struct leapfrog {
    size_t n, running, pinned;
    double half_kicks[CHAIN_MOST_LANES], kicks[CHAIN_MOST_LANES], drifts[CHAIN_MOST_LANES];
    double squares[CHAIN_MOST_LANES]; /* of the momentum */
};

static void start_leapfrog(struct leapfrog *steps, size_t n, const double *sizes)
{
    steps->n = steps->running = n;
    array_affine(n, sizes, 0, 0.5, steps->half_kicks);
    array_tan(n, steps->half_kicks, steps->half_kicks);
    for (size_t i = 0; i < n; i++) {
        steps->kicks[i] = 2 * steps->half_kicks[i];
        steps->drifts[i] = steps->kicks[i] / (1 + steps->half_kicks[i] * steps->half_kicks[i]);
    }
}

static void kick(const struct hamiltonian *self, struct hamiltonian_work *own,
                 const double *gradient, const double *lengths, struct leapfrog *steps)
{
    size_t n = steps->n;
    size_t width = self->force->width;
    whitening_gradient_to_w(&self->whitening, n, gradient, own->tile, own->room);
    SIMD_PICK(hamiltonian_loops)
        ->advance(n, width, lengths, own->tile, own->momentum, steps->squares);
    double most = 2 * (DIVERGENCE + 2 * (double)width);
    for (size_t i = 0; (i += array_find_outside(n - i, steps->squares + i, 0, most)) < n; i++) {
        steps->running -= steps->drifts[i] != 0;
        steps->half_kicks[i] = steps->kicks[i] = steps->drifts[i] = 0;
    }
}

/* Leaves the end in `proposed`, and adds the kinetic energy that was lost to `log_ratio`. */
static bool integrate(struct chain_work *work, const struct hamiltonian *self,
                      struct hamiltonian_work *own, size_t count, struct leapfrog *steps,
                      struct error *error)
{
    const struct hamiltonian_loops *loops = SIMD_PICK(hamiltonian_loops);
    size_t n = steps->n;
    size_t width = self->force->width;
    double unused[CHAIN_MOST_LANES] = {0};
    rng_normal(work->stream, width * n, own->momentum);
    loops->advance(n, width, unused, own->momentum, own->momentum, work->log_ratio);
    memcpy(own->proposed.q, own->current.q, width * n * sizeof(double));
    const double *gradient = own->current.gradient;
    kick(self, own, gradient, steps->half_kicks, steps);
    steps->pinned = 0;
    for (size_t i = 0; i < n; i++)
        steps->pinned += steps->squares[i] > PINNED + 2 * (double)width;
    for (size_t step = 1; step <= count && steps->running > 0; step++) {
        whitening_step_to_q(&self->whitening, n, own->momentum, own->tile, own->room);
        loops->advance(n, width, steps->drifts, own->tile, own->proposed.q, unused);
        if (!(gradient = force_gradient(own->force, own->proposed.q, error)))
            return false;
        kick(self, own, gradient, step < count ? steps->kicks : steps->half_kicks, steps);
    }
    memcpy(own->proposed.gradient, gradient, width * n * sizeof *gradient);
    for (size_t i = 0; i < n; i++)
        work->log_ratio[i] = (work->log_ratio[i] - steps->squares[i]) / 2;
    return true;
}

/* A lane that met NaN has stopped there, so that the loss can be explained as any other is. */
static bool judge(struct chain_work *work, const struct chain_move *move,
                  const struct leapfrog *steps, struct trajectories *made, struct error *error)
{
    struct hamiltonian_work *own = work->own[move->index];
    double *ratio = work->log_ratio;
    double calm = CALM + 2 * (double)work->plan->density->joint_width;
    for (size_t i = 0; i < steps->n; i++) {
        if (steps->drifts[i] == 0)
            ratio[i] = isnan(steps->squares[i]) ? 0 : -INFINITY;
        ratio[i] += own->proposed.log_jacobian[i] - own->current.log_jacobian[i];
    }
    if (!chain_evaluate_trial(work, move, chain_joint_columns(work), error))
        return false;
    for (size_t i = 0; i < steps->n; i++) {
        bool stopped = steps->drifts[i] == 0;
        bool outside = isfinite(ratio[i]) && !isfinite(work->proposed[i]);
        ratio[i] = stopped ? -INFINITY : ratio[i];
        double log_odds = work->proposed[i] - work->current[i] + ratio[i];
        made->walled[i] = outside || (log_odds < -DIVERGENCE && steps->squares[i] < calm);
        made->diverged[i] = !made->walled[i] && !(log_odds > -DIVERGENCE) &&
                            (stopped || isfinite(own->proposed.log_jacobian[i]));
        made->chances[i] = log_odds < INFINITY ? fmin(log_odds, 0) : -INFINITY;
    }
    array_exp(steps->n, made->chances, made->chances);
    return true;
}

static void count(const struct chain_group *group, const struct chain_move *move,
                  const struct trajectories *made)
{
    double *sums = hamiltonian_sums(group, move);
    sums[SUM_STEPS] += (double)(made->steps * group->n);
    for (size_t i = 0; i < group->n; i++) {
        sums[SUM_DIVERGED] += made->diverged[i];
        sums[SUM_CAREFUL] += made->careful[i];
        sums[SUM_CAREFUL_DIVERGED] += made->careful[i] && made->diverged[i];
    }
}

static void keep_accepted(const struct chain_work *work, struct hamiltonian_work *own)
{
    const struct chain_loops *loops = SIMD_PICK(chain_loops);
    struct coordinates joint = chain_joint_columns(work);
    loops->restore(joint, work->flags, own->current.q, own->proposed.q);
    loops->restore(joint, work->flags, own->current.gradient, own->proposed.gradient);
    loops->restore((struct coordinates){joint.n, 0, 1, false}, work->flags,
                   own->current.log_jacobian, own->proposed.log_jacobian);
    struct phase_point old = own->current;
    own->current = own->proposed;
    own->proposed = old;
}

static bool follow_trajectory(struct chain_work *work, const struct chain_move *move,
                              struct hamiltonian_work *own, struct error *error)
{
    const struct hamiltonian *self = move->state;
    struct coordinates joint = chain_joint_columns(work);
    struct trajectories made = {0};
    struct leapfrog steps;
    choose_lengths(work, move, &made);
    start_leapfrog(&steps, joint.n, made.sizes);
    if (!chain_begin_trial(work, move, joint, error) ||
        !integrate(work, self, own, made.steps, &steps, error) ||
        !hamiltonian_place(work, own, &own->proposed, error) ||
        !judge(work, move, &steps, &made, error))
        return false;
    count(&work->group, move, &made);
    hamiltonian_sums(&work->group, move)[SUM_PINNED] += (double)steps.pinned;
    if (self->stage != HAMILTONIAN_FROZEN)
        hamiltonian_learn_from(work, move, &made);
    chain_end_trial(work, move, joint);
    keep_accepted(work, own);
    if (self->stage != HAMILTONIAN_FROZEN)
        hamiltonian_record(work, move);
    return true;
}

static bool transition(struct chain_work *work, const struct chain_move *move, size_t part,
                       struct error *error)
{
    (void)part;
    const struct hamiltonian *self = move->state;
    struct hamiltonian_work *own = hamiltonian_locate(work, move, error);
    bool probes = self->force->sited > 0 && self->stage <= HAMILTONIAN_CLIMBING;
    return own &&
           (self->stage == HAMILTONIAN_UNSCALED || follow_trajectory(work, move, own, error)) &&
           (!probes || hamiltonian_probe_sites(work, move, error));
}

static bool ascend(struct chain_work *work, const struct chain_move *move, struct error *error)
{
    return hamiltonian_climb(work, move, error) && hamiltonian_leave_slopes(work, move, error);
}

/* Careful trajectories diverge where the target is narrower than any step that is tried with much
 * frequency. About as much mass may then be missed as is seen there, which matters once it passes
 * the errors. Fewer than three can be chance. A chain that stays in such a place shows that it may
 * hold any mass, however seldom it is entered.
 *
 * An integer may switch the scales, as an indicator does. Its own moves then reach the narrow part,
 * and method/chain/stuck judges those. */
static bool misses_narrow_part(const struct hamiltonian *self, const double *sums,
                               double trajectories)
{
    enum { FEWEST_CAREFUL = 3, FEWEST_PINNED = 8 };
    double careful = sums[SUM_CAREFUL_DIVERGED];
    bool often = careful >= FEWEST_CAREFUL && careful * sqrt(trajectories) > sums[SUM_CAREFUL];
    bool stays =
        sums[SUM_PINNED] >= FEWEST_PINNED && sums[SUM_PINNED] > PINNED_SHARE * trajectories;
    return self->force->moved == self->force->width && (often || stays);
}

struct hamiltonian_report hamiltonian_report(const struct chain_move *move,
                                             const struct chain_groups *groups)
{
    const struct hamiltonian *self = move->state;
    double sums[SUM_COUNT] = {0};
    double trajectories = 0;
    EACH_GROUP (group, groups) {
        array_add(SUM_COUNT, sums, hamiltonian_sums(group, move), sums);
        trajectories += group->tried[move->index];
    }
    size_t rank = self->whitening.rank;
    return (struct hamiltonian_report){
        .metric = rank == 0                       ? "diagonal"
                  : 2 * rank < self->force->moved ? "low rank"
                                                  : "dense",
        .trajectories = trajectories,
        .steps = sums[SUM_STEPS] / trajectories,
        .diverged = sums[SUM_DIVERGED],
        .divergences_matter = misses_narrow_part(self, sums, trajectories),
    };
}

static void archive(const struct chain_move *move, const struct chain_groups *groups,
                    struct archive *archive)
{
    struct hamiltonian *self = move->state;
    size_t stage = self->stage;
    archive_count(archive, &stage, HAMILTONIAN_FROZEN);
    ARCHIVE(archive, &self->time, 1);
    ARCHIVE(archive, &self->steps, 1);
    ARCHIVE(archive, self->sites.precisions, self->force->width);
    ARCHIVE(archive, self->sites.pulls, self->force->width);
    whitening_archive(&self->whitening, archive);
    chain_archive_columns(move, groups, archive);
    EACH_GROUP (group, groups) {
        if (stage != HAMILTONIAN_FROZEN)
            ARCHIVE(archive, group->records, move->records * group->n);
        double recorded = hamiltonian_sums(group, move)[SUM_RECORDED];
        archive->failed |= !(recorded >= 0 && recorded <= (double)UINT32_MAX);
    }
    if (!archive->loading)
        return;
    self->stage = (enum hamiltonian_stage)stage;
    archive->failed |= !(self->steps >= 1 && self->steps <= HAMILTONIAN_MOST_STEPS);
}

const struct chain_kernel chain_hamiltonian = {
    .name = "hamiltonian",
    .version = 1,
    .plan = plan,
    .check = check,
    .work = work_of,
    .start = start,
    .transition = transition,
    .adapt = hamiltonian_adapt,
    .ascend = ascend,
    .find_log_masses = hamiltonian_find_log_masses,
    .archive = archive,
};
