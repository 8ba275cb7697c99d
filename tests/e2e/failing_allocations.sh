#!/bin/sh
# `faults = allocations`: an input also chooses the allocation of the library that fails.
# shellcheck disable=SC2016 # jq's variables, and messages with backquotes
. "$(dirname "$0")/../support/fuzzing.sh"

build() {
    use_fixture roster
    configure_hosts './tool trees.txt'
    expect 0 vivo build
}

start_afresh() {
    cd "$SHARED" || exit
    rm -f .vivo/store.db*
    configure_hosts './tool trees.txt'
}

# Its id is then in $id.
finds_unchecked_title() {
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 2000000 --stop-on-finding "$@"
    expect 0 vivo findings --json
    assert_json 'map([.state, .function, .failed_allocation.function, .proven])
        == [["open", "set_title", "set_title", false]]'
    id=$(json '.[0].id')
}

fails_no_allocation_unless_asked() {
    start_afresh
    expect 0 vivo tag roster_parse
    finds_nothing roster_parse
}

names_the_allocation_and_minimises_past_others() {
    start_afresh
    expect 0 vivo tag roster_parse --faults allocations
    assert_out 'faults   allocations'
    finds_unchecked_title
    expect 0 vivo findings
    assert_out 'when an allocation fails in set_title (roster.c:34)'
    expect 0 vivo show "$id"
    assert_out 'bytes, failed at'
    assert_out 'roster_alloc at roster.c:14'
    expect 1 vivo replay "$id"
    expect 0 vivo minimize --json "$id"
    assert_json '.args.text == "#" and .failed_allocation.number == 2'
    expect 0 vivo export --json "$id" "$(mktemp -d)"
    assert_json '.form == "program"'
    expect 1 sh "$(json .folder)/run.sh" "$SHARED"
    assert_err 'Allocation 3 fails'
}

excludes_such_findings_when_switched_off() {
    start_afresh
    expect 0 vivo tag roster_parse --faults allocations
    finds_unchecked_title
    expect 0 vivo tag --faults none
    expect 0 vivo findings --json
    assert_json 'map([.state, .excluded_by]) == [["excluded", "faults = none"]]'
    expect 0 vivo undo
    expect 0 vivo findings --json
    assert_json 'map(.state) == ["open"]'
}

fails_allocations_under_its_own_input_point() {
    start_afresh
    finds_unchecked_title --faults allocations
    assert grep -qx 'fuzz = @input' vivo.conf
    assert grep -q '^automatic = ' vivo.conf
    start_afresh
    expect 0 vivo tag main --faults allocations
    finds_unchecked_title
    expect 0 vivo export --json "$id" "$(mktemp -d)"
    assert_json '.form == "input" and (.proven | not)'
}

overlooks_the_hosts_allocations_and_a_chosen_abort() {
    start_afresh
    expect 0 vivo tag roster_scan --faults allocations
    finds_nothing roster_scan 20000
}

exports_an_assertion_in_a_helper_that_is_inlined_in_several_places() {
    cat >nodes.c <<'END'
#include <assert.h>
#include <stdlib.h>
void *nodes[4];
static int *node_new(int kind)
{
    int *node = calloc(1, sizeof *node);
    assert(node);
    *node = kind;
    if (kind & 1) nodes[3] = node; else if (nodes[0]) nodes[1] = nodes[0];
    return node;
}
int nodes_parse(const char *text)
{
    for (;;) {
        switch (*text++) {
        case 'a': nodes[0] = node_new(1); return 1;
        case 'b': nodes[2] = node_new(2); return 2;
        case 'c': nodes[3] = node_new(7); return 3;
        case 'd': nodes[1] = node_new(9); break;
        default: return 0;
        }
    }
}
END
    printf 'int nodes_parse(const char *);\nint main(void) { return !nodes_parse("ab"); }\n' >host.c
    expect 0 vivo init --build 'cc -c nodes.c && cc host.c nodes.o -o host' --host ./host
    sed -i '/^cflags/d; s/^build = .*/&\ncflags = -O1/' vivo.conf
    expect 0 vivo tag nodes_parse --faults allocations
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 20000 --stop-on-finding
    expect 0 vivo findings --json
    assert_json '.[0].function == "node_new"'
    expect 0 vivo export --json "$(json '.[0].id')" "$(mktemp -d)"
    assert_json '.form == "program"'
    expect 1 sh "$(json .folder)/run.sh" .
    assert_err 'node_new(int): Assertion'
}

commit_all() {
    git add -A
    git commit -q -m "$1"
}

follows_the_allocation_through_revisions() {
    use_fixture roster
    configure_hosts './tool trees.txt'
    git init -q
    cp roster.c "$SCRATCH/unchecked.c"
    sed 's/^    roster->title\[length\]/    if (!roster->title) return;\n&/' roster.c >"$SCRATCH/checked.c"
    cp "$SCRATCH/checked.c" roster.c
    commit_all 'Check it'
    cp "$SCRATCH/unchecked.c" roster.c
    commit_all 'Drop the check'
    culprit=$(git rev-parse HEAD)
    sed -i 's/^    Roster \*roster = calloc/    free(strdup("a")); free(strdup("b"));\n&/' roster.c
    commit_all 'Allocate more'
    expect 0 vivo tag roster_parse --faults allocations
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 2000000 --stop-on-finding
    id=$(vivo findings --json | jq -r '.[0].id')
    expect 0 vivo bisect --json "$id"
    assert_out "$culprit"
    assert_json --arg culprit "$culprit" '.commit == $culprit'

    expect 0 vivo export "$id" "$SCRATCH/exported"
    cp "$SCRATCH/unchecked.c" roster.c
    expect 0 vivo build
    expect 0 vivo findings --json
    assert_json 'map(.state) == ["open"]'
    cp "$SCRATCH/checked.c" roster.c
    expect 0 vivo build
    expect 0 vivo findings --json
    assert_json 'map(.state) == ["fixed"]'
    expect 0 sh "$SCRATCH/exported/run.sh" .
    assert_err 'No failing allocation gives the crash'
}

refuses_what_it_cannot_fail() {
    start_afresh
    expect 2 vivo tag roster_parse --faults allocation
    assert_err 'did you mean "allocations"'
    PROJECT_KEYS='sanitizers = undefined' configure_hosts './tool trees.txt'
    expect 2 vivo tag --faults allocations
    assert_err 'add address to `sanitizers`'
}

shared build
check fails_no_allocation_unless_asked
check names_the_allocation_and_minimises_past_others
check excludes_such_findings_when_switched_off
check fails_allocations_under_its_own_input_point
check overlooks_the_hosts_allocations_and_a_chosen_abort
check exports_an_assertion_in_a_helper_that_is_inlined_in_several_places
check follows_the_allocation_through_revisions
check refuses_what_it_cannot_fail
