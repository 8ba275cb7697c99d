#!/bin/sh
# vivo against hand-written drivers, side by side with AddressSanitizer. All run the same driver
# function from the same seeds, in interleaved trials. A subject's peers share one core.
#
#   FORM=quick  the default: a fixed corpus, and 3 trials of 3 s of fuzzing
#   FORM=full   5 trials of 60 s
#   FORM=fixed  only the fixed corpus
#   CORES       the cores on which to measure subjects at the same time (all)
#
# With gnuplot installed it draws coverage over time as build/bench/coverage.svg.
SUBJECTS=${SUBJECTS:-stb_image libexif libyaml mxml bzip2 cjson}
. "$(dirname "$0")/../support/peers.sh"
# shellcheck source=speed/trials.sh
. "$SPEED/trials.sh"

FORM=${FORM:-quick}
if [ "$FORM" = full ]; then
    TRIALS=${TRIALS:-5} FUZZ_SECONDS=${FUZZ_SECONDS:-60} PASS_SECONDS=${PASS_SECONDS:-1}
else
    TRIALS=${TRIALS:-3} FUZZ_SECONDS=${FUZZ_SECONDS:-3} PASS_SECONDS=${PASS_SECONDS:-1}
fi
CORES=${CORES:-$(seq 0 $(($(nproc) - 1)))}
PEERS='vivo vivo-fork afl libfuzzer'
MOMENTS='0.02 0.05 0.083 0.125 0.2 0.333 0.5 0.75 1'

measure_fixed() {
    build_timed_peers
    make_corpus $POINT
    echo "$(pacer compare $POINT "$PWD.corpus") of $(find "$PWD.corpus" -type f | wc -l)" >"$PWD.differences"
    for _ in $(seq "$TRIALS"); do
        for peer in $PEERS; do time_on_corpus "$peer" >>"$PWD.fixed-$peer" || exit; done
    done
}

measure_fuzzing() {
    build_fuzzing_peers
    for _ in $(seq "$TRIALS"); do
        for peer in $PEERS; do
            fuzz "$peer" >>"$PWD.fuzzing-$peer"
            judge "$peer"
        done
    done
}

# work_on CORE: measures the subjects that no other core has taken.
work_on() {
    read -r own_pid _ </proc/self/stat
    taskset -cp "$1" "$own_pid" >/dev/null || exit
    ERR=$SCRATCH/err-$1
    for subject in $SUBJECTS empty; do
        mkdir "$SCRATCH/$subject" 2>/dev/null || continue
        echo "measuring $subject on core $1" >&2
        prepare_subject "$subject"
        measure_fixed
        [ "$FORM" = fixed ] || [ "$subject" = empty ] || measure_fuzzing
    done
}

# print_row SUBJECT KIND SUFFIX RIVAL...: the last column sets vivo against the best of the rivals.
print_row() {
    subject=$1 files=$SCRATCH/$1.$2 suffix=$3
    shift 3
    best=$(for rival; do middle "$files-$rival$suffix"; done | sort -g | tail -n 1)
    gain=$(ratio "$(middle "$files-vivo$suffix")" "$best")
    [ "$subject" = empty ] || echo "$gain" >>"$SCRATCH/gains"
    printf '| %s' "$subject"
    for peer in $PEERS; do printf ' | %s' "$(spread "$files-$peer$suffix")"; done
    echo " | ${gain}x |"
}

# print_table TITLE SUBJECTS KIND SUFFIX RIVAL...
print_table() {
    printf '\n%s: median (range) of %s trials\n\n' "$1" "$TRIALS"
    echo '| subject | vivo | vivo, fork engine | AFL++ driver | libFuzzer | ratio |'
    rows=$2
    shift 2
    : >"$SCRATCH/gains"
    for row in $rows; do print_row "$row" "$@"; done
    echo "geometric mean of the libraries' ratios: $(geometric_mean "$SCRATCH/gains")x"
}

# Prints the first moment at which vivo's median is that of the better driver at the end, if any is.
moment_of_overtaking() {
    best=$(for rival in afl libfuzzer; do middle "$SCRATCH/$1.branches-$rival-1"; done | sort -g | tail -n 1)
    for moment in $MOMENTS; do
        [ "$(middle "$SCRATCH/$1.branches-vivo-$moment")" -lt "$best" ] || { echo "$moment" && return; }
    done
}

print_overtaking() {
    printf "\npart of the time in which vivo gets the better driver's final branches\n"
    : >"$SCRATCH/parts"
    for subject in $SUBJECTS; do
        part=$(moment_of_overtaking "$subject")
        echo "$subject: ${part:-not reached}"
        [ -z "$part" ] || echo "$part" >>"$SCRATCH/parts"
    done
    [ ! -s "$SCRATCH/parts" ] || echo "geometric mean of those reached: $(geometric_mean "$SCRATCH/parts")"
}

plot() {
    for subject in $SUBJECTS; do
        for moment in $MOMENTS; do
            for peer in $PEERS; do spread "$SCRATCH/$subject.branches-$peer-$moment"; done |
                tr '()\n-' ' ' | sed "s/^/$(seconds_at "$moment") /"
            echo
        done >"$SCRATCH/$subject.plot"
    done
    mkdir -p "$BUILD/bench"
    (cd "$SCRATCH" && gnuplot -e "subjects = '$SUBJECTS'; peers = '$PEERS'; seconds = $FUZZ_SECONDS" \
        "$SPEED/coverage.gnuplot") >"$BUILD/bench/coverage.svg"
}

for subject in $SUBJECTS; do
    [ "$subject" = stb_image ] || debian_source "$subject" >/dev/null || fail "cannot get the source of $subject"
done
workers=''
for core in $CORES; do
    (work_on "$core") &
    workers="$workers $!"
done
for worker in $workers; do wait "$worker" || failed=yes; done
[ -z "${failed:-}" ] || exit 1

print_table 'executions/s on a fixed corpus, against the AFL++ driver' "empty $SUBJECTS" fixed '' afl
printf '\ninputs on which rewind and fork differ\n'
for subject in $SUBJECTS; do echo "$subject: $(cat "$SCRATCH/$subject.differences")"; done
[ "$FORM" != fixed ] || exit 0
print_table 'executions/s while fuzzing, against the AFL++ driver' "$SUBJECTS" fuzzing '' afl
print_table "branches after $FUZZ_SECONDS s, against the better driver" "$SUBJECTS" branches -1 afl libfuzzer
print_overtaking
! command -v gnuplot >/dev/null || plot
