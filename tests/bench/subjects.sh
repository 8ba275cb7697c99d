#!/bin/sh
# What `vivo fuzz` makes of real libraries, given only a build and a host or test command.
# shellcheck source=../support/bench.sh
. "$(dirname "$0")/../support/bench.sh"

EXECS=${EXECS:-200000}

echo '| library | point | executions/s | host blocks | covered | findings |'
echo '|---|---|--:|--:|--:|---|'
for subject in $SUBJECTS; do
    enter_folder "$subject"
    use_subject "$subject"
    run vivo fuzz --execs "$EXECS" --jobs 1 --seed 1 2>/dev/null
    [ "$STATUS" -le 1 ] || fail "$subject: $(tail -n 20 "$ERR")"
    vivo findings --json >findings.json
    vivo status --json | jq -r --arg subject "$subject" --slurpfile findings findings.json '
        .points[] | .name as $name | [$subject, "`\(.name)`", (.execs / ([.seconds, 0.001] | max) | round),
            .blocks_host, .blocks_covered, ($findings[0] | map(select(.point == $name) | "\(.kind) in `\(.function)`") | join(", "))] |
        "| \(join(" | ")) |"'
done
