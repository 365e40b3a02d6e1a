/* Draws by rejection. The accepted candidates of a fixed pair suit any draw, so they are pooled,
 * and a squeeze decides most without the densities. Otherwise each draw tries until it succeeds.
 * Any candidate whose densities are computed is also checked against k. */
#include "sampler/rejection.h"

#include "base/tiles.h"
#include "base/whole.h"
#include "law/law_kernels.h"
#include "law/subset.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>
#include <string.h>

/* A batch of wide candidates holds about this many values, which stay in the second-level cache. */
enum { BATCH_VALUES = 8192, LEAST_BATCH = 16 };

/* Rejection gives up after this many values in a row were all rejected, which takes a second or
 * so. A round of few candidates counts as more, for its overhead. */
enum { MOST_MISSES = 200000000, LEAST_ROUND_COST = 64 };

struct rejection_work {
    struct sampler_work work;
    struct pair_work pair;
    struct law_work *whole; /* the whole target's */
    size_t batch;
    double *candidates, *boxes, *variates, *verdicts;
    double *spare[3];
    size_t misses;
    struct rejection_probe *probe; /* NULL for a fixed pair */
    bool probed;                   /* in this chunk */

    /* The draws that still need a value, or the candidates that the squeeze left open. */
    struct law_subset subset;

    /* Any accepted candidate of a fixed pair suits any draw, so they wait in `candidates`. */
    size_t next, accepted;
    double *tries;
    double rejected_since; /* the last accepted one */
};

static const struct rejection *rejection_of(const struct rejection_work *work)
{
    return (const struct rejection *)work->work.sampler;
}

static bool is_pooled(const struct pair *pair)
{
    return pair_is_fixed(pair) && pair->factors == 1;
}

/* A wide model has short tiles, to save memory; then batches are short too. */
static size_t batch_for(const struct pair *pair, size_t values_in_tile)
{
    size_t width = shape_width(pair->target->shape);
    size_t batch = whole_min(values_in_tile, BATCH_VALUES) / width;
    return whole_max(LEAST_BATCH, whole_min(batch, TILE_DRAWS));
}

static struct sampler_work *start(const struct sampler *sampler, size_t capacity,
                                  struct arena *arena, struct error *error)
{
    const struct pair *pair = &((const struct rejection *)sampler)->pair;
    size_t width = shape_width(pair->target->shape);
    size_t whole_room = capacity * shape_width(sampler->target->shape);
    size_t batch = is_pooled(pair) ? batch_for(pair, whole_room) : capacity;
    struct rejection_work *work = ARENA_NEW(arena, struct rejection_work, 1, error);
    if (!work || !pair_start(&work->pair, pair, batch, arena, error) ||
        !law_subset_start(&work->subset, sampler->arguments, batch, arena, error))
        return NULL;
    work->batch = batch;
    if (!pair_is_fixed(pair) &&
        !(work->probe = rejection_probe_start(&work->work, &work->pair, sampler->arguments, batch,
                                              arena, error)))
        return NULL;

    double **tiles[] = {&work->candidates, &work->boxes,    &work->variates, &work->verdicts,
                        &work->tries,      &work->spare[0], &work->spare[1]};
    if (!tiles_new(COUNT_OF(tiles), tiles, batch * width, arena, error))
        return NULL;
    work->spare[2] = ARENA_NEW(arena, double, whole_room + batch, error);
    work->whole = law_start(sampler->target, capacity, arena, error);
    return work->spare[2] && work->whole ? &work->work : NULL;
}

static void begin_chunk(struct sampler_work *base)
{
    struct rejection_work *work = (struct rejection_work *)base;
    work->next = work->accepted = work->misses = 0;
    work->rejected_since = 0;
    work->probed = false;
}

static bool judge(struct rejection_work *work, struct tile tile, const double *x,
                  const double *exponentials, double *verdicts, struct error *error)
{
    const struct sampler_kernels *kernels = SIMD_PICK(sampler_kernels);
    struct pair_work *pair = &work->pair;
    size_t count = tile.n * pair->pair->factors;
    double log_k = work->work.sampler->log_k;
    if (!pair_evaluate(pair, tile, x, error))
        return false;
    if (kernels->judge(count, pair->log_target, pair->log_proposal, log_k, exponentials, verdicts))
        return true;
    if (!pair_mend(pair, tile, x, error) ||
        !rejection_check_bound(&work->work, pair, tile.n, x, error))
        return false;
    kernels->judge(count, pair->log_target, pair->log_proposal, log_k, exponentials, verdicts);
    return true;
}

