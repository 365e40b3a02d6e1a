/* The metric of trajectories, as the map from whitened coordinates w to q:
 *
 *     dq = D (I + U' (R - I) U) dw.
 *
 * D is diagonal. The rows of U are orthonormal directions, and R holds their standard deviations.
 * So its rank alone makes the metric diagonal, of low rank or dense.
 *
 * It is fitted to pairs of a step s in q and the fall y of the gradient over it, by the covariance
 * C for which C cov(y) C = cov(s). That minimises the Fisher divergence (Seyboldt, Carlson and
 * Carpenter 2026, "Preconditioning Hamiltonian Monte Carlo by minimizing Fisher divergence"). For a
 * normal target it is exact from any steps that span the space, however short and wherever they
 * are, and steps within a chain know nothing of the distance between modes. */
#ifndef METHOD_CHAIN_HAMILTONIAN_WHITENING_H
#define METHOD_CHAIN_HAMILTONIAN_WHITENING_H

#include "base/archive.h"
#include "base/arena.h"

struct whitening {
    size_t width;
    size_t rank, most_rank;
    double *scales;     /* D; 0 for a column that is held */
    double *directions; /* U */
    double *excesses;   /* R - 1 */
};

bool whitening_start(struct whitening *whitening, size_t width, size_t most_rank,
                     struct arena *arena, struct error *error);

/* On tiles of n lanes, which must not overlap. `room` is a tile with `most_rank` columns. */
void whitening_step_to_q(const struct whitening *whitening, size_t n, const double *step,
                         double *out, double *room);
void whitening_step_to_w(const struct whitening *whitening, size_t n, const double *step,
                         double *out, double *room);
void whitening_gradient_to_w(const struct whitening *whitening, size_t n, const double *gradient,
                             double *out, double *room);

void whitening_archive(struct whitening *whitening, struct archive *archive);

/* fisher.c */

/* Three tiles of n lanes, which the fit uses up. A point is where a step ended. */
struct secant_pairs {
    size_t n;
    double *steps, *falls, *points;
};

/* How many doubles of room a fit to n pairs takes. */
size_t whitening_fit_room(const struct whitening *whitening, size_t n);
void whitening_fit(struct whitening *whitening, struct secant_pairs pairs, double *room);

#endif
