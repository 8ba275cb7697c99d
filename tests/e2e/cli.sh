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
check escapes_what_it_quotes
check reports_a_failed_write
