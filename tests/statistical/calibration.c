/* How often the 95% intervals cover the truth, over many seeds.
 *
 * `make check` runs 250 seeds of each experiment. They tell 95% from 85%, but the mean square of
 * the misses, in units of the error bar, tells much more: a bar that is 30% too small doubles it.
 * For calibrated estimates a false alarm comes under once in 1,000 runs. `make calibrate` sets
 * VARIATE_CALIBRATE, for 4,000 seeds, the stated limits and a table. With ROWS=TEXT it runs only
 * the rows whose titles hold that text. */
#include "support/experiment.h"
#include "support/suite.h"

#include <math.h>
#include <stdio.h>

/* Under AddressSanitizer, more seeds would only take the same paths again. These are too few for a
 * verdict, which the plain build gives. */
#ifdef __SANITIZE_ADDRESS__
enum { SEEDS = 12, JUDGED = false };
#else
enum { SEEDS = 250, JUDGED = true };
#endif
#include <stdlib.h>
#include <string.h>

enum { MOST_TRUTHS = 24 };

struct truth {
    const char *name;
    double value;
    /* Its misses are far from normal, so it may cover above 97%: it is discrete, a few draws or a
     * bias decide it, or it is an end of a shortest interval. */
    bool may_exceed;
};

struct problem {
    const char *estimates;
    struct truth truths[MOST_TRUTHS];
};

/* x and g are gamma(4), and y is x + 2 z with z a standard normal. */
static const struct problem every_statistic = {
    "estimates:\n"
    "  mean: mean(x)\n"
    "  probability: probability(y > x + 2)\n"
    "  variance: variance(y)\n"
    "  sd: sd(x)\n"
    "  covariance: covariance(x, y)\n"
    "  correlation: correlation(x, y)\n"
    "  integral: integral(g^4 * exp(-1.2 * g))\n"
    "  median: median(x)\n"
    "  quantile: quantile((y - x) / 2, 0.99)\n"
    "  interval: interval(x, 0.95)\n"
    "  shortest: shortest_interval(x, 0.9)\n"
    "  ratio: mean(x * (x > 8)) / probability(x > 8)\n"
    "  skew: (mean(x) - median(x)) / sd(x)\n"
    "  atom: quantile(floor(x), 0.57)\n",
    {
        {"mean", 4, false},
        {"probability", 0.15865525393, true},
        {"variance", 8, false},
        {"sd", 2, false},
        {"covariance", 4, false},
        {"correlation", 0.70710678119, false},
        {"integral", 9.6450617284, false},
        {"median", 3.6720607489, false},
        {"quantile", 2.3263478740, false},
        {"interval[1]", 1.0898653736, false},
        {"interval[2]", 8.7672730697, false},
        {"shortest[1]", 0.93729500438, true},
        {"shortest[2]", 6.9461135160, true},
        {"ratio", 9.4036939314, false},
        {"skew", 0.16396962557, false},
        {"atom", 4, true},
    },
};

static const struct problem rare_events = {
    "estimates:\n"
    "  few: probability(z > 3.5)\n"
    "  some: 2 * probability(z > 3)\n"
    "  none: probability(z > 4.5)\n"
    "  logarithm: log10(probability(z > 3))\n"
    "  payoff: mean(max(z - 2.5, 0))\n",
    {
        {"few", 2.3262907904e-4, true},
        {"some", 2.6997960633e-3, true},
        {"none", 3.3976731247e-6, true},
        {"logarithm", -2.8696990359, true},
        {"payoff", 2.0041371791e-3, false},
    },
};

static const struct problem far_tail = {
    "estimates:\n"
    "  probability: probability(z > 4)\n"
    "  shortfall: mean(z * (z > 4)) / probability(z > 4)\n",
    {
        {"probability", 3.1671241833e-5, false},
        {"shortfall", 4.2256071445, false},
    },
};

/* In one dimension a replicate's count below a quantile takes two values at most. */
static const struct problem on_a_line = {
    "estimates:\n"
    "  mean: mean(exp(z / 2))\n"
    "  median: median(z)\n"
    "  quantile: quantile(z, 0.9)\n",
    {{"mean", 1.1331484531, false}, {"median", 0, true}, {"quantile", 1.2815515655, true}},
};

/* Each kind of statistic, with errors of like size. */
static const struct problem several = {
    "estimates:\n"
    "  mean: mean(x)\n"
    "  sd: sd(x)\n"
    "  covariance: covariance(x, y) / 3\n"
    "  correlation: correlation(x, y)\n"
    "  integral: integral(g^4 * exp(-1.2 * g))\n"
    "  median: median(x)\n",
    {
        {"mean", 4, false},
        {"sd", 2, false},
        {"covariance", 4.0 / 3, false},
        {"correlation", 0.70710678119, false},
        {"integral", 9.6450617284, false},
        {"median", 3.6720607489, false},
    },
};

