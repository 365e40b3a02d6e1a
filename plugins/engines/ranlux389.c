enum { STRIDE = 389 };

#include "james.h"

VARIATE_ENGINE(.name = "ranlux389", .help = "James's RANLUX at its highest luxury, level 4",
               RANLUX_SLOTS)
