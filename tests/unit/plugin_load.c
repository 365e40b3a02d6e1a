/* Finding and loading plugins, sound and faulty. */
#include "plugin/call.h"
#include "plugin/load.h"
#include "support/scratch.h"
#include "support/suite.h"

#include <fenv.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static struct arena arena;
static struct error error;

static void free_arena(void)
{
    arena_free(&arena);
}

static const char *built(const char *name)
{
    const char *folder = getenv("BUILD_DIR");
    ck_assert_msg(folder != NULL, "set BUILD_DIR, as make check does");
    return arena_format(&arena, &error, "%s/tests/plugins/load/%s.so", folder, name);
}

static struct plugin_registry *new_registry(void)
{
    struct plugin_registry *registry = plugin_registry_new(&arena, &error);
    ASSERT_OK(registry, error);
    return registry;
}

static const struct plugin *find(struct plugin_registry *registry, const char *name)
{
    const struct plugin *found;
    ASSERT_OK(plugin_find(registry, name, &found, &error), error);
    return found;
}

static void assert_not_loaded(const char *path, const char *reason)
{
    ck_assert_ptr_null(plugin_load(new_registry(), path, &error));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    ASSERT_CONTAINS(error.message, path);
    ASSERT_CONTAINS(error.message, reason);
}

struct image {
    char *bytes;
    size_t size;
};

static struct image read_image(const char *name)
{
    enum { ROOM = 4 << 20 };
    struct image image = {ARENA_NEW(&arena, char, ROOM, &error), 0};
    FILE *file = fopen(built(name), "rb");
    ck_assert_ptr_nonnull(file);
    image.size = fread(image.bytes, 1, ROOM, file);
    fclose(file);
    return image;
}

static void write_image(const char *path, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_eq(fwrite(bytes, 1, size, file), size);
    fclose(file);
}

static void copy_plugin(const char *name, const char *path)
{
    struct image image = read_image(name);
    write_image(path, image.bytes, image.size);
}

START_TEST(says_why_a_file_is_no_plugin)
{
    assert_not_loaded("nowhere.so", "No such file");
    assert_not_loaded(".", "not a file");
    scratch_write("source.so", "#include <variate/plugin.h>\n");
    assert_not_loaded("source.so", "not a shared library");
    assert_not_loaded(built("foreign"), "not a Variate plugin");
    assert_not_loaded(built("newer"), "newer Variate");

    struct image image = read_image("polynomial");
    ((ElfW(Ehdr) *)image.bytes)->e_machine = EM_SPARCV9;
    write_image("sparc.so", image.bytes, image.size);
    assert_not_loaded("sparc.so", "another kind of processor");
}

START_TEST(refuses_a_file_cut_anywhere)
{
    struct image image = read_image("polynomial");
    const size_t sizes[] = {0, 10, 100, 5000, image.size / 2, image.size - 1};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        write_image("cut.so", image.bytes, sizes[i]);
        assert_not_loaded("cut.so", "truncated");
    }
}

START_TEST(restores_the_floating_point_environment)
{
    ASSERT_OK(plugin_load(new_registry(), built("rounding"), &error), error);
    ck_assert_int_eq(fegetround(), FE_TONEAREST);
}

START_TEST(a_users_plugin_wins_but_not_inside_an_installed_one)
{
    struct plugin_registry *registry = new_registry();
    const struct plugin *own = plugin_load(registry, built("rounding"), &error);
    ASSERT_OK(own, error);
    ck_assert_ptr_eq(find(registry, "GAMMA"), own);
    ASSERT_CONTAINS(find(registry, "negative_binomial")->uses[0]->path, "/gamma.so");

    ASSERT_OK(plugin_load(registry, built("rounding"), &error), error);
    copy_plugin("rounding", "again.so");
    ck_assert_ptr_null(plugin_load(registry, "again.so", &error));
    ASSERT_CONTAINS(error.message, "define 'Gamma'");
}

START_TEST(searches_the_path_but_not_the_current_folder)
{
    copy_plugin("polynomial", "polynomial.so");
    setenv("VARIATE_PLUGIN_PATH", "::/nowhere:", 1);
    ck_assert_ptr_null(find(new_registry(), "polynomial"));

    ck_assert_int_eq(mkdir("folder", 0700), 0);
    ck_assert_int_eq(rename("polynomial.so", "folder/Polynomial.so"), 0);
    copy_plugin("polynomial", "folder/misnamed.so");
    setenv("VARIATE_PLUGIN_PATH", "/nowhere:folder", 1);
    struct plugin_registry *registry = new_registry();
    ck_assert_int_eq(find(registry, "polynomial")->declared.kind, VARIATE_FUNCTION);

    const struct plugin *found;
    ck_assert(!plugin_find(registry, "misnamed", &found, &error));
    ASSERT_CONTAINS(error.message, "is named 'polynomial'");

    struct suggestion suggestion = {.typed = "polinomial"};
    plugin_suggest(registry, &suggestion);
    ck_assert_str_eq(suggestion.best, "polynomial");
}

