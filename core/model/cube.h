/* The cube program: the model as a function of independent normal scores, one for each random
 * value. Scores keep both tails, where 1 - 1e-20 is not a double. Its formulas can be evaluated at
 * points, and bounded over boxes.
 *
 * The scores give the variables a joint density r. The run draws them from q, and its weights turn
 * that into the target p. Without importance sampling all three are the same, except where an
 * integral uses a variable's density: r then reaches far beyond q, and that density is r's. For the
 * draws of draws_plan_for_cube it is a reference law (reference.h), which only such integrals see,
 * and only if they are among the request's formulas. */
#ifndef MODEL_CUBE_H
#define MODEL_CUBE_H

#include "model/draws.h"

/* Whether the law's values are real numbers with no atom, and so are rounded to doubles. */
static inline bool model_has_spread(const struct law *law)
{
    return !law_is_discrete(law) && law->slots.log_density && law->spread == LAW_SPREAD_POSITIVE;
}

/* Values that some variables are known to take together, as in the chains of a posterior. */
struct cube_states {
    size_t count;
    const double *const *values; /* for each random variable, a tile of `count` */
    const bool *held;            /* the others are drawn from their laws, given these */
    const bool *recurs;          /* its law names its own last value */
};

/* What a model's cubes share. */
struct cube_source {
    const struct model *model;
    const struct draws *draws; /* NULL under chains */
    struct cube_states states; /* none unless under chains */
};

struct cube_request {
    const struct cube_source *source;
    struct formula_list formulas; /* only the variables that these need get scores */
    bool weighted;                /* so do those with weights, and r is as near p as it can be */
    bool rough;                   /* quantiles may be interpolated, and bounds need only steer */
    bool frugal; /* a variable is drawn at random if its quantile is slow and cannot be interpolated
                  */

    /* The input holds signed tails (simd/special.h) in place of scores: the same map, which is
     * quicker but has no bounds. Only for the draws of draws_plan_for_cube. */
    bool from_tails;
    struct formula_graph *graph;
    struct arena *arena;
};

/* The scores from `first` up to the next one's belong to this variable: one for each element, and
 * then any that pick the components of a mixture. */
struct cube_axes {
    const struct model_variable *variable; /* NULL for the one score that picks a state */
    const struct formula *value;           /* for messages; a copula's holds its members' values */
    const char **members; /* of a copula, the name that each element shows, if any */
    size_t first;

    /* For the draws of draws_plan_for_cube: in the lower and in the upper tail of these scores, the
     * least probability at which the value is still right. Beyond it the value stands still. */
    double least_tails[2];
};

/* What to call an element of their value. */
const char *cube_name_element(const struct cube_axes *axes, size_t element, struct arena *arena,
                              struct error *error);

struct cube {
    size_t dimensions;
    const struct formula *scores; /* the one input */
    size_t axes_count;
    struct cube_axes *axes;

    struct formula_substitution *substitution; /* turns a formula of the model into the cube's */
    const struct formula *log_target_ratio;    /* log(p / r), or NULL for 0 */
    const struct formula *log_drawn_ratio;     /* log(q / r), or NULL for 0 */

    struct formula_list samplers; /* the nodes of the variables that are drawn at random */
};

/* A variable whose law has no quantile is drawn at random at each point, and has no scores. */
bool cube_build(struct cube *cube, const struct cube_request *request, struct error *error);

/* From tails, the variables that are drawn at random take the run's engine and seed; from scores,
 * fixed ones. This keys their streams for a task, in a machine of any program of the cube. */
void cube_key_streams(const struct cube *cube, const struct formula_machine *machine,
                      uint64_t chunk);
bool cube_streams_exhausted(const struct cube *cube, const struct formula_machine *machine);

/* For formulas of the cube: a condition that fails near each pole that lies six or more scores from
 * the centre, and beyond it. It is the number 1 if there are none. */
const struct formula *cube_clear_of_poles(const struct cube *cube, struct formula_list formulas,
                                          struct formula_graph *graph, struct arena *arena,
                                          struct error *error);

/* Formulas in short, for a builder that has a `graph` and an `error`. A NULL operand gives NULL. */
#define NUMBER(self, value) formula_number((self)->graph, value, (self)->error)
#define UNARY(self, name, a) formula_unary((self)->graph, name, a, (self)->error)
#define BINARY(self, a, name, b) formula_binary((self)->graph, a, name, b, (self)->error)

#endif