static bool judge_all(struct rejection_work *work, struct tile tile, struct rng_stream *stream,
                      struct error *error)
{
    rng_exponential(stream, tile.n * work->pair.pair->factors, work->variates);
    return judge(work, tile, work->candidates, work->variates, work->verdicts, error);
}

static bool judge_by_squeeze(struct rejection_work *work, struct rng_stream *stream,
                             struct error *error)
{
    const struct rejection *rejection = rejection_of(work);
    const double *log_heights = rejection->envelope.log_proposal;
    size_t n = work->batch;
    const double *u = work->variates;
    rng_uniform(stream, n, work->variates);
    double raised = rejection->sampler.log_k - rejection->squeeze.log_k;
    if (raised > 0) {
        array_affine(n, work->variates, 0, math_exp(raised), work->spare[0]);
        u = work->spare[0];
    }
    SIMD_PICK(sampler_kernels)
        ->sift(&rejection->squeeze, n, log_heights ? work->boxes : work->candidates, u,
               work->verdicts);

    struct law_subset *open = &work->subset;
    open->n = SIMD_PICK(law_kernels)->find_equal(n, work->verdicts, VERDICT_OPEN, open->draws);
    if (open->n == 0)
        return true;
    double *x = work->spare[0];
    double *exponentials = work->spare[1];
    double *verdicts = work->spare[2];
    law_subset_gather(open, n, shape_width(rejection->pair.target->shape), work->candidates, x);
    law_subset_gather(open, n, 1, work->variates, exponentials);
    array_log(open->n, exponentials, exponentials);
    array_abs(open->n, exponentials, exponentials);
    for (size_t i = 0; log_heights && i < open->n; i++)
        work->pair.log_proposal[i] = log_heights[(int)work->boxes[open->draws[i]]];
    if (!judge(work, law_fixed_tile(open->n), x, exponentials, verdicts, error))
        return false;
    for (size_t i = 0; i < open->n; i++)
        work->verdicts[open->draws[i]] = verdicts[i];
    return true;
}

static bool count_round(struct rejection_work *work, size_t candidates, size_t accepted,
                        size_t cost, struct error *error)
{
    work->work.tally.candidates += candidates;
    work->work.tally.accepted += accepted;
    work->misses = accepted > 0 ? 0 : work->misses + cost + LEAST_ROUND_COST;
    return work->misses <= MOST_MISSES ||
           error_run(error, work->pair.pair->where,
                     "rejection accepted no value of '%s' in a long run of candidates: the "
                     "proposal misses the target's mass, or k is far too large",
                     work->pair.pair->variable);
}

static void count_tries(struct rejection_work *work)
{
    double since = work->rejected_since;
    for (size_t i = 0, kept = 0; i < work->batch; i++) {
        bool accepted = work->verdicts[i] == VERDICT_ACCEPTED;
        work->tries[kept] = since + 1;
        kept += accepted;
        since = (since + 1) * !accepted;
    }
    work->rejected_since = since;
}

static bool refill(struct rejection_work *work, struct rng_stream *stream, bool with_tries,
                   struct error *error)
{
    const struct rejection *rejection = rejection_of(work);
    const struct law *target = rejection->pair.target;
    struct tile tile = law_fixed_tile(work->batch);
    if (!rejection->pair.proposal)
        envelope_draw(&rejection->envelope, target, stream, tile.n, work->boxes, work->candidates);
    else if (!pair_propose(&work->pair, tile, (struct sampler_source){.stream = stream},
                           work->candidates, error))
        return false;
    if (!(rejection->squeeze.rows ? judge_by_squeeze(work, stream, error)
                                  : judge_all(work, tile, stream, error)))
        return false;

    size_t width = shape_width(target->shape);
    for (double *column = work->candidates; column < work->candidates + width * tile.n;
         column += tile.n)
        work->accepted = array_compress(tile.n, column, work->verdicts, column);
    work->next = 0;
    if (with_tries)
        count_tries(work);
    return count_round(work, tile.n, work->accepted, width * tile.n, error);
}

