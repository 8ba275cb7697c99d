#!/bin/sh
# What a fuzzed function is handed, seen through whole campaigns.
. "$(dirname "$0")/../support/e2e.sh"

build_shapes() {
    use_fixture shapes
    cp vivo.conf untagged.conf
    vivo build
}

# tag_only FUNCTION [OPTION]...: cases share one build, and each has one point.
tag_only() {
    cd "$SHARED"
    cp untagged.conf vivo.conf
    expect 0 vivo tag "$@"
}

# finds_nothing FUNCTION
finds_nothing() {
    run vivo fuzz --execs 2000 --seed 1
    assert test "$STATUS" -le 1
    expect 0 vivo status --json
    # shellcheck disable=SC2016 # jq's variable
    assert_json --arg name "$1" '.points[] | select(.name == $name) | .execs >= 1000'
    expect 0 vivo findings --json
    # shellcheck disable=SC2016 # jq's variable
    assert_json --arg name "$1" 'map(select(.point == $name)) == []'
}

strings_need_no_constraint() {
    tag_only name_check --fuzz name
    finds_nothing name_check
}

# The host aborts unless it sees what the function wrote.
buffers_are_copied_back() {
    tag_only text_shout --fuzz buf --require 'count(buf) == len' --until exit
    finds_nothing text_shout
}

suggestions_cause_no_findings() {
    cd "$SHARED"
    cp untagged.conf vivo.conf
    for function in name_hash runs_expand hex_encode frame_decode stream_copy span_sum reader_load \
        field_decode list_parse_file list_parse_stream; do
        expect 0 vivo tag "$function"
    done
    expect 0 vivo fuzz --execs 20000 --seed 1
    expect 0 vivo status --json
    assert_json '.points | length == 10 and all(.execs > 0)'
}

# A spare byte would hide the bug, and bytes left by earlier inputs would keep it from replaying.
a_read_of_one_byte_too_many_replays() {
    tag_only list_parse
    expect 1 vivo fuzz --execs 300000 --seed 1 --stop-on-finding
    expect 0 vivo findings --json
    assert_json 'length == 1 and (.[0] | .kind == "heap-buffer-overflow" and
        .function == "skip_quoted" and (.args.buf | length) == .args.len)'
    id=$(json '.[0].id')
    for _ in 1 2 3; do
        expect 1 vivo replay "$id"
    done
    expect 0 vivo mark "$id" false-positive
}

wide_integers_and_constrained_fields() {
    tag_only lock_open --fuzz lock --require 'lock->slot < 4'
    expect 1 vivo fuzz --execs 500000 --seed 1 --stop-on-finding
    expect 0 vivo findings --json
    assert_json 'map(select(.point == "lock_open")) | length == 1 and (.[0].args["lock->slot"] | numbers) < 4'
    assert_out 1994462271302922253
}

a_misspelt_point_is_an_error() {
    cd "$SHARED"
    { cat untagged.conf && printf '[point "list_prase"]\nfuzz = buf\n'; } >vivo.conf
    expect 2 vivo fuzz --execs 100
    assert_err 'vivo.conf:6:'
    assert_err 'did you mean "list_parse"?'
}

changing_a_point_builds_nothing() {
    tag_only span_sum
    refute grep -q building "$ERR"
    run vivo fuzz --execs 500 --json
    assert_json '.execs == 500'
    refute grep -q building "$ERR"
}

shared build_shapes
check strings_need_no_constraint
check buffers_are_copied_back
check suggestions_cause_no_findings
check a_read_of_one_byte_too_many_replays
check wide_integers_and_constrained_fields
check a_misspelt_point_is_an_error
check changing_a_point_builds_nothing
