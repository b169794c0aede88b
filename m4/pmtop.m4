dnl PMTOP_OPTIONAL(LIBRARY, NAME, PURPOSE, CHECK)
dnl Offers --with-LIBRARY=yes|no|auto. CHECK sets found=yes; HAVE_NAME is then defined.
AC_DEFUN([PMTOP_OPTIONAL], [
	AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1], [$3 @<:@default=auto@:>@])], [], [with_$1=auto])
	found=no
	AS_IF([test "$with_$1" != no], [$4])
	AS_IF([test "$with_$1$found" = yesno], [AC_MSG_ERROR([--with-$1 was given, but it was not found])])
	AS_IF([test "$found" = yes], [AC_DEFINE([HAVE_$2], [1], [Define if $1 is used.])])
	AM_CONDITIONAL([HAVE_$2], [test "$found" = yes])
	pmtop_summary="$pmtop_summary
	$1: $found ($3)"
])

dnl PMTOP_CHECK_LIBRARY(NAME, HEADER, LIBRARY, FUNCTION), for libraries without a .pc file.
AC_DEFUN([PMTOP_CHECK_LIBRARY], [
	AC_CHECK_HEADER([$2], [AC_CHECK_LIB([$3], [$4], [found=yes $1_LIBS=-l$3])])
	AC_SUBST([$1_LIBS])
])
