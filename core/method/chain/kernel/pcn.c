/* Moves of all the joint variables at once, in the coordinates w that the metric whitens. Their
 * proposals leave a multivariate t law unchanged, so the test for acceptance weighs only how the
 * target differs from that law.
 *
 * The preconditioned Crank-Nicolson step (Cotter et al. 2013; for the t law, Kamatani 2018) is
 *
 *     w' = sqrt(1 - beta^2) w + beta sqrt((df + |w|^2) / chi^2(df + d)) z.
 *
 * For a small beta it is a random walk, and at beta = 1 it forgets all but its distance from the
 * mean. The independence proposal forgets that too, and has far heavier tails: it frees a chain
 * from a mode of negligible mass. It borrows the metric of the pCN move that follows it. */
#include "method/chain/loop_kernels.h"
#include "method/chain/metric.h"
#include "method/chain/scale.h"
#include "simd/array.h"
#include "simd/math.h"

#include <string.h>

/* beta is a uniform share of a chain's scale, up to 1, so even the largest scale leaves one step in
 * sixteen shorter than that. The acceptance lies between the optima of a random walk in many
 * dimensions and in one, 0.23 and 0.44 (Roberts and Rosenthal 2001). */
static const struct chain_scaling scaling = {.target_acceptance = 0.3, .largest_scale = 16};

/* Degrees of freedom. Those of pCN give tails heavier than a normal's at little loss on a normal
 * target; it takes one more where that makes df + d even, so that chi^2 is a sum of exponentials.
 */
enum { PCN_FREEDOM = 8, INDEPENDENCE_FREEDOM = 2 };

/* The independence proposal only frees stuck chains, and seldom succeeds where pCN does well. */
#define INDEPENDENCE_RATE (1.0 / 16)

/* Of a tile of chains. */
struct whitened {
    double *w;
    double squares[CHAIN_MOST_LANES];      /* |w|^2 */
    double log_jacobian[CHAIN_MOST_LANES]; /* of x by u */
};

struct pcn_work {
    struct whitened current, proposed;
};

/* The proposal w' = keep w + stretch z, and the t law that it leaves unchanged. */
struct blend {
    double keep[CHAIN_MOST_LANES], stretch[CHAIN_MOST_LANES];
    double freedom;
};

struct chain_metric *chain_pcn_metric(const struct chain_move *move)
{
    return move->state;
}

/* Its values are transformed one way only, and its trial draws a chi^2 too. The triangle's sums
 * stay in registers, where 25 products take the time of one elementary function. */
static double work_of(const struct chain_move *move, const struct chain_plan *whole)
{
    double dense = (double)whole->dense_width;
    return move->blanket->work + 2 * CHAIN_TRIAL_WORK +
           CHAIN_VALUE_WORK / 2 * (double)whole->density->joint_width + dense * dense / 2 / 25;
}

static bool plan_pcn(struct chain_move *move, const struct chain_plan *whole, struct error *error)
{
    const struct model_density *density = whole->density;
    move->state =
        chain_metric_new(density->joint_width, whole->dense_width, density->model->arena, error);
    move->columns = 1;
    move->sums = chain_moment_count(density->joint_width, whole->dense_width);
    move->work = work_of(move, whole);
    return move->state != NULL;
}

static bool plan_independence(struct chain_move *move, const struct chain_plan *whole,
                              struct error *error)
{
    (void)error;
    move->most_rate = INDEPENDENCE_RATE;
    move->work = work_of(move, whole);
    return true;
}

static void *start(const struct chain_move *move, size_t capacity, struct arena *arena,
                   struct error *error)
{
    size_t width = chain_pcn_metric(move)->width;
    struct pcn_work *own = ARENA_NEW(arena, struct pcn_work, 1, error);
    if (!own)
        return NULL;
    own->current.w = ARENA_NEW(arena, double, (width * capacity), error);
    own->proposed.w = ARENA_NEW(arena, double, (width + PCN_FREEDOM) * capacity, error);
    return own->current.w && own->proposed.w ? own : NULL;
}

