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

/* Scaled, an ulp is from 1 to 10: take the multiple of ten within half of one, if there is any, and
 * otherwise the nearest whole number. In this range neither end of that interval is whole. */
VECTOR_INLINE struct decimal shortest(vdouble x)
{
    vword biased = (vword)x >> 52;
    vdouble ulp = (vdouble)((biased - 52) << 52);
    vmask decimals = vector_to_integer(vector_from_integer(1075 - (vmask)biased) * LOG10_2 + 0.5);
    vdouble power = vector_gather(powers, (vword)decimals);
    vdouble scaled = x * power;

    vdouble high = nearest(scaled * 1e-8);
    vdouble low = scaled - high * 1e8;
    vdouble tens = 10 * nearest(low * 0.1);
    vdouble rest = (low - tens) + product_error(x, power, scaled);
    vdouble ten = 10 * nearest(rest * 0.1);
    low = tens + vector_select(2 * vector_abs(rest - ten) < ulp * power, ten, nearest(rest));
    high += carry(&low);

    vmask sixteen_digits = high < 1e8;
    vdouble factor = vector_select(sixteen_digits, vector_of(10), vector_of(1));
    low *= factor;
    high = high * factor + carry(&low);
    return (struct decimal){high, low, decimals - sixteen_digits};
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

VECTOR_INLINE void prepare(vdouble value, struct texts *texts, size_t at)
{
    vdouble size = vector_abs(value);
    vmask in_range = (size >= LEAST) & (size < BEYOND);
    /* number_write is quicker with whole numbers, and than two lanes. */
    if (!mask_any(in_range & (size != nearest(size))) || VECTOR_LANES == 2)
        return;
    vmask zero = size == 0;
    struct decimal decimal = shortest(vector_select(in_range, size, vector_of(1)));
    vword first = (vword)(vector_to_integer(carry(&decimal.high)) & ~zero);
    vword middle = spread(decimal.high);
    vword last = spread(decimal.low);

    vmask exponent = 16 - decimal.decimals;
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
    vword_store(texts->length + at, length & (vword)(in_range | zero));
}

static char *write_batch(char *out, size_t count, const double *values, const char *endings)
{
    struct texts texts = {0};
    for (size_t i = 0; i < count; i += VECTOR_LANES)
        prepare(vector_load_part(values + i, count - i, 1), &texts, i);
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
