#!/bin/sh
# A function is public only if users get its header. Each build system's own install step says which.
. "$(dirname "$0")/../support/e2e.sh"

# A library with one header for its users, one that has a test, and one for its program.
write_project() {
    echo 'int words_count(const char *text); int words_longest(const char *text);' >words.h
    echo 'int scan_word(const char *text); int scan_spaces(const char *text);' >scan.h
    echo 'int usage_parse(const char *form);' >usage.h
    cat >words.c <<'END'
#include "words.h"
#include "scan.h"
#include "usage.h"
int scan_word(const char *text) { int n = 0; while (text[n] && text[n] != ' ') n++; return n; }
int scan_spaces(const char *text) { int n = 0; while (text[n] == ' ') n++; return n; }
int words_count(const char *text)
{
    int count = 0;
    for (text += scan_spaces(text); *text; text += scan_spaces(text), count++)
        while (*text && *text != ' ')
            text++;
    return count;
}
int words_longest(const char *text)
{
    int most = 0;
    for (; *text; text++)
        most = scan_word(text) > most ? scan_word(text) : most;
    return most;
}
int usage_parse(const char *form) { int n = 0; while (form[n] != '%') n++; return n; }
END
    cat >host.c <<'END'
#include "scan.h"
#include "usage.h"
#include "words.h"
int main(int argc, char **argv)
{
    if (argc > 1)
        return usage_parse("host %s");
    return words_count("one two") != 2 || scan_word("three four") != 5;
}
END
}

write_makefile() {
    cat >Makefile <<'END'
HEADERS = words.h
host: host.c libwords.a
	$(CC) $(CFLAGS) -o $@ host.c libwords.a
libwords.a: words.c $(HEADERS) scan.h usage.h
	$(CC) $(CFLAGS) -c words.c
	$(AR) rc $@ words.o
install:
	install -D -t $(DESTDIR)/usr/include $(HEADERS)
END
}

# configure BUILD HOST
configure() {
    printf '[project]\nbuild = %s\n[host "h"]\nrun = %s\n' "$1" "$2" >vivo.conf
}

public_functions() {
    vivo functions --json | jq -r '.[] | select(.role == "public").name' | sort | paste -sd' ' -
}

# assert_public_as_installed_by COMMAND...
assert_public_as_installed_by() {
    public=$(public_functions)
    installed=$PWD/installed
    (cd .vivo/work/main/tree && DESTDIR=$installed "$@") >&2
    assert_equal "$public" "$(find "$installed" -name '*.h' -exec grep -oh '[a-z_]*(' {} + |
        tr -d '(' | sort | paste -sd' ' -)"
    assert_equal "$public" 'words_count words_longest'
}

agrees_with_a_makefile() {
    write_project
    write_makefile
    configure make ./host
    assert_public_as_installed_by make install
}

agrees_with_automake() {
    write_project
    printf '%s\n' 'AC_INIT(words, 1)' 'AM_INIT_AUTOMAKE(foreign no-dependencies)' AC_PROG_CC AC_PROG_RANLIB \
        'AC_CONFIG_FILES(Makefile)' AC_OUTPUT >configure.ac
    printf '%s\n' 'noinst_LIBRARIES = libwords.a' 'libwords_a_SOURCES = words.c scan.h' \
        'include_HEADERS = words.h' 'noinst_HEADERS = usage.h' 'noinst_PROGRAMS = host' \
        'host_LDADD = libwords.a' >Makefile.am
    configure 'autoreconf -i && ./configure && make' ./host
    assert_public_as_installed_by make install-data
}

agrees_with_cmake() {
    write_project
    printf '%s\n' 'cmake_minimum_required(VERSION 3.15)' 'project(words C)' \
        'add_library(words words.c scan.h)' 'add_executable(host host.c usage.h)' \
        'target_link_libraries(host words)' 'install(FILES words.h DESTINATION include)' >CMakeLists.txt
    configure 'cmake -S . -B _build && cmake --build _build' _build/host
    assert_public_as_installed_by cmake --install _build
}

agrees_with_meson() {
    write_project
    printf '%s\n' "project('words', 'c')" "words = static_library('words', 'words.c')" \
        "executable('host', 'host.c', link_with: words)" "install_headers('words.h')" >meson.build
    configure 'meson setup _build && ninja -C _build' _build/host
    assert_public_as_installed_by meson install -C _build --no-rebuild
}

takes_no_notice_of_rules_for_another_library() {
    write_project
    write_makefile
    sed -i 's/^HEADERS = .*/HEADERS = bundled.h/' Makefile
    touch bundled.h
    configure make ./host
    assert_equal "$(public_functions)" 'scan_spaces scan_word usage_parse words_count words_longest'
}

is_not_misled_by_a_test_that_includes_many_private_functions() {
    write_project
    write_makefile
    for number in $(seq 12); do
        echo "int scan_$number(void);" >>scan.h
        echo "int scan_$number(void) { return $number; }" >>words.c
    done
    configure make ./host
    assert_equal "$(public_functions)" 'words_count words_longest'
}

keeps_a_folder_of_headers_that_is_installed_whole() {
    write_project
    write_makefile
    mkdir include
    mv scan.h include
    cat >>Makefile <<'END'
	cp -r include $(DESTDIR)/usr
VPATH = include
CFLAGS += -Iinclude
END
    configure make ./host
    assert_equal "$(public_functions)" 'scan_spaces scan_word words_count words_longest'
}

tried() {
    vivo status --json | jq -r '[.points[], .candidates[] | .name] | unique | join(" ")'
}

has_tried_a_driver() {
    tried | grep -q fuzz_
}

fuzzes_an_uninstalled_function_only_where_a_host_calls_it() {
    write_project
    write_makefile
    configure make ./host
    background vivo fuzz --jobs 1 --seed 1
    PATIENCE=180 wait_until has_tried_a_driver
    kill -TERM "$PID"
    expect 0 wait "$PID"
    assert_equal "$(tried)" 'fuzz_words_longest scan_word words_count'
    expect 0 vivo map usage_parse
    assert_out 'add a host that calls usage_parse'
}

check agrees_with_a_makefile
check agrees_with_automake
check agrees_with_cmake
check agrees_with_meson
check takes_no_notice_of_rules_for_another_library
check is_not_misled_by_a_test_that_includes_many_private_functions
check keeps_a_folder_of_headers_that_is_installed_whole
check fuzzes_an_uninstalled_function_only_where_a_host_calls_it
