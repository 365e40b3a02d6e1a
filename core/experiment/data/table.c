#include "experiment/data/table.h"

#include "base/text.h"
#include "base/whole.h"
#include "experiment/data/cell.h"

#include <stdlib.h>
#include <string.h>

/* Without strictness, one stray quote would swallow rows unseen. A comment may hold anything. */
enum {
    COMMENT_OPTIONS = CSV_REPALL_NL | CSV_APPEND_NULL,
    ROW_OPTIONS = COMMENT_OPTIONS | CSV_STRICT | CSV_STRICT_FINI,
};

#define UNBREAKABLE_SPACE "\u00a0"

enum { HEAD_BYTES = 4 << 20, FOOTER_BYTES = 1 << 20 };

static const struct {
    const char *name;
    unsigned char sign;
} separators[DATA_SEPARATORS] = {
    [DATA_COMMA] = {"comma", ','},
    [DATA_SEMICOLON] = {"semicolon", ';'},
    [DATA_TAB] = {"tab", '\t'},
    [DATA_SPACES] = {"spaces", ' '},
};

const char *table_separator_name(enum data_separator separator)
{
    return separators[separator].name;
}

bool table_is_separated(struct contents file, enum data_separator separator)
{
    return memchr(file.bytes, separators[separator].sign, whole_min(file.size, HEAD_BYTES)) ||
           (separator == DATA_SPACES && table_is_separated(file, DATA_TAB));
}

/* Returns the array with room for an item at `index`, unless the table is out of memory. */
static void *make_room(struct table *table, void *items, size_t index, size_t *room, size_t size)
{
    if (index < *room)
        return items;
    size_t larger = index + index / 2 + 64;
    void *moved = realloc(items, larger * size);
    table->out_of_memory |= !moved;
    *room = moved ? larger : *room;
    return moved ? moved : items;
}

static size_t space_length(const char *text)
{
    if (*text == ' ' || *text == '\t')
        return 1;
    return text[0] == UNBREAKABLE_SPACE[0] && text[1] == UNBREAKABLE_SPACE[1] ? 2 : 0;
}

/* Returns the text without the spaces around it, and changes `size`. */
static const char *trim(const char *text, size_t *size)
{
    if (*size == 0 || (text_is_digit(*text) && text_is_digit(text[*size - 1])))
        return text;
    const char *end = text + *size;
    while (space_length(text) > 0)
        text += space_length(text);
    while (end > text &&
           (space_length(end - 1) == 1 || (end > text + 1 && space_length(end - 2) == 2)))
        end -= space_length(end - 1) == 1 ? 1 : 2;
    *size = (size_t)(end - text);
    return text;
}

static void keep_cell(struct table *table, const char *text, size_t size)
{
    table->cells =
        make_room(table, table->cells, table->cell_count, &table->cell_room, sizeof *table->cells);
    if (table->out_of_memory)
        return;
    table->cells[table->cell_count++] = size > 0 ? (uint32_t)table->text_size : 0;
    if (size > 0) {
        *(char *)mempcpy(table->text + table->text_size, text, size) = '\0';
        table->text_size += size + 1;
    }
}

static void end_cell(void *bytes, size_t size, void *context)
{
    struct table *table = context;
    struct table_row *row = &table->rows[table->row_count];
    const char *text = trim(bytes, &size);
    if (table_slot(table, row, row->width++) > 0)
        keep_cell(table, text, size);
    if (size > 0)
        row->filled = row->width;
}

static void end_row(int ending, void *context)
{
    struct table *table = context;
    if (ending == ' ' || ending == '\t')
        return;
    table->rows =
        make_room(table, table->rows, table->row_count + 1, &table->row_room, sizeof *table->rows);
    if (!table->out_of_memory)
        table->rows[++table->row_count] =
            (struct table_row){.first_cell = (uint32_t)table->cell_count};
}

