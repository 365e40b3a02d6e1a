#include "base/number.h"
#include "experiment/experiment.h"
#include "support/scratch.h"
#include "support/suite.h"

#include <stdio.h>
#include <unistd.h>

#define MASS "column: mass"

static struct arena arena;
static struct error error;

static void free_arena(void)
{
    arena_free(&arena);
}

static const struct experiment *read_constants(const char *constants)
{
    const char *text = arena_format(&arena, &error, "variables: {x: 1}\nconstants:\n%s", constants);
    return experiment_read_text(text, strlen(text), "test.yaml", (struct experiment_overrides){0},
                                &arena, &error);
}

static const struct experiment *read_data(const char *keys)
{
    return read_constants(arena_format(&arena, &error, "  a: {file: d, %s}", keys));
}

/* Spells a vector as "1 2", a matrix as "1 2; 3 4;" and a number as "1!". */
static const char *spell(const struct experiment *experiment, size_t index)
{
    ASSERT_OK(experiment, error);
    const struct syntax *data = experiment->constants[index].value;
    const char *text = "";
    for (size_t i = 0; i < shape_width(data->shape); i++) {
        bool row_ends = data->shape.rank == 2 && (i + 1) % data->shape.columns == 0;
        text = arena_format(&arena, &error, "%s %s%s%s", text, number_format(data->values[i]).text,
                            row_ends ? ";" : "", data->shape.rank == 0 ? "!" : "");
    }
    return text + 1;
}

static const char *const same_masses[] = {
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
    /* Titles, comments and units. */
    "Mass\nid,mass\n1,1.5\n2,-2\n3,300\n",
    "Mass\nid mass\n1 1.5\n2 -2\n3 300\n",
    "# mass, in \"kg\n#\nid,mass\n1,1.5\n# the 5\" one,7\n#9,9\n2,-2\n3,300\n# end",
    "# mass in kg, dry\nid  mass\n# mass again\n1 1.5\n  # 9 9\n2 -2\n3 300\n",
    "# the mass of things\n# id mass\n1 1.5\n2 -2\n3 300\n",
    "#,mass\n1,1.5\n2,-2\n3,300\n",
    "colour,mass\n#ff0000,1.5\n#00ff00,-2\n#0000ff,300\n",
    "lot,mass\n#12,1.5\n#N/A,-2\nspare,300\n# old,9\n## older,9\n",
    "day,mass\n########,1.5\n2020-01-01,-2\n#2020-01-02,9\n2020-01-03,300\n",
    "item,mass\n5\" pipe,1.5\n6\" pipe,-2\n\"rod, long\",300\n",
    "t,mass\ns,kg m-2\n1,1.5\n2,-2\n3,300\n",
    "site,mass\n,\n-,(1000 t)\na,1.5\nb,-2\nc,300\n",
    "site,mass\nUnits,kg\na,1.5\nb,-2\nc,300\n",
    "id  mass\n--  ----\n1   1.5\n2    -2\n3   300\n",
    "site,t,mass\ntext,s,kg\na,1,1.5\nb,2,-2\nc,3,300\n",
    "t,mass\n-,-\n1,1.5\n2,-2\n3,300\n",
    "mass\nkg\n1,5\n-2\n300\n",
    /* Spaces and tabs that line columns up. */
    "  site   mass \n \"a b\"  1.5\n c\t-2 \n\"\" 300 ",
    "id mass\n1 1,5\n2 -2\n3 300\n",
    "id\t\tmass\tlength\nsample_001\t1.5\t60\nb\t\t-2\t70\nsample_003\t300\t80\n",
    "long_heading\tmass\tlength\na\t\t1.5\t60\nb\t\t-2\t70\nsample_003\t300\t80\n",
    "mass\tb\tc\n1.5\t1\t\t2\n-2\t1\t\t2\n300\t1\t\t2\n",
    "a\t\tmass\tlong_heading\td\naaaaaaaaa\t1.5\t2\t\t3\naaaaaaaaa\t-2\t2\t\t3\nb\t\t300\t2\t\t3\n",
    "\tmass\tlength\tnote\n0\t1.5\t\t\n1\t-2\t7\t\n2\t300\t8\t\n",
    "name\t\tmass\nAda\tKing\t1.5\nAl\tLee\t-2\nJo\tRay\t300\n",
    /* Row names. */
    "   mass  n\n0   1.5  9\n1    -2  9\n2   300  9\n",
    "\"mass\",\"n\"\n\"7\",1.5,1\n\"3\",-2,1\n\"4\",300,1\n",
    "\"mass\"\n\"1\" 1.5\n\"2\" -2\n\"3\" 300\n",
    "mass\tn\n1\t1.5\t9\n2\t-2\t9\n3\t300\t9\n",
    "   mass  n\nab  1.5  9\ncd   -2  9\nef  300  9\n",
    "id;mass\n1;1,5;\n2;-2;\n3;300;\n",
    /* Numbers. */
    "mass\n0.15D+01\n-2.d0\n3d+2\n",
    "mass\n0.150+001\n-200.000-002\n300\n",
    "a;mass\n0.25;1.500\n1;-2\n2;300\n",
    "a\tmass\n0,25\t1,500\n1\t-2\n2\t300\n",
};

