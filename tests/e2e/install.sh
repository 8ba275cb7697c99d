#!/bin/sh
# Installing, packaging, the manual pages and completion.
. "$(dirname "$0")/../support/e2e.sh"

make_vivo() {
    make -s -C "$BUILD/.." "$@"
}

# builds_with PREFIX: that installation alone builds and records a project.
builds_with() {
    mkdir project
    (cd project && use_sample parcel)
    expect 0 env PATH=/usr/bin:/bin "$1/bin/vivo" -C project functions --json
    assert_json 'any(.name == "parcel_parse" and .calls > 0)'
    refute grep -qF "$BUILD" project/.vivo/work/main/build.log
}

installs_and_uninstalls() {
    make_vivo install DESTDIR="$PWD/a stage" prefix=/opt/vivo
    root="$PWD/a stage/opt/vivo"
    expect 0 "$root/bin/vivo" doctor
    assert_out "$root/lib/vivo"
    for page in "$root"/share/man/man*/*; do
        expect 0 groff -man -ww -Tascii -P-cbou "$page"
        assert test ! -s "$ERR"
        cat "$OUT" >>manual
    done
    assert grep -qF 'vivo init [--build CMD]' manual
    assert grep -qF 'record_time = 5m' manual
    make_vivo uninstall DESTDIR="$PWD/a stage" prefix=/opt/vivo
    assert_equal "$(find "a stage" ! -type d)" ''
}

runs_from_the_package() {
    package=$(make_vivo deb)
    expect 0 dpkg-deb --field "$package" Depends
    assert_out afl++
    assert_out libgit2
    dpkg-deb --extract "$package" root
    builds_with "$PWD/root/usr"
}

configures_from_the_archive() {
    tar -xzf "$(make_vivo dist)"
    mkdir elsewhere
    cd elsewhere || exit
    expect 0 ../vivo-*/configure
    assert test ! -s "$ERR"
    expect 0 make -s build/lib/vivo/vivo-keeper dist
    assert test -x build/lib/vivo/vivo-keeper
}

names_all_missing_packages() {
    expect 1 env PKG_CONFIG_LIBDIR=/nowhere PKG_CONFIG_PATH= "$SOURCE/configure"
    assert_err 'apt-get install libglib2.0-dev libsqlite3-dev libjansson-dev'
}

# offered WORD...: what Tab offers for the last word.
offered() {
    bash -c '. "$0"; COMP_WORDS=(vivo "$@"); COMP_CWORD=$#; _vivo; echo "${COMPREPLY[*]}"' \
        "$SOURCE/packaging/vivo.bash" "$@"
}

completes_words() {
    use_sample parcel
    assert_equal "$(offered doc)" doctor
    assert_equal "$(offered -C . init --ho)" --host
    assert_equal "$(offered tag parcel_pa)" ''
    refute test -e .vivo/work/main/build.log
    expect 1 vivo fuzz --point parcel_parse_label --stop-on-finding --execs 1000000
    assert_equal "$(offered tag parcel_parse_)" parcel_parse_label
    assert_equal "$(offered fuzz --point parcel_cl)" parcel_clear
    expect 0 vivo findings --json
    assert_equal "$(offered show '')" "$(json 'map(.id) | join(" ")')"
}

check installs_and_uninstalls
check runs_from_the_package
check configures_from_the_archive
check names_all_missing_packages
check completes_words
