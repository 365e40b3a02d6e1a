/* The sections that give names to formulas: sweep, constants and estimates. */
#include "experiment/reader.h"

#include "base/limits.h"
#include "base/suggest.h"

#include <string.h>

bool reader_check_name(struct reader *reader, const struct node *name)
{
    if (syntax_is_name(name->text) && !strchr(name->text, '.'))
        return true;
    error_input(reader->error, name->where, "formulas could not use '%.80s' as a name; ",
                name->text);
    if (strpbrk(name->text, ":="))
        error_append(reader->error, "write 'name: value', with a space after the ':'");
    else if (strpbrk(name->text, ")]") || name->text[strspn(name->text, "0123456789")] == '\0')
        error_append(reader->error, "if a comma cut it from the value before, quote that value");
    else
        error_append(reader->error,
                     "begin with a letter, go on with letters, digits or '_', and avoid the words "
                     "and, or and not");
    return false;
}

bool reader_check_new_name(struct reader *reader, const struct node *name)
{
    size_t line;
    if (!names_find(&reader->defined, name->text, &line))
        return reader_check_name(reader, name);
    error_input(reader->error, name->where, "'%.80s' is already defined as a constant", name->text);
    if (line > 0)
        error_append(reader->error, ", on line %zu", line);
    error_append(reader->error, "; rename one");
    return false;
}

static struct experiment_formula *room_for(struct reader *reader, const struct node_entry *section)
{
    if (!field_expect(section->value, NODE_MAPPING, section->key->text, reader->error))
        return NULL;
    return ARENA_NEW(reader->arena, struct experiment_formula, section->value->count,
                     reader->error);
}

static bool read_formula(struct reader *reader, const struct node_entry *entry,
                         struct experiment_formula *formula)
{
    formula->name = (struct experiment_text){entry->key->text, entry->key->where};
    formula->value =
        field_has_value(entry, reader->error) ? reader_take_value(reader, entry->value) : NULL;
    return formula->value != NULL;
}

static bool define(struct reader *reader, const struct node_entry *entry,
                   struct experiment_formula *formula)
{
    return reader_check_new_name(reader, entry->key) && read_formula(reader, entry, formula) &&
           names_put(&reader->defined, entry->key->text, entry->key->where.line, reader->arena,
                     reader->error);
}

/* Makes a lone number a list, and counts the points where the text shows how many there are. */
static bool count_points(struct reader *reader, struct experiment_formula *swept, size_t *points)
{
    struct syntax list = *swept->value;
    if (list.kind == SYNTAX_NUMBERS && list.shape.rank == 0)
        list.shape = shape_vector(1);
    *points *= list.kind == SYNTAX_NUMBERS ? list.shape.rows
               : list.kind == SYNTAX_LIST  ? list.count
                                           : 1;
    if (*points > LIMIT_SWEEP_POINTS)
        return error_input(reader->error, swept->name.where,
                           "the sweep has too many points: the limit is %d; shorten its lists",
                           LIMIT_SWEEP_POINTS);
    swept->value = arena_copy(reader->arena, &list, 1, sizeof list, reader->error);
    return swept->value != NULL;
}

bool reader_check_sweep(struct reader *reader)
{
    size_t points = 1;
    for (size_t i = 0; i < reader->experiment->sweep_count; i++)
        if (!count_points(reader, &reader->experiment->sweep[i], &points))
            return false;
    return true;
}

bool reader_take_sweep(struct reader *reader, const struct node_entry *section)
{
    struct experiment *experiment = reader->experiment;
    experiment->sweep = room_for(reader, section);
    for (size_t i = 0; experiment->sweep && i < section->value->count; i++) {
        struct experiment_formula *swept = &experiment->sweep[experiment->sweep_count++];
        if (!define(reader, &section->value->entries[i], swept) ||
            !names_put(&reader->swept, swept->name.text, i, reader->arena, reader->error))
            return false;
    }
    return experiment->sweep != NULL;
}

