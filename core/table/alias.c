/* The table is built in integers, so that no rounding is left over to give a share to an item that
 * should have none. */
#include "table/alias.h"

#include "base/shape.h"
#include "base/whole.h"
#include "simd/array.h"
#include "table/table_kernels.h"

#define WHOLE (UINT64_C(1) << 63)

/* Shares that add up to WHOLE exactly: the largest takes what rounding leaves. */
static void share_out(size_t count, const double *weights, uint64_t *shares)
{
    double greatest = array_greatest(count, weights);
    double total = 0;
    double lost = 0; /* Kahan (1965) */
    for (size_t j = 0; j < count; j++) {
        double term = weights[j] / greatest - lost;
        double sum = total + term;
        lost = (sum - total) - term;
        total = sum;
    }
    double scale = (double)WHOLE / total;
    uint64_t given = 0;
    size_t largest = 0;
    for (size_t j = 0; j < count; j++) {
        shares[j] = (uint64_t)(weights[j] / greatest * scale + 0.5);
        given += shares[j];
        largest = weights[j] == greatest ? j : largest;
    }
    shares[largest] += WHOLE - given;
}

/* Vose (1991). Items short of a cell are stacked from the start of `order`, and the rest from its
 * end. Each share is overwritten by its finished cell. */
static void pair_up(unsigned bits, uint64_t *shares, size_t *order)
{
    size_t size = (size_t)1 << bits;
    uint64_t cell = WHOLE >> bits;
    size_t poor = 0;
    size_t rich = size;
    for (size_t j = 0; j < size; j++)
        order[shares[j] < cell ? poor++ : --rich] = j;
    while (poor > 0) {
        size_t taker = order[--poor];
        size_t giver = order[rich];
        shares[giver] -= cell - shares[taker];
        shares[taker] = shares[taker] << (bits + 1) | giver;
        if (shares[giver] < cell)
            order[poor++] = order[rich++];
    }
    for (; rich < size; rich++)
        shares[order[rich]] = order[rich];
}

const struct alias *alias_new(size_t count, const double *weights, double first,
                              struct arena *arena, struct error *error)
{
    unsigned bits = 1;
    while (((size_t)1 << bits) < count)
        bits++;
    struct arena scratch = {0};
    struct alias *table = ARENA_NEW(arena, struct alias, 1, error);
    uint64_t *cells = ARENA_NEW(arena, uint64_t, (size_t)1 << bits, error);
    size_t *order = ARENA_NEW(&scratch, size_t, (size_t)1 << bits, error);
    bool allocated = table && cells && order;
    if (allocated) {
        share_out(count, weights, cells);
        pair_up(bits, cells, order);
        *table = (struct alias){bits, first, cells};
    }
    arena_free(&scratch);
    return allocated ? table : NULL;
}

void alias_look_up(const struct alias *table, size_t n, const uint64_t *words, double *out)
{
    SIMD_PICK(alias_kernels)->look_up(table, n, words, out);
}

void alias_draw(const struct alias *table, struct rng_stream *stream, size_t n, double *out)
{
    _Alignas(64) uint64_t words[TILE_DRAWS];
    for (size_t done = 0; done < n; done += TILE_DRAWS) {
        size_t count = whole_min(n - done, TILE_DRAWS);
        rng_words(stream, count, words);
        alias_look_up(table, count, words, out + done);
    }
}
