#!/bin/sh
# Replay and bisect on the generated history of sample-projects/tally. The cases share its cache.
# shellcheck source=../support/e2e.sh
. "$(dirname "$0")/../support/e2e.sh"
# shellcheck source=../support/history.sh
. "$SOURCE/tests/support/history.sh"

prepare() {
    "$SOURCE/sample-projects/tally/generate" "$SHARED/it's tally"
    cd "$SHARED/it's tally"
    assert_equal "$(git rev-list --count main)" 200
    find_crash
    echo staged >>README.md
    git add README.md
    echo dirty >>README.md
    fingerprint >"$SHARED/fingerprint"
}

enter() {
    cd "$SHARED/it's tally"
    ID=$(cat "$SHARED/id")
}

has_steps() {
    [ "$(grep -c '^testing' "$ERR")" -ge "$1" ]
}

a_killed_bisect_resumes_and_finds_the_introduction() {
    enter
    background vivo bisect "$ID" 2>"$ERR"
    wait_until has_steps 3
    kill -KILL "$PID"
    expect 0 vivo bisect "$ID" --json
    assert_culprit 'Simplify the loop'
    assert_json '.steps[0].cached and .steps[1].cached and (.steps | length) <= 14'
    assert_json '.adds_function == false and .culprit.hunks[0].functions == ["skip_note"]'
    assert_err 'steps left'
}

the_culprit_is_shown_with_its_hunks() {
    enter
    expect 0 vivo bisect "$ID"
    refute grep -q '^building' "$ERR"
    assert_out "commit $(commit_of 'Simplify the loop')"
    assert_out 'Author: The tally project <tally@example.invalid>'
    assert_out 'Date:   2020-'
    assert_out "+    while (text[at] != ')')"
}

the_fix_is_found_on_another_branch() {
    enter
    expect 0 vivo bisect "$ID" --fix --json
    assert_culprit 'Stop at the end'
}

first_parent_gives_the_merge() {
    enter
    merge=$(commit_of "Merge branch 'tidy'")
    expect 0 vivo bisect "$ID" --first-parent --good "$merge~2" --bad "$merge" --json
    assert_culprit "Merge branch 'tidy'"
}

a_table_shows_every_verdict() {
    enter
    set -- --rev v0.1 --rev ':/^Start counting' --rev ':/^Assert' --rev v2.0..release-2
    expect 1 vivo replay "$ID" "$@" --json
    assert_json 'map(.verdict) == ["clean", "untestable", "other-crash", "same-crash"]'
    expect 1 vivo replay "$ID" "$ID" --rev v0.1 --rev release-2
    assert grep -Eq "^COMMIT +$ID +$ID +SUBJECT" "$OUT"
    assert grep -Eq '^[0-9a-f]{10} +same-crash +same-crash +Release version 2' "$OUT"
}

one_replay_has_the_status_of_its_verdict() {
    enter
    expect 1 vivo replay "$ID" --rev @
    assert_out 'heap-buffer-overflow'
    expect 0 vivo replay "$ID" --rev v0.1 --json
    assert_json '.verdict == "clean" and .cached'
    expect 125 vivo replay "$ID" --rev ':/^Start counting' --json
    assert_json '(.reason | test("build failed.*tally_items")) and (.log | test("error:"))'
}

wrong_ends_are_refused() {
    enter
    expect 2 vivo replay "$ID" --rev v9
    assert_err 'unknown revision "v9"'
    expect 2 vivo replay "$ID" --rev main..v0.1
    assert_err 'holds no commit'
    expect 2 vivo bisect "$ID" --good main --bad v2.0
    assert_err 'add --fix'
    expect 2 vivo bisect "$ID" --fix --good v0.1 --bad v2.0
    assert_err '--good comes before --bad'
    expect 2 vivo bisect "$ID" --bad v0.1
    assert_err '--bad v0.1 is clean'
    expect 2 vivo bisect "$ID" --good v2.0
    assert_err '--good v2.0 is same-crash'
}

the_checkout_and_the_repository_are_untouched() {
    enter
    assert_equal "$(fingerprint)" "$(cat "$SHARED/fingerprint")"
}

shared prepare
check a_killed_bisect_resumes_and_finds_the_introduction
check the_culprit_is_shown_with_its_hunks
check the_fix_is_found_on_another_branch
check first_parent_gives_the_merge
check a_table_shows_every_verdict
check one_replay_has_the_status_of_its_verdict
check wrong_ends_are_refused
check the_checkout_and_the_repository_are_untouched
