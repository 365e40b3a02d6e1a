enum { STRIDE = 223 };

#include "james.h"

VARIATE_ENGINE(.name = "ranlux", .help = "James's RANLUX at its default luxury, level 3",
               RANLUX_SLOTS)