/* Chains have no integrals. */
static const struct problem from_chains = {
    "estimates:\n"
    "  mean: mean(x)\n"
    "  probability: probability(y > x + 2)\n"
    "  variance: variance(y)\n"
    "  correlation: correlation(x, y)\n"
    "  median: median(x)\n"
    "  interval: interval(x, 0.95)\n"
    "  shortest: shortest_interval(x, 0.9)\n"
    "  ratio: mean(x * (x > 8)) / probability(x > 8)\n",
    {
        {"mean", 4, false},
        {"probability", 0.15865525393, true},
        {"variance", 8, false},
        {"correlation", 0.70710678119, false},
        {"median", 3.6720607489, false},
        {"interval[1]", 1.0898653736, false},
        {"interval[2]", 8.7672730697, false},
        {"shortest[1]", 0.93729500438, true},
        {"shortest[2]", 6.9461135160, true},
        {"ratio", 9.4036939314, false},
    },
};

static const struct problem one_shortest = {
    "estimates:\n  shortest: shortest_interval(x, 0.9)\n",
    {{"shortest[1]", 0.93729500438, true}, {"shortest[2]", 6.9461135160, true}},
};

static const struct problem far_quantile = {"estimates:\n  quantile: quantile(z, 1 - 1e-5)\n",
                                            {{"quantile", 4.2648907939, false}}};
static const struct problem one_mean = {"estimates: {mean: mean(x)}\n", {{"mean", 4, false}}};
static const struct problem one_probability = {"estimates: {probability: probability(z > 3)}\n",
                                               {{"probability", 1.3498980316e-3, true}}};
static const struct problem one_quantile = {"estimates:\n  quantile: quantile(y - x, 0.9)\n",
                                            {{"quantile", 2.5631031311, false}}};

/* With 2,048 points, 0.293459 lies 0.004 of a stratum past an edge, and 0.29347 lies 0.027. */
static const struct problem hidden_jumps = {
    "estimates:\n"
    "  unseen: integral(exp(u) * (u < 0.293459))\n"
    "  rare: integral(exp(u) * (u < 0.29347))\n"
    "  steep: mean(exp(u) / (1 + exp(1e7 * (u - 0.293459))))\n"
    "  variance: variance(u + (u < 0.293459))\n"
    "  smooth: integral(exp(u))\n",
    {
        {"unseen", 0.34105819489700995, true},
        {"rare", 0.34107294661828813, true},
        {"steep", 0.34105819489700995, true},
        {"variance", 0.08333333333333331, true},
        {"smooth", 1.718281828459045, false},
    },
};

/* The first points of a few replicates can hide a jump that is near the middle. */
static const struct problem middle_jump = {"estimates: {jump: mean(u + (u > 0.50002))}\n",
                                           {{"jump", 0.99998, true}}};

/* The weights' cut skews the replicates, which is no collapse. */
static const struct problem one_side = {"estimates: {probability: probability(z > 1)}\n",
                                        {{"probability", 0.15865525393, true}}};

/* Most of the 50 cells of a Poisson law stay empty. */
static const struct problem empty_cells = {
    "estimates:\n  entropy: -sum(if(mean(n == faces - 1) > 0, "
    "mean(n == faces - 1) * log(mean(n == faces - 1)), 0))\n",
    {{"entropy", 1.9314701981, true}}};

static const struct problem pole = {"estimates: {pole: integral(1 / norm(u))}\n",
                                    {{"pole", 1.1900386820, true}}};

/* A loss comes once in 10,000 draws, so the first round has few or none. */
static const struct problem rare_losses = {
    "estimates:\n"
    "  above_atom: quantile(hit * exp(15 + z), 0.99995)\n"
    "  below_atom: quantile(-hit * exp(z - 15), 0.00005)\n"
    "  far_and_thin: quantile(1e6 * hit + z, 0.99996)\n",
    {
        {"above_atom", 3269017.3725, true},
        {"below_atom", -3.0590232050e-7, true},
        {"far_and_thin", 1000000.2533471031, true},
    },
};

/* Each formula has 50 statistics, whose biases add up to several of its errors. */
static const struct problem many_statistics = {
    "estimates:\n"
    "  entropy: -sum(probability(k == faces) * log(probability(k == faces)))\n"
    "  distance: sum(abs(probability(k == faces) - 0.02))\n",
    {{"entropy", 3.9120230054, true}, {"distance", 0, true}},
};

static const struct problem cuts = {
    "estimates:\n"
    "  mean: mean(x, given=y > 6)\n"
    "  probability: probability(x > 5, given=y > 6)\n"
    "  sd: sd(y - x, given=x > 5)\n"
    "  correlation: correlation(x, y, given=x < 4)\n"
    "  quantile: quantile(x, 0.9, given=y > 6)\n"
    "  bin: histogram(x, [0, 2, 4], given=y > 6)\n"
    "  gain: mean - mean(x)\n",
    {
        {"mean", 6.1239527741, false},
        {"probability", 0.68490243310, false},
        {"sd", 2, false},
        {"correlation", 0.39007950895, false},
        {"quantile", 8.8611080969, false},
        {"bin[2]", 0.13996209583, false},
        {"gain", 2.1239527741, false},
    },
};

