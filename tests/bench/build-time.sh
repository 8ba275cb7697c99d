#!/bin/sh
# CPU time of a subject's whole build, configuration included, under vivo-cc and under clang with
# AddressSanitizer alone. The aim is at most 1.5 times. Each is the least of $TRIALS builds.
. "$(dirname "$0")/../support/bench.sh"

TRIALS=${TRIALS:-3}

# make_shims: a clang that stands in for whichever compiler a build asks for, as vivo-cc does.
make_shims() {
    mkdir "$SCRATCH/clang"
    printf '#!/bin/sh\nexec %s -Qunused-arguments -fPIC "$@" -g -fsanitize=address -fno-omit-frame-pointer\n' \
        "$(real_clang)" >"$SCRATCH/clang/cc"
    chmod +x "$SCRATCH/clang/cc"
    ln -s cc "$SCRATCH/clang/gcc"
    ln -s "$BUILD/lib/vivo/shims" "$SCRATCH/vivo"
}

# cpu_seconds SHIMS: builds a fresh copy of the current folder.
cpu_seconds() {
    rm -rf "$SCRATCH/tree" "$SCRATCH/keep"
    cp -a . "$SCRATCH/tree"
    (
        cd "$SCRATCH/tree" || exit
        PATH=$SCRATCH/$1:$PATH CC=cc VIVO_ROOT=$PWD VIVO_KEEP=$SCRATCH/keep ASAN_OPTIONS=detect_leaks=0 \
            setarch -R sh -c "$SUBJECT_BUILD" >"$OUT" 2>&1 || fail "the build failed: $(tail "$OUT")"
        times >"$ERR"
    ) || exit
    awk -F '[ms ]+' 'NR == 2 { printf "%.2f\n", 60 * ($1 + $3) + $2 + $4 }' "$ERR"
}

make_shims
printf '%-10s %9s %11s %6s\n' subject 'clang, s' 'vivo-cc, s' ratio
for subject in $SUBJECTS; do
    enter_folder "$subject"
    use_subject "$subject"
    for _ in $(seq "$TRIALS"); do
        cpu_seconds clang >>"$SCRATCH/$subject.clang"
        cpu_seconds vivo >>"$SCRATCH/$subject.vivo"
    done
    plain=$(least "$SCRATCH/$subject.clang") own=$(least "$SCRATCH/$subject.vivo")
    printf '%-10s %9s %11s %6s\n' "$subject" "$plain" "$own" "$(ratio "$own" "$plain")"
done
