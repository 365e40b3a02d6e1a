/* Runs a call on a tile, as a walk over blocks of up to VARIATE_TILE lanes.
 *
 * A scalar plugin applied to a vector has a lane for each element of each draw, in the order of a
 * tile. The ABI wants an array for every number, so this is where constants and scalars are
 * repeated. A block holds whole elements, so a column that varies only by draw is the same in every
 * block: it is laid out, checked and prepared from once. A constant is laid out once for all tiles.
 *
 * A quiet tile is first tried as any other, and so costs no more unless a block is refused. That
 * block is then salvaged. The lanes out of range are dropped in one pass. The plugin itself names
 * at most one lane when it refuses, and perhaps one of another law, so the rest are halved until
 * each part is accepted or is one lane. A lane's result never depends on its neighbours. */
#include "plugin/block.h"

#include "base/whole.h"
#include "plugin/plugin_kernels.h"
#include "plugin/slot.h"
#include "simd/array.h"

#include <string.h>

_Static_assert((int)TILE_DRAWS <= (int)VARIATE_TILE, "a block must hold one element of every draw");

struct plugin_work {
    const struct plugin_call *call;
    struct arena arena; /* this thread's own */
    struct session session;
    struct variate_context block;
    double *room[VARIATE_MOST_COLUMNS];
    uint64_t varying[PURPOSES]; /* the block's, for each purpose */

    /* The walk. The block covers `count` elements from `first` on. */
    struct tile tile;
    enum plugin_operation operation;
    size_t first;
    size_t count;
    struct row_range elements; /* that the walk covers, and that the tile's arguments hold */
    size_t ready_count; /* for so many, the columns that vary only by draw are checked, and prepared
                           from */
    bool repeats_arrays; /* so that a block can hold several elements though a vector varies */
    size_t array_lanes;  /* for which they were last repeated */
    bool any_lost;
    bool *lost; /* if so, the draws that a stage has refused, and would in every other element */
};

/* -- Memory ------------------------------------------------------------------------------------ */

static bool make_room(struct plugin_work *work, size_t index, size_t lanes, struct arena *arena,
                      struct error *error)
{
    const struct binding *column = &work->call->columns[index];
    if (!column->used)
        return true;
    work->block.columns[index] = column->source.values;
    if (!column->number)
        return true;
    work->room[index] = ARENA_NEW(arena, double, lanes, error);
    work->block.columns[index] = work->room[index];
    if (work->room[index] && column->variation == CONSTANT)
        array_fill(lanes, column->source.values[0], work->room[index]);
    return work->room[index] != NULL;
}

struct plugin_work *plugin_start(const struct plugin_call *call, size_t capacity,
                                 struct arena *arena, struct error *error)
{
    if (capacity > VARIATE_TILE) {
        error_set(error, ERROR_RUN, call->where, "a tile of %zu draws is too large", capacity);
        return NULL;
    }
    struct plugin_work *work = ARENA_NEW(arena, struct plugin_work, 1, error);
    if (!work || !arena_adopt(arena, &work->arena, error))
        return NULL;
    work->call = call;
    work->session = (struct session){
        .scratch = {.arena = &work->arena}, .where = call->where, .refusal = ERROR_RUN};

    struct variate_context *block = &work->block;
    block_begin(block, call->plugin, &work->session);
    block->tile.dimension = call->instance.dimension;
    block->tile.shapes = call->shapes;
    block->tile.constant = call->constant_slots;
    block->tile.state = call->instance.state;
    if ((call->spread.variation & BY_DRAW) || call->spread.points > 0)
        block->spread = &call->spread;
    block->lower = call->lower;
    block->upper = call->upper;
    block->integer = call->instance.constraint == VARIATE_INTEGER;
    block->bounded = call->bounds_to_call;
    for (enum purpose purpose = 0; purpose < PURPOSES; purpose++)
        work->varying[purpose] =
            call->varying_parameters |
            (call->prepared ? block_derived_columns(&call->plugin->declared, purpose) : 0);

