# shellcheck shell=bash
# Completion for vivo. Names from a project are only ever read as lines, never expanded.

_vivo_offer() {
    local word
    while IFS= read -r word; do
        [[ $word == "$current"* ]] && printf -v word %q "$word" && COMPREPLY+=("$word")
    done
    return 0
}

# _vivo_list COMMAND KEY: that key of each object in the command's JSON.
_vivo_list() {
    "${vivo[@]}" "$1" --json 2>/dev/null | sed -n "s/^    \"$2\": \"\(.*\)\",\{0,1\}\$/\1/p"
}

_vivo() {
    local current=${COMP_WORDS[COMP_CWORD]} vivo=("${COMP_WORDS[0]}") first=1 choices
    COMPREPLY=()
    while [[ ${COMP_WORDS[first]:-} == -C ]]; do
        ((first + 1 < COMP_CWORD)) || return 0
        vivo+=(-C "${COMP_WORDS[first + 1]}")
        first=$((first + 2))
    done
    mapfile -t choices < <("${vivo[@]}" completions -- "${COMP_WORDS[@]:first:COMP_CWORD-first}" 2>/dev/null)
    if ((first == COMP_CWORD)); then
        _vivo_offer < <(printf '%s\n' "${choices[@]}")
    elif [[ $current == -* ]]; then
        _vivo_offer < <(printf '%s\n' "${choices[@]:1}" --help)
    else
        case ${choices[0]:-} in
        COMMAND) _vivo_offer < <("${vivo[@]}" completions) ;;
        FUNC) _vivo_offer < <(_vivo_list functions name) ;;
        ID) _vivo_offer < <(_vivo_list findings id) ;;
        REV) _vivo_offer < <(git for-each-ref --format='%(refname:short)' 2>/dev/null) ;;
        *'|'*) _vivo_offer <<<"${choices[0]//|/$'\n'}" ;;
        esac
    fi
}

complete -o default -F _vivo vivo
