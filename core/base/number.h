/* Numbers to and from text, whatever the caller's locale. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include <stddef.h>

/* Room that number_write needs, which is more than the longest text. */
enum { NUMBER_ROOM = 48 };

/* Reads an unsigned decimal such as 010, 1_000, .5 or 1e6 from the start of the text. Returns how
 * many bytes it took: 0 if there is no number. */
size_t number_scan(const char *text, double *value);

/* Writes the shortest text that reads back as the same double, with no terminator, and returns
 * its end. */
char *number_write(char *out, double value);

/* The same for messages, to be used in place: printf("%s", number_format(x).text). */
struct number_text {
    char text[NUMBER_ROOM];
};

struct number_text number_format(double value);

#endif