START_TEST(reads_what_people_save)
{
    scratch_write("d", same_masses[_i]);
    ck_assert_str_eq(spell(read_data(MASS), 0), "1.5 -2 300");
}
END_TEST

struct sample {
    const char *file;
    const char *keys;
    const char *outcome;
};

static const struct sample readable[] = {
    {"mass\nTRUE\nfalse\nTrue\n", MASS, "1 0 1"},
    {"1 2\n3 4\n", "column: 2", "2 4"},
    {"1,2\n3,4\n", "column: 2", "2 4"},
    {"1,2\n3,4\n", "column: 1, decimal: point", "1 3"},
    {"1,2\n3,4\n", "column: 1, decimal: comma", "1.2 3.4"},
    {"1,5;2,5\n3,5;4\n", "column: 2, separator: semicolon", "2.5 4"},
    {"1,5;2,5\n3,5;4,5\n", "column: 1, decimal: comma", "1.5 3.5"},
    {"1.5, 2\n3, 4\n", "column: 1", "1.5 3"},
    {"Run of 2020\nt,v\ns,V\n1,2\n3,4\n", "column: 2", "2 4"},
    {"NA\n2\n3\n", "column: 1, missing: NA", "2 3"},
    {"id,2020,2\n1,5,7\n", "column: \"2020\"", "5"},
    {"a,b,c,d\n1,2,3,4\n5,6,7,8\n", "columns: \"b:d\"", "2 3 4; 6 7 8;"},
    {"a,b,c,d\n1,2,3,4\n5,6,7,8\n", "columns: [d, 1]", "4 1; 8 5;"},
    {"1 2 3\n4 5 6\n", "columns: 1:2", "1 2; 4 5;"},
    {"a,b\n1,2\n", "columns: b", "2;"},
    {"s,v\nsouth,1\nNorth,1\neast,1\nsouth,1\n", "column: s, levels: sorted", "3 1 2 3"},
    {"s\n10\n9\nX\n100\n", "column: s, levels: sorted", "2 1 4 3"},
    {"s\nhigh\nlow\nNA\n", "column: s, levels: [low, mid, high, NA]", "3 1 4"},
    {"h,a\nb,c\nc,a\n", "columns: [h, a], levels: sorted", "2 3; 3 1;"},
    {"h,a\nb,c\nc,a\nc,b\n", "column: a, levels: sorted", "3 1 2"},
    {"b,1.5\na,2.5\n", "column: 1, levels: sorted", "2 1"},
    {"s,v\nb,1\nNA,2\n,3\nc,4\n", "column: s, levels: sorted, missing: [NA, \"\"]", "1 2"},
    {"i;mass\n1;-99,990\n2;\n3;NULL\n4;2,5\n", MASS ", missing: [-99.99, \"\", NULL]", "2.5"},
    {"t\n\ni,mass\n1,2\n2,3\nTotal,5\n3,4\n", MASS ", rows: [\"4:5\", \"7:7\"]", "2 3 4"},
    {"i,mass\n1,2\n2,3\nTotal,5\n", MASS ", rows: 2:4", "2 3 5"},
    {"i,mass\n1,2\n\nmass,i\n7,1\n8,2\n", MASS ", rows: \"5:6\"", "7 8"},
    {"3\n1 2\n3 4\n", "column: 2, rows: \"2:3\"", "2 4"},
    {"y;mass\n1;1.250\n2;980\n3;1.012.400,5\n", MASS ", decimal: comma", "1250 980 1012400.5"},
    {"y;mass\n1;1.250\n2;980\n", MASS ", decimal: point", "1.25 980"},
    {"y,mass\n1,\"-1,250.5\"\n2,1'000\n3,2\u00a0000\n", MASS ", decimal: point",
     "-1250.5 1000 2000"},
    {"y\tmass\n1\t1.250\n2\t12.400\n", MASS, "1.25 12.4"},
    {"y,mass\n1,1.125\n2,10\n", MASS, "1.125 10"},
    {"id;m\n1;1,5\n2;2,5\n", "column: 2", "1.5 2.5"},
    {"c,mass\n#ff0000,1.5\nblue,2\n", MASS ", rows: 2:3", "1.5 2"},
    {"i;mass\n1;-99,99\n2;99\n3;2,5\n", MASS ", missing: [-99, 99]", "-99.99 2.5"},
    {"i,mass\n1,98\n2,99\n3,2.5\n", MASS ", missing: [98,99]", "2.5"},
    /* Data that only look like headings. */
    {"2\n1.5\n3.5\n", "column: 1", "2 1.5 3.5"},
    {"0 0\n0.5 1.5\n1.5 2.5\n", "column: 2", "0 1.5 2.5"},
    {"0,1\n1,2.5\n2,3.5\n", "column: 2", "1 2.5 3.5"},
    {"2019 5\n2020 6.5\n2021 7.5\n", "column: 2", "5 6.5 7.5"},
    /* Data that only look like totals. */
    {"dose,mass\nnone,3\nlow,5\nmedium,8\nhigh,16\n", MASS, "3 5 8 16"},
    {"kids,mass\n0,10\n1,20\n2,15\nmore,3\n", MASS, "10 20 15 3"},
    {"i,q,mass\n1,Good,1.5\n2,Average,2.2\n3,Poor,2.7\n4,Average,3\n", MASS, "1.5 2.2 2.7 3"},
    {"s,mass\na,1\nb,5\n\nc,2\nd,7\n\ne,4\n", MASS, "1 5 2 7 4"},
    {"mass\n1\n2\n4\n8\n16\n32\n64\n128\n256\n512\n1024\n", MASS,
     "1 2 4 8 16 32 64 128 256 512 1024"},
    {"mass\n1\n2\n3\n6\n", MASS, "1 2 3 6"},
    {"s,mass\nnorth,10\nsouth,20\neast,30\nwest,60\n", MASS, "10 20 30 60"},
    {"year,mass\n2001,120\n2002,80\n2003,55\n2004,255\n", MASS, "120 80 55 255"},
    {"s,mass\nnorth,2\nsouth,4\neast,3\n", MASS, "2 4 3"},
    {"chromosome,mass\n21,47\n22,51\nX,49\nY,57\n", MASS, "47 51 49 57"},
    {"dose,mass\n1,5.5\n2,6.5\ncontrol,4.5\n", MASS, "5.5 6.5 4.5"},
    {"who,mass\nAda,60\nJo,70\nMax,81\n", MASS, "60 70 81"},
    {"film,mass\nUp,7\nHeat,9\nTotal Recall,6\n", MASS, "7 9 6"},
    {"age,mass\n30,2\n40,4\nNA,3\n", MASS, "2 4 3"},
    {"kind,mass\ntotal,2\nfree,1\ntotal,4\nfree,9\n", MASS, "2 1 4 9"},
    {"s,mass\nSpring,1\nWinter,2\nSummer,3\n", MASS, "1 2 3"},
    {"group,mass\nA,1\n,2\nB,3\n,2\n", MASS, "1 2 3 2"},
    {"id,mass,age\n1,1,30\n2,2,40\n3,3,unknown\n4,9,50\n", MASS, "1 2 3 9"},
    {"s,mass\na,5\nb,2\nc,3\nd,4\ne,1\nf,3\ng,2\n", MASS, "5 2 3 4 1 3 2"},
    {"s,mass\na,12.345\nb,12.345\nc,7\n", MASS, "12.345 12.345 7"},
    {"s,mass\na,0.666667\nb,0.166667\nc,0.5\nd,1\n", MASS, "0.666667 0.166667 0.5 1"},
    {"mass\n0.166667\n0.166667\n0.333333\n0.666667\n1\n", MASS,
     "0.166667 0.166667 0.333333 0.666667 1"},
    {"t,mass\n-1,120\n0,80\n1,55\n2,255\n", MASS, "120 80 55 255"},
    {"firm,mass\nIBM,1\nGE,2\n3M,3\n", MASS, "1 2 3"},
    {"q,mass\nAverage,5\nGood,7\nPoor,2\n", MASS, "5 7 2"},
    {"i,mass\n1,0\n2,0\n3,0\n4,0\n", MASS, "0 0 0 0"},
};

