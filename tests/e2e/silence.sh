#!/bin/sh
# A campaign says what it has left undone, and loses nothing to its own short cuts.
. "$(dirname "$0")/../support/fuzzing.sh"

# write_project [LINE]...: the standard input defines `point`, which the host calls with "aaaa".
# The lines are added to its section.
write_project() {
    {
        printf '#include <%s.h>\n' stdlib string unistd
        cat
        echo 'int main(void) { return point((const unsigned char *)"aaaa", 4); }'
    } >host.c
    printf '%s\n' '[project]' 'build = cc host.c -o host' '[host "host"]' 'run = ./host' >vivo.conf
    add_point point 'fuzz = data, size' 'require = count(data) == size && size <= 8' "$@"
}

write_harmless_project() {
    echo 'int point(const unsigned char *data, long size) { return size && !*data; }' | write_project
}

# write_seeds COUNT: the files seeds/N, each holding its number.
write_seeds() {
    mkdir seeds
    seq "$1" | awk '{ file = "seeds/" $1; printf "%s", $1 >file; close(file) }'
}

# write_crashes COUNT: each of that many seeds crashes in a function of its own.
write_crashes() {
    {
        seq "$1" | sed 's/.*/int crash_&(const unsigned char *data, long size) { return data[size]; }/'
        echo 'int point(const unsigned char *data, long size) {'
        echo '    char text[9] = ""; memcpy(text, data, size); switch (atoi(text)) {'
        seq "$1" | sed 's/.*/    case &: return crash_&(data, size);/'
        echo '    } return 0; }'
    } | write_project 'seeds = seeds'
    write_seeds "$1"
}

a_campaign_that_ran_no_input_fails() {
    write_harmless_project
    expect 3 vivo fuzz --jobs 1 --time 1ms
    assert_err 'nothing was fuzzed'
    assert_out '1 point got no time'
    refute grep -q 'no open findings' "$OUT"
}

fuzzing_begins_before_all_seeds_have_run() {
    echo 'int point(const unsigned char *data, long size) { return usleep(5000); }' |
        write_project 'seeds = seeds'
    write_seeds 1000
    background vivo fuzz --jobs 1 --json >"$OUT" 2>"$ERR"
    wait_until status_is '.points[0].execs > 0'
    kill -TERM "$PID"
    assert wait "$PID"
    assert_json '.points[0].seeds > 1000 and .unchecked_seeds > 0'
}

unexamined_crashes_are_counted_and_kept() {
    write_crashes 600
    background vivo fuzz --jobs 1 --json >"$OUT" 2>"$ERR"
    wait_until status_is '.points[0].execs > 0'
    kill -TERM "$PID"
    refute wait "$PID"
    assert_json '.unexamined_crashes > 0 and .unexamined_crashes + .open_findings + .unchecked_seeds >= 600'
    crashes=$(json '.unexamined_crashes + .open_findings')

    # Whatever the next campaign does, they are not forgotten.
    expect 1 vivo fuzz --jobs 1 --time 1ms --json
    assert_json ".unexamined_crashes + .open_findings >= $crashes"
}

has_mutated_a_slow_seed() {
    vivo seeds point --json | jq -e 'any(.exec_us > 20000 and .draws > 0)' >/dev/null
}

a_slow_input_with_new_coverage_is_kept_and_mutated() {
    echo "int point(const unsigned char *data, long size) { return size && *data == 'S' && usleep(40000); }" |
        write_project
    expect 0 vivo build
    background vivo fuzz --jobs 1 --seed 1 >"$OUT" 2>"$ERR"
    wait_until has_mutated_a_slow_seed
    kill -TERM "$PID"
    assert wait "$PID"
    assert_out 'cut short for being slow'
    show_status point
    assert_json '.slow_execs > 0 and .blocks_covered == .blocks_reachable'
}

new_seeds_run_under_the_sanitizers_allocator() {
    write_project <<'END'
int __sanitizer_get_ownership(const volatile void *block);
int point(const unsigned char *data, long size) {
    if (size > 0 && data[0] == 'A' && __sanitizer_get_ownership(malloc(1))) abort();
    return 0;
}
END
    finds point ABRT point
}

# The token is compared by its hash, which neither operands nor the program's constants give away.
a_dictionary_with_cr_line_ends_is_used() {
    write_project 'dictionary = words' <<'END'
int point(const unsigned char *data, long size) {
    unsigned long hash = 0;
    for (long i = 0; i < size && i < 4; i++) hash = hash * 1000003 + data[i];
    if (hash == ((('q' * 1000003UL + 'Z') * 1000003 + '7') * 1000003 + '%')) abort();
    return 0;
}
END
    printf '# words\r"first"\r"qZ7%%"\r' >words
    finds point ABRT point
    echo '# nothing' >words
    run vivo fuzz --jobs 1 --execs 1
    assert_err 'the dictionary words has no token'
}

frameshift_is_turned_off_where_afl_has_it() {
    write_harmless_project
    mkdir .tools
    cat >.tools/afl-fuzz <<END
#!/bin/sh
[ "\$1" != -h ] || exec echo afl-fuzz++4.40c
env >"$SCRATCH/environment"
END
    chmod +x .tools/afl-fuzz
    expect 3 env PATH="$PWD/.tools:$PATH" vivo fuzz --jobs 1 --execs 1
    assert grep -qx AFL_FRAMESHIFT_DISABLE=1 "$SCRATCH/environment"
}

check a_campaign_that_ran_no_input_fails
check fuzzing_begins_before_all_seeds_have_run
check unexamined_crashes_are_counted_and_kept
check a_slow_input_with_new_coverage_is_kept_and_mutated
check new_seeds_run_under_the_sanitizers_allocator
check a_dictionary_with_cr_line_ends_is_used
check frameshift_is_turned_off_where_afl_has_it
