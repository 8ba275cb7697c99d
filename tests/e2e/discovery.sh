#!/bin/sh
# What the first build finds out by trying: a build that works, the test suite, and other hosts.
# shellcheck disable=SC2016 # make and the build's shell expand these
. "$(dirname "$0")/../support/e2e.sh"

has_line() {
    assert grep -qxF -- "$1" vivo.conf
}

has_no_key() {
    refute grep "^$1 =" vivo.conf
}

examine_machine() {
    run vivo doctor --json
    json '.[] | select(.name == "confinement") | .verdict' >confinement
    assert test -s confinement
}

use_project() {
    grep -qx ok "$SHARED/confinement" || skip 'this kernel cannot confine commands'
    use_fixture discovery
    mkdir samples
    printf 'TL\002++' >samples/plus.tl
    printf 'TL\002+-' >samples/sign.tl
    echo 'Adds up records.' >README
}

# write_makefile [FLAG]...: it builds the tool.
write_makefile() {
    printf 'tool: tool.c tally.o\n\t$(CC) %s $^ -o $@\n' "$*" >Makefile
}

discover() {
    expect 0 vivo init
    expect 0 vivo build
    has_no_key discover
}

# finds_the_command_line ARGUMENTS COMMAND
finds_the_command_line() {
    use_project
    write_makefile "-DARGUMENTS=$1"
    discover
    has_line "run = $2"
    has_line 'input = samples/sign.tl'
    has_line 'guessed = yes'
    refute grep README vivo.conf
}

gives_no_file_to_a_program_that_reads_none() {
    use_project
    write_makefile
    cat >tool.c <<'END'
#include <stdio.h>
#include "tally.h"
int main(int argc, char **argv)
{
    if (argc > 1)
        printf("hello, %s\n", argv[1]);
    return tally_sum((const unsigned char *)"TL\1+", 4) != 1;
}
END
    discover
    has_line 'run = ./tool'
    has_no_key input
}

# finds_the_mode_in_the_usage_of_a_program_under_a_macro MODE CHOICES
finds_the_mode_in_the_usage_of_a_program_under_a_macro() {
    use_project
    mv tool.c tool.h
    cat >modes.c <<'END'
#include <string.h>
#define main tool_main
#include "tool.h"
#undef main
#if defined(WITH_MAIN)
int main(int argc, char **argv)
{
    if (argc < 2 || strcmp(argv[1], "MODE") != 0)
        return puts("usage: modes [--help] CHOICES FILE");
    return tool_main(argc - 1, argv + 1);
}
#endif
END
    sed -i "s/MODE/$1/; s/CHOICES/$2/" modes.c
    discover
    has_line "run = .vivo-hosts/modes $1 samples/sign.tl"
    has_line 'source = modes.c'
}

finds_the_tests_under_another_target_and_drops_those_that_run_nothing() {
    use_project
    write_makefile
    printf 'check:\n\tfalse\nvaltest selftest: tool\n\t./tool samples/sign.tl\n' >>Makefile
    discover
    assert_err '`make check` is not used as the test suite'
    has_line 'tests = make selftest'
    has_no_key run
}

runs_tests_that_ask_for_valgrind() {
    use_project
    write_makefile
    printf 'check: tool\n\tvalgrind -q --leak-check=full ./tool samples/sign.tl\n' >>Makefile
    discover
    has_line 'tests = make check'
}

keeps_the_symbols_of_a_program_that_the_build_strips() {
    use_project
    write_makefile
    printf '\tstrip -R .comment tool\n\tstrip -s tool -o copy\n' >>Makefile
    discover
    assert cmp .vivo/work/main/tree/tool .vivo/work/main/tree/copy
    expect 0 nm .vivo/work/main/tree/tool
    assert_out ' T main'
}

runs_an_example_from_the_folder_of_its_program() {
    use_project
    cat >tool.c <<'END'
#include <stdio.h>
#include "tally.h"
int main(void)
{
    unsigned char data[64];
    FILE *file = fopen("../samples/sign.tl", "rb");
    return !file || tally_sum(data, fread(data, 1, sizeof data, file)) < 0;
}
END
    discover
    has_line 'run = cd .vivo-hosts && ../.vivo-hosts/tool'
}

