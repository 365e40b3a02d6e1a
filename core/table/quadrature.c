/* Each round evaluates the new panels together, sums the masses, and splits those that are in
 * doubt. A panel is split where its own values point: around the stretch that holds its mass,
 * around what its bounds hint at, at a jump, a kink or a pole, or else in the middle. */
#include "table/quadrature.h"

#include "base/arena.h"
#include "base/whole.h"
#include "simd/math.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A panel's error as a share of the total. Its estimate is cautious, so some tens add up to 1e-9.
 */
#define TOLERANCE 1e-10

/* The log of a share of the mass that is too small to look at. */
#define LOG_NEGLIGIBLE (-27.0)

/* The share of a vast log density that is put down to rounding, with a wide margin. */
#define BLUR 0x1p-40

/* How near to zero a pole is followed. */
#define NEAREST 0x1p-980

/* Nearer to a pole than this share of its place, the rounding of x spoils the density. */
#define POLE_MARGIN 0x1p-36

/* The most error in an extrapolated tail, as a share of the total. Only one that barely converges
 * comes near it, through rounding. */
#define MOST_TAIL_ERROR 1e-4

#define LOG_SMOOTH_SHRINKING 3.4 /* of 30: see locate_break */

enum {
    BATCH = DENSITY_BATCH / PANEL_NODES,
    MOST_ROUNDS = 200,
    MOST_PANELS = 4096, /* besides those of a scan; by then a table costs no more */
    MOST_CLIMBS = 64,   /* of rises in a negligible tail, which may ripple for ever */
    MOST_ANCHORS = 64,
    LOOSE_GAPS = 8, /* with this many gross gaps in a panel, its bounds are just loose */
};

struct run {
    struct quadrature *quadrature;
    const struct density *density;
    struct error *error;
    double lower, upper; /* finite; of integers, `upper` is the first that is left out */
    size_t most_panels;
    size_t climbs;
    bool stuck; /* a panel that is in doubt cannot be split */
};

void quadrature_free(void *quadrature)
{
    free(((struct quadrature *)quadrature)->panels);
}

static struct panel *panel_at(const struct run *run, size_t index)
{
    return &run->quadrature->panels[index];
}

static void set_kind(struct panel *panel, enum panel_kind kind)
{
    double first = fabs(panel->low - panel->origin);
    double last = fabs(panel->high - panel->origin);
    if (panel->discrete)
        kind = panel->high - panel->low <= PANEL_NODES ? PANEL_INTEGERS : PANEL_LINEAR;
    else if (kind == PANEL_LOGARITHMIC && first <= 2 * last && last <= 2 * first)
        kind = PANEL_LINEAR;
    panel->kind = kind;
    panel->fresh = true;
}

static struct panel *add_panel(struct run *run)
{
    struct quadrature *quadrature = run->quadrature;
    struct panel *panels = heap_grow(quadrature->panels, quadrature->count, &quadrature->capacity,
                                     sizeof *panels, run->error);
    if (!panels)
        return NULL;
    quadrature->panels = panels;
    return panel_at(run, quadrature->count++);
}

/* Cuts a panel at x, unless that is not inside it, and moves *index to the right part. */
static bool cut(struct run *run, size_t *index, double x)
{
    x = run->density->discrete ? floor(x) : x;
    if (!(panel_at(run, *index)->low < x && x < panel_at(run, *index)->high))
        return true;
    struct panel *right = add_panel(run);
    if (!right)
        return false;
    struct panel *left = panel_at(run, *index);
    right->discrete = left->discrete;
    right->low = x;
    right->high = left->high;
    right->origin = left->origin;
    right->next = left->next;
    right->parent_error = left->parent_error;
    right->stalls = left->stalls;
    right->singular = left->singular & 2;
    left->high = x;
    left->singular &= 1;
    *index = left->next = run->quadrature->count - 1;
    set_kind(right, left->kind);
    set_kind(left, left->kind);
    return true;
}

static void set_origin(struct panel *panel, enum panel_kind kind, double origin)
{
    panel->origin = origin;
    set_kind(panel, kind);
}

