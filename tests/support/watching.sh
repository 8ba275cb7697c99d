# shellcheck shell=sh
# For benchmarks that measure a campaign while it runs. It brings campaigns.sh with it.

# shellcheck source=campaigns.sh
. "$(dirname "$0")/../support/campaigns.sh"

# mebibytes PID...: their proportional set size, in which shared pages count once.
mebibytes() {
    for pid; do cat "/proc/$pid/smaps_rollup"; done 2>/dev/null | awk '/^Pss:/ { sum += $2 } END { printf "%d\n", sum / 1024 }'
}

start_campaign() {
    vivo fuzz "$@" >/dev/null 2>&1 &
    campaign=$!
    wait_until status_is '.running and ([.points[].rate] | add > 0)'
}

interrupt() {
    kill -INT "$campaign"
    wait_until has_ended "$campaign"
    nothing_is_left
}
