#!/bin/sh
# Fuzzing begins with the first tests, and the rest of the suite is recorded meanwhile.
. "$(dirname "$0")/../support/e2e.sh"
. "$(dirname "$0")/../support/campaigns.sh"
. "$(dirname "$0")/../support/terminal.sh"

# The second test waits until the case lets it go. Only it calls late(), which has the bug.
use_project() {
    CASE=$(mktemp -d "$SHARED/case-XXXXXX")
    cat >lib.c <<'END'
#include <stddef.h>
int early(const char *data, size_t size)
{
    int digits = 0;
    for (size_t i = 0; i < size; i++) {
        if (data[i] >= '0' && data[i] <= '9')
            digits++;
        else if (data[i] == '-')
            return -digits;
    }
    return digits;
}

int late(const char *data, size_t size)
{
    if (size > 1 && data[0] == '!')
        return data[size];
    return size > 2 && data[1] == '?';
}
END
    for name in early late; do
        printf '#include <stddef.h>\nint %s(const char *, size_t);\nint main(void) { return %s("abc", 3); }\n' \
            "$name" "$name" >"test_$name.c"
    done
    cat >Makefile <<END
all: test_early test_late
test_%: test_%.c lib.o
	\$(CC) \$^ -o \$@
early.passed:
	./test_early && touch \$@
check: early.passed
	until [ -e '$CASE/go' ]; do sleep 0.1; done
	./test_late
END
}

let_go() {
    touch "$CASE/go"
}

fuzzes_while_the_suite_runs() {
    use_project
    expect 0 vivo init --build make --tests 'make check'
    background vivo fuzz --jobs 1 --stop-on-finding >"$CASE/log" 2>&1
    wait_until status_is 'any(.points[]; .name == "early" and .execs > 0)'
    wait_until status_is '.activity // "" | test("running the tests")'
    let_go
    wait_until has_ended "$PID"
    assert findings_are 'any(.[]; .point == "late" and .state == "open")'
    assert grep -q 'recorded the rest of the test suite' "$CASE/log"
    assert nothing_is_left
}

fuzzes_while_hosts_are_searched_for() {
    use_project
    rm test_late.c
    for number in 1 2 3; do
        cat >"fuzz_$number.c" <<END
#include <stddef.h>
int late(const char *, size_t);
int LLVMFuzzerTestOneInput(const char *data, size_t size) { return late(data, size) * 0; }
END
    done
    printf 'test_early: test_early.c lib.o\ncheck:\n\t./test_early\n' >Makefile
    expect 0 vivo init
    expect 0 vivo functions
    assert grep -qx 'discover = more-hosts' vivo.conf
    expect 1 vivo fuzz --jobs 1 --time 10m --stop-on-finding
    assert_equal "$(sed -n 's/^\(tagged early\|found a host: .vivo-hosts.fuzz_1\).*/\1/p' "$ERR" | paste -sd, -)" \
        'tagged early,found a host: .vivo-hosts/fuzz_1'
    assert findings_are 'any(.[]; .function == "late" and .state == "open")'
    run vivo fuzz --jobs 1 --execs 1
    assert_equal "$(grep -c '^\[host' vivo.conf) $(grep -c '^discover' vivo.conf)" '3 0'
    assert nothing_is_left
}

the_workbench_takes_new_tests_in_without_disturbing_the_user() {
    use_project
    expect 0 vivo init --build make --tests 'make check'
    open_terminal 'vivo --jobs 1'
    see 'running the tests: 1 so far'
    press 2
    see SUGGESTED
    press / e a r l y Enter t Down C-e
    write ' && size != 77'
    let_go
    wait_until status_is 'any(.points[]; .name == "late" and .execs > 0)'
    write 7
    see 'size != 777'
    press Escape
    see "Enter call graph"
    press Escape / l a t e Enter
    see 'hosts call it: 1 in all'
    assert grep -q '/late' "$OUT"
    refute grep -qw early "$OUT"
}

fuzzes_while_further_hosts_are_recorded_and_records_none_twice() {
    use_project
    cat >tool.c <<'END'
#include <string.h>
int early(const char *, size_t);
int main(int argc, char **argv) { return early(argv[1], strlen(argv[1])) * 0; }
END
    cat >vivo.conf <<END
[project]
build = make lib.o && \$CC tool.c lib.o -o tool
[host "first"]
run = echo >>'$CASE/runs'; ./tool abc
[point "early"]
fuzz = data, size
require = count(data) == size
END
    expect 0 vivo coverage
    printf '[host "second"]\nrun = while [ -e %s ]; do sleep 0.1; done; ./tool of-the-second\n' \
        "'$CASE/hold'" >>vivo.conf
    expect 0 vivo build
    touch "$CASE/hold"
    background vivo fuzz --jobs 1 >"$CASE/log" 2>&1
    wait_until status_is '.points[0] | .execs > 0 and .contexts == 1'
    rm "$CASE/hold"
    wait_until status_is '.points[0].contexts == 2'
    cp vivo.conf "$CASE/vivo.conf"
    printf '[host "endless"]\nrun = sleep 1000\n' >>vivo.conf
    wait_until grep -q 'recording host "endless"' "$CASE/log"
    kill "$PID"
    assert wait "$PID"
    assert grep -q 'no open findings' "$CASE/log"
    cp "$CASE/vivo.conf" vivo.conf
    expect 0 vivo seeds early --all --out "$CASE/seeds"
    assert grep -rqx of-the-second "$CASE/seeds"
    rm .vivo/store.db*
    runs=$(wc -l <"$CASE/runs")
    printf '[host "third"]\nrun = ./tool 3\n' >>vivo.conf
    expect 0 vivo coverage
    assert_equal "$(wc -l <"$CASE/runs")" "$runs"
}

