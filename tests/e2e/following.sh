#!/bin/sh
# Following the input, with no tag typed: input points, running on after the return, and streams.
. "$(dirname "$0")/../support/fuzzing.sh"

build() {
    use_fixture following
    configure_hosts './tool read samples/first.memo'
    expect 0 vivo build
}

with_host() {
    cd "$SHARED" || exit
    rm -f .vivo/store.db*
    configure_hosts "$1"
}

# finds_by_itself POINT KIND FUNCTION: the finding's id is then in $id.
finds_by_itself() {
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 2000000 --stop-on-finding
    expect 0 vivo findings --json
    assert_equal "$(json 'map("\(.point): \(.state) \(.kind) in \(.function)") | join("; ")')" \
        "$1: open $2 in $3"
    id=$(json '.[0].id')
}

# vivo has run the patched host, and seen the crash.
exports_a_patch() {
    expect 0 vivo export --json "$id" "$(mktemp -d)"
    assert_json '.files == ["report.md", "input", "repro.patch", "run.sh"]'
}

finds_nothing_by_itself() {
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 6000
    expect 0 vivo findings --json
    assert_json 'length == 0'
}

fuzzes_what_the_host_reads() {
    with_host "$1"
    finds_by_itself tool.c:main heap-buffer-overflow decode
    assert grep -qx 'fuzz = @input' vivo.conf
    assert_equal "$(cat samples/first.memo)" "$(cat "$FIXTURES/following/samples/first.memo")"
}

treats_an_input_point_as_any_other() {
    with_host './tool stdio samples/first.memo'
    finds_by_itself tool.c:main heap-buffer-overflow decode
    expect 1 vivo replay "$id"
    expect 0 vivo minimize "$id"
    expect 0 vivo show "$id"
    assert_out '@input: const unsigned char * = "M'
    assert_out 'likely a bug'
    expect 0 vivo tag tool.c:main --require 'count(@input) <= 10'
    expect 0 vivo findings --json
    # The campaign may have proven it before it stopped.
    assert_json 'map(.state) == map(if .proven then "open" else "excluded" end)'
    expect 0 vivo mark "$id" false-positive
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 3000
    expect 0 vivo findings --json
    assert_json 'length == 1'
}

never_replaces_a_file_that_the_host_writes() {
    with_host 'cp samples/notes.txt old.out && ./tool save samples/first.memo old.out'
    finds_nothing_by_itself
    show_status tool.c:main
    assert_json '.engine == "rewind" and .execs >= 2000'
}

fuzzes_a_loader_beside_a_slow_program() {
    with_host './tool slow samples/first.memo'
    background vivo fuzz --jobs 1 >"$OUT" 2>"$ERR"
    wait_until grep -q '^tagged memo_count_letters automatically: fuzz = path' "$ERR"
    expect 0 vivo stop
    wait_until has_ended "$PID"
}

# The kernel would put the file among other mappings, in one of which the read may well land.
sees_a_read_past_the_pages_of_a_mapped_file() {
    cat >index.c <<'END'
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
int index_first(const char *path)
{
    struct stat status;
    int fd = open(path, O_RDONLY);
    if (fd < 0 || fstat(fd, &status) != 0 || status.st_size < 2)
        return -1;
    unsigned char *bytes = mmap(0, status.st_size, PROTECTION, MAP_PRIVATE, fd, 0);
    return bytes[0] == 'F' ? bytes[8192] : 0;
}
END
    echo 'int index_first(const char *); int main(int n, char **words) { return index_first(words[1]); }' >host.c
    echo near >near.idx
    expect 0 vivo init --build "cc '-DPROTECTION=$1' -c index.c && cc host.c index.o -o host" --host './host near.idx'
    finds_by_itself index_first SEGV index_first
}

takes_similar_files_as_seeds() {
    with_host './tool save samples/first.memo new.out'
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 1
    assert_equal "$(sqlite3 .vivo/store.db "SELECT origin, count(*) FROM seeds
        WHERE origin != 'fuzzer' GROUP BY 1" | xargs)" 'host|1 tree|2'
}

refuses_an_input_point_that_reads_nothing() {
    with_host './pairs_test value'
    expect 0 vivo tag pair_parse --fuzz @input
    expect 2 vivo fuzz --jobs 1 --execs 100
    assert_err 'no host opens a file for reading'
    expect 2 vivo tag pair_parse --fuzz '@input, size'
    assert_err 'a point fuzzes either @input or parameters'
}

runs_on_while_the_host_uses_the_results() {
    with_host './pairs_test value'
    finds_by_itself pair_parse SEGV pair_value_size
    exports_a_patch
    expect 0 vivo show "$id"
    assert_out 'likely a bug'
}

