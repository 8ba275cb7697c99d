#!/bin/sh
# Crash files from elsewhere.
# shellcheck source=../support/fuzzing.sh
. "$(dirname "$0")/../support/fuzzing.sh"

use_notes() {
    use_fixture changes
    configure_hosts './tool hello.note'
}

a_file_becomes_a_finding_with_no_point_tagged() {
    use_notes
    cp vivo.conf ../before
    printf 'quiet' >../quiet
    printf 'from a bug report!! with more' >../poc
    expect 2 vivo import ../missing
    assert_err 'cannot read ../missing'
    expect 3 vivo import ../quiet
    assert_err 'nothing crashed at main, note_read'
    expect 0 vivo import ../quiet ../poc --json
    assert_json 'map(.result) == ["no-crash", "new"]'
    assert_json '.[1].finding | .state == "open" and .function == "shout" and .point == "main"'
    assert cmp vivo.conf ../before
    expect 0 vivo minimize "$(json '.[1].finding.id')" --json
    assert_json '.args["@input"] == "!!"'

    mkdir -p ../afl/default/crashes ../afl/default/queue
    printf 'a!!' | tee ../afl/default/crashes/README.txt ../afl/default/queue/id:0 \
        >'../afl/default/crashes/id:0,sig:06'
    head -c 1100000 /dev/zero >../afl/default/crashes/id:1
    expect 0 vivo import ../afl --point note_read --json
    assert_json 'map(.result) == ["known", "not-run"]'
}

a_file_past_the_bound_of_its_point_is_not_cut() {
    use_notes
    printf '[point "note_read"]\nfuzz = text, size\nrequire = count(text) == size && size <= 9\n' \
        >>vivo.conf
    { head -c 5000 /dev/zero && printf '!!'; } >../poc
    expect 0 vivo import ../poc --json
    assert_json '.[0].finding | .state == "open" and .point == "note_read" and .args.size <= 9'
}

check a_file_becomes_a_finding_with_no_point_tagged
check a_file_past_the_bound_of_its_point_is_not_cut
