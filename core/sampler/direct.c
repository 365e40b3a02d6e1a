/* The law's own draw, or its inverse CDF at a uniform.
 * Needs: a draw, a quantile, or a fixed density of one variable, which is tabled. */
#include "sampler/kinds.h"

#include "law/tabled.h"

#include <math.h>
#include <string.h>

struct direct {
    struct sampler sampler;
    bool inverts; /* it calls the quantile itself; a table's `draw` inverts already */
};

struct direct_work {
    struct sampler_work work;
    struct law_work *law;
    double *scratch;
};

static struct sampler_work *start(const struct sampler *sampler, size_t capacity,
                                  struct arena *arena, struct error *error)
{
    struct direct_work *work = ARENA_NEW(arena, struct direct_work, 1, error);
    if (!work)
        return NULL;
    size_t room = capacity * shape_width(sampler->target->shape);
    work->law = law_start(sampler->target, capacity, arena, error);
    work->scratch = arena_reserve(arena, room, sizeof(double), error);
    return work->law && work->scratch ? &work->work : NULL;
}

static bool log_density(struct direct_work *work, struct tile tile,
                        const struct sampler_draws *draws, struct error *error)
{
    const struct law *law = work->law->law;
    if (!law->slots.log_density || !law->normalised)
        return error_input(error, law->where,
                           "an integral needs a normalised density, which this %s lacks%s",
                           law->name, law_can_table(law) ? "; 'sampler: inversion' finds it" : "");
    if (!law->slots.log_density(work->law, tile, draws->x, work->scratch, error))
        return false;
    law_join_columns(tile.n, law_factors(law), work->scratch);
    memcpy(draws->log_density, work->scratch, tile.n * sizeof *work->scratch);
    return true;
}

static bool draw(struct sampler_work *base, struct tile tile, struct sampler_source source,
                 const struct sampler_draws *draws, struct error *error)
{
    struct direct_work *work = (struct direct_work *)base;
    if (source.stream && ((const struct direct *)base->sampler)->inverts) {
        rng_uniform(source.stream, tile.n * shape_width(work->law->law->shape), work->scratch);
        source = (struct sampler_source){.u = work->scratch};
    }
    return sampler_source_draw(source, work->law, tile, draws->x, error) &&
           (!draws->log_density || log_density(work, tile, draws, error));
}

static const struct sampler_slots slots = {.start = start, .draw = draw};

static struct sampler *build(const struct sampler_request *request, enum sampler_kind kind,
                             const struct law *law, struct arena *arena, struct error *error)
{
    struct direct *direct = law ? ARENA_NEW(arena, struct direct, 1, error) : NULL;
    if (!direct)
        return NULL;
    direct->sampler = sampler_blank(request, kind, &slots);
    direct->sampler.target = law;
    if (!request->target->normalised)
        direct->sampler.log_normalizer = law->log_normalizer;
    direct->inverts = kind == SAMPLER_INVERSION && isnan(law->u_error);
    return &direct->sampler;
}

struct sampler *quickest_build(const struct sampler_request *request, struct arena *arena,
                               struct error *error)
{
    if (request->from_uniforms)
        return build(request, SAMPLER_INVERSION, law_for_mapping(request->target, arena, error),
                     arena, error);
    if (request->target->program.batch > 0)
        return batched_build(request, arena, error);
    const struct law *law = law_for_drawing(request->target, arena, error);
    bool tabled = law && !isnan(law->u_error);
    return build(request, tabled ? SAMPLER_INVERSION : SAMPLER_DIRECT, law, arena, error);
}

struct sampler *direct_build(const struct sampler_request *request, struct arena *arena,
                             struct error *error)
{
    const struct law *law = request->target;
    if (!law->slots.draw) {
        error_set(error, ERROR_INPUT, request->where,
                  "this %s has no direct way to draw; leave out 'sampler' to have one picked",
                  law->name);
        return NULL;
    }
    if (request->from_uniforms)
        return quickest_build(request, arena, error);
    return build(request, SAMPLER_DIRECT, law, arena, error);
}

struct sampler *inversion_build(const struct sampler_request *request, struct arena *arena,
                                struct error *error)
{
    const struct law *law = request->target;
    law = (law->slots.quantile ? law_table_if_better : law_for_mapping)(law, arena, error);
    return build(request, SAMPLER_INVERSION, law, arena, error);
}

struct sampler *sampler_of_map(const struct law *law, struct arena *arena, struct error *error)
{
    return build(&(struct sampler_request){.target = law}, SAMPLER_INVERSION, law, arena, error);
}