START_TEST(keys_shape_the_result)
{
    scratch_write("d", readable[_i].file);
    ck_assert_str_eq(spell(read_data(readable[_i].keys), 0), readable[_i].outcome);
}
END_TEST

static const struct sample unreadable[] = {
    {"", MASS, "no header"},
    {"id,mas\n1,2\n", MASS, "did you mean 'mas'"},
    {"id mas\n1 2\n", MASS, "did you mean 'mas'"},
    {"id,mass\n", MASS, "no numbers"},
    {"mass,mass\n1,2\n", MASS, "twice"},
    {"title\r\n\r\nid,mass\r\n1,2\r\n2,\r\n", MASS, "row 5 is empty"},
    {"id;mass\n1;2\n2\n", MASS, "row 3 is empty"},
    {"id;mass\n1;2,5\n2;n/a\n", MASS, "row 3 has 'n/a'"},
    {"id,mass\n1,nan\n", MASS, "'missing: [\"nan\"]'"},
    {"id,mass\n1,1e999\n", MASS, "row 2 has '1e999'"},
    {"id,mass\n1,2,5\n", MASS, "row 2 has 3 cells"},
    {"id, mass\n1, 2, 5\n2, 3, 5\n", MASS, "row 2 has 3 cells"},
    {"id;mass\n7;2;5\n9;3;5\n", MASS, "row 2 has 3 cells"},
    {"id mass n\n1 2 3\n2 3\n", MASS, "row 3 has 2 cells"},
    {"id\tmass\tn\na\t1\t2\nRun 1\t\t3\n", MASS, "row 3 is empty"},
    {"id\t\tmass\tn\nNew York 1\t5\t60\n", MASS, "lined up with tabs"},
    {"mass,note\n1,\"open\n2,b\n3,c\n", MASS, "row 2 has a stray or unclosed quote"},
    {"a;mass;b,mass\n1;2;3,4\n", MASS, "ambiguous"},
    {"1,2\n3,4\n", "column: 1", "'separator: comma'"},
    {"Mean mass data\nyear month mass\n1 2 3\n", MASS, "rows 1 and 2 both name"},
    {"id,2020\n1,5\n2,6\n", "column: 2", "row 1 may be a header"},
    {"1 2\n3 4\n", "column: 3", "no column 3"},
    {"1 2\n3\n5 6\n7 8\n", "column: 1", "row 2 has 1 cell"},
    {"t mass\n0 10 0.1\n1 20 0.2\n", MASS, "row 2 has 3 cells"},
    {"t (s)  mass  n  state\n1  2.5  3  all ok\n", MASS, "headings in row 1 hold spaces"},
    {"c,mass\n#ff0000,1.5\nblue,2\n", MASS, "row 2 may be a comment or data"},
    {"lot,mass\nspare,300\n#old,9\n", MASS, "row 3 may be a comment or data"},
    {"s\tmass\nrod\t1\n\"\t2\n\"\t3\n", MASS, "row 3 has a lone quote"},
    {"mass,s\n1,rod\n2,\"\n3,\"\n", MASS, "row 3 has a lone quote"},
    {"i;mass\n1;-99,99\n2;2,5\n", MASS ", missing: [-99,99]", "'missing' is two numbers"},
    {"i|mass\n1|2\n", MASS, "between commas, semicolons, tabs or spaces"},
    {"  3\n 1.5 2.5\n 3.5 4.5\n 5.5 7.5\n", "column: 1", "row 1 has 1 cell"},
    {"Rate,10\nPoints,3\n\nTime,Volt\n", "column: 2", "if that row is a header"},
    {"s,mass\na,12%\n", MASS, "with no unit, or drop"},
    /* Headings that are numbers. */
    {"country,2019,2020\nA,1.5,2.5\nB,3.5,4.5\n", "column: 2", "row 1 may be a header"},
    {"country,2020,2010\nA,15,25\nB,35,45\n", "column: 2", "row 1 may be a header"},
    {"0\n1.5\n3.5\n", "column: 1", "row 1 may be a header"},
    {"0,1,2\n5,3,8\n4,4,1\n", "column: 2", "row 1 may be a header"},
    {"s,400,450,500\na,0.1,0.2,0.3\nb,0.2,0.1,0.4\n", "column: 2", "row 1 may be a header"},
    /* A spoiled first row is no row of units. */
    {"mass\nNA\n2\n", MASS, "row 2 has 'NA'"},
    {"mass\n<0.1\n2\n", MASS, "row 2 has '<0.1'"},
    {"mass\nabout 3\n2\n", MASS, "row 2 has 'about 3'"},
    {"mass\n1 250\n2 500\n", MASS, "row 2 has '1 250'"},
    {"who,mass\nAda,\nJo,2\n", MASS, "row 2 is empty"},
    {"who,mass\nAda,absent\nJo,2\n", MASS, "row 2 has 'absent'"},
    {"day,mass\n2020-01-01,-\n2020-01-02,2\n", MASS, "row 2 has '-'"},
    /* Thousands marks. */
    {"mass\n1,250\n980\n", MASS, "row 2 is ambiguous"},
    {"id,mass\n1,\"1,234.5\"\n", MASS, "thousands"},
    {"id,mass\n1,\"1,250\"\n2,980\n", MASS, "row 2 is ambiguous"},
    {"id;mass\n0,5;1.250\n0,7;980\n", MASS, "row 2 is ambiguous"},
    {"id;mass\n1;980\n2;1.251\n", MASS, "row 3 is ambiguous"},
    {"id;mass\n1;1.251\n2;2.375\n", MASS, "'decimal: comma'"},
    {"mass\n1.251\n980\n", MASS, "row 2 is ambiguous"},
    {"id\tmass\n1\t1.250\n2\t8\n", MASS, "row 2 is ambiguous"},
    {"id,mass\n1,1.250\n2,980\n", MASS, "row 2 is ambiguous"},
    {"id;mass\n1;1.250\n2;2,5\n", MASS, "row 3 has a decimal comma, but row 2"},
    {"id;mass\n1;1.25\n", MASS ", decimal: comma", "does not fit 'decimal'"},
    {"id;mass\n1;1,25\n", MASS ", decimal: point", "does not fit 'decimal'"},
    /* Totals. */
    {"id,mass\n1,2\n2,3\n\nTotal:,5\nMean,2.5\n", MASS, "row 5 is labelled as a total"},
    {"id,mass\n1,2\n2,4\n3,7\nPienin,2\nKeskiarvo,4.33\n", MASS, "row 5 is labelled"},
    {"id,mass\n1,2\n2,4\n3,7\nHajonta,2.52\n", MASS, "'rows: [\"2:4\"]'"},
    {"id,mass\n1,2\n2,4\n3,7\n\nSuurin,7\n", MASS, "row 6 is labelled"},
    {"id,mass\n1,2\n2,4\n3,7\nMax,7\n", MASS, "row 5 is labelled"},
    {"id,mass\n1,2\n2,4\n3,7\n,13\n", MASS, "row 5 is labelled"},
    {"id,mass\n1,1\n2,2\nVälisumma,3\n3,7\n", MASS, "row 4 is labelled"},
    {"s,mass\na,1\nb,2\nNorth Total,3\nc,7\n", MASS, "row 4 is labelled"},
    {"s,mass\na,4\nSubtotal,4\nc,7\n", MASS, "row 3 is labelled"},
    {"s,mass\na,1\nb,3\nNorth mean,2\nc,7\nd,9\nSouth mean,8\n", MASS, "row 4 is labelled"},
    {"s,mass\na,10.1\nb,10.3\nc,9.9\nOsszeg,30.3\nd,4\n", MASS, "row 5 works out as"},
    {"s,mass\na,120\nb,80\nc,50\nÖsszesen,250\n", MASS, "row 5 works out as"},
    {"s,mass\na,1\nb,2\nc,7\nÁtlag,3.33333333\n", MASS, "row 5 works out as"},
    {"id,mass\n1,10\n2,21\nPrůměr,15.5\n3,7\n", MASS, "'rows: [\"2:3\", ...]'"},
    {"s,mass\na,1.1\nb,2.1\nSubtotal,3.3\nc,7\n", MASS, "row 4 is labelled"},
    {"id,mass\n1,2\n2,4\n3,7\nSuurin,7\n", MASS, "row 5 is labelled"},
    {"year,q,mass\n2020,1,1\n2020,2,2\n2020,Celý rok,3\n2021,1,7\n", MASS, "row 4 is labelled"},
    {"id,mass\n1,10.1\n2,10.3\n3,9.9\nSpannweite,0.4\n", MASS, "row 5 is labelled"},
    {"s,mass\na,10.1\nb,10.3\nc,9.9\nStd Dev,0.2\n", MASS, "row 5 is labelled"},
    {"s,mass\na,10.1\nb,10.3\nc,9.9\n\nKeskiarvo,10.1\n", MASS, "row 6 works out as"},
    {"s,mass\na,1\nb,2\nc,7\nKeskiarvo,3.33\nHajonta,3.21\n", MASS, "row 5 works out as"},
    {"mass\n10.1\n10.3\n9.9\n30.3\n", MASS, "row 5 works out as"},
    {"s,mass\nA,2\n,5\n,2\nSubtotal,9\nB,1\n", MASS, "row 5 is labelled"},
    {"s,mass\nJo,1\nMax,2\nN,7\nAda,2\nStd Dev,2.71\n", MASS, "row 6 is labelled"},
    {"s,mass\nJo,30\nMax,10\nAda,50\nAvg,30\n", MASS, "row 5 is labelled"},
    {"s,mass\na,-48.66\nb,4.32\nc,105.37\nOsszeg,61.03\n", MASS, "row 5 works out as"},
    {"s,mass\nAll,9\na,2\nb,7\n", MASS, "'rows: [\"3:4\"]'"},
    {"s,mass\na,1\nb,NA\nc,2\nTotal (known),3\n", MASS ", missing: NA", "row 5 is labelled"},
    {"s,mass\nWorld,6992\na,1204\nb,2317\nc,3471\n", MASS, "row 2 works out as"},
    {"s,mass\na,1204\nb,2317\nc,3471\nWorld,6993\n", MASS, "row 5 works out as"},
    {"s,mass\na,10.1\nb,10.4\nc,9.9\nd,10.6\nSEM,0.155\n", MASS, "row 6 is labelled"},
    {"s,mass\na,10.1\nb,10.4\nc,9.9\nd,10.6\nRSD,3.03\n", MASS, "row 6 is labelled"},
    {"q,mass\nGood,1\nAverage,2\nPoor,6\nAverage,3\n", MASS, "row 5 is labelled"},
    {"s,mass\na,1\nb,2\n2024 Total,3\nc,7\n", MASS, "row 4 is labelled"},
    {"day,mass\n2024-01-01,1\n2024-01-01,2\n2024-01-01 Total,3\n2024-01-02,7\n", MASS,
     "row 4 is labelled"},
    {"s,mass\nJan,17.6\nFeb,31.1\nMar,81.4\n1. Quartal,130.1\nApr,5\n", MASS, "row 5 works out as"},
    {"day,mass\n2024-01,17.62\n2024-02,31.08\n2024-03,81.31\n2024,130.01\n", MASS,
     "row 5 works out as"},
    {"s,mass\na,1\nb,2\nc,7\nDurchschnitt,3.3\n", MASS, "row 5 is labelled"},
    /* Totals above their rows. */
    {"s,mass\nMean,4\na,1\nb,2\nc,9\n", MASS, "row 2 works out as"},
    {"s,mass\nTotal,12\nAverage,4\nSD,4.36\na,1\nb,2\nc,9\n", MASS, "row 2 works out as"},
    {"s,mass\nNorth,1551.09\na,713.84\nb,837.25\nSouth,9\nc,4\nd,5\n", MASS,
     "'rows: [\"3:4\", ...]'"},
    {"s,mass\nQ1,61\na,30\nb,31\nQ2,73\nc,40\nd,33\nQ3,52\ne,50\nf,2\nAll,186\n", MASS,
     "row 2 works out as a subtotal"},
    /* Footers. */
    {"s,mass\na,1.5\nb,2.7\n\nSource: ONS, 2020\n", MASS, "row 5 is set apart"},
    {"t mass\n1 1.5\n2 2.7\n3 3.3\n\nElapsed 12.7\nPage 1\n", MASS, "'rows: [\"2:5\", ...]'"},
    {"g,y\nb,1\na,2\nSource: ONS\n", "column: g, levels: sorted", "row 4 is set apart"},
    /* The keys. */
    {"s\na\nNA\n", "column: s, levels: sorted", "row 3 has 'NA'"},
    {"s\na\nc\n", "column: s, levels: [a, b]", "not among the 'levels'"},
    {"s\na\n", "column: s", "'levels: sorted'"},
    {"s\na\n", "column: s, levels: [a, a]", "twice"},
    {"s\na\n", "column: s, levels: yes", "sorted"},
    {"mass\nNA\n", MASS ", missing: NA", "every row"},
    {"mass\n1\n2\n", MASS ", rows: \"2:4\"", "the last row is 3"},
    {"mass\n1\n2\n", MASS ", rows: \"1:3\"", "above any 'rows'"},
    {"mass\n1\n2\n", MASS ", rows: [2, 3]", "\"2:11\""},
    {"a,b\n1,2\n", "columns: \"b:a\"", "backwards"},
    {"a,b\n1,2\n", "column: a, columns: b", "not both"},
    {"a,b\n1,2\n", "column: 0", "from 1"},
    {"a,b\n1,2\n", "decimal: point", "'column: NAME'"},
};

