#!/bin/sh
# Driver synthesis, from a library with no host to findings, other fuzzers and other revisions.
# shellcheck source=../support/e2e.sh
. "$(dirname "$0")/../support/e2e.sh"

synthesise() {
    mkdir gauge shapes
    (cd gauge && use_sample gauge && vivo synth --json >../gauge.json)
    (cd shapes && use_fixture synth && vivo synth --json --out ../out session_receive reader_next \
        list_append count_lines pick_slot walk_hidden copy_hidden remember version_of scale \
        always_fails call_with_rubbish crash_unless_short unlisted >../shapes.json 2>../shapes.err)
}

# plan_of POINT: its steps on one line.
plan_of() {
    sed -n "/^\[point \"$1\"\]/,/^fuzz/s/^driver = //p" "$SHARED/shapes/vivo.conf" | paste -sd';' -
}

# assert_plan POINT PATTERN
assert_plan() {
    plan_of "$1" | grep -q -- "$2" || fail "the plan of $1 is: $(plan_of "$1")"
}

# assert_verdict POINT KEPT REASON
assert_verdict() {
    run cat "$SHARED/shapes.json"
    # shellcheck disable=SC2016 # these are jq's variables
    assert_json --arg point "$1" --argjson kept "$2" --arg reason "$3" \
        '.[] | select(.point == $point) | .kept == $kept and (.reason // "" | contains($reason))'
}

finds_the_planted_bugs_and_no_others() {
    cd "$SHARED/gauge"
    fuzz_until_found 4 2000000
    expect 0 vivo findings --json
    assert_json 'map(.function) | sort == ["add_run", "gauge_each_setting", "gauge_on_alarm", "rename_sensor"]'
    assert_json '.[] | select(.function == "rename_sensor") | .args.request == 1162690894 and .args.size == 16'
    expect 0 vivo findings
    assert_equal "$(grep 'invented state' "$OUT" | grep -c gauge_on_alarm)/$(grep -c invented "$OUT")" 1/1
    expect 0 vivo findings --point gauge_control
    expect 0 vivo graph calls gauge_control --point gauge_control
    expect 0 vivo status --json
    assert_json '.points | all(.engine != "fork") and any(.name == "fuzz_GaugeSeries_calls")'
}

a_finding_is_exported_with_its_driver() {
    id=$(vivo -C "$SHARED/gauge" findings --json | jq -r '.[] | select(.function == "add_run") | .id')
    expect 0 vivo -C "$SHARED/gauge" export "$id" "$PWD/report"
    refute grep -q '\.vivo/' report/repro.c
    refute grep -q records/ report/report.md
    assert grep -q 'gauge_series_unpack is public' report/report.md
    mkdir checkout
    (cd checkout && use_sample gauge)
    expect 1 sh report/run.sh checkout
    assert_err heap-buffer-overflow
}

a_drivers_frame_names_a_file_of_the_project() {
    cd "$SHARED/gauge"
    rm -r .vivo/drivers
    expect 0 vivo show "$(vivo findings --json | jq -r '.[] | select(.function == "rename_sensor") | .id')"
    assert_out '| gauge_control('
    frame=$(grep -o -m 1 ' \.vivo/drivers/fuzz_[a-zA-Z_]*\.c:[0-9]*' "$OUT")
    sed -n "${frame#*:}p" "$(echo "$frame" | sed 's/^ //; s/:.*//')" | grep -q 'gauge_control('
}

objects_are_made_by_the_library() {
    assert_plan fuzz_reader_next 'if reader_init(&reader) > 0;reader_set_input(&reader, bytes(text), length(size, text));while reader_next(&reader, &token) > 0;token_free(&token);end'
    # The item belongs to the list afterwards.
    assert_plan fuzz_list_append 'if list;.*if list2;list_append(list, list2, any(value));end;end;list_destroy(list);end'
}

objects_are_made_as_hosts_make_them() {
    assert_plan fuzz_session_receive 'session_open(text(realm = "north"), 1234);session_login(session, 0x951c13);session_start(session);.*session_close'
    assert_verdict fuzz_session_receive true 'heap-buffer-overflow in session_receive'
}

