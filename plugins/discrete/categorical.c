/* P(k) = weights[k] / sum(weights), for k from 1. */
#include <variate/plugin.h>

enum { WEIGHTS, GREATEST, TOTAL };
enum {
    LOG_WEIGHTS,
    LOG_GREATEST,
    LOG_TOTAL
}; /* in logs, the total is a multiple of the greatest */

static const struct variate_parameter parameters[] = {
    {.name = "weights",
     .help = "one for each item; they need not sum to 1",
     .type = VARIATE_VECTOR,
     .flags = VARIATE_LOG,
     .range = VARIATE_FROM(0)},
};

/* For constant weights. */
struct tables {
    const struct variate_alias *alias;
    const double *sums[2];
};

static size_t item_count(const struct variate_tile *tile)
{
    return tile->shapes[WEIGHTS].rows;
}

/* As a part of the greatest, so that no sum overflows or underflows. */
static double weight(const struct variate_tile *tile, size_t item, size_t i)
{
    return variate_element(tile, WEIGHTS, item, i) / tile->columns[GREATEST][i];
}

/* Of the weights or of their logs; `none` stands for a weight of zero. Clears the total. */
static void find_greatest(const struct variate_tile *tile, double none, double *greatest,
                          double *total)
{
    for (size_t i = 0; i < tile->n; i++) {
        greatest[i] = none;
        total[i] = 0;
    }
    for (size_t j = 0; j < item_count(tile); j++)
        for (size_t i = 0; i < tile->n; i++) {
            double given = variate_element(tile, WEIGHTS, j, i);
            greatest[i] = given > greatest[i] ? given : greatest[i];
        }
    VARIATE_REQUIRE(tile, i, greatest[i] > none, "the weights must not all be zero");
}

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    double *total = derived[TOTAL];
    find_greatest(tile, 0, derived[GREATEST], total);
    for (size_t j = 0; j < item_count(tile); j++)
        for (size_t i = 0; i < tile->n; i++)
            total[i] += weight(tile, j, i);
}

/* Row m, of n lanes, holds the weight of the first m items, or for the upper tail the last m. */
static const double *running_sums(const struct variate_tile *tile, enum variate_tail tail)
{
    const struct tables *tables = tile->state;
    if (tables)
        return tables->sums[tail];
    size_t n = tile->n;
    size_t count = item_count(tile);
    double *sums = tile->host->allocate(tile, (count + 1) * n, sizeof *sums);
    if (!sums)
        return NULL;
    for (size_t i = 0; i < n; i++)
        sums[i] = 0;
    for (size_t m = 0; m < count; m++) {
        size_t item = tail == VARIATE_LOWER ? m : count - 1 - m;
        for (size_t i = 0; i < n; i++)
            sums[(m + 1) * n + i] = sums[m * n + i] + weight(tile, item, i);
    }
    return sums;
}

static double sum_at(const struct variate_tile *tile, const double *sums, size_t m, size_t i)
{
    return tile->state ? sums[m] : sums[m * tile->n + i];
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    instance->upper = (double)item_count(tile);
    struct tables *tables = tile->constant ? tile->host->allocate(tile, 1, sizeof *tables) : NULL;
    if (!tables)
        return;
    tables->alias = tile->host->alias_new(tile, item_count(tile), tile->columns[WEIGHTS], 1);
    tables->sums[VARIATE_LOWER] = running_sums(tile, VARIATE_LOWER);
    tables->sums[VARIATE_UPPER] = running_sums(tile, VARIATE_UPPER);
    instance->state = tables;
}

/* The first item whose running sum reaches a share of the total, which is never one of weight 0. */
static void draw(const struct variate_tile *tile, double *x)
{
    const struct tables *tables = tile->state;
    if (tables) {
        tile->host->alias_draw(tile, tables->alias, tile->n, x);
        return;
    }
    double share[VARIATE_TILE];
    double sum[VARIATE_TILE];
    tile->host->uniform(tile, tile->n, share);
    for (size_t i = 0; i < tile->n; i++) {
        share[i] *= tile->columns[TOTAL][i];
        sum[i] = 0;
        x[i] = 1;
    }
    for (size_t j = 0; j + 1 < item_count(tile); j++)
        for (size_t i = 0; i < tile->n; i++) {
            sum[i] += weight(tile, j, i);
            x[i] += sum[i] < share[i] ? 1 : 0;
        }
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = weight(tile, (size_t)x[i] - 1, i) / tile->columns[TOTAL][i];
    tile->host->log(tile->n, out, out);
}

static double log_weight(const struct variate_tile *tile, size_t item, size_t i)
{
    return variate_element(tile, LOG_WEIGHTS, item, i) - tile->columns[LOG_GREATEST][i];
}

static void prepare_in_logs(const struct variate_tile *tile, double *const *derived)
{
    double *total = derived[LOG_TOTAL];
    double terms[VARIATE_TILE] = {0};
    find_greatest(tile, -INFINITY, derived[LOG_GREATEST], total);
    for (size_t j = 0; j < item_count(tile); j++) {
        for (size_t i = 0; i < tile->n; i++)
            terms[i] = log_weight(tile, j, i);
        tile->host->exp(tile->n, terms, terms);
        for (size_t i = 0; i < tile->n; i++)
            total[i] += terms[i];
    }
    tile->host->log(tile->n, total, total);
}

static void log_density_in_logs(const struct variate_tile *tile, const double *x, double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = log_weight(tile, (size_t)x[i] - 1, i) - tile->columns[LOG_TOTAL][i];
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    size_t count = item_count(tile);
    const double *sums = running_sums(tile, tail);
    if (!sums)
        return;
    for (size_t i = 0; i < tile->n; i++) {
        size_t items = tail == VARIATE_LOWER ? (size_t)x[i] : count - (size_t)x[i];
        out[i] = sum_at(tile, sums, items, i) / sum_at(tile, sums, count, i);
    }
    tile->host->log(tile->n, out, out);
}

/* Bisects for the most items, from that end, that fall short of the share p. */
static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    size_t count = item_count(tile);
    const double *sums = running_sums(tile, tail);
    if (!sums)
        return;
    size_t passed[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        passed[i] = 0;
        x[i] = p[i] * sum_at(tile, sums, count, i);
    }
    for (size_t span = count; span > 1; span -= span / 2)
        for (size_t i = 0; i < tile->n; i++) {
            double sum = sum_at(tile, sums, passed[i] + span / 2, i);
            passed[i] += span / 2 * (tail == VARIATE_LOWER ? sum < x[i] : sum <= x[i]);
        }
    for (size_t i = 0; i < tile->n; i++)
        x[i] = (double)(tail == VARIATE_LOWER ? passed[i] + 1 : count - passed[i]);
}

VARIATE_PLUGIN(.name = "categorical",
               .help = "one of the items 1 to K, in proportion to their weights",
               .flags = VARIATE_NORMALISED, VARIATE_PARAMETERS(parameters),
               .constraint = VARIATE_INTEGER, .support = VARIATE_FROM(1), .prepare = {2, prepare},
               .setup = setup, .draw = draw, .log_density = log_density, .log_tail = log_tail,
               .quantile = quantile, .prepare_in_logs = {2, prepare_in_logs},
               .log_density_in_logs = log_density_in_logs,
               .formula = "(log(weights) - log(sum(weights)))[x]")
