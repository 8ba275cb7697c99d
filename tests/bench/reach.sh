#!/bin/sh
# What it costs to compute all weights, and the reachable code of all functions.
# shellcheck source=../support/bench.sh
. "$(dirname "$0")/../support/bench.sh"

bench_reach
