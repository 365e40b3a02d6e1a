/* A variable that is a loop: its rows, and the variables that stand for their last values. */
#include "experiment/reader.h"

#include <string.h>
#include <strings.h>

enum key { START, STEPS, STEP, UNTIL, KEYS };

static const char *const keys[KEYS] = {"start", "steps", "step", "until"};

bool reader_is_process(const struct node *value)
{
    for (size_t i = 0; value->kind == NODE_MAPPING && i < value->count; i++)
        for (size_t k = 0; k < KEYS; k++)
            if (strcasecmp(value->entries[i].key->text, keys[k]) == 0)
                return true;
    return false;
}

static bool check_keys(const struct node *name, const struct node_entry *found, struct error *error)
{
    if ((found[START].value && !field_expect(found[START].value, NODE_MAPPING, "start", error)) ||
        (found[STEP].value && !field_expect(found[STEP].value, NODE_MAPPING, "step", error)))
        return false;
    if (!found[STEP].value || found[STEP].value->count == 0)
        return error_input(error, name->where,
                           "the process '%.80s' has no rows under 'step'; add one such as "
                           "'x: normal(x, 1)', and give x its first value under 'start'",
                           name->text);
    return found[STEPS].value || found[UNTIL].value ||
           error_input(error, name->where,
                       "the process '%.80s' would never end; give it a number of 'steps', or a "
                       "condition under 'until'",
                       name->text);
}

static struct experiment_row *add_row(struct reader *reader, struct experiment_process *process,
                                      const struct node_entry *entry)
{
    if (reader_is_process(entry->value)) {
        error_input(reader->error, entry->key->where,
                    "a row cannot be a process; give the outer loop a row that counts the inner "
                    "steps, or write the inner loop as a plugin");
        return NULL;
    }
    struct experiment_row *row = &process->rows[process->row_count++];
    if (!reader_take_variable(reader, entry, &row->variable))
        return NULL;
    if (row->variable.sampler != SAMPLER_IMPORTANCE && !row->variable.update)
        return row;
    error_input(reader->error, entry->key->where,
                row->variable.update ? "a row is drawn whole in each step; remove its 'update'"
                                     : "the rows of a process carry no importance weights; remove "
                                       "the sampler, and for a rare event use 'method: adaptive'");
    return NULL;
}

static bool add_rows(struct reader *reader, struct experiment_process *process,
                     const struct node *map)
{
    for (size_t i = 0; map && i < map->count; i++) {
        const struct node *name = map->entries[i].key;
        if (strcmp(name->text, keys[STEPS]) == 0 || strcmp(name->text, keys[UNTIL]) == 0)
            return error_input(reader->error, name->where,
                               "'%s' belongs to the process itself; indent it as far as 'step', or "
                               "rename this row",
                               name->text);
        struct experiment_row *row =
            reader_check_name(reader, name) ? add_row(reader, process, &map->entries[i]) : NULL;
        if (!row)
            return false;
        row->member = process->members.count;
        if (!names_find(&process->members, name->text, &row->member) &&
            !names_put(&process->members, name->text, row->member, reader->arena, reader->error))
            return false;
    }
    return true;
}

static bool read_rows(struct reader *reader, struct experiment_process *process,
                      const struct node_entry *found)
{
    size_t most = (found[START].value ? found[START].value->count : 0) + found[STEP].value->count;
    struct experiment_row *steps = NULL;
    struct experiment_row *until = NULL;
    process->rows = ARENA_NEW(reader->arena, struct experiment_row, most + 2, reader->error);
    if (!process->rows || !add_rows(reader, process, found[START].value) ||
        (found[STEPS].value && !(steps = add_row(reader, process, &found[STEPS]))))
        return false;
    process->first_of_step = process->row_count;
    if (!add_rows(reader, process, found[STEP].value) ||
        (found[UNTIL].value && !(until = add_row(reader, process, &found[UNTIL]))))
        return false;
    process->member_count = process->members.count + 1;
    if (steps)
        steps->member = process->member_count - 1;
    if (until)
        until->member = process->member_count;
    process->steps = steps;
    process->until = until;
    return true;
}

/* Lists the rows' formulas as the process's target, so that a search of all targets for a name or
 * a call covers them too. */
static const struct syntax *list_formulas(struct reader *reader,
                                          const struct experiment_process *process,
                                          struct position where)
{
    struct syntax *children = NULL;
    size_t count = 0;
    for (size_t i = 0; i < process->row_count; i++) {
        const struct experiment_variable *row = &process->rows[i].variable;
        const struct syntax *parts[] = {row->target, row->size,     row->proposal,
                                        row->k,      row->observed, row->init};
        for (size_t j = 0; j < COUNT_OF(parts); j++) {
            if (!parts[j])
                continue;
            children = arena_grow(reader->arena, children, count, sizeof *children, reader->error);
            if (!children)
                return NULL;
            children[count++] = *parts[j];
        }
    }
    struct syntax list = {SYNTAX_LIST, where, .count = count, .children = children};
    return arena_copy(reader->arena, &list, 1, sizeof list, reader->error);
}

static bool add_member(struct reader *reader, const struct node *process,
                       struct experiment_text row)
{
    struct syntax name = {SYNTAX_NAME, row.where, .name = process->text};
    struct experiment_variable member = {
        .name = {arena_format(reader->arena, reader->error, "%s.%s", process->text, row.text),
                 row.where},
        .target = arena_copy(reader->arena, &name, 1, sizeof name, reader->error),
        .is_member = true,
    };
    return member.name.text && member.target && reader_add_variable(reader, member);
}

bool reader_take_process(struct reader *reader, const struct node_entry *entry)
{
    const struct node *name = entry->key;
    struct node_entry found[KEYS];
    struct experiment_process *process =
        ARENA_NEW(reader->arena, struct experiment_process, 1, reader->error);
    if (!process || !field_keys(entry->value, FIELD_WORDS("process", keys), found, reader->error) ||
        !check_keys(name, found, reader->error) || !read_rows(reader, process, found))
        return false;
    struct experiment_variable variable = {.name = {name->text, name->where},
                                           .target = list_formulas(reader, process, name->where),
                                           .process = process};
    if (!variable.target || !reader_add_variable(reader, variable))
        return false;
    for (size_t i = 0, member = 0; member < process->members.count; i++) {
        if (process->rows[i].member != member)
            continue;
        if (!add_member(reader, name, process->rows[i].variable.name))
            return false;
        member++;
    }
    return add_member(reader, name, (struct experiment_text){keys[STEPS], name->where});
}
