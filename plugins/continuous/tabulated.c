/* A density that joins the points (x, y) by straight lines, scaled to have an area of 1. */
#include <variate/plugin.h>

enum { X, Y };

static const struct variate_parameter parameters[] = {
    {.name = "x",
     .help = "the places, rising or falling; repeat one for a jump",
     .type = VARIATE_VECTOR,
     .flags = VARIATE_BOUNDS},
    {.name = "y",
     .help = "the density at each place, in any unit",
     .type = VARIATE_VECTOR,
     .range = VARIATE_FROM(0)},
};

/* The points as they are met coming from one end. From the upper end x is negated, so that it
 * still rises, and each tail is summed from its own end. */
struct curve {
    size_t count;
    double *x;
    double *height; /* the density times the span of x */
    double *mass;   /* before each point */
};

struct table {
    struct curve curves[2]; /* by tail */
    const struct variate_alias *triangles;
};

static double sign_of(enum variate_tail tail)
{
    return tail == VARIATE_LOWER ? 1 : -1;
}

static double span_of(const struct curve *curve)
{
    return curve->x[curve->count - 1] - curve->x[0];
}

static bool allocate_curve(const struct variate_tile *tile, struct curve *curve)
{
    size_t count = tile->shapes[X].rows;
    double *room = tile->host->allocate(tile, 3 * count, sizeof *room);
    if (room)
        *curve = (struct curve){count, room, room + count, room + 2 * count};
    return room != NULL;
}

/* Returns what is wrong with the points, or NULL. */
static const char *normalise(struct curve *curve)
{
    double span = span_of(curve);
    double highest = 0;
    for (size_t j = 0; j < curve->count; j++) {
        if (j > 0 && curve->x[j] < curve->x[j - 1])
            return "x must be in order; sort the points";
        highest = curve->height[j] > highest ? curve->height[j] : highest;
    }
    if (span == INFINITY)
        return "the span of x is too large for a double";
    curve->mass[0] = 0;
    for (size_t j = 0; j < curve->count; j++)
        curve->height[j] /= highest;
    for (size_t j = 1; j < curve->count; j++) {
        double width = (curve->x[j] - curve->x[j - 1]) / span;
        curve->mass[j] =
            curve->mass[j - 1] + 0.5 * width * (curve->height[j - 1] + curve->height[j]);
    }
    double area = curve->mass[curve->count - 1];
    if (!(1 / area < INFINITY))
        return "there is no area under the points";
    for (size_t j = 0; j < curve->count; j++) {
        curve->height[j] /= area;
        curve->mass[j] /= area;
    }
    return NULL;
}

static bool is_backwards(const struct variate_tile *tile, size_t lane, double sign)
{
    return sign * variate_element(tile, X, 0, lane) >
           sign * variate_element(tile, X, tile->shapes[X].rows - 1, lane);
}

static bool trace(const struct variate_tile *tile, size_t lane, enum variate_tail tail,
                  struct curve *curve)
{
    size_t last = curve->count - 1;
    double sign = sign_of(tail);
    bool backwards = is_backwards(tile, lane, sign);
    for (size_t j = 0; j <= last; j++) {
        curve->x[j] = sign * variate_element(tile, X, backwards ? last - j : j, lane);
        curve->height[j] = variate_element(tile, Y, backwards ? last - j : j, lane);
    }
    const char *fault = normalise(curve);
    if (fault)
        tile->host->refuse(tile, lane, fault);
    return !fault;
}

/* Each segment is two triangles, one under each of its points. Triangle t peaks at point
 * (t + 1) / 2. */
