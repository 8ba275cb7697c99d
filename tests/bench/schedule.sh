#!/bin/sh
# --schedule reach against afl and uniform: the median of the blocks covered over time.
#
#   SUBJECTS       which (cjson stb_image libexif libyaml mxml)
#   POINTS         how many of the best points to tag in each (3)
#   TRIALS         campaigns for each subject and schedule (5)
#   TRIAL_SECONDS  the length of each (60)
#   RESULTS        a folder that keeps each campaign's coverage and summary, as JSON
SUBJECTS=${SUBJECTS:-cjson stb_image libexif libyaml mxml}
# shellcheck source=../support/bench.sh
. "$(dirname "$0")/../support/bench.sh"
set -e

trials=${TRIALS:-5}
length=${TRIAL_SECONDS:-60}
schedules='reach afl uniform'
results=$(realpath -m "${RESULTS:-$SCRATCH/results}")
mkdir -p "$results"

# Status 1 only means that there are findings.
quietly() {
    vivo "$@" >"$OUT" 2>"$ERR" || [ $? = 1 ] || fail "vivo $*: $(tail -n 20 "$ERR")"
}

# run_trial SUBJECT SCHEDULE NUMBER: every campaign starts with no corpus.
run_trial() {
    find .vivo -mindepth 1 -maxdepth 1 ! -name work -exec rm -rf {} +
    quietly fuzz --schedule "$2" --seed "$3" --time "${length}s" --jobs 1 --json
    mv "$OUT" "$SCRATCH/summary"
    quietly coverage --json
    jq --slurpfile summary "$SCRATCH/summary" '.campaign = $summary[0]' "$OUT" \
        >"$results/$1.$2.$3.json"
}

# The schedules take turns, and turns at going first, so that drift in the machine's speed falls on
# all alike.
run_trials() {
    order=$schedules
    for trial in $(seq "$trials"); do
        for schedule in $order; do
            run_trial "$1" "$schedule" "$trial"
        done
        order="${order#* } ${order%% *}"
    done
}

report() {
    jq -rs --arg name "$1" --arg schedule "$2" --argjson length "$length" '
        def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
        def at($time): [.all.blocks.host, (.history[] | select(.seconds <= $time) | .blocks)] | max;
        map(.all.blocks.covered) as $ends
        | [$name, $schedule, (map(.all.blocks.host) | median)]
          + [(0.05, 0.1, 0.25, 0.5) as $part | map(at($part * $length)) | median]
          + [($ends | median), "\($ends | min)-\($ends | max)"]
          + [map(.campaign.execs / 1000 | round) | median]
          + [map(.campaign | .scheduling_seconds / .seconds * 10000 | round / 100) | max]
        | "| " + (map(tostring) | join(" | ")) + " |"' "$results/$1.$2".*.json
}

echo "Blocks covered: medians of $trials campaigns of $length s, by the part of that time"
echo '| subject | schedule | host | 5% | 10% | 25% | 50% | end | range at the end | k execs | % on scheduling, at most |'
echo '|---|---|---|---|---|---|---|---|---|---|---|'
for subject in $SUBJECTS; do
    enter_folder "$subject"
    use_subject "$subject"
    quietly tag --auto "${POINTS:-3}"
    rm -f "$results/$subject".*.json
    run_trials "$subject"
    for schedule in $schedules; do
        report "$subject" "$schedule"
    done
done
