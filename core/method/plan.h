/* How independent draws of a model are made: a sampler for each random variable, and one program
 * whose stages lie between them. */
#ifndef METHOD_PLAN_H
#define METHOD_PLAN_H

#include "method/collect.h"

/* What a sampler gives a program. */
enum plan_product { PLAN_VALUE, PLAN_LOG_DENSITY, PLAN_TRIES, PLAN_PRODUCTS };

struct plan_step {
    const struct model_variable *variable;
    struct sampler *sampler;                       /* NULL for a formula */
    const struct formula *products[PLAN_PRODUCTS]; /* inputs of the graph; NULL unless needed */
    size_t first_output, end_output;               /* the sampler's arguments, or the formula */
};

struct plan {
    const struct model *model;
    struct plan_step *steps; /* one for each variable, as written */
    struct collector *collector;
    const struct formula_program *program;
    size_t given_count;
    size_t collector_output;
    size_t random_width; /* the uniforms that one draw takes, when it is made from uniforms */
    enum estimate_weights weights;
    bool from_uniforms;
};

struct plan *plan_draws(const struct model *model, struct collect_request request,
                        bool from_uniforms, struct error *error);

#endif
