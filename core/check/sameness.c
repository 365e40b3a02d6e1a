/* What a plugin gives may depend on its arguments and its random numbers, and on nothing else. */
#include "check/trial.h"

#include "base/hash.h"
#include "base/number.h"
#include "plugin/guard/status.h"

#include <pthread.h>

enum { THREADS = 4, THREAD_ROUNDS = 32 };

static const double *input_of(const struct trial *trial, enum slot slot)
{
    if (slot == SLOT_DRAW || slot == SLOT_VALUE)
        return NULL;
    bool takes_uniforms = slot == SLOT_FROM_UNIFORMS || slot >= SLOT_LOWER_QUANTILE;
    return takes_uniforms ? trial->uniforms : trial->points;
}

/* A plugin may use another algorithm when parameters vary, which rounds in another way. */
static bool nearly_equal(double a, double b)
{
    return a == b || fabs(a - b) <= 1e-8 * fmin(fabs(a), fabs(b)) + 1e-10;
}

static bool compare_slot(struct trial *trial, struct subject *subject, enum slot slot,
                         struct error *error)
{
    const double *in = input_of(trial, slot);
    double *wanted = trial->room[0];
    double *got = trial->room[1];
    if (!subject_call(trial->few, slot, TRIAL_POINTS, in, wanted, error) ||
        !subject_call(subject, slot, TRIAL_POINTS, in, got, error))
        return false;
    for (size_t i = 0; i < TRIAL_POINTS * subject_columns(subject, slot); i++)
        if (!nearly_equal(got[i], wanted[i]))
            return error_run(error, NOWHERE, "its %s%s%s changes from %s to %s",
                             subject_slot_name(slot), in ? " at " : "",
                             in ? subject_case(subject, TRIAL_POINTS, in, i % TRIAL_POINTS).text
                                : "",
                             number_format(wanted[i]).text, number_format(got[i]).text);
    return true;
}

bool check_lanes(struct trial *trial, struct subject *subject, struct error *error)
{
    for (enum slot slot = SLOT_DENSITY; slot < SLOTS && subject != trial->few; slot++)
        if (subject_has(trial->few, slot) && subject_has(subject, slot) &&
            !compare_slot(trial, subject, slot, error))
            return false;
    return true;
}

/* A subject's calls of all its slots, and a hash of what they gave. */
struct replay {
    const struct trial *trial;
    struct subject *subject;
    uint64_t chunk;
    size_t rounds;
    double *out;
    uint64_t hash;
    bool succeeded;
    struct error error;
};

static void *play(void *context)
{
    struct replay *replay = context;
    struct subject *subject = replay->subject;
    subject_rewind(subject, replay->chunk);
    replay->succeeded = true;
    /* The later slots can be slow, and run only once. */
    for (size_t round = 0; round < replay->rounds; round++)
        for (enum slot slot = 0; slot < (round ? SLOT_FROM_UNIFORMS : SLOTS); slot++) {
            if (!replay->succeeded || !subject_has(subject, slot))
                continue;
            replay->succeeded =
                subject_call(subject, slot, TRIAL_POINTS, input_of(replay->trial, slot),
                             replay->out, &replay->error);
            size_t size = TRIAL_POINTS * subject_columns(subject, slot) * sizeof *replay->out;
            replay->hash = hash_bytes(replay->hash, replay->out, size);
        }
    return NULL;
}

static bool prepare(struct replay *replay, struct trial *trial, struct subject_plan plan,
                    struct error *error)
{
    size_t size = (trial->width + 1) * TRIAL_POINTS;
    *replay = (struct replay){.trial = trial,
                              .subject = subject_new(plan, 0, trial->arena, error),
                              .rounds = 1,
                              .out = ARENA_NEW(trial->arena, double, size, error)};
    return replay->subject && replay->out;
}

static bool finish(const struct replay *replay, struct error *error)
{
    if (!replay->succeeded)
        *error = replay->error;
    return replay->succeeded;
}

static bool play_anew(struct trial *trial, struct subject_plan plan, uint64_t chunk, uint64_t *hash,
                      struct error *error)
{
    struct replay replay;
    if (!prepare(&replay, trial, plan, error))
        return false;
    replay.chunk = chunk;
    play(&replay);
    *hash = replay.hash;
    return finish(&replay, error);
}