START_TEST(never_guesses)
{
    scratch_write("d", unreadable[_i].file);
    ck_assert(!read_data(unreadable[_i].keys));
    ASSERT_CONTAINS(error.message, unreadable[_i].outcome);
    ck_assert_uint_eq(error.where.line, 3);
}
END_TEST

START_TEST(a_missing_cell_drops_its_row_from_every_column)
{
    scratch_write("d", "a,b,s\n1,NA,x\n0,3,y\n4,0,z\n5,6,y\n");
    const struct experiment *experiment =
        read_constants("  b: {file: d, column: b}\n"
                       "  a: {file: ./d, column: a, missing: [NA, 0]}\n"
                       "  s: {file: d, column: s, levels: sorted}");
    ck_assert_str_eq(spell(experiment, 0), "0 6");
    ck_assert_str_eq(spell(experiment, 1), "4 5");
    ck_assert_str_eq(spell(experiment, 2), "2 1");
    ck_assert_uint_eq(experiment->warning_count, 1);
    ASSERT_CONTAINS(experiment->warnings[0], "2 rows of d");
}
END_TEST

/* Longer than the head that the table keeps. */
START_TEST(a_large_file_keeps_its_columns_in_step)
{
    enum { ROWS = 100000 };
    FILE *file = fopen("d", "w");
    fputs("id,a,note,b,c\n", file);
    for (int i = 0; i < ROWS; i++)
        fprintf(file, "r%d,%d,\"so, on\",%d,%s\n%s", i, i, -i, i % 2 ? "" : "1",
                i % 7 ? "" : "# x\n");
    ck_assert(fflush(file) == 0);
    const char *constants =
        "  m: {file: d, columns: [b, a]}\n  c: {file: d, column: c, missing: ''}";
    const struct experiment *experiment = read_constants(constants);
    ASSERT_OK(experiment, error);
    const struct syntax *matrix = experiment->constants[0].value;
    ck_assert(shape_equal(matrix->shape, shape_matrix(ROWS / 2, 2)));
    for (int i = 0; i < ROWS; i += 2)
        if (matrix->values[i] != -i || matrix->values[i + 1] != i)
            ck_abort_msg("row %d is out of step", i);

    ck_assert(fputs("r,5,Total,5,5\n", file) >= 0 && fclose(file) == 0);
    ck_assert(!read_constants(constants));
    ASSERT_CONTAINS(error.message, "labelled as a total");
}
END_TEST

