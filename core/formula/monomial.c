/* Each operation on one monomial takes bounded time, and a sum of n takes n log n. Sums are
 * factored by the greedy multivariate Horner scheme (Ceberio and Kreinovich 2004). */
#include "formula/monomial.h"

#include "formula/simplify.h"

#include <stdlib.h>
#include <string.h>

enum {
    PARTING_DEPTH = 5, /* how far a base is taken apart: enough for -((y - m) / sqrt(v))^2 / 2 */
    MOST_POWER = 4,    /* past this a power is multiplied out, or a recurrence would pile it up */
};

/* The walk starts with one base, which stands in for any that memory fails. */
bool algebra_start(struct algebra *algebra, struct formula_graph *graph, const struct walk *sealed,
                   struct arena *scratch, struct error *error)
{
    *algebra = (struct algebra){
        .sealed = sealed, .tallies = arena_grow(scratch, NULL, 0, sizeof *algebra->tallies, error)};
    struct rewriter *rewriter = &algebra->rewriter;
    return algebra->tallies && rewriter_start_empty(rewriter, graph, scratch, error) &&
           walk_leaf(&rewriter->walk, rewriter->one, error);
}

static bool is_wide(const struct formula *node)
{
    return node->shape.rank > 0;
}

static bool is_sealed(const struct algebra *algebra, const struct formula *node)
{
    return walk_place(algebra->sealed, node) != SIZE_MAX;
}

/* -- Values ------------------------------------------------------------------------------------ */

static const struct formula *times(struct algebra *algebra, const struct formula *a,
                                   const struct formula *b)
{
    return node_scalar(a) == 1 ? b : OF(algebra, OP_MULTIPLY, a, b);
}

/* exp(c x)^power, without a division. */
static const struct formula *power_of_exp(struct algebra *algebra, const struct formula *x,
                                          double power)
{
    if (node_is_map(x, OP_MULTIPLY) && !is_sealed(algebra, x) &&
        isnormal(node_scalar(x->operands[1]) * power)) {
        power *= node_scalar(x->operands[1]);
        x = x->operands[0];
    }
    return OF(algebra, OP_EXP, OF(algebra, OP_MULTIPLY, x, NUMBER(algebra, power)));
}

/* All the powers of a base share one root and one reciprocal of each, since those are slow. */
static const struct formula *value_of(struct algebra *algebra, struct factor factor)
{
    const struct formula *base = factor.base;
    const struct formula *one = algebra->rewriter.one;
    if (factor.power == 1)
        return base;
    if (factor.power < 0 && is_wide(base) && node_is_map(base, OP_EXP) && !is_sealed(algebra, base))
        return power_of_exp(algebra, base->operands[0], factor.power);
    double whole = trunc(factor.power);
    if (whole != 0 && whole != factor.power)
        return times(algebra, value_of(algebra, (struct factor){base, whole}),
                     value_of(algebra, (struct factor){base, factor.power - whole}));
    const struct formula *size = NUMBER(algebra, fabs(factor.power));
    if (factor.power > 0)
        return OF(algebra, OP_POWER, base, size);
    if (whole == 0)
        return OF(algebra, OP_DIVIDE, one, OF(algebra, OP_SQRT, base));
    return OF(algebra, OP_POWER, OF(algebra, OP_DIVIDE, one, base), size);
}

/* Factors go in the order in which they came, so that products which start alike share nodes.
 * Constants go last, and fold into one. */
static const struct formula *product_of(struct algebra *algebra, const struct monomial *product,
                                        bool wide)
{
    const struct formula *varying = algebra->rewriter.one;
    const struct formula *constant = NUMBER(algebra, wide ? 1 : product->coefficient);
    for (size_t i = 0; i < product->count; i++) {
        struct factor factor = product->factors[i];
        const struct formula **part = factor.base->values ? &constant : &varying;
        if (is_wide(factor.base) == wide)
            *part = times(algebra, *part, value_of(algebra, factor));
    }
    return times(algebra, varying, constant);
}

static const struct formula *guarded(struct algebra *algebra, const struct formula *guard,
                                     const struct formula *value)
{
    bool needless = !guard || value == guard || (guard->condition && node_scalar(value) == 1);
    return needless ? (guard ? guard : value)
                    : OF(algebra, OP_IF, guard, value, algebra->rewriter.zero);
}

const struct formula *monomial_value(struct algebra *algebra, const struct monomial *product)
{
    if (product->coefficient == 0)
        return algebra->rewriter.zero;
    const struct formula *wide = product_of(algebra, product, true);
    const struct formula *value = times(algebra, wide, product_of(algebra, product, false));
    bool is_multiple = product->count == 1 && product->factors[0].base == product->guard &&
                       product->factors[0].power > 0;
    return is_multiple ? value : guarded(algebra, product->guard, value);
}

