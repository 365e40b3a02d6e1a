/* The standard streams. */
#include "cli/cli.h"

#include "plugin/guard/fatal.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static bool terminals_ignored;

void cli_begin(void)
{
    /* A closed pipe ends the program quietly; a file's size limit is an error, like a full disk. */
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_IGN);
    fatal_enable(STDERR_FILENO);
}

bool cli_flush(FILE *stream, struct error *error)
{
    return (fflush(stream) == 0 && !ferror(stream)) ||
           error_run(error, NOWHERE, "cannot write to standard %s: %m",
                     stream == stdout ? "output" : "error");
}

int cli_end(int status)
{
    struct error error;
    return cli_flush(stdout, &error) || status == ERROR_RUN ? status : cli_fail(NULL, &error);
}

void cli_ignore_terminals(void)
{
    terminals_ignored = true;
}

bool cli_is_terminal(FILE *stream)
{
    return !terminals_ignored && isatty(fileno(stream));
}

bool cli_has_colour(FILE *stream)
{
    const char *refusal = getenv("NO_COLOR");
    return cli_is_terminal(stream) && !(refusal && *refusal);
}

int cli_fail(const char *path, const struct error *error)
{
    if (path && error->where.line > 0)
        fprintf(stderr, "%s:%u:%u: ", path, error->where.line, error->where.column);
    else
        fputs("variate: ", stderr);
    fputs(cli_has_colour(stderr) ? "\033[1;31merror:\033[0m " : "error: ", stderr);

    /* A message may quote the user's text, which must not drive the terminal. */
    for (const char *letter = error->message; *letter; letter++)
        fputc((unsigned char)*letter < ' ' ? ' ' : *letter, stderr);
    fputc('\n', stderr);
    return (int)error->kind;
}
