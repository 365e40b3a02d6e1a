/* In `x: compound(poisson(1e-6), ...)` the count becomes a hidden variable. So the adaptive method
 * learns it, and the search for unseen mass finds a count that no draw has reached. */
#include "experiment/reader.h"

#include <string.h>
#include <strings.h>

static bool is_another(void *own_name, const struct syntax *name)
{
    return strcmp(name->name, own_name) != 0;
}

/* The count of a compound, if it is a call; else NULL. A compound that names its own variable has
 * a pmf in it, and is left whole. */
static const struct syntax *find_count(const struct experiment_variable *variable)
{
    const struct syntax *call = variable->target;
    if (call->kind != SYNTAX_CALL || strcasecmp(call->name, "compound") != 0 || call->count != 2 ||
        variable->observed || variable->process)
        return NULL;
    const char *label = call->children[1].label;
    const struct syntax *count = &call->children[label && strcasecmp(label, "n") == 0];
    bool is_apart = syntax_each_name(call, is_another, (void *)variable->name.text);
    return count->kind == SYNTAX_CALL && is_apart ? count : NULL;
}

static bool lift(struct reader *reader, struct experiment_variable *sum, const struct syntax *count)
{
    const struct syntax *call = sum->target;
    const char *name = arena_format(reader->arena, reader->error, "count(%s)", sum->name.text);
    struct syntax *lifted = ARENA_NEW(reader->arena, struct syntax, 3, reader->error);
    if (!name || !lifted)
        return false;
    lifted[0] = *call;
    lifted[0].children = memcpy(lifted + 1, call->children, 2 * sizeof *lifted);
    lifted[1 + (count - call->children)] = (struct syntax){
        SYNTAX_NAME, count->where, count->text, count->length, name, .label = count->label};
    sum->target = lifted;
    return reader_add_variable(
        reader, (struct experiment_variable){
                    .name = {name, count->where}, .target = count, .size = sum->size, .sum = call});
}

bool reader_lift_counts(struct reader *reader)
{
    const struct experiment *experiment = reader->experiment;
    size_t written = experiment->method->draws_conditionals ? 0 : experiment->variable_count;
    for (size_t i = 0; i < written; i++) {
        const struct syntax *count = find_count(&experiment->variables[i]);
        if (count && !lift(reader, &experiment->variables[i], count))
            return false;
    }
    return true;
}
