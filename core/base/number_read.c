#include "base/number.h"

#include "base/text.h"

#include <stdlib.h>

/* No tie between two doubles has more than 768 significant digits, so of any further ones it only
 * matters whether they are all zero. */
enum { MOST_DIGITS = 770, HUGE_EXPONENT = 1000000000 };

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

size_t number_scan(const char *text, double *value)
{
    struct decimal decimal;
    size_t length = scan_decimal(text, &decimal);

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
