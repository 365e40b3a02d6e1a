/* A histogram: a bin is picked in proportion to its count, and the value is uniform within it. */
#include <variate/plugin.h>

enum { EDGES, COUNTS };

static const struct variate_parameter parameters[] = {
    {.name = "edges",
     .help = "of the bins, rising; one more than the counts",
     .type = VARIATE_VECTOR,
     .flags = VARIATE_BOUNDS},
    {.name = "counts",
     .help = "how much is in each bin, in any unit; not its height",
     .type = VARIATE_VECTOR,
     .range = VARIATE_FROM(0)},
};

struct bins {
    size_t count;
    double *edges, *chances;
    double *tails[2]; /* at each edge, each summed from its own end */
    double total;     /* of the counts */
    const struct variate_alias *alias;
};

static bool allocate_bins(const struct variate_tile *tile, struct bins *bins)
{
    size_t size = tile->shapes[EDGES].rows;
    double *room = tile->host->allocate(tile, 4 * size, sizeof *room);
    if (room)
        *bins =
            (struct bins){size - 1, room, room + size, .tails = {room + 2 * size, room + 3 * size}};
    return room != NULL;
}

/* Returns what is wrong with the lane's bins, or NULL. */
static const char *read_bins(const struct variate_tile *tile, size_t lane, struct bins *bins)
{
    bins->edges[0] = variate_element(tile, EDGES, 0, lane);
    bins->total = 0;
    for (size_t j = 0; j < bins->count; j++) {
        bins->edges[j + 1] = variate_element(tile, EDGES, j + 1, lane);
        bins->total += variate_element(tile, COUNTS, j, lane);
        if (bins->edges[j + 1] <= bins->edges[j])
            return "each edge must be above the one before it";
    }
    if (bins->edges[bins->count] - bins->edges[0] == INFINITY)
        return "the span of the edges is too large for a double";
    if (bins->total == 0 || bins->total == INFINITY)
        return "the sum of the counts must be above 0, and finite";
    double *below = bins->tails[VARIATE_LOWER];
    double *above = bins->tails[VARIATE_UPPER];
    below[0] = above[bins->count] = 0;
    for (size_t j = 0; j < bins->count; j++) {
        bins->chances[j] = variate_element(tile, COUNTS, j, lane) / bins->total;
        below[j + 1] = below[j] + bins->chances[j];
    }
    for (size_t j = bins->count; j > 0; j--)
        above[j - 1] = above[j] + bins->chances[j - 1];
    return NULL;
}

/* Those from `setup`, or else the lane's own, in `room`, which starts as zeros. NULL on failure. */
static const struct bins *bins_of(const struct variate_tile *tile, size_t lane, struct bins *room)
{
    if (tile->state)
        return tile->state;
    if (!room->edges && !allocate_bins(tile, room))
        return NULL;
    const char *fault = read_bins(tile, lane, room);
    if (fault)
        tile->host->refuse(tile, lane, fault);
    return fault ? NULL : room;
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->shapes[EDGES].rows != tile->shapes[COUNTS].rows + 1) {
        tile->host->refuse(tile, 0, "there must be one more edge than there are counts");
        return;
    }
    struct bins *bins = tile->constant ? tile->host->allocate(tile, 1, sizeof *bins) : NULL;
    if (!bins || !allocate_bins(tile, bins) || !bins_of(tile, 0, bins))
        return;
    bins->alias = tile->host->alias_new(tile, bins->count, bins->chances, 0);
    instance->state = bins;
    instance->point_count = bins->count + 1;
    instance->points = bins->edges;
}

static void bounds(const struct variate_tile *tile, double *lower, double *upper)
{
    for (size_t i = 0; i < tile->n; i++) {
        lower[i] = variate_element(tile, EDGES, 0, i);
        upper[i] = variate_element(tile, EDGES, tile->shapes[COUNTS].rows, i);
    }
}

