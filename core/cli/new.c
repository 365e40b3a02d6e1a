/* variate new */
#include "cli/cli.h"
#include "cli/options.h"
#include "estimate/estimand.h"
#include "law/build.h"
#include "plugin/folders.h"
#include "plugin/load.h"
#include "plugin/parameters.h"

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

static const char MAKEFILE[] =
    "PKG_CONFIG ?= pkg-config\n"
    "# The last folder searched is that of the Variate which wrote this file.\n"
    "ask = PKG_CONFIG_PATH=\"$$PKG_CONFIG_PATH\":'`' $(PKG_CONFIG) variate\n"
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
    const char *text;
} patterns[] = {{"~/~.c", SOURCE}, {"~/~.yaml", EXPERIMENT}, {"~/Makefile", MAKEFILE}};

struct project {
    const char *name;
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

static const char *what_has_name(const char *name, const struct plugin_registry *registry)
{
    const char *other;
    const char *ignored;
    for (size_t i = 0; (other = plugin_name_at(registry, i)); i++)
        if (plugin_same_name(name, other))
            return "an installed plugin";
    for (size_t i = 0; law_builtin_at(i, &other, &ignored, &ignored); i++)
        if (plugin_same_name(name, other))
            return "a built-in law";
    if (formula_is_builtin(name) || !syntax_is_name(name))
        return "a part of the formula language";
    return estimate_is_statistic(name) ? "a statistic" : NULL;
}

static bool check_name(const char *name, struct arena *arena, struct error *error)
{
    if (!plugin_is_name(name))
        return error_input(error, NOWHERE,
                           "'%s' cannot name a plugin; use up to %d letters, digits and "
                           "underscores, and start with a letter",
                           name, SUGGEST_LONGEST);
    struct plugin_registry *registry = plugin_registry_new(arena, error);
    if (!registry || !plugin_find_names(registry, error))
        return false;
    const char *holder = what_has_name(name, registry);
    return !holder ||
           error_input(error, NOWHERE, "'%s' already names %s; pick another name", name, holder);
}

struct path {
    char text[2 * SUGGEST_LONGEST + 16];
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
                       struct error *error)
{
    struct path path = path_of(project, pattern);
    FILE *file = fopen(path.text, "wx");
    if (file)
        expand(project, pattern->text, file);
    return (file && fclose(file) == 0) ||
           error_run(error, NOWHERE, "cannot write %s: %s", path.text, strerror(errno));
}

static bool write_project(const struct project *project, struct error *error)
{
    const char *name = project->name;
    if (mkdir(name, 0777) != 0)
        return errno == EEXIST
                   ? error_input(error, NOWHERE, "./%s exists; pick another name, or move it", name)
                   : error_run(error, NOWHERE, "cannot make ./%s: %s", name, strerror(errno));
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
    const struct cli_syntax syntax = {
        .command = "new",
        .operand = "NAME",
        .summary = "Make the folder NAME, with a plugin to edit, an experiment and a Makefile."};
    struct project project = {.name = cli_parse(&syntax, argc, argv)};
    struct arena arena = {0};
    struct error error;
    plugin_each_folder(seek_package, project.package_folder);
    bool made = check_name(project.name, &arena, &error) && write_project(&project, &error);
    arena_free(&arena);
    if (!made)
        return cli_fail(NULL, &error);
    expand(&project,
           "wrote ~/~.c, ~/~.yaml and ~/Makefile. Next:\n"
           "  cd ~ && make\n"
           "  variate check ~.so\n"
           "  variate run ~.yaml\n",
           stdout);
    return EXIT_SUCCESS;
}
