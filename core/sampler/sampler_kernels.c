#include "sampler/sampler_kernels.h"

#include "simd/vector.h"

static void sift(const struct squeeze *squeeze, size_t n, const double *keys, const double *u,
                 double *verdicts)
{
    const struct squeeze table = *squeeze;
    vdouble last = vector_of((double)table.count - 1);
    for (size_t i = 0; i < n; i += VECTOR_LANES) {
        vdouble place = (vector_load_part(keys + i, n - i, 0) - table.origin) * table.scale;
        place = vector_min(vector_max(place, vector_of(0)), last);
        vword rows = (vword)vector_gather(table.rows, (vword)vector_to_integer(place));
        vdouble uniforms = vector_load_part(u + i, n - i, 0);
        vmask below_floor = uniforms < (vdouble)(rows >> 32 << 32);
        vmask below_ceiling = uniforms < (vdouble)(rows << 32);
        vdouble unsure =
            vector_select(below_ceiling, vector_of(VERDICT_OPEN), vector_of(VERDICT_REJECTED));
        vector_store_part(verdicts + i, n - i,
                          vector_select(below_floor, vector_of(VERDICT_ACCEPTED), unsure));
    }
}

static bool judge(size_t n, const double *log_target, const double *log_proposal, double log_k,
                  const double *exponentials, double *verdicts)
{
    vmask bounded = ~(vmask){0};
    for (size_t i = 0; i < n; i += VECTOR_LANES) {
        vdouble log_chance = vector_load_part(log_target + i, n - i, -INFINITY) -
                             vector_load_part(log_proposal + i, n - i, 0) - log_k;
        bounded &= log_chance <= LOG_K_ROUNDING;
        vmask accepted = log_chance > -vector_load_part(exponentials + i, n - i, 0);
        vector_store_part(
            verdicts + i, n - i,
            vector_select(accepted, vector_of(VERDICT_ACCEPTED), vector_of(VERDICT_REJECTED)));
    }
    return mask_all(bounded);
}

const struct sampler_kernels SIMD_TABLE(sampler_kernels) = {sift, judge};
