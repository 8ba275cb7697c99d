#!/bin/sh
# Time and memory to load the model of a generated program, at 2,000 and at 20,000 functions. The
# aims are 1 s for the larger, and growth in proportion.
. "$(dirname "$0")/../support/bench.sh"

# generate UNITS: each has 100 functions, which call on into the next unit.
generate() {
    awk -v units="$1" 'BEGIN {
        print "struct state { int mode; unsigned char *data; };" >"api.h"
        for (u = 0; u < units; u++) {
            file = "unit" u ".c"
            print "#include \"api.h\"" >file
            for (f = 0; f < 100; f++) {
                printf "int f%d_%d(struct state *s, int n);\n", u, f >"api.h"
                printf "int f%d_%d(struct state *s, int n)\n{\n", u, f >file
                printf "    for (int i = 0; i < n; i++)\n        if (s->data[i] == %d)\n", f + 2 >file
                printf "            return f%d_%d(s, i);\n", (u + 1) % units, (f * 7 + 1) % 100 >file
                printf "    return s->mode == %d ? 1 : n;\n}\n", 1000 + u >file
            }
            close(file)
        }
        print "int main(void) { return 0; }" >"main.c"
    }'
}

# measure ARGUMENT...: prints the least of five times, and the peak memory.
measure() {
    rm -f "$SCRATCH/times"
    for _ in 1 2 3 4 5; do
        model --usage . "$@" 2>>"$SCRATCH/times" >/dev/null || fail "$(cat "$SCRATCH/times")"
    done
    least "$SCRATCH/times"
}

printf '%9s  %-22s %s\n' functions 'load, one signature' 'load, all signatures'
for units in 20 200; do
    enter_folder "units$units"
    generate "$units"
    export VIVO_ROOT="$PWD"
    printf '%s\n' unit*.c | xargs -P "$(nproc)" -n 10 vivo-cc -c && ar rc libunits.a unit*.o &&
        vivo-cc main.c libunits.a -u f0_0 -o main || exit
    printf '%9s  %-22s %s\n' "${units}00" "$(measure f0_0)" "$(measure)"
done