    size_t lanes = whole_max(whole_min(capacity * call->elements, VARIATE_TILE), BLOCK_SPARE_LANES);
    for (size_t k = 0; k < plugin_column_count(&call->plugin->declared); k++)
        if (!make_room(work, k, lanes, arena, error))
            return NULL;
    work->lost = ARENA_NEW(arena, bool, lanes, error);
    return work->lost ? work : NULL;
}

struct arena *plugin_arena(struct plugin_work *work)
{
    return &work->arena;
}

void plugin_blame_input(struct plugin_work *work)
{
    work->session.refusal = ERROR_INPUT;
}

/* -- The walk ---------------------------------------------------------------------------------- */

static inline void begin_session(struct session *session, bool quiet, struct rng_stream *stream,
                                 struct error *error)
{
    session->scratch.top.used = 0;
    session->stream = stream;
    session->error = error;
    session->quiet = quiet && !stream;
    session->failed = false;
}

static inline void begin_walk(struct plugin_work *work, struct tile tile,
                              enum plugin_operation operation, struct rng_stream *stream,
                              struct error *error)
{
    const struct plugin_call *call = work->call;
    struct session *session = &work->session;
    work->first = 0;
    work->count = 0;
    work->elements = (struct row_range){0, call->elements};
    work->tile = tile;
    work->operation = operation;
    begin_session(session, tile.quiet, stream, error);
    session->failed = call->undrawable && plugin_purpose(operation) == FOR_DRAW;
    if (session->failed)
        *error = *call->undrawable;
    if (call->variation == CONSTANT)
        return;

    work->ready_count = 0;
    work->repeats_arrays = false;
    work->any_lost = false;
    work->block.varying = work->varying[plugin_purpose(operation)];
}

/* False after the last block, or a failure. */
static inline bool next_block(struct plugin_work *work)
{
    const struct plugin_call *call = work->call;
    size_t n = work->tile.n;
    work->session.scratch.top.used = 0;
    work->first += work->count;
    size_t left = work->elements.first + work->elements.count - work->first;
    if (left == 0 || n == 0 || work->session.failed)
        return false;

    /* A vector parameter that varies is laid out for n lanes. */
    bool alone = left == 1 || (call->arrays_vary && !work->repeats_arrays);
    work->count = alone ? 1 : whole_min(left, VARIATE_TILE / n);
    work->block.tile.n = work->count * n;
    return true;
}

/* Of the block's first lane in a tile of the call's shape. */
static size_t block_offset(const struct plugin_work *work)
{
    return work->first * work->tile.n;
}

static bool is_new(const struct plugin_work *work, enum variation variation)
{
    return variation == BY_LANE || (variation == BY_DRAW && work->ready_count < work->count);
}

/* Points at the values themselves where they already lie as the block needs them. */
static void lay_column(struct plugin_work *work, size_t index)
{
    const struct binding *binding = &work->call->columns[index];
    size_t n = work->tile.n;
    struct column column = tile_column(work->tile, binding->source);
    if (binding->number)
        column = column_from(column, n, work->first - (column.varies ? work->elements.first : 0));
    bool in_place =
        !binding->number || (column.varies ? column.step > 0 || work->count == 1 : n == 1);
    work->block.columns[index] = in_place ? column.values : work->room[index];
    if (!in_place)
        array_spread(n, work->count, column, work->room[index]);
}

static struct admitted admitted_now(const struct plugin_work *work, size_t index)
{
    const struct binding *binding = &work->call->columns[index];
    bool weighs = work->operation == PLUGIN_LOG_DENSITY || work->operation == PLUGIN_GRADIENT;
    return weighs ? binding->with_density : binding->admitted;
}

static size_t length_of(const struct plugin_work *work, size_t index)
{
    return work->call->shapes[index].rows * work->call->shapes[index].columns;
}

