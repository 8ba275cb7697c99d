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
    (make_project shard && finds peek_past_end heap-buffer-overflow peek_past_end && expect 0 vivo merge --snapshot ../snapshot)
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

# start_sshd NAME: on a free loopback port, under that name for `ssh -F ssh_config`.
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
    printf 'Host %s\nHostName 127.0.0.1\nPort %s\n' "$1" "$port" >"$1.host"
}

# remote_is NAME FILTER: of that machine's status.
remote_is() {
    vivo -C "$(echo "../$1"/vivo/*)" status --json 2>/dev/null | jq -en "input | $2" >/dev/null 2>&1
}

# The machines "first" and "second" are down until their sshd is started.
prepare_ssh() {
    ssh-keygen -q -t ed25519 -N '' -f key
    printf 'BatchMode yes\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nLogLevel error\n' >ssh_config
    printf 'IdentityFile %s/key\nInclude %s/*.host\n' "$PWD" "$PWD" >>ssh_config
    for name in first second; do printf 'Host %s\nProxyCommand false\n' "$name" >"$name.host"; done
    export PARALLEL_SSH="ssh -F $PWD/ssh_config" HOME="$PWD"
}

# lose_machine NAME SSHD: with all that runs there, and its disk.
lose_machine() {
    kill -KILL "$2"
    wait_until all_are_killed "XDG_CACHE_HOME=$HOME/$1"
    mv "../$1" ../wreck
}

all_are_killed() {
    pids=$(grep -lszxF "$1" /proc/[0-9]*/environ | cut -d/ -f3)
    # shellcheck disable=SC2086 # a list of numbers
    kill -KILL $pids 2>/dev/null
    [ -z "$pids" ]
}

fuzzes_elsewhere_and_outlives_a_lost_machine() {
    prepare_ssh
    start_sshd second
    second=$PID
    make_project "my project"
    expect 2 vivo fuzz --on '-oProxyCommand=x'
    assert_err 'is not HOST or USER@HOST'
    expect 0 vivo untag peek_past_end
    background vivo fuzz --jobs 1 --on first,second --merge-every 200ms >../out 2>../err
    campaign=$PID
    wait_until status_is '.points[0].execs > 0'
    wait_until grep -q 'going on without first' ../err
    wait_until status_is '.machines | map(.state) == ["lost", "fuzzing"] and .[1].execs > 0'
    expect 0 vivo pause
    wait_until remote_is second '.paused'
    wait_until status_is '.machines[1].state == "paused" and all(.points[]; .rate == 0)'
    # From now on nothing runs here, so only the second machine can find this.
    expect 0 vivo pause --here
    wait_until status_is '.paused and .points[0].rate > 0 and .points[0].rate == .machines[1].rate'
    add_point peek_past_end
    wait_until findings_are 'length == 1 and .[0].state == "open"'
    assert status_is '.points[1] | .execs == 0 and .seeds > 0'
    seeds=$(vivo status --json | jq '.points[1].seeds')

    cd .. && start_sshd first && cd "my project" || exit
    wait_until remote_is first '.running'
    lose_machine second "$second"
    wait_until grep -q 'going on without second' ../err
    wait_until status_is '.machines[1] | .state == "lost" and .rate == 0'
    # And only the first this.
    add_point first_byte
    wait_until findings_are 'map(select(.state == "open").point) | sort == ["first_byte", "peek_past_end"]'
    assert status_is "all(.points[1:][]; .execs == 0) and .points[1].seeds >= $seeds"
    # When this returns, the last merge is over too.
    expect 0 vivo stop
    assert grep -q '2 open findings' ../out
    assert grep -q 'more executions on second, which was lost' ../out
    assert remote_is first '.running | not'
    wait_until has_ended "$campaign"
}

add_links() {
    mkdir ../outside
    echo text | tee ../outside/file >inside
    ln -s ../outside relative
    ln -s "$HOME/outside/file" absolute
    ln -s "$PWD/inside" inward
    ln -s "$HOME/outside" folder
}

# The other machine is this one, so a link that still leads here would not dangle.
assert_links_were_replaced() {
    copy=$(realpath ../first/vivo/*)
    assert_equal "$(cd "$copy" && realpath relative/file absolute inward | xargs)" \
        "$copy/relative/file $copy/absolute $copy/inside"
    assert_equal "$(cd "$copy" && cat relative/file absolute | xargs)" 'text text'
    assert grep -q 'folder leads to the folder .* which other machines must have too' ../err
}

sends_what_links_lead_to_and_leaves_no_campaign_there_when_killed() {
    prepare_ssh
    start_sshd first
    make_project project
    add_links
    background vivo fuzz --jobs 1 --on first >../out 2>../err
    wait_until remote_is first '.running and .points[0].execs > 0'
    assert_links_were_replaced
    kill -KILL "$PID"
    wait_until remote_is first '.running | not'
}

check merges_once_and_keeps_snapshots_apart
check fuzzes_elsewhere_and_outlives_a_lost_machine
check sends_what_links_lead_to_and_leaves_no_campaign_there_when_killed
