#include "support/random_formula.h"

#include "support/suite.h"

enum { FORMULAS = 3000, COMPOUNDS = 600 };

/* In a pattern, $ stands for a scalar formula and # for a vector of 3. No divisor is exactly 0,
 * where bounds take the limit from one side. */
static const char *const scalar_leaves[] = {"x", "x", "y", "y", "2", "0.7", "(-1.5)", "v[2]"};
static const char *const vector_leaves[] = {"v", "v", "M[2]", "[1, -2, 0.5]", "[0.2, 1, 3]"};
/* clang-format off */
static const char *const scalar_patterns[] = {
    "($ + $)", "($ + $)", "($ - $)", "($ - $)", "($ * $)", "($ * $)", "($ * $)",
    "($ / ($ + x / 7))", "($ / 4)", "(-$)", "($^2)", "($^3)", "(($ + y / 7)^-1)", "($^-2)",
    "($^1.5)", "($^0.3)", "(($ + y / 7)^$)", "exp($)", "exp($)", "exp($)", "abs($)", "sqrt($)",
    "expm1($)", "log($)", "log1p($)", "log2($)", "log10($)", "sin($)", "cos($)", "tan($)",
    "asin($)", "acos($)", "atan($)", "atan2($, $)", "sinh($)", "cosh($)", "tanh($)", "erf($)",
    "erfc($)", "lgamma($)", "floor($)", "ceil($)", "round($)", "mod($, $)", "hypot($, $)",
    "min($, $)", "max($, $)", "($ < $)", "($ <= $)", "($ > $)", "($ >= $)", "($ == $)", "($ != $)",
    "($ and $)", "($ or $)", "(not $)", "if($ < $, $, $)", "sum(#)", "sum(#)", "prod(#)", "min(#)",
    "max(#)", "norm(#)", "dot(#, #)", "#[3]", "#[1 + (x < y) + (x < 0)]", "dot(M, #)[2]",
    "sum(#[2:3])", "(1 - $)", "(1 - $)", "(1 + $)", "(1 / (1 + exp($)))", "((1 + erf($)) / 2)",
};
static const char *const vector_patterns[] = {
    "(# + #)", "(# - $)", "($ - #)", "(# * #)", "($ * #)", "(# / (# + x / 7))", "(#^2)",
    "((# + x / 7)^$)", "exp(#)", "exp(#)", "cumsum(#)", "[$, $, $]", "#[[3, 1, 1]]",
    "if(# > $, #, $)", "if(x > y, $, #)", "max(#, $)", "(1 - #)", "(1 / (1 + exp(#)))",
};
/* The functions that are made of several operations, each at the top of a formula. */
static const char *const compound_patterns[] = {
    "sign($)", "logit($)", "inv_logit($)", "log_sum_exp(#)", "softmax(#)[2]", "sort(#)[2]",
    "join($, #)[3]", "sum(exp(join(#[2:3], $, #)))", "linspace($, $, 5)[2]", "transpose([#, #])[3][1]",
    "interp($ + x / 7, [-2, 0, 3], #)", "interp($ + x / 7, [-9, -1, 0, 9], [1, -2, 3, 0])",
    "sum(cholesky([[4, x, 1], [x, 5, y], [1, y, 9 + $]])[3])",
};
/* clang-format on */

static char *expand(char *out, const char *pattern, uint64_t *state, size_t depth)
{
    for (; *pattern; pattern++) {
        bool leaf = depth == 0 || below(state, 8) == 0;
        if (*pattern == '$')
            out = expand(out, leaf ? PICK(state, scalar_leaves) : PICK(state, scalar_patterns),
                         state, depth - 1);
        else if (*pattern == '#')
            out = expand(out, leaf ? PICK(state, vector_leaves) : PICK(state, vector_patterns),
                         state, depth - 1);
        else
            *out++ = *pattern;
    }
    *out = '\0';
    return out;
}

/* False for the few formulas that are refused as a constant NaN. */
static bool start_trial(struct trial *trial, const char *top, uint64_t *state)
{
    world_start(&trial->world, NULL);
    expand(trial->text, top, state, 1 + below(state, 4));
    for (size_t i = 0; i < VALUES; i++)
        trial->tile[i] = 6 * uniform(state) - 3;
    trial->formula = world_try(&trial->world, trial->text);
    if (!trial->formula)
        ASSERT_CONTAINS(trial->world.error.message, "NaN");
    return trial->formula != NULL;
}

void for_each_trial(uint64_t seed, void (*check)(struct trial *trial, uint64_t *state))
{
    for (int i = 0; i < FORMULAS + COMPOUNDS; i++) {
        struct trial trial;
        if (start_trial(&trial, i < FORMULAS ? "$" : PICK(&seed, compound_patterns), &seed))
            check(&trial, &seed);
        arena_free(&trial.world.arena);
    }
}
