/* Variate: Monte Carlo sampling. Build with `pkg-config --cflags --libs variate`.
 *
 * The library never prints or exits, has no global state to set up, and does not depend on the
 * locale or on the caller's rounding mode. A call that fails returns NULL or false and fills in its
 * last argument, which may be NULL. Each _free function accepts NULL. Text that you pass is copied.
 * Your callbacks are called on your own thread, in the C locale and the default rounding mode.
 * Structs that the library hands out by pointer may gain fields at their ends, unless they come as
 * an array.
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

/* Callbacks on arrays. Here and below, a number has 0 rows and 0 columns, a vector has only rows,
 * and a matrix goes row by row. */

typedef struct variate_batch_argument {
    const char *name; /* NULL if it is given by position */
    size_t rows, columns;
    bool varies;          /* only a constant vector or matrix does not */
    const double *values; /* element j of case i is at [j * n + i], or at [j] if it does not vary */
} variate_batch_argument;

/* Independent cases for a function, in which no argument is NaN. It is valid during the call. */
typedef struct variate_batch {
    size_t n; /* from 1 to 512 */
    size_t argument_count;
    const variate_batch_argument *arguments; /* as the formula writes them */
    double *values;                          /* element j of case i goes to [j * n + i] */
} variate_batch;

/* To fail the call or the run under way, write the error's message and return false. */
typedef bool variate_on_batch(const variate_batch *batch, void *data, variate_error *error);

/* Samplers. A sampler never changes, so any number of threads may share it. If its plugin
 * writes to globals, their calls of it take turns. */

typedef struct variate_sampler variate_sampler;

/* From a law as an experiment has it, such as "gamma(2, scale=3)" or "pdf(exp(-x^4))". `plugins`
 * is NULL, or the paths of your own .so files with a NULL after the last. Each is used as it
 * is now, whatever older samplers hold. */
VARIATE_API variate_sampler *variate_sampler_new(const char *law, const char *const *plugins,
                                                 variate_error *error);

/* A name in a law's text, such as the m of "poisson(m)". With `values` it is a constant. Without,
 * it is a parameter, and each call supplies its value for each draw. */
typedef struct variate_name {
    const char *name;
    size_t rows, columns;
    const double *values; /* row by row, and copied; or NULL */
} variate_name;

VARIATE_API variate_sampler *variate_sampler_with_names(const char *law, const variate_name *names,
                                                        size_t count, const char *const *plugins,
                                                        variate_error *error);

/* Visits once each name that the law's text leaves to be given. The rank is 0, but 1 or 2 if the
 * name stands alone where a vector or a matrix belongs, or within a function such as sum. */
typedef void variate_on_name(const char *name, unsigned rank, void *data);
VARIATE_API bool variate_each_free_name(const char *law, const char *const *plugins,
                                        variate_on_name *on_name, void *data, variate_error *error);

/* The log of a density, up to a constant; -INFINITY where it is zero. */
typedef double variate_log_density(double x, void *data);

/* From a density between two ends, which may be infinite. `points` are places that the search for
 * mass must not miss, such as narrow peaks far from the rest; with a count of 0 it may be NULL.
 * The function is called during this call, and later only for VARIATE_DENSITY and
 * VARIATE_LOG_DENSITY. */
VARIATE_API variate_sampler *variate_sampler_from_density(variate_log_density *log_density,
                                                          void *data, double lower, double upper,
                                                          const double *points, size_t point_count,
                                                          variate_error *error);

/* The same, from a function of arrays. */
typedef struct variate_density {
    variate_on_batch *log_density; /* its one argument is x, which lies between the ends */
    void *data;
    double lower, upper;
    const double *points;
    size_t point_count;
    bool integer; /* it is a mass on the whole numbers */
} variate_density;

VARIATE_API variate_sampler *variate_sampler_from_array_density(const variate_density *density,
                                                                variate_error *error);

/* What one draw is. */
typedef struct variate_form {
    size_t rows, columns;
    bool integer; /* its values are whole numbers */
    bool joint;   /* they have one density together, and no tails or quantiles */
} variate_form;

