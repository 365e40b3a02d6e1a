/* Arithmetic modulo m, for m up to 2^64. */
#ifndef RNG_MODULAR_H
#define RNG_MODULAR_H

#include <stdbool.h>
#include <stdint.h>

__extension__ typedef unsigned __int128 wide;

/* The map from x to a x + c. */
struct affine {
    uint64_t a, c;
};

static inline bool modular_is_binary(wide m)
{
    return (m & (m - 1)) == 0;
}

static inline uint64_t modular_apply(struct affine map, uint64_t x, wide m)
{
    wide exact = (wide)map.a * x + map.c;
    return (uint64_t)(modular_is_binary(m) ? exact & (m - 1) : exact % m);
}

/* The map applied `times` times, by squaring (Brown 1994). */
struct affine modular_repeat(struct affine map, wide times, wide m);

/* The length of the cycle that the map falls into from x. It is on it within 64 steps. */
wide modular_period(struct affine map, uint64_t x, wide m);

/* The least distance round the circle between any two of the first `count` multiples of step. */
wide modular_least_gap(wide step, wide count, wide m);

wide modular_gcd(wide a, wide b);

#endif
