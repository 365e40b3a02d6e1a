/* The insides of a bound call, and the walk over a tile in blocks.
 *
 * A scalar plugin applied to a vector has a lane for each element of each draw, in the order of a
 * tile. A block holds whole elements, so a column that varies only by draw is the same in all. */
#ifndef PLUGIN_BOUND_H
#define PLUGIN_BOUND_H

#include "plugin/block.h"
#include "plugin/call.h"
#include "plugin/parameters.h"

enum variation { CONSTANT = 0, BY_DRAW = 1, BY_ELEMENT = 2, BY_LANE = BY_DRAW | BY_ELEMENT };

struct plugin_column {
    bool used;
    bool number; /* one value in each lane, as any derived column has */
    enum variation variation;
    const double *values; /* unless it varies by draw */
    size_t argument;      /* of a parameter that does: its index among the tile's */
    struct admitted admitted;
    struct position where;
};

struct plugin_call {
    const struct plugin *plugin;
    struct position where;
    struct shape shape;
    size_t elements; /* lanes in a draw: 1 for a joint plugin */
    struct plugin_column *columns;
    struct variate_shape *shapes;
    enum variation variation; /* of all the parameters together */
    enum variation prepared;  /* of the derived columns */
    enum variation bounds;    /* of the support */
    bool arrays_vary;         /* some vector or matrix parameter does */
    struct variate_instance instance;
    bool bounds_to_call; /* otherwise the support is always the next two */
    double lower;
    double upper;
    const struct error *undrawable; /* why `prepare_draw` refused constant parameters, or NULL */
};

struct plugin_work {
    const struct plugin_call *call;
    struct arena arena; /* this thread's own */
    struct session session;
    struct variate_context block;
    double *room[VARIATE_MOST_COLUMNS];
    size_t lanes; /* in each column of `room` */

    /* The walk. The block covers `count` elements from `first` on. */
    struct plugin_tile tile;
    enum purpose purpose;
    size_t first;
    size_t count;
};

/* Fills the derived columns that do not vary by draw, runs `setup`, and fixes the support. */
bool plugin_settle(struct plugin_call *call, size_t size, struct arena *arena, struct error *error);

/* One element of a call whose parameters do not vary by element. */
const struct plugin_call *plugin_call_element(const struct plugin_call *call, struct arena *arena,
                                              struct error *error);

/* The way to use a work:
 *
 *     plugin_walk_begin(work, tile, FOR_DRAW, stream, error);
 *     while (plugin_walk_next(work))
 *         block_draw(&work->block, x + plugin_walk_offset(work));
 *     return !work->session.failed;
 */
void plugin_walk_begin(struct plugin_work *work, struct plugin_tile tile, enum purpose purpose,
                       struct rng_stream *stream, struct error *error);
bool plugin_walk_next(struct plugin_work *work);

static inline size_t plugin_walk_offset(const struct plugin_work *work)
{
    return work->first * work->tile.n;
}

/* Copies one column of the tile's draws for each element of the block. */
void plugin_walk_repeat(const struct plugin_work *work, const double *column, double *out);

/* The block's lanes for a constant of the call's shape, on the scratch stack. */
const double *plugin_walk_spread(struct plugin_work *work, const double *constant);

/* Adds a block of values to one column of sums, over the block's elements. */
void plugin_walk_add_up(const struct plugin_work *work, const double *values, double *sums);

#endif
