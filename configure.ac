AC_INIT([Efflux], [0.2.0])
AC_CONFIG_AUX_DIR([config])
AC_CONFIG_SRCDIR([src/cmd/main.c])
AC_CONFIG_HEADERS([config/config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_SED
AC_DEFINE([_GNU_SOURCE], [1], [Efflux is for Linux and glibc.])

m4_ifndef([PKG_PROG_PKG_CONFIG],
  [m4_fatal([pkg-config is missing: install the Debian package pkg-config])])
PKG_PROG_PKG_CONFIG

dnl EFFLUX_MISSING(WHAT, DEBIAN-PACKAGE)
AC_DEFUN([EFFLUX_MISSING],
  [AC_MSG_ERROR([$1 is missing: install the Debian package $2])])

dnl EFFLUX_NEED(VARIABLE, PKG-CONFIG-MODULE, DEBIAN-PACKAGE)
AC_DEFUN([EFFLUX_NEED],
  [PKG_CHECK_MODULES([$1], [$2], [], [EFFLUX_MISSING([$2], [$3])])])

dnl EFFLUX_PREFER_ARCHIVE(VARIABLE, PKG-CONFIG-MODULE, ARCHIVE, FUNCTION)
dnl Sets VARIABLE_QUICK to the archive, or to VARIABLE_LIBS if that is unusable.
AC_DEFUN([EFFLUX_PREFER_ARCHIVE],
  [AC_MSG_CHECKING([how the command links $2])
   $1_QUICK="$($PKG_CONFIG --variable=libdir $2)/$3"
   saved_LIBS=$LIBS LIBS=$$1_QUICK
   AC_LINK_IFELSE([AC_LANG_CALL([], [$4])], [], [$1_QUICK=$$1_LIBS])
   LIBS=$saved_LIBS
   AC_SUBST([$1_QUICK])
   AC_MSG_RESULT([$$1_QUICK])])

AS_IF([test -z "$PKG_CONFIG"], [EFFLUX_MISSING([pkg-config], [pkg-config])])
EFFLUX_NEED([JANSSON], [jansson >= 2.14], [libjansson-dev])
EFFLUX_NEED([SODIUM], [libsodium], [libsodium-dev])
EFFLUX_PREFER_ARCHIVE([JANSSON], [jansson], [libjansson.a], [json_object])
EFFLUX_PREFER_ARCHIVE([SODIUM], [libsodium], [libsodium.a], [sodium_init])
EFFLUX_NEED([ZMQ], [libzmq >= 4.2], [libzmq3-dev])
EFFLUX_NEED([HWLOC], [hwloc >= 2.1], [libhwloc-dev])
EFFLUX_NEED([SQLITE], [sqlite3 >= 3.38], [libsqlite3-dev])
EFFLUX_NEED([LUA], [lua5.4], [liblua5.4-dev])
EFFLUX_NEED([YAML], [yaml-0.1], [libyaml-dev])
EFFLUX_NEED([TOML], [tomlplusplus], [libtomlplusplus-dev])
EFFLUX_NEED([ARCHIVE], [libarchive], [libarchive-dev])
EFFLUX_NEED([NCURSES], [ncursesw], [libncurses-dev])
EFFLUX_NEED([PMIX], [pmix >= 4.2], [libpmix-dev])
AC_DEFINE_UNQUOTED([LIBPMIX], ["$($PKG_CONFIG --variable=libdir pmix)/libpmix.so.2"],
  [What a job shell loads when a task first speaks PMIx.])
EFFLUX_NEED([CMOCKA], [cmocka], [libcmocka-dev])
AC_CHECK_HEADER([uthash.h], [], [EFFLUX_MISSING([uthash], [uthash-dev])])
AC_CHECK_HEADER([ev.h], [], [EFFLUX_MISSING([libev], [libev-dev])])
dnl The shared libev also defines libevent's names, which libpmix would then call.
AC_CHECK_LIB([:libev.a], [ev_loop_new], [AC_SUBST([EV_LIBS], [-l:libev.a])],
  [EFFLUX_MISSING([libev.a], [libev-dev])], [-lm])
AC_CHECK_FUNC([closefrom], [], [AC_MSG_ERROR([glibc 2.34 or later is needed])])
AC_DEFINE_UNQUOTED([BUILT_WITH_HWLOC], ["$($PKG_CONFIG --modversion hwloc)"],
  [For 'flux version'.])

AC_PATH_PROG([LOWDOWN], [lowdown])
AM_CONDITIONAL([HAVE_LOWDOWN], [test -n "$LOWDOWN"])
AS_IF([test -z "$LOWDOWN"],
  [AC_MSG_WARN([no manual pages: they need the Debian package lowdown])])

AC_ARG_ENABLE([werror],
  [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
  [AC_SUBST([SANITIZE],
     ["-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])])

dnl A third of the broker's time for a job would be in glibc's malloc.
AC_ARG_WITH([mimalloc],
  [AS_HELP_STRING([--without-mimalloc], [keep the C library's malloc in the broker])])
AS_IF([test "$with_mimalloc" != no && test "$enable_sanitizers" != yes],
  [AC_CHECK_LIB([mimalloc], [mi_malloc],
     [AC_SUBST([MALLOC_LIBS], [-lmimalloc])
      AC_CHECK_DECLS([mi_option_segment_decommit_delay], [], [], [#include <mimalloc.h>])],
     [AC_MSG_WARN([the broker is quicker with the Debian package libmimalloc-dev])])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
