#!/bin/sh
# Dependencies point one way. This reads the sources, and runs nothing of vivo.
. "$(dirname "$0")/../support/e2e.sh"

# A line "FILE HEADER" for each include of one of vivo's headers.
included_headers() {
    (cd "$SOURCE" && grep -r --include='*.[ch]' '^#include "[^"]*/' core plugins views tui) |
        sed 's/:#include "\([^"]*\)".*/ \1/'
}

# The same with the folders of both, for those that differ.
includes_between_subfolders() {
    included_headers | sed 's,/[^/ ]* , ,; s,/[^/ ]*$,,' | awk '$1 != $2' | sort -u
}

# The same with each subfolder counted as its parent, but for core/args/lang: only the top of
# core/args is linked into hosts.
includes() {
    includes_between_subfolders | awk '
        function parent(path, parts) {
            split(path, parts, "/")
            if (path == "core/args/lang") return path
            return parts[1] == "tui" ? "tui" : parts[1] "/" parts[2]
        }
        parent($1) != parent($2) { print parent($1), parent($2) }' | sort -u
}

folders_form_no_cycle() {
    includes >edges
    assert grep -qx 'views/screens views/frame' edges
    expect 0 tsort edges
}

# The sandbox is a part of the runtime, which enters it, and whose executions it ends.
subfolders_form_no_cycle() {
    includes_between_subfolders | grep -vx 'plugins/runtime plugins/runtime/sandbox' >edges
    assert grep -qx 'core/findings/triage core/findings/replay' edges
    expect 0 tsort edges
}

# Such a header says "Private to FOLDER" in its opening comment.
private_headers_are_included_only_in_their_folder() {
    (cd "$SOURCE" && grep -rlw --include='*.h' Private core plugins views tui) | while read -r header; do
        sed '/\*\//q' "$SOURCE/$header" | tr -s '\n*' ' ' |
            sed -n "s,.*Private to \([a-z_/]*\).*,$header \1/\n,p"
    done >private
    assert grep -qx 'core/args/solve.h core/args/' private
    included_headers >included
    assert_equal "$(awk 'NR == FNR { home[$1] = $2; next } $2 in home && index($1, home[$2]) != 1' \
        private included)" ''
}

layers_point_one_way() {
    includes >edges
    refute grep -E '^core/.* (views|tui)|^views/.* tui' edges
    grep -vE ' (plugins/wire|core/args)$|^plugins/driver_ir plugins/cc$' edges >unshared
    refute grep plugins/ unshared
    refute grep '^core/args ' edges
}

# calls NAMES FOLDER...: the files whose code, as opposed to their strings, calls one of these.
calls() {
    names=$1
    shift
    (cd "$SOURCE" && grep -rlE --include='*.[ch]' "^[^\"*]*(^|[^._>[:alnum:]\"])($names)\\(" "$@" | sort)
}

only_tui_touches_the_terminal() {
    refute grep -rE '#include <.*curses' "$SOURCE/core" "$SOURCE/views"
    assert test -n "$(calls 'printf|puts' tui)"
    assert_equal "$(calls 'printf|puts|putchar|perror|g_print|g_printerr|g_warning|_?exit' core views)" ''
    refute grep -rE '[( ]std(out|err)[,)]' --include='*.c' "$SOURCE/core" "$SOURCE/views"
}

one_module_starts_processes() {
    assert_equal "$(calls 'v?fork|system|popen|posix_spawnp?|exec[lv]p?e?|g_spawn_[a-z_]*' core views tui)" \
        core/base/spawn.c
}

# A function that only tests use is named twice in the product: where it is declared and defined.
# Plugins are left out, since other programs call into them. runner_fork_reason is how tests tell
# an execution that was rewound from one that was not, as both give the same result.
no_function_is_for_tests_alone() {
    (cd "$SOURCE" && find core views tui -name '*.c' -exec cat {} +) |
        sed -nE '/^(static|typedef)/d; s/^[A-Za-z][^(=]*[ *]([a-z_0-9]+)\(.*/\1/p' >defined
    assert grep -qx process_start defined
    (cd "$SOURCE" && find core views tui plugins -name '*.[ch]' -exec cat {} +) |
        grep -vE '^ *(/\*|\* )' | tr -cs 'A-Za-z0-9_' '\n' | grep -Fxf defined | sort | uniq -c >mentions
    assert_equal "$(awk '$1 <= 2 && $2 != "main" && $2 != "runner_fork_reason" { print $2 }' mentions)" ''
}

check folders_form_no_cycle
check subfolders_form_no_cycle
check private_headers_are_included_only_in_their_folder
check layers_point_one_way
check only_tui_touches_the_terminal
check one_module_starts_processes
check no_function_is_for_tests_alone
