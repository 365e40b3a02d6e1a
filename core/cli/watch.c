#include "cli/watch.h"

#include "cli/cli.h"
#include "cli/interrupt.h"
#include "run/clock.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define FIRST_SHOWN_AFTER 0.5
#define REDRAWN_EVERY 0.1
enum { BAR_WIDTH = 24 };

struct watch {
    const struct run_options *options;
    bool remarked; /* once is enough for a sweep */
    bool reliable;

    bool has_bar;
    bool shown;
    double started;
    double drawn_at;
    double first_fraction; /* above 0 in a run that resumed; NaN until the first progress */
};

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
    return !interrupt_is_asked();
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
    if (result->remark && !watch->remarked)
        fprintf(stderr, "variate: %s\n", result->remark);
    watch->remarked |= result->remark != NULL;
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
                          .has_bar = !quiet && cli_is_terminal(stderr),
                          .started = clock_now(),
                          .drawn_at = clock_now() + FIRST_SHOWN_AFTER,
                          .first_fraction = NAN};
    interrupt_catch();

    struct run_options watched = *options;
    watched.context = &watch;
    watched.watch = show_progress;
    watched.deliver = deliver;
    watched.conclude = conclude;
    bool succeeded = run_experiment(experiment, &watched, error);
    erase_bar(&watch);

    *status = watch.reliable ? EXIT_SUCCESS : EXIT_UNRELIABLE;
    return succeeded;
}