/* Of the bins, the fourth and the fifth are sparse, and the last is empty. */
static const struct problem shapes = {
    "constants: {edges: [0, 2, 4, 14, 16, 40, 50]}\n"
    "estimates:\n"
    "  skewness: skewness(sqrt(x))\n"
    "  kurtosis: kurtosis(min(x, 6))\n"
    "  shortfall: shortfall(x, 0.9)\n"
    "  far: shortfall(y - x, 0.99)\n"
    "  margin: shortfall - mean(x)\n"
    "  bins: histogram(x, edges)\n"
    "  weighted: histogram(x, edges, weight=y)\n"
    "  ratio: weighted[2] / bins[2]\n",
    {
        {"skewness", 0.26920885978, false},
        {"kurtosis", 1.8832269678, false},
        {"shortfall", 8.1661126440, false},
        {"far", 5.3304284407, false},
        {"margin", 4.1661126440, false},
        {"bins[1]", 0.14287653950, false},
        {"bins[4]", 3.8110693319e-4, true},
        {"bins[5]", 9.3141612894e-5, true},
        {"bins[6]", 4.8884375493e-14, true},
        {"weighted[2]", 1.2740401899, false},
        {"weighted[4]", 5.6192447432e-3, true},
        {"weighted[5]", 1.6017506515e-3, true},
        {"ratio", 1.2740401899 / 0.42365334013, false},
    },
};

/* Near the fewest draws for which these have an error. */
static const struct problem few_shapes = {
    "estimates:\n"
    "  skewness: skewness(z)\n"
    "  kurtosis: kurtosis(z)\n"
    "  shortfall: shortfall(x, 0.9)\n"
    "  mean: mean(z, given=x > 7)\n",
    {{"skewness", 0, true},
     {"kurtosis", 3, true},
     {"shortfall", 8.1661126440, false},
     {"mean", 0, false}},
};

/* Many samples lack the tail that decides these. About 44 draws meet the cut. */
static const struct problem short_of_tail = {
    "estimates:\n"
    "  skewness: skewness(e)\n"
    "  kurtosis: kurtosis(e)\n"
    "  lognormal: kurtosis(exp(z / 3))\n"
    "  variance: variance(e, given=e > 2.9)\n",
    {{"skewness", 2, true},
     {"kurtosis", 9, true},
     {"lognormal", 5.0973949548, true},
     {"variance", 1, true}},
};

/* About four of the first round's draws meet the cut, and in 2% of runs none. */
static const struct problem rare_cut = {
    "where: z > 3.5\n"
    "estimates:\n"
    "  mean: mean(z)\n"
    "  sd: sd(1000 + w)\n"
    "  median: median(z)\n"
    "  shortfall: shortfall(z, 0.5)\n",
    {
        {"mean", 3.7513912649, false},
        {"sd", 1, true},
        {"median", 3.6806621389, true},
        {"shortfall", 3.9221385960, false},
    },
};

/* The quantile lies far beyond the probe. */
static const struct problem far_shortfall = {"estimates:\n  shortfall: shortfall(z, 1 - 1e-4)\n",
                                             {{"shortfall", 3.9584796676, false}}};

static const struct problem out_of_reach = {
    "estimates:\n"
    "  mean: mean(z, given=z > 6)\n"
    "  sd: sd(z, given=z > 6)\n"
    "  median: median(z, given=z > 6)\n"
    "  shortfall: shortfall(z, 1 - 1e-9)\n"
    "  bins: histogram(z, [5, 6, 7, 8])\n",
    {
        {"mean", 6.1584826045, true},
        {"sd", 0.15487942662, true},
        {"median", 6.1115650618, true},
        {"shortfall", 6.1563422408, true},
        {"bins[1]", 2.8566498423e-7, true},
        {"bins[3]", 1.2791904478e-12, true},
    },
};

/* For runs that stop within some hundreds or thousands of draws. The search for unseen mass cannot
 * help them, since it does not look through a plugin. */
#define CALLED(estimate) "plugins: [tests/plugins/dawdle.so]\nestimates:\n  " estimate "\n"
static const struct problem called_mean = {CALLED("mean: mean(dawdle(x))"), {{"mean", 4, false}}};
static const struct problem called_sd = {CALLED("sd: sd(dawdle(z))"), {{"sd", 1, false}}};
static const struct problem called_lognormal = {CALLED("lognormal: mean(dawdle(exp(z)))"),
                                                {{"lognormal", 1.6487212707, false}}};
static const struct problem called_payoff = {CALLED("payoff: mean(dawdle(max(z - 2, 0)))"),
                                             {{"payoff", 8.4907026168e-3, false}}};