gives_a_decoder_what_its_program_has_encoded() {
    use_project
    rm -r samples
    write_makefile
    echo 'Some text.' >notes.txt
    cat >tool.c <<'END'
#include <stdio.h>
#include <string.h>
#include "tally.h"
int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "-d") != 0)
        return puts("usage: tool [-d]\n  -d  decode") < 0;
    unsigned char data[512];
    size_t size = fread(data, 1, 100, stdin);
    if (argc > 1)
        return tally_sum(data, size) < 0;
    return printf("TL%c%.*s", (int)size, (int)size, data) < 0;
}
END
    discover
    assert grep -qx 'run = ./tool < .* | ./tool -d' vivo.conf
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 200000 --stop-on-finding
    expect 0 vivo findings
    assert_out tally_sum
}

compiles_an_example_whose_header_is_named_for_cxx() {
    use_project
    mkdir src wrap examples
    mv tally.c tally.h src
    printf 'extern "C" {\n#include "tally.h"\n}\n' >wrap/tally.hpp
    sed 's/tally\.h/tally.hpp/' tool.c >examples/tool.cpp
    rm tool.c
    printf 'libtally.a: src/tally.o\n\tar rcs $@ $^\n' >Makefile
    discover
    has_line 'source = examples/tool.cpp'
}

keeps_a_test_command_that_the_user_has_edited() {
    use_project
    write_makefile
    printf 'check: tool\n\t./tool samples/sign.tl\n' >>Makefile
    expect 0 vivo init
    sed -i 's|^tests = .*|tests = ./tool samples/plus.tl|' vivo.conf
    expect 0 vivo build
    has_line 'tests = ./tool samples/plus.tl'
    has_no_key tests_guessed
}

optimises_a_build_that_names_no_level() {
    use_project
    write_makefile -Werror -Wmissing-prototypes
    printf '#ifndef __OPTIMIZE__\n#error slow\n#endif\nvoid warned_of(void) {}\n' >>tool.c
    discover
    has_line 'build = make'
}

turns_on_the_tests_of_a_build_in_a_subfolder() {
    use_project
    mkdir cmake
    cat >cmake/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.17)
project(tally C)
option(TALLY_WITH_TESTS "Build the (few) tests" OFF)
option(TALLY_DOCS "Build the manual" ON)
if(TALLY_DOCS)
  find_program(TYPESETTER no-such-typesetter REQUIRED)
endif()
if(TALLY_WITH_TESTS)
  add_executable(tool ../tool.c ../tally.c)
  enable_testing()
  add_test(NAME sum COMMAND tool ${CMAKE_SOURCE_DIR}/../samples/sign.tl)
endif()
END
    export CMAKE_GENERATOR='Ninja Multi-Config'
    discover
    refute grep 'trying another build' "$ERR"
    has_line 'tests = ctest --test-dir _build'
}

names_the_option_that_an_empty_build_lacks() {
    echo 'option(TALLY_BUILD_TESTS "Build the tests" OFF)' >CMakeLists.txt
    expect 0 vivo init --build true
    expect 3 vivo build
    assert_err 'the build made no program and no library'
    assert_err '-DTALLY_BUILD_TESTS=ON'
}

tries_the_projects_other_build() {
    use_project
    write_makefile
    printf '#!/bin/sh\necho no typesetter >&2\nexit 1\n' >configure
    discover
    has_line 'build = make'
    assert grep -q 'no typesetter' .vivo/logs/build-1.log
}

gives_a_repository_to_a_build_that_asks_git_for_its_version() {
    use_project
    printf 'tool: tool.c tally.o version\n\t$(CC) tool.c tally.o -o $@\nversion:\n\tgit describe >$@\n' >Makefile
    discover
    assert grep -q '^build = .*git init.* && make$' vivo.conf
    has_line 'run = ./tool samples/sign.tl'
    refute test -e .git
}

gives_a_repository_to_a_script_that_prints_no_version_without_one() {
    use_project
    printf 'AC_INIT(tally, m4_esyscmd_s([git describe 2>/dev/null]))\nAM_INIT_AUTOMAKE(foreign)\n' >configure.ac
    printf 'AC_PROG_CC\nAC_CONFIG_FILES(Makefile)\nAC_OUTPUT\n' >>configure.ac
    printf 'bin_PROGRAMS = tool\ntool_SOURCES = tool.c tally.c\n' >Makefile.am
    discover
    assert grep -q '^build = .*git init.*autoreconf' vivo.conf
}

