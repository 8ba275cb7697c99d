#!/bin/sh
# Replay and bisect on short histories, each with one obstacle. All use the same finding.
# shellcheck source=../support/e2e.sh
. "$(dirname "$0")/../support/e2e.sh"
# shellcheck source=../support/history.sh
. "$SOURCE/tests/support/history.sh"

# version KIND: writes the sources.
version() {
    cp "$FIXTURES"/versions/*.[ch] "$FIXTURES/versions/Makefile" .
    case $1 in
    clean) ;;
    bug) echo '#define BUG 1' ;;
    flaky) echo '#define BUG (getenv("UNLUCKY") != 0)' ;;
    other) echo '#define OTHER_BUG 1' ;;
    detour) printf '#define BUG 1\n#define DETOUR 1\n' ;;
    broken) echo '#error unfinished' ;;
    absent) sed -i s/pick/choose/ ./*.c ;;
    unreached) sed -i 's/return DETOUR.*/return 0;/' host.c ;;
    unfit) sed -i 's/int index/char *p/; s/^    static/    int index = !p;\n&/; s/pick([12])/pick("")/' ./*.c ;;
    *) fail "no version $1" ;;
    esac >version.h
    cat "$FIXTURES/versions/version.h" >>version.h
}

# Makes the current folder a project that has the finding.
adopt_finding() {
    mkdir .vivo
    cp "$FIXTURES/versions/vivo.conf" .
    cp "$SHARED"/.vivo/.gitignore "$SHARED"/.vivo/store.db* .vivo
    ID=$(cat "$SHARED/id")
}

# commits KIND...: one for each, with the subjects "1 KIND", "2 KIND" and so on. Those of one kind
# have the same tree, and so share a verdict.
commits() {
    git rev-parse 2>/dev/null || git init -q
    for kind; do
        version "$kind"
        git add -A
        git commit -q --allow-empty -m "$((number += 1)) $kind"
    done
}
number=0

prepare() {
    use_fixture versions
    version bug
    find_crash
}

untestable_commits_at_the_boundary_give_a_range() {
    commits clean clean broken other bug bug
    adopt_finding
    expect 0 vivo bisect "$ID" --json
    assert_json '.result == "range" and .commit == null'
    assert_equal "$(json '.candidates[]')" "$(git rev-list HEAD~4..HEAD~1)"
    expect 0 vivo bisect "$ID"
    assert_out 'One of 3 commits introduced the crash'
    assert grep -Eq 'untestable +3 broken' "$OUT"

    printf '[revisions "HEAD~4..HEAD~3"]\nbuild = sed -i "s/#error.*/#define BUG 1/" version.h && make\n' >>vivo.conf
    expect 0 vivo bisect "$ID" --json
    assert_culprit '3 broken'
}

a_commit_that_adds_the_function_is_reported_as_that() {
    commits absent absent bug bug absent
    adopt_finding
    expect 0 vivo bisect "$ID" --json
    assert_culprit '3 bug'
    assert_json '.adds_function and (.summary | test("adds the function pick"))'
    expect 0 vivo bisect "$ID" --fix --json
    assert_culprit '5 absent'
    assert_json '.removes_function'
    expect 125 vivo replay "$ID" --rev HEAD
    assert_out 'no function pick'
}

a_function_that_is_away_for_a_while_is_not_clean() {
    commits clean bug absent absent absent absent absent bug absent absent absent bug clean
    adopt_finding
    expect 0 vivo bisect "$ID" --bad HEAD~1 --json
    assert_culprit '2 bug'
    expect 0 vivo bisect "$ID" --fix --bad HEAD~11 --json
    assert_culprit '13 clean'
}

other_calls_are_tried_and_misfits_are_untestable() {
    commits detour unreached unfit
    adopt_finding
    expect 1 vivo replay "$ID" --rev ..HEAD --json
    assert_json 'map(.verdict) == ["same-crash", "untestable", "untestable"]'
    assert_json 'map(.reason) | (.[0] | test("others were tried")) and (.[1] | test("never reached"))
        and (.[2] | test("parameters"))'
}

a_host_that_fails_is_named_and_the_tests_stand_in() {
    commits bug
    adopt_finding
    printf '[revisions "HEAD"]\nrun = ./gone\n' >>vivo.conf
    expect 125 vivo replay "$ID" --rev HEAD
    assert_out 'host "host" exited with status 127'
    assert_out 'gone: not found'
    echo 'tests = ./host' >>vivo.conf
    expect 1 vivo replay "$ID" --rev HEAD
}

without_a_clean_commit_it_says_at_least_since() {
    commits broken bug bug
    adopt_finding
    expect 0 vivo bisect "$ID" --json
    assert_equal "$(json '"\(.result) \(.commit)"')" "at-least-since $(commit_of '2 bug')"
    expect 2 vivo bisect "$ID" --fix
    assert_err 'it is not fixed'
}

