#!/bin/sh
# The daily loop on sample-projects/marquee, which has two bugs and two unstated preconditions.
. "$(dirname "$0")/../support/e2e.sh"

# id_of FUNCTION: the finding that crashes there.
id_of() {
    vivo findings --json | jq -enr --arg name "$1" 'input[] | select(.function == $name) | .id'
}

# in_state STATE COUNT
in_state() {
    [ "$(vivo findings --json | jq --arg state "$1" 'map(select(.state == $state)) | length')" = "$2" ]
}

accept_top_suggestion() {
    expect 0 vivo show --wait --json "$(id_of "$1")"
    assert_json '.leaning == "likely misuse" and .effects[0].excludes == [.id]'
    assert_equal "$(json '.suggestions[0]')" "$2"
    id=$(json .id)
    expect 0 vivo tag "$1" --require "$2"
    wait_until grep -q "finding $id is excluded by" campaign.log
}

executions() {
    vivo status --json | jq '[.points[].execs] | min'
}

has_executed() {
    [ "$(executions)" -gt "$1" ]
}

tune_a_running_campaign() {
    use_sample marquee
    background vivo fuzz --seed 1 >/dev/null 2>campaign.log
    wait_until in_state open 4
    accept_top_suggestion marquee_width 'tab_stop > 0'
    accept_top_suggestion marquee_write 'colour >= 0 && colour < sign->colours'
    wait_until has_executed $(($(executions) + 5000))
    assert is_running "$PID"
    expect 0 vivo stop
    wait_until has_ended "$PID"
    assert_equal "$(grep -c '^building' campaign.log)" 1
}

the_bugs_stay_open() {
    cd "$SHARED"
    expect 0 vivo findings --json
    assert_json 'map([.function, .state]) | sort == [["marquee_width", "excluded"],
        ["marquee_write", "excluded"], ["next_character", "open"], ["rub_out", "open"]]'
    expect 0 vivo findings
    assert_out 'by tab_stop > 0'
}

show_explains_a_bug() {
    cd "$SHARED"
    expect 0 vivo show "$(id_of rub_out | cut -c1-5)"
    assert_out 'heap-buffer-overflow in rub_out (src/sign.c:'
    assert_out '| sign->cells[--sign->cursor].letter = 0;'
    assert_out 'Allocated at'
    assert_out 'show board.c:'
    assert_out '(the crash needs this)'
    assert_out 'Evidence: likely a bug'
    assert_out 'vivo bisect'
    refute grep -q 'vivo tag' "$OUT"
}

replay_gives_its_verdict_as_status() {
    cd "$SHARED"
    expect 1 vivo replay --json "$(id_of next_character)"
    assert_json '.verdict == "same-crash"'
    expect 2 vivo replay zzz
    assert_err 'no finding "zzz"'
}

minimize_keeps_the_crash() {
    cd "$SHARED"
    expect 0 vivo minimize --json "$(id_of next_character)"
    assert_json '.args.len == 2 and .args.tab_stop == 8 and .state == "open"'
}

exports_plain_c() {
    expect 0 vivo -C "$SHARED" export "$(cd "$SHARED" && id_of next_character)" "$PWD/out"
    assert grep -q 'Evidence: likely a bug' out/report.md
    assert grep -q ' in next_character src/width.c:' out/report.md
    refute grep -q 'vivo bisect' out/report.md
    use_sample marquee
    expect 0 clang -g -fsanitize=address -I. out/repro.c src/width.c -o repro
    expect 1 setarch -R ./repro
    assert_err 'heap-buffer-overflow'
}

exports_a_patch() {
    expect 0 vivo -C "$SHARED" export "$(cd "$SHARED" && id_of rub_out)" "$PWD/it's out"
    use_sample marquee
    expect 0 patch -p1 -i "it's out/repro.patch"
    expect 0 make CC=clang CFLAGS='-g -fsanitize=address'
    expect 1 setarch -R ./board departures.txt
    assert_err 'WRITE of size 1'
}

