#include "plugin/peaked.h"

#include "plugin/block.h"
#include "table/strips.h"

/* The table of one density. It is built at a thread's first use, and kept with its session. */
struct peaked {
    struct variate_peak peak;
    struct strips *strips;           /* NULL if the density does not suit */
    const struct variate_tile *tile; /* of the call in hand */
    struct peaked *next;
};

static bool log_density(void *context, size_t n, const double *x, double *out, struct error *error)
{
    (void)error; /* a failure is already in the session's */
    const struct peaked *peaked = context;
    struct variate_tile tile = *peaked->tile;
    tile.n = n;
    peaked->peak.log_density(&tile, x, out);
    return !tile.context->session->failed;
}

static struct peaked *find_or_build(const struct variate_tile *tile, struct variate_peak peak)
{
    struct session *session = tile->context->session;
    for (struct peaked *known = session->peaked; known; known = known->next)
        if (known->peak.log_density == peak.log_density && known->peak.mode == peak.mode)
            return known;

    struct arena *arena = session->scratch.arena;
    struct peaked *peaked = ARENA_NEW(arena, struct peaked, 1, session->error);
    if (!peaked)
        return NULL;
    *peaked = (struct peaked){.peak = peak, .tile = tile, .next = session->peaked};
    struct strips_density density = {log_density, peaked, -INFINITY, peak.mode, INFINITY};
    if (!strips_build(&density, &peaked->strips, arena, session->error))
        return NULL;
    session->peaked = peaked;
    return peaked;
}

bool peaked_draw(const struct variate_tile *tile, const struct variate_peak *peak, double *x)
{
    struct session *session = tile->context->session;
    if (!tile->constant || tile->n < STRIPS_BATCH || isnan(peak->mode) || !session->stream ||
        session->failed)
        return false;
    struct peaked *peaked = find_or_build(tile, *peak);
    session->failed = !peaked;
    if (!peaked || !peaked->strips)
        return false;
    peaked->tile = tile;
    session->failed = !strips_draw(peaked->strips, session->stream, tile->n, x, session->error);
    return !session->failed;
}
