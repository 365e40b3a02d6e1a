#include "base/number.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>

/* No tie between two doubles has more than 768 significant digits, so of any further ones it only
 * matters whether they are all zero. */
enum { MOST_DIGITS = 770, HUGE_EXPONENT = 1000000000 };

enum { WORD_DIGITS = 19, WORD_FIVES = 27 }; /* 10^19 and 5^27 are below 2^64 */

/* The value is digits * 10^exponent. */
struct decimal {
    char digits[MOST_DIGITS + 2 + NUMBER_ROOM]; /* with room to spell the exponent */
    size_t count;
    int64_t exponent;
};

static void add_digit(struct decimal *decimal, char digit)
{
    if (decimal->count == MOST_DIGITS) {
        decimal->exponent++;
        if (digit != '0')
            decimal->digits[MOST_DIGITS - 1] = '1';
    } else if (decimal->count > 0 || digit != '0') {
        decimal->digits[decimal->count++] = digit;
    }
}

static const char *scan_digits(const char *text, struct decimal *decimal, bool fraction)
{
    while (text_is_digit(*text)) {
        add_digit(decimal, *text++);
        decimal->exponent -= fraction;
        text += text[0] == '_' && text_is_digit(text[1]);
    }
    return text;
}

static const char *scan_exponent(const char *text, struct decimal *decimal)
{
    if (*text != 'e' && *text != 'E')
        return text;
    const char *digit = text + 1 + (text[1] == '+' || text[1] == '-');
    if (!text_is_digit(*digit))
        return text;
    int64_t exponent = 0;
    for (; text_is_digit(*digit); digit++)
        if (exponent < HUGE_EXPONENT)
            exponent = 10 * exponent + (*digit - '0');
    decimal->exponent += text[1] == '-' ? -exponent : exponent;
    return digit;
}

static size_t scan_decimal(const char *text, struct decimal *decimal)
{
    decimal->count = 0;
    decimal->exponent = 0;
    if (!text_is_digit(text[text[0] == '.']))
        return 0;
    const char *end = scan_digits(text, decimal, false);
    if (*end == '.')
        end = scan_digits(end + 1, decimal, true);
    end = scan_exponent(end, decimal);
    while (decimal->count > 0 && decimal->digits[decimal->count - 1] == '0') {
        decimal->count--;
        decimal->exponent++;
    }
    return (size_t)(end - text);
}

/* Most numbers have digits and a power of five that each fit in a word. Their product is exact, and
 * their quotient has bits to spare, the last of which can stand for the remainder. So one
 * conversion rounds correctly. */
static bool convert_short(const struct decimal *decimal, double *value)
{
    if (decimal->count == 0 || decimal->count > WORD_DIGITS || labs(decimal->exponent) > WORD_FIVES)
        return false;
    int exponent = (int)decimal->exponent;
    uint64_t digits = 0;
    for (size_t i = 0; i < decimal->count; i++)
        digits = 10 * digits + (uint64_t)(decimal->digits[i] - '0');
    uint64_t fives = 1;
    for (int i = abs(exponent); i > 0; i--)
        fives *= 5;
    if (exponent >= 0) {
        *value = (double)((__uint128_t)digits * fives) * (double)(1 << exponent);
        return true;
    }
    int shift = 62 + __builtin_clzll(digits) - __builtin_clzll(fives);
    __uint128_t scaled = (__uint128_t)digits << shift;
    int64_t quotient = (int64_t)(scaled / fives);
    *value =
        ldexp((double)(quotient | ((__uint128_t)quotient * fives != scaled)), exponent - shift);
    return true;
}

size_t number_scan(const char *text, double *value)
{
    struct decimal decimal;
    size_t length = scan_decimal(text, &decimal);
    if (convert_short(&decimal, value))
        return length;

    /* Without a decimal point, strtod reads alike in every locale. */
    char *end = decimal.digits + decimal.count;
    *end++ = 'e';
    *number_write(end, (double)decimal.exponent) = '\0';
    *value = decimal.count > 0 ? strtod(decimal.digits, NULL) : 0;
    return length;
}

bool number_read_whole(const char *text, uint64_t *value)
{
    struct decimal decimal;
    size_t length = scan_decimal(text, &decimal);
    if (length == 0 || text[length] != '\0' || (decimal.count > 0 && decimal.exponent < 0))
        return false;
    uint64_t whole = 0;
    size_t places = decimal.count > 0 ? decimal.count + (size_t)decimal.exponent : 0;
    for (size_t i = 0; i < places; i++) {
        int digit = i < decimal.count ? decimal.digits[i] - '0' : 0;
        if (__builtin_mul_overflow(whole, 10, &whole) ||
            __builtin_add_overflow(whole, digit, &whole))
            return false;
    }
    *value = whole;
    return true;
}
