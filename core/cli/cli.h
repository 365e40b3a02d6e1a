/* What the subcommands share. Each takes its own name as argv[0] and returns the exit status. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "base/error.h"

enum { EXIT_UNRELIABLE = 3 };

int cli_run(int argc, char **argv);
int cli_sample(int argc, char **argv);
int cli_list(int argc, char **argv);
int cli_new(int argc, char **argv);
int cli_check(int argc, char **argv);
int cli_bits(int argc, char **argv);

/* Prints the error, with its place in `path` if it has one, and returns its exit status. */
int cli_fail(const char *path, const struct error *error);

#endif
