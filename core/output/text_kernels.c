/* From 1e-4 to 1e7, where most draws lie, the power of ten that number_write scales by is itself a
 * double. The scaled value is then an exact sum of two doubles (Dekker 1971), and the shortest
 * digits follow on the vector units. Any other value goes to number_write. */
#include "output/text_kernels.h"

#include "base/number.h"
#include "simd/vector.h"

#define LEAST 1e-4
#define BEYOND 1e7
#define LOG10_2 0.30102999566398120
#define EIGHT_ZEROS UINT64_C(0x3030303030303030)

typedef uint32_t vhalves __attribute__((vector_size(sizeof(vword))));
typedef uint16_t vquarters __attribute__((vector_size(sizeof(vword))));

static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9, 1e10,
                                1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20};

/* The value is (high * 1e8 + low) / 10^decimals. */
struct decimal {
    vdouble high;
    vdouble low;
    vmask decimals;
};

/* Eight characters a word: how each text starts, and its last 16 digits, which go at `offset`. */
struct texts {
    uint64_t start[TEXT_BATCH];
    uint64_t middle[TEXT_BATCH];
    uint64_t last[TEXT_BATCH];
    uint64_t offset[TEXT_BATCH];
    uint64_t length[TEXT_BATCH]; /* 0 for a value left to number_write */
};

VECTOR_INLINE vdouble nearest(vdouble x)
{
    return (x + VECTOR_ROUNDER) - VECTOR_ROUNDER;
}

VECTOR_INLINE vdouble upper_half(vdouble x)
{
    vdouble spread = x * (0x1p27 + 1);
    return spread - (spread - x);
}

/* a * b - product, exactly. */
VECTOR_INLINE vdouble product_error(vdouble a, vdouble b, vdouble product)
{
    vdouble a_high = upper_half(a);
    vdouble b_high = upper_half(b);
    vdouble a_low = a - a_high;
    vdouble b_low = b - b_high;
    return a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low;
}

/* Brings a whole number into [0, 1e8), and returns how many times 1e8 that took from it. */
VECTOR_INLINE vdouble carry(vdouble *x)
{
    vdouble quotient = nearest((*x + 0.5) * 1e-8 - 0.5);
    *x -= quotient * 1e8;
    return quotient;
}

/* The value times 10^decimals is exactly high * 1e8 + tens + rest, and its ulp from 1 to 10. */
struct scaled {
    vdouble high, tens, rest, ulp;
    vmask decimals;
};

VECTOR_INLINE struct scaled scale(vdouble x)
{
    vword biased = (vword)x >> 52;
    vdouble ulp = (vdouble)((biased - 52) << 52);
    vmask decimals = vector_to_integer(vector_from_integer(1075 - (vmask)biased) * LOG10_2 + 0.5);
    vdouble power = vector_gather(powers, (vword)decimals);
    vdouble product = x * power;

    vdouble high = nearest(product * 1e-8);
    vdouble low = product - high * 1e8;
    vdouble tens = 10 * nearest(low * 0.1);
    vdouble rest = (low - tens) + product_error(x, power, product);
    return (struct scaled){high, tens, rest, ulp * power, decimals};
}

/* Takes the multiple of ten within half an ulp, if there is any, and otherwise the nearest whole
 * number. In this range neither end of that interval is whole. */
VECTOR_INLINE struct decimal shortest(struct scaled x)
{
    vdouble ten = 10 * nearest(x.rest * 0.1);
    vdouble low =
        x.tens + vector_select(2 * vector_abs(x.rest - ten) < x.ulp, ten, nearest(x.rest));
    vdouble high = x.high + carry(&low);

    vmask sixteen_digits = high < 1e8;
    vdouble factor = vector_select(sixteen_digits, vector_of(10), vector_of(1));
    low *= factor;
    high = high * factor + carry(&low);
    return (struct decimal){high, low, x.decimals - sixteen_digits};
}

/* The eight digits of a number below 1e8, one a byte with the first lowest. */
VECTOR_INLINE vword spread(vdouble number)
{
    vdouble upper = nearest((number + 0.5) * 1e-4 - 0.5);
    vhalves fours =
        (vhalves)(vector_to_integer(upper) | vector_to_integer(number - upper * 1e4) << 32);
    vhalves hundreds = fours * 10486 >> 20;
    vquarters pairs = (vquarters)(hundreds | (fours - 100 * hundreds) << 16);
    vquarters tens = pairs * 103 >> 10;
    return (vword)(tens | (pairs - 10 * tens) << 8);
}

