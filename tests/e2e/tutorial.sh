#!/bin/sh
# Runs docs/tutorial.md: its `sh` blocks as they are, and each `$ command` of its `console` blocks,
# which must print the lines that the page shows, in that order.
. "$(dirname "$0")/../support/e2e.sh"

# The page as a script. `$?` is kept for the page's next command.
tutorial_script() {
    awk '
        function finish() {
            if (open) print "SHOWN"
            open = 0
        }
        /^```/ { finish(); block = block ? "" : $0; next }
        block == "```sh" { print }
        block == "```console" && /^\$ / {
            finish()
            sub(/^\$ /, "")
            gsub(/\$\?/, "$STATUS")
            print "{ " $0 "; } >\"$OUT\" 2>&1 && STATUS=0 || STATUS=$?"
            print "assert_printed <<\\SHOWN"
            open = 1
            next
        }
        block == "```console" { print }
    ' "$SOURCE/docs/tutorial.md"
}

# Spacing and commits' hashes do not count.
generalise() {
    sed -E 's/ +/ /g; s/^ //; s/ $//; s/^[0-9a-f]{10} /HASH /' "$@"
}

assert_printed() {
    generalise "$OUT" >"$SCRATCH/printed"
    generalise | sed '/^…$/d; s/[][\\.*^$]/\\&/g; s/…/.*/g' >"$SCRATCH/patterns"
    from=1
    while read -r pattern; do
        found=$(tail -n "+$from" "$SCRATCH/printed" | grep -nxm 1 -- "$pattern") ||
            fail "the tutorial shows a line that was not printed: $pattern"
        from=$((from + ${found%%:*}))
        checked=$((checked + 1))
    done <"$SCRATCH/patterns"
}

does_what_the_page_says() {
    checked=0
    tutorial_script >"$SCRATCH/tutorial"
    # shellcheck source=/dev/null
    . "$SCRATCH/tutorial"
    assert test "$checked" -gt 20
}

if head -n 1 /usr/include/stb/stb_image.h | grep -qv ' v2\.27 '; then
    echo 'ok 1 # SKIP the tutorial is about a bug in stb_image 2.27, and another is installed'
else
    check does_what_the_page_says
fi
