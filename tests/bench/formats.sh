#!/bin/sh
# From a host that decodes a PNG, a JPEG and a BMP: how far 30 s take stbi_load_from_memory, and
# which other decoders they reach.
. "$(dirname "$0")/../support/bench.sh"

enter_folder stb-image
use_sample stb-image
vivo build >/dev/null 2>&1
for _ in $(seq "${TRIALS:-3}"); do
    rm -f .vivo/store.db*
    vivo fuzz --time "${TRIAL_SECONDS:-30}" --json 2>/dev/null >"$OUT"
    vivo coverage --lcov "$SCRATCH/info" >/dev/null 2>&1
    host=$(json '.points[0].blocks_host') covered=$(json '.points[0].blocks_covered')
    echo "$covered blocks, $(ratio "$covered" "$host")x the host's $host; other decoders:" \
        "$(sed -nE 's/^FNDA:[1-9][0-9]*,stbi__(gif|psd|pic|pnm|hdr|tga)_load$/\1/p' "$SCRATCH/info" | sort | xargs)"
done
