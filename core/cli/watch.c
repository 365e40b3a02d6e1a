#include "cli/watch.h"

#include "cli/cli.h"
#include "run/clock.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FIRST_SHOWN_AFTER 0.5
#define REDRAWN_EVERY 0.1
enum { BAR_WIDTH = 24, SIGNAL_STATUS = 128 };

struct watch {
    const struct run_options *options;
    bool reliable;

    bool has_bar;
    bool shown;
    double started;
    double drawn_at;
    double first_fraction; /* above 0 in a run that resumed; NaN until the first progress */
};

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

static bool show_progress(void *context, const struct run_progress *progress)
{
    struct watch *watch = context;
    double fraction = ((double)progress->point + progress->fraction) / (double)progress->points;
    if (isnan(watch->first_fraction))
        watch->first_fraction = fraction;
    if (watch->has_bar && clock_now() >= watch->drawn_at + REDRAWN_EVERY) {
        watch->drawn_at = clock_now();
        watch->shown = true;
        draw_bar(watch, progress, fraction);
    }
    return caught == 0;
}

static void erase_bar(struct watch *watch)
{
    if (watch->shown)
        fputs("\r\033[K", stderr);
    watch->shown = false;
}

static bool deliver(void *context, const struct result *result, struct error *error)
{
    struct watch *watch = context;
    watch->reliable &= result_is_reliable(result);
    erase_bar(watch);
    return watch->options->deliver(watch->options->context, result, error);
}

static bool conclude(void *context, bool partial, struct error *error)
{
    const struct run_options *options = ((const struct watch *)context)->options;
    return !options->conclude || options->conclude(options->context, partial, error);
}

bool watch_run(const struct experiment *experiment, const struct run_options *options, bool quiet,
               int *status, struct error *error)
{
    struct watch watch = {.options = options,
                          .reliable = true,
                          .has_bar = !quiet && isatty(STDERR_FILENO),
                          .started = clock_now(),
                          .drawn_at = clock_now() + FIRST_SHOWN_AFTER,
                          .first_fraction = NAN};
    struct sigaction action = {.sa_handler = catch_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);

    struct run_options watched = *options;
    watched.context = &watch;
    watched.watch = show_progress;
    watched.deliver = deliver;
    watched.conclude = conclude;
    bool succeeded = run_experiment(experiment, &watched, error);
    erase_bar(&watch);

    *status = caught ? SIGNAL_STATUS + caught : watch.reliable ? EXIT_SUCCESS : EXIT_UNRELIABLE;
    return succeeded;
}
