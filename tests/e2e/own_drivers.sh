#!/bin/sh
# The drivers that a campaign synthesises by itself.
. "$(dirname "$0")/../support/e2e.sh"

assert_only_the_planted_bug() {
    expect 0 vivo findings --json
    assert_json 'map([.function, .kind]) | unique == [["tags_parse", "heap-buffer-overflow"]]'
}

fuzzes_a_library_that_has_no_host() {
    use_fixture unreached
    rm host.c
    expect 0 vivo init
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 30000 --json
    assert_json '.points | all(.automatic) and any(.name == "fuzz_tags_parse")'
    assert_json '.candidates | any(.name == "fuzz_tags_weigh" and .state == "retired")'
    # Retiring a driver does not start the campaign anew.
    assert_equal "$(grep -c '^fuzzing' "$ERR")" 1
    refute grep -q fuzz_tags_look_up "$OUT"
    assert_only_the_planted_bug

    expect 0 vivo keep fuzz_tags_weigh
    assert grep -q '^driver = tags_weigh(text(text), 0)$' vivo.conf
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 1000
    refute grep -q synthesised "$ERR"
}

tries_drivers_after_the_functions_that_a_host_calls() {
    use_fixture unreached
    printf '[project]\nbuild = make host\nban = tags_weigh\n[host "h"]\nrun = ./host\n' >vivo.conf
    expect 1 vivo fuzz --jobs 1 --seed 1 --time 10m --stop-on-finding
    assert_equal "$(sed -n 's/^\(tagged tags_count\|synthesised\).*/\1/p' "$ERR" | paste -sd, -)" \
        'tagged tags_count,synthesised'
    assert_only_the_planted_bug
    expect 0 vivo status --json
    refute grep -q fuzz_tags_weigh "$OUT"
}

confines_its_own_drivers() {
    use_fixture unreached
    rm host.c
    cat >>tags.c <<END
#include <stdio.h>
__attribute__((constructor)) static void leave_mark(void) { fopen("$PWD/mark", "w"); }
END
    expect 0 vivo init
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 100000 --stop-on-finding
    refute test -e mark
}

check fuzzes_a_library_that_has_no_host
check tries_drivers_after_the_functions_that_a_host_calls
check confines_its_own_drivers
