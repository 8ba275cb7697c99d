#!/bin/sh
# The way back from a finding to a file on which the unchanged host crashes, and what else is done
# with the findings of input points and streams.
# shellcheck source=../support/fuzzing.sh
. "$(dirname "$0")/../support/fuzzing.sh"
# shellcheck source=../support/history.sh
. "$SOURCE/tests/support/history.sh"

build() {
    mkdir "it's here"
    cd "it's here" || exit
    use_fixture proof
    configure_hosts './tool play plain.tape'
    expect 0 vivo build
}

# with_host RUN...: the shared project, with no findings. $CASE is the case's own folder.
with_host() {
    CASE=$PWD
    cd "$SHARED/it's here" || exit
    rm -f .vivo/store.db*
    configure_hosts "$@"
}

in_own_project() {
    CASE=$PWD
    mkdir project
    cd project || exit
    use_fixture proof
}

# add_point POINT FUZZ SEED [LINE]...: its one seed has these bytes.
add_point() {
    printf %b "$3" >"$CASE/seed-$1"
    printf '[point "%s"]\nfuzz = %s\nseeds = %s\n' "$1" "$2" "$CASE/seed-$1" >>vivo.conf
    shift 3
    printf '%s\n' "$@" >>vivo.conf
}

add_buffer() {
    add_point "$1" 'bytes, size' "$2" 'require = count(bytes) == size' "${3:-}"
}

add_stream() {
    add_point tape_feed 'bytes, size' "$1" 'until = last-use' \
        'require = count(bytes) == size && stream(bytes)'
}

# run_seeds [OPTION]...: the findings are then in $OUT, and $id is the first.
run_seeds() {
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 1 "$@"
    expect 0 vivo findings --json
    id=$(json '.[0].id')
}

# assert_proven COMMAND: as `vivo show` gives it.
assert_proven() {
    expect 0 vivo show "$id" --json --quick
    assert_json '.proven and .leaning == "likely a bug"'
    expect 0 vivo show "$id" --quick
    assert_equal "$(sed -n 's/^ *proven by *//p' "$OUT")" "$1"
}

# exports FORM FILES: to $CASE/out.
exports() {
    expect 0 vivo export --json "$id" "$CASE/out"
    assert_equal "$(json '"\(.form): \(.files | join(" "))"')" "$1: $2"
    assert_equal "$(cd "$CASE/out" && echo *)" "$(echo "$2" | xargs -n 1 | sort | xargs)"
}

# script_crashes SCRIPT TEXT: in a fresh checkout, which it leaves as it is.
script_crashes() {
    mkdir "$CASE/checkout"
    cd "$CASE/checkout" || exit
    use_fixture proof
    CLANG=$(real_clang) run sh "../out/$1" .
    refute test "$STATUS" = 0
    assert_err "$2"
    assert diff -r "$FIXTURES/proof" .
}

# an_input_is_put_where_the_host_reads RUN COMMAND
an_input_is_put_where_the_host_reads() {
    with_host "$1"
    add_point tool.c:main @input '!'
    run_seeds
    assert_proven "$2"
    assert cmp plain.tape "$FIXTURES/proof/plain.tape"
    assert cmp .vivo/work/main/tree/plain.tape "$FIXTURES/proof/plain.tape"
}

the_proof_runs_nothing_of_vivo() {
    nm .vivo/work/plain/tree/tool .vivo/work/plain/tree/libtape.so >"$CASE/symbols"
    assert grep -q __asan_report "$CASE/symbols"
    refute grep -E '__vivo|__afl' "$CASE/symbols"
}

a_proven_input_is_exported_as_a_file_and_a_command() {
    with_host './tool play plain.tape'
    add_point tool.c:main @input '!and more'
    run_seeds
    the_proof_runs_nothing_of_vivo
    expect 0 vivo show "$id" --quick
    assert_out 'reading plain.tape'
    expect 0 vivo minimize "$id" --json
    assert_json '.proven and .input_path == "plain.tape"'
    exports input 'report.md input run.sh'
    assert_equal "$(cat "$CASE/out/input")" '!'
    assert grep -qx './tool play PATH/TO/input' "$CASE/out/report.md"
    script_crashes run.sh 'in tape_play '
}

a_part_of_a_file_is_put_back_in_its_place() {
    with_host './tool body headed.tape'
    add_buffer tape_play '!'
    run_seeds
    assert_proven './tool body FILE'
    exports program 'report.md input repro.c run.sh run-input.sh'
    assert_equal "$(cat "$CASE/out/input")" "$(printf 'TAPE\n!')"
    script_crashes run-input.sh 'in tape_play '
}

a_buffer_from_the_standard_input_is_put_back() {
    with_host 'echo abcdef | ./tool play'
    add_buffer tape_play '?'
    run_seeds
    assert_json '.[0].kind == "assertion-failure"'
    assert_proven './tool play <FILE'
}

