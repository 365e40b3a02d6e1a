/* The search for mass without bounds: tries the density on many scales, and climbs each rise. The
 * manual lists these points, so that a plugin's author can tell which peaks must be declared. */
#include "search/maximise.h"
#include "table/mesh.h"

#include <math.h>

/* A climber gains about a bit in two rounds, and a double has 53. */
enum { MOST_CLIMBS = 256, MOST_ROUNDS = 200 };

enum { EVEN_POINTS = 512, NEARBY_INTEGERS = 1024, FINE_POINTS = 65536 };

/* Points wait here to be tried together. The last two stay on, as neighbours of the next. */
struct scan {
    struct mesh *mesh;
    double x[DENSITY_BATCH];
    double logs[DENSITY_BATCH];
    size_t count, tried;
    struct maximiser maximiser;
    struct rng_stream *stream;
    size_t climbs;
    bool failed;
};

static struct cell *cell_at(const struct mesh *mesh, double x)
{
    size_t low = 0;
    size_t high = mesh->cells.count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (mesh->cells.items[middle].high < x)
            low = middle + 1;
        else
            high = middle;
    }
    return &mesh->cells.items[low];
}

static void compare_points(const struct mesh *mesh, size_t n, const double *x, const double *logs)
{
    size_t start = 0;
    while (start < n) {
        struct cell *cell = cell_at(mesh, x[start]);
        size_t end = start + 1;
        while (end < n && end - start < SERIES_TERMS && cell->low < x[end] && x[end] <= cell->high)
            end++;
        cell_compare(mesh, cell, end - start, x + start, logs + start);
        start = end;
    }
}

static bool score(void *context, size_t n, double *x, double *logs, struct error *error)
{
    (void)error;
    const struct mesh *mesh = context;
    for (size_t i = 0; i < n; i++)
        x[i] = mesh_inside(mesh, mesh->lower, mesh->upper, x[i] + mesh->density->discrete / 2.0);
    if (!mesh_evaluate(mesh, n, x, logs))
        return false;
    compare_points(mesh, n, x, logs);
    return true;
}

/* The foot of a distant mode is far too low to matter, so each rise is followed to its top. */
static bool climb(struct scan *scan)
{
    bool ok = maximiser_run(&scan->maximiser, MOST_ROUNDS, scan->stream, scan->mesh->error);
    scan->maximiser.count = 0;
    return ok;
}

static bool try_waiting(struct scan *scan)
{
    const double *x = scan->x;
    double *logs = scan->logs;
    size_t fresh = scan->count - scan->tried;
    if (fresh == 0)
        return true;
    if (!mesh_evaluate(scan->mesh, fresh, x + scan->tried, logs + scan->tried))
        return false;
    compare_points(scan->mesh, fresh, x + scan->tried, logs + scan->tried);

    for (size_t i = 1; i + 1 < scan->count && scan->climbs < MOST_CLIMBS; i++) {
        bool rises = logs[i] > logs[i - 1] && logs[i] > logs[i + 1] && logs[i] < INFINITY;
        if (!rises || cell_at(scan->mesh, x[i])->kind != CELL_ROUGH)
            continue;
        scan->climbs++;
        double gap = fmin(fabs(x[i] - x[i - 1]), fabs(x[i + 1] - x[i]));
        maximiser_offer(&scan->maximiser, &x[i], 1, logs[i], gap / 4);
        if (scan->maximiser.count == MAXIMISE_CLIMBERS && !climb(scan))
            return false;
    }
    return climb(scan);
}

