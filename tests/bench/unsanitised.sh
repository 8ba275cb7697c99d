#!/bin/sh
# What fuzzing without a sanitizer, and running only the seeds with one, would gain in speed and
# lose in bugs.
SUBJECTS=${SUBJECTS:-cjson libexif libyaml}
. "$(dirname "$0")/../support/peers.sh"

TRIALS=${TRIALS:-5}
TRIAL_SECONDS=${TRIAL_SECONDS:-3}

# copy_unsanitised: makes ../NAME-none, the same project with no sanitizer.
copy_unsanitised() {
    original=$PWD
    (mkdir "$PWD-none" && cd "$PWD-none" && copy_project "$original" &&
        sed -i '/^\[project\]/a sanitizers = none' vivo.conf && vivo build >/dev/null 2>"$ERR") ||
        fail "cannot build: $(cat "$ERR")"
}

measure_speed() {
    prepare_subject "$1"
    make_corpus $POINT
    copy_unsanitised
    for _ in $(seq "$TRIALS"); do
        pacer rewind $POINT "$original.corpus" 1 >>"$original.address"
        (cd "$original-none" && pacer rewind $POINT "$original.corpus" 1) >>"$original.none"
    done
    echo "$1, executions/s on a fixed corpus: $(spread "$PWD.address") with AddressSanitizer," \
        "$(spread "$PWD.none") without: $(ratio "$(middle "$PWD.none")" "$(middle "$PWD.address")")x"
}

# count_bugs: those that AddressSanitizer sees, told apart by the function that they strike in.
count_bugs() {
    vivo findings --json | jq '[.[] | select(.state == "open") | .function] | unique | length'
}

measure_bugs() {
    enter_folder parcel
    use_sample parcel
    copy_unsanitised
    for trial in $(seq "$TRIALS"); do
        forget_campaigns
        vivo fuzz --jobs 1 --seed "$trial" --time "$TRIAL_SECONDS" >/dev/null 2>&1
        count_bugs >>"$PWD.address"
        forget_campaigns
        (cd "$PWD-none" && forget_campaigns && vivo fuzz --jobs 1 --seed "$trial" --time "$TRIAL_SECONDS") >/dev/null 2>&1
        vivo merge "$PWD-none" >/dev/null 2>&1
        # A worker runs all of its point's seeds when it starts.
        for point in parcel_parse parcel_parse_label; do
            vivo fuzz --jobs 1 --point $point --execs 1 >/dev/null 2>&1
        done
        count_bugs >>"$PWD.none"
    done
    echo "parcel, bugs after $TRIAL_SECONDS s: $(spread "$PWD.address") with AddressSanitizer," \
        "$(spread "$PWD.none") with only the seeds and failures run under it"
}

for subject in $SUBJECTS; do measure_speed "$subject"; done
measure_bugs
