/* Shortest digits by Giulietti, "The Schubfach way to render doubles" (2020). Random draws defeat
 * branch prediction, so whatever depends on their digits is arithmetic. */
#include "base/number.h"

#include "base/powers_of_ten.h"

#include <endian.h>
#include <math.h>
#include <string.h>

enum { FRACTION_BITS = 52, EXPONENT_BIAS = 1075, LEAST_PLAIN = -4, MOST_PLAIN = 15 };

#define TEN_TO_8 UINT64_C(100000000)
#define TEN_TO_16 (TEN_TO_8 * TEN_TO_8)
#define EIGHT_ZEROS UINT64_C(0x3030303030303030)

/* The value is digits * 10^exponent. */
struct decimal {
    uint64_t digits;
    int exponent;
};

/* The top word of the product, made odd if the exact product has a fraction. */
static uint64_t scale(const uint64_t power[2], uint64_t factor)
{
    __uint128_t low = (__uint128_t)power[1] * factor;
    __uint128_t high = (__uint128_t)power[0] * factor + (uint64_t)(low >> 64);
    return (uint64_t)(high >> 64) | ((uint64_t)high > 1);
}

static uint64_t choose(bool condition, uint64_t if_true, uint64_t if_false)
{
    return if_false ^ ((if_true ^ if_false) & -(uint64_t)condition);
}

/* For a positive c * 2^q. With 10^k just under the width of its rounding interval, that interval
 * holds at least one multiple of 10^k and at most one of 10^(k+1). */
static struct decimal shortest(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int biased = (int)(bits >> FRACTION_BITS);
    uint64_t fraction = bits & ((UINT64_C(1) << FRACTION_BITS) - 1);
    uint64_t c = fraction | (uint64_t)(biased > 0) << FRACTION_BITS;
    int q = biased + (biased == 0) - EXPONENT_BIAS;
    bool narrow_below = fraction == 0 && biased > 1;

    /* log10(2), log10(4/3) and log2(10) in fixed point. */
    int k = (q * 1262611 - narrow_below * 524031) >> 22;
    int shift = q + ((-k * 1741647) >> 19) + 1;
    const uint64_t *power = powers_of_ten[-k - POWERS_LEAST];

    /* In quarters of 10^k. The interval's ends belong to it when c is even. */
    uint64_t lower = scale(power, (4 * c - 2 + narrow_below) << shift) + (c & 1);
    uint64_t middle = scale(power, 4 * c << shift);
    uint64_t upper = scale(power, (4 * c + 2) << shift) - (c & 1);

    uint64_t below = middle / 4;
    bool nearer_above = middle % 4 + (below & 1) > 2;
    bool up = (4 * below < lower) | (nearer_above & (4 * below + 4 <= upper));
    uint64_t tens = upper / 40 * 10;
    return (struct decimal){choose(4 * tens >= lower, tens, below + up), k};
}

/* The eight digits of a number below 1e8, one a byte with the first lowest, found by halving
 * every field of the word at once. */
static uint64_t spread(uint64_t number)
{
    uint64_t high = (uint32_t)number / 10000;
    uint64_t fours = high | (number - 10000 * high) << 32;
    high = (fours * 10486 >> 20) & 0x0000007f0000007f;
    uint64_t pairs = high | (fours - 100 * high) << 16;
    high = (pairs * 103 >> 10) & 0x000f000f000f000f;
    return high | (pairs - 10 * high) << 8;
}

static void store(char *out, uint64_t characters)
{
    characters = htole64(characters);
    memcpy(out, &characters, sizeof characters);
}

/* How many digits of a spread word remain without its trailing zeros. */
static int significant(uint64_t digits)
{
    return (70 - __builtin_clzll(digits << 1 | 1)) / 8;
}

static char *write_small_whole(char *out, uint64_t number)
{
    uint64_t digits = spread(number);
    int zeros = __builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    store(out, (digits | EIGHT_ZEROS) >> 8 * zeros);
    return out + 8 - zeros;
}

/* Writes `zeros` zeros and then 17 digits, with a point after the first `point` of them all. */
static char *write_digits(char *out, uint64_t digits, int zeros, int point)
{
    uint64_t first_nine = digits / TEN_TO_8;
    uint64_t first = digits / TEN_TO_16;
    uint64_t middle = spread(first_nine - first * TEN_TO_8);
    uint64_t last = spread(digits - first_nine * TEN_TO_8);
    int count = zeros + (last ? 9 + significant(last) : 1 + significant(middle));

    /* Everything goes where it belongs after the point, and then the start is put right. */
    store(out + zeros + 2, middle | EIGHT_ZEROS);
    store(out + zeros + 10, last | EIGHT_ZEROS);
    uint64_t start = (first | middle << 8) << 8 * zeros | EIGHT_ZEROS;
    if (point < 8) {
        uint64_t before = (UINT64_C(1) << 8 * point) - 1;
        store(out, (start & before) | (uint64_t)'.' << 8 * point | (start & ~before) << 8);
    } else {
        store(out, start);
        memmove(out + 8, out + 9, (size_t)point - 8);
        out[point] = '.';
    }
    return out + (count > point ? count + 1 : point);
}

static char *write_positive(char *out, double value)
{
    struct decimal decimal = shortest(value);
    for (; decimal.digits < TEN_TO_16 / 10; decimal.exponent--)
        decimal.digits *= 10;
    bool sixteen = decimal.digits < TEN_TO_16;
    uint64_t digits = choose(sixteen, 10 * decimal.digits, decimal.digits);
    int exponent = decimal.exponent + 16 - sixteen;

    bool plain = exponent >= LEAST_PLAIN && exponent <= MOST_PLAIN;
    int place = plain ? exponent : 0;
    int zeros = -place & -(place < 0);
    out = write_digits(out, digits, zeros, place + zeros + 1);
    if (plain)
        return out;
    *out++ = 'e';
    *out = '-';
    return write_small_whole(out + (exponent < 0), (uint64_t)(exponent < 0 ? -exponent : exponent));
}

char *number_write(char *out, double value)
{
    if (isnan(value))
        return mempcpy(out, "nan", 3);
    *out = '-';
    out += signbit(value) != 0;
    value = fabs(value);
    if (value < TEN_TO_8 && value == (int32_t)value)
        return write_small_whole(out, (uint32_t)value);
    if (isinf(value))
        return mempcpy(out, "inf", 3);
    return write_positive(out, value);
}

struct number_text number_format(double value)
{
    struct number_text out;
    *number_write(out.text, value) = '\0';
    return out;
}