static const struct problem called_event = {CALLED("event: probability(dawdle(z) > 2.3)"),
                                            {{"event", 1.0724110022e-2, true}}};
static const struct problem called_quantile = {CALLED("quantile: quantile(dawdle(z), 0.95)"),
                                               {{"quantile", 1.6448536270, false}}};

/* The peak is (sqrt(pi) / 30)^3, and the event twice the normal tail at 5. */
static const struct problem peak = {
    "estimates:\n  peak: integral(exp(-900 * sum((u - [0.3, 0.6, 0.45])^2)))\n",
    {{"peak", 2.0623437025e-4, false}}};
static const struct problem two_sided = {
    "estimates:\n  two_sided: probability(abs(sum(v)) > 5 * sqrt(6))\n",
    {{"two_sided", 5.7330314376e-7, false}}};
static const struct problem far_product = {
    "estimates:\n  quantile: quantile(v[1] * v[2], 1 - 1e-7)\n",
    {{"quantile", 13.843716461, false}}};

/* It lies along one axis of its component, so each replicate is off by a draw at most. */
static const struct problem far_sum = {
    "estimates:\n  linear: quantile(sum(v) / sqrt(6), 1 - 1e-9)\n",
    {{"linear", 5.9978070150, true}}};

#define INDICES(f)                                                                                 \
    "  f: " f "\nestimates:\n  first: sensitivity(f)\n  total: total_sensitivity(f)\n"

static const struct problem ishigami = {
    "variables:\n  x: {target: 'uniform(-pi, pi)', size: 3}\n" INDICES(
        "1e6 + sin(x[1]) + 7 * sin(x[2])^2 + 0.1 * x[3]^4 * sin(x[1])") "  gap: total - first\n",
    {
        {"first[x[1]]", 0.31390519115, false},
        {"first[x[2]]", 0.44241114479, false},
        {"first[x[3]]", 0, false},
        {"total[x[1]]", 0.55758885521, false},
        {"total[x[2]]", 0.44241114479, false},
        {"total[x[3]]", 0.24368366406, false},
        {"gap[x[1]]", 0.24368366406, false},
    },
};

static const struct problem sobol_g = {
    "constants: {a: [0, 1, 4.5, 9, 99]}\nvariables:\n  u: {target: uniform(), size: 5}\n" INDICES(
        "prod((abs(4 * u - 2) + a) / (1 + a))"),
    {
        {"first[u[1]]", 0.71641772344, false},
        {"first[u[3]]", 0.023683230527, false},
        {"first[u[5]]", 7.1641772344e-5, false},
        {"total[u[1]]", 0.78731329258, false},
        {"total[u[3]]", 0.034324285235, false},
        {"total[u[5]]", 1.0497160662e-4, false},
    },
};

static const struct problem skewed_product = {
    "variables:\n  x: lognormal(0, [0.4, 0.2, 0.05])\n" INDICES("prod(x)"),
    {
        {"first[x[1]]", 0.77301436867, false},
        {"first[x[3]]", 0.011151771614, false},
        {"total[x[1]]", 0.80657560408, false},
        {"total[x[3]]", 0.013620804608, false},
    },
};

/* The same under Sobol points, where the few draws in the tail decide the error. */
static const struct problem tail_of_product = {
    "variables:\n  x: lognormal(0, [0.4, 0.2, 0.05])\n" INDICES("prod(x)"),
    {
        {"first[x[1]]", 0.77301436867, true},
        {"first[x[3]]", 0.011151771614, true},
        {"total[x[1]]", 0.80657560408, true},
        {"total[x[3]]", 0.013620804608, true},
    },
};

static const struct problem joint_failure = {
    "variables:\n  u: uniform()\n  b: bernoulli(0.3)\n" INDICES("u > 0.9 and b == 1"),
    {
        {"first[u]", 27.0 / 97, false},
        {"first[b]", 7.0 / 97, false},
        {"total[u]", 90.0 / 97, false},
        {"total[b]", 70.0 / 97, false},
    },
};

/* A run of 5,000 draws has about 20 in which b changes. */
static const struct problem rare_input = {
    "variables:\n  z: normal()\n  b: bernoulli(0.002)\n" INDICES("z + 3 * b"),
    {
        {"first[z]", 0.98235301052, true},
        {"first[b]", 0.01764698948, true},
        {"total[z]", 0.98235301052, true},
        {"total[b]", 0.01764698948, true},
    },
};

#define MODEL(x) "variables:\n  x: " x "\n  g: x\n  z: normal(0, 1)\n  y: x + 2 * z\n"
#define DIRECT MODEL("gamma(4)")
#define WEIGHTED(target)                                                                           \
    MODEL("\n    target: " target "\n    sampler: importance\n    proposal: gamma(2, scale=2.5)")
