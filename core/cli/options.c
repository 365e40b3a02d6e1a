#include "cli/options.h"

#include "base/number.h"
#include "base/suggest.h"
#include "cli/cli.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPTIONS = 16, FIRST_CODE = 256 };

static _Noreturn void help(const struct cli_syntax *syntax)
{
    printf("usage: variate %s%s%s%s\n\n%s\n\n", syntax->command, syntax->operand ? " " : "",
           syntax->operand ? syntax->operand : "", syntax->option_count > 0 ? " [OPTION]..." : "",
           syntax->summary);
    for (size_t i = 0; i < syntax->option_count; i++) {
        const struct cli_option *option = &syntax->options[i];
        char form[64];
        snprintf(form, sizeof form, "%s %s", option->name,
                 option->placeholder ? option->placeholder : "");
        if (option->letter)
            printf("  -%c, --%-20s %s\n", option->letter, form, option->help);
        else
            printf("      --%-20s %s\n", form, option->help);
    }
    printf("  -h, --%-20s %s\n", "help", "show this help");
    exit(EXIT_SUCCESS);
}

static bool store(const struct cli_option *option, const char *value, struct error *error)
{
    if (option->flag)
        *option->flag = true;
    if (option->text)
        *option->text = value;
    if (option->whole) {
        option->whole->given = true;
        if (!number_read_whole(value, &option->whole->value))
            return error_input(error, NOWHERE, "--%s needs a whole number, not '%s'", option->name,
                               value);
    }
    if (option->list) {
        if (option->list->count == CLI_MOST_REPEATS)
            return error_input(error, NOWHERE, "--%s may be given at most %d times", option->name,
                               CLI_MOST_REPEATS);
        option->list->items[option->list->count++] = value;
    }
    return true;
}

static int code_of(const struct cli_syntax *syntax, size_t index)
{
    return syntax->options[index].letter ? syntax->options[index].letter : FIRST_CODE + (int)index;
}

/* `code` is getopt's optopt: an unknown letter, the code of a flag that was given a value, or 0. */
static bool refuse_option(const struct cli_syntax *syntax, int code, const char *argument,
                          struct error *error)
{
    char lone[] = {'-', (char)code, '\0'};
    const char *word = code == 0 || code == 'h' ? argument : lone;
    struct suggestion suggestion = {.typed = word};
    for (size_t i = 0; i < syntax->option_count; i++) {
        if (code == code_of(syntax, i))
            return error_input(error, NOWHERE, "--%s takes no value", syntax->options[i].name);
        char known[SUGGEST_LONGEST];
        snprintf(known, sizeof known, "--%s", syntax->options[i].name);
        suggest_offer(&suggestion, known);
    }
    error_input(error, NOWHERE, "unknown option '%s'", word);
    if (!suggest_append(&suggestion, error))
        error_append(error, "; see 'variate %s --help'", syntax->command);
    return false;
}

static bool read_options(const struct cli_syntax *syntax, int argc, char **argv,
                         struct error *error)
{
    struct option words[MOST_OPTIONS + 2] = {{"help", no_argument, NULL, 'h'}};
    char letters[2 * MOST_OPTIONS + 3] = ":h";
    char *letter = strchr(letters, '\0');
    for (size_t i = 0; i < syntax->option_count; i++) {
        const struct cli_option *option = &syntax->options[i];
        words[i + 1] = (struct option){option->name, !option->flag, NULL, code_of(syntax, i)};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && !option->flag)
            *letter++ = ':';
    }

    for (int code; (code = getopt_long(argc, argv, letters, words, NULL)) != -1;) {
        if (code == 'h')
            help(syntax);
        if (code == ':')
            return error_input(error, NOWHERE, "%s needs a value", argv[optind - 1]);
        if (code == '?')
            return refuse_option(syntax, optopt, argv[optind - 1], error);
        for (size_t i = 0; i < syntax->option_count; i++)
            if (code == code_of(syntax, i) && !store(&syntax->options[i], optarg, error))
                return false;
    }
    return true;
}

static bool check_operands(const struct cli_syntax *syntax, int count, char **operands,
                           struct error *error)
{
    int most = syntax->operand ? 1 : 0;
    if (count > most)
        return error_input(error, NOWHERE, "unexpected argument '%s'; see 'variate %s --help'",
                           operands[most], syntax->command);
    if (count == 0 && syntax->operand && syntax->operand[0] != '[')
        return error_input(error, NOWHERE, "%s is missing; see 'variate %s --help'",
                           syntax->operand, syntax->command);
    return true;
}

const char *cli_parse(const struct cli_syntax *syntax, int argc, char **argv)
{
    struct error error;
    if (!read_options(syntax, argc, argv, &error) ||
        !check_operands(syntax, argc - optind, argv + optind, &error))
        exit(cli_fail(NULL, &error));
    return argv[optind];
}

bool cli_threads(struct cli_whole option, size_t *threads, struct error *error)
{
    if (option.given && option.value == 0)
        return error_input(error, NOWHERE,
                           "--threads must be at least 1; leave it out to use every core");
    if (option.given)
        *threads = option.value;
    return true;
}
