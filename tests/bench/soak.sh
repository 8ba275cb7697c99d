#!/bin/sh
# Memory and descriptors over a campaign of SOAK_SECONDS (180), on a sample that keeps crashing.
. "$(dirname "$0")/../support/bench.sh"
. "$(dirname "$0")/../support/watching.sh"

SOAK_SECONDS=${SOAK_SECONDS:-180}

descriptors() {
    for pid; do ls "/proc/$pid/fd"; done 2>/dev/null | wc -l
}

enter_folder soak
use_sample parcel
start_campaign --jobs 2
echo '| seconds | executions | campaign: MiB | descriptors | its other processes | MiB | descriptors | .vivo: MiB |'
for part in 1 2 3 4 5 6; do
    sleep $((SOAK_SECONDS / 6))
    # shellcheck disable=SC2046 # a list of numbers
    set -- $(processes_here)
    echo "| $((part * SOAK_SECONDS / 6)) | $(vivo status --json | jq '[.points[].execs] | add')" \
        "| $(mebibytes "$campaign") | $(descriptors "$campaign") | $# | $(mebibytes "$@") | $(descriptors "$@")" \
        "| $(du -sm .vivo 2>/dev/null | cut -f1) |"
done
interrupt
