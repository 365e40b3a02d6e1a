#include "base/number.h"
#include "output/file.h"
#include "output/samples.h"
#include "output/text_kernels.h"
#include "support/builds.h"
#include "support/scratch.h"
#include "support/suite.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TEXT_BATCHES = 20000 };

static struct arena arena;
static struct error error;

static void free_arena(void)
{
    arena_free(&arena);
}

static bool save(const char *path, const char *input)
{
    struct output_file_request request = {path, input != NULL, &input, .durable = true};
    return output_file_save(&request, "new", 3, &error);
}

static struct output_samples *start(struct output_request request, const char *rows)
{
    static const char *const names[] = {"x"};
    request.format = output_format_of(request.path, &error);
    request.column_count = 1;
    request.names = names;
    struct output_samples *samples = output_open(&request, &arena, &error);
    ASSERT_OK(samples && output_write(samples, rows, strlen(rows), &error), error);
    return samples;
}

START_TEST(text_has_rows_and_a_harmless_header)
{
    const struct output_format *csv = output_format_of("a.b/DRAWS.CSV", &error);
    const double *columns[] = {(double[]){1, -2.2250738585072014e-308}, (double[]){0.1, 1e300}};
    char *text = ARENA_NEW(&arena, char, output_room(csv, 4), &error);
    *output_encode(csv, 2, 2, columns, text) = '\0';
    ck_assert_str_eq(text, "1,0.1\n-2.2250738585072014e-308,1e300\n");

    struct output_header header;
    const char *names[] = {"v[1]", "max(a, b)", "=1+\"a\"", "-x"};
    ck_assert(output_header(csv, 0, 4, names, &header, &arena, &error));
    ck_assert_str_eq(header.bytes, "v[1],\"max(a, b)\",\"'=1+\"\"a\"\"\",'-x\n");
    ck_assert_ptr_null(output_format_of("draws.txt", &error));
    ck_assert_ptr_null(output_format_of("csv", &error));
}
END_TEST

/* Every size in and around the kernel's range, with full digits, few digits, and ties. */
static double awkward_value(uint64_t *state, size_t index)
{
    static const double edges[] = {0, 1e-4, 1e-3, 0.1, 1, 10, 1e6, 1e7, 0x1p-13, INFINITY, NAN};
    *state = *state * 6364136223846793005 + 1442695040888963407;
    double sign = *state >> 10 & 1 ? -1 : 1;
    int exponent = (int)(index / 4 % 45) - 70;
    double edge = edges[index / 4 % COUNT_OF(edges)];
    double kinds[] = {ldexp((double)(*state >> 11), exponent),
                      ldexp((double)(*state >> 11 & UINT64_MAX << index / 4 % 53), exponent),
                      (double)(*state >> 40) / pow(10, (double)(index / 4 % 12)),
                      nextafter(edge, edge * (double)(*state >> 62))};
    return sign * kinds[index % 4];
}

static void assert_matches_number_write(const struct text_kernels *kernels)
{
    uint64_t state = 1;
    char endings[TEXT_BATCH];
    memset(endings, ',', sizeof endings);
    for (size_t batch = 0, index = 0; batch < TEXT_BATCHES; batch++) {
        double values[TEXT_BATCH];
        char wanted[TEXT_BATCH * NUMBER_ROOM];
        char got[sizeof wanted];
        char *end = wanted;
        size_t count = 1 + batch % TEXT_BATCH;
        for (size_t i = 0; i < count; i++) {
            values[i] = awkward_value(&state, index++);
            end = stpcpy(number_write(end, values[i]), ",");
        }
        *kernels->write(got, count, values, endings) = '\0';
        if (strcmp(got, wanted) != 0)
            ck_abort_msg("wrote %s for %s", got, wanted);
    }
}

START_TEST(text_is_the_same_in_batches)
{
    FOR_BUILDS (isa)
        assert_matches_number_write(BUILD_FOR(text_kernels, isa));
}
END_TEST

START_TEST(binary_is_row_by_row_at_every_width)
{
    enum { ROWS = 5, WIDEST = 20 };
    double values[WIDEST][ROWS];
    const double *columns[WIDEST];
    for (size_t j = 0; j < WIDEST; j++) {
        columns[j] = values[j];
        for (size_t i = 0; i < ROWS; i++)
            values[j][i] = (double)(100 * i + j);
    }
    for (size_t count = 1; count <= WIDEST; count++) {
        double out[ROWS * WIDEST];
        char *end =
            output_encode(output_format_named("f64", &error), ROWS, count, columns, (char *)out);
        ck_assert_ptr_eq(end, out + ROWS * count);
        for (size_t k = 0; k < ROWS * count; k++)
            ck_assert_double_eq(out[k], values[k % count][k / count]);
    }
}
END_TEST

START_TEST(npy_counts_the_rows_that_came)
{
    struct output_samples *samples =
        start((struct output_request){"d.npy", .rows = 1000}, "8 bytes.");
    ASSERT_OK(output_commit(samples, 1, &error), error);
    char held[200] = {0};
    FILE *file = fopen("d.npy", "r");
    ck_assert_uint_eq(fread(held, 1, sizeof held, file), 136);
    fclose(file);
    ck_assert_mem_eq(held, "\x93NUMPY\x01\x00\x76\x00{", 11);
    ASSERT_CONTAINS(held + 10, "'shape': (1, 1)");
    ck_assert_str_eq(held + 126, " \n8 bytes.");
}
END_TEST

