#!/bin/sh
# What must not lose or leave anything: kills, a full disk, damaged stores and odd places.
. "$(dirname "$0")/../support/fuzzing.sh"

KILLS=${KILLS:-50}

build() {
    use_fixture hosts
    configure_hosts ./tool
    add_point peek_past_end
    add_point sum_bytes
    finds peek_past_end
    cp vivo.conf original.conf
}

saved() {
    sqlite3 -cmd '.timeout 20000' .vivo/store.db 'SELECT hash FROM seeds UNION SELECT id FROM findings' | sort
}

# kill_one NAME PICK: fails if there is none.
kill_one() {
    # shellcheck disable=SC2046 # a list of numbers
    set -- "$2" $(processes_named "$1")
    [ $# -gt 1 ] || return
    shift $((1 + $1 % ($# - 1)))
    echo "$1" >>"$SCRATCH/killed"
    kill -KILL "$1" 2>/dev/null
}

no_process_is_left() {
    [ -z "$(processes_here)" ]
}

has_ticked() {
    [ "$(date +%s%N)" -ge "$1" ]
}

# The moments are random, so that kills fall into launches, handshakes and writes.
survives_kills_at_random_moments() {
    cd "$SHARED" || exit
    campaign=''
    : >"$SCRATCH/killed"
    for round in $(seq "$KILLS"); do
        saved >"$SCRATCH/before"
        if [ -z "$campaign" ]; then
            background vivo fuzz --jobs 1 >/dev/null 2>"$ERR"
            campaign=$PID
        fi
        pick=$(od -An -N2 -tu2 /dev/urandom)
        wait_until has_ticked $(($(date +%s%N) + pick % 250 * 1000000))
        processes_named afl-fuzz >>"$SCRATCH/killed"
        if ! case $((round % 3)) in 1) kill_one afl-fuzz "$pick" ;; 2) kill_one tool "$pick" ;; *) false ;; esac then
            kill -KILL "$campaign" 2>/dev/null || true
        fi
        if [ $((round % 3)) = 0 ] || has_ended "$campaign"; then
            kill -KILL "$campaign" 2>/dev/null || true
            campaign=''
            wait_until no_process_is_left
        fi
        assert_equal "$(saved | comm -13 - "$SCRATCH/before")" ''
    done
    expect 0 vivo stop
    assert_equal "$(sqlite3 .vivo/store.db 'PRAGMA integrity_check')" ok
    assert cmp vivo.conf original.conf
    expect 1 vivo fuzz --jobs 1 --execs 500
    assert nothing_is_left
    assert_equal "$(awk 'NR > 1 { print $5 }' /proc/sysvipc/shm | grep -xFf "$SCRATCH/killed")" ''
}

has_failed_or_kill() {
    status_is '.points[0].state == "failed"' && return
    for pid in $(processes_named afl-fuzz); do
        case $(readlink "/proc/$pid/fd/1") in *afl-sum_bytes-*) kill -KILL "$pid" 2>/dev/null ;; esac
    done
    false
}

gives_up_on_a_worker_that_keeps_dying() {
    cd "$SHARED" || exit
    configure_hosts ./tool './tool buffers'
    add_point sum_bytes
    add_point measure
    background vivo fuzz --jobs 1 >/dev/null 2>"$SCRATCH/campaign.err"
    wait_until status_is '.running and .points[0].state != "failed"'
    wait_until has_failed_or_kill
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
stops_cleanly_on_a_full_disk() {
    unshare -Urm true 2>/dev/null || return 0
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
check works_as_an_ordinary_user_in_an_odd_place_that_is_then_moved