/* The sampler owns it. */
VARIATE_API const variate_form *variate_sampler_form(const variate_sampler *sampler);

/* How many values one draw has. */
VARIATE_API size_t variate_sampler_dimension(const variate_sampler *sampler);

/* Free its streams first. */
VARIATE_API void variate_sampler_free(variate_sampler *sampler);

/* One parameter's values for many draws. A call takes one of these for each of the sampler's
 * parameters, in their order among its names; or NULL if it has none. */
typedef struct variate_argument {
    const double *values;
    size_t step; /* in doubles, from one draw's value to the next's; 0 if all share one */
} variate_argument;

enum {
    VARIATE_DENSITY, /* of a law on the integers, the mass */
    VARIATE_LOG_DENSITY,
    VARIATE_CDF,         /* P(X <= x) */
    VARIATE_SURVIVAL,    /* P(X > x), which keeps its digits where the CDF rounds to 1 */
    VARIATE_INVERSE_CDF, /* the least x at which the CDF reaches p */
};

/* One of those functions at `count` points, each of which has as many values as a draw. A joint
 * law gives one result for each point, and any other one for each value. `out` may be `at`. NaN
 * gives NaN; a parameter out of range or a p outside [0, 1] is an error. */
VARIATE_API bool variate_evaluate(const variate_sampler *sampler, int function,
                                  const variate_argument *arguments, const double *at, double *out,
                                  size_t count, variate_error *error);

/* Streams. A stream belongs to one thread at a time. */

typedef struct variate_stream variate_stream;

/* Streams that differ in `seed` (below 2^63) or in `number` are independent. Give each thread and
 * each sampler its own number. `engine` is NULL for the default. */
VARIATE_API variate_stream *variate_stream_new(const variate_sampler *sampler, const char *engine,
                                               uint64_t seed, uint64_t number,
                                               variate_error *error);

/* A generator of your own, such as a gsl_rng. In C++, variate_words_of(engine) gives this for any
 * engine with the standard's interface. */
typedef struct variate_words {
    uint64_t (*next)(void *data); /* it must not throw */
    void *data;
    uint64_t min, max; /* its outputs are uniform on these whole numbers, ends included */
} variate_words;

/* A stream that draws on that generator, which must outlive it. It takes 1024 outputs now, to test
 * their range, and later takes them ahead of its need. The struct is copied. */
VARIATE_API variate_stream *variate_stream_from_words(const variate_sampler *sampler,
                                                      variate_words words, variate_error *error);

/* Makes it what a new stream with this seed and number would be, at far less cost. A stream
 * on your own generator ignores both, and drops what it has taken ahead. */
VARIATE_API bool variate_stream_seed(variate_stream *stream, uint64_t seed, uint64_t number,
                                     variate_error *error);

/* For a sampler with no parameters: writes the next `count` values, one draw after another. A
 * stream gives the same values however they are split between calls. */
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

/* For any sampler: writes whole draws, each of which may replace its own argument. With parameters,
 * the values also depend on how the draws are split between calls, unless at multiples of 512.
 * Arguments that the law refuses fail this call alone, and the message gives their index, from 0.
 */
VARIATE_API bool variate_fill_with(variate_stream *stream, const variate_argument *arguments,
                                   double *values, size_t draws, variate_error *error);

/* The same, for a law whose values are whole numbers. */
VARIATE_API bool variate_fill_integers(variate_stream *stream, const variate_argument *arguments,
                                       int64_t *values, size_t draws, variate_error *error);

/* One draw of a scalar law, for parameters that depend on the last draw. `arguments` has their
 * values one after another. NaN if it fails. */
VARIATE_API double variate_next_with(variate_stream *stream, const double *arguments,
                                     variate_error *error);

VARIATE_API void variate_stream_free(variate_stream *stream);

/* Results */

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

/* One element of a random variable, named like "x[3]". */
typedef struct variate_coordinate {
    const char *name;
    double value;
    double score; /* the standard normal value that is as far into its tail */
} variate_coordinate;

