/* The search for mass without bounds: tries the density on many scales, and climbs each rise. */
#include "table/survey.h"

#include <math.h>

enum { MOST_CLIMBS = 256, EVEN_POINTS = 512, NEARBY_INTEGERS = 1024 };

/* Points wait here to be tried together. The last two stay on, as neighbours of the next. */
struct scan {
    struct survey *survey;
    double x[DENSITY_BATCH];
    double logs[DENSITY_BATCH];
    size_t count, tried;
    size_t climbs;
    bool failed;
};

static struct cell *cell_at(const struct survey *survey, double x)
{
    size_t low = 0;
    size_t high = survey->cells.count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (survey->cells.items[middle].high < x)
            low = middle + 1;
        else
            high = middle;
    }
    return &survey->cells.items[low];
}

static void compare_points(const struct survey *survey, size_t n, const double *x,
                           const double *logs)
{
    size_t start = 0;
    while (start < n) {
        struct cell *cell = cell_at(survey, x[start]);
        size_t end = start + 1;
        while (end < n && end - start < SERIES_TERMS && cell->low < x[end] && x[end] <= cell->high)
            end++;
        cell_compare(survey, cell, end - start, x + start, logs + start);
        start = end;
    }
}

/* The foot of a distant mode is far too low to matter, so closes in on the top between two points
 * until the density is level. */
static bool climb(const struct survey *survey, double from, double to)
{
    double low = fmin(from, to);
    double high = fmax(from, to);
    while (cell_steps(survey, low, high) > 4 && isfinite(high - low)) {
        double x[SERIES_TERMS];
        double logs[SERIES_TERMS];
        survey_spread(survey, low, high, true, x);
        if (!survey_evaluate(survey, SERIES_TERMS, x, logs))
            return false;
        size_t top = 1;
        for (size_t i = 2; i + 1 < SERIES_TERMS; i++)
            if (logs[i] > logs[top] || isnan(logs[top]))
                top = i;
        compare_points(survey, 1, &x[top], &logs[top]);
        if (!(logs[top] - fmin(logs[top - 1], logs[top + 1]) > 1))
            break;
        low = x[top - 1];
        high = x[top + 1];
    }
    return true;
}

static bool try_waiting(struct scan *scan)
{
    const double *x = scan->x;
    double *logs = scan->logs;
    size_t fresh = scan->count - scan->tried;
    if (fresh == 0)
        return true;
    if (!survey_evaluate(scan->survey, fresh, x + scan->tried, logs + scan->tried))
        return false;
    compare_points(scan->survey, fresh, x + scan->tried, logs + scan->tried);

    for (size_t i = 1; i + 1 < scan->count && scan->climbs < MOST_CLIMBS; i++) {
        bool rises = logs[i] > logs[i - 1] && logs[i] > logs[i + 1] && logs[i] < INFINITY;
        if (!rises || cell_at(scan->survey, x[i])->kind != CELL_ROUGH)
            continue;
        scan->climbs++;
        if (!climb(scan->survey, x[i - 1], x[i + 1]))
            return false;
    }
    return true;
}

static void add_point(struct scan *scan, double x)
{
    const struct survey *survey = scan->survey;
    if (survey->density->discrete)
        x = round(x);
    bool repeats = scan->count > 0 && x == scan->x[scan->count - 1];
    if (scan->failed || repeats || !(survey->lower < x && x < survey->upper))
        return;
    scan->x[scan->count++] = x;
    if (scan->count < DENSITY_BATCH)
        return;
    scan->failed = !try_waiting(scan);
    scan->count = scan->tried = 2;
    for (size_t i = 0; i < 2; i++) {
        scan->x[i] = scan->x[DENSITY_BATCH - 2 + i];
        scan->logs[i] = scan->logs[DENSITY_BATCH - 2 + i];
    }
}

/* Ends a sequence of points that go one way. */
static void end_line(struct scan *scan)
{
    scan->failed = scan->failed || !try_waiting(scan);
    scan->count = scan->tried = 0;
}

/* Points on both sides of a centre, at distances that grow by a ratio. */
static void scan_ladder(struct scan *scan, double centre, double nearest, double furthest,
                        double ratio)
{
    nearest = fmax(nearest, fmax(survey_step(scan->survey, centre), 0x1p-1022));
    for (int side = -1; side <= 1; side += 2) {
        double room = side < 0 ? centre - scan->survey->lower : scan->survey->upper - centre;
        double limit = fmin(furthest, room);
        double distance = nearest;
        while (distance < limit) {
            add_point(scan, centre + side * distance);
            distance *= ratio;
        }
        end_line(scan);
    }
}

static void scan_evenly(struct scan *scan, double low, double high, int count)
{
    for (int i = 0; i <= count; i++)
        add_point(scan, low + i * (high / count - low / count));
    end_line(scan);
}

/* People put modes at round numbers. */
static void scan_round_numbers(struct scan *scan)
{
    for (int side = -1; side <= 1; side += 2) {
        double power = 1;
        for (int decade = 0; decade < 19; decade++) {
            for (int digit = 1; digit < 10; digit++)
                add_point(scan, side * digit * power / 1e6);
            power *= 10;
        }
        end_line(scan);
    }
}

static void scan_near_the_mass(struct scan *scan)
{
    const struct survey *survey = scan->survey;
    double low = survey_edge(survey, -1, 0.1);
    double high = survey_edge(survey, 1, 0.1);
    double centre = low / 2 + high / 2;
    double spread = high / 2 - low / 2;
    scan_evenly(scan, centre - 2 * spread, centre + 2 * spread, EVEN_POINTS);
    scan_ladder(scan, centre, 2 * spread, 4096 * spread, 1.03);
    if (survey->density->discrete) {
        centre = round(centre);
        scan_evenly(scan, centre - NEARBY_INTEGERS, centre + NEARBY_INTEGERS, 2 * NEARBY_INTEGERS);
    }
}

bool scan_widely(struct survey *survey)
{
    const struct density *density = survey->density;
    struct scan scan = {.survey = survey};
    scan_ladder(&scan, 0, 0, 1e-3, 7);
    scan_ladder(&scan, 0, 1e-3, 1e9, 1.03);
    scan_ladder(&scan, 0, 1e9, INFINITY, 7);
    scan_round_numbers(&scan);
    if (isfinite(density->lower) && density->lower != 0)
        scan_ladder(&scan, survey->lower, 0, fabs(survey->lower), 1.2);
    if (isfinite(density->upper) && density->upper != 0)
        scan_ladder(&scan, survey->upper, 0, fabs(survey->upper), 1.2);
    if (isfinite(density->lower) && isfinite(density->upper))
        scan_evenly(&scan, survey->lower, survey->upper, EVEN_POINTS);

    if (survey->total > 0) {
        scan_near_the_mass(&scan);
    } else if (!survey_first_cut(survey)) {
        /* The alternative is a refusal, so a long look is worth its time. */
        scan_ladder(&scan, 0, 0, INFINITY, 1.03);
        scan_ladder(&scan, 0, 1e-15, 1e15, 1.0003);
    }
    return !scan.failed;
}
