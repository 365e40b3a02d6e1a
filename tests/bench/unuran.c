/* Times UNU.RAN with every method that can take the law, fed from a buffer of xoshiro256++.
 * A request is a law in UNU.RAN's notation, or a job of the table at the end. */
#include "timer.h"

#include <stdio.h>
#include <string.h>
#include <unuran.h>

enum { BUFFERED = 256 };

static UNUR_DISTR *law;
static UNUR_GEN *generator;

static uint64_t rotate(uint64_t x, int bits)
{
    return x << bits | x >> (64 - bits);
}

/* One generator, as Blackman and Vigna (2021) define it. */
static __attribute__((noinline)) void xoshiro(size_t count, double *restrict uniforms)
{
    static uint64_t s[4] = {0x243F6A8885A308D3, 0x13198A2E03707344, 0xA4093822299F31D0, 1};
    for (size_t i = 0; i < count; i++) {
        uint64_t word = rotate(s[0] + s[3], 23) + s[0];
        uniforms[i] = (double)(int64_t)(word >> 11 | 1) * 0x1p-53;
        uint64_t even = s[0] ^ s[2];
        uint64_t odd = s[1] ^ s[3];
        s[2] = even ^ s[1] << 17;
        s[0] ^= odd;
        s[1] ^= even;
        s[3] = rotate(odd, 45);
    }
}

static double next_uniform(void *unused)
{
    static double buffer[BUFFERED];
    static size_t left;
    (void)unused;
    if (left == 0) {
        xoshiro(BUFFERED, buffer);
        left = BUFFERED;
    }
    return buffer[--left];
}

static size_t uniforms(void)
{
    xoshiro(BLOCK, block.reals);
    return BLOCK;
}

static size_t reals(void)
{
    for (size_t i = 0; i < BLOCK; i++)
        block.reals[i] = unur_sample_cont(generator);
    return BLOCK;
}

static size_t integers(void)
{
    for (size_t i = 0; i < BLOCK; i++)
        block.integers[i] = unur_sample_discr(generator);
    return BLOCK;
}

static double custom_density(double x, const UNUR_DISTR *unused)
{
    (void)unused;
    return exp(-0.5 * x * x) * wiggle(x);
}

static size_t set_up(void)
{
    unur_free(unur_init(unur_pinv_new(law)));
    return 1;
}

static void try_methods(size_t count, const struct way *methods)
{
    for (size_t i = 0; i < count; i++) {
        generator = unur_makegen_dsu(law, methods[i].job, NULL);
        if (generator)
            timer_report("xoshiro256++", &methods[i]);
        unur_free(generator);
    }
}

/* The tables are large on purpose: here speed counts, and memory and set-up do not. */
static const struct way continuous[] = {
    {"method=pinv", "PINV", reals, REALS, 0},
    {"method=cstd", "CSTD", reals, REALS, 0},
    {"method=arou; max_sqhratio=0.999; max_segments=1000", "AROU", reals, REALS, 0},
    {"method=tdr; variant_ia; max_sqhratio=0.999; max_intervals=1000", "TDR", reals, REALS, 0},
};
static const struct way discrete[] = {
    {"method=dstd", "DSTD", integers, INTEGERS, 0},
    {"method=dgt; guidefactor=50", "DGT", integers, INTEGERS, 0},
    {"method=dau", "DAU", integers, INTEGERS, 0},
};

static void time_custom(const char *job)
{
    law = unur_distr_cont_new();
    unur_distr_cont_set_pdf(law, custom_density);
    if (strcmp(job, "inversion") == 0)
        try_methods(1, continuous);
    else if (strcmp(job, "inversion_setup") == 0)
        timer_report("set-up", &(struct way){job, "PINV", set_up, NOTHING, 0});
    else if (strcmp(job, "xoshiro256++") == 0)
        timer_report(job, &(struct way){job, "scalar C", uniforms, REALS, 0});
}

void timer_answer(const struct request *request)
{
    /* A method that cannot take the law says so, which is no news. */
    unur_set_error_handler_off();
    unur_set_default_debug(UNUR_DEBUG_OFF);
    UNUR_URNG *source = unur_urng_new(next_uniform, NULL);
    unur_set_default_urng(source);
    unur_set_default_urng_aux(source);

    law = unur_str2distr(request->fields[0]);
    if (!law)
        time_custom(request->fields[0]);
    else if (unur_distr_is_discr(law))
        try_methods(COUNT_OF(discrete), discrete);
    else
        try_methods(COUNT_OF(continuous), continuous);
    unur_distr_free(law);
    unur_urng_free(source);
}
