#include "plugin/single.h"

#include "plugin/slot.h"

/* No run is long enough to meet a tail of this probability. */
#define NEGLIGIBLE_TAIL 1e-30

static bool takes_numbers(const struct plugin_call *call)
{
    const struct variate_plugin *declared = &call->plugin->declared;
    for (size_t k = 0; k < declared->parameter_count; k++)
        if (!parameter_is_number(&declared->parameters[k]))
            return false;
    return call->shape.rank == 0 && !plugin_is_joint(declared);
}

static bool varies_only_in_placing(const struct plugin_call *call)
{
    const struct variate_plugin *declared = &call->plugin->declared;
    for (size_t k = 0; k < declared->parameter_count; k++)
        if ((call->varying_parameters >> k & 1) &&
            !(declared->parameters[k].flags & (VARIATE_LOCATION | VARIATE_SCALE)))
            return false;
    return plugin_has_draw(declared) && declared->quantile && !plugin_places_logarithm(call);
}

static const double ZERO = 0, ONE = 1;

static const struct plugin_call *bind_standard(const struct plugin_call *call, struct arena *arena,
                                               struct error *error)
{
    const struct variate_plugin *declared = &call->plugin->declared;
    struct plugin_argument given[VARIATE_MOST_PARAMETERS];
    struct plugin_request request = {call->plugin, call->where, .arguments = given};
    for (size_t k = 0; k < declared->parameter_count; k++) {
        const struct variate_parameter *parameter = &declared->parameters[k];
        const double *value = parameter->flags & VARIATE_LOCATION ? &ZERO
                              : parameter->flags & VARIATE_SCALE  ? &ONE
                                                                  : call->columns[k].source.values;
        if (call->columns[k].used)
            given[request.count++] =
                (struct plugin_argument){parameter->name, call->where, SHAPE_SCALAR, value};
    }
    return plugin_bind(&request, arena, error);
}

/* A standard draw that overflows or underflows has lost what a scale could bring back. */
static bool stays_in_range(struct plugin_work *standard)
{
    static const double p = NEGLIGIBLE_TAIL;
    struct error refusal;
    for (enum variate_tail tail = VARIATE_LOWER; tail <= VARIATE_UPPER; tail++) {
        double z = NAN;
        struct plugin_job job = {PLUGIN_QUANTILE, tail, {&p}, .out = {&z}};
        if (!plugin_run(standard, tile_of(1, NULL), &job, &refusal) || !isnormal(z))
            return false;
    }
    return true;
}

/* A standard law that is refused leaves the draws to the other ways. */
static bool start_placing(struct plugin_single *self, const struct plugin_call *call,
                          struct arena *arena, struct error *error)
{
    size_t count = call->plugin->declared.parameter_count;
    size_t location = plugin_find_marked(call, VARIATE_LOCATION);
    size_t scale = plugin_find_marked(call, VARIATE_SCALE);
    const struct plugin_call *standard = bind_standard(call, arena, error);
    if (!standard)
        return error->kind == ERROR_INPUT;
    struct plugin_work *work = plugin_start(standard, VARIATE_RANDOM_BLOCK, arena, error);
    if (!work)
        return false;
    self->standard = stays_in_range(work) ? work : NULL;
    self->location = location < count ? &self->p[location] : &ZERO;
    self->scale = scale < count ? &self->p[scale] : &ONE;
    return true;
}

static void lay_parameters(struct plugin_single *self, const struct plugin_call *call)
{
    for (size_t k = 0; k < call->plugin->declared.parameter_count; k++) {
        const struct binding *column = &call->columns[k];
        self->block.columns[k] = column->used ? &self->p[k] : NULL;
        self->p[k] = column->used && column->source.values ? *column->source.values : NAN;
        if (column->used && !column->source.values) {
            self->arguments[column->source.index] =
                (struct single_argument){&self->p[k], column->admitted};
            self->count++;
        }
    }
}

bool plugin_single_new(const struct plugin_call *call, struct rng_stream *stream,
                       struct plugin_single **single, struct arena *arena, struct error *error)
{
    if (!takes_numbers(call))
        return true;
    struct plugin_single *self = ARENA_NEW(arena, struct plugin_single, 1, error);
    if (!self || (varies_only_in_placing(call) && !start_placing(self, call, arena, error)))
        return false;
    self->session =
        (struct session){.scratch = {.arena = arena}, .refusal = ERROR_RUN, .error = &self->error};
    block_begin(&self->block, call->plugin, &self->session);
    self->block.tile.n = 1;
    self->block.tile.shapes = call->shapes;
    self->block.tile.state = call->instance.state;
    lay_parameters(self, call);
    plugin_single_restart(self, stream);
    self->direct = call->plugin->status ? NULL : call->plugin->code->draw_one;
    if (self->standard || call->plugin->declared.draw_one)
        *single = self;
    return true;
}

void plugin_single_restart(struct plugin_single *single, struct rng_stream *stream)
{
    single->session.stream = stream;
    single->z.used = VARIATE_RANDOM_BLOCK;
    variate_random_begin(&single->random, &single->block.tile);
}

double plugin_single_refill(struct plugin_single *self)
{
    if (!plugin_draw(self->standard, tile_of(VARIATE_RANDOM_BLOCK, NULL), self->session.stream,
                     self->z.values, &self->error))
        return NAN;
    self->z.used = 0;
    return plugin_single_place(self);
}

double plugin_single_call(struct plugin_single *self)
{
    double x = NAN;
    self->session.scratch.top.used = 0;
    self->session.failed = false;
    slot_call(&self->block,
              (struct slot_call){CALL_DRAW_ONE, self->p, &x, {.random = &self->random}});
    bool is_inexact = self->block.integer && parameter_find_outside(ADMITTED_COUNTS, 1, &x) == 0;
    return self->session.failed || is_inexact ? NAN : x;
}
