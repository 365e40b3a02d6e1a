/* Describes the density on one span: by a series, or value by value where the span is narrow. */
#include "simd/math.h"
#include "table/mesh.h"

#include <math.h>

bool cell_list_add(struct cell_list *list, const struct cell *cell, struct error *error)
{
    struct cell *items = heap_grow(list->items, list->count, &list->capacity, sizeof *items, error);
    if (!items)
        return false;
    list->items = items;
    list->items[list->count++] = *cell;
    return true;
}

double cell_width(const struct mesh *mesh, double low, double high)
{
    return high - low + (mesh->density->discrete ? 1 : 0);
}

double cell_steps(const struct mesh *mesh, double low, double high)
{
    return cell_width(mesh, low, high) / mesh_step(mesh, fmax(-low, high));
}

/* From 0 to 1 across a cell. An integer lies in the middle of its own share. */
static double place_in(const struct mesh *mesh, const struct cell *cell, double x)
{
    double offset = x - cell->low + (mesh->density->discrete ? 0.5 : 0);
    return offset / cell_width(mesh, cell->low, cell->high);
}

static struct cell empty_cell(enum cell_kind kind, double low, double high)
{
    return (struct cell){.kind = kind,
                         .low = low,
                         .high = high,
                         .log_peak = -INFINITY,
                         .log_valley = INFINITY,
                         .peak_at = low,
                         .invalid_low = NAN,
                         .invalid_high = NAN,
                         .unit = NAN,
                         .cut = NAN};
}

static bool is_valid(double log_density)
{
    return log_density < INFINITY;
}

/* Takes in one value, in order of x, and returns the log density that it counts as. */
static double note_value(struct cell *cell, double x, double log_density)
{
    if (!is_valid(log_density)) {
        if (isnan(cell->invalid_low))
            cell->invalid_low = x;
        cell->invalid_high = x;
        log_density = -INFINITY;
    }
    if (log_density > cell->log_peak) {
        cell->log_peak = log_density;
        cell->peak_at = x;
    }
    if (log_density < cell->log_valley)
        cell->log_valley = log_density;
    return log_density;
}

/* Takes the values at the nodes, over the peak. In a narrow cell the nodes are rounded to doubles
 * or integers by too much to ignore, so there the series goes through the points that were tried.
 */
static bool shape_cell(struct mesh *mesh, struct cell *cell, const double x[SERIES_TERMS],
                       double values[SERIES_TERMS])
{
    double width = cell_width(mesh, cell->low, cell->high);
    if (cell_steps(mesh, cell->low, cell->high) < 0x1p44) {
        double at[SERIES_TERMS];
        for (int i = 0; i < SERIES_TERMS; i++)
            at[i] = place_in(mesh, cell, x[i]);
        series_resample(at, values);
    }
    struct series shape = series_fit(values);
    cell->mean = series_mean(&shape);
    cell->roughness = series_error(&shape);
    if (!(cell->roughness < cell->mean / 128)) {
        cell->mean = fmax(cell->mean, 0x1p-10);
        cell->roughness = fmax(cell->roughness, cell->mean / 4);
        return true;
    }
    if (mesh->density->discrete)
        cell->mean = series_mean_of_steps(&shape, 1 / width);
    cell->roughness = fmax(cell->roughness, 0x1p-54);
    cell->kind = CELL_SMOOTH;
    cell->shape = arena_copy(mesh->arena, &shape, 1, sizeof shape, mesh->error);
    return cell->shape != NULL;
}

bool cell_fit(struct mesh *mesh, double low, double high, struct cell *cell)
{
    double width = cell_width(mesh, low, high);
    double x[SERIES_TERMS];
    double values[SERIES_TERMS];
    for (int i = 0; i < SERIES_TERMS - 1; i++)
        x[i] = mesh_inside(mesh, low, high, low + series_nodes[i] * width);
    x[SERIES_TERMS - 1] = mesh_inside(mesh, low, high, high);
    mesh->fits++;
    if (!mesh_evaluate(mesh, SERIES_TERMS, x, values))
        return false;

    *cell = empty_cell(CELL_ROUGH, low, high);
    cell->width_fraction = frexp(width, &cell->width_exponent);
    for (int i = 0; i < SERIES_TERMS; i++)
        values[i] = note_value(cell, x[i], values[i]);
    if (cell->log_peak == -INFINITY)
        return true;

    density_to_ratios(SERIES_TERMS, cell->log_peak, values);
    return shape_cell(mesh, cell, x, values);
}

