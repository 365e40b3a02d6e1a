ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/core -I$(srcdir)/core/include -I$(srcdir)/tests \
	-DPLUGIN_DIR='"$(plugindir)"' $(DEPS_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden $(NUMERIC_CFLAGS) $(WARNING_CFLAGS)

core_sources =
kernel_sources =
cli_sources =
test_support = tests/support/main.c tests/support/suite.h
bundled_plugins =
test_plugins =
unit_tests =
script_tests =
check_PROGRAMS = $(unit_tests)
EXTRA_PROGRAMS =
pkginclude_HEADERS =
dist_man_MANS =
EXTRA_DIST = $(script_tests) tests/support/cli.sh
CLEANFILES =

include parts/spine.am
include parts/engines.am
include parts/host.am
include parts/continuous.am
include parts/formula.am
include parts/files.am
include parts/table.am
include parts/sampler.am
include parts/estimate.am
include parts/chains.am
include parts/authors.am
include parts/cluster.am
include parts/report.am
include parts/bench.am

## The library

# The command links this archive, so that it runs without ldconfig and from the build tree.
noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES = $(core_sources) $(kernel_sources)
libcore_la_LIBADD = $(DEPS_LIBS)

# Kernels are compiled once more for each wider instruction set.
if X86_64
noinst_LTLIBRARIES += libavx2.la libavx512.la
libavx2_la_SOURCES = $(kernel_sources)
libavx2_la_CFLAGS = $(AM_CFLAGS) -DSIMD_AVX2 -mavx2 -mbmi -mbmi2 -mpopcnt
libavx512_la_SOURCES = $(kernel_sources)
libavx512_la_CFLAGS = $(AM_CFLAGS) -DSIMD_AVX512 -mavx512f -mavx512dq -mavx512vl -mavx512bw \
	-mbmi -mbmi2 -mpopcnt -mprefer-vector-width=512
libcore_la_LIBADD += libavx2.la libavx512.la
endif

lib_LTLIBRARIES = libvariate.la
libvariate_la_SOURCES =
libvariate_la_LIBADD = libcore.la
libvariate_la_LDFLAGS = -version-info 0:0:0

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = variate.pc

## The commands

bin_PROGRAMS = variate
variate_SOURCES = $(cli_run_sources) $(cli_sources)
variate_LDADD = libcore.la

if HAVE_MPI
bin_PROGRAMS += variate-mpi
variate_mpi_SOURCES = $(cli_run_sources) core/cli/mpi.c
variate_mpi_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
variate_mpi_LDADD = libcore.la $(MPI_LIBS)
endif

## Plugins: built as a user builds one, against the public header alone

plugin_files = $(patsubst %.c,variate-plugins/%.so,$(notdir $(bundled_plugins)))
plugin_DATA = $(plugin_files)
check_DATA = $(test_plugins:.c=.so)
EXTRA_DIST += $(bundled_plugins) $(test_plugins)
CLEANFILES += $(plugin_files) $(check_DATA)

plugin_header = $(srcdir)/core/include/variate/plugin.h
build_plugin = $(AM_V_CC)$(MKDIR_P) $(@D) && $(CC) -I$(srcdir)/core/include $(CPPFLAGS) \
	$(AM_CFLAGS) $(CFLAGS) -O3 -fPIC -shared $(LDFLAGS) -o $@ $< -Wl,--as-needed -lm

variate-plugins/%.so: plugins/continuous/%.c $(plugin_header) ; $(build_plugin)
variate-plugins/%.so: plugins/discrete/%.c $(plugin_header) ; $(build_plugin)
variate-plugins/%.so: plugins/multivariate/%.c $(plugin_header) ; $(build_plugin)
variate-plugins/%.so: plugins/steps/%.c $(plugin_header) ; $(build_plugin)
%.so: %.c $(plugin_header) ; $(build_plugin)

## Tests

check_LTLIBRARIES = libtests.la
libtests_la_SOURCES = $(test_support)
LDADD = libtests.la libcore.la $(CHECK_LIBS) $(GSL_LIBS)

TESTS = $(unit_tests) $(script_tests)
TEST_EXTENSIONS = .sh
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = export VARIATE='$(abs_builddir)/variate' SOURCE_DIR='$(abs_srcdir)' \
	BUILD_DIR='$(abs_builddir)' VARIATE_PLUGIN_PATH='$(abs_builddir)/variate-plugins' CC='$(CC)';
