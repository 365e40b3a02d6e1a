/* What variate.h has of the command: jobs, engines, the catalogue and the checks of plugins. */
#include "support/scratch.h"
#include "support/suite.h"
#include "variate/variate.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char SWEEP[] = "{sweep: {m: [1, 2, 3]}, variables: {x: 'normal(m, 1)'}, "
                            "estimates: {mean: mean(x)}, samples: 200000}";

static variate_job *seeded(variate_job *job)
{
    ck_assert_ptr_nonnull(job);
    variate_job_set_seed(job, 7);
    variate_job_set_threads(job, 1);
    return job;
}

static variate_results *run(variate_job *job)
{
    variate_error error;
    variate_results *results = variate_job_run(job, &error);
    ck_assert_msg(results, "%s", error.message);
    return results;
}

static double first_value(const variate_results *results, size_t point)
{
    return variate_results_at(results, point)->estimates[0].value;
}

static void assert_refused(variate_job *job, const char *words)
{
    variate_error error;
    ck_assert_ptr_null(variate_job_run(job, &error));
    ck_assert_int_eq(error.kind, VARIATE_BAD_INPUT);
    ASSERT_CONTAINS(error.message, words);
}

START_TEST(a_job_can_be_changed_and_run_again)
{
    scratch_write("e.yaml", "{constants: {m: 1}, variables: {x: 'normal(m, 1)'}, output: x.csv, "
                            "estimates: {mean: mean(x)}}");
    variate_job *job = seeded(variate_job_from_file("e.yaml", NULL));
    variate_job_set_samples(job, 1000);
    ck_assert(variate_job_check(job, NULL) && scratch_entries() == 1);
    ck_assert(variate_job_prepare(job, NULL));
    ck_assert_str_eq(variate_job_output(job), "x.csv");
    variate_job_set_output(job, "y.npy");
    variate_results *before = run(job);
    ck_assert(access("y.npy", F_OK) == 0 && access("x.csv", F_OK) != 0);

    variate_job_set(job, "constants.m=11");
    variate_results *after = run(job);
    ck_assert_uint_eq(variate_results_at(after, 0)->samples, 1000);
    ck_assert_double_eq_tol(first_value(after, 0) - first_value(before, 0), 10, 1e-9);

    variate_job_set_report(job, "-");
    assert_refused(job, "standard output");
    variate_job_set_report(job, NULL);
    variate_job_set_engine(job, "pcg46");
    ck_assert(!variate_job_check(job, NULL));
    assert_refused(job, "did you mean 'pcg64'");
    variate_results_free(before);
    variate_results_free(after);
    variate_job_free(job);
}
END_TEST

START_TEST(a_result_is_given_as_a_table_or_as_json)
{
    variate_job *job = seeded(variate_job_from_text(SWEEP, NULL));
    variate_results *results = run(job);
    variate_job_free(job);
    const variate_result *result = variate_results_at(results, 2);
    char *table = variate_result_text(result, VARIATE_AS_TABLE, NULL);
    char *coloured = variate_result_text(result, VARIATE_AS_COLOUR_TABLE, NULL);
    char *json = variate_result_text(result, VARIATE_AS_JSON, NULL);
    ASSERT_CONTAINS(table, "m = 3");
    ck_assert(!strchr(table, '\033') && strchr(coloured, '\033'));
    ck_assert(strlen(json) == strlen(result->json) + 1 && strstr(json, result->json));
    variate_text_free(table);
    variate_text_free(coloured);
    variate_text_free(json);
    variate_results_free(results);
}
END_TEST

struct watcher {
    variate_job *job; /* to interrupt in the second point, or NULL */
    variate_progress first;
};

static void watch(const variate_progress *progress, void *data)
{
    struct watcher *watcher = data;
    if (watcher->first.draws == 0)
        watcher->first = *progress;
    if (watcher->job && progress->point == 1 && progress->draws > 50000)
        variate_job_interrupt(watcher->job);
}

START_TEST(an_interrupted_job_resumes_from_its_checkpoint)
{
    variate_job *job = seeded(variate_job_from_text(SWEEP, NULL));
    variate_results *whole = run(job);
    struct watcher watcher = {.job = job};
    variate_job_set_progress(job, watch, &watcher);
    variate_job_set_checkpoint(job, "saved");
    variate_job_set_report(job, "page.html");
    scratch_write("page.html", "older");
    variate_results *cut = run(job);
    ck_assert_uint_eq(variate_results_count(cut), 2);
    ck_assert(!variate_results_at(cut, 0)->partial && variate_results_at(cut, 1)->partial);
    ck_assert_str_eq(variate_job_partial_report(job), "page.partial.html");
    scratch_assert_holds("page.html", "older");

    /* The text is in no file, but is compared all the same. */
    variate_job *other = seeded(variate_job_from_text(
        "{sweep: {m: [1, 2, 3]}, variables: {x: 'normal(m, 2)'}, estimates: {mean: mean(x)}}",
        NULL));
    variate_job_set_checkpoint(other, "saved");
    variate_job_set_report(other, "other.html");
    assert_refused(other, "another experiment");
    variate_job_free(other);

    watcher = (struct watcher){0};
    variate_results *resumed = run(job);
    ck_assert(watcher.first.point == 1 && watcher.first.points == 3);
    ck_assert_uint_gt(watcher.first.draws, variate_results_at(cut, 1)->samples);
    for (size_t i = 0; i < 3; i++)
        ck_assert_double_eq(first_value(resumed, i), first_value(whole, i));
    ck_assert(access("saved", F_OK) != 0 && !variate_job_partial_report(job));
    variate_results_free(whole);
    variate_results_free(cut);
    variate_results_free(resumed);
    variate_job_free(job);
}
END_TEST

