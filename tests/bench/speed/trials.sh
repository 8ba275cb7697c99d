# shellcheck shell=sh
# One trial of one peer, for speed.sh. These run in a subject's folder, and keep their files beside
# it as SUBJECT.*.

LLVM=$(dirname "$(real_clang)")

# What afl-fuzz would set itself, so that no peer pays for more than another.
PEER_ASAN=abort_on_error=1:detect_leaks=0:malloc_context_size=0:symbolize=0:allocator_may_return_null=1

# Both programs for libFuzzer are linked from the same objects.
build_timed_peers() {
    build_peer afl afl-clang-fast -fsanitize=fuzzer,address
    # shellcheck disable=SC2086 # they are lists
    "$LLVM/clang" -fsanitize=fuzzer-no-link,address $FLAGS -c driver.c $LIBRARY &&
        "$LLVM/clang" -fsanitize=fuzzer,address ./*.o -lm -o "$PWD.libfuzzer" &&
        "$LLVM/clang" -fsanitize=address -O2 -c "$SPEED/fixed.c" &&
        "$LLVM/clang" -fsanitize=fuzzer,address ./*.o -lm -o "$PWD.fixed" &&
        rm ./*.o && return
    fail 'cannot build for libFuzzer'
}

build_fuzzing_peers() {
    build_peer cmplog env AFL_LLVM_CMPLOG=1 afl-clang-fast -fsanitize=fuzzer
    build_peer judge "$LLVM/clang" -fprofile-instr-generate -fcoverage-mapping host.c
}

now() {
    date +%s.%N
}

# rate_since START: the sum of the numbers on standard input, for each second until its end.
rate_since() {
    awk -v start="$1" '{ sum += $1 } END { "date +%s.%N" | getline end; printf "%.0f\n", sum / (end - start) }'
}

# run_libfuzzer PROGRAM SECONDS ARGUMENT...: prints its executions.
run_libfuzzer() {
    program=$1 limit=$2
    shift 2
    ASAN_OPTIONS=$PEER_ASAN setarch -R "$program" -max_len="$MAX_LEN" -max_total_time="$limit" -timeout=1 \
        -malloc_limit_mb=1024 -detect_leaks=0 -print_final_stats=1 -exact_artifact_path=/dev/null "$@" 2>&1 |
        sed -n 's/^stat::number_of_executed_units: *//p'
}

# time_on_corpus PEER: prints its executions a second.
time_on_corpus() {
    case $1 in
    vivo) pacer rewind "$POINT" "$PWD.corpus" "$PASS_SECONDS" ;;
    vivo-fork) pacer fork "$POINT" "$PWD.corpus" "$PASS_SECONDS" ;;
    afl) ASAN_OPTIONS=$PEER_ASAN pacer driver "$PWD.afl" "$PWD.corpus" "$PASS_SECONDS" ;;
    libfuzzer)
        started=$(now)
        FIXED_CORPUS="$PWD.corpus/*" run_libfuzzer "$PWD.fixed" "$PASS_SECONDS" -len_control=0 | rate_since "$started"
        ;;
    esac
}

# dated FOLDER START: "SECONDS FILE" for each input, by its modification time.
dated() {
    find "$1" -type f -printf '%T@ %p\n' | awk -v start="$2" '{ print $1 - start, $2 }'
}

fuzz_with_vivo() {
    forget_campaigns
    vivo fuzz --jobs 1 --time "$FUZZ_SECONDS" --engine "$1" --json 2>"$ERR" | jq .execs | rate_since "$started"
    pacer export "$POINT" "$PWD.out"
    dated "$PWD.out" "$started" >"$PWD.found"
}

fuzz_with_afl() {
    ASAN_OPTIONS=$PEER_ASAN AFL_NO_UI=1 AFL_SKIP_CPUFREQ=1 AFL_NO_AFFINITY=1 AFL_FAST_CAL=1 \
        AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 setarch -R afl-fuzz -i seeds -o "$PWD.out" \
        -V "$FUZZ_SECONDS" -G "$MAX_LEN" -c "$PWD.cmplog" -- "$PWD.afl" >"$ERR" 2>&1
    sed -n 's/^execs_done *: //p' "$PWD.out/default/fuzzer_stats" | rate_since "$started"
    # afl-fuzz leaves the stopped child of its CmpLog server behind.
    find /proc/[0-9]*/exe -maxdepth 0 -lname "$PWD.cmplog" 2>/dev/null | cut -d/ -f3 | xargs -r kill -KILL
    find "$PWD.out/default/queue" -maxdepth 1 -type f | sed 's/.*time:\([0-9]*\).*/\1 &/' |
        awk '{ print $1 / 1000, $2 }' >"$PWD.found"
}

# libFuzzer deletes an input once it has a smaller one, which would make the find look later.
keep_moments() {
    for moment in $MOMENTS; do
        sleep "$(echo "$started $(seconds_at "$moment") $(now)" | awk '{ printf "%f", ($1 + $2 > $3 ? $1 + $2 - $3 : 0) }')"
        cp -aln "$PWD.out/live/." "$PWD.out/kept" 2>/dev/null
    done
}

# It ends at its first failure, and is started again on what it has found.
fuzz_with_libfuzzer() {
    cp -r seeds "$PWD.out/live"
    keep_moments &
    end=$((${started%.*} + FUZZ_SECONDS))
    while left=$((end - $(date +%s))) && [ "$left" -gt 0 ]; do
        run_libfuzzer "$PWD.libfuzzer" "$left" "$PWD.out/live"
    done 2>/dev/null | rate_since "$started"
    wait
    dated "$PWD.out/kept" "$started" >"$PWD.found"
}

# fuzz PEER: prints its executions a second, and lists what it found and when in SUBJECT.found.
fuzz() {
    rm -rf "$PWD.out"
    mkdir "$PWD.out"
    started=$(now)
    case $1 in
    vivo) fuzz_with_vivo auto ;;
    vivo-fork) fuzz_with_vivo fork ;;
    *) "fuzz_with_$1" ;;
    esac
}

# seconds_at MOMENT: a moment is a part of a trial.
seconds_at() {
    awk -v part="$1" -v whole="$FUZZ_SECONDS" 'BEGIN { print part * whole }'
}

# judge PEER: adds the library's branches that were covered by each moment to its files.
judge() {
    rm -f "$PWD".*.profraw
    before=-1000
    for moment in $MOMENTS; do
        limit=$(seconds_at "$moment")
        awk -v from="$before" -v to="$limit" '$1 > from && $1 <= to { print $2 }' "$PWD.found" |
            LLVM_PROFILE_FILE=$PWD.%m.profraw xargs -n 50 "$PWD.judge" 2>/dev/null ||
            fail "$PWD.judge fails on an input of $1"
        before=$limit
        "$LLVM/llvm-profdata" merge "$PWD".*.profraw -o "$PWD.profile"
        "$LLVM/llvm-cov" export -summary-only -instr-profile "$PWD.profile" \
            -ignore-filename-regex='(host|driver)\.c$' "$PWD.judge" |
            jq -e '.data[0].totals.branches.covered | select(. > 0)' >>"$PWD.branches-$1-$moment" ||
            fail "llvm-cov sees no branches in $PWD.judge"
    done
}
