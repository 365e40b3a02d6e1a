/* Variate: Monte Carlo sampling. Build with `pkg-config --cflags --libs variate`.
 *
 * The library never prints or exits, has no global state to set up, and does not depend on the
 * locale or on the caller's rounding mode. A call that fails returns NULL or false and fills in its
 * last argument, which may be NULL. Each _free function accepts NULL.
 *
 * A plugin of your own that crashes, aborts, throws or exits makes the call fail. For that, while
 * one is loaded, the library handles the signals of a crash, and passes on those that are not the
 * plugin's to the handlers that you had set before. */
#ifndef VARIATE_VARIATE_H
#define VARIATE_VARIATE_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define VARIATE_API __attribute__((visibility("default")))

VARIATE_API const char *variate_version(void);

enum { VARIATE_RUN_FAILED = 1, VARIATE_BAD_INPUT = 2 };

typedef struct variate_error {
    int kind;      /* one of the two above */
    unsigned line; /* in the experiment or the law's text, from 1; 0 if there is no place */
    unsigned column;
    char message[1024];
} variate_error;

/* Samplers. A sampler never changes, so any number of threads may share it. If its plugin
 * writes to globals, their calls of it take turns. */

typedef struct variate_sampler variate_sampler;

/* From a law as an experiment has it, such as "gamma(2, scale=3)" or "pdf(exp(-x^4))". `plugins`
 * is NULL, or the paths of your own .so files with a NULL after the last. Each is used as it
 * is now, whatever older samplers hold. */
VARIATE_API variate_sampler *variate_sampler_new(const char *law, const char *const *plugins,
                                                 variate_error *error);

/* The log of a density, up to a constant; -INFINITY where it is zero. */
typedef double variate_log_density(double x, void *data);

/* From a density between two ends, which may be infinite. The function is called only during this
 * call, on this thread. `points` are places that the search for mass must not miss, such as narrow
 * peaks far from the rest; with a count of 0 it may be NULL. */
VARIATE_API variate_sampler *variate_sampler_from_density(variate_log_density *log_density,
                                                          void *data, double lower, double upper,
                                                          const double *points, size_t point_count,
                                                          variate_error *error);

/* How many values one draw has. */
VARIATE_API size_t variate_sampler_dimension(const variate_sampler *sampler);

/* Free its streams first. */
VARIATE_API void variate_sampler_free(variate_sampler *sampler);

/* Streams. A stream belongs to one thread at a time. */

typedef struct variate_stream variate_stream;

/* Streams that differ in `seed` (below 2^63) or in `number` are independent. Give each thread and
 * each sampler its own number. `engine` is NULL for the default. */
VARIATE_API variate_stream *variate_stream_new(const variate_sampler *sampler, const char *engine,
                                               uint64_t seed, uint64_t number,
                                               variate_error *error);

/* Writes the next `count` values, one draw after another. A stream gives the same values however
 * they are split between calls of this and of variate_next. */
VARIATE_API bool variate_fill(variate_stream *stream, double *values, size_t count,
                              variate_error *error);

/* Every stream starts with its values that are drawn but not yet taken. For variate_next alone. */
struct variate_ready {
    const double *next;
    const double *end;
};

/* The next value. NaN once the stream has failed; variate_fill with a count of 0 then says why.
 * A call would cost more than the draw, so it is inline; the library also exports it. */
VARIATE_API inline double variate_next(variate_stream *stream)
{
    struct variate_ready *ready = (struct variate_ready *)(void *)stream;
    if (ready->next != ready->end)
        return *ready->next++;
    double value;
    return variate_fill(stream, &value, 1, NULL) ? value : (double)NAN;
}

VARIATE_API void variate_stream_free(variate_stream *stream);

/* Experiments */

/* Each element of a vector is an estimate of its own, named like "q[2]". */
typedef struct variate_estimate {
    const char *name;
    double value;
    double error;       /* the standard error; NaN if it is not reliable, as is the interval */
    double interval[2]; /* 95% confidence */
    double ess;         /* NaN except from chains, as is rhat */
    double rhat;
    const char *reason; /* why it is not reliable; NULL if it is */
} variate_estimate;

typedef struct variate_setting {
    const char *name;
    double value;
} variate_setting;

/* One run. Later versions may add fields at the end. */
typedef struct variate_result {
    bool reliable; /* false where the command would exit with 3 */
    uint64_t seed;
    uint64_t samples;
    size_t setting_count; /* the swept constants */
    const variate_setting *settings;
    size_t estimate_count;
    const variate_estimate *estimates;
    const char *json; /* all of the result, as `variate run --json` prints it */
} variate_result;

/* A result for each point of the sweep. It owns all that they point to. */
typedef struct variate_results variate_results;

/* `settings` is NULL, or changes such as "rng.seed=42", as for --set, with a NULL after the last.
 * `threads` is 0 for every core. Sample files are written as the experiment says. */
VARIATE_API variate_results *variate_run_file(const char *path, const char *const *settings,
                                              size_t threads, variate_error *error);

/* The same from YAML text, whose paths are relative to the current folder. */
VARIATE_API variate_results *variate_run_text(const char *yaml, const char *const *settings,
                                              size_t threads, variate_error *error);

VARIATE_API size_t variate_results_count(const variate_results *results);

/* NULL past the last. */
VARIATE_API const variate_result *variate_results_at(const variate_results *results, size_t index);

/* NULL if there is none of that name. */
VARIATE_API const variate_estimate *variate_find_estimate(const variate_result *result,
                                                          const char *name);

VARIATE_API void variate_results_free(variate_results *results);

#ifdef __cplusplus
}
#endif

#endif