static bool refuse_the_last(const variate_result *result, void *data, variate_error *error)
{
    ++*(size_t *)data;
    snprintf(error->message, sizeof error->message, "no room");
    return result->settings[0].value < 3;
}

START_TEST(a_result_that_is_refused_fails_the_run_and_is_not_lost)
{
    variate_job *job = seeded(variate_job_from_text(SWEEP, NULL));
    variate_job_set_checkpoint(job, "saved");
    variate_error error;
    size_t calls = 0;
    ck_assert(!variate_job_run_each(job, refuse_the_last, &calls, &error));
    ck_assert(calls == 3 && error.kind == VARIATE_RUN_FAILED);
    ck_assert_str_eq(error.message, "no room");

    struct watcher watcher = {0};
    variate_job_set_progress(job, watch, &watcher);
    variate_results *results = run(job);
    ck_assert(variate_results_count(results) == 3 && watcher.first.draws == 0);
    variate_results_free(results);
    variate_job_free(job);
}
END_TEST

START_TEST(a_lone_law_writes_rows_with_no_header)
{
    variate_job *job = seeded(variate_job_from_law("integers(4, 4)", NULL, NULL));
    variate_job_set_samples(job, 3);
    variate_job_set_output(job, "draws");
    variate_job_set_format(job, "csv");
    variate_results_free(run(job));
    scratch_assert_holds("draws", "4\n4\n4\n");
    variate_job_set_samples(job, 0);
    assert_refused(job, "from 1 to 2^53");
    variate_job_set(job, "samples=3");
    assert_refused(job, "takes no settings");
    variate_job_free(job);
}
END_TEST

/* Two ranks as threads, each with a queue of the messages that wait for it. */
enum { MOST_MESSAGES = 4096 };

static struct queue {
    pthread_mutex_t lock;
    pthread_cond_t filled;
    size_t sent, received;
    unsigned char *bytes[MOST_MESSAGES];
    size_t sizes[MOST_MESSAGES];
} queues[2] = {{.lock = PTHREAD_MUTEX_INITIALIZER, .filled = PTHREAD_COND_INITIALIZER},
               {.lock = PTHREAD_MUTEX_INITIALIZER, .filled = PTHREAD_COND_INITIALIZER}};

static void send_message(void *data, size_t to, const unsigned char *bytes, size_t size)
{
    (void)data;
    struct queue *queue = &queues[to];
    unsigned char *copy = malloc(size + 1);
    if (!copy || queue->sent == MOST_MESSAGES)
        abort();
    if (size > 0)
        memcpy(copy, bytes, size);
    pthread_mutex_lock(&queue->lock);
    queue->bytes[queue->sent] = copy;
    queue->sizes[queue->sent++] = size;
    pthread_cond_signal(&queue->filled);
    pthread_mutex_unlock(&queue->lock);
}

static unsigned char *receive_message(void *data, size_t from, size_t *size)
{
    (void)from;
    struct queue *queue = data;
    pthread_mutex_lock(&queue->lock);
    while (queue->received == queue->sent)
        pthread_cond_wait(&queue->filled, &queue->lock);
    *size = queue->sizes[queue->received];
    unsigned char *bytes = queue->bytes[queue->received++];
    pthread_mutex_unlock(&queue->lock);
    return bytes;
}

static bool has_message(void *data, size_t from)
{
    (void)from;
    struct queue *queue = data;
    pthread_mutex_lock(&queue->lock);
    bool waiting = queue->received < queue->sent;
    pthread_mutex_unlock(&queue->lock);
    return waiting;
}

static void *run_rank(void *job)
{
    return variate_job_run(job, NULL);
}