#define NORMALISED WEIGHTED("gamma(4)")
#define SELF_NORMALISED WEIGHTED("log_pdf(3 * log(x) - x - 1000, lower=0)")
#define SUMS                                                                                       \
    "variables:\n  u: exponential(rate=[1, 1, 1, 1])\n  x: sum(u)\n  v: normal([0, 0], 1)\n"       \
    "  z: sum(v) / sqrt(2)\n  y: x + 2 * z\n  g: exponential(rate=0.3)\n"
#define SOBOL "method: sobol\n" SUMS
#define LATIN "method: latin_hypercube\n"
#define SOBOL_LINE "method: sobol\nvariables:\n  z: normal(0, 1)\n"
#define SOBOL_CUBE "method: sobol\nvariables:\n  u: {target: 'uniform(0, 1)', size: 3}\n"
#define LOSSES "variables:\n  hit: bernoulli(1e-4)\n  z: normal(0, 1)\nsamples: 5e5\n"
#define TEN_ONES "1, 1, 1, 1, 1, 1, 1, 1, 1, 1"
#define DIE                                                                                        \
    "constants:\n  faces: cumsum([" TEN_ONES ", " TEN_ONES ", " TEN_ONES ", " TEN_ONES             \
    ", " TEN_ONES "])\nvariables:\n  k: integers(1, 50)\n"
#define METROPOLIS "method: metropolis\nvariables:\n  x: gamma(4)\n  y: normal(x, 2)\n"
/* The same x and y above a centred hierarchy, which takes trajectories. */
#define TRAJECTORIES METROPOLIS "  groups: {target: 'normal(y, x)', size: 6}\n"
/* From this prior, these counts leave gamma(4). The normals v need a dense metric. */
#define POSTERIOR                                                                                  \
    "method: metropolis\nvariables:\n  x: gamma(2, rate=0.25)\n"                                   \
    "  counts: {target: poisson(x / 4), observed: [0, 2, 0]}\n"                                    \
    "  v:\n    target: log_pdf(-(v[1]^2 + sum((v[2:5] - 0.99 * v[1:4])^2) / 0.0199) / 2)\n"        \
    "    size: 5\n  y: x + 2 * v[3]\n"
#define OWN_STEP                                                                                   \
    "method: {name: metropolis, chains: 4}\nvariables:\n  x: {target: gamma(4), proposal: "        \
    "log_walk(1)}\n"
#define GIBBS                                                                                      \
    "method: gibbs\nvariables:\n  x: log_pdf((3 + k) * log(x) - 2 * x, lower=0)\n  k: "            \
    "poisson(x)\n  y: normal(x, 2)\n"
#define ADAPTIVE_CUBE "method: adaptive\nvariables:\n  u: {target: 'uniform(0, 1)', size: 3}\n"
#define ADAPTIVE_SPACE "method: adaptive\nvariables:\n  v: {target: 'normal(0, 1)', size: 6}\n"
#define ADAPTIVE "method: adaptive\n" DIRECT
#define LINE "variables:\n  z: normal(0, 1)\n"
#define STOP(goal) "samples: 2e6\nstop: {" goal "}\n"
#define AIMED(proposal)                                                                            \
    "variables:\n  z:\n    target: normal(0, 1)\n    sampler: importance\n    proposal: " proposal \
    "\n"

