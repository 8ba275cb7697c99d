#!/bin/sh
# vivo init and vivo doctor.
. "$(dirname "$0")/../support/e2e.sh"

has_line() {
    assert grep -qxF -- "$1" vivo.conf
}

guesses_make_and_its_tests() {
    use_sample parcel
    rm vivo.conf
    expect 0 vivo init
    has_line 'build = make'
    has_line 'tests = make check'
}

guesses_autotools_without_a_configure() {
    mkdir tests
    touch configure.ac Makefile.am
    echo 'TESTS = one' >tests/Makefile.am
    expect 0 vivo init
    assert_out 'autoreconf -fi) && ./configure && make'
    has_line 'tests = make check'
}

passes_over_a_bootstrap_script_that_downloads() {
    touch configure.ac
    echo 'autoreconf -i' >autogen.sh
    expect 0 vivo init
    assert_out autogen.sh
    rm vivo.conf
    # shellcheck disable=SC2016
    echo 'wget "$NEWEST_CONFIG_GUESS"' >>autogen.sh
    expect 0 vivo init
    refute grep autogen.sh vivo.conf
}

fits_the_tests_to_a_given_build() {
    echo 'enable_testing()' >CMakeLists.txt
    expect 0 vivo init --build 'mkdir -p out && cd out && cmake .. && make'
    has_line 'tests = ctest --test-dir out'
}

keeps_commands_as_typed() {
    # shellcheck disable=SC2016
    build='make X="a  b" # $HOME é'
    LC_ALL=C expect 0 vivo init --build "$build" --host 'A=/x ./tool 1' --host 'cd t && ./tool 2'
    has_line "build = $build"
    has_line '[host "tool"]'
    has_line '[host "tool-2"]'
}

amends_and_never_overwrites() {
    printf '# mine\r\n[project]\r\nbuild = ninja\r\n' >vivo.conf
    cp vivo.conf before
    expect 2 vivo init
    assert_err 'already there'
    expect 2 vivo init --host "$(printf 'a\nb')"
    assert_err 'must be one line'
    assert cmp vivo.conf before
    expect 0 vivo init --host ./a
    expect 0 vivo init --host ./a
    printf '\r\n[host "a"]\r\nrun = ./a\r\n' >>before
    assert cmp vivo.conf before
}

asks_when_it_cannot_guess() {
    expect 2 vivo init
    assert_err 'give the command with --build'
    expect 2 vivo init --biuld make
    assert_err 'did you mean "--build"?'
    assert_equal "$(ls -A)" ''
}

doctor_passes_this_machine() {
    expect 0 vivo doctor --json
    assert_json 'all(.verdict != "failed") and all((.verdict == "ok") == (.remedy == null))'
    assert_json '.[] | select(.name == "AFL++") | .detail | contains("tested with 4.04c")'
    assert_json '.[] | select(.name == "rewind") | .verdict == "ok"'
}

doctor_gives_remedies() {
    mkdir bin
    ln -s "$(command -v ld)" "$(command -v cat)" bin
    expect 3 env PATH="$PWD/bin" VIVO_PRIVATE_TREE=copy "$BUILD/bin/vivo" doctor
    assert grep -q '^failed  *AFL++  *afl-fuzz is not on PATH' "$OUT"
    assert_out 'remedy: install AFL++'
    assert grep -q '^failed  *rewind' "$OUT"
    assert grep -q '^limited  *overlay' "$OUT"
}

check guesses_make_and_its_tests
check guesses_autotools_without_a_configure
check passes_over_a_bootstrap_script_that_downloads
check fits_the_tests_to_a_given_build
check keeps_commands_as_typed
check amends_and_never_overwrites
check asks_when_it_cannot_guess
check doctor_passes_this_machine
check doctor_gives_remedies
