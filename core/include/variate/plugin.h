/* Variate's plugin interface. This header is its specification, and all that a plugin needs.
 *
 * A plugin is one C or C++ file that adds a law, a Metropolis step or a function. Here is a law:
 *
 *     #include <variate/plugin.h>
 *
 *     static const struct variate_parameter parameters[] = {
 *         {.name = "freq", .help = "of the ripple", .range = VARIATE_ABOVE(0)},
 *     };
 *
 *     static double log_density(double x, const double *p)
 *     {
 *         return -x * x / 2 + log(2 + sin(p[0] * x));
 *     }
 *
 *     VARIATE_PLUGIN(.name = "ripple", .help = "a rippled bell", VARIATE_PARAMETERS(parameters),
 *                    .log_density_at = log_density)
 *
 * Build it with:  cc -shared -fPIC $(pkg-config --cflags variate-plugin) ripple.c -o ripple.so -lm
 *
 * The host parses and checks the arguments, and derives what it can from the slots that are there.
 * Slots run on many threads at once, unless the plugin writes to a global or to its state, or one
 * of those points to the heap: the host notices that, and keeps to one thread. A slot that crashes,
 * aborts, throws or exits fails the run.
 * A plugin that takes its random numbers and its transcendental functions from the host gives
 * the same bytes on every machine; one that calls libm's repeats itself on one machine.
 *
 * Structs only ever grow at their ends, and VARIATE_ABI with them, so a plugin keeps working with
 * later hosts. */
#ifndef VARIATE_PLUGIN_H
#define VARIATE_PLUGIN_H

/* The flags of variate-plugin optimise, have each product and sum rounded on its own, and define
 * this name. Without them, the rest of the file that includes this one gets what pragmas can do. */
#ifndef VARIATE_PLUGIN_FLAGS
#ifdef __clang__
#pragma clang fp contract(off)
#ifndef __OPTIMIZE__
#pragma message "this plugin will be slow; build it with $(pkg-config --cflags variate-plugin)"
#endif
#else
#pragma GCC optimize("O3,inline,unroll-loops,no-math-errno,no-trapping-math,fp-contract=off")
#endif
#endif

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef VARIATE_PLUGIN_FLAGS
/* No pragma frees sqrt from setting errno, which would keep its loops from the vector units. */
double(sqrt)(double) __THROW __attribute__((const)); // NOLINT(readability-redundant-declaration)
#endif

enum {
    VARIATE_ABI = 2,
    VARIATE_TILE = 512, /* the most lanes in a tile, so `double work[VARIATE_TILE]` always fits */
    VARIATE_MOST_PARAMETERS = 32,
    VARIATE_MOST_COLUMNS = 48, /* parameters and derived columns together */
};

/* Every value is a double, which holds whole numbers exactly up to here. */
#define VARIATE_LARGEST_COUNT 9007199254740992.0

/* Constants that many densities need, and that ISO C lacks. */
#define VARIATE_PI 3.14159265358979323846
#define VARIATE_LOG_2 0.69314718055994530942
#define VARIATE_LOG_PI 1.14472988584940017414
#define VARIATE_LOG_SQRT_2PI 0.91893853320467274178

/* -- Parameters -------------------------------------------------------------------------------- */

/* A range left as zeros means any finite number. */
struct variate_range {
    double lower, upper;
    bool open_lower, open_upper;
};

/* clang-format off */
#define VARIATE_ABOVE(lower) {(lower), INFINITY, true, true}
#define VARIATE_FROM(lower) {(lower), INFINITY, false, true}
#define VARIATE_FROM_TO(lower, upper) {(lower), (upper), false, false}
#define VARIATE_BETWEEN(lower, upper) {(lower), (upper), true, true}
#define VARIATE_ABOVE_TO(lower, upper) {(lower), (upper), true, false}
/* clang-format on */

enum variate_type {
    VARIATE_REAL,  /* given a vector, the host applies the plugin to each element */
    VARIATE_WHOLE, /* the same, but a whole number no larger than VARIATE_LARGEST_COUNT */
    VARIATE_VECTOR,
    VARIATE_MATRIX,
};

enum variate_parameter_flag {
    VARIATE_NAMED = 1 << 0,      /* cannot be given by position */
    VARIATE_BOUNDS = 1 << 1,     /* `bounds` depends on it; with none so marked, it may on all */
    VARIATE_UNPREPARED = 1 << 2, /* no `prepare` stage reads it, so they run less often */
    /* Of a continuous law with a quantile: it is one point where this is 0, or two so marked are
     * equal; one with `instead_of` overrides the rest. Its draw and quantile must give that point;
     * the host then supplies the tails, and refuses the density. */
    VARIATE_SPREAD = 1 << 3,
    /* No draw lies below all the values of the parameters so marked, or above them all. */
    VARIATE_ENCLOSES = 1 << 4,
    /* `log_density_in_logs` gets its logarithm; with the second too, also that of 1 minus it. Its
     * range must start at 0 or above, and for the second end at 1 or below. */
    VARIATE_LOG = 1 << 5,
    VARIATE_LOG_COMPLEMENT = 1 << 6,
    /* Of a continuous law in which x = location + scale z, and the law of z depends on neither. One
     * that is not marked is 0, or 1. With a location and a `support` from 0, that holds of log x. A
     * matrix marked as the scale is a covariance, and stands for its lower Cholesky factor. Each
     * way of writing the call may have one of each. Chains use them to move a hierarchy in its
     * non-centred form. */
    VARIATE_LOCATION = 1 << 7,
    VARIATE_SCALE = 1 << 8,
    /* With `instead_of`: it belongs to a third way of writing the call, and not to the second. */
    VARIATE_THIRD_WAY = 1 << 9,
    VARIATE_OR_NUMBER = 1 << 10, /* a matrix that may be given as a number, and is then 1 by 1 */
};

