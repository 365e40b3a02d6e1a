/* Branch and bound for needles and holes that fall between a cell's nodes.
 *
 * A box's excess is how far the bounds on its log density reach past the values at its ends. What
 * comes of loose bounds shrinks with the box, and what comes of a needle does not. */
#include "simd/math.h"
#include "table/search.h"

#include <math.h>

enum {
    BOXES = SERIES_TERMS - 1, /* that one dive cuts a box into */
    MOST_DIVES = 6000,
    MANY_FINDS = 8,
    HUNCH_DEPTH = 3, /* down to which the oddest box is followed, however innocent it looks */
};

/* The logs of the least shares of the mass that are chased: where the density may be twice or half
 * what was seen, and where it may differ by less. */
#define LOG_GROSS_STAKE (-33.0)
#define LOG_SUBTLE_STAKE (-23.0)

/* The share of the mass that a needle would have if it filled its cell, for it to earn more work.
 */
#define LEAST_FIND 1e-6

struct box {
    double low, high;
    double excess;
    double log_stake; /* of the share of the mass that the excess could hide */
};

static double excess_of(double low, double high, double least_seen, double most_seen, bool holes)
{
    if (!(high > -INFINITY))
        return 0;
    double above = high - most_seen;
    double below = holes && least_seen > -INFINITY ? least_seen - low : 0;
    return fmax(0, fmax(above, below));
}

/* Bounds the boxes between n + 1 edges, given the least and greatest log density seen in each. */
static bool bound_boxes(const struct search *search, size_t n, const double *edges,
                        const double *least, const double *most, bool holes, struct box *boxes)
{
    const struct density *density = search->density;
    double low[BOXES];
    double high[BOXES];
    double reach[BOXES];
    if (!density->bound(density->context, n, edges, edges + 1, low, high, search->error))
        return false;
    for (size_t i = 0; i < n; i++) {
        boxes[i] = (struct box){.low = edges[i], .high = edges[i + 1]};
        boxes[i].excess = excess_of(low[i], high[i], least[i], most[i], holes);
        reach[i] = (edges[i + 1] - edges[i]) * (boxes[i].excess < 1 ? boxes[i].excess : 1);
    }
    array_log(n, reach, reach);
    for (size_t i = 0; i < n; i++)
        boxes[i].log_stake =
            boxes[i].excess > 0 ? high[i] + reach[i] - search->log_total : -INFINITY;
    return true;
}

/* Tries the density at the edges of the parts of a box, and bounds it between them. */
static bool open_box(struct search *search, struct cell *cell, struct box box, bool evenly,
                     struct box parts[BOXES])
{
    double edges[SERIES_TERMS];
    double logs[SERIES_TERMS];
    search->dives++;
    search_spread(search, box.low, box.high, evenly, edges);
    if (!search_evaluate(search, SERIES_TERMS, edges, logs))
        return false;
    cell_compare(search, cell, SERIES_TERMS, edges, logs);

    double least[BOXES];
    double most[BOXES];
    for (size_t i = 0; i < BOXES; i++) {
        double left = logs[i] < INFINITY ? logs[i] : -INFINITY;
        double right = logs[i + 1] < INFINITY ? logs[i + 1] : -INFINITY;
        least[i] = left < right ? left : right;
        most[i] = left < right ? right : left;
    }
    if (!bound_boxes(search, BOXES, edges, least, most, cell->shape != NULL, parts))
        return false;
    /* Nothing can be learnt where the density has overflowed, or between neighbouring values. */
    for (size_t i = 0; i < BOXES; i++) {
        bool overflowed = !(logs[i] < INFINITY) && !(logs[i + 1] < INFINITY);
        if (overflowed || edges[i + 1] - edges[i] <= search_step(search, edges[i]))
            parts[i].log_stake = -INFINITY;
    }
    return true;
}

static bool is_gross(struct box box)
{
    return box.excess > 0.9 * LOG_TWO && box.log_stake > LOG_GROSS_STAKE;
}

static bool may_be_subtle(struct box box)
{
    return box.excess > 1e-9 && box.log_stake > LOG_SUBTLE_STAKE;
}

/* The box whose excess stands furthest above its neighbours', among the gross ones or among the
 * rest; BOXES if there is none. */