static const struct row {
    const char *title;
    const char *model;
    const struct problem *problem;
} rows[] = {
    {"monte_carlo, 2,000", DIRECT "samples: 2000\n", &every_statistic},
    {"monte_carlo, 30,000", DIRECT "samples: 30000\n", &every_statistic},
    {"monte_carlo, rare", DIRECT "samples: 20000\n", &rare_events},
    {"monte_carlo, stop", DIRECT STOP("absolute_error: 0.016"), &several},
    {"monte_carlo, stop", DIRECT STOP("relative_error: 0.0027"), &one_mean},
    {"monte_carlo, stop", DIRECT STOP("relative_error: 0.15"), &one_probability},
    {"monte_carlo, stop", DIRECT STOP("relative_error: 0.007"), &one_quantile},
    {"monte_carlo, stop", DIRECT STOP("absolute_error: 0.1"), &one_shortest},
    {"importance", NORMALISED "samples: 5000\n", &every_statistic},
    {"importance, self-normalised", SELF_NORMALISED "samples: 20000\n", &every_statistic},
    {"importance, far tail", AIMED("normal(4, 1)") "samples: 5000\n", &far_tail},
    {"importance, far tail", AIMED("normal(2, 2)") "samples: 5000\n", &far_quantile},
    {"importance, stop", NORMALISED STOP("absolute_error: 0.03"), &several},
    {"sobol", SOBOL "samples: 4096\n", &every_statistic},
    {"sobol, one dimension", SOBOL_LINE "samples: 32768\n", &on_a_line},
    {"sobol, stop", SOBOL STOP("absolute_error: 0.006"), &several},
    {"metropolis", METROPOLIS "samples: 20000\n", &from_chains},
    {"metropolis, stop", METROPOLIS STOP("min_ess: 15000"), &one_mean},
    {"metropolis, 4 chains", OWN_STEP "samples: 20000\n", &one_mean},
    {"trajectories", TRAJECTORIES "samples: 20000\n", &from_chains},
    {"trajectories, dense", POSTERIOR "samples: 20000\n", &from_chains},
    {"trajectories, stop", POSTERIOR STOP("min_ess: 15000"), &one_mean},
    {"gibbs", GIBBS "samples: 20000\n", &from_chains},
    {"monte_carlo, rare losses", LOSSES, &rare_losses},
    {"monte_carlo, many statistics", DIE "samples: 5000\n", &many_statistics},
    {"sobol, jumps", "method: sobol\nvariables: {u: 'uniform(0, 1)'}\nsamples: 2^16\n",
     &hidden_jumps},
    {"sobol, pole", SOBOL_CUBE "samples: 2^14\n", &pole},
    {"sobol, pole, stop", SOBOL_CUBE "stop: {relative_error: 1e-3}\n", &pole},
    {"sobol, 4 replicates",
     "method: {name: sobol, replicates: 4}\nvariables: {u: uniform()}\nsamples: 2^14\n",
     &middle_jump},
    {"sobol, importance", "method: sobol\nsamples: 2^15\n" AIMED("normal(0, 2)"), &one_side},
    {"monte_carlo, empty cells", DIE "  n: poisson(3)\nsamples: 5000\n", &empty_cells},
    {"monte_carlo, early stop", DIRECT STOP("absolute_error: 0.115"), &called_mean},
    {"monte_carlo, early stop", DIRECT STOP("relative_error: 0.04"), &called_sd},
    {"monte_carlo, early stop", DIRECT STOP("absolute_error: 0.125"), &called_lognormal},
    {"monte_carlo, early stop", DIRECT STOP("absolute_error: 0.004"), &called_payoff},
    {"monte_carlo, early stop", DIRECT STOP("absolute_error: 0.005"), &called_event},
    {"monte_carlo, early stop", DIRECT STOP("absolute_error: 0.1"), &called_quantile},
    {"importance, early stop", SELF_NORMALISED STOP("absolute_error: 0.1"), &called_mean},
    {"sobol, early stop", SOBOL STOP("absolute_error: 0.03"), &called_mean},
    {"metropolis, early stop", METROPOLIS STOP("absolute_error: 0.08"), &called_mean},
    {"cuts, monte_carlo", DIRECT "samples: 5000\n", &cuts},
    {"cuts, importance", NORMALISED "samples: 20000\n", &cuts},
    {"cuts, self-normalised", SELF_NORMALISED "samples: 5000\n", &cuts},
    {"cuts, sobol", SOBOL "samples: 2^15\n", &cuts},
    {"cuts, metropolis", METROPOLIS "samples: 30000\n", &cuts},
    {"cuts, gibbs", GIBBS "samples: 30000\n", &cuts},
    {"cuts, adaptive", ADAPTIVE "samples: 1e5\n", &cuts},
    {"cuts, rare", LINE "  w: normal()\nsamples: 5e5\n", &rare_cut},
    {"cuts, rare, sobol", SOBOL_LINE "  w: normal()\nsamples: 2^19\n", &rare_cut},
    {"cuts, out of reach", "method: adaptive\nsamples: 1e5\n" LINE, &out_of_reach},
    {"shapes, monte_carlo", DIRECT "samples: 30000\n", &shapes},
    {"shapes, few draws", DIRECT "samples: 1000\n", &few_shapes},
    {"shapes, far shortfall", LINE "samples: 5e5\n", &far_shortfall},
    {"shapes, importance", NORMALISED "samples: 20000\n", &shapes},
    {"shapes, self-normalised", SELF_NORMALISED "samples: 10000\n", &shapes},
    {"shapes, sobol", SOBOL "samples: 2^15\n", &shapes},
    {"shapes, metropolis", METROPOLIS "samples: 50000\n", &shapes},
    {"shapes, gibbs", GIBBS "samples: 50000\n", &shapes},
    {"shapes, adaptive", ADAPTIVE "samples: 1e5\n", &shapes},
    {"adaptive, 30,000", ADAPTIVE_CUBE "samples: 30000\n", &peak},
    {"adaptive, 30,000", ADAPTIVE_CUBE "samples: 30000\n", &pole},
    {"adaptive, 30,000", ADAPTIVE_SPACE "samples: 30000\n", &two_sided},
    {"adaptive, 30,000", ADAPTIVE_SPACE "samples: 30000\n", &far_sum},
    {"adaptive, stop", ADAPTIVE_CUBE STOP("relative_error: 1e-4"), &peak},
    {"adaptive, stop", ADAPTIVE_CUBE STOP("relative_error: 1e-3"), &pole},
    {"adaptive, stop", ADAPTIVE_SPACE STOP("relative_error: 0.01"), &two_sided},
    {"adaptive, stop", ADAPTIVE_SPACE STOP("relative_error: 2e-4"), &far_sum},
    {"adaptive, 30,000", ADAPTIVE_SPACE "samples: 30000\n", &far_product},
    {"adaptive, stop", ADAPTIVE_SPACE STOP("relative_error: 1e-3"), &far_product},
    {"shapes, short of their tails", LINE "  e: exponential()\nsamples: 800\n", &short_of_tail},
    {"latin_hypercube", LATIN SUMS "samples: 5000\n", &every_statistic},
    {"latin_hypercube, stop", LATIN SUMS STOP("absolute_error: 0.03"), &several},
    {"latin_hypercube, one dimension", LATIN LINE "samples: 10000\n", &on_a_line},
    {"latin_hypercube, jumps", LATIN "variables: {u: uniform()}\nsamples: 2^16\n", &hidden_jumps},
    {"indices, monte_carlo", "samples: 2000\n", &ishigami},
    {"indices, monte_carlo", "samples: 2000\n", &sobol_g},
    {"indices, monte_carlo", "samples: 5000\n", &skewed_product},
    {"indices, monte_carlo", "samples: 5000\n", &joint_failure},
    {"indices, monte_carlo", "samples: 5000\n", &rare_input},
    {"indices, sobol", "method: sobol\nsamples: 2^14\n", &ishigami},
    {"indices, sobol", "method: sobol\nsamples: 2^14\n", &sobol_g},
    {"indices, sobol", "method: sobol\nsamples: 2^14\n", &tail_of_product},
    {"indices, sobol", "method: sobol\nsamples: 2^13\n", &joint_failure},
    {"indices, sobol", "method: sobol\nsamples: 2^13\n", &rare_input},
    {"indices, latin hypercube", LATIN "samples: 5000\n", &ishigami},
    {"indices, stop", STOP("absolute_error: 0.02"), &ishigami},
    {"indices, sobol, stop", "method: sobol\n" STOP("absolute_error: 0.003"), &sobol_g},
};