/* The finite ends, zero and the declared points, in order. */
static size_t list_anchors(const struct run *run, double *anchors)
{
    const struct density *density = run->density;
    const double always[] = {density->lower, density->upper, 0};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(always) + density->point_count && count < MOST_ANCHORS; i++) {
        double x = i < COUNT_OF(always) ? always[i] : density->points[i - COUNT_OF(always)];
        if (!(run->lower <= x && x <= run->upper))
            continue;
        size_t place = count++;
        for (; place > 0 && anchors[place - 1] > x; place--)
            anchors[place] = anchors[place - 1];
        anchors[place] = x;
    }
    return count;
}

/* A panel from each anchor to the next. An infinite tail starts on the scale of its anchor. */
static bool lay_first_panels(struct run *run)
{
    bool discrete = run->density->discrete;
    double anchors[MOST_ANCHORS];
    size_t count = list_anchors(run, anchors);
    struct panel *whole = add_panel(run);
    if (!whole)
        return false;
    *whole = (struct panel){
        .discrete = discrete, .low = run->lower, .high = run->upper, .next = QUADRATURE_END};
    set_kind(whole, PANEL_LINEAR);
    run->stuck = count == 0;
    if (run->stuck)
        return true;

    double first = anchors[0];
    double last = anchors[count - 1];
    double reach = (discrete ? 64 : 4) * fmax(1, fmax(-first, last));
    size_t index = 0;
    if (!cut(run, &index, first - reach))
        return false;
    if (index > 0)
        set_origin(panel_at(run, 0), PANEL_LOGARITHMIC, first);
    for (size_t i = 0; i < count; i++)
        if (!cut(run, &index, anchors[i]))
            return false;
    size_t inner = index;
    if (!cut(run, &index, last + reach))
        return false;
    if (index != inner)
        set_origin(panel_at(run, index), PANEL_LOGARITHMIC, last);
    return true;
}

/* The log of a negligible mass. Before a peak is found, the total may be so far below it that its
 * own rounding would swallow a fixed margin. */
static double log_floor(const struct quadrature *quadrature)
{
    return quadrature->log_total + LOG_NEGLIGIBLE - fabs(quadrature->log_total) * BLUR;
}

static bool is_blurred(const struct quadrature *quadrature)
{
    return quadrature->total > 0 && fabs(quadrature->log_total) > QUADRATURE_LARGEST_LOG;
}

static bool evaluate_batch(struct run *run, size_t count, struct panel *const *panels)
{
    const struct density *density = run->density;
    double x[DENSITY_BATCH];
    double values[DENSITY_BATCH];
    double high[DENSITY_BATCH];
    size_t n = count * PANEL_NODES;
    if (count == 0)
        return true;
    for (size_t i = 0; i < count; i++) {
        panel_lay(panels[i]);
        memcpy(x + i * PANEL_NODES, panels[i]->x, sizeof panels[i]->x);
    }
    if (!density->log_density(density->context, n, x, values, run->error))
        return false;
    for (size_t i = 0; i < count; i++)
        panel_fit(panels[i], values + i * PANEL_NODES, log_floor(run->quadrature) + LOG_NEGLIGIBLE);
    if (!density->bound)
        return true;

    double next[DENSITY_BATCH];
    for (size_t i = 0; i < n; i++)
        next[i] = i % PANEL_NODES == PANEL_GAPS ? x[i] : x[i + 1];
    if (!density->bound(density->context, n, x, next, values, high, run->error))
        return false;
    for (size_t i = 0; i < count; i++)
        panel_compare(panels[i], values + i * PANEL_NODES, high + i * PANEL_NODES);
    return true;
}

static bool evaluate_fresh(struct run *run)
{
    struct panel *batch[BATCH];
    size_t count = 0;
    for (size_t i = 0; i < run->quadrature->count; i++) {
        struct panel *panel = panel_at(run, i);
        if (!panel->fresh)
            continue;
        panel->fresh = false;
        batch[count++] = panel;
        if (count == BATCH && !evaluate_batch(run, count, batch))
            return false;
        count %= BATCH;
    }
    return evaluate_batch(run, count, batch);
}

static void sum_masses(struct quadrature *quadrature)
{
    double log_scale = -INFINITY;
    for (size_t i = 0; i < quadrature->count; i++) {
        const struct panel *panel = &quadrature->panels[i];
        if (panel->mean > 0 && panel->log_unit > log_scale)
            log_scale = panel->log_unit;
    }
    quadrature->total = 0;
    for (size_t first = 0; first < quadrature->count; first += DENSITY_BATCH) {
        struct panel *panels = quadrature->panels + first;
        size_t count = whole_min(quadrature->count - first, DENSITY_BATCH);
        double units[DENSITY_BATCH];
        for (size_t i = 0; i < count; i++)
            units[i] = panels[i].mean > 0 ? panels[i].log_unit : -INFINITY;
        density_to_ratios(count, log_scale, units);
        for (size_t i = 0; i < count; i++) {
            panels[i].unit = units[i];
            quadrature->total += units[i] * panels[i].mean;
        }
    }
    quadrature->log_total = log_scale + math_log(quadrature->total);
}

