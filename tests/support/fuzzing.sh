# shellcheck shell=sh
# For scripts that run campaigns. It brings e2e.sh with it.

# shellcheck source=e2e.sh
. "$(dirname "$0")/../support/e2e.sh"
# shellcheck source=campaigns.sh
. "$(dirname "$0")/../support/campaigns.sh"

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

# finds POINT KIND FUNCTION: fuzzing the point ends in an open finding of that kind in that function.
# The findings of the point are then in $OUT, with that one first.
finds() {
    [ $# = 3 ] || fail 'finds takes POINT KIND FUNCTION'
    expect 1 vivo fuzz --point "$1" --jobs 1 --seed 1 --execs 10000000 --stop-on-finding
    list_findings "$1"
    assert_equal "$(json '.[0] | "\(.state) \(.kind) in \(.function)"')" "open $2 in $3"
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