static const struct variate_alias *tabulate_triangles(const struct variate_tile *tile,
                                                      const struct curve *curve)
{
    size_t count = 2 * (curve->count - 1);
    double *areas = tile->host->allocate(tile, count, sizeof *areas);
    if (!areas)
        return NULL;
    for (size_t t = 0; t < count; t++)
        areas[t] =
            (curve->x[t / 2 + 1] - curve->x[t / 2]) / span_of(curve) * curve->height[(t + 1) / 2];
    return tile->host->alias_new(tile, count, areas, 0);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->shapes[X].rows != tile->shapes[Y].rows || tile->shapes[X].rows < 2) {
        tile->host->refuse(tile, 0, "x and y must have the same length, of at least 2");
        return;
    }
    struct table *table = tile->constant ? tile->host->allocate(tile, 1, sizeof *table) : NULL;
    if (!table)
        return;
    for (enum variate_tail tail = VARIATE_LOWER; tail <= VARIATE_UPPER; tail++)
        if (!allocate_curve(tile, &table->curves[tail]) ||
            !trace(tile, 0, tail, &table->curves[tail]))
            return;
    table->triangles = tabulate_triangles(tile, &table->curves[VARIATE_LOWER]);
    instance->state = table;
    instance->point_count = table->curves[VARIATE_LOWER].count;
    instance->points = table->curves[VARIATE_LOWER].x;
}

/* out = f(curve, in), on the curve from `setup`, or else on one traced for each lane. */
static void each_lane(const struct variate_tile *tile, enum variate_tail tail,
                      double (*f)(const struct curve *, double), const double *in, double *out)
{
    const struct table *table = tile->state;
    struct curve curve = {0};
    bool sound = table || allocate_curve(tile, &curve);
    for (size_t i = 0; i < tile->n; i++) {
        sound = sound && (table || trace(tile, i, tail, &curve));
        out[i] = sound ? f(table ? &table->curves[tail] : &curve, in[i]) : 0;
    }
}

/* The last segment whose first value is below the key, or else the first segment. */
static size_t find_segment(size_t count, const double *values, double key)
{
    size_t first = 0;
    for (size_t left = count - 1; left > 1; left -= left / 2)
        first += values[first + left / 2] < key ? left / 2 : 0;
    return first;
}

static double height_in(const struct curve *curve, size_t j, double x)
{
    if (x == curve->x[j + 1])
        return curve->height[j + 1];
    double width = curve->x[j + 1] - curve->x[j];
    return (curve->x[j + 1] - x) / width * curve->height[j] +
           (x - curve->x[j]) / width * curve->height[j + 1];
}

static double height_at(const struct curve *curve, double x)
{
    return height_in(curve, find_segment(curve->count, curve->x, x), x);
}

static double mass_before(const struct curve *curve, double x)
{
    size_t j = find_segment(curve->count, curve->x, x);
    double width = (x - curve->x[j]) / span_of(curve);
    return curve->mass[j] + 0.5 * width * (curve->height[j] + height_in(curve, j, x));
}

/* The root of the segment's quadratic, in the form that does not cancel. */
static double place_of(const struct curve *curve, double p)
{
    size_t j = find_segment(curve->count, curve->mass, p);
    double u = (p - curve->mass[j]) / (curve->mass[j + 1] - curve->mass[j]);
    double start = curve->height[j] / (curve->height[j] + curve->height[j + 1]);
    double end = 1 - start;
    double fraction = u / (start + sqrt((1 - u) * start * start + u * end * end));
    return curve->x[j] + fraction * (curve->x[j + 1] - curve->x[j]);
}

static void bounds(const struct variate_tile *tile, double *lower, double *upper)
{
    for (size_t i = 0; i < tile->n; i++) {
        double first = variate_element(tile, X, 0, i);
        double last = variate_element(tile, X, tile->shapes[X].rows - 1, i);
        lower[i] = first < last ? first : last;
        upper[i] = first < last ? last : first;
    }
}

