/* Values over the draws of a tile, and the rule for broadcasting them.
 *
 * A tile holds n draws. A value with w elements is w columns of n doubles with no gap between
 * them: element j of draw i is at [j * n + i], and a matrix's elements go row by row. So one
 * kernel call covers a whole vector, and a constant is a tile with n = 1. */
#ifndef BASE_COLUMN_H
#define BASE_COLUMN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A value as an operation reads it. Neither a constant nor a scalar is repeated in memory; where
 * an operation needs that, array_spread does it. */
struct column {
    const double *values;
    size_t step; /* from one element to the next: 0 for a scalar, which stands for every element */
    bool varies; /* each element has a value for each draw, not one for all */
};

/* The values of one element: n of them, or one if they do not vary. */
static inline const double *column_at(const struct column *column, size_t n, size_t element)
{
    return column->values + element * column->step * (column->varies ? n : 1);
}

/* The same value from one of its elements on. */
static inline struct column column_from(struct column column, size_t n, size_t element)
{
    column.values = column_at(&column, n, element);
    return column;
}

/* Copies the `count` draws that `picks` lists, from a tile of n draws and `width` elements. */
static inline void column_gather(size_t n, size_t width, const double *tile, size_t count,
                                 const size_t *picks, double *out)
{
    for (size_t j = 0; j < width; j++)
        for (size_t i = 0; i < count; i++)
            out[j * count + i] = tile[j * n + picks[i]];
}

/* Some of a value's elements, where each stands for a row of data. */
struct row_range {
    size_t first, count;
};

/* The draws that a call of a formula, a law or a plugin is about. It fits in two registers: passed
 * through memory, it stalled each layer of a call for a hundred cycles. */
struct tile {
    uint32_t n;

    /* What becomes of a draw whose arguments are refused. A quiet call gives it NaN, computes the
     * others and writes no message, so only a crash or a lack of memory fails it. Any other call
     * fails, and says why: to explain a NaN, repeat its call without this. */
    bool quiet;

    /* Unless it is 0, the draws are one point, rounded in ways that it picks: formula/jitter.h. */
    uint16_t jitter;

    const double *const *arguments; /* the values of each argument that is not constant */
};

static inline struct tile tile_of(size_t n, const double *const *arguments)
{
    return (struct tile){.n = (uint32_t)n, .arguments = arguments};
}

static inline struct tile tile_quiet(size_t n, const double *const *arguments)
{
    return (struct tile){.n = (uint32_t)n, .quiet = true, .arguments = arguments};
}

/* Other draws, which are refused in the same way. */
static inline struct tile tile_like(struct tile tile, size_t n, const double *const *arguments)
{
    return (struct tile){.n = (uint32_t)n, .quiet = tile.quiet, .arguments = arguments};
}

/* The same draws, for a callee whose arguments begin at the caller's `first`. */
static inline struct tile tile_from(struct tile tile, size_t first)
{
    if (first > 0)
        tile.arguments += first;
    return tile;
}

/* An argument of a call: a constant, or one that each tile supplies. */
struct argument {
    size_t width;
    const double *values; /* NULL unless it is constant */
    size_t index;         /* otherwise its place among the tile's arguments */
};

static inline struct column tile_column(struct tile tile, struct argument argument)
{
    bool varies = !argument.values;
    return (struct column){varies ? tile.arguments[argument.index] : argument.values,
                           argument.width > 1, varies};
}

#endif
