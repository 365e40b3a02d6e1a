#include "base/number.h"
#include "base/arena.h"
#include "base/powers_of_ten.h"
#include "support/suite.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LIMBS = 48, TRIALS = 60000 };

static void multiply_by_ten(uint32_t *limbs)
{
    uint64_t carry = 0;
    for (size_t i = 0; i < LIMBS; i++, carry >>= 32) {
        carry += 10 * (uint64_t)limbs[i];
        limbs[i] = (uint32_t)carry;
    }
}

static void divide_by_ten(uint32_t *limbs)
{
    uint64_t rest = 0;
    for (size_t i = LIMBS; i-- > 0; rest %= 10) {
        rest = rest << 32 | limbs[i];
        limbs[i] = (uint32_t)(rest / 10);
    }
}

static void assert_leading_bits(const uint32_t *limbs, int k)
{
    __uint128_t leading = 0;
    bool inexact = false;
    for (int i = 32 * LIMBS - 1; i >= 0; i--) {
        unsigned bit = limbs[i / 32] >> i % 32 & 1;
        if (leading >> 127)
            inexact |= bit;
        else
            leading = leading << 1 | bit;
    }
    leading += inexact;
    ck_assert_uint_eq(powers_of_ten[k - POWERS_LEAST][0], (uint64_t)(leading >> 64));
    ck_assert_uint_eq(powers_of_ten[k - POWERS_LEAST][1], (uint64_t)leading);
}

START_TEST(powers_follow_their_formula)
{
    uint32_t rising[LIMBS] = {[4] = 1};
    for (int k = 0; k <= POWERS_MOST; k++, multiply_by_ten(rising))
        assert_leading_bits(rising, k);
    uint32_t falling[LIMBS] = {[LIMBS - 1] = 1};
    for (int k = 0; k >= POWERS_LEAST; k--, divide_by_ten(falling))
        assert_leading_bits(falling, k);
}
END_TEST

/* Odd whole numbers just past 2^53, and halves just below it, are ties. */
START_TEST(short_decimals_round_as_strtod_does)
{
    uint64_t state = 1;
    for (int i = 0; i < TRIALS; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        unsigned long long tie = (1ULL << 53 | state >> 11 | 1) * 5;
        char text[NUMBER_ROOM];
        if (i % 4 == 0)
            snprintf(text, sizeof text, "%llue-1", tie * (i % 8 == 0 ? 2 : 1));
        else
            snprintf(text, sizeof text, "%llue%d", (unsigned long long)state >> i % 64,
                     i % 61 - 30);
        double scanned;
        if (number_scan(text, &scanned) != strlen(text) || scanned != strtod(text, NULL))
            ck_abort_msg("%s was read as %a", text, scanned);
    }
}
END_TEST

START_TEST(writes_the_usual_forms)
{
    static const char *const texts[] = {
        "0",
        "-0",
        "1",
        "-12",
        "99999999",
        "100000000",
        "0.1",
        "0.0001",
        "9.9e-5",
        "1234567.5",
        "12345678.25",
        "123456789012.5",
        "1e16",
        "1e23",
        "5e-324",
        "1e-323",
        "9007199254740992",
        "1000000000000000",
        "inf",
        "-inf",
        "nan",
        "-0.00012345",
        "0.30000000000000004",
        "1.7976931348623157e308",
        "-2.2250738585072014e-308",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct number_text written = number_format(strtod(texts[i], NULL));
        ck_assert_str_eq(written.text, texts[i]);
    }
}
END_TEST

static int significant_digits(const char *text)
{
    int count = 0;
    int pending_zeros = 0;
    for (text += strspn(text, "-0."); *text && *text != 'e'; text++) {
        pending_zeros += *text == '0';
        if (*text > '0') {
            count += pending_zeros + 1;
            pending_zeros = 0;
        }
    }
    return count;
}

static void assert_shortest_and_nearest(double value)
{
    struct number_text written = number_format(value);
    int digits = significant_digits(written.text);
    char shorter[NUMBER_ROOM] = "0";
    char nearest[NUMBER_ROOM];
    if (digits > 1)
        snprintf(shorter, sizeof shorter, "%.*e", digits - 2, value);
    snprintf(nearest, sizeof nearest, "%.*e", digits - 1, value);
    double scanned;
    bool right =
        strtod(written.text, NULL) == value && strtod(shorter, NULL) != value &&
        (strtod(nearest, NULL) != value || strtold(nearest, NULL) == strtold(written.text, NULL)) &&
        number_scan(written.text, &scanned) == strlen(written.text) && scanned == value;
    if (!right)
        ck_abort_msg("%a was written as %s", value, written.text);
}

START_TEST(writes_the_shortest_text_that_reads_back)
{
    for (int exponent = -1073; exponent <= 1023; exponent++) {
        double power = ldexp(1, exponent);
        assert_shortest_and_nearest(power);
        assert_shortest_and_nearest(nextafter(power, 0));
        assert_shortest_and_nearest(nextafter(power, INFINITY));
    }
    uint64_t state = 1;
    for (int i = 1; i <= TRIALS; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        double significand = (double)(state >> 11 | 1);
        assert_shortest_and_nearest(ldexp(significand, i % 2046 - 1075));
        assert_shortest_and_nearest(ldexp(significand, i % 80 - 72));
        assert_shortest_and_nearest(i / 1000.0);
    }
}
END_TEST

START_TEST(scans_decimals_only)
{
    static const struct {
        const char *text;
        size_t length;
        double value;
    } cases[] = {
        {"010", 3, 10},
        {"1_000_000", 9, 1e6},
        {".5x", 2, 0.5},
        {"2.", 2, 2},
        {"1E+3", 4, 1e3},
        {"2e", 1, 2},
        {"2e-x", 1, 2},
        {"1__0", 1, 1},
        {"0x10", 1, 0},
        {"-1", 0, 0},
        {".", 0, 0},
        {"inf", 0, 0},
        {"1e999", 5, INFINITY},
        {"1e-99999999999999999999", 23, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double value;
        ck_assert_uint_eq(number_scan(cases[i].text, &value), cases[i].length);
        ck_assert_double_eq(value, cases[i].value);
    }
}
END_TEST

START_TEST(a_distant_digit_breaks_a_tie)
{
    char text[2000];
    double value;
    snprintf(text, sizeof text, "9007199254740993.%01500d", 0);
    number_scan(text, &value);
    ck_assert_double_eq(value, 0x1p53);
    snprintf(text, sizeof text, "9007199254740993.%01500d", 1);
    number_scan(text, &value);
    ck_assert_double_eq(value, 0x1p53 + 2);
}
END_TEST

START_TEST(reads_whole_numbers_exactly)
{
    uint64_t value;
    ck_assert(number_read_whole("18446744073709551615", &value) && value == UINT64_MAX);
    ck_assert(number_read_whole("9.007199254740993e15", &value) && value == 9007199254740993);
    ck_assert(number_read_whole("1_000.0", &value) && value == 1000);
    ck_assert(number_read_whole("0e-5", &value) && value == 0);
    static const char *const others[] = {"18446744073709551616", "1.5", "-1", "", "1e20", "1 "};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        ck_assert(!number_read_whole(others[i], &value));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, powers_follow_their_formula);
    tcase_add_test(tests, short_decimals_round_as_strtod_does);
    tcase_add_test(tests, writes_the_usual_forms);
    tcase_add_test(tests, writes_the_shortest_text_that_reads_back);
    tcase_add_test(tests, scans_decimals_only);
    tcase_add_test(tests, a_distant_digit_breaks_a_tie);
    tcase_add_test(tests, reads_whole_numbers_exactly);
}
