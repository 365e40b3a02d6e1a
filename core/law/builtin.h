/* The laws that the core builds from formulas and from other laws, and what they share: reading
 * their calls, their arguments, and a range from `lower` to `upper`. */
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
struct law *censored_build(const struct law_request *request, const struct law_builtin *builtin,
                           const struct syntax *call, struct error *error);
struct law *compound_build(const struct law_request *request, const struct law_builtin *builtin,
                           const struct syntax *call, struct error *error);
/* The law of its count, for a sum that compound_build made with one. */
const struct law *compound_count(const struct law *sum);
struct law *flat_build(const struct law_request *request, const struct law_builtin *builtin,
                       const struct syntax *call, struct error *error);

/* Of a call NAME(subject, lower, upper). A bound that is left out is NULL. */
struct law_call {
    const struct syntax *subject;
    const struct syntax *lower;
    const struct syntax *upper;
    const struct syntax *normalize;
};

/* `subject` is the name of the first parameter. */
bool law_read_call(const struct syntax *call, const char *subject, struct law_call *parts,
                   struct error *error);

/* A law with nothing yet but its name, place and shape. */
struct law law_blank(const struct law_request *request, const struct syntax *call,
                     struct shape shape);

/* Widens *size, which is 0 for a scalar, to that of a vector. Refuses any other shape. */
bool law_agree_on_size(size_t *size, struct shape shape, struct position where, const char *what,
                       struct error *error);

/* Makes the formula one of the law's `arguments`, unless it is constant. */
bool law_add_argument(struct law *law, const struct formula *formula, struct argument *argument,
                      struct arena *arena, struct error *error);

/* Gives a law the arguments of one that it is made from, and what is known of that one's spread. */
bool law_add_part(struct law *law, const struct law *part, struct arena *arena,
                  struct error *error);

/* The `lower` and `upper` of a call. */
struct law_range {
    const struct formula *formulas[2];
    struct argument lower;
    struct argument upper;
};

/* Lowers them, and widens *size to theirs. Refuses constants that leave nothing between them. */
bool law_range_read(struct law_range *range, const struct law_request *request,
                    struct law_call parts, double default_lower, size_t *size, struct error *error);
/* Makes those that vary arguments of the law. */
bool law_range_attach(struct law_range *range, struct law *law, struct arena *arena,
                      struct error *error);

static inline bool law_range_is_fixed(const struct law_range *range)
{
    return formula_values(range->formulas[0]) && formula_values(range->formulas[1]);
}

/* Two tiles of the law's shape, moved inwards to whole numbers if it is discrete. A bound that is
 * NaN is refused: on a quiet tile, both are then NaN. */
bool law_range_spread(const struct law_range *range, const struct law *law, struct tile tile,
                      double *lower, double *upper, struct error *error);

#endif
