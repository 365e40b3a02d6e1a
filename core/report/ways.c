/* The section of a report that pictures the ways for an event to happen: where they lie, their
 * shares, and the likeliest point of each. */
#include "report/page.h"

#include "base/whole.h"
#include "output/print.h"
#include "report/chart.h"

enum {
    MOST_NUMBERED = CHART_COLOURS, /* the other ways are only dots in the plane */
    MOST_DOTS = 200,
    MOST_SCORES = 8,
};

struct ways {
    size_t count;
    const struct result_way *items;
};

static double score_of(const struct result_way *way, size_t coordinate)
{
    return coordinate < way->count ? way->point[coordinate].score : 0;
}

/* The coordinate, other than `except`, with the greatest importance factor: its part of each way's
 * squared distance, weighted by the ways' shares. SIZE_MAX if there is none. */
static size_t most_important(struct ways ways, size_t except)
{
    size_t best = SIZE_MAX;
    double greatest = -1;
    for (size_t j = 0; j < ways.items[0].count; j++) {
        double importance = 0;
        for (const struct result_way *way = ways.items; way < ways.items + ways.count; way++) {
            double cosine = score_of(way, j) / way->distance;
            importance += fmax(way->share * cosine * cosine, 0); /* which drops NaN */
        }
        if (j != except && importance > greatest) {
            best = j;
            greatest = importance;
        }
    }
    return best;
}

static void draw_way(const struct chart *chart, const struct result_way *way, size_t index,
                     size_t across, size_t up)
{
    double x[] = {0, score_of(way, across)};
    double y[] = {0, score_of(way, up)};
    if (index >= MOST_NUMBERED) {
        chart_dots(chart, "others dots", (struct chart_points){1, x + 1, y + 1});
        return;
    }
    chart_begin_series(chart, index);
    chart_line(chart, "trace", (struct chart_points){2, x, y});
    chart_disc(chart, x[1], y[1], way->share, (int)index + 1);
    chart_end_series(chart);
}

static void write_plane(FILE *out, struct ways ways)
{
    const struct result_coordinate *point = ways.items[0].point;
    size_t first = most_important(ways, SIZE_MAX);
    size_t second = most_important(ways, first);
    size_t across = whole_min(first, second);
    size_t up = whole_max(first, second);
    size_t dots = whole_min(ways.count, MOST_DOTS);

    struct chart chart = {.out = out, .y = {-1, 1}, .title = "Where they lie", .polar = true};
    for (size_t i = 0; i < dots; i++) {
        axis_include(&chart.y, ways.items[i].distance);
        axis_include(&chart.y, -ways.items[i].distance);
    }
    axis_pad(&chart.y, 0.09, 0.09);

    html(out, "<figure><figcaption><b>%s</b><span>normal scores of %s (across)", chart.title,
         point[across].name);
    if (up != SIZE_MAX)
        html(out, " and %s (up)", point[up].name);
    html(out, "</span></figcaption>\n");
    chart_open(&chart);
    for (size_t i = dots; i-- > 0;) /* the largest on top */
        draw_way(&chart, &ways.items[i], i, across, up);
    chart_close(&chart);
    html(out, "<p class=note>Rings join points that are equally likely.%s</p></figure>\n",
         ways.items[0].count > 2 ? " A way that also needs other variables is farther out than it "
                                   "looks."
                                 : "");
}

static void write_bar(FILE *out, double from, double to)
{
    html(out, "<td class=track>");
    html_bar(out, from, to);
}

static void write_shares(FILE *out, struct ways ways)
{
    html(out, "<figure><figcaption><b>Shares of the probability</b></figcaption>\n<table>\n");
    double rest = 0;
    for (size_t i = 0; i < ways.count; i++) {
        if (i >= MOST_NUMBERED) {
            rest += ways.items[i].share;
            continue;
        }
        html(out, "<tr class=c%d><td class=name>way %d", (int)i, (int)i + 1);
        write_bar(out, 0, ways.items[i].share);
        html(out, "<td>%s\n", output_share(ways.items[i].share).text);
    }
    if (ways.count > MOST_NUMBERED) {
        html(out, "<tr class=others><td class=name>%s more",
             output_count(ways.count - MOST_NUMBERED).text);
        write_bar(out, 0, rest);
        html(out, "<td>%s\n", output_share(rest).text);
    }
    html(out, "</table></figure>\n");
}

/* A bar that reaches the end of its row is the way's whole distance. */
static void write_point(FILE *out, const struct result_way *way, size_t index)
{
    size_t shown[MOST_SCORES];
    size_t count = result_way_outline(way, MOST_SCORES, shown);
    html(out,
         "<figure class=c%d><figcaption><b>Way %d</b><span>share %s · distance %s</span>"
         "</figcaption>\n<table class=scores>\n"
         "<tr><th class=name>likeliest point<th><th>score\n",
         (int)index, (int)index + 1, output_share(way->share).text,
         output_score(way->distance).text);
    for (size_t i = 0; i < count; i++) {
        const struct result_coordinate *coordinate = &way->point[shown[i]];
        html(out, "<tr><td class=name>%s = %s", coordinate->name,
             output_coordinate(coordinate).text);
        write_bar(out, 0.5, 0.5 + coordinate->score / way->distance / 2);
        html(out, "<td>%s\n", output_score(coordinate->score).text);
    }
    html(out, "</table>");
    if (count < way->count)
        html(out, "<p class=note>The other %s are no farther out; --json lists them.</p>",
             output_count(way->count - count).text);
    html(out, "</figure>\n");
}

static void write_event(FILE *out, const char *name, struct ways ways)
{
    html(out, "<h2>Ways for %s to happen</h2>\n<div class=figures>\n", name);
    if (ways.items[0].count > 0)
        write_plane(out, ways);
    if (ways.count > 1)
        write_shares(out, ways);
    for (size_t i = 0; i < whole_min(ways.count, MOST_NUMBERED); i++)
        write_point(out, &ways.items[i], i);
    html(out, "</div>\n");
}

void ways_write(FILE *out, const struct result *result)
{
    size_t events = 0;
    for (size_t i = 0; i < result->estimate_count; i++) {
        struct ways ways;
        ways.items = result_ways_of(result, result->estimates[i].name, &ways.count);
        if (ways.count > 0 && events++ < PICTURES_MOST)
            write_event(out, result->estimates[i].name, ways);
    }
    html_first_of(out, PICTURES_MOST, events, "events that have ways; --json lists all");
}
