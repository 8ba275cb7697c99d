#!/bin/sh
# What CI does with a change: which findings fail the job, and what is said of the changed lines.
# shellcheck source=../support/fuzzing.sh
. "$(dirname "$0")/../support/fuzzing.sh"

# use_base SEED...: a repository whose one commit, `base`, has an old bug. The point's seeds have
# these bytes, so that no case depends on luck.
use_base() {
    use_fixture changes
    configure_hosts './tool hello.note'
    printf '[point "main"]\nfuzz = @input\nseeds = seeds\n' >>vivo.conf
    mkdir seeds
    for seed; do printf %s "$seed" >"seeds/$seed"; done
    git init -q && git add . && git commit -qm base && git tag base
}

# change CODE: puts it into the loop, and moves all lines down.
change() {
    sed -i "s|/\* Changes go here. \*/|$1|; 1i /* One more line. */" note.c
}

add_new_bug() {
    change "if (size == 9 \&\& !__builtin_memcmp(text, \"new bug 9\", 9))\n*(volatile int *)0 = 1;"
}

# gate STATUS [OPTION]...
gate() {
    gate_status=$1
    shift
    expect "$gate_status" vivo fuzz --jobs 1 --seed 1 --execs 300 --changed-since base --fail-on new "$@"
}

only_a_new_finding_fails_the_job() {
    use_base 'a!!' 'new bug 9'
    change 'words += text[at] == 9;'
    gate 0
    assert_out '0 new since base, and 1 that it has too'
    assert grep -Eq '^  old  [0-9a-f]{8}  heap-buffer-overflow in shout' "$OUT"
    expect 1 vivo fuzz --jobs 1 --execs 1 --changed-since base --fail-on open --json
    assert_json '.new_findings == null and .changes.covered == 1'
    git checkout -q note.c
    add_new_bug
    gate 1 --json
    assert_json '.open_findings == 2 and .new_findings == 1'
    assert_json '.base_checks | map([.new, .verdict]) == [[false, "same-crash"], [true, "clean"]]'
    assert_json '.changes.files[0].uncovered == []'
}

a_finding_that_cannot_be_tested_at_the_base_is_new() {
    use_base 'a!!'
    echo '#error unfinished' >>note.h
    git commit -qam broken && git tag -f base && git revert -n HEAD
    gate 1
    assert_out 'it cannot be tested at base: the build failed'
}

an_old_finding_does_not_stop_the_campaign() {
    use_base 'a!!'
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 30000 --changed-since base --fail-on new \
        --stop-on-finding --json
    assert_json '.open_findings == 1 and .execs >= 30000'
}

changed_lines_are_told_apart_by_who_runs_them() {
    use_base
    sed -i 's/^fuzz = .*/fuzz = text, size\nrequire = count(text) == size \&\& size < 9/; s/"main"/"note_read"/' vivo.conf
    change 'if (size > 9)\nreturn -1;'
    sed -i 's/return 0;/return argc - 2;/' tool.c
    echo 'int main(void) { return 0; }' >note_test.c
    run vivo fuzz --jobs 1 --seed 1 --execs 300 --changed-since base
    assert_out 'fuzzing covered 1 of the 3 lines changed since base'
    assert_out 'note.c: covered 20; not covered 21'
    assert_out 'tool.c: run only by the hosts 13'
}

wrong_options_are_refused_before_the_build() {
    use_base
    expect 2 vivo fuzz --fail-on new
    assert_err 'add --changed-since REV'
    expect 2 vivo fuzz --fail-on all
    assert_err 'takes open or new'
    expect 2 vivo fuzz --fail-on new --changed-since nowhere
    assert test ! -e .vivo/work
}

a_committed_verdict_holds_in_a_fresh_clone() {
    use_base 'a!!' 'new bug 9'
    expect 0 vivo import seeds/'a!!' --json
    id=$(json '.[0].finding.id')
    expect 0 vivo mark "$id" false-positive --note 'nobody shouts'
    expect 0 vivo verdicts --save --json
    assert_json ".[0] | .findings == [\"$id\"] and .note == \"nobody shouts\""
    echo '# Agreed on Monday.' >>vivo.verdicts
    expect 0 vivo mark "$id" flaky
    assert_equal "$(grep -c '^verdict = flaky\|^note = nobody\|Monday' vivo.verdicts)" 3
    expect 0 vivo mark "$id" false-positive
    git add vivo.verdicts && git commit -qm verdict
    git clone -q . ../ci && cd ../ci || exit

    # The line moves and is edited, the file gets CRLF, and another bug comes beside the first.
    add_new_bug
    sed -i "s/marks\[2 + at % 2\] = '!';/marks[at % 2 + 2] = '?';/" note.c
    sed -i 's/$/\r/' vivo.verdicts
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 300
    expect 0 vivo findings --json
    assert_json 'map([.function, .state, .note]) ==
        [["note_read", "open", null], ["shout", "false-positive", "nobody shouts"]]'
    expect 0 vivo mark "$(json '.[0].id')" false-positive
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 300
    rm vivo.verdicts
    expect 0 vivo findings --json
    assert_json 'map(.state) == ["open", "open"]'
}

a_verdict_on_a_string_holds_when_a_file_leads_to_the_crash() {
    cat >digits.c <<'END'
#include <string.h>
int digits_count(const char *text)
{
    int count = 0;
    while (strchr("0123456789", text[count]))
        count++;
    return count;
}
END
    cat >tool.c <<'END'
#include <stdio.h>
#include <string.h>
int digits_count(const char *text);
int main(void)
{
    char line[64] = "";
    return !fgets(line, sizeof line, stdin) || digits_count(strdup(line)) < 0;
}
END
    expect 0 vivo init --build 'cc digits.c tool.c -o tool' --host 'echo 12x | ./tool'
    printf 34 >../poc
    expect 0 vivo import ../poc --point digits_count --json
    expect 0 vivo mark "$(json '.[0].finding.id')" false-positive
    expect 0 vivo verdicts --save
    rm .vivo/store.db*
    expect 0 vivo import ../poc --point main
    expect 0 vivo findings --json
    assert_json 'map([.point, .state]) == [["main", "false-positive"]]'
}

a_faulty_verdicts_file_is_refused_with_its_line() {
    use_base
    printf '[finding "a"]\nverdict = fixed\n' >vivo.verdicts
    expect 2 vivo fuzz --execs 1
    assert_err 'vivo.verdicts:2: no verdict "fixed"'
    printf 'version = 1\n<<<<<<< HEAD\n' >vivo.verdicts
    expect 2 vivo findings
    assert_err 'vivo.verdicts:2: a merge has left a conflict'
    printf 'version = 2\n' >vivo.verdicts
    expect 2 vivo verdicts --save
    assert_err 'install a newer one'
    assert_equal "$(cat vivo.verdicts)" 'version = 2'
}

check only_a_new_finding_fails_the_job
check a_finding_that_cannot_be_tested_at_the_base_is_new
check an_old_finding_does_not_stop_the_campaign
check changed_lines_are_told_apart_by_who_runs_them
check wrong_options_are_refused_before_the_build
check a_committed_verdict_holds_in_a_fresh_clone
check a_verdict_on_a_string_holds_when_a_file_leads_to_the_crash
check a_faulty_verdicts_file_is_refused_with_its_line