a_shallow_clone_is_named_as_the_limit() {
    mkdir whole
    (cd whole && commits clean bug bug bug)
    git clone -q --depth 2 "file://$PWD/whole" shallow
    cd shallow
    adopt_finding
    expect 0 vivo bisect "$ID"
    assert_out "at least since $(commit_of '3 bug' | cut -c-10)"
    assert_out 'git fetch --unshallow'
}

no_repository_is_a_clear_error() {
    adopt_finding
    expect 2 vivo bisect "$ID"
    assert_err 'is not in a git repository'
}

uncommitted_changes_are_blamed_on_no_commit() {
    commits bug clean
    adopt_finding
    version bug
    expect 0 vivo bisect "$ID" --json
    assert_json '.result == "uncommitted" and .commit == null and .candidates == []'
    git checkout -qf HEAD~1
    version clean
    expect 0 vivo bisect "$ID" --fix
    assert_out 'fixed only by uncommitted changes'
}

a_crash_that_is_long_fixed_is_looked_for() {
    commits clean clean bug bug clean clean clean clean clean clean clean
    adopt_finding
    expect 0 vivo bisect "$ID" --json
    assert_culprit '3 bug'
    expect 0 vivo bisect "$ID" --fix --json
    assert_culprit '5 clean'
    expect 2 vivo bisect "$ID" --good HEAD~5
    assert_err 'the crash shows at none of'
}

a_fix_is_found_although_the_newest_commits_are_untestable() {
    commits bug bug bug clean clean broken broken
    adopt_finding
    expect 0 vivo bisect "$ID" --fix --json
    assert_culprit '4 clean'
    git checkout -q HEAD~6
    expect 0 vivo bisect "$ID" --fix --json
    assert_culprit '4 clean'
}

an_end_that_does_not_build_is_stepped_over() {
    commits clean bug bug broken clean broken
    adopt_finding
    expect 0 vivo bisect "$ID" --bad HEAD~2 --json
    assert_culprit '2 bug'
    assert_err '--bad HEAD~2 is untestable'
    git checkout -q HEAD~4
    expect 0 vivo bisect "$ID" --fix --good main --json
    assert_equal "$(json '.candidates[]')" "$(git rev-list main~3..main~1)"
    expect 0 vivo show --quick "$ID"
    assert_out "introduced  by $(commit_of '2 bug')"
    assert_out "fixed       by one of 2 commits, at the latest $(commit_of '5 clean')"
}

# many_functions NAME VALUE
many_functions() {
    seq 300 | sed "s/.*/int $1&(void)\n{\n    return $2;\n}/"
}

a_large_culprit_fits_a_screen_with_the_cause_first() {
    commits clean
    printf 'int main(void)\n{\n    return 1;\n}\n' >unit_test.c
    git add unit_test.c
    git commit -qm test
    sed -i 's/return 1/return 0/' unit_test.c
    { many_functions before 1 && sed 's/&& BUG)/\&\& !BUG)/' lib.c && many_functions after 2; } >new.c
    mv new.c lib.c
    git commit -qam "$(seq 100)" -m "$(seq 100)"
    adopt_finding
    expect 0 vivo bisect "$ID"
    assert test "$(wc -l <"$OUT")" -le 42
    assert_out "in pick, on the crash's stack"
    assert_out '+    return index < 4 || (index == 4 && !BUG)'
    refute grep -q 'return 0\|before1(' "$OUT"
    assert grep -Eq 'Its other changes are in lib.c, unit_test.c \(2[0-9]{3} lines\)' "$OUT"
    expect 0 vivo export "$ID" ../report
    assert grep -q "introduced  by $(git rev-parse HEAD)" ../report/report.md
}

a_fix_off_the_stack_is_shown_if_the_input_runs_it() {
    version bug
    printf 'static int limit(int index)\n{\n    return index;\n}\n\n\n\n\n' >new.c
    printf 'int unused(void)\n{\n    return 1;\n}\n' >>new.c
    sed 's/table\[index\]/table[limit(index)]/' lib.c >>new.c
    mv new.c lib.c
    git init -q && git add -A && git commit -qm bug
    sed -i 's/return index;/return index % 4;/; s/return 1;/return 2;/' lib.c
    sed -i 's/pick(1)/pick(3)/' host.c
    git commit -qam fix
    adopt_finding
    expect 0 vivo bisect "$ID" --fix
    assert_out 'lib.c:3 in limit, run by the input'
    refute grep -q 'return 2\|pick(3)' "$OUT"
}

a_good_end_on_a_branch_with_the_fix_does_not_mislead() {
    commits clean bug bug
    git checkout -qb side
    commits clean
    git checkout -q main
    commits bug
    adopt_finding
    expect 0 vivo bisect "$ID" --good side --json
    assert_culprit '2 bug'
}

