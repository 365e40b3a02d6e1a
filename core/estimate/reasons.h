/* Why an estimate may not be reliable. */
#ifndef ESTIMATE_REASONS_H
#define ESTIMATE_REASONS_H

#define REASON_FEW_DRAWS "too few draws for an error; raise samples"
#define REASON_FEW_BEYOND "too few draws lie beyond this quantile; raise samples"
#define REASON_NONE_PASS "no draw met the condition; raise samples, or use 'method: adaptive'"
#define REASON_FEW_PASS "too few draws met the condition; raise samples, or use 'method: adaptive'"
#define REASON_INFINITE "some draws are infinite, or too large to sum"
#define REASON_NOT_FINITE "the value or its error is not finite"
#define REASON_UNDERFLOW "the value is too small for a double; change the units"
#define REASON_OUT_OF_SCALE "later draws differ vastly in size from the first ones"
#define REASON_HEAVY "the tail is too heavy: the variance seems to be infinite"
#define REASON_HEAVY_SQUARES "the tail is too heavy: the fourth moment seems to be infinite"
#define REASON_HEAVY_POWERS "the tail is too heavy for a moment of this order to have an error"
#define REASON_HEAVY_BIN                                                                           \
    "a few huge terms decide this bin, and their tail seems too heavy for an error"
#define REASON_NEVER_MOVED                                                                         \
    "every draw gave the same value, and nothing bounds what a rare one might give; raise samples"
#define REASON_UNRESOLVED                                                                          \
    "the spread is too fine for doubles of this size; work with differences from a nominal "       \
    "value throughout"
#define REASON_NO_VARIANCE "a correlation needs both formulas to vary"
#define REASON_NO_SHAPE "every draw gave the same value, which has no skewness or kurtosis"
#define REASON_NO_SHARES                                                                           \
    "every draw gave the same value, so there is no variance to share among inputs"
#define REASON_POLE "the formula is unbounded within the errors of its statistics"
#define REASON_UNSEEN                                                                              \
    "no draw has reached values that would move it by more than its error, as near %s; %s"

#define REASON_COLLAPSED                                                                           \
    "the weights have collapsed onto a few draws; use a proposal that is nearer the target, or "   \
    "wider"
#define REASON_HEAVY_WEIGHTS                                                                       \
    "the tail of the weighted values is too heavy: their variance seems to be infinite; try a "    \
    "wider proposal"

#define REASON_FROZEN "it never changes within most chains, so they cannot show its error"
#define REASON_DRIFT "the chains are still drifting; lengthen the warm-up, or check the model"
#define REASON_DISAGREE "the chains disagree with each other; run them longer, or check the model"
#define REASON_FEW_EFFECTIVE "the chains hold fewer than 400 effective draws; raise samples"
#define REASON_FEW_VISITS "a few excursions of the chains decide it; raise samples"

#endif
