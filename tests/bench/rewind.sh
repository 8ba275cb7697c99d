#!/bin/sh
# The rewind engine against the fork engine on one fixed corpus, with AddressSanitizer; and what a
# large heap in the host costs.
. "$(dirname "$0")/../support/peers.sh"

TRIALS=${TRIALS:-5}
PASS_SECONDS=${PASS_SECONDS:-1}

# measure SUBJECT FUNCTION BUFFER LENGTH
measure() {
    prepare_subject "$1"
    vivo untag "$POINT" >/dev/null
    vivo tag "$2" --fuzz "$3, $4" --require "count($3) == $4 && $4 <= $MAX_LEN" >/dev/null 2>&1
    make_corpus "$2"
    for _ in $(seq "$TRIALS"); do
        for engine in rewind single fork; do
            pacer $engine "$2" "$PWD.corpus" "$PASS_SECONDS" >>"$PWD.$engine" || exit
        done
    done
    printf '%-24s %6s %26s %26s %20s %7sx %11s\n' "$2" "$(find "$PWD.corpus" -type f | wc -l)" \
        "$(spread "$PWD.rewind")" "$(spread "$PWD.single")" "$(spread "$PWD.fork")" \
        "$(ratio "$(middle "$PWD.rewind")" "$(middle "$PWD.fork")")" "$(pacer compare "$2" "$PWD.corpus")"
}

measure_heaps() {
    for _ in $(seq "$TRIALS"); do
        for heap in 1 1024; do
            HEAP_MIB=$heap pacer rewind "$1" "$PWD.corpus" "$PASS_SECONDS" >>"$PWD.heap-$heap" || exit
        done
    done
    heaps="$1 in a host with a heap of 1 MiB: $(spread "$PWD.heap-1"), of 1 GiB: $(spread "$PWD.heap-1024")"
}

printf '%-24s %6s %26s %26s %20s %8s %11s\n' 'executions/s' inputs rewind 'without batches' fork ratio differences
measure cjson cJSON_ParseWithLength value buffer_length
measure_heaps cJSON_ParseWithLength
measure stb_image stbi_load_from_memory buffer len
echo "$heaps"