fuzzes_one_point_while_the_host_of_another_is_slow_to_reach_it() {
    use_project
    sed -i 's/data\[size\]/data[0]/' lib.c
    hold="while [ -e '$CASE/hold' ]; do touch '$CASE/held'; sleep 0.1; done"
    expect 0 vivo init --build make --host ./test_early --host "$hold; ./test_late"
    add_point early
    add_point late
    # Its calls are now recorded, so only its worker runs the host again.
    expect 0 vivo coverage
    expect 0 vivo untag late
    touch "$CASE/hold"
    background vivo fuzz --jobs 1 >"$CASE/log" 2>&1
    wait_until status_is '.points[0].execs > 0'
    add_point late
    wait_until test -e "$CASE/held"
    expect 0 vivo status --json
    before=$(json '.points[] | select(.name == "early").execs')
    wait_until status_is "any(.points[]; .name == \"early\" and .execs > $before + 500000)"
    rm "$CASE/hold"
    kill "$PID"
    assert wait "$PID"
}

a_campaign_ends_before_the_suite() {
    use_project
    expect 0 vivo init --build make --tests 'make check'
    expect 0 vivo fuzz --jobs 1 --time 1m --execs 500
    assert_err 'the rest of the test suite is recorded meanwhile'
    assert nothing_is_left
    let_go
    # The first test is up to date for make, and does not run again.
    expect 0 vivo build --json
    assert_json '.hosts == ["test test_early", "test test_late"]'
}

waits_for_the_test_that_reaches_a_point_of_the_user() {
    use_project
    expect 0 vivo init --build make --tests 'make check'
    add_point late
    background vivo fuzz --jobs 1 --stop-on-finding >"$CASE/log" 2>&1
    wait_until grep -q 'running the rest of the tests' "$CASE/log"
    let_go
    wait_until has_ended "$PID"
    assert findings_are 'any(.[]; .point == "late" and .state == "open")'
    refute grep warning "$CASE/log"
}

waits_for_the_test_of_a_finding_after_a_repair() {
    use_project
    expect 0 vivo init --build make --tests 'make check'
    add_point late
    let_go
    expect 1 vivo fuzz --jobs 1 --stop-on-finding --execs 200000
    expect 0 vivo untag late
    add_point early
    rm "$CASE/go"
    sed -i 's/data\[size\]/data[size - 1]/' lib.c
    echo >>Makefile
    background vivo fuzz --jobs 1 --time 1m --execs 500 >"$CASE/log" 2>&1
    wait_until grep -q 'running the rest of the tests' "$CASE/log"
    let_go
    wait_until has_ended "$PID"
    assert findings_are 'all(.[]; .state == "fixed")'
}

a_guessed_host_is_not_blamed_while_the_suite_has_yet_to_build_it() {
    use_project
    sed -i 's/^all: .*/all: test_early/; s/^\t.\/test_late/\tmake test_late/' Makefile
    expect 0 vivo init --build make --tests 'make check'
    printf '[host "late"]\nrun = ./test_late\nguessed = yes\n' >>vivo.conf
    background vivo fuzz --jobs 1 --stop-on-finding >"$CASE/log" 2>&1
    wait_until status_is 'any(.points[]; .name == "early" and .execs > 0)'
    let_go
    wait_until has_ended "$PID"
    assert findings_are 'any(.[]; .point == "late" and .state == "open")'
    refute grep warning "$CASE/log"
}

a_host_may_need_what_the_suite_builds_later() {
    use_project
    sed -i 's/^all: .*/all: test_early/; s/^\tuntil .*/&; make test_late/' Makefile
    expect 0 vivo init --build make --tests 'make check' --host ./test_late
    add_point late
    background vivo fuzz --jobs 1 --stop-on-finding >"$CASE/log" 2>&1
    wait_until grep -q 'recording host' "$CASE/log"
    let_go
    wait_until has_ended "$PID"
    assert findings_are 'any(.[]; .point == "late" and .state == "open")'
}

check fuzzes_while_the_suite_runs
check fuzzes_while_hosts_are_searched_for
check the_workbench_takes_new_tests_in_without_disturbing_the_user
check fuzzes_while_further_hosts_are_recorded_and_records_none_twice
check fuzzes_one_point_while_the_host_of_another_is_slow_to_reach_it
check a_campaign_ends_before_the_suite
check waits_for_the_test_that_reaches_a_point_of_the_user
check waits_for_the_test_of_a_finding_after_a_repair
check a_guessed_host_is_not_blamed_while_the_suite_has_yet_to_build_it
check a_host_may_need_what_the_suite_builds_later
