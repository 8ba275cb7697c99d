#!/bin/sh
# Fuzzing inside awkward hosts. Many cases are faults of AFLLive, the paper's tool.
. "$(dirname "$0")/../support/fuzzing.sh"

build() {
    use_fixture hosts
    echo header >input
    configure_hosts ./tool
    expect 0 vivo build
}

# The cases share one build, and each starts with no findings.
with_hosts() {
    cd "$SHARED" || exit
    rm -f .vivo/store.db*
    configure_hosts "$@"
}

a_read_past_the_end_is_found_and_replays() {
    with_hosts ./tool
    add_point peek_past_end
    finds peek_past_end heap-buffer-overflow peek_past_end
    assert_json '.[0] | .kind == "heap-buffer-overflow" and .args.size == (.args.data | length)'
    expect 1 vivo replay "$(json '.[0].id')"
}

the_empty_input_is_tried() {
    with_hosts ./tool
    add_point first_byte
    finds first_byte heap-buffer-overflow first_byte
    assert_json '.[0] | .kind == "heap-buffer-overflow" and .args.size == 0'
}

a_later_call_is_fuzzed_too() {
    with_hosts ./tool
    add_point store_in_table
    finds store_in_table heap-buffer-overflow store_in_table
}

file_offsets_do_not_leak() {
    with_hosts './tool file input'
    add_point check_header
    finds_nothing check_header
    assert_json '.engine == "rewind"'
    expect 0 vivo fuzz --engine fork --execs 300 --jobs 2
    show_status check_header
    assert_json '.engine == "fork" and (.engine_reason | contains("--engine fork"))'
    assert test -f input
}

a_log_outside_gets_only_the_hosts_own_lines() {
    log=$PWD/log
    with_hosts "./tool log '$log'"
    add_point log_message 'fuzz = text' 'require = string(text)'
    finds_nothing log_message
    assert_equal "$(sort -u "$log")" started
    assert test "$(wc -l <"$log")" -le 4
}

a_host_with_threads_is_started_anew() {
    with_hosts './tool worker'
    add_point ask_worker
    finds ask_worker heap-buffer-overflow work
    assert_json 'length == 1 and .[0].kind == "heap-buffer-overflow" and .[0].function == "work"'
    show_status ask_worker
    assert_json '.engine == "spawn" and (.engine_reason | contains("threads"))'
}

a_test_without_threads_is_preferred() {
    cat >count.c <<'END'
#include <pthread.h>
#include <unistd.h>
static void *idle(void *unused) { pause(); return unused; }
void start_pool(void) { pthread_t thread; pthread_create(&thread, 0, idle, 0); }
int count(const char *text) { int n = 0; while (*text) n += *text++ == ' '; return n; }
END
    cat >test.c <<'END'
void start_pool(void);
int count(const char *text);
int main(int argc, char **argv) { if (argc > 2) start_pool(); return count(argv[1]) != 1; }
END
    # shellcheck disable=SC2016 # vivo sets CC
    printf '%s\n' '[project]' 'build = $CC count.c test.c -pthread -o test' \
        'tests = ./test "a b" threads; ./test "a b"' >vivo.conf
    add_point count 'fuzz = text' 'require = string(text)'
    finds_nothing count 100
    show_status count
    assert_json '.engine == "rewind"'
}

a_call_through_null_is_shown_at_its_caller() {
    cat >calls.c <<'END'
static int one(void) { return 1; }
int (*handlers[2])(void) = {one};
int dispatch(const char *text) { return handlers[*text == '!']() + 1; }
END
    echo 'int dispatch(const char *text); int main(void) { return dispatch("a") - 2; }' >main.c
    echo 'main: calls.o' >Makefile
    configure_hosts ./main
    add_point dispatch 'fuzz = text' 'require = string(text)'
    finds dispatch SEGV dispatch
    assert_json '.[0].line == 3'
}

the_host_sees_what_was_written_to_a_buffer() {
    with_hosts './tool buffers'
    add_point to_upper 'fuzz = data' 'require = count(data) == size' 'until = exit'
    finds_nothing to_upper
}

a_crash_after_the_return_is_the_hosts() {
    with_hosts './tool buffers'
    add_point measure 'fuzz = data, size' 'require = count(data) == size && size <= 12' 'until = 5ms'
    finds measure heap-buffer-overflow use_buffers
    assert_json '.[0] | .function == "use_buffers" and .after_return and .in_host'
}

integers_keep_their_top_half() {
    with_hosts ./tool
    add_point match_wide 'fuzz = key'
    finds match_wide ABRT match_wide
    expect 0 vivo findings --json
    assert_out 1234605616436508552
}

a_misspelt_name_is_explained() {
    with_hosts ./tool
    add_point sum_byts
    expect 2 vivo fuzz --execs 1
    assert_err 'vivo.conf:6:'
    assert_err 'did you mean "sum_bytes"?'
    with_hosts ./tool
    add_point sum_bytes 'fuzz = data, sizes'
    expect 2 vivo fuzz --execs 1
    assert_err 'vivo.conf:7:'
    assert_err 'did you mean "size"?'
}

