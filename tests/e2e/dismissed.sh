#!/bin/sh
# False positives that vivo dismisses: those of a point that it has chosen itself.
. "$(dirname "$0")/../support/fuzzing.sh"
. "$(dirname "$0")/../support/terminal.sh"

# number_read asserts a precondition that the host keeps.
build() {
    echo 'int number_read(const unsigned char *data, unsigned long size);' >number.h
    cat >number.c <<'END'
#include <assert.h>
#include "number.h"
int number_read(const unsigned char *data, unsigned long size)
{
    assert(size < 600);
    int sum = 0;
    for (unsigned long i = 0; i < size; i++) {
        if (data[i] == '+')
            sum++;
        else if (data[i] == '-')
            sum--;
    }
    return sum;
}
END
    cat >host.c <<'END'
#include "number.h"
int main(void)
{
    static const unsigned char data[500] = "++-";
    return number_read(data, 3) != 1 || number_read(data, sizeof data) != 1;
}
END
    expect 0 vivo init --build 'cc -c number.c && ar rc libnumber.a number.o && cc host.c libnumber.a -o host' \
        --host ./host
    cp vivo.conf untagged.conf
}

afresh() {
    cd "$SHARED" || exit
    rm -f .vivo/store.db*
    cp untagged.conf vivo.conf
}

fuzz_until_dismissed() {
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 50000
    assert_err 'dismissed false positive'
    assert_out "1 false positive of vivo's own making"
    expect 0 vivo findings --json
    assert_json 'map([.state, .marked, .category]) == [["false-positive", false, "misuse"]]'
    id=$(json '.[0].id')
}

dismisses_a_wrong_call_at_its_own_point() {
    afresh
    fuzz_until_dismissed
    expect 0 vivo show --wait "$id"
    assert_out 'false-positive, dismissed by vivo'
    assert_out 'states a precondition'
    assert_out "vivo mark $id open"
    expect 0 vivo minimize "$id"
    expect 0 vivo findings --json
    assert_json '.[0].state == "false-positive"'
}

keeps_it_dismissed_in_another_build() {
    afresh
    fuzz_until_dismissed
    echo 'int number_none(void) { return 0; }' >>number.c
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 1000
}

lets_the_user_overrule_that() {
    afresh
    fuzz_until_dismissed
    expect 0 vivo mark "$id" open
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 1000
    expect 0 vivo mark "$id" auto
    expect 0 vivo findings --json
    assert_json '.[0].state == "false-positive"'
}

reopens_it_with_one_key_in_the_workbench() {
    afresh
    fuzz_until_dismissed
    open_terminal 'vivo workbench --no-fuzz'
    see EXEC/S
    press 7
    see number_read
    press f
    wait_until is_marked_open
}

is_marked_open() {
    vivo findings --json | jq -e '.[0] | .state == "open" and .marked' >/dev/null
}

# Each number is a guess at misuse. Two guesses make no certainty.
dismisses_nothing_for_a_sum_of_guesses() {
    echo 'int grid_parse(const char *text, int rows, int columns);' >grid.h
    cat >grid.c <<'END'
#include <stdlib.h>
#include "grid.h"
int grid_parse(const char *text, int rows, int columns)
{
    free(calloc(rows, columns));
    char *cells = malloc(8);
    int marks = 0;
    for (; *text == '#' || *text == '.'; text++)
        marks += *text == '#' ? 1 : 2;
    cells[rows > 4 && columns > 4 ? 8 : 0] = 1;
    marks += *(volatile char *)cells;
    free(cells);
    return marks;
}
END
    expect 0 vivo init
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 100000 --stop-on-finding
    expect 0 vivo findings --json
    assert_json 'map([.state, .category]) == [["open", "misuse"]]'
}

# with_callback LENGTH ACCESS: the library reports a word of that length, and the host does that.
with_callback() {
    cat >words.c <<END
#include <stdlib.h>
#include <string.h>
int words_parse(const char *text, int (*report)(const char *word, size_t length))
{
    char *word = strdup(text);
    int result = report(word, $1);
    free(word);
    return result;
}
END
    cat >host.c <<END
#include <stddef.h>
int words_parse(const char *text, int (*report)(const char *word, size_t length));
static volatile char seen[8];
static int report(const char *word, size_t length) { return $2; }
int main(void) { return words_parse("a word", report) < 0; }
END
    expect 0 vivo init --build 'cc -c words.c && ar rc libwords.a words.o && cc host.c libwords.a -o host' --host ./host
    run vivo fuzz --jobs 1 --seed 1 --execs 50000
    expect 0 vivo findings --json
}

dismisses_a_callback_that_overruns_its_own_array() {
    with_callback 'strlen(word)' "seen[*word == '!' ? 8 : 0]"
    assert_json 'map([.state, .category]) == [["false-positive", "host-code"]]'
}

keeps_a_callback_open_that_was_told_a_wrong_length() {
    with_callback "strlen(word) + (*word == '!')" 'word[length]'
    assert_json 'map([.state, .category]) == [["open", "host-code"]]'
}

keeps_an_assertion_open_that_checks_the_functions_own_work() {
    cp "$SHARED"/number.[ch] "$SHARED/host.c" .
    cp "$SHARED/untagged.conf" vivo.conf
    sed -i '/assert(size/d; s/^    return sum;/    assert(sum < 0 || (unsigned long)sum <= size \/ 2 + 1);\n&/' number.c
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 200000 --stop-on-finding
}

dismisses_what_a_caller_asserts_of_its_own_call() {
    echo 'int name_parse(const char *name); int table_open(void);' >table.h
    cat >table.c <<'END'
#include <assert.h>
#include "table.h"
int name_parse(const char *name)
{
    int letters = 0;
    while (name[letters] >= 'a' && name[letters] <= 'z')
        letters++;
    return name[letters] == '!' ? -1 : letters;
}
int table_open(void)
{
    assert(name_parse("main") >= 0);
    return 0;
}
END
    printf '#include "table.h"\nint main(void) { return table_open(); }\n' >host.c
    expect 0 vivo init --build 'cc -c table.c && ar rc libtable.a table.o && cc host.c libtable.a -o host' --host ./host
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 50000
    expect 0 vivo findings --json
    assert_json 'map([.state, .function]) == [["false-positive", "table_open"]]'
}

dismisses_nothing_at_a_point_of_the_user() {
    afresh
    expect 0 vivo tag number_read
    finds number_read assertion-failure number_read
    assert_json '.[0].category == "misuse"'
}

shared build
check dismisses_a_wrong_call_at_its_own_point
check keeps_it_dismissed_in_another_build
check lets_the_user_overrule_that
check reopens_it_with_one_key_in_the_workbench
check dismisses_nothing_for_a_sum_of_guesses
check dismisses_a_callback_that_overruns_its_own_array
check keeps_a_callback_open_that_was_told_a_wrong_length
check keeps_an_assertion_open_that_checks_the_functions_own_work
check dismisses_what_a_caller_asserts_of_its_own_call
check dismisses_nothing_at_a_point_of_the_user
