/* A call is left by longjmp: from a signal's handler, from a stand-in for exit or abort, or from
 * the unwinder. There is no way back from within the C library's own exit or abort, which may hold
 * its locks, nor from within the loader. */
#include "plugin/guard/guard.h"

#include "plugin/guard/catch.h"
#include "plugin/guard/fatal.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

/* A handler must not reach its variables through the loader, which may call malloc. */
static _Thread_local struct {
    struct guard_call *call; /* the innermost */
    struct guard_task *task;
    struct shared *kept; /* held for reading until the task ends */
    const void *last_let_through;
    bool prepared;
} thread __attribute__((tls_model("initial-exec")));

/* -- Leaving a call ---------------------------------------------------------------------------- */

static _Noreturn void end_process(const char *cause)
{
    const struct guard_call *call = thread.call;
    if (!call)
        fatal_exit(NULL, cause, "on a thread of its own, or has damaged memory");
    fatal_exit(call->name, cause,
               call->library ? "in one of its slots" : "while it was being loaded");
}

/* For error(), errx() and the like, whose calls of exit no stand-in can take. */
static void end_at_exit(void)
{
    if (thread.call)
        end_process("called exit");
}

/* Returns only in a program that uses the library, if there is no call to leave. */
static void leave(enum guard_end end, const char *cause)
{
    struct guard_call *call = thread.call;
    if (call && call->library) {
        call->end = end;
        snprintf(call->cause, sizeof call->cause, "%s", cause);
        siglongjmp(call->way_back, 1);
    }
    if (fatal_is_enabled())
        end_process(cause);
}

static void leave_by_exit(int status)
{
    char cause[64];
    snprintf(cause, sizeof cause, "called exit(%d)", status);
    leave(GUARD_FAILED, cause);
}

static _Noreturn void stand_in_for_exit(int status)
{
    leave_by_exit(status);
    exit(status);
}

static _Noreturn void stand_in_for_quick_exit(int status)
{
    leave_by_exit(status);
    quick_exit(status);
}

static _Noreturn void stand_in_for_bare_exit(int status)
{
    leave_by_exit(status);
    _exit(status);
}

static _Noreturn void stand_in_for_abort(void)
{
    leave(GUARD_ABORTED, "aborted");
    abort();
}

static _Noreturn void stand_in_for_assert(const char *assertion, const char *file, unsigned line)
{
    char cause[sizeof thread.call->cause];
    snprintf(cause, sizeof cause, "failed the assertion '%s' at %s:%u", assertion, file, line);
    leave(GUARD_FAILED, cause);
    fprintf(stderr, "%s\n", cause);
    abort();
}

const void *guard_stand_in(const char *symbol)
{
    static const struct {
        const char *symbol;
        const void *address;
    } stand_ins[] = {
        {"exit", stand_in_for_exit},       {"quick_exit", stand_in_for_quick_exit},
        {"_exit", stand_in_for_bare_exit}, {"_Exit", stand_in_for_bare_exit},
        {"abort", stand_in_for_abort},     {"__assert_fail", stand_in_for_assert},
    };
    for (size_t i = 0; i < COUNT_OF(stand_ins); i++)
        if (strcmp(symbol, stand_ins[i].symbol) == 0)
            return stand_ins[i].address;
    return NULL;
}

/* The unwinder asks this whether call_and_catch has a handler, and calls it again once the plugin's
 * destructors have run. */
__attribute__((used)) _Unwind_Reason_Code guard_personality(int version, _Unwind_Action actions,
                                                            _Unwind_Exception_Class class,
                                                            struct _Unwind_Exception *exception)
{
    (void)version, (void)class;
    if (actions & _UA_FORCE_UNWIND)
        return _URC_CONTINUE_UNWIND;
    if (actions & _UA_SEARCH_PHASE)
        return thread.call->library ? _URC_HANDLER_FOUND : _URC_FATAL_PHASE1_ERROR;
    char cause[sizeof thread.call->cause] = "threw ";
    size_t used = strlen(cause);
    exception_catch(exception, thread.call->library, cause + used, sizeof cause - used);
    leave(GUARD_FAILED, cause);
    return _URC_FATAL_PHASE2_ERROR;
}

/* C has no `try`. The directive gives this frame a personality, by a 32-bit offset, and coming last
 * it keeps the frame from being dropped for a tail call. */
__attribute__((noinline)) static void call_and_catch(const struct guard_call *call)
{
    call->function(call->argument);
    __asm__ volatile(".cfi_personality 0x1b, guard_personality");
}

/* -- Signals ----------------------------------------------------------------------------------- */

static void restore_mask(const ucontext_t *context)
{
    pthread_sigmask(SIG_SETMASK, &context->uc_sigmask, NULL);
}

