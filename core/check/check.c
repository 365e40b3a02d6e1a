/* Picks the settings, and puts each through the checks that its slots allow. */
#include "check/check.h"

#include "check/trial.h"
#include "plugin/guard/status.h"
#include "plugin/in_logs.h"
#include "table/strips.h"

_Static_assert((int)TRIAL_FEW_LANES < (int)STRIPS_BATCH, "a table would hide the plugin's draw");

/* The plugin's own draw gets enough to show a scale that is 1% wrong. What the other ways of
 * calling it may add is coarser: a wrong lane, a stale column, a wrong table. */
enum { DRAWS_FINE = 1 << 20, DRAWS_COARSE = 1 << 17, DRAWS_ROUGH = 1 << 14 };

/* What a plugin is and has. A check runs when all that it needs are there. */
enum trait {
    SCALAR = 1 << 0,
    JOINT = 1 << 1,
    STEP = 1 << 2,
    DRAW = 1 << 3,
    DENSITY = 1 << 4,
    TAILS = 1 << 5,
    QUANTILE = 1 << 6,
    MAP = 1 << 7,
    NORMALISED = 1 << 8,
    SHAPED = 1 << 9,        /* it promises a flat density, or one peak */
    CDF = 1 << 10,          /* from the density or the tails */
    DISTRIBUTION = 1 << 11, /* from those or the quantile */
    BETWEEN = 1 << 12,      /* its own way to draw when truncated */
    IN_LOGS = 1 << 13,      /* a density that takes logarithms */
    FORMULA = 1 << 14,      /* of the log density */
    GRADIENT = 1 << 15,     /* from that, or from the slot */
    END_FORMULAS = 1 << 16,
    LOCATION = 1 << 17,
    SCALE = 1 << 18,
    COPULA = 1 << 24,
};

enum reach {
    ONCE,
    EACH_SUBJECT,
    FOUNDATION, /* once, and the checks after it mean nothing if it fails */
};

static const struct check {
    const char *name;
    unsigned needs;
    enum reach reach;
    trial_check *run;
    const char *claim; /* NULL if only a failure is worth a line */
} checks[] = {
    {"density", SCALAR | DENSITY, FOUNDATION, check_density, "is never NaN, and has an integral"},
    {"support", 0, FOUNDATION, trial_pick_points, NULL},
    {"normalisation", SCALAR | DENSITY | NORMALISED, ONCE, check_scalar_normalisation,
     "the density integrates to 1"},
    {"shape", SCALAR | DENSITY | SHAPED, ONCE, check_shape, "the density has the shape promised"},
    {"tails", SCALAR | TAILS, ONCE, check_tails, "both agree with the rest of the law"},
    {"quantile", SCALAR | QUANTILE | CDF, ONCE, check_quantile, "inverts both tails"},
    {"logarithms", DENSITY | IN_LOGS, EACH_SUBJECT, check_in_logs, "give the same density"},
    {"underflow", DENSITY | IN_LOGS, ONCE, check_reach_in_logs,
     "logarithms reach past the range of doubles"},
    {"gradient", GRADIENT, EACH_SUBJECT, check_gradient, "agrees with differences"},
    {"formula", FORMULA, EACH_SUBJECT, check_formula, "gives the log density, also of a vector"},
    {"ends", END_FORMULAS, EACH_SUBJECT, check_end_formulas, "their formulas give the bounds"},
    {"location", LOCATION, ONCE, check_location, "shifts the law"},
    {"scale", SCALE, ONCE, check_scale, "stretches the law"},
    {"support", DRAW, EACH_SUBJECT, check_support, "holds every draw"},
    {"draws", SCALAR | DRAW | DISTRIBUTION, EACH_SUBJECT, check_scalar_draws, "follow the law"},
    {"truncation", SCALAR | DRAW | BETWEEN, EACH_SUBJECT, check_truncated_draws,
     "attempts within a range follow the law"},
    {"draws", JOINT | DRAW | DENSITY, EACH_SUBJECT, check_joint_draws, "follow the density"},
    {"map", JOINT | MAP | DENSITY, ONCE, check_joint_map, "from uniforms follows the density"},
    {"normalisation", JOINT | DRAW | DENSITY | NORMALISED, ONCE, check_joint_normalisation,
     "draws show no sign of an integral other than 1"},
    {"margins", COPULA | DRAW, ONCE, check_margins, "are uniform"},
    {"hastings", STEP, EACH_SUBJECT, check_hastings_ratio, "the ratio keeps a chain on its target"},
    {"lanes", 0, EACH_SUBJECT, check_lanes, "a result does not depend on the other lanes"},
    {"repeatability", 0, FOUNDATION, check_repeatability, "one seed gives one result"},
    {"processors", 0, ONCE, check_instruction_sets, "the baseline code gives the same bytes"},
    {"threads", 0, ONCE, check_threads, "share nothing that changes"},
};

