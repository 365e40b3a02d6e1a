/* Writing to pipes and devices, whose reader may keep the writer waiting. The wait has no end until
 * the program calls pipe_break_stalled. Failures set errno. */
#ifndef OUTPUT_PIPE_H
#define OUTPUT_PIPE_H

#include <stdbool.h>
#include <stddef.h>

/* Waits until a FIFO has a reader. Returns a descriptor that appends, or -1. */
int pipe_open(const char *path, bool is_fifo);

/* Writes all the bytes, to any kind of file. */
bool pipe_write(int descriptor, const void *bytes, size_t size);

/* For a signal handler on the thread that writes. A reader that takes nothing for two seconds is
 * treated as one that has gone, so that writing fails with EPIPE. This covers the standard streams
 * and a pipe_write in progress; and pipe_open waits no more. */
void pipe_break_stalled(void);

#endif