buffers_may_be_freed_or_kept() {
    with_hosts './tool buffers'
    for point in consume keep; do
        add_point $point 'fuzz = data, size' 'require = count(data) == size' 'until = exit'
        finds_nothing $point
    done
}

a_pointer_that_is_handed_back_points_into_the_hosts_buffer() {
    with_hosts './tool pointers'
    for point in word_end read_number; do
        add_point $point 'fuzz = text' 'require = string(text)' 'until = exit'
        finds_nothing $point
    done
}

a_buffer_and_its_copy_are_freed_together() {
    with_hosts './tool pointers'
    for point in check_owned keep_if_long; do
        add_point $point 'fuzz = data, size' 'require = count(data) == size && size > 5' 'until = exit'
    done
    finds check_owned double-free use_pointers_into_buffers
    finds keep_if_long heap-use-after-free last_kept
}

a_time_after_the_return_hides_no_hang() {
    PROJECT_KEYS='timeout = 200ms' with_hosts ./tool
    add_point spin 'fuzz = data, size' 'require = count(data) == size && size <= 8' 'until = 1ms'
    finds spin timeout spin
}

a_file_is_fuzzed_through_its_name() {
    with_hosts './tool file input'
    add_point load_file 'fuzz = path' 'require = is_file(path)'
    finds load_file ABRT load_file
    expect 1 vivo replay "$(json '.[0].id')"
}

a_mapped_input_cannot_be_read_after_munmap() {
    with_hosts './tool file input'
    add_point map_file 'fuzz = path' 'require = is_file(path)'
    finds map_file SEGV map_file
    assert_json 'length == 1'
}

a_failure_that_the_tag_causes_is_no_finding() {
    with_hosts './tool stream input'
    add_point next_byte 'fuzz = stream' 'require = is_file(stream)'
    expect 2 vivo fuzz --jobs 1 --execs 100
    assert_equal "$(grep -c "own arguments give .* no finding; is_file() must" "$ERR")" 1
    assert findings_are 'length == 0'
}

a_failure_that_the_sandbox_causes_at_the_hosts_own_call_is_no_finding() {
    with_hosts './tool helper F'
    add_point ask_helper 'fuzz = data' "require = count(data) == size && data[*] > 'B'"
    expect 0 vivo fuzz --jobs 1 --execs 100
    assert_err 'cannot imitate its system call clone'
    assert findings_are 'length == 0'
}

a_crash_that_the_host_has_by_itself_is_a_finding() {
    with_hosts './tool helper B; true'
    add_point ask_helper 'fuzz = data' "require = count(data) == size && data[*] < 'F'"
    finds ask_helper ABRT insist
}

a_crash_after_a_refused_call_is_open_only_once_it_is_seen_without() {
    with_hosts './tool helper G'
    add_point ask_helper 'fuzz = data' "require = count(data) == size && data[*] > 'B'"
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 3000
    assert findings_are 'map([.state, .inexact_call]) == [["flaky", "clone"]]'
    expect 0 vivo findings
    assert_out "after the sandbox's clone"
    configure_hosts './tool helper G'
    add_point ask_helper 'fuzz = data' 'require = count(data) == size'
    finds ask_helper ABRT insist
    assert_json 'length == 1 and .[0].inexact_call == null'
}

scripts_with_pipes_and_several_hosts_give_seeds() {
    with_hosts "printf 'one\\ntwo\\none\\n' | ./tool input; echo three | ./tool input" ./tool
    add_point peek_past_end 'fuzz = data, size' 'require = count(data) == size && data[*] < 92'
    expect 0 vivo fuzz --execs 1 --jobs 1
    assert_err 'makes itself breaks'
    expect 0 vivo seeds peek_past_end --json
    assert_json 'map(select(.origin == "host")) | length == 4'
}

a_call_is_found_again_although_its_values_change() {
    with_hosts './tool changing'
    add_point peek_past_end
    finds peek_past_end heap-buffer-overflow peek_past_end
}

a_server_is_driven_by_its_stimulus() {
    port=$PWD/port
    with_hosts "./tool serve '$port'"
    printf 'time = 2s\nstimulus = ./tool ask %s request\n' "'$port'" >>vivo.conf
    add_point peek_past_end
    finds peek_past_end heap-buffer-overflow peek_past_end
    expect 0 vivo show "$(json '.[0].id')"
    assert_out server_run
    assert nothing_is_left
}

users_add_seeds_and_dictionaries() {
    mkdir seeds
    printf 'mine,' >seeds/one
    printf '# words\nword="a,b\\x00"\n' >words
    here=$PWD
    with_hosts ./tool
    add_point sum_bytes 'fuzz = data, size' 'require = count(data) == size' \
        "seeds = $here/seeds" "dictionary = $here/words"
    finds_nothing sum_bytes 100
    expect 0 vivo seeds sum_bytes --json
    assert_json 'any(.origin == "user")'
    echo unquoted >>"$here/words"
    expect 2 vivo fuzz --execs 1
    assert_err 'words:3: not a dictionary entry'
}

