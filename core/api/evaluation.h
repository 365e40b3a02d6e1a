/* A law's density, tails or quantile on the caller's arrays. Each is the formula that an experiment
 * would have, such as cdf(law, x). */
#ifndef API_EVALUATION_H
#define API_EVALUATION_H

#include "api/arguments.h"
#include "model/lone_law.h"

enum { EVALUATION_FUNCTIONS = VARIATE_INVERSE_CDF + 1 };

/* Const, and shared by threads. */
struct evaluation_plan {
    int function;
    const struct formula_program *program;
    struct formula_list given; /* the parameters, then the point */
    size_t width, result_width, tile;
    bool is_fitted;  /* polynomials stand in for the program wherever they can */
    bool steps;      /* its CDF may jump */
    bool calls_back; /* so a call that has failed is not repeated to find its index */
};

bool evaluation_plan(struct evaluation_plan *plan, const struct lone_law *lone, int function,
                     struct arena *arena, struct error *error);

/* One thread's memory. */
struct evaluation *evaluation_new(const struct evaluation_plan *plan, struct error *error);
void evaluation_free(struct evaluation *self);

/* As variate_evaluate takes them. */
struct evaluation_arrays {
    size_t count;
    const variate_argument *arguments;
    const double *at;
    double *out;
};

bool evaluation_run(struct evaluation *self, struct evaluation_arrays arrays, struct error *error);

#endif
