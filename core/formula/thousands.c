#include "formula/thousands.h"

#include "base/text.h"

#include <string.h>

static size_t digits_after(const struct thousands_comma *comma)
{
    return strspn(comma->after, "0123456789");
}

/* Gives 0 if the digits only end a name, a fraction or an exponent, as in x1, 0.5 or 1e-3. */
static size_t digits_before(const struct thousands_comma *comma)
{
    const char *text = comma->before;
    size_t start = comma->length;
    while (start > 0 && text_is_digit(text[start - 1]))
        start--;
    bool exponent = start > 2 && strchr("+-", text[start - 1]) && strchr("eE", text[start - 2]) &&
                    text_is_digit(text[start - 3]);
    bool whole = start == 0 || strchr(" \t\n([,+-*/^<>=", text[start - 1]);
    return whole && !exponent ? comma->length - start : 0;
}

static void note_decimal(struct thousands *thousands, const struct thousands_comma *comma)
{
    bool tight = comma->layout == THOUSANDS_TIGHT;
    size_t after = digits_after(comma);
    bool pointed = comma->after[after] == '.';
    bool joins = tight && after > 0 && digits_before(comma) > 0 && !thousands->in_decimal;
    thousands->not_decimal |= pointed || (tight && !joins);
    thousands->in_decimal = joins;
    thousands->others += !tight;
    if (joins && thousands->decimals++ == 0)
        thousands->decimal = *comma;
}

/* A space that was left out here and there among many makes no decimals. */
static bool has_decimals(const struct thousands *thousands)
{
    return thousands->spaced && !thousands->not_decimal && thousands->decimals >= 2 &&
           thousands->decimals >= thousands->others;
}

void thousands_note(struct thousands *thousands, struct thousands_comma comma)
{
    note_decimal(thousands, &comma);
    thousands->spaced |= comma.layout == THOUSANDS_SPACED;
    if (comma.layout != THOUSANDS_TIGHT || thousands->zero_padded)
        return;
    size_t before = digits_before(&comma);
    size_t after = digits_after(&comma);
    bool from_zero = before > 0 && comma.before[comma.length - before] == '0';
    bool could_group = before >= 1 && before <= 3 && !from_zero && after == 3;
    thousands->tight |= !could_group;

    /* In [001,002] every item has its zeros. */
    thousands->zero_padded = before > 0 && !(from_zero && before > 1) && comma.after[0] == '0' &&
                             (after == 3 || strncmp(comma.after, "00", 2) == 0);
    if (thousands->zero_padded || (could_group && !thousands->suspect.before))
        thousands->suspect = comma;
}

bool thousands_check(const struct thousands *thousands, struct error *error)
{
    bool grouped = thousands->zero_padded ||
                   (thousands->suspect.before && thousands->spaced && !thousands->tight);
    if (!grouped && !has_decimals(thousands))
        return true;
    const struct thousands_comma *comma = grouped ? &thousands->suspect : &thousands->decimal;
    size_t before = digits_before(comma);
    return error_input(error, comma->where,
                       "the comma in '%.*s,%.*s' would separate two values; write thousands as "
                       "1000 or 1_000 and decimals with a point, or put a space after the comma",
                       (int)before, comma->before + comma->length - before,
                       (int)digits_after(comma), comma->after);
}