/* A pipe has nothing to give a second time. */
START_TEST(a_file_is_read_once)
{
    int ends[2];
    ck_assert(pipe(ends) == 0 && write(ends[1], "a,b\n1,2\n", 8) == 8 && close(ends[1]) == 0);
    const struct experiment *experiment = read_constants(arena_format(
        &arena, &error, "  a: {file: /dev/fd/%d, column: a}\n  b: {file: /dev/fd/%d, column: b}",
        ends[0], ends[0]));
    ck_assert_str_eq(spell(experiment, 1), "2");
    close(ends[0]);
}
END_TEST

static void write_bytes(const char *start, size_t start_size, const char *rest, size_t rest_size)
{
    FILE *file = fopen("d", "wb");
    ck_assert(file && fwrite(start, 1, start_size, file) == start_size &&
              fwrite(rest, 1, rest_size, file) == rest_size && fclose(file) == 0);
}

#define BYTES(text) text, sizeof(text) - 1

START_TEST(utf16_is_refused)
{
    write_bytes(BYTES("\xff\xfe"), BYTES("a\0\n\0\x31\0"));
    ck_assert(!read_data("column: a"));
    ASSERT_CONTAINS(error.message, "UTF-16");
    ck_assert(!experiment_read_file("d", (struct experiment_overrides){0}, &arena, &error));
    ASSERT_CONTAINS(error.message, "UTF-16");
}
END_TEST

