# shellcheck shell=sh
# For tests of replay and bisect, after e2e.sh.

# commit_of SUBJECT: prints the hash of the commit, on any branch, whose subject begins so.
commit_of() {
    git rev-parse --verify ":/^$1"
}

# find_crash: fuzzes the current project up to its first finding, and sets $ID.
find_crash() {
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 2000000 --stop-on-finding
    expect 0 vivo findings --json
    ID=$(json '.[0].id')
    echo "$ID" >"$SHARED/id"
}

# assert_culprit SUBJECT: of the last `vivo bisect --json`.
assert_culprit() {
    assert_equal "$(json '"\(.result) \(.commit) \(.candidates)"')" \
        "commit $(commit_of "$1") [\"$(commit_of "$1")\"]"
}

# Prints a digest of all that vivo must leave alone: the checkout and the repository, with times.
fingerprint() {
    find . -name .vivo -prune -o -printf '%p %y %m %s %T@\n' | sort | cksum
}
