#!/bin/sh
# vivo against hand-written drivers, side by side with AddressSanitizer. All run the same driver
# function from the same seeds, on one core, in interleaved trials.
#
#   FORM=quick  the default: a fixed corpus, and 3 trials of 4 s of fuzzing
#   FORM=full   5 trials of 60 s
#   FORM=fixed  only the fixed corpus
#
# With gnuplot installed it draws coverage over time into build/bench.
SUBJECTS=${SUBJECTS:-cjson stb_image libexif bzip2 libyaml mxml}
. "$(dirname "$0")/../support/peers.sh"

FORM=${FORM:-quick}
if [ "$FORM" = full ]; then
    TRIALS=${TRIALS:-5} FUZZ_SECONDS=${FUZZ_SECONDS:-60} PASS_SECONDS=${PASS_SECONDS:-2}
else
    TRIALS=${TRIALS:-3} FUZZ_SECONDS=${FUZZ_SECONDS:-4} PASS_SECONDS=${PASS_SECONDS:-1}
fi
PEERS='vivo vivo-fork afl libfuzzer'
MOMENTS='0.125 0.25 0.5 0.75 1'
LLVM=$(dirname "$(real_clang)")
PLOTS=$BUILD/bench
ROW='%-10s %26s %22s %26s %26s %9s\n'

# What afl-fuzz would set itself, so that no peer pays for more than another.
PEER_ASAN=abort_on_error=1:detect_leaks=0:malloc_context_size=0:symbolize=0:allocator_may_return_null=1

build_peers() {
    build_peer afl afl-clang-fast -fsanitize=fuzzer,address
    build_peer fixed "$LLVM/clang" -fsanitize=fuzzer,address "$SPEED/fixed.c"
    [ "$FORM" != fixed ] && [ "$1" != empty ] || return 0
    build_peer cmplog env AFL_LLVM_CMPLOG=1 afl-clang-fast -fsanitize=fuzzer
    build_peer libfuzzer "$LLVM/clang" -fsanitize=fuzzer,address
    build_peer judge "$LLVM/clang" -fprofile-instr-generate -fcoverage-mapping host.c
}

# run_libfuzzer PROGRAM SECONDS ARGUMENT...: prints its executions.
run_libfuzzer() {
    program=$1 limit=$2
    shift 2
    ASAN_OPTIONS=$PEER_ASAN setarch -R "$program" -max_len=$MAX_LEN -max_total_time="$limit" -timeout=1 \
        -malloc_limit_mb=1024 -detect_leaks=0 -print_final_stats=1 -exact_artifact_path=/dev/null "$@" 2>&1 |
        sed -n 's/^stat::number_of_executed_units: *//p'
}

time_on_corpus() {
    case $1 in
    vivo) pacer rewind $POINT "$PWD.corpus" "$PASS_SECONDS" ;;
    vivo-fork) pacer fork $POINT "$PWD.corpus" "$PASS_SECONDS" ;;
    afl) ASAN_OPTIONS=$PEER_ASAN pacer driver "$PWD.afl" "$PWD.corpus" "$PASS_SECONDS" ;;
    libfuzzer)
        ln -sfn "$PWD.corpus" "$SCRATCH/corpus"
        program=$PWD.fixed
        started=$(date +%s.%N)
        execs=$(cd "$SCRATCH" && run_libfuzzer "$program" "$PASS_SECONDS" -len_control=0)
        echo "$execs $started $(date +%s.%N)" | awk '{ printf "%.0f\n", $1 / ($3 - $2) }'
        ;;
    esac
}

# dated FOLDER START: "SECONDS FILE" for each input, by its modification time.
dated() {
    find "$1" -type f -printf '%T@ %p\n' | awk -v start="$2" '{ print $1 - start, $2 }'
}

