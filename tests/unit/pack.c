/* Words from sources of any range. */
#include "rng/pack.h"

#include "support/suite.h"

struct counter {
    uint64_t min, max, taken;
};

static void count_round(void *data, size_t n, uint64_t *out)
{
    struct counter *counter = data;
    for (size_t i = 0; i < n; i++)
        out[i] = counter->min + counter->taken++ % (counter->max - counter->min + 1);
}

static uint64_t random_digit(unsigned bits, uint64_t number)
{
    return rng_splitmix(1, number) >> (64 - bits);
}

struct random {
    unsigned bits;
    uint64_t taken;
};

static void draw_digits(void *data, size_t n, uint64_t *out)
{
    struct random *random = data;
    for (size_t i = 0; i < n; i++)
        out[i] = random_digit(random->bits, random->taken++);
}

START_TEST(each_bit_of_a_word_is_a_bit_of_its_own_of_the_source)
{
    enum { BLOCKS = 70 };
    struct random random = {(unsigned)_i, 0};
    struct rng_packing packing = rng_packing_for(0, UINT64_MAX >> (64 - random.bits));
    uint64_t words[BLOCKS * RNG_BLOCK];
    struct error error;
    ASSERT_OK(rng_pack(&packing, (struct rng_source){draw_digits, &random}, BLOCKS, words, &error),
              error);
    size_t each = (1023 + random.bits) / random.bits;
    ck_assert_uint_eq(random.taken, BLOCKS * each);
    size_t wrong = 0;
    for (size_t i = 0; i < 64 * COUNT_OF(words); i++) {
        uint64_t digit = random_digit(random.bits, i / 1024 * each + i % 1024 / random.bits);
        wrong += (words[i / 64] >> i % 64 ^ digit >> i % 1024 % random.bits) & 1;
    }
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

START_TEST(one_round_of_any_range_gives_each_digit_equally_often)
{
    struct counter counter = {7, 7 + (uint64_t)_i, 0};
    struct rng_packing packing = rng_packing_for(counter.min, counter.max);
    size_t n = packing.divisor << packing.bits;
    uint64_t digits[512];
    uint64_t counts[256] = {0};
    struct error error;
    struct rng_source source = {count_round, &counter};
    ck_assert_uint_gt(2 * n, (size_t)_i + 1);
    ASSERT_OK(rng_pack_digits(&packing, source, 2 * n, digits, &error), error);
    for (size_t i = 0; i < 2 * n; i++)
        counts[digits[i]]++;
    for (size_t digit = 0; digit >> packing.bits == 0; digit++)
        ck_assert_uint_eq(counts[digit], 2 * packing.divisor);
}
END_TEST

static void expect_refusal(uint64_t min, uint64_t max, uint64_t output, const char *message)
{
    struct counter counter = {output, output, 0};
    struct rng_packing packing = rng_packing_for(min, max);
    uint64_t words[RNG_BLOCK];
    struct error error;
    ck_assert(!rng_pack(&packing, (struct rng_source){count_round, &counter}, 1, words, &error));
    ASSERT_CONTAINS(error.message, message);
}

START_TEST(a_source_that_breaks_its_range_is_refused)
{
    expect_refusal(0, 255, 256, "gave 256, outside its range of 0 to 255");
    expect_refusal(1, 256, 0, "gave 0, outside");
    expect_refusal(1, 2147483646, 0, "gave 0, outside");
    expect_refusal(1, 2147483646, 2147483647, "gave 2147483647, outside");
    expect_refusal(1, 2147483646, 2147483646, "stuck");
    expect_refusal(1, UINT64_MAX, UINT64_MAX, "stuck");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_bit_of_a_word_is_a_bit_of_its_own_of_the_source, 1, 65);
    tcase_add_loop_test(tests, one_round_of_any_range_gives_each_digit_equally_often, 1, 70);
    tcase_add_test(tests, a_source_that_breaks_its_range_is_refused);
}
