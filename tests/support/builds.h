/* Reaches every build of a kernel file that this processor can run. */
#ifndef TESTS_SUPPORT_BUILDS_H
#define TESTS_SUPPORT_BUILDS_H

#include "simd/dispatch.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument names a new variable
#define FOR_BUILDS(isa) for (int isa = SIMD_ISA_BASELINE; (isa) <= (int)simd_isa(); (isa)++)

#ifdef __x86_64__
#define BUILD_FOR(name, isa)                                                                       \
    ((isa) == SIMD_ISA_AVX512 ? &name##_avx512                                                     \
     : (isa) == SIMD_ISA_AVX2 ? &name##_avx2                                                       \
                              : &name##_baseline)
#else
#define BUILD_FOR(name, isa) ((void)(isa), &name##_baseline)
#endif

#endif