the_pieces_of_a_stream_are_joined() {
    with_host './tool feed plain.tape'
    add_stream '(aaa<|\036>(bbb<|\036>(c'
    run_seeds
    assert_proven './tool feed FILE'
    assert_out 'size: size_t = 1 then 1 then 1'
    exports patch 'report.md input repro.patch run.sh run-input.sh'
    assert_equal "$(cat "$CASE/out/input")" '(aaa(bbb(c'
}

a_test_that_only_the_suite_builds_proves_it() {
    in_own_project
    PROJECT_KEYS='tests = make check' configure_hosts
    add_buffer tape_play '!'
    run_seeds
    command='cp -f FILE plain.tape && cd suite && srcdir=.. ./tape_test own'
    assert_proven "$command"

    # The program that the suite built before is out of date.
    sed -i 's/^    FILE \*file = argc/    if (getenv("VIVO_PLAIN")[0])\n        return 7;\n&/' tool.c
    run_seeds
    assert_json 'map(.proven) == [false]'
    cp "$FIXTURES/proof/tool.c" .
    exports program 'report.md input repro.c run.sh run-input.sh'
    assert_proven "$command"
}

a_proven_finding_comes_first_everywhere() {
    with_host './tool peek plain.tape' './tool play plain.tape'
    add_buffer tape_peek '\0134'
    run_seeds
    add_buffer tape_play '?'
    run_seeds --point tape_play
    order='map([.kind, .proven]) == [["assertion-failure", true], ["heap-buffer-overflow", false]]'
    assert_json "$order"
    expect 0 vivo show "$(json '.[1].id')"
    assert_out 'not proven  built without vivo, and with these bytes in plain.tape, the host exited'
    expect 0 vivo findings --sarif -
    assert_json '.runs[0].results | map([.level, .properties.proven])[0] == ["error", true]'
    expect 0 vivo show "$id" --json
    assert_json '.leaning == "likely a bug" and .suggestions == []'

    mkdir "$CASE/other"
    cp -r .vivo/store.db* "$CASE/other"
    rm .vivo/store.db*
    expect 0 vivo merge "$CASE/other"
    expect 0 vivo findings --json
    assert_json "$order"
}

no_constraint_excludes_a_proven_finding() {
    with_host './tool play plain.tape'
    add_buffer tape_play '!'
    run_seeds
    expect 0 vivo tag tape_play --require 'size > 1'
    expect 0 vivo findings --json
    assert_json 'map([.state, .proven, .excluded_by]) == [["open", true, null]]'
    assert_err 'is proven, so no constraint excludes it'
}

bytes_from_no_file_cost_no_build() {
    with_host './tool constant plain.tape'
    rm -rf .vivo/work/plain
    add_buffer tape_play '!x'
    run_seeds
    assert_json 'map(.proven) == [false]'
    exports program 'report.md input repro.c run.sh'
    assert_equal "$(cut -c 1 "$CASE/out/input")" '!'
    refute test -e .vivo/work/plain
}

a_slow_build_is_left_to_the_next_campaign() {
    in_own_project
    configure_hosts './tool play plain.tape'
    wait="while [ -n \"\$VIVO_PLAIN\" ] \&\& [ ! -e '$CASE/go' ]; do sleep 0.1; done"
    sed -i "s|^build = .*|build = $wait; make|" vivo.conf
    add_point tool.c:main @input '!'
    background vivo fuzz --jobs 1 --seed 1 --json >"$CASE/summary" 2>"$ERR"
    wait_until has_ended_or_found 1
    expect 0 vivo stop
    wait_until has_ended "$PID"
    run cat "$CASE/summary"
    assert_json '.untried_proofs > 0'
    touch "$CASE/go"
    run_seeds
    assert_proven './tool play FILE'
}

a_harness_that_the_build_leaves_out_proves_it() {
    in_own_project
    PROJECT_KEYS="cflags = '-DPLAY=tape_play'" configure_hosts '.vivo-hosts/h1 plain.tape'
    echo 'source = play_fuzzer.c' >>vivo.conf
    add_buffer tape_play '!'
    run_seeds
    assert_proven '.vivo-hosts/h1 FILE'
    exports program 'report.md input repro.c run.sh run-input.sh'
}

the_host_writes_nothing_outside_its_tree() {
    with_host "./tool play plain.tape; [ -z \"\$VIVO_PLAIN\" ] || touch '$SHARED/crashed'"
    add_point tool.c:main @input '!'
    run_seeds
    assert_json '.[0].proven'
    vivo doctor --json | jq -e 'any(.name == "confinement" and .verdict == "ok")' ||
        skip 'this kernel cannot confine a command'
    refute test -e "$SHARED/crashed"
}

a_leak_is_proven() {
    in_own_project
    PROJECT_KEYS='sanitizers = address, leak' configure_hosts './tool play plain.tape'
    add_buffer tape_play '$'
    run_seeds
    assert_json '.[0] | .kind == "memory-leak" and .proven'
}

a_hang_is_exported_but_is_no_proof() {
    PROJECT_KEYS='timeout = 200ms' with_host './tool play plain.tape'
    add_point tool.c:main @input '~'
    run_seeds
    assert_json 'map([.kind, .proven]) == [["timeout", false]]'
    exports input 'report.md input run.sh'
}

