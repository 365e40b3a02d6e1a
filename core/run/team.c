#include "run/team.h"

#include "base/whole.h"
#include "plugin/guard/guard.h"
#include "plugin/guard/sharing.h"
#include "run/allowance.h"
#include "run/clock.h"

#include <pthread.h>

/* A thread takes about a third of this to start, so shorter runs go without. */
#define HIRE_AFTER_SECONDS 200e-6

/* Room for helpers to run ahead while the caller is busy with a task of its own. */
enum { SLOTS_PER_THREAD = 3, LARGE_SLOT_BYTES = 16 << 20 };

struct slot {
    struct method_task *task;
    struct slot *next_spare;
    bool succeeded;
    struct error error;
};

struct helper {
    struct team *team;
    struct method_worker *worker;
    pthread_t thread;
};

struct team {
    const struct method *method;
    struct arena *arena; /* the caller's thread alone allocates */
    struct method_worker *worker;
    struct helper *helpers;
    size_t hired;
    size_t most_hired;
    size_t slots_per_hire;
    size_t bytes_per_hire;
    bool follows_cores; /* no number of threads was asked for */
    double born;

    pthread_mutex_t lock; /* guards all that follows */
    pthread_cond_t work_offered;
    pthread_cond_t work_done;
    bool closing;
    enum sharing sharing; /* helpers work only under SHARING_THREADS */

    /* The round's tasks are numbered from 0: taken <= started <= count. */
    uint64_t first, step;
    uint64_t count, started, taken;
    size_t running;
    struct slot *spares;
    struct slot **finished; /* a ring, by number, at least as long as there are slots */
    size_t ring_size;
};

static bool has_work(const struct team *team)
{
    return team->started < team->count && team->spares;
}

static void return_slot(struct team *team, struct slot *slot)
{
    slot->next_spare = team->spares;
    team->spares = slot;
}

static struct plugin_registry *plugins_of(const struct team *team)
{
    return team->method->model->scope.plugins;
}

/* A plugin's crash fails the task, even if the method passes over it. */
static void run_guarded(const struct team *team, struct method_worker *worker, uint64_t index,
                        bool in_company, struct slot *slot)
{
    struct error crash;
    struct guard_task task = {.may_put_off = in_company, .error = &crash};
    guard_set_task(&task);
    slot->succeeded = team->method->slots->run_task(worker, index, slot->task, &slot->error);
    guard_set_task(NULL);
    if (task.failed) {
        slot->succeeded = false;
        slot->error = crash;
    }
}

/* Called with the lock held, which it gives up while the task runs. */
static void run_next(struct team *team, struct method_worker *worker)
{
    uint64_t number = team->started++;
    uint64_t index = team->first + number * team->step;
    struct slot *slot = team->spares;
    team->spares = slot->next_spare;
    team->running++;
    bool in_company = team->sharing == SHARING_THREADS;

    pthread_mutex_unlock(&team->lock);
    run_guarded(team, worker, index, in_company, slot);
    pthread_mutex_lock(&team->lock);

    team->running--;
    team->finished[number % team->ring_size] = slot;
    pthread_cond_signal(&team->work_done);
}