/* One way for the event of a probability to happen, with its likeliest point. */
typedef struct variate_way {
    const char *estimate; /* the probability's name */
    double share;         /* of the probability, from 0 to 1 */
    double distance;      /* of the point's scores from 0: the reliability index */
    size_t coordinate_count;
    const variate_coordinate *point;
} variate_way;

/* The kept draws of one name, in the order of the sample file. */
typedef struct variate_draws {
    const char *name;
    size_t count;
    size_t rows, columns; /* of one draw */
    double *values;       /* one draw after another; you may change them */
} variate_draws;

/* One run. */
typedef struct variate_result {
    bool reliable; /* false where the command would exit with 3 */
    uint64_t seed;
    uint64_t samples;
    size_t setting_count; /* the swept constants */
    const variate_setting *settings;
    size_t estimate_count;
    const variate_estimate *estimates;
    const char *json; /* all of it, as `variate run --json` prints it; NULL in a callback */
    bool partial;     /* the run was interrupted */
    size_t warning_count;
    const char *const *warnings;
    const char *remark; /* that it resumed with functions, or why it was slow; or NULL */

    /* These are 0 unless the method is adaptive. */
    uint64_t evaluations; /* of the model, the learning included */
    size_t way_count;
    const variate_way *ways; /* grouped by estimate, the largest share first */

    double efficiency; /* the chance that a draw meets the experiment's `where`; 1 if it has none */

    /* What variate_job_keep named. Then come "log_weight" if the draws are weighted, and no average
     * of them is right without it; or "chain" and "draw", from 1, if they are from chains. */
    size_t kept_count;
    const variate_draws *kept;
    bool weighted;
    uint64_t chains; /* 0 unless the method runs chains */
} variate_result;

/* NULL if there is none of that name. */
VARIATE_API const variate_estimate *variate_find_estimate(const variate_result *result,
                                                          const char *name);
VARIATE_API const variate_draws *variate_find_draws(const variate_result *result, const char *name);

/* The last is a piece of HTML, for a page such as a notebook's. */
enum { VARIATE_AS_TABLE, VARIATE_AS_COLOUR_TABLE, VARIATE_AS_JSON, VARIATE_AS_HTML };

/* What `variate run` prints, in one of those forms. Free it with variate_text_free. */
VARIATE_API char *variate_result_text(const variate_result *result, int form, variate_error *error);
VARIATE_API void variate_text_free(char *text);

/* A result for each point of the sweep. It owns all that they point to. */
typedef struct variate_results variate_results;

VARIATE_API size_t variate_results_count(const variate_results *results);

/* NULL past the last. */
VARIATE_API const variate_result *variate_results_at(const variate_results *results, size_t index);

/* As variate_result_text, for all the points. */
VARIATE_API char *variate_results_text(const variate_results *results, int form,
                                       variate_error *error);

VARIATE_API void variate_results_free(variate_results *results);

/* Experiments, in one call */

/* `settings` is NULL, or changes such as "rng.seed=42", as for --set, with a NULL after the last.
 * `threads` is 0 for every core. Sample files are written as the experiment says. */
VARIATE_API variate_results *variate_run_file(const char *path, const char *const *settings,
                                              size_t threads, variate_error *error);

/* The same from YAML text, whose paths are relative to the current folder. */
VARIATE_API variate_results *variate_run_text(const char *yaml, const char *const *settings,
                                              size_t threads, variate_error *error);

/* Jobs. A job is an experiment with the options of `variate run`. It belongs to one thread at a
 * time, and may be changed and run again. Each run reads the experiment anew, and it is the run
 * that reports a wrong experiment or option. */

typedef struct variate_job variate_job;

VARIATE_API variate_job *variate_job_from_file(const char *path, variate_error *error);
VARIATE_API variate_job *variate_job_from_text(const char *yaml, variate_error *error);

/* The draws of `variate sample`: one variable, whose rows have no header. It takes no settings and
 * makes no report. `law` and `plugins` are as for variate_sampler_new. */
VARIATE_API variate_job *variate_job_from_law(const char *law, const char *const *plugins,
                                              variate_error *error);

