#include "law/components.h"

#include "base/whole.h"
#include "law/affine.h"
#include "law/mixture.h"
#include "law/tabled.h"
#include "law/truncated.h"

#include <math.h>

enum { MOST_MODES = 64 };

/* A truncated law's arguments begin with those of its base. */
static const struct law *untruncated(const struct law *law)
{
    while (law_as_truncated(law))
        law = law_as_truncated(law)->base;
    return law;
}

static const struct law *unmoved(const struct law *law)
{
    while (affine_base(law))
        law = affine_base(law);
    return law;
}

bool law_is_mixed(const struct law *law)
{
    while (law_as_truncated(law) || affine_base(law))
        law = unmoved(untruncated(law));
    return law_as_mixture(law) != NULL;
}

static size_t count_modes(const struct law *law)
{
    double modes[MOST_MODES];
    size_t most = 0;
    for (size_t j = 0; j < (law->element ? 1 : shape_width(law->shape)); j++)
        most = whole_max(most, law_table_modes(law, j, MOST_MODES, modes));
    return most;
}

bool law_has_modes(const struct law *law)
{
    return count_modes(unmoved(law)) > 1;
}

static double *add_place(struct law_places *places, const struct law *law, struct arena *arena,
                         struct error *error)
{
    double *place = ARENA_NEW(arena, double, shape_width(law->shape), error);
    places->items = arena_grow(arena, places->items, places->count, sizeof place, error);
    if (!place || !places->items)
        return NULL;
    places->items[places->count++] = place;
    return place;
}

static bool add_modes(struct law_places *places, const struct law *law, struct arena *arena,
                      struct error *error)
{
    size_t first = places->count;
    for (size_t k = count_modes(law); k > 0; k--)
        if (!add_place(places, law, arena, error))
            return false;
    double modes[MOST_MODES];
    for (size_t j = 0, count = 0; j < shape_width(law->shape); j++) {
        if (j == 0 || !law->element)
            count = law_table_modes(law, j, MOST_MODES, modes);
        for (size_t k = 0; first + k < places->count; k++)
            ((double *)places->items[first + k])[j] = k < count ? modes[k] : NAN;
    }
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the law is written */
bool law_add_places(struct law_places *places, const struct law *law, struct tile tile,
                    struct rng_stream *stream, struct arena *arena, struct error *error)
{
    const struct law *inner = untruncated(law);
    if (affine_base(inner) && (inner == law || law_is_mixed(inner))) {
        size_t first = places->count;
        if (!law_add_places(places, affine_base(inner), tile, stream, arena, error))
            return false;
        for (size_t k = first; k < places->count; k++)
            for (size_t j = 0; j < shape_width(law->shape); j++)
                ((double *)places->items[k])[j] = affine_place(inner, j, places->items[k][j]);
        return true;
    }
    const struct mixture *mixture = law_as_mixture(inner);
    for (size_t k = 0, first = 0; mixture && k < mixture->count; k++) {
        if (!law_add_places(places, mixture->components[k], tile_from(tile, first), stream, arena,
                            error))
            return false;
        first += mixture->components[k]->arguments.count;
    }
    if (law_has_modes(law))
        return add_modes(places, law, arena, error);
    if (mixture || !law->slots.draw)
        return true;
    struct law_work *work = law_start(law, 1, arena, error);
    double *place = work ? add_place(places, law, arena, error) : NULL;
    struct error cannot_draw;
    if (place && !law->slots.draw(work, tile_of(1, tile.arguments), stream, place, &cannot_draw))
        places->count--;
    return place != NULL;
}
