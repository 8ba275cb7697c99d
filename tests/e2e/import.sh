#!/bin/sh
# Crash files from elsewhere, and what is done with a finding before anybody asks.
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

a_campaign_minimises_and_show_does_not_wait() {
    use_fixture changes
    gate=$(cd .. && pwd)/gate
    printf 'while [ -e "%s" ]; do sleep 0.1; done\nexec ./tool hello.note\n' "$gate" >host.sh
    configure_hosts 'sh host.sh'
    printf '[point "note_read"]\nfuzz = text, size\nrequire = count(text) == size\n' >>vivo.conf
    printf 'from a bug report!! with more' >../poc
    expect 0 vivo import ../poc --json
    id=$(json '.[0].finding.id')

    touch "$gate"
    expect 0 vivo show "$id"
    assert_out 'heap-buffer-overflow in shout'
    assert_out "vivo show $id --wait"
    rm "$gate"

    expect 1 vivo fuzz --jobs 1 --execs 1
    touch "$gate"
    echo 'this does not build' >>note.c
    expect 0 vivo show "$id" --json
    assert_json '.minimized and .args.size == 2 and .limitation == null'
    assert_json '.arguments[0].blame == "needed"'
}

check a_campaign_minimises_and_show_does_not_wait
check a_file_becomes_a_finding_with_no_point_tagged
check a_file_past_the_bound_of_its_point_is_not_cut
