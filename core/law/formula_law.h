/* pdf, log_pdf, pmf and log_pmf: a density that is a formula in the variable's own name. */
#ifndef LAW_FORMULA_LAW_H
#define LAW_FORMULA_LAW_H

#include "formula/program.h"
#include "law/builtin.h"

/* Both programs are given the variable, then the first `given_count` - 1 of the law's arguments. */
struct formula_law {
    struct law law;
    bool coupled; /* the formula is a vector, whose elements read others of the variable */
    struct law_range range;
    const struct formula *variable, *formula; /* the log density, as it was compiled */
    size_t given_count;
    const struct formula_program *log_density;
    const struct formula_program *density; /* NULL if the log was written */
};

struct law_work *formula_law_start(const struct law *base, size_t capacity, struct arena *arena,
                                   struct error *error);

struct law_slots formula_law_slots(const struct formula_law *law);

#endif