/* The host refuses a value, or an element, outside the range: no slot ever sees one. */
struct variate_parameter {
    const char *name;
    const char *help;
    enum variate_type type;
    unsigned flags;
    struct variate_range range;
    bool optional; /* these two are set by VARIATE_DEFAULT */
    double fallback;
    /* Parameters with `instead_of` are a second way to write the call: all of them, by name, in
     * place of all those that they name. The columns of the way not taken are NULL. */
    const char *instead_of;
};

#define VARIATE_DEFAULT(value) .optional = true, .fallback = (value)

/* The usual rows of a table: `loc` and `scale`, and the two rows `mean` and `sd` in their place. */
/* clang-format off */
#define VARIATE_LOC_ROW(text)                                                                      \
    {.name = "loc", .help = (text), .flags = VARIATE_LOCATION | VARIATE_UNPREPARED,                \
     VARIATE_DEFAULT(0)}
#define VARIATE_SCALE_ROW(text)                                                                    \
    {.name = "scale", .help = (text), .flags = VARIATE_SCALE | VARIATE_SPREAD,                     \
     .range = VARIATE_FROM(0), VARIATE_DEFAULT(1)}
#define VARIATE_MEAN_AND_SD_ROWS                                                                   \
    {.name = "mean", .help = "the mean", .flags = VARIATE_LOCATION | VARIATE_UNPREPARED,           \
     .instead_of = "loc"},                                                                         \
    {.name = "sd", .help = "the standard deviation", .flags = VARIATE_SCALE | VARIATE_SPREAD,      \
     .range = VARIATE_FROM(0), .instead_of = "scale"}
/* clang-format on */

/* -- Tiles ------------------------------------------------------------------------------------- */

/* Of a parameter. A number is 1 by 1, and a vector has one column. */
struct variate_shape {
    size_t rows, columns;
    bool varies; /* may differ between lanes */
};

/* What a slot works on: n lanes, each an independent case with parameters of its own.
 *
 * A scalar plugin has one value in each lane. A joint one (VARIATE_JOINT) has `dimension` of them,
 * and element j of lane i is at x[j * n + i]. A slot's arrays never overlap one another. */
struct variate_tile {
    const struct variate_host *host;
    size_t n; /* from 1 to VARIATE_TILE */
    size_t dimension;

    /* The parameters in the order of their table, then the derived columns. A number is always an
     * array of n, constant or not. Read a vector or a matrix with variate_element(). */
    const double *const *columns;
    const struct variate_shape *shapes;

    bool constant;                   /* every lane is known to have the same parameters */
    const void *state;               /* from `setup` */
    struct variate_context *context; /* the host's own */
};

/* Of a vector or matrix parameter, counted from 0 and row by row. */
static inline double variate_element(const struct variate_tile *tile, size_t parameter,
                                     size_t element, size_t lane)
{
    const double *values = tile->columns[parameter];
    return tile->shapes[parameter].varies ? values[element * tile->n + lane] : values[element];
}

/* A parameter's column, or the derived one that stands for it in another way of writing the call.
 */
static inline const double *variate_either(const struct variate_tile *tile, size_t parameter,
                                           size_t derived)
{
    return tile->columns[tile->columns[parameter] ? parameter : derived];
}

/* Refuses the parameters unless `condition`, written in the lane's index `i`, holds in every lane.
 * The first loop is the one that is always run, and it vectorises. */
#define VARIATE_REQUIRE(tile, i, condition, message)                                               \
    do {                                                                                           \
        size_t variate_met = 0;                                                                    \
        for (size_t i = 0; (i) < (tile)->n; (i)++)                                                 \
            variate_met += (condition) ? 1 : 0;                                                    \
        for (size_t i = 0; variate_met < (tile)->n && (i) < (tile)->n; (i)++)                      \
            if (!(condition)) {                                                                    \
                (tile)->host->refuse(tile, i, message);                                            \
                return;                                                                            \
            }                                                                                      \
    } while (0)

/* -- The host's services ----------------------------------------------------------------------- */

enum variate_tail {
    VARIATE_LOWER, /* P(X <= x) */
    VARIATE_UPPER, /* P(X > x) */
};

static inline enum variate_tail variate_other_tail(enum variate_tail tail)
{
    return tail == VARIATE_LOWER ? VARIATE_UPPER : VARIATE_LOWER;
}

/* Another scalar law, named in `uses`, on any number of lanes. Its parameters go in the order of
 * its table, as arrays of n; NULL takes the default, or marks the way of writing it not taken. */
struct variate_call {
    const char *law;
    size_t n;
    const double *parameters[8];
};

/* A density on the whole line, normalised or not, that falls away on both sides of its mode. */
struct variate_peak {
    void (*log_density)(const struct variate_tile *tile, const double *x, double *out);
    double mode;
};

