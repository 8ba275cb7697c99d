#!/bin/sh
# Synthesised drivers beside a hand-written one (tests/bench/drivers), on libraries with no host.
# Both campaigns run at once, for SYNTH_TIME on one job each, so that they meet the same load.
# shellcheck source=../support/bench.sh
. "$(dirname "$0")/../support/bench.sh"

SYNTH_TIME=${SYNTH_TIME:-60s}

# library_commands NAME: sets the build of the library alone, and how to link a driver with it.
library_commands() {
    case $1 in
    cjson) LIBRARY_BUILD='make libcjson.a CFLAGS=-O2' LIBRARY_LINK='-I. libcjson.a' ;;
    mxml) LIBRARY_BUILD='./configure --disable-shared && make libmxml.a' LIBRARY_LINK='-I. libmxml.a' ;;
    libgsm) LIBRARY_BUILD='mkdir -p lib && make ./lib/libgsm.a' LIBRARY_LINK='-Iinc lib/libgsm.a' ;;
    libyaml)
        LIBRARY_BUILD='(test -f configure || autoreconf -fi) && ./configure --disable-shared && make -C src'
        LIBRARY_LINK='-Iinclude src/.libs/libyaml.a'
        ;;
    *) return 1 ;;
    esac
}

prepare_synthesised() {
    enter_folder "$1/synthesised"
    copy_project "$2"
    printf '[project]\nbuild = %s\n' "$LIBRARY_BUILD" >vivo.conf
    vivo synth --json >../drivers.json 2>"$ERR" || fail "vivo synth: $(tail -n 20 "$ERR")"
}

# The driver is fuzzed by vivo too, from the seed that synthesised ones have.
prepare_written() {
    enter_folder "$1/written"
    copy_project "$2"
    cat "$SOURCE/tests/bench/drivers/$1.c" - >written_fuzzer.c <<'END'
int main(void)
{
    return LLVMFuzzerTestOneInput((const uint8_t *)"a\0\0\0\0\0\0", 8);
}
END
    cat >vivo.conf <<END
[project]
build = $LIBRARY_BUILD && \$CC -O2 written_fuzzer.c $LIBRARY_LINK -lm -lpthread -o written_fuzzer
[host "written"]
run = ./written_fuzzer
[point "LLVMFuzzerTestOneInput"]
fuzz = data, size
require = count(data) == size && size <= 32767
END
    vivo build >/dev/null 2>"$ERR" || fail "vivo build: $(tail -n 20 "$ERR")"
}

library_blocks() {
    vivo -C "$1" coverage --json 2>/dev/null | jq .library.blocks.covered
}

list_findings() {
    vivo -C "$1" findings --json 2>/dev/null |
        jq -r --arg side "$1" '.[] | select(.state == "open") | "    \($side): \(.kind) in \(.function), from \(.point)"'
}

printf '%-8s %5s %8s %12s %8s %6s\n' library kept dropped synthesised written ratio
for subject in $SUBJECTS; do
    library_commands "$subject" || continue
    origin=$(debian_source "$subject") || fail "cannot get the source of $subject"
    prepare_synthesised "$subject" "$origin"
    prepare_written "$subject" "$origin"
    cd "$SCRATCH/$subject" || exit
    for side in synthesised written; do
        vivo -C $side fuzz --time "$SYNTH_TIME" --jobs 1 >/dev/null 2>&1 &
    done
    wait
    synthesised=$(library_blocks synthesised) written=$(library_blocks written)
    printf '%-8s %5s %8s %12s %8s %6s\n' "$subject" "$(jq 'map(select(.kept)) | length' drivers.json)" \
        "$(jq 'map(select(.kept | not)) | length' drivers.json)" "$synthesised" "$written" \
        "$(ratio "$synthesised" "$written")"
    list_findings synthesised
    list_findings written
done
