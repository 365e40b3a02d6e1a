/* jansson quotes the texts. It does not write the numbers, since its digits differ between its
 * versions. Members are written as they come, so a vector of 100,000 never stands in memory. */
#include "output/print.h"

#include "base/number.h"
#include "config.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>

struct writer {
    FILE *stream;
    bool after_member; /* so that a comma comes before the next */
    bool failed;
};

/* A message may quote a path in any encoding, or have been cut inside a character. */
static void write_text(struct writer *writer, const char *text)
{
    json_t *string = json_string(text);
    if (!string) {
        char plain[sizeof((struct error){0}).message] = {0};
        for (size_t i = 0; text[i] && i + 1 < sizeof plain; i++)
            plain[i] = (char)(text[i] & 0x80 ? '?' : text[i]);
        string = json_string(plain);
    }
    writer->failed |= json_dumpf(string, writer->stream, JSON_ENCODE_ANY) != 0;
    json_decref(string);
}

/* Here and below, the elements of an array have NULL for a key. */
static void start_member(struct writer *writer, const char *key)
{
    if (writer->after_member)
        fputs(", ", writer->stream);
    writer->after_member = true;
    if (key) {
        write_text(writer, key);
        fputs(": ", writer->stream);
    }
}

static void put_literal(struct writer *writer, const char *key, const char *literal)
{
    start_member(writer, key);
    fputs(literal, writer->stream);
}

static void begin(struct writer *writer, const char *key, const char *bracket)
{
    put_literal(writer, key, bracket);
    writer->after_member = false;
}

static void end(struct writer *writer, const char *bracket)
{
    fputs(bracket, writer->stream);
    writer->after_member = true;
}

static void put_text(struct writer *writer, const char *key, const char *text)
{
    start_member(writer, key);
    write_text(writer, text);
}

static void put_whole(struct writer *writer, const char *key, uint64_t value)
{
    start_member(writer, key);
    fprintf(writer->stream, "%" PRIu64, value);
}

static void put_number(struct writer *writer, const char *key, double value)
{
    /* Adding 0 takes the sign off -0. */
    put_literal(writer, key, isfinite(value) ? number_format(value + 0.0).text : "null");
}

static void put_if_known(struct writer *writer, const char *key, double value)
{
    if (!isnan(value))
        put_number(writer, key, value);
}

static void put_numbers(struct writer *writer, const char *key, const double *values, size_t count)
{
    begin(writer, key, "[");
    for (size_t i = 0; i < count; i++)
        put_number(writer, NULL, values[i]);
    end(writer, "]");
}

static void put_figures(struct writer *writer, const struct result *result,
                        const struct result_estimate *estimate)
{
    put_number(writer, "value", estimate->value);
    if (estimate->reason) {
        put_literal(writer, "error", "null");
        put_literal(writer, "interval", "null");
        put_literal(writer, "reliable", "false");
        put_text(writer, "reason", estimate->reason);
    } else {
        put_number(writer, "error", estimate->error);
        put_numbers(writer, "interval", estimate->interval, 2);
        put_literal(writer, "reliable", "true");
    }
    if (result->chains > 0) {
        put_number(writer, "ess", estimate->ess);
        put_number(writer, "rhat", estimate->rhat);
        if (result_is_ranked(estimate))
            put_number(writer, "ess_tail", estimate->tail_ess);
        put_text(writer, "diagnostics", result_is_ranked(estimate) ? "ranks" : "batches");
    }
}

static void put_way(struct writer *writer, const struct result_way *way)
{
    begin(writer, NULL, "{");
    put_number(writer, "share", way->share);
    put_number(writer, "distance", way->distance);
    begin(writer, "point", "{");
    for (size_t i = 0; i < way->count; i++)
        put_number(writer, way->point[i].name, way->point[i].value);
    end(writer, "}");
    begin(writer, "scores", "{");
    for (size_t i = 0; i < way->count; i++)
        put_number(writer, way->point[i].name, way->point[i].score);
    end(writer, "}");
    end(writer, "}");
}

static void put_estimate(struct writer *writer, const struct result *result,
                         const struct result_estimate *estimate)
{
    size_t count;
    const struct result_way *ways = result_ways_of(result, estimate->name, &count);
    begin(writer, estimate->name, "{");
    put_figures(writer, result, estimate);
    if (result_is_bin(estimate))
        put_numbers(writer, "bin", estimate->bin, 2);
    if (count > 0) {
        begin(writer, "ways", "[");
        for (size_t i = 0; i < count; i++)
            put_way(writer, &ways[i]);
        end(writer, "]");
    }
    end(writer, "}");
}

