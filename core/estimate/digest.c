#include "estimate/digest.h"

#include <math.h>
#include <string.h>

static struct bin joined(struct bin a, struct bin b)
{
    return (struct bin){a.minus_low > b.minus_low ? a.minus_low : b.minus_low,
                        a.high > b.high ? a.high : b.high, a.mass + b.mass};
}

size_t digest_pack(struct digest digest)
{
    size_t count = 0;
    for (size_t i = 0; i < digest.room; i++)
        if (digest.bins[i].mass > 0)
            digest.bins[count++] = digest.bins[i];
    for (size_t i = count; i < digest.room; i++)
        digest.bins[i] = BIN_EMPTY;
    return count;
}

/* Joins neighbours that weigh at most `share` of all that lies beyond them. The outermost of the
 * `count` bins stays apart, since it may be infinite. */
static void join_light(struct digest digest, size_t count, double share)
{
    ptrdiff_t inward = digest.upper ? -1 : 1;
    struct bin *outermost = digest.upper ? &digest.bins[count - 1] : digest.bins;
    struct bin *open = outermost + inward;
    double beyond = outermost->mass;
    for (ptrdiff_t i = 2; i < (ptrdiff_t)count; i++) {
        struct bin *next = outermost + i * inward;
        if (open->mass + next->mass > share * beyond) {
            beyond += open->mass;
            open = next;
        } else {
            *open = joined(*open, *next);
            *next = BIN_EMPTY;
        }
    }
}

/* Frees a quarter of the bins, so that the work is spread over many additions. */
static void make_room(struct digest digest)
{
    double share = 1 / (double)digest.room;
    for (size_t count = digest.room; count > digest.room - digest.room / 4;) {
        share *= 1.4;
        join_light(digest, count, share);
        count = digest_pack(digest);
    }
}

static bool starts_by(const struct bin *bin, double x)
{
    return (bin->minus_low >= -x) & (bin->mass > 0);
}

/* The number of bins that start at or below x. The search has no branch to mispredict. */
static size_t count_starting_by(struct digest digest, double x)
{
    const struct bin *bin = digest.bins;
    for (size_t left = digest.room; left > 1; left -= left / 2)
        bin += left / 2 & -(size_t)starts_by(bin + left / 2, x);
    return (size_t)(bin - digest.bins) + starts_by(bin, x);
}

/* A bin takes what lies within its own width of it. So the gaps between bins close, and a bin of
 * one value, which may be an atom, stays exact. */
static bool take(struct bin *bin, struct bin more)
{
    double width = bin->high + bin->minus_low;
    bool near = (more.high == bin->high && more.minus_low == bin->minus_low) ||
                (more.minus_low <= bin->minus_low + width && more.high <= bin->high + width);
    if (near)
        *bin = joined(*bin, more);
    return near;
}

static void add(struct digest digest, struct bin bin)
{
    double low = -bin.minus_low;
    size_t place = count_starting_by(digest, low);
    struct bin *next = &digest.bins[place];
    bool has_next = place < digest.room && next->mass > 0;
    bool straddles = (has_next && bin.high >= -next->minus_low) ||
                     (place > 0 && low <= next[-1].high && bin.high > next[-1].high);
    if (straddles && low < bin.high) {
        digest_add(digest, low, bin.mass / 2);
        digest_add(digest, bin.high, bin.mass / 2);
        return;
    }
    if ((place > 0 && take(next - 1, bin)) || (has_next && take(next, bin)))
        return;
    size_t count = count_starting_by(digest, INFINITY);
    if (count == digest.room) {
        make_room(digest);
        add(digest, bin);
        return;
    }
    memmove(next + 1, next, (count - place) * sizeof *next);
    *next = bin;
}

void digest_add(struct digest digest, double x, double weight)
{
    if (weight > 0)
        add(digest, (struct bin){-x, x, weight});
}

void digest_merge(struct digest digest, const struct bin *others)
{
    for (size_t i = 0; i < digest.room && others[i].mass > 0; i++)
        add(digest, others[i]);
}