/* -- Products ---------------------------------------------------------------------------------- */

static size_t place_of(const struct monomial *product, const struct formula *base)
{
    size_t i = 0;
    while (i < product->count && product->factors[i].base != base)
        i++;
    return i;
}

double monomial_power(const struct monomial *product, const struct formula *base)
{
    size_t i = place_of(product, base);
    return i < product->count ? product->factors[i].power : 0;
}

void monomial_remove(struct monomial *product, const struct formula *base)
{
    size_t i = place_of(product, base);
    if (i < product->count)
        memmove(&product->factors[i], &product->factors[i + 1],
                (--product->count - i) * sizeof(struct factor));
}

/* Takes a number into the coefficient, if that keeps all its digits. */
static bool absorb(struct algebra *algebra, struct monomial *product, struct factor factor)
{
    double number = simplify_common_value(factor.base);
    if (!isfinite(number))
        return false;
    if (factor.power != 1) {
        factor.base = NUMBER(algebra, number);
        number = factor.base ? node_scalar(value_of(algebra, factor)) : NAN;
    }
    if (number != 0 && !isnormal(product->coefficient * number))
        return false;
    product->coefficient *= number;
    return true;
}

/* Multiplies by the factor as it is. A product that is full is first multiplied out. */
static void insert(struct algebra *algebra, struct monomial *product, struct factor factor)
{
    algebra->failed |= !factor.base;
    if (!factor.base || product->coefficient == 0 || absorb(algebra, product, factor))
        return;
    size_t i = place_of(product, factor.base);
    double held = i < product->count ? product->factors[i].power : 0;
    bool piles_up = held * factor.power > 0 && fabs(held + factor.power) > MOST_POWER;
    if (i == MOST_FACTORS || piles_up) {
        struct monomial full = *product;
        *product = (struct monomial){1, .guard = full.guard};
        insert(algebra, product, (struct factor){product_of(algebra, &full, true), 1});
        insert(algebra, product, (struct factor){product_of(algebra, &full, false), 1});
        i = place_of(product, factor.base);
    }
    if (i == product->count)
        product->factors[product->count++] = factor;
    else if ((product->factors[i].power += factor.power) == 0)
        monomial_remove(product, factor.base);
}

/* A product of two parts that cost alike is cheaper as it stands, unless a divisor may cancel. */
static bool is_worth_parting(const struct formula *product)
{
    const struct formula *a = product->operands[0];
    const struct formula *b = product->operands[1];
    return a == b || a->values || b->values || is_wide(a) != is_wide(b) ||
           node_is_map(a, OP_DIVIDE) || node_is_map(b, OP_DIVIDE);
}

/* Only a whole power is taken apart, since the root of x * x is not x. */
static void take_apart(struct algebra *algebra, struct monomial *product, struct factor factor,
                       int depth)
{
    const struct formula *node = factor.base;
    double power = factor.power;
    bool may_part = node && depth > 0 && node->kind == NODE_MAP && !node->values &&
                    power == floor(power) && !is_sealed(algebra, node);
    enum operation_id id = may_part ? node->operation : OP_COUNT;
    if (id == OP_DIVIDE || (id == OP_MULTIPLY && is_worth_parting(node))) {
        take_apart(algebra, product, (struct factor){node->operands[0], power}, depth - 1);
        power = id == OP_DIVIDE ? -power : power;
        take_apart(algebra, product, (struct factor){node->operands[1], power}, depth - 1);
    } else if (id == OP_SQRT || id == OP_SMALL_POWER) {
        power *= id == OP_SQRT ? 0.5 : node_scalar(node->operands[1]);
        take_apart(algebra, product, (struct factor){node->operands[0], power}, depth - 1);
    } else {
        insert(algebra, product, factor);
    }
}

void monomial_multiply(struct algebra *algebra, struct monomial *product,
                       const struct formula *base, double power)
{
    if (power != 0)
        take_apart(algebra, product, (struct factor){base, power}, PARTING_DEPTH);
}

void monomial_scale(struct algebra *algebra, struct monomial *product, double number)
{
    insert(algebra, product, (struct factor){NUMBER(algebra, number), 1});
}

static bool may_be_zero(const struct formula *node)
{
    for (size_t i = 0; node->values && i < node_width(node); i++)
        if (node->values[i] == 0)
            return true;
    return !node->values;
}

void monomial_guard(struct algebra *algebra, struct monomial *product, const struct formula *guard)
{
    if (guard && !may_be_zero(guard))
        return;
    product->guard = guarded(algebra, product->guard, guard);
    algebra->failed |= !product->guard;
}