compiles_sources_that_include_their_headers_by_folder() {
    mkdir tally
    echo 'int tally_first(const char *text);' >tally/tally.h
    printf '#include <tally/tally.h>\nint tally_first(const char *text) { return *text; }\n' >tally/tally.c
    expect 0 vivo init
    expect 0 vivo functions --json
    assert_json 'map(.name) == ["tally_first"]'
}

tries_a_configure_script_that_cannot_be_made_only_once() {
    use_project
    write_makefile
    printf 'AC_INIT(tally, 1)\nAC_MISSING_MACRO\nAC_OUTPUT\n' >configure.ac
    discover
    has_line 'build = make'
    assert_equal "$(grep -c 'autoreconf.* failed' "$ERR")" 1
}

gives_no_option_that_a_script_would_take_for_its_opposite() {
    use_project
    cat >configure.ac <<'END'
AC_INIT(tally, 1)
AM_INIT_AUTOMAKE(foreign)
AC_PROG_CC
AC_ARG_ENABLE(man, [AS_HELP_STRING([--enable-man], [typeset (slowly), too])], man=yes, man=no)
AC_ARG_ENABLE([doc], [  --disable-doc], [doc=no], [doc=yes])
AC_ARG_ENABLE([java], [  --enable-java], [java=$enableval], [java=yes])
test "$man$doc$java" = nonono || AC_MSG_ERROR(no typesetter)
AC_CONFIG_FILES(Makefile)
AC_OUTPUT
END
    printf 'bin_PROGRAMS = tool\ntool_SOURCES = tool.c tally.c\n' >Makefile.am
    discover
    assert grep -q '^build = .*configure --disable-doc --disable-java && make' vivo.conf
}

tries_the_defaults_although_only_the_projects_script_can_make_configure() {
    use_project
    cat >configure.ac <<'END'
AC_INIT(tally, 1)
AM_INIT_AUTOMAKE(foreign)
AC_PROG_CC
AC_ARG_ENABLE(examples)
test "$enable_examples" != yes || AC_MSG_ERROR(no toolkit)
AC_CONFIG_FILES(Makefile)
AC_OUTPUT
END
    printf 'include made.am\nbin_PROGRAMS = tool\ntool_SOURCES = tool.c tally.c\n' >Makefile.am
    echo 'touch made.am && autoreconf -fi' >autogen.sh
    discover
    assert grep -q '^build = .*autogen.*configure && make' vivo.conf
}

does_not_go_on_past_errors_in_a_build_that_cannot_be_configured() {
    use_project
    rm tool.c
    printf 'libtally.a: tally.o\n\tar rcs $@ $^\n' >Makefile
    printf 'project(tally C)\nmessage(FATAL_ERROR "no typesetter")\n' >CMakeLists.txt
    discover
    has_line 'build = make'
    assert grep -q 'no typesetter' .vivo/logs/build-1.log
    refute grep -q 'cmake.* -k' "$ERR"
}

builds_c_that_only_older_compilers_took() {
    use_project
    write_makefile
    printf 'int shared;\ninline int old_style(void) { return shared; }\n' >>tally.c
    printf 'int shared;\nint old_style(void);\nint use_it(void) { return old_style(); }\n' >>tool.c
    discover
    assert grep -q '^cflags = .*-fcommon.*-fgnu89-inline' vivo.conf
    has_line 'build = make'
}

a_ban_before_the_first_build_tries_the_guesses_too() {
    use_project
    write_makefile
    printf 'int shared;\n' | tee -a tally.c >>tool.c
    expect 0 vivo init
    expect 0 vivo ban tally_sum
    assert grep -q '^cflags = .*-fcommon' vivo.conf
}

