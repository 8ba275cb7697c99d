# shellcheck shell=sh
# Runs one command at a time on one core, and tells the CPU time of all that it has started.
#
# The command gets namespaces of its own. The network's is empty, so that nothing a library does can
# leave the machine. That of processes has its own /proc, which lists just what is to be counted,
# and when the command ends the kernel ends all that it has left behind.

ISOLATE='unshare --map-current-user --net --ipc --pid --fork --kill-child --mount-proc'
TICKS=$(getconf CLK_TCK)

now() {
    date +%s.%N
}

# calculate EXPRESSION: prints it to one decimal place.
calculate() {
    awk "BEGIN { printf \"%.1f\\n\", $1 }"
}

# holds CONDITION
holds() {
    awk "BEGIN { exit !($1) }"
}

# isolated COMMAND...
isolated() {
    $ISOLATE taskset -c "$CORE" "$@"
}

# timed FILE COMMAND...: runs it isolated, and adds a line "CPU WALL" of seconds to the file.
timed() {
    timed_file=$1
    shift
    isolated time -q -f '%U %S %e' -o "$SCRATCH/time" "$@" || return
    awk '{ print $1 + $2, $3 }' "$SCRATCH/time" >>"$timed_file"
}

# meter_start LOG COMMAND...: starts it in the background. `timeout` passes meter_stop's signal on,
# and kills the command if it has not ended five minutes after that.
meter_start() {
    meter_log=$1
    shift
    METER_STARTED=$(now) METER_CPU=0 METER_WALL=0
    : >"$SCRATCH/readings"
    $ISOLATE taskset -c "$CORE" timeout --foreground --kill-after 5m 0 "$@" >"$meter_log" 2>&1 </dev/null &
    METER_PID=$!
}

# Waits a little, and sets METER_CPU and METER_WALL to the seconds so far. Fails once the command
# has ended. A process's figures include those of the children that it has waited for.
meter_read() {
    sleep 1
    is_running "$METER_PID" || return
    # Until unshare has mounted it, that /proc is the machine's.
    grep -qsx timeout "/proc/$METER_PID/root/proc/1/comm" || return 0
    reading=$(cat "/proc/$METER_PID"/root/proc/[0-9]*/stat 2>/dev/null |
        awk -v ticks="$TICKS" -v before="$METER_CPU" -v started="$METER_STARTED" -v now="$(now)" '
            { sub(/.*\) /, ""); cpu += ($12 + $13 + $14 + $15) / ticks }
            END { printf "%.1f %.1f\n", (cpu > before ? cpu : before), now - started }')
    METER_CPU=${reading% *} METER_WALL=${reading#* }
    echo "$reading" >>"$SCRATCH/readings"
}

# meter_reading_at TIME: prints the first reading, "CPU WALL", from that time on.
meter_reading_at() {
    awk -v wall="$(calculate "$1 - $METER_STARTED")" '
        { reading = $0 } $2 >= wall { exit } END { print reading }' "$SCRATCH/readings"
}

# meter_wait SECONDS: until the command has used this much CPU time in all. Fails if it ends before,
# or is idle for so much of the time that it would never get there.
meter_wait() {
    while holds "$METER_CPU < $1"; do
        meter_read && ! meter_is_stalled "$1" || return
    done
}

meter_is_stalled() {
    holds "$METER_WALL > 300 + 20 * $1"
}

# Asks the command to end, and waits for that. Sets METER_STATUS to its exit status.
meter_stop() {
    pgrep -P "$METER_PID" | xargs -r kill -TERM
    while meter_read; do :; done
    METER_STATUS=0
    # shellcheck disable=SC2034 # it is the result
    wait "$METER_PID" || METER_STATUS=$?
    METER_PID=''
}

meter_kill() {
    [ -z "${METER_PID:-}" ] || kill -KILL "$METER_PID"
}