trials_drop_what_is_useless_and_keep_early_bugs() {
    assert_verdict fuzz_version_of false 'takes no input'
    assert_verdict fuzz_scale false 'gains nothing'
    assert_verdict fuzz_always_fails false 'crashes at once'
    assert_verdict fuzz_call_with_rubbish false 'crashes in its own code'
    assert_verdict fuzz_crash_unless_short true 'some inputs crash'
    assert_verdict fuzz_unlisted true 'global-buffer-overflow in unlisted'
    assert grep -qx 'require = slot >= 0' "$SHARED/shapes/vivo.conf"
    assert_plan fuzz_shapes_calls 'choose calls;.*pick_slot'
    assert_equal "$(plan_of fuzz_shapes_calls | grep -c 'always_fails\|rubbish\|lazy')" 0
}

lazy_store_and_leaks_yield_no_false_finding() {
    cd "$SHARED/shapes"
    fuzz_until_found 2 2000000 --point fuzz_walk_hidden --point fuzz_copy_hidden \
        --point fuzz_remember --point fuzz_count_lines --point fuzz_list_append
    expect 0 vivo findings --json
    assert_json 'map(.function) | sort == ["copy_hidden", "count_lines"]'
}

# build_exported NAME COMPILER...
build_exported() {
    name=$1
    shift
    "$@" -g -I "$SHARED/shapes" "$SHARED/out/$name.c" "$SHARED/shapes/shapes.c" -o "$name"
}

exported_drivers_run_under_other_fuzzers() {
    # Each execution leaks 100 kB, and one block must outlive them all.
    build_exported fuzz_remember "$(real_clang)" -fsanitize=fuzzer,address
    ASAN_OPTIONS=quarantine_size_mb=1 expect 0 setarch -R ./fuzz_remember -runs=6000 -detect_leaks=0 -rss_limit_mb=400 -print_final_stats=1
    assert [ "$(sed -n 's/.*peak_rss_mb: *//p' "$ERR")" -lt 400 ]
    build_exported fuzz_crash_unless_short afl-clang-fast -fsanitize=fuzzer
    printf ab >input
    expect 0 ./fuzz_crash_unless_short input

    assert grep -q 'fuzz_copy_hidden cannot stand alone' "$SHARED/shapes.err"
    sed '/fuzz_.*\.c"\|OUT\/fuzz_/{/copy_hidden/!d}' "$SHARED/out/build.sh" >"$SHARED/out/one.sh"
    (here=$PWD && cd "$SHARED/shapes" && OUT=$here CC=$(real_clang) sh ../out/one.sh)
    expect 1 setarch -R ./fuzz_copy_hidden -seed=1 -runs=5000000 -use_value_profile=1
    assert_err 'in copy_hidden'
}

# use_control_point: gauge, with nothing of vivo's but one driver in vivo.conf.
use_control_point() {
    use_sample gauge
    sed -n '/^\[point "fuzz_gauge_control"\]/,/^$/p' "$SHARED/gauge/vivo.conf" >>vivo.conf
}

only_the_users_bounds_guard_an_exported_driver() {
    echo 'int sum(const char *data, int size);' >sum.h
    echo 'int sum(const char *data, int size) { return size > 1 && data[1] ? data[0] : 0; }' >sum.c
    expect 0 vivo init
    expect 0 vivo synth sum
    sed -i 's/size <= 32767/size <= 4096/' vivo.conf
    expect 0 vivo synth sum --out out
    refute grep -q 'size <= ' out/fuzz_sum.c
    sed -i 's/size <= 4096/size <= 100/' vivo.conf
    expect 0 vivo synth sum --out out
    assert grep -q 'if (size <= 100)' out/fuzz_sum.c
}

drivers_are_rebuilt_for_other_revisions() {
    use_control_point
    sed -i 's/size > sizeof sensor_name/size >= sizeof sensor_name/' src/protocol.c
    git init -q && git add -A && git commit -qm sound
    sed -i 's/size >= sizeof sensor_name/size > sizeof sensor_name/' src/protocol.c
    git commit -qam broken
    fuzz_until_found 1 2000000
    id=$(vivo findings --json | jq -r '.[0].id')
    expect 0 vivo replay "$id" --rev HEAD~
    expect 1 vivo replay "$id" --rev HEAD
    expect 0 vivo bisect "$id" --json
    # shellcheck disable=SC2016 # that is jq's variable
    assert_json --arg head "$(git rev-parse HEAD)" '.result == "commit" and .commit == $head'

    # A verdict is cached for one plan.
    sed -i 's/^driver = gauge_control(/driver = repeat 0\n&/' vivo.conf
    expect 0 vivo replay "$id" --rev HEAD
}

