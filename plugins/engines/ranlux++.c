/* RANLUX++ (Sibidanov 2017) as Hahnfeld and Moneta (2021) have it: 576 bits of each 2048 times 24.
 */
enum { BITS = 48, USED = 12, STRIDE = 1024 };

#include "ranlux.h"

/* Seeds are 2^96 strides apart. Their state gives the 576 bits before it, and ours those after. */
static void seed(void *state, uint64_t value)
{
    const uint64_t root = UINT64_C(1) << 48;
    struct factor back = factor_of(reduce((struct residue){{0}}, 1));
    struct ranlux *self = state;
    self->z = power(power(power(stride.times[0], root), root), value);
    multiply(&self->z, &back);
}

VARIATE_ENGINE(.name = "ranlux++", .help = "RANLUX++, with five times the luxury of level 4",
               RANLUX_SLOTS)