/* Only a function's argument can be out of range without failing the session. */
static bool check_argument(struct plugin_work *work, size_t index)
{
    const struct binding *binding = &work->call->columns[index];
    const double *values = work->block.columns[index];
    size_t size =
        binding->variation == BY_LANE ? work->block.tile.n : work->tile.n * length_of(work, index);
    size_t bad = parameter_find_outside(admitted_now(work, index), size, values);
    if (bad == size)
        return true;
    if (work->call->plugin->declared.kind == VARIATE_FUNCTION)
        return false;
    if (parameter_find_outside(binding->admitted, 1, &values[bad]) == 0)
        block_refuse_value(&work->block, index, values[bad], binding->where);
    else
        block_refuse_points(&work->block);
    return false;
}

static bool is_varying_array(const struct plugin_call *call, size_t index)
{
    return !call->columns[index].number && (call->varying_parameters >> index & 1);
}

static void repeat_arrays(struct plugin_work *work)
{
    size_t n = work->tile.n;
    work->array_lanes = work->block.tile.n;
    for (size_t k = 0; k < work->call->plugin->declared.parameter_count; k++) {
        if (!is_varying_array(work->call, k))
            continue;
        const double *values = tile_column(work->tile, work->call->columns[k].source).values;
        for (size_t j = 0; j < length_of(work, k); j++)
            array_spread(n, work->count, (struct column){values + j * n, 0, true},
                         work->room[k] + j * work->array_lanes);
        work->block.columns[k] = work->room[k];
    }
}

/* Lays out every parameter in any case. Returns whether all the lanes can then be run. */
static bool ready_varying(struct plugin_work *work)
{
    const struct plugin_call *call = work->call;
    uint64_t to_check = 0;
    for (uint64_t left = work->block.varying; left; left &= left - 1) {
        size_t k = (size_t)__builtin_ctzll(left);
        enum variation variation = call->columns[k].variation;
        bool supplied = (call->varying_parameters >> k & 1) && is_new(work, variation);
        if (supplied || variation == BY_ELEMENT)
            lay_column(work, k);
        to_check |= (uint64_t)supplied << k;
    }
    bool ready = true;
    for (uint64_t left = to_check; left && ready; left &= left - 1)
        ready = check_argument(work, (size_t)__builtin_ctzll(left));
    if (work->repeats_arrays && (is_new(work, BY_DRAW) || work->array_lanes != work->block.tile.n))
        repeat_arrays(work);
    if (ready && is_new(work, call->prepared))
        block_prepare(&work->block, plugin_purpose(work->operation), work->room);
    ready = ready && !work->session.failed;
    work->ready_count = ready ? whole_max(work->ready_count, work->count) : 0;
    return ready;
}

static inline bool ready_block(struct plugin_work *work)
{
    return work->call->variation == CONSTANT || ready_varying(work);
}

/* -- Salvaging a block in which some lanes are refused ----------------------------------------- */

/* Whether the session can go on: it has not failed, or only by a quiet refusal, which is undone. */
static bool recover(struct session *session)
{
    session->failed = session->failed && !session->refused_quietly;
    session->refused_quietly = false;
    return !session->failed;
}

static size_t list_admitted(const struct plugin_work *work, size_t *lanes)
{
    const struct plugin_kernels *kernels = SIMD_PICK(plugin_kernels);
    size_t n = work->block.tile.n;
    _Alignas(64) double admitted[VARIATE_TILE];
    array_fill(n, NAN, admitted);
    for (size_t k = 0; k < work->call->plugin->declared.parameter_count; k++) {
        struct admitted range = admitted_now(work, k);
        for (size_t j = 0; (work->call->columns[k].variation & BY_DRAW) && j < length_of(work, k);
             j++)
            kernels->clear_misfits(n, work->block.columns[k] + j * n, range.lower, range.upper,
                                   range.whole, admitted);
    }
    return kernels->list_nan(n, admitted, lanes);
}

