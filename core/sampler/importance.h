/* Importance sampling: draw x ~ q, and weigh it by p(x) / q(x).
 * Needs: the target's density; the proposal's draw and normalised density. */
#ifndef SAMPLER_IMPORTANCE_H
#define SAMPLER_IMPORTANCE_H

#include "sampler/pair.h"

/* Points that stand for the target's mass where the proposal hardly ever goes. */
struct missed_mass {
    size_t count;
    double *points;      /* one after another */
    double *masses;      /* each as a share of the target's */
    double *log_weights; /* over their mean */
    size_t worst;        /* the one to name */
};

struct importance {
    struct sampler sampler;
    struct pair pair;
    const double *anchor; /* a point where a fixed target has density, or NULL */
    struct missed_mass missed;
};

/* For a fixed pair: fills in the sampler's coverage, and all that follows `sampler` above. */
bool importance_check_coverage(struct importance *importance, double samples, struct arena *arena,
                               struct error *error);

#endif
