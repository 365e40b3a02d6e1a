/* The draw program: from a stream for each random variable, or from given uniforms, to any formulas
 * of the model. Each variable's sampler is a node of the graph, so one machine runs it all. */
#ifndef MODEL_DRAWS_H
#define MODEL_DRAWS_H

#include "estimate/tally.h"
#include "formula/program.h"
#include "formula/substitute.h"
#include "model/model.h"

/* What a sampler gives a program. Each is an input of the model's graph, whose id is the variable's
 * index plus this number times the count of variables. A twin's value comes after these. */
enum draw_product { DRAW_VALUE, DRAW_LOG_WEIGHT, DRAW_LOG_DENSITY, DRAW_TRIES, DRAW_PRODUCTS };

/* Of one value, in arithmetic operations. */
enum { DRAW_WORK = 4 };

struct draw_variable {
    const struct model_variable *variable;
    struct sampler *sampler;                       /* NULL for a formula */
    struct formula_list arguments;                 /* the sampler's, or their twins */
    const struct formula *products[DRAW_PRODUCTS]; /* NULL unless needed */
    size_t output;                                 /* the sampler's node, or the formula */
    uint64_t stream;                               /* its number in the family */
    bool needs_check; /* a formula that may be NaN, which nothing else would notice */
};

struct draws {
    const struct model *model;
    const struct rng_family *family; /* NULL when draws are made from uniforms */
    uint64_t stream_count;           /* without the twins' */

    /* As written. If any has a twin they come again, and those that have none are then blank. */
    size_t count;
    struct draw_variable *variables;
    struct formula_substitution *to_twins;    /* or NULL */
    struct formula_substitution *as_formulas; /* writes out deterministic processes; or NULL */

    size_t random_width; /* the values of one draw, or else the uniforms that it takes */
    enum estimate_weights weights;
    bool for_cube;     /* it is never compiled */
    bool has_improper; /* some variable is flat on an infinite range */
    bool all_are_used; /* an integral has checked that every random variable is named somewhere */

    const struct formula_program *program;
    size_t first_output; /* of those that the caller asked for */
};

/* The index of the i-th among `variables`, when each comes after those that it uses. */
static inline size_t draws_order(const struct model *model, size_t i)
{
    size_t count = model->variable_count;
    return i < count ? model->order[i] : count + model->order[i - count];
}

/* The index among `variables` of the one that an input belongs to. */
static inline size_t draws_index(const struct model *model, const struct formula *input)
{
    size_t count = model->variable_count;
    size_t id = formula_input_id(input);
    return id % count + (id / count == DRAW_PRODUCTS ? count : 0);
}

/* Picks and builds one variable's sampler. */
struct sampler *draws_sampler(const struct model *model, const struct model_variable *variable,
                              bool from_uniforms, struct error *error);

/* The same for all of them. */
struct draws *draws_plan(const struct model *model, bool from_uniforms, struct error *error);

/* A plan that serves only draws_integrand and cubes. A variable gets the sampler that was asked for
 * only if its law has neither a quantile nor a table. The family's streams below
 * DRAWS_SPARE_STREAMS are the caller's own. */
struct draws *draws_plan_for_cube(const struct model *model, struct error *error);
enum { DRAWS_SPARE_STREAMS = 4 };

/* A proposal may miss some of its target's mass. That is the very point of it for a rare event, and
 * the search for unseen mass judges each estimate. But if weights are divided by their sum, or are
 * themselves the result, the run is refused, or *doubt says why nothing in it is reliable. */
bool draws_check_weights(const struct draws *draws, const char **doubt, struct error *error);

/* The shortest run for which that check holds. */
double draws_least_for_weights(const struct draws *draws);

/* The input for one of a sampler's products, which the program will then supply. */
const struct formula *draws_need(struct draws *draws, struct draw_variable *variable,
                                 enum draw_product product, struct error *error);

/* The `integrand` hook of an estimate_model whose context is the draws. It asks for the densities
 * that the integral needs. */
bool draws_integrand(void *context, const struct syntax *call, const struct formula *f,
                     const struct syntax *over, struct estimate_integrand *integrand,
                     struct error *error);

/* The formula's value in a second, independent draw of the model, which the program will make. */
const struct formula *draws_twin(struct draws *draws, const struct formula *formula,
                                 struct error *error);

/* The `mix` hook of such an estimate_model. */
bool draws_mix(void *context, const struct syntax *call, const struct formula *f,
               const struct syntax *of, struct estimate_mixes *mixes, struct error *error);

/* Refuses the source of a statistic other than an integral if it depends on an improper law. */
bool draws_check_proper(struct draws *draws, const struct formula *source, struct error *error);

/* Once, after all products have been asked for. The estimands notice a NaN in their own sources. */
bool draws_compile(struct draws *draws, struct formula_list outputs,
                   const struct estimands *estimands, struct error *error);

/* The doubles that one draw holds besides its random values. */
size_t draws_working_width(const struct draws *draws);

/* Where a sampler's node takes its randomness from: one of the two. */
struct draw_source {
    const struct rng_family *family; /* the node has a stream, with the key 0 at first */
    const struct formula *uniforms;
};

/* Makes the variable's products mean what its sampler draws, and returns the sampler's node. */
const struct formula *draws_define(const struct draw_variable *variable, struct draw_source source,
                                   struct formula_graph *graph,
                                   struct formula_substitution *substitution, struct arena *arena,
                                   struct error *error);

/* One thread's memory for a sampler's node. */
struct draw_work {
    const struct draw_variable *variable;
    struct sampler_work *sampler;
    struct rng_stream *stream; /* NULL when draws are made from uniforms */
    size_t widths[DRAW_PRODUCTS];
};

/* One thread's memory for the program. */
struct drawer {
    const struct draws *draws;
    struct formula_machine *machine;
    struct draw_work **works; /* for each of the draws' variables; NULL if it has no sampler */
    double *uniforms;         /* or NULL; the caller fills a tile of `random_width` */
};

bool drawer_start(struct drawer *drawer, const struct draws *draws, size_t capacity,
                  struct arena *arena, struct error *error);

void drawer_begin_chunk(const struct drawer *drawer, uint64_t chunk);

/* What the machine is given for a tile of n. */
struct tile drawer_tile(const struct drawer *drawer, size_t n);

/* Makes n draws of every variable, of which the first `used` count, and leaves the outputs from
 * `first_output` on to be run. Gives the draws' log weights, or NULL if they have none. */
bool drawer_run(const struct drawer *drawer, size_t n, size_t used, const double **log_weight,
                struct error *error);

#endif
