/* Judges the places where the density was negative, NaN or infinite. The search counted them as
 * zero, which is right for 0/0 at a point and for 0 * inf far beyond the mass. */
#include "base/number.h"
#include "table/search.h"

#include <math.h>

/* The most probability that such a place may stand for. Formulas such as x^2 / (1 - cos(x)) fail
 * within 1e-8 of a point. */
#define MOST_LOST 1e-6

static bool is_negative(const struct density *density, double x)
{
    return density->is_negative && density->is_negative(density->context, x);
}

static bool refuse(const struct search *search, double x)
{
    const struct density *density = search->density;
    double log_density;
    if (!search_evaluate(search, 1, &x, &log_density))
        return false;
    const char *fault = "NaN (not a number)";
    const char *mend = "mend it there, or give the lower and upper ends of its range";
    if (log_density == INFINITY) {
        fault = "infinite";
        mend = "either it is not integrable, or it overflows and must be written as a log";
    } else if (is_negative(density, x)) {
        fault = "negative";
    }
    return error_input(search->error, density->where, "the density is %s at %s = %s; %s", fault,
                       density->variable, number_format(x).text, mend);
}

/* Where the density has vanished on one side, with a margin on the scale of that tail. */
static double vanishing_point(const struct search *search, int side)
{
    double edge = search_edge(search, side, 1e-18);
    double inner = search_edge(search, side, 1e-6);
    return edge + side * fmax(fabs(edge - inner) / 8, 2 * search_step(search, edge));
}

/* The mass that the invalid values in cells `first` to `last` might have had, going both by the
 * density beside them and by the width of the bulk. */
static double lost_share(const struct search *search, size_t first, size_t last, double bulk)
{
    const struct cell *cells = search->cells.items;
    double width = cells[last].invalid_high - cells[first].invalid_low;
    if (width == 0)
        return 0;
    double log_beside = fmax(cells[first].log_peak, cells[last].log_peak);
    if (first > 0 && log_beside == -INFINITY)
        log_beside = cells[first - 1].log_peak;
    if (last + 1 < search->cells.count && cells[last].log_peak == -INFINITY)
        log_beside = fmax(log_beside, cells[last + 1].log_peak);
    return fmax(width / bulk, search_mass(search, log_beside, width) / search->total);
}

/* The last of the cells whose invalid values run on from those of `first`. */
static size_t end_of_run(const struct search *search, size_t first)
{
    const struct cell *cells = search->cells.items;
    size_t last = first;
    while (last + 1 < search->cells.count &&
           cells[last + 1].invalid_low - cells[last].invalid_high <=
               4 * search_step(search, cells[last].high))
        last++;
    return last;
}

/* The extent of the mass. */
struct extent {
    double low, high;
    double bulk; /* the width of its middle */
};

static bool check_run(const struct search *search, struct extent extent, size_t first, size_t last,
                      double *doubt)
{
    const struct density *density = search->density;
    const struct cell *cells = search->cells.items;
    double low = cells[first].invalid_low;
    double high = cells[last].invalid_high;
    double nearest = fabs(low - extent.low) < fabs(high - extent.high) ? low : high;
    if (low < extent.low)
        nearest = high;
    else if (high > extent.high)
        nearest = low;

    bool negative = is_negative(density, nearest);
    if (!negative && (high < extent.low || low > extent.high))
        return true;
    if (density->discrete) {
        bool at_an_end = low == high && (low == density->lower || low == density->upper);
        return (at_an_end && !negative) || refuse(search, nearest);
    }
    double lost = lost_share(search, first, last, extent.bulk);
    *doubt += lost;
    return *doubt <= MOST_LOST || refuse(search, nearest);
}

bool check_invalid_values(const struct search *search, double *doubt)
{
    struct extent extent = {-INFINITY, INFINITY, 0};
    if (search->total > 0)
        extent = (struct extent){vanishing_point(search, -1), vanishing_point(search, 1),
                                 search_edge(search, 1, 0.1) - search_edge(search, -1, 0.1)};
    for (size_t first = 0; first < search->cells.count; first++) {
        if (isnan(search->cells.items[first].invalid_low))
            continue;
        size_t last = end_of_run(search, first);
        if (!check_run(search, extent, first, last, doubt))
            return false;
        first = last;
    }
    return true;
}
