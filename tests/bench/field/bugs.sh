# shellcheck shell=sh
# Finds the patch of Debian's series that mends each crash, by bisecting the series. A trial leaves a
# list, `findings`, with these columns between tabs:
#
#   CRASH    "KIND in FUNCTION at FILE:LINE"
#   HINT     what else is known: proven, outside (the library), resource (time or memory) or -
#   ID       what replays it: vivo's id, or the peer's input
#
# $CACHE/mended-by has "CRASH PATCH" for each crash that was ever tested, so none is tested twice.
# PATCH is "none" if the whole series leaves the crash.

TAB=$(printf '\t')

# apply_code_patch TREE PATCH [OPTION]...: leaves out tests, documents and build files, so that a
# patch changes no host and configures nothing again.
apply_code_patch() (
    cd "$1" || exit
    patch=$BENCH_SOURCES/$PACKAGE.debian/patches/$2
    shift 2
    GIT_CEILING_DIRECTORIES=$(dirname "$PWD") git apply --whitespace=nowarn --exclude='test*' \
        --exclude='*/test*' --include='*.[ch]' "$@" "$patch"
)

list_code_patches() {
    awk '/^[^#]/ { print $1 }' "$BENCH_SOURCES/$PACKAGE.debian/patches/series" | while read -r name; do
        [ -z "$(apply_code_patch "$ORIGIN" "$name" --numstat)" ] || echo "$name"
    done
}

# set_patch_level TREE LEVEL: brings it to the first LEVEL patches. TREE.patches lists those it has.
set_patch_level() {
    touch "$1.patches"
    while [ "$(wc -l <"$1.patches")" -gt "$2" ]; do
        apply_code_patch "$1" "$(tail -n 1 "$1.patches")" --reverse && sed -i '$d' "$1.patches" || return
    done
    for name in $(list_code_patches | head -n "$2" | tail -n "+$(($(wc -l <"$1.patches") + 1))"); do
        apply_code_patch "$1" "$name" && echo "$name" >>"$1.patches" || return
    done
}

# Turns a sanitizer's report into a CRASH, by its first frame in the peer's tree. Where a stack
# runs out is chance, so that kind has no place.
describe_report() {
    awk -v tree="$CACHE/afl/" '
        /^SUMMARY: AddressSanitizer: / { kind = $3 }
        $1 ~ /^#[0-9]+$/ && !place && index($0, tree) {
            split($NF, position, ":")
            sub(/.*\//, "", position[1])
            sub(/\(.*/, "", $4)
            place = " in " $4 " at " position[1] ":" position[2]
        }
        END { if (kind == "stack-overflow") print kind; else if (kind) print kind place }'
}

# describe_afl_crash TREE INPUT: prints its CRASH, or nothing if it has none.
describe_afl_crash() (
    enter_folder afl-cwd
    cp "$2" input
    program=$(peer_program)
    arguments=$(program_arguments "$program" | sed s/@@/input/)
    [ "$program" = tool ] || arguments=input
    # shellcheck disable=SC2086 # the arguments are a list
    ASAN_OPTIONS=$AFL_ASAN:abort_on_error=0:handle_abort=1:handle_sigill=1:symbolize=1 \
        ASAN_SYMBOLIZER_PATH=$(dirname "$CLANG")/llvm-symbolizer \
        isolated timeout 60 setarch -R "$1/_asan/$program" $arguments <input 2>&1 >/dev/null | describe_report
)

# is_in_harness CRASH
is_in_harness() {
    for source in $HARNESS; do
        case $source in *fuzz*) ;; *) continue ;; esac
        case $1 in *" at ${source##*/}:"*) return 0 ;; esac
    done
    return 1
}

list_afl_findings() {
    mkdir -p "$TRIAL/crashes"
    number=0
    for input in "$SCRATCH"/afl/default/crashes/id*; do
        [ -f "$input" ] || continue
        crash=$(describe_afl_crash "$CACHE/afl/tree" "$input")
        [ -n "$crash" ] || continue
        ! grep -qF "$crash$TAB" "$TRIAL/findings" || continue
        number=$((number + 1))
        cp "$input" "$TRIAL/crashes/$number"
        hint=proven
        ! is_in_harness "$crash" || hint=outside
        printf '%s\t%s\t%s\n' "$crash" "$hint" "$TRIAL/crashes/$number" >>"$TRIAL/findings"
    done
}