# The optimiser copies so short a test, once for when it is armed and once for when not.
runs_on_in_a_tool_that_has_refused_its_own_input() {
    use_fixture following
    cat >tool.c <<'END'
#include "following.h"
#include <string.h>
int main(int argc, char **argv)
{
    Pair *pair = pair_parse(argv[argc - 1], strlen(argv[argc - 1]));
    return pair && pair_value_size(pair) > 9;
}
END
    configure_hosts "./tool '#none'"
    expect 0 vivo keep pair_parse
    finds pair_parse SEGV pair_value_size
}

finds_its_call_again_in_a_test_of_one_line() {
    cat >sum.h <<'END'
__attribute__((weak)) int sum(const char *text)
{
    return *text == '+' ? 1 + sum(text + 1) : 0;
}
END
    cat >main.c <<'END'
#include "sum.h"
static void test(int *result) { *result = sum("++"); }
void (*volatile run)(int *) = test;
int main(void) { int result; run(&result); return result != 2; }
END
    expect 0 vivo init --build 'cc -O2 main.c -o host' --host ./host
    expect 0 vivo tag sum --until last-use
    expect 0 vivo fuzz --jobs 1 --execs 100
    refute grep -q 'did not repeat' "$ERR"
}

stops_before_the_tests_that_follow() {
    with_host './pairs_test notes'
    finds_nothing_by_itself
    expect 0 vivo tag pair_parse --until exit
    finds pair_parse SEGV pair_value_size
}

takes_the_failures_of_a_test_for_ordinary_ends() {
    with_host './pairs_test expects'
    finds_nothing_by_itself
    expect 0 vivo tag pair_parse --until exit
    fuzz_until_found 3 200000
}

takes_an_error_that_is_thrown_and_not_caught_for_an_ordinary_end() {
    cat >number.cc <<'END'
#include <string>
struct SyntaxError {};
int number_parse(const char *text)
{
    if (text[0] == '!' || text[0] == '?')
        throw SyntaxError();
    return text[0] == '-' && text[1] == '-' ? std::string(text).at(9) : 0;
}
END
    echo 'int number_parse(const char *); int main() { return number_parse("1"); }' >tool.cc
    printf 'tool: tool.cc number.o\n\t%s tool.cc number.o -o tool\n' "\$(CXX)" >Makefile
    configure_hosts ./tool
    expect 0 vivo tag number_parse
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 30000
    expect 0 vivo findings --json
    assert_json 'length == 1'
    expect 0 vivo show "$(json '.[0].id')"
    assert_out out_of_range
}

takes_a_program_with_test_in_its_name_for_a_test() {
    with_host './testmemo samples/first.memo'
    expect 0 vivo tag testmemo.c:main
    finds_nothing_by_itself
}

says_what_a_point_that_ends_at_the_return_leaves_out() {
    with_host './pairs_test value'
    advice='hosts go on to pass its results to pair_value_size'
    expect 0 vivo tag pair_parse
    assert_err "$advice"
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 500
    assert_err "$advice"
    expect 0 vivo tag pair_parse --until last-use
    refute grep -q "$advice" "$ERR"
    finds pair_parse SEGV pair_value_size
}

adds_calls_to_a_stream() {
    with_host ./feed_test
    finds_by_itself feed_bytes heap-buffer-overflow hold
    assert grep -q 'stream(bytes)' vivo.conf
    expect 1 vivo replay "$id"
    expect 0 vivo minimize "$id"
    expect 0 vivo show "$id"
    assert_out '* = "\\" then "\\" then "\\" then ""'
    exports_a_patch
}

shared build
for way in read stdio mmap callback context twice; do
    check fuzzes_what_the_host_reads "./tool $way samples/first.memo"
done
check fuzzes_what_the_host_reads './tool update samples/first.memo'
check fuzzes_what_the_host_reads './tool stdin <samples/first.memo'
check fuzzes_what_the_host_reads 'cat samples/first.memo | ./tool stdin'
check treats_an_input_point_as_any_other
check never_replaces_a_file_that_the_host_writes
check fuzzes_a_loader_beside_a_slow_program
check sees_a_read_past_the_pages_of_a_mapped_file PROT_READ
check sees_a_read_past_the_pages_of_a_mapped_file 'PROT_READ|PROT_WRITE'
check takes_similar_files_as_seeds
check refuses_an_input_point_that_reads_nothing
check runs_on_while_the_host_uses_the_results
check runs_on_in_a_tool_that_has_refused_its_own_input
check finds_its_call_again_in_a_test_of_one_line
check stops_before_the_tests_that_follow
check takes_the_failures_of_a_test_for_ordinary_ends
check takes_an_error_that_is_thrown_and_not_caught_for_an_ordinary_end
check takes_a_program_with_test_in_its_name_for_a_test
check says_what_a_point_that_ends_at_the_return_leaves_out
check adds_calls_to_a_stream
