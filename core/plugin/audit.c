#include "plugin/audit.h"

#include "base/number.h"
#include "plugin/batch.h"

#include <math.h>

/* What a batch can show. Where an event is rare, the first batches have one value throughout. */
enum evidence { NO_BATCH, ONE_CASE, ONE_VALUE, SEVERAL_VALUES };

/* Noise shows at once in a value of many digits, but a count or a flag may recur by chance. */
enum { FEW_REPEATS = 3, MANY_REPEATS = 16 };

/* The shares by which a value may move: in the same call, and in a batch of another size, for which
 * a library may sum in another order or a solver take other steps. */
#define SAME_CALL 1e-9
#define OTHER_BATCH 1e-4

struct auditor {
    const variate_function *function;
    const variate_batch *batch;
    size_t width;
    struct arena arena;
    struct error *error;
};

static const double *repeat(struct auditor *self, size_t index, size_t copies)
{
    return batch_repeat(self->function, self->batch, index, copies, &self->arena, self->error);
}

/* -- A function of its arguments --------------------------------------------------------------- */

/* A value near 0 may be the difference of larger ones, and carry their rounding. */
static double mean_size(size_t count, const double *values)
{
    double mean = 0;
    for (size_t i = 0; i < count; i++)
        mean += isfinite(values[i]) ? fabs(values[i]) / (double)count : 0;
    return mean;
}

static bool refuse_values(const struct auditor *self, double first, double second)
{
    return error_run(self->error, NOWHERE,
                     "%s gave %s and then %s for the same arguments. If it draws random numbers, "
                     "mark it as noisy. Otherwise it mixes up the cases of a batch: each value "
                     "must come from its own case alone, so sum or norm within each case",
                     self->function->name, number_format(first).text, number_format(second).text);
}

/* Compares a case with the values that it has now been given, which lie `stride` apart. Rounding
 * is told from faint noise in that it comes out the same in the same call. */
static bool compare(struct auditor *self, size_t index, const double *now, size_t stride)
{
    const variate_batch *batch = self->batch;
    size_t n = batch->n;
    double scale = mean_size(n * self->width, batch->values);
    const double *again = NULL;
    for (size_t j = 0; j < self->width; j++) {
        double before = batch->values[j * n + index];
        double after = now[j * stride];
        if (batch_agree(before, after, SAME_CALL, scale))
            continue;
        if (!batch_agree(before, after, OTHER_BATCH, mean_size(n, batch->values + j * n)))
            return refuse_values(self, before, after);
        if (!again && !(again = repeat(self, index, 1)))
            return false;
        double alone = n == 1 ? before : after;
        if (!batch_agree(alone, again[j], SAME_CALL, scale))
            return refuse_values(self, alone, again[j]);
    }
    return true;
}

static bool have_few_digits(size_t count, const double *values)
{
    for (size_t i = 0; i < count; i++)
        if (fabs(remainder(1e4 * values[i], 1)) > 1e-6 ||
            (values[i] != 0 && fabs(values[i]) < 1e-5))
            return false;
    return true;
}

/* The case with the greatest value, or with a sign of -1 the least. */
static size_t find_extreme(const struct auditor *self, double sign)
{
    size_t best = 0;
    double most = -INFINITY;
    for (size_t i = 0; i < self->batch->n; i++) {
        double value = sign * batch_digest(self->batch->n, self->width, self->batch->values, i);
        if (value > most) {
            best = i;
            most = value;
        }
    }
    return best;
}

/* A lone case is repeated in a batch. Of a batch, the extremes and some others are repeated alone.
 */
static bool check_fixed(struct auditor *self, enum evidence evidence)
{
    size_t n = self->batch->n;
    bool may_recur = evidence != ONE_VALUE && have_few_digits(n * self->width, self->batch->values);
    size_t count = may_recur ? MANY_REPEATS : FEW_REPEATS;
    if (n == 1) {
        const double *copies = repeat(self, 0, count);
        for (size_t i = 0; copies && i < count; i++)
            if (!compare(self, 0, copies + i, count))
                return false;
        return copies != NULL;
    }
    for (size_t i = 0; i < count; i++) {
        bool takes_extreme = i < 2 && evidence == SEVERAL_VALUES;
        size_t index = takes_extreme ? find_extreme(self, i == 0 ? 1 : -1) : i * n / count;
        const double *alone = repeat(self, index, 1);
        if (!alone || !compare(self, index, alone, 1))
            return false;
    }
    return true;
}

/* -- A noisy function -------------------------------------------------------------------------- */

/* Where a value lies among others. */
struct rank {
    size_t below, equal;
};

static struct rank rank_among(const struct auditor *self, const double *copies, double value)
{
    struct rank rank = {0};
    for (size_t i = 0; i < MANY_REPEATS; i++) {
        double other = batch_digest(MANY_REPEATS, self->width, copies, i);
        bool equal = batch_agree(value, other, OTHER_BATCH, 0);
        rank.equal += equal;
        rank.below += !equal && other < value;
    }
    return rank;
}

/* One case is drawn 16 times in a batch, and up to 16 times alone. If all have one law, then every
 * order of them is as likely. So the batch lies together, with no lone value inside it, once in
 * C(32, 16) / 17 = 3.5e7 times; and it is rarer still that the lone values are all the same while
 * the batch has that value at most once. The second lone value mostly rules out both. */
static bool check_noisy(struct auditor *self)
{
    const double *copies = repeat(self, 0, MANY_REPEATS);
    if (!copies)
        return false;
    bool mingles = false;
    bool is_fresh = false;
    double last = 0;
    for (size_t i = 0; i < MANY_REPEATS && !(mingles && is_fresh); i++) {
        const double *alone = repeat(self, 0, 1);
        if (!alone)
            return false;
        double value = batch_digest(1, self->width, alone, 0);
        struct rank rank = rank_among(self, copies, value);
        mingles |= isnan(value) || rank.equal > 0 || (rank.below > 0 && rank.below < MANY_REPEATS);
        is_fresh |= rank.equal > 1 || (i > 0 && value != last);
        last = value;
    }
    if (!mingles)
        return error_run(self->error, NOWHERE,
                         "%s gives values in a batch that are unlike those of the same case alone; "
                         "draw random numbers for each case, not once for the batch, and sum or "
                         "norm within each case",
                         self->function->name);
    return is_fresh || error_run(self->error, NOWHERE,
                                 "%s draws the same random numbers at every call; seed its "
                                 "generator once, outside it",
                                 self->function->name);
}

static enum evidence evidence_of(const variate_batch *batch, size_t width)
{
    for (const double *row = batch->values; row < batch->values + width * batch->n; row += batch->n)
        for (size_t i = 1; i < batch->n; i++)
            if (row[i] != row[0])
                return SEVERAL_VALUES;
    return batch->n == 1 ? ONE_CASE : ONE_VALUE;
}

bool audit_batch(struct audit *audit, const variate_function *function, const variate_batch *batch,
                 struct error *error)
{
    int known = audit->evidence;
    if (known == SEVERAL_VALUES)
        return true;
    struct auditor self = {function, batch, batch_width(function->rows, function->columns),
                           .error = error};
    enum evidence evidence = function->noisy ? SEVERAL_VALUES : evidence_of(batch, self.width);
    do {
        if (known >= (int)evidence)
            return true;
    } while (!atomic_compare_exchange_weak(&audit->evidence, &known, (int)evidence));
    bool passed = function->noisy ? check_noisy(&self) : check_fixed(&self, evidence);
    arena_free(&self.arena);
    return passed;
}
