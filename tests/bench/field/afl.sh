# shellcheck shell=sh
# The peer: AFL++ with CmpLog on a subject's harness or tool. Its files are in $CACHE/afl:
#
#   tree/                the configured tree, with objects and programs in _asan and _cmplog
#   seeds-PROGRAM/       the sample files, for the harness or for the tool
#   times-PROGRAM        what configuring and building took

MAX_SEED_BYTES=100000
AFL_ASAN=abort_on_error=1:detect_leaks=0:malloc_context_size=0:symbolize=0:allocator_may_return_null=1
AFL_ASAN=$AFL_ASAN:max_allocation_size_mb=1024

# The peer's program: "harness" if the project has one, or else "tool".
peer_program() {
    if [ -n "$HARNESS" ]; then echo harness; else echo tool; fi
}

# One that is written for AFL++ has; one for libFuzzer has not.
harness_has_main() {
    ! grep -qs LLVMFuzzerTestOneInput "$ORIGIN/${HARNESS%% *}"
}

# write_subject_mk FOLDER
write_subject_mk() {
    libs=''
    for name in $LINKS; do
        [ ! -e "$(cc -print-file-name="lib$name.so")" ] || libs="$libs -l$name"
    done
    printf '%s = %s\n' LIBRARY "$LIBRARY" NOT_LIBRARY "$NOT_LIBRARY" INCLUDES "$INCLUDES" \
        LIBS "$libs" HARNESS "$HARNESS" TOOL "$TOOL" >"$1/subject.mk"
}

configure_tree() (
    [ ! -f "$CACHE/afl/times-configure" ] || return 0
    rm -rf "$CACHE/afl"
    mkdir -p "$CACHE/afl/tree" && cd "$CACHE/afl/tree" && copy_project "$ORIGIN" || exit
    timed ../times-configure env CC="$CLANG" CXX="$CLANG++" sh -c "$CONFIGURE" >../configure.log 2>&1 ||
        fail "cannot configure $SUBJECT: see $CACHE/afl/configure.log"
)

# make_for_afl TREE asan|cmplog PROGRAM TIMES
make_for_afl() {
    compiler='afl-clang-fast -O2 -fsanitize=address'
    [ "$2" = asan ] || compiler='AFL_LLVM_CMPLOG=1 afl-clang-fast -O2'
    engine=-fsanitize=fuzzer
    ! harness_has_main || engine=''
    timed "$4" env AFL_QUIET=1 AFL_DONT_OPTIMIZE=1 make -C "$1" -f "$FIELD/library.mk" \
        OUT="_$2" COMPILER="$compiler" ENGINE="$engine" "_$2/$3" >"$1.log" 2>&1
}

# collect_seeds PROGRAM
collect_seeds() (
    seeds=$CACHE/afl/seeds-$1
    rm -rf "$seeds" && mkdir "$seeds" && cd "$ORIGIN" || exit
    for sample in $SAMPLES; do
        [ -f "$sample" ] || continue
        seed=$seeds/$(printf %s "$sample" | tr -c 'A-Za-z0-9.' _)
        if [ "$1" = harness ]; then as_harness_input "$sample"; else cat "$sample"; fi >"$seed" ||
            fail "cannot make a seed of $sample"
    done
    find "$seeds" -type f \( -empty -o -size +${MAX_SEED_BYTES}c \) -delete
    [ -n "$(ls "$seeds")" ] || echo 'no sample' >"$seeds/none"
)

# prepare_afl PROGRAM
prepare_afl() {
    configure_tree || exit
    write_subject_mk "$CACHE/afl/tree"
    [ ! -f "$CACHE/afl/times-$1" ] || return 0
    progress "building the $1 for AFL++"
    collect_seeds "$1" || exit
    [ -f "$CACHE/afl/times-so-far" ] || cp "$CACHE/afl/times-configure" "$CACHE/afl/times-so-far"
    for variant in asan cmplog; do
        make_for_afl "$CACHE/afl/tree" $variant "$1" "$CACHE/afl/times-so-far" ||
            fail "cannot build $SUBJECT for AFL++: see $CACHE/afl/tree.log"
    done
    cp "$CACHE/afl/times-so-far" "$CACHE/afl/times-$1"
}

# program_arguments PROGRAM: prints them, with @@ for the input file.
program_arguments() {
    [ "$1" = harness ] || echo "$TOOL_ARGS"
}

# fuzz_with_afl PROGRAM: one trial, which leaves AFL++'s output in $SCRATCH/afl/default. Its time
# limit for an execution is vivo's.
fuzz_with_afl() {
    prepare_afl "$1"
    progress "fuzzing the $1 with AFL++"
    rm -rf "$SCRATCH/afl"
    enter_folder afl-cwd
    dictionary=''
    [ "$1" = tool ] || [ -z "$DICTIONARY" ] || dictionary=$ORIGIN/$DICTIONARY
    # shellcheck disable=SC2046 # the arguments are a list
    meter_start "$TRIAL/log" env ASAN_OPTIONS="$AFL_ASAN" AFL_NO_UI=1 AFL_SKIP_CPUFREQ=1 AFL_NO_AFFINITY=1 \
        AFL_FAST_CAL=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 setarch -R afl-fuzz -t 1000 \
        -i "$CACHE/afl/seeds-$1" -o "$SCRATCH/afl" ${dictionary:+-x "$dictionary"} \
        -c "$CACHE/afl/tree/_cmplog/$1" -- "$CACHE/afl/tree/_asan/$1" $(program_arguments "$1")
    meter_wait "$FUZZ_SECONDS" || fail "afl-fuzz did not use its time: $(tail -n 20 "$TRIAL/log")"
    echo "$METER_CPU" >"$TRIAL/cpu"
    meter_stop
    sed -n 's/^execs_done *: //p' "$SCRATCH/afl/default/fuzzer_stats" >"$TRIAL/execs"
    [ -s "$TRIAL/execs" ] || fail "afl-fuzz did not get through its seeds: see $TRIAL/log"
    # Its first execution is that of its first seed, which follows the build at once.
    awk '{ cpu += $1; wall += $2 } END { printf "%.1f %.1f 0 0\n", cpu, wall }' \
        "$CACHE/afl/times-$1" >"$TRIAL/start"
}
