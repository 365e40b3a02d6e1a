#include "simd/dispatch.h"

#include "base/arena.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>

static const char *const isa_names[] = {"baseline", "avx2", "avx512"};

/* The set that VARIATE_ISA allows; -1 if it names none. */
static int allowed_isa(void)
{
    const char *name = getenv("VARIATE_ISA");
    if (!name || !name[0])
        return SIMD_ISA_AVX512;
    for (size_t i = 0; i < COUNT_OF(isa_names); i++)
        if (strcasecmp(name, isa_names[i]) == 0)
            return (int)i;
    return -1;
}

static int processor_isa(void)
{
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
        bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                    __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
        return wide ? SIMD_ISA_AVX512 : SIMD_ISA_AVX2;
    }
#endif
    return SIMD_ISA_BASELINE;
}

enum simd_isa simd_isa(void)
{
    /* Threads that race here all store the same value. */
    static atomic_int remembered = -1;
    int isa = atomic_load_explicit(&remembered, memory_order_relaxed);
    if (isa < 0) {
        int allowed = allowed_isa();
        isa = processor_isa();
        if (allowed >= 0 && allowed < isa)
            isa = allowed;
        atomic_store_explicit(&remembered, isa, memory_order_relaxed);
    }
    return (enum simd_isa)isa;
}

bool simd_check_environment(struct error *error)
{
    if (allowed_isa() >= 0)
        return true;
    return error_input(error, NOWHERE, "VARIATE_ISA is '%s'; use baseline, avx2 or avx512",
                       getenv("VARIATE_ISA"));
}
