/* One element of a law, as the callbacks that tables and searches use. */
#include "law/tabled.h"

#include <string.h>

/* A law evaluates all its elements at once, so each is given the same points. */
struct adapter {
    const struct law *law;
    struct law_work *work;
    size_t element;
    size_t capacity;
    double *in[2];
    double *out[2];
};

/* A call on a wide law takes fewer points, to keep its tiles small. */
enum { MOST_TILE_VALUES = 1 << 16 };

static void repeat(const struct adapter *adapter, size_t n, const double *x, double *tile)
{
    for (size_t j = 0; j < shape_width(adapter->law->shape); j++)
        memcpy(tile + j * n, x, n * sizeof *x);
}

static struct law_tile next_tile(const struct adapter *adapter, size_t left)
{
    return (struct law_tile){.n = left < adapter->capacity ? left : adapter->capacity};
}

static bool log_density(void *context, size_t n, const double *x, double *out, struct error *error)
{
    const struct adapter *adapter = context;
    for (size_t start = 0; start < n; start += adapter->capacity) {
        struct law_tile tile = next_tile(adapter, n - start);
        repeat(adapter, tile.n, x + start, adapter->in[0]);
        if (!adapter->law->slots.log_density(adapter->work, tile, adapter->in[0], adapter->out[0],
                                             error))
            return false;
        memcpy(out + start, adapter->out[0] + adapter->element * tile.n, tile.n * sizeof *out);
    }
    return true;
}

static bool bound(void *context, size_t n, const double *x_low, const double *x_high, double *low,
                  double *high, struct error *error)
{
    const struct adapter *adapter = context;
    for (size_t start = 0; start < n; start += adapter->capacity) {
        struct law_tile tile = next_tile(adapter, n - start);
        repeat(adapter, tile.n, x_low + start, adapter->in[0]);
        repeat(adapter, tile.n, x_high + start, adapter->in[1]);
        if (!adapter->law->slots.bound(adapter->work, tile, adapter->in[0], adapter->in[1],
                                       adapter->out[0], adapter->out[1], error))
            return false;
        memcpy(low + start, adapter->out[0] + adapter->element * tile.n, tile.n * sizeof *low);
        memcpy(high + start, adapter->out[1] + adapter->element * tile.n, tile.n * sizeof *high);
    }
    return true;
}

static bool is_negative(void *context, double x)
{
    const struct adapter *adapter = context;
    struct error ignored; /* the caller is about to refuse the density in any case */
    repeat(adapter, 1, &x, adapter->in[0]);
    return adapter->law->slots.density(adapter->work, (struct law_tile){.n = 1}, adapter->in[0],
                                       adapter->out[0], &ignored) &&
           adapter->out[0][adapter->element] < 0;
}

static struct adapter *new_adapter(const struct law *law, size_t element, struct arena *arena,
                                   struct error *error)
{
    size_t width = shape_width(law->shape);
    size_t capacity = MOST_TILE_VALUES / width + 1;
    if (capacity > DENSITY_BATCH)
        capacity = DENSITY_BATCH;
    size_t size = capacity * width;
    struct adapter *adapter = ARENA_NEW(arena, struct adapter, 1, error);
    double *tiles = adapter ? ARENA_NEW(arena, double, 4 * size, error) : NULL;
    struct law_work *work = tiles ? law_start(law, capacity, arena, error) : NULL;
    if (!work)
        return NULL;
    *adapter = (struct adapter){.law = law,
                                .work = work,
                                .element = element,
                                .capacity = capacity,
                                .in = {tiles, tiles + size},
                                .out = {tiles + 2 * size, tiles + 3 * size}};
    return adapter;
}

bool law_as_density(const struct law *law, size_t element, struct density *density,
                    struct arena *arena, struct error *error)
{
    if (law->element) {
        law = law->element;
        element = 0;
    }
    struct adapter *adapter = new_adapter(law, element, arena, error);
    if (!adapter || !law->slots.support(adapter->work, (struct law_tile){.n = 1}, adapter->out[0],
                                        adapter->out[1], error))
        return false;
    struct law marks = {0};
    if (!law_add_landmarks(&marks, law, arena, error))
        return false;
    *density = (struct density){
        .log_density = log_density,
        .bound = law->slots.bound ? bound : NULL,
        .is_negative = law->slots.density ? is_negative : NULL,
        .context = adapter,
        .lower = adapter->out[0][element],
        .upper = adapter->out[1][element],
        .discrete = law_is_discrete(law),
        .unimodal = law->unimodal,
        .point_count = marks.point_count,
        .points = marks.points,
        .variable = law->variable ? law->variable : "x",
        .where = law->where,
    };
    return true;
}