/* Whether the fault was a write to open shared memory, which can now go ahead. */
static bool let_write_through(const void *address, const ucontext_t *context)
{
    struct shared *shared = shared_note_write(address, thread.call ? thread.call->name : NULL);
    if (!shared)
        return false;
    struct guard_call *call = thread.call;
    while (call && !(call->shared == shared && call->hold == SHARED_READING))
        call = call->outer;
    if (call && thread.task && thread.task->may_put_off) {
        restore_mask(context);
        leave(GUARD_PUT_OFF, "writes to shared memory");
    }
    if (call) {
        shared_leave(shared, call->hold);
        call->hold = shared_enter_alone(shared);
        return true;
    }
    /* A second fault at one address is no write, but a jump into data. */
    bool is_new = address != thread.last_let_through || !thread.call;
    thread.last_let_through = address;
    shared_give_way(shared);
    return is_new;
}

static bool is_on_stack(const void *address, const ucontext_t *context)
{
    enum { BELOW_TOP = 4096 }; /* a call, a probe or a leaf function writes beyond the top */
#if defined(__x86_64__)
    uintptr_t top = (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
#elif defined(__aarch64__)
    uintptr_t top = context->uc_mcontext.sp;
#else
    uintptr_t top = context ? UINTPTR_MAX : 0;
#endif
    return (uintptr_t)address >= top - BELOW_TOP && (uintptr_t)address < (uintptr_t)thread.call;
}

static void catch_signal(int number, siginfo_t *info, void *context)
{
    bool is_fault = info->si_code > 0;
    bool bad_access = number == SIGSEGV || number == SIGBUS;
    if (number == SIGSEGV && info->si_code == SEGV_ACCERR &&
        let_write_through(info->si_addr, context))
        return;

    /* With stand-ins for abort, SIGABRT is the runtime's own: it may be in the midst of malloc. */
    bool is_ours = (is_fault || info->si_pid == getpid()) &&
                   (fatal_is_enabled() || (thread.call && number != SIGABRT));
    if (is_ours) {
        restore_mask(context);
        if (bad_access && is_fault && is_on_stack(info->si_addr, context))
            leave(GUARD_FAILED, "crashed with a stack overflow");
        else if (bad_access)
            leave(GUARD_BAD_ACCESS, "crashed with a bad memory access");
        else if (number == SIGABRT)
            leave(GUARD_FAILED, "aborted");
        else
            leave(GUARD_FAILED, number == SIGFPE ? "crashed with an arithmetic fault"
                                                 : "crashed with an illegal instruction");
    }
    signals_pass_on(number, info, context);
}

/* -- Calls ------------------------------------------------------------------------------------- */

/* A plugin's child process may exit as it likes. */
static void forget_in_child(void)
{
    thread.call = NULL;
    fatal_enable(-1);
}

static void hook_process(void)
{
    atexit(end_at_exit);
    pthread_atfork(NULL, NULL, forget_in_child);
}

static void end_guard(void *unused)
{
    (void)unused;
    signals_return();
}

bool guard_begin(const char *path, struct arena *arena, struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, hook_process);
    fatal_suspect(path);
    signals_borrow(catch_signal);
    /* A command keeps them, since damage to the heap may show only as it is freed. */
    return fatal_is_enabled() || arena_defer(arena, end_guard, NULL, error);
}

static enum shared_hold take_hold(const struct guard_call *call)
{
    if (call->shared && call->shared == thread.kept)
        return SHARED_READING;
    const struct guard_call *holder = call->outer;
    while (holder && holder->shared != call->shared)
        holder = holder->outer;
    if (!call->shared || holder)
        return SHARED_NOT_HELD;
    return call->alone ? shared_enter_alone(call->shared) : shared_enter(call->shared);
}

/* Taking a hold costs a fiftieth of the cheapest call, so a task that will never need to write
 * keeps its first. */
static void give_up_hold(const struct guard_call *call)
{
    if (call->hold == SHARED_READING && !thread.kept && thread.task && thread.task->may_put_off)
        thread.kept = call->shared;
    if (call->shared != thread.kept)
        shared_leave(call->shared, call->hold);
}

enum guard_end guard_call(struct guard_call *call)
{
    if (!thread.prepared)
        signals_prepare_thread();
    thread.prepared = true;
    thread.last_let_through = NULL;

    call->end = GUARD_RETURNED;
    call->outer = thread.call;
    call->hold = take_hold(call);
    thread.call = call;
    if (sigsetjmp(call->way_back, 0) == 0)
        call_and_catch(call);
    thread.call = call->outer;
    give_up_hold(call);
    return call->end;
}

void guard_set_task(struct guard_task *task)
{
    if (thread.kept)
        shared_leave(thread.kept, SHARED_READING);
    thread.kept = NULL;
    thread.task = task;
}

struct guard_task *guard_task(void)
{
    return thread.task;
}

void guard_fail_task(const struct error *error)
{
    if (thread.task && !thread.task->failed) {
        thread.task->failed = true;
        *thread.task->error = *error;
    }
}
