#include "timer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { REPEATS = 7, CHECKED_DRAWS = 1 << 15 };
#define REPEAT_SECONDS 1e-3

_Alignas(64) union block block;

double timer_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Reading the clock costs as much as a fast block, so it is read only around many. */
static double best_seconds(const struct way *way)
{
    double best = INFINITY;
    size_t calls = 1;
    for (int repeats = 0; repeats < REPEATS;) {
        size_t draws = 0;
        double start = timer_now();
        for (size_t i = 0; i < calls; i++)
            draws += way->fill();
        double elapsed = timer_now() - start;
        if (elapsed < REPEAT_SECONDS) {
            calls *= 2;
            continue;
        }
        best = fmin(best, elapsed / (double)draws);
        repeats++;
    }
    return best;
}

/* Of a vector, the last element. */
static double drawn(const struct way *way, size_t draw)
{
    size_t i = way->width > 0 ? (draw + 1) * way->width - 1 : draw;
    if (way->output == WORDS)
        return (double)block.words[i] * 0x1p-64;
    return way->output == INTEGERS ? block.integers[i] : block.reals[i];
}

static void print_check(const struct way *way)
{
    double count = 0;
    double mean = 0;
    double squares = 0;
    while (count < CHECKED_DRAWS) {
        size_t draws = way->fill();
        for (size_t i = 0; i < draws; i++) {
            double step = atan(drawn(way, i) + 1) - mean;
            mean += step / ++count;
            squares += step * step * (count - 1) / count;
        }
    }
    printf("\t%.17g\t%g", mean, sqrt(squares) / count);
}

void timer_report(const char *engine, const struct way *way)
{
    printf("%s, %s\t%g", way->method, engine, 1e9 * best_seconds(way));
    if (way->output != NOTHING)
        print_check(way);
    putchar('\n');
}

void timer_read_parameter(const char *field, double values[BLOCK])
{
    char *rest = NULL;
    double low = strtod(field, &rest);
    double high = *rest ? strtod(rest, NULL) : low;
    /* Steps of the golden section cover the range evenly in any part of a block. */
    for (int i = 0; i < BLOCK; i++)
        values[i] = low + (high - low) * fmod((i + 0.5) * 0.6180339887498949, 1);
}

void timer_cholesky(double factor[NORMALS * NORMALS])
{
    for (int i = 0; i < NORMALS; i++)
        for (int j = 0; j < NORMALS; j++)
            factor[i * NORMALS + j] = j > i ? 0 : ldexp(j == 0 ? 1 : sqrt(0.75), j - i);
}

int main(void)
{
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, stdin) > 0) {
        struct request request;
        char *rest = line;
        for (size_t i = 0; i < MOST_FIELDS; i++)
            request.fields[i] = rest ? strsep(&rest, "\t\n") : "";
        timer_answer(&request);
        putchar('\n');
        fflush(stdout);
    }
    free(line);
    return EXIT_SUCCESS;
}
