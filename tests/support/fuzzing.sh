# shellcheck shell=sh
# For scripts that run campaigns. It brings e2e.sh with it.

# shellcheck source=e2e.sh
. "$(dirname "$0")/../support/e2e.sh"

# configure_hosts RUN...: a vivo.conf for tests/fixtures/hosts, with these hosts and no point.
# $PROJECT_KEYS has further lines for [project].
configure_hosts() {
    printf '[project]\nbuild = make\n%s\n' "${PROJECT_KEYS:-}" >vivo.conf
    host_count=0
    for command; do
        host_count=$((host_count + 1))
        printf '[host "h%s"]\nrun = %s\n' "$host_count" "$command" >>vivo.conf
    done
}

# add_point FUNCTION [LINE]...: with no lines, it fuzzes (data, size).
add_point() {
    printf '[point "%s"]\n' "$1" >>vivo.conf
    shift
    [ $# != 0 ] || set -- 'fuzz = data, size' 'require = count(data) == size && size <= 32'
    printf '%s\n' "$@" >>vivo.conf
}

# finds POINT: fuzzing it ends in an open finding. The findings of the point are then in $OUT.
finds() {
    expect 1 vivo fuzz --point "$1" --jobs 1 --seed 1 --execs 2000000 --stop-on-finding
    list_findings "$1"
}

# finds_nothing POINT [EXECUTIONS]: its status is then in $OUT.
finds_nothing() {
    expect 0 vivo fuzz --point "$1" --jobs 1 --seed 1 --execs "${2:-3000}"
    list_findings "$1"
    assert_json 'length == 0'
    show_status "$1"
    assert_json ".execs >= ${2:-3000}"
}

list_findings() {
    vivo findings --json | jq --arg point "$1" 'map(select(.point == $point))' >"$OUT"
}

show_status() {
    vivo status --json | jq --arg point "$1" '.points[] | select(.name == $point)' >"$OUT"
}

# status_is FILTER, findings_are FILTER: for wait_until.
status_is() {
    vivo status --json | jq -e "$1" >/dev/null
}

findings_are() {
    vivo findings --json | jq -e "$1" >/dev/null
}

# The processes that work in a folder below this one: hosts, afl-fuzz and their keepers.
processes_here() {
    find /proc/[0-9]*/cwd -maxdepth 0 -lname "$PWD/.vivo/*" 2>/dev/null | cut -d/ -f3
}

nothing_is_left() {
    [ -z "$(processes_here)" ] && [ -z "$(ls .vivo/run)" ]
}