static size_t drop_lost(const struct plugin_work *work, size_t count, size_t *lanes)
{
    size_t kept = 0;
    for (size_t i = 0, element_start = 0; i < count; i++) {
        while (lanes[i] >= element_start + work->tile.n)
            element_start += work->tile.n;
        bool lost = work->lost[lanes[i] - element_start];
        lanes[kept] = lanes[i];
        kept += !lost;
    }
    return kept;
}

static void note_lost(struct plugin_work *work, size_t lane)
{
    if (!work->any_lost)
        memset(work->lost, 0, work->tile.n * sizeof *work->lost);
    work->any_lost = true;
    work->lost[lane % work->tile.n] = true;
}

static void try_lanes(struct plugin_work *work, const struct plugin_job *job, size_t count,
                      const size_t *lanes)
{
    struct scratch_mark mark = work->session.scratch.top;
    struct variate_context subset;
    enum purpose purpose = plugin_purpose(job->operation);
    if (work->call->prepared & BY_DRAW
            ? block_select_anew(&work->block, count, lanes, purpose, &subset)
            : block_select(&work->block, count, lanes, &subset))
        block_run_subset(&subset, lanes, work->block.tile.n, job);
    else if (count == 1 && work->call->prepared == BY_DRAW)
        note_lost(work, lanes[0]);
    scratch_release(&work->session.scratch, mark);
}

static void salvage_lanes(struct plugin_work *work, const struct plugin_job *job, size_t count,
                          size_t *lanes)
{
    if (work->any_lost)
        count = drop_lost(work, count, lanes);
    if (count == 0 || work->session.failed)
        return;
    try_lanes(work, job, count, lanes);
    if (!work->session.failed || !recover(&work->session) || count == 1)
        return;
    salvage_lanes(work, job, count / 2, lanes);
    salvage_lanes(work, job, count - count / 2, lanes + count / 2);
}

/* Out of line, so that its arrays are not on the stack of every call. */
__attribute__((noinline)) static void salvage_block(struct plugin_work *work,
                                                    const struct plugin_job *job, size_t offset)
{
    if (!recover(&work->session))
        return;
    size_t size = work->block.tile.n * block_result_width(&work->block, job);
    struct plugin_job own = *job;
    for (size_t k = 0; k < COUNT_OF(job->out); k++) {
        own.in[k] = job->in[k] ? job->in[k] + offset : NULL;
        own.out[k] = job->out[k] ? job->out[k] + offset : NULL;
        if (own.out[k])
            array_fill(size, NAN, own.out[k]);
    }
    size_t lanes[VARIATE_TILE];
    salvage_lanes(work, &own, list_admitted(work, lanes), lanes);
}

/* -- Laws and functions ------------------------------------------------------------------------ */

static inline void run_block(struct plugin_work *work, const struct plugin_job *job, size_t offset)
{
    bool ready = ready_block(work);
    if (ready)
        block_run(&work->block, job, offset);
    if (!ready || work->session.failed)
        salvage_block(work, job, offset);
}

bool plugin_run(struct plugin_work *work, struct tile tile, const struct plugin_job *job,
                struct error *error)
{
    begin_walk(work, tile, job->operation, job->stream, error);
    while (next_block(work))
        run_block(work, job, block_offset(work));
    return !work->session.failed;
}

bool plugin_draw(struct plugin_work *work, struct tile tile, struct rng_stream *stream, double *x,
                 struct error *error)
{
    const struct plugin_call *call = work->call;
    if (call->variation == CONSTANT && call->elements == 1 && !call->undrawable && tile.n > 0) {
        begin_session(&work->session, false, stream, error);
        work->block.tile.n = tile.n;
        block_draw(&work->block, x);
        return !work->session.failed;
    }
    begin_walk(work, tile, PLUGIN_DRAW, stream, error);
    while (next_block(work) && ready_block(work))
        block_draw(&work->block, x + block_offset(work));
    return !work->session.failed;
}

static void add_over_elements(const struct plugin_work *work, const double *values, double *sums)
{
    SIMD_PICK(plugin_kernels)->add_rows(work->count, work->tile.n, values, sums);
}