static void put_statistic(struct writer *writer, const char *key, const struct result *result,
                          const struct result_estimate *statistic)
{
    begin(writer, key, "{");
    put_figures(writer, result, statistic);
    end(writer, "}");
}

static void put_variable(struct writer *writer, const struct result_variable *variable)
{
    begin(writer, variable->name, "{");
    if (variable->sampler)
        put_text(writer, "sampler", variable->sampler);
    put_if_known(writer, "k", variable->k);
    put_if_known(writer, "acceptance", variable->acceptance);
    put_if_known(writer, "log_normalizer", variable->log_normalizer);
    put_if_known(writer, "log_normalizer_error", variable->log_normalizer_error);
    put_if_known(writer, "u_error", variable->u_error);
    end(writer, "}");
}

static void put_move(struct writer *writer, const struct result_move *move)
{
    begin(writer, move->name, "{");
    put_number(writer, "share", move->share);
    put_number(writer, "acceptance", move->acceptance);
    if (move->metric) {
        put_text(writer, "metric", move->metric);
        put_number(writer, "steps", move->steps);
        put_whole(writer, "divergences", (uint64_t)move->divergences);
    }
    end(writer, "}");
}

static void put_summary(struct writer *writer, const struct result *result,
                        const struct result_summary *summary)
{
    static const char *const levels[RESULT_QUANTILES] = {"2.5%", "25%", "50%", "75%", "97.5%"};
    begin(writer, summary->name, "{");
    put_statistic(writer, "mean", result, &summary->mean);
    put_statistic(writer, "sd", result, &summary->sd);

    begin(writer, "quantiles", "{");
    for (size_t i = 0; i < RESULT_QUANTILES; i++)
        put_statistic(writer, levels[i], result, &summary->quantiles[i]);
    end(writer, "}");

    begin(writer, "histogram", "{");
    put_number(writer, "low", summary->low);
    put_number(writer, "high", summary->high);
    put_numbers(writer, "mass", summary->mass, summary->bins);
    end(writer, "}");
    end(writer, "}");
}

static void put_run(struct writer *writer, const struct result *result)
{
    put_text(writer, "version", PACKAGE_VERSION);
    put_text(writer, "method", result->method);
    put_text(writer, "engine", result->engine);
    put_whole(writer, "seed", result->seed);
    put_whole(writer, "samples", result->samples);
    if (result->evaluations > 0)
        put_whole(writer, "evaluations", result->evaluations);
    put_number(writer, "seconds", result->seconds);
    if (result->chains > 0) {
        put_whole(writer, "chains", result->chains);
        put_whole(writer, "warmup", result->warmup);
        put_whole(writer, "thin", result->thin);
    }
    put_if_known(writer, "weights_ess", result->weights_ess);
    if (result->efficiency.name) {
        put_number(writer, "efficiency", result->efficiency.value);
        put_number(writer, "efficiency_error", result->efficiency.error);
    }
    if (result->end != RESULT_COMPLETE)
        put_literal(writer, result->end == RESULT_CAPPED ? "capped" : "partial", "true");
}

static void put_sections(struct writer *writer, const struct result *result)
{
    if (result->sweep_count > 0) {
        begin(writer, "sweep", "{");
        for (size_t i = 0; i < result->sweep_count; i++)
            put_number(writer, result->sweep[i].name, result->sweep[i].value);
        end(writer, "}");
    }

    begin(writer, "variables", "{");
    for (size_t i = 0; i < result->variable_count; i++)
        put_variable(writer, &result->variables[i]);
    end(writer, "}");

    if (result->move_count > 0) {
        begin(writer, "moves", "{");
        for (size_t i = 0; i < result->move_count; i++)
            put_move(writer, &result->moves[i]);
        end(writer, "}");
    }

    begin(writer, "estimates", "{");
    for (size_t i = 0; i < result->estimate_count; i++)
        put_estimate(writer, result, &result->estimates[i]);
    end(writer, "}");

    if (result->summary_count > 0) {
        begin(writer, "summaries", "{");
        for (size_t i = 0; i < result->summary_count; i++)
            put_summary(writer, result, &result->summaries[i]);
        end(writer, "}");
    }

    begin(writer, "warnings", "[");
    for (size_t i = 0; i < result->warning_count; i++)
        put_text(writer, NULL, result->warnings[i]);
    end(writer, "]");
}

bool output_json(FILE *stream, const struct result *result, struct error *error)
{
    struct writer writer = {.stream = stream};
    begin(&writer, NULL, "{");
    put_run(&writer, result);
    put_sections(&writer, result);
    end(&writer, "}\n");
    return (!writer.failed && !ferror(stream)) ||
           error_run(error, NOWHERE, "cannot write the result: %m");
}
