#!/bin/sh
# A finding is fixed by a repair of the library, and not by a change of its host.
. "$(dirname "$0")/../support/e2e.sh"

find_an_overflow() {
    cat >label.h <<'END'
#include <stddef.h>
#define WIDTH 8
struct label { int frozen; };
size_t label_fit(size_t size);
int label_set(struct label *label, const char *text, size_t size);
END
    cat >label.c <<'END'
#include <string.h>
#include "label.h"
size_t label_fit(size_t size) { return size; }
int label_set(struct label *label, const char *text, size_t size)
{
    char cells[WIDTH] = "";
    if (label->frozen)
        return 0;
    memcpy(cells, text, label_fit(size));
    return cells[0];
}
END
    cat >host.c <<'END'
#include <stdio.h>
#include "label.h"
static void greet(struct label *label) { label_set(label, "abc", 3); }
int main(int argc, char **argv)
{
    FILE *settings = fopen("settings", "r");
    struct label label = {0};
    label.frozen = argc > 1 && argv[1][0] == 'f';
    label.frozen |= fgetc(settings) == 'f';
    fclose(settings);
    greet(&label);
    return 0;
}
END
    echo thawed >settings
    expect 0 vivo init --host ./host \
        --build 'cc -c label.c && ar rc liblabel.a label.o && cc host.c liblabel.a -o host'
    expect 0 vivo tag label_set --fuzz text,size --require 'count(text) == size'
    fuzz_until_found 1 200000
}

# A project of its own with the finding, which is open.
use_the_finding() {
    copy_project "$SHARED"
    expect 0 vivo merge "$SHARED"
    expect 0 vivo build
    assert_state open
}

assert_state() {
    expect 0 vivo findings --json
    assert_equal "$(json '.[] | "\(.state) \(.untested)"')" "$1 null"
}

assert_untested() {
    expect 0 vivo build
    assert_err 'keeps its state, untested'
    expect 0 vivo findings --json
    assert_json 'map(.state) == ["open"]'
    assert_out "$1"
}

another_command_fixes_nothing() {
    use_the_finding
    sed -i 's|^run = ./host$|& frozen|' vivo.conf
    assert_untested "the host's command has changed"
    expect 1 vivo fuzz --jobs 1 --execs 100
    sed -i 's| frozen$||' vivo.conf
    expect 0 vivo build
    assert_state open
}

other_state_fixes_nothing_and_the_user_has_the_last_word() {
    use_the_finding
    sed -i 's/^    greet/    label.frozen = 1;\n&/' host.c
    echo 'int label_version(void) { return 2; }' >>label.c
    assert_untested 'the host has changed'
    expect 0 vivo mark "$(json '.[0].id')" fixed
    echo '/* A later build. */' >>label.c
    expect 0 vivo build
    assert_state fixed
}

another_data_file_fixes_nothing() {
    use_the_finding
    echo frozen >settings
    echo '/* A new build. */' >>host.c
    assert_untested 'the library has not changed'
}

a_clean_run_at_another_call_fixes_nothing() {
    use_the_finding
    sed -i 's/^    greet.*/    label.frozen = 1;\n    label_set(\&label, "abc", 3);/' host.c
    assert_untested 'no host makes the call'
}

the_crash_is_followed_to_another_call_and_fixed_there() {
    use_the_finding
    sed -i 's/^    greet.*/    greet(\&(struct label){1});\n&/' host.c
    expect 0 vivo build
    assert_state open
    sed -i 's/return size;/return size < WIDTH ? size : WIDTH;/' label.c
    expect 0 vivo build
    assert_state fixed
}

a_repair_counts_although_it_comes_with_a_test() {
    use_the_finding
    sed -i 's/if (label->frozen)/if (label->frozen || size > WIDTH)/' label.c
    sed -i 's/^    return 0;/    return label_set(\&label, "far too long", 12);/' host.c
    expect 0 vivo build
    assert_state fixed
}

a_running_campaign_keeps_the_states_of_its_own_build() {
    use_the_finding
    background vivo fuzz --jobs 1 >/dev/null 2>campaign.log
    wait_until grep -q '^fuzzing' campaign.log
    expect 0 vivo pause
    sed -i 's/return size;/return size < WIDTH ? size : WIDTH;/' label.c
    expect 0 vivo build
    assert_state open
    expect 0 vivo stop
    expect 0 vivo build
    assert_state fixed
}

# The point is the host's own function, and is on the crash's stack.
an_edit_of_a_harness_fixes_nothing() {
    copy_project "$SHARED"
    cat >host.c <<'END'
#include "label.h"
int harness(const char *text, size_t size) { return label_set(&(struct label){0}, text, size); }
int main(void) { return harness("abc", 3) < 0; }
END
    expect 0 vivo untag label_set
    expect 0 vivo tag harness --fuzz text,size --require 'count(text) == size'
    fuzz_until_found 1 200000
    sed -i 's/{0}/{1}/' host.c
    assert_untested 'the host has changed'
    sed -i 's/{1}/{0}/' host.c
    sed -i 's/return size;/return size < WIDTH ? size : WIDTH;/' label.c
    expect 0 vivo build
    assert_state fixed
}

shared find_an_overflow
check another_command_fixes_nothing
check other_state_fixes_nothing_and_the_user_has_the_last_word
check another_data_file_fixes_nothing
check a_clean_run_at_another_call_fixes_nothing
check the_crash_is_followed_to_another_call_and_fixed_there
check a_repair_counts_although_it_comes_with_a_test
check a_running_campaign_keeps_the_states_of_its_own_build
check an_edit_of_a_harness_fixes_nothing
