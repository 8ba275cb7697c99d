#!/bin/sh
# How quickly the workbench answers, and what watching costs: on a generated program of 20,000
# functions of which one has 1,000 blocks, and on libxml2 with its API test. SUBJECTS picks among
# `generated` and `libxml2`. BENCH_WATCH is the seconds to watch each view (10).
# shellcheck source=../support/bench.sh
. "$(dirname "$0")/../support/bench.sh"

# 200 chains of 100 functions, each of which tests one byte and calls a common helper.
generate_steps() {
    awk -v part="$1" 'BEGIN {
        print "#include <stddef.h>\nint helper(int value);"
        for (n = part * 1000 + 999; n >= part * 1000; n--) {
            printf "int step_%d(const unsigned char *data, size_t size)\n{\n", n
            printf "    if (size == 0 || data[0] %% 4 != %d)\n        return helper(%d);\n", n % 4, n
            if (n % 100 == 99) print "    return 0;\n}"
            else printf "    return step_%d(data + 1, size - 1);\n}\n", n + 1
        }
    }'
}

generate_entries() {
    awk 'BEGIN {
        print "#include <stddef.h>"
        print "int helper(int value)\n{\n    return value + 1;\n}"
        print "int lonely(void)\n{\n    return 0;\n}"
        print "int giant(const unsigned char *data, size_t size)\n{\n    int sum = 0;"
        print "    if (size < 16)\n        return 0;"
        for (n = 0; n < 28; n++) {
            print "    for (int i = 0; i < 2; i++) {"
            for (m = 0; m < 12; m++) {
                printf "        if (data[%d] == %d)\n", m, n * 8 + m
                printf "            %s;\n        else\n            sum++;\n", m % 4 ? "sum *= 3" : "goto out"
            }
            print "    }"
        }
        print "out:\n    return sum;\n}"
        for (n = 0; n < 200; n++) printf "int step_%d(const unsigned char *, size_t);\n", n * 100
        print "int dispatch(const unsigned char *data, size_t size)\n{"
        print "    switch (size ? data[0] : 255) {"
        for (n = 0; n < 200; n++)
            printf "    case %d:\n        return step_%d(data + 1, size - 1);\n", n, n * 100
        print "    }\n    return giant(data, size);\n}"
    }'
}

make_generated() {
    enter_folder large
    for part in $(seq 0 19); do generate_steps "$part" >"steps$part.c"; done
    generate_entries >entries.c
    cat >main.c <<'END'
#include <stddef.h>
int dispatch(const unsigned char *data, size_t size);
int main(void)
{
    return dispatch((const unsigned char *)"\3770123456789abcdef", 17) < 0;
}
END
    # shellcheck disable=SC2016 # these are for make
    printf 'main: $(patsubst %%.c,%%.o,$(wildcard *.c))\n' >Makefile
    vivo init --build 'make -j2' --host ./main >/dev/null
    vivo tag dispatch --fuzz 'data, size' --require 'count(data) == size && size <= 128' >/dev/null
}

make_libxml2() {
    source=$(unpatched_source libxml2) || fail 'cannot get libxml2'
    enter_folder libxml2
    cp -R -p "$source/." .
    configure='./configure --without-http --without-ftp --without-python --disable-static'
    vivo init --build "$configure && make libxml2.la xmllint testapi" \
        --host './xmllint --nonet doc/examples/test?.xml example/gjobs.xml' \
        --host './xmllint --nonet --valid doc/examples/test2.xml' \
        --host "./xmllint --nonet --xpath '//*[position()=2]/text()' doc/examples/test3.xml" >/dev/null
    for loader in xmlReadFile xmlCtxtReadFile; do
        vivo tag "$loader" --fuzz filename --require 'is_file(filename)' --until exit >/dev/null
    done
    vivo tag xmlXPathEval >/dev/null
}

PATIENCE=${PATIENCE:-600}

is_fuzzing() {
    vivo status --json | jq -e '.points | map(.execs) | add > 50000' >/dev/null
}

# measure FUNCTION...: see tests/tools/workbench-bench.c.
measure() {
    vivo fuzz --jobs 1 >/dev/null 2>&1 &
    campaign=$!
    wait_until is_fuzzing
    workbench-bench watch "${BENCH_WATCH:-10}"
    vivo stop >/dev/null 2>&1
    wait "$campaign"
    vivo status
    workbench-bench keys "$@"
}

for subject in ${SUBJECTS:-generated libxml2}; do
    case $subject in
    generated)
        make_generated
        measure lonely dispatch helper giant 'data[' dispatch
        ;;
    libxml2)
        make_libxml2
        measure xmlUCSIsArabic xmlParseDocument xmlStrdup xmlParseTryOrFinish ctxt xmlFatalErr
        ;;
    *) fail "no subject \"$subject\"; there are: generated, libxml2" ;;
    esac
done
