/* The table of services that plugins call. */
#include "plugin/block.h"

#include "base/whole.h"
#include "plugin/guard/status.h"
#include "plugin/plugin_kernels.h"
#include "simd/array.h"
#include "simd/math.h"
#include "simd/special.h"
#include "table/alias.h"
#include "table/strips.h"

#include <float.h>
#include <string.h>

static void refuse(const struct variate_tile *tile, size_t lane, const char *message)
{
    block_refuse(tile->context, tile->context->session->refusal, lane, "%s", message);
}

static void *allocate(const struct variate_tile *tile, size_t count, size_t size)
{
    struct session *session = tile->context->session;
    if (!session->lasting || session->failed)
        return block_take(tile->context, count, size);
    const struct plugin *plugin = tile->context->plugin;
    struct shared *shared = plugin_shared(plugin);
    void *memory = shared ? shared_allocate(shared, plugin->declared.name, count, size,
                                            session->lasting, session->error)
                          : arena_alloc(session->lasting, count, size, session->error);
    session->failed = !memory;
    return memory;
}

void block_lend(const struct variate_context *block, const void *constants, size_t size)
{
    struct session *session = block->session;
    struct shared *shared = plugin_shared(block->plugin);
    /* A pointer may be to the end. */
    struct shared_part part = {.kind = SHARED_HOSTS, .memory = {(char *)constants, size + 1}};
    if (shared && !session->failed)
        session->failed = !shared_add(shared, part, session->lasting, session->error);
}

/* NULL in a slot that may not draw, and the n values of `out` are then zeros. */
static struct rng_stream *stream_of(const struct variate_tile *tile, size_t n, void *out)
{
    struct rng_stream *stream = tile->context->session->stream;
    if (!stream) {
        block_fail(tile->context, 0, "only a draw, an attempt or a step has random numbers");
        memset(out, 0, n * sizeof(double));
    }
    return stream;
}

static void words(const struct variate_tile *tile, size_t n, uint64_t *out)
{
    struct rng_stream *stream = stream_of(tile, n, out);
    if (stream)
        rng_words(stream, n, out);
}

static void uniform(const struct variate_tile *tile, size_t n, double *out)
{
    struct rng_stream *stream = stream_of(tile, n, out);
    if (stream)
        rng_uniform(stream, n, out);
}

static void normal(const struct variate_tile *tile, size_t n, double *out)
{
    struct rng_stream *stream = stream_of(tile, n, out);
    if (stream)
        rng_normal(stream, n, out);
}

static void exponential(const struct variate_tile *tile, size_t n, double *out)
{
    struct rng_stream *stream = stream_of(tile, n, out);
    if (stream)
        rng_exponential(stream, n, out);
}

static const struct variate_alias *new_alias(const struct variate_tile *tile, size_t count,
                                             const double *weights, double first)
{
    struct session *session = tile->context->session;
    if (!session->lasting)
        block_fail(tile->context, 0, "only `setup` may build an alias table");
    else if (array_find_outside(count, weights, 0, DBL_MAX) < count ||
             !(array_greatest(count, weights) > 0))
        refuse(tile, 0, "the weights must be finite, not negative and not all zero");
    if (session->failed)
        return NULL;
    const struct alias *table = alias_new(count, weights, first, session->lasting, session->error);
    session->failed = !table;
    block_lend(tile->context, table, 0);
    return (const struct variate_alias *)table;
}

static void draw_alias(const struct variate_tile *tile, const struct variate_alias *table, size_t n,
                       double *out)
{
    struct rng_stream *stream = stream_of(tile, n, out);
    if (stream)
        alias_draw((const struct alias *)table, stream, n, out);
}

/* The strips under a density that the plugin passes in. They are built at a thread's first use, and
 * kept with its session. */
struct peak_table {
    struct variate_peak peak;
    struct strips *strips;           /* NULL if the density does not suit */
    const struct variate_tile *tile; /* of the call in hand */
    struct peak_table *next;
};

static bool peak_log_density(void *context, size_t n, const double *x, double *out,
                             struct error *error)
{
    (void)error; /* a failure is already in the session's */
    const struct peak_table *table = context;
    struct variate_tile tile = *table->tile;
    tile.n = n;
    table->peak.log_density(&tile, x, out);
    return !tile.context->session->failed;
}

static struct peak_table *find_or_build_table(const struct variate_tile *tile,
                                              struct variate_peak peak)
{
    struct session *session = tile->context->session;
    for (struct peak_table *known = session->peak_tables; known; known = known->next)
        if (known->peak.log_density == peak.log_density && known->peak.mode == peak.mode)
            return known;

    struct arena *arena = session->scratch.arena;
    struct peak_table *table = ARENA_NEW(arena, struct peak_table, 1, session->error);
    if (!table)
        return NULL;
    *table = (struct peak_table){.peak = peak, .tile = tile, .next = session->peak_tables};
    struct strips_density density = {peak_log_density, table, -INFINITY, peak.mode, INFINITY};
    if (!strips_build(&density, &table->strips, arena, session->error))
        return NULL;
    session->peak_tables = table;
    return table;
}

static bool draw_peaked(const struct variate_tile *tile, const struct variate_peak *peak, double *x)
{
    struct session *session = tile->context->session;
    if (!tile->constant || tile->n < STRIPS_BATCH || isnan(peak->mode) || !session->stream ||
        session->failed)
        return false;
    struct peak_table *table = find_or_build_table(tile, *peak);
    session->failed = !table;
    if (!table || !table->strips)
        return false;
    table->tile = tile;
    session->failed = !strips_draw(table->strips, session->stream, tile->n, x, session->error);
    return !session->failed;
}

