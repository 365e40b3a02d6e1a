/* A plugin at one setting, called in one of the ways that a run may call it.
 *
 * Where parameters vary, every other lane is a decoy with other values, whose results are dropped.
 * So every subject of a setting must behave alike, and one check serves them all. */
#ifndef CHECK_SUBJECT_H
#define CHECK_SUBJECT_H

#include "check/setting.h"
#include "law/law.h"
#include "plugin/parameters.h"

/* Those from SLOT_DENSITY on use no random numbers. An upper form follows its lower one. */
enum slot {
    SLOT_DRAW,
    SLOT_STEP, /* writes the proposal, then a column of log ratios */
    SLOT_DENSITY,
    SLOT_VALUE,
    SLOT_FROM_UNIFORMS,
    SLOT_LOWER_TAIL,
    SLOT_UPPER_TAIL,
    SLOT_LOWER_QUANTILE,
    SLOT_UPPER_QUANTILE,
    SLOTS
};

struct subject_plan {
    const struct setting *setting;
    const struct setting *decoy;
    uint32_t varying; /* a bit for each parameter */
    size_t lanes;     /* in every tile */
    size_t draws;     /* for a statistical check */
    const char *manner;
    bool singly;                    /* it draws as variate_next_with does */
    const struct plugin_call *call; /* optional: one to share, as threads do */
};

struct subject {
    struct subject_plan plan;
    size_t width;
    const double *lower; /* the support of each element */
    const double *upper;
    bool integer; /* of a law, or what a step is told of its variable */
    struct rng_stream *stream;

    const struct law *law; /* NULL unless it is one */
    struct law_work *law_work;
    struct plugin_work *work;
    struct plugin_single *single; /* or NULL */
    const double *arguments[VARIATE_MOST_PARAMETERS];
    double *in;
    double *out;
    double *memory;
    size_t steps;
};

/* Streams with one key give the same numbers. */
struct rng_stream *subject_stream(uint64_t key, struct arena *arena, struct error *error);

struct subject *subject_new(struct subject_plan plan, uint64_t key, struct arena *arena,
                            struct error *error);

/* Fills a tile with parameter k: the setting's in the odd lanes, and the decoy's in the even. */
void subject_lay_parameter(const struct subject_plan *plan, size_t k, size_t lanes, double *tile);

/* Puts the stream at the start of a chunk, and makes a step forget its warm-up. */
void subject_rewind(struct subject *subject, uint64_t chunk);

bool subject_has(const struct subject *subject, enum slot slot);
size_t subject_columns(const struct subject *subject, enum slot slot); /* that it writes */

/* On any number of cases, in columns of n. `in` is NULL for a slot that takes no value. Fails on
 * NaN, and on a draw or a proposal outside the support. */
bool subject_call(struct subject *subject, enum slot slot, size_t n, const double *in, double *out,
                  struct error *error);

/* One tile of a scalar law's trials at a range. Lists the successes, which `kept` counts. */
bool subject_attempt_between(struct subject *subject, double lower, double upper, double *out,
                             size_t *kept, struct error *error);

/* For messages: "density", and one case of a tile, as "1.5" or "[1, 2, ...]". */
const char *subject_slot_name(enum slot slot);
struct plugin_text subject_case(const struct subject *subject, size_t n, const double *x, size_t i);
struct plugin_text subject_lane_text(size_t width, size_t n, const double *x, size_t i);

#endif
