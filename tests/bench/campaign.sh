#!/bin/sh
# What a campaign costs and how soon it answers: memory with many points, the gain from a second
# job, an edit to a constraint, and Ctrl-C.
. "$(dirname "$0")/../support/bench.sh"
. "$(dirname "$0")/../support/watching.sh"

POINTS=${POINTS:-100}
TRIALS=${TRIALS:-5}
TRIAL_SECONDS=${TRIAL_SECONDS:-5}

generate_project() {
    enter_folder points
    for i in $(seq "$POINTS"); do
        echo "int parse_$i(const char *data, unsigned long size) { int sum = 0;"
        echo "if (size > 8 && *(const int *)data == $i * 65537) sum = data[5] > 3 ? 1 : 2;"
        echo "while (size--) sum += data[size] == $i ? 2 : data[size] < 0; return sum; }"
    done >points.c
    printf 'int main(void) { %s return 0; }\n' "$(seq -f 'parse_%g("0123456789", 10);' "$POINTS" | tr -d '\n')" >>points.c
    printf '[project]\nbuild = cc points.c -o host\n[host "all"]\nrun = ./host\n' >vivo.conf
    for i in $(seq "$POINTS"); do add_point "parse_$i"; done
    vivo build >/dev/null 2>&1
}

measure_points() {
    start_campaign --jobs 2
    started=$(date +%s)
    until status_is 'all(.points[]; .execs > 0)'; do
        # shellcheck disable=SC2046 # a list of numbers
        mebibytes "$campaign" $(processes_here) >>"$SCRATCH/memory"
        sleep 0.5
    done
    echo "$POINTS points on 2 jobs: all screened after $(($(date +%s) - started)) s," \
        "in at most $(sort -n "$SCRATCH/memory" | tail -n 1) MiB"
    echo "Ctrl-C ends that campaign and all its processes in $(seconds interrupt) s"
}

count_executions() {
    vivo fuzz --time "$TRIAL_SECONDS" --json "$@" 2>/dev/null | jq .execs
}

measure_jobs() {
    for _ in $(seq "$TRIALS"); do
        ratio "$(count_executions --jobs 2 "$@")" "$(count_executions --jobs 1 "$@")"
    done >"$SCRATCH/gains"
    echo "two jobs against one, on $(($# / 2)) point(s): $(spread "$SCRATCH/gains")"
}

has_new_worker() {
    pids=$(processes_named afl-fuzz)
    [ -n "$pids" ] && [ "$pids" != "$1" ] && [ "$(echo "$pids" | wc -l)" = 1 ]
}

edit_constraint() {
    before=$(processes_named afl-fuzz)
    sed -i '0,/size <= 32/s//size <= 16/' vivo.conf
    wait_until has_new_worker "$before"
}

measure_edit() {
    start_campaign --jobs 1 --point parse_1
    echo "an edited constraint has a new worker after $(seconds edit_constraint) s"
    interrupt
}

generate_project
measure_points
measure_jobs --point parse_1
measure_jobs --point parse_1 --point parse_2 --point parse_3 --point parse_4
measure_edit