bool reader_take_constants(struct reader *reader, const struct node_entry *section)
{
    struct experiment *experiment = reader->experiment;
    experiment->constants = room_for(reader, section);
    for (size_t i = 0; experiment->constants && i < section->value->count; i++) {
        const struct node_entry *entry = &section->value->entries[i];
        size_t unused;
        if (!names_find(&reader->swept, entry->key->text, &unused) &&
            !define(reader, entry, &experiment->constants[experiment->constant_count++]))
            return false;
    }
    return experiment->constants != NULL;
}

bool reader_take_estimates(struct reader *reader, const struct node_entry *section)
{
    struct experiment *experiment = reader->experiment;
    experiment->estimates = room_for(reader, section);
    for (size_t i = 0; experiment->estimates && i < section->value->count; i++) {
        const struct node_entry *entry = &section->value->entries[i];
        if (entry->value->kind == NODE_MAPPING)
            return error_input(reader->error, entry->value->where,
                               "an estimate is a formula of statistics; write one such as mean(x)");
        if (!read_formula(reader, entry, &experiment->estimates[experiment->estimate_count++]))
            return false;
    }
    return experiment->estimates != NULL;
}

/* Stops the walk at the name, and learns on the way what else might have been meant. */
static bool is_other_name(void *context, const struct syntax *name)
{
    struct suggestion *suggestion = context;
    suggest_offer(suggestion, name->name);
    return strcmp(name->name, suggestion->typed) != 0;
}

static bool uses(const struct syntax *syntax, struct suggestion *name)
{
    return syntax && !syntax_each_name(syntax, is_other_name, name);
}

static bool any_uses(const struct experiment_formula *formulas, size_t count,
                     struct suggestion *name)
{
    for (size_t i = 0; i < count; i++)
        if (uses(formulas[i].value, name))
            return true;
    return false;
}

/* Columns and kept draws stay text until the plan. */
static bool text_uses(const char *text, struct suggestion *name)
{
    struct arena scratch = {0};
    struct error unused;
    bool used = uses(syntax_parse(text, NOWHERE, &scratch, &unused), name);
    arena_free(&scratch);
    return used;
}

static bool is_used(const struct experiment *experiment, struct suggestion *name)
{
    for (size_t i = 0; i < experiment->column_count; i++)
        if (text_uses(experiment->columns[i].text, name))
            return true;
    for (size_t i = 0; i < experiment->kept_count; i++)
        if (text_uses(experiment->kept[i].text, name))
            return true;
    for (size_t i = 0; i < experiment->variable_count; i++) {
        const struct experiment_variable *variable = &experiment->variables[i];
        if (uses(variable->target, name) || uses(variable->size, name) ||
            uses(variable->proposal, name) || uses(variable->k, name) ||
            uses(variable->observed, name) || uses(variable->init, name))
            return true;
    }
    return any_uses(experiment->constants, experiment->constant_count, name) ||
           any_uses(experiment->sweep, experiment->sweep_count, name) ||
           any_uses(experiment->estimates, experiment->estimate_count, name) ||
           uses(experiment->where, name);
}

static bool check_added(struct reader *reader, const struct experiment_formula *formulas,
                        size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct suggestion name = {.typed = formulas[i].name.text};
        if (formulas[i].name.where.line > 0 || is_used(reader->experiment, &name))
            continue;
        error_input(reader->error, NOWHERE, "no formula uses the constant '%.80s'", name.typed);
        suggest_append(&name, reader->error);
        return false;
    }
    return true;
}

/* A misspelt constant on the command line would leave the old value in force, unseen. */
bool reader_check_settings_are_used(struct reader *reader)
{
    const struct experiment *experiment = reader->experiment;
    return check_added(reader, experiment->constants, experiment->constant_count) &&
           check_added(reader, experiment->sweep, experiment->sweep_count);
}
