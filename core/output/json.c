#include "output/print.h"

#include "base/limits.h"
#include "config.h"

#include <jansson.h>
#include <math.h>

/* jansson's setters take over their value, and fail on NULL, so one flag gathers every failure. */
struct object {
    json_t *json;
    bool failed;
};

static void put(struct object *object, const char *key, json_t *value)
{
    object->failed |= json_object_set_new(object->json, key, value) != 0;
}

static json_t *finish(struct object object)
{
    if (object.failed)
        json_decref(object.json);
    return object.failed ? NULL : object.json;
}

static json_t *append(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *number(double value)
{
    if (!isfinite(value))
        return json_null();
    bool whole = value == floor(value) && fabs(value) <= LIMIT_COUNT;
    return whole ? json_integer((json_int_t)value) : json_real(value);
}

static json_t *numbers(const double *values, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        array = append(array, number(values[i]));
    return array;
}

/* A message may quote a path in any encoding, or have been cut inside a character. */
static json_t *message(const char *text)
{
    json_t *string = json_string(text);
    char plain[sizeof((struct error){0}).message] = {0};
    for (size_t i = 0; !string && text[i] && i + 1 < sizeof plain; i++)
        plain[i] = (char)(text[i] & 0x80 ? '?' : text[i]);
    return string ? string : json_string(plain);
}

static void put_if_known(struct object *object, const char *key, double value)
{
    if (!isnan(value))
        put(object, key, number(value));
}

static json_t *estimate_json(const struct result *result, const struct result_estimate *estimate)
{
    struct object object = {.json = json_object()};
    put(&object, "value", number(estimate->value));
    put(&object, "error", estimate->reason ? json_null() : number(estimate->error));
    put(&object, "interval", estimate->reason ? json_null() : numbers(estimate->interval, 2));
    put(&object, "reliable", json_boolean(!estimate->reason));
    if (estimate->reason)
        put(&object, "reason", message(estimate->reason));
    if (result->chains > 0) {
        put(&object, "ess", number(estimate->ess));
        put(&object, "rhat", number(estimate->rhat));
    }
    return finish(object);
}

static void put_setting(struct object *section, const struct result *result, size_t index)
{
    put(section, result->sweep[index].name, number(result->sweep[index].value));
}

static void put_variable(struct object *section, const struct result *result, size_t index)
{
    const struct result_variable *variable = &result->variables[index];
    struct object object = {.json = json_object()};
    if (variable->sampler)
        put(&object, "sampler", json_string(variable->sampler));
    put_if_known(&object, "k", variable->k);
    put_if_known(&object, "acceptance", variable->acceptance);
    put_if_known(&object, "log_normalizer", variable->log_normalizer);
    put_if_known(&object, "u_error", variable->u_error);
    put(section, variable->name, finish(object));
}

static void put_estimate(struct object *section, const struct result *result, size_t index)
{
    put(section, result->estimates[index].name, estimate_json(result, &result->estimates[index]));
}

static void put_summary(struct object *section, const struct result *result, size_t index)
{
    static const char *const levels[RESULT_QUANTILES] = {"2.5%", "25%", "50%", "75%", "97.5%"};
    const struct result_summary *summary = &result->summaries[index];
    struct object quantiles = {.json = json_object()};
    for (size_t i = 0; i < RESULT_QUANTILES; i++)
        put(&quantiles, levels[i], estimate_json(result, &summary->quantiles[i]));

    struct object histogram = {.json = json_object()};
    put(&histogram, "low", number(summary->low));
    put(&histogram, "high", number(summary->high));
    put(&histogram, "mass", numbers(summary->mass, summary->bins));

    struct object object = {.json = json_object()};
    put(&object, "mean", estimate_json(result, &summary->mean));
    put(&object, "sd", estimate_json(result, &summary->sd));
    put(&object, "quantiles", finish(quantiles));
    put(&object, "histogram", finish(histogram));
    put(section, summary->name, finish(object));
}

static struct object describe_run(const struct result *result)
{
    struct object run = {.json = json_object()};
    put(&run, "version", json_string(PACKAGE_VERSION));
    put(&run, "method", json_string(result->method));
    put(&run, "engine", json_string(result->engine));
    put(&run, "seed", json_integer((json_int_t)result->seed));
    put(&run, "samples", json_integer((json_int_t)result->samples));
    put(&run, "seconds", number(result->seconds));
    if (result->chains > 0) {
        put(&run, "chains", json_integer((json_int_t)result->chains));
        put(&run, "warmup", json_integer((json_int_t)result->warmup));
        put(&run, "thin", json_integer((json_int_t)result->thin));
    }
    put_if_known(&run, "weights_ess", result->weights_ess);
    if (result->end != RESULT_COMPLETE)
        put(&run, result->end == RESULT_CAPPED ? "capped" : "partial", json_true());
    return run;
}

static struct object describe_warnings(const struct result *result)
{
    json_t *warnings = json_array();
    for (size_t i = 0; i < result->warning_count; i++)
        warnings = append(warnings, message(result->warnings[i]));
    struct object object = {.json = json_object()};
    put(&object, "warnings", warnings);
    return object;
}

/* Writes an object's members without its braces, and frees it. */
static bool write_members(FILE *stream, const char *before, struct object object)
{
    bool written = !object.failed && fputs(before, stream) >= 0 &&
                   json_dumpf(object.json, stream, JSON_EMBED) == 0;
    json_decref(object.json);
    return written;
}

/* One member at a time, so that a vector of 100,000 never stands in memory as a tree. */
static bool write_section(FILE *stream, const char *key, const struct result *result, size_t count,
                          void (*put_member)(struct object *, const struct result *, size_t))
{
    fprintf(stream, ", \"%s\": {", key);
    for (size_t i = 0; i < count; i++) {
        struct object member = {.json = json_object()};
        put_member(&member, result, i);
        if (!write_members(stream, i > 0 ? ", " : "", member))
            return false;
    }
    return fputs("}", stream) >= 0;
}

bool output_json(FILE *stream, const struct result *result, struct error *error)
{
    bool written =
        write_members(stream, "{", describe_run(result)) &&
        (result->sweep_count == 0 ||
         write_section(stream, "sweep", result, result->sweep_count, put_setting)) &&
        write_section(stream, "variables", result, result->variable_count, put_variable) &&
        write_section(stream, "estimates", result, result->estimate_count, put_estimate) &&
        (result->summary_count == 0 ||
         write_section(stream, "summaries", result, result->summary_count, put_summary)) &&
        write_members(stream, ", ", describe_warnings(result)) && fputs("}\n", stream) >= 0;
    return written || error_run(error, NOWHERE, "cannot write the result: %m");
}
