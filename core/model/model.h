/* An experiment with its names resolved: constants folded, formulas in one graph, laws built.
 * Every method starts from it. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "base/names.h"
#include "experiment/experiment.h"
#include "law/build.h"

struct model_variable {
    const struct experiment_variable *source;
    const char *name;
    struct position where;
    size_t id;                         /* its index, if it is among the model's variables */
    const struct formula_scope *scope; /* the model's, unless it is a row of a process */
    bool is_looped;                    /* such a row, which is drawn anew in each step */
    bool is_repeat; /* such a row unrolled, in a step past the first: results do not list it */
    bool hidden;    /* from the default columns, the summary and the pictures */
    bool has_law;
    bool folded; /* under chains, a law with one value has become that constant, and is no more */
    size_t size; /* as `size` or the observed data give it; else 0 */

    /* An input whose id is the variable's index, if it is random; the data, if it is observed;
     * otherwise its formula, in which other formula variables stand written out. */
    const struct formula *value;
    const struct law *law; /* NULL for a formula */

    /* Metropolis cannot move through the atoms of a censored law, or on a scaled count or a joint
     * law that has no density. So `value` and `law` are then those before the censoring or the
     * scaling, or of the scores that the joint law maps, and this is what is recorded of them.
     * Otherwise NULL. */
    const struct formula *recorded;

    /* A dependent variable is a formula of its group's copula, and this is its own law. */
    const struct law *margin;
    bool of_scores; /* a copula's variable holds normal scores, not uniforms */

    const struct formula *history;     /* of a member of a process, if it is asked for and kept */
    const struct unrolling *unrolling; /* of a process, if its laws are variables of their own */
};

struct model {
    const struct experiment *experiment;
    struct arena *arena;
    struct formula_scope scope; /* constants and variables */

    /* The experiment's constants, then its swept ones; variables follow them in `names`. */
    size_t constant_count;
    const struct formula **constants;
    struct names names;

    size_t variable_count;
    struct model_variable *variables; /* as written, and then those of unrolled processes */
    const size_t *order;              /* each after those that it uses, unless `circular` */
    bool circular;                    /* only chains allow it */
    size_t width;                     /* values in one draw; under chains, the random ones */
};

/* `swept` holds a value for each of the experiment's swept constants. */
struct model *model_build(const struct experiment *experiment, struct plugin_registry *plugins,
                          const double *swept, struct arena *arena, struct error *error);

/* Refuses a pdf that the method would take as written, where that may differ from its law and the
 * file has not asked for it. */
bool model_check_factors(const struct model *model, struct error *error);

/* A scope with no variables, and only the constants that no swept one affects. */
const struct formula_scope *model_fixed_scope(const struct experiment *experiment,
                                              struct plugin_registry *plugins, struct arena *arena,
                                              struct error *error);

static inline bool model_is_random(const struct model_variable *variable)
{
    return variable->has_law && !variable->source->observed;
}

/* What the variable's name stands for, in formulas and in results. */
static inline const struct formula *model_recorded(const struct model_variable *variable)
{
    return variable->recorded ? variable->recorded : variable->value;
}

static inline bool model_is_shown(const struct model_variable *variable)
{
    return !variable->hidden && !variable->source->observed;
}

/* NULL if the name is not a variable's. */
const struct model_variable *model_find(const struct model *model, const char *name);

/* Lowers a formula that must be constant; `what` names it in the error. */
const struct formula *model_constant(const struct model *model, const struct syntax *syntax,
                                     const char *what, struct error *error);

/* Refuses a constant formula that holds NaN. */
bool model_check_constant(const struct formula *constant, const char *name, struct position where,
                          struct error *error);

/* Builds a call as a law for the variable: its target, or a proposal. */
const struct law *model_law(const struct model *model, const struct model_variable *variable,
                            const struct syntax *call, size_t size, struct error *error);

#endif
