/* The density program: a model as the map from a point to its log density, which chains consume.
 *
 * A position is a tile of n points: the values x of all random variables side by side, and then
 * their unconstrained coordinates u, laid out alike. The graph of the program is
 *
 *     u -> transform -> x -> formulas -> each law's log density -> sums of those terms
 *
 * It is compiled once. The joint density, a variable's Markov blanket and the arguments of a law
 * are sub-programs of it, which the graph's structure alone decides.
 *
 * Terms are added parents first, and the first that is not finite decides a sum. So a point that a
 * prior rules out is -inf, whatever later laws make of it. A point where a law refuses its
 * arguments is NaN; model/density_edge.h explains it afterwards.
 *
 * The order of use: density_new; the method sets each variable's `first` and `is_factor`;
 * density_build; any requests for programs; density_compile. The transforms may be set last, since
 * a law tells its support only at a valid point. */
#ifndef MODEL_DENSITY_H
#define MODEL_DENSITY_H

#include "formula/subprogram.h"
#include "model/model.h"
#include "model/transform.h"

/* In elementary functions: an arithmetic operation, of which formula_program_work counts eight to
 * a function. */
#define DENSITY_OPERATION_WORK 0.12

/* A sub-program. It reads each variable's values from a position, but for those that it computes.
 */
struct density_program {
    struct formula_list anew, outputs;
    const struct formula_subprogram *subprogram;
    struct density_program *next;
};

struct density_variables {
    size_t count;
    const struct density_variable **items;
};

struct density_variable {
    const struct model_variable *source;
    size_t index;          /* among the model's variables */
    const struct law *law; /* NULL for a formula */
    size_t width;          /* its columns; an observed variable has none */
    const double *data;    /* if it is observed: `rows` independent values of the law's shape */
    size_t rows;

    struct density_variables parents;  /* those that its law names, as written; perhaps itself */
    struct density_variables children; /* the others whose laws name it, in the model's order */
    double work; /* of its log density at one point, in elementary functions */

    /* The method sets these. */
    size_t first;            /* column */
    bool is_factor;          /* its log density is needed */
    const struct law *drawn; /* the same law with a `draw`, if that is needed */

    /* density_build sets these. */
    const struct formula *value;   /* its x, as its own law reads it */
    const struct formula *guarded; /* its x, as its children read it */
    const struct formula *terms;   /* of its log density */
    const struct density_program *arguments;
    const struct density_program *factor; /* gives one column: the sum of its terms */
};

struct model_density {
    const struct model *model;
    struct density_variable *variables; /* one for each of the model's */
    bool has_data;
    size_t width;                 /* columns of x */
    struct transform *transforms; /* for each column */

    /* The first columns, which the joint program reads as u. */
    size_t joint_width;
    const struct formula *u, *transformed;

    struct formula_substitution *substitution; /* from the model's graph to the program's */
    struct density_program *requests;
    const struct formula_program *program;
    struct formula_cutter *cutter;
    struct formula_list known; /* what sub-programs read from a position */
    size_t *known_columns;
    size_t most_outputs; /* of any sub-program */
};

/* Reads the model's laws and data, and which variables each law names. */
struct model_density *density_new(const struct model *model, struct error *error);

/* The variables in the model's order, in which each follows those that it names. */
static inline struct density_variable *density_in_order(const struct model_density *density,
                                                        size_t place)
{
    return &density->variables[density->model->order[place]];
}

/* The random variables that some formulas of the model depend on, as written. */
bool density_find_named(const struct model_density *density, struct formula_list formulas,
                        struct density_variables *named, struct error *error);
bool density_is_among(const struct density_variable *variable, struct density_variables named);

static inline bool density_names_itself(const struct density_variable *variable)
{
    return density_is_among(variable, variable->parents);
}

/* A program of its own for some formulas of the model, which is given the values of `named`. */
const struct formula_program *density_compile_apart(struct density_variables named,
                                                    struct formula_list formulas,
                                                    struct arena *arena, struct error *error);

bool density_build(struct model_density *density, size_t joint_width, struct error *error);

/* The part of the log density that a move can change. */
struct density_blanket {
    const struct density_program *program; /* gives `columns` log densities, from x */
    size_t columns;
    double work;
};

/* A variable's Markov blanket: its own factor and its children's. If `by_element`, and each term
 * depends on one element of the variable alone, there is a column for each element, and all the
 * elements can then move at once. */