struct wide_part monomial_take_wide(struct algebra *algebra, struct monomial *product)
{
    struct wide_part part = {product_of(algebra, product, true),
                             product->guard && is_wide(product->guard)};
    for (size_t i = product->count; i-- > 0;)
        if (is_wide(product->factors[i].base))
            monomial_remove(product, product->factors[i].base);
    if (part.guarded) {
        part.value = guarded(algebra, product->guard, part.value);
        product->guard = NULL;
    }
    return part;
}

void monomial_put_wide(struct algebra *algebra, struct monomial *product, struct wide_part image)
{
    insert(algebra, product, (struct factor){image.value, 1});
    if (image.guarded)
        monomial_guard(algebra, product, image.value);
}

/* -- Sums -------------------------------------------------------------------------------------- */

/* Each of these functions leaves the sum in the first of its terms. */

enum { NO_KEY = -1 };

static int by_key(const void *first, const void *second)
{
    const struct summand *a = first;
    const struct summand *b = second;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static void sort_terms(size_t count, struct summand *terms)
{
    for (size_t i = 0; i < count; i++)
        terms[i].order = i;
    qsort(terms, count, sizeof *terms, by_key);
}

/* How many terms have the key of the first. */
static size_t run_length(size_t count, const struct summand *terms)
{
    size_t length = 1;
    while (length < count && terms[length].key == terms[0].key)
        length++;
    return length;
}

static const struct formula *plus(struct algebra *algebra, const struct formula *total,
                                  const struct formula *term, double weight)
{
    if (weight == -1)
        return OF(algebra, OP_SUBTRACT, total, term);
    return OF(algebra, OP_ADD, total, OF(algebra, OP_MULTIPLY, term, NUMBER(algebra, weight)));
}

/* The terms from the first on whose coefficients differ only in sign, over the first coefficient.
 */
static const struct formula *add_alike(struct algebra *algebra, size_t count,
                                       const struct summand *terms, size_t *added)
{
    const struct formula *total = NULL;
    double unit = terms[0].term->coefficient;
    size_t i = 0;
    for (; i < count && fabs(terms[i].term->coefficient) == fabs(unit); i++) {
        struct monomial bare = *terms[i].term;
        bare.coefficient = 1;
        const struct formula *value = monomial_value(algebra, &bare);
        total = i == 0 ? value : plus(algebra, total, value, terms[i].term->coefficient / unit);
    }
    *added = i;
    return total;
}

static bool is_constant(const struct monomial *product)
{
    for (size_t i = 0; i < product->count; i++)
        if (!product->factors[i].base->values)
            return false;
    return !product->guard || product->guard->values;
}

/* Puts first the coefficients that are nearest to 1, and of those the positive ones. */
static double coefficient_key(double coefficient)
{
    double size = fabs(coefficient);
    double distance = size < 1 ? 1 / size : size;
    return coefficient < 0 ? nextafter(distance, INFINITY) : distance;
}

/* Folds the constant terms into one, drops zeros, and keys the rest. Returns how many are left. */
static size_t fold_constants(struct algebra *algebra, size_t count, struct summand *terms)
{
    struct monomial *spare = NULL;
    const struct formula *constant = NULL;
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        struct monomial *term = terms[i].term;
        if (term->coefficient != 0 && !is_constant(term)) {
            terms[left++] = (struct summand){term, .key = coefficient_key(term->coefficient)};
            continue;
        }
        const struct formula *value = monomial_value(algebra, term);
        constant = spare ? plus(algebra, constant, value, 1) : value;
        spare = term;
    }
    if (!spare)
        return left;
    *spare = MONOMIAL_ONE;
    insert(algebra, spare, (struct factor){constant, 1});
    terms[left] = (struct summand){spare, .key = spare->count > 0 ? 1 : INFINITY};
    return left + (left == 0 || spare->coefficient != 0);
}

/* One coefficient stays outside the sum, so the terms that have it need no product. */
static void add_up(struct algebra *algebra, size_t count, struct summand *terms)
{
    if (count == 1 || (count = fold_constants(algebra, count, terms)) == 1)
        return;
    sort_terms(count, terms);
    double unit = terms[0].term->coefficient;
    size_t done;
    const struct formula *total = add_alike(algebra, count, terms, &done);
    for (size_t added; done < count; done += added)
        total = plus(algebra, total, add_alike(algebra, count - done, terms + done, &added),
                     terms[done].term->coefficient / unit);
    *terms[0].term = (struct monomial){.coefficient = unit};
    insert(algebra, terms[0].term, (struct factor){total, 1});
}