list_vivo_findings() {
    isolated "$VIVO" findings --json >"$TRIAL/findings.json" 2>"$ERR" || fail "vivo findings: $(tail -n 20 "$ERR")"
    jq -r '
        def crash:
            if .kind == "stack-overflow" then .kind
            else "\(.kind) in \(.function) at \(.file // "" | sub(".*/"; "")):\(.line)" end;
        def hint:
            if .kind | IN("timeout", "out-of-memory", "allocation-size-too-big") then "resource"
            elif .proven then "proven"
            elif .in_host or .invented then "outside"
            else "-" end;
        .[] | select(.state == "open") | [crash, hint, .id] | @tsv' "$TRIAL/findings.json" >"$TRIAL/findings"
}

# A side has build_SIDE_at LEVEL, and replay_SIDE CRASH ID. That prints crashes, clean or untestable.

build_afl_at() {
    [ -d "$CACHE/afl/patched" ] || cp -a "$CACHE/afl/tree" "$CACHE/afl/patched"
    set_patch_level "$CACHE/afl/patched" "$1" && make_for_afl "$CACHE/afl/patched" asan "$(peer_program)" /dev/null
}

replay_afl() {
    replayed=$(describe_afl_crash "$CACHE/afl/patched" "$2")
    if [ "${replayed% at *}" = "${1% at *}" ]; then echo crashes; else echo clean; fi
}

build_vivo_at() {
    set_patch_level "$VIVO_CACHE/tree" "$1" && isolated "$VIVO" -C "$VIVO_CACHE/tree" build >"$ERR" 2>&1
}

replay_vivo() {
    isolated "$VIVO" -C "$VIVO_CACHE/tree" replay "$2" >"$ERR" 2>&1
    case $? in
    0) echo clean ;;
    1) echo crashes ;;
    *) echo untestable ;;
    esac
}

# result_at SIDE LEVEL CRASH: each level is built once, and all new crashes are replayed on it.
result_at() {
    if [ ! -f "$SCRATCH/levels/$2" ]; then
        progress "replaying with $2 patches"
        built=yes
        "build_$1_at" "$2" </dev/null || built=''
        while IFS=$TAB read -r level_crash _ id; do
            result=untestable
            [ -z "$built" ] || result=$("replay_$1" "$level_crash" "$id" </dev/null)
            printf '%s\t%s\n' "$level_crash" "$result"
        done <"$SCRATCH/new-crashes" >"$SCRATCH/levels/$2"
    fi
    look_up "$3" "$SCRATCH/levels/$2"
}

# look_up KEY FILE: prints the second column of the first row that has this first one.
look_up() {
    [ ! -f "$2" ] || KEY=$1 awk -F '\t' '$1 == ENVIRON["KEY"] { print $2; exit }' "$2"
}

# find_mending_patch SIDE CRASH: prints its name, or "none". Fails if a level cannot be tested.
find_mending_patch() {
    crashing=0
    clean=$(list_code_patches | wc -l)
    case $(result_at "$1" "$clean" "$2") in
    crashes) echo none && return ;;
    untestable) return 1 ;;
    esac
    while [ $((clean - crashing)) -gt 1 ]; do
        level=$(((crashing + clean) / 2))
        case $(result_at "$1" "$level" "$2") in
        crashes) crashing=$level ;;
        clean) clean=$level ;;
        *) return 1 ;;
        esac
    done
    # A crash that never repeats would otherwise be credited to the first patch.
    [ "$crashing" != 0 ] || [ "$(result_at "$1" 0 "$2")" = crashes ] || return
    list_code_patches | sed -n "${clean}p"
}

# judge_findings afl|vivo
judge_findings() {
    : >"$TRIAL/findings"
    "list_$1_findings"
    [ -z "$SKIP_PATCHES" ] || return 0
    rm -rf "$SCRATCH/levels" && mkdir "$SCRATCH/levels"
    touch "$CACHE/mended-by"
    awk -F '\t' 'FILENAME == ARGV[1] { known[$1] = 1; next } $2 != "resource" && !known[$1]++' \
        "$CACHE/mended-by" "$TRIAL/findings" >"$SCRATCH/new-crashes"
    cut -f 1 "$SCRATCH/new-crashes" | while read -r crash; do
        if mending=$(find_mending_patch "$1" "$crash"); then
            printf '%s\t%s\n' "$crash" "$mending" >>"$CACHE/mended-by"
        fi
    done
}
