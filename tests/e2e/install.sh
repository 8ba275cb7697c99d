#!/bin/sh
# Installing, packaging, the manual pages and completion.
. "$(dirname "$0")/../support/e2e.sh"

make_vivo() {
    make -s -C "$BUILD/.." "$@"
}

# Compiling all a second time would take minutes. `make check-debian` does, from the archive.
take_over_objects() {
    eval "./configure -q $("$BUILD/../config.status" --config)"
    mkdir build
    for folder in gen obj guest; do cp -R "$BUILD/$folder" build; done
}

# The repository is made from the archive, so it has today's edits, and the sources need not be in git.
install_from_a_clone() {
    tar -xzf "$(make_vivo dist)"
    mv vivo-* origin
    git -C origin init -q && git -C origin add -f . && git -C origin commit -qm all
    git clone -q "file://$PWD/origin" checkout
    (cd checkout && take_over_objects && make -s -j2 install prefix="$SHARED/prefix")
    mv "$(make -s -C checkout deb)" vivo.deb
    rm -rf origin checkout
}

# does_its_job PREFIX: that installation alone takes a project from nothing to a finding.
does_its_job() {
    use_sample parcel
    host=$(sed -n 's/^run = //p' vivo.conf | head -n 1)
    rm vivo.conf
    set -- env PATH=/usr/bin:/bin "$1/bin/vivo"
    expect 0 "$@" init --host "$host"
    expect 0 "$@" tag parcel_parse_label
    expect 1 "$@" fuzz --jobs 1 --execs 2000000 --stop-on-finding
    expect 0 "$@" findings --json
    assert_json '.[0] | .function == "parcel_parse_label" and .state == "open"'
    expect 1 "$@" replay "$(json '.[0].id')"
    expect 0 "$@" graph cfg parcel_parse_label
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

runs_from_a_clone_that_is_gone() {
    does_its_job "$SHARED/prefix"
    # Its objects come from this tree, which is not gone. Only the names of sources may lead here.
    for program in "$SHARED"/prefix/bin/* "$SHARED"/prefix/lib/vivo/*; do
        if strip -o stripped "$program" 2>/dev/null; then strings stripped; fi
    done >texts
    assert grep -q VIVO_ROOT texts
    assert_equal "$(grep -F "$SOURCE" texts | grep -v '\.\([ch]\|inc\)$')" ''
}

runs_from_the_package() {
    expect 0 dpkg-deb --field "$SHARED/vivo.deb" Depends
    assert_out afl++
    assert_out libgit2
    assert_out graphviz
    dpkg-deb --extract "$SHARED/vivo.deb" "$SHARED/root"
    does_its_job "$SHARED/root/usr"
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
    assert test -e .vivo/work/main/build.log
    assert_equal "$(offered tag parcel_parse_)" parcel_parse_label
    assert_equal "$(offered fuzz --point parcel_cl)" parcel_clear
    expect 0 vivo findings --json
    assert_equal "$(offered show '')" "$(json 'map(.id) | join(" ")')"
}

check installs_and_uninstalls
check configures_from_the_archive
check names_all_missing_packages
check completes_words
shared install_from_a_clone
check runs_from_a_clone_that_is_gone
check runs_from_the_package