# fuzz PEER: prints its executions, and lists what it found and when in $SCRATCH/found.
fuzz() {
    out=$SCRATCH/out-$1
    rm -rf "$out"
    mkdir "$out"
    started=$(date +%s.%N)
    case $1 in
    vivo*)
        forget_campaigns
        engine=auto
        [ "$1" = vivo ] || engine=fork
        vivo fuzz --jobs 1 --time "$FUZZ_SECONDS" --engine $engine --json 2>"$ERR" | jq .execs
        pacer export $POINT "$out"
        dated "$out" "$started" >"$SCRATCH/found"
        ;;
    afl)
        ASAN_OPTIONS=$PEER_ASAN AFL_NO_UI=1 AFL_SKIP_CPUFREQ=1 AFL_TRY_AFFINITY=1 AFL_FAST_CAL=1 \
            AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 setarch -R afl-fuzz -i seeds -o "$out" \
            -V "$FUZZ_SECONDS" -G $MAX_LEN -c "$PWD.cmplog" -- "$PWD.afl" >"$ERR" 2>&1
        sed -n 's/^execs_done *: //p' "$out/default/fuzzer_stats"
        find "$out/default/queue" -maxdepth 1 -type f | sed 's/.*time:\([0-9]*\).*/\1 &/' |
            awk '{ print $1 / 1000, $2 }' >"$SCRATCH/found"
        ;;
    libfuzzer)
        # It ends at its first failure, and is started again on what it has found.
        cp seeds/* "$out"
        end=$((${started%.*} + FUZZ_SECONDS))
        while left=$((end - $(date +%s))) && [ "$left" -gt 0 ]; do
            run_libfuzzer "$PWD.libfuzzer" "$left" "$out"
        done | awk '{ sum += $1 } END { print sum + 0 }'
        dated "$out" "$started" >"$SCRATCH/found"
        ;;
    esac
}

# judge PEER: adds the library's branches that were covered by each moment to its files.
judge() {
    rm -f "$SCRATCH"/*.profraw
    before=-1000
    for moment in $MOMENTS; do
        limit=$(awk -v part="$moment" -v whole="$FUZZ_SECONDS" 'BEGIN { print part * whole }')
        awk -v from="$before" -v to="$limit" '$1 > from && $1 <= to { print $2 }' "$SCRATCH/found" |
            LLVM_PROFILE_FILE=$SCRATCH/%m.profraw xargs -n 50 "$PWD.judge" 2>/dev/null
        before=$limit
        "$LLVM/llvm-profdata" merge "$SCRATCH"/*.profraw -o "$SCRATCH/profile"
        "$LLVM/llvm-cov" export -summary-only -instr-profile "$SCRATCH/profile" \
            -ignore-filename-regex='(host|driver)\.c$' "$PWD.judge" |
            jq '.data[0].totals.branches.covered' >>"$PWD.branches-$1-$moment"
    done
}

plot() {
    command -v gnuplot >/dev/null || return 0
    mkdir -p "$PLOTS"
    for moment in $MOMENTS; do
        printf %s "$moment"
        for peer in $PEERS; do printf ' %s' "$(spread "$PWD.branches-$peer-$moment" | tr '()-' '   ')"; done
        echo
    done >"$SCRATCH/plot"
    (cd "$SCRATCH" && gnuplot -e "set terminal svg background 'white'; set title '$1' noenhanced;
        set xlabel 'seconds'; set ylabel 'branches'; set key bottom right; peers = '$PEERS';
        plot for [i = 1:words(peers)] 'plot' using (\$1 * $FUZZ_SECONDS):(column(3 * i - 1)):(column(3 * i)):(column(3 * i + 1))
        with yerrorlines title word(peers, i)") >"$PLOTS/$1.svg"
}

# add_row TABLE SUBJECT PREFIX SUFFIX: the last column sets vivo against the AFL++ driver, or for
# coverage against the better of the two hand-written peers.
add_row() {
    peer=$(middle "$3-afl$4")
    [ "$1" != coverage ] || peer=$(printf '%s\n' "$peer" "$(middle "$3-libfuzzer$4")" | sort -g | tail -n 1)
    gain=$(ratio "$(middle "$3-vivo$4")" "$peer")
    [ "$2" = empty ] || echo "$gain" >>"$SCRATCH/gains-$1"
    # shellcheck disable=SC2059 # it is a format
    printf "$ROW" "$2" "$(spread "$3-vivo$4")" "$(spread "$3-vivo-fork$4")" "$(spread "$3-afl$4")" \
        "$(spread "$3-libfuzzer$4")" "${gain}x" >>"$SCRATCH/table-$1"
}

measure() {
    echo "measuring $1" >&2
    prepare_subject "$1"
    build_peers "$1"
    make_corpus $POINT
    echo "$1: $(pacer compare $POINT "$PWD.corpus") of $(find "$PWD.corpus" -type f | wc -l)" >>"$SCRATCH/differences"
    for _ in $(seq "$TRIALS"); do
        for peer in $PEERS; do time_on_corpus "$peer" >>"$PWD.fixed-$peer" || exit; done
    done
    add_row fixed "$1" "$PWD.fixed" ''
    [ "$FORM" != fixed ] && [ "$1" != empty ] || return 0
    for _ in $(seq "$TRIALS"); do
        for peer in $PEERS; do
            echo $(($(fuzz "$peer") / FUZZ_SECONDS)) >>"$PWD.fuzzing-$peer"
            judge "$peer"
        done
    done
    add_row fuzzing "$1" "$PWD.fuzzing" ''
    add_row coverage "$1" "$PWD.branches" -1
    plot "$1"
}

print_table() {
    [ -f "$SCRATCH/table-$1" ] || return 0
    printf '\n%s: median (range) of %s trials\n' "$2" "$TRIALS"
    # shellcheck disable=SC2059 # it is a format
    printf "$ROW" subject vivo 'vivo, fork' 'AFL++ driver' libFuzzer ratio
    cat "$SCRATCH/table-$1"
    echo "geometric mean of the ratios: $(geometric_mean "$SCRATCH/gains-$1")x"
}

for subject in empty $SUBJECTS; do measure "$subject"; done
print_table fixed 'executions/s on a fixed corpus'
print_table fuzzing 'executions/s while fuzzing'
print_table coverage "branches covered after $FUZZ_SECONDS s"
printf '\ninputs on which rewind and fork differ\n'
cat "$SCRATCH/differences"
