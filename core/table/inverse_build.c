#include "base/limits.h"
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

static unsigned bits_to_count(size_t count)
{
    unsigned bits = 1;
    while ((size_t)1 << bits < count)
        bits++;
    return bits;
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

static struct inverse_column make_column(unsigned shift, uint32_t row, double share, uint32_t other)
{
    uint64_t words = UINT64_C(1) << shift;
    uint64_t own = (uint64_t)(share * (double)words);
    return (struct inverse_column){
        .cut = row * words + own,
        .rows = {other, row},
        .scales = {INVERSE_LARGEST_T / (double)(words - own),
                   own > 0 ? -INVERSE_LARGEST_T / (double)own : 0},
    };
}

/* Walker's (1977) alias method: each row that cannot fill its column is topped up from one that
 * can. Rows that are light from the start keep every digit of their share. */
static void fill_columns(unsigned shift, size_t count, double *shares,
                         struct inverse_column *columns)
{
    uint32_t heavy = 0;
    while (shares[heavy] < 1)
        heavy++;
    for (uint32_t next = 0; next < count; next++) {
        uint32_t light = next;
        while (light <= next && shares[light] < 1) {
            columns[light] = make_column(shift, light, shares[light], heavy);
            shares[heavy] -= 1 - shares[light];
            if (shares[heavy] >= 1)
                break;
            uint32_t spent = heavy;
            uint32_t donor = heavy + 1;
            while (donor < count && shares[donor] < 1)
                donor++;
            if (donor == count) {
                shares[spent] = 1; /* it is short by rounding alone */
                break;
            }
            heavy = donor;
            light = spent;
        }
    }
    for (uint32_t row = 0; row < count; row++)
        if (shares[row] >= 1)
            columns[row] = make_column(shift, row, 0, row);
}

static bool build_columns(struct inverse *table, const struct row_list *list, struct arena *scratch,
                          struct arena *arena, struct error *error)
{
    /* With a column to spare, some row is sure to have more than one column's share. */
    unsigned bits = bits_to_count(list->count + 1);
    size_t count = (size_t)1 << bits;
    double *shares = ARENA_NEW(scratch, double, count, error);
    struct inverse_column *columns =
        shares ? ARENA_NEW(arena, struct inverse_column, count, error) : NULL;
    if (!columns)
        return false;
    for (size_t i = 0; i < list->count; i++)
        shares[i] = list->items[i].probability * (double)count;
    table->column_shift = 64 - bits;
    fill_columns(table->column_shift, count, shares, columns);
    table->columns = columns;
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
    table->guide_size = ldexp(2, (int)bits_to_count(list->count));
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
