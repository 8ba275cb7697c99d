#!/bin/sh
# The schedules side by side on large libraries: the blocks covered over time. Each library's own
# harness is the point, and its sample files are the seeds. See field/subjects.sh.
#
#   SUBJECTS       which (libxml2 libarchive libtiff expat)
#   SCHEDULES      which (reach uniform afl)
#   TRIALS         campaigns for each subject and schedule (3)
#   TRIAL_SECONDS  the length of each (120)
#   SANITIZERS     as in vivo.conf (none)
#   CORE           the core that campaigns run on (0)
#   RESULTS        a folder that keeps each campaign's figures. Those that it has are not run again
SUBJECTS=${SUBJECTS:-libxml2 libarchive libtiff expat}
# shellcheck source=../support/bench.sh
. "$(dirname "$0")/../support/bench.sh"
FIELD=$(cd "$(dirname "$0")/field" && pwd)
# shellcheck source=field/subjects.sh
. "$FIELD/subjects.sh"
# shellcheck source=field/meter.sh
. "$FIELD/meter.sh"
# shellcheck source=field/afl.sh
. "$FIELD/afl.sh"
# shellcheck source=field/vivo.sh
. "$FIELD/vivo.sh"

SCHEDULES=${SCHEDULES:-reach uniform afl} TRIALS=${TRIALS:-3} TRIAL_SECONDS=${TRIAL_SECONDS:-120}
SANITIZERS=${SANITIZERS:-none} CORE=${CORE:-0}
RESULTS=$(realpath -m "${RESULTS:-$SCRATCH/results}")
BENCH_CACHE=$(realpath -m "$BENCH_CACHE") BENCH_SOURCES=$(realpath -m "$BENCH_SOURCES")
CLANG=$(real_clang)
export REF_PATH=: # or htslib asks a server for reference sequences

# Status 1 only means that there are findings.
quietly() {
    isolated vivo "$@" >"$OUT" 2>"$ERR" || [ $? = 1 ] || fail "vivo $*: $(tail -n 20 "$ERR")"
}

enter_subject() {
    describe_subject "$SUBJECT"
    ORIGIN=$(unpatched_source "$PACKAGE") || fail "cannot get the source of $PACKAGE"
    ! harness_has_main || fail "$SUBJECT has no harness for libFuzzer"
    CACHE=$BENCH_CACHE/field/$SUBJECT VIVO_CACHE=$BENCH_CACHE/schedule
    configure_tree || exit
    write_subject_mk "$CACHE/afl/tree"
    enter_peer_project "$SUBJECT" harness -O1 "$SANITIZERS"
    [ -d seeds ] || { collect_seeds harness && cp -R "$CACHE/afl/seeds-harness" seeds; } || exit
    cat >>vivo.conf <<END
[host "harness"]
run = _vivo/harness <$(find seeds -type f | sort | head -n 1)
[point "run_harness"]
fuzz = data, size
require = count(data) == size && size <= $MAX_SEED_BYTES
seeds = seeds
END
    quietly build
}

# run_trial SCHEDULE NUMBER: every campaign starts with no corpus.
run_trial() {
    result=$RESULTS/$SUBJECT.$1.$2.json
    [ ! -s "$result" ] || return 0
    rm -f .vivo/store.db*
    quietly fuzz --schedule "$1" --seed "$2" --time "${TRIAL_SECONDS}s" --jobs 1 --json
    mv "$OUT" "$SCRATCH/summary"
    quietly coverage --json
    jq --slurpfile summary "$SCRATCH/summary" '.campaign = $summary[0]' "$OUT" >"$result"
}

# The schedules take turns, and turns at going first, so that drift in the machine's speed falls on
# all alike.
run_trials() {
    order=$SCHEDULES
    for trial in $(seq "$TRIALS"); do
        for schedule in $order; do run_trial "$schedule" "$trial"; done
        order="${order#* } ${order%% *}"
    done
}

# report SUBJECT SCHEDULE
report() {
    jq -rs --arg name "$1" --arg schedule "$2" --argjson length "$TRIAL_SECONDS" '
        def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
        def at($time): [.all.blocks.host, (.history[] | select(.seconds <= $time) | .blocks)] | max;
        map(.all.blocks.covered) as $ends
        | [$name, $schedule]
          + [(0.05, 0.1, 0.25, 0.5) as $part | map(at($part * $length)) | median]
          + [($ends | median), "\($ends | min)-\($ends | max)"]
          + [map(.campaign.execs / 1000 | round) | median]
          + [map(.campaign | .scheduling_seconds / .seconds * 10000 | round / 100) | max]
        | "| " + (map(tostring) | join(" | ")) + " |"' "$RESULTS/$1.$2".*.json
}

mkdir -p "$RESULTS" || exit
echo "Blocks covered: medians of $TRIALS campaigns of $TRIAL_SECONDS s, by the part of that time"
echo '| subject | schedule | 5% | 10% | 25% | 50% | end | range at the end | k execs | % on scheduling, at most |'
echo '|---|---|--:|--:|--:|--:|--:|--:|--:|--:|'
for SUBJECT in $SUBJECTS; do
    enter_subject
    run_trials
    for schedule in $SCHEDULES; do report "$SUBJECT" "$schedule"; done
done
