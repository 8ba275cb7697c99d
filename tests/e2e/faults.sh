#!/bin/sh
# What must not lose or leave anything: kills, a full disk, damaged stores and odd places.
. "$(dirname "$0")/../support/fuzzing.sh"

KILLS=${KILLS:-50}

build() {
    use_fixture hosts
    configure_hosts ./tool
    add_point peek_past_end
    add_point sum_bytes
    finds peek_past_end heap-buffer-overflow peek_past_end
    cp vivo.conf original.conf
}

saved() {
    sqlite3 -cmd '.timeout 20000' .vivo/store.db 'SELECT hash FROM seeds UNION SELECT id FROM findings' | sort
}

# running NAME...: the processes with these command names that work in this folder or below it.
running() {
    names=" $* "
    find /proc/[0-9]*/cwd -maxdepth 0 \( -lname "$PWD" -o -lname "$PWD/*" \) 2>/dev/null |
        while IFS=/ read -r _ _ pid _; do
            { read -r name <"/proc/$pid/comm"; } 2>/dev/null || continue
            case $names in *" $name "*) echo "$pid" ;; esac
        done
}

no_process_is_left() {
    [ -z "$(running vivo vivo-keeper vivo-guard vivo-afl-target afl-fuzz tool)" ]
}

has_ticked() {
    [ "$(date +%s%N)" -ge "$1" ]
}

# So that kills fall into launches, handshakes and writes. It sets $pick to a random number.
await_random_moment() {
    pick=$(od -An -N2 -tu2 /dev/urandom)
    wait_until has_ticked $(($(date +%s%N) + pick % 250 * 1000000))
    running afl-fuzz >>"$SCRATCH/fuzzers"
}

keep_campaign_running() {
    [ -z "$campaign" ] || has_ended "$campaign" || return 0
    background vivo fuzz --jobs 1 >/dev/null 2>"$ERR"
    campaign=$PID
}

# kill_one NAME...: fails if there is none.
kill_one() {
    keep_campaign_running
    # shellcheck disable=SC2046 # a list of numbers
    set -- $(running "$@")
    [ $# -gt 0 ] || return
    shift $((pick % $#))
    echo "$1" >>"$SCRATCH/fuzzers"
    kill -KILL "$1" 2>/dev/null
}

kill_part() {
    await_random_moment
    wait_until kill_one "$@"
}

kill_campaign() {
    keep_campaign_running
    await_random_moment
    kill -KILL "$campaign" 2>/dev/null || has_ended "$campaign"
    wait_until no_process_is_left
}

has_fuzzer() {
    [ -n "$(running afl-fuzz)" ]
}

# kill_workbench CONDITION: the campaign that it has started must go with it.
kill_workbench() {
    workbench=$(tmux -S "$SCRATCH/tmux-$round" -f /dev/null new-session -dP -F '#{pane_pid}' 'exec vivo')
    echo "$workbench" >>"$SCRATCH/background"
    wait_until "$1"
    await_random_moment
    kill -KILL "$workbench"
    wait_until no_process_is_left
}

survives_kills_at_random_moments() {
    cd "$SHARED" || exit
    TMPDIR=$(mktemp -d "$SCRATCH/temp-XXXXXX")
    export TMPDIR
    campaign=''
    files=$(ls -A)
    for round in $(seq "$KILLS"); do
        saved >"$SCRATCH/before"
        assert test -s "$SCRATCH/before"
        case $((round % 7)) in
        1) kill_part afl-fuzz ;;
        2) kill_part tool ;;
        3) kill_part vivo-keeper vivo-guard ;;
        4 | 5) kill_campaign ;;
        6) kill_workbench true ;;
        0) kill_workbench has_fuzzer ;;
        esac
        assert_equal "$(saved | comm -13 - "$SCRATCH/before")" ''
    done
    expect 0 vivo stop
    assert_equal "$(sqlite3 .vivo/store.db 'PRAGMA integrity_check')" ok
    assert cmp vivo.conf original.conf
    expect 1 vivo fuzz --jobs 1 --execs 500
    assert findings_are 'map([.function, .state]) == [["peek_past_end", "open"]]'
    assert nothing_is_left
    assert no_process_is_left
    assert_equal "$(ls -A)$(ls -A "$TMPDIR")" "$files"
    assert_equal "$(awk 'NR > 1 { print $5 }' /proc/sysvipc/shm | grep -xFf "$SCRATCH/fuzzers")" ''
}

# One that has fuzzed for a while before it is killed counts as sound, so this one dies at once.
write_dying_fuzzer() {
    mkdir "$SCRATCH/dying"
    cat >"$SCRATCH/dying/afl-fuzz" <<END
#!/bin/sh
case \$(readlink "/proc/\$\$/fd/1") in *afl-sum_bytes-*) kill -KILL \$\$ ;; esac
exec '$(command -v afl-fuzz)' "\$@"
END
    chmod +x "$SCRATCH/dying/afl-fuzz"
}