/* What a pass might be taken to cover, but cannot. */
static const struct gap {
    const char *name;
    unsigned has;
    unsigned lacks;
    const char *reason;
} gaps[] = {
    {"draws", DRAW, DISTRIBUTION, "there is no density to hold them to"},
    {"normalisation", JOINT | DENSITY | NORMALISED, DRAW, "a joint law needs a draw for this"},
    {"margins", COPULA, DRAW, "a copula needs a draw for this"},
};

/* What a law with a density gives to chains. */
static unsigned smooth_traits_of(const struct subject *subject)
{
    const struct plugin_call *call = subject->plan.call;
    const struct variate_plugin *declared = &call->plugin->declared;
    return (subject->law->slots.smooth_log_density ? FORMULA | GRADIENT : 0) |
           (declared->gradient ? GRADIENT : 0) |
           (declared->lower_formula || declared->upper_formula ? END_FORMULAS : 0) |
           (plugin_find_marked(call, VARIATE_LOCATION) < declared->parameter_count ? LOCATION : 0) |
           (plugin_find_marked(call, VARIATE_SCALE) < declared->parameter_count ? SCALE : 0);
}

static unsigned traits_of(const struct subject *subject)
{
    const struct law *law = subject->law;
    const struct variate_plugin *declared = &subject->plan.call->plugin->declared;
    if (subject_has(subject, SLOT_STEP))
        return STEP;
    if (!law)
        return declared->gradient ? GRADIENT : 0;
    unsigned traits =
        (law->elementwise ? SCALAR : JOINT) | (law->normalised ? NORMALISED : 0) |
        (law->flat || law->unimodal ? SHAPED : 0) | (law->slots.attempt_between ? BETWEEN : 0) |
        (plugin_takes_logs(subject->plan.call) ? IN_LOGS : 0) | (is_copula(declared) ? COPULA : 0) |
        (law->slots.log_density ? smooth_traits_of(subject) : 0);
    static const unsigned by_slot[SLOTS] = {
        [SLOT_DRAW] = DRAW,
        [SLOT_DENSITY] = DENSITY | CDF | DISTRIBUTION,
        [SLOT_FROM_UNIFORMS] = MAP,
        [SLOT_LOWER_TAIL] = TAILS | CDF | DISTRIBUTION,
        [SLOT_LOWER_QUANTILE] = QUANTILE | DISTRIBUTION,
    };
    for (enum slot slot = 0; slot < SLOTS; slot++)
        traits |= subject_has(subject, slot) ? by_slot[slot] : 0;
    return traits;
}

static bool passes(const struct check *check, struct trial *trial, struct error *fault)
{
    for (size_t i = 0; i < (check->reach == EACH_SUBJECT ? trial->subject_count : 1); i++)
        if (!check->run(trial, trial->subjects[i], fault)) {
            if (trial->subjects[i]->plan.manner)
                error_prepend(fault, "%s, ", trial->subjects[i]->plan.manner);
            return false;
        }
    return true;
}

void check_report(const struct check_request *request, int outcome, const char *name,
                  const char *text)
{
    if (text)
        request->on_finding(&(variate_finding){outcome, name, text}, request->data);
}

static void run_checks(const struct check_request *request, struct trial *trial)
{
    unsigned traits = traits_of(trial->few);
    for (const struct gap *gap = gaps; gap < gaps + COUNT_OF(gaps); gap++)
        if ((traits & (gap->has | gap->lacks)) == gap->has)
            check_report(request, VARIATE_CHECK_SKIPPED, gap->name, gap->reason);
    for (const struct check *check = checks; check < checks + COUNT_OF(checks); check++) {
        if (check->needs & ~traits)
            continue;
        struct error fault;
        bool passed = passes(check, trial, &fault);
        if (trial->few->plan.setting->plugin->status->crashed)
            return;
        check_report(request, passed ? VARIATE_CHECK_PASSED : VARIATE_CHECK_FAILED, check->name,
                     passed ? check->claim : fault.message);
        if (!passed && check->reach == FOUNDATION)
            return;
    }
}

static struct subject *add_subject(struct trial *trial, struct subject_plan plan,
                                   struct error *error)
{
    uint64_t key;
    rng_words(trial->stream, 1, &key);
    struct subject *subject = subject_new(plan, key >> 1, trial->arena, error);
    if (!subject || subject->width != trial->width)
        return NULL;
    trial->subjects[trial->subject_count++] = subject;
    return subject;
}

/* Left out if the plugin needs these parameters constant, or refuses the decoy's lanes. */
static void add_varying(struct trial *trial, struct subject_plan plan)
{
    plan.setting = trial->few->plan.setting;
    plan.decoy = trial->few->plan.decoy;
    plan.lanes = (size_t)2 * TRIAL_POINTS;
    struct setting mixed = *plan.setting;
    for (size_t k = 0; k < VARIATE_MOST_PARAMETERS; k++)
        if (plan.varying >> k & 1)
            mixed.arguments[k] = plan.decoy->arguments[k];
    struct error refusal;
    if (setting_try(&mixed, trial->stream, &refusal) && mixed.width == trial->width)
        add_subject(trial, plan, &refusal);
}