VARIATE_API void variate_job_free(variate_job *job);

/* Loads a plugin after those that the experiment names. */
VARIATE_API void variate_job_add_plugin(variate_job *job, const char *path);

/* Adds a change such as "constants.load=2.5", as --set does. The three after it override these. */
VARIATE_API void variate_job_set(variate_job *job, const char *setting);
VARIATE_API void variate_job_set_samples(variate_job *job, uint64_t samples);
VARIATE_API void variate_job_set_seed(variate_job *job, uint64_t seed);
VARIATE_API void variate_job_set_engine(variate_job *job, const char *engine);

/* These add a constant or replace the experiment's, and copy its values. Settings override them. */
VARIATE_API void variate_job_set_number(variate_job *job, const char *name, double value);
VARIATE_API void variate_job_set_vector(variate_job *job, const char *name, const double *values,
                                        size_t length);
VARIATE_API void variate_job_set_matrix(variate_job *job, const char *name, const double *values,
                                        size_t rows, size_t columns);

/* A function of yours that formulas call by name, as they do a function plugin. */
typedef struct variate_function {
    const char *name;
    variate_on_batch *call;
    void *data;
    size_t rows, columns; /* of its value */
    bool elementwise;     /* it takes numbers, and each element of a vector is a case of its own */
    bool thread_safe;     /* else the run keeps to your thread, with the same results */
    bool noisy; /* it draws random numbers of its own, so each call is a random variable */
} variate_function;

/* Adds one, or replaces the one of that name. The struct is copied. */
VARIATE_API void variate_job_set_function(variate_job *job, const variate_function *function);

/* Each result will hold the draws of this variable, or of a formula such as "v[2]". NULL takes them
 * all back. */
VARIATE_API void variate_job_keep(variate_job *job, const char *name);

/* 0, the default, is every core. */
VARIATE_API void variate_job_set_threads(variate_job *job, size_t threads);

/* As --output, --format, --report, --table and --checkpoint; NULL takes one back. A run resumes
 * from its checkpoint if there is one, and deletes it when all is done. */
VARIATE_API void variate_job_set_output(variate_job *job, const char *path);
VARIATE_API void variate_job_set_format(variate_job *job, const char *format);
VARIATE_API void variate_job_set_report(variate_job *job, const char *path);
VARIATE_API void variate_job_set_table(variate_job *job, const char *path);
VARIATE_API void variate_job_set_checkpoint(variate_job *job, const char *path);

enum {
    /* Samples, a report or a table that are named "-" go to standard output, and are not refused.
     */
    VARIATE_ALLOW_STDOUT = 1,
    /* An experiment with no estimates need not summarise its variables: only samples are wanted. */
    VARIATE_SKIP_SUMMARY = 2,
};

VARIATE_API void variate_job_set_flags(variate_job *job, unsigned flags);

typedef struct variate_progress {
    size_t point; /* of the sweep, from 0 */
    size_t points;
    uint64_t draws;  /* at this point, as are the next two */
    double fraction; /* with `stop`, of the way to its nearest cap */
    double seconds;
} variate_progress;

/* Called after each chunk of draws, which may be many thousand times a second. */
typedef void variate_on_progress(const variate_progress *progress, void *data);
VARIATE_API void variate_job_set_progress(variate_job *job, variate_on_progress *on_progress,
                                          void *data);

/* Ends the run under way, or else the next, after the draws in hand. That run succeeds, with fewer
 * results than points or a last one that is partial, and keeps its checkpoint. A callback, a signal
 * handler or another thread may call this. */
VARIATE_API void variate_job_interrupt(variate_job *job);

/* For a caller that will not wait for an interrupted run on another thread. That run fails at its
 * next chance, and its checkpoint stays as it was last saved. */
VARIATE_API void variate_job_abandon(variate_job *job);

/* Does all that a run does before its first draw, for each point. Writes nothing. */
VARIATE_API bool variate_job_check(variate_job *job, variate_error *error);

/* Optional: takes the next run's first steps now. It reads the experiment and opens the report and
 * the table. */