gives_up_on_a_worker_that_keeps_dying() {
    cd "$SHARED" || exit
    configure_hosts ./tool './tool buffers'
    add_point sum_bytes
    add_point measure
    write_dying_fuzzer
    background env PATH="$SCRATCH/dying:$PATH" vivo fuzz --jobs 1 >/dev/null 2>"$SCRATCH/campaign.err"
    wait_until status_is '.running and .points[0].state == "failed"'
    assert status_is '.points[0].message | contains("afl-fuzz was killed by SIGKILL")'
    wait_until status_is ".points[1].execs > $(vivo status --json | jq '.points[1].execs')"
    expect 0 vivo stop
    cp original.conf vivo.conf
}

refuses_a_damaged_or_newer_store_untouched() {
    echo '[project]
build = true' >vivo.conf
    expect 0 vivo status
    sqlite3 .vivo/store.db 'PRAGMA user_version = 99'
    cp .vivo/store.db kept
    expect 3 vivo fuzz
    assert_err 'written by a newer vivo'
    assert cmp .vivo/store.db kept
    printf 'this was once a database, but it is one no longer' | tee kept >.vivo/store.db
    expect 3 vivo findings
    assert_err 'move it away'
    assert cmp .vivo/store.db kept
}

ends_when_its_terminal_closes() {
    cd "$SHARED" || exit
    server=$SCRATCH/tmux
    tmux -S "$server" -f /dev/null new-session -d 'vivo fuzz --jobs 1'
    wait_until status_is '.running and ([.points[].rate] | add > 0)'
    tmux -S "$server" kill-server
    wait_until status_is '.running | not'
    wait_until nothing_is_left
}

# Where the kernel allows namespaces, they give the test a small disk of its own.
# The disk has room for the sources, and not for the program.
a_build_on_a_full_disk_is_not_blamed_on_the_sources() {
    unshare -Urm true 2>/dev/null || skip 'the kernel allows no user namespaces'
    mkdir disk
    cat >script <<'END'
mount -t tmpfs -o size=1m disk disk && cd disk || exit
echo 'int main(void) { return 0; }' >host.c
vivo init --build 'cc host.c -o host' --host ./host || exit
vivo build
END
    expect 3 unshare -Urm sh script
    assert_err 'free some disk space'
    refute grep -q 'mend the sources' "$ERR"
}

stops_cleanly_on_a_full_disk() {
    unshare -Urm true 2>/dev/null || skip 'the kernel allows no user namespaces'
    mkdir disk
    cat >script <<'END'
mount -t tmpfs -o size=40m disk disk && cd disk || exit
cp "$1"/*.[ch] "$1"/Makefile "$1"/vivo.conf . && vivo merge "$1" && vivo build || exit
cat /dev/zero >filler
vivo fuzz --jobs 1 --execs 100000
echo "status $?"
rm filler
vivo fuzz --jobs 1 --execs 500
echo "status $?"
END
    run unshare -Urm sh script "$SHARED"
    assert_equal "$(grep '^status' "$OUT" | tr '\n' ' ')" 'status 3 status 1 '
    assert grep -qiE 'no space|disk space' "$ERR"
}

works_as_an_ordinary_user_in_an_odd_place_that_is_then_moved() {
    # Another user cannot get into the test's own folders.
    public=$(mktemp -d /tmp/vivo-test-XXXXXX)
    trap 'rm -rf "$public"' EXIT
    cd "$public" || exit
    place="it's a \"café\": \$x, & more"
    cp -R "$BUILD/bin" "$BUILD/lib" .
    mkdir "$place"
    (cd "$place" && use_fixture hosts && cp "$SHARED/original.conf" vivo.conf)
    set -- env HOME="$PWD" TMPDIR="$PWD" "$PWD/bin/vivo"
    if [ "$(id -u)" = 0 ]; then
        chown -R nobody .
        set -- setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"
    fi
    expect 1 "$@" -C "$place" fuzz --point peek_past_end --jobs 1 --execs 2000000 --stop-on-finding
    mv "$place" moved
    expect 0 "$@" -C moved findings --json
    expect 1 "$@" -C moved replay "$(json '.[0].id')"
    expect 1 "$@" -C moved fuzz --jobs 1 --execs 500
}

shared build
check survives_kills_at_random_moments
check gives_up_on_a_worker_that_keeps_dying
check refuses_a_damaged_or_newer_store_untouched
check ends_when_its_terminal_closes
check stops_cleanly_on_a_full_disk
check a_build_on_a_full_disk_is_not_blamed_on_the_sources
check works_as_an_ordinary_user_in_an_odd_place_that_is_then_moved