/* Arrays may have any length, and a result may overwrite an operand. */
struct variate_host {
    /* Fails the run, or the call if its arguments are constant, once the slot has returned. The
     * host adds the plugin's name and that lane's parameters. */
    void (*refuse)(const struct variate_tile *tile, size_t lane, const char *message);

    /* Aligned memory that lasts until the slot returns, or from `setup` as long as the state. On
     * NULL, return at once: the host reports the failure. */
    void *(*allocate)(const struct variate_tile *tile, size_t count, size_t size);

    /* Only for `draw`, `attempt` and `step`. Uniforms are never 0 or 1. */
    void (*words)(const struct variate_tile *tile, size_t n, uint64_t *out);
    void (*uniform)(const struct variate_tile *tile, size_t n, double *out);
    void (*normal)(const struct variate_tile *tile, size_t n, double *out);
    void (*exponential)(const struct variate_tile *tile, size_t n, double *out);

    /* In `setup`, builds a table that draws first + j in proportion to weights[j]; NULL as for
     * `allocate`. An item of weight zero is never drawn. */
    const struct variate_alias *(*alias_new)(const struct variate_tile *tile, size_t count,
                                             const double *weights, double first);
    void (*alias_draw)(const struct variate_tile *tile, const struct variate_alias *table, size_t n,
                       double *out);

    /* The slots of another law. */
    void (*draw)(const struct variate_tile *tile, const struct variate_call *call, double *x);
    void (*log_density)(const struct variate_tile *tile, const struct variate_call *call,
                        const double *x, double *out);
    void (*log_tail)(const struct variate_tile *tile, const struct variate_call *call,
                     enum variate_tail tail, const double *x, double *out);
    void (*quantile)(const struct variate_tile *tile, const struct variate_call *call,
                     enum variate_tail tail, const double *p, double *x);

    /* For the `quantile` of a law on the integers: turns the guesses in x into exact quantiles, by
     * a search of the law's mass and tails that is quicker the closer they are. */
    void (*search_quantile)(const struct variate_tile *tile, enum variate_tail tail,
                            const double *p, double *x);

    /* As in <math.h>, at vector speed and with the same bits on every machine. */
    void (*exp)(size_t n, const double *x, double *out);
    void (*expm1)(size_t n, const double *x, double *out);
    void (*log)(size_t n, const double *x, double *out);
    void (*log1p)(size_t n, const double *x, double *out);
    void (*sin)(size_t n, const double *x, double *out);
    void (*cos)(size_t n, const double *x, double *out);
    void (*tan)(size_t n, const double *x, double *out);
    void (*asin)(size_t n, const double *x, double *out);
    void (*acos)(size_t n, const double *x, double *out);
    void (*atan)(size_t n, const double *x, double *out);
    void (*sinh)(size_t n, const double *x, double *out);
    void (*cosh)(size_t n, const double *x, double *out);
    void (*tanh)(size_t n, const double *x, double *out);
    void (*erf)(size_t n, const double *x, double *out);
    void (*erfc)(size_t n, const double *x, double *out);
    void (*lgamma)(size_t n, const double *x, double *out);
    void (*pow)(size_t n, const double *x, const double *y, double *out);
    void (*atan2)(size_t n, const double *y, const double *x, double *out);

    /* The standard normal's log P(Z <= z), and its quantile, in which a p below 0 stands for 1 + p.
     */
    void (*normal_log_cdf)(size_t n, const double *z, double *out);
    void (*normal_quantile)(size_t n, const double *p, double *z);
    /* P(Z > z) over the standard normal density at z, for z >= 0. */
    void (*mills_ratio)(size_t n, const double *z, double *out);

    /* log(x / y) and scale exp(x), right wherever the result is in range, whatever its parts are.
     */
    void (*log_ratio)(size_t n, const double *x, const double *y, double *out);
    void (*scaled_exp)(size_t n, const double *scale, const double *x, double *out);

    /* log(1 - p) from log p, and log B(a, b); neither suffers cancellation. */
    void (*log_complement)(size_t n, const double *log_p, double *out);
    void (*log_beta)(size_t n, const double *a, const double *b, double *out);
    /* log(m^a (1 - m)^b / B(a, b)) at m = a / (a + b): the peak of the density of the log odds. */
    void (*log_beta_peak)(size_t n, const double *a, const double *b, double *out);

    /* The parts of a log mass that stay accurate at huge counts (Loader 2000), for any real x:
     *   stirling_error(x) = log x! - log(sqrt(2 pi x) (x / e)^x), for x > 0;
     *   deviance(x, mean) = x log(x / mean) + mean - x, for x >= 0;
     *   log_poisson(x, mean) = log(mean^x exp(-mean) / x!), for x >= 0. */
    void (*stirling_error)(size_t n, const double *x, double *out);
    void (*deviance)(size_t n, const double *x, const double *mean, double *out);
    void (*log_poisson)(size_t n, const double *x, const double *mean, double *out);

    /* The incomplete gamma and beta functions, as the tails and quantiles of gamma(shape, scale),
     * where a NULL scale is 1, and of beta(a, b). A point of the beta is given as log(x / (1 - x)),
     * which is exact at both ends. */
    void (*gamma_log_tail)(size_t n, enum variate_tail tail, const double *shape,
                           const double *scale, const double *x, double *out);
    void (*gamma_quantile)(size_t n, enum variate_tail tail, const double *shape,
                           const double *scale, const double *p, double *x);
    void (*beta_log_tail)(size_t n, enum variate_tail tail, const double *a, const double *b,
                          const double *log_odds, double *out);
    void (*beta_quantile)(size_t n, enum variate_tail tail, const double *a, const double *b,
                          const double *p, double *log_odds);

