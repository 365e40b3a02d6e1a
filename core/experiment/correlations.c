/* Reads the entries of `correlations`, joins them into groups, and adds a variable for each. */
#include "experiment/correlations.h"

#include "base/disjoint_sets.h"
#include "base/limits.h"
#include "base/suggest.h"
#include "experiment/reader.h"

enum key { RANK = CORRELATION_RANK, LINEAR, COPULA, BETWEEN, KEYS };

static const char *const keys[KEYS] = {"rank", "linear", "copula", "between"};

static const char example[] = "{between: [a, b], rank: 0.5}";

/* What is known of a variable. */
struct link {
    const struct experiment_correlation *last; /* entry that named it */
    struct experiment_group *group;            /* of a set's root */
};

struct joiner {
    struct reader *reader;
    struct names variables;
    struct link *links;
    size_t *sets; /* of the variables that entries join */
};

static bool refuse_unknown(const struct reader *reader, const struct node *name)
{
    struct suggestion suggestion = {.typed = name->text};
    for (size_t i = 0; i < reader->experiment->variable_count; i++)
        suggest_offer(&suggestion, reader->experiment->variables[i].name.text);
    error_input(reader->error, name->where,
                "'between' takes the names of whole variables, and '%.80s' is not one", name->text);
    suggest_append(&suggestion, reader->error);
    return false;
}

/* A dependent variable is its law's quantile at a place that the copula gives. */
static bool check_keys(const struct experiment_variable *variable, const struct node *name,
                       struct error *error)
{
    if (variable->process || variable->is_member)
        return error_input(error, name->where,
                           "%s belongs to a process, whose rows cannot be correlated; correlate "
                           "the variables that it starts from",
                           name->text);
    if (variable->observed)
        return error_input(error, name->where,
                           "%s is observed, and only drawn variables can be correlated; give the "
                           "data a joint law, or a copula, as their target",
                           name->text);
    bool inverts = variable->sampler == SAMPLER_AUTO || variable->sampler == SAMPLER_INVERSION;
    const char *key = variable->size       ? "size"
                      : variable->proposal ? "proposal"
                      : !inverts           ? "sampler"
                      : variable->init     ? "init"
                                           : NULL;
    return !key || error_input(error, name->where,
                               "%s has '%s', but a correlated variable is one number that comes "
                               "from its copula; remove '%s'",
                               name->text, key, key);
}

static bool read_member(const struct joiner *self, const struct node *name,
                        struct experiment_correlation *entry, size_t *index)
{
    struct error *error = self->reader->error;
    if (!field_expect(name, NODE_TEXT, "a name in 'between'", error))
        return false;
    if (!names_find(&self->variables, name->text, index))
        return refuse_unknown(self->reader, name);
    const struct experiment_correlation *last = self->links[*index].last;
    if (last == entry)
        return error_input(error, name->where, "%s is named twice here; name it once", name->text);
    if (last && (last->kind == CORRELATION_COPULA || entry->kind == CORRELATION_COPULA))
        return error_input(error, name->where,
                           "%s is in two entries, and one has a copula, which cannot be joined to "
                           "another; give all their variables one copula, or use 'rank'",
                           name->text);
    self->links[*index].last = entry;
    /* The roots order the copulas, and so their streams. That of the first name stays one. */
    size_t root = disjoint_sets_find(self->sets, entry->between[0]);
    self->sets[disjoint_sets_find(self->sets, *index)] = root;
    return check_keys(&self->reader->experiment->variables[*index], name, error);
}

static bool read_entry(const struct joiner *self, const struct node *map,
                       struct experiment_correlation *entry)
{
    struct reader *reader = self->reader;
    struct node_entry found[KEYS];
    if (map->kind != NODE_MAPPING)
        return error_input(reader->error, map->where, "write each correlation as in '- %s'",
                           example);
    if (!field_keys(map, FIELD_WORDS("correlation", keys), found, reader->error))
        return false;
    const struct node *between = found[BETWEEN].value;
    if (!between || between->kind != NODE_LIST || between->count < 2)
        return error_input(reader->error, between ? between->where : map->where,
                           "a correlation needs 'between' with two or more variables, as in %s",
                           example);
    if (!!found[RANK].value + !!found[LINEAR].value + !!found[COPULA].value != 1)
        return error_input(
            reader->error, map->where,
            "a correlation needs just one of 'rank', 'linear' and 'copula', as in %s", example);
    entry->kind = found[RANK].value     ? CORRELATION_RANK
                  : found[LINEAR].value ? CORRELATION_LINEAR
                                        : CORRELATION_COPULA;
    entry->count = between->count;
    entry->between = ARENA_NEW(reader->arena, size_t, entry->count, reader->error);
    for (size_t i = 0; entry->between && i < entry->count; i++)
        if (!read_member(self, field_item(between, i), entry, &entry->between[i]))
            return false;
    return entry->between && (entry->value = reader_take_value(reader, found[entry->kind].value));
}