/* A call on one row of a few draws would be mostly overhead. Longer vectors than this cost more
 * than the call, and their copies would not stay in cache. */
enum { LONGEST_REPEATED = 32 };

static bool start_repeating(struct plugin_work *work)
{
    const struct plugin_call *call = work->call;
    size_t count = call->plugin->declared.parameter_count;
    bool repays = call->arrays_vary && call->elements > 1;
    for (size_t k = 0; repays && k < count; k++)
        repays = !is_varying_array(call, k) || length_of(work, k) <= LONGEST_REPEATED;
    for (size_t k = 0; repays && k < count; k++)
        if (is_varying_array(call, k) && !work->room[k] &&
            !(work->room[k] = ARENA_NEW(&work->arena, double, length_of(work, k) * VARIATE_TILE,
                                        work->session.error)))
            return false;
    work->repeats_arrays = repays;
    return true;
}

bool plugin_log_likelihood(struct plugin_work *work, struct tile tile, const double *data,
                           struct row_range elements, double *out, struct error *error)
{
    if (elements.first == 0) {
        begin_walk(work, tile, PLUGIN_LOG_DENSITY, NULL, error);
        if (!start_repeating(work))
            return false;
    }
    work->tile = tile;
    work->elements = elements;
    work->first = elements.first;
    work->count = 0;
    while (next_block(work)) {
        size_t width = work->count * work->block.tile.dimension;
        double *x = block_take_values(&work->block, width * tile.n);
        if (!x)
            return false;
        array_spread(tile.n, width, (struct column){data + work->first, 1, false}, x);
        _Alignas(64) double terms[VARIATE_TILE];
        work->block.inside = block_is_inside(&work->block, width, data + work->first);
        run_block(work, &(struct plugin_job){PLUGIN_LOG_DENSITY, .in = {x}, .out = {terms}}, 0);
        work->block.inside = false;
        if (!work->session.failed)
            add_over_elements(work, terms, out);
    }
    return !work->session.failed;
}

/* -- Gradients --------------------------------------------------------------------------------- */

/* `index` is that of a parameter, or the next for x. */
static bool is_by_element(const struct plugin_call *call, size_t index, bool apart)
{
    return apart || index == call->plugin->declared.parameter_count ||
           (call->columns[index].variation & BY_ELEMENT);
}

/* Clears the results, and says which of them the plugin is asked for. */
static uint64_t begin_gradient(const struct plugin_work *work,
                               const struct plugin_derivatives *derivatives)
{
    const struct plugin_call *call = work->call;
    size_t count = call->plugin->declared.parameter_count;
    uint64_t wanted = 0;
    for (size_t k = 0; k <= count; k++) {
        if (!derivatives->out[k])
            continue;
        size_t elements = is_by_element(call, k, derivatives->apart) ? call->elements : 1;
        array_fill(elements * block_length(&work->block, k) * work->tile.n, 0, derivatives->out[k]);
        wanted |= (uint64_t) !(k < count ? call->columns[k].admitted.whole : work->block.integer)
                  << k;
    }
    return wanted;
}

/* A weight of 0 leaves out even a NaN. */
static void add_derivatives(const struct plugin_work *work,
                            const struct plugin_derivatives *derivatives, size_t index,
                            double *values)
{
    size_t lanes = work->block.tile.n;
    const double *weights = derivatives->weights ? derivatives->weights + block_offset(work) : NULL;
    for (size_t j = 0; j < block_length(&work->block, index); j++, values += lanes) {
        double *sums = derivatives->out[index] + j * work->tile.n;
        for (size_t i = 0; weights && i < lanes; i++)
            values[i] = weights[i] == 0 ? 0 : weights[i] * values[i];
        if (is_by_element(work->call, index, derivatives->apart))
            memcpy(sums + block_offset(work), values, lanes * sizeof *values);
        else
            add_over_elements(work, values, sums);
    }
}

