#!/bin/sh
# vivo seeds, blockers and coverage, and that AFL++ mutates what the scheduler draws.
# shellcheck source=../support/e2e.sh
# shellcheck disable=SC2016 # jq's variables
. "$(dirname "$0")/../support/e2e.sh"

line_of() {
    grep -nF -- "$1" "$FIXTURES/gates/gates.c" | cut -d: -f1
}

# Its seeds for every kind of message leave the fuzzer nothing to find, so the weights stay put.
fuzz_gates() {
    use_fixture gates
    vivo fuzz --execs 20000 --jobs 1 --seed 1
}

gates() {
    vivo -C "$SHARED" "$@"
}

seeds_at_gates_weigh_most() {
    expect 0 gates seeds gates_handle --json
    assert_json 'map(.weight) | add | . > 0.999 and . < 1.001'
    assert_json 'map(.weight) | . == (sort | reverse) and min > 0'
    assert_json 'all(.exec_us > 0)'
    assert_json '[.[].reachable | select(. > 0)] | length == 2 and max > 7 and min <= 2'
    best=$(json 'max_by(.score).id')
    score=$(json 'max_by(.score).score')
    expect 0 gates seeds gates_handle --explain "$best" --json
    assert_json --argjson score "$score" '(map(.score) | add) - $score | fabs < 1e-6'
    assert_json 'map(select(.function == "administer") | .depth) | unique == [1, 2]'
    expect 0 gates seeds gates_handle
    assert_out WEIGHT
}

blockers_are_the_gates() {
    expect 0 gates blockers --json
    assert_json --argjson large "$(line_of 'large gate')" --argjson small "$(line_of 'small gate')" \
        'map([.function, .file, .line, .seeds, .untaken])
         == [["gates_handle", "gates.c", $large, 1, "true"], ["gates_handle", "gates.c", $small, 1, "true"]]'
    assert_json '.[0].hidden_blocks > .[1].hidden_blocks + 6'
    expect 0 gates blockers gates_handle --top 1
    assert_out 'if (is_signed(message)) /* the large gate */'
    assert_out 'and 1 more'
}

the_map_names_the_gate_and_adds_up() {
    total=$(gates coverage --json | jq .library.blocks.total)
    expect 0 gates map --json
    assert_json --argjson total "$total" '.library | .host + .gained + .reachable + .unreached == $total'
    assert_json '.library.unfuzzed == ([.files[].functions[].causes[].blocks] | add)'
    expect 0 gates map administer --json
    assert_json --argjson line "$(line_of 'large gate')" \
        '[.files[].functions[] | .name, (.causes[] | .kind, .largest.line)] == ["administer", "branch", $line]'
    expect 0 gates map gates.c
    assert_out 'no point: gates_version'
    expect 2 gates map administre
    assert_err 'did you mean "administer"'
}

coverage_agrees_with_status() {
    expect 0 gates status --json
    counts=$(json -c '.points[0] | [.blocks_host, .blocks_covered, .blocks_reachable]')
    expect 0 gates coverage --point gates_handle --json
    assert_json --argjson counts "$counts" '.all.blocks | [.host, .covered, .reachable] == $counts'
    assert_json '.library.functions | .host == 1 and .gained == 1 and .reachable == 3 and .total == 4'
    assert_json '.other.blocks.reachable == 0 and .history[-1].blocks == .all.blocks.covered'
    expect 0 gates coverage --json
    assert_json '.library.functions.host == 2 and .other.functions.host == 1'
    assert_json '.points | map(.point) == ["gates_handle"]'
    expect 0 gates coverage
    assert_out 'hosts, tests'
}

genhtml_accepts_the_tracefile() {
    expect 0 gates coverage --lcov "$PWD/out.info" --json
    lines=$(json '.all.lines | "(\(.covered) of \(.total) lines)"')
    expect 0 genhtml -o html out.info
    assert_out "$lines"
    # lcov 2 remarks that functions have no last line, which lcov 1 could not read.
    refute grep -v 'Function begin/end line exclusions\|ignore-errors unsupported' "$ERR"
    assert grep -qx "SF:$SHARED/gates.c" out.info
    assert grep -qx "DA:$(line_of 'return 20'),0" out.info
    assert grep -qx "DA:$(line_of 'return -3'),1" out.info
}

