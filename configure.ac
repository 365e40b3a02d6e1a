AC_INIT([Variate], [0.1.0], [], [variate])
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
PKG_CHECK_MODULES([DEPS], [yaml-0.1 sleef jansson])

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

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

# The same bytes on every machine need every product and sum rounded on its own.
AC_SUBST([NUMERIC_CFLAGS], ["-fno-math-errno -fno-trapping-math -ffp-contract=off"])
AC_SUBST([plugindir], ['${libdir}/variate'])
AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])

AC_CONFIG_FILES([Makefile variate.pc])
AC_OUTPUT
