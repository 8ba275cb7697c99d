#!/bin/sh
# Whole sessions in a real terminal, and what the workbench owes the terminal. Each case has a tmux
# server of its own.
# shellcheck source=../support/e2e.sh
. "$(dirname "$0")/../support/e2e.sh"
. "$(dirname "$0")/../support/terminal.sh"

ESC=$(printf '\033')

assert_terminal_restored() {
    wait_until terminal_is '#{alternate_on} #{mouse_any_flag} #{cursor_flag}' '0 0 1'
    write "clear; stty -g | cmp - '$SCRATCH/modes' && echo as-it-\$((1))-was"
    press Enter
    see as-it-1-was
}

campaign_runs() {
    vivo status --json | jq -en 'input | .points | any(.state != "stopped")' >/dev/null
}

campaign_ended() {
    ! campaign_runs
}

has_finding() {
    vivo findings --json | jq -en "input | any(.[]; $1)" >/dev/null
}

a_first_run_chooses_points_and_fuzzes_them() {
    use_fixture abacus
    rm vivo.conf
    open_terminal vivo
    see 'It seems to be built with make'
    write "./tool '12+(3d+)p'"
    press Enter
    see 'chosen   by vivo'
    see 'rewind: '
    see 'K keep  d ban'
    press K
    see 'abacus_run is yours'
    press Space
    see '■ paused'

    press 2
    see SUGGESTED
    press / r u n Enter Enter
    see '┏ ◆ abacus_run'
    press / g r o u p Enter Enter
    see '┏ group'
    press 4
    see 'return abacus_run(abacus, text, len) + 1;'
    press t
    see 'count(text) == len'
    press Enter
    see 'tagged group'
    press Space 1
    wait_until sh -c "vivo status --json | jq -en 'input | .points[] | select(.name == \"group\").execs > 0'"

    press q
    see 'Leave it running'
    press l
    assert_terminal_restored
    assert campaign_runs
}

one_key_excludes_a_false_positive() {
    use_fixture abacus
    vivo untag abacus_run
    background vivo fuzz --jobs 1
    wait_until has_finding '.state == "open"'
    open_terminal vivo
    see '1 open'
    press 7
    see 'likely misuse'
    press a
    see excluded
    assert campaign_runs
    assert grep -q '^require = .*depth' vivo.conf
    assert has_finding '.state == "excluded"'

    press u
    wait_until has_finding '.state == "open"'
    press q
    see 'Stop it and quit'
    press s
    assert_terminal_restored
    assert campaign_ended
}

bisects_a_finding_and_sees_it_fixed() {
    use_fixture abacus
    sh make-history.sh
    vivo untag abacus_peek
    background vivo fuzz --jobs 1
    wait_until has_finding '.kind == "FPE"'
    vivo stop
    open_terminal 'vivo --no-fuzz'
    see EXEC/S
    press 7 / F P E Enter b
    see 'introduced the crash'
    assert grep -q 'culprit .* Simplify division' "$OUT"
    see '+    push(abacus, pop(abacus) / divisor);'
    assert_equal "$(git status --porcelain)" '?? vivo.conf'

    sed -i 's,/ divisor),/ (divisor ? divisor : 1)),' abacus.c
    press 7 r
    see ' fixed '
}

# In a subfolder, and with a source that is newer than the build on show.
prepares_an_action_as_its_command_does() {
    use_fixture abacus
    vivo untag abacus_run
    fuzz_until_found 1 200000
    mkdir below
    open_terminal 'cd below && vivo --no-fuzz'
    see EXEC/S
    press 7 x
    see 'export to: '
    press C-u
    write sent
    press Enter
    see 'wrote report.md'
    assert test -f below/sent/run.sh
    write ':findings --sarif log.sarif'
    press Enter
    wait_until test -f below/log.sarif

    sed -i 's/^int abacus_peek(.*/& \/* edited *\//' abacus.c
    assert grep -q 'edited' abacus.c
    press 7 d
    see 'The arguments are in place'
    write 'list abacus_peek'
    press Enter
    see '/* edited */'
}

passes_its_options_to_the_campaign() {
    use_fixture abacus
    expect 2 vivo --jobs 0
    assert_err '--jobs takes a whole number'
    expect 2 vivo --on=-oProxyCommand
    assert_err 'is not HOST or USER@HOST'
    # This ssh connects to nothing.
    open_terminal 'PARALLEL_SSH=false vivo --jobs 1 --on elsewhere'
    wait_until grep -qs 'going on without elsewhere' .vivo/logs/campaign.log
}

build_abacus() {
    use_fixture abacus
    vivo build
}

browse() {
    cd "$SHARED"
    open_terminal "$1 sh -c 'echo \$\$ >\"$SCRATCH/pid\"; exec vivo --no-fuzz'"
    see EXEC/S
}

