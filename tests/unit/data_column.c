#include "experiment/column.h"
#include "support/suite.h"

static const char *const readable[] = {
    "mass\n1.5\n-2\n300",
    "mass\n1,5\n-2\n300\n",
    "id,mass\r\n1,1.5\r\n2,-2\r\n3,3e2\r\n",
    "id,mass\r1,1.5\r2,-2\r3,+300\r",
    "id\tnote\tMass\n1\t\t1,5\n2\ta, b\t-2\n3\t\t300\n",
    "\ufeffMASS;id\n1,500;1\n-2;2\n300;3\n",
    "Mass, run 2;\n;\nid;mass\n\n1;1,5\n;\n2;-2,0\n3;300\n;\n",
    "sep=;\n\"id\";\"mass\"\n\"a;\"\"b\";\"1,5\"\n\"two\nlines\";-2\nc;300\n",
    "id , mass ,\n1 , 1.5\u00a0,\n2, \u22122 ,\n3, 300,,\n",
    "# mass,id\n1.5,1\n-2,2\n300,3\n",
    "kind,mass\ntotal,1.5\ntotal,-2\ntotal,300\n",
    "Mass,mass\n0,1.5\n0,-2\n0,300\n",
    "L\xe4nge,mass\n1,1.5\n2,-2\n3,300\n",
};

static const char *const unreadable[][2] = {
    {"", "no header"},
    {"id,mas\n1,2\n", "did you mean 'mas'"},
    {"id,mass\n", "no numbers"},
    {"mass,mass\n1,2\n", "twice"},
    {"title\r\n\r\nid,mass\r\n1,2\r\n2,\r\n", "row 5 is empty"},
    {"id;mass\n1;2\n2\n", "row 3 is empty"},
    {"id;mass\n1;2,5\n2;n/a\n", "row 3 has 'n/a'"},
    {"id,mass\n1,nan\n", "row 2 has 'nan'"},
    {"id,mass\n1,1e999\n", "row 2 has '1e999'"},
    {"id,mass\n1,2,5\n", "row 2 has 3 cells"},
    {"id,mass\n1,\"1,234.5\"\n", "thousands"},
    {"id,mass\n1,\"1,250\"\n2,980\n", "row 2 is ambiguous"},
    {"id;mass\n0,5;1.250\n0,7;980\n", "row 2 is ambiguous"},
    {"id;mass\n1;1.250\n2;2,5\n", "row 3 has a decimal comma, but row 2"},
    {"mass,note\n1,\"open\n2,b\n3,c\n", "row 2 has a stray or unclosed quote"},
    {"id,mass\n1,2\n2,3\n\nTotal:,5\nMean,2.5\n", "row 5 is labelled as a total"},
    {"a;mass;b,mass\n1;2;3,4\n", "ambiguous"},
};

static bool read_mass(const char *text, struct column *column, struct arena *arena,
                      struct error *error)
{
    return column_read((struct contents){text, strlen(text)}, "mass", column, arena, error);
}

START_TEST(reads_what_spreadsheets_save)
{
    struct arena arena = {0};
    struct error error;
    struct column column;
    ASSERT_OK(read_mass(readable[_i], &column, &arena, &error), error);
    ck_assert_uint_eq(column.count, 3);
    ck_assert(column.values[0] == 1.5 && column.values[1] == -2 && column.values[2] == 300);
    arena_free(&arena);
}
END_TEST

START_TEST(never_guesses)
{
    struct arena arena = {0};
    struct error error;
    struct column column;
    ck_assert(!read_mass(unreadable[_i][0], &column, &arena, &error));
    ASSERT_CONTAINS(error.message, unreadable[_i][1]);
    arena_free(&arena);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, reads_what_spreadsheets_save, 0, COUNT_OF(readable));
    tcase_add_loop_test(tests, never_guesses, 0, COUNT_OF(unreadable));
}
