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

# bash ends a word at a colon, also in Doc::Parse, and replaces only what follows the last one.
_vivo_offer_functions() {
    _vivo_offer < <(_vivo_list functions name)
    if [[ $current == *:* && $COMP_WORDBREAKS == *:* ]]; then
        COMPREPLY=("${COMPREPLY[@]#"${current%:*}:"}")
    fi
}

_vivo() {
    local current=${COMP_WORDS[COMP_CWORD]} vivo=("${COMP_WORDS[0]}") first=1 last=$COMP_CWORD choices
    COMPREPLY=()
    while ((last > 1)) && [[ $current == :* || ${COMP_WORDS[last - 1]} == *: ]]; do
        last=$((last - 1))
        current=${COMP_WORDS[last]}$current
    done
    while [[ ${COMP_WORDS[first]:-} == -C ]]; do
        ((first + 1 < COMP_CWORD)) || return 0
        vivo+=(-C "${COMP_WORDS[first + 1]}")
        first=$((first + 2))
    done
    mapfile -t choices < <("${vivo[@]}" completions -- "${COMP_WORDS[@]:first:last-first}" 2>/dev/null)
    if ((first == last)); then
        _vivo_offer < <(printf '%s\n' "${choices[@]}")
    elif [[ $current == -* ]]; then
        _vivo_offer < <(printf '%s\n' "${choices[@]:1}" --help)
    else
        case ${choices[0]:-} in
        COMMAND) _vivo_offer < <("${vivo[@]}" completions) ;;
        FUNC) _vivo_offer_functions ;;
        ID) _vivo_offer < <(_vivo_list findings id) ;;
        REV) _vivo_offer < <(git for-each-ref --format='%(refname:short)' 2>/dev/null) ;;
        *'|'*) _vivo_offer <<<"${choices[0]//|/$'\n'}" ;;
        esac
    fi
}

complete -o default -F _vivo vivo