static unsigned gaps_above(const double *worth, double floor)
{
    unsigned gaps = 0;
    for (int j = 0; j < PANEL_GAPS; j++)
        gaps |= (unsigned)(worth[j] > floor) << j;
    return gaps;
}

/* The foot of a distant mode is far too low to matter, so each rise is climbed until it is level.
 */
static unsigned gaps_beside_rise(struct run *run, const struct panel *panel)
{
    const double *v = panel->log_value;
    for (int j = 1; j < PANEL_GAPS && run->climbs < MOST_CLIMBS; j++) {
        if (v[j] > v[j - 1] && v[j] > v[j + 1] && (v[j] > v[j - 1] + 1 || v[j] > v[j + 1] + 1)) {
            run->climbs++;
            return 3U << (j - 1);
        }
    }
    return 0;
}

/* The gaps that may hold mass which the nodes do not show. */
static unsigned suspect_gaps(struct run *run, const struct panel *panel, double floor)
{
    if (panel->kind == PANEL_POWER || panel->kind == PANEL_INTEGERS)
        return 0;
    if (run->density->bound) {
        unsigned matter = panel->gross | panel->odd ? gaps_above(panel->bounded, floor) : 0;
        if (__builtin_popcount(matter & panel->gross) < LOOSE_GAPS)
            return matter & (panel->gross | panel->odd);
    }
    run->quadrature->proved = false;
    return panel->most_seen > floor ? 0 : gaps_beside_rise(run, panel);
}

/* Closes in on the greatest second difference, which marks a jump, a kink or a pole. It gives NaN
 * if those shrink as a smooth function's do: 56 times a round, where a kink's shrink about 7. */
static bool locate_break(struct run *run, double low, double high, double *found)
{
    const struct density *density = run->density;
    double before = -INFINITY;
    for (int round = 0; round < 24 && high - low > 2 * panel_spacing(low); round++) {
        double x[PANEL_NODES];
        double v[PANEL_NODES];
        for (int j = 0; j < PANEL_NODES; j++)
            x[j] = fmin(low + j * ((high - low) / PANEL_GAPS), high);
        if (!density->log_density(density->context, PANEL_NODES, x, v, run->error))
            return false;
        double top = -INFINITY;
        for (int j = 0; j < PANEL_NODES; j++)
            top = v[j] > top && v[j] < INFINITY ? v[j] : top;
        for (int j = 0; j < PANEL_NODES; j++)
            v[j] = v[j] == INFINITY ? 1 : v[j] - top; /* a pole stands above all else */
        density_to_ratios(PANEL_NODES, 0, v);
        int best = 1;
        double most = 0;
        for (int j = 1; j < PANEL_GAPS; j++) {
            double bend = fabs(v[j - 1] - 2 * v[j] + v[j + 1]);
            best = bend > most ? j : best;
            most = bend > most ? bend : most;
        }
        double log_bend = top + math_log(most);
        if (log_bend < before - LOG_SMOOTH_SHRINKING && round < 4) {
            *found = NAN;
            return true;
        }
        *found = x[best];
        before = log_bend;
        low = x[best - 1];
        high = x[best + 1];
    }
    return true;
}

/* The ends at which the log density changes as fast over the first gap as over the second, which is
 * three times as wide. */
static unsigned singular_ends(const struct panel *panel)
{
    const double *v = panel->log_value;
    const double *end = v + PANEL_GAPS;
    return (unsigned)(fabs(v[0] - v[1]) > 0.8 * fabs(v[1] - v[2])) |
           (unsigned)(fabs(end[0] - end[-1]) > 0.8 * fabs(end[-1] - end[-2])) << 1;
}

