#!/bin/sh
# Points by trial: what vivo keeps and retires by itself, and how the user stays in charge.
. "$(dirname "$0")/../support/fuzzing.sh"

# Drivers would join in once the trials are through, for the functions that only some hosts reach.
PROJECT_KEYS='ban = fuzz_words_parse_quoted
ban = fuzz_words_read_block'

build() {
    use_fixture trials
    configure_hosts ./host
    # On a busy machine the first points use up the executions while a candidate is got ready.
    for _ in 1 2 3 4 5; do
        expect 0 vivo fuzz --jobs 1 --seed 1 --execs 40000 --json
        [ "$(json '.candidates | all(.state == "retired" or .state == "kept")')" = false ] || break
    done
    cp vivo.conf tried.conf
    cp .vivo/store.db tried.db
}

after_the_trials() {
    cd "$SHARED" || exit
    rm -f .vivo/store.db*
    cp tried.db .vivo/store.db
    cp tried.conf vivo.conf
}

afresh() {
    cd "$SHARED" || exit
    rm -f .vivo/store.db*
    configure_hosts "$1"
}

fuzz_a_little() {
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 20000 --json
}

assert_retired() {
    # shellcheck disable=SC2016 # jq's variables
    assert_json --arg name "$1" --arg why "$2" \
        '.candidates[] | select(.name == $name) | .state == "retired" and (.message | test($why))'
}

retires_what_adds_nothing_and_says_why() {
    after_the_trials
    expect 0 vivo status --json
    assert_json '.points | map([.name, .automatic]) == [["words_parse", true]]'
    assert_retired words_set_note 'runs only|no change to its input'
    assert_retired words_parse_string 'other points run all .* words_parse$'
    expect 0 vivo status
    assert grep -q '^words_parse_string  *retired  *text .*other points' "$OUT"
}

takes_a_tag_that_fails_on_nearly_everything_for_no_finding() {
    after_the_trials
    expect 0 vivo status --json
    assert_retired words_decode_padded 'its tag is wrong'
    expect 0 vivo findings --json
    assert_json 'length == 0'
}

takes_a_tag_that_fails_on_the_hosts_values_for_no_finding() {
    afresh 'BLOCK=1 ./host'
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 40000 --json
    assert_retired words_read_block 'its tag is wrong'
}

begins_a_trial_anew_that_was_cut_short() {
    afresh ./host
    sed -i 's/^build = make$/&\nban = words_decode_padded/' vivo.conf
    state="SELECT state FROM candidates WHERE point = 'words_parse'"
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 1500 --json
    assert_json '.points[] | select(.name == "words_parse") | .execs > 0'
    assert_equal "$(sqlite3 .vivo/store.db "$state")" 0
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 100000
    assert_equal "$(sqlite3 .vivo/store.db "$state")" 2
}

tries_a_text_again_with_a_terminator() {
    cat >digits.c <<'END'
#include <stddef.h>
int digits_parse(const char *text, size_t size)
{
    static const int weights[4] = {1, 2, 3, 4};
    int sum = 0;
    for (size_t i = 0; i < size; i++) {
        if (text[i + 1] == '!')
            sum += weights[text[i] & 7];
    }
    return sum;
}
END
    cat >host.c <<'END'
#include <stddef.h>
int digits_parse(const char *text, size_t size);
int main(void) { return digits_parse("12", 2) + digits_parse("12345", 5); }
END
    expect 0 vivo init --build 'cc -c digits.c && cc host.c digits.o -o host' --host ./host
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 100000 --stop-on-finding
    assert_err 'digits_parse is tried again with a NUL after its text'
    expect 0 vivo findings --json
    assert_json 'map(.kind) == ["global-buffer-overflow"]'
}

ends_at_the_return_if_the_rest_of_the_host_is_slow() {
    cat >sheet.h <<'END'
#include <stddef.h>
typedef struct { unsigned rows; } Sheet;
void sheet_parse(Sheet *sheet, const char *text, size_t size);
void sheet_render(Sheet *sheet);
END
    cat >sheet.c <<'END'
#include "sheet.h"
void sheet_parse(Sheet *sheet, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == ';')
            sheet->rows++;
    }
}
void sheet_render(Sheet *sheet)
{
    for (volatile unsigned i = 0; i < 100000000; i++)
        sheet->rows += i;
}
END
    cat >host.c <<'END'
#include "sheet.h"
int main(void) { Sheet sheet = {0}; sheet_parse(&sheet, "a;b", 3); sheet_render(&sheet); }
END
    expect 0 vivo init --build 'cc -c sheet.c && cc host.c sheet.o -o host' --host ./host
    sed -i '/^\[project\]/a timeout = 20s' vivo.conf
    background vivo fuzz --jobs 1 2>fuzz.log
    wait_until grep -q 'sheet_parse is tried again only up to its return' fuzz.log
    wait_until grep -q '^\[point "sheet_parse"\]' vivo.conf
    refute grep -q '^until' vivo.conf
}

# write_counter NAME SLOTS: with fewer than 8 slots it has a bug.
write_counter() {
    echo "int $1(const char *text, unsigned long size);" >>counters.h
    echo "$1(\"a\", 1);" >>calls
    cat >>counters.c <<END
int $1(const char *text, unsigned long size)
{
    static int slots[$2];
    if (size > 1 && text[0] == '#')
        slots[text[1] & 7]++;
    else if (size > 1 && text[0] == '-')
        slots[0]--;
    return slots[0];
}
END
}

has_points() {
    [ "$(grep -c '^\[point' vivo.conf)" = "$1" ]
}