/* How many of the 16 digits remain without trailing zeros. A double's exponent counts the bits. */
VECTOR_INLINE vmask significant(vword middle, vword last)
{
    vmask in_last = last != 0;
    vword word = vword_select(in_last, last, middle);
    vmask in_upper = word >> 32 != 0;
    vword half = vword_select(in_upper, word >> 32, word);
    vword bits = ((vword)vector_from_integer((vmask)(2 * half + 1)) >> 52) - 1023;
    return (in_last & 8) + (in_upper & 4) + (vmask)((bits + 7) >> 3);
}

/* The 17 digits, one a byte. */
struct digits {
    vword first, middle, last;
};

VECTOR_INLINE struct digits digits_of(struct decimal decimal)
{
    vword first = (vword)vector_to_integer(carry(&decimal.high));
    return (struct digits){first, spread(decimal.high), spread(decimal.low)};
}

VECTOR_INLINE vmask in_range(vdouble size)
{
    return (size >= LEAST) & (size < BEYOND);
}

VECTOR_INLINE void lay_out(vdouble size, struct digits digits, vmask decimals, struct texts *texts,
                           size_t at)
{
    vmask zero = size == 0;
    vword first = digits.first & (vword)~zero;
    vword middle = digits.middle;
    vword last = digits.last;
    vmask exponent = 16 - decimals;
    vmask zeros = -exponent & (exponent < 0);
    vmask point = exponent + zeros + 1;
    vmask count = zeros + 1 + significant(middle, last);
    vword length = vword_select(count > point, (vword)count + 1, (vword)point);

    vword start = (first | middle << 8) << (vword)(8 * zeros) | EIGHT_ZEROS;
    vword place = vword_of(1) << (vword)(8 * point);
    vword dot = vword_of('.') << (vword)(8 * point);
    vword_store(texts->start + at, (start & (place - 1)) | dot | (start & -place) << 8);
    vword_store(texts->middle + at, middle | EIGHT_ZEROS);
    vword_store(texts->last + at, last | EIGHT_ZEROS);
    vword_store(texts->offset + at, (vword)zeros + 2);
    vword_store(texts->length + at, length & (vword)(in_range(size) | zero));
}

/* In several passes, since the processor cannot overlap the iterations of one long loop body.
 */
VECTOR_INLINE void prepare(size_t count, const double *values, struct texts *texts)
{
    enum { MOST_VECTORS = TEXT_BATCH / VECTOR_LANES };
    size_t vectors = (count + VECTOR_LANES - 1) / VECTOR_LANES;
    vdouble sizes[MOST_VECTORS];
    vmask fractions = {0};
    for (size_t v = 0, i = 0; v < vectors; v++, i += VECTOR_LANES) {
        sizes[v] = vector_abs(vector_load_part(values + i, count - i, 1));
        fractions |= in_range(sizes[v]) & (sizes[v] != nearest(sizes[v]));
    }
    /* number_write is quicker for whole numbers, and wherever a vector has only two lanes. */
    if (!mask_any(fractions) || VECTOR_LANES == 2)
        return;
    struct scaled scaled[MOST_VECTORS];
    struct decimal decimals[MOST_VECTORS];
    struct digits digits[MOST_VECTORS];
    for (size_t v = 0; v < vectors; v++)
        scaled[v] = scale(vector_select(in_range(sizes[v]), sizes[v], vector_of(1)));
    for (size_t v = 0; v < vectors; v++)
        decimals[v] = shortest(scaled[v]);
    for (size_t v = 0; v < vectors; v++)
        digits[v] = digits_of(decimals[v]);
    for (size_t v = 0; v < vectors; v++)
        lay_out(sizes[v], digits[v], decimals[v].decimals, texts, v * VECTOR_LANES);
}

static char *write_batch(char *out, size_t count, const double *values, const char *endings)
{
    struct texts texts = {0};
    prepare(count, values, &texts);
    for (size_t i = 0; i < count; i++) {
        if (texts.length[i] == 0) {
            out = number_write(out, values[i]);
        } else {
            *out = '-';
            out += signbit(values[i]) != 0;
            memcpy(out + texts.offset[i], &texts.middle[i], 8);
            memcpy(out + texts.offset[i] + 8, &texts.last[i], 8);
            memcpy(out, &texts.start[i], 8);
            out += texts.length[i];
        }
        *out++ = endings[i];
    }
    return out;
}

const struct text_kernels SIMD_TABLE(text_kernels) = {.write = write_batch};