makes_the_folder_that_aclocal_misses() {
    use_project
    rm -f Makefile
    printf 'AC_INIT(tally, 1)\nAM_INIT_AUTOMAKE([-Wall -Werror foreign])\nAC_PROG_CC\nAC_CONFIG_FILES(Makefile)\nAC_OUTPUT\n' >configure.ac
    printf 'ACLOCAL_AMFLAGS = -I m4 -Werror\nbin_PROGRAMS = tool\ntool_SOURCES = tool.c tally.c\n' >Makefile.am
    discover
    assert grep -q '^build = mkdir -p m4 && .*autoreconf' vivo.conf
}

makes_that_folder_for_a_script_too() {
    use_project
    rm -f Makefile
    printf 'AC_INIT(tally, 1)\nAM_INIT_AUTOMAKE(foreign)\nAC_PROG_CC\nAC_CONFIG_FILES(Makefile)\nAC_OUTPUT\n' >configure.ac
    printf 'bin_PROGRAMS = tool\ntool_SOURCES = tool.c tally.c\n' >Makefile.am
    echo 'aclocal -I . -I m4 && automake -a && autoconf' >autogen.sh
    discover
    assert grep -q '^build = mkdir -p m4 && .*autogen' vivo.conf
}

goes_on_past_a_program_that_does_not_build() {
    use_project
    printf '#include <no-such-toolkit.h>\nint main(void) {}\n' >viewer.c
    printf 'all: viewer tool\ntool: tally.o\n' >Makefile
    printf '#include "made.h"\n' >>tally.c
    printf 'tally.o: made.h\nmade.h:\n\ttouch $@\n' >>Makefile
    discover
    assert_err 'a part of the project does not build'
    has_line 'run = ./tool samples/sign.tl'
}

goes_on_past_errors_before_it_does_without_the_projects_flags() {
    use_project
    printf '#include <no-such-toolkit.h>\nint main(void) {}\n' >viewer.c
    printf 'all: viewer tool\ntool: tally.o\n' >Makefile
    discover
    assert_equal "$(sed -n 's/^trying another build: //p' "$ERR")" '{ make -k || true; }'
    has_line 'run = ./tool samples/sign.tl'
}

keeps_a_library_that_links_although_its_build_fails_and_no_host_runs() {
    use_project
    rm -r samples README
    printf '#include <no-such-toolkit.h>\nint main(void) {}\n' >viewer.c
    printf '#include "tally.h"\nint main(int argc, char **argv) { return argc == 9 && tally_sum(0, 0); }\n' >tool.c
    printf 'all: viewer tool\ntool: tally.o\n' >Makefile
    discover
    assert_err '`make` failed'
    assert_err 'a campaign will synthesise drivers'
}

keeps_the_sources_that_link_if_a_binding_does_not_build() {
    use_project
    rm tool.c
    echo '#include <no-such-language.h>' >binding.c
    printf 'tally.so: tally.c binding.c\n\t$(CC) -shared $^ -o $@\n' >Makefile
    discover
    assert_err 'a part of the project does not build'
    assert_err 'a campaign will synthesise drivers'
}

names_the_missing_tool_if_nothing_whole_is_built() {
    use_project
    echo 'int main(void) { return 0; }' >tool.c
    echo 'int generated(void); int tally_more(void) { return generated(); }' >>tally.c
    printf 'libtally.a:\n\tno-such-generator\n' >Makefile
    expect 0 vivo init
    expect 3 vivo build
    assert_err 'no-such-generator'
}

names_the_missing_tool_if_only_a_small_part_compiles() {
    use_project
    rm tool.c
    echo '#include "made.h"' >>tally.c
    echo 'int first(const char *text) { return *text; }' >first.c
    printf 'libtally.a:\n\tno-such-generator\n' >Makefile
    expect 0 vivo init
    expect 3 vivo build
    assert_err 'no-such-generator'
}

names_a_submodule_that_is_not_checked_out() {
    mkdir -p full 'third party/list'
    touch full/README
    printf '[submodule "a"]\r\n\tpath = full\r\n[submodule "b"]\r\n\tpath = third party/list \r\n' >.gitmodules
    expect 0 vivo init --build 'cat third*/list/names.dat'
    expect 3 vivo build
    assert_err 'the submodule third party/list is empty'
}

builds_without_the_tests_that_the_default_target_runs() {
    use_project
    printf 'default: test\nall: tool\ntool: tally.o\ntest: tool\n\t./tool samples/sign.tl\n' >Makefile
    discover
    has_line 'build = make all'
    has_line 'tests = make test'
}