START_TEST(a_function_gives_nan_only_where_an_argument_is_out_of_range)
{
    const struct plugin *plugin = plugin_load(new_registry(), built("polynomial"), &error);
    ASSERT_OK(plugin, error);
    const struct plugin_argument arguments[] = {{.shape = shape_vector(2)},
                                                {.shape = shape_vector(3)}};
    const struct plugin_call *call = plugin_bind(
        &(struct plugin_request){plugin, .count = 2, .arguments = arguments}, &arena, &error);
    ASSERT_OK(call, error);
    ck_assert(shape_equal(plugin_call_shape(call), shape_vector(2)));
    struct plugin_work *work = plugin_start(call, 3, &arena, &error);
    ASSERT_OK(work, error);

    const double x[] = {1, 2, 3, 10, -1, 10};
    const double coefficients[] = {1, 2, 3, 4, 5, 6, 7, 8, NAN};
    double out[6];
    struct tile tile = tile_of(3, (const double *[]){x, coefficients});
    ASSERT_OK(plugin_evaluate(work, tile, out, &error), error);
    ck_assert(out[0] == 12 && out[1] == 44 && out[3] == 741);
    ck_assert(isnan(out[2]) && isnan(out[4]) && isnan(out[5]));
}

static void draw(const struct variate_tile *tile, double *x)
{
    tile->host->uniform(tile, tile->n, x);
}

#define WITH(...)                                                                                  \
    .name = "a", .draw = draw, VARIATE_PARAMETERS(((const struct variate_parameter[]){__VA_ARGS__}))

static const struct {
    struct variate_plugin declared;
    const char *reason;
} MALFORMED[] = {
    {{.draw = draw}, "needs a .name"},
    {{.name = "two words", .draw = draw}, "needs a .name"},
    {{.name = "a"}, "a law needs"},
    {{.name = "a", .kind = VARIATE_STEP}, "needs .step"},
    {{.name = "a", .kind = VARIATE_FUNCTION}, "needs .value"},
    {{.name = "a", .draw = draw, .attempt = draw}, "not both"},
    {{.name = "a", .attempt = draw, .dimension = 2}, "a joint plugin cannot"},
    {{.name = "a", .draw = draw, .flags = VARIATE_TABLED}, "VARIATE_TABLED"},
    {{.name = "a", .draw = draw, .prepare = {1, NULL}}, "no function to derive"},
    {{.name = "a", .draw = draw, .support = VARIATE_FROM_TO(2, 1)}, "support is empty"},
    {{WITH({.name = "p", .flags = VARIATE_LOG})}, "never negative"},
    {{WITH({.name = "p", .flags = VARIATE_LOG, .range = VARIATE_FROM(0)})}, "need each other"},
    {{WITH({.name = "p", .flags = VARIATE_LOG | VARIATE_LOG_COMPLEMENT, .range = VARIATE_FROM(0)})},
     "a range up to 1"},
    {{WITH({.name = "p", .flags = VARIATE_SCALE, .type = VARIATE_WHOLE})}, "must be real"},
    {{WITH({.name = "p", .flags = VARIATE_LOCATION, .range = VARIATE_ABOVE(0)})}, "must hold 0"},
    {{WITH({.name = "p", .flags = VARIATE_SCALE, .range = VARIATE_FROM(2)})}, "must hold 1"},
    {{WITH({.name = "x"}), .formula = "-x"}, "the name that .formula keeps"},
    {{WITH({.help = "nameless"})}, "parameter 1 needs a name"},
    {{WITH({.name = "p"}, {.name = "P"})}, "declared twice"},
    {{WITH({.name = "p", .range = VARIATE_ABOVE(0), VARIATE_DEFAULT(0)})}, "outside its range"},
    {{WITH({.name = "p", .instead_of = "q"})}, "instead of an ordinary parameter"},
};

START_TEST(refuses_a_malformed_declaration)
{
    ck_assert(!plugin_validate(&MALFORMED[_i].declared, &error));
    ASSERT_CONTAINS(error.message, MALFORMED[_i].reason);
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, scratch_enter, scratch_leave);
    tcase_add_checked_fixture(tests, NULL, free_arena);
    tcase_add_test(tests, says_why_a_file_is_no_plugin);
    tcase_add_test(tests, refuses_a_file_cut_anywhere);
    tcase_add_test(tests, restores_the_floating_point_environment);
    tcase_add_test(tests, a_users_plugin_wins_but_not_inside_an_installed_one);
    tcase_add_test(tests, searches_the_path_but_not_the_current_folder);
    tcase_add_test(tests, a_function_gives_nan_only_where_an_argument_is_out_of_range);
    tcase_add_loop_test(tests, refuses_a_malformed_declaration, 0, COUNT_OF(MALFORMED));
}