resizes_and_takes_the_mouse() {
    browse ''
    terminal resize-window -x 132 -y 40
    see '7 Findings  8 History'
    write "${ESC}[M 4!${ESC}[M#4!"
    see SUGGESTED
    write "${ESC}[Ma4%"
    see ' 4/10'
    terminal resize-window -x 5 -y 2
    press 3 4 t Escape 1
    terminal resize-window -x 80 -y 24
    see '9Log'
}

suspends_and_resumes() {
    browse ''
    press C-z
    assert_terminal_restored
    write fg
    press Enter
    see EXEC/S
    press 2
    see SUGGESTED
    press q
    assert_terminal_restored
}

is_restored_after_a_signal() {
    browse ''
    kill "-$1" "$(cat "$SCRATCH/pid")"
    assert_terminal_restored
}

takes_its_campaign_along_when_the_terminal_closes() {
    use_fixture abacus
    open_terminal vivo
    wait_until campaign_runs
    terminal kill-server
    wait_until campaign_ended
}

# paints_in_the_colours_asked_for ENVIRONMENT PRESENT ABSENT: two patterns for the screen with its attributes.
paints_in_the_colours_asked_for() {
    browse "$1"
    press 4
    see 'at = 0'
    terminal capture-pane -e -p >"$OUT"
    assert env LC_ALL=C grep -Eq "$2" "$OUT"
    refute env LC_ALL=C grep -Eq "$3" "$OUT"
}

# A terminal answers the question for its background among the keys.
follows_a_light_background() {
    browse ''
    write "$ESC]11;rgb:ffff/ffff/ffff$ESC\\"
    press 2
    see SUGGESTED
    terminal capture-pane -e -p >"$OUT"
    assert grep -q '48;5;253' "$OUT"
}

needs_a_terminal() {
    cd "$SHARED"
    expect 2 vivo
    assert_err 'needs a terminal'
}

prints_graphs() {
    cd "$SHARED"
    expect 0 vivo graph cfg abacus_run
    assert_out "▼ case '+'"
    expect 0 env LC_ALL=C vivo graph calls abacus_run --depth 1
    assert_out '+ * abacus_run -'
    expect 0 vivo graph calls abacus_run --format dot
    assert_equal "$(gc -n <"$OUT" | awk '{ print $1 }')" 9
    assert_out 'style=dashed'
    expect 0 env TMPDIR="$SCRATCH/missing" vivo graph cfg abacus_run --format svg
    assert_out 'while (at &lt; len'
    expect 0 vivo graph calls abacus_run --depth 0
    assert_out '◄'
    expect 0 vivo calls abacus_run --depth 2 --json
    assert_equal "$(json '.callees[] | select(.indirect) | .name')" print
    assert_equal "$(json '.callees[] | select(.name == "group") | .callees[0].recursive')" true
    expect 0 vivo calls pop
    assert_out '2 callers'
    expect 2 vivo calls pop --depth 0
    expect 2 vivo graph cfg abacus_rnu
    assert_err abacus_run
    expect 2 vivo graph flow abacus_run
    expect 2 vivo graph cfg abacus_run --format png
    expect 2 vivo graph cfg abacus_run --point main
    expect 0 vivo graph cfg abacus_run --point abacus_run
    assert_out ' host '
}

undoes_edits() {
    use_fixture abacus
    vivo untag abacus_run
    vivo untag abacus_peek
    vivo undo
    vivo undo
    assert cmp vivo.conf "$FIXTURES/abacus/vivo.conf"
    expect 2 vivo undo
    expect 0 vivo undo --redo
    assert_out 'untag abacus_run'
    echo '# by hand' >>vivo.conf
    expect 2 vivo undo
    assert grep -q 'by hand' vivo.conf
}

check a_first_run_chooses_points_and_fuzzes_them
check one_key_excludes_a_false_positive
check bisects_a_finding_and_sees_it_fixed
check prepares_an_action_as_its_command_does
check passes_its_options_to_the_campaign
shared build_abacus
check resizes_and_takes_the_mouse
check suspends_and_resumes
check is_restored_after_a_signal TERM
check is_restored_after_a_signal ABRT
check takes_its_campaign_along_when_the_terminal_closes
check paints_in_the_colours_asked_for '' '38;5;69' '48;5;253'
check paints_in_the_colours_asked_for VIVO_THEME=light '38;5;26' '38;5;69'
check paints_in_the_colours_asked_for TERM=screen '\[34m' '38;5'
check paints_in_the_colours_asked_for NO_COLOR=1 '[[;]7m' '\[(3[0-8]|4[0-8])'
check paints_in_the_colours_asked_for LC_ALL=C '###' "$(printf '[\200-\377]')"
check follows_a_light_background
check needs_a_terminal
check prints_graphs
check undoes_edits
