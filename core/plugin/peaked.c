#include "plugin/peaked.h"

#include "plugin/block.h"
#include "table/strips.h"

/* Built at a thread's first use, and kept with its session. */
struct peaked {
    struct strips *strips;
    const struct variate_tile *tile; /* these two are of the call in hand */
    const struct variate_peak *peak;
};

static bool log_density(void *context, size_t n, const double *x, double *out, struct error *error)
{
    (void)error; /* a failure is already in the session's */
    const struct peaked *peaked = context;
    struct variate_tile tile = *peaked->tile;
    tile.n = n;
    peaked->peak->log_density(&tile, x, out);
    return !tile.context->session->failed;
}

static bool build(struct session *session, struct peaked first)
{
    struct arena *arena = session->scratch.arena;
    struct peaked *peaked = arena_copy(arena, &first, 1, sizeof first, session->error);
    struct strips_density density = {log_density, peaked, -INFINITY, first.peak->mode, INFINITY};
    session->peaked = peaked;
    return peaked && strips_build(&density, &peaked->strips, arena, session->error);
}

bool peaked_draw(const struct variate_tile *tile, const struct variate_peak *peak, double *x)
{
    struct session *session = tile->context->session;
    if (!tile->constant || tile->n < STRIPS_BATCH || !session->stream || session->failed)
        return false;
    if (!session->peaked)
        session->failed = !build(session, (struct peaked){NULL, tile, peak});
    if (session->failed || !session->peaked->strips)
        return false;
    struct peaked *peaked = session->peaked;
    peaked->tile = tile;
    peaked->peak = peak;
    session->failed = !strips_draw(peaked->strips, session->stream, tile->n, x, session->error);
    return !session->failed;
}
