#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void write_at(struct error *error, size_t offset, const char *format, va_list arguments)
{
    vsnprintf(error->message + offset, sizeof error->message - offset, format, arguments);
}

void error_set(struct error *error, enum error_kind kind, struct position where, const char *format,
               ...)
{
    error->kind = kind;
    error->where = where;
    va_list arguments;
    va_start(arguments, format);
    write_at(error, 0, format, arguments);
    va_end(arguments);
}

void error_append(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_at(error, strlen(error->message), format, arguments);
    va_end(arguments);
}

void error_prepend(struct error *error, const char *format, ...)
{
    struct error before = *error;
    va_list arguments;
    va_start(arguments, format);
    write_at(error, 0, format, arguments);
    va_end(arguments);
    error_append(error, "%s", before.message);
}
