#!/bin/sh
# Dependencies point one way. This reads the sources, and runs nothing of vivo.
. "$(dirname "$0")/../support/e2e.sh"

# A line "FOLDER FOLDER" for each that includes from another. A subfolder counts as its parent,
# but for core/args/lang: only the top of core/args is linked into hosts.
includes() {
    (cd "$SOURCE" && grep -r --include='*.[ch]' '^#include "[^"]*/' core plugins views tui) |
        awk -F ':#include "' '
            function folder(path, parts) {
                split(path, parts, "/")
                if (path ~ /^core\/args\/lang\//) return "core/args/lang"
                return parts[1] == "tui" ? "tui" : parts[1] "/" parts[2]
            }
            folder($1) != folder($2) { print folder($1), folder($2) }' | sort -u
}

folders_form_no_cycle() {
    includes >edges
    assert grep -qx 'views/screens views/frame' edges
    expect 0 tsort edges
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

check folders_form_no_cycle
check layers_point_one_way
check only_tui_touches_the_terminal
check one_module_starts_processes
