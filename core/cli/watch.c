#include "cli/watch.h"

#include "run/clock.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define FIRST_SHOWN_AFTER 0.5
#define REDRAWN_EVERY 0.1
enum { BAR_WIDTH = 24, SIGNAL_STATUS = 128 };

static atomic_int caught;
static atomic_long caught_at;

/* A second Ctrl-C ends the program at once. One that comes straight after the first does not, for
 * `timeout` and `mpirun` send theirs twice. */
static void catch_signal(int number)
{
    long now = (long)clock_now();
    if (atomic_exchange(&caught, number) == 0) {
        caught_at = now;
    } else if (now > caught_at + 1) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void watch_start(struct watch *watch, bool quiet)
{
    *watch = (struct watch){.has_bar = !quiet && isatty(STDERR_FILENO), .started = clock_now()};
    watch->drawn_at = watch->started + FIRST_SHOWN_AFTER;
    struct sigaction action = {.sa_handler = catch_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static void print_rate(double rate)
{
    const char *prefix = " kMGT";
    for (; rate >= 999.5 && prefix[1]; prefix++)
        rate /= 1000;
    fprintf(stderr, "%.3g%.*s draws/s", rate, *prefix != ' ', prefix);
}

static void print_time_left(double seconds)
{
    if (seconds < 100)
        fprintf(stderr, "%.0f s left", seconds);
    else if (seconds < 100 * 60)
        fprintf(stderr, "%.0f min left", seconds / 60);
    else
        fprintf(stderr, "%.1f h left", seconds / 3600);
}

static void draw_bar(const struct watch *watch, const struct run_progress *progress,
                     double fraction)
{
    fputs("\r[", stderr);
    for (int i = 0; i < BAR_WIDTH; i++)
        fputc(i < fraction * BAR_WIDTH ? '=' : ' ', stderr);
    fprintf(stderr, "] %3.0f%%  ", 100 * fraction);
    if (progress->draws == 0) {
        fputs("starting", stderr);
    } else {
        print_rate((double)progress->draws / progress->seconds);
        fputs("  ", stderr);
        double spent = watch->drawn_at - watch->started;
        if (fraction > watch->first_fraction)
            print_time_left(spent * (1 - fraction) / (fraction - watch->first_fraction));
    }
    fputs("\033[K", stderr);
}

bool watch_progress(struct watch *watch, const struct run_progress *progress)
{
    double fraction = ((double)progress->point + progress->fraction) / (double)progress->points;
    if (!watch->has_first)
        watch->first_fraction = fraction;
    watch->has_first = true;
    if (watch->has_bar && clock_now() >= watch->drawn_at + REDRAWN_EVERY) {
        watch->drawn_at = clock_now();
        watch->shown = true;
        draw_bar(watch, progress, fraction);
    }
    return caught == 0;
}

void watch_clear(struct watch *watch)
{
    if (watch->shown)
        fputs("\r\033[K", stderr);
    watch->shown = false;
}

int watch_status(int status)
{
    return caught ? SIGNAL_STATUS + caught : status;
}
