/* Brings chains up straight slopes. The log of a scale has one where the scale is too small to
 * matter, and so has the log odds of any place near a bound. An ascent can leave a value far down
 * it. Trajectories would take thousands of steps to return, and in many dimensions the mass that
 * the chain lacks is lost in the noise of its level. */
#include "method/chain/hamiltonian/state.h"

#include "simd/array.h"

#include <math.h>
#include <string.h>

/* A slope is straight while it stays within this share of what it was. */
#define MOST_BEND 0.1

/* In units of a value's scale. A normal slope is straight over that only 20 scales out. */
#define LEAST_STRIDE 2.0

enum { MOST_STRIDES = 64 };

/* Each value keeps its stride if the slope has not bent, and tries twice that next. Returns whether
 * any has a stride left. */
static bool judge_strides(const struct hamiltonian *self, struct hamiltonian_work *own, size_t n,
                          const double *gradient, double *strides)
{
    bool striding = false;
    for (size_t at = 0; at < self->force->width * n; at++) {
        double slope = own->current.gradient[at];
        bool straight = fabs(gradient[at] - slope) < MOST_BEND * fabs(slope);
        own->proposed.q[at] += straight ? strides[at] : 0;
        strides[at] *= straight ? 2 : 0.25;
        if (fabs(strides[at]) < LEAST_STRIDE * self->whitening.scales[at / n])
            strides[at] = 0;
        striding |= strides[at] != 0;
    }
    return striding;
}

/* Leaves the ends in `proposed`. */
static bool stride(const struct hamiltonian *self, struct hamiltonian_work *own, size_t n,
                   struct error *error)
{
    size_t count = self->force->width * n;
    double *strides = own->momentum;
    memcpy(own->proposed.q, own->current.q, count * sizeof(double));
    for (size_t at = 0; at < count; at++)
        strides[at] =
            copysign(LEAST_STRIDE * self->whitening.scales[at / n], own->current.gradient[at]);
    for (size_t made = 0, striding = true; striding && made < MOST_STRIDES; made++) {
        array_add(count, own->proposed.q, strides, own->tile);
        const double *gradient = force_gradient(own->force, own->tile, error);
        if (!gradient)
            return false;
        striding = judge_strides(self, own, n, gradient, strides);
    }
    return true;
}

/* A stride may cross a bound that the gradient does not show, so a chain that ends where there is
 * no density goes back. */
bool hamiltonian_leave_slopes(struct chain_work *work, const struct chain_move *move,
                              struct error *error)
{
    size_t n = work->group.n;
    struct coordinates joint = chain_joint_columns(work);
    struct hamiltonian_work *own = hamiltonian_locate(work, move, error);
    chain_save(work, joint);
    work->evaluated = NULL;
    if (!own || !stride(move->state, own, n, error) ||
        !hamiltonian_place(work, own, &own->proposed, error) ||
        !chain_evaluate_current(work, move->blanket, error))
        return false;
    array_fill(n, 0, work->flags);
    for (size_t at = 0; at < joint.count * n; at++)
        if (own->proposed.q[at] != own->current.q[at])
            work->flags[at % n] =
                isfinite(work->current[at % n] + own->proposed.log_jacobian[at % n]);
    chain_restore(work, joint);
    work->evaluated = NULL;
    work->last_trial = NULL;
    return true;
}
