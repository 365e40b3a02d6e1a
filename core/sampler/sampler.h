/* How a variable's values are drawn from its law. */
#ifndef SAMPLER_SAMPLER_H
#define SAMPLER_SAMPLER_H

#include "base/archive.h"
#include "law/law.h"

enum sampler_kind {
    SAMPLER_AUTO,
    SAMPLER_DIRECT,
    SAMPLER_INVERSION,
    SAMPLER_REJECTION,
    SAMPLER_IMPORTANCE,
    SAMPLER_KINDS,
};

/* As users write it. */
const char *sampler_name(enum sampler_kind kind);

struct sampler_request {
    const char *variable;
    struct position where;
    enum sampler_kind kind;
    const struct law *target;
    const struct law *proposal; /* importance needs one, and auto and rejection may have one */
    double k;                   /* only for rejection with a proposal; NaN to have it found */
    double samples;     /* about how many draws importance weights must do with; 0 if not known */
    bool from_uniforms; /* draws must be a function of given uniforms, as Sobol's are */
};

/* Whether an importance proposal reaches all of the target's mass. Missing some is harmless where
 * the statistics' formulas vanish there, as for a rare event. */
enum sampler_coverage {
    SAMPLER_COVERS,
    SAMPLER_FALLS_SHORT,  /* and the weights show strain: what depends on it is not reliable */
    SAMPLER_MISSES_UNSEEN /* and the weights look healthy: refuse what depends on it */
};

/* Const while tiles are drawn, and shared by threads. Each kind puts this first in its own. */
struct sampler {
    const struct sampler_slots *slots;
    enum sampler_kind kind;        /* what was picked; never SAMPLER_AUTO */
    const struct law *target;      /* tabled, where that was needed */
    const struct law *proposal;    /* or NULL */
    struct formula_list arguments; /* what a tile needs for each draw, the proposal's included */
    double log_k;                  /* NaN unless rejection */
    double k;                      /* the same, exactly as given; it may overflow or underflow */
    double log_normalizer;         /* of a target that is not normalised, if known; else NaN */
    double log_unit;               /* importance: a guess at an unknown normaliser; else NaN */
    enum sampler_coverage coverage;

    /* For rejection from a target that is not normalised, how many parts of a draw are accepted
     * one by one; else 0. */
    size_t tries;
};

struct sampler *sampler_build(const struct sampler_request *request, struct arena *arena,
                              struct error *error);

/* Inversion of a law that has a quantile or `from_uniforms`, as it stands: no table is built. */
struct sampler *sampler_of_map(const struct law *law, struct arena *arena, struct error *error);

/* Counts that add up over chunks. */
struct sampler_tally {
    uint64_t candidates;
    uint64_t accepted;
    double weights; /* of importance, in units of a finite `log_unit` */
    double squared_weights;
};

/* Where a tile's draws go. All but `x` may be NULL when they are not wanted. */
struct sampler_draws {
    double *x;

    /* Importance: one column of log(target / proposal). A draw of weight zero is moved into the
     * target's support where a point of it is known, so that formulas of it still make sense. */
    double *log_weight;

    /* For integrals: one column, the log of the density g such that mean(f / g), divided by the
     * product of the means of `tries`, is the integral of f over the target's support. It is +inf
     * for a draw outside that support. */
    double *log_density;

    /* A column for each of the sampler's `tries`: the candidates that each draw took. */
    double *tries;
};

/* One thread's memory for a sampler. Each kind puts this first in its own. */
struct sampler_work {
    const struct sampler *sampler;
    struct sampler_tally tally;

    /* After a failure: a k that was found proved too small, and this may do. Otherwise NaN. */
    double larger_log_k;
};

struct sampler_work *sampler_start(const struct sampler *sampler, size_t capacity,
                                   struct arena *arena, struct error *error);

/* Forgets spare candidates and clears the tally, so that a chunk depends on its stream alone. */
void sampler_begin_chunk(struct sampler_work *work);

bool sampler_draw(struct sampler_work *work, struct tile tile, struct rng_stream *stream,
                  const struct sampler_draws *draws, struct error *error);

/* For a sampler built `from_uniforms`; u is a tile of the target's shape. */
bool sampler_map(struct sampler_work *work, struct tile tile, const double *u,
                 const struct sampler_draws *draws, struct error *error);

/* Unless the sampler covers: says where the missed mass lies, and the mend. Returns false. */
bool sampler_explain_coverage(const struct sampler *sampler, struct error *error);

/* Takes a work's larger_log_k, while no tile is being drawn. Everything drawn before is biased. */
void sampler_raise_k(struct sampler *sampler, double log_k);

/* A variable's section, with its sampler's k and tally. If the release that saved it drew the
 * variable in another way, the section is missing or is ignored. The earlier draws are still valid,
 * and the tally counts only the later ones. */
void sampler_archive(struct sampler *sampler, const char *variable, struct sampler_tally *tally,
                     struct archive *archive);

/* What the result says of a sampler. NaN stands for what does not apply. */
struct sampler_report {
    double k;
    double acceptance;
    double log_normalizer;
    double log_normalizer_error;
    double u_error;
};

struct sampler_report sampler_report(const struct sampler *sampler, struct sampler_tally tally);

#endif
