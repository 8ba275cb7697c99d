AC_INIT([vivo], [0.1.0])
AC_CONFIG_SRCDIR([plugins/wire/unit.h])

dnl configure removes core dumps with `rm -f core` after every test, and core is a folder of ours.
m4_divert_text([DEFAULTS], [rm () {
  for vivo_operand; do
    shift
    test "$vivo_operand" = core && test -d core || set -- "$[@]" "$vivo_operand"
  done
  command rm "$[@]"
}])

AC_PROG_CC
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])
AC_ARG_VAR([LLVM_BINDIR], [the folder of clang and llvm-config; by default the one that AFL++ uses])

AS_CASE([$(uname -sm)], ["Linux x86_64"], [], [AC_MSG_ERROR([vivo runs on x86-64 Linux only])])

dnl VIVO_NEED(WHAT, DEBIAN-PACKAGE, TEST)
missing=
AC_DEFUN([VIVO_NEED], [AC_MSG_CHECKING([for $1])
AS_IF([{ $3; } >&AS_MESSAGE_LOG_FD 2>&1], [AC_MSG_RESULT([yes])],
      [AC_MSG_RESULT([no]); missing="$missing $2"])])

VIVO_NEED([pkg-config], [pkg-config], [command -v pkg-config])
VIVO_NEED([objcopy], [binutils], [command -v objcopy])
VIVO_NEED([GLib 2.72], [libglib2.0-dev], [pkg-config --atleast-version=2.72 glib-2.0])
VIVO_NEED([SQLite], [libsqlite3-dev], [pkg-config --exists sqlite3])
VIVO_NEED([Jansson], [libjansson-dev], [pkg-config --exists jansson])
VIVO_NEED([libdw], [libdw-dev], [pkg-config --exists libdw libelf])
VIVO_NEED([libgit2], [libgit2-dev], [pkg-config --exists libgit2])
VIVO_NEED([libarchive], [libarchive-dev], [pkg-config --exists libarchive])
VIVO_NEED([Graphviz], [libgraphviz-dev], [pkg-config --exists libcgraph])
VIVO_NEED([ncursesw], [libncurses-dev], [pkg-config --exists ncursesw])
VIVO_NEED([AFL++], [afl++], [command -v afl-fuzz])

AC_MSG_CHECKING([which clang to use])
AS_IF([test -z "$LLVM_BINDIR"],
      [LLVM_BINDIR=$({ afl-cc --version || clang --version; } 2>/dev/null | sed -n 's/^InstalledDir: //p')])
AS_IF([test -x "$LLVM_BINDIR/clang"], [LLVM_BINDIR=$(dirname "$(realpath "$LLVM_BINDIR/clang")")])
AC_MSG_RESULT([${LLVM_BINDIR:-none}])
llvm=$("$LLVM_BINDIR/clang" -dumpversion 2>/dev/null | sed 's/\..*//')
llvm=${llvm:+-$llvm}
VIVO_NEED([clang], [clang$llvm], [test -x "$LLVM_BINDIR/clang"])
VIVO_NEED([LLVM's C API], [llvm$llvm-dev],
          [test -f "$("$LLVM_BINDIR/llvm-config" --includedir)/llvm-c/Core.h"])
VIVO_NEED([the sanitizer runtimes], [libclang-rt$llvm-dev],
          [find "$("$LLVM_BINDIR/clang" -print-resource-dir)/" -name 'libclang_rt.asan*.a' | grep .])

AS_IF([test -n "$missing"], [AC_MSG_ERROR([packages are missing. Run ./bootstrap, or on Debian:
  sudo apt-get install$missing])])

dnl Loading the shared LLVM would add over 10 ms to every compilation, link and probe of a build.
AC_MSG_CHECKING([whether LLVM can be linked statically])
LIBS=$("$LLVM_BINDIR/llvm-config" --link-static --ldflags --libs --system-libs \
  bitreader bitwriter core target analysis linker 2>&AS_MESSAGE_LOG_FD | tr '\n' ' ')-lstdc++
AC_LINK_IFELSE([AC_LANG_CALL([], [LLVMContextCreate])], [AC_MSG_RESULT([yes])],
               [AC_MSG_RESULT([no]); LIBS=$("$LLVM_BINDIR/llvm-config" --ldflags --libs | tr '\n' ' ')])
AC_SUBST([LLVM_LIBS], [$LIBS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
