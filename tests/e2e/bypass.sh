#!/bin/sh
# Checks that a fuzzer cannot pass: recognising and repairing checksums, and `vivo bypass`.
# shellcheck source=../support/fuzzing.sh
. "$(dirname "$0")/../support/fuzzing.sh"

build() {
    use_fixture sealed
    configure_hosts ./host
    expect 0 vivo build
}

# with_point FUNCTION: the shared project, with no corpus and no findings.
with_point() {
    CASE=$PWD
    cd "$SHARED" || exit
    rm -f .vivo/store.db*
    configure_hosts ./host
    add_point "$1" 'fuzz = data, size' 'require = count(data) == size && size <= 48'
}

# place_of TEXT
place_of() {
    echo "sealed.c:$(grep -nF "$1" sealed.c | cut -d : -f 1)"
}

checksums_of_every_kind_are_passed() {
    with_point unseal
    background vivo fuzz --jobs 1 --seed 1 >"$CASE/log" 2>&1
    wait_until findings_are 'length == 10 and .[8].state == "open"'
    expect 0 vivo stop
    wait "$PID" || true
    assert grep -q "checksum at $(place_of 'crc32(0, payload, PAYLOAD_SIZE)') in by_zlib" "$CASE/log"
    expect 0 vivo bypass --json
    assert_equal "$(json 'map(select(.checksum and .bypassed).function) | join(" ")')" \
        'by_zlib by_memcmp by_loop is_damaged by_octal by_mask by_nesting by_nesting by_residue by_words by_scrambling'
    expect 0 vivo findings --json
    assert_equal "$(json 'map(select(.state == "open").function) | sort | join(" ")')" \
        'by_flag by_loop by_mask by_memcmp by_nesting by_octal by_residue by_words by_zlib'
    # shellcheck disable=SC2016 # it is for jq
    assert_json --arg place "$(place_of 0x9e3779b1)" \
        'last | .function == "by_scrambling" and .state == "needs-bypass" and .needs_bypass == $place'
    id=$(json 'last.id')
    expect 1 vivo replay "$id"
    expect 2 vivo export "$id" "$CASE/report"
    assert_err 'bypassed, so nothing reproduces it'

    printf 'g%-40s' 'a seed with no seal' >"$CASE/unsealed"
    expect 0 vivo seeds unseal --add "$CASE/unsealed"
    assert_out 'repaired its checksums'
    printf 'gab\377%-37s' 'and one that crashes' >"$CASE/unsealed"
    expect 1 vivo seeds unseal --add "$CASE/unsealed"
    assert_out 'in by_nesting'
}

what_only_looks_like_a_checksum_is_left_alone() {
    with_point look_alike
    finds_nothing look_alike 20000
    expect 0 vivo bypass --json
    assert_json 'length == 0'
}

an_enforced_checksum_ranks_among_the_blockers() {
    PROJECT_KEYS='enforce_checksums = yes' with_point unseal
    run vivo fuzz --jobs 1 --seed 1 --execs 20000
    expect 0 vivo bypass --json
    assert_json 'length == 10 and all(.bypassed | not)'
    expect 0 vivo blockers --json
    assert_json 'map(select(.kind == "checksum").failing_mutants) |
        length == 10 and .[0] > 0 and . == (sort | reverse)'
    assert_json '.[0].kind == "checksum" and .[0].action == "bypass"'
    expect 0 sh -c "$(json '.[0].command')"
    expect 0 vivo blockers --json --no-values
    assert_json '.[0].kind == "checksum" and .[0].action == "none"'
}

bypassed_blocks_are() {
    [ "$(vivo coverage --json | jq ".all.blocks.bypassed $1")" = true ]
}

a_running_campaign_follows_a_bypass() {
    with_point unlock
    place=$(place_of 'the lock')
    background vivo fuzz --jobs 1 --seed 1 >"$CASE/log" 2>&1
    wait_until status_is '.points[0].execs > 0'
    expect 0 vivo bypass "$place"
    assert grep -qx "bypass = $place any false" vivo.conf
    wait_until findings_are 'length == 1'
    wait_until bypassed_blocks_are '> 0'
    expect 0 vivo findings
    assert_out "only with $place bypassed"
    expect 0 vivo blockers --json
    assert_json 'map(select(.function == "unlock") | [.kind, .hidden_blocks > 0]) == [["bypassed", true]]'
    expect 0 vivo coverage --lcov -
    assert_out "DA:$(place_of "== '!'" | cut -d : -f 2),0"

    expect 0 vivo bypass --remove "./$place"
    refute grep -q bypass vivo.conf
    assert bypassed_blocks_are '== 0'
    expect 0 vivo undo
    assert grep -q "^bypass = $place" vivo.conf
    expect 0 vivo stop
    wait "$PID"
    refute grep -q building "$CASE/log"
    assert grep -q 'honours FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION (sealed.c:' "$CASE/log"
}

# refuses MESSAGE ARGUMENT...
refuses() {
    message=$1
    shift
    expect 2 vivo bypass "$@"
    assert_err "$message"
}

a_wrong_place_is_explained() {
    with_point unlock
    place=$(place_of 'the lock')
    refuses 'write FILE:LINE' unlock
    refuses 'no code from a file other.c' other.c:3
    refuses "the nearest is at $place" "$(place_of 'int unlock')"
    refuses 'the test of a loop' "$(place_of 'i < 12')"
    refuses 'has 2 branches' "$place" true true true
    refuses 'use true, false' "$place" left
    refuses 'is not bypassed' --remove "$place"
    refute grep -q bypass vivo.conf
    PROJECT_KEYS='bypass = sealed.c:1' configure_hosts ./host
    expect 0 vivo bypass
    assert_err 'vivo.conf:3: sealed.c:1 has no check'
    expect 0 vivo bypass --remove sealed.c:1
}

a_bug_behind_two_checksums_is_proven_with_nothing_typed() {
    use_sample tracklog
    expect 0 vivo init
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 2000000 --stop-on-finding
    expect 0 vivo findings --json
    assert_json '.[0] | .state == "open" and .function == "mark_waypoint" and .proven'
    id=$(json '.[0].id')
    expect 0 vivo minimize "$id"
    expect 0 vivo export "$id" report
    assert test "$(wc -c <report/input)" -lt "$(wc -c <samples/park.trk)"
    "$(real_clang)" -fsanitize=address trackinfo.c src/*.c -o plain
    expect 1 setarch -R ./plain report/input
    assert_err heap-buffer-overflow
}

shared build
check checksums_of_every_kind_are_passed
check what_only_looks_like_a_checksum_is_left_alone
check an_enforced_checksum_ranks_among_the_blockers
check a_running_campaign_follows_a_bypass
check a_wrong_place_is_explained
check a_bug_behind_two_checksums_is_proven_with_nothing_typed