/* The last joint move left its coordinates behind, unless another move has been tried since. */
static struct pcn_work *whiten(struct chain_work *work, const struct chain_move *pcn)
{
    struct pcn_work *own = work->own[pcn->index];
    if (work->last_trial == pcn || (work->last_trial && work->last_trial + 1 == pcn))
        return own;
    struct whitened *current = &own->current;
    struct coordinates joint = chain_joint_columns(work);
    size_t n = joint.n;
    chain_metric_whiten(chain_pcn_metric(pcn), n, work->group.u, current->w);
    array_multiply(joint.count * n, current->w, current->w, work->noise);
    array_fill(n, 0, current->squares);
    density_add_terms(n, joint.count, NULL, work->noise, current->squares);
    array_fill(n, 0, current->log_jacobian);
    transform_constrain(work->plan->density->transforms, joint, work->group.u, work->noise,
                        current->log_jacobian);
    return own;
}

/* The ratio of the Jacobians, over that of the t law. */
static void find_ratio(struct chain_work *work, const struct pcn_work *own, double freedom)
{
    size_t n = work->group.n;
    double *ratio = work->log_ratio;
    for (size_t i = 0; i < n; i++)
        ratio[i] = (freedom + own->proposed.squares[i]) / (freedom + own->current.squares[i]);
    array_log(n, ratio, ratio);
    array_affine(n, ratio, 0, (freedom + (double)work->plan->density->joint_width) / 2, ratio);
    array_add(n, ratio, own->proposed.log_jacobian, ratio);
    array_subtract(n, ratio, own->current.log_jacobian, ratio);
}

static void keep_accepted(const struct chain_work *work, size_t count, double *proposed,
                          double *current)
{
    struct coordinates columns = {work->group.n, 0, count, false};
    SIMD_PICK(chain_loops)->restore(columns, work->flags, current, proposed);
    memcpy(current, proposed, count * columns.n * sizeof *current);
}

static bool try_blend(struct chain_work *work, const struct chain_move *move,
                      const struct chain_move *pcn, const struct blend *blend, struct error *error)
{
    struct pcn_work *own = work->own[pcn->index];
    struct whitened *proposed = &own->proposed;
    struct coordinates joint = chain_joint_columns(work);
    size_t n = joint.n;
    if (!chain_begin_trial(work, move, joint, error))
        return false;
    rng_normal(work->stream, joint.count * n, proposed->w);
    SIMD_PICK(chain_loops)
        ->blend(n, joint.count, blend->keep, blend->stretch, own->current.w, proposed->w,
                proposed->squares);
    chain_metric_colour(chain_pcn_metric(pcn), n, proposed->w, work->group.u);

    const double *const *outputs = density_run(work->density, work->plan->joint->unconstrained,
                                               chain_position(work, true), error);
    if (!outputs)
        return false;
    memcpy(work->group.x, outputs[DENSITY_JOINT_X], joint.count * n * sizeof(double));
    memcpy(proposed->log_jacobian, outputs[DENSITY_JOINT_LOG_JACOBIAN], n * sizeof(double));
    memcpy(work->proposed, outputs[DENSITY_JOINT_LOG_DENSITY], n * sizeof(double));
    find_ratio(work, own, blend->freedom);
    chain_note_losses(work, joint, NULL);
    chain_end_trial(work, move, joint);

    keep_accepted(work, joint.count, proposed->w, own->current.w);
    keep_accepted(work, 1, proposed->squares, own->current.squares);
    keep_accepted(work, 1, proposed->log_jacobian, own->current.log_jacobian);
    return true;
}

static void add_moments(struct chain_work *work, const struct chain_move *move, const double *w)
{
    const struct chain_metric *metric = chain_pcn_metric(move);
    size_t n = work->group.n;
    for (size_t j = 0; j < metric->width; j++)
        array_multiply(n, w + j * n, work->group.leading, work->noise + j * n);
    chain_metric_add_moments(metric, n, work->noise, work->group.move_sums + move->first_sum);
}

