/* The coordinates q in which trajectories run. They are the u of model/transform.h, but for the
 * variables whose place or range follows their parents. Those are measured from where the parents
 * put them, which straightens funnels and takes away moving walls.
 *
 * A variable with a location m and a scale s has a site (as in expectation propagation), which
 * takes all that is below it in the model for a factor exp(pull u - precision u^2 / 2). Then
 *
 *     u = m + s z,    z = r (q + r s (pull - precision m)),    r^2 = 1 / (1 + precision s^2),
 *
 * and q is a standard normal if the law and that factor are normal (Osmundsen, Kleppe and
 * Liesenfeld 2021). With no precision this is the non-centred form, and with much of it the centred
 * one. Any site gives a valid map. */
#ifndef MODEL_NONCENTRED_H
#define MODEL_NONCENTRED_H

#include "model/density.h"

/* The inputs of the formulas. The first has all the columns of x, and the others the joint ones. */
enum { MAP_X, MAP_Q, MAP_PRECISION, MAP_PULL, MAP_INPUTS };

struct noncentring {
    const struct model_density *density;
    struct formula_graph *graph;
    struct error *error;
    const struct formula *inputs[MAP_INPUTS];
    struct formula_substitution *from_q; /* each variable as a function of q */
    struct formula_substitution *from_x; /* each as its columns of x */
};

/* One variable's part of the map. */
struct noncentred {
    const struct formula *x;     /* from q */
    const struct formula *terms; /* of the log density of q that the map itself adds */
    bool has_own_term;           /* those include the variable's own law */
    bool has_site;

    /* NULL where q is u. The Jacobian is triangular, so the slopes du/dq are all that it needs. */
    const struct formula *u, *slope;
    const struct formula *q; /* from x, and from u in the place of the input q */
};

/* Whether the variable's map may follow its parents, whose own maps must then be made first. */
bool noncentred_may_follow(const struct model_density *density,
                           const struct density_variable *variable);

/* Of a joint variable that is not an integer. `kinds` are its columns' transforms, or for a support
 * that varies, those that its ends would have at some valid point. */
bool noncentred_make(const struct noncentring *self, const struct density_variable *variable,
                     const struct transform *kinds, struct noncentred *map);

const struct formula *noncentred_columns(const struct noncentring *self, size_t input,
                                         const struct density_variable *variable);

#endif