bool plugin_gradient(struct plugin_work *work, struct tile tile,
                     const struct plugin_derivatives *derivatives, struct error *error)
{
    begin_walk(work, tile, PLUGIN_GRADIENT, NULL, error);
    struct plugin_job job = {PLUGIN_GRADIENT, .wanted = begin_gradient(work, derivatives)};
    if (!start_repeating(work))
        return false;
    while (job.wanted && next_block(work)) {
        size_t lanes = work->block.tile.n;
        double *values =
            block_take_values(&work->block, block_result_width(&work->block, &job) * lanes);
        if (!values)
            return false;
        job.in[0] = derivatives->x ? derivatives->x + block_offset(work) : NULL;
        job.out[0] = values;
        run_block(work, &job, 0);
        for (uint64_t left = job.wanted; left && !work->session.failed; left &= left - 1) {
            size_t k = (size_t)__builtin_ctzll(left);
            add_derivatives(work, derivatives, k, values);
            values += block_length(&work->block, k) * lanes;
        }
    }
    return !work->session.failed;
}

/* -- Steps, which need the stages that draws do ------------------------------------------------ */

size_t plugin_step_memory(const struct plugin_call *call)
{
    return call->plugin->declared.memory * call->elements;
}

static void find_memory(const struct plugin_work *work, double *memory, double **columns)
{
    size_t lanes = work->call->elements * work->tile.n;
    for (size_t k = 0; k < work->call->plugin->declared.memory; k++)
        columns[k] = memory + k * lanes + block_offset(work);
}

static void step_block(struct plugin_work *work, struct plugin_move move)
{
    const struct variate_context *block = &work->block;
    size_t n = block->tile.n;
    size_t size = n * block->tile.dimension;
    bool symmetric = block->plugin->declared.flags & VARIATE_SYMMETRIC;
    double *memory[VARIATE_MOST_COLUMNS];
    find_memory(work, move.memory, memory);

    /* A step that forgets its ratio leaves these NaNs, and is caught. */
    _Alignas(64) double log_ratio[VARIATE_TILE];
    array_fill(n, symmetric ? 0 : NAN, log_ratio);
    double *to = move.to + block_offset(work);
    const double *from = move.from + block_offset(work);
    struct variate_move lanes = {from, to, log_ratio, memory, move.integer};
    slot_call(block, (struct slot_call){CALL_STEP, from, to, .extra.move = &lanes});

    size_t bad = array_find_nan(size, to);
    if (bad < size)
        block_fail(block, bad % n, "it proposed NaN");
    if (symmetric)
        return;
    bad = array_find_nan(n, log_ratio);
    if (bad < n)
        block_fail(block, bad, "it gives no Hastings ratio, yet is not VARIATE_SYMMETRIC");
    add_over_elements(work, log_ratio, move.log_ratio);
}

bool plugin_step(struct plugin_work *work, struct tile tile, struct rng_stream *stream,
                 struct plugin_move move, struct error *error)
{
    array_fill(tile.n, 0, move.log_ratio);
    begin_walk(work, tile, PLUGIN_DRAW, stream, error);
    while (next_block(work) && ready_block(work))
        step_block(work, move);
    return !work->session.failed;
}

bool plugin_adapt(struct plugin_work *work, struct tile tile, const double *accepted,
                  double *memory, struct error *error)
{
    if (!work->call->plugin->declared.adapt)
        return true;
    tile.quiet = false;
    begin_walk(work, tile, PLUGIN_DRAW, NULL, error);
    while (next_block(work) && ready_block(work)) {
        double repeated[VARIATE_TILE];
        double *columns[VARIATE_MOST_COLUMNS];
        array_spread(tile.n, work->count, (struct column){accepted, 0, true}, repeated);
        find_memory(work, memory, columns);
        slot_call(&work->block, (struct slot_call){CALL_ADAPT, repeated, .extra.columns = columns});
    }
    return !work->session.failed;
}
