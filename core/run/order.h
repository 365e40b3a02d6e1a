/* What rank 0 tells the other ranks to do. Item i of an order falls to rank (i - first) % size. */
#ifndef RUN_ORDER_H
#define RUN_ORDER_H

#include "method/method.h"

enum order_kind { ORDER_END, ORDER_POINTS, ORDER_ROUND };

/* Sent as it is, which cannot fail. A round's order is followed by a message with the method's
 * state. */
struct order {
    uint64_t kind;
    uint64_t seed;
    uint64_t point;
    struct method_round round;
};

#endif
