# shellcheck shell=sh
# One count of library lines for all sides: that of `vivo coverage --lcov`. The peer's inputs are run
# through a build of its program by vivo-cc. A trial leaves these sorted lists of "FILE:LINE":
#
#   built    the library's lines that its build has
#   hosts    those that vivo's hosts and tests run by themselves; empty for the peer
#   seeds    those that the inputs run with which fuzzing began
#   corpus   those that all kept inputs run

# Prints "FILE:LINE COUNT" for the library's lines in the current project. The count is the number
# of seeds that run the line, plus one if a host does.
print_line_counts() {
    write_subject_mk "$SCRATCH"
    make -s -C "$ORIGIN" -I "$SCRATCH" -f "$FIELD/library.mk" list-sources >"$SCRATCH/library-files" || exit
    isolated "$VIVO" coverage --lcov - >"$SCRATCH/lcov" 2>"$ERR" || fail "vivo coverage in $PWD: $(tail -n 20 "$ERR")"
    awk -F '[:,]' -v root="$(pwd -P)/" '
        NR == FNR { is_library[$0] = 1; next }
        /^SF:/ { file = substr($0, length("SF:" root) + 1); sub(/^\.vivo\/work\/[^\/]*\/tree\//, "", file) }
        /^DA:/ && file in is_library { print file ":" $2, $3; found = 1 }
        END { exit !found }' "$SCRATCH/library-files" "$SCRATCH/lcov" >"$SCRATCH/counts" ||
        fail "vivo sees no line of the library in $PWD"
    sort "$SCRATCH/counts"
}

# lines_above COUNTS BASE: prints the lines whose count is higher in the first file.
lines_above() {
    join "$1" "$2" | awk '$2 > $3 { print $1 }'
}

# vivo does not report which lines the first seeds run, so the others are taken out of its store
# for a moment. One that they have culled must then count again.
count_campaign_lines() {
    print_line_counts >"$SCRATCH/all"
    sqlite3 .vivo/store.db ".backup '$SCRATCH/store.db'" "DELETE FROM seeds WHERE origin IN ('fuzzer', 'shared')" \
        'DELETE FROM culled_seeds' || exit
    print_line_counts >"$SCRATCH/first"
    sqlite3 .vivo/store.db 'DELETE FROM seeds' || exit
    print_line_counts >"$SCRATCH/none"
    sqlite3 .vivo/store.db ".restore '$SCRATCH/store.db'" || exit

    cut -d ' ' -f 1 "$SCRATCH/none" >"$TRIAL/built"
    awk '$2 { print $1 }' "$SCRATCH/none" >"$TRIAL/hosts"
    lines_above "$SCRATCH/first" "$SCRATCH/none" >"$TRIAL/seeds"
    lines_above "$SCRATCH/all" "$SCRATCH/none" | sort -u - "$TRIAL/seeds" >"$TRIAL/corpus"
}

# print_lines_run_by PROGRAM FOLDER: each input has a process of its own, so that one that crashes
# or hangs loses no other's lines. vivo runs a host again only if its command is new, hence the link.
print_lines_run_by() {
    inputs=$(mktemp -d "$SCRATCH/inputs-XXXXXX")/link
    ln -s "$2" "$inputs"
    enter_peer_project counter "$1" -O0 none
    arguments=$(program_arguments "$1" | sed "s/@@/\"\$input\"/")
    cat >>vivo.conf <<END
[host "inputs"]
run = ulimit -t 10; for input in '$inputs'/*; do _vivo/$1 $arguments <"\$input"; done >/dev/null 2>&1; true
END
    isolated "$VIVO" build >"$ERR" 2>&1 || fail "vivo build in $PWD: $(tail -n 20 "$ERR")"
    print_line_counts >"$SCRATCH/all"
    awk '$2 { print $1 }' "$SCRATCH/all"
}

# count_afl_lines PROGRAM
count_afl_lines() {
    progress "counting the lines of AFL++'s inputs"
    print_lines_run_by "$1" "$CACHE/afl/seeds-$1" >"$TRIAL/seeds"
    print_lines_run_by "$1" "$SCRATCH/afl/default/queue" >"$SCRATCH/queue-lines"
    sort -u "$TRIAL/seeds" "$SCRATCH/queue-lines" >"$TRIAL/corpus"
    cut -d ' ' -f 1 "$SCRATCH/all" >"$TRIAL/built"
    : >"$TRIAL/hosts"
}

# print_shared_lines BUILT BUILT: the lines that count when two sides are compared. Of a file that
# both have built, these are the lines that both have: flags and options change them a little.
print_shared_lines() {
    awk -F : '
        { side = FILENAME == ARGV[1] ? 1 : 2; builds[$0]++; has_file[side, $1] = 1; file[$0] = $1 }
        END {
            for (line in builds)
                if (builds[line] == 2 || !((1, file[line]) in has_file && (2, file[line]) in has_file))
                    print line
        }' "$1" "$2" | sort
}
