#include "report/html.h"

#include "base/text.h"
#include "output/print.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_PHRASE = 1024 };

static void escape(FILE *out, unsigned char byte)
{
    static const char *const entities[] = {
        ['"'] = "&quot;", ['&'] = "&amp;", ['\''] = "&#39;", ['<'] = "&lt;", ['>'] = "&gt;"};
    if (byte < COUNT_OF(entities) && entities[byte])
        fputs(entities[byte], out);
    else if (byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r')
        fputs("\uFFFD", out);
    else
        fputc(byte, out);
}

bool html_text(FILE *out, const char *text, size_t length, size_t most)
{
    size_t end = length < most ? length : most;
    while (end > 0 && end < length && text_continues(text[end]))
        end--;
    for (size_t i = 0; i < end; i++)
        escape(out, (unsigned char)text[i]);
    if (end < length)
        fputs("…", out);
    return end == length;
}

void html(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (const char *at = format; *at; at++) {
        if (*at != '%' || *++at == '%') {
            fputc(*at, out);
        } else if (*at == 'd') {
            fprintf(out, "%d", va_arg(arguments, int));
        } else {
            const char *text = va_arg(arguments, const char *);
            html_text(out, text, strlen(text), LONGEST_PHRASE);
        }
    }
    va_end(arguments);
}

void html_first_of(FILE *out, uint64_t shown, uint64_t count, const char *things)
{
    if (shown < count)
        html(out, "<p class=note>Showing the first %s of %s %s.</p>\n", output_count(shown).text,
             output_count(count).text, things);
}

static void release(void *resource)
{
    struct html_buffer *buffer = resource;
    fclose(buffer->stream);
    free(buffer->bytes);
}

static int percent(double share)
{
    return (int)round(100 * fmin(fmax(share, 0), 1));
}

void html_bar(FILE *out, double from, double to)
{
    int left = percent(fmin(from, to));
    html(out, "<div style=\"margin-left:%d%%;width:%d%%\"></div>", left,
         percent(fmax(from, to)) - left);
}

bool html_buffer_open(struct html_buffer *buffer, struct arena *arena, struct error *error)
{
    buffer->stream = open_memstream(&buffer->bytes, &buffer->size);
    return buffer->stream ? arena_defer(arena, release, buffer, error) : error_memory(error);
}

bool html_buffer_flush(struct html_buffer *buffer, struct error *error)
{
    return (fflush(buffer->stream) == 0 && !ferror(buffer->stream)) || error_memory(error);
}

bool html_buffer_copy(FILE *out, struct html_buffer *buffer, struct error *error)
{
    if (!html_buffer_flush(buffer, error))
        return false;
    fwrite(buffer->bytes, 1, buffer->size, out);
    return true;
}