    /* Inversion for counts with P(0) = first and P(k) = P(k - 1) (a + b / k) (Panjer 1981): the
     * least k with P(X <= k) >= u, in k steps. NaN where `first` is, and past 200 steps. */
    void (*count_up)(size_t n, const double *u, const double *first, const double *a,
                     const double *b, double *k);

    /* As VARIATE_TABLED, for a law that has one peak only after a change of variable. In `draw`, it
     * fills x from an exact table of that density, which must depend on the parameters alone. It
     * returns false, and the plugin then draws by itself, unless they are constant and n large. */
    bool (*draw_peaked)(const struct variate_tile *tile, const struct variate_peak *peak,
                        double *x);

    /* For `log_density_in_logs`, accurate at any counts, which may be any real numbers from 0:
     *   log_poisson_in_logs(x, log_mean) = log_poisson(x, exp(log_mean));
     *   log_binomial_in_logs(a, b, log_p, log_q) = log(p^a q^b (a + b)! / (a! b!)), if p + q = 1.
     */
    void (*log_poisson_in_logs)(size_t n, const double *x, const double *log_mean, double *out);
    void (*log_binomial_in_logs)(size_t n, const double *a, const double *b, const double *log_p,
                                 const double *log_q, double *out);

    /* The standard exponential's log tails, at a point given as its log, and its quantile. */
    void (*exponential_log_tail)(size_t n, enum variate_tail tail, const double *log_x,
                                 double *out);
    void (*exponential_quantile)(size_t n, enum variate_tail tail, const double *p, double *x);

    /* log(1 + exp(x)), log(1 + x / y) and scale (exp(x) - 1), right wherever the result is in
     * range, whatever its parts are. */
    void (*log1p_exp)(size_t n, const double *x, double *out);
    void (*log1p_ratio)(size_t n, const double *x, const double *y, double *out);
    void (*scaled_expm1)(size_t n, const double *scale, const double *x, double *out);

    /* The derivative of lgamma. */
    void (*digamma)(size_t n, const double *x, double *out);
};

/* One value of an array function: variate_at(host->log, x). */
static inline double variate_at(void (*function)(size_t, const double *, double *), double x)
{
    function(1, &x, &x);
    return x;
}

/* Random numbers one at a time, for a slot that runs a loop of its own. They come from the host in
 * blocks. Keep this on the slot's stack, and begin it anew in each call:
 *
 *     struct variate_random random;
 *     variate_random_begin(&random, tile);
 *     while (variate_uniform(&random) < p) ...
 */
enum { VARIATE_RANDOM_BLOCK = 256 };

struct variate_random_block {
    double values[VARIATE_RANDOM_BLOCK];
    size_t used;
};

struct variate_random {
    const struct variate_tile *tile;
    struct variate_random_block uniforms, normals, exponentials;
};

static inline void variate_random_begin(struct variate_random *random,
                                        const struct variate_tile *tile)
{
    random->tile = tile;
    random->uniforms.used = random->normals.used = random->exponentials.used = VARIATE_RANDOM_BLOCK;
}

static inline double
variate_random_take(const struct variate_tile *tile, struct variate_random_block *block,
                    void (*fill)(const struct variate_tile *, size_t, double *))
{
    size_t used = block->used;
    if (__builtin_expect(used == VARIATE_RANDOM_BLOCK, 0)) {
        fill(tile, VARIATE_RANDOM_BLOCK, block->values);
        used = 0;
    }
    block->used = used + 1;
    return block->values[used];
}

static inline double variate_uniform(struct variate_random *random)
{
    return variate_random_take(random->tile, &random->uniforms, random->tile->host->uniform);
}

static inline double variate_normal(struct variate_random *random)
{
    return variate_random_take(random->tile, &random->normals, random->tile->host->normal);
}

static inline double variate_exponential(struct variate_random *random)
{
    return variate_random_take(random->tile, &random->exponentials,
                               random->tile->host->exponential);
}

/* -- Slots ------------------------------------------------------------------------------------- */

/* Work that depends on the parameters alone: it checks conditions between them, and fills the next
 * `columns` derived columns, found in `derived` under the same indices as in tile->columns. The
 * host runs it once when the parameters are constant, and otherwise as seldom as it can. */
struct variate_stage {
    size_t columns;
    void (*derive)(const struct variate_tile *tile, double *const *derived);
};

enum variate_constraint {
    VARIATE_INTERVAL, /* real numbers */
    VARIATE_INTEGER,  /* whole numbers; the density is then a mass */
    VARIATE_SIMPLEX,  /* a joint law's positive elements, which sum to 1 */
    VARIATE_ATOMS,    /* isolated real numbers, which have tails but no density */
};

/* What `setup` may say about one call. It arrives with what the plugin itself declares. */
struct variate_instance {
    const void *state; /* const from here on, and shared by threads */
    size_t dimension;  /* of a joint plugin; the variable's size if the plugin leaves it as 0 */
    size_t columns;    /* above 0 for a function whose value is a matrix of that many columns */
    size_t point_count;
    const double *points;
    double mode; /* NaN, or where a density with constant parameters has its only peak */
    enum variate_constraint constraint;
    double lower, upper; /* the support */
};

