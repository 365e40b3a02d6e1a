/* Limited-memory BFGS (Nocedal 1980) that maximises, from 0, one evaluation at a time. Its first
 * matrix is the diagonal of Gilbert and Lemarechal (1989), so it also learns each axis' variance.
 */
#ifndef METHOD_CHAIN_HAMILTONIAN_LBFGS_H
#define METHOD_CHAIN_HAMILTONIAN_LBFGS_H

#include "base/arena.h"

enum { LBFGS_PAIRS = 6 };

struct lbfgs {
    size_t width;
    double level;
    double *point, *gradient; /* the highest so far */
    double *variances;

    double *trial; /* where it wants the function next */
    double *direction;
    double length, slope; /* of the trial, in that direction */

    size_t pairs; /* ever kept */
    double *steps[LBFGS_PAIRS], *falls[LBFGS_PAIRS];
    double curvatures[LBFGS_PAIRS];
};

/* The level must be finite. */
bool lbfgs_start(struct lbfgs *self, size_t width, double level, const double *gradient,
                 struct arena *arena, struct error *error);

/* Takes the function at the trial, and sets the next one. Returns whether the point has moved. */
bool lbfgs_observe(struct lbfgs *self, double level, const double *gradient);

#endif
