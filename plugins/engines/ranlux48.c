/* As the C++ standard defines it, in [rand.eng.sub] and [rand.predef]. */
enum { BITS = 48, USED = 11, STRIDE = 389 };

#include "ranlux.h"

static void seed(void *state, uint64_t value)
{
    uint64_t outputs[DIGITS];
    value = value ? value : 19780503;
    for (int i = 0; i < DIGITS; i++) {
        uint64_t low = next_seed(&value);
        outputs[i] = (low + (next_seed(&value) << 32)) & LARGEST;
    }
    ((struct ranlux *)state)->z = state_after(outputs, outputs[DIGITS - 1] == 0);
}

VARIATE_ENGINE(.name = "ranlux48", .help = "the 48-bit RANLUX of C++", RANLUX_SLOTS)
