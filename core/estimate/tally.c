#include "estimate/totals.h"

struct estimate_tally {
    const struct estimate_totals *totals;
    struct estimate_task task; /* `first` moves on with each tile */
    bool summing;

    /* These two share one block. */
    struct pilot pilot;
    struct sums sums;
    struct piece piece;
};

static struct frame *frame_new(const struct plan *plan, struct arena *arena, struct error *error)
{
    struct frame frame = {
        .centrings = ARENA_NEW(arena, struct centring, plan->column_count, error),
        .probes = ARENA_NEW(arena, struct range, plan->probe_count, error),
        .grids = ARENA_NEW(arena, struct grid_segment, plan->grid_count * plan->grid_size.segments,
                           error),
        .floors = ARENA_NEW(arena, uint32_t, 2 * plan->watch_count, error),
    };
    if (!frame.centrings || !frame.probes || !frame.grids || !frame.floors)
        return NULL;
    return arena_copy(arena, &frame, 1, sizeof frame, error);
}

/* A piece holds at least one draw. */
static size_t most_pieces(const struct plan *plan)
{
    return plan->design.first_round;
}

struct estimate_totals *estimate_totals_new(const struct estimate_questions *questions,
                                            struct estimate_design design, struct arena *arena,
                                            struct error *error)
{
    struct estimate_totals *totals = ARENA_NEW(arena, struct estimate_totals, 1, error);
    if (!totals || !plan_build(&totals->plan, questions, design, arena, error))
        return NULL;
    const struct plan *plan = &totals->plan;
    void *pilot_block = arena_alloc(arena, pilot_bytes(plan), 1, error);
    void *sums_block = arena_alloc(arena, sums_bytes(plan), 1, error);
    struct piece *pieces = ARENA_NEW(arena, struct piece, most_pieces(plan), error);
    totals->frame = frame_new(plan, arena, error);
    totals->sums = ARENA_NEW(arena, struct sums, 1, error);
    if (!pilot_block || !sums_block || !pieces || !totals->frame || !totals->sums)
        return NULL;
    totals->pilot = pilot_in(plan, pilot_block, pieces);
    *totals->sums = sums_in(plan, sums_block);
    return totals;
}

struct estimate_tally *estimate_tally_new(const struct estimate_totals *totals, struct arena *arena,
                                          struct error *error)
{
    const struct plan *plan = &totals->plan;
    size_t bytes = pilot_bytes(plan) > sums_bytes(plan) ? pilot_bytes(plan) : sums_bytes(plan);
    struct estimate_tally *tally = ARENA_NEW(arena, struct estimate_tally, 1, error);
    void *block = tally ? arena_alloc(arena, bytes, 1, error) : NULL;
    if (!block)
        return NULL;
    tally->totals = totals;
    tally->pilot = pilot_in(plan, block, &tally->piece);
    tally->sums = sums_in(plan, block);
    return tally;
}

void estimate_tally_begin(struct estimate_tally *tally, struct estimate_task task)
{
    tally->task = task;
    tally->summing = tally->totals->settled;
    tally->pilot = pilot_in(&tally->totals->plan, tally->pilot.values, &tally->piece);
    if (tally->summing)
        sums_clear(&tally->sums);
}

bool estimate_tally_add(struct estimate_tally *tally, const struct estimate_tile *tile,
                        struct estimate_nan *nan)
{
    const struct plan *plan = &tally->totals->plan;
    struct strip strip = {
        .n = tile->used,
        .sequence = tally->task.sequence,
        .position = tally->task.first,
        .sources = tile->sources,
        .stride = tile->n,
        .log_weight = plan_is_weighted(plan) ? tile->log_weight : NULL,
    };
    tally->task.first += plan_has_chains(plan) ? 1 : tile->used;
    if (strip.n == 0)
        return true;
    if (!tally->summing) {
        pilot_add(&tally->pilot, &strip);
        return strip_check(plan, &strip, nan);
    }
    sums_bin(&tally->sums, tally->totals->frame, &strip);
    return sums_add(&tally->sums, tally->totals->frame, &strip) || strip_check(plan, &strip, nan);
}

void estimate_merge(struct estimate_totals *totals, const struct estimate_tally *tally)
{
    if (!tally->summing) {
        pilot_merge(&totals->pilot, &tally->pilot);
    } else if (tally->sums.draws > 0) {
        sums_merge(totals->sums, &tally->sums);
        totals->pilot.draws = 0;
        totals->pilot.piece_count = 0;
    }
}

bool estimate_end_round(struct estimate_totals *totals, struct error *error)
{
    if (totals->settled)
        sums_publish_floors(totals->sums, totals->frame);
    else
        totals->settled = pilot_settle(&totals->pilot, true, totals->frame, totals->sums, error);
    return totals->settled;
}

void estimate_tally_archive(struct estimate_tally *tally, struct archive *archive)
{
    archive_flag(archive, &tally->summing);
    if (tally->summing)
        sums_archive(&tally->sums, archive);
    else
        pilot_archive(&tally->pilot, 1, archive);
}

void estimate_totals_archive(struct estimate_totals *totals, struct archive *archive)
{
    const struct plan *plan = &totals->plan;
    struct frame *frame = totals->frame;
    archive_flag(archive, &totals->settled);
    pilot_archive(&totals->pilot, most_pieces(plan), archive);
    if (!totals->settled)
        return;
    ARCHIVE(archive, &frame->log_shift, 1);
    ARCHIVE(archive, frame->centrings, plan->column_count);
    ARCHIVE(archive, frame->probes, plan->probe_count);
    size_t segments = plan->grid_count * plan->grid_size.segments;
    ARCHIVE(archive, frame->grids, segments);
    archive->failed |= !grid_is_sound(segments, frame->grids, plan->grid_size);
    ARCHIVE(archive, frame->floors, 2 * plan->watch_count);
    sums_archive(totals->sums, archive);
}
