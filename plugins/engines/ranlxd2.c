/* Lüscher's RANLUX for double precision, version 2, at its higher luxury. */
enum { BITS = 48, USED = 12, STRIDE = 397 };

#include "ranlux.h"

/* The first outputs are the complement of the bits b[n + 31] = b[n] ^ b[n + 18], which begin with
 * the seed's. This version uses the last outputs of each stride. */
static void seed(void *state, uint64_t value)
{
    uint64_t bits = (value ? value : 1) & INT32_MAX;
    uint64_t outputs[DIGITS] = {0};
    for (int n = 0; n < DIGITS * BITS; n++) {
        outputs[n / BITS] = outputs[n / BITS] << 1 | (~bits & 1);
        bits = bits >> 1 | ((bits ^ bits >> 18) & 1) << 30;
    }
    struct ranlux *self = state;
    struct factor skipped = factor_of(leap(STRIDE - USED));
    self->z = state_after(outputs, false);
    multiply(&self->z, &skipped);
}

VARIATE_ENGINE(.name = "ranlxd2", .help = "the 48-bit RANLUX of lattice QCD, at level 2",
               RANLUX_SLOTS)
