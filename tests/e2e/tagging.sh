#!/bin/sh
# vivo functions, tag and untag, and the import of AFLLive's configuration.
. "$(dirname "$0")/../support/e2e.sh"

build_shapes() {
    use_fixture shapes
    cp vivo.conf untagged.conf
    vivo functions --json >functions.json
}

# Cases share one build, and each starts with no points.
enter_shapes() {
    cd "$SHARED"
    cp untagged.conf vivo.conf
}

# suggests FUNCTION 'FUZZ: REQUIRE'
suggests() {
    assert_equal "$(jq -r --arg name "$1" '.[] | select(.name == $name) | .suggestion |
        if . then (.fuzz | join(", ")) + ": " + (.require | join(" && ")) else "nothing" end' \
        "$SHARED/functions.json")" "$2"
}

suggests_by_what_was_passed() {
    suggests list_parse 'buf, len: count(buf) == len'
    suggests list_parse_text 'text: string(text)'
    suggests list_parse_stream 'stream: is_file(stream)'
    suggests list_parse_file 'path: is_file(path)'
    suggests field_decode '*pp, length: count(*pp) == length'
    suggests span_sum 'first, last: range(first, last)'
    suggests chunk_kind 'd, ds: count(d) == ds'
    suggests frame_decode 'c: count(c) == 12'
    suggests totals_add 'values, n: count(values) == n'
}

suggests_members_of_structs() {
    suggests stream_copy \
        'strm->next_in, strm->avail_in: count(strm->next_in) == strm->avail_in'
    suggests reader_load \
        'reader->input.string.end, reader->input.string.current: range(reader->input.string.current, reader->input.string.end)'
}

leaves_outputs_alone() {
    suggests name_check 'name: string(name)'
    suggests name_hash \
        'name, max_len: string(name) && max_len >= 0 && max_len <= count(name)'
    suggests runs_expand 'src, src_len: count(src) == src_len'
    suggests hex_encode 'data, n: count(data) == n && n <= orig(n)'
    suggests codec_read nothing
    suggests note_format nothing
    suggests main '@input: '
}

takes_no_result_or_flags_for_the_length_of_a_file_name() {
    cat >open.c <<'END'
#include <stdio.h>
int open_result(const char *name, int *error) { return *error = !fopen(name, "r"); }
int open_flags(const char *name, int how) { return how && !fopen(name, "r"); }
int open_buffered(const char *name, size_t block_size) { return block_size && !fopen(name, "r"); }
int main(int argc, char **argv)
{
    int unset = 65536;
    return open_result(argv[1], &unset) + open_flags(argv[1], 65536) + open_buffered(argv[1], 512);
}
END
    expect 0 vivo init --build 'cc open.c -o open' --host './open open.c'
    expect 0 vivo functions --json
    assert_json 'map(select(.name != "main").suggestion.require) == [range(3) | ["is_file(name)"]]'
}

ranks_entry_points_first() {
    enter_shapes
    expect 0 vivo functions --json
    # shellcheck disable=SC2016 # jq's variables
    assert_json 'map(.name) as $order | ($order[0] | startswith("list_parse")) and
        ($order | index("list_parse")) < ($order | index("skip_quoted")) and
        ($order | index("skip_quoted")) < ($order | index("main"))'
    assert_json '.[] | select(.name == "list_parse") | .file == "shapes.c" and .line > 0 and
        .priority > 0 and .blocks > 0 and .calls == 1 and .hosts == [{name: "tour", calls: 1}]'
    expect 0 vivo functions lock_open
    assert_out 'a public entry point of the library'
    assert grep -qE 'lock->slot +unsigned int +2$' "$OUT"
    assert_out '"owner"'
}

tags_amends_and_untags() {
    enter_shapes
    expect 0 vivo tag list_parse
    expect 0 vivo tag list_parse --require 'len > 0' --until 5ms --json
    assert_json '. == [{name: "list_parse", fuzz: "buf, len", until: "5ms",
        faults: "none", require: ["count(buf) == len", "len > 0"]}]'
    expect 0 vivo tag shapes.c:list_parse --fuzz buf --replace --require 'count(buf) == len' --json
    assert_json '.[0] | .name == "list_parse" and .fuzz == "buf" and .require == ["count(buf) == len"]'
    expect 2 vivo untag list_prase
    assert_err 'did you mean "list_parse"?'
    expect 0 vivo untag list_parse
    assert cmp vivo.conf untagged.conf
    expect 0 vivo undo
    assert grep -qxF 'fuzz = buf' vivo.conf
}

