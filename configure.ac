AC_PREREQ([2.69])
AC_INIT([pmtop], [0.1.0])
AC_CONFIG_SRCDIR([src/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_AWK
PKG_PROG_PKG_CONFIG
AM_GNU_GETTEXT([external])
AM_GNU_GETTEXT_VERSION([0.19.8])

AC_ARG_ENABLE([werror],
	[AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])],
	[], [enable_werror=no])
AC_SUBST([enable_werror])
WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla -Wwrite-strings"
WARNING_CFLAGS="$WARNING_CFLAGS -Wstrict-prototypes -Wmissing-prototypes -Wpointer-arith"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_ARG_ENABLE([sanitizers],
	[AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan, for testing])])
AS_IF([test "$enable_sanitizers" = yes], [
	SANITIZER_CFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all"
	AC_DEFINE([HAVE_SANITIZERS], [1], [Define if built with ASan and UBSan.])])
AC_SUBST([SANITIZER_CFLAGS])

PKG_CHECK_MODULES([CURSES], [ncursesw])
dnl zlib, for the checksums of debug files, is a part of what libelf needs.
PKG_CHECK_MODULES([ELF], [libelf zlib])
PKG_CHECK_MODULES([CAP], [libcap])
AC_SEARCH_LIBS([sqrt], [m])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([timer_create], [rt])
AC_SEARCH_LIBS([pthread_create], [pthread])

PMTOP_OPTIONAL([libbpf], [BPF], [rows for every task, short-lived ones included], [
	AC_PATH_PROGS([CLANG], [clang], [no])
	AC_PATH_PROGS([BPFTOOL], [bpftool], [no], [$PATH:/usr/sbin:/sbin])
	AS_IF([test "$CLANG" != no && test "$BPFTOOL" != no],
	      [PKG_CHECK_MODULES([BPF], [libbpf >= 1.0], [found=yes], [:])])])
dnl It is loaded at run time, and only when a name needs it.
PMTOP_OPTIONAL([libpfm], [PFM], [vendor event names],
	[AC_CHECK_HEADER([perfmon/pfmlib.h], [found=yes])])
PMTOP_OPTIONAL([libdw], [DW], [stacks without frame pointers, inlined calls and source lines],
	[PKG_CHECK_MODULES([DW], [libdw], [found=yes], [:])])
dnl It is loaded at run time, and only for annotation.
PMTOP_OPTIONAL([capstone], [CAPSTONE], [instructions in annotations],
	[AC_CHECK_HEADER([capstone/capstone.h], [found=yes])])
dnl A child process loads it, and only when DEBUGINFOD_URLS is set.
PMTOP_OPTIONAL([libdebuginfod], [DEBUGINFOD], [debug files from servers],
	[AC_CHECK_HEADER([elfutils/debuginfod.h], [AC_CHECK_FUNC([closefrom], [found=yes])])])
PMTOP_OPTIONAL([libiberty], [IBERTY], [C++ and Rust names],
	[PMTOP_CHECK_LIBRARY([IBERTY], [libiberty/demangle.h], [iberty], [cplus_demangle])])
PMTOP_OPTIONAL([libzstd], [ZSTD], [the recorder, and compressed perf.data],
	[PKG_CHECK_MODULES([ZSTD], [libzstd], [found=yes], [:])])
PMTOP_OPTIONAL([liblzma], [LZMA], [symbols packed in .gnu_debugdata],
	[PKG_CHECK_MODULES([LZMA], [liblzma], [found=yes], [:])])
PMTOP_OPTIONAL([jansson], [JANSSON], [reading JSON],
	[PKG_CHECK_MODULES([JANSSON], [jansson], [found=yes], [:])])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
AC_PATH_PROGS([PYTHON], [python3], [no])

AC_CONFIG_FILES([Makefile po/Makefile.in])
AC_OUTPUT

AC_MSG_NOTICE([optional libraries:$pmtop_summary])
AS_IF([test "$have_cmocka" = no], [AC_MSG_NOTICE([without cmocka, make check leaves out the unit tests])])
AS_IF([test "$PYTHON" = no], [AC_MSG_NOTICE([make check needs python3])])
