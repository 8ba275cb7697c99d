#!/bin/sh
# vivo-cc as a stand-in for cc: command lines as builds write them, and the build systems.
. "$(dirname "$0")/../support/e2e.sh"

SHIMS=$BUILD/lib/vivo/shims

# A library with a public and a private header, and a tool that ends with status 42.
write_project() {
    export VIVO_ROOT="$PWD"
    echo 'int lib_answer(int n);' >lib.h
    echo 'int lib_inner(int n);' >lib_private.h
    cat >lib.c <<'END'
#include "lib.h"
#include "lib_private.h"
int lib_inner(int n) { return n == 21 ? 2 * n : 0; }
int lib_answer(int n) { return lib_inner(n); }
END
    printf '#include "lib.h"\nint main(void) { return lib_answer(21); }\n' >tool.c
}

# Hosts run without address randomisation, which clang 14's sanitizers cannot always cope with.
assert_project_built() {
    expect 42 setarch -R "$1"
    expect 0 model .
    assert_out 'function lib_answer lib.c:4 public int (n: int)'
    assert_out 'function lib_inner lib.c:3 library'
    assert_out 'function main tool.c:2 host'
    assert_equal "$(grep -c '^function' "$OUT")" 3
    refute grep -e uninstrumented -e partly "$OUT"
}

answers_questions_as_clang_does() {
    write_project
    for flag in --version -dumpmachine -print-search-dirs; do
        assert_equal "$(vivo-cc "$flag")" "$("$(real_clang)" "$flag")"
    done
    assert_equal "$(vivo-cc -MM lib.c)" 'lib.o: lib.c lib.h lib_private.h'
    assert_equal "$(echo 'X __has_feature(address_sanitizer)' | vivo-cc -E -P -DX=2 -)" '2 1'
    vivo-cc -S lib.c
    assert grep -q '^lib_answer:' lib.s
    vivo-cc -Werror -c lib.s
    assert test -s lib.o
    expect 1 vivo-cc -c lib.c -o
    expect 1 vivo-cc -c lib.c tool.c -o both.o
    expect 1 vivo-cc -c lib.c --no-such-flag
    assert_err no-such-flag
}

prints_and_leaves_nothing_extra() {
    write_project
    mkdir temporary
    expect 0 env TMPDIR="$PWD/temporary" vivo-cc -Wall -Werror -O2 -flto -g0 -s -lm lib.c tool.c
    assert_equal "$(cat "$OUT" "$ERR")" ''
    assert_equal "$(echo * temporary/*)" 'a.out lib.c lib.h lib_private.h temporary tool.c temporary/*'
    assert_project_built ./a.out
}

optimises_all_but_tests() {
    mkdir tests
    printf 'static int one(void) { return 1; }\nint two(void) { return one() + 1; }\n' | tee latest.c >tests/only.c
    echo '#include "../latest.c"' >tests/includes.c
    printf 'inline int one(void) { return 1; }\nint main(void) { return one() - 1; }\n' >tests/inline.c
    for source in latest.c tests/only.c tests/includes.c; do
        vivo-cc -O2 -c "$source" -o unit.o
        echo "$source $(readelf --debug-dump=info unit.o | grep -c DW_TAG_inlined_subroutine | sed 's/^[1-9].*/optimised/')"
    done >results
    assert_equal "$(paste -sd, results)" 'latest.c optimised,tests/only.c 0,tests/includes.c optimised'
    expect 0 vivo-cc -O2 tests/inline.c
}

links_an_inline_function_that_has_no_external_definition() {
    cat >digit.c <<'END'
inline int digit(int c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    if (c >= 'a' && c <= 'f')
        return c - 'a' + 10;
    if (c >= 'A' && c <= 'F')
        return c - 'A' + 10;
    return 0;
}
int main(int argc, char **argv) { return argc == 2 ? digit(argv[1][0]) + digit(argv[1][1]) : 0; }
END
    expect 0 "$(real_clang)" -O2 digit.c -o plain
    expect 0 vivo-cc -O2 digit.c -o digit
    expect 12 ./plain a2
    expect 12 setarch -R ./digit a2
}

# write_forced_inline NAME BRANCHES
write_forced_inline() {
    echo "static inline __attribute__((always_inline)) void $1(volatile int *n) {"
    seq "$2" | sed 's/.*/if (*n == &) *n += &;/'
    echo "} void call_$1(int *n) { $1(n); $1(n + 1); }"
}

inlines_by_force_only_what_is_small() {
    write_forced_inline small 5 >unit.c
    write_forced_inline large 50 >>unit.c
    vivo-cc -O1 -c unit.c
    assert_equal "$(nm unit.o | grep -Eo ' (small|large)$')" ' large'
}

keeps_the_read_of_a_table_that_the_optimiser_would_fold() {
    cat >digits.c <<'END'
static const signed char digits[128] = {[0 ... 47] = -1, [49 ... 127] = -1};
int main(int argc, char **argv) { return !digits[(unsigned char)argv[argc - 1][0]]; }
END
    VIVO_SANITIZERS=address vivo-cc -O2 digits.c -o digits
    "$(real_clang)" -O0 -fsanitize=address digits.c -o plain
    for program in digits plain; do
        run setarch -R "./$program" "$(printf '\201')"
        assert_err global-buffer-overflow
    done
}