static void draw_other(const struct variate_tile *tile, const struct variate_call *call, double *x)
{
    block_call_other(tile->context, call, (struct plugin_job){PLUGIN_DRAW, .out = {x}});
}

static void log_density_of_other(const struct variate_tile *tile, const struct variate_call *call,
                                 const double *x, double *out)
{
    block_call_other(tile->context, call,
                     (struct plugin_job){PLUGIN_LOG_DENSITY, .in = {x}, .out = {out}});
}

static void log_tail_of_other(const struct variate_tile *tile, const struct variate_call *call,
                              enum variate_tail tail, const double *x, double *out)
{
    block_call_other(tile->context, call,
                     (struct plugin_job){PLUGIN_LOG_TAIL, tail, .in = {x}, .out = {out}});
}

static void quantile_of_other(const struct variate_tile *tile, const struct variate_call *call,
                              enum variate_tail tail, const double *p, double *x)
{
    block_call_other(tile->context, call,
                     (struct plugin_job){PLUGIN_QUANTILE, tail, .in = {p}, .out = {x}});
}

static void search_quantile(const struct variate_tile *tile, enum variate_tail tail,
                            const double *p, double *x)
{
    const struct variate_plugin *declared = &tile->context->plugin->declared;
    if (declared->log_tail && plugin_has_density(declared))
        block_search_quantile(tile->context, tail, p, x);
    else
        block_fail(tile->context, 0, "a search needs its mass and tails");
}

static void gamma_log_tail(size_t n, enum variate_tail tail, const double *shape,
                           const double *scale, const double *x, double *out)
{
    special_gamma_log_tail(n, tail == VARIATE_UPPER, shape, scale, x, out);
}

static void gamma_quantile(size_t n, enum variate_tail tail, const double *shape,
                           const double *scale, const double *p, double *x)
{
    special_gamma_quantile(n, tail == VARIATE_UPPER, shape, scale, p, x);
}

static void beta_log_tail(size_t n, enum variate_tail tail, const double *a, const double *b,
                          const double *log_odds, double *out)
{
    special_beta_log_tail(n, tail == VARIATE_UPPER, a, b, log_odds, out);
}

static void beta_quantile(size_t n, enum variate_tail tail, const double *a, const double *b,
                          const double *p, double *log_odds)
{
    special_beta_quantile(n, tail == VARIATE_UPPER, a, b, p, log_odds);
}

static void exponential_log_tail(size_t n, enum variate_tail tail, const double *log_x, double *out)
{
    _Alignas(64) double logs[VARIATE_TILE];
    for (size_t first = 0; first < n; first += VARIATE_TILE) {
        size_t count = whole_min(n - first, VARIATE_TILE);
        array_exp(count, log_x + first, logs);
        array_affine(count, logs, 0, -1, logs);
        if (tail == VARIATE_LOWER)
            special_log_complement(count, logs, logs);
        /* Below exp(-40) the lower tail is x to the last bit, whose log cannot underflow. */
        double least = tail == VARIATE_LOWER ? -40 : -INFINITY;
        for (size_t i = 0; i < count; i++)
            out[first + i] = log_x[first + i] < least ? log_x[first + i] : logs[i];
    }
}

static void exponential_quantile(size_t n, enum variate_tail tail, const double *p, double *x)
{
    if (tail == VARIATE_LOWER) {
        array_affine(n, p, 0, -1, x);
        array_log1p(n, x, x);
    } else {
        array_log(n, p, x);
    }
    array_affine(n, x, 0, -1, x);
}

static void count_up(size_t n, const double *u, const double *first, const double *a,
                     const double *b, double *k)
{
    SIMD_PICK(plugin_kernels)->count_up(n, u, first, a, b, k);
}

const struct variate_host plugin_services = {
    .refuse = refuse,
    .allocate = allocate,
    .words = words,
    .uniform = uniform,
    .normal = normal,
    .exponential = exponential,
    .alias_new = new_alias,
    .alias_draw = draw_alias,
    .draw = draw_other,
    .log_density = log_density_of_other,
    .log_tail = log_tail_of_other,
    .quantile = quantile_of_other,
    .search_quantile = search_quantile,
    .exp = array_exp,
    .expm1 = array_expm1,
    .log = array_log,
    .log1p = array_log1p,
    .sin = array_sin,
    .cos = array_cos,
    .tan = array_tan,
    .asin = array_asin,
    .acos = array_acos,
    .atan = array_atan,
    .sinh = array_sinh,
    .cosh = array_cosh,
    .tanh = array_tanh,
    .erf = array_erf,
    .erfc = array_erfc,
    .lgamma = special_log_gamma,
    .pow = array_pow,
    .atan2 = array_atan2,
    .normal_log_cdf = special_normal_log_cdf,
    .normal_quantile = special_normal_score,
    .mills_ratio = special_mills_ratio,
    .log_ratio = special_log_ratio,
    .scaled_exp = special_scaled_exp,
    .log_complement = special_log_complement,
    .log_beta = special_log_beta,
    .log_beta_peak = special_log_beta_peak,
    .stirling_error = special_stirling_error,
    .deviance = special_deviance,
    .log_poisson = special_log_poisson,
    .gamma_log_tail = gamma_log_tail,
    .gamma_quantile = gamma_quantile,
    .beta_log_tail = beta_log_tail,
    .beta_quantile = beta_quantile,
    .count_up = count_up,
    .log_poisson_in_logs = special_log_poisson_in_logs,
    .log_binomial_in_logs = special_log_binomial_in_logs,
    .draw_peaked = draw_peaked,
    .exponential_log_tail = exponential_log_tail,
    .exponential_quantile = exponential_quantile,
    .log1p_exp = special_log1p_exp,
    .log1p_ratio = special_log1p_ratio,
    .scaled_expm1 = special_scaled_expm1,
    .digamma = special_digamma,
};
