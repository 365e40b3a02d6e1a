#include "plugin/guard/fatal.h"

#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* How long a command may take to tidy up after a failure, which may have left a lock held. */
enum { SECONDS_TO_END = 10 };

static int last_words = -1;
static char suspect[PATH_MAX];

static atomic_bool failing; /* one thread has begun to fill in the next two */
static atomic_bool failed;
static struct error first_failure;

void fatal_enable(int descriptor)
{
    last_words = descriptor;
}

bool fatal_is_enabled(void)
{
    return last_words >= 0;
}

void fatal_suspect(const char *path)
{
    if (fatal_is_enabled())
        snprintf(suspect, sizeof suspect, "%s", path);
}

static void give_up(int number)
{
    (void)number;
    fatal_exit(NULL, "hung", "after it failed");
}

void fatal_watch_over(const struct error *failure)
{
    if (!fatal_is_enabled() || atomic_exchange(&failing, true))
        return;
    first_failure = *failure;
    failed = true;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = give_up}, NULL);
    alarm(SECONDS_TO_END);
}

/* Uses no stream and no heap, whose locks may be held. */
_Noreturn void fatal_exit(const char *name, const char *cause, const char *when)
{
    char line[sizeof suspect + sizeof first_failure];
    if (failed)
        snprintf(line, sizeof line, "variate: error: %s\n", first_failure.message);
    else
        snprintf(line, sizeof line, "variate: error: the plugin %s %s %s\n", name ? name : suspect,
                 cause, when);
    ssize_t written = write(fatal_is_enabled() ? last_words : STDERR_FILENO, line, strlen(line));
    (void)written;
    _exit(ERROR_RUN);
}