export_overwrites_nothing_else() {
    echo mine >run.sh
    expect 2 vivo -C "$SHARED" export "$(cd "$SHARED" && id_of rub_out)" "$PWD"
    assert_equal "$(cat run.sh)" mine
}

debug_stops_at_the_point() {
    cd "$SHARED"
    expect 0 vivo debug "$(id_of marquee_width)" -- -batch -ex frame -ex 'print tab_stop' -ex continue
    assert grep -q '^#0  marquee_width ' "$OUT"
    assert_out '1 = 0'
    assert_out 'SIGFPE'
}

writes_sarif() {
    expect 0 vivo -C "$SHARED" findings --sarif -
    assert_json '.version == "2.1.0" and (.runs[0].results | length == 2)'
    assert_json '[.runs[0].results[] | select(.suppressions == []) |
        .locations[0].physicalLocation.artifactLocation.uri] | sort == ["src/sign.c", "src/width.c"]'
}

sarif_has_paths_from_the_repository_and_no_false_positive() {
    git init -q
    mkdir -p 'libs/a sign'
    cd 'libs/a sign'
    copy_project "$SHARED"
    expect 0 vivo merge "$SHARED"
    expect 0 vivo mark "$(id_of rub_out)" false-positive
    expect 0 vivo findings --sarif -
    assert_json '[.runs[0].results[].locations[0].physicalLocation.artifactLocation.uri] ==
        ["libs/a%20sign/src/width.c"]'
    assert_json '.runs[0].results[0].stacks | .. | .uri? // empty | startswith("libs/a%20sign/")'
    assert_equal "$(json '.runs[0].originalUriBaseIds.SRCROOT.uri')" "file://$(cd ../.. && pwd)/"
}

a_verdict_lasts_and_a_constraint_can_be_taken_back() {
    cd "$SHARED"
    expect 0 vivo mark "$(id_of marquee_write)" false-positive --note 'documented elsewhere'
    expect 2 vivo mark "$(id_of marquee_write)" wrong
    sed -i '/tab_stop > 0/d; /sign->colours/d' vivo.conf
    assert in_state open 3
    expect 0 vivo findings --json
    assert_json '.[3] | .state == "false-positive" and .note == "documented elsewhere"'
}

joining_and_splitting_keeps_ids_and_verdicts() {
    cd "$SHARED"
    first=$(id_of marquee_width) second=$(id_of marquee_write)
    expect 2 vivo split "$second"
    assert_err 'only one path'
    expect 0 vivo join "$second" "$first"
    expect 0 vivo show --quick "$first"
    assert_out 'Paths that lead to it'
    assert_out 'documented elsewhere'
    expect 2 vivo split "$first" 3
    expect 0 vivo split --json "$first"
    # shellcheck disable=SC2016 # jq's variables
    assert_json --arg a "$first" --arg b "$second" 'map([.id, .function]) ==
        [[$b, "marquee_write"], [$a, "marquee_width"]]'
}

a_repair_marks_it_fixed() {
    cd "$SHARED"
    cp src/width.c width.c.bad
    sed -i 's/while (more-- > 0)/while (more-- > 0 \&\& *at < len)/' src/width.c
    expect 0 vivo build
    assert in_state fixed 1
    expect 0 vivo replay "$(id_of next_character)"
    mv width.c.bad src/width.c
    expect 1 vivo replay "$(id_of next_character)"
    assert in_state fixed 0
}

shared tune_a_running_campaign
check the_bugs_stay_open
check show_explains_a_bug
check replay_gives_its_verdict_as_status
check minimize_keeps_the_crash
check exports_plain_c
check exports_a_patch
check export_overwrites_nothing_else
check debug_stops_at_the_point
check writes_sarif
check sarif_has_paths_from_the_repository_and_no_false_positive
check a_verdict_lasts_and_a_constraint_can_be_taken_back
check joining_and_splitting_keeps_ids_and_verdicts
check a_repair_marks_it_fixed
