/* One element of a law, as the callbacks that tables and searches use. */
#include "law/element.h"
#include "law/tabled.h"

#include <math.h>

static bool bound(void *context, size_t n, const double *x_low, const double *x_high, double *low,
                  double *high, struct error *error)
{
    struct law_work *work = context;
    return work->law->slots.bound(work, law_fixed_tile(n), x_low, x_high, low, high, error);
}

static double value(void *context, double x)
{
    struct law_work *work = context;
    struct error ignored; /* the same point has just been evaluated without one */
    double out;
    return work->law->slots.density(work, law_fixed_tile(1), &x, &out, &ignored) ? out : NAN;
}

bool law_as_density(const struct law *whole, size_t element, struct density *density,
                    struct arena *arena, struct error *error)
{
    const struct law *law = law_element(whole, element, arena, error);
    struct law_work *work = law ? law_start(law, DENSITY_BATCH, arena, error) : NULL;
    struct law landmarks = {0};
    if (!work || !law_add_landmarks(&landmarks, law, arena, error))
        return false;
    *density = (struct density){
        .log_density = law_fixed_log_density,
        .bound = law->slots.bound ? bound : NULL,
        .value = law->slots.density ? value : NULL,
        .context = work,
        .discrete = law_is_discrete(law),
        .unimodal = law->unimodal,
        .jump_free = law->jump_free,
        .spike_free = law->spike_free,
        .point_count = landmarks.point_count,
        .points = landmarks.points,
        .variable = law->variable ? law->variable : "x",
        .where = law->where,
    };
    return law->slots.support(work, law_fixed_tile(1), &density->lower, &density->upper, error);
}
