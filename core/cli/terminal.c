/* The standard streams. */
#include "cli/cli.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void cli_begin(void)
{
    /* A closed pipe ends the program quietly, and a file's size limit is an error like a full disk.
     */
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_IGN);
}

int cli_end(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    struct error error;
    error_run(&error, NOWHERE, "cannot write to standard output: %s", strerror(errno));
    return status == ERROR_RUN ? status : cli_fail(NULL, &error);
}

bool cli_has_colour(FILE *stream)
{
    const char *refusal = getenv("NO_COLOR");
    return isatty(fileno(stream)) && !(refusal && *refusal);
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