static bool draw_pooled(struct rejection_work *work, size_t n, struct rng_stream *stream,
                        const struct sampler_draws *draws, struct error *error)
{
    size_t width = shape_width(work->pair.pair->target->shape);
    size_t wanted = n * shape_width(work->work.sampler->target->shape) / width;
    for (size_t filled = 0; filled < wanted;) {
        if (work->next == work->accepted && !refill(work, stream, draws->tries != NULL, error))
            return false;
        size_t ready = work->accepted - work->next;
        size_t taken = whole_min(ready, wanted - filled);
        for (size_t j = 0; j < width; j++)
            memcpy(draws->x + j * wanted + filled, work->candidates + j * work->batch + work->next,
                   taken * sizeof(double));
        if (draws->tries)
            memcpy(draws->tries + filled, work->tries + work->next, taken * sizeof(double));
        work->next += taken;
        filled += taken;
    }
    return true;
}

/* Makes the rejected candidates NaN, and counts a try for each value that is still wanted. */
static void mark_rejected(const struct rejection_work *work, size_t n, double round,
                          const struct sampler_draws *draws)
{
    const struct law_subset *pending = &work->subset;
    const struct pair *pair = work->pair.pair;
    for (size_t j = 0; j < shape_width(pair->target->shape); j++) {
        const double *verdicts = work->verdicts + (pair->factors > 1 ? j * pending->n : 0);
        double *candidates = work->candidates + j * pending->n;
        for (size_t i = 0; i < pending->n; i++)
            candidates[i] = verdicts[i] == VERDICT_ACCEPTED ? candidates[i] : NAN;
    }
    for (size_t j = 0; draws->tries && j < pair->factors; j++)
        for (size_t i = 0; i < pending->n; i++) {
            size_t at = j * n + pending->draws[i];
            draws->tries[at] = isnan(draws->x[at]) ? round : draws->tries[at];
        }
}

static bool probe_once(struct rejection_work *work, struct tile tile, struct error *error)
{
    bool due = work->probe && !work->probed;
    work->probed = true;
    return !due || rejection_probe(work->probe, tile, work->candidates, error);
}

/* Each draw has laws of its own, so each tries until it succeeds. */
static bool draw_each(struct rejection_work *work, struct tile tile, struct rng_stream *stream,
                      const struct sampler_draws *draws, struct error *error)
{
    const struct pair *pair = work->pair.pair;
    size_t width = shape_width(pair->target->shape);
    array_fill(width * tile.n, NAN, draws->x);
    law_subset_all(&work->subset, tile.n);
    for (size_t round = 1, unfilled = pair->factors * tile.n; unfilled > 0; round++) {
        struct tile part = law_subset_tile(&work->subset, tile);
        if (!pair_propose(&work->pair, part, (struct sampler_source){.stream = stream},
                          work->candidates, error) ||
            (round == 1 && !pair_check_support(&work->pair, part, work->candidates, error)) ||
            !judge_all(work, part, stream, error) || !probe_once(work, part, error))
            return false;
        mark_rejected(work, tile.n, (double)round, draws);
        size_t before = unfilled;
        unfilled = law_subset_fill(&work->subset, tile.n, width, work->candidates, draws->x) /
                   (width / pair->factors);
        if (!count_round(work, before, before - unfilled, width * part.n, error))
            return false;
    }
    return true;
}

/* The mean of the tries is k over the normaliser, so dividing by k here leaves a true density. */
static bool log_density(struct rejection_work *work, struct tile tile,
                        const struct sampler_draws *draws, struct error *error)
{
    const struct sampler *sampler = work->work.sampler;
    double *factors = work->spare[2];
    if (!sampler->target->slots.log_density(work->whole, tile, draws->x, factors, error))
        return false;
    law_join_columns(tile.n, law_factors(sampler->target), factors);
    array_affine(tile.n, factors, -(double)sampler->tries * sampler->log_k, 1, draws->log_density);
    return true;
}

static bool draw(struct sampler_work *base, struct tile tile, struct sampler_source source,
                 const struct sampler_draws *draws, struct error *error)
{
    struct rejection_work *work = (struct rejection_work *)base;
    return (is_pooled(work->pair.pair) ? draw_pooled(work, tile.n, source.stream, draws, error)
                                       : draw_each(work, tile, source.stream, draws, error)) &&
           (!draws->log_density || log_density(work, tile, draws, error));
}

const struct sampler_slots rejection_slots = {start, begin_chunk, draw};
