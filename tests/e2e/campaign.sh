#!/bin/sh
# The campaign on the sample library: finding its bugs, being steered, and failing clearly.
. "$(dirname "$0")/../support/fuzzing.sh"

build() {
    use_sample parcel
    cp vivo.conf original.conf
    expect 0 vivo build
}

afresh() {
    cd "$SHARED" || exit
    rm -f .vivo/store.db*
    cp original.conf vivo.conf
}

start_campaign() {
    background vivo fuzz "$@" >"$SCRATCH/campaign.out" 2>"$SCRATCH/campaign.err"
    campaign=$PID
    wait_until status_is '[.points[].execs] | add > 0'
}

execs_of() {
    vivo status --json | jq --arg point "$1" '.points[] | select(.name == $point) | .execs'
}

has_more_execs() {
    [ "$(execs_of "$1")" -gt "$2" ]
}

finds_the_samples_bugs_and_replays_them() {
    afresh
    fuzz_until_found 3 2000000
    expect 0 vivo findings --json
    assert_json 'map([.function, .kind, .state]) | sort == [
        ["parcel_clear", "double-free", "open"],
        ["parcel_parse_label", "heap-buffer-overflow", "open"],
        ["read_seal", "heap-buffer-overflow", "open"]]'
    for id in $(json '.[].id'); do
        for _ in 1 2 3 4 5 6 7 8 9 10; do
            expect 1 vivo replay "$id"
        done
    done
    show_status parcel_parse
    assert_json '.engine == "rewind" and .blocks_host < .blocks_covered and
        .blocks_covered <= .blocks_reachable and .seconds > 0'
    assert nothing_is_left
}

shares_the_jobs_and_resumes() {
    afresh
    run vivo fuzz --jobs 2 --execs 8000 --json
    assert_json '.execs == 8000 and [.points[].execs > 0] == [true, true] and (.running | not)'
    seeds=$(json '[.points[].seeds] | add')
    covered=$(json '[.points[].blocks_covered] | add')
    run vivo fuzz --jobs 1 --execs 1 --json
    assert_json "([.points[].execs] | add == 8001) and ([.points[].seeds] | add >= $seeds) and
        ([.points[].blocks_covered] | add >= $covered)"
    refute grep -q building "$ERR"
    # afl-fuzz sleeps after such a warning.
    refute grep -qiE 'mistyped|deprecated' .vivo/logs/afl-*.log
}

follows_edits_and_keeps_the_last_good_version() {
    afresh
    start_campaign --jobs 1
    expect 0 vivo tag parcel_checksum
    wait_until has_more_execs parcel_checksum 0
    cp vivo.conf good.conf
    echo 'require = nonsense < 3' >>vivo.conf
    wait_until status_is '.message // "" | contains("nonsense")'
    wait_until has_more_execs parcel_checksum "$(execs_of parcel_checksum)"
    cp good.conf vivo.conf
    wait_until status_is '.message == null'
    printf '[host "again"]\nrun = ./parcel list samples/hello.parcel\n' >>vivo.conf
    wait_until grep -q 'recording host "again"' "$SCRATCH/campaign.err"
    expect 0 vivo untag parcel_parse
    wait_until has_more_execs parcel_checksum "$(execs_of parcel_checksum)"
    expect 0 vivo stop
    wait_until has_ended "$campaign"
    assert nothing_is_left
}

all_workers_wait() {
    [ -n "$(processes_here)" ] || return
    for pid in $(processes_here); do
        grep -qs '^State:.S' "/proc/$pid/status" || return
    done
}

is_paused_focused_and_stopped() {
    afresh
    expect 2 vivo pause
    assert_err 'no campaign is running'
    start_campaign --jobs 1
    expect 2 vivo fuzz
    assert_err 'a campaign is already running'
    expect 2 vivo focus parcel_pars
    assert_err 'did you mean "parcel_parse"?'
    expect 0 vivo pause
    wait_until all_workers_wait
    assert status_is '.paused and [.points[].state] == ["paused", "paused"]'
    expect 0 vivo resume parcel_parse_label
    assert status_is '[.points[].state == "paused"] == [true, false]'
    wait_until has_more_execs parcel_parse_label "$(execs_of parcel_parse_label)"
    expect 0 vivo resume
    expect 0 vivo focus parcel_parse
    wait_until status_is '.points[0].focused and .points[1].state == "waiting"'
    resting=$(execs_of parcel_parse_label)
    wait_until has_more_execs parcel_parse "$(execs_of parcel_parse)"
    assert_equal "$(execs_of parcel_parse_label)" "$resting"
    expect 0 vivo stop
    assert status_is '[.points[].state] == ["stopped", "stopped"]'
}

ends_on_an_interrupt_and_leaves_nothing() {
    afresh
    start_campaign --jobs 2
    kill -INT "$campaign"
    wait_until has_ended "$campaign"
    assert grep -q parcel_parse "$SCRATCH/campaign.out"
    assert nothing_is_left
}

