/* An experiment as its file describes it: keys and numbers checked, formulas parsed, data read.
 * What the formulas' names mean is left to the model. An optional formula that is absent is NULL.
 */
#ifndef EXPERIMENT_EXPERIMENT_H
#define EXPERIMENT_EXPERIMENT_H

#include "base/names.h"
#include "estimate/tally.h"
#include "sampler/sampler.h"

struct experiment_text {
    const char *text;
    struct position where;
};

/* A constant, a swept constant or an estimate. Lists and data columns are syntax too. */
struct experiment_formula {
    struct experiment_text name;
    const struct syntax *value;
};

/* How gibbs redraws a vector whose law reads its own elements. */
enum experiment_update {
    EXPERIMENT_UPDATE_UNSAID,
    EXPERIMENT_UPDATE_EACH,     /* in turn, given the latest values */
    EXPERIMENT_UPDATE_TOGETHER, /* at once, given the last state */
};

struct experiment_variable {
    struct experiment_text name;
    const struct syntax *target; /* a law or a formula */
    const struct syntax *size;
    enum sampler_kind sampler;
    const struct syntax *proposal;
    const struct syntax *k;
    const struct syntax *observed;
    const struct syntax *init;
    enum experiment_update update;

    /* The target of a process only lists its formulas, and that of a member names its process. */
    const struct experiment_process *process;
    bool is_member;

    /* The dependent variables that it is one of, or NULL. Each group also has a variable for its
     * copula, after all the others. Its target is that call, or lists the group's correlations. */
    const struct experiment_group *group;
    bool is_copula;

    const struct syntax *sum; /* the call of compound that this is the hidden count of; or NULL */
};

struct experiment_row {
    struct experiment_variable variable;
    size_t member;
};

/* A loop. Each name that its rows assign is a member, as is `steps`, which is the last. Among the
 * variables, the members follow their process, as NAME.row. */
struct experiment_process {
    /* In the order in which they run: those of `start`, `steps`, those of `step`, `until`. The
     * last assigns a number past those of the members. */
    size_t row_count;
    struct experiment_row *rows;
    size_t first_of_step;
    const struct experiment_row *steps, *until; /* either may be NULL */

    size_t member_count;
    struct names members; /* without `steps` */
};

/* A method as a file names it: the options that it takes, and what it makes of the laws. */
struct experiment_method {
    const char *name;
    unsigned options;        /* a bit for each key that it takes */
    bool from_cube;          /* each draw is a function of a point of the unit cube */
    bool adapts;             /* it learns where in the cube to draw */
    bool runs_chains;        /* and then one of the next two holds */
    bool joins_densities;    /* the laws are the factors of one joint density */
    bool draws_conditionals; /* each law is drawn given the others' latest values */
};

/* The first is the default. */
extern const struct experiment_method experiment_methods[];

struct experiment {
    const char *path; /* for messages */
    const char *text; /* as it was read, for a report: the file may be a pipe, or change */
    size_t length;

    /* Every file that the experiment was read from, which a run must not overwrite. */
    size_t input_count;
    const char **inputs;

    /* Where the data came from, for messages. */
    size_t origin_count;
    struct experiment_origin *origins;

    /* What every result must tell of the reading, such as rows that were dropped. */
    size_t warning_count;
    const char **warnings;

    /* Paths here and in `output` are ready to open: the file's folder has been put in front. */
    size_t plugin_count;
    struct experiment_text *plugins;

    struct rng_settings rng;
    struct experiment_text engine; /* as named. A job finds a plugin's, and puts it in `rng` */
    bool has_seed;

    /* It resumes a checkpoint of format 1 or 2. What is now refused as ambiguous keeps the meaning
     * that it had then, since the file cannot be changed without losing the checkpoint. */
    bool resumes_older_run;

    /* No name is defined twice among these three; a swept constant replaces a plain one. */
    size_t constant_count;
    struct experiment_formula *constants;
    size_t sweep_count;
    struct experiment_formula *sweep; /* each value is a list of numbers, or a formula for one */
    size_t variable_count;
    struct experiment_variable *variables;
    struct names histories; /* the names in any formula's history(...) */

    size_t estimate_count;
    struct experiment_formula *estimates;
    const struct syntax *where; /* the cut on all statistics and samples; or NULL */

    const struct experiment_method *method;
    struct position method_where;
    uint64_t replicates, chains, thin; /* 0 for the default */
    uint64_t warmup;
    bool has_warmup;

    uint64_t samples; /* with its default filled in */
    bool has_stop;
    struct estimate_goal goal;
    double max_seconds; /* 0 for no cap */

    struct experiment_text output;   /* text is NULL for none, "-" for standard output */
    size_t column_count;             /* 0 for every variable */
    struct experiment_text *columns; /* each a formula: a name, or an element such as v[2] */
    bool writes_log_density;

    size_t kept_count;
    struct experiment_text *kept; /* formulas whose draws the results hold */
};

/* The file that these data were read from, or NULL. `row` is turned from one of theirs, from 0,
 * into the file's, counted as a spreadsheet does. */
const char *experiment_find_row(const struct experiment *experiment, const struct syntax *data,
                                size_t *row);

/* Whether `stop` asks for a precision, and not only caps the time. */
bool experiment_has_goal(const struct experiment *experiment);

/* A constant from memory, row by row. Its values are NULL if they are past the limit on data. */
struct experiment_array {
    const char *name;
    struct shape shape;
    const double *values;
};

/* Settings from the command line, each PATH=VALUE with a dotted path and a YAML value. They
 * override the file, later ones last, and paths in them are relative to the current folder. */
struct experiment_overrides {
    size_t count;
    const char *const *settings;
    const char *output; /* replaces the name of the samples file, unless NULL */

    /* From a program, and borrowed. The arrays are set before the settings. */
    size_t array_count;
    const struct experiment_array *arrays;
    size_t kept_count;
    const char *const *kept;
};

struct experiment *experiment_read_file(const char *path, struct experiment_overrides overrides,
                                        struct arena *arena, struct error *error);

/* `path` only names the text in messages and gives the folder for relative paths. The text is
 * borrowed. */
struct experiment *experiment_read_text(const char *text, size_t length, const char *path,
                                        struct experiment_overrides overrides, struct arena *arena,
                                        struct error *error);

/* A built-in engine takes effect at once. */
void experiment_name_engine(struct experiment *experiment, struct experiment_text name);

/* The experiment that a lone law stands for, with one variable, x, the default engine and no seed.
 * Places in errors are within the law's text. */
struct experiment *experiment_of_law(const char *law, const char *const *plugins,
                                     size_t plugin_count, struct arena *arena, struct error *error);

#endif