static bool add_member(struct reader *reader, struct experiment_group *group, size_t index,
                       struct position where)
{
    struct experiment_variable *variable = &reader->experiment->variables[index];
    if (variable->group)
        return true;
    if (group->count == LIMIT_DEPENDENT_VARIABLES)
        return error_input(reader->error, where,
                           "with %s, more than the limit of %d variables depend on one another",
                           variable->name.text, LIMIT_DEPENDENT_VARIABLES);
    group->members =
        arena_grow(reader->arena, group->members, group->count, sizeof index, reader->error);
    if (group->members)
        group->members[group->count++] = index;
    variable->group = group;
    return group->members != NULL;
}

static bool join(const struct joiner *self, struct experiment_correlation entry)
{
    struct reader *reader = self->reader;
    struct link *root = &self->links[disjoint_sets_find(self->sets, entry.between[0])];
    if (!root->group)
        root->group = ARENA_NEW(reader->arena, struct experiment_group, 1, reader->error);
    struct experiment_group *group = root->group;
    if (!group || !(group->entries = arena_grow(reader->arena, group->entries, group->entry_count,
                                                sizeof entry, reader->error)))
        return false;
    group->entries[group->entry_count++] = entry;
    for (size_t i = 0; i < entry.count; i++)
        if (!add_member(reader, group, entry.between[i], entry.value->where))
            return false;
    return true;
}

static const struct syntax *list_values(struct reader *reader, const struct experiment_group *group)
{
    struct syntax *list =
        ARENA_NEW(reader->arena, struct syntax, 1 + group->entry_count, reader->error);
    if (!list)
        return NULL;
    *list = (struct syntax){.kind = SYNTAX_LIST,
                            .where = group->entries[0].value->where,
                            .count = group->entry_count,
                            .children = list + 1};
    for (size_t i = 0; i < group->entry_count; i++)
        list[1 + i] = *group->entries[i].value;
    return list;
}

static bool add_copula(struct reader *reader, struct experiment_group *group)
{
    const struct experiment_variable *variables = reader->experiment->variables;
    const struct syntax *first = group->entries[0].value;
    struct experiment_variable copula = {
        .name = {arena_format(reader->arena, reader->error, "copula(%s, %s%s)",
                              variables[group->members[0]].name.text,
                              variables[group->members[1]].name.text,
                              group->count > 2 ? ", ..." : ""),
                 first->where},
        .target = group_names_copula(group) ? first : list_values(reader, group),
        .group = group,
        .is_copula = true};
    group->copula = reader->experiment->variable_count;
    return copula.name.text && copula.target && reader_add_variable(reader, copula);
}

bool reader_take_correlations(struct reader *reader, const struct node_entry *section)
{
    const struct experiment *experiment = reader->experiment;
    size_t count = field_item_count(section->value);
    if (count > 0 && experiment->method->draws_conditionals)
        return error_input(reader->error, section->key->where,
                           "gibbs takes each law as a full conditional, which leaves no room for "
                           "'correlations'; use 'method: metropolis'");
    size_t variables = experiment->variable_count;
    struct joiner self = {reader,
                          .links = ARENA_NEW(reader->arena, struct link, variables, reader->error),
                          .sets = disjoint_sets_new(variables, reader->arena, reader->error)};
    struct experiment_correlation *entries =
        ARENA_NEW(reader->arena, struct experiment_correlation, count, reader->error);
    bool read = self.links && self.sets && entries;
    for (size_t i = 0; read && i < variables; i++)
        read = names_put(&self.variables, experiment->variables[i].name.text, i, reader->arena,
                         reader->error);
    for (size_t i = 0; read && i < count; i++)
        read = read_entry(&self, field_item(section->value, i), &entries[i]);
    for (size_t i = 0; read && i < count; i++)
        read = join(&self, entries[i]);
    for (size_t i = 0; read && i < variables; i++)
        read = !self.links[i].group || add_copula(reader, self.links[i].group);
    return read;
}
