/* Random mixtures of known laws, written as bare formulas, against their exact CDFs. The seed only
 * picks the cases: each check is exact, and raises no false alarms. */
#include "support/exact_table.h"
#include "support/suite.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum { CASES = 150, MOST_PARTS = 5, TEXT_BYTES = 4096, SEED = 20240611 };

/* Standard forms, in z. */
static const struct family {
    const char *density, *below, *above;
} families[] = {
    {"exp(-z^2/2) / sqrt(2 * pi)", "erfc(-z / sqrt(2)) / 2", "erfc(z / sqrt(2)) / 2"},
    {"1 / (pi * (1 + z^2))", "atan2(1, -z) / pi", "atan2(1, z) / pi"},
    {"exp(-abs(z)) / 2", "if(z < 0, exp(z) / 2, 1 - exp(-z) / 2)",
     "if(z > 0, exp(-z) / 2, 1 - exp(z) / 2)"},
    {"1 / (4 * cosh(z / 2)^2)", "1 / (1 + exp(-z))", "1 / (1 + exp(z))"},
    {"if(z > 0, exp(-z), 0)", "-expm1(-max(z, 0))", "exp(-max(z, 0))"},
    {"(0 < z < 1)", "min(max(z, 0), 1)", "min(max(1 - z, 0), 1)"},
    {"if(z > 0, 0.5 * (1 + z)^-1.5, 0)", "-expm1(-log1p(max(z, 0)) / 2)", "(1 + max(z, 0))^-0.5"},
    {"if(z > 0, 3 * z^2 * exp(-z^3), 0)", "-expm1(-max(z, 0)^3)", "exp(-max(z, 0)^3)"},
    {"if(z > 0, exp(-sqrt(z)) / (2 * sqrt(z)), 0)", "-expm1(-sqrt(max(z, 0)))",
     "exp(-sqrt(max(z, 0)))"},
    {"if(z > 0, exp(-log(z)^2/2) / (z * sqrt(2 * pi)), 0)", "erfc(-log(max(z, 0)) / sqrt(2)) / 2",
     "erfc(log(max(z, 0)) / sqrt(2)) / 2"},
};

enum { UNIFORM_FAMILY = 5, FAMILY_WITH_POLE = 8 };

struct part {
    const struct family *family;
    double weight, location, scale;
};

struct text {
    char bytes[TEXT_BYTES];
    size_t length;
};

static void append(struct text *text, const char *piece, size_t length)
{
    ck_assert_uint_lt(text->length + length, TEXT_BYTES);
    memcpy(text->bytes + text->length, piece, length);
    text->length += length;
}

static void append_term(struct text *text, double factor, const char *form, struct part part)
{
    char piece[128];
    append(text, piece, (size_t)snprintf(piece, sizeof piece, " + %.17g * (", factor));
    size_t length =
        (size_t)snprintf(piece, sizeof piece, "((x - %.17g) / %.17g)", part.location, part.scale);
    for (const char *z = strchr(form, 'z'); z; form = z + 1, z = strchr(form, 'z')) {
        append(text, form, (size_t)(z - form));
        append(text, piece, length);
    }
    append(text, form, strlen(form));
    append(text, ")", 1);
}

/* Weights span three decades, scales six about a unit that spans 200, and places lie from a tenth
 * of a scale to a thousand scales out. */
static size_t choose_parts(uint64_t index, struct part parts[MOST_PARTS])
{
    struct rng_settings settings = rng_defaults();
    settings.seed = SEED + index;
    struct trial trial = {.rng = &settings};
    double u[2 + 5 * MOST_PARTS];
    ASSERT_OK(trial_build(&trial, "pdf(1, 0, 1)"), trial.error);
    rng_uniform(trial.stream, COUNT_OF(u), u);
    arena_free(&trial.arena);

    size_t count = 1 + (size_t)(u[0] * MOST_PARTS);
    size_t family_count = COUNT_OF(families);
    double unit = index % 2 ? 1 : pow(10, 200 * u[1] - 100);
    for (size_t i = 0; i < count; i++) {
        const double *v = u + 2 + 5 * i;
        double scale = unit * pow(10, 6 * v[0] - 3);
        parts[i] = (struct part){.family = &families[(size_t)(v[1] * (double)family_count)],
                                 .weight = pow(10, -3 * v[2]),
                                 .location = copysign(scale * pow(10, 4 * v[3] - 1), v[4] - 0.5),
                                 .scale = scale};
    }
    return count;
}

/* The mass that doubles cannot place: within a step of a pole, or of the upper end of a uniform,
 * where z is rounded. Any such mass waives the check on the tails' relative error. */
static double blurred_mass(struct part part)
{
    if (part.family == &families[UNIFORM_FAMILY])
        return part.weight * DBL_EPSILON;
    if (part.family != &families[FAMILY_WITH_POLE])
        return 0;
    return part.weight * sqrt(DBL_EPSILON * fabs(part.location) / part.scale);
}

START_TEST(a_random_mixture_matches_its_exact_cdf)
{
    struct part parts[MOST_PARTS];
    size_t count = choose_parts((uint64_t)_i, parts);
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += parts[i].weight;

    struct text law = {"pdf(0", 5};
    struct text below = {"0", 1};
    struct text above = {"0", 1};
    double u_error = 0;
    for (size_t i = 0; i < count; i++) {
        u_error += blurred_mass(parts[i]) / total;
        append_term(&law, parts[i].weight / parts[i].scale, parts[i].family->density, parts[i]);
        append_term(&below, parts[i].weight / total, parts[i].family->below, parts[i]);
        append_term(&above, parts[i].weight / total, parts[i].family->above, parts[i]);
    }
    append(&law, ")", 1);
    exact_table_check(&(struct exact_law){law.bytes, below.bytes, above.bytes, total, u_error},
                      false);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_random_mixture_matches_its_exact_cdf, 0, CASES);
}