mistakes_are_explained() {
    expect 2 gates seeds gates_handel
    assert_err 'did you mean "gates_handle"?'
    expect 2 gates blockers administer
    assert_err 'vivo tag administer'
    expect 2 gates seeds gates_handle --explain 999
    assert_err 'has no seed 999'
    expect 3 gates coverage --lcov "$PWD/missing/out.info"
    assert_err missing/out.info
}

has_draws() {
    gates seeds gates_handle --json | jq -en --argjson least "$1" 'input | map(.draws) | add >= $least' >/dev/null
}

# draw SCHEDULE COUNT: leaves the seeds in $OUT, each with the draws of one more campaign.
draw() {
    gates seeds gates_handle --json >before.json
    background vivo -C "$SHARED" fuzz --jobs 1 --seed 2 --schedule "$1"
    PATIENCE=240 wait_until has_draws "$(jq "map(.draws) | add + $2" before.json)"
    gates stop
    wait "$PID"
    gates seeds gates_handle --json >after.json
    expect 0 jq --slurpfile old before.json \
        'map(.id as $id | .draws -= ([$old[0][] | select(.id == $id) | .draws] | add // 0))' after.json
}

the_best_seed_is_mutated_most() {
    draw reach 300
    assert_json 'max_by(.score).draws > 1.5 * (map(.draws) | add) / length'
}

# Each seed's draws are binomial, and stay within five standard deviations.
the_control_draws_evenly() {
    draw uniform 200
    assert_json '(map(.draws) | add) as $n | (1 / length) as $p
        | all(((.draws - $n * $p) | fabs) <= 5 * ($n * $p * (1 - $p) | sqrt) + 2)'
}

# Only the operands of its comparison get a seed past its gate.
each_of_many_long_seeds_is_solved() {
    mkdir seeds
    {
        echo 'volatile unsigned key; int pass(const unsigned char *data, unsigned long size) {'
        echo 'if (size != 4096) return 0;'
        for kind in $(seq 65 88); do
            echo "if (*data == $kind && ((const unsigned *)data)[1] == key * $kind) return $kind;"
            awk -v kind="$kind" 'BEGIN { printf "%c%4095s", kind, "" }' >"seeds/$kind"
        done
        echo 'return 1; }'
        echo 'int main(void) { static unsigned char data[4096]; key = 0x9e3779b9; return pass(data, 4096) - 1; }'
    } >pass.c
    printf '%s\n' '[project]' 'build = $CC pass.c -o host' '[host "host"]' 'run = ./host' '[point "pass"]' \
        'fuzz = data, size' 'require = count(data) == size && size <= 4096' 'seeds = seeds' >vivo.conf
    expect 0 vivo fuzz --execs 200000 --jobs 1 --seed 1
    expect 0 vivo blockers --json
    assert_json '. == []'
}

# Its source comes first, so that all other blocks get new numbers.
coverage_outlives_changes_to_hosts_but_not_to_the_library() {
    gained=$(gates coverage --json | jq -c '.all.blocks.gained')
    gates coverage --lcov - | sed -n '/^SF:.*gates.c$/,/^end/p' >before
    printf 'int main(int argc, char **argv) { return argc > 1 ? !argv : 0; }\n' >"$SHARED/another.c"
    printf '[host "another"]\nrun = .vivo-hosts/another\nsource = another.c\n' >>"$SHARED/vivo.conf"
    expect 0 gates coverage --json
    assert_json --argjson before "$gained" '.all.blocks.gained == $before and $before > 0'
    gates coverage --lcov - | sed -n '/^SF:.*gates.c$/,/^end/p' >after
    assert cmp before after
    echo 'int tool_more(void) { return 1; }' >>"$SHARED/tool.c"
    expect 0 gates coverage --json
    assert_json --argjson before "$gained" '.all.blocks.gained == $before'
    echo 'int gates_more(void) { return 1; }' >>"$SHARED/gates.c"
    expect 0 gates coverage --json
    assert_json '.all.blocks.gained == 0'
}

shared fuzz_gates
check seeds_at_gates_weigh_most
check blockers_are_the_gates
check the_map_names_the_gate_and_adds_up
check coverage_agrees_with_status
check genhtml_accepts_the_tracefile
check mistakes_are_explained
check the_best_seed_is_mutated_most
check the_control_draws_evenly
check each_of_many_long_seeds_is_solved
check coverage_outlives_changes_to_hosts_but_not_to_the_library
