/* Numbers to and from text, whatever the caller's locale. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The longest text of a double, and the room that number_write needs to make any. */
enum { NUMBER_LONGEST = 24, NUMBER_ROOM = 48 };

/* Reads an unsigned decimal such as 010, 1_000, .5 or 1e6 from the start of the text. Returns how
 * many bytes it took: 0 if there is no number. */
size_t number_scan(const char *text, double *value);

/* Whether all of the text is such a decimal, and exactly a whole number below 2^64. */
bool number_read_whole(const char *text, uint64_t *value);

/* Writes the shortest text that reads back as the same double, with no terminator, and returns
 * its end. From 1e-4 to below 1e16 it has no exponent. The rest are nan, inf and -inf. */
char *number_write(char *out, double value);

/* The same for messages, to be used in place: printf("%s", number_format(x).text). */
struct number_text {
    char text[NUMBER_ROOM];
};

struct number_text number_format(double value);

#endif