refuses_without_changing_the_file() {
    enter_shapes
    expect 0 vivo tag list_parse
    cp vivo.conf before.conf
    expect 2 vivo tag list_prase
    assert_err 'did you mean "list_parse"?'
    expect 2 vivo tag list_parse --require 'lenght < 9'
    assert_err 'no parameter "lenght" in list_parse(buf, len); did you mean "len"?'
    expect 2 vivo tag list_parse --require 'len > 5000' --require 'len < 9'
    assert_err '"len < 9" contradicts'
    expect 2 vivo tag list_parse --require "$(printf 'len > 0\n[host "x"]')"
    expect 2 vivo tag list_parse --until soon
    expect 2 vivo tag list_parse --fuzz ''
    expect 2 vivo tag note_format
    assert_err variadic
    expect 2 vivo tag codec_read
    assert_err --fuzz
    expect 2 vivo tag --auto many
    assert cmp vivo.conf before.conf
}

warns_when_the_host_breaks_a_constraint() {
    enter_shapes
    for function in stream_copy span_sum reader_load field_decode list_parse_text; do
        expect 0 vivo tag "$function"
        refute grep -q breaks "$ERR"
    done
    expect 0 vivo tag stream_copy --require 'strm->avail_in < 5'
    assert_err 'host "tour" itself breaks "strm->avail_in < 5"'
}

chooses_no_two_wrappers() {
    enter_shapes
    expect 0 vivo tag --auto 20 --json
    assert_json 'map(.name)[:2] == ["main", "list_parse"] and length > 4 and
        (map(select(.name | test("^list_parse|^skip_|^use_"))) | length) == 1'
    expect 0 vivo tag --auto 20 --json
    assert_json '. == []'
}

imports_afllive() {
    enter_shapes
    cat >afllive.json <<'END'
{
  "targets": ["shapes.c:list_parse", "field_decode", "list_parse_file", "totals_add", "gone",
              "shapes.c:totals_add"],
  "skip": {"totals_add": [0, 1]},
  "constraints": {
    "shapes.c:list_parse": [{"lhs": 0, "rhs": 1, "rel": "eq"}, {"lhs": 1, "rhs": "rec", "rel": "le"}],
    "field_decode": [{"lhs": 0, "rhs": 1, "rel": "eq", "deref": false},
                     {"lhs": 1, "rhs": {"constant": 4096}, "rel": "le", "why": "usual"}],
    "list_parse_file": [{"lhs": 0, "rel": "eq", "is_file": true}],
    "totals_add": [{"lhs": 0, "rhs": 1, "rel": "eq"}, {"lhs": 7, "rhs": 0, "rel": "eq"},
                   {"lhs": 1, "rhs": {"constant": 4294967304}, "rel": "le", "signed": true}],
    "unlisted": []
  },
  "max_millis": 5
}
END
    expect 0 vivo init --from-afllive afllive.json
    for warning in 'gone: left out' 'unlisted: ignored' 'unknown key "why"' \
        "weigh keeps the host's value" 'left out constraint 2' 'is the same function'; do
        assert_err "$warning"
    done
    for line in 'require = count(buf) == len && len <= orig(len)' \
        'require = count(*pp) == length && length >= 0 && length <= 4096' \
        'require = is_file(path)' 'fuzz = values, n' \
        'require = count(values) == n && n <= 8' 'until = 5ms'; do
        assert grep -qxF "$line" vivo.conf
    done
    echo '{"targets": [' >afllive.json
    expect 2 vivo init --from-afllive afllive.json
    assert_err 'afllive.json:2: not JSON'
}

shared build_shapes
check suggests_by_what_was_passed
check suggests_members_of_structs
check leaves_outputs_alone
check takes_no_result_or_flags_for_the_length_of_a_file_name
check ranks_entry_points_first
check tags_amends_and_untags
check refuses_without_changing_the_file
check warns_when_the_host_breaks_a_constraint
check chooses_no_two_wrappers
check imports_afllive
