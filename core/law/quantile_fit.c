#include "law/quantile_fit.h"

#include "simd/array.h"
#include "simd/math.h"
#include "simd/special.h"

#include <math.h>

/* On each side, pieces are one score wide up to 8, and four from there to 40. */
enum { NARROW_PIECES = 8, WIDE_PIECE = 4, PIECES = NARROW_PIECES + 8 };

/* A piece is interpolated at Chebyshev nodes, and tested at its ends, where the error is greatest.
 */
enum { TERMS = 12, POINTS = TERMS + 2 };

/* As a share of what the piece spans. */
#define TOLERANCE 1e-10

/* With no end to measure from, a side is measured from this far into the other tail, where the
 * logarithm's pole is too far away to spoil the first piece. */
#define ANCHOR_TAIL 1e-3

/* A piece that misses it, as in a heavy tail, is tried again in so many parts. */
enum { PARTS = 4 };

struct polynomial {
    bool tried;
    double terms[TERMS]; /* in the place within its stretch, from -1/2 to 1/2; NaN if it missed */
};

struct side {
    double anchor; /* NaN until a piece is fitted, if it is not an end */
    double sign;   /* of x - anchor */
    struct polynomial pieces[PIECES], parts[PIECES * PARTS];
};

struct quantile_fit {
    struct law_work *work;
    struct side sides[2];
};

struct quantile_fit *quantile_fit_new(const struct law *law, const double ends[2],
                                      struct arena *arena, struct error *error)
{
    struct quantile_fit *fit = ARENA_NEW(arena, struct quantile_fit, 1, error);
    if (!fit || !(fit->work = law_start(law, POINTS, arena, error)))
        return NULL;
    for (size_t tail = 0; tail < 2; tail++) {
        fit->sides[tail].anchor = isfinite(ends[tail]) ? ends[tail] : NAN;
        fit->sides[tail].sign = isfinite(ends[tail]) == (tail == VARIATE_LOWER) ? 1 : -1;
    }
    return fit;
}

/* In two halves, which a processor works on side by side. */
static inline double evaluate(const double *terms, double place)
{
    double square = place * place;
    double even = terms[TERMS - 2];
    double odd = terms[TERMS - 1];
#pragma GCC unroll 8
    for (size_t k = TERMS - 2; k > 0; k -= 2) {
        even = even * square + terms[k - 2];
        odd = odd * square + terms[k - 1];
    }
    return even + place * odd;
}

/* By divided differences, then from Newton's form to powers (Bjoerck and Pereyra 1970). */
static void interpolate(const double *places, const double *values, double *terms)
{
    for (size_t i = 0; i < TERMS; i++)
        terms[i] = values[i];
    for (size_t k = 1; k < TERMS; k++)
        for (size_t i = TERMS - 1; i >= k; i--)
            terms[i] = (terms[i] - terms[i - 1]) / (places[i] - places[i - k]);
    for (size_t k = TERMS - 1; k-- > 0;)
        for (size_t i = k; i < TERMS - 1; i++)
            terms[i] -= places[k] * terms[i + 1];
}

/* The stretch is measured in pieces. */
static bool fit_stretch(struct quantile_fit *fit, enum variate_tail tail, double start,
                        double width, struct polynomial *polynomial, struct error *error)
{
    struct side *side = &fit->sides[tail];
    const struct law_slots *slots = &fit->work->law->slots;
    if (isnan(side->anchor) && !slots->quantile(fit->work, tile_quiet(1, NULL), !tail,
                                                &(double){ANCHOR_TAIL}, &side->anchor, error))
        return false;

    double places[POINTS] = {[TERMS] = -0.5, 0.5};
    double p[POINTS];
    double y[POINTS];
    for (size_t i = 0; i < TERMS; i++)
        places[i] = math_cos(M_PI * ((double)i + 0.5) / TERMS) / 2;
    for (size_t i = 0; i < POINTS; i++) {
        double along = start + width / 2 + width * places[i];
        p[i] = -fmax(along, NARROW_PIECES + WIDE_PIECE * (along - NARROW_PIECES));
    }
    special_normal_tail(POINTS, p, p);
    if (!slots->quantile(fit->work, tile_quiet(POINTS, NULL), tail, p, y, error))
        return false;
    array_affine(POINTS, y, -side->sign * side->anchor, side->sign, y);
    array_log(POINTS, y, y);

    double *terms = polynomial->terms;
    interpolate(places, y, terms);
    double miss =
        fabs(evaluate(terms, -0.5) - y[TERMS]) + fabs(evaluate(terms, 0.5) - y[TERMS + 1]);
    if (!(miss < TOLERANCE * fabs(y[TERMS + 1] - y[TERMS])))
        terms[0] = NAN;
    polynomial->tried = true;
    return true;
}

bool quantile_fit_at(struct quantile_fit *fit, size_t n, const double *t, double *x,
                     struct error *error)
{
    special_normal_score(n, t, x);
    for (size_t i = 0; i < n; i++) {
        double size = fabs(x[i]);
        double outer = NARROW_PIECES + (size - NARROW_PIECES) / WIDE_PIECE;
        double along = size < outer ? size : outer;
        int piece = along < PIECES ? (int)along : PIECES - 1;
        enum variate_tail tail = t[i] < 0 ? VARIATE_UPPER : VARIATE_LOWER;
        struct polynomial *own = &fit->sides[tail].pieces[piece];
        if (!own->tried && !fit_stretch(fit, tail, piece, 1, own, error))
            return false;
        if (isnan(own->terms[0]) && along < PIECES) {
            along *= PARTS;
            piece = (int)along;
            own = &fit->sides[tail].parts[piece];
            if (!own->tried &&
                !fit_stretch(fit, tail, (double)piece / PARTS, 1.0 / PARTS, own, error))
                return false;
        }
        x[i] = evaluate(own->terms, along - piece - 0.5);
    }
    array_exp(n, x, x);
    for (size_t i = 0; i < n; i++) {
        const struct side *side = &fit->sides[t[i] < 0];
        x[i] = side->anchor + side->sign * x[i];
    }
    return true;
}
