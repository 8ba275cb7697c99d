#!/bin/sh
# What the first release stored opens whole. tests/fixtures/first_release/record.sh says how the
# fixture was written.
. "$(dirname "$0")/../support/e2e.sh"

RELEASE=$FIXTURES/first_release
POINTS='ledger_name ledger_tally ledger_share ledger_month'

use_sources() {
    cp "$RELEASE"/*.[ch] "$RELEASE/vivo.conf" .
}

# write_old_store FOLDER
write_old_store() {
    mkdir -p "$1"
    sqlite3 "$1/store.db" <"$RELEASE/store.sql" >/dev/null
}

use_old_project() {
    use_sources
    write_old_store .vivo
    echo 1 >.vivo/version
}

# The seeds' arguments and the findings' inputs, which no command prints whole.
stored_bytes() {
    sqlite3 "$1/store.db" 'SELECT point, hex(arguments) FROM seeds ORDER BY 1, 2;
        SELECT finding, hex(arguments), report FROM finding_inputs ORDER BY 1, 2, 3'
}

# Each has the keys and the values that the release printed. Later keys do not count.
assert_findings_are_the_same() {
    expect 0 vivo findings --json
    assert_json 'length == 4'
    keys=$(jq -c keys "$RELEASE/findings.json" | head -n 1)
    json -c ".[] | with_entries(select([.key] - $keys == []))" | jq -S . >now
    jq -S . "$RELEASE/findings.json" >before
    assert diff before now
}

assert_findings_work() {
    expect 0 vivo build
    assert_findings_are_the_same
    for id in $(json '.[] | select(.state != "fixed") | .id'); do
        expect 1 vivo replay "$id"
    done
}

opens_with_every_seed_finding_verdict_and_note() {
    use_old_project
    stored_bytes .vivo >bytes
    assert_findings_are_the_same
    assert test "$(sqlite3 .vivo/store.db 'PRAGMA user_version')" -gt 1
    assert_equal "$(stored_bytes .vivo)" "$(cat bytes)"
    assert_findings_work
    for point in $POINTS; do
        vivo seeds --json "$point" | jq -c 'map([.id, .origin]) | sort'
    done >listed
    assert diff "$RELEASE/seeds.json" listed
    expect 0 vivo undo
    assert_out 'ledger_share'
    refute grep -q 'people != 0' vivo.conf
}

its_seeds_are_fuzzed_on_and_a_repair_is_seen() {
    use_old_project
    sed -i 's/memcpy(name, text, size)/memcpy(name, text, size < 8 ? size : 8)/' ledger.c
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 100 --point ledger_tally
    assert_err 'is fixed: stack-buffer-overflow in ledger_name'
    expect 0 vivo seeds --json ledger_tally
    assert_json 'map(select(.id <= 20 and .blocks > 0)) | length == 14'
}

merges_whole_and_is_left_as_it_was() {
    write_old_store old
    cp old/store.db untouched
    mkdir new
    cd new
    use_sources
    expect 0 vivo merge --json ../old
    assert_json '. == {seeds: 20, findings: 4}'
    assert cmp ../old/store.db ../untouched
    assert_equal "$(ls ../old)" store.db
    assert_equal "$(stored_bytes .vivo)" "$(stored_bytes ../old)"
    assert_findings_are_the_same
    assert_findings_work
}

check opens_with_every_seed_finding_verdict_and_note
check its_seeds_are_fuzzed_on_and_a_repair_is_seen
check merges_whole_and_is_left_as_it_was