/* One parameter varies alone too, which tests what its flags say that nothing depends on. */
static bool add_varying_subjects(struct trial *trial, struct error *error)
{
    uint32_t all = 0;
    for (size_t k = 0; k < trial->declared->parameter_count; k++)
        all |= (uint32_t)(trial->few->plan.setting->arguments[k].values != NULL) << k;
    if (all)
        add_varying(trial,
                    (struct subject_plan){.varying = all,
                                          .draws = DRAWS_COARSE,
                                          .manner = "when its parameters differ between lanes"});
    if (all && trial->declared->draw_one)
        add_varying(trial, (struct subject_plan){.varying = all,
                                                 .draws = DRAWS_COARSE,
                                                 .manner = "from its draw_one",
                                                 .singly = true});
    for (size_t k = 0; k < trial->declared->parameter_count; k++) {
        uint32_t one = (uint32_t)1 << k;
        const char *manner = arena_format(trial->arena, error, "when only %s differs between lanes",
                                          trial->declared->parameters[k].name);
        if (!manner)
            return false;
        if ((all & one) && all != one)
            add_varying(trial, (struct subject_plan){
                                   .varying = one, .draws = DRAWS_ROUGH, .manner = manner});
    }
    return true;
}

static bool make_room(struct trial *trial, struct error *error)
{
    size_t points = trial->width * TRIAL_POINTS;
    size_t block = (trial->width + 1) * TRIAL_BLOCK;
    double *room = ARENA_NEW(trial->arena, double, 3 * points + 4 * block, error);
    if (!room)
        return false;
    for (size_t i = 0; i < COUNT_OF(trial->room); i++, room += block)
        trial->room[i] = room;
    trial->points = room;
    trial->sorted = room + points;
    trial->uniforms = room + 2 * points;
    return true;
}

static bool try_setting(const struct check_request *request, const struct setting *setting,
                        enum setting_size size, struct rng_stream *stream, struct arena *arena,
                        struct error *error)
{
    const char *text = request->call ? request->call : setting_text(setting, arena, error);
    if (!text)
        return false;
    check_report(request, VARIATE_CHECK_BEGUN, text, "");

    struct setting decoy;
    struct setting_request wanted = {(size + 1) % SETTING_SIZES, .like = setting};
    if (!setting_pick(setting->plugin, wanted, stream, &decoy, arena, error))
        decoy = *setting;
    struct trial trial = {&setting->plugin->declared, arena, stream, .width = setting->width};
    struct subject_plan few = {setting, &decoy, .lanes = TRIAL_FEW_LANES, .draws = DRAWS_FINE};
    struct subject_plan many = {setting, &decoy, .lanes = TILE_DRAWS, .draws = DRAWS_COARSE,
                                .manner = "on a full tile"};
    trial.few = add_subject(&trial, few, error);
    trial.many = trial.few ? add_subject(&trial, many, error) : NULL;
    if (!trial.many || !add_varying_subjects(&trial, error) || !make_room(&trial, error))
        return false;
    run_checks(request, &trial);
    return true;
}

static bool try_settings(const struct check_request *request, const struct plugin *plugin,
                         struct rng_stream *stream, struct arena *arena, struct error *error)
{
    static const struct setting_request wanted[] = {{.size = SETTING_ORDINARY},
                                                    {.size = SETTING_LARGE},
                                                    {.size = SETTING_SMALL},
                                                    {.size = SETTING_ORDINARY, .form = SECOND_FORM},
                                                    {.size = SETTING_ORDINARY, .form = THIRD_FORM}};
    size_t count = plugin->declared.parameter_count ? COUNT_OF(wanted) : 1;
    for (size_t i = 0; i < count && !plugin->status->crashed; i++) {
        struct setting setting;
        if (!plugin_has_form(&plugin->declared, wanted[i].form))
            continue;
        if (!setting_pick(plugin, wanted[i], stream, &setting, arena, error) ||
            !try_setting(request, &setting, wanted[i].size, stream, arena, error))
            return false;
    }
    return true;
}

static bool check_in(const struct check_request *request, struct plugin_registry *registry,
                     struct arena *arena, struct error *error)
{
    const struct plugin *plugin = plugin_load(registry, request->path, error);
    if (plugin && plugin->engine)
        return check_engine(request, plugin, arena, error);
    struct rng_stream *stream = plugin ? subject_stream(1, arena, error) : NULL;
    if (!stream)
        return false;
    if (!request->call)
        return try_settings(request, plugin, stream, arena, error);
    struct setting setting;
    return setting_read(plugin, request->call, &setting, arena, error) &&
           try_setting(request, &setting, SETTING_ORDINARY, stream, arena, error);
}

bool check_plugin(const struct check_request *request, struct error *error)
{
    struct arena arena = {0};
    struct plugin_registry *registry = plugin_registry_new(&arena, error);
    bool checked = registry && check_in(request, registry, &arena, error);
    checked = plugin_none_crashed(registry, error) && checked;
    arena_free(&arena);
    return checked;
}