VARIATE_API bool variate_job_prepare(variate_job *job, variate_error *error);

/* Where a prepared job will write its samples, or NULL. Valid until the job is changed or run. */
VARIATE_API const char *variate_job_output(const variate_job *job);

VARIATE_API variate_results *variate_job_run(variate_job *job, variate_error *error);

/* The result is valid until this returns. To fail the run, fill in the error and return false. */
typedef bool variate_on_result(const variate_result *result, void *data, variate_error *error);

/* Runs the job, and hands over each point's result as it comes, in order. None is kept. */
VARIATE_API bool variate_job_run_each(variate_job *job, variate_on_result *on_result, void *data,
                                      variate_error *error);

/* An interrupted run's report or table never replaces a file. This is the name that it took, or
 * NULL if the last run wrote none such. The job owns it. */
VARIATE_API const char *variate_job_partial_report(const variate_job *job);
VARIATE_API const char *variate_job_partial_table(const variate_job *job);

/* Processes that share a job, and the way between them, such as MPI. Messages from one rank to
 * another must keep their order. */
typedef struct variate_cluster {
    size_t rank; /* from 0 */
    size_t size;
    uint64_t machine; /* alike for ranks on one machine, which share out its cores */
    void *data;
    /* Must not wait for the receiver if the message is empty. */
    void (*send)(void *data, size_t to, const unsigned char *bytes, size_t size);
    /* Waits for a message, and returns it in memory from malloc, which the library frees. */
    unsigned char *(*receive)(void *data, size_t from, size_t *size);
    bool (*has_message)(void *data, size_t from);
} variate_cluster;

/* Every rank then makes the same calls on the same job. Rank 0 gets the results, which are those of
 * a single process, and an error on any rank. The struct is copied; NULL takes it back. */
VARIATE_API void variate_job_set_cluster(variate_job *job, const variate_cluster *cluster);

/* Engines, seeded as their authors do, so that their words can be compared with published ones.
 * An engine belongs to one thread at a time. */

typedef struct variate_engine variate_engine;

/* A seed below 2^53 from the system. */
VARIATE_API bool variate_fresh_seed(uint64_t *seed, variate_error *error);

/* `name` is NULL for the default. */
VARIATE_API variate_engine *variate_engine_new(const char *name, uint64_t seed,
                                               variate_error *error);

/* The same, after loading these plugins: a list that ends in NULL, or NULL. */
VARIATE_API variate_engine *variate_engine_from_plugins(const char *name,
                                                        const char *const *plugins, uint64_t seed,
                                                        variate_error *error);

/* x -> (a x + c) mod m. Each is NULL for its default; an m of 0 stands for 2^64. */
VARIATE_API variate_engine *variate_engine_new_lcg(const uint64_t *a, const uint64_t *c,
                                                   const uint64_t *m, uint64_t seed,
                                                   variate_error *error);

/* How many of each word's low bytes hold its range: 4 or 8. */
VARIATE_API size_t variate_engine_word_bytes(const variate_engine *engine);
VARIATE_API void variate_engine_fill(variate_engine *engine, uint64_t *words, size_t count);
/* False once a plugin's engine has crashed. It then fills with zeros. */
VARIATE_API bool variate_engine_is_sound(const variate_engine *engine, variate_error *error);
VARIATE_API void variate_engine_free(variate_engine *engine);

/* The catalogue of what an experiment may name, as `variate list` shows it */

enum {
    VARIATE_CONTINUOUS_LAWS,
    VARIATE_DISCRETE_LAWS,
    VARIATE_MULTIVARIATE_LAWS,
    VARIATE_COMPOSED_LAWS, /* from formulas and other laws */
    VARIATE_STEPS,
    VARIATE_FUNCTIONS,
    VARIATE_ENGINES,
};

typedef struct variate_entry_parameter {
    const char *name;
    const char *help;       /* or NULL */
    const char *range;      /* such as "a number above 0" */
    const char *instead_of; /* the parameter that it may replace, or NULL */
} variate_entry_parameter;

