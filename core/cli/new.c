/* variate new */
#include "cli/options.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* In these texts, ~ stands for the plugin's name and ` for the folder that holds variate.pc. The
 * name is only ever inside a string, a call or a file name, so `int` and `no` are good names. */
static const char SOURCE[] =
    "#include <variate/plugin.h>\n"
    "\n"
    "static const struct variate_parameter parameters[] = {\n"
    "    {.name = \"scale\", .help = \"the width\", .range = VARIATE_ABOVE(0), "
    "VARIATE_DEFAULT(1)},\n"
    "};\n"
    "\n"
    "/* Up to any constant, and -INFINITY where the density is zero. p holds the parameters. */\n"
    "static double log_density(double x, const double *p)\n"
    "{\n"
    "    double z = x / p[0];\n"
    "    return -z * z * z * z;\n"
    "}\n"
    "\n"
    "VARIATE_PLUGIN(.name = \"~\", .help = \"a bell with a flat top\",\n"
    "               VARIATE_PARAMETERS(parameters), .log_density_at = log_density)\n";

static const char EXPERIMENT[] = "plugins: [~.so]\n"
                                 "variables:\n"
                                 "  x: ~(scale=2)\n"
                                 "estimates:\n"
                                 "  spread: sd(x)\n"
                                 "  fourth_moment: mean(x^4)  # exactly scale^4 / 4\n";

static const char ENGINE_SOURCE[] =
    "#include <variate/engine.h>\n"
    "\n"
    "/* Starts a stream. Fill the whole state from the words, which are random. */\n"
    "static void key(void *state, const uint64_t *words)\n"
    "{\n"
    "    *(uint64_t *)state = words[0];\n"
    "}\n"
    "\n"
    "/* Uniform from .min to .max. All that changes must be in the state. */\n"
    "static uint64_t next(void *state)\n"
    "{\n"
    "    uint64_t z = *(uint64_t *)state += 0x9E3779B97F4A7C15;\n"
    "    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;\n"
    "    z = (z ^ z >> 27) * 0x94D049BB133111EB;\n"
    "    return z ^ z >> 31;\n"
    "}\n"
    "\n"
    "VARIATE_ENGINE(.name = \"~\", .help = \"SplitMix64\", .period_bits = 64,\n"
    "               .state_size = sizeof(uint64_t), .min = 0, .max = UINT64_MAX,\n"
    "               .key = key, .next = next)\n";

static const char ENGINE_EXPERIMENT[] = "plugins: [~.so]\n"
                                        "rng: {engine: \"~\"}\n"
                                        "variables:\n"
                                        "  x: normal()\n"
                                        "estimates:\n"
                                        "  fourth_moment: mean(x^4)  # exactly 3\n";

static const char MAKEFILE[] =
    "PKG_CONFIG ?= pkg-config\n"
    "# The last folder searched is that of the Variate which wrote this file.\n"
    "ask = PKG_CONFIG_PATH=\"$$PKG_CONFIG_PATH\":'`' $(PKG_CONFIG) variate-plugin\n"
    "CFLAGS ?= -g -Wall -Wextra\n"
    "PLUGINDIR ?= $(shell $(ask) --variable=plugindir)\n"
    "\n"
    "~.so: ~.c\n"
    "\t@$(ask) --exists --print-errors\n"
    "\t$(CC) -shared -fPIC $(shell $(ask) --cflags) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lm "
    "$(LDLIBS)\n"
    "\n"
    "install: ~.so\n"
    "\ttest -n '$(PLUGINDIR)'\n"
    "\tinstall -D -m 644 ~.so '$(DESTDIR)$(PLUGINDIR)/~.so'\n"
    "\n"
    "clean:\n"
    "\trm -f ~.so\n"
    "\n"
    ".PHONY: install clean\n"
    ".SUFFIXES:\n";

static const struct pattern {
    const char *path;
    const char *for_law, *for_engine;
} patterns[] = {{"~/~.c", SOURCE, ENGINE_SOURCE},
                {"~/~.yaml", EXPERIMENT, ENGINE_EXPERIMENT},
                {"~/Makefile", MAKEFILE, MAKEFILE}};

struct project {
    const char *name;
    bool is_engine;
    char package_folder[PATH_MAX]; /* empty if it was not found */
};

static void expand(const struct project *project, const char *text, FILE *out)
{
    for (; *text; text++)
        if (*text == '~')
            fputs(project->name, out);
        else if (*text == '`')
            fputs(project->package_folder, out);
        else
            fputc(*text, out);
}

/* Looks beside a folder of plugins, in an install or a build tree. False once it has found it. */
static bool seek_package(void *context, const char *plugins)
{
    static const char *const places[] = {"../pkgconfig/variate.pc", "../variate-uninstalled.pc"};
    char *found = context;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char path[PATH_MAX];
        /* Those letters mean something to make, the shell or pkg-config. */
        if (snprintf(path, sizeof path, "%s/%s", plugins, places[i]) < PATH_MAX &&
            realpath(path, found) && !strpbrk(found, "'$#:\\\n")) {
            *strrchr(found, '/') = '\0';
            return false;
        }
    }
    found[0] = '\0';
    return true;
}

struct path {
    char text[2 * NAME_MAX];
};

static struct path path_of(const struct project *project, const struct pattern *pattern)
{
    struct path path = {""};
    FILE *out = fmemopen(path.text, sizeof path.text, "w");
    if (out) {
        expand(project, pattern->path, out);
        fclose(out);
    }
    return path;
}

static bool write_file(const struct project *project, const struct pattern *pattern,
                       variate_error *error)
{
    struct path path = path_of(project, pattern);
    FILE *file = fopen(path.text, "wx");
    if (file)
        expand(project, project->is_engine ? pattern->for_engine : pattern->for_law, file);
    return (file && fclose(file) == 0) ||
           cli_error(error, VARIATE_RUN_FAILED, "cannot write %s: %s", path.text, strerror(errno));
}

static bool write_project(const struct project *project, variate_error *error)
{
    const char *name = project->name;
    if (mkdir(name, 0777) != 0)
        return errno == EEXIST ? cli_error(error, VARIATE_BAD_INPUT,
                                           "./%s exists; pick another name, or move it", name)
                               : cli_error(error, VARIATE_RUN_FAILED, "cannot make ./%s: %s", name,
                                           strerror(errno));
    bool written = true;
    for (size_t i = 0; written && i < COUNT_OF(patterns); i++)
        written = write_file(project, &patterns[i], error);
    if (written)
        return true;
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        unlink(path_of(project, &patterns[i]).text);
    rmdir(name);
    return false;
}

int cli_new(int argc, char **argv)
{
    struct project project = {0};
    const struct cli_option options[] = {
        {"random-engine", NULL, "start a random engine, and not a law", .flag = &project.is_engine},
    };
    const struct cli_syntax syntax = {
        .command = "new",
        .operand = "NAME",
        .summary = "Make the folder NAME, with a plugin to edit, an experiment and a Makefile.",
        .option_count = COUNT_OF(options),
        .options = options,
    };
    project.name = cli_parse(&syntax, argc, argv);
    variate_error error;
    variate_each_plugin_folder(seek_package, project.package_folder);
    if (!variate_check_plugin_name(project.name, &error) || !write_project(&project, &error))
        return cli_fail(NULL, &error);
    expand(&project,
           "wrote ~/~.c, ~/~.yaml and ~/Makefile. Next:\n"
           "  cd ~ && make\n"
           "  variate check ~.so\n"
           "  variate run ~.yaml\n",
           stdout);
    return EXIT_SUCCESS;
}
