# shellcheck shell=sh
# For benchmarks that build one driver of tests/bench/drivers for vivo and for its peers, all from
# the same sources with the same flags. It brings bench.sh with it.

# shellcheck source=bench.sh
. "$(dirname "$0")/../support/bench.sh"

SPEED=$SOURCE/tests/bench/speed
POINT=LLVMFuzzerTestOneInput
MAX_LEN=4096
FLAGS='-O2 -g -w -I. -Ilib -Ilib/include'

add_seeds() {
    for file; do head -c $MAX_LEN "$file" >"seeds/${file##*/}"; done
}

# prepare_library NAME: sets LIBRARY to its sources and flags, and fills seeds/.
prepare_library() {
    case $1 in
    empty) LIBRARY='' && echo seed >seeds/seed ;;
    cjson) LIBRARY=lib/cJSON.c && add_seeds lib/tests/inputs/test[1-5] ;;
    stb_image)
        cp "$SOURCE/sample-projects/stb-image/stb_image.c" lib
        LIBRARY=lib/stb_image.c
        mkdir lib/stb # llvm-cov leaves out system headers
        cp /usr/include/stb/stb_image.h lib/stb
        "$(real_clang)" -w "$SOURCE/tests/bench/overhead/pictures.c" \
            "$SOURCE/sample-projects/stb-image/stb_image_write.c" -lm -o lib/pictures
        (cd lib && ./pictures) && add_seeds lib/picture.*
        ;;
    libexif)
        echo '#define GETTEXT_PACKAGE "libexif"' >lib/config.h
        echo '#include <stdint.h>' >lib/libexif/_stdint.h
        LIBRARY=$(echo lib/libexif/*.c lib/libexif/apple/*.c lib/libexif/canon/*.c lib/libexif/fuji/*.c \
            lib/libexif/olympus/*.c lib/libexif/pentax/*.c)
        add_seeds lib/test/testdata/*.jpg
        ;;
    bzip2)
        LIBRARY='lib/bzlib.c lib/decompress.c lib/compress.c lib/blocksort.c lib/huffman.c lib/crctable.c lib/randtable.c'
        head -c 600 lib/README | bzip2 -1 >seeds/text.bz2
        ;;
    libyaml)
        LIBRARY="$(echo lib/src/*.c) -DYAML_VERSION_STRING=0 -DYAML_VERSION_MAJOR=0 -DYAML_VERSION_MINOR=0 -DYAML_VERSION_PATCH=0"
        add_seeds lib/examples/*.yaml
        ;;
    mxml)
        (cd lib && ./configure >/dev/null)
        LIBRARY="$(echo lib/mxml-*.c) -D_GNU_SOURCE"
        add_seeds lib/test.xml
        ;;
    esac
}

# prepare_subject NAME: enters a folder with its sources, its seeds and a vivo.conf.
prepare_subject() {
    enter_folder "$1"
    mkdir lib seeds
    case $1 in
    empty | stb_image) ;;
    *) subject_source=$(debian_source "$1") && (cd lib && copy_project "$subject_source") || exit ;;
    esac
    if [ "$1" = empty ]; then cp "$SPEED/empty.c" driver.c; else cp "$SOURCE/tests/bench/drivers/$1.c" driver.c; fi
    cp "$SPEED/host.c" .
    prepare_library "$1" || fail "cannot prepare $1"
    cat >vivo.conf <<END
[project]
build = \$CC $FLAGS host.c driver.c $LIBRARY -lm -o host
[host "seeds"]
run = ./host seeds/*
[point "$POINT"]
fuzz = data, size
require = count(data) == size && size <= $MAX_LEN
END
    vivo build >/dev/null 2>"$ERR" || fail "cannot build $1: $(cat "$ERR")"
}

# build_peer OUTPUT COMPILER FLAG...: outside the project, whose workspace would copy it.
build_peer() {
    peer=$1
    shift
    # shellcheck disable=SC2086 # they are lists
    AFL_QUIET=1 AFL_DONT_OPTIMIZE=1 "$@" $FLAGS driver.c $LIBRARY -lm -o "$PWD.$peer" || fail "cannot build $peer"
}

forget_campaigns() {
    rm -f .vivo/store.db*
}

# make_corpus POINT: fuzzes for a fixed number of executions, and puts the seeds in ../NAME.corpus.
make_corpus() {
    forget_campaigns
    vivo fuzz --point "$1" --jobs 1 --seed 1 --execs "${CORPUS_EXECS:-200000}" >/dev/null 2>"$ERR"
    pacer export-fast "$1" "$PWD.corpus" || fail "no corpus: $(cat "$ERR")"
}

middle() {
    spread "$1" | cut -d' ' -f1
}
