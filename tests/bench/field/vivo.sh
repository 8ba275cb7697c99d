# shellcheck shell=sh
# Trials of the vivo under test. What it builds is kept in $VIVO_CACHE, one for each version:
#
#   tree/           the library as a user has it, where vivo runs with nothing typed
#   start           the time to the first execution, from the run that found the tree untouched
#   failure-LIMIT   why that run failed, which later trials need not find out again
#   counter/, tool/ projects that build the peer's programs, for lines.sh and for an input point

# Prints a name for the version of vivo, from the content of its files.
vivo_version() {
    installation=$(dirname "$(readlink -f "$VIVO")")/..
    find "$installation/bin" "$installation/lib/vivo" -type f | sort | xargs -d '\n' cat | sha256sum | cut -c 1-12
}

# give_up TEXT: ends the trial with a row that says this.
give_up() {
    printf '%s\n' "$*" >"$TRIAL/failure"
    progress "$*"
    return 1
}

# vivo's own last message, without the output of a command that it may quote.
last_message() {
    { tail -n 1 "$TRIAL/log" && grep '^vivo: ' "$TRIAL/log"; } | tail -n 1 | tr -cd '[:print:]' | cut -c 1-200
}

has_executed() {
    [ -f .vivo/store.db ] && "$VIVO" status --json 2>/dev/null | grep -q '"execs": *[1-9]'
}

# Sets CPU_BEFORE_FUZZING to the last reading at which nothing had been executed.
wait_for_first_execution() {
    CPU_BEFORE_FUZZING=0
    while meter_read; do
        ! has_executed || return 0
        CPU_BEFORE_FUZZING=$METER_CPU
        if holds "$METER_CPU > $START_LIMIT" || meter_is_stalled "$START_LIMIT"; then
            reason="no execution after $METER_CPU s of CPU time, at: $(last_message)"
            meter_stop
            give_up "$reason"
            return
        fi
    done
    meter_stop
    give_up "exit status $METER_STATUS after $METER_CPU s of CPU time: $(last_message)"
}

# Prints "CPU WALL" until now, and then the same since the build last wrote to its log.
print_start_times() {
    meter_reading_at "$(date -r .vivo/work/main/build.log +%s.%N)" |
        awk -v cpu="$METER_CPU" -v wall="$METER_WALL" '{ print cpu, wall, cpu - $1, wall - $2 }'
}

# run_campaign COMMAND...: in the current project. Its time counts from its first execution.
run_campaign() {
    meter_start "$TRIAL/log" "$@"
    wait_for_first_execution || return
    print_start_times >"$TRIAL/start"
    if ! meter_wait "$(calculate "$CPU_BEFORE_FUZZING + $FUZZ_SECONDS")"; then
        meter_stop
        give_up "ended or idle after $METER_CPU s of CPU time: $(last_message)"
        return
    fi
    calculate "$METER_CPU - $CPU_BEFORE_FUZZING" >"$TRIAL/cpu"
    meter_stop
    cp vivo.conf "$TRIAL"
    "$VIVO" status --json >"$TRIAL/status.json" || fail 'vivo status failed'
    jq '[.points[].execs] | add' "$TRIAL/status.json" >"$TRIAL/execs"
}

# Keeps the build and what the hosts did in it, and forgets points, seeds, findings and typed hosts.
forget_campaign() {
    rm -f .vivo/store.db*
    awk '/^\[/ { dropping = /^\[(point|host "typed")/ } !dropping' vivo.conf >"$SCRATCH/vivo.conf" &&
        cp "$SCRATCH/vivo.conf" vivo.conf
}