keeps_the_sources_that_compile_if_there_is_no_build_file() {
    use_project
    rm tool.c
    echo '#include <no-such-toolkit.h>' >sound.c
    discover
    assert_err 'a part of the project does not build'
    assert_err 'a campaign will synthesise drivers'
}

runs_a_written_makefile_in_parallel_only_for_much_code() {
    use_project
    write_makefile
    expect 0 vivo init
    has_line 'build = make'
    rm vivo.conf
    seq -f '/* %g */' 20000 >>tally.c
    expect 0 vivo init
    has_line 'build = { make -j"$(nproc)" || true; } && make'
}

finds_headers_that_are_named_from_the_source_folder() {
    use_project
    mkdir -p src/tally
    mv tally.[ch] src/tally
    sed -i 's,"tally.h","tally/tally.h",' src/tally/tally.c tool.c
    discover
    has_line 'run = .vivo-hosts/tool samples/sign.tl'
}

builds_once_if_no_source_has_a_main() {
    use_project
    rm tool.c
    printf 'project(tally C)\nadd_library(tally tally.c)\n' >CMakeLists.txt
    echo 'all: tally.o' >Makefile
    discover
    refute grep -q 'trying another build' "$ERR"
}

runs_a_configure_script_with_a_suffix() {
    use_project
    write_makefile
    mv Makefile Makefile.in
    echo 'cp Makefile.in Makefile' >configure.sh
    discover
    assert grep -q '^build = .*configure.sh && make' vivo.conf
    has_line 'run = ./tool samples/sign.tl'
}

reports_the_first_failure_if_no_build_works() {
    use_project
    write_makefile
    echo 'not C' >>tally.c
    expect 0 vivo init
    cp vivo.conf before
    expect 3 vivo build
    assert_err 'the build failed: `make`'
    assert_err 'tally.c:'
    assert cmp vivo.conf before
}

supplies_a_header_that_an_unknown_build_system_would_write() {
    use_project
    sed -i '1i #include "tally_config.h"' tally.c tool.c
    discover
    has_line 'run = .vivo-hosts/tool samples/sign.tl'
}

compiles_a_project_that_has_no_build_file() {
    use_project
    mkdir examples
    mv tool.c "examples/it's.c"
    discover
    has_line "source = examples/it's.c"
    has_line 'run = .vivo-hosts/it_s samples/sign.tl'
    # The program is compiled again with the library.
    echo '/* changed */' >>tally.c
    expect 0 vivo build --json
    assert_json '.reached == 2'
}

builds_without_the_tests_if_they_need_what_is_missing() {
    use_project
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.17)
project(tally C)
option(TALLY_BUILD_TESTS "Build the tests" ON)
file(WRITE ${CMAKE_BINARY_DIR}/made.h "")
include_directories(${CMAKE_BINARY_DIR})
add_library(tally tally.c)
if(TALLY_BUILD_TESTS)
  find_package(NoSuchFramework REQUIRED)
  add_executable(tool tool.c)
endif()
END
    printf '#include "made.h"\n' | tee -a tally.c >>tool.c
    discover
    assert grep -q '^build = .*-DTALLY_BUILD_TESTS=OFF' vivo.conf
    has_line 'run = .vivo-hosts/tool samples/sign.tl'
}

takes_headers_for_the_library_and_not_a_program_below_them() {
    use_project
    mkdir viewer
    echo '#include <no-such-toolkit.h>' >viewer/window.c
    { echo '#ifdef TALLY_IMPLEMENTATION' && grep -v include tally.c && echo '#endif'; } >>tally.h
    printf '#include "tally.h"\n#ifdef TALLY_MORE_IMPLEMENT\nint tally_more;\n#endif\n' >tally_more.h
    rm tally.c
    discover
    assert grep -q '^build = .* in tally_more.h; do' vivo.conf
    has_line 'run = .vivo-hosts/tool samples/sign.tl'
}