reports_a_fault_once() {
    echo 'int f(void) { int unused; return 0; }' >warns.c
    expect 0 vivo-cc -Wall -c warns.c
    assert_equal "$(grep -c 'warning:' "$ERR")" 1
    expect 1 vivo-cc -Wall -Werror -c warns.c
    refute test -e warns.o
    expect 0 "$SHIMS/gcc" -Wall -Werror -Wno-only-gcc-knows -c warns.c
    expect 2 env VIVO_SANITIZERS=adress vivo-cc -c warns.c
    assert_err 'unknown sanitizer "adress"'
}

writes_the_dependencies_that_clang_would() {
    write_project
    for flags in '-MD' '-MMD -MP -o out/x.o' '-MD -MT a -MF out/y.d -oout/z.o' '-Wp,-MMD,out/w.d -o out/v.o'; do
        for compiler in "$(real_clang) -fsanitize=address" vivo-cc; do
            rm -rf out lib.d && mkdir out
            # shellcheck disable=SC2086 # both are lists of words
            $compiler $flags -c lib.c
            find . -name '*.d' -print -exec cat {} + >"$(basename "$compiler").txt"
        done
        assert grep -q lib_private.h vivo-cc.txt
        assert cmp vivo-cc.txt clang*.txt
    done
}

reads_standard_input_and_response_files() {
    write_project
    mv lib.c 'odd name.txt'
    echo "-x c 'odd name.txt' @nested" >arguments
    echo '-o "my tool" -I.' >nested
    vivo-cc @arguments - <tool.c
    expect 42 setarch -R './my tool'
    expect 0 model . lib_answer main
    assert_out 'odd name.txt:4'
}

tells_equal_names_apart_and_copies_not() {
    export VIVO_ROOT="$PWD"
    mkdir a b
    echo 'static inline int common(int n) { return n; }' >common.h
    for folder in a b; do
        printf '#include "../common.h"\nstatic int helper(%s n) { return common(n); }\nint %s(void) { return helper(1); }\n' \
            "$([ $folder = a ] && echo int || echo long)" $folder >$folder/util.c
    done
    echo 'int a(void), b(void); int main(void) { return a() + b(); }' >main.c
    vivo-cc a/util.c b/util.c main.c
    (cd a && vivo-cc -O2 -shared util.c -o liba.so)
    expect 0 model .
    assert_out 'function a/util.c:helper a/util.c:2 library int (n: int)'
    assert_out 'function b/util.c:helper b/util.c:2 library int (n: long)'
    assert_equal "$(grep -c '^function' "$OUT")" 6
}

links_shared_libraries_that_demand_all_symbols() {
    write_project
    vivo-cc -c lib.c tool.c
    vivo-cc -shared lib.o -Wl,--no-undefined,-soname,libx.so,-z,defs -z defs -Xlinker -z -Xlinker defs -o libx.so
    vivo-cc tool.o -L. -lx "-Wl,-rpath,$PWD" -o tool
    refute sh -c 'nm --defined-only libx.so | grep -e __afl_ -e " __vivo_register"'
    assert sh -c 'nm -D --defined-only tool | grep -q __vivo_compare_cases'
    assert_project_built ./tool
}

programs_find_the_libraries_of_their_tree() {
    mkdir -p tree/lib tree/deep/bin
    cd tree
    write_project
    vivo-cc -shared lib.c -Wl,-soname,libx.so -o lib/libx.so
    vivo-cc tool.c -L lib -lx -o deep/bin/searched
    vivo-cc tool.c lib/libx.so -o named
    cd ..
    mv tree moved
    expect 42 setarch -R moved/deep/bin/searched
    expect 42 setarch -R moved/named
}

links_with() {
    case $* in *gold*) command -v ld.gold >/dev/null || skip 'gold is not installed' ;; esac
    write_project
    vivo-cc "$@" -ffunction-sections -Wl,--gc-sections lib.c tool.c -o tool
    assert_project_built ./tool
    expect 0 nm tool
    assert_out ' T fopen'
}

programs_behave_as_usual_outside_vivo() {
    cat >leaks.c <<'END'
#include <stdlib.h>
int main(int argc, char **argv) { char *volatile p = malloc(4); p[argc] = 1; p = 0; return 2147483646 + argc < 0; }
END
    vivo-cc leaks.c -o leaks
    expect 0 setarch -R ./leaks
    assert_equal "$(cat "$ERR")" ''
    refute expect_success ./leaks 2 3 4
    assert_err heap-buffer-overflow
    VIVO_SANITIZERS=undefined vivo-cc leaks.c -o leaks
    refute expect_success ./leaks 2
    assert_err 'signed integer overflow'
}

expect_success() {
    run setarch -R "$@"
    [ "$STATUS" = 0 ]
}

