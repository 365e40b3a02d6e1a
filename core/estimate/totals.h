/* The totals, as the rest of this folder sees them. */
#ifndef ESTIMATE_TOTALS_H
#define ESTIMATE_TOTALS_H

#include "estimate/pilot.h"

/* Until its frame is fitted, only the pilot has a meaning. No tally then looks at the frame or the
 * sums, so a reading may fill them for itself. */
struct estimate_totals {
    struct layout layout;
    bool framed;
    struct pilot pilot; /* emptied when further draws are merged */
    struct frame *frame;
    struct sums *sums;
};

#endif
