/* The search for mass. Cells are fitted with series and split until they are accurate. Bounds, or
 * failing those a wide scan, then look for what the cells missed, and the two take turns until
 * nothing new is found. */
#include "table/mass.h"

#include "base/number.h"
#include "table/survey.h"

#include <math.h>
#include <stdlib.h>

/* Work is counted in fits. Short turns come first, so that an endless task such as the far ripples
 * of (sin(x) / x)^2 does not starve the search for other modes. */
enum { TURN_WORK = 4096, LONG_TURN_WORK = 70000, MOST_TURNS = 100, MOST_WORK = 200000 };

/* The largest errors in the CDF that are not refused: from detail that there was no work left for,
 * and from rounding in the density itself. */
#define MOST_ROUGH_ERROR 1e-6
#define MOST_NOISE_ERROR 1e-4

/* Past this size, one step in a log density is a hundredth of the density. */
#define LARGEST_LOG 0x1p45

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static bool set_range(struct survey *survey)
{
    const struct density *density = survey->density;
    double reach = survey_reach(density);
    survey->lower = fmax(density->discrete ? ceil(density->lower) : density->lower, -reach);
    survey->upper = fmin(density->discrete ? floor(density->upper) : density->upper, reach);
    if (cell_width(survey, survey->lower, survey->upper) > 0)
        return true;
    return error_input(survey->error, density->where,
                       "the range of %s, from %s to %s, holds no %s; widen it", density->variable,
                       number_format(density->lower).text, number_format(density->upper).text,
                       density->discrete ? "whole number below 2^53" : "interval");
}

/* One cell from each end, declared point and zero to the next. */
static bool lay_first_cells(struct survey *survey)
{
    const struct density *density = survey->density;
    double *cuts = ARENA_NEW(survey->arena, double, density->point_count + 1, survey->error);
    if (!cuts)
        return false;
    size_t count = 1;
    for (size_t i = 0; i < density->point_count; i++)
        if (isfinite(density->points[i]))
            cuts[count++] =
                (density->discrete ? round(density->points[i]) : density->points[i]) + 0.0;
    qsort(cuts, count, sizeof *cuts, compare_doubles);

    double low = survey->lower;
    double gap = density->discrete ? 1 : 0;
    for (size_t i = 0; i < count; i++) {
        if (cuts[i] <= low || cuts[i] >= survey->upper + gap)
            continue;
        if (!cell_cover(survey, low, cuts[i] - gap, &survey->cells))
            return false;
        low = cuts[i];
    }
    if (!cell_cover(survey, low, survey->upper, &survey->cells))
        return false;
    survey_weigh(survey);
    return true;
}

static bool look_for_more(struct survey *survey)
{
    const struct density *density = survey->density;
    if (density->unimodal && survey->total > 0)
        return true;
    if (density->bound && !hunt_by_bounds(survey))
        return false;
    bool settled = density->bound && !survey->unchecked;
    return settled || survey_first_cut(survey) || scan_widely(survey);
}

static bool refuse_as_rough(const struct survey *survey, const struct cell *cell)
{
    const struct density *density = survey->density;
    const char *cause = "it has too many peaks, jumps or ripples, or is not integrable; give it a "
                        "narrower range, or draw it by rejection with a proposal and k";
    if (cell->kind == CELL_NOISY)
        cause =
            "it loses too many digits to rounding; rewrite it so that large terms do not cancel";
    return error_input(survey->error, density->where,
                       "cannot tabulate the density near %s = %s: %s", density->variable,
                       number_format(cell->peak_at).text, cause);
}

static bool search(struct survey *survey)
{
    size_t work = TURN_WORK;
    bool had_long_turn = false;
    for (int turn = 0;; turn++) {
        bool finished;
        if (!refine_cells(survey, work, &finished) || !look_for_more(survey))
            return false;
        const struct cell *wrong = survey_first_cut(survey);
        if (!wrong && (finished || had_long_turn))
            return true;
        if (wrong && (turn >= MOST_TURNS || survey->fits >= MOST_WORK))
            return refuse_as_rough(survey, wrong);
        work = wrong ? TURN_WORK : LONG_TURN_WORK;
        had_long_turn |= !wrong;
    }
}

/* Cells err independently, so their errors add in squares, but for a bias among rough ones: those
 * whose mass came out too low were less likely to be split. Refuses a sum past the limit. */
static bool add_errors(const struct survey *survey, enum cell_kind kind, double limit, double *sum)
{
    const struct cell *worst = NULL;
    double squares = 0;
    double bias = 0;
    for (size_t i = 0; i < survey->cells.count; i++) {
        const struct cell *cell = &survey->cells.items[i];
        if (cell->kind != kind)
            continue;
        double error = cell_error(cell) / survey->total;
        squares += error * error;
        bias += kind == CELL_ROUGH ? error / 16 : 0;
        if (!worst || cell_error(cell) > cell_error(worst))
            worst = cell;
    }
    squares += bias * bias;
    *sum += squares;
    return !worst || sqrt(squares) <= limit || refuse_as_rough(survey, worst);
}

static bool judge(struct survey *survey, double *error)
{
    const struct density *density = survey->density;
    double doubt = 0;
    if (survey->total > 0 && (!extrapolate_poles(survey) || !extrapolate_tails(survey)))
        return false;
    if (!check_invalid_values(survey, &doubt))
        return false;
    if (!(survey->total > 0))
        return error_input(survey->error, density->where,
                           "the density of %s is zero wherever it was tried, so it has no mass to "
                           "normalise; check its range, or write it as a log if it underflows",
                           density->variable);

    if (fabs(survey->scale_log) > LARGEST_LOG)
        return error_input(survey->error, density->where,
                           "the log density of %s is near %s, where rounding hides its shape; "
                           "take the constant part out of it",
                           density->variable, number_format(survey->scale_log).text);

    double squares = doubt * doubt;
    bool ok = add_errors(survey, CELL_ROUGH, MOST_ROUGH_ERROR, &squares) &&
              add_errors(survey, CELL_SMOOTH, MOST_ROUGH_ERROR, &squares) &&
              add_errors(survey, CELL_NOISY, MOST_NOISE_ERROR, &squares) &&
              add_errors(survey, CELL_EXACT, INFINITY, &squares);
    *error = sqrt(squares);
    return ok;
}

static bool publish(const struct survey *survey, struct mass *mass)
{
    struct mass_cell *cells =
        ARENA_NEW(survey->arena, struct mass_cell, survey->cells.count, survey->error);
    if (!cells)
        return false;
    mass->cells = cells;
    mass->count = 0;
    for (size_t i = 0; i < survey->cells.count; i++) {
        const struct cell *cell = &survey->cells.items[i];
        double probability = cell_mass(cell) / survey->total;
        if (probability > NEGLIGIBLE / 1024)
            cells[mass->count++] = (struct mass_cell){
                cell->low,      cell->high,       probability, cell_error(cell) / survey->total,
                cell->log_peak, cell->log_valley, cell->shape};
    }
    mass->log_normalizer = survey_log_total(survey);
    return true;
}

bool mass_find(const struct density *density, struct mass *mass, struct arena *arena,
               struct error *error)
{
    struct survey survey = {.density = density, .arena = arena, .error = error};
    bool ok = set_range(&survey) && lay_first_cells(&survey) && search(&survey) &&
              judge(&survey, &mass->error) && publish(&survey, mass);
    free(survey.cells.items);
    return ok;
}
