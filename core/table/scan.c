/* The search for mass without bounds: tries the density on many scales, and climbs each rise. */
#include "table/search.h"

#include <math.h>

enum { MOST_CLIMBS = 256, EVEN_POINTS = 512, NEARBY_INTEGERS = 1024, FINE_POINTS = 65536 };

/* Points wait here to be tried together. The last two stay on, as neighbours of the next. */
struct scan {
    struct search *search;
    double x[DENSITY_BATCH];
    double logs[DENSITY_BATCH];
    size_t count, tried;
    size_t climbs;
    bool failed;
};

static struct cell *cell_at(const struct search *search, double x)
{
    size_t low = 0;
    size_t high = search->cells.count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (search->cells.items[middle].high < x)
            low = middle + 1;
        else
            high = middle;
    }
    return &search->cells.items[low];
}

static void compare_points(const struct search *search, size_t n, const double *x,
                           const double *logs)
{
    size_t start = 0;
    while (start < n) {
        struct cell *cell = cell_at(search, x[start]);
        size_t end = start + 1;
        while (end < n && end - start < SERIES_TERMS && cell->low < x[end] && x[end] <= cell->high)
            end++;
        cell_compare(search, cell, end - start, x + start, logs + start);
        start = end;
    }
}

/* The foot of a distant mode is far too low to matter, so closes in on the top between two points
 * until the density is level. */
static bool climb(const struct search *search, double from, double to)
{
    double low = fmin(from, to);
    double high = fmax(from, to);
    while (cell_steps(search, low, high) > 4 && isfinite(high - low)) {
        double x[SERIES_TERMS];
        double logs[SERIES_TERMS];
        search_spread(search, low, high, true, x);
        if (!search_evaluate(search, SERIES_TERMS, x, logs))
            return false;
        size_t top = 1;
        for (size_t i = 2; i + 1 < SERIES_TERMS; i++)
            if (logs[i] > logs[top] || isnan(logs[top]))
                top = i;
        compare_points(search, 1, &x[top], &logs[top]);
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
    if (!search_evaluate(scan->search, fresh, x + scan->tried, logs + scan->tried))
        return false;
    compare_points(scan->search, fresh, x + scan->tried, logs + scan->tried);

    for (size_t i = 1; i + 1 < scan->count && scan->climbs < MOST_CLIMBS; i++) {
        bool rises = logs[i] > logs[i - 1] && logs[i] > logs[i + 1] && logs[i] < INFINITY;
        if (!rises || cell_at(scan->search, x[i])->kind != CELL_ROUGH)
            continue;
        scan->climbs++;
        if (!climb(scan->search, x[i - 1], x[i + 1]))
            return false;
    }
    return true;
}

static void add_point(struct scan *scan, double x)
{
    const struct search *search = scan->search;
    if (search->density->discrete)
        x = round(x);
    bool repeats = scan->count > 0 && x == scan->x[scan->count - 1];
    if (scan->failed || repeats || !(search->lower < x && x < search->upper))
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
    nearest = fmax(nearest, fmax(search_step(scan->search, centre), 0x1p-1022));
    for (int side = -1; side <= 1; side += 2) {
        double room = side < 0 ? centre - scan->search->lower : scan->search->upper - centre;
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

/* The middle 80% of the mass, as its centre and half its width. */
static double find_bulk(const struct search *search, double *spread)
{
    double low = search_edge(search, -1, 0.1);
    double high = search_edge(search, 1, 0.1);
    *spread = high / 2 - low / 2;
    return low / 2 + high / 2;
}

static void scan_near_the_mass(struct scan *scan)
{
    const struct search *search = scan->search;
    double spread;
    double centre = find_bulk(search, &spread);
    scan_evenly(scan, centre - 2 * spread, centre + 2 * spread, EVEN_POINTS);
    scan_ladder(scan, centre, 2 * spread, 4096 * spread, 1.03);
    if (search->density->discrete) {
        centre = round(centre);
        scan_evenly(scan, centre - NEARBY_INTEGERS, centre + NEARBY_INTEGERS, 2 * NEARBY_INTEGERS);
    }
}

/* How far from the centre the density is still above zero. */
static double find_extent(const struct search *search, double centre)
{
    double extent = 0;
    for (size_t i = 0; i < search->cells.count; i++) {
        const struct cell *cell = &search->cells.items[i];
        if (cell->log_peak > -INFINITY)
            extent = fmax(extent, fmax(centre - cell->low, cell->high - centre));
    }
    return extent;
}

/* For a narrow line on a continuum. The bulk gets an even grid, and the tails one that widens in
 * proportion to the distance. */
static void scan_finely(struct scan *scan)
{
    const struct search *search = scan->search;
    double spread;
    double centre = find_bulk(search, &spread);
    double reach = fmax(2 * spread, search->density->discrete ? FINE_POINTS / 2.0 : 0);
    double low = fmax(centre - reach, search->lower);
    double high = fmin(centre + reach, search->upper);
    double furthest = fmin(find_extent(search, centre), 4096 * spread);
    scan_evenly(scan, low, high, FINE_POINTS);
    scan_ladder(scan, centre, reach, furthest, 1 + 8.0 / FINE_POINTS);

    bool bounded = isfinite(search->density->lower) && isfinite(search->density->upper);
    if (bounded && (search->lower < low || high < search->upper))
        scan_evenly(scan, search->lower, search->upper, FINE_POINTS);
}

bool scan_widely(struct search *search)
{
    const struct density *density = search->density;
    struct scan scan = {.search = search};
    scan_ladder(&scan, 0, 0, 1e-3, 7);
    scan_ladder(&scan, 0, 1e-3, 1e9, 1.03);
    scan_ladder(&scan, 0, 1e9, INFINITY, 7);
    scan_round_numbers(&scan);
    if (isfinite(density->lower) && density->lower != 0)
        scan_ladder(&scan, search->lower, 0, fabs(search->lower), 1.2);
    if (isfinite(density->upper) && density->upper != 0)
        scan_ladder(&scan, search->upper, 0, fabs(search->upper), 1.2);
    if (isfinite(density->lower) && isfinite(density->upper))
        scan_evenly(&scan, search->lower, search->upper, EVEN_POINTS);

    if (search->total > 0) {
        scan_near_the_mass(&scan);
        /* It costs more than all the rest, so it waits until the rest finds nothing. */
        if (!density->spike_free && !search_first_cut(search))
            scan_finely(&scan);
    } else if (!search_first_cut(search)) {
        /* The alternative is a refusal, so a long look is worth its time. */
        scan_ladder(&scan, 0, 0, INFINITY, 1.03);
        scan_ladder(&scan, 0, 1e-15, 1e15, 1.0003);
    }
    return !scan.failed;
}