/* Ranks share the points of the first experiment, and the chunks of the second. */
START_TEST(ranks_give_the_results_of_one_process)
{
    const char *yaml = _i == 0 ? SWEEP : "{variables: {x: gamma(2)}, estimates: {q: median(x)}}";
    variate_job *jobs[2] = {seeded(variate_job_from_text(yaml, NULL)),
                            seeded(variate_job_from_text(yaml, NULL))};
    variate_job_keep(jobs[0], "x");
    variate_job_keep(jobs[1], "x");
    variate_results *alone = run(jobs[0]);
    for (size_t rank = 0; rank < 2; rank++)
        variate_job_set_cluster(jobs[rank],
                                &(variate_cluster){rank, 2, 0, &queues[rank], send_message,
                                                   receive_message, has_message});
    pthread_t thread;
    void *others = NULL;
    ck_assert_int_eq(pthread_create(&thread, NULL, run_rank, jobs[1]), 0);
    variate_results *shared = run(jobs[0]);
    pthread_join(thread, &others);
    ck_assert(others && variate_results_count(others) == 0 && queues[0].sent > 4);
    for (size_t i = 0; i < variate_results_count(alone); i++) {
        const variate_draws *x = variate_results_at(alone, i)->kept;
        ck_assert_double_eq(first_value(shared, i), first_value(alone, i));
        ck_assert(memcmp(variate_results_at(shared, i)->kept->values, x->values,
                         x->count * sizeof(double)) == 0);
    }
    variate_results_free(alone);
    variate_results_free(shared);
    variate_results_free(others);
    variate_job_free(jobs[0]);
    variate_job_free(jobs[1]);
}
END_TEST

/* The C++ standard gives the 10000th word of mt19937 and of minstd_rand from their usual seeds. */
START_TEST(an_engine_gives_its_published_words_however_they_are_taken)
{
    static uint64_t words[10000];
    const uint64_t a = 48271, c = 0, m = 2147483647;
    variate_engine *engine = _i == 0 ? variate_engine_new("mt19937", 5489, NULL)
                                     : variate_engine_new_lcg(&a, &c, &m, 1, NULL);
    ck_assert_uint_eq(variate_engine_word_bytes(engine), 4);
    size_t done = 0;
    for (size_t count = 0; done + count < 10000; done += count++)
        variate_engine_fill(engine, words + done, count);
    variate_engine_fill(engine, words + done, 10000 - done);
    ck_assert_uint_eq(words[9999], _i == 0 ? 4123659995 : 399268537);
    variate_engine_free(engine);
    ck_assert_ptr_null(variate_engine_new("none", 1, NULL));
}
END_TEST

START_TEST(the_catalogue_describes_what_can_be_named)
{
    variate_error error;
    variate_catalogue *catalogue = variate_catalogue_new("Poisson", NULL, &error);
    const variate_entry *entry = variate_catalogue_at(catalogue, 0);
    ck_assert(entry->group == VARIATE_DISCRETE_LAWS && entry->parameter_count == 1);
    ASSERT_CONTAINS(entry->abilities, "a direct draw, a mass");
    ck_assert(!variate_catalogue_at(catalogue, 1) && !variate_catalogue_fault_at(catalogue, 0));
    variate_catalogue_free(catalogue);

    ck_assert_ptr_null(variate_catalogue_new("posson", NULL, &error));
    ASSERT_CONTAINS(error.message, "did you mean 'poisson'");
    ck_assert(variate_check_plugin_name("mine", NULL) && !variate_check_plugin_name("sd", &error));
    ASSERT_CONTAINS(error.message, "a statistic");
}
END_TEST

static void count_finding(const variate_finding *finding, void *data)
{
    ((size_t *)data)[finding->outcome]++;
}

START_TEST(a_plugin_is_checked_at_one_call)
{
    variate_catalogue *catalogue = variate_catalogue_new("exponential", NULL, NULL);
    const char *path = variate_catalogue_at(catalogue, 0)->path;
    size_t counts[VARIATE_CHECK_SKIPPED + 1] = {0};
    ck_assert(variate_check_plugin(path, "exponential(rate=2)", count_finding, counts, NULL));
    ck_assert(counts[VARIATE_CHECK_BEGUN] == 1 && counts[VARIATE_CHECK_FAILED] == 0);
    ck_assert_uint_gt(counts[VARIATE_CHECK_PASSED], 3);
    ck_assert(!variate_check_plugin(path, "exponential(rate=-2)", count_finding, counts, NULL));
    variate_catalogue_free(catalogue);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, scratch_enter, scratch_leave);
    tcase_add_test(tests, a_job_can_be_changed_and_run_again);
    tcase_add_test(tests, a_result_is_given_as_a_table_or_as_json);
    tcase_add_test(tests, an_interrupted_job_resumes_from_its_checkpoint);
    tcase_add_test(tests, a_result_that_is_refused_fails_the_run_and_is_not_lost);
    tcase_add_test(tests, a_lone_law_writes_rows_with_no_header);
    tcase_add_loop_test(tests, ranks_give_the_results_of_one_process, 0, 2);
    tcase_add_loop_test(tests, an_engine_gives_its_published_words_however_they_are_taken, 0, 2);
    tcase_add_test(tests, the_catalogue_describes_what_can_be_named);
    tcase_add_test(tests, a_plugin_is_checked_at_one_call);
}
