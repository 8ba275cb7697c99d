#!/bin/sh
# What the search finds in few executions, and what it keeps.
. "$(dirname "$0")/../support/fuzzing.sh"

build() {
    use_fixture search
    configure_hosts ./host
    expect 0 vivo build
}

# afresh FUNCTION...: these are the only points, with what vivo suggests for them.
afresh() {
    cd "$SHARED" || exit
    rm -f .vivo/store.db*
    configure_hosts ./host
    for point; do
        expect 0 vivo tag "$point"
    done
}

# finds_at_first_try FUNCTION KIND
finds_at_first_try() {
    afresh "$1"
    finds "$1" "$2" "$1"
}

an_input_is_cut_off_within_a_keyword() {
    afresh has_language
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 2000 --stop-on-finding
    expect 0 vivo findings --json
    assert_json 'map(.function) == ["has_language"]'
}

a_large_seed_is_remarked_on_until_there_are_short_ones() {
    afresh read_markup
    run vivo fuzz --jobs 1 --seed 1 --execs 2000
    assert_err 'the smallest seed of read_markup has 97'
    run vivo fuzz --jobs 1 --seed 1 --execs 1
    refute grep -q 'smallest seed' "$ERR"
}

# Only the store links the two campaigns.
seeds_and_their_pieces_go_to_other_points() {
    afresh check_ticket use_ticket find_ticket
    expect 0 vivo fuzz --point check_ticket --jobs 1 --seed 1 --execs 1
    finds find_ticket heap-buffer-overflow find_ticket
    finds use_ticket heap-buffer-overflow use_ticket
    expect 0 vivo seeds use_ticket --json
    assert_json 'any(.origin == "shared")'
}

is_culled() {
    vivo seeds count_digits --json | jq -e 'map(select(.origin == "user" and .culled)) | length > 280' >/dev/null
}

a_corpus_is_culled_and_nothing_is_lost() {
    seeds=$PWD/seeds
    out=$PWD/out
    mkdir seeds
    seq 1001 1300 | awk '{ file = "seeds/" $1; printf "%s", $1 >file; close(file) }'
    afresh
    add_point count_digits 'fuzz = text, size' 'require = count(text) == size' "seeds = $seeds"
    background vivo fuzz --jobs 1 --seed 1
    wait_until is_culled
    kill -TERM "$PID"
    assert wait "$PID"

    expect 0 vivo seeds count_digits --json
    assert_json 'map(select(.origin == "user")) | length == 300'
    assert_json 'all(select(.culled).weight == 0) and (map(.weight) | add > 0.999)'
    all=$(json length)
    culled=$(json 'map(select(.culled)) | length')
    expect 0 vivo seeds count_digits
    assert_out "$culled more are culled"
    expect 0 vivo seeds count_digits --out "$out"
    assert_equal "$(find "$out" -type f | wc -l)" $((all - culled))
    expect 0 vivo seeds count_digits --all --out "$out"
    assert_equal "$(find "$out" -type f | wc -l)" "$all"
}

shared build
check finds_at_first_try read_setting stack-buffer-overflow
check finds_at_first_try skip_brackets stack-buffer-overflow
check finds_at_first_try read_markup heap-buffer-overflow
check finds_at_first_try run_command heap-buffer-overflow
check finds_at_first_try find_colour global-buffer-overflow
check finds_at_first_try read_table heap-buffer-overflow
check finds_at_first_try read_index heap-buffer-overflow
check an_input_is_cut_off_within_a_keyword
check a_large_seed_is_remarked_on_until_there_are_short_ones
check seeds_and_their_pieces_go_to_other_points
check a_corpus_is_culled_and_nothing_is_lost
