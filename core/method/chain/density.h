/* The log density of a tile of chains, or the part of it that a move can change. */
#ifndef METHOD_CHAIN_DENSITY_H
#define METHOD_CHAIN_DENSITY_H

#include "method/chain/link.h"
#include "method/chain/target.h"

/* The factors that depend on some variables. If each of their terms depends on one element of one
 * vector, its elements can all move at once, each on the strength of its own terms. */
struct chain_blanket {
    size_t count;
    const struct chain_variable **factors;
    const int32_t **owners; /* NULL, or for each factor the element that owns each term */
    size_t columns;         /* of log densities: the vector's length with owners, else 1 */
    double cost;
};

struct chain_factor {
    struct chain_caller arguments;
    struct law_work *law;
    struct law_work *drawn;
};

/* A proposal where a law refused its arguments or gave NaN, and the point that it came from. */
struct chain_fault {
    const struct chain_variable *variable; /* NULL if there has been none */
    double *valid, *faulty;
};

/* One thread's memory. */
struct chain_density {
    const struct chain_target *target;
    struct chain_factor *factors;          /* for each variable */
    const struct chain_variable *prepared; /* whose arguments were last computed for a whole tile */
    bool sampling;                         /* warm-up is over, so faults matter */
    struct chain_fault fault;
    double *terms, *data, *part, *point, *point_part;
};

bool chain_density_start(struct chain_density *density, const struct chain_target *target,
                         size_t capacity, struct arena *arena, struct error *error);

static inline struct chain_factor *chain_factor_of(const struct chain_density *density,
                                                   const struct chain_variable *variable)
{
    return &density->factors[variable - density->target->variables];
}

/* A tile in which some columns hold a proposal. */
struct chain_trial {
    struct chain_columns changed; /* none, to weigh the tile as it stands */
    double *x;
    const double *saved; /* the same tile before; only those columns are read */
    bool same_arguments; /* the blanket's one factor has those of the last call */
};

/* Adds the blanket's log densities to `sums`. Wherever a sum is or becomes other than finite it is
 * left as -inf and the proposal is undone, so that later laws do not meet it. */
void chain_density_add(struct chain_density *density, const struct chain_blanket *blanket,
                       const struct chain_trial *trial, double *sums);

/* One factor for one chain. Fails on arguments out of range and on NaN, and says where. */
bool chain_density_at(struct chain_density *density, const struct chain_variable *variable,
                      const double *x, double *value, struct error *error);

/* Draws a variable's values for a tile x from its law. */
bool chain_draw(struct chain_density *density, const struct chain_variable *variable, size_t n,
                const double *x, struct rng_stream *stream, double *values, struct error *error);

/* The support of a variable's law, for a tile x. */
bool chain_support(struct chain_density *density, const struct chain_variable *variable, size_t n,
                   const double *x, double *lower, double *upper, struct error *error);

/* Fails if the fault lies amid the mass, and not beyond where the density has vanished. */
bool chain_judge_fault(struct chain_density *density, struct error *error);

/* Appends " at a = 1, b = 2": the values of a chain that the variable's density depends on. */
void chain_append_point(const struct chain_target *target, const struct chain_variable *variable,
                        const double *x, struct error *error);

/* The factors of all the variables that are not merely drawn. */
const struct chain_blanket *chain_blanket_of_all(const struct chain_target *target,
                                                 struct error *error);

/* One variable's own factor and, under metropolis, those that name it. `x` is one valid point. */
const struct chain_blanket *chain_blanket_of(struct chain_density *density,
                                             const struct chain_variable *variable, bool may_part,
                                             const double *x, struct error *error);

#endif
