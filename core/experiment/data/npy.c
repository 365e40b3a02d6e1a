/* After the magic string and the version comes the header's length, and then the header: a Python
 * dict such as {'descr': '<f8', 'fortran_order': False, 'shape': (3, 2), }. */
#include "experiment/data/npy.h"

#include "base/limits.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"

enum { VERSION_AT = 6, LENGTH_AT = 8, HEADER_ROOM = 256 };

bool npy_is_array(struct contents file)
{
    return strncmp(file.bytes, MAGIC, VERSION_AT) == 0;
}

static uint64_t read_word(const unsigned char *bytes, size_t size, bool big_endian)
{
    uint64_t word = 0;
    for (size_t i = 0; i < size; i++)
        word = word << 8 | bytes[big_endian ? i : size - 1 - i];
    return word;
}

static bool damaged(struct error *error)
{
    return error_input(error, NOWHERE, "this .npy file is damaged or cut short; save it again");
}

/* What follows the key, or "" if it is absent. */
static const char *value_of(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "': ") : "";
}

static bool read_type(const char *type, struct npy *npy, struct error *error)
{
    static const char *const known[] = {"f8'", "f4'", "f2'", "i8'", "i4'", "i2'",
                                        "i1'", "u8'", "u4'", "u2'", "u1'", "b1'"};
    if (*type == '\0')
        return damaged(error);
    for (size_t i = 0; strchr("<>|", *type) && i < COUNT_OF(known); i++) {
        if (strncmp(type + 1, known[i], 3) == 0) {
            npy->big_endian = *type == '>';
            npy->kind = type[1];
            npy->item_size = (size_t)(type[2] - '0');
            return true;
        }
    }
    return error_input(error, NOWHERE,
                       "the array's dtype is %.*s; save plain real numbers, as with "
                       "a.astype(float)",
                       *type == '[' ? 10 : (int)strcspn(type, "'"),
                       *type == '[' ? "structured" : type);
}

static bool read_shape(const char *text, struct shape *shape, struct error *error)
{
    if (*text++ != '(')
        return damaged(error);
    *shape = SHAPE_SCALAR;
    for (char *end; text_is_digit(*text); text = end + strspn(end, "L, ")) {
        size_t length = strtoull(text, &end, 10);
        if (++shape->rank > 2)
            return error_input(
                error, NOWHERE,
                "the array has more than two axes; reshape it to a vector or a matrix");
        if (length == 0)
            return error_input(error, NOWHERE, "the array is empty; save one that has numbers");
        if (length > LIMIT_DATA_BYTES)
            return damaged(error);
        *(shape->rank == 1 ? &shape->rows : &shape->columns) = length;
    }
    return *text == ')' || damaged(error);
}

bool npy_open(struct contents file, struct npy *npy, struct error *error)
{
    const unsigned char *bytes = (const unsigned char *)file.bytes;
    if (file.size < LENGTH_AT + 4 || bytes[VERSION_AT] < 1 || bytes[VERSION_AT] > 3)
        return damaged(error);
    size_t start = LENGTH_AT + (bytes[VERSION_AT] == 1 ? 2 : 4);
    size_t length = read_word(bytes + LENGTH_AT, start - LENGTH_AT, false);
    if (length > file.size - start)
        return damaged(error);
    char header[HEADER_ROOM];
    snprintf(header, sizeof header, "%.*s", (int)length, file.bytes + start);
    if (!read_type(value_of(header, "'descr"), npy, error) ||
        !read_shape(value_of(header, "'shape"), &npy->shape, error))
        return false;
    const char *order = value_of(header, "'fortran_order");
    npy->fortran_order = *order == 'T';
    npy->items = bytes + start + length;
    return ((*order == 'T' || *order == 'F') &&
            shape_width(npy->shape) * npy->item_size == file.size - start - length) ||
           damaged(error);
}

/* IEEE 754's binary16: a sign, 5 bits of exponent and 10 of fraction. */
static double half_value(uint64_t word)
{
    int exponent = (int)(word >> 10 & 31);
    double fraction = (double)(word & 1023);
    double size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                  : exponent == 0 ? ldexp(fraction, -24)
                                  : ldexp(1024 + fraction, exponent - 25);
    return word >> 15 ? -size : size;
}

static double float_value(uint64_t word, size_t size)
{
    double wide;
    float narrow;
    memcpy(&wide, &word, sizeof wide);
    memcpy(&narrow, &(uint32_t){(uint32_t)word}, sizeof narrow);
    return size == 8 ? wide : size == 4 ? narrow : half_value(word);
}

/* Any word among the `missing` stands for NaN. A float32's -99.99 is not the double's. */
static bool is_missing(const struct npy *npy, const struct data_texts *missing, double value)
{
    bool single = npy->kind == 'f' && npy->item_size == 4;
    for (size_t i = 0; i < missing->count; i++) {
        double number = single ? (float)missing->numbers[i] : missing->numbers[i];
        if (value == number || (isnan(value) && isnan(number)))
            return true;
    }
    return false;
}

bool npy_value(const struct npy *npy, size_t row, size_t column, const struct data_texts *missing,
               double *value, struct error *error)
{
    size_t size = npy->item_size;
    size_t index = npy->fortran_order ? column * npy->shape.rows + row - 1
                                      : (row - 1) * npy->shape.columns + column;
    uint64_t word = read_word(npy->items + index * size, size, npy->big_endian);
    uint64_t sign_bit = UINT64_C(1) << (8 * size - 1) % 64;
    bool negative = npy->kind == 'i' && word >= sign_bit;
    uint64_t magnitude = negative ? 2 * sign_bit - word : word;
    if (npy->kind != 'f' && magnitude > (uint64_t)LIMIT_COUNT)
        return error_input(error, NOWHERE,
                           "row %zu has a whole number past 2^53, which would be rounded; to allow "
                           "that, save a.astype(float)",
                           row);
    if (npy->kind == 'f')
        *value = float_value(word, size);
    else
        *value = negative ? -(double)magnitude : (double)magnitude;
    if (is_missing(npy, missing, *value))
        *value = NAN;
    else if (isnan(*value))
        return error_input(error, NOWHERE, "row %zu has NaN; drop such rows with 'missing: [nan]'",
                           row);
    return true;
}