an_input_that_a_script_supplies_is_exported_as_a_patch() {
    with_host 'sh piped.sh'
    add_point tool.c:main @input '!'
    run_seeds
    assert_json 'map(.proven) == [false]'
    exports patch 'report.md input repro.patch run.sh'
    script_crashes run.sh 'in tape_play '
}

an_export_keeps_a_file_of_the_users() {
    with_host './tool constant plain.tape'
    add_buffer tape_play '!'
    run_seeds
    mkdir "$CASE/out"
    echo mine >"$CASE/out/input"
    expect 2 vivo export "$id" "$CASE/out"
    assert_err 'input exists and is not from an export'
    assert_equal "$(cat "$CASE/out/"*)" mine
}

seeds_are_written_as_plain_files() {
    with_host './tool feed plain.tape'
    add_stream 'one<|\036>two'
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 1
    expect 0 vivo seeds tape_feed --all --out "$CASE/corpus"
    expect 0 vivo seeds tape_feed --all --out "$CASE/corpus"
    expect 0 vivo seeds tape_feed --json
    assert_equal "$(find "$CASE/corpus" -type f | wc -l)" "$(json length)"
    assert grep -qx onetwo "$CASE/corpus/"*
    assert grep -qx abcdefghijkl "$CASE/corpus/"*
    expect 2 vivo seeds tape_peek --out "$CASE/corpus"
}

# commit_history EDIT: the second of three commits brings the bug that EDIT mends, and only the
# third has the hosts' file.
commit_history() {
    git init -q
    sed -i "$1" tape.c
    git add -A
    git rm -q --cached plain.tape
    git commit -qm mended
    cp "$FIXTURES/proof/tape.c" .
    git commit -qam broken
    git add plain.tape
    git commit -qm sample
}

a_bisect_carries_the_file_of_an_input_point() {
    in_own_project
    commit_history 's/malloc(4)/malloc(5)/'
    configure_hosts './tool own'
    add_point tool.c:main @input '!'
    run_seeds
    expect 0 vivo bisect "$id" --json
    assert_culprit broken
}

a_stream_is_bisected() {
    in_own_project
    commit_history 's/malloc(2)/malloc(300)/'
    configure_hosts './tool feed plain.tape'
    add_stream '(<|\036>(<|\036>('
    run_seeds
    expect 0 vivo bisect "$id" --json
    assert_culprit broken
}

# debugs TEXT FUNCTION: gdb stops with that text, and then goes on to the crash.
debugs() {
    command -v gdb >/dev/null || skip 'gdb is not installed'
    run_seeds
    expect 0 vivo debug "$id" -- -batch -ex 'break __asan_report_store1' -ex continue -ex up
    assert_out "$1"
    assert grep -q "^#1 .* $2 (" "$OUT"
}

gdb_stops_before_an_input_is_read() {
    with_host './tool play plain.tape'
    add_point tool.c:main @input '!'
    debugs 'fopen(argv[2]' tape_play
}

gdb_stops_before_the_calls_that_a_stream_adds() {
    with_host './tool feed plain.tape'
    add_stream '(<|\036>(<|\036>(<|\036>a<|\036>b<|\036>c'
    debugs 'The stream is about to begin' tape_feed
}

shared build
check an_input_is_put_where_the_host_reads './tool play "plain.tape" 2>/dev/null' \
    './tool play FILE 2>/dev/null'
check an_input_is_put_where_the_host_reads './tool play <plain.tape' './tool play <FILE'
check an_input_is_put_where_the_host_reads 'echo a | tr a b | ./tool play 2>&1 | cat' \
    './tool play 2>&1 <FILE | cat'
check an_input_is_put_where_the_host_reads 'echo a >made && ./tool play made' \
    'echo a >made && ./tool play FILE'
check an_input_is_put_where_the_host_reads './tool own' 'cp -f FILE plain.tape && ./tool own'
check a_proven_input_is_exported_as_a_file_and_a_command
check a_part_of_a_file_is_put_back_in_its_place
check a_buffer_from_the_standard_input_is_put_back
check the_pieces_of_a_stream_are_joined
check a_test_that_only_the_suite_builds_proves_it
check a_proven_finding_comes_first_everywhere
check no_constraint_excludes_a_proven_finding
check bytes_from_no_file_cost_no_build
check a_slow_build_is_left_to_the_next_campaign
check a_harness_that_the_build_leaves_out_proves_it
check the_host_writes_nothing_outside_its_tree
check a_leak_is_proven
check a_hang_is_exported_but_is_no_proof
check an_input_that_a_script_supplies_is_exported_as_a_patch
check an_export_keeps_a_file_of_the_users
check seeds_are_written_as_plain_files
check a_bisect_carries_the_file_of_an_input_point
check a_stream_is_bisected
check gdb_stops_before_an_input_is_read
check gdb_stops_before_the_calls_that_a_stream_adds
