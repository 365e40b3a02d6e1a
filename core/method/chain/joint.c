/* Moves of all the joint variables at once, which leave a multivariate t law with the metric's mean
 * and covariance unchanged; the test for acceptance then weighs only how the target differs from
 * it. The preconditioned Crank-Nicolson move (Cotter et al. 2013; for the t law, Kamatani 2018) is
 *     w' = sqrt(1 - b^2) w + b sqrt((df + |w|^2) / chi^2(df + d)) z.
 * For a small b it is a random walk, and at b = 1 it forgets all but its distance from the mean. */
#include "method/chain/move.h"

#include "method/chain/chain_kernels.h"
#include "simd/array.h"
#include "simd/math.h"

#include <string.h>

#define ACCEPTANCE 0.3

/* b is a uniform share of a chain's scale, up to 1; so even the longest leaves some short moves. */
#define LONGEST_SCALE 16.0

enum { LEAST_FREEDOM = 8, LEAP_FREEDOM = 2 };
enum { KEEP, STRETCH, SQUARES, LOG_JACOBIAN, HALF_CHI_SQUARED };

static double *spare(const struct chain_work *work, size_t column)
{
    return work->spare + column * work->state.n;
}

static struct chain_columns joint_columns(const struct chain_work *work)
{
    return (struct chain_columns){work->state.n, 0, work->plan->target->joint_width, false};
}

static void whiten(struct chain_work *work)
{
    struct chain_columns columns = joint_columns(work);
    size_t n = columns.n;
    chain_metric_whiten(&work->tuning->metric, n, work->state.u, work->white);
    array_multiply(columns.count * n, work->white, work->white, work->noise);
    array_fill(n, 0, work->white_squares);
    SIMD_PICK(chain_kernels)->add_rows(n, columns.count, NULL, work->noise, work->white_squares);
    array_fill(n, 0, work->log_jacobian);
    chain_constrain(work->plan->target->links, columns, work->state.u, work->noise,
                    work->log_jacobian);
    work->whitened = true;
}

/* The Jacobian's ratio, over that of the t law. */
static void find_ratio(struct chain_work *work, double freedom)
{
    size_t n = work->state.n;
    double *ratio = work->log_ratio;
    const double *squares = spare(work, SQUARES);
    for (size_t i = 0; i < n; i++)
        ratio[i] = (freedom + squares[i]) / (freedom + work->white_squares[i]);
    array_log(n, ratio, ratio);
    array_affine(n, ratio, 0, (freedom + (double)work->plan->target->joint_width) / 2, ratio);
    array_add(n, ratio, spare(work, LOG_JACOBIAN), ratio);
    array_subtract(n, ratio, work->log_jacobian, ratio);
}

static void keep_accepted(const struct chain_work *work, size_t count, double *proposed,
                          double *current)
{
    struct chain_columns columns = {work->state.n, 0, count, false};
    SIMD_PICK(chain_kernels)->restore(columns, work->flags, current, proposed);
    memcpy(current, proposed, count * columns.n * sizeof *current);
}

/* Tries w' = KEEP w + STRETCH z. */
static void try_blend(struct chain_work *work, const struct chain_move *move, double freedom)
{
    struct chain_columns columns = joint_columns(work);
    size_t n = columns.n;
    double *white = work->noise;
    chain_open_trial(work, move, columns);
    rng_normal(work->stream, columns.count * n, white);
    SIMD_PICK(chain_kernels)
        ->blend(n, columns.count, spare(work, KEEP), spare(work, STRETCH), work->white, white,
                spare(work, SQUARES));
    chain_metric_colour(&work->tuning->metric, n, white, work->state.u);
    array_fill(n, 0, spare(work, LOG_JACOBIAN));
    chain_constrain(work->plan->target->links, columns, work->state.u, work->state.x,
                    spare(work, LOG_JACOBIAN));
    find_ratio(work, freedom);
    chain_weigh_trial(work, move, columns);
    chain_close_trial(work, move, columns);
    keep_accepted(work, columns.count, white, work->white);
    keep_accepted(work, 1, spare(work, SQUARES), work->white_squares);
    keep_accepted(work, 1, spare(work, LOG_JACOBIAN), work->log_jacobian);
}

bool chain_crank(struct chain_work *work, const struct chain_move *move, size_t part,
                 struct error *error)
{
    (void)part, (void)error;
    const struct chain_target *target = work->plan->target;
    size_t n = work->state.n;
    size_t freedom = LEAST_FREEDOM + target->joint_width % 2;
    size_t exponentials = (freedom + target->joint_width) / 2;
    if (!work->whitened)
        whiten(work);

    double *gamma = spare(work, HALF_CHI_SQUARED);
    rng_exponential(work->stream, exponentials * n, work->noise);
    array_fill(n, 0, gamma);
    SIMD_PICK(chain_kernels)->add_rows(n, exponentials, NULL, work->noise, gamma);

    double *keep = spare(work, KEEP);
    double *stretch = spare(work, STRETCH);
    const double *scales = work->state.scales + target->width * n;
    rng_uniform(work->stream, n, keep);
    for (size_t i = 0; i < n; i++) {
        double b = scales[i] * keep[i] < 1 ? scales[i] * keep[i] : 1;
        keep[i] = 1 - b * b;
        stretch[i] = b * b * ((double)freedom + work->white_squares[i]) / (2 * gamma[i]);
    }
    array_sqrt(2 * n, keep, keep);
    try_blend(work, move, (double)freedom);
    chain_tune(work, (struct chain_columns){n, target->width, 1, false}, ACCEPTANCE, LONGEST_SCALE);
    return true;
}

/* An independent draw with very heavy tails. It frees a chain from a mode of negligible mass. */
bool chain_leap(struct chain_work *work, const struct chain_move *move, size_t part,
                struct error *error)
{
    (void)part, (void)error;
    size_t n = work->state.n;
    if (!work->whitened)
        whiten(work);
    double *stretch = spare(work, STRETCH);
    array_fill(n, 0, spare(work, KEEP));
    rng_exponential(work->stream, n, stretch);
    for (size_t i = 0; i < n; i++)
        stretch[i] = 1 / stretch[i];
    array_sqrt(n, stretch, stretch);
    try_blend(work, move, LEAP_FREEDOM);
    return true;
}
