#include "output/pipe.h"

#include "base/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

/* In milliseconds. */
enum { PATIENCE = 2000, RETRY_AFTER = 5, FOR_EVER = -1 };

static atomic_int being_written = -1;
static atomic_bool out_of_patience;

/* It polls, since a blocking open would be restarted after a signal and so never give up. */
int pipe_open(const char *path, bool is_fifo)
{
    for (;; poll(NULL, 0, RETRY_AFTER)) {
        int descriptor = open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
        if (descriptor >= 0)
            fcntl(descriptor, F_SETFL, O_APPEND);
        if (descriptor >= 0 || !is_fifo || errno != ENXIO)
            return descriptor;
        errno = EPIPE;
        if (out_of_patience)
            return -1;
    }
}

static bool stays_full(int descriptor, int milliseconds)
{
    return poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, milliseconds) == 0;
}

bool pipe_write(int descriptor, const void *bytes, size_t size)
{
    size_t done = 0;
    being_written = descriptor;
    while (done < size) {
        ssize_t written = write(descriptor, (const char *)bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN) /* a parent process may have made the pipe non-blocking */
            stays_full(descriptor, FOR_EVER);
        else if (errno != EINTR)
            break;
    }
    being_written = -1;
    return done == size;
}

static void replace_with_broken_pipe(int descriptor)
{
    int ends[2];
    if (pipe(ends) != 0)
        return;
    close(ends[0]);
    dup2(ends[1], descriptor);
    close(ends[1]);
}

/* The handler holds the writer up, so a pipe stays full only if nobody reads it. An interrupted
 * write starts again afterwards, on whatever its descriptor has become. */
void pipe_break_stalled(void)
{
    const int descriptors[] = {being_written, STDOUT_FILENO, STDERR_FILENO};
    int patience = PATIENCE;
    for (size_t i = 0; i < COUNT_OF(descriptors); i++) {
        if (descriptors[i] >= 0 && stays_full(descriptors[i], patience)) {
            replace_with_broken_pipe(descriptors[i]);
            patience = 0; /* the others have had as long */
        }
    }
    out_of_patience = true;
}
