/* Picks among the builds of a kernel file.
 *
 * A kernel file is compiled once for each instruction set, and exports one table of functions:
 *
 *     SIMD_DECLARE(struct sum_kernels, sum_kernels);              in its header
 *     const struct sum_kernels SIMD_TABLE(sum_kernels) = {...};   in the file
 *     SIMD_PICK(sum_kernels)->add(n, x);                          in a caller
 *
 * Every build of a kernel must give the same bits. */
#ifndef SIMD_DISPATCH_H
#define SIMD_DISPATCH_H

#include "base/error.h"

enum simd_isa { SIMD_ISA_BASELINE, SIMD_ISA_AVX2, SIMD_ISA_AVX512 };

/* The widest set that the processor has and VARIATE_ISA allows; fixed at the first call. */
enum simd_isa simd_isa(void) __attribute__((const));

/* Fails if VARIATE_ISA names no instruction set. */
bool simd_check_environment(struct error *error);

#if defined(SIMD_AVX512)
#define SIMD_TABLE(name) name##_avx512
#elif defined(SIMD_AVX2)
#define SIMD_TABLE(name) name##_avx2
#else
#define SIMD_TABLE(name) name##_baseline
#endif

#ifdef __x86_64__
#define SIMD_DECLARE(type, name) extern const type name##_baseline, name##_avx2, name##_avx512
#define SIMD_PICK(name)                                                                            \
    (simd_isa() == SIMD_ISA_AVX512 ? &name##_avx512                                                \
     : simd_isa() == SIMD_ISA_AVX2 ? &name##_avx2                                                  \
                                   : &name##_baseline)
#else
#define SIMD_DECLARE(type, name) extern const type name##_baseline
#define SIMD_PICK(name) (&name##_baseline)
#endif

#endif