/* One proposal for each chain. A scalar step gets a lane for each element of each chain. */
struct variate_move {
    const double *from;
    double *to;
    double *log_ratio;     /* n of log q(from | to) - log q(to | from), unless VARIATE_SYMMETRIC */
    double *const *memory; /* `memory` columns of n, which stay with their chains; zeros at first */
    bool integer;          /* the variable takes whole numbers only */
};

enum variate_kind { VARIATE_LAW, VARIATE_STEP, VARIATE_FUNCTION };

enum variate_flag {
    VARIATE_NORMALISED = 1 << 0, /* the density integrates to 1 */
    VARIATE_FLAT = 1 << 1,       /* the density is the same all over the support */
    VARIATE_JOINT = 1 << 2,      /* a lane holds a vector; implied by a `dimension` */
    VARIATE_SYMMETRIC = 1 << 3,  /* a step that is as likely as its reverse */
    VARIATE_UNIMODAL = 1 << 4,   /* whatever the parameters, the density never dips */
    /* When the parameters are constant and the draws many, the host may take them from an exact
     * table of its own. A continuous law needs its density and a `mode` from `setup`; a law on the
     * integers needs its mass, tails and quantile. */
    VARIATE_TABLED = 1 << 5,
    /* Except at its `points`, the density has no spike or jump narrower than a thousandth of its
     * spread. The search for its mass and rejection may then skip most calls of it. */
    VARIATE_SMOOTH = 1 << 6,
    VARIATE_SLOW_QUANTILE = 1 << 7, /* it searches, so a table should serve Sobol points */
    /* No draw can be NaN, nor an inexact count, so a run need not look. That saves a tenth of the
     * time of the very cheapest laws. `variate check` still looks. */
    VARIATE_SURE_DRAW = 1 << 8,
    /* What its calls share is only read, or is written under locks of its own and changes no
     * result. The host then calls it from all threads, and does not watch it. */
    VARIATE_THREAD_SAFE = 1 << 9,
    /* An angle in radians. `bounds` gives the turn that draws lie in, but data may lie in any, so
     * the density must take every finite x and repeat itself each 2 pi. */
    VARIATE_ANGLE = 1 << 12,
    /* `from_uniforms` also takes a u from -1/2 to 0, which stands for 1 + u and keeps the digits of
     * a far upper tail. That is so of one that only gives u to `normal_quantile`. */
    VARIATE_SIGNED_TAILS = 1 << 13,
    /* A scalar law that is written for z = (x - location) / scale, and that the host shifts and
     * stretches. Its slots, `support`, `points` and `mode` are those of z, and never read the
     * parameters marked VARIATE_LOCATION and VARIATE_SCALE; tile->constant ignores those too.
     * `formula` is z's log density, in the name z, but the formulas of the ends are x's. Where z
     * would overflow or underflow though x does not, the host carries the law on as a power of z.
     */
    VARIATE_STANDARD = 1 << 10,
    /* With VARIATE_STANDARD, for a positive law with no location: draws, quantiles and the points
     * that slots are given are log z, which may be infinite, and `gradient` is taken in log z. The
     * density, and all else, are still z's. */
    VARIATE_LOG_Z = 1 << 11,
    /* A joint law with uniform margins, which `variate check` then tests. */
    VARIATE_COPULA = 1 << 14,
    /* In place of that, a copula whose slots take and give the normal score of each element, since
     * a double near 1 cannot hold a far upper tail. So they are those of a law with standard normal
     * margins. Users still see uniforms. */
    VARIATE_COPULA_OF_SCORES = 1 << 15,
};

/* What is known of z, whatever the parameters, in a law that is VARIATE_STANDARD. */
struct variate_standard {
    double mode; /* read only if the law is VARIATE_TABLED and has no `setup` */
    /* If sd is given, the location and scale that have `instead_of` are the mean and the standard
     * deviation of x. */
    double mean, sd;
};

/* Write it with VARIATE_PLUGIN. Only `name` and one way to compute something are required. */
struct variate_plugin {
    uint32_t abi;
    uint32_t size;
    const struct variate_compiled *(*compiled_for)(unsigned instruction_set);

    const char *name; /* as called; an installed plugin's file is NAME.so, in lower case */
    const char *help;
    enum variate_kind kind;
    unsigned flags;
    size_t parameter_count; /* these two are set by VARIATE_PARAMETERS */
    const struct variate_parameter *parameters;
    const char *uses[4]; /* the laws that it calls through the host */

    size_t dimension; /* of a joint plugin, unless `setup` or the variable's size gives it */
    enum variate_constraint constraint;
    struct variate_range support; /* of each element, ends included; for a step, all it can reach */
    size_t point_count;           /* these two are set by VARIATE_POINTS */
    const double *points;         /* modes, spikes and jumps, which a search might miss */
    size_t memory;                /* how many values a step keeps for each lane */

    /* `prepare` comes before every slot. Of the others, which may read its columns, the first comes
     * before `draw`, `attempt` and `from_uniforms`, and the second before the density, tails and
     * quantile. What the first refuses is refused only when the law is drawn from. */
    struct variate_stage prepare, prepare_draw, prepare_density;

    /* Runs once for each call in an experiment, on one lane. The columns that vary are NULL. When
     * another plugin calls this one it is not run, and the state is NULL. */
    void (*setup)(const struct variate_tile *tile, struct variate_instance *instance);

