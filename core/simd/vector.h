/* Vectors of the native width, for kernel files. C's operators work on them lane by lane, and a
 * cast between the three types keeps the bits.
 *
 * VECTOR_LANES differs between builds, so no result may depend on it: keep partial sums and the
 * like in LOGICAL_LANES lanes, which are LOGICAL_VECTORS vectors. Nothing needs to be aligned. */
#ifndef SIMD_VECTOR_H
#define SIMD_VECTOR_H

#include "simd/dispatch.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

#if defined(SIMD_AVX512)
#include <immintrin.h>
#define VECTOR_LANES 8
#elif defined(SIMD_AVX2)
#include <immintrin.h>
#define VECTOR_LANES 4
#else
#define VECTOR_LANES 2
#endif

enum { LOGICAL_LANES = 16, LOGICAL_VECTORS = LOGICAL_LANES / VECTOR_LANES };

typedef double vdouble __attribute__((vector_size(8 * VECTOR_LANES)));
typedef uint64_t vword __attribute__((vector_size(8 * VECTOR_LANES)));
/* What a comparison gives: -1 in a lane where it holds, else 0. Also serves as signed integers. */
typedef int64_t vmask __attribute__((vector_size(8 * VECTOR_LANES)));

#define VECTOR_INLINE static inline __attribute__((always_inline))

/* For a short loop over an array of vectors, which then stays in registers. */
#define FOR_UNROLLED(...) _Pragma("GCC unroll 32") for (__VA_ARGS__)
#define FOR_LANES(lane) FOR_UNROLLED (size_t lane = 0; (lane) < VECTOR_LANES; (lane)++)

#define SIGN_BIT (UINT64_C(1) << 63)

/* Making, loading and storing */

VECTOR_INLINE vdouble vector_of(double x)
{
    return x - (vdouble){0};
}

VECTOR_INLINE vword vword_of(uint64_t x)
{
    return x + (vword){0};
}

/* 0, 1, 2, ... */
VECTOR_INLINE vword vword_lane_numbers(void)
{
    vword numbers = {0};
    FOR_LANES (lane)
        numbers[lane] = lane;
    return numbers;
}

VECTOR_INLINE vdouble vector_load(const double *from)
{
    vdouble x;
    memcpy(&x, from, sizeof x);
    return x;
}

VECTOR_INLINE vword vword_load(const uint64_t *from)
{
    vword x;
    memcpy(&x, from, sizeof x);
    return x;
}

VECTOR_INLINE void vector_store(double *to, vdouble x)
{
    memcpy(to, &x, sizeof x);
}

VECTOR_INLINE void vword_store(uint64_t *to, vword x)
{
    memcpy(to, &x, sizeof x);
}

/* Masks */

/* The first `count` lanes; all, if there are no more than that. */
VECTOR_INLINE vmask mask_first(size_t count)
{
    return (vmask)vword_lane_numbers() < (int64_t)count;
}

/* Bit i is set if lane i is. */
VECTOR_INLINE unsigned mask_bits(vmask mask)
{
#if defined(SIMD_AVX512)
    return _mm512_movepi64_mask((__m512i)mask);
#elif defined(SIMD_AVX2)
    return (unsigned)_mm256_movemask_pd((__m256d)mask);
#else
    return (unsigned)((mask[0] & 1) | (mask[1] & 2));
#endif
}

VECTOR_INLINE bool mask_any(vmask mask)
{
    return mask_bits(mask) != 0;
}

VECTOR_INLINE bool mask_all(vmask mask)
{
    return mask_bits(mask) == (1U << VECTOR_LANES) - 1;
}

VECTOR_INLINE vword vword_select(vmask mask, vword yes, vword no)
{
    return (vword)((mask & (vmask)yes) | (~mask & (vmask)no));
}

VECTOR_INLINE vdouble vector_select(vmask mask, vdouble yes, vdouble no)
{
    return (vdouble)vword_select(mask, (vword)yes, (vword)no);
}

/* The ends of arrays. `count` is what is left of the array: at least 1, and of any size. */

VECTOR_INLINE vdouble vector_load_part(const double *from, size_t count, double padding)
{
    if (count >= VECTOR_LANES)
        return vector_load(from);
#if defined(SIMD_AVX512)
    return _mm512_mask_loadu_pd(vector_of(padding), (__mmask8)((1U << count) - 1), from);
#elif defined(SIMD_AVX2)
    vmask wanted = mask_first(count);
    return vector_select(wanted, _mm256_maskload_pd(from, (__m256i)wanted), vector_of(padding));
#else
    return (vdouble){from[0], padding};
#endif
}