fuzz_untouched_tree() {
    rm -rf "$VIVO_CACHE/tree" "$VIVO_CACHE/tree.patches" "$VIVO_CACHE/start"
    mkdir -p "$VIVO_CACHE/tree" && cd "$VIVO_CACHE/tree" && copy_project "$ORIGIN" || exit
    # shellcheck disable=SC2016 # the inner shell expands them
    if ! run_campaign sh -c '"$0" init ${1:+--build "$1"} && exec "$0" fuzz --jobs 1' "$VIVO" "$VIVO_BUILD"; then
        cp "$TRIAL/failure" "$VIVO_CACHE/failure-$START_LIMIT"
        return 1
    fi
    rm -f "$VIVO_CACHE"/failure-*
    cp "$TRIAL/start" "$VIVO_CACHE/start"
}

enter_built_tree() {
    cd "$VIVO_CACHE/tree" && set_patch_level "$PWD" 0 && forget_campaign || exit
}

fuzz_with_own_points() {
    progress 'fuzzing with vivo'
    if [ -z "$FRESH" ] && [ -f "$VIVO_CACHE/failure-$START_LIMIT" ]; then
        give_up "$(cat "$VIVO_CACHE/failure-$START_LIMIT")"
    elif [ -z "$FRESH" ] && [ -f "$VIVO_CACHE/start" ]; then
        enter_built_tree
        run_campaign "$VIVO" fuzz --jobs 1 && cp "$VIVO_CACHE/start" "$TRIAL/start"
    else
        fuzz_untouched_tree
    fi
}

# On the build and the hosts of an earlier trial with its own points.
fuzz_with_typed_tags() {
    progress 'fuzzing with typed tags'
    [ -f "$VIVO_CACHE/tree/vivo.conf" ] || give_up 'vivo init wrote no vivo.conf' || return
    enter_built_tree
    print_typed_tags >>vivo.conf
    run_campaign "$VIVO" fuzz --jobs 1 && rm "$TRIAL/start"
}

# enter_peer_project NAME PROGRAM OPTIMISATION SANITIZERS: a project in which vivo-cc builds one of
# the peer's programs as _vivo/PROGRAM. It has no host yet, and holds nothing but code.
enter_peer_project() {
    if [ ! -d "$VIVO_CACHE/$1" ]; then
        mkdir -p "$SCRATCH/project" "$VIVO_CACHE"
        (cd "$CACHE/afl/tree" && find . -type f \( -name '*.[ch]' -o -name '*.cc' -o -name '*.[ch]xx' \
            -o -name '*.cpp' -o -name subject.mk \) | tar -cf - -T -) | tar -xf - -C "$SCRATCH/project"
        cp "$FIELD/library.mk" "$FIELD/replay.c" "$FIELD/replay_macros.h" "$SCRATCH/project"
        mv "$SCRATCH/project" "$VIVO_CACHE/$1"
    fi
    cd "$VIVO_CACHE/$1" || exit
    rm -f .vivo/store.db*
    main=ENGINE=replay.c
    ! harness_has_main || main="HARNESS_FLAGS='-include replay_macros.h'"
    cat >vivo.conf <<END
[project]
build = make -f library.mk OUT=_vivo COMPILER="\$CC $3" $main _vivo/$2
sanitizers = $4
record_time = 1h
END
}

# The tool as AFL++ has it: the same sources, flags, sanitizer, arguments and seeds.
fuzz_with_input_point() {
    prepare_afl tool
    progress 'fuzzing the tool with an input point'
    enter_peer_project tool tool -O2 address
    [ -d seeds ] || cp -R "$CACHE/afl/seeds-tool" seeds
    first=$(find seeds -type f | sort | head -n 1)
    case $TOOL_ARGS in
    *@@*) arguments=$(echo "$TOOL_ARGS" | sed "s|@@|$first|") ;;
    *) arguments="$TOOL_ARGS <$first" ;;
    esac
    cat >>vivo.conf <<END
[host "tool"]
run = _vivo/tool $arguments >/dev/null || true
[point "main"]
fuzz = @input
seeds = seeds
END
    run_campaign "$VIVO" fuzz --jobs 1
}
