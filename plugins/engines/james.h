/* RANLUX as James (1994) wrote it for the CERN library, at the luxury that STRIDE gives. */
enum { BITS = 24, USED = 24 };

#include "ranlux.h"

static void seed(void *state, uint64_t value)
{
    uint64_t outputs[DIGITS];
    value = value ? value : 314159265;
    for (int i = DIGITS; i-- > 0;)
        outputs[i] = next_seed(&value) & LARGEST;
    ((struct ranlux *)state)->z = state_after(outputs, outputs[0] == 0);
}
