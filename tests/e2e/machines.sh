#!/bin/sh
# Merging stores, and fuzzing on other machines: here, through an sshd of the test's own.
. "$(dirname "$0")/../support/fuzzing.sh"

make_project() {
    mkdir "$1"
    cd "$1" || exit
    use_fixture hosts
    configure_hosts ./tool
    add_point peek_past_end
    add_point sum_bytes
}

merges_once_and_keeps_snapshots_apart() {
    (make_project shard && finds peek_past_end && expect 0 vivo merge --snapshot ../snapshot)
    make_project main
    expect 0 vivo merge --json ../shard
    assert_json '.seeds > 0 and .findings == 1'
    vivo findings --json >before
    expect 0 vivo merge --json ../shard ../shard/.vivo ../snapshot
    assert_json '. == {seeds: 0, findings: 0}'
    vivo findings --json | cmp - before
    expect 1 vivo replay "$(jq -r '.[0].id' before)"
    expect 2 vivo merge ..
    assert_err 'holds no store'
    expect 2 vivo merge --snapshot ../shard/.vivo
    assert_err "a project's own store"
}

listens() {
    grep -qs 'Server listening' "$1.log" || has_ended "$PID"
}

# start_sshd NAME: on a free loopback port, under that name in the file ssh_config.
start_sshd() {
    [ "$(id -u)" != 0 ] || mkdir -p /run/sshd
    port=$((20000 + $$ % 20000))
    until grep -qs 'Server listening' "$1.log"; do
        port=$((port + 1))
        [ "$port" -lt $((20050 + $$ % 20000)) ] || fail "sshd does not start: $(cat "$1.log")"
        background /usr/sbin/sshd -D -f /dev/null -h "$PWD/key" -E "$PWD/$1.log" -o PidFile=none \
            -o "ListenAddress=127.0.0.1:$port" -o "AuthorizedKeysFile=$PWD/key.pub" -o StrictModes=no \
            -o PasswordAuthentication=no -o "SetEnv=PATH=$PATH HOME=$PWD XDG_CACHE_HOME=$PWD/$1 TMPDIR=$PWD"
        wait_until listens "$1"
    done
    printf 'Host %s\nHostName 127.0.0.1\nPort %s\n' "$1" "$port" >>ssh_config
}

# remote_is NAME FILTER: of that machine's status.
remote_is() {
    vivo -C "$(echo "../$1"/vivo/*)" status --json 2>/dev/null | jq -en "input | $2" >/dev/null 2>&1
}

fuzzes_elsewhere_and_outlives_a_lost_machine() {
    ssh-keygen -q -t ed25519 -N '' -f key
    printf 'BatchMode yes\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nLogLevel error\n' >ssh_config
    echo "IdentityFile $PWD/key" >>ssh_config
    start_sshd first
    start_sshd second
    second=$PID
    export PARALLEL_SSH="ssh -F $PWD/ssh_config" HOME="$PWD"
    make_project "my project"
    expect 2 vivo fuzz --on '-oProxyCommand=x'
    assert_err 'is not HOST or USER@HOST'
    expect 0 vivo untag peek_past_end
    background vivo fuzz --jobs 1 --on first,second --merge-every 200ms >../out 2>../err
    campaign=$PID
    wait_until status_is '.points[0].execs > 0'
    expect 0 vivo pause
    wait_until remote_is second '.running'
    kill "$second"
    wait_until grep -q 'going on without second' ../err
    vivo -C "$(echo ../second/vivo/*)" stop
    # Nothing runs here, so only the first machine can find this.
    add_point peek_past_end
    wait_until findings_are 'length == 1 and .[0].state == "open"'
    assert status_is '.points[1] | .execs == 0 and .seeds > 0'
    expect 0 vivo stop
    wait_until has_ended "$campaign"
    assert remote_is first '.running | not'
    assert grep -q '1 open finding' ../out
}

check merges_once_and_keeps_snapshots_apart
check fuzzes_elsewhere_and_outlives_a_lost_machine
