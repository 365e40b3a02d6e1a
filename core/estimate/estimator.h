/* Reads statistics from the totals. */
#ifndef ESTIMATE_ESTIMATOR_H
#define ESTIMATE_ESTIMATOR_H

#include "estimate/batches.h"
#include "estimate/distribution.h"
#include "estimate/ranks.h"
#include "estimate/reasons.h"
#include "estimate/spread.h"
#include "estimate/totals.h"

/* One number of a statistic, with its error in parts that a formula can carry by the delta method.
 */
struct linearised {
    struct result_estimate estimate;
    bool lucky;         /* its error is 0 only because every draw so far gave the same value */
    bool awaits_unseen; /* it is in doubt for mass that more draws may yet reach */

    /* The independent parts of its error. */
    double *deviations; /* room that the caller gives, for each batch */
    double unseen;      /* what one event would add, of a kind that was never seen */
    double slack;       /* what batches cannot show, such as binning */
    double shift;       /* the same, but shared with the element's other numbers */
    double missed;      /* the part of the slack that is mass which a search has found */

    double event;        /* what one more rare event would add; 0 if there are none */
    struct range bounds; /* on what it can be */
    double stretch[2];   /* of its interval's two arms, over those of a symmetric one */
};

/* On each element of a source, while every value that it uses ranges over one box. */
struct source_bounds {
    size_t source;            /* or LAYOUT_NONE */
    const double *low, *high; /* NULL if they cannot be had */
};

struct estimator {
    const struct estimate_totals *totals;
    const struct layout *layout;
    const struct frame *frame;
    const struct sums *sums;
    struct arena arena;
    struct batches batches; /* within the cut of what was last read, as are the weights' figures */
    double weights_ess;
    bool heeds_rounding;
    const struct unseen_search *search; /* or NULL */
    struct unseen_note *
        *notes; /* for each number of each statistic; NULL unless there is a search */
    const char *weights_reason; /* why nothing may be divided by their sum, or NULL */

    size_t column; /* whose law this is, or LAYOUT_NONE */
    bool mirrored; /* it is that of the column's negative */
    struct distribution law;
    struct sorter sorter;
    struct ranks *ranks; /* NULL unless the pilot holds all the draws of chains */

    struct source_bounds over_counts, over_reals;

    size_t histogram; /* the last whose terms were judged, or LAYOUT_NONE */
    bool histogram_is_heavy;
};

/* On failure too, the caller frees the estimator's arena. */
bool estimator_start(struct estimator *estimator, const struct estimate_totals *totals,
                     struct error *error);

/* From now on, only the draws count that meet the cut of this column. */
void estimator_enter(struct estimator *estimator, size_t column);

/* Fills an estimate for each output of the statistic that has this number. */
bool estimator_read(struct estimator *estimator, size_t number, size_t element,
                    struct linearised *linears, struct error *error);

/* Fills an estimate for each element of the estimand; `lucky` is set if any statistic is. */
bool estimator_combine(struct estimator *estimator, const struct estimand *estimand,
                       struct result_estimate *estimates, bool *lucky, struct error *error);

const struct distribution *estimator_law(struct estimator *estimator, size_t column);
/* That of the column's negative. Shares count from below, so only this resolves a far upper tail.
 */
const struct distribution *estimator_mirrored_law(struct estimator *estimator, size_t column);

/* A reading notes its errors. The search then says what they cannot cover, and sets *found if
 * another reading would differ. Reasons are put in `reasons`. */
bool estimator_start_notes(struct estimator *estimator, const struct unseen_search *search,
                           struct error *error);
bool estimator_seek_unseen(struct estimator *estimator, const struct unseen_search *search,
                           bool *found, struct arena *reasons, struct error *error);

/* The rest is for those that read one kind of statistic. */

typedef bool estimator_rule(struct estimator *estimator, const struct statistic *statistic,
                            const struct layout_item *item, struct linearised *linears,
                            struct error *error);
estimator_rule estimator_mean, estimator_covariance, estimator_sd, estimator_correlation,
    estimator_standardised_moment, estimator_bin, estimator_shortfall, estimator_quantiles,
    estimator_shortest, estimator_index;

/* What the mean of an index's own terms is divided by. */
double estimator_index_divisor(const struct estimator *estimator, const struct layout_item *item);

/* The first reason that is given stands. */
static inline void estimate_doubt(struct result_estimate *estimate, const char *reason)
{
    estimate->reason = estimate->reason ? estimate->reason : reason;
}

/* Of the doubles about this value. */
double estimate_spacing(double value);

/* Hides the error of an estimate in doubt, and keeps any other's interval about its value. */
void estimate_finish(struct result_estimate *estimate, struct range bounds);

bool estimator_is_heavy(const struct estimator *estimator, size_t summand, unsigned order);

/* Doubts an estimate if a summand's weights have collapsed, or its terms are too heavy. */
void estimator_check_terms(const struct estimator *estimator, size_t summand,
                           struct result_estimate *estimate);

/* Doubts one that rests on a few weighted draws, or on a few excursions of chains. */
void estimator_check_skewness(const struct estimator *estimator, size_t summand,
                              struct spread spread, struct result_estimate *estimate);

/* What must be added to an error to bring it up to the least that replicates allow. `unit` is what
 * a term of 1 adds to the estimate. */
double estimator_unshown_error(const struct estimator *estimator, size_t summand, double unit,
                               double error);

/* The largest weight of a draw, or 1 where there are none. */
static inline double estimator_heaviest(const struct estimator *estimator)
{
    const struct layout *layout = estimator->layout;
    return layout_is_weighted(layout)
               ? estimator->sums->ranges[layout_weight(layout, estimator->batches.cut)].high
               : 1;
}

/* The independent draws that an estimate's are worth, where its own batches cannot tell. */
double estimator_worth(const struct estimator *estimator, const struct result_estimate *estimate);

/* The range of the terms in and around a bin, out to where there are enough of them. If the bins
 * far around have too few, it is that of the whole histogram. */
struct range estimator_terms_near(const struct estimator *estimator, size_t bin, double enough);

/* Under chains, judges a statistic of the column by how its own summand and the column mix. */
void estimator_check_chains(struct estimator *estimator, size_t column, size_t summand,
                            struct result_estimate *estimate);

/* Whether chains have mixed in a column that has a summary. */
enum mixed { MIXED_UNKNOWN, MIXED_FROZEN, MIXED_YES, MIXED_NO };
enum mixed estimator_mixed(struct estimator *estimator, size_t column);

/* Whether a column that never varied may be a constant by its formula or its laws. */
bool estimator_may_be_constant(struct estimator *estimator, size_t column);

/* Whether it never varied in any chain, and the search answers for its other values. */
bool estimator_is_certain(const struct estimator *estimator, size_t column);

/* Notes the error of one number of a statistic, and applies what a search has found of it. */
void estimator_heed_unseen(const struct estimator *estimator, size_t statistic, size_t index,
                           struct linearised *linear);

/* Doubts the estimate, or widens its error, if the rounding of the column's values outweighs it. */
void estimator_check_rounding(const struct estimator *estimator, const struct statistic *statistic,
                              size_t column, struct linearised *linear);

/* Gives the error of an event that was never seen, which would have this share of the mean and a
 * value within the range. */
void estimate_allow_for_event(struct range range, double share, struct linearised *linear);

/* Complete the estimate of a mean, or of a covariance in centred units, whose terms never varied.
 */
estimator_rule estimator_allow_for_unvaried, estimator_allow_for_unvaried_product;

#endif