VECTOR_INLINE void vector_store_part(double *to, size_t count, vdouble x)
{
    if (count >= VECTOR_LANES) {
        vector_store(to, x);
        return;
    }
#if defined(SIMD_AVX512)
    _mm512_mask_storeu_pd(to, (__mmask8)((1U << count) - 1), x);
#else
    FOR_LANES (lane)
        if (lane < count)
            to[lane] = x[lane];
#endif
}

/* out[i] = f(x[i]) for any n; out may be x. Make f VECTOR_INLINE. Spare lanes hold 1. */
VECTOR_INLINE void vector_map(size_t n, const double *x, double *out, vdouble (*f)(vdouble))
{
    size_t i = 0;
    for (; i + VECTOR_LANES <= n; i += VECTOR_LANES)
        vector_store(out + i, f(vector_load(x + i)));
    if (i < n)
        vector_store_part(out + i, n - i, f(vector_load_part(x + i, n - i, 1)));
}

VECTOR_INLINE void vector_map2(size_t n, const double *x, const double *y, double *out,
                               vdouble (*f)(vdouble, vdouble))
{
    size_t i = 0;
    for (; i + VECTOR_LANES <= n; i += VECTOR_LANES)
        vector_store(out + i, f(vector_load(x + i), vector_load(y + i)));
    if (i < n) {
        vdouble last = f(vector_load_part(x + i, n - i, 1), vector_load_part(y + i, n - i, 1));
        vector_store_part(out + i, n - i, last);
    }
}

/* Exact arithmetic */

VECTOR_INLINE vdouble vector_abs(vdouble x)
{
    return (vdouble)((vword)x & ~SIGN_BIT);
}

VECTOR_INLINE vdouble vector_copysign(vdouble size, vdouble sign)
{
    return (vdouble)(((vword)size & ~SIGN_BIT) | ((vword)sign & SIGN_BIT));
}

VECTOR_INLINE vmask vector_is_nan(vdouble x)
{
    return x != x; // NOLINT(misc-redundant-expression): only NaN differs from itself
}

/* a < b ? a : b, so b if either is NaN. */
VECTOR_INLINE vdouble vector_min(vdouble a, vdouble b)
{
#if defined(SIMD_AVX512)
    return _mm512_min_pd(a, b);
#elif defined(SIMD_AVX2)
    return _mm256_min_pd(a, b);
#else
    return vector_select(a < b, a, b);
#endif
}

/* a > b ? a : b, so b if either is NaN. */
VECTOR_INLINE vdouble vector_max(vdouble a, vdouble b)
{
#if defined(SIMD_AVX512)
    return _mm512_max_pd(a, b);
#elif defined(SIMD_AVX2)
    return _mm256_max_pd(a, b);
#else
    return vector_select(a > b, a, b);
#endif
}

VECTOR_INLINE vdouble vector_sqrt(vdouble x)
{
#if defined(SIMD_AVX512)
    return _mm512_sqrt_pd(x);
#elif defined(SIMD_AVX2)
    return _mm256_sqrt_pd(x);
#else
    return (vdouble){sqrt(x[0]), sqrt(x[1])};
#endif
}

VECTOR_INLINE vdouble vector_floor(vdouble x)
{
#if defined(SIMD_AVX512)
    return _mm512_roundscale_pd(x, _MM_FROUND_FLOOR | _MM_FROUND_NO_EXC);
#elif defined(SIMD_AVX2)
    return _mm256_floor_pd(x);
#else
    return (vdouble){floor(x[0]), floor(x[1])};
#endif
}

/* Adding this to a double below 2^51 in size rounds it to an integer, held in the low bits. */
#define VECTOR_ROUNDER 0x1.8p52

/* Both are for sizes below 2^51. The first rounds to the nearest, and ties to even. */
VECTOR_INLINE vmask vector_to_integer(vdouble x)
{
    return (vmask)((vword)(x + VECTOR_ROUNDER) - (vword)vector_of(VECTOR_ROUNDER));
}

VECTOR_INLINE vdouble vector_from_integer(vmask i)
{
    return (vdouble)((vword)i + (vword)vector_of(VECTOR_ROUNDER)) - VECTOR_ROUNDER;
}

