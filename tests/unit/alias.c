#include "table/alias.h"

#include "support/suite.h"

#include <math.h>

enum { MOST = 12, BITS = 4 };

static const struct {
    size_t count;
    double weights[MOST];
} LISTS[] = {
    {1, {5}},
    {2, {0, 1}},
    {4, {1, 1, 1, 1}},
    {11, {0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0}},
    {12, {0, 3, 0, 1e-15, 7, 0.2, 0, 1, 1, 40, 0.001, 0}},
    {3, {1.7e308, 1.7e308, 1e300}},
    {3, {5e-324, 0, 1.5e-323}},
};

static size_t item_of(const struct alias *table, uint64_t word)
{
    double item;
    alias_look_up(table, 1, &word, &item);
    return (size_t)(item + 3);
}

/* Counts the words that give each item. The draw changes at most once within a cell, and so within
 * each of 2^BITS equal stretches of words, where bisection finds the place. */
static void count_words(const struct alias *table, double *shares)
{
    const uint64_t length = UINT64_C(1) << (64 - BITS);
    for (uint64_t stretch = 0; stretch < 1 << BITS; stretch++) {
        uint64_t start = stretch * length;
        uint64_t same = 0;
        for (uint64_t step = length / 2; step > 0; step /= 2)
            same += item_of(table, start + same + step) == item_of(table, start) ? step : 0;
        shares[item_of(table, start)] += 0x1p-64 * (double)(same + 1);
        shares[item_of(table, start + length - 1)] += 0x1p-64 * (double)(length - same - 1);
    }
}

START_TEST(gives_each_item_its_share_of_all_words)
{
    struct arena arena = {0};
    struct error error;
    const double *weights = LISTS[_i].weights;
    const struct alias *table = alias_new(LISTS[_i].count, weights, -3, &arena, &error);
    ASSERT_OK(table, error);
    double shares[1 << BITS] = {0};
    count_words(table, shares);

    double greatest = 0;
    double total = 0;
    for (size_t j = 0; j < MOST; j++)
        greatest = fmax(greatest, weights[j]);
    for (size_t j = 0; j < MOST; j++)
        total += weights[j] / greatest;
    for (size_t j = 0; j < 1 << BITS; j++) {
        double wanted = j < MOST ? weights[j] / greatest / total : 0;
        ck_assert_double_le(fabs(shares[j] - wanted), wanted > 0 ? 4e-15 * wanted + 0x1p-63 : 0);
    }
    arena_free(&arena);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, gives_each_item_its_share_of_all_words, 0, COUNT_OF(LISTS));
}
