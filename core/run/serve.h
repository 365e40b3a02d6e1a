/* All that a rank other than 0 does: it carries out orders, until rank 0 calls share_end. */
#ifndef RUN_SERVE_H
#define RUN_SERVE_H

#include "run/job.h"

void serve_orders(struct job *job);

#endif