/* The 64-bit products of the low 32 bits of each. */
VECTOR_INLINE vword vword_multiply_halves(vword a, vword b)
{
#if defined(SIMD_AVX512)
    return (vword)_mm512_mul_epu32((__m512i)a, (__m512i)b);
#elif defined(SIMD_AVX2)
    return (vword)_mm256_mul_epu32((__m256i)a, (__m256i)b);
#else
    return (vword){(uint64_t)(uint32_t)a[0] * (uint32_t)b[0],
                   (uint64_t)(uint32_t)a[1] * (uint32_t)b[1]};
#endif
}

/* Each byte of the result is the one of 16 that `picks` names, counted within every two lanes. */
#if defined(SIMD_AVX512)
#define PICK_BYTES(from, picks) ((vword)_mm512_shuffle_epi8((__m512i)(from), (__m512i)(picks)))
#elif defined(SIMD_AVX2)
#define PICK_BYTES(from, picks) ((vword)_mm256_shuffle_epi8((__m256i)(from), (__m256i)(picks)))
#endif

VECTOR_INLINE vword vword_reverse_bits(vword x)
{
#ifdef PICK_BYTES
    const uint64_t nibble = 0x0F0F0F0F0F0F0F0F;
    vmask odd = (vword_lane_numbers() & 1) != 0;
    vword reversed = vword_select(odd, vword_of(0x0F070B030D050901), vword_of(0x0E060A020C040800));
    x = PICK_BYTES(x,
                   vword_select(odd, vword_of(0x08090A0B0C0D0E0F), vword_of(0x0001020304050607)));
    return PICK_BYTES(reversed << 4, x & nibble) | PICK_BYTES(reversed, x >> 4 & nibble);
#else
    FOR_UNROLLED (int width = 32; width > 0; width /= 2) {
        uint64_t low = UINT64_MAX / ((UINT64_C(1) << width) + 1);
        x = (x >> width & low) | (x << width & ~low);
    }
    return x;
#endif
}

/* Moving values between lanes */

/* Plain loads: gather instructions are three times slower on many processors. */
VECTOR_INLINE vdouble vector_gather(const double *table, vword index)
{
    vdouble x = {0};
    FOR_LANES (lane)
        x[lane] = table[index[lane]];
    return x;
}

/* table[index], from a table so short that it stays in a register. */
VECTOR_INLINE vdouble vector_pick(const double table[4], vword index)
{
#if defined(SIMD_AVX512)
    return _mm512_permutexvar_pd((__m512i)index, _mm512_broadcast_f64x4(_mm256_loadu_pd(table)));
#elif defined(SIMD_AVX2)
    vword halves = index << 1 | index << 33 | UINT64_C(1) << 32;
    return (vdouble)_mm256_permutevar8x32_epi32((__m256i)vector_load(table), (__m256i)halves);
#else
    return vector_gather(table, index);
#endif
}

/* columns[j][lane] = rows[lane][j], for j = 0 and 1. */
VECTOR_INLINE void vector_load_pairs(const double *const rows[VECTOR_LANES], vdouble columns[2])
{
    vdouble pairs[2]; /* of the even lanes, and of the odd */
    FOR_UNROLLED (size_t odd = 0; odd < 2; odd++) {
#if defined(SIMD_AVX512)
        vdouble x = _mm512_broadcast_f64x2(_mm_loadu_pd(rows[odd]));
        x = _mm512_mask_broadcast_f64x2(x, 0x0C, _mm_loadu_pd(rows[odd + 2]));
        x = _mm512_mask_broadcast_f64x2(x, 0x30, _mm_loadu_pd(rows[odd + 4]));
        pairs[odd] = _mm512_mask_broadcast_f64x2(x, 0xC0, _mm_loadu_pd(rows[odd + 6]));
#elif defined(SIMD_AVX2)
        pairs[odd] = _mm256_loadu2_m128d(rows[odd + 2], rows[odd]);
#else
        pairs[odd] = vector_load(rows[odd]);
#endif
    }
#if defined(SIMD_AVX512)
    columns[0] = _mm512_unpacklo_pd(pairs[0], pairs[1]);
    columns[1] = _mm512_unpackhi_pd(pairs[0], pairs[1]);
#elif defined(SIMD_AVX2)
    columns[0] = _mm256_unpacklo_pd(pairs[0], pairs[1]);
    columns[1] = _mm256_unpackhi_pd(pairs[0], pairs[1]);
#else
    columns[0] = (vdouble){pairs[0][0], pairs[1][0]};
    columns[1] = (vdouble){pairs[0][1], pairs[1][1]};
#endif
}

