#!/bin/sh
# Line coverage against llvm-cov's, for the same inputs.
# shellcheck source=../support/e2e.sh
. "$(dirname "$0")/../support/e2e.sh"

profiling='-fprofile-instr-generate -fcoverage-mapping'

llvm() {
    tool=$(clang -print-prog-name="llvm-$1")
    shift
    "$tool" "$@"
}

# export_profiles PROGRAM [-object PROGRAM]...
export_profiles() {
    llvm profdata merge -o merged.profdata ./*.profraw
    llvm cov export -format=lcov -instr-profile merged.profdata "$@" >llvm.info
}

# Prints "same FILE LINE" or "differs FILE LINE" for each line that both tracefiles have.
compare_tracefiles() {
    awk -F '[:,]' '
        /^SF:/ { file = substr($0, 4) }
        /^DA:/ && NR == FNR { hit[file, $2] = $3 > 0; next }
        /^DA:/ && (file, $2) in hit { print (hit[file, $2] == ($3 > 0) ? "same" : "differs"), file, $2 }
    ' vivo.info llvm.info
}

# assert_agreement LEAST: on so many lines, and on all but closing braces and the later lines of a
# condition. docs/performance.md has the figures.
assert_agreement() {
    compare_tracefiles >compared
    assert test "$(grep -c '^same' compared)" -ge "$1"
    sed -n 's/^differs //p' compared | while read -r file line; do
        sed -n "${line}p" "$file" | grep -q '^ *}' ||
            sed -n "$((line - 1))p" "$file" | grep -qE '(&&|\|\|)$' ||
            fail "they disagree on $file:$line"
    done
}

lines_of_hosts_and_tests_agree_with_llvm_cov() {
    use_sample parcel
    vivo coverage --lcov vivo.info
    LLVM_PROFILE_FILE=/dev/null make CC=clang CFLAGS="$profiling"
    export LLVM_PROFILE_FILE="$PWD/%p.profraw"
    make check
    ./parcel list samples/hello.parcel
    export_profiles parcel -object tests/test_parcel
    assert_agreement 200
}

# These seeds cover all that a fuzzer can, so its own finds change nothing.
lines_of_seeds_agree_with_llvm_cov() {
    use_fixture gates
    vivo fuzz --execs 2000 --jobs 1
    vivo coverage --lcov vivo.info
    # shellcheck disable=SC2086 # two flags
    clang $profiling -o tool tool.c gates.c
    for seed in seeds/*; do
        LLVM_PROFILE_FILE=%p.profraw ./tool Ccustomer "$(cat "$seed")"
    done
    export_profiles tool
    assert_agreement 30
}

check lines_of_hosts_and_tests_agree_with_llvm_cov
check lines_of_seeds_agree_with_llvm_cov
