/* The laws that the core builds from formulas and from other laws. */
#ifndef LAW_BUILTIN_H
#define LAW_BUILTIN_H

#include "law/build.h"

struct law_builtin {
    const char *name;
    const char *form;
    const char *help;
    struct law *(*build)(const struct law_request *request, const struct law_builtin *builtin,
                         const struct syntax *call, struct error *error);
    /* Of a density that is written as a formula. */
    enum law_constraint constraint;
    bool logarithmic;
};

struct law *formula_law_build(const struct law_request *request, const struct law_builtin *builtin,
                              const struct syntax *call, struct error *error);
struct law *truncated_build(const struct law_request *request, const struct law_builtin *builtin,
                            const struct syntax *call, struct error *error);
struct law *mixture_build(const struct law_request *request, const struct law_builtin *builtin,
                          const struct syntax *call, struct error *error);

#endif
