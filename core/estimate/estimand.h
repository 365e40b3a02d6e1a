/* Estimands: what an experiment wants estimated, as formulas of statistics of formulas of the
 * draws. */
#ifndef ESTIMATE_ESTIMAND_H
#define ESTIMATE_ESTIMAND_H

#include "formula/lower.h"

/* An integral is the unweighted mean of `summand`, divided by the unweighted mean of each element
 * of each of `divisors`. */
struct estimate_integrand {
    const struct formula *summand;
    struct formula_list divisors;
};

/* What a formula f becomes when its inputs are drawn a second time. */
struct estimate_mixes {
    const struct formula *twin; /* with all of them from that draw */
    struct formula_list mixes;  /* with one input each; or one, with the group that is named */
    const char *const *inputs;  /* their names; NULL for such a group */
};

/* What the method knows and statistics do not. */
struct estimate_model {
    const struct formula_scope *scope; /* constants and variables */
    void *context;
    /* `over` is NULL when the call does not name its variables. */
    bool (*integrand)(void *context, const struct syntax *call, const struct formula *f,
                      const struct syntax *over, struct estimate_integrand *integrand,
                      struct error *error);
    /* NULL unless draws are independent and have no weights. `of` is NULL if it is left out. */
    bool (*mix)(void *context, const struct syntax *call, const struct formula *f,
                const struct syntax *of, struct estimate_mixes *mixes, struct error *error);
};

struct estimands;
struct estimands *estimands_new(const struct estimate_model *model, struct arena *arena,
                                struct error *error);

/* For a method that aims its draws at the statistics, before any is added. */
void estimands_ask_for_guides(struct estimands *estimands);

/* Before any is added: lets this variable, which is 0 or 1, stand for a condition. */
bool estimands_allow_indicator(struct estimands *estimands, const struct formula *variable,
                               struct error *error);

/* First, if at all: every statistic is then taken over the draws that meet the condition. */
bool estimands_cut(struct estimands *estimands, const struct syntax *condition,
                   struct error *error);
/* The source that is 1 in those draws, or SIZE_MAX if there is no such cut. */
size_t estimands_where(const struct estimands *estimands);

/* Before any is added: lets the estimates name this one. */
bool estimands_declare(struct estimands *estimands, const char *name, const struct syntax *formula,
                       struct error *error);

bool estimands_add(struct estimands *estimands, const char *name, const struct syntax *formula,
                   struct error *error);
bool estimands_add_summary(struct estimands *estimands, const char *name,
                           const struct formula *variable, struct error *error);

/* The formulas of the draws, in the model's graph, whose tiles the statistics need. */
struct formula_list estimands_sources(const struct estimands *estimands);
bool estimands_has_source(const struct estimands *estimands, const struct formula *formula);
/* Their elements, in all. */
size_t estimands_width(const struct estimands *estimands);

/* Finds the first estimate that is a coverage interval of the formula: its level, and the number of
 * its first end among a result's estimates. */
bool estimands_find_interval(const struct estimands *estimands, const struct formula *formula,
                             double *level, size_t *first);

/* Under normalised weights, a quantile with a smaller tail than this rests on that tail alone. */
#define ESTIMATE_FAR_TAIL 0.2

/* What a method has learnt of a mean under normalised weights, by draws that do not count. */
struct aimed_mean {
    double offset; /* the mean is this plus that of weight times what is left */

    /* Nearly equal terms hide the few that differ by their whole size, until one is drawn. */
    double size, stray_chance;
};

/* What the model knows of a source. */
struct estimate_source {
    const double *rounding; /* about how far doubles put each element off; or NULL */

    struct aimed_mean
        *aimed; /* for each element, or NULL; a method fills it in before its first draw */

    bool may_jump;     /* as the draws move smoothly */
    bool must_vary;    /* it is a variable with a spread and no atom */
    bool may_be_point; /* some of what it uses has a spread of 0 */
    bool is_point;     /* all of it has */
};

/* Once all are added: one for each source, for the caller to fill in. */
struct estimate_source *estimands_facts(struct estimands *estimands, struct error *error);

/* In any letter case. */
bool estimate_is_statistic(const char *name);

#endif