finds_the_bug_on_which_a_test_crashes_by_itself() {
    cat >pairs.c <<'END'
#include <stdlib.h>
int pairs_make(char *text, size_t size)
{
    int *seen = calloc(4, sizeof *seen);
    int depth = 0;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '(' && depth < 3)
            depth++;
        else if (text[i] == ')')
            seen[--depth]++;
    }
    free(seen);
    return depth;
}
END
    cat >pairs_test.c <<'END'
#include <string.h>
int pairs_make(char *text, size_t size);
static int make(char *text) { return pairs_make(text, strlen(text)); }
int main(void) { return make("") + make("(a)") + make("(a)(bc)") + make("a)"); }
END
    echo 'pairs_test: pairs.o' >Makefile
    discover
    assert_err '`./pairs_test` crashes by itself'
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 20000 --stop-on-finding
    expect 0 vivo findings --json
    assert_json 'map([.function, .category]) == [["pairs_make", "bug"]]'
}

finds_a_crash_of_a_test_that_no_argument_leads_to() {
    use_project
    write_makefile
    cat >>tally.c <<'END'
#include <stdlib.h>
int *tally_totals(void) { return calloc(2, sizeof(int)); }
int tally_third_total(const int *totals) { return totals[2]; }
END
    cat >totals_test.c <<'END'
int *tally_totals(void);
int tally_third_total(const int *totals);
int main(void) { return tally_third_total(tally_totals()); }
END
    printf 'totals_test: tally.o\ncheck: totals_test\n\t./totals_test 2>totals.log\n' >>Makefile
    expect 0 vivo init
    expect 0 vivo ban tally_third_total
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 2000
    expect 0 vivo findings --json
    assert_json 'map(select(.function == "tally_third_total") | [.point, .state, .category]) ==
        [["totals_test.c:main", "open", "bug"]]'
    id=$(jq -r '.[] | select(.function == "tally_third_total") | .id' "$OUT")
    expect 0 vivo show "$id"
    assert_out 'crashes by itself, with nothing fuzzed'
    expect 0 vivo export "$id" "$SCRATCH/self-crash" --json
    assert_json '.form == "host" and (.files | sort) == ["report.md", "run.sh"]'
    expect 1 vivo replay "$id"
    sed -i 's/calloc(2,/calloc(3,/' tally.c
    expect 0 vivo replay "$id"
}

finds_the_bug_that_every_file_shows() {
    use_project
    write_makefile
    sed -i '0,/^{$/s//{ *(volatile int *)0 = 0;/' tally.c
    expect 0 vivo init
    expect 2 vivo fuzz --jobs 1 --seed 1 --execs 1000
    assert_err 'fails on every seed'
    expect 0 vivo findings --json
    assert_json 'map([.file, .kind]) == [["tally.c", "SEGV"]]'
}

keeps_a_file_that_crashes_a_program_as_a_seed() {
    use_project
    write_makefile
    sed -i 's/data\[512\]/data[16]/' tool.c
    printf 'TL\040++' >samples/long.tl
    discover
    has_line 'input = samples/long.tl'
    refute grep '^run = .*long.tl' vivo.conf
}

puts_together_the_options_that_run_more_of_the_library() {
    use_project
    for name in signs marks short long; do
        cat >>tally.c <<END
int tally_$name(const unsigned char *data, size_t size)
{
    int count = 0;
    for (size_t i = 0; i < size; i++)
        count += data[i] == '+' ? puts("$name") : data[i] == '-' ? putchar('-') : 0;
    return count;
}
END
        echo "int tally_$name(const unsigned char *, size_t);" >>tally.h
    done
    echo '#include <stdio.h>' >>tally.h
    cat >tool.c <<'END'
#include <string.h>
#include "tally.h"
int main(int argc, char **argv)
{
    FILE *file = argc > 1 ? fopen(argv[argc - 1], "rb") : NULL;
    if (!file)
        return puts("usage: tool [-sq] FILE\n  --marks  count marks\n  --short\n  --long\n  --out <FILE>");
    unsigned char data[512];
    size_t size = fread(data, 1, sizeof data, file);
    int (*print)(const unsigned char *, size_t) = NULL;
    for (int i = 1; i < argc - 1; i++) {
        if (strcmp(argv[i], "-s") == 0)
            tally_signs(data, size);
        else if (strcmp(argv[i], "--marks") == 0)
            tally_marks(data, size);
        else if (strcmp(argv[i], "--short") == 0)
            print = tally_short;
        else if (strcmp(argv[i], "--long") == 0)
            print = tally_long;
        else if (strcmp(argv[i], "-q") != 0)
            return 2;
    }
    return tally_sum(data, size) < 0 || (print && print(data, size) < 0);
}
END
    write_makefile
    discover
    has_line 'run = ./tool samples/sign.tl'
    has_line 'run = ./tool -s --marks --short samples/sign.tl'
    has_line 'run = ./tool --long samples/sign.tl'
}

