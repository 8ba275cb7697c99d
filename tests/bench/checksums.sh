#!/bin/sh
# The library's lines that a campaign covers in three builds: as it is released, where vivo finds
# the checksums by itself; the same with `enforce_checksums = yes`; and one whose source has had its
# checksums taken out. Lines that run only while a check is forced do not count.
#
#   SUBJECTS       which (libpng libarchive)
#   TRIALS         campaigns for each subject and build (5)
#   TRIAL_SECONDS  the length of each (60)
#   WAYS           which builds (bypassed enforced removed)
#   PROJECTS       a folder that keeps the built projects for the next run
SUBJECTS=${SUBJECTS:-libpng libarchive}
# shellcheck source=../support/bench.sh
. "$(dirname "$0")/../support/bench.sh"
set -e

trials=${TRIALS:-5}
length=${TRIAL_SECONDS:-60}
ways=${WAYS:-bypassed enforced removed}
projects=$(realpath -m "${PROJECTS:-$SCRATCH}")

# Status 1 only means that there are findings.
quietly() {
    vivo "$@" >"$OUT" 2>"$ERR" || [ $? = 1 ] || fail "vivo $*: $(tail -n 20 "$ERR")"
}

# take_out FILE LINE...: the last comparison on each line has both its sides multiplied by 0.
take_out() {
    file=$1
    shift
    for line; do
        sed -n "${line}p" "$file" | grep -qiE '(crc|sum|le32dec|blake2).*[!=]=|[!=]=.*(crc|sum|dec)' ||
            fail "$file:$line is no checksum; is this the version of Debian 12?"
        sed -i -E "${line}s/(.*)([!=]=)/\\1 * 0 \\2 0 * /" "$file"
    done
}

set_up_libpng() {
    cp "$1"/png*.[ch] .
    cp "$1/scripts/pnglibconf.h.prebuilt" pnglibconf.h
    cp "$1/pngtest.png" "$1"/contrib/pngsuite/basn*.png seeds
    # shellcheck disable=SC2016 # it is for make
    echo 'SOURCES = $(filter-out pngtest.c,$(wildcard png*.c))
LIBS = -lz -lm' >subject.conf
}

# zlib's own check of the compressed data goes too, which vivo cannot bypass.
strip_libpng() {
    take_out pngrutil.c 280
    sed -i '426s/if (.*/if (1)/' pngrutil.c
}

# Its seeds are the smallest test archive of each format.
set_up_libarchive() {
    copy_project "$1"
    ./configure --quiet --disable-acl --disable-xattr --without-bz2lib --without-libb2 \
        --without-iconv --without-lz4 --without-zstd --without-cng --without-openssl \
        --without-xml2 --without-expat >/dev/null
    for format in 7z cab lzh rar tar zip; do
        for name in "$format" $([ "$format" != rar ] || echo rar5); do
            # shellcheck disable=SC2012 # the names are plain
            ls -Sr libarchive/test/test_*_"$(echo "$name" | sed 's/7z/7zip/; s/lzh/lha/')"_*."$format".uu |
                head -n 4 | while read -r file; do uudecode -o "seeds/$(basename "$file" .uu)" "$file"; done
        done
    done
    mv libarchive lib
    rm -rf lib/test ./*/test tar cpio cat contrib examples doc test_utils build Makefile*
    # shellcheck disable=SC2016 # it is for make
    echo 'FORMATS = 7zip cab lha rar rar5 tar zip
SOURCES = $(filter-out lib/archive_read_support% lib/archive_write% lib/archive_read_disk% lib/archive_read_extract% %windows.c lib/archive_match.c,$(wildcard lib/*.c))
SOURCES += $(FORMATS:%=lib/archive_read_support_format_%.c) lib/archive_read_support_filter_gzip.c
FLAGS = -DHAVE_CONFIG_H -I. -Ilib
LIBS = -lz $(if $(shell grep "define HAVE_LIBLZMA" config.h),-llzma)' >subject.conf
}

strip_libarchive() {
    formats=lib/archive_read_support_format
    take_out "${formats}_7zip.c" 532 2859 2911 2966
    take_out "${formats}_cab.c" 1173
    take_out "${formats}_lha.c" 858 959 1041 1111 1457
    take_out "${formats}_rar.c" 1009 1069 1438 1960 2055
    take_out "${formats}_rar5.c" 2226 2823 3977 4022
    take_out "${formats}_tar.c" 920
    take_out "${formats}_zip.c" 823 1137 3062
}

# enter_project SUBJECT WAY: the first two ways share a build.
enter_project() {
    folder=$projects/$1-released
    [ "$2" != removed ] || folder=$projects/$1-removed
    mkdir -p "$folder/seeds"
    cd "$folder"
    if [ ! -f Makefile ]; then
        "set_up_$1" "$(unpatched_source "$(echo "$1" | sed 's/libpng/&1.6/')")"
        [ "$2" != removed ] || "strip_$1"
        cp "$SOURCE/tests/bench/checksums/$1.c" driver.c
        cp "$SOURCE/tests/bench/speed/host.c" .
        cp "$SOURCE/tests/bench/checksums/subject.mk" Makefile
    fi
    cat >vivo.conf <<END
[project]
build = make
enforce_checksums = $([ "$2" = bypassed ] && echo no || echo yes)
[host "host"]
run = ./host $(find seeds -type f | sort | head -n 1)
[point "LLVMFuzzerTestOneInput"]
fuzz = data, size
require = count(data) == size && size <= 16384
seeds = seeds
END
}

count_lines() {
    quietly coverage --lcov -
    awk -F '[:,]' '/^SF:/ { counts = $0 !~ /\/(host|driver)\.c$/ } /^DA:/ && counts && $3 { n++ }
        END { print n }' "$OUT"
}

# run_trial SUBJECT WAY NUMBER: every campaign starts with no corpus and no known checksum.
run_trial() {
    enter_project "$1" "$2"
    [ ! -d .vivo ] || find .vivo -mindepth 1 -maxdepth 1 ! -name work -exec rm -rf {} +
    quietly fuzz --seed "$3" --time "${length}s" --jobs 1
    count_lines >>"$SCRATCH/$1.$2"
    [ "$2" != bypassed ] || vivo bypass >"$SCRATCH/$1.list"
}

median_of() {
    spread "$1" | cut -d ' ' -f 1
}

for subject in $SUBJECTS; do
    for trial in $(seq "$trials"); do
        for way in $ways; do run_trial "$subject" "$way" "$trial"; done
    done
    printf '\n%s: lines after %s s, median (least-most) of %s\n' "$subject" "$length" "$trials"
    for way in $ways; do
        printf '  %-9s %s' "$way" "$(spread "$SCRATCH/$subject.$way")"
        [ ! -f "$SCRATCH/$subject.removed" ] || printf ', %s of removed' \
            "$(ratio "$(median_of "$SCRATCH/$subject.$way")" "$(median_of "$SCRATCH/$subject.removed")")"
        echo
    done
    [ ! -f "$SCRATCH/$subject.list" ] || cat "$SCRATCH/$subject.list"
done
