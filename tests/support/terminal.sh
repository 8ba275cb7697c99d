# shellcheck shell=sh
# shellcheck disable=SC2154 # e2e.sh counts the cases
# A real terminal for a case: a tmux server of its own. It needs e2e.sh.

unset NO_COLOR VIVO_THEME COLORFGBG TMUX

terminal() {
    tmux -u -S "$SCRATCH/tmux-$case_count" "$@"
}

# The screen is also kept in $OUT, which a failure prints.
shows() {
    terminal capture-pane -p >"$OUT" && grep -qF -- "$1" "$OUT"
}

see() {
    wait_until shows "$1"
}

press() {
    terminal send-keys -- "$@"
}

write() {
    terminal send-keys -l -- "$1"
}

terminal_is() {
    [ "$(terminal display-message -p "$1")" = "$2" ]
}

# open_terminal COMMAND: runs it in an interactive shell, 80 columns by 24 rows.
open_terminal() {
    printf 'set -g status off\nset -g default-terminal screen-256color\nset -s escape-time 0\n' \
        >"$SCRATCH/tmux.conf"
    terminal -f "$SCRATCH/tmux.conf" new-session -d -x 80 -y 24 'ulimit -c 0; PS1="ready> " sh -i'
    trap 'terminal kill-server 2>/dev/null || :; vivo stop >/dev/null 2>&1 || :; end_background' EXIT
    see 'ready>'
    write "stty -g >'$SCRATCH/modes'; $1"
    press Enter
}
