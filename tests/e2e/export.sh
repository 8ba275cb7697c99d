#!/bin/sh
# The reproducers that take more than compiling the sources. findings.sh has the plain ones.
# shellcheck source=../support/fuzzing.sh
. "$(dirname "$0")/../support/fuzzing.sh"

# use_depot RUN: the fixture with one host, in a folder whose name needs quoting.
use_depot() {
    mkdir "it's, here"
    cd "it's, here" || exit
    use_fixture depot
    PROJECT_KEYS='timeout = 200ms' configure_hosts "$1"
}

# use_server [PREFIX [SUFFIX]]: the same with a server, and what surrounds its command.
use_server() {
    socket=$PWD/socket
    use_depot "${1:-}./tool serve '$socket'${2:-}"
    printf 'time = 2s\nstimulus = ./tool ask %s\n' "'$socket'" >>vivo.conf
}

# exports FORM KIND FUNCTION POINT [OPTION]...: tags and fuzzes the point, and exports its finding,
# of that kind in that function, to ../out. Then the script is run on a fresh checkout.
exports() {
    form=$1
    kind=$2
    function=$3
    shift 3
    expect 0 vivo tag "$@"
    finds "$1" "$kind" "$function"
    id=$(json '.[0].id')
    expect 0 vivo export --json "$id" ../out
    assert_equal "$(json .form)" "$form"
    mkdir ../checkout
    cd ../checkout || exit
    use_fixture depot
    CLANG=$(real_clang) run sh ../out/run.sh
    assert diff -r "$FIXTURES/depot" .
}

# exports_bytes FORM POINT FUNCTION
exports_bytes() {
    exports "$1" heap-buffer-overflow "$3" "$2" --fuzz 'data, size' --require 'count(data) == size'
    assert_err 'heap-buffer-overflow'
    assert_err "in $2 "
}

a_program_is_linked_with_what_the_build_makes() {
    use_depot ./tool
    exports_bytes program "$1" "$2"
    assert_status 1
    assert grep -q -- --start-group ../out/run.sh
}

a_driver_is_linked_and_left_in_place() {
    use_depot ./tool
    printf '[point "fuzz_sum"]\ndriver = seal_sum(bytes(data), length(size, data))\n' >>vivo.conf
    exports_bytes program fuzz_sum seal_check
    assert_err 'in seal_check '
    refute grep -q '\.vivo/' ../out/run.sh
    expect 1 vivo -C "../it's, here" replay "$id"
}

a_call_through_a_pointer_is_patched_at_the_entry() {
    use_depot ./tool
    exports patch heap-buffer-overflow depot_take depot_take --fuzz 'label->shelf'
    assert_status 1
    assert_err 'heap-buffer-overflow'
    assert_err 'in depot_take '
    assert grep -q '^+++ b/depot.c' ../out/repro.patch
}

a_build_that_runs_the_host_is_not_crashed_by_the_patch() {
    use_depot ./tool
    sed -i 's|^build = make|& \&\& ./tool|' vivo.conf
    exports patch heap-buffer-overflow depot_take depot_take --fuzz 'label->shelf'
    assert_err 'in depot_take '
}

# The call is through a pointer, so the patch goes before a definition that begins in a conditional.
c_that_is_compiled_as_cxx_is_patched() {
    cat >lib.c <<'END'
#include <stddef.h>
enum side { LEFT, RIGHT };
int last(const unsigned char *data, size_t size, enum side side)
{
    return size && *data == '#' && side == RIGHT ? data[size] : 0;
}
#ifdef __cplusplus
extern "C"
#endif
int scan(const unsigned char *data, size_t size, enum side side, int (*done)(int))
{
    return done(last(data, size, side));
}
END
    cat >tool.c <<'END'
#include "lib.c"
static int same(int value) { return value; }
static __typeof__(scan) *volatile call = scan;
int main(void) { return call((const unsigned char *)"ab", 2, LEFT, same); }
END
    configure_hosts ./tool
    sed -i 's/^build = .*/build = c++ -x c++ tool.c -o tool/' vivo.conf
    expect 0 vivo tag scan --fuzz 'data, size, side' --require 'count(data) == size && side <= 1'
    finds scan heap-buffer-overflow last
    expect 0 vivo export --json "$(json '.[0].id')" out
    assert_json '.form == "patch"'
}

a_server_that_is_late_is_asked_again() {
    # It starts only once the client has failed.
    use_server "rm -f '$PWD/failed'; until [ -e '$PWD/failed' ]; do sleep 0.05; done; "
    sed -i "/^stimulus/s#\$# || { : >'${socket%/*}/failed'; false; }#" vivo.conf
    exports_bytes patch depot_ask depot_peek
    assert_status 1
}

a_server_in_the_background_is_waited_for() {
    use_server '' ' &'
    exports_bytes patch depot_ask depot_peek
}

a_hang_is_told_from_a_server_that_waits() {
    use_server
    exports patch timeout depot_drain depot_drain --fuzz count
    assert_status 124
    assert_err 'in depot_drain '
}

check a_program_is_linked_with_what_the_build_makes seal_sum seal_check
check a_program_is_linked_with_what_the_build_makes seal_check seal_check
check a_program_is_linked_with_what_the_build_makes depot_peek depot_peek
check a_driver_is_linked_and_left_in_place
check a_call_through_a_pointer_is_patched_at_the_entry
check a_build_that_runs_the_host_is_not_crashed_by_the_patch
check c_that_is_compiled_as_cxx_is_patched
check a_server_that_is_late_is_asked_again
check a_server_in_the_background_is_waited_for
check a_hang_is_told_from_a_server_that_waits
