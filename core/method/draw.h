/* Carries out a plan on one thread, a tile at a time. */
#ifndef METHOD_DRAW_H
#define METHOD_DRAW_H

#include "method/plan.h"

struct draw_variable {
    struct sampler_work *work; /* NULL for a formula */
    struct rng_stream *stream; /* NULL when draws are made from uniforms */
    struct sampler_draws draws;
};

struct drawer {
    const struct plan *plan;
    struct draw_variable *variables; /* as written */
    struct formula_machine *machine;
    const double **given;
    double *log_weight;           /* the sum over variables; NULL when unweighted */
    const struct sampler *probed; /* if set, it gives its probe in place of draws */
    size_t probes_made, probe_count;
    double *uniforms; /* for a plan from uniforms: the caller fills a tile of `random_width` */
};

/* `family` is NULL for a plan from uniforms. */
bool draw_start(struct drawer *drawer, const struct plan *plan, const struct rng_family *family,
                size_t capacity, struct arena *arena, struct error *error);

void draw_begin_chunk(const struct drawer *drawer, uint64_t chunk);

/* Makes n draws of every variable, of which the first `used` count, and leaves `tile` ready for
 * the collector. */
bool draw_tile(const struct drawer *drawer, size_t n, size_t used, struct collect_tile *tile,
               struct error *error);

#endif
