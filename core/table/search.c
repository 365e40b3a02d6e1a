#include "table/search.h"

#include "base/limits.h"
#include "simd/math.h"

#include <float.h>
#include <math.h>
#include <string.h>

double search_reach(const struct density *density)
{
    return density->discrete ? LIMIT_COUNT - 1 : DBL_MAX;
}

/* The power law through two points further from zero. */
static bool extrapolate_to_zero(const struct search *search, double x, double *log_density)
{
    const struct density *density = search->density;
    double at[2] = {copysign(NEAR_ZERO, x), copysign(64 * NEAR_ZERO, x)};
    double logs[2];
    if (fabs(at[1]) > (x < 0 ? -search->lower : search->upper))
        return true;
    if (!density->log_density(density->context, 2, at, logs, search->error))
        return false;
    if (isfinite(logs[0]) && isfinite(logs[1]))
        *log_density = logs[0] + (logs[1] - logs[0]) / 6 * math_log2(x / at[0]);
    return true;
}

bool search_evaluate(const struct search *search, size_t n, const double *x, double *out)
{
    const struct density *density = search->density;
    if (!density->log_density(density->context, n, x, out, search->error))
        return false;
    for (size_t i = 0; i < n; i++) {
        bool overflows = out[i] == INFINITY && x[i] != 0 && fabs(x[i]) < NEAR_ZERO;
        if (overflows && !extrapolate_to_zero(search, x[i], &out[i]))
            return false;
    }
    return true;
}

static uint64_t bits_of_size(double x)
{
    double size = fabs(x);
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    return bits;
}

static double size_of_bits(uint64_t bits)
{
    double size;
    memcpy(&size, &bits, sizeof size);
    return size;
}

double search_step(const struct search *search, double x)
{
    if (search->density->discrete)
        return 1;
    uint64_t bits = bits_of_size(x) - (fabs(x) == DBL_MAX);
    return size_of_bits(bits + 1) - size_of_bits(bits);
}

double search_inside(const struct search *search, double low, double high, double x)
{
    if (search->density->discrete)
        return fmin(fmax(floor(x), low), high);
    if (x <= low)
        return nextafter(low, high);
    return x >= high ? nextafter(high, low) : x;
}

void search_spread(const struct search *search, double low, double high, bool evenly,
                   double x[SERIES_TERMS])
{
    enum { LAST = SERIES_TERMS - 1 };
    double least = search->density->discrete ? 1 : 0;
    double from = fmax(fabs(low), least);
    double to = fmax(fabs(high), least);
    bool wide = fmax(from, to) > 4 * fmin(from, to) && cell_steps(search, low, high) > 64;

    /* A double's bits, read as an integer, are close to linear in its log. */
    double bit_span = (double)bits_of_size(to) - (double)bits_of_size(from);
    for (int i = 1; i < LAST; i++) {
        double share = (double)i / LAST;
        if (wide && !evenly) {
            uint64_t bits = bits_of_size(from) + (uint64_t)(int64_t)(share * bit_span);
            x[i] = copysign(size_of_bits(bits), low + high);
        } else {
            x[i] = low + share * (high - low);
        }
        if (search->density->discrete)
            x[i] = round(x[i]);
    }
    x[0] = low;
    x[LAST] = high;
}

static double log_on_scale(const struct search *search, double log_density, int exponent)
{
    return (log_density - search->scale_log) + (exponent - search->scale_exponent) * LOG_TWO;
}

double search_mass(const struct search *search, double log_density, double width)
{
    int exponent;
    double fraction = frexp(width, &exponent);
    return fraction * math_exp(log_on_scale(search, log_density, exponent));
}

/* Moves the scale to the heaviest cell, unless it is close already. Tells whether it did. */
static bool rescale(struct search *search)
{
    const struct cell *heaviest = &search->cells.items[0];
    for (size_t i = 1; i < search->cells.count; i++) {
        const struct cell *cell = &search->cells.items[i];
        double wider = (cell->width_exponent - heaviest->width_exponent) * LOG_TWO;
        if (cell->log_peak - heaviest->log_peak + wider > 0)
            heaviest = cell;
    }
    if (heaviest->log_peak == -INFINITY ||
        fabs(log_on_scale(search, heaviest->log_peak, heaviest->width_exponent)) < 16)
        return false;
    search->scale_log = heaviest->log_peak;
    search->scale_exponent = heaviest->width_exponent;
    return true;
}

double search_log_total(const struct search *search)
{
    return search->scale_log + (math_log(search->total) + search->scale_exponent * LOG_TWO);
}

void search_weigh(struct search *search)
{
    bool rescaled = rescale(search);
    search->total = 0;
    for (size_t i = 0; i < search->cells.count; i++) {
        struct cell *cell = &search->cells.items[i];
        if (rescaled || isnan(cell->unit)) {
            double log_unit = log_on_scale(search, cell->log_peak, cell->width_exponent);
            cell->unit = log_unit < -700 ? 0 : cell->width_fraction * math_exp(log_unit);
        }
        search->total += cell_mass(cell);
    }
    search->log_total = search_log_total(search);
}

double search_edge(const struct search *search, int side, double share)
{
    size_t count = search->cells.count;
    const struct cell *cell = search->cells.items;
    double beyond = 0;
    for (size_t i = 0; i < count && beyond <= share * search->total; i++) {
        cell = &search->cells.items[side < 0 ? i : count - 1 - i];
        beyond += cell_mass(cell);
    }
    return side < 0 ? cell->low : cell->high;
}

const struct cell *search_first_cut(const struct search *search)
{
    for (size_t i = 0; i < search->cells.count; i++)
        if (!isnan(search->cells.items[i].cut))
            return &search->cells.items[i];
    return NULL;
}