a_guessed_host_that_fails_later_blocks_nothing() {
    use_project
    write_makefile
    discover
    expect 0 vivo init --host './tool samples/plus.tl'
    rm samples/sign.tl
    expect 0 vivo build
    assert_err 'host "tool" failed'
}

harnesses_become_points_with_their_corpora_and_dictionaries() {
    use_project
    rm tool.c
    printf 'libtally.a: tally.o\n\tar rcs $@ $^\n' >Makefile
    mkdir -p fuzz/sum_corpus
    mv samples/plus.tl fuzz/sum_corpus
    echo '"TL"' >fuzz/sum.dict
    printf 'begin 644 x\n#5$Q5\n`\nend\n' >fuzz/sum_corpus/encoded.uu
    printf 'TL zipped' >samples/zipped
    zip -qr fuzz/other_fuzzer_seed_corpus.zip samples
    rm samples/zipped
    for name in sum other; do
        cat >"fuzz/${name}_fuzzer.c" <<'END'
#include "tally.h"
void prepare(void);
int LLVMFuzzerTestOneInput(const unsigned char *bytes, size_t count)
{
    prepare();
    tally_sum(bytes, count);
    return 0;
}
END
    done
    echo 'void prepare(void) {}' >fuzz/common.c
    expect 0 vivo init
    run vivo fuzz --execs 1
    has_line '[point "sum_fuzzer.c:LLVMFuzzerTestOneInput"]'
    has_line '[point "other_fuzzer.c:LLVMFuzzerTestOneInput"]'
    assert_equal "$(grep -cx 'source = fuzz/common.c' vivo.conf)" 2
    has_line 'seeds = fuzz/sum_corpus'
    has_line 'dictionary = fuzz/sum.dict'
    has_line 'seeds = fuzz/other_fuzzer_seed_corpus.zip'
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 200000
    for name in sum other; do
        expect 0 vivo seeds "${name}_fuzzer.c:LLVMFuzzerTestOneInput" --all --out ".vivo/$name"
    done
    assert grep -rqx TLU .vivo/sum
    assert grep -rqx 'TL zipped' .vivo/other
    expect 0 vivo findings
    assert_out tally_sum
}

a_harness_without_a_corpus_gets_the_folder_of_its_samples() {
    use_project
    cat >tool.c <<'END'
#include "tally.h"
int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size)
{
    tally_sum(data, size);
    return 0;
}
END
    discover
    assert_equal "$(grep '^input' vivo.conf)" 'input = samples'
}

# The project is in `project`, and its tool writes to `outside` and calls a listener of this test's.
use_careless_project() {
    "$(real_clang)" "$FIXTURES/confinement/listener.c" -o listener
    "$(real_clang)" "$FIXTURES/confinement/without.c" -o without
    background ./listener >heard
    wait_until test -s heard
    mkdir project
    cd project || exit
    use_project
    cp "$FIXTURES/confinement/careless.c" tool.c
    write_makefile "-DPORT=$(cat ../heard)" "'-DOUTSIDE=\"$(dirname "$PWD")/outside\"'"
}

assert_nothing_got_out() {
    assert test ! -e ../outside
    refute grep connected ../heard
}

guessed_programs_and_tests_are_confined() {
    use_careless_project
    printf 'check: tool\n\t./tool temporary\n' >>Makefile
    discover
    if unshare --user --map-root-user --mount true; then refute grep warning "$ERR"; fi
    has_line 'tests = make check'
    expect 0 vivo tag tally_sum
    fuzz_until_found 1 200000
    assert_nothing_got_out
    # The same command does get out once it is the user's.
    expect 0 vivo init --tests 'make check'
    expect 0 vivo build
    assert test -e ../outside
    wait_until grep -q connected ../heard
}

