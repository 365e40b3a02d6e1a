/* Learns the sites of model/noncentred.h. With the right ones, the log density of each such column
 * of q is -q^2 / 2. So what its curvature and its slope have beyond that belongs in its site.
 *
 * A probe moves all those columns at once by a small step of random sign. That gives each one's
 * curvature, and the columns' effects on each other cancel on average (Hutchinson 1989). */
#include "method/chain/hamiltonian/state.h"

#include "simd/array.h"

#include <math.h>

#define PROBE_STEP 0.01

/* With the slope s = du/dq, the sums of: s^2; s^2 u; the excess of the curvature; and s times that
 * of the gradient. */
enum { WEIGHT, PLACE, CURVATURE, GRADIENT };

static double *sums_of(const struct hamiltonian *self, const struct chain_group *group, size_t j)
{
    return hamiltonian_slot(group, self->force->width, self->slots).q + SITE_RECORDS * j * group->n;
}

bool hamiltonian_probe_sites(struct chain_work *work, const struct chain_move *move,
                             struct error *error)
{
    const struct hamiltonian *self = move->state;
    struct hamiltonian_work *own = work->own[move->index];
    size_t n = work->group.n;
    size_t width = self->force->width;
    const double *q = own->current.q;
    double *steps = own->momentum;
    rng_uniform(work->stream, width * n, steps);
    for (size_t j = 0; j < width; j++)
        for (size_t at = j * n; at < (j + 1) * n; at++)
            steps[at] =
                copysign(self->force->columns[j] == FORCE_SITED ? PROBE_STEP : 0, steps[at] - 0.5);
    array_add(width * n, q, steps, own->spare);
    const double *probed = force_gradient(own->force, own->spare, error);
    if (!probed ||
        !force_to_u(own->force, q, own->tile, own->slopes, own->proposed.log_jacobian, error))
        return false;
    for (size_t j = 0; j < width; j++) {
        double *sums = sums_of(self, &work->group, j);
        for (size_t i = 0, at = j * n; i < n && self->force->columns[j] == FORCE_SITED; i++, at++) {
            double slope = own->slopes[at];
            double curvature = (own->current.gradient[at] - probed[at]) / steps[at];
            if (!isfinite(curvature))
                continue;
            sums[WEIGHT * n + i] += slope * slope;
            sums[PLACE * n + i] += slope * slope * own->tile[at];
            sums[CURVATURE * n + i] += curvature - 1;
            sums[GRADIENT * n + i] += slope * (own->current.gradient[at] + q[at]);
        }
    }
    return true;
}

/* The new q of a site is narrower or wider than the old, and its scale follows. */
static void fit_site(struct hamiltonian *self, size_t j, const double sums[SITE_RECORDS],
                     double probes)
{
    double *precision = &self->sites.precisions[j];
    double *pull = &self->sites.pulls[j];
    double change = fmax(sums[CURVATURE] / sums[WEIGHT], -*precision);
    double tilt = (sums[GRADIENT] + change * sums[PLACE]) / sums[WEIGHT];
    if (!isfinite(change + tilt))
        return;
    *precision += change;
    *pull = *precision > 0 ? *pull + tilt : 0;
    double widening = sqrt(fmax(1 + change * sums[WEIGHT] / probes, 0.25));
    self->whitening.scales[j] =
        fmin(self->whitening.scales[j] * widening, fmax(self->whitening.scales[j], 1));
}

void hamiltonian_fit_sites(struct hamiltonian *self, const struct chain_groups *groups,
                           double probes)
{
    for (size_t j = 0; j < self->force->width; j++) {
        if (self->force->columns[j] != FORCE_SITED)
            continue;
        double sums[SITE_RECORDS] = {0};
        EACH_GROUP (group, groups)
            for (size_t at = 0; at < SITE_RECORDS * group->n; at++)
                if (group->leading[at % group->n] != 0)
                    sums[at / group->n] += sums_of(self, group, j)[at];
        fit_site(self, j, sums, probes);
    }
}