static void add_point(struct scan *scan, double x)
{
    const struct mesh *mesh = scan->mesh;
    if (mesh->density->discrete)
        x = round(x);
    bool repeats = scan->count > 0 && x == scan->x[scan->count - 1];
    if (scan->failed || repeats || !(mesh->lower < x && x < mesh->upper))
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
    nearest = fmax(nearest, fmax(mesh_step(scan->mesh, centre), 0x1p-1022));
    for (int side = -1; side <= 1; side += 2) {
        double room = side < 0 ? centre - scan->mesh->lower : scan->mesh->upper - centre;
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
static double find_bulk(const struct mesh *mesh, double *spread)
{
    double low = mesh_edge(mesh, -1, 0.1);
    double high = mesh_edge(mesh, 1, 0.1);
    *spread = high / 2 - low / 2;
    return low / 2 + high / 2;
}

static void scan_near_the_mass(struct scan *scan)
{
    const struct mesh *mesh = scan->mesh;
    double spread;
    double centre = find_bulk(mesh, &spread);
    scan_evenly(scan, centre - 2 * spread, centre + 2 * spread, EVEN_POINTS);
    scan_ladder(scan, centre, 2 * spread, 4096 * spread, 1.03);
    if (mesh->density->discrete) {
        centre = round(centre);
        scan_evenly(scan, centre - NEARBY_INTEGERS, centre + NEARBY_INTEGERS, 2 * NEARBY_INTEGERS);
    }
}

/* How far from the centre the density is still above zero. */
static double find_extent(const struct mesh *mesh, double centre)
{
    double extent = 0;
    for (size_t i = 0; i < mesh->cells.count; i++) {
        const struct cell *cell = &mesh->cells.items[i];
        if (cell->log_peak > -INFINITY)
            extent = fmax(extent, fmax(centre - cell->low, cell->high - centre));
    }
    return extent;
}

/* For a narrow line on a continuum. The bulk gets an even grid, and the tails one that widens in
 * proportion to the distance. */
static void scan_finely(struct scan *scan)
{
    const struct mesh *mesh = scan->mesh;
    double spread;
    double centre = find_bulk(mesh, &spread);
    double reach = fmax(2 * spread, mesh->density->discrete ? FINE_POINTS / 2.0 : 0);
    double low = fmax(centre - reach, mesh->lower);
    double high = fmin(centre + reach, mesh->upper);
    double furthest = fmin(find_extent(mesh, centre), 4096 * spread);
    scan_evenly(scan, low, high, FINE_POINTS);
    scan_ladder(scan, centre, reach, furthest, 1 + 8.0 / FINE_POINTS);

    bool bounded = isfinite(mesh->density->lower) && isfinite(mesh->density->upper);
    if (bounded && (mesh->lower < low || high < mesh->upper))
        scan_evenly(scan, mesh->lower, mesh->upper, FINE_POINTS);
}

bool mesh_scan(struct mesh *mesh)
{
    const struct density *density = mesh->density;
    static const double unit = 1;
    struct scan scan = {
        .mesh = mesh,
        .maximiser = {.dimensions = 1, .scales = &unit, .score = score, .context = mesh}};
    scan.stream = rng_stream_single(rng_defaults(), 0, mesh->arena, mesh->error);
    if (!scan.stream || !maximiser_start(&scan.maximiser, mesh->arena, mesh->error))
        return false;
    scan_ladder(&scan, 0, 0, 1e-3, 7);
    scan_ladder(&scan, 0, 1e-3, 1e9, 1.03);
    scan_ladder(&scan, 0, 1e9, INFINITY, 7);
    scan_round_numbers(&scan);
    if (isfinite(density->lower) && density->lower != 0)
        scan_ladder(&scan, mesh->lower, 0, fabs(mesh->lower), 1.2);
    if (isfinite(density->upper) && density->upper != 0)
        scan_ladder(&scan, mesh->upper, 0, fabs(mesh->upper), 1.2);
    if (isfinite(density->lower) && isfinite(density->upper))
        scan_evenly(&scan, mesh->lower, mesh->upper, EVEN_POINTS);

    if (mesh->total > 0) {
        scan_near_the_mass(&scan);
        /* It costs more than all the rest, so it waits until the rest finds nothing. */
        if (!density->spike_free && !mesh_first_cut(mesh))
            scan_finely(&scan);
    } else if (!mesh_first_cut(mesh)) {
        /* With no mass found the density would be refused, so a long scan is worth its time. */
        scan_ladder(&scan, 0, 0, INFINITY, 1.03);
        scan_ladder(&scan, 0, 1e-15, 1e15, 1.0003);
    }
    return !scan.failed;
}
