/* A target and its proposal, evaluated together. */
#ifndef SAMPLER_PAIR_H
#define SAMPLER_PAIR_H

#include "sampler/kinds.h"

struct pair {
    const char *variable;
    struct position where;
    const struct law *target;
    const struct law *proposal; /* NULL under an envelope of the sampler's own */

    /* How many columns of densities there are: one for each element if both laws are elementwise
     * and the elements are taken singly, else 1. */
    size_t factors;

    /* A box around the target's mass, beyond which NaN and overflow count as zero density, and a
     * log density that is typical of that mass. The box is all of space until a search. */
    double *mass_low;
    double *mass_high;
    double log_level;
};

/* Checks that the two fit each other, and makes the proposal ready to draw. Fills in the sampler's
 * proposal and arguments. */
bool pair_build(struct pair *pair, struct sampler *sampler, const struct sampler_request *request,
                struct arena *arena, struct error *error);

static inline bool pair_is_fixed(const struct pair *pair)
{
    return law_is_fixed(pair->target) && (!pair->proposal || law_is_fixed(pair->proposal));
}

struct pair_work {
    const struct pair *pair;
    struct law_work *target;
    struct law_work *proposal;
    double *log_target;
    double *log_proposal; /* the caller fills it when there is no proposal */
    double *lower, *upper, *proposal_lower, *proposal_upper;
    double *moved, *far_target, *far_proposal; /* scratch */
};

bool pair_start(struct pair_work *work, const struct pair *pair, size_t capacity,
                struct arena *arena, struct error *error);

/* Here a tile has the target's arguments, then the proposal's. */
bool pair_propose(struct pair_work *work, struct tile tile, struct sampler_source source, double *x,
                  struct error *error);
bool pair_log_target(struct pair_work *work, struct tile tile, const double *x,
                     struct error *error);
bool pair_evaluate(struct pair_work *work, struct tile tile, const double *x, struct error *error);
bool pair_supports(struct pair_work *work, struct tile tile, struct error *error);

/* For when pair_evaluate has left a ratio that is NaN or infinite. Gives the harmless cases a
 * value, and fails on a density that is negative, or NaN amid the mass. */
bool pair_mend(struct pair_work *work, struct tile tile, const double *x, struct error *error);

/* Fails if the target has density just beyond the proposal's support, beside the candidates x. */
bool pair_check_support(struct pair_work *work, struct tile tile, const double *x,
                        struct error *error);

/* One value of the variable, whose elements lie `stride` apart; or one element of it. */
struct pair_point {
    const double *x;
    size_t stride;
    size_t element; /* PAIR_WHOLE for all of them */
};

#define PAIR_WHOLE SIZE_MAX

/* The point that entry `at` of the densities belongs to, in a tile of n. */
struct pair_point pair_point_at(const struct pair *pair, const double *x, size_t n, size_t at);

/* Returned by value, to be used in place: "x = 1.5", "x[2] = 1.5" or "x = [1.5, 2]". */
struct pair_text {
    char text[320];
};

struct pair_text pair_text_of(const char *text);
struct pair_text pair_describe(const struct pair *pair, struct pair_point point);

/* Says that the proposal never gives this point. Returns false. */
bool pair_refuse_uncovered(const struct pair *pair, struct pair_point point, enum error_kind kind,
                           struct error *error);

#endif
