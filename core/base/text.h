/* Bytes of UTF-8 text, whatever the caller's locale. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>

static inline bool text_is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* Whether the byte belongs to a character that began before it. */
static inline bool text_continues(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

#endif
