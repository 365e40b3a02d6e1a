/* Where each chain has been while its draws were kept: the range of every column, whether or not a
 * statistic reads it. */
#ifndef METHOD_CHAIN_STUCK_VISITS_H
#define METHOD_CHAIN_STUCK_VISITS_H

#include "base/archive.h"
#include "method/chain/work.h"

/* Each array has a row of `chains` for each column. They lie in one block, from `low` on. */
struct chain_visits {
    size_t width, chains;
    uint64_t steps; /* that every chain has made */
    double *low, *high;

    /* The greatest of the column's own term in the log density, where chain_has_peaks. A narrow
     * component that lies amid a wide one shows in that alone. */
    double *peak;

    /* For each column of integers that has few values: a bit for each that some chain has taken. */
    uint64_t *taken;
};

bool chain_visits_start(struct chain_visits *visits, size_t width, size_t chains,
                        struct arena *arena, struct error *error);

/* For a task, whose group may have fewer chains than the visits were started with. */
void chain_visits_clear(struct chain_visits *visits, size_t chains);
bool chain_visits_note(struct chain_visits *visits, struct chain_work *work, struct error *error);
void chain_visits_merge(struct chain_visits *all, const struct chain_visits *more,
                        size_t first_chain);

/* Loads no more chains than the visits have room for. */
void chain_visits_archive(struct chain_visits *visits, size_t room, struct archive *archive);

/* The bit of `taken` for a value within the range; 0 in a column that has none. */
static inline uint64_t chain_bit_of(const struct transform *range, double value)
{
    bool has_bits = range->kind == TRANSFORM_FLOOR && range->upper - range->lower < 64;
    return has_bits ? UINT64_C(1) << ((int64_t)(value - range->lower) & 63) : 0;
}

bool chain_has_peaks(const struct chain_plan *plan, const struct density_variable *variable);

/* A variable's own terms at the group's points, with a row for each of law_factors. They are valid
 * until the next move. */
const double *chain_own_terms(struct chain_work *work, const struct density_variable *variable,
                              struct error *error);

/* A level that parts the chains in one column. */
struct chain_split {
    double level;
    size_t below, above; /* chains that were always at most the level, and always above it */
    size_t crossed;
};

/* Finds the level that the most chains keep to on both sides. Sets `below` to 0 unless, on each
 * side, those outnumber twice the chains that crossed. `room` is for three rows. */
struct chain_split chain_find_split(const struct chain_visits *visits, size_t column, double *room);

#endif
