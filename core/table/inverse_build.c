#include "base/limits.h"
#include "table/alias.h"
#include "table/alias_kernels.h"
#include "table/rows.h"

#include <math.h>
#include <stdlib.h>

/* How many cells go to the lower half: those whose own middle lies in it. */
static size_t count_lower_cells(const struct mass *mass)
{
    size_t count = 0;
    double below = 0;
    while (count < mass->count && below + mass->cells[count].probability / 2 <= 0.5)
        below += mass->cells[count++].probability;
    return count;
}

static bool index_half(struct inverse *table, enum inverse_side side,
                       const struct fitted_row *fitted, struct arena *arena, struct error *error)
{
    struct inverse_half *half = &table->halves[side];
    size_t slots = (size_t)table->guide_size + 1;
    double *beyond = ARENA_NEW(arena, double, half->count + 1, error);
    uint32_t *guide = beyond ? ARENA_NEW(arena, uint32_t, slots, error) : NULL;
    if (!guide)
        return false;
    for (size_t i = 0; i < half->count; i++)
        beyond[i + 1] = beyond[i] + fitted[i].probability;

    uint32_t row = 0;
    for (size_t slot = 0; slot < slots; slot++) {
        while (row + 1 < half->count && beyond[row + 1] * table->guide_size < (double)slot)
            row++;
        guide[slot] = row;
    }
    half->beyond = beyond;
    half->guide = guide;
    return true;
}

static struct inverse_column make_column(const struct alias *alias, uint32_t index)
{
    uint64_t words = UINT64_C(1) << (64 - alias->bits);
    uint64_t own = alias->cells[index] >> alias->bits;
    uint32_t other = (uint32_t)(alias->cells[index] - (own << alias->bits));
    return (struct inverse_column){
        .cut = index * words + own,
        .rows = {other, index},
        .scales = {INVERSE_LARGEST_T / (double)(words - own),
                   own > 0 ? -INVERSE_LARGEST_T / (double)own : 0},
    };
}

static bool build_columns(struct inverse *table, const struct row_list *list, struct arena *scratch,
                          struct arena *arena, struct error *error)
{
    double *weights = ARENA_NEW(scratch, double, list->count, error);
    if (!weights)
        return false;
    for (size_t i = 0; i < list->count; i++)
        weights[i] = list->items[i].probability;
    const struct alias *alias = alias_new(list->count, weights, 0, scratch, error);
    if (!alias)
        return false;

    uint32_t count = UINT32_C(1) << alias->bits;
    struct inverse_column *columns = ARENA_NEW(arena, struct inverse_column, count, error);
    if (!columns)
        return false;
    for (uint32_t i = 0; i < count; i++)
        columns[i] = make_column(alias, i);
    table->columns = columns;
    table->column_shift = 64 - alias->bits;
    return true;
}

/* Rows without mass were dropped, and the sum is made 1 again. */
static void normalise(struct row_list *list)
{
    double total = 0;
    for (size_t i = 0; i < list->count; i++)
        total += list->items[i].probability;
    for (size_t i = 0; i < list->count; i++)
        list->items[i].probability /= total;
}

static bool store_rows(struct inverse *table, const struct row_list *list, size_t lower_rows,
                       struct arena *arena, struct error *error)
{
    struct inverse_row *rows = ARENA_NEW(arena, struct inverse_row, list->count, error);
    if (!rows)
        return false;
    for (size_t i = 0; i < list->count; i++)
        rows[i] = list->items[i].row;
    table->rows = rows;
    table->guide_size = ldexp(4, ilogb((double)list->count));
    table->halves[INVERSE_LOWER] = (struct inverse_half){.count = lower_rows, .rows = rows};
    table->halves[INVERSE_UPPER] =
        (struct inverse_half){.count = list->count - lower_rows, .rows = rows + lower_rows};
    return index_half(table, INVERSE_LOWER, list->items, arena, error) &&
           index_half(table, INVERSE_UPPER, list->items + lower_rows, arena, error);
}

static bool tabulate(struct inverse *table, const struct mass *mass, struct row_list *list,
                     struct arena *arena, struct error *error)
{
    size_t lower_cells = count_lower_cells(mass);
    if (!rows_fit(mass, table->discrete, INVERSE_LOWER, lower_cells, list, error))
        return false;
    size_t lower_rows = list->count;
    if (!rows_fit(mass, table->discrete, INVERSE_UPPER, mass->count - lower_cells, list, error))
        return false;
    normalise(list);

    table->middle = lower_cells < mass->count ? mass->cells[lower_cells].low : INFINITY;
    table->log_normalizer = mass->log_normalizer;
    table->u_error = mass->error + list->error;
    double furthest = fmax(-mass->cells[0].low, mass->cells[mass->count - 1].high);
    table->passes_counts = table->discrete && furthest > LIMIT_COUNT;
    return store_rows(table, list, lower_rows, arena, error);
}

const struct inverse *inverse_build(const struct density *density, struct arena *arena,
                                    struct error *error)
{
    struct inverse *table = ARENA_NEW(arena, struct inverse, 1, error);
    if (!table)
        return NULL;
    table->discrete = density->discrete;

    struct arena scratch = {0};
    struct mass mass;
    struct row_list list = {0};
    bool ok = mass_find(density, &mass, &scratch, error) &&
              tabulate(table, &mass, &list, arena, error) &&
              build_columns(table, &list, &scratch, arena, error);
    free(list.items);
    arena_free(&scratch);
    return ok ? table : NULL;
}