    /* Narrows the support, where that depends on the parameters. Both arrive holding `support`. */
    void (*bounds)(const struct variate_tile *tile, double *lower, double *upper);

    /* A law has either. NaN from `draw` is a fault. `attempt` is one trial of a rejection method
     * for a scalar law: it writes NaN where the trial fails, and the host tries those lanes again.
     * If they never succeed it turns to `quantile`, or gives up. */
    void (*draw)(const struct variate_tile *tile, double *x);
    void (*attempt)(const struct variate_tile *tile, double *x);

    /* A law has either: n values, -inf where the density is zero. NaN is a fault. The host deals
     * with points outside the support, so x is finite, inside it, and whole if it should be.
     * In the forms for one point, p holds the parameters, with vectors' elements in line. */
    void (*log_density)(const struct variate_tile *tile, const double *x, double *out);
    double (*log_density_at)(double x, const double *p);

    /* Scalar laws. x is as above, and 0 < p < 1. The quantile is the least x with P(X <= x) >= p,
     * or with P(X > x) <= p. Each should keep its relative accuracy far out in its own tail. */
    void (*log_tail)(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out);
    void (*quantile)(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x);

    /* Joint laws: a draw as a function of one uniform for each element, which Sobol points need. */
    void (*from_uniforms)(const struct variate_tile *tile, const double *u, double *x);

    /* Steps. `adapt` is optional, and runs in warm-up only, after each step: `accepted` holds the
     * probability with which each lane's proposal was taken. */
    void (*step)(const struct variate_tile *tile, const struct variate_move *move);
    void (*adapt)(const struct variate_tile *tile, const double *accepted, double *const *memory);

    /* A function has either. `count` is how many values p holds. */
    void (*value)(const struct variate_tile *tile, double *out);
    double (*value_at)(const double *p, size_t count);

    /* Optional, for a continuous law that can draw and has tails: an `attempt` at the law truncated
     * to each lane's range, which may be empty or have infinite ends. The host fails the trials
     * that land outside it, and inverts the tails if most fail. */
    void (*attempt_between)(const struct variate_tile *tile, const double *lower,
                            const double *upper, double *x);

    /* Optional, for a law with a probability, weights or a rate: the same log density, from their
     * logarithms. The host takes those through the user's formula, so they stay accurate where the
     * value itself would round to 0 or 1. Their error is absolute: one may be -inf, or above 0 by
     * rounding. The columns are the parameters, with those marked VARIATE_LOG as logarithms; then
     * log(1 - p) for each marked VARIATE_LOG_COMPLEMENT; then those of `prepare_in_logs`. No other
     * stage is run, the state is NULL, and `bounds` gets these columns too. */
    struct variate_stage prepare_in_logs;
    void (*log_density_in_logs)(const struct variate_tile *tile, const double *x, double *out);

    /* The rest are optional, and give chains their gradients. Without them the host takes finite
     * differences, which is slower. A wrong formula or gradient slows chains but cannot bias them,
     * since the plugin's own density judges every move. `variate check` tests them all.
     *
     * The easy way is the log density as a formula in x and the parameters' names:
     *
     *     .formula = "x * log(mean) - mean - lgamma(x + 1)"
     *
     * Unless the law is VARIATE_NORMALISED, it may leave out a constant. It need only hold inside
     * the support. In a scalar law, x and each number may be a vector of cases, so it must work on
     * those element by element. The host takes each log(...) through the user's formulas, and
     * a * log(b) is 0 where a is. `second_formula` is for the way of writing the call that has
     * `instead_of`. */
    const char *formula, *second_formula;
    /* The ends that `bounds` gives, in the parameters' names. These must be right: a trajectory
     * stays between them. They serve only the first way of writing the call. */
    const char *lower_formula, *upper_formula;

    /* For a call that has no formula: the derivatives of the log density, or of a function whose
     * value is one number. x is as for `log_density`, and NULL for a function. by_x is laid out as
     * x is, and the derivative in element j of parameter k goes to by_parameter[k][j * n + i]. An
     * output is NULL if it is not wanted, and otherwise arrives as zeros. A discrete x and a
     * VARIATE_WHOLE parameter are never wanted. `prepare_density` runs first. */
    void (*gradient)(const struct variate_tile *tile, const double *x, double *by_x,
                     double *const *by_parameter);

    const char *third_formula; /* as `second_formula`, for VARIATE_THIRD_WAY */
    struct variate_standard standard;

    /* Optional, for a scalar law whose parameters are numbers: one draw, for a program that changes
     * them each time (variate_next_with). p is as for `log_density_at`, with NaN in a way of
     * writing the call that was not taken. No stage runs first, and even a standard law gives x.
     * Return NaN, for reasons that depend on p alone, to leave the draw to a tile of one lane. A
     * law in which only the location and the scale vary is as quick without this. */
    double (*draw_one)(struct variate_random *random, const double *p);
};

#define VARIATE_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define VARIATE_PARAMETERS(array) .parameter_count = VARIATE_COUNT_OF(array), .parameters = (array)
#define VARIATE_POINTS(array) .point_count = VARIATE_COUNT_OF(array), .points = (array)

/* Ends the file, and takes the fields of struct variate_plugin from `name` on (for C++, in their
 * order). It compiles the slots, with all that they call in the file, once more for each wider
 * instruction set, so that plain loops reach the vector units. */
