#include "method/coverage.h"

#include "method/draw.h"
#include "simd/math.h"

#include <math.h>

enum { TRIAL_DRAWS = 2048 };

/* Missed mass is harmless while it moves a mean by less than this many of its standard errors. */
#define HARMLESS_ERRORS 0.1

struct trial {
    struct drawer drawer;
    struct rng_stream *uniforms; /* in place of Sobol points */
    size_t n;
    size_t source_count;
    size_t width; /* of the sources together */
};

static void add_sizes(const struct trial *trial, const struct collect_tile *tile, double *sizes)
{
    const struct collector *collector = trial->drawer.plan->collector;
    const double *const *sources = formula_outputs(tile->machine) + tile->first_output;
    for (size_t i = 0; i < tile->n; i++) {
        double weight = math_exp(tile->log_weight[i]);
        double *size = sizes;
        for (size_t s = 0; weight > 0 && s < trial->source_count; s++)
            for (size_t j = 0; j < shape_width(formula_shape(collector->outputs.items[s])); j++)
                *size++ += weight * fabs(sources[s][j * tile->n + i]);
    }
}

/* The sum of weight |f| for each element of each source. */
static double *weigh(struct trial *trial, const struct sampler *probed, struct arena *arena,
                     struct error *error)
{
    const struct drawer *drawer = &trial->drawer;
    double *sizes = ARENA_NEW(arena, double, trial->width, error);
    trial->drawer.probed = probed;
    draw_begin_chunk(drawer, 0);
    for (size_t drawn = 0; sizes && drawn < TRIAL_DRAWS; drawn += trial->n) {
        struct collect_tile tile;
        size_t first = drawer->plan->collector_output;
        if (drawer->uniforms)
            rng_uniform(trial->uniforms, drawer->plan->random_width * trial->n, drawer->uniforms);
        if (!draw_tile(drawer, trial->n, trial->n, &tile, error) ||
            !formula_run(tile.machine, tile.n, tile.given, first, first + trial->source_count,
                         error))
            return NULL;
        add_sizes(trial, &tile, sizes);
    }
    return sizes;
}

static bool try_formulas(const struct plan *plan, const struct sampler *sampler, size_t n,
                         bool *counts, struct arena *arena, struct error *error)
{
    struct trial trial = {.n = n, .source_count = plan->collector->asked_count};
    for (size_t s = 0; s < trial.source_count; s++)
        trial.width += shape_width(formula_shape(plan->collector->outputs.items[s]));

    /* The verdict must not depend on the run's engine or seed. */
    struct rng_settings settings = rng_defaults();
    const struct rng_family *family =
        rng_family_new(&settings, plan->model->variable_count, arena, error);
    trial.uniforms = family ? rng_stream_new(family, arena, error) : NULL;
    if (!trial.uniforms ||
        !draw_start(&trial.drawer, plan, plan->from_uniforms ? NULL : family, n, arena, error))
        return false;
    rng_stream_key(trial.uniforms, 0, 0);
    const double *reached = weigh(&trial, NULL, arena, error);
    const double *missed = reached ? weigh(&trial, sampler, arena, error) : NULL;
    if (!missed)
        return false;

    double harmless = HARMLESS_ERRORS / sqrt((double)plan->model->experiment->samples);
    *counts = false;
    for (size_t j = 0; j < trial.width; j++)
        *counts |= !(missed[j] <= harmless * reached[j]);
    return true;
}

bool coverage_check(const struct plan *plan, size_t n, const char **doubt, struct error *error)
{
    for (size_t i = 0; i < plan->model->variable_count; i++) {
        const struct sampler *sampler = plan->steps[i].sampler;
        if (!sampler || sampler->coverage == SAMPLER_COVERS)
            continue;

        /* A self-normalised mean divides by the mean weight, which all of the mass goes into. */
        bool counts = true;
        if (plan->weights == ESTIMATE_NORMALISED && plan->collector->asked_count > 0) {
            struct arena arena = {0};
            bool tried = try_formulas(plan, sampler, n, &counts, &arena, error);
            arena_free(&arena);
            if (!tried)
                return false;
        }
        if (!counts)
            continue;
        sampler_explain_coverage(sampler, error);
        if (sampler->coverage == SAMPLER_MISSES_UNSEEN)
            return error_locate(error, plan->steps[i].variable->source->proposal->where);
        *doubt = arena_format(plan->model->arena, error, "%s", error->message);
        if (!*doubt)
            return false;
    }
    return true;
}