/* Whether a value belongs to the run before it. Between doubles, a millionth of one double's mass
 * is no loss. */
static bool continues_run(const struct mesh *mesh, const struct cell *run, double log_density)
{
    if (is_valid(log_density) != isnan(run->invalid_low))
        return false;
    if (!is_valid(log_density) || log_density == run->log_peak)
        return true;
    return !mesh->density->discrete && fabs(log_density - run->log_peak) < 0x1p-20;
}

/* Each integer has a width of 1, and each double the trapezoid rule's, in half steps. */
static bool add_exact(const struct mesh *mesh, double x, double log_density, double half_steps,
                      double step, struct cell *run, struct cell_list *list)
{
    if (run->mean > 0 && !continues_run(mesh, run, log_density)) {
        if (!cell_list_add(list, run, mesh->error))
            return false;
        run->mean = 0;
    }
    if (run->mean == 0) {
        *run = empty_cell(CELL_EXACT, x, x);
        run->width_fraction = frexp(step, &run->width_exponent);
    }
    run->high = x;
    run->mean += half_steps / 2;
    note_value(run, x, log_density);
    return true;
}

static bool enumerate(struct mesh *mesh, double low, double high, struct cell_list *list)
{
    bool discrete = mesh->density->discrete;
    double step = mesh_step(mesh, fmax(-low, high));
    double before = low;
    double next = low;
    struct cell run = {0};
    while (next <= high) {
        double x[DENSITY_BATCH + 1];
        double logs[DENSITY_BATCH];
        size_t n = 0;
        for (; n < DENSITY_BATCH && next <= high; n++) {
            x[n] = next + 0.0; /* not -0 */
            next = discrete ? next + 1 : nextafter(next, INFINITY);
        }
        x[n] = fmin(next, high);
        mesh->fits += 1 + n / (2 * (size_t)SERIES_TERMS);
        if (!mesh_evaluate(mesh, n, x, logs))
            return false;
        for (size_t i = 0; i < n; i++) {
            double half_steps = discrete ? 2 : (x[i + 1] - before) / step;
            if (!add_exact(mesh, x[i], logs[i], half_steps, step, &run, list))
                return false;
            before = x[i];
        }
    }
    return cell_list_add(list, &run, mesh->error);
}

bool cell_cover(struct mesh *mesh, double low, double high, struct cell_list *list)
{
    if (cell_steps(mesh, low, high) < SERIES_LEAST_STEPS)
        return enumerate(mesh, low, high, list);
    struct cell cell;
    return cell_fit(mesh, low, high, &cell) && cell_list_add(list, &cell, mesh->error);
}

/* The log of how far each density is from the cell's series, or -inf if the cell's own roughness
 * explains that. */
static void log_misfits(const struct mesh *mesh, const struct cell *cell, size_t n, const double *x,
                        const double *log_density, double *out)
{
    double at[SERIES_TERMS] = {0};
    double seen[SERIES_TERMS] = {0};
    double expected[SERIES_TERMS];
    for (size_t i = 0; i < n; i++) {
        at[i] = place_in(mesh, cell, x[i]);
        seen[i] = is_valid(log_density[i]) ? log_density[i] - cell->log_peak : -INFINITY;
    }
    array_exp(n, seen, seen);
    series_evaluate(cell->shape, at, expected);
    double allowed = 1024 * cell->roughness + 1e-10;
    for (size_t i = 0; i < n; i++) {
        double misfit = fabs(seen[i] - expected[i]);
        out[i] = misfit > allowed ? cell->log_peak + math_log(misfit) : -INFINITY;
    }
}

void cell_compare(const struct mesh *mesh, struct cell *cell, size_t n, const double *x,
                  const double *log_density)
{
    if (cell->kind == CELL_EXACT)
        return;
    double misfits[SERIES_TERMS];
    if (cell->shape)
        log_misfits(mesh, cell, n, x, log_density, misfits);

    double least = mesh->log_total - (cell->width_exponent + 66) * M_LN2;
    for (size_t i = 0; i < n; i++) {
        bool towers = is_valid(log_density[i]) && log_density[i] > cell->log_peak + 2 * M_LN2;
        double surprise = towers ? log_density[i] : cell->shape ? misfits[i] : -INFINITY;
        bool greatest = isnan(cell->cut) || surprise > cell->surprise;
        if (surprise > least && greatest && cell->low < x[i] && x[i] < cell->high) {
            cell->cut = x[i];
            cell->surprise = surprise;
        }
    }
}