bool check_repeatability(struct trial *trial, struct subject *subject, struct error *error)
{
    struct subject_plan rebound = subject->plan;
    rebound.call = NULL;
    uint64_t first;
    uint64_t second;
    if (!play_anew(trial, subject->plan, 0, &first, error) ||
        !play_anew(trial, rebound, 0, &second, error))
        return false;
    return first == second ||
           error_run(error, NOWHERE,
                     "one seed gave two results; take random numbers only from the host, and keep "
                     "nothing from one call to the next");
}

bool check_instruction_sets(struct trial *trial, struct subject *subject, struct error *error)
{
    struct plugin plugin = *subject->plan.setting->plugin;
    plugin.code = plugin.declared.compiled_for(0);
    struct setting setting = *subject->plan.setting;
    setting.plugin = &plugin;
    struct subject_plan baseline = {.setting = &setting, .lanes = subject->plan.lanes};
    uint64_t wide;
    uint64_t narrow;
    if (!play_anew(trial, subject->plan, 0, &wide, error) ||
        !play_anew(trial, baseline, 0, &narrow, error))
        return false;
    return wide == narrow ||
           error_run(error, NOWHERE,
                     "its results depend on the instruction set; build it with the flags from "
                     "pkg-config variate-plugin, and without -ffast-math");
}

static bool play_again(struct replay *replay, struct error *error)
{
    replay->hash = 0;
    play(replay);
    return finish(replay, error);
}

/* An experiment may call a plugin twice, and `setup` then runs for both before either draws. */
static bool check_second_call(struct trial *trial, struct replay *replay, struct error *error)
{
    struct subject_plan other = {.setting = trial->few->plan.decoy, .lanes = TRIAL_FEW_LANES - 1};
    if (other.setting->width != trial->width)
        other.setting = trial->few->plan.setting;
    if (!play_again(replay, error))
        return false;
    uint64_t before = replay->hash;
    uint64_t ignored; /* the points need not suit the decoy, so it may fail */
    play_anew(trial, other, 1, &ignored, error);
    return play_again(replay, error) &&
           (replay->hash == before ||
            error_run(error, NOWHERE,
                      "a call with other parameters changes its results; keep them in the state, "
                      "and not in a global or static variable"));
}

/* A global table that is filled once is not held against the plugin: by now it has been. Nor is
 * what only might be written to, since runs keep such a plugin to one thread. */
static bool check_writes(struct trial *trial, struct subject *subject, struct error *error)
{
    struct subject_plan rebound = {.setting = subject->plan.setting, .lanes = TRIAL_FEW_LANES};
    struct shared *shared = plugin_shared(rebound.setting->plugin);
    struct replay replay;
    if (!prepare(&replay, trial, rebound, error) || !check_second_call(trial, &replay, error))
        return false;
    if (!shared)
        return true;

    unsigned before = shared_hazards(shared).writes;
    shared_open(shared);
    replay.chunk = 2;
    bool played = play_again(&replay, error);
    struct shared_hazards hazards = shared_hazards(shared);
    if (hazards.writes == before)
        return played;
    return error_run(error, NOWHERE, "it %s, so runs keep to one thread; " SHARED_MEND,
                     hazards.reason);
}

static bool play_together(struct replay *replays, struct error *error)
{
    pthread_t threads[THREADS];
    size_t started = 0;
    while (started < THREADS &&
           pthread_create(&threads[started], NULL, play, &replays[started]) == 0)
        started++;
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    return started == THREADS || error_run(error, NOWHERE, "cannot start %d threads", THREADS);
}

bool check_threads(struct trial *trial, struct subject *subject, struct error *error)
{
    if (!check_writes(trial, subject, error))
        return false;
    struct replay together[THREADS];
    struct replay alone[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        if (!prepare(&together[i], trial, subject->plan, error))
            return false;
        together[i].chunk = i;
        together[i].rounds = THREAD_ROUNDS;
        alone[i] = together[i];
        play(&alone[i]);
    }
    if (!play_together(together, error))
        return false;
    for (size_t i = 0; i < THREADS; i++)
        if (!finish(&together[i], error) || together[i].hash != alone[i].hash)
            return together[i].succeeded &&
                   error_run(
                       error, NOWHERE,
                       "its results change on %d threads; no slot may write to what another reads",
                       THREADS);
    return true;
}