# As in CI: no terminal, a limit on time, and a store from the run before.
replays_known_findings_first_and_prints_plain_lines() {
    use_fixture hosts
    configure_hosts ./tool
    add_point peek_past_end
    finds peek_past_end heap-buffer-overflow peek_past_end
    id=$(json '.[0].id')
    echo '/* An edit that mends nothing. */' >>cases.c
    expect 1 vivo fuzz --jobs 1 --time 1ms
    assert_equal "$(grep -Ex 'replaying finding .*|fuzzing' "$ERR" | xargs)" \
        "replaying finding $id (1 of 1) fuzzing"
    assert_out '1 open finding'

    sed -i '/^int peek_past_end/,/^}/s/data\[size\]/0/' cases.c
    background vivo fuzz --jobs 1 --time 1h >"$OUT" 2>"$ERR"
    wait_until grep -q ' execs .* seeds  [0-9]*/[0-9]* blocks (host [0-9]*)  0 open findings$' "$ERR"
    kill -TERM "$PID"
    assert wait "$PID"
    assert_out 'no open findings'
    assert findings_are '.[0].state == "fixed"'
    refute grep -q '[[:cntrl:]]' "$OUT" "$ERR"
}

favours_the_point_that_reaches_a_change() {
    use_fixture hosts
    configure_hosts ./tool
    add_point first_byte 'fuzz = data' 'require = count(data) == size'
    add_point sum_bytes
    git init -q && git add . && git commit -qm first
    sed -i 's/? 100 : 1/? 200 : 1/' cases.c
    expect 2 vivo fuzz --changed-since nowhere --execs 1
    expect 0 vivo fuzz --changed-since HEAD --jobs 1 --execs 2000 --json
    assert_err 'functions changed since HEAD: 1'
    assert_json '.points[1].share >= 0.8'
}

explains_a_failing_build() {
    printf '[project]\nbuild = echo no such rule; exit 4\n' >vivo.conf
    expect 3 vivo fuzz
    assert_err 'no such rule'
}

explains_hosts_that_are_of_no_use() {
    use_fixture hosts
    configure_hosts './tool file missing'
    expect 3 vivo fuzz
    assert_err 'vivo.conf:5: host "h1" failed'
    assert_err 'exited with status 1'
    configure_hosts 'true'
    expect 3 vivo build
    assert_err 'ran no instrumented code'
    PROJECT_KEYS='record_time = 200ms' configure_hosts 'sleep 1000; ./tool'
    expect 3 vivo build
    assert_err 'reached no instrumented code in time'
    assert_err 'record_time'
    configure_hosts ./tool
    add_point never_called
    expect 2 vivo fuzz
    assert_err 'never_called is never reached'
    add_point sum_bytes
    expect 0 vivo fuzz --execs 300 --jobs 1
    assert_err 'never_called is never reached'
    assert status_is '[.points[].state] == ["failed", "stopped"]'
    configure_hosts ./tool
    add_point format_all 'fuzz = format'
    expect 2 vivo fuzz
    assert_err 'format_all cannot be a point: it is variadic'
}

explains_a_missing_afl_and_wrong_options() {
    afresh
    expect 3 env PATH=/nowhere "$BUILD/bin/vivo" fuzz
    assert_err 'afl++'
    expect 2 vivo fuzz --time soon
    expect 2 vivo fuzz --jobs 0
    expect 2 vivo fuzz --engine warp
    expect 2 vivo fuzz --point parcel_find
    assert_err 'vivo tag parcel_find'
}

# A point that is slow to record must not find the executions gone.
gives_every_point_a_part_of_few_executions() {
    printf '%s\n' '#include <unistd.h>' 'int quick(const char *data, long size) { return size && *data; }' \
        'int late(const char *data, long size) { return size && *data; }' \
        'int main(int argc, char **argv) { return argc > 1 ? sleep(1) + late("", 0) : quick("", 0); }' >host.c
    printf '%s\n' '[project]' 'build = cc host.c -o host' '[host "quick"]' 'run = ./host' \
        '[host "late"]' 'run = ./host late' >vivo.conf
    add_point quick
    add_point late
    expect 0 vivo fuzz --jobs 1 --execs 1000 --json
    assert_json '[.points[].execs >= 250] == [true, true]'
}

shared build
check finds_the_samples_bugs_and_replays_them
check shares_the_jobs_and_resumes
check gives_every_point_a_part_of_few_executions
check follows_edits_and_keeps_the_last_good_version
check is_paused_focused_and_stopped
check ends_on_an_interrupt_and_leaves_nothing
check replays_known_findings_first_and_prints_plain_lines
check favours_the_point_that_reaches_a_change
check explains_a_failing_build
check explains_hosts_that_are_of_no_use
check explains_a_missing_afl_and_wrong_options
