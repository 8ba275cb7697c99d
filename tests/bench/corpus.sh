#!/bin/sh
# A large corpus: how soon a campaign fuzzes, how many seeds it goes on mutating, and what scoring
# them costs. The seeds are generated JSON documents for cJSON.
#
#   SEEDS          how many (100000)
#   CULL_SECONDS   the length of the first campaign (30)
. "$(dirname "$0")/../support/peers.sh"
# shellcheck source=../support/watching.sh
. "$SOURCE/tests/support/watching.sh"

SEEDS=${SEEDS:-100000} CULL_SECONDS=${CULL_SECONDS:-30}

write_seeds() {
    mkdir "$PWD.many" || exit
    awk -v count="$SEEDS" -v folder="$PWD.many" '
        function value(depth,    kind, text, n) {
            kind = int(rand() * (depth < 4 ? 7 : 3))
            if (kind == 0) return rand() * 1000
            if (kind == 1) return "\"s" int(rand() * 1000) (rand() < 0.3 ? "\\n\\u00e9" : "") "\""
            if (kind == 2) return rand() < 0.5 ? "true" : "null"
            for (n = int(rand() * 5); n > 0; n--)
                text = text (kind < 5 ? "\"k" n "\": " : "") value(depth + 1) (n > 1 ? "," : "")
            return kind < 5 ? "{" text "}" : "[" text "]"
        }
        BEGIN { for (i = 0; i < count; i++) { file = folder "/" i; print "[" i "," value(0) "]" >file; close(file) } }'
    echo "seeds = $PWD.many" >>vivo.conf
}

count_seeds() {
    sqlite3 .vivo/store.db "SELECT count(*) || ' seeds, ' || sum(id NOT IN culled_seeds) || ' not culled' FROM seeds"
}

# time_start TITLE: until `vivo status` shows that it fuzzes.
time_start() {
    printf '%s: seconds until it fuzzes: ' "$1"
    seconds start_campaign --jobs 1
    interrupt
}

# fuzz_for SECONDS
fuzz_for() {
    vivo fuzz --jobs 1 --time "$1" --json 2>"$ERR" |
        jq -r '"\(.execs) executions in \(.seconds | round) s, \(.scheduling_seconds * 1000 | round) ms on scheduling"'
}

prepare_subject cjson
echo "without the corpus: $(fuzz_for 5)"
forget_campaigns
write_seeds
time_start 'taking the files in'
echo "culling: $(fuzz_for "$CULL_SECONDS"); $(count_seeds)"
time_start resuming
echo "resumed: $(fuzz_for 5); $(count_seeds)"
echo "vivo seeds: $(seconds vivo seeds "$POINT") s; vivo status: $(seconds vivo status) s"