static size_t oddest_of(const struct box parts[BOXES], bool gross)
{
    size_t oddest = BOXES;
    double most = -INFINITY;
    for (size_t i = 0; i < BOXES; i++) {
        if (is_gross(parts[i]) != gross || !(gross || may_be_subtle(parts[i])))
            continue;
        double left = parts[i > 0 ? i - 1 : 1].excess;
        double right = parts[i + 1 < BOXES ? i + 1 : i - 1].excess;
        double oddness = parts[i].excess - (left + right) / 2;
        if (oddest == BOXES || oddness > most) {
            oddest = i;
            most = isnan(oddness) ? 0 : oddness;
        }
    }
    return oddest;
}

/* Suspects share the allowance of dives. Without any, only the oddest is followed. */
static bool dive(struct search *search, struct cell *cell, struct box box, int depth,
                 size_t allowance)
{
    size_t limit = search->dives + allowance;
    struct box parts[BOXES];
    if (!open_box(search, cell, box, depth == 0 && cell->shape, parts))
        return false;

    size_t hunch = depth + 1 < HUNCH_DEPTH ? oddest_of(parts, false) : BOXES;
    size_t oddest = oddest_of(parts, true);
    size_t suspects[BOXES];
    size_t count = 0;
    for (size_t i = 0; i < BOXES; i++) {
        bool persists = parts[i].excess > 0.4 * box.excess;
        if (is_gross(parts[i]) || (may_be_subtle(parts[i]) && persists) || i == hunch)
            suspects[count++] = i;
    }
    for (size_t i = 0; i < count && isnan(cell->cut); i++) {
        size_t left = limit > search->dives ? limit - search->dives : 0;
        if (left == 0 && suspects[i] != oddest)
            cell->unchecked |= is_gross(parts[suspects[i]]);
        else if (!dive(search, cell, parts[suspects[i]], depth + 1, left / (count - i)))
            return false;
    }
    return true;
}

static bool hunt_in(struct search *search, struct cell *cell)
{
    size_t left = search->dives < MOST_DIVES ? MOST_DIVES - search->dives : 0;
    double ends[2] = {search_inside(search, cell->low, cell->high, cell->low),
                      search_inside(search, cell->low, cell->high, cell->high)};
    struct box box;
    bool holes = cell->shape && left > 0;
    if (!bound_boxes(search, 1, ends, &cell->log_valley, &cell->log_peak, holes, &box))
        return false;
    if (!is_gross(box) && !may_be_subtle(box))
        return true;
    bool towers = is_gross(box) && box.excess > 4 * LOG_TWO && search->dives / 4 < MOST_DIVES;
    if (left == 0 && !towers) {
        cell->unchecked = true;
        return true;
    }
    return dive(search, cell, box, 0, left / 4);
}

/* The spikes that rounding makes in 1 / tanh(x) - 1 / x near 0 stand in cells too narrow to count.
 */
static bool holds_a_find(const struct search *search, const struct cell *cell)
{
    if (isnan(cell->cut) || cell->surprise < cell->log_peak - 1)
        return false;
    double width = cell_width(search, cell->low, cell->high);
    return search_mass(search, cell->surprise, width) > LEAST_FIND * search->total;
}

static bool hunt_in_cells(struct search *search, bool again)
{
    search->unchecked = false;
    for (size_t i = 0; i < search->cells.count; i++) {
        struct cell *cell = &search->cells.items[i];
        bool due = again ? cell->unchecked && isnan(cell->cut) : !cell->hunted;
        if (due && cell->kind != CELL_EXACT) {
            cell->unchecked = false;
            if (!hunt_in(search, cell))
                return false;
            search->finds += holds_a_find(search, cell);
        }
        cell->hunted = true;
        search->unchecked |= cell->unchecked;
    }
    return true;
}

/* Work that runs out on loose bounds is not worth repeating. Work that runs out while it is still
 * finding needles is, or the rest of a comb would be lost. */
bool hunt_by_bounds(struct search *search)
{
    if (!hunt_in_cells(search, false))
        return false;
    if (!search->unchecked || search->finds < MANY_FINDS || search->finds == search->rewarded)
        return true;
    search->rewarded = search->finds;
    search->dives = 0;
    return hunt_in_cells(search, true);
}