/* A power law at the end, then a logarithmic panel up to a quarter of the way. */
static bool split_at_pole(struct run *run, size_t index, bool at_low)
{
    struct panel *panel = panel_at(run, index);
    double origin = at_low ? panel->low : panel->high;
    double far = (panel->high - panel->low) / 4;
    double near = fmin(fmax(fabs(origin) * POLE_MARGIN, NEAREST), far / 4);
    size_t parts[3] = {index};
    panel->singular = 0;
    if (!cut(run, &index, at_low ? origin + near : origin - far))
        return false;
    parts[1] = index;
    if (!cut(run, &index, at_low ? origin + far : origin - near))
        return false;
    parts[2] = index;
    set_origin(panel_at(run, parts[at_low ? 0 : 2]), PANEL_POWER, origin);
    set_origin(panel_at(run, parts[1]), PANEL_LOGARITHMIC, origin);
    return true;
}

static double middle_of(const struct panel *panel)
{
    double origin = panel->kind == PANEL_LOGARITHMIC ? panel->origin : 0;
    double first = fabs(panel->low - origin);
    double last = fabs(panel->high - origin);
    bool geometric = panel->kind == PANEL_LOGARITHMIC ||
                     (panel->discrete && fmax(first, last) > 4 * fmax(fmin(first, last), 16));
    if (!geometric)
        return panel->low / 2 + panel->high / 2;
    double distance = sqrt(first + panel->discrete) * sqrt(last + panel->discrete);
    return panel->low >= origin ? origin + distance : origin - distance;
}

static bool split_rough(struct run *run, size_t index)
{
    struct panel *panel = panel_at(run, index);
    double width = panel->high - panel->low;
    if (panel->discrete && width < SERIES_LEAST_STEPS) {
        double low = panel->low;
        for (int step = PANEL_NODES; step < width; step += PANEL_NODES)
            if (!cut(run, &index, low + step))
                return false;
        return true;
    }
    double error = panel->resolved ? panel->error / panel->mean : 1;
    panel->stalls = error > panel->parent_error / 16 ? panel->stalls + 1 : 0;
    panel->parent_error = error;
    double at = NAN;
    if (panel->kind == PANEL_LINEAR && !panel->discrete) {
        unsigned twice = panel->singular & singular_ends(panel);
        panel->singular = singular_ends(panel);
        if (twice && width > 0x1p20 * panel_spacing(panel->low))
            return split_at_pole(run, index, twice & 1);
        if (panel->stalls >= 3 && !panel->singular) {
            panel->stalls = 0;
            if (!locate_break(run, panel->x[0], panel->x[PANEL_GAPS], &at))
                return false;
        }
    }
    return cut(run, &index, isnan(at) ? middle_of(panel) : at);
}

/* Cuts around the gaps from the first to the last that are marked. */
static bool split_around(struct run *run, size_t index, unsigned gaps)
{
    const struct panel *panel = panel_at(run, index);
    int first = __builtin_ctz(gaps);
    int end = 32 - __builtin_clz(gaps);
    double from = first > 0 ? panel->x[first] : NAN;
    double to = end < PANEL_GAPS ? panel->x[end] + panel->discrete : NAN;
    return cut(run, &index, from) && cut(run, &index, to);
}

static bool is_narrow(unsigned gaps)
{
    return series_nodes[32 - __builtin_clz(gaps)] - series_nodes[__builtin_ctz(gaps)] < 0.6;
}

/* Where rounding hides the shape, only the height of the peak can be found: whether this panel may
 * hold a greater one than its nodes show. */
static unsigned gaps_beside_top(const struct run *run, const struct panel *panel)
{
    double log_total = run->quadrature->log_total;
    double blur = 1 + fabs(log_total) * BLUR;
    const double *v = panel->log_value;
    unsigned gaps = run->density->bound ? gaps_above(panel->bounded, log_total + blur) : 0;
    gaps = __builtin_popcount(gaps & panel->gross) < LOOSE_GAPS ? gaps & panel->gross : 0;
    for (int j = 0; j < PANEL_GAPS; j++)
        gaps |= (unsigned)(panel->seen[j] > log_total - blur && fabs(v[j] - v[j + 1]) > blur) << j;
    return gaps;
}

