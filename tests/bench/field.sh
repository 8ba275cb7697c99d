#!/bin/sh
# vivo with nothing typed on twelve real libraries, beside what their maintainers would use instead.
# docs/performance.md has the method.
#
#   FORM=peer     the default: against AFL++ on the project's own harness, or else on its tool
#   FORM=typed    vivo's own points against tags that are typed by hand
#   FORM=speed    executions of an input point against AFL++'s fork server, on the same tool
#
#   SUBJECTS      the libraries; see field/subjects.sh
#   TRIALS        how many (1); each goes through all subjects, and the sides take turns to be first
#   FUZZ_SECONDS  CPU time for each side in a trial (30)
#   START_LIMIT   CPU seconds in which vivo must get to its first execution (600)
#   VIVO          the vivo to measure (this build's)
#   FRESH         if set, vivo builds again in each trial with its own points
#   SKIP_PATCHES  if set, no crash is replayed along Debian's patches, which takes several builds
#   CORE          the core to run on (0)
#   RESULTS       the folder for the trials (a new one). Those that it has are not run again.
#   PEER_RESULTS  an earlier such folder, whose trials of AFL++ are taken over
CHOSEN_SUBJECTS=${SUBJECTS:-}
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
# shellcheck source=field/lines.sh
. "$FIELD/lines.sh"
# shellcheck source=field/bugs.sh
. "$FIELD/bugs.sh"
# shellcheck source=field/report.sh
. "$FIELD/report.sh"

FORM=${FORM:-peer} TRIALS=${TRIALS:-1} FUZZ_SECONDS=${FUZZ_SECONDS:-30} START_LIMIT=${START_LIMIT:-600}
FRESH=${FRESH:-} SKIP_PATCHES=${SKIP_PATCHES:-} CORE=${CORE:-0} PEER_RESULTS=${PEER_RESULTS:-}
PACKAGES='autoconf automake autopoint cmake dpkg-dev g++ gettext jq libbz2-dev libhtscodecs-dev liblzma-dev
    libtool procps sharutils sqlite3 time zlib1g-dev'
export REF_PATH=: # or htslib asks a server for reference sequences

case $FORM in
peer)
    SUBJECTS=${CHOSEN_SUBJECTS:-$ALL_SUBJECTS} SIDE=vivo RIVAL=afl RATIOS='lines gained new with_hosts'
    FIGURES='start_cpu start_wall after_build_cpu after_build_wall cpu rate lines gained new with_hosts bugs false unjudged'
    ;;
typed)
    SUBJECTS=${CHOSEN_SUBJECTS:-libtiff libpng libxml2 htslib} SIDE=vivo RIVAL=typed RATIOS='lines gained new'
    FIGURES='cpu rate lines gained new bugs false unjudged'
    ;;
speed)
    SUBJECTS=${CHOSEN_SUBJECTS:-giflib libtiff libxml2 htslib} SIDE=input RIVAL=afl-tool RATIOS=rate
    FIGURES='cpu rate'
    ;;
*) fail "no form \"$FORM\"; there are: peer, typed, speed" ;;
esac

progress() {
    echo "$(date +%T) $SUBJECT: $*" >&2
}

check_machine() {
    missing=''
    for package in $PACKAGES; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            missing="$missing $package"
    done
    [ -z "$missing" ] || fail "the libraries need further packages: apt-get install$missing"
    isolated true || fail "cannot run on core $CORE in namespaces of its own; allow user namespaces, or set CORE"
}

# Sets the variables of $SUBJECT.
choose_subject() {
    describe_subject "$SUBJECT"
    [ "$FORM" != speed ] || [ -n "$TOOL" ] || fail "field/subjects.sh names no tool of $SUBJECT"
    [ "$FORM" != typed ] || print_typed_tags >/dev/null
    ORIGIN=$(unpatched_source "$PACKAGE") || fail "cannot get the source of $PACKAGE"
    CACHE=$BENCH_CACHE/field/$SUBJECT
    VIVO_CACHE=$CACHE/vivo-$VIVO_VERSION
    mkdir -p "$CACHE"
}

# measure SIDE: fills $TRIAL.
measure() {
    case $1 in
    vivo) fuzz_with_own_points && count_campaign_lines && judge_findings vivo ;;
    typed) fuzz_with_typed_tags && count_campaign_lines && judge_findings vivo ;;
    afl) fuzz_with_afl "$(peer_program)" && count_afl_lines "$(peer_program)" && judge_findings afl ;;
    input) fuzz_with_input_point ;;
    afl-tool) fuzz_with_afl tool ;;
    esac
}

# is_in_peer_results TRIAL-NAME
is_in_peer_results() {
    case $1 in
    afl-*) [ -n "$PEER_RESULTS" ] && [ -f "$PEER_RESULTS/$SUBJECT/$1/done" ] ;;
    *) false ;;
    esac
}

# run_trial SIDE NUMBER: a failure of vivo is a result, and one of the benchmark ends it. The lock
# lets runs on several cores share the cache.
run_trial() (
    exec 9>"$CACHE/lock"
    flock 9
    TRIAL=$RESULTS/$SUBJECT/$1-$2
    [ ! -f "$TRIAL/done" ] || return 0
    rm -rf "$TRIAL" && mkdir -p "$TRIAL" || exit
    if is_in_peer_results "$1-$2"; then
        cp -R "$PEER_RESULTS/$SUBJECT/$1-$2/." "$TRIAL"
        return
    fi
    trap meter_kill EXIT
    trap 'exit 130' INT TERM
    measure "$1" || [ -f "$TRIAL/failure" ] || fail "cannot measure $1 on $SUBJECT"
    touch "$TRIAL/done"
)

# Trials of another vivo or length must not be taken for this one's.
open_results() {
    RESULTS=$(realpath -m "${RESULTS:-$BENCH_CACHE/field/results-$(date +%Y%m%d-%H%M%S)}")
    mkdir -p "$RESULTS" || exit
    settings="vivo $VIVO_VERSION, $FUZZ_SECONDS CPU seconds"
    [ -f "$RESULTS/settings" ] || echo "$settings" >"$RESULTS/settings"
    [ "$(cat "$RESULTS/settings")" = "$settings" ] ||
        fail "$RESULTS has trials with $(cat "$RESULTS/settings"), not $settings; choose another folder"
    [ -z "$PEER_RESULTS" ] || grep -qs ", $FUZZ_SECONDS CPU seconds" "$PEER_RESULTS/settings" ||
        fail "PEER_RESULTS must have trials of $FUZZ_SECONDS CPU seconds, and $PEER_RESULTS has none"
    echo "results are in $RESULTS"
}

VIVO=$(command -v "${VIVO:-vivo}") || fail 'there is no such vivo; VIVO is the path of the program'
VIVO=$(realpath "$VIVO")
VIVO_VERSION=$(vivo_version)
CLANG=$(PATH=$(dirname "$VIVO"):$PATH real_clang)
BENCH_CACHE=$(realpath -m "$BENCH_CACHE") BENCH_SOURCES=$(realpath -m "$BENCH_SOURCES")
check_machine
for SUBJECT in $SUBJECTS; do choose_subject; done
open_results

for number in $(seq "$TRIALS"); do
    order="$SIDE $RIVAL"
    [ $((number % 2)) = 1 ] || order="$RIVAL $SIDE"
    for SUBJECT in $SUBJECTS; do
        choose_subject
        for side in $order; do run_trial "$side" "$number" || exit; done
    done
done
print_report "$SIDE" "$RIVAL" "$FIGURES" "$RATIOS"
