#include "api/reporter.h"

#include "output/path.h"
#include "output/spreadsheet.h"
#include "report/report.h"

#include <inttypes.h>
#include <string.h>

static const char *as_path(const char *name)
{
    return strcmp(name, "-") == 0 ? "/dev/stdout" : name;
}

/* Refuses to share a name with another of the run's files, and lists those among the ones that a
 * partial file must not replace either. */
static bool request_file(const struct reporter *reporter, const char *what,
                         struct output_file_request *file, struct error *error)
{
    const struct experiment *experiment = reporter->experiment;
    const struct run_options *options = reporter->options;
    const struct {
        const char *what, *path;
    } others[] = {{"samples", experiment->output.text},
                  {"checkpoint", options->checkpoint},
                  {"report", options->report},
                  {"table", options->table}};
    const char **kept =
        ARENA_NEW(reporter->arena, const char *, experiment->input_count + COUNT_OF(others), error);
    if (!kept)
        return false;
    memcpy(kept, experiment->inputs, experiment->input_count * sizeof *kept);
    file->inputs = kept;
    file->input_count = experiment->input_count;
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (!others[i].path || strcmp(others[i].what, what) == 0)
            continue;
        if (path_same_file(as_path(file->path), as_path(others[i].path)))
            return error_input(
                error, NOWHERE,
                "the %s and the %s would both be written to %s; give the %s another name", what,
                others[i].what, as_path(others[i].path), what);
        kept[file->input_count++] = others[i].path;
    }
    return true;
}

static bool check_page_name(const char *path, struct error *error)
{
    const char *extension = path_extension(path);
    struct error unused;
    return *extension == '\0' || !output_format_named(extension + 1, &unused) ||
           error_input(error, NOWHERE,
                       "a report is a web page, so it cannot be '%s'; end its name in .html, or "
                       "use --table for the estimates and --output for the samples",
                       path);
}

bool reporter_open(struct reporter *reporter, struct error *error)
{
    struct output_file_request page = {.path = reporter->options->report};
    struct output_file_request table = {.path = reporter->options->table};
    if (page.path &&
        !(request_file(reporter, "report", &page, error) && check_page_name(page.path, error) &&
          (reporter->report = report_open(&page, reporter->arena, error))))
        return false;
    return !table.path || (request_file(reporter, "table", &table, error) &&
                           (reporter->table = spreadsheet_open(&table, reporter->arena, error)));
}

bool reporter_add(struct reporter *reporter, const struct result *result, struct error *error)
{
    reporter->seed = result->seed;
    reporter->samples = result->samples;
    return (!reporter->table || spreadsheet_add(reporter->table, result, error)) &&
           (!reporter->report || report_add(reporter->report, result, error));
}

static const char **add_option(const char **word, const char *option, const char *value)
{
    *word++ = option;
    *word++ = value;
    return word;
}

/* All that decides the results and the sample file, and nothing else. */
static const char **repeating_command(const struct reporter *reporter, bool partial,
                                      struct error *error)
{
    /* variate run FILE, three options with their values, and NULL. */
    enum { OTHER_WORDS = 10 };
    static const char seed_setting[] = "rng.seed=";
    const struct experiment *experiment = reporter->experiment;
    const struct experiment_overrides *overrides = &reporter->options->overrides;
    struct arena *arena = reporter->arena;
    const char **words = ARENA_NEW(arena, const char *, 2 * overrides->count + OTHER_WORDS, error);
    const char *path =
        arena_format(arena, error, "%s%s", *experiment->path == '-' ? "./" : "", experiment->path);
    const char *samples = arena_format(arena, error, "%" PRIu64, reporter->samples);
    const char *seed = arena_format(arena, error, "%" PRIu64, reporter->seed);
    if (!words || !path || !samples || !seed)
        return NULL;

    const char **word = add_option(words, "variate", "run");
    *word++ = path;
    for (size_t i = 0; i < overrides->count; i++)
        if (strncmp(overrides->settings[i], seed_setting, sizeof seed_setting - 1) != 0)
            word = add_option(word, "--set", overrides->settings[i]);
    if (overrides->output)
        word = add_option(word, "--output", overrides->output);
    if (experiment->max_seconds > 0 && experiment->sweep_count == 0 && !partial)
        word = add_option(word, "--samples", samples);
    add_option(word, "--seed", seed);
    return words;
}

bool reporter_finish(const struct reporter *reporter, bool partial, struct reporter_paths *paths,
                     struct error *error)
{
    if (reporter->table && !spreadsheet_commit(reporter->table, partial, &paths->table, error))
        return false;
    if (!reporter->report)
        return true;
    const struct run_options *options = reporter->options;
    bool is_from_memory = options->overrides.array_count > 0 || options->function_count > 0;
    struct report_origin origin = {
        .path = reporter->experiment->path,
        .text = reporter->experiment->text,
        .length = reporter->experiment->length,
        .command = is_from_memory ? NULL : repeating_command(reporter, partial, error),
        .partial = partial};
    return (is_from_memory || origin.command) &&
           report_commit(reporter->report, &origin, &paths->report, error);
}