typedef struct variate_entry {
    int group; /* one of those above */
    const char *name;
    const char *form; /* of a call, such as "normal(mean=0, sd=1)" */
    const char *help;

    /* The rest are of plugins; otherwise NULL and 0. */
    const char *path;
    const char *abilities; /* of a law, such as "a direct draw, a density" */
    size_t parameter_count;
    const variate_entry_parameter *parameters;
} variate_entry;

/* Entries in order of group and form. It owns all that they point to. */
typedef struct variate_catalogue variate_catalogue;

/* All that is installed or built in; or, if `plugins` names any files as for variate_sampler_new,
 * those alone. With a `name`, only its entry, and a name that nothing has is an error. */
VARIATE_API variate_catalogue *variate_catalogue_new(const char *name, const char *const *plugins,
                                                     variate_error *error);

/* Both are NULL past the last. A fault is an installed plugin that cannot be loaded. */
VARIATE_API const variate_entry *variate_catalogue_at(const variate_catalogue *catalogue,
                                                      size_t index);
VARIATE_API const variate_error *variate_catalogue_fault_at(const variate_catalogue *catalogue,
                                                            size_t index);

VARIATE_API void variate_catalogue_free(variate_catalogue *catalogue);

/* For the authors of plugins */

/* Fails if a new plugin could not have this name, or if something has it. */
VARIATE_API bool variate_check_plugin_name(const char *name, variate_error *error);

/* Visits each folder in which plugins are sought, best first, until a visit returns false. Some may
 * not exist. */
VARIATE_API void variate_each_plugin_folder(bool (*visit)(void *data, const char *folder),
                                            void *data);

enum { VARIATE_CHECK_BEGUN, VARIATE_CHECK_PASSED, VARIATE_CHECK_FAILED, VARIATE_CHECK_SKIPPED };

typedef struct variate_finding {
    int outcome;      /* one of those above; the first begins the checks of each call */
    const char *name; /* of the check; at the beginning, the call */
    const char *text; /* what holds, the fault, or why it cannot be checked */
} variate_finding;

/* The finding is valid until this returns. */
typedef void variate_on_finding(const variate_finding *finding, void *data);

/* Tests a plugin's .so file against itself, at a call such as "gamma(2, rate=3)", or with NULL at
 * several. A fault is a finding: this fails only if the plugin cannot be loaded or called, or if it
 * crashes. The seed is fixed, and a sound plugin fails a check once in a million. */
VARIATE_API bool variate_check_plugin(const char *path, const char *call,
                                      variate_on_finding *on_finding, void *data,
                                      variate_error *error);

/* For front ends, such as the command */

/* Whether the text is a whole number below 2^64 as an experiment may write it: 1000, 1_000, 1e3. */
VARIATE_API bool variate_read_whole(const char *text, uint64_t *value);

/* Which of the names a misspelt one is likely to mean; `count` if none is close. */
VARIATE_API size_t variate_closest_name(const char *typed, const char *const *names, size_t count);

/* The last two change the whole process, so they are only for a program that owns it. */

/* Some failures of a plugin leave no sound way to go on, such as a damaged heap. From now on they
 * write a message to this descriptor and exit with 1, in place of a death by signal; and after any
 * failure of a plugin, SIGALRM gives the program ten seconds to end. -1 takes it back. */
VARIATE_API void variate_exit_on_fatal_failures(int descriptor);

/* For a signal handler on the job's thread, when the user has asked the program to end. A reader
 * of samples, of a report or of the standard streams that takes nothing for two seconds is treated
 * as gone, so that writing fails with EPIPE; and no FIFO is waited for again. */
VARIATE_API void variate_abandon_stalled_readers(void);

#ifdef __cplusplus
extern "C++" {
template <class Engine> uint64_t variate_next_word(void *engine)
{
    return (*static_cast<Engine *>(engine))();
}

template <class Engine> variate_words variate_words_of(Engine &engine)
{
    variate_words words = {variate_next_word<Engine>, &engine, Engine::min(), Engine::max()};
    return words;
}
}
}
#endif

#endif