has_judged() {
    grep -q "^\\[point \"$1\"" vivo.conf || vivo status | grep -q "^$1  *retired"
}

points_with_findings_leave_room_for_others() {
    for number in 1 2 3 4 5 6 7 8; do write_counter "parse_$number" 4; done
    write_counter tally 8
    printf '#include "counters.h"\nint main(void) { %s }\n' "$(cat calls)" >host.c
    expect 0 vivo init --build 'cc -c counters.c && cc host.c counters.o -o host' --host ./host
    background vivo fuzz --jobs 1 --seed 1
    wait_until has_points 9
    kill -TERM "$PID"
    expect 1 wait "$PID"
}

# Sixteen small points stay for their findings, until those are fixed.
a_large_point_does_not_give_way_to_small_ones_that_have_yet_to_run() {
    for number in $(seq 16); do write_counter "parse_$number" 4; done
    echo 'int parse_large(const char *text, unsigned long size);' >>counters.h
    {
        echo 'int parse_large(const char *text, unsigned long size) { volatile int sum = 0;'
        for number in $(seq 40); do echo "if (size > 0 && text[0] == $number) sum += $number;"; done
        echo 'return sum; }'
    } >>counters.c
    printf '#include "counters.h"\nint main(void) { %s parse_large("a", 1); }\n' "$(cat calls)" >host.c
    expect 0 vivo init --build 'cc -c counters.c && cc host.c counters.o -o host' --host ./host
    expect 0 vivo ban parse_large
    background vivo fuzz --jobs 1 --seed 1
    PATIENCE=180 wait_until has_points 16
    kill -TERM "$PID"
    expect 1 wait "$PID"
    sed -i 's/slots\[4\]/slots[8]/' counters.c
    sed -i '/^ban = /d' vivo.conf
    background vivo fuzz --jobs 1 --seed 1 2>fuzz.log
    PATIENCE=180 wait_until has_judged parse_large
    assert grep -q '^\[point "parse_large"' vivo.conf
}

sums_up_what_is_not_covered_and_why() {
    afresh ./host
    expect 0 vivo tag words_parse
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 5000
    assert grep -qE "^covered [0-9]+ of the library's [0-9]+ blocks: " "$OUT"
    assert grep -qE 'behind branches that no input has taken, [0-9]+ of them at words.c:' "$OUT"
    assert grep -qE "out of every point's reach, [0-9]+ of them through words_read_block" "$OUT"
    assert grep -q '^next: ' "$OUT"
}

finds_a_bug_in_a_function_that_was_not_among_the_first() {
    afresh 'QUOTED=1 ./host'
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 200000 --stop-on-finding
    assert_equal "$(sed -n '/^fuzzing/q; s/^tagged \(words_parse[a-z_]*\) .*/\1/p' "$ERR")" words_parse
    expect 0 vivo findings --json
    assert_json 'map([.point, .kind]) == [["words_parse_quoted", "heap-buffer-overflow"]]'
}

leaves_the_points_of_the_user_alone() {
    afresh ./host
    expect 0 vivo tag words_set_note
    cp vivo.conf users.conf
    fuzz_a_little
    assert_json '.candidates == [] and (.points | map(.automatic) == [false])'
    assert cmp vivo.conf users.conf
    sed -i 's/^build = .*/&\nmore_points = yes/' vivo.conf
    fuzz_a_little
    assert_json '.points | map([.name, .automatic]) ==
        [["words_set_note", false], ["words_parse", true]]'
}

gives_a_point_to_the_user_who_edits_it() {
    after_the_trials
    sed -i 's/== size$/& \&\& size <= 64/' vivo.conf
    expect 0 vivo status --json
    assert_json '.points | map(.automatic) == [false]'
    cp tried.conf vivo.conf
    sed -i 's/$/\r/' vivo.conf
    expect 0 vivo status --json
    assert_json '.points | map(.automatic) == [true]'
    expect 0 vivo tag words_parse --require 'size >= 1'
    refute grep -q automatic vivo.conf
}

keeps_and_bans_candidates() {
    after_the_trials
    expect 0 vivo keep words_set_note
    expect 0 vivo ban words_decode_padded
    expect 0 vivo untag words_parse
    sed -i 's/^build = .*/&\nmore_points = yes/' vivo.conf
    fuzz_a_little
    assert_json '(.points | map(.name) == ["words_set_note", "words_parse_string"]) and
        .candidates == []'
    expect 2 vivo ban words_prase
    assert_err 'did you mean "words_parse"'
}

undoes_an_edit_although_vivo_has_changed_its_own_points() {
    after_the_trials
    expect 0 vivo keep words_set_note
    expect 0 vivo ban words_parse
    expect 0 vivo undo
    sed -i '/^\[point "words_parse"\]/,/^automatic/d' vivo.conf
    expect 0 vivo undo
    assert cmp vivo.conf tried.conf
}

shared build
check retires_what_adds_nothing_and_says_why
check takes_a_tag_that_fails_on_nearly_everything_for_no_finding
check takes_a_tag_that_fails_on_the_hosts_values_for_no_finding
check begins_a_trial_anew_that_was_cut_short
check tries_a_text_again_with_a_terminator
check ends_at_the_return_if_the_rest_of_the_host_is_slow
check points_with_findings_leave_room_for_others
check a_large_point_does_not_give_way_to_small_ones_that_have_yet_to_run
check sums_up_what_is_not_covered_and_why
check finds_a_bug_in_a_function_that_was_not_among_the_first
check leaves_the_points_of_the_user_alone
check gives_a_point_to_the_user_who_edits_it
check keeps_and_bans_candidates
check undoes_an_edit_although_vivo_has_changed_its_own_points