/* A number for the node that does not depend on where it lies in memory; 0 after a failure. */
static size_t number_of(struct algebra *algebra, const struct formula *node)
{
    struct walk *bases = &algebra->rewriter.walk;
    struct error *error = algebra->rewriter.error;
    size_t known = bases->nodes.count;
    size_t place = walk_place(bases, node);
    if (place != SIZE_MAX)
        return place;
    size_t(*tallies)[2] = arena_grow(bases->arena, algebra->tallies, known, sizeof *tallies, error);
    algebra->failed |= !tallies || !walk_leaf(bases, node, error);
    if (algebra->failed)
        return 0;
    algebra->tallies = tallies;
    tallies[known][0] = tallies[known][1] = 0;
    return known;
}

/* A base counts apart as a divisor. */
static size_t *tally_of(struct algebra *algebra, struct factor factor)
{
    size_t number = number_of(algebra, factor.base);
    return &algebra->tallies[number][factor.power < 0];
}

/* Keys each term by the one of its factors that the most terms share, if any other has it. */
static void key_by_factors(struct algebra *algebra, size_t count, struct summand *terms)
{
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < terms[i].term->count; k++)
            ++*tally_of(algebra, terms[i].term->factors[k]);
    for (size_t i = 0; i < count; i++) {
        size_t most = 1;
        terms[i].key = NO_KEY;
        for (size_t k = 0; k < terms[i].term->count; k++) {
            struct factor factor = terms[i].term->factors[k];
            size_t tally = *tally_of(algebra, factor);
            double key = (double)(2 * number_of(algebra, factor.base) + (factor.power < 0));
            if (tally > most || (tally == most && key < terms[i].key)) {
                most = tally;
                terms[i].key = key;
            }
        }
    }
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < terms[i].term->count; k++)
            *tally_of(algebra, terms[i].term->factors[k]) = 0;
}

static void add_factored(struct algebra *algebra, size_t count, struct summand *terms);

/* Of terms that all hold the base that is their key. Each level of the recursion takes a power from
 * every term, so the depth is bounded by a term's degree. */
static void add_multiples(struct algebra *algebra, size_t count, struct summand *terms)
{
    const struct formula *base = algebra->rewriter.walk.nodes.items[(size_t)terms[0].key / 2];
    double least = INFINITY;
    for (size_t i = 0; i < count; i++)
        if (fabs(monomial_power(terms[i].term, base)) < fabs(least))
            least = monomial_power(terms[i].term, base);
    for (size_t i = 0; i < count; i++) {
        struct monomial *term = terms[i].term;
        if ((term->factors[place_of(term, base)].power -= least) == 0)
            monomial_remove(term, base);
    }
    add_factored(algebra, count, terms);
    struct monomial sum = {terms[0].term->coefficient, 1, {{base, least}}, NULL};
    for (size_t k = 0; k < terms[0].term->count; k++)
        insert(algebra, &sum, terms[0].term->factors[k]);
    *terms[0].term = sum;
}

static void add_factored(struct algebra *algebra, size_t count, struct summand *terms)
{
    if (count == 1)
        return;
    key_by_factors(algebra, count, terms);
    sort_terms(count, terms);
    size_t groups = 0;
    for (size_t i = 0, length; i < count && !algebra->failed; i += length) {
        length = terms[i].key == NO_KEY ? 1 : run_length(count - i, terms + i);
        if (length > 1)
            add_multiples(algebra, length, terms + i);
        terms[groups++] = terms[i];
    }
    if (!algebra->failed)
        add_up(algebra, groups, terms);
}

/* Only terms with one guard can share factors. If each has some guard, the sum is its own: where it
 * is 0, all of them may have been left out. */
struct monomial monomial_sum(struct algebra *algebra, size_t count, struct summand *terms)
{
    if (count == 1)
        return *terms[0].term;
    for (size_t i = 0; i < count; i++) {
        const struct formula *guard = terms[i].term->guard;
        terms[i].key = guard ? (double)number_of(algebra, guard) : NO_KEY;
    }
    sort_terms(count, terms);
    bool all_guarded = terms[0].key != NO_KEY;
    size_t groups = 0;
    for (size_t i = 0, length; i < count; i += length) {
        length = run_length(count - i, terms + i);
        const struct formula *guard = terms[i].term->guard;
        for (size_t k = i; k < i + length; k++)
            terms[k].term->guard = NULL;
        add_factored(algebra, length, terms + i);
        terms[i].term->guard = guard;
        terms[groups++] = terms[i];
    }
    add_up(algebra, groups, terms);
    struct monomial sum = *terms[0].term;
    if (all_guarded && !sum.guard && sum.count == 1)
        sum.guard = sum.factors[0].base;
    return sum;
}