static bool step_pcn(struct chain_work *work, const struct chain_move *move, size_t part,
                     struct error *error)
{
    (void)part;
    struct pcn_work *own = whiten(work, move);
    size_t n = work->group.n;
    size_t width = work->plan->density->joint_width;
    size_t freedom = PCN_FREEDOM + width % 2;
    size_t exponentials = (freedom + width) / 2;

    struct blend blend;
    double *half_chi_squared = blend.stretch;
    rng_exponential(work->stream, exponentials * n, own->proposed.w);
    array_fill(n, 0, half_chi_squared);
    density_add_terms(n, exponentials, NULL, own->proposed.w, half_chi_squared);

    double *scales = chain_columns_of(&work->group, move);
    double *shares = blend.keep;
    rng_uniform(work->stream, n, shares);
    blend.freedom = (double)freedom;
    for (size_t i = 0; i < n; i++) {
        double beta = scales[i] * shares[i] < 1 ? scales[i] * shares[i] : 1;
        blend.keep[i] = 1 - beta * beta;
        blend.stretch[i] =
            beta * beta * (blend.freedom + own->current.squares[i]) / (2 * half_chi_squared[i]);
    }
    array_sqrt(n, blend.keep, blend.keep);
    array_sqrt(n, blend.stretch, blend.stretch);
    if (!try_blend(work, move, move, &blend, error))
        return false;
    chain_scale_update(work, scaling, n, scales);
    if (work->tuning->gain > 0)
        add_moments(work, move, own->current.w);
    return true;
}

/* With two degrees of freedom, df / chi^2 is one over an exponential. */
static bool step_independently(struct chain_work *work, const struct chain_move *move, size_t part,
                               struct error *error)
{
    (void)part;
    const struct chain_move *pcn = move + 1;
    size_t n = work->group.n;
    struct blend blend = {.freedom = INDEPENDENCE_FREEDOM};
    whiten(work, pcn);
    rng_exponential(work->stream, n, blend.stretch);
    for (size_t i = 0; i < n; i++)
        blend.stretch[i] = 1 / blend.stretch[i];
    array_sqrt(n, blend.stretch, blend.stretch);
    return try_blend(work, move, pcn, &blend, error);
}

static void adapt(const struct chain_move *move, const struct chain_window *window)
{
    struct chain_metric *metric = chain_pcn_metric(move);
    const struct chain_groups *groups = window->groups;
    chain_scale_adapt(move, window, &(double){1});
    double tried = 0;
    EACH_GROUP (group, groups)
        tried += group->tried[move->index];
    double made = move->rate < 1 ? tried / (double)groups->chains / window->length : 1;
    if (window->first || made == 0) {
        chain_metric_set(metric, window->tuning->centres, window->tuning->spreads);
        return;
    }
    double *moments = groups->items->move_sums + move->first_sum;
    for (size_t i = 1; i < groups->count; i++)
        array_add(move->sums, moments, groups->items[i].move_sums + move->first_sum, moments);
    chain_metric_learn(metric, moments, made * window->draws,
                       fmin(window->effective_draws, window->effective_draws * made * 4));
}

static void archive(const struct chain_move *move, const struct chain_groups *groups,
                    struct archive *archive)
{
    chain_metric_archive(chain_pcn_metric(move), archive);
    chain_archive_columns(move, groups, archive);
}

const struct chain_kernel chain_pcn = {
    .name = "pcn",
    .version = 1,
    .plan = plan_pcn,
    .start = start,
    .transition = step_pcn,
    .adapt = adapt,
    .archive = archive,
};

const struct chain_kernel chain_independence = {
    .name = "independence",
    .version = 1,
    .plan = plan_independence,
    .transition = step_independently,
};
