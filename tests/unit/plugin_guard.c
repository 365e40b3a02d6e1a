/* A program that uses the library, with plugins that fail, write to globals or are built again. */
#include "base/arena.h"
#include "support/scratch.h"
#include "support/suite.h"
#include "variate/variate.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

static variate_error error;

static void shell(const char *command)
{
    ck_assert_msg(system(command) == 0, "failed: %s", command);
}

#define BUILD(compiler, rest)                                                                      \
    shell(compiler " -shared -fPIC -O1 -I\"$SOURCE_DIR/core/include\" "                            \
                   "\"$SOURCE_DIR\"/tests/plugins/unruly/" rest)
#define WITH_HELPER " -L. -lhelper -Wl,-rpath,'$ORIGIN'"

static void build_helper(void)
{
    BUILD("$CC", "helper.c -o libhelper.so");
}

static variate_sampler *try_sampler(const char *law)
{
    return variate_sampler_new(law, (const char *[]){"plugin.so", NULL}, &error);
}

static variate_sampler *new_sampler(const char *law)
{
    variate_sampler *sampler = try_sampler(law);
    ASSERT_OK(sampler != NULL, error);
    return sampler;
}

static double first_draw(const variate_sampler *sampler)
{
    variate_stream *stream = variate_stream_new(sampler, NULL, 1, 0, &error);
    ASSERT_OK(stream != NULL, error);
    double x = variate_next(stream);
    variate_fill(stream, NULL, 0, &error);
    variate_stream_free(stream);
    return x;
}

START_TEST(a_failure_is_an_error_and_the_program_goes_on)
{
    static const char *const ways[] = {"segfault", "overflow", "divide", "abort",
                                       "assert",   "exit",     "_exit",  "stop"};
    BUILD("$CC", "crash.c -o plugin.so" WITH_HELPER);
    variate_sampler *sound = new_sampler("crash(100)");
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        setenv("HOW", ways[i], 1);
        setenv("WHERE", "prepare_draw", 1);
        ck_assert_ptr_null(try_sampler("crash(1)"));
        ck_assert_int_eq(error.kind, VARIATE_RUN_FAILED);
        ASSERT_CONTAINS(error.message, "in .prepare_draw; here limit = 1");

        setenv("WHERE", "draw", 1);
        variate_sampler *sampler = new_sampler("crash(1)");
        ck_assert(isnan(first_draw(sampler)));
        ASSERT_CONTAINS(error.message, "in .draw; here limit = 1");
        variate_sampler_free(sampler);

        ck_assert_ptr_null(variate_run_text(
            "{plugins: [plugin.so], variables: {x: crash(4.5)}, samples: 1e7}", NULL, 4, &error));
        ASSERT_CONTAINS(error.message, "in .draw; here limit = 4.5");
        ck_assert(isfinite(first_draw(sound)));
    }
    variate_sampler_free(sound);
}

static void *own_page;
static volatile sig_atomic_t faults;

static void open_own_page(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    faults += info->si_addr == own_page ? 1 : 100;
    mprotect(own_page, 1, PROT_READ | PROT_WRITE);
}

START_TEST(the_programs_own_handler_keeps_working)
{
    BUILD("$CC", "crash.c -o plugin.so" WITH_HELPER);
    struct sigaction action = {.sa_sigaction = open_own_page, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    own_page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    variate_sampler *sampler = new_sampler("crash(1)");
    *(volatile char *)own_page = 1;
    setenv("HOW", "segfault", 1);
    setenv("WHERE", "draw", 1);
    ck_assert(isnan(first_draw(sampler)));
    ck_assert_int_eq(faults, 1);

    variate_sampler_free(sampler);
    sigaction(SIGSEGV, NULL, &action);
    ck_assert(action.sa_sigaction == open_own_page);
}

struct share {
    const variate_sampler *sampler;
    uint64_t number;
    double sum;
};

/* With every signal blocked, as servers' threads often are. */
static void *add_up(void *argument)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    struct share *share = argument;
    variate_stream *stream = variate_stream_new(share->sampler, NULL, 1, share->number, NULL);
    for (int i = 0; stream && i < 1 << 22; i++)
        share->sum += variate_next(stream);
    variate_stream_free(stream);
    return NULL;
}