static int is_blank_or_newline(unsigned char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

static int is_never(unsigned char byte)
{
    (void)byte;
    return false;
}

bool table_open(struct table *table, struct contents file, enum data_separator separator,
                struct error *error)
{
    *table = (struct table){.separator = separator,
                            .rows = calloc(1, sizeof *table->rows),
                            .text = malloc(file.size + 2),
                            .unread = file.bytes,
                            .end = file.bytes + file.size,
                            .text_size = 1};
    csv_init(&table->parser, ROW_OPTIONS);
    csv_set_blk_size(&table->parser, file.size / 16 + 64);
    csv_set_delim(&table->parser, separator == DATA_SPACES ? 0 : separators[separator].sign);
    /* libcsv makes no cells of a run of row endings, so blanks pose as those. */
    if (separator == DATA_SPACES) {
        csv_set_term_func(&table->parser, is_blank_or_newline);
        csv_set_space_func(&table->parser, is_never);
    }
    if (!table->rows || !table->text)
        return error_memory(error);
    table->text[0] = '\0';
    return true;
}

void table_close(struct table *table)
{
    csv_free(&table->parser);
    free(table->rows);
    free(table->cells);
    free(table->text);
}

/* Ends the row, which has no line ending, even if it is empty or stops at a blank. */
static void finish_row(struct table *table, size_t row)
{
    if (csv_fini(&table->parser, end_cell, end_row, table) == 0 && table->row_count == row)
        end_row('\n', table);
}

/* A row takes several lines if a quoted cell does. Comments are cut into cells too, since NumPy
 * writes a header as one. */
static void read_row(struct table *table)
{
    size_t row = table->row_count;
    const char *start = table->unread;
    while (*start == ' ')
        start++;
    table->rows[row].whole = !table->slots || table->end - start < FOOTER_BYTES;
    bool comment = *start == '#' && !cell_is_spreadsheet_error(start);
    table->rows[row].comment = comment;
    table->rows[row].tagged = comment && start[1] != ' ';
    table->rows[row].quoted = *start == '"';
    table->unread = comment ? start + strspn(start, "# ") : start;
    csv_set_opts(&table->parser, comment ? COMMENT_OPTIONS : ROW_OPTIONS);
    do {
        const char *line = table->unread;
        size_t length = strcspn(line, "\r\n");
        bool ended = line[length] != '\0';
        table->unread += length + ended + (line[length] == '\r' && line[length + 1] == '\n');
        csv_parse(&table->parser, line, length + (ended && !comment), end_cell, end_row, table);
        if ((comment || !ended) && !csv_error(&table->parser))
            finish_row(table, row);
    } while (table->row_count == row && !csv_error(&table->parser) && !table->out_of_memory);
}

bool table_read(struct table *table, size_t row_count, struct error *error)
{
    while (table->row_count < row_count && table->unread < table->end &&
           !csv_error(&table->parser) && !table->out_of_memory)
        read_row(table);
    if (csv_error(&table->parser) == CSV_EPARSE)
        return error_input(
            error, NOWHERE,
            "row %zu has a stray or unclosed quote; remove it, or quote the whole cell",
            table->row_count + 1);
    return !(csv_error(&table->parser) || table->out_of_memory) || error_memory(error);
}

bool table_read_rest(struct table *table, size_t count, const struct data_extract *extracts,
                     struct arena *arena, struct error *error)
{
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < extracts[i].column_count; j++)
            table->slot_count = whole_max(table->slot_count, extracts[i].columns[j] + 1);
    uint32_t *slots = ARENA_NEW(arena, uint32_t, table->slot_count, error);
    if (!slots)
        return false;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < extracts[i].column_count; j++)
            slots[extracts[i].columns[j]] = 1;
    uint32_t kept = 0;
    for (size_t i = 0; i < table->slot_count; i++)
        slots[i] = i == 0 || slots[i] ? ++kept : 0;
    table->slots = slots;
    return table_read(table, SIZE_MAX, error);
}
