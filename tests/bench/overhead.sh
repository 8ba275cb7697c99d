#!/bin/sh
# What counters and hooks cost while nothing is armed: CPU time of one decode at -O2 with
# AddressSanitizer, under clang alone, afl-clang-fast and vivo-cc.
. "$(dirname "$0")/../support/bench.sh"

DRIVERS=$SOURCE/tests/bench/overhead
STB=$SOURCE/sample-projects/stb-image
COMPILERS='clang afl-clang-fast vivo-cc'
export AFL_QUIET=1 AFL_DONT_OPTIMIZE=1 ASAN_OPTIONS=detect_leaks=0

# build NAME SOURCE...
build() {
    name=$1
    shift
    for compiler in $COMPILERS; do
        program=$compiler
        [ "$compiler" != clang ] || program=$(real_clang)
        "$program" -O2 -g -w -fsanitize=address -fno-omit-frame-pointer \
            "$DRIVERS/main.c" "$DRIVERS/$name.c" "$@" -lm -o "$name-$compiler" || exit
    done
}

# measure LABEL NAME INPUT
measure() {
    for _ in 1 2 3 4 5; do
        for compiler in $COMPILERS; do
            setarch -R "./$2-$compiler" "$3" >>"$1-$compiler.us" || fail "$2 refused $3"
        done
    done
    plain=$(least "$1-clang.us") afl=$(least "$1-afl-clang-fast.us") own=$(least "$1-vivo-cc.us")
    printf '%-16s %10s %15s %8s\n' "$1" "$plain" "$(ratio "$afl" "$plain")x" "$(ratio "$own" "$plain")x"
}

cjson=$(debian_source cjson) && bzip2=$(debian_source bzip2) || exit
enter_folder overhead
"$(real_clang)" -w "$DRIVERS/pictures.c" "$STB/stb_image_write.c" -lm -o pictures && ./pictures || exit
build cjson "$cjson/cJSON.c"
build stb_image "$STB/stb_image.c"
build bzip2 "$bzip2/bzlib.c" "$bzip2/decompress.c" "$bzip2/compress.c" "$bzip2/blocksort.c" \
    "$bzip2/huffman.c" "$bzip2/crctable.c" "$bzip2/randtable.c"

printf '%-16s %10s %15s %8s\n' decode 'clang, us' afl-clang-fast vivo-cc
measure cjson cjson "$cjson/tests/inputs/test4"
measure stb_image-png stb_image picture.png
measure stb_image-jpeg stb_image picture.jpg
measure bzip2 bzip2 "$bzip2/sample1.bz2"
