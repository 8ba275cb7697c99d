AC_INIT([vivo], [0.1.0])
AC_CONFIG_SRCDIR([plugins/wire/unit.h])
AC_PROG_CC
AC_SUBST([LLVM_BINDIR], [$(afl-cc --version | sed -n 's/^InstalledDir: //p')])
AC_SUBST([AFL_RUNTIME], [/usr/lib/afl/afl-compiler-rt.o])
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