/* The last bin at whose start sign * values is below the key, or else the first. */
static size_t find_bin(const struct bins *bins, const double *values, double sign, double key)
{
    size_t first = 0;
    for (size_t left = bins->count; left > 1; left -= left / 2)
        first += sign * values[first + left / 2] < key ? left / 2 : 0;
    return first;
}

/* An edge belongs to the bin above it. */
static size_t bin_at(const struct bins *bins, double x)
{
    size_t j = find_bin(bins, bins->edges, 1, x);
    return j + (x == bins->edges[j + 1] && j + 1 < bins->count);
}

static double width_of(const struct bins *bins, size_t j)
{
    return bins->edges[j + 1] - bins->edges[j];
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    struct bins room = {0};
    double widths[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        const struct bins *bins = bins_of(tile, i, &room);
        if (!bins)
            return;
        size_t j = bin_at(bins, x[i]);
        out[i] = bins->chances[j];
        widths[i] = width_of(bins, j);
    }
    tile->host->log_ratio(tile->n, out, widths, out);
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    struct bins room = {0};
    for (size_t i = 0; i < tile->n; i++) {
        const struct bins *bins = bins_of(tile, i, &room);
        if (!bins)
            return;
        size_t j = bin_at(bins, x[i]);
        size_t near = j + (tail == VARIATE_UPPER);
        double share = fabs(x[i] - bins->edges[near]) / width_of(bins, j);
        out[i] = bins->tails[tail][near] + share * bins->chances[j];
    }
    tile->host->log(tile->n, out, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    struct bins room = {0};
    double sign = tail == VARIATE_LOWER ? 1 : -1;
    for (size_t i = 0; i < tile->n; i++) {
        const struct bins *bins = bins_of(tile, i, &room);
        if (!bins)
            return;
        /* Rounding may leave the whole mass short of p. */
        double whole = bins->tails[tail][tail == VARIATE_LOWER ? bins->count : 0];
        double wanted = p[i] * whole;
        size_t j = find_bin(bins, bins->tails[tail], sign, sign * wanted);
        size_t near = j + (tail == VARIATE_UPPER);
        double share = (wanted - bins->tails[tail][near]) / bins->chances[j];
        x[i] = share < 1 ? bins->edges[near] + sign * share * width_of(bins, j)
                         : bins->edges[2 * j + 1 - near];
    }
}

static void draw(const struct variate_tile *tile, double *x)
{
    const struct bins *bins = tile->state;
    double u[VARIATE_TILE];
    tile->host->uniform(tile, tile->n, u);
    if (!bins) {
        quantile(tile, VARIATE_LOWER, u, x);
        return;
    }
    tile->host->alias_draw(tile, bins->alias, tile->n, x);
    for (size_t i = 0; i < tile->n; i++) {
        size_t j = (size_t)(int64_t)x[i];
        x[i] = bins->edges[j] + u[i] * width_of(bins, j);
    }
}

/* Of log(count / (total width)), which is level in x. */
static void gradient(const struct variate_tile *tile, const double *x, double *by_x,
                     double *const *by_parameter)
{
    (void)by_x;
    struct bins room = {0};
    for (size_t i = 0; i < tile->n; i++) {
        const struct bins *bins = bins_of(tile, i, &room);
        if (!bins)
            return;
        size_t j = bin_at(bins, x[i]);
        for (size_t side = 0; by_parameter[EDGES] && side < 2; side++)
            by_parameter[EDGES][(j + side) * tile->n + i] = (side ? -1 : 1) / width_of(bins, j);
        for (size_t k = 0; by_parameter[COUNTS] && k < bins->count; k++)
            by_parameter[COUNTS][k * tile->n + i] =
                ((k == j ? 1 / bins->chances[j] : 0) - 1) / bins->total;
    }
}

VARIATE_PLUGIN(.name = "binned", .help = "a density given as a histogram",
               .flags = VARIATE_NORMALISED, VARIATE_PARAMETERS(parameters), .setup = setup,
               .bounds = bounds, .draw = draw, .log_density = log_density, .log_tail = log_tail,
               .quantile = quantile, .gradient = gradient)
