/* From a call such as normal(mu, 1) or truncated(...) to a law. */
#ifndef LAW_BUILD_H
#define LAW_BUILD_H

#include "formula/lower.h"
#include "law/law.h"

struct law_request {
    const struct formula_scope *scope;
    /* The variable's name, which is the argument of a pdf's formula and hides the scope's. */
    const char *variable;
    /* The length that a scalar law is repeated to, and that any other must have; 0 for any. */
    size_t size;
    struct arena *arena;
    bool may_be_factor; /* a pdf is then left as written, unless it says normalize=true */
    bool for_density;   /* its density will be a factor of a posterior, so far tails matter */
    bool for_tails;     /* it will be truncated, and so needs more than its density */
    bool for_function;  /* it is the law of cdf, density or the like, whose value is a result */
    const struct syntax *may_be_improper; /* the one call that may be a flat range; or NULL */
    /* The one call whose log density will only weigh given values, and so may be a mass at some
     * and a density at others; or NULL. */
    const struct syntax *may_be_likelihood;

    /* These choose an angle's turn. */
    bool for_data;               /* the law will only weigh data */
    const struct law_range *arc; /* the range that it will be truncated to, or NULL */
    const struct law *target;    /* the law that it is a proposal for, or NULL */
};

/* Whether the syntax is a call that names a law, or arithmetic that shifts or scales one such
 * call. Fails on a plugin that cannot be loaded. */
bool law_is_call(struct plugin_registry *plugins, const struct syntax *syntax, bool *is_law,
                 struct error *error);

/* Whether it is a call to pdf, log_pdf, pmf or log_pmf. */
bool law_is_density_call(const struct syntax *syntax);

/* Whether it is such a call, and says normalize=false. */
bool law_is_declared_factor(const struct syntax *syntax);

/* The law of such a call as it was written, if it has been left so; else NULL. */
const struct formula_law *law_as_formula(const struct law *law);

const struct law *law_build(const struct law_request *request, const struct syntax *call,
                            struct error *error);

/* The same, with a quantile wherever the law has tails. */
const struct law *law_build_inverted(const struct law_request *request, const struct syntax *call,
                                     struct error *error);

/* For listing and suggesting: the call form and meaning of each law that the core adds. False
 * past the last. */
bool law_builtin_at(size_t index, const char **name, const char **form, const char **help);

#endif
