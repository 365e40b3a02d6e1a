/* Finds the factors that a move must weigh, and whether a vector's elements can move apart. */
#include "method/chain/density.h"

#include "formula/structure.h"
#include "simd/array.h"

#include <math.h>
#include <string.h>

static struct chain_blanket *blanket_new(size_t most, struct arena *arena, struct error *error)
{
    struct chain_blanket blanket = {
        .factors = ARENA_NEW(arena, const struct chain_variable *, most, error), .columns = 1};
    return blanket.factors ? arena_copy(arena, &blanket, 1, sizeof blanket, error) : NULL;
}

static void add_factor(struct chain_blanket *blanket, const struct chain_variable *variable)
{
    if (!variable->law || variable->role == CHAIN_DRAWN)
        return;
    blanket->factors[blanket->count++] = variable;
    blanket->cost += variable->cost;
}

const struct chain_blanket *chain_blanket_of_all(const struct chain_target *target,
                                                 struct error *error)
{
    size_t count = target->model->variable_count;
    struct chain_blanket *blanket = blanket_new(count, target->model->arena, error);
    for (size_t place = 0; blanket && place < count; place++)
        add_factor(blanket, chain_in_order(target, place));
    return blanket;
}

static bool find_owners(const struct chain_variable *factor, const struct chain_variable *vector,
                        struct formula_owners *owners, struct arena *scratch, struct error *error)
{
    const struct law *law = factor->law;
    const struct formula *input = vector->source->value;
    *owners = (struct formula_owners){.tangled = !law->elementwise || factor->rows > 1};
    if (factor == vector && !owners->tangled)
        return formula_find_owners(input, input, owners, scratch, error);
    for (size_t i = 0; i < law->arguments.count && !owners->tangled; i++) {
        const struct formula *argument = law->arguments.items[i];
        struct formula_owners more;
        if (!formula_find_owners(argument, input, &more, scratch, error) ||
            !formula_join_owners(owners, shape_width(law->shape), more,
                                 shape_width(formula_shape(argument)), scratch, error))
            return false;
    }
    return true;
}

/* Leaves the blanket as it is if some term is tangled. */
static bool part(struct chain_blanket *blanket, struct arena *arena, struct arena *scratch,
                 struct error *error)
{
    const int32_t **all = ARENA_NEW(arena, const int32_t *, blanket->count, error);
    for (size_t k = 0; all && k < blanket->count; k++) {
        struct formula_owners owners;
        if (!find_owners(blanket->factors[k], blanket->factors[0], &owners, scratch, error))
            return false;
        if (!owners.elements)
            return true;
        all[k] = arena_copy(arena, owners.elements, shape_width(blanket->factors[k]->law->shape),
                            sizeof(int32_t), error);
        if (!all[k])
            return false;
    }
    blanket->owners = all;
    blanket->columns = blanket->factors[0]->width;
    return all != NULL;
}

/* Whether the other elements' terms stay the same while every second one is nudged. */
static bool stays_apart(struct chain_density *density, const struct chain_blanket *blanket,
                        const double *x, size_t parity, double direction, double *room)
{
    const struct chain_variable *vector = blanket->factors[0];
    size_t width = density->target->width;
    double *before = room + width;
    double *after = room + 2 * width;
    struct chain_trial trial = {{1, vector->first, vector->width, true}, room, x, false};
    memcpy(room, x, width * sizeof *x);
    array_fill(2 * width, 0, before);
    chain_density_add(density, blanket, &trial, before);
    for (size_t j = vector->first + parity; j < vector->first + vector->width; j += 2)
        room[j] += direction * (law_is_discrete(vector->law) ? 1 : 1e-3 * (fabs(x[j]) + 1e-3));
    chain_density_add(density, blanket, &trial, after);
    for (size_t j = 1 - parity; j < vector->width; j += 2)
        if (after[j] != before[j] && after[j] > -INFINITY)
            return false;
    return true;
}

/* An argument as long as its law may still be read whole, as weights are: only a trial tells. */
static bool confirm(struct chain_density *density, struct chain_blanket *blanket, const double *x,
                    struct arena *scratch, struct error *error)
{
    double *room = ARENA_NEW(scratch, double, 3 * density->target->width, error);
    for (size_t trial = 0; room && blanket->owners && trial < 4; trial++) {
        if (!stays_apart(density, blanket, x, trial % 2, trial < 2 ? 1 : -1, room)) {
            blanket->owners = NULL;
            blanket->columns = 1;
        }
    }
    return room != NULL;
}

const struct chain_blanket *chain_blanket_of(struct chain_density *density,
                                             const struct chain_variable *variable, bool may_part,
                                             const double *x, struct error *error)
{
    struct arena *arena = density->target->model->arena;
    struct chain_blanket *blanket = blanket_new(1 + variable->dependent_count, arena, error);
    if (!blanket)
        return NULL;
    add_factor(blanket, variable);
    for (size_t i = 0; !density->target->gibbs && i < variable->dependent_count; i++)
        add_factor(blanket, variable->dependents[i]);
    if (!may_part || variable->width == 1)
        return blanket;

    struct arena scratch = {0};
    bool found = part(blanket, arena, &scratch, error) &&
                 (blanket->count == 1 || confirm(density, blanket, x, &scratch, error));
    arena_free(&scratch);
    return found ? blanket : NULL;
}