hosts_work_without_namespaces() {
    with_hosts './tool file input'
    add_point load_file 'fuzz = path' 'require = is_file(path)'
    export VIVO_PRIVATE_TREE=copy
    finds load_file ABRT load_file
    assert_json '.[0].file == "cases.c"'
}

each_test_process_becomes_a_host_with_its_files_and_input() {
    use_fixture hosts
    echo header >shipped
    cat >check.sh <<'END'
mkdir work && cd work && echo header >made && ../tool file made && cd .. && rmdir work
./tool file shipped
echo piped | ./tool input
END
    PROJECT_KEYS='tests = sh check.sh' configure_hosts
    expect 0 vivo build --json
    assert_json '.hosts == ["test tool file made", "test tool file shipped", "test tool input"]'
    add_point check_header
    add_point peek_past_end
    finds_nothing check_header
    assert_json '.contexts == 2'
    finds peek_past_end heap-buffer-overflow peek_past_end
    expect 0 vivo show "$(json '.[0].id')"
    assert_out '"piped"'
    refute grep -q 'running the tests' "$ERR"
}

leaks_and_undefined_behaviour_are_found_when_asked_for() {
    use_fixture hosts
    PROJECT_KEYS='sanitizers = address, leak, undefined' configure_hosts ./tool
    add_point lose_block
    add_point shift_by 'fuzz = bits' 'require = bits >= 0'
    add_point sum_bytes
    finds lose_block memory-leak lose_block
    assert_json 'length == 1 and (.[0].kind | contains("leak")) and .[0].args.data[0:1] == "L"'
    finds shift_by invalid-shift-exponent shift_by
    finds_nothing sum_bytes 500
}

crashes_are_found_without_sanitizers() {
    use_fixture hosts
    PROJECT_KEYS='sanitizers = none' configure_hosts ./tool './tool buffers'
    add_point match_wide 'fuzz = key'
    add_point consume
    finds match_wide ABRT match_wide
    finds_nothing consume
    assert_json '.engine == "rewind"'
}

init_and_fuzz_are_enough_for_meson_a_shared_library_and_cxx_tests() {
    cp "$FIXTURES"/hosts/cases.[ch] .
    cat >test.cc <<'END'
#include <string>
extern "C" int peek_past_end(const char *data, size_t size);
int main() { std::string text(40, 'x'); return peek_past_end(text.data(), text.size()); }
END
    cat >meson.build <<'END'
project('cases', 'c', 'cpp')
cases = shared_library('cases', 'cases.c', dependencies: dependency('threads'))
test('peek', executable('peek', 'test.cc', link_with: cases))
END
    expect 0 vivo init
    expect 1 vivo fuzz --jobs 1 --execs 2000000 --stop-on-finding
    assert_err 'tagged peek_past_end automatically'
    assert findings_are '.[0] | .file == "cases.c" and .kind == "heap-buffer-overflow"'
}

a_signature_that_is_checked_by_the_letter_is_in_the_dictionary() {
    echo "int main(int n, char **v) { return **v == 'G' && v[0][1] == 'I' && v[0][2] == 'F'; }" >sign.c
    vivo-cc sign.c -o sign
    expect 0 model . main
    assert_out GIF
}

shared build
check a_read_past_the_end_is_found_and_replays
check the_empty_input_is_tried
check a_later_call_is_fuzzed_too
check file_offsets_do_not_leak
check a_log_outside_gets_only_the_hosts_own_lines
check a_host_with_threads_is_started_anew
check a_test_without_threads_is_preferred
check a_call_through_null_is_shown_at_its_caller
check the_host_sees_what_was_written_to_a_buffer
check a_crash_after_the_return_is_the_hosts
check integers_keep_their_top_half
check a_misspelt_name_is_explained
check buffers_may_be_freed_or_kept
check a_pointer_that_is_handed_back_points_into_the_hosts_buffer
check a_buffer_and_its_copy_are_freed_together
check a_time_after_the_return_hides_no_hang
check a_file_is_fuzzed_through_its_name
check a_mapped_input_cannot_be_read_after_munmap
check a_failure_that_the_tag_causes_is_no_finding
check a_failure_that_the_sandbox_causes_at_the_hosts_own_call_is_no_finding
check a_crash_that_the_host_has_by_itself_is_a_finding
check a_crash_after_a_refused_call_is_open_only_once_it_is_seen_without
check scripts_with_pipes_and_several_hosts_give_seeds
check a_call_is_found_again_although_its_values_change
check a_server_is_driven_by_its_stimulus
check users_add_seeds_and_dictionaries
check hosts_work_without_namespaces
check each_test_process_becomes_a_host_with_its_files_and_input
check leaks_and_undefined_behaviour_are_found_when_asked_for
check crashes_are_found_without_sanitizers
check init_and_fuzz_are_enough_for_meson_a_shared_library_and_cxx_tests
check a_signature_that_is_checked_by_the_letter_is_in_the_dictionary