#define VARIATE_PLUGIN(...)                                                                        \
    static const struct variate_plugin variate_source = {.abi = VARIATE_ABI, __VA_ARGS__};         \
    VARIATE_COMPILE_ALL                                                                            \
    VARIATE_EXPORTED const struct variate_plugin variate_plugin = {                                \
        .abi = VARIATE_ABI,                                                                        \
        .size = sizeof(struct variate_plugin),                                                     \
        .compiled_for = variate_compiled_for,                                                      \
        __VA_ARGS__};

/* -- How VARIATE_PLUGIN works: nothing below is for a plugin to use ---------------------------- */

static inline bool variate_takes_numbers(const struct variate_plugin *plugin,
                                         const struct variate_tile *tile)
{
    for (size_t k = 0; k < plugin->parameter_count; k++)
        if (plugin->parameters[k].type >= VARIATE_VECTOR || !tile->columns[k])
            return false;
    return true;
}

/* These two run a form for one point on every lane. Without vectors the count is known when
 * compiling, so the values stay in registers. */
static inline void variate_on_numbers(const struct variate_plugin *plugin,
                                      const struct variate_tile *tile, const double *x, double *out)
{
    double (*log_density_at)(double, const double *) = plugin->log_density_at;
    double (*value_at)(const double *, size_t) = plugin->value_at;
    if (!log_density_at && !value_at)
        return;
    double p[VARIATE_MOST_PARAMETERS];
    for (size_t i = 0; i < tile->n; i++) {
        for (size_t k = 0; k < plugin->parameter_count; k++)
            p[k] = tile->columns[k][i];
        out[i] = log_density_at ? log_density_at(x[i], p) : value_at(p, plugin->parameter_count);
    }
}

static inline void variate_on_vectors(const struct variate_plugin *plugin,
                                      const struct variate_tile *tile, const double *x, double *out)
{
    double (*log_density_at)(double, const double *) = plugin->log_density_at;
    double (*value_at)(const double *, size_t) = plugin->value_at;
    if (!log_density_at && !value_at)
        return;
    size_t count = 0;
    for (size_t k = 0; k < plugin->parameter_count; k++)
        count += tile->shapes[k].rows * tile->shapes[k].columns;
    double *p = (double *)tile->host->allocate(tile, count, sizeof *p);
    for (size_t i = 0; p && i < tile->n; i++) {
        double *next = p;
        for (size_t k = 0; k < plugin->parameter_count; k++) {
            size_t length = tile->shapes[k].rows * tile->shapes[k].columns;
            for (size_t j = 0; j < length && (i == 0 || tile->shapes[k].varies); j++)
                next[j] = tile->columns[k] ? variate_element(tile, k, j, i) : (double)NAN;
            next += length;
        }
        out[i] = log_density_at ? log_density_at(x[i], p) : value_at(p, count);
    }
}