a_program_may_have_its_own_allocator() {
    cat >own.c <<'END'
void *__interceptor_malloc(unsigned long size);
int calls;
void *malloc(unsigned long size) { calls++; return __interceptor_malloc(size); }
int main(void) { return !malloc(1) || !calls; }
END
    expect 0 vivo-cc own.c -o own
    assert_equal "$(cat "$ERR")" ''
    assert sh -c 'nm own | grep -q " T malloc"'
}

says_what_is_not_instrumented() {
    write_project
    "$(real_clang)" -c lib.c
    vivo-cc tool.c lib.o -o part
    "$(real_clang)" tool.c lib.o -o none
    expect 0 model .
    assert_out 'module none executable uninstrumented'
    assert_out 'module part executable partly-instrumented tool.c foreign:lib.c'
}

forgets_what_an_earlier_build_left() {
    write_project
    echo 'int removed(void) { return 0; }' >gone.c
    echo 'int replaced(void) { return 0; }' >>lib.c
    vivo-cc -c lib.c tool.c gone.c
    vivo-cc lib.o tool.o gone.o -o old
    rm gone.c
    sed -i '$d' lib.c
    vivo-cc -c lib.c
    vivo-cc lib.o tool.o -o tool
    assert_project_built ./tool
}

refuses_to_link_without_the_runtime() {
    write_project
    mkdir bin
    cp "$BUILD/bin/vivo-cc" bin
    expect 1 bin/vivo-cc -o tool tool.c lib.c
    assert_err lib/vivo/vivo-runtime.o
}

keeps_bitcode_and_link_commands() {
    write_project
    export VIVO_KEEP="$SCRATCH/keep"
    vivo-cc -O1 -c lib.c
    vivo-cc tool.c lib.o -lm -o tool
    assert grep -qxF 'inputs=tool.c;lib.o;-lm;' "$VIVO_KEEP"/links/*.ini
    unit=$(grep -lxF source=lib.c "$VIVO_KEEP"/units/*.ini)
    assert grep -qxF 'flags=-O1;' "$unit"
    rm lib.o tool
    vivo-cc tool.c "${unit%.ini}.bc" -o tool
    expect 42 setarch -R ./tool
    expect 0 model . lib_inner
    assert_out 'lib.c:3'
}

builds_with_make_that_insists_on_gcc() {
    write_project
    printf 'CC = gcc\ntool: tool.o libx.a\nlibx.a: lib.o\n\tar rc $@ $^\n' >Makefile
    PATH=$SHIMS:$PATH make
    assert_project_built ./tool
}

builds_with_cmake() {
    write_project
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.13)
project(x C)
include(CheckFunctionExists)
check_function_exists(strlcpy_missing HAVE_IT)
add_library(x SHARED lib.c)
add_executable(tool tool.c)
target_link_libraries(tool x)
END
    CC=vivo-cc cmake -B out . && cmake --build out
    assert_project_built out/tool
}

builds_with_meson() {
    write_project
    cat >meson.build <<'END'
project('x', 'c', default_options: ['b_lto=true', 'werror=true'])
x = both_libraries('x', 'lib.c')
executable('tool', 'tool.c', link_with: x.get_static_lib())
END
    CC=vivo-cc meson setup out && meson compile -C out
    assert_project_built out/tool
    assert_out 'module out/libx.a archive instrumented lib.c'
}

builds_with_libtool() {
    write_project
    printf '%s\n' 'AC_INIT([x], [1])' 'AM_INIT_AUTOMAKE([foreign])' AC_PROG_CC LT_INIT \
        'AC_CONFIG_FILES([Makefile])' AC_OUTPUT >configure.ac
    printf '%s\n' 'lib_LTLIBRARIES = libx.la' 'libx_la_SOURCES = lib.c' 'libx_la_LDFLAGS = -no-undefined' \
        'bin_PROGRAMS = tool' 'tool_LDADD = libx.la' >Makefile.am
    autoreconf -i && ./configure CC=vivo-cc && make
    assert_project_built ./tool
    assert_out 'module .libs/libx.so.0.0.0 shared instrumented lib.c'
}

check answers_questions_as_clang_does
check prints_and_leaves_nothing_extra
check optimises_all_but_tests
check links_an_inline_function_that_has_no_external_definition
check inlines_by_force_only_what_is_small
check keeps_the_read_of_a_table_that_the_optimiser_would_fold
check reports_a_fault_once
check writes_the_dependencies_that_clang_would
check reads_standard_input_and_response_files
check tells_equal_names_apart_and_copies_not
check links_shared_libraries_that_demand_all_symbols
check programs_find_the_libraries_of_their_tree
check links_with -static
check links_with -no-pie -fno-pie -fuse-ld=gold
check programs_behave_as_usual_outside_vivo
check a_program_may_have_its_own_allocator
check says_what_is_not_instrumented
check forgets_what_an_earlier_build_left
check refuses_to_link_without_the_runtime
check keeps_bitcode_and_link_commands
check builds_with_make_that_insists_on_gcc
check builds_with_cmake
check builds_with_meson
check builds_with_libtool
