/* A location must shift the law, and a scale must stretch it about that location. */
#include "check/trial.h"

#include "base/number.h"
#include "simd/array.h"
#include "simd/math.h"

/* y becomes shift + location + factor (y - location), where y is x or its logarithm. */
struct motion {
    unsigned flag;
    const char *name, *verb;
    double shift, factor;
};

static void move_points(const struct trial *trial, struct motion motion, double *x,
                        double *log_jacobian)
{
    const struct setting *setting = trial->few->plan.setting;
    size_t k = plugin_find_marked(trial->few->plan.call, VARIATE_LOCATION);
    const struct plugin_argument *location =
        k < trial->declared->parameter_count ? &setting->arguments[k] : NULL;
    bool of_logarithm = plugin_places_logarithm(trial->few->plan.call);
    array_fill(TRIAL_POINTS, (double)trial->width * math_log(motion.factor), log_jacobian);
    for (size_t at = 0; at < trial->width * TRIAL_POINTS; at++) {
        double centre =
            location ? location->values[at / TRIAL_POINTS % shape_width(location->shape)] : 0;
        double y = of_logarithm ? math_log(trial->points[at]) : trial->points[at];
        double moved = motion.shift + centre + motion.factor * (y - centre);
        x[at] = of_logarithm ? math_exp(moved) : moved;
        log_jacobian[at % TRIAL_POINTS] += of_logarithm ? moved - y : 0;
    }
}

static bool check_motion(struct trial *trial, struct motion motion, struct error *error)
{
    size_t k = plugin_find_marked(trial->few->plan.call, motion.flag);
    struct setting moved = *trial->few->plan.setting;
    struct plugin_argument *argument = &moved.arguments[k];
    size_t width = shape_width(argument->shape);
    double *values = ARENA_NEW(trial->arena, double, width, error);
    if (!values)
        return false;
    double factor = argument->shape.rank == 2 ? motion.factor * motion.factor : motion.factor;
    array_affine(width, argument->values, motion.shift, factor, values);
    argument->values = values;
    struct error refusal;
    if (!setting_try(&moved, trial->stream, &refusal)) /* it has left the parameter's range */
        return true;

    double *x = trial->room[0];
    double *log_jacobian = trial->room[1];
    double *before = trial->room[2];
    double *after = trial->room[3];
    move_points(trial, motion, x, log_jacobian);
    struct subject_plan plan = {&moved, &moved, .lanes = TRIAL_FEW_LANES};
    struct subject *subject = subject_new(plan, 0, trial->arena, error);
    if (!subject || !subject_call(subject, SLOT_DENSITY, TRIAL_POINTS, x, after, error) ||
        !subject_call(trial->few, SLOT_DENSITY, TRIAL_POINTS, trial->points, before, error))
        return false;
    double offset = subject->law->normalised ? 0 : after[0] + log_jacobian[0] - before[0];
    for (size_t i = 0; i < TRIAL_POINTS; i++) {
        double wanted = before[i] - log_jacobian[i] + offset;
        if (isfinite(wanted) && !(fabs(after[i] - wanted) <= 1e-6 * (1 + fabs(wanted))))
            return error_run(error, NOWHERE,
                             "%s is marked %s, but does not %s the law: when it goes from %s to "
                             "%s, the log density at %s is %s, and not %s",
                             trial->declared->parameters[k].name, motion.name, motion.verb,
                             number_format(*trial->few->plan.setting->arguments[k].values).text,
                             number_format(*values).text,
                             subject_case(subject, TRIAL_POINTS, x, i).text,
                             number_format(after[i]).text, number_format(wanted).text);
    }
    return true;
}

/* By the law's own spread, which rounding does not swallow wherever the law lies. */
bool check_location(struct trial *trial, struct subject *subject, struct error *error)
{
    double low = trial_percentile(trial, 0, 0.25);
    double high = trial_percentile(trial, 0, 0.75);
    double spread =
        plugin_places_logarithm(subject->plan.call) ? math_log(high) - math_log(low) : high - low;
    struct motion shift = {VARIATE_LOCATION, "VARIATE_LOCATION", "shift", spread, 1};
    return check_motion(trial, shift, error);
}

/* By 2, which is exact. */
bool check_scale(struct trial *trial, struct subject *subject, struct error *error)
{
    (void)subject;
    struct motion stretch = {VARIATE_SCALE, "VARIATE_SCALE", "stretch", 0, 2};
    return check_motion(trial, stretch, error);
}
