#!/bin/sh
# `vivo bisect` with empty caches, against `git bisect run` with a clean build at each step: on the
# history of sample-projects/tally with $MODULES more sources, between the same ends. git's step is
# `vivo replay`, for which the aim is twice as fast; and then plain clang with AddressSanitizer and a
# reproducer, for those who have written one.
. "$(dirname "$0")/../support/bench.sh"
. "$SOURCE/tests/support/history.sh"

MODULES=${MODULES:-30}

cat >"$SCRATCH/reproducer.c" <<'END'
#include "src/tally.h"

int main(void)
{
    const char text[] = {'('};
    return tally_parse(&(TallyOptions){.notes = 1}, text, sizeof text);
}
END

# The argument of each step is its exit status for the crash.
cat >"$SCRATCH/clang" <<END
cc="$(real_clang) -g -fsanitize=address"
make clean && make CC="\$cc" && \$cc -I. "$SCRATCH/reproducer.c" src/*.o -o reproducer || exit 125
setarch -R ./reproducer 2>report && exit \$((1 - \$1))
grep -q buffer-overflow report && exit \$1
exit 125
END

# Old revisions lack the host's input, and the finding's state must not follow them.
cat >"$SCRATCH/replay" <<END
rm -rf .vivo && cp -R "$SCRATCH/state" .vivo || exit 128
sed -i 's|samples/trip.txt|$SCRATCH/trip.txt|' vivo.conf
case \$(vivo replay "\$(cat "$SHARED/id")" --json | jq -r .verdict) in
same-crash) exit \$1 ;;
clean) exit \$((1 - \$1)) ;;
*) exit 125 ;;
esac
END

reset() {
    git clean -qfdx
    cp "$SOURCE/sample-projects/tally/vivo.conf" .
    cp -R "$SCRATCH/state" .vivo
}

# with_git STEP
with_git() {
    git bisect start "$new" "$old" && git bisect run sh "$SCRATCH/$1" "$crash_status" &&
        git bisect reset
}

# measure COMMAND...: prints its wall-clock and CPU seconds.
measure() (
    wall=$(seconds "$@") || exit
    times >"$SCRATCH/times"
    echo "$wall $(awk -F '[ms ]+' 'NR == 2 { printf "%.2f", 60 * ($1 + $3) + $2 + $4 }' "$SCRATCH/times")"
)

row() {
    printf '%7s  %-12s  %-14s %5s %8s %7s %18s %6s\n' "$@"
}

# compare NAME SUBJECT OLD NEW STATUS VIVO-OPTION...
compare() {
    name=$1 culprit=$(commit_of "$2") old=$3 new=$4 crash_status=$5
    shift 5
    reset
    ours=$(measure vivo bisect "$ID" --json "$@") || exit
    assert_equal "$(json .commit)" "$culprit"
    row "$modules" "$name" 'vivo bisect' "$(json '.steps | length')" "${ours% *}" "${ours#* }" '' ''
    for step in replay clang; do
        reset
        theirs=$(measure with_git "$step") || exit
        assert_out "$culprit is the first bad commit"
        row '' '' "git, $step" "$(grep -c '^running' "$OUT")" "${theirs% *}" "${theirs#* }" \
            "$(ratio "${theirs% *}" "${ours% *}")" "$(ratio "${theirs#* }" "${ours#* }")"
    done
}

row modules search with steps 'wall, s' 'CPU, s' 'vivo faster: wall' CPU
for modules in $MODULES; do
    "$SOURCE/sample-projects/tally/generate" "$SCRATCH/$modules" "$modules"
    enter_folder "$modules"
    find_crash 2>/dev/null
    vivo clean >/dev/null
    rm -rf "$SCRATCH/state"
    cp -R .vivo "$SCRATCH/state"
    cp samples/trip.txt "$SCRATCH"
    compare introduction 'Simplify the loop' v1.0 v2.0 1 --good v1.0 --bad v2.0
    compare fix 'Stop at the end' v2.0 main 0 --fix --bad v2.0 --good main
done
