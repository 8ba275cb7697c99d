#!/bin/sh
# Functions are shown and typed by the names that their users write.
. "$(dirname "$0")/../support/e2e.sh"

build_names() {
    use_fixture names
    cp vivo.conf untagged.conf
    vivo functions --json >functions.json
}

enter_names() {
    cd "$SHARED"
    cp untagged.conf vivo.conf
}

# means TYPED SHOWN
means() {
    expect 0 vivo functions --json "$1"
    assert_equal "$(json '.[0].name')" "$2"
}

shows_the_shortest_unique_names() {
    assert_equal "$(jq -r '.[].name' "$SHARED/functions.json" | LC_ALL=C sort)" 'Shelf::Count()
Shelf::Count() const
Shelf::Load()
Shelf::Load(const char*, unsigned long)
Shelf::Put(const char*, unsigned long)
Shelf::Put(const string&)
Shelf::Put(int)
Shelf::Shelf
Shelf::operator[]
Shelf::~Shelf
Shelf::~Shelf[deleting]
label_old_v1
label_read
label_width
label_write
main
old::Box::Load
store::Box::Load
twice<int>
twice<long>'
}

takes_names_as_they_are_shown_and_symbols() {
    enter_names
    jq -r '.[] | .name, .symbol' functions.json | while read -r name && read -r symbol; do
        means "$name" "$name"
        means "$symbol" "$name"
    done
}

takes_other_spellings() {
    enter_names
    load='Shelf::Load(const char*, unsigned long)'
    means Shelf::Load "$load"
    means store::Shelf::Load "$load"
    means shelf.cpp:Shelf::Load "$load"
    means shelf.cpp:_ZN5store5Shelf4LoadEPKcm "$load"
    means 'Put(const char *, size_t)' 'Shelf::Put(const char*, unsigned long)'
    means 'Shelf::Put(char const*,unsigned long)' 'Shelf::Put(const char*, unsigned long)'
    means 'store::Shelf::Put(const std::string &)' 'Shelf::Put(const string&)'
    means 'Count(void)' 'Shelf::Count()'
    means 'Count()const' 'Shelf::Count() const'
    means 'store::Shelf::~Shelf' 'Shelf::~Shelf'
    means inner_reader label_read
    means inner_writer label_write
    means v2_label_width label_width
    means 'operator[]' 'Shelf::operator[]'
}

offers_the_names_that_were_perhaps_meant() {
    enter_names
    expect 2 vivo tag Box::Load
    assert_err 'name one of store::Box::Load, old::Box::Load'
    expect 2 vivo tag Shelf::Put
    assert_err "name one of 'Shelf::Put(int)', 'Shelf::Put(const char*, unsigned long)'"
    expect 2 vivo tag 'Shelf::Put(float)'
    assert_err "did you mean 'Shelf::Put(int)'"
    expect 2 vivo tag Shelf::Laod
    assert_err 'did you mean "Shelf::Load()"'
}

a_private_method_is_not_public() {
    enter_names
    assert_equal "$(jq -r '.[] | select(.name | startswith("Shelf::Load")) | .role' functions.json | sort | xargs)" \
        'internal public'
}

calls_of_an_alias_are_calls_of_its_function() {
    enter_names
    assert_equal "$(jq -r '.[] | select(.name == "label_read") | .role' functions.json)" public
    expect 0 vivo graph calls main --format dot
    assert_out label_read
    assert_out Shelf::Shelf
}

a_point_answers_to_every_name_of_its_function() {
    enter_names
    printf '[point "inner_reader"]\nfuzz = text\n' >>vivo.conf
    expect 0 vivo tag label_read --require 'string(text)'
    expect 0 vivo tag _ZN5store5Shelf4LoadEPKcm
    assert_equal "$(grep '^\[point' vivo.conf)" '[point "inner_reader"]
[point "Shelf::Load(const char*, unsigned long)"]'
    expect 0 vivo untag label_read
    expect 0 vivo untag store::Shelf::Load
    refute grep -q '^\[point' vivo.conf
}

findings_name_the_overload() {
    enter_names
    put='Shelf::Put(const char*, unsigned long)'
    expect 0 vivo tag "$put" --fuzz 'text, size' --require 'count(text) == size && size <= 8'
    fuzz_until_found 1 200000
    expect 0 vivo findings --json
    assert_equal "$(json '.[0].function')" "$put"
    id=$(json '.[0].id')
    expect 0 vivo show "$id"
    assert_out "$put shelf.cpp:"
    expect 1 vivo replay "$id"
    expect 0 vivo debug "$id" -- -batch -ex frame
    assert grep -q '^#0 .*store::Shelf::Put ' "$OUT"
    expect 0 vivo graph calls Shelf::Load
    assert_out '✗1'
}

a_call_that_never_throws_is_no_blocker() {
    enter_names
    expect 0 vivo tag Shelf::Load --fuzz 'text, size' --require 'count(text) == size && size <= 8'
    vivo fuzz --jobs 1 --execs 100 || true
    expect 0 vivo blockers
    refute grep -q exception "$OUT"
    expect 0 vivo map Shelf::Load
    assert_out 'behind calls that never throw'
}

bash_completes_after_colons() {
    enter_names
    # shellcheck disable=SC2016 # these are for bash
    expect 0 bash -c '. "$0"; COMP_WORDBREAKS=:; COMP_WORDS=(vivo tag store :: Box :: Lo); COMP_CWORD=6
        _vivo; echo "${COMPREPLY[*]}"' "$SOURCE/packaging/vivo.bash"
    assert_equal "$(cat "$OUT")" Load
}

shared build_names
check shows_the_shortest_unique_names
check takes_names_as_they_are_shown_and_symbols
check takes_other_spellings
check offers_the_names_that_were_perhaps_meant
check a_private_method_is_not_public
check calls_of_an_alias_are_calls_of_its_function
check a_point_answers_to_every_name_of_its_function
check findings_name_the_overload
check a_call_that_never_throws_is_no_blocker
check bash_completes_after_colons