confinement_needs_no_namespaces() {
    use_careless_project
    expect 0 ../without namespaces vivo init
    expect 0 ../without namespaces vivo build
    assert grep -q '^run = ./tool' vivo.conf
    assert_nothing_got_out
}

asks_before_it_runs_a_guess_unconfined() {
    use_careless_project
    expect 0 ../without landlock vivo init
    expect 0 ../without landlock vivo build
    assert_err '`vivo init --unconfined`'
    has_no_key run
    assert_nothing_got_out
    expect 0 ../without landlock vivo init --unconfined
    expect 0 ../without landlock vivo build
    assert test -e ../outside
}

shared examine_machine
check finds_the_command_line 1 './tool samples/sign.tl'
check finds_the_command_line 0 './tool < samples/sign.tl'
check finds_the_command_line 2 './tool samples/sign.tl vivo-out.tl'
check gives_no_file_to_a_program_that_reads_none
check finds_the_mode_in_the_usage_of_a_program_under_a_macro decode 'info|decode'
check finds_the_mode_in_the_usage_of_a_program_under_a_macro -t '-x|-t'
check finds_the_tests_under_another_target_and_drops_those_that_run_nothing
check runs_tests_that_ask_for_valgrind
check runs_an_example_from_the_folder_of_its_program
check keeps_the_symbols_of_a_program_that_the_build_strips
check gives_a_decoder_what_its_program_has_encoded
check compiles_an_example_whose_header_is_named_for_cxx
check keeps_a_test_command_that_the_user_has_edited
check optimises_a_build_that_names_no_level
check turns_on_the_tests_of_a_build_in_a_subfolder
check names_the_option_that_an_empty_build_lacks
check tries_the_projects_other_build
check gives_a_repository_to_a_build_that_asks_git_for_its_version
check gives_a_repository_to_a_script_that_prints_no_version_without_one
check compiles_sources_that_include_their_headers_by_folder
check tries_a_configure_script_that_cannot_be_made_only_once
check gives_no_option_that_a_script_would_take_for_its_opposite
check tries_the_defaults_although_only_the_projects_script_can_make_configure
check does_not_go_on_past_errors_in_a_build_that_cannot_be_configured
check builds_c_that_only_older_compilers_took
check a_ban_before_the_first_build_tries_the_guesses_too
check makes_the_folder_that_aclocal_misses
check makes_that_folder_for_a_script_too
check goes_on_past_a_program_that_does_not_build
check goes_on_past_errors_before_it_does_without_the_projects_flags
check keeps_a_library_that_links_although_its_build_fails_and_no_host_runs
check keeps_the_sources_that_link_if_a_binding_does_not_build
check names_the_missing_tool_if_nothing_whole_is_built
check names_the_missing_tool_if_only_a_small_part_compiles
check names_a_submodule_that_is_not_checked_out
check builds_without_the_tests_that_the_default_target_runs
check keeps_the_sources_that_compile_if_there_is_no_build_file
check runs_a_written_makefile_in_parallel_only_for_much_code
check finds_headers_that_are_named_from_the_source_folder
check builds_once_if_no_source_has_a_main
check runs_a_configure_script_with_a_suffix
check reports_the_first_failure_if_no_build_works
check supplies_a_header_that_an_unknown_build_system_would_write
check compiles_a_project_that_has_no_build_file
check builds_without_the_tests_if_they_need_what_is_missing
check takes_headers_for_the_library_and_not_a_program_below_them
check finds_the_bug_on_which_a_test_crashes_by_itself
check finds_a_crash_of_a_test_that_no_argument_leads_to
check finds_the_bug_that_every_file_shows
check keeps_a_file_that_crashes_a_program_as_a_seed
check puts_together_the_options_that_run_more_of_the_library
check a_guessed_host_that_fails_later_blocks_nothing
check harnesses_become_points_with_their_corpora_and_dictionaries
check a_harness_without_a_corpus_gets_the_folder_of_its_samples
check guessed_programs_and_tests_are_confined
check confinement_needs_no_namespaces
check asks_before_it_runs_a_guess_unconfined
