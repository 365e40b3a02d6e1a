/* Sums and integrals of positive functions that are known by their logarithms. The nodes of one
 * integral are an array, so each lane's work is done at vector speed. */
#ifndef NUMERICS_QUADRATURE_H
#define NUMERICS_QUADRATURE_H

#include <variate/plugin.h>

/* The log of the sum. It leaves the terms themselves, as shares of the greatest. Those that
 * cannot matter are kept from underflow, which is slow. */
static inline double log_sum(const struct variate_host *host, size_t n, double *log_terms)
{
    double greatest = -INFINITY;
    for (size_t j = 0; j < n; j++)
        greatest = log_terms[j] > greatest ? log_terms[j] : greatest;
    for (size_t j = 0; j < n; j++)
        log_terms[j] = log_terms[j] == greatest         ? 0
                       : log_terms[j] - greatest < -300 ? -300
                                                        : log_terms[j] - greatest;
    host->exp(n, log_terms, log_terms);
    double sum = 0;
    for (size_t j = 0; j < n; j++)
        sum += log_terms[j];
    return greatest + variate_at(host->log, sum);
}

static inline double log_add(const struct variate_host *host, double a, double b)
{
    return log_sum(host, 2, (double[]){a, b});
}

/* -- Gauss-Legendre on [0, 1]: right to the last digit for a bell that falls by exp(-50) ---------
 */

enum { GAUSS_NODES = 32 };

/* The first half. The rule is symmetric. */
static const struct {
    double node, weight;
} GAUSS_RULE[GAUSS_NODES / 2] = {
    {0.0013680690752592183, 0.003509305004735048}, {0.007194244227365833, 0.008137197365452835},
    {0.017618872206246784, 0.01269603265463103},   {0.03254696203113015, 0.017136931456510716},
    {0.05183942211697394, 0.02141794901111334},    {0.07531619313371501, 0.025499029631188087},
    {0.1027581020160288, 0.029342046739267772},    {0.13390894062985517, 0.032911111388180925},
    {0.1684778665348924, 0.03617289705442425},     {0.20614212137961885, 0.039096947893535156},
    {0.2465500455338853, 0.041655962113473374},    {0.2893243619346823, 0.043826046502201906},
    {0.33406569885893617, 0.045586939347881945},   {0.38035631887393145, 0.04692219954040228},
    {0.42776401920860174, 0.04781936003963743},    {0.4758461671561308, 0.0482700442573639},
};

static inline void gauss_nodes(double start, double length, double *x)
{
    for (size_t j = 0; j < GAUSS_NODES / 2; j++) {
        x[2 * j] = start + length * GAUSS_RULE[j].node;
        x[2 * j + 1] = start + length * (1 - GAUSS_RULE[j].node);
    }
}

/* The log of the function's mean over the range, from its logs at the nodes, which are spent. */
static inline double gauss_log_mean(const struct variate_host *host, double *log_values)
{
    double log_total = log_sum(host, GAUSS_NODES, log_values);
    double total = 0;
    double mean = 0;
    for (size_t j = 0; j < GAUSS_NODES; j++) {
        total += log_values[j];
        mean += GAUSS_RULE[j / 2].weight * log_values[j];
    }
    return log_total + variate_at(host->log, mean / total);
}

/* How far exp(-slope u - u^2 / 2) takes to fall by exp(-42). */
static inline double bell_reach(double slope)
{
    return slope < 1e100 ? 84 / (slope + sqrt(slope * slope + 84)) : 42 / slope;
}

/* -- The trapezoid rule in u, where t = centre + width sinh(u) ----------------------------------
 */

/* A smooth function whose finest feature lies at `centre`. Farther off it may have wider ones, and
 * beyond `reach` from there it is negligible. */
struct bump {
    void (*log_value)(const void *context, size_t n, const double *t, double *out);
    const void *context;
    double centre, width, reach;
    double noise; /* the relative error of its values */
};

enum { BUMP_BATCH = 128, BUMP_MOST_HALVINGS = 7 };

/* The log of the sum of the terms at u = first + j step. */
static inline double bump_log_sum(const struct variate_host *host, const struct bump *bump,
                                  double first, double step, size_t count)
{
    double total = -INFINITY;
    for (size_t done = 0; done < count; done += BUMP_BATCH) {
        size_t n = count - done < BUMP_BATCH ? count - done : BUMP_BATCH;
        double t[BUMP_BATCH];
        double stretch[BUMP_BATCH];
        double terms[BUMP_BATCH + 1];
        for (size_t j = 0; j < n; j++)
            t[j] = first + (int)(done + j) * step;
        host->exp(n, t, t);
        for (size_t j = 0; j < n; j++) {
            stretch[j] = 0.5 * bump->width * (t[j] + 1 / t[j]);
            t[j] = bump->centre + 0.5 * bump->width * (t[j] - 1 / t[j]);
        }
        host->log(n, stretch, stretch);
        bump->log_value(bump->context, n, t, terms);
        for (size_t j = 0; j < n; j++)
            terms[j] += stretch[j];
        terms[n] = total;
        total = log_sum(host, n + 1, terms);
    }
    return total;
}

/* Halves the step until the midpoints agree with the points so far. Each halving squares the
 * error, so the result is far better than that agreement. */
static inline double bump_log_integral(const struct variate_host *host, const struct bump *bump)
{
    double step = 0.25;
    size_t half = (size_t)(variate_at(host->log, 2 * bump->reach / bump->width) / step) + 1;
    double first = -step * (double)half;
    double total = bump_log_sum(host, bump, first, step, 2 * half + 1);
    for (int halving = 0; halving < BUMP_MOST_HALVINGS; halving++) {
        double midpoints = bump_log_sum(host, bump, first + step / 2, step, 2 * half << halving);
        bool agree = !(fabs(midpoints - total) > 1e-8 + bump->noise * (1 + fabs(total)));
        total = log_add(host, total, midpoints);
        step /= 2;
        if (agree)
            break;
    }
    return total + variate_at(host->log, step);
}

#endif
