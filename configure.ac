AC_INIT([Variate], [0.1.0], [], [variate])

# Autoconf's tests end with `rm -f core ...`, meant for a dump. Here that name is a folder.
rm () {
    for rm_operand; do
        shift
        test "$rm_operand" = core || set -- "$@" "$rm_operand"
    done
    command rm "$@"
}

AC_CONFIG_SRCDIR([core/base/error.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

: "${CFLAGS=-g -O3}"
AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
LT_INIT([disable-static])

AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([sqrt], [m])
AC_SEARCH_LIBS([csv_init], [csv], [], [AC_MSG_ERROR([libcsv is missing (Debian: libcsv-dev)])])
PKG_CHECK_MODULES([DEPS], [yaml-0.1 sleef jansson], [],
    [AC_MSG_ERROR([libyaml, SLEEF, jansson or pkg-config is missing
(Debian: libyaml-dev libsleef-dev libjansson-dev pkg-config)
$DEPS_PKG_ERRORS])])

# Not every build of SLEEF has the functions that round alike on all processors. The sources say
# which are needed, and core/simd/approximation.h in which forms: the width, then the instructions.
AC_MSG_CHECKING([for SLEEF's cinz_ functions])
AS_CASE([$host_cpu],
        [x86_64], [sleef_forms="d2_:sse2 d4_:avx d8_:avx512fnofma"],
        [aarch64], [sleef_forms="d2_:advsimdnofma"],
        [sleef_forms="d2_:sse2"])
sleef_calls=$(for form in $sleef_forms; do
    [sed -n "s/.*SLEEF(\([a-z0-9]*\), \(u[0-9]*\)).*/Sleef_cinz_\1${form%:*}\2${form#*:}/p" \
        "$srcdir"/core/simd/*.[ch]]
done | sed 's/.*/char &(void); &();/')
other_libs=$LIBS
LIBS="$DEPS_LIBS $LIBS"
AC_LINK_IFELSE([AC_LANG_PROGRAM([], [$sleef_calls])], [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     AC_MSG_ERROR([SLEEF lacks functions that Variate needs, which config.log names;
install SLEEF 3 with all its instruction sets (Debian: libsleef-dev)])])
LIBS=$other_libs

# Only the tests and the benchmarks need these, so the product builds without them.
PKG_CHECK_MODULES([CHECK], [check], [], [AC_MSG_WARN([make check needs libcheck])])
PKG_CHECK_MODULES([GSL], [gsl], [], [AC_MSG_WARN([make check needs GSL, as an oracle])])

AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [do not build variate-mpi])])
have_mpi=no
AS_IF([test "$with_mpi" != no],
      [PKG_CHECK_MODULES([MPI], [mpi-c], [have_mpi=yes],
         [PKG_CHECK_MODULES([MPI], [ompi-c], [have_mpi=yes],
            [PKG_CHECK_MODULES([MPI], [mpich], [have_mpi=yes], [:])])])])
AS_IF([test "$with_mpi" = yes && test $have_mpi = no],
      [AC_MSG_ERROR([MPI is missing (Debian: libopenmpi-dev), or set MPI_CFLAGS and MPI_LIBS])])
AM_CONDITIONAL([HAVE_MPI], [test $have_mpi = yes])

AC_ARG_WITH([python], [AS_HELP_STRING([--with-python=PROGRAM],
    [install the Python package for this Python, 3.9 or later @<:@python3, if there is one@:>@])])
AS_CASE([$with_python], ['' | yes], [python=python3], [no], [python=false], [python=$with_python])
AC_MSG_CHECKING([where the Python package goes])
AS_IF([test "$prefix" = NONE], [python_prefix=$ac_default_prefix], [python_prefix=$prefix])
AS_IF([python_site=$("$python" "$srcdir/python/site_folder.py" "$python_prefix" 2>&AS_MESSAGE_LOG_FD)],
      [pythondir="\${prefix}/$python_site"])
AC_MSG_RESULT([${pythondir:-nowhere}])
AS_IF([test -z "$pythondir" && test "${with_python:-no}" != no],
      [AC_MSG_ERROR([$python is not Python 3.9 or later])])
AC_SUBST([python])
AC_SUBST([pythondir])
AM_CONDITIONAL([HAVE_PYTHON], [test -n "$pythondir"])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

# The same bytes on every machine need every product and sum rounded on its own. The name tells
# plugin.h that these flags were given.
AC_SUBST([NUMERIC_CFLAGS],
         ["-fno-math-errno -fno-trapping-math -ffp-contract=off -DVARIATE_PLUGIN_FLAGS"])
AC_SUBST([PLUGIN_CFLAGS], ["-O3 -funroll-loops $NUMERIC_CFLAGS"])
AC_SUBST([plugindir], ['${libdir}/variate'])
AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])

AC_CONFIG_FILES([Makefile variate.pc variate-plugin.pc])
AC_OUTPUT
