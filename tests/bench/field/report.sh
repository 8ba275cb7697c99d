# shellcheck shell=sh
# The tables, from the trials' folders: $RESULTS/SUBJECT/SIDE-NUMBER. A figure is the median of the
# trials, with its range if there are several. A trial in which vivo failed counts as zero lines.

# print_verdicts TRIAL: prints "VERDICT NAME CRASH" between tabs for each finding. Findings with one
# NAME are one bug. $CACHE/verdicts may have rows of a CRASH, a tab, and "bug" or "false".
print_verdicts() {
    [ -f "$1/findings" ] || return 0
    while IFS=$TAB read -r crash hint _; do
        mending=$(look_up "$crash" "$CACHE/mended-by")
        verdict=$(look_up "$crash" "$CACHE/verdicts")
        if [ -n "$mending" ] && [ "$mending" != none ]; then
            printf 'bug\t%s\t%s\n' "$mending" "$crash"
            continue
        fi
        # What one side has shown with a file is a bug for the other too.
        ! grep -qsF "$crash${TAB}proven$TAB" "$RESULTS/$SUBJECT"/*/findings || hint=proven
        case $hint in
        proven) verdict=${verdict:-bug} ;;
        outside) verdict=${verdict:-false} ;;
        resource) verdict=${verdict:-resource} ;;
        *) verdict=${verdict:-unjudged} ;;
        esac
        place=${crash#* in }
        printf '%s\t%s: %s\t%s\n' "$verdict" "$([ -n "$mending" ] && echo 'no patch' || echo 'not tested')" \
            "${place% at *}" "$crash"
    done <"$1/findings"
}

# add_figure SIDE NAME VALUE
add_figure() {
    echo "$3" >>"$SCRATCH/figures/$1.$2"
}

# figure SIDE NAME
figure() {
    if [ ! -s "$SCRATCH/figures/$1.$2" ]; then
        echo -
    elif [ "$(sort -u "$SCRATCH/figures/$1.$2" | wc -l)" = 1 ]; then
        head -n 1 "$SCRATCH/figures/$1.$2"
    else
        spread "$SCRATCH/figures/$1.$2"
    fi
}

# lines_of TRIAL LIST: prints the list's path. A failed trial's lists are empty.
lines_of() {
    if [ -f "$1/failure" ]; then echo /dev/null; else echo "$1/$2"; fi
}

# Counts those of the sorted lines on standard input that are in $SCRATCH/shared-lines.
count_shared() {
    comm -12 - "$SCRATCH/shared-lines" | wc -l
}

# add_line_figures SIDE TRIAL RIVAL-TRIAL
add_line_figures() {
    print_shared_lines "$(lines_of "$2" built)" "$(lines_of "$3" built)" >"$SCRATCH/shared-lines"
    corpus=$(lines_of "$2" corpus)
    add_figure "$1" lines "$(count_shared <"$corpus")"
    add_figure "$1" gained "$(comm -23 "$corpus" "$(lines_of "$2" seeds)" | count_shared)"
    sort -u "$(lines_of "$2" hosts)" "$(lines_of "$2" seeds)" "$(lines_of "$3" hosts)" "$(lines_of "$3" seeds)" \
        >"$SCRATCH/known-lines"
    add_figure "$1" new "$(comm -23 "$corpus" "$SCRATCH/known-lines" | count_shared)"
    add_figure "$1" with_hosts "$(sort -u "$corpus" "$(lines_of "$2" hosts)" | count_shared)"
}

# add_finding_figures SIDE TRIAL
add_finding_figures() {
    print_verdicts "$2" >"$SCRATCH/verdicts"
    add_figure "$1" bugs "$(grep "^bug$TAB" "$SCRATCH/verdicts" | cut -f 2 | sort -u | wc -l)"
    for verdict in false unjudged; do
        add_figure "$1" $verdict "$(grep -c "^$verdict$TAB" "$SCRATCH/verdicts")"
    done
    sort -u "$SCRATCH/verdicts" | sed "s/^/$SUBJECT$TAB$1$TAB/" >>"$SCRATCH/all-verdicts"
}

# add_time_figures SIDE TRIAL
add_time_figures() {
    [ ! -f "$2/failure" ] || return 0
    add_figure "$1" cpu "$(cat "$2/cpu")"
    add_figure "$1" rate "$(awk -v cpu="$(cat "$2/cpu")" '{ printf "%.0f\n", $1 / cpu }' "$2/execs")"
    [ -f "$2/start" ] || return 0
    awk '{ printf "%.0f %.0f %.0f %.0f\n", $1, $2, $3, $4 }' "$2/start" | {
        read -r cpu wall cpu_after_build wall_after_build
        add_figure "$1" start_cpu "$cpu"
        add_figure "$1" start_wall "$wall"
        add_figure "$1" after_build_cpu "$cpu_after_build"
        add_figure "$1" after_build_wall "$wall_after_build"
    }
}

# gather_figures SIDE RIVAL
gather_figures() {
    rm -f "$SCRATCH/figures/$1".*
    for number in $(seq "$TRIALS"); do
        trial=$RESULTS/$SUBJECT/$1-$number
        add_time_figures "$1" "$trial"
        [ ! -f "$trial/failure" ] || cat "$trial/failure" >>"$SCRATCH/figures/$1.failure"
        [ "$FORM" != speed ] || continue
        add_line_figures "$1" "$trial" "$RESULTS/$SUBJECT/$2-$number"
        add_finding_figures "$1" "$trial"
    done
}

side_label() {
    case $1 in
    afl) echo "AFL++, $(peer_program)" ;;
    afl-tool) echo 'AFL++' ;;
    input) echo 'input point' ;;
    typed) echo 'typed tags' ;;
    *) echo "$1" ;;
    esac
}

# print_row SIDE COLUMN...
print_row() {
    side=$1
    shift
    printf '| %s | %s' "$SUBJECT" "$(side_label "$side")"
    for column; do printf ' | %s' "$(figure "$side" "$column")"; done
    failures=$SCRATCH/figures/$side.failure
    if [ -f "$failures" ]; then
        printf ' | failed in %s of %s: %s |\n' "$(wc -l <"$failures")" "$TRIALS" "$(head -n 1 "$failures" | tr '|' /)"
    else
        echo ' | |'
    fi
}

# add_ratio SIDE RIVAL NAME: for a subject on which both have a figure above zero.
add_ratio() {
    own=$(figure "$1" "$3" | cut -d ' ' -f 1) rivals=$(figure "$2" "$3" | cut -d ' ' -f 1)
    case $own:$rivals in
    [1-9]*:[1-9]*) awk "BEGIN { print $own / $rivals, \"$SUBJECT\" }" >>"$SCRATCH/figures/ratios-$3" ;;
    *) echo "$SUBJECT" >>"$SCRATCH/figures/no-ratio-$3" ;;
    esac
}

# print_ratios NAME
print_ratios() {
    printf '%s:' "$1"
    if [ -f "$SCRATCH/figures/ratios-$1" ]; then
        awk '{ printf " %s %.2fx,", $2, $1 }' "$SCRATCH/figures/ratios-$1"
        printf ' geometric mean %sx.' "$(geometric_mean "$SCRATCH/figures/ratios-$1")"
    fi
    if [ -f "$SCRATCH/figures/no-ratio-$1" ]; then
        printf ' Left out, as a side has none: %s.' "$(paste -s -d ' ' "$SCRATCH/figures/no-ratio-$1")"
    fi
    echo
}

print_findings() {
    [ -s "$SCRATCH/all-verdicts" ] || return 0
    printf '\n| subject | side | verdict | mended by | crash | trials |\n|---|---|---|---|---|--:|\n'
    sort "$SCRATCH/all-verdicts" | uniq -c | sed -E "s/^ *([0-9]+) (.*)/| \\2 | \\1 |/; s/$TAB/ | /g"
}

# print_report SIDE RIVAL COLUMNS RATIOS
print_report() {
    mkdir "$SCRATCH/figures"
    printf '\n%s trials of %s CPU seconds; times are in seconds\n\n' "$TRIALS" "$FUZZ_SECONDS"
    echo "subject side $3 remark" | sed 's/ / | /g; s/_/ /g; s/.*/| & |/'
    echo "|---|---|$(echo "$3" | sed 's/[a-z_]* */--:|/g')---|"
    # shellcheck disable=SC2153 # field.sh sets it
    for SUBJECT in $SUBJECTS; do
        choose_subject
        gather_figures "$1" "$2"
        gather_figures "$2" "$1"
        # shellcheck disable=SC2086 # it is a list
        print_row "$1" $3 && print_row "$2" $3
        for name in $4; do add_ratio "$1" "$2" "$name"; done
    done
    echo
    for name in $4; do print_ratios "$name"; done
    print_findings
}