static void *help(void *argument)
{
    const struct helper *helper = argument;
    struct team *team = helper->team;
    pthread_mutex_lock(&team->lock);
    while (!team->closing) {
        if (has_work(team) && team->sharing == SHARING_THREADS)
            run_next(team, helper->worker);
        else
            pthread_cond_wait(&team->work_offered, &team->lock);
    }
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

static bool add_slot(struct team *team, struct error *error)
{
    struct slot *slot = ARENA_NEW(team->arena, struct slot, 1, error);
    if (!slot || !(slot->task = team->method->slots->new_task(team->method, team->arena, error)))
        return false;
    return_slot(team, slot);
    return true;
}

static bool hire(struct team *team)
{
    struct error unused;
    struct helper *helper = &team->helpers[team->hired];
    helper->team = team;
    helper->worker = team->method->slots->new_worker(team->method, team->arena, &unused);
    for (size_t i = 0; i < team->slots_per_hire; i++)
        if (!helper->worker || !add_slot(team, &unused))
            return false;
    return pthread_create(&helper->thread, NULL, help, helper) == 0;
}

/* A very wide model on very many cores must not fill the memory. */
static bool may_hire(const struct team *team)
{
    struct allowance allowance = allowance_of_process();
    return team->hired < allowance_affordable_threads(&allowance, team->bytes_per_hire) &&
           (!team->follows_cores || team->hired + 1 < allowance_cores(&allowance, 1, &allowance));
}

/* The result is the same with fewer threads, so one that cannot be had is no failure. */
static void hire_if_worth_it(struct team *team)
{
    if (team->sharing != SHARING_THREADS || team->hired == team->most_hired ||
        clock_now() - team->born < HIRE_AFTER_SECONDS)
        return;
    while (team->hired < team->most_hired && team->hired + 1 < team->count - team->started) {
        if (may_hire(team) && hire(team))
            team->hired++;
        else
            team->most_hired = team->hired;
    }
}

static void disband(void *resource)
{
    struct team *team = resource;
    pthread_mutex_lock(&team->lock);
    team->closing = true;
    pthread_cond_broadcast(&team->work_offered);
    pthread_mutex_unlock(&team->lock);
    for (size_t i = 0; i < team->hired; i++)
        pthread_join(team->helpers[i].thread, NULL);
    sharing_end(plugins_of(team));
}

struct team *team_new(const struct method *method, size_t threads, struct arena *arena,
                      struct error *error)
{
    struct team *team = ARENA_NEW(arena, struct team, 1, error);
    if (!team)
        return NULL;
    bool follows_cores = threads == 0;
    threads = whole_min(follows_cores ? allowance_most_cores() : threads, TEAM_MOST_THREADS);
    *team = (struct team){
        .method = method,
        .arena = arena,
        .worker = method->slots->new_worker(method, arena, error),
        .helpers = ARENA_NEW(arena, struct helper, threads - 1, error),
        .most_hired = threads - 1,
        .follows_cores = follows_cores,
        .born = clock_now(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .work_offered = PTHREAD_COND_INITIALIZER,
        .work_done = PTHREAD_COND_INITIALIZER,
        .finished = ARENA_NEW(arena, struct slot *, threads * SLOTS_PER_THREAD, error),
        .ring_size = threads * SLOTS_PER_THREAD,
    };
    team->sharing = sharing_begin(plugins_of(team), threads);
    size_t without_slot = arena->bytes;
    if (!team->worker || !team->helpers || !team->finished || !add_slot(team, error))
        return NULL;
    team->slots_per_hire = arena->bytes - without_slot < LARGE_SLOT_BYTES ? SLOTS_PER_THREAD : 1;
    team->bytes_per_hire = arena->bytes * team->slots_per_hire;
    return arena_defer(arena, disband, team, error) ? team : NULL;
}

/* Called with the lock held. Returns the slot of the next task in order, if it has finished. */
static struct slot *collect(struct team *team)
{
    struct slot **place = &team->finished[team->taken % team->ring_size];
    struct slot *slot = *place;
    *place = NULL;
    team->taken += slot != NULL;
    return slot;
}

static void drop_the_rest(struct team *team)
{
    team->count = team->started;
    while (team->running > 0)
        pthread_cond_wait(&team->work_done, &team->lock);
    while (team->taken < team->count)
        return_slot(team, collect(team));
}

/* Called with the lock held, on a task just collected. If a plugin was about to write to what
 * threads share, that task and those after it are left for the caller to run again, alone. */
static bool may_take(struct team *team, struct slot *slot)
{
    if (team->sharing == SHARING_NOT_YET) {
        team->sharing = sharing_try(plugins_of(team));
        return true;
    }
    if (team->sharing == SHARING_NEVER || !sharing_is_broken(plugins_of(team)))
        return true;
    uint64_t count = team->count;
    uint64_t number = team->taken - 1;
    team->sharing = SHARING_NEVER;
    return_slot(team, slot);
    drop_the_rest(team);
    sharing_end(plugins_of(team));
    team->count = count;
    team->started = team->taken = number;
    return false;
}

void team_run(struct team *team, struct method_round round, uint64_t step, team_take *take,
              void *context)
{
    pthread_mutex_lock(&team->lock);
    team->first = round.first;
    team->step = step;
    team->count = round.first < round.end ? (round.end - round.first + step - 1) / step : 0;
    team->started = team->taken = 0;
    pthread_cond_broadcast(&team->work_offered);

    for (bool wanted = true; wanted && team->taken < team->count;) {
        struct slot *slot = collect(team);
        if (slot && !may_take(team, slot))
            continue;
        if (slot) {
            pthread_mutex_unlock(&team->lock);
            wanted = take(context, slot->task, slot->succeeded ? NULL : &slot->error);
            pthread_mutex_lock(&team->lock);
            return_slot(team, slot);
            pthread_cond_signal(&team->work_offered);
        } else if (has_work(team)) {
            hire_if_worth_it(team);
            run_next(team, team->worker);
        } else {
            pthread_cond_wait(&team->work_done, &team->lock);
        }
    }
    drop_the_rest(team);
    pthread_mutex_unlock(&team->lock);
}
