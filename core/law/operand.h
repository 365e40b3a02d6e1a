/* What the laws of the core share: reading their calls, and values that may vary for each draw. */
#ifndef LAW_OPERAND_H
#define LAW_OPERAND_H

#include "law/build.h"

/* Of a call NAME(subject, lower, upper). A bound that is left out is NULL. */
struct law_call {
    const struct syntax *subject;
    const struct syntax *lower;
    const struct syntax *upper;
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

/* A constant, or one of a law's arguments. */
struct law_operand {
    size_t width;
    const double *values; /* NULL unless it is constant */
    size_t argument;
};

bool law_add_operand(struct law *law, const struct formula *formula, struct law_operand *operand,
                     struct arena *arena, struct error *error);

/* Gives a law the arguments of one that it is made from, and what is known of that one's spread. */
bool law_add_part(struct law *law, const struct law *part, struct arena *arena,
                  struct error *error);

/* Writes it as a tile of `width` columns, repeating a scalar. */
void law_spread(struct law_operand operand, struct law_tile tile, size_t width, double *out);

/* The `lower` and `upper` of a call. */
struct law_range {
    const struct formula *formulas[2];
    struct law_operand lower;
    struct law_operand upper;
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

/* Two tiles of the law's shape, moved inwards to whole numbers if it is discrete. Fails on NaN. */
bool law_range_spread(const struct law_range *range, const struct law *law, struct law_tile tile,
                      double *lower, double *upper, struct error *error);

#endif
