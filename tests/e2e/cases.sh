#!/bin/sh
# The cases of a switch are named as their source names them.
. "$(dirname "$0")/../support/e2e.sh"

build_switches() {
    use_fixture switches
    vivo build
}

# has_cases FUNC LINE NAME=VALUE...: in any order.
has_cases() {
    cd "$SHARED"
    expect 0 vivo cases "$1" "$2" --json
    shift 2
    assert_equal "$(json '.[].cases[] | "\(.name)=\(.value)"' | sort)" "$(printf '%s\n' "$@" | sort)"
}

line_of() {
    grep -n -F "$1" "$SHARED/switches.c" | tail -n 1 | cut -d: -f1
}

names_enumerators_also_past_directives_and_in_macros() {
    has_cases by_enumerator "$(line_of 'return 7')" TOKEN_NONE=-1 TOKEN_WORD=0 TOKEN_SPACE=13 \
        TOKEN_LEAD2=1 TOKEN_LEAD3=2 TOKEN_END=12 TOKEN_LAST=14 default=null
    assert_equal "$(json '.[].cases[] | select(.state == "host") | .name')" TOKEN_END
}

names_macros_and_tells_nested_switches_apart() {
    has_cases by_macro "$(line_of 'switch (flags)')" FLAG_WIDE=20 FLAG_ALL=-1 'BIT(3)=8' \
        'FLAG_BASE + 1=17' default=null
    has_cases by_macro "$(line_of 'switch (error)')" ENOENT=2 EINVAL=22 ERANGE=34 default=null
}

names_characters_ranges_and_scopes() {
    has_cases by_character "$(line_of 'IS_WORD(token)')" TOKEN_WORD=0 default=null
    has_cases by_scope 8 Colour::Blue=-56 ::Colour::Red=1 default=null
    expect 0 vivo cases by_character "$(line_of 'switch (letter)')" --json
    assert_equal "$(json '[.[].cases[].name] | join(" ")')" \
        "':' '\\n' '\\'' '0' ... '2' '0' ... '2' '0' ... '2' '\\xe9' default"
}

the_cfg_has_the_same_names() {
    cd "$SHARED"
    expect 0 vivo graph cfg by_enumerator
    assert_out 'case TOKEN_LEAD3'
}

says_what_is_not_there() {
    cd "$SHARED"
    expect 0 vivo cases main
    assert_out 'main has no switch'
    expect 0 vivo cases by_cleanup
    assert_out 'by_cleanup has no switch'
    expect 2 vivo cases by_macro 1
    assert_err '"1" is no line of by_macro'
}

shared build_switches
check names_enumerators_also_past_directives_and_in_macros
check names_macros_and_tells_nested_switches_apart
check names_characters_ranges_and_scopes
check the_cfg_has_the_same_names
check says_what_is_not_there