static bool refine(struct run *run, size_t index)
{
    const struct quadrature *quadrature = run->quadrature;
    const struct panel *panel = panel_at(run, index);
    double floor = log_floor(quadrature);
    bool rough = panel->resolved ? panel->error * panel->unit > TOLERANCE * quadrature->total
                                 : panel->most_seen > floor;
    unsigned gaps = suspect_gaps(run, panel, floor);
    if (is_blurred(quadrature) && (rough || gaps))
        rough = gaps_beside_top(run, panel) != 0;
    if (!rough && (!gaps || (is_blurred(quadrature) && panel->most_seen > floor)))
        return true;
    double least = SERIES_LEAST_STEPS * panel_spacing(fmax(-panel->low, panel->high));
    if (panel->kind == PANEL_POWER || (!panel->discrete && panel->high - panel->low < least)) {
        run->stuck |= rough;
        return true;
    }
    gaps |= rough ? gaps_above(panel->seen, floor) : 0;
    size_t count = quadrature->count;
    if (gaps && is_narrow(gaps) && !split_around(run, index, gaps))
        return false;
    return quadrature->count > count || split_rough(run, index);
}

static bool converge(struct run *run)
{
    struct quadrature *quadrature = run->quadrature;
    for (int round = 0;; round++) {
        size_t count = quadrature->count;
        if (!evaluate_fresh(run))
            return false;
        sum_masses(quadrature);
        if (run->stuck || quadrature->exhausted)
            break;
        quadrature->proved = true;
        for (size_t i = 0; i < count; i++)
            if (!refine(run, i))
                return false;
        if (quadrature->count == count)
            break;
        run->stuck |= round == MOST_ROUNDS;
        quadrature->exhausted = !run->stuck && quadrature->count > run->most_panels;
    }
    return true;
}

struct scan {
    double resolution;
    double low, high, bulk; /* all but 2% of the mass lies between the first two */
    double support, reach;
    double least;
};

/* The widest that a panel may be at this distance from the bulk. Past the reach, the nodes are only
 * close enough to show the rise to a distant mode in a log density that does not underflow. */
static double scan_step(const struct scan *scan, double distance)
{
    if (distance >= scan->reach)
        return distance < 0x1p16 * scan->reach ? 0x1p10 * distance : INFINITY;
    return fmax(fmin(scan->support, 2 * scan->bulk + 16 * distance) / scan->resolution,
                scan->least);
}

/* A step outwards from the bulk, on either side alike; NaN if the panel is narrow enough. */
static double scan_cut(const struct scan *scan, const struct panel *panel)
{
    double inner = fmin(panel->high, scan->low);
    double step = scan_step(scan, scan->low - inner);
    if (inner - 1.25 * step > panel->low)
        return inner - step;
    step = scan_step(scan, fmax(panel->low - scan->high, 0));
    bool wide = panel->high > scan->low && panel->low + 1.25 * step < panel->high;
    return wide ? panel->low + step : NAN;
}

static bool scan(struct run *run, double resolution)
{
    const struct quadrature *quadrature = run->quadrature;
    bool found = quadrature->total > 0;
    bool discrete = run->density->discrete;
    struct scan scan = {resolution,
                        .low = found ? quadrature_quantile(quadrature, VARIATE_LOWER, 0.01) : -1,
                        .high = found ? quadrature_quantile(quadrature, VARIATE_UPPER, 0.01) : 1,
                        .support = run->density->upper - run->density->lower};
    scan.least = discrete ? PANEL_NODES : 0x1p12 * panel_spacing(fmax(-scan.low, scan.high));
    scan.bulk = scan.high - scan.low + discrete;
    scan.reach = isfinite(scan.support) ? INFINITY : 16 * resolution * fmax(scan.bulk, DBL_MIN);
    size_t before = quadrature->count;
    for (size_t i = 0; i != QUADRATURE_END;) {
        size_t right = i;
        if (panel_at(run, i)->kind != PANEL_POWER &&
            !cut(run, &right, scan_cut(&scan, panel_at(run, i))))
            return false;
        i = right == i ? panel_at(run, i)->next : i;
    }
    run->most_panels += quadrature->count - before;
    return converge(run);
}

/* NaN and overflow count as zero at an end, on a sliver, and well beyond the mass. */
static bool invalid_values_matter(const struct run *run)
{
    const struct quadrature *quadrature = run->quadrature;
    double low = NAN;
    double high = NAN;
    for (size_t i = 0; i < quadrature->count; i++) {
        const struct panel *panel = panel_at(run, i);
        if (panel->invalid && isnan(low)) {
            low = quadrature_quantile(quadrature, VARIATE_LOWER, 1e-9);
            high = quadrature_quantile(quadrature, VARIATE_UPPER, 1e-9);
        }
        for (unsigned left = panel->invalid; left; left &= left - 1) {
            int j = __builtin_ctz(left);
            double x = panel->x[j];
            double margin = (high - low) / 4 + panel->discrete;
            double span = panel->x[j < PANEL_GAPS ? j + 1 : j] - panel->x[j > 0 ? j - 1 : j];
            bool slight = panel->discrete ? x == run->lower || x == run->upper - 1
                                          : span < TOLERANCE * (high - low);
            if (!slight && low - margin <= x && x <= high + margin)
                return true;
        }
    }
    return false;
}