/* Stores the lanes whose bit is set side by side, and returns their number. It may write a whole
 * vector, so `to` needs room for one; compressing an array in place has that room. */
VECTOR_INLINE size_t vector_compress(double *to, vdouble x, unsigned bits)
{
#if defined(SIMD_AVX512)
    vector_store(to, _mm512_maskz_compress_pd((__mmask8)bits, x));
    return (size_t)__builtin_popcount(bits);
#elif defined(SIMD_AVX2)
    /* For each set of lanes, the numbers of their halves, in order. */
#define HALVES(lane) (UINT64_C(0x200000002) * (lane) + (UINT64_C(1) << 32))
#define ORDER(a, b, c, d)                                                                          \
    {                                                                                              \
        HALVES(a), HALVES(b), HALVES(c), HALVES(d)                                                 \
    }
    static const vword orders[16] = {
        ORDER(0, 0, 0, 0), ORDER(0, 0, 0, 0), ORDER(1, 0, 0, 0), ORDER(0, 1, 0, 0),
        ORDER(2, 0, 0, 0), ORDER(0, 2, 0, 0), ORDER(1, 2, 0, 0), ORDER(0, 1, 2, 0),
        ORDER(3, 0, 0, 0), ORDER(0, 3, 0, 0), ORDER(1, 3, 0, 0), ORDER(0, 1, 3, 0),
        ORDER(2, 3, 0, 0), ORDER(0, 2, 3, 0), ORDER(1, 2, 3, 0), ORDER(0, 1, 2, 3)};
#undef ORDER
#undef HALVES
    vword halves = orders[bits];
    vector_store(to, (vdouble)_mm256_permutevar8x32_epi32((__m256i)x, (__m256i)halves));
    return (size_t)__builtin_popcount(bits);
#else
    size_t count = 0;
    FOR_LANES (lane) {
        memcpy(to + count, &(double){x[lane]}, sizeof *to); /* `to` may hold words */
        count += bits >> lane & 1;
    }
    return count;
#endif
}

/* Swaps rows[i][j] with rows[j][i]. */
VECTOR_INLINE void vector_transpose(vdouble rows[VECTOR_LANES])
{
#if defined(SIMD_AVX512)
    /* Three perfect shuffles turn the six bits of (row, lane) round by three places. */
    const __m512i first_halves = {0, 8, 1, 9, 2, 10, 3, 11};
    const __m512i second_halves = {4, 12, 5, 13, 6, 14, 7, 15};
    for (int pass = 0; pass < 3; pass++) {
        vdouble in[8];
        memcpy(in, rows, sizeof in);
        for (size_t i = 0; i < 4; i++) {
            rows[2 * i] = _mm512_permutex2var_pd(in[i], first_halves, in[i + 4]);
            rows[2 * i + 1] = _mm512_permutex2var_pd(in[i], second_halves, in[i + 4]);
        }
    }
#elif defined(SIMD_AVX2)
    vdouble even_top = _mm256_unpacklo_pd(rows[0], rows[1]);
    vdouble odd_top = _mm256_unpackhi_pd(rows[0], rows[1]);
    vdouble even_bottom = _mm256_unpacklo_pd(rows[2], rows[3]);
    vdouble odd_bottom = _mm256_unpackhi_pd(rows[2], rows[3]);
    rows[0] = _mm256_permute2f128_pd(even_top, even_bottom, 0x20);
    rows[1] = _mm256_permute2f128_pd(odd_top, odd_bottom, 0x20);
    rows[2] = _mm256_permute2f128_pd(even_top, even_bottom, 0x31);
    rows[3] = _mm256_permute2f128_pd(odd_top, odd_bottom, 0x31);
#else
    vdouble top = rows[0];
    rows[0] = (vdouble){top[0], rows[1][0]};
    rows[1] = (vdouble){top[1], rows[1][1]};
#endif
}

/* Adds LOGICAL_LANES partial sums in one fixed order. */
VECTOR_INLINE double vector_total(const vdouble sums[LOGICAL_VECTORS])
{
    double lanes[LOGICAL_LANES];
    memcpy(lanes, sums, sizeof lanes);
    for (size_t half = LOGICAL_LANES / 2; half > 0; half /= 2)
        for (size_t i = 0; i < half; i++)
            lanes[i] += lanes[i + half];
    return lanes[0];
}

#endif