/* The sums of squared misses are in units of the error, and of the interval's arm over 1.96. */
struct score {
    int seeds, flagged, covered;
    double by_error, by_interval;
};

/* Capped, so that one skewed estimate cannot decide a mean square. */
static double squared_miss(double miss, double unit)
{
    return miss == 0 ? 0 : fmin(miss * miss / (unit * unit), 9);
}

/* As if the error bar were this many times as long. */
static void add_score(struct score *score, const struct result_estimate *got, double truth,
                      double length)
{
    score->seeds++;
    score->flagged += got->reason != NULL;
    if (got->reason)
        return;
    double miss = fabs(truth - got->value);
    double arm = length * fabs(got->interval[truth > got->value] - got->value);
    score->covered += miss <= arm;
    score->by_error += squared_miss(miss, length * got->error);
    score->by_interval += squared_miss(miss, arm / 1.96);
}

static double coverage_of(struct score score)
{
    return (double)score.covered / (score.seeds - score.flagged);
}

static double mean_square_of(struct score score)
{
    return fmax(score.by_error, score.by_interval) / (score.seeds - score.flagged);
}

static bool passes(const struct truth *truth, struct score score, bool full)
{
    double coverage = coverage_of(score);
    if (!full)
        return coverage >= 0.85 && (mean_square_of(score) < 1.55 || truth->may_exceed) &&
               score.flagged <= 8;
    return coverage >= 0.93 && (coverage <= 0.97 || truth->may_exceed) &&
           score.flagged < 0.005 * score.seeds;
}

START_TEST(intervals_cover_the_truth)
{
    const struct row *row = &rows[_i];
    const struct truth *truths = row->problem->truths;
    const char *wanted = getenv("VARIATE_CALIBRATE");
    bool full = wanted != NULL;
    if (full && !strstr(row->title, wanted))
        return;
    char text[2048];
    snprintf(text, sizeof text, "%s%s", row->model, row->problem->estimates);
    struct score scores[MOST_TRUTHS] = {0};
    struct score shortened[MOST_TRUTHS] = {0};
    for (uint64_t seed = 1; seed <= (full ? 4000 : SEEDS); seed++) {
        struct outcome outcome;
        outcome_run(&outcome, text, (uint64_t)_i << 32 | seed, 1);
        for (size_t i = 0; truths[i].name; i++) {
            const struct result_estimate *got = outcome_estimate(&outcome, truths[i].name);
            add_score(&scores[i], got, truths[i].value, 1);
            add_score(&shortened[i], got, truths[i].value, 0.7);
        }
        arena_free(&outcome.arena);
    }
    if (!JUDGED && !full)
        return;

    int failures = 0;
    int blind = 0;
    int sharp = 0;
    for (size_t i = 0; truths[i].name; i++) {
        bool passed = passes(&truths[i], scores[i], full);
        failures += !passed;
        sharp += !truths[i].may_exceed;
        blind += !truths[i].may_exceed && passes(&truths[i], shortened[i], full);
        if (full || !passed)
            printf("%-28s  %-12s covered %6.2f%%  mean square %4.2f  flagged %5.2f%%%s\n",
                   row->title, truths[i].name, 100 * coverage_of(scores[i]),
                   mean_square_of(scores[i]), 100.0 * scores[i].flagged / scores[i].seeds,
                   passed ? "" : "  FAILED");
    }
    fflush(stdout);
    ck_assert_msg(failures == 0, "%s: %d estimates are not calibrated", row->title, failures);
    ck_assert_msg(2 * blind <= sharp, "%s: error bars 30%% too small would pass", row->title);
}
END_TEST

