# shellcheck shell=sh
# Setting up and watching campaigns, for tests and benchmarks.

# add_point FUNCTION [LINE]...: with no lines, it fuzzes (data, size).
add_point() {
    printf '[point "%s"]\n' "$1" >>vivo.conf
    shift
    [ $# != 0 ] || set -- 'fuzz = data, size' 'require = count(data) == size && size <= 32'
    printf '%s\n' "$@" >>vivo.conf
}

# status_is FILTER, findings_are FILTER: for wait_until.
status_is() {
    vivo status --json | jq -en "input | $1" >/dev/null 2>&1
}

findings_are() {
    vivo findings --json | jq -en "input | $1" >/dev/null 2>&1
}

# The processes that work in a folder below this one: hosts, afl-fuzz and their keepers.
processes_here() {
    find /proc/[0-9]*/cwd -maxdepth 0 -lname "$PWD/.vivo/*" 2>/dev/null | cut -d/ -f3
}

nothing_is_left() {
    [ -z "$(processes_here)" ] && [ -z "$(ls .vivo/run)" ]
}

# processes_named NAME: those of them with this command name.
processes_named() {
    for pid in $(processes_here); do
        [ "$(cat "/proc/$pid/comm" 2>/dev/null)" != "$1" ] || echo "$pid"
    done
}
