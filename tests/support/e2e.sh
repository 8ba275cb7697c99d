# shellcheck shell=sh
# The library of tests/e2e/*.sh, which begin with:
#
#   . "$(dirname "$0")/../support/e2e.sh"
#
# A script defines a function for each case and runs it with `check FUNCTION`. Cases run in order,
# each in a subshell with `set -e`, in an empty folder of its own. `shared FUNCTION` prepares
# $SHARED once, for several cases. TEST_CASE=PATTERN runs only the cases that match.
#
# `vivo` is on PATH. $SOURCE is the source tree, $BUILD the build folder, $FIXTURES tests/fixtures.

set -u
SOURCE=$(cd "$(dirname "$0")/../.." && pwd)
BUILD=${BUILD:-$SOURCE/build}
FIXTURES=$SOURCE/tests/fixtures
SCRATCH=$(cd "$(mktemp -d)" && pwd -P) || exit
SHARED=$SCRATCH/shared
PATH=$BUILD/bin:$BUILD/tools:$PATH
GIT_CONFIG_GLOBAL=$SCRATCH/gitconfig
export PATH GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM=1 LC_ALL=C.UTF-8
unset MAKEFLAGS MFLAGS MAKELEVEL CC CXX CFLAGS LDFLAGS GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE
printf '[user]\nname = test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n' \
    >"$GIT_CONFIG_GLOBAL"
mkdir "$SHARED"
case_count=0
failure_count=0

end_script() {
    script_status=$?
    chmod -R u+rwX "$SCRATCH"
    rm -rf "$SCRATCH"
    [ "$failure_count" = 0 ] || exit 1
    exit "$script_status"
}
trap end_script EXIT
trap 'exit 130' INT TERM

end_background() {
    while read -r pid; do
        ! is_running "$pid" || kill -KILL "$pid"
    done <"$SCRATCH/background"
}

# run_case FOLDER COMMAND...: sets $case_status.
run_case() {
    case_count=$((case_count + 1))
    OUT=$SCRATCH/out
    ERR=$SCRATCH/err
    : >"$OUT" 2>"$ERR" 3>"$SCRATCH/background" 4>"$SCRATCH/skipped"
    (
        set -e
        trap end_background EXIT
        cd "$1"
        shift
        "$@"
    ) >"$SCRATCH/log" 2>&1
    case_status=$?
}

report_failure() {
    failure_count=$((failure_count + 1))
    echo "not ok $case_count $*"
    {
        tail -n 40 "$SCRATCH/log"
        tail -n 20 "$OUT" | sed 's/^/stdout: /'
        tail -n 20 "$ERR" | sed 's/^/stderr: /'
    } | sed 's/^/# /'
}

# check FUNCTION [ARGUMENT]...: runs one case.
check() {
    # shellcheck disable=SC2254 # it is a pattern
    case $1 in ${TEST_CASE:-*}) ;; *) return 0 ;; esac
    run_case "$(mktemp -d "$SCRATCH/case-XXXXXX")" "$@"
    if [ "$case_status" != 0 ]; then
        report_failure "$@"
    elif [ -s "$SCRATCH/skipped" ]; then
        echo "ok $case_count $* # SKIP $(cat "$SCRATCH/skipped")"
    else
        echo "ok $case_count $*"
    fi
}

# shared FUNCTION: runs it in $SHARED. If it fails, so does the script.
shared() {
    run_case "$SHARED" "$@"
    [ "$case_status" != 0 ] || return 0
    report_failure "$@"
    exit 1
}

fail() {
    printf 'FAILED: %s\n' "$*" >&2
    exit 1
}

# skip REASON: ends a case that this machine cannot run. It is counted as skipped, not as passed.
skip() {
    printf '%s\n' "$*" >"$SCRATCH/skipped"
    exit 0
}

copy_project() {
    (cd "$1" && tar -cf - --exclude=.vivo .) | tar -xf -
}

# use_sample NAME, use_fixture NAME: copy a project into the current folder.
use_sample() {
    copy_project "$SOURCE/sample-projects/$1"
}

