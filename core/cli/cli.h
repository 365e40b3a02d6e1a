/* What the subcommands share. Each takes its own name as argv[0] and returns the exit status. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "base/error.h"

#include <stdio.h>

enum { EXIT_UNRELIABLE = 3 };

int cli_run(int argc, char **argv);
int cli_sample(int argc, char **argv);
int cli_list(int argc, char **argv);
int cli_new(int argc, char **argv);
int cli_check(int argc, char **argv);
int cli_bits(int argc, char **argv);

/* `run`, on every rank of a cluster. */
struct run_cluster;
int cli_run_shared(int argc, char **argv, const struct run_cluster *cluster, size_t threads);

/* A program's first and last steps. cli_end gives the status back, unless output was lost. */
void cli_begin(void);
int cli_end(int status);

/* Fails if any output to this standard stream has been lost. */
bool cli_flush(FILE *stream, struct error *error);

/* Whether the stream is a terminal; after cli_ignore_terminals, none is. */
bool cli_is_terminal(FILE *stream);
void cli_ignore_terminals(void);

/* Whether the stream is a terminal, and NO_COLOR allows colour. */
bool cli_has_colour(FILE *stream);

/* Prints the error, with its place in `path` if it has one, and returns its exit status. */
int cli_fail(const char *path, const struct error *error);

#endif
