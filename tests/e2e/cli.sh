#!/bin/sh
# What all commands share: finding the command and the project, options, help and errors.
. "$(dirname "$0")/../support/e2e.sh"

prints_version_and_help() {
    expect 0 vivo --version
    assert grep -qE '^vivo [0-9]+\.[0-9]+\.[0-9]+$' "$OUT"
    expect 0 vivo --help
    assert_out 'list the commands'
    expect 0 vivo help --help
    assert_out 'usage: vivo help [COMMAND]'
}

offers_the_nearest_command() {
    expect 2 vivo hlep
    assert_err 'no command "hlep"; did you mean "help"?'
}

refuses_wrong_usage() {
    expect 2 vivo help a b
    assert_err 'unexpected argument "b"'
    expect 2 vivo help --frobnicate
    assert_err 'help has no option --frobnicate'
    expect 2 vivo -C nowhere help
    assert_err 'cannot change to nowhere'
    expect 2 vivo -C
}

# Each spelling must bring the same value to the command, which then refuses it.
reads_options_as_getopt_does() {
    mkdir project
    printf '[project]\nbuild = true\n' >project/vivo.conf
    for spelling in -j0 '-j 0' -j=0 --jobs=0 '--jobs 0' '--jo 0' --job=0 '-j1 -j0'; do
        # shellcheck disable=SC2086 # some are two words
        expect 2 vivo fuzz -Cproject $spelling
        assert_err '--jobs takes a whole number from 1 to 256, not "0"'
    done
    expect 2 vivo -Cproject fuzz -j -h
    assert_err 'not "-h"'
    expect 0 vivo fuzz -hj1
    assert_out 'usage: vivo fuzz'
    expect 0 vivo --directory project status --js
    assert_json '.points == []'
    expect 0 vivo --directory=project status
    expect 2 vivo help -- -j1
    assert_err 'no command "-j1"'
}

explains_options_that_it_cannot_read() {
    expect 2 vivo fuzz --s 1
    assert_err '--s may be --seed or --stop-on-finding'
    expect 2 vivo fuzz -json
    assert_err 'did you mean "--json"?'
    expect 2 vivo fuzz --json=no
    assert_err '--json takes no value'
    expect 2 vivo fuzz -j
    assert_err 'missing argument for --jobs'
    expect 2 vivo fuzz -xj1
    assert_err 'fuzz has no option -xj1'
    expect 2 vivo fuzz --jbos=1
    assert_err 'fuzz has no option --jbos; did you mean "--jobs"?'
}

escapes_what_it_quotes() {
    expect 2 vivo "$(printf 'x\033[2J\377')"
    assert_err 'x\x1b[2J\xff'
}

reports_a_failed_write() {
    expect 3 sh -c 'vivo help >/dev/full'
    assert_err 'cannot write to standard output'
}

check prints_version_and_help
check offers_the_nearest_command
check refuses_wrong_usage
check reads_options_as_getopt_does
check explains_options_that_it_cannot_read
check escapes_what_it_quotes
check reports_a_failed_write
