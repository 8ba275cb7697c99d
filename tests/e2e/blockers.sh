#!/bin/sh
# The list of blockers with its actions and values, and the seeds that a user writes to pass them.
. "$(dirname "$0")/../support/fuzzing.sh"

build() {
    use_fixture hurdles
    cp vivo.conf .first.conf
    expect 0 vivo build
}

start_afresh() {
    cd "$SHARED" || exit
    rm -rf .vivo/store.db* .vivo/drafts
    cp .first.conf vivo.conf
}

# assert_blocker COMMENT FILTER: about the blocker in $OUT whose line has that comment.
assert_blocker() {
    assert_json --arg comment "/* $1 */" "map(select(.source | contains(\$comment)))[0] | $2"
}

# add TEXT: as a seed, with the escapes of printf.
add() {
    # shellcheck disable=SC2059
    printf "$1" >"$SCRATCH/seed"
    expect "${2:-0}" vivo seeds reader_load --add "$SCRATCH/seed"
}

# edit STATUS POINT SEED SCRIPT: with sed as the editor. What it was given is then in $SCRATCH/draft.
edit() {
    expect "$1" env VISUAL="edit() { cp \"\$2\" '$SCRATCH/draft'; sed -i '$4' \"\$2\"; }; edit" \
        vivo seeds "$2" --edit "$3"
}

each_blocker_has_its_action_and_values() {
    start_afresh
    add 'GIF8a\1\2\3'
    add 'HRxyb\2\2\3 and more'
    expect 0 vivo blockers --json
    assert_json 'all(.file == "hurdles.c" and .seeds == 2)'
    assert_json 'all(.source | contains("/* macro */") | not)'
    assert_blocker 'condition in a macro' '.action == "add-seed"'
    assert_blocker magic '[.action, .seen.values, .seen.needs]
        == ["add-seed", ["\"HRxy\"", "\"GIF8\""], "== \"HRDL\""]'
    assert_blocker byte '[.seen.values, .seen.needs] | tostring | test("97 .a.*98 .b.*== 42")'
    assert_blocker size '[.seen.range, .seen.needs] == ["8 to 17", "> 4000"]'
    assert_blocker callee '[.seen.values, .seen.needs] == [["2", "1"], "== 9"]'
    assert_blocker cases '.seen.values == ["ORDER_ROWS"]'
    assert_blocker state '.action == "add-seed"'
    assert_blocker field '[.action, .subject, .seen.values] == ["fuzz", "reader->depth", ["2"]]'
    assert_blocker mode '[.action, .subject] == ["fuzz", "mode"]'
    assert_blocker option '[.action, .subject] == ["add-host", "reader_set_lenient"]'
    assert_blocker handler '[.subject, .seen.values] == ["reader_set_handler", ["always NULL"]]'
    assert_blocker sum '.action == "bypass"'
    assert_json 'map(select(.untaken == "return") | .action) == ["run-on"]'
    assert_json '.[-2:] | map([.action, .function]) | sort
        == [["fail-allocations", "add_item"], ["fail-allocations", "reader_load"]]'
    expect 0 vivo blockers --no-values
    assert_out 'out-of-memory paths hide 2 blocks at 2 places'
    refute grep -q 'passed on' "$OUT"
    expect 0 vivo map add_item
    assert_out 'behind allocations that never fail'
}

the_commands_open_their_blockers() {
    start_afresh
    expect 0 vivo blockers --json
    assert_blocker field '.seeds == 0 and .seen.values == ["2"]'
    json 'map(select(.subject == "reader->depth" or .untaken == "return" or .function == "add_item")
        | .command)[]' >"$SCRATCH/commands"
    expect 0 sh -e "$SCRATCH/commands"
    edit 0 reader_load host 's/depth = 2/depth = 0x10/; s/@allocation = 0/@allocation = 1/'
    expect 0 vivo blockers --json --no-values
    assert_json 'all(.subject != "reader->depth" and .action != "run-on" and .function != "add_item")'
}

a_seed_is_edited_and_its_path_shown() {
    start_afresh
    add 'GIF8a\1\2\3'
    edit 0 reader_load 1 's/47 49 46 38/"HRDL"/'
    assert grep -q '47 49 46 38 61 01 02 03' "$SCRATCH/draft"
    refute grep -q '^size' "$SCRATCH/draft"
    assert_out 'seed 2 covers 1 new block, from hurdles.c:'
    assert_out 'vivo graph cfg reader_load --seed 2'
    expect 0 vivo graph cfg reader_load --seed 2
    assert_equal "$(grep -o gained "$OUT" | wc -l)" 1
    edit 0 reader_load 2 ''
    assert_out 'unchanged'

    edit 2 reader_load 1 's/46 38/4g/'
    assert_err ':4: 4g is not pairs of hexadecimal digits'
    sed -i 's/4g/"x" 00/; s/$/\r/; 1s/^/\xef\xbb\xbf/' .vivo/drafts/*
    expect 0 vivo seeds reader_load --add .vivo/drafts
    expect 0 vivo seeds reader_load --out "$SCRATCH/seeds"
    printf 'GIx\0a\1\2\3' >"$SCRATCH/mended"
    assert cmp "$SCRATCH/mended" "$SCRATCH"/seeds/000003-*

    printf '# vivo seed, format 1\ndata = "wide"\n' | iconv -t UTF-16 >"$SCRATCH/wide"
    expect 0 vivo seeds reader_load --add "$SCRATCH/wide"
    expect 0 vivo seeds reader_load --out "$SCRATCH/more-seeds"
    assert grep -qrx wide "$SCRATCH/more-seeds"
    printf '# vivo seed, format 1\ndata = "\0"\n' >"$SCRATCH/nul"
    expect 2 vivo seeds reader_load --add "$SCRATCH/nul"
    assert_err 'holds NUL bytes'

    add '%5000s'
    assert_out 'data is cut to 4096 bytes'
    add 'HRDL!...' 1
    assert_out 'heap-buffer-overflow in reader_load'
}

text_is_edited_as_it_is() {
    start_afresh
    expect 0 vivo tag reader_count --fuzz text
    edit 0 reader_count host 's/one/many\n/'
    assert_equal "$(cat "$SCRATCH/draft")" one
    assert_out 'covers 1 new block'
}

shared build
check each_blocker_has_its_action_and_values
check the_commands_open_their_blockers
check a_seed_is_edited_and_its_path_shown
check text_is_edited_as_it_is
