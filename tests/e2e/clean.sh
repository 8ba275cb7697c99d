#!/bin/sh
# vivo clean.
. "$(dirname "$0")/../support/e2e.sh"

keeps_findings_and_what_is_in_use() {
    use_sample parcel
    expect 1 vivo fuzz --point parcel_parse_label --stop-on-finding --execs 1000000
    vivo findings --json >"$SHARED/before"

    expect 0 flock --shared .vivo/work/main.lock vivo clean
    assert_err 'kept the workspace "main"'
    assert test -x .vivo/work/main/tree/parcel

    expect 0 vivo clean --json
    assert_json '.freed_bytes > 1000000'
    refute test -e .vivo/work/main
    expect 0 vivo findings --json
    assert cmp "$OUT" "$SHARED/before"
    expect 1 vivo replay "$(json '.[0].id')"
}

check keeps_findings_and_what_is_in_use