START_TEST(an_old_file_stays_until_the_commit)
{
    scratch_write("d.csv", "old");
    start((struct output_request){.path = "d.csv"}, "1\n");
    arena_free(&arena);
    scratch_assert_holds("d.csv", "old");
    ck_assert_uint_eq(scratch_entries(), 1);

    const char *path;
    ck_assert(output_commit_partial(start((struct output_request){.path = "d.csv"}, "2\n"), 1,
                                    &path, &error));
    scratch_assert_holds("d.csv", "old");
    ck_assert_str_eq(path, "d.partial.csv");
    scratch_assert_holds(path, "x\n2\n");

    struct output_samples *samples = start((struct output_request){.path = "d.csv"}, "333\n");
    ck_assert(output_rewind(samples) && output_write(samples, "4\n", 2, &error));
    ASSERT_OK(output_commit(samples, 1, &error), error);
    scratch_assert_holds("d.csv", "x\n4\n");
    ck_assert_uint_eq(scratch_entries(), 2);
}
END_TEST

START_TEST(links_and_permissions_are_kept)
{
    struct stat status;
    ck_assert(mkdir("in", 0700) == 0 && symlink("real", "in/link") == 0);
    ASSERT_OK(save("in/link", NULL), error);
    ck_assert(chmod("in/real", 0604) == 0);
    ASSERT_OK(save("in/link", NULL), error);
    ck_assert(lstat("in/link", &status) == 0 && S_ISLNK(status.st_mode));
    ck_assert(stat("in/real", &status) == 0 && (status.st_mode & 0777) == 0604);
    scratch_assert_holds("in/real", "new");

    ck_assert(symlink("loop", "loop") == 0 && !save("loop", NULL));
    ck_assert(!save("in", NULL) && !save("", NULL) && !save("none/d.csv", NULL));
    ASSERT_CONTAINS(error.message, "folder");
}
END_TEST

START_TEST(an_input_is_spared_under_any_name)
{
    scratch_write("data", "old");
    ck_assert(symlink("data", "soft") == 0 && link("data", "hard") == 0);
    ck_assert(!save("./data", "data") && !save("soft", "data") && !save("hard", "soft"));
    ck_assert(!save("./planned", "planned"));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    scratch_assert_holds("data", "old");
}
END_TEST

START_TEST(pipes_and_devices_are_streams)
{
    ck_assert(mkfifo("pipe.npy", 0600) == 0);
    int reader = open("pipe.npy", O_RDONLY | O_NONBLOCK);
    struct output_samples *samples =
        start((struct output_request){"pipe.npy", .rows = 2}, "8 bytes.");
    char held[200];
    ck_assert_int_eq(read(reader, held, sizeof held), 136);
    ck_assert(!output_rewind(samples) && !output_commit(samples, 1, &error));
    close(reader);
    ck_assert(output_rewind(start((struct output_request){.path = "/dev/null"}, "1\n")));
}
END_TEST

START_TEST(a_failed_write_leaves_nothing)
{
    struct rlimit before;
    scratch_write("d", "old");
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, before.rlim_max});
    bool saved = save("d", NULL);
    setrlimit(RLIMIT_FSIZE, &before);
    ck_assert(!saved && error.kind == ERROR_RUN && scratch_entries() == 1);
    scratch_assert_holds("d", "old");
}
END_TEST

START_TEST(does_not_resume_from_other_bytes)
{
    enum { LENGTH = 70001 }; /* some blocks, and part of a word */
    static char rows[LENGTH + 1];
    const size_t changed[] = {0, LENGTH / 2, LENGTH - 1};
    memset(rows, '0', LENGTH);
    struct output_request request = {.path = "d.f64", .resumable = true};
    struct output_mark first, found;
    ck_assert(output_sync(start(request, rows), &first, &error));
    arena_free(&arena);

    for (size_t i = 0; i <= COUNT_OF(changed); i++) {
        memset(rows, '0', LENGTH);
        if (i < COUNT_OF(changed))
            rows[changed[i]] = '1';
        request.resume = (struct output_mark){0};
        start(request, rows);
        arena_free(&arena);
        request.resume = first;
        ck_assert(output_sync(start(request, ""), &found, &error));
        arena_free(&arena);
        ck_assert_uint_eq(found.size, i < COUNT_OF(changed) ? 0 : LENGTH);
    }
}
END_TEST

START_TEST(resumes_from_what_was_synced)
{
    struct output_request request = {.path = "d.csv", .resumable = true};
    struct output_samples *samples = start(request, "1\n");
    ck_assert(output_sync(samples, &request.resume, &error));
    ck_assert(output_write(samples, "lost\n", 5, &error));
    ck_assert_ptr_null(output_open(&request, &arena, &error));
    ASSERT_CONTAINS(error.message, "another run");
    arena_free(&arena);

    ck_assert(output_commit(start(request, "2\n"), 2, &error));
    scratch_assert_holds("d.csv", "x\n1\n2\n");
    ck_assert_uint_eq(scratch_entries(), 1);

    ck_assert(output_commit(start(request, "3\n"), 1, &error));
    scratch_assert_holds("d.csv", "x\n3\n");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, scratch_enter, scratch_leave);
    tcase_add_checked_fixture(tests, NULL, free_arena);
    tcase_add_test(tests, text_has_rows_and_a_harmless_header);
    tcase_add_test(tests, text_is_the_same_in_batches);
    tcase_add_test(tests, binary_is_row_by_row_at_every_width);
    tcase_add_test(tests, npy_counts_the_rows_that_came);
    tcase_add_test(tests, an_old_file_stays_until_the_commit);
    tcase_add_test(tests, links_and_permissions_are_kept);
    tcase_add_test(tests, an_input_is_spared_under_any_name);
    tcase_add_test(tests, pipes_and_devices_are_streams);
    tcase_add_test(tests, a_failed_write_leaves_nothing);
    tcase_add_test(tests, does_not_resume_from_other_bytes);
    tcase_add_test(tests, resumes_from_what_was_synced);
}