static void draw(const struct variate_tile *tile, double *x)
{
    const struct table *table = tile->state;
    double u[VARIATE_TILE];
    tile->host->uniform(tile, tile->n, u);
    if (!table) {
        each_lane(tile, VARIATE_LOWER, place_of, u, x);
        return;
    }
    const double *places = table->curves[VARIATE_LOWER].x;
    tile->host->alias_draw(tile, table->triangles, tile->n, x);
    for (size_t i = 0; i < tile->n; i++)
        u[i] = sqrt(u[i]);
    for (size_t i = 0; i < tile->n; i++) {
        size_t t = (size_t)(int64_t)x[i];
        double foot = places[((t ^ 1) + 1) / 2];
        x[i] = foot + u[i] * (places[(t + 1) / 2] - foot);
    }
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    double lower[VARIATE_TILE];
    double span[VARIATE_TILE];
    bounds(tile, lower, span);
    for (size_t i = 0; i < tile->n; i++)
        span[i] -= lower[i];
    each_lane(tile, VARIATE_LOWER, height_at, x, out);
    tile->host->log_ratio(tile->n, out, span, out);
}

/* Of minus the log of the area under the points. */
static void pull_area(const struct variate_tile *tile, size_t i, double *const *by_parameter)
{
    size_t last = tile->shapes[X].rows - 1;
    double twice_area = 0;
    for (size_t j = 0; j < last; j++)
        twice_area += (variate_element(tile, X, j + 1, i) - variate_element(tile, X, j, i)) *
                      (variate_element(tile, Y, j + 1, i) + variate_element(tile, Y, j, i));
    for (size_t j = 0; j < last; j++) {
        size_t here = j * tile->n + i;
        double width = variate_element(tile, X, j + 1, i) - variate_element(tile, X, j, i);
        double heights = variate_element(tile, Y, j + 1, i) + variate_element(tile, Y, j, i);
        if (by_parameter[X]) {
            by_parameter[X][here] += heights / twice_area;
            by_parameter[X][here + tile->n] -= heights / twice_area;
        }
        if (by_parameter[Y]) {
            by_parameter[Y][here] -= width / twice_area;
            by_parameter[Y][here + tile->n] -= width / twice_area;
        }
    }
}

static void gradient(const struct variate_tile *tile, const double *x, double *by_x,
                     double *const *by_parameter)
{
    const struct table *table = tile->state;
    struct curve own = {0};
    if (!table && !allocate_curve(tile, &own))
        return;
    const struct curve *curve = table ? &table->curves[VARIATE_LOWER] : &own;
    for (size_t i = 0; i < tile->n && (table || trace(tile, i, VARIATE_LOWER, &own)); i++) {
        size_t j = find_segment(curve->count, curve->x, x[i]);
        j = is_backwards(tile, i, 1) ? curve->count - 2 - j : j;
        double width = variate_element(tile, X, j + 1, i) - variate_element(tile, X, j, i);
        double shares[2] = {(variate_element(tile, X, j + 1, i) - x[i]) / width,
                            (x[i] - variate_element(tile, X, j, i)) / width};
        double heights[2] = {variate_element(tile, Y, j, i), variate_element(tile, Y, j + 1, i)};
        double height = shares[0] * heights[0] + shares[1] * heights[1];
        double slope = (heights[1] - heights[0]) / height / width;
        if (by_x)
            by_x[i] = slope;
        for (size_t end = 0; by_parameter[X] && end < 2; end++)
            by_parameter[X][(j + end) * tile->n + i] = -slope * shares[end];
        for (size_t end = 0; by_parameter[Y] && end < 2; end++)
            by_parameter[Y][(j + end) * tile->n + i] = shares[end] / height;
        if (!table)
            pull_area(tile, i, by_parameter);
    }
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = sign_of(tail) * x[i];
    each_lane(tile, tail, mass_before, out, out);
    tile->host->log(tile->n, out, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    each_lane(tile, tail, place_of, p, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] *= sign_of(tail);
}

VARIATE_PLUGIN(.name = "tabulated", .help = "a density given as a table of points",
               .flags = VARIATE_NORMALISED, VARIATE_PARAMETERS(parameters), .setup = setup,
               .bounds = bounds, .draw = draw, .log_density = log_density, .log_tail = log_tail,
               .quantile = quantile, .gradient = gradient)
