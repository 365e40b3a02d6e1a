/* A density that rises in a line from lower to left, is level up to right, and falls in a line from
 * there to upper. */
#include "interval.h"

enum { LOWER, LEFT, RIGHT, UPPER, AREA };

static const struct variate_parameter parameters[] = {
    {.name = "lower", .help = "the least value", .flags = VARIATE_BOUNDS | VARIATE_SPREAD},
    {.name = "left", .help = "where the level top begins"},
    {.name = "right", .help = "where it ends"},
    {.name = "upper", .help = "the greatest value", .flags = VARIATE_BOUNDS | VARIATE_SPREAD},
};

/* AREA is that of the trapezoid of height 1. */
static void prepare(const struct variate_tile *tile, double *const *derived)
{
    const double *left = tile->columns[LEFT];
    const double *right = tile->columns[RIGHT];
    double *area = derived[AREA];
    measure_width(tile, tile->columns[LOWER], tile->columns[UPPER], area);
    VARIATE_REQUIRE(tile, i,
                    (tile->columns[LOWER][i] <= left[i]) & (left[i] <= right[i]) &
                        (right[i] <= tile->columns[UPPER][i]),
                    "the corners must be in order: lower, left, right, upper");
    for (size_t i = 0; i < tile->n; i++)
        area[i] = 0.5 * area[i] + 0.5 * (right[i] - left[i]);
}

static void bounds(const struct variate_tile *tile, double *lower, double *upper)
{
    copy_ends(tile, tile->columns[LOWER], tile->columns[UPPER], lower, upper);
}

/* The corners as they are met coming from one end. From the upper end x is negated. */
struct corners {
    double start, top, edge, end;
};

static struct corners corners_of(const struct variate_tile *tile, size_t i, enum variate_tail tail)
{
    const double *const *at = tile->columns;
    if (tail == VARIATE_LOWER)
        return (struct corners){at[LOWER][i], at[LEFT][i], at[RIGHT][i], at[UPPER][i]};
    return (struct corners){-at[UPPER][i], -at[RIGHT][i], -at[LEFT][i], -at[LOWER][i]};
}

static double height(struct corners c, double x)
{
    double rising = (x - c.start) / divisor(c.top - c.start);
    double falling = (c.end - x) / divisor(c.end - c.edge);
    return x < c.top ? rising : x > c.edge ? falling : 1;
}

static double area_before(struct corners c, double x)
{
    if (x < c.top)
        return 0.5 * (x - c.start) * height(c, x);
    double level = (x < c.edge ? x : c.edge) - c.top;
    return 0.5 * (c.top - c.start) + level +
           (x > c.edge ? 0.5 * (x - c.edge) * (1 + height(c, x)) : 0);
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = height(corners_of(tile, i, VARIATE_LOWER), x[i]);
    tile->host->log_ratio(tile->n, out, tile->columns[AREA], out);
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = area_before(corners_of(tile, i, tail), tail == VARIATE_LOWER ? x[i] : -x[i]);
    tile->host->log_ratio(tile->n, out, tile->columns[AREA], out);
}

/* The falling side is measured from the edge, in a form that keeps the digits of a small p. */
static double place_of(struct corners c, double area, double p)
{
    double rise = c.top - c.start;
    double past_top = p * area - 0.5 * rise;
    double past_edge = past_top - (c.edge - c.top);
    double share =
        (past_top < 0 ? p : 1 - p) * (area / divisor(past_top < 0 ? rise : c.end - c.edge));
    double level = sqrt(2 * share);
    double x = past_top < 0     ? c.start + rise * level
               : past_edge <= 0 ? c.top + past_top
                                : c.edge + past_edge / (0.5 + 0.5 * level);
    return x < c.end ? x : c.end;
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *restrict x)
{
    for (size_t i = 0; i < tile->n; i++)
        x[i] = (tail == VARIATE_LOWER ? 1 : -1) *
               place_of(corners_of(tile, i, tail), tile->columns[AREA][i], p[i]);
}

static void draw(const struct variate_tile *tile, double *x)
{
    double u[VARIATE_TILE];
    tile->host->uniform(tile, tile->n, u);
    quantile(tile, VARIATE_LOWER, u, x);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->constant)
        instance->mode = tile->columns[LEFT][0];
}

VARIATE_PLUGIN(.name = "trapezoid", .help = "a level range with sloping sides",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_SURE_DRAW,
               VARIATE_PARAMETERS(parameters), .prepare = {1, prepare}, .setup = setup,
               .bounds = bounds, .draw = draw, .log_density = log_density, .log_tail = log_tail,
               .quantile = quantile,
               .formula = "log(2) - log(upper - lower + right - left) + "
                          "if(x < left, log(x - lower) - log(left - lower), "
                          "if(x > right, log(upper - x) - log(upper - right), 0))",
               .lower_formula = "lower", .upper_formula = "upper")