START_TEST(threads_may_share_a_plugin_that_writes)
{
    enum { THREADS = 4 };
    static const char *const laws[] = {"state(0)",  "state(1)",  "state(5)",
                                       "state(6)",  "state(7)",  "state(10)",
                                       "state(11)", "state(12)", "state(13)"};
    BUILD("$CC", "state.c -o plugin.so" WITH_HELPER);
    for (size_t law = 0; law < COUNT_OF(laws); law++) {
        variate_sampler *sampler = new_sampler(laws[law]);
        struct share together[THREADS];
        pthread_t threads[THREADS + 1];
        for (size_t i = 0; i < THREADS; i++) {
            together[i] = (struct share){sampler, i, 0};
            ck_assert_int_eq(pthread_create(&threads[i], NULL, add_up, &together[i]), 0);
        }
        for (size_t i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
        for (size_t i = 0; i < THREADS; i++) {
            struct share alone = {sampler, i, 0};
            ck_assert_int_eq(pthread_create(&threads[THREADS], NULL, add_up, &alone), 0);
            pthread_join(threads[THREADS], NULL);
            ck_assert_msg(alone.sum > 0 && together[i].sum == alone.sum, "%s", laws[law]);
        }
        variate_sampler_free(sampler);
    }
}

/* Its idle threads would run on in code that is no longer there. */
START_TEST(openmp_stays_when_its_plugin_goes)
{
    BUILD("$CC", "crash.c -o plugin.so -Wl,--no-as-needed -l:libgomp.so.1" WITH_HELPER);
    variate_sampler_free(new_sampler("crash(100)"));
    ck_assert_ptr_nonnull(dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD));
}

START_TEST(a_plugin_that_is_built_again_is_loaded_again)
{
    BUILD("$CXX -std=c++20", "version.cc -DVERSION=1 -o plugin.so" WITH_HELPER);
    BUILD("$CXX -std=c++20", "version.cc -DVERSION=2 -o two.so" WITH_HELPER);
    BUILD("$CXX -std=c++20", "version.cc -DVERSION=3 -o three.so" WITH_HELPER);
    variate_sampler *samplers[3] = {new_sampler("version()")};
    shell("cat two.so >plugin.so");
    samplers[1] = new_sampler("version()");
    shell("mv three.so plugin.so");
    samplers[2] = new_sampler("version()");
    for (int i = 0; i < 3; i++)
        ck_assert_double_eq(first_draw(samplers[i]), 10 * i + 11);

    BUILD("$CC", "helper.c -DVERSION=2 -o libhelper.so");
    ck_assert_ptr_null(try_sampler("version()"));
    ASSERT_CONTAINS(error.message, "libhelper.so is still loaded, and its file has changed");
    for (int i = 0; i < 3; i++)
        variate_sampler_free(samplers[i]);
    variate_sampler *fresh = new_sampler("version()");
    ck_assert_double_eq(first_draw(fresh), 32);
    variate_sampler_free(fresh);
}

static double line_on_a_continuum(double x, void *place)
{
    double z = (x - *(const double *)place) / 0.02;
    return log(1e-3 + exp(-z * z / 2) / (0.02 * sqrt(2 * M_PI)));
}

/* Half of the mass is in the line. The bound is six standard errors. */
START_TEST(a_callbacks_line_is_found_wherever_it_is)
{
    for (int i = 0; i < 20; i++) {
        double place = 3.3 + 51.717 * i;
        variate_sampler *sampler =
            variate_sampler_from_density(line_on_a_continuum, &place, 0, 1000, NULL, 0, &error);
        ASSERT_OK(sampler != NULL, error);
        variate_stream *stream = variate_stream_new(sampler, NULL, 1, 0, &error);
        double near = 0;
        for (int k = 0; k < 10000; k++)
            near += fabs(variate_next(stream) - place) < 0.2;
        ck_assert_double_eq_tol(near, 5002, 300);
        variate_stream_free(stream);
        variate_sampler_free(sampler);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, scratch_enter, scratch_leave);
    tcase_add_checked_fixture(tests, build_helper, NULL);
    tcase_add_test(tests, a_failure_is_an_error_and_the_program_goes_on);
    tcase_add_test(tests, the_programs_own_handler_keeps_working);
    tcase_add_test(tests, threads_may_share_a_plugin_that_writes);
    tcase_add_test(tests, openmp_stays_when_its_plugin_goes);
    tcase_add_test(tests, a_plugin_that_is_built_again_is_loaded_again);
    tcase_add_test(tests, a_callbacks_line_is_found_wherever_it_is);
}
