/* The force program: the gradient of a model's log density in the coordinates q of
 * model/noncentred.h, and the maps between those and u.
 *
 * A trajectory is reversible whatever its force, and is judged by the density program. So an error
 * here can slow the chains, but cannot bias them. The maps and their slopes must be right.
 *
 * q has the joint columns. Those of integers are their u, and have no gradient. All variables that
 * q does not give are read from x. */
#ifndef MODEL_FORCE_H
#define MODEL_FORCE_H

#include "model/density.h"

enum force_column { FORCE_HELD, FORCE_MOVED, FORCE_SITED };

struct model_force {
    size_t width;
    enum force_column *columns;
    size_t moved, sited; /* how many columns are not held, and how many have sites */
    double work;         /* of a gradient, as a variable's `work` counts it */

    struct density_variables mapped; /* those whose q is not their u */
    const struct formula_program *gradient, *to_u, *from_u;
};

/* The transforms must have been set. `start` is a valid point, and `work` has room for one. */
const struct model_force *force_new(struct density_work *work, const double *start,
                                    struct error *error);

/* A number for each column of q. */
struct force_sites {
    double *precisions, *pulls;
};

struct force_work;
struct force_work *force_start(const struct model_force *force, size_t capacity,
                               struct arena *arena, struct error *error);

/* For all later calls, on tiles of n points. It borrows x. */
void force_set(struct force_work *work, size_t n, const double *x, struct force_sites sites);

/* Valid until the next call; NULL on failure. A lane that has no gradient gets NaN. */
const double *force_gradient(struct force_work *work, const double *q, struct error *error);

/* Also sets each column's du/dq, and log |du/dq| of them all. */
bool force_to_u(struct force_work *work, const double *q, double *u, double *slopes,
                double *log_jacobian, struct error *error);

/* x must be that of u. */
bool force_from_u(struct force_work *work, const double *u, double *q, struct error *error);

#endif