use_fixture() {
    copy_project "$FIXTURES/$1"
}

# run COMMAND...: keeps its output in the files $OUT and $ERR, and its exit status in $STATUS.
run() {
    printf '$ %s\n' "$*" >&2
    STATUS=0
    "$@" >"$OUT" 2>"$ERR" || STATUS=$?
}

# expect STATUS COMMAND...: runs it, and asserts its exit status.
expect() {
    expected_status=$1
    shift
    run "$@"
    assert_status "$expected_status"
}

# background COMMAND...: starts it and sets $PID. It is killed, if need be, when the case ends.
background() {
    "$@" &
    PID=$!
    echo "$PID" >>"$SCRATCH/background"
}

# is_running PID, has_ended PID: a zombie has ended.
is_running() {
    grep -qs '^State:.[^ZX]' "/proc/$1/status"
}

has_ended() {
    ! is_running "$1"
}

# wait_until COMMAND...: tries it until it succeeds, for $PATIENCE seconds (60) at most.
wait_until() {
    wait_deadline=$(($(date +%s) + ${PATIENCE:-60}))
    until "$@"; do
        [ "$(date +%s)" -lt "$wait_deadline" ] || fail "gave up waiting for: $*"
        sleep 0.05
    done
}

assert() {
    "$@" || fail "expected: $*"
}

# refute COMMAND...: it says no, with status 1. Any other status is an error, such as grep's on a
# missing file, and proves nothing.
refute() {
    refuted_status=0
    "$@" || refuted_status=$?
    [ "$refuted_status" != 0 ] || fail "did not expect: $*"
    [ "$refuted_status" = 1 ] || fail "exit status $refuted_status instead of 1: $*"
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
    [ "$1" = "$2" ] || fail "got \"$1\" instead of \"$2\""
}

assert_status() {
    [ "$STATUS" = "$1" ] || fail "exit status $STATUS instead of $1"
}

# assert_out TEXT, assert_err TEXT: the last `run` printed this literal text.
assert_out() {
    grep -qF -- "$1" "$OUT" || fail "standard output lacks \"$1\""
}

assert_err() {
    grep -qF -- "$1" "$ERR" || fail "standard error lacks \"$1\""
}

# assert_json [JQ-OPTION]... FILTER: the filter is true of what the last `run` printed. It gives
# at least one value, and none is false or null; `jq -e` would look only at the last.
assert_json() {
    json_values=$(jq -c "$@" "$OUT") || fail "jq failed on: $*"
    if printf '%s\n' "$json_values" | grep -qxE 'false|null|'; then fail "the JSON does not satisfy: $*"; fi
}

# json FILTER: prints a part of it.
json() {
    jq -r "$@" "$OUT"
}

# The findings may be an earlier campaign's, and a signal before fuzzing has begun is an interruption.
has_ended_or_found() {
    has_ended "$PID" ||
        { grep -qx fuzzing "$ERR" && [ "$(vivo findings --json | jq length)" -ge "$1" ]; }
}

# fuzz_until_found COUNT EXECUTIONS [OPTION]...: one campaign with one seed, which is stopped when
# there are so many findings, and fails if the executions run out first.
fuzz_until_found() {
    wanted_findings=$1
    allowed_execs=$2
    shift 2
    background vivo fuzz --jobs 1 --seed 1 --execs "$allowed_execs" "$@" >"$OUT" 2>"$ERR"
    PATIENCE=$((${PATIENCE:-60} * 4)) wait_until has_ended_or_found "$wanted_findings"
    kill -TERM "$PID" 2>/dev/null || has_ended "$PID"
    STATUS=0
    wait "$PID" || STATUS=$?
    assert_status 1
    assert test "$(vivo findings --json | jq length)" -ge "$wanted_findings"
}

# The clang that vivo-cc runs.
real_clang() {
    echo "$(vivo-cc --version | sed -n 's/^InstalledDir: //p')/clang"
}