const struct density_blanket *density_blanket(struct model_density *density,
                                              const struct density_variable *variable,
                                              bool by_element, struct error *error);

/* All the factors. */
struct density_joint {
    struct density_blanket all;
    /* The same from the joint columns of u, and the others of x. A gradient is one more output. */
    const struct density_program *unconstrained;
};
enum { DENSITY_JOINT_X, DENSITY_JOINT_LOG_JACOBIAN, DENSITY_JOINT_LOG_DENSITY };

const struct density_joint *density_joint(struct model_density *density, struct error *error);

/* Any formulas of the model, such as the arguments of a proposal. */
const struct density_program *density_formulas(struct model_density *density,
                                               struct formula_list formulas, struct error *error);

bool density_compile(struct model_density *density, struct error *error);

/* One thread's memory, for tiles of up to `capacity` points. */
struct density_work {
    const struct model_density *density;
    struct formula_machine *machine;
    const double **known, **outputs;
    const double *x; /* the position that `known` points into, and its number of points */
    size_t n;

    size_t capacity;
    struct law_work **laws; /* three for each variable, started when first needed */
    struct arena arena;
};

struct density_work *density_start(const struct model_density *density, size_t capacity,
                                   struct arena *arena, struct error *error);

struct density_position {
    size_t n;
    const double *x; /* u follows it, if the program reads that */
    bool quiet;      /* as in struct tile */
};

/* The program's outputs, valid until the next run; NULL on failure. */
const double *const *density_run(struct density_work *work, const struct density_program *program,
                                 struct density_position position, struct error *error);

/* The same where the points are one, rounded in several ways: see formula/jitter.h. */
const double *const *density_run_jittered(struct density_work *work,
                                          const struct density_program *program,
                                          struct density_position position, uint16_t jitter,
                                          struct error *error);

/* One variable's factor at one point. Fails on NaN and on arguments out of range, and says where.
 */
bool density_factor_at(struct density_work *work, const struct density_variable *variable,
                       const double *x, double *value, struct error *error);

/* Appends " at a = 1, b = 2": the values at one point that the variable's density depends on. */
void density_append_point(const struct density_variable *variable, const double *x,
                          struct error *error);

/* Adds each row of terms to the column of sums that owns it; with no owners, to the first. A sum
 * that is not finite stays as it is. */
void density_add_terms(size_t n, size_t rows, const int32_t *owners, const double *terms,
                       double *sums);

/* A law given the rest of a position, valid until the next run. Values are tiles of its shape. */
struct density_conditional {
    struct law_work *work;
    struct tile arguments;
};

/* `law` is the variable's `law`, its `drawn`, or its law as written. */
bool density_condition(struct density_work *work, const struct density_variable *variable,
                       const struct law *law, struct density_position position,
                       struct density_conditional *conditional, struct error *error);

static inline bool density_draw(struct density_conditional given, struct rng_stream *stream,
                                double *x, struct error *error)
{
    const struct law *law = given.work->law;
    return law->slots.draw(given.work, given.arguments, stream, x, error) ||
           error_locate(error, law->where);
}

static inline bool density_log_terms(struct density_conditional given, const double *x,
                                     double *terms, struct error *error)
{
    return given.work->law->slots.log_density(given.work, given.arguments, x, terms, error);
}

static inline bool density_support(struct density_conditional given, double *lower, double *upper,
                                   struct error *error)
{
    return given.work->law->slots.support(given.work, given.arguments, lower, upper, error);
}

/* Whether the next two exist, are quick, and undo each other. */
static inline bool density_has_quantiles(const struct density_variable *variable)
{
    const struct law *law = variable->law;
    return law->constraint == LAW_INTERVAL && law->slots.log_tail && law->slots.quantile &&
           !law->slow_quantile;
}

static inline bool density_log_cdf(struct density_conditional given, const double *x, double *out,
                                   struct error *error)
{
    return given.work->law->slots.log_tail(given.work, given.arguments, VARIATE_LOWER, x, out,
                                           error);
}

static inline bool density_quantile(struct density_conditional given, const double *p, double *x,
                                    struct error *error)
{
    return given.work->law->slots.quantile(given.work, given.arguments, VARIATE_LOWER, p, x, error);
}

#endif