has_execs() {
    vivo status --json | jq -en --arg name "$1" 'input | .points[] | select(.name == $name) | .execs > 0' >/dev/null
}

a_running_campaign_takes_up_a_new_driver() {
    use_control_point
    background vivo fuzz --jobs 1
    wait_until has_execs fuzz_gauge_control
    expect 0 vivo synth gauge_format
    wait_until has_execs fuzz_gauge_format
    expect 0 vivo tag gauge_format --require 'reading > 0'
    assert_out 'tagged fuzz_gauge_format'
    expect 0 vivo stop
}

a_broken_driver_fails_only_its_own_point() {
    use_control_point
    printf '[point "%s"]\ndriver = %s\nfuzz = x\n' fuzz_gone 'gauge_series_add(any(x))' \
        fuzz_typo 'gauge_on_tick(lazzy())' fuzz_unknown 'gauge_series_new(NO_SUCH_MACRO)' >>vivo.conf
    run vivo fuzz --execs 500 --jobs 1
    assert_err 'gauge_series_add takes 2 arguments, not 1'
    assert has_execs fuzz_gauge_control
    expect 2 vivo tag fuzz_typo --require 'x > 0'
    assert_err 'did you mean "lazy"'
    expect 2 vivo tag fuzz_unknown --require 'x > 0'
    assert_err NO_SUCH_MACRO
    { echo '[point "fuzz_deep"]' && yes 'driver = repeat 1' | head -n 5000; } >>vivo.conf
    expect 2 vivo tag fuzz_deep --fuzz x
    assert_err 'more than 64 blocks are open'
}

# shellcheck disable=SC2016 # the dollar is part of a name
odd_file_names_stay_names() {
    mkdir a 'my tmp'
    printf 'struct s { int n; };\nint two(void *p);\nint one(void *p) { return ((struct s *)p)->n ? two(p) : 0; }\n' >a/b.c
    printf 'int two(void *p) { return *(int *)p > 7 ? 1 : 2; }\n' >a_b.c
    printf 'int plain(const char *s) { return *s == 7 ? s[1] : 0; }\n' >'$(x).c'
    printf 'static int quoted(const char *s) { return *s ? s[1] : 0; }\nvoid *keep = quoted;\n' >'q".c'
    printf '[project]\nbuild = cc -c a/b.c *.c && ar rc libodd.a *.o\n' >vivo.conf
    expect 0 vivo synth --json --out out one plain quoted
    assert_json 'map({(.point): .}) | add | .fuzz_one.lazy and .fuzz_plain.kept and
        (.fuzz_quoted.reason | contains("a name that #include cannot spell"))'
    TMPDIR="$PWD/my tmp" CC=$(real_clang) expect 0 sh out/build.sh
    assert_equal "$(find out/lazy/library -name '*a_b_c.bc' | wc -l)" 2
    expect 0 setarch -R out/fuzz_plain -runs=10
}

wrong_usage_is_refused() {
    cd "$SHARED/gauge"
    expect 2 vivo synth gauge_contrl
    assert_err gauge_control
    expect 2 vivo synth --top 0
    expect 2 vivo synth gauge_control --top 3
}

shared synthesise
check finds_the_planted_bugs_and_no_others
check a_finding_is_exported_with_its_driver
check a_drivers_frame_names_a_file_of_the_project
check objects_are_made_by_the_library
check objects_are_made_as_hosts_make_them
check trials_drop_what_is_useless_and_keep_early_bugs
check lazy_store_and_leaks_yield_no_false_finding
check exported_drivers_run_under_other_fuzzers
check only_the_users_bounds_guard_an_exported_driver
check drivers_are_rebuilt_for_other_revisions
check a_running_campaign_takes_up_a_new_driver
check a_broken_driver_fails_only_its_own_point
check odd_file_names_stay_names
check wrong_usage_is_refused