/* Adds the mass past the last double or exact count on one side, as a share of the total. A tail
 * that matters there must follow a power law closely, or the share is NaN. */
static bool add_mass_beyond(const struct run *run, double side, double *share)
{
    const struct density *density = run->density;
    const struct panel *panel = panel_at(run, 0);
    while (side > 0 && panel->next != QUADRATURE_END)
        panel = panel_at(run, panel->next);
    double reach = quadrature_reach(density->discrete) + density->discrete;
    double log_last = panel->log_value[side > 0 ? PANEL_GAPS : 0];
    if ((side > 0 ? density->upper : -density->lower) < reach || log_last == -INFINITY)
        return true;
    double log_total = run->quadrature->log_total;
    if (log_last + math_log(reach) < log_total + math_log(TOLERANCE))
        return true;

    /* A blurred sum may have its peak past the counts. It need only fall in the end. */
    reach = is_blurred(run->quadrature) ? quadrature_reach(false) : reach;
    double x[3] = {side * reach * 0x1p-12, side * reach * 0x1p-6, side * reach};
    double v[3];
    if (!density->log_density(density->context, 3, x, v, run->error))
        return false;
    double scale = math_exp(v[2] + math_log(reach) - log_total);
    if (scale == 0)
        return true;
    double power = (v[1] - v[2]) / (6 * M_LN2) - 1;
    double drift = fabs(v[0] - 2 * v[1] + v[2]) + DBL_EPSILON * fabs(v[2]);
    bool open = isinf(side > 0 ? density->upper : density->lower);
    bool known = open && power > 0 && drift / power * fmin(scale / power, 1) < MOST_TAIL_ERROR;
    *share += known ? scale / power : NAN;
    return true;
}

bool quadrature_run(struct quadrature *quadrature, const struct density *density, size_t resolution,
                    struct error *error)
{
    double furthest = quadrature_reach(density->discrete);
    struct run run = {quadrature,
                      density,
                      error,
                      .lower = fmax(density->lower, -furthest),
                      .upper = fmin(density->upper, furthest) + density->discrete,
                      .most_panels = MOST_PANELS};
    quadrature->count = 0;
    quadrature->converged = quadrature->exhausted = false;
    quadrature->log_total = -INFINITY;
    quadrature->log_integral = NAN;
    if (!(run.lower < run.upper))
        return true;
    if (!lay_first_panels(&run) || !converge(&run))
        return false;
    run.stuck |= quadrature->exhausted;
    bool promised = density->spike_free && quadrature->total > 0;
    if (!run.stuck && !quadrature->proved && !promised && !scan(&run, (double)resolution))
        return false;
    quadrature->proved |= promised;
    double beyond = 0;
    bool is_sound = !run.stuck && !quadrature->exhausted && quadrature->total > 0 &&
                    !invalid_values_matter(&run);
    if (is_sound && !(add_mass_beyond(&run, -1, &beyond) && add_mass_beyond(&run, 1, &beyond)))
        return false;
    quadrature->converged = is_sound && beyond == 0 && !is_blurred(quadrature);
    quadrature->log_integral = is_sound ? quadrature->log_total + math_log1p(beyond) : NAN;
    return true;
}

double quadrature_quantile(const struct quadrature *quadrature, enum variate_tail tail, double p)
{
    double left = (tail == VARIATE_LOWER ? p : 1 - p) * quadrature->total;
    const struct panel *found = quadrature->panels;
    double share = 0;
    for (size_t i = 0; i != QUADRATURE_END; i = quadrature->panels[i].next) {
        const struct panel *panel = &quadrature->panels[i];
        double mass = panel->unit * panel->mean;
        if (!(mass > 0x1p-60 * quadrature->total))
            continue;
        found = panel;
        share = left / mass;
        left -= mass;
        if (left <= 0)
            break;
    }
    return panel_quantile(found, fmin(share, 1));
}