a_subfolder_of_a_linked_worktree_works() {
    git init -q first
    mkdir first/lib
    (cd first/lib && commits clean clean bug bug)
    git -C first commit -q --allow-empty --amend -m "$(printf '\033[2Jx')"
    git -C first worktree add -q --detach ../second
    git -C first checkout -q HEAD~3
    cd second/lib
    adopt_finding
    expect 0 vivo bisect "$ID" --json
    assert_culprit '3 bug'
    expect 1 vivo replay "$ID" --rev HEAD~1..HEAD
    assert_out '\x1b[2Jx'
}

a_submodule_is_built_at_its_pinned_commit() {
    mkdir library project
    (cd library && commits clean bug)
    cd project
    git init -q
    git -c protocol.file.allow=always submodule -q add ../library sub
    git -C sub checkout -q HEAD~1
    git commit -qam old
    git -C sub checkout -q main
    git commit -qam new
    git clone -q . ../bare
    for project in . ../bare; do
        (cd "$project" && adopt_finding && sed -i 's|= make|& -C sub|; s|\./host|sub/host|' vivo.conf)
    done
    expect 0 vivo bisect "$(cat "$SHARED/id")" --json
    assert_culprit new
    expect 125 vivo -C ../bare replay "$(cat "$SHARED/id")" --rev HEAD
    assert_out 'the submodule sub is empty'
}

# The host is unlucky at every ninth start, and the finding is on record as seldom reproducing.
a_flaky_crash_is_run_until_it_shows() {
    commits clean flaky flaky
    adopt_finding
    cat >start <<END
echo >>"$SCRATCH/starts"
[ \$((\$(wc -l <"$SCRATCH/starts") % 9)) != 0 ] || export UNLUCKY=1
exec ./host
END
    sed -i 's|\./host|sh start|' vivo.conf
    sqlite3 .vivo/store.db 'UPDATE finding_inputs SET reproduced = 5, runs = 10'
    expect 0 vivo bisect "$ID" --json
    assert_culprit '2 flaky'
    assert_json '.steps | map(.runs) | min > 1'
}

shelved() {
    find .vivo/cache/*/shelf -mindepth 1 -maxdepth 1 | wc -l
}

builds_are_incremental_and_kept_within_the_limit() {
    commits clean bug other
    adopt_finding
    expect 1 vivo replay "$ID" --rev ..HEAD --json
    assert_json 'map(.verdict) == ["clean", "same-crash", "other-crash"]'
    assert_equal "$(grep -c '^building what changed' "$ERR")" 2
    expect 1 vivo replay "$ID" --rev HEAD~1 --fresh
    refute grep -q '^building' "$ERR"
    assert_equal "$(shelved)" 2
    size=$(du -sk .vivo/work/history | cut -f1)
    sed -i "s/^build.*/&\nhistory_cache = $((size * 3 / 2))K/" vivo.conf
    expect 0 vivo replay "$ID" --rev HEAD~2 --fresh
    assert_equal "$(shelved)" 1
}

objects() {
    find .vivo/cache/*/objects -type f | wc -l
}

# A changed Makefile empties the tree, and then only flags that change the code make new objects.
a_clean_build_takes_objects_from_the_cache() {
    commits bug
    echo '# the same' >>Makefile
    git commit -qam comment
    echo 'CFLAGS = -DOTHER_BUG=1' >>Makefile
    git commit -qam flag
    adopt_finding
    expect 1 vivo replay "$ID" --rev ..HEAD~1 --json
    assert_json 'map(.verdict) == ["same-crash", "same-crash"]'
    assert_equal "$(objects)" 2
    expect 0 vivo replay "$ID" --rev HEAD
    assert_out other-crash
}

shared prepare
check untestable_commits_at_the_boundary_give_a_range
check a_commit_that_adds_the_function_is_reported_as_that
check a_function_that_is_away_for_a_while_is_not_clean
check other_calls_are_tried_and_misfits_are_untestable
check a_host_that_fails_is_named_and_the_tests_stand_in
check without_a_clean_commit_it_says_at_least_since
check a_shallow_clone_is_named_as_the_limit
check no_repository_is_a_clear_error
check uncommitted_changes_are_blamed_on_no_commit
check a_crash_that_is_long_fixed_is_looked_for
check a_fix_is_found_although_the_newest_commits_are_untestable
check an_end_that_does_not_build_is_stepped_over
check a_large_culprit_fits_a_screen_with_the_cause_first
check a_fix_off_the_stack_is_shown_if_the_input_runs_it
check a_good_end_on_a_branch_with_the_fix_does_not_mislead
check a_subfolder_of_a_linked_worktree_works
check a_submodule_is_built_at_its_pinned_commit
check a_flaky_crash_is_run_until_it_shows
check builds_are_incremental_and_kept_within_the_limit
check a_clean_build_takes_objects_from_the_cache