static const struct array {
    const char *type, *order, *shape;
    const char *bytes;
    size_t size;
    const char *keys;
    const char *outcome; /* a refusal starts with '!' */
} arrays[] = {
    {"'<f8'", "False", "2,", BYTES("\0\0\0\0\0\0\xf8\x3f\0\0\0\0\0\0\0\xc0"), "", "1.5 -2"},
    {"'>f8'", "False", "", BYTES("\x3f\xf8\0\0\0\0\0\0"), "", "1.5!"},
    {"'<f4'", "False", "1,", BYTES("\0\0\xc0\x3f"), "", "1.5"},
    {"'>f2'", "False", "3,", BYTES("\x3e\0\xc0\0\0\1"), "", "1.5 -2 5.960464477539063e-8"},
    {"'<i8'", "False", "1,", BYTES("\xfe\xff\xff\xff\xff\xff\xff\xff"), "", "-2"},
    {"'>i2'", "False", "2,", BYTES("\x80\0\1\2"), "", "-32768 258"},
    {"'<u4'", "False", "1,", BYTES("\xff\xff\xff\xff"), "", "4294967295"},
    {"'|b1'", "False", "2,", BYTES("\1\0"), "", "1 0"},
    {"'|u1'", "False", "2, 3", BYTES("\1\2\3\4\5\6"), "", "1 2 3; 4 5 6;"},
    {"'|i1'", "True", "2, 3", BYTES("\1\2\3\4\5\6"), "", "1 3 5; 2 4 6;"},
    {"'|i1'", "True", "3, 2", BYTES("\1\2\3\4\5\6"), "column: 2, rows: \"2:3\"", "5 6"},
    {"'>f4'", "False", "3,", BYTES("\x7f\xc0\0\0\xc2\xc7\xfa\xe1\x3f\x80\0\0"),
     "missing: [nan, -99.99]", "1"},
    {"'>f2'", "False", "2,", BYTES("\0\0\x7e\0"), "", "!row 2 has NaN"},
    {"'<u8'", "False", "1,", BYTES("\1\0\0\0\0\0\x20\0"), "", "!2^53"},
    {"'<c8'", "False", "1,", BYTES("\0\0\0\0\0\0\0\0"), "", "!dtype is <c8"},
    {"[('a', '|i1')]", "False", "1,", BYTES("\1"), "", "!structured"},
    {"'|u1'", "False", "1, 1, 1", BYTES("\1"), "", "!two axes"},
    {"'|u1'", "False", "0,", BYTES(""), "", "!empty"},
    {"'|u1'", "False", "3,", BYTES("\1\2"), "", "!cut short"},
    {"'|u1'", "False", "1,", BYTES("\1"), "column: a", "!by number"},
};

