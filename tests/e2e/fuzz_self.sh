#!/bin/sh
# vivo fuzzes its own parsers, as `make fuzz-self` does at length.
. "$(dirname "$0")/../support/e2e.sh"

every_parser_is_fuzzed_and_holds() {
    "$SOURCE/tests/fuzz/stage" .
    # A third of the time: optimising and UBSan slow the build, and leak checks each new seed.
    sed -i 's/^sanitizers = .*/sanitizers = address/; s/^build = .*/& CFLAGS=-O0/' vivo.conf
    for parser in config constraints grammar model report afllive listing verdicts source names dictionary plan \
        makefile; do
        run vivo fuzz --point "probe_$parser" --jobs 1 --seed 1 --execs 1000 --json
        [ "$STATUS" = 0 ] || fail "$(vivo findings)"
    done
    assert_json '.points | length == 13 and all(.execs >= 1000 and .blocks_host > 100)'
    assert_json '.points | any(.blocks_covered > .blocks_host)'
}

check every_parser_is_fuzzed_and_holds
