#!/bin/sh
# bootstrap, with stand-ins for what would change the machine; and the test runner.
. "$(dirname "$0")/../support/e2e.sh"

stand_in() {
    printf '#!/bin/sh\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

# machine UID MISSING-PACKAGE
machine() {
    mkdir bin
    cp "$SOURCE/bootstrap" .
    for program in configure bin/make bin/apt-get bin/sudo; do
        stand_in "$program" "echo ${program#bin/} \"\$*\" >>calls"
    done
    stand_in bin/id "echo $1"
    stand_in bin/dpkg-query "[ \"\$4\" = $2 ] || echo installed"
    PATH=$PWD/bin:$PATH
}

installs_only_what_is_missing() {
    machine 1000 libgit2-dev
    expect 0 ./bootstrap demo --prefix=/opt
    assert_err 'installing libgit2-dev'
    assert grep -q '^sudo .*apt-get install.*recommends libgit2-dev$' calls
    assert grep -qx 'configure --quiet --prefix=/opt' calls
    assert grep -qx 'make -j[0-9]* demo' calls
}

uses_no_sudo_as_root() {
    machine 0 jq
    expect 0 ./bootstrap check
    assert grep -q '^apt-get install.* jq$' calls
    refute grep -q sudo calls
}

needs_no_test_tools_to_build() {
    machine 1000 jq
    expect 0 ./bootstrap
    refute grep -q 'sudo\|apt-get' calls
}

counts_every_kind_of_failure() {
    echo 'echo ok 1; echo ok 2' >passes.sh
    echo 'echo ok 1; exit 1' >exits.sh
    echo 'true' >empty.sh
    echo "setsid tail -f /dev/null & echo \$! >'$PWD/pid'; echo ok 1" >leaks.sh
    echo 'tail -f /dev/null' >hangs.sh
    expect 1 env TEST_CASE= TEST_JOBS=4 "$SOURCE/tests/run" passes.sh exits.sh empty.sh leaks.sh
    assert_out 'left running: tail'
    assert_equal "$(tail -n 1 "$OUT")" '4 passed, 3 failed'
    wait_until has_ended "$(cat pid)"
    expect 1 env TEST_TIMEOUT=0.2 "$SOURCE/tests/run" hangs.sh
    assert_out 'ran out of time'
}

# Each script expects the failure, and hides the output.
notices_every_sanitizer_report() {
    cat >faulty.c <<'END'
#include <stdlib.h>
int main(int argc, char **argv)
{
    char *volatile block = malloc(1);
    int sum = argv[1][0] == 'u' ? 2147483647 + argc : argv[1][0] == 'a' ? block[argc] : 0;
    block = NULL;
    return sum | 1;
}
END
    gcc -fsanitize=address,undefined -fno-sanitize-recover=all -static-libasan -static-libubsan \
        faulty.c "$SOURCE/tests/sanitized.c" -o faulty
    for fault in undefined address leak; do
        echo "'$PWD/faulty' $fault 2>/dev/null || echo ok 1" >"$fault.sh"
    done
    expect 1 env TEST_CASE= "$SOURCE/tests/run" undefined.sh address.sh leak.sh
    for text in 'signed integer overflow' heap-buffer-overflow 'memory leaks' '3 passed, 3 failed'; do
        assert_out "$text"
    done
    expect 99 env -u VIVO_TEST_REPORTS ./faulty leak
}

check installs_only_what_is_missing
check uses_no_sudo_as_root
check needs_no_test_tools_to_build
check counts_every_kind_of_failure
check notices_every_sanitizer_report