START_TEST(reads_what_numpy_saves)
{
    const struct array *array = &arrays[_i];
    char header[128] = "\x93NUMPY\1\0\x76";
    snprintf(header + 10, sizeof header - 10, "{'descr': %s, 'fortran_order': %s, 'shape': (%s), }",
             array->type, array->order, array->shape);
    write_bytes(header, sizeof header, array->bytes, array->size);
    const struct experiment *experiment = read_data(array->keys);
    if (*array->outcome == '!') {
        ck_assert(!experiment);
        ASSERT_CONTAINS(error.message, array->outcome + 1);
    } else {
        ck_assert_str_eq(spell(experiment, 0), array->outcome);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, scratch_enter, scratch_leave);
    tcase_add_checked_fixture(tests, NULL, free_arena);
    tcase_add_loop_test(tests, reads_what_people_save, 0, COUNT_OF(same_masses));
    tcase_add_loop_test(tests, keys_shape_the_result, 0, COUNT_OF(readable));
    tcase_add_loop_test(tests, never_guesses, 0, COUNT_OF(unreadable));
    tcase_add_test(tests, a_missing_cell_drops_its_row_from_every_column);
    tcase_add_test(tests, a_large_file_keeps_its_columns_in_step);
    tcase_add_test(tests, a_file_is_read_once);
    tcase_add_test(tests, utf16_is_refused);
    tcase_add_loop_test(tests, reads_what_numpy_saves, 0, COUNT_OF(arrays));
}