/* `flatten` inlines the author's function, and all that it calls, under the set's own options. */
#define VARIATE_COPY(set, name, slot, parameters, arguments)                                       \
    __attribute__((flatten VARIATE_TARGET_##set)) static void variate_##name##_##set parameters    \
    {                                                                                              \
        if (variate_source.slot)                                                                   \
            variate_source.slot arguments;                                                         \
    }

/* Inlined side by side, the two would each have room for the author's local arrays. */
#define VARIATE_APART(set, name)                                                                   \
    __attribute__((noinline, flatten VARIATE_TARGET_##set)) static void name##_##set(              \
        const struct variate_tile *t, const double *x, double *__restrict y)                       \
    {                                                                                              \
        name(&variate_source, t, x, y);                                                            \
    }

/* clang-format off */
#define VARIATE_COMPILE(set)                                                                       \
    VARIATE_COPY(set, prepare, prepare.derive,                                                     \
                 (const struct variate_tile *t, double *const *d), (t, d))                         \
    VARIATE_COPY(set, prepare_draw, prepare_draw.derive,                                           \
                 (const struct variate_tile *t, double *const *d), (t, d))                         \
    VARIATE_COPY(set, prepare_density, prepare_density.derive,                                     \
                 (const struct variate_tile *t, double *const *d), (t, d))                         \
    VARIATE_COPY(set, bounds, bounds,                                                              \
                 (const struct variate_tile *t, double *__restrict a, double *__restrict b),       \
                 (t, a, b))                                                                        \
    VARIATE_COPY(set, draw, draw, (const struct variate_tile *t, double *x), (t, x))               \
    VARIATE_COPY(set, attempt, attempt, (const struct variate_tile *t, double *x), (t, x))         \
    VARIATE_COPY(set, log_density, log_density,                                                    \
                 (const struct variate_tile *t, const double *x, double *y), (t, x, y))            \
    VARIATE_COPY(set, log_tail, log_tail,                                                          \
                 (const struct variate_tile *t, enum variate_tail s, const double *x, double *y),  \
                 (t, s, x, y))                                                                     \
    VARIATE_COPY(set, quantile, quantile,                                                          \
                 (const struct variate_tile *t, enum variate_tail s, const double *p, double *x),  \
                 (t, s, p, x))                                                                     \
    VARIATE_COPY(set, from_uniforms, from_uniforms,                                                \
                 (const struct variate_tile *t, const double *u, double *x), (t, u, x))            \
    VARIATE_COPY(set, step, step,                                                                  \
                 (const struct variate_tile *t, const struct variate_move *m), (t, m))             \
    VARIATE_COPY(set, value, value, (const struct variate_tile *t, double *y), (t, y))             \
    VARIATE_COPY(set, attempt_between, attempt_between,                                            \
                 (const struct variate_tile *t, const double *a, const double *b, double *x),      \
                 (t, a, b, x))                                                                     \
    VARIATE_COPY(set, prepare_in_logs, prepare_in_logs.derive,                                     \
                 (const struct variate_tile *t, double *const *d), (t, d))                         \
    VARIATE_COPY(set, log_density_in_logs, log_density_in_logs,                                    \
                 (const struct variate_tile *t, const double *x, double *y), (t, x, y))            \
    VARIATE_COPY(set, gradient, gradient,                                                          \
                 (const struct variate_tile *t, const double *x, double *y, double *const *d),     \
                 (t, x, y, d))                                                                     \
    __attribute__((flatten VARIATE_TARGET_##set))                                                  \
    static double variate_draw_one_##set(struct variate_random *r, const double *p)                \
    {                                                                                              \
        return variate_source.draw_one ? variate_source.draw_one(r, p) : 0;                        \
    }                                                                                              \
    VARIATE_APART(set, variate_on_numbers)                                                         \
    VARIATE_APART(set, variate_on_vectors)                                                         \
    static void variate_points_##set(const struct variate_tile *t, const double *x, double *y)     \
    {                                                                                              \
        if (variate_takes_numbers(&variate_source, t))                                             \
            variate_on_numbers_##set(t, x, y);                                                     \
        else                                                                                       \
            variate_on_vectors_##set(t, x, y);                                                     \
    }                                                                                              \
    static const struct variate_compiled variate_##set = {                                         \
        variate_prepare_##set, variate_prepare_draw_##set, variate_prepare_density_##set,          \
        variate_bounds_##set, variate_draw_##set, variate_attempt_##set,                           \
        variate_log_density_##set, variate_log_tail_##set, variate_quantile_##set,                 \
        variate_from_uniforms_##set, variate_step_##set, variate_value_##set,                      \
        variate_points_##set, variate_attempt_between_##set, variate_prepare_in_logs_##set,        \
        variate_log_density_in_logs_##set, variate_gradient_##set, variate_draw_one_##set};
/* clang-format on */

/* One instruction set's copies of the slots. The host calls those whose originals are there. */
struct variate_compiled {
    void (*prepare)(const struct variate_tile *, double *const *);
    void (*prepare_draw)(const struct variate_tile *, double *const *);
    void (*prepare_density)(const struct variate_tile *, double *const *);
    void (*bounds)(const struct variate_tile *, double *, double *);
    void (*draw)(const struct variate_tile *, double *);
    void (*attempt)(const struct variate_tile *, double *);
    void (*log_density)(const struct variate_tile *, const double *, double *);
    void (*log_tail)(const struct variate_tile *, enum variate_tail, const double *, double *);
    void (*quantile)(const struct variate_tile *, enum variate_tail, const double *, double *);
    void (*from_uniforms)(const struct variate_tile *, const double *, double *);
    void (*step)(const struct variate_tile *, const struct variate_move *);
    void (*value)(const struct variate_tile *, double *);
    void (*points)(const struct variate_tile *, const double *, double *);
    void (*attempt_between)(const struct variate_tile *, const double *, const double *, double *);
    void (*prepare_in_logs)(const struct variate_tile *, double *const *);
    void (*log_density_in_logs)(const struct variate_tile *, const double *, double *);
    void (*gradient)(const struct variate_tile *, const double *, double *, double *const *);
    double (*draw_one)(struct variate_random *, const double *);
};

#define VARIATE_TARGET_baseline
#define VARIATE_TARGET_avx2 , target("avx2,bmi,bmi2,popcnt")
#if defined __clang__ && !defined VARIATE_PLUGIN_FLAGS
/* AVX-512 has fused multiply-add, which Clang would use in code that came before the pragma. */
#define VARIATE_TARGET_avx512 VARIATE_TARGET_avx2
#else
#define VARIATE_TARGET_avx512 , target("avx512f,avx512dq,avx512vl,avx512bw,bmi,bmi2,popcnt")
#endif

/* The copies have one source, so an analyser need walk only one. */
#if defined __x86_64__ && !defined __clang_analyzer__
#define VARIATE_COMPILE_ALL                                                                        \
    VARIATE_COMPILE(baseline)                                                                      \
    VARIATE_COMPILE(avx2)                                                                          \
    VARIATE_COMPILE(avx512)                                                                        \
    static const struct variate_compiled *variate_compiled_for(unsigned set)                       \
    {                                                                                              \
        return set == 0 ? &variate_baseline : set == 1 ? &variate_avx2 : &variate_avx512;          \
    }
#else
#define VARIATE_COMPILE_ALL                                                                        \
    VARIATE_COMPILE(baseline)                                                                      \
    static const struct variate_compiled *variate_compiled_for(unsigned set)                       \
    {                                                                                              \
        (void)set;                                                                                 \
        return &variate_baseline;                                                                  \
    }
#endif

#ifdef __cplusplus
#define VARIATE_EXPORTED extern "C" __attribute__((visibility("default")))
/* In C++, leaving a field out of a designated initialiser draws this warning. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
}
#else
#define VARIATE_EXPORTED __attribute__((visibility("default")))
#endif

#endif