/* The proposal hardly ever goes below 0, which matters to one tail and not to the other. */
START_TEST(a_quantile_needs_only_its_own_tail_covered)
{
    struct outcome outcome;
    outcome_run(&outcome,
                AIMED("normal(4, 1)") "samples: 20000\nestimates:\n  q: quantile(z, 1 - 1e-5)\n", 1,
                1);
    assert_estimate(&outcome, "q", 4.2648907939, 0.01);
    arena_free(&outcome.arena);
    outcome_run(&outcome,
                AIMED("normal(4, 1)") "samples: 20000\nestimates:\n  q: quantile(z, 0.1)\n", 1, 1);
    ck_assert_ptr_nonnull(outcome_estimate(&outcome, "q")->reason);
    arena_free(&outcome.arena);
}
END_TEST

static const struct miss {
    const char *model;
    const char *spared, *harmed;
    double value, tolerance; /* of the one that is spared */
} misses[] = {
    {AIMED("normal(4, 1)") "samples: 20000\n", "probability(z > 4)", "probability(abs(z) > 4)",
     3.1671241833e-5, 1e-6},
    /* By the draws made, not their cap: one misses 1e-5 of its mean, and the other ten times it. */
    {AIMED("normal(4, 1)") "stop: {relative_error: 0.05}\n", "mean((z > 4) + 1e-5 * (z < -4))",
     "mean((z > 4) + 10 * (z < -4))", 3.1671558545e-5, 2e-6},
    /* The second way to fail is too rare for plain draws of the target to find. */
    {AIMED("normal(5 / sqrt(10), 1)\n    size: 10") "samples: 20000\n",
     "probability(sum(z) > 5 * sqrt(10))", "probability(abs(sum(z)) > 5 * sqrt(10))",
     2.866515719e-7, 1e-8},
};

START_TEST(missed_mass_harms_only_the_estimates_that_need_it)
{
    const struct miss *miss = &misses[_i];
    char text[512];
    snprintf(text, sizeof text, "%sestimates:\n  spared: %s\n  harmed: %s\n", miss->model,
             miss->spared, miss->harmed);
    struct outcome outcome;
    outcome_run(&outcome, text, 1, 1);
    assert_estimate(&outcome, "spared", miss->value, miss->tolerance);
    ck_assert_ptr_nonnull(outcome_estimate(&outcome, "harmed")->reason);
    arena_free(&outcome.arena);
}
END_TEST

/* With this seed, the fit to the few payoffs in the tail gives an error of 25. */
START_TEST(a_wild_fit_to_a_tail_does_not_swamp_the_error)
{
    struct outcome outcome;
    outcome_run(&outcome,
                "method: sobol\nsamples: 1e4\nvariables:\n  z: normal(0, 1)\n" ASK(
                    "mean(max(100 * exp(-0.02 + 0.2 * z) - 150, 0))"),
                95, 1);
    assert_estimate(&outcome, "it", 0.19247, 0.05);
    arena_free(&outcome.arena);
}
END_TEST

START_TEST(stop_gives_up_when_the_engine_repeats_itself)
{
    struct outcome outcome;
    outcome_run(&outcome,
                "rng: {engine: lcg, a: 25173, c: 13849, m: 65536}\nsamples: 1e8\n"
                "stop: {absolute_error: 1e-9}\nvariables:\n  u: uniform(0, 1)\n"
                "estimates:\n  m: mean(u)\n",
                1, 1);
    ck_assert_ptr_nonnull(outcome_estimate(&outcome, "m")->reason);
    ck_assert_uint_lt(outcome.result.samples, 1000000);
    arena_free(&outcome.arena);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, intervals_cover_the_truth, 0, COUNT_OF(rows));
    tcase_add_test(tests, a_quantile_needs_only_its_own_tail_covered);
    tcase_add_loop_test(tests, missed_mass_harms_only_the_estimates_that_need_it, 0,
                        COUNT_OF(misses));
    tcase_add_test(tests, a_wild_fit_to_a_tail_does_not_swamp_the_error);
    tcase_add_test(tests, stop_gives_up_when_the_engine_repeats_itself);
}
