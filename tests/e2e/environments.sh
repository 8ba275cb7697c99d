#!/bin/sh
# Places that are not the user's alone, and tools that change under a build.
. "$(dirname "$0")/../support/e2e.sh"

# The host changes a file that the build has made.
write_project() {
    cat >host.c <<'END'
#include <stdio.h>
int first(const char *text) { return *text; }
int main(void)
{
    FILE *file = fopen("made/file", "a");
    return !file || fputc(first("more"), file) < 0 || fclose(file) != 0;
}
END
    # shellcheck disable=SC2016 # for the build's shell
    vivo init --build '$CC host.c -o host && mkdir -p made && touch made/file' --host ./host
}

as_nobody() {
    setpriv --reuid=nobody --regid=nogroup --groups=users env HOME="$public" TMPDIR="$public" "$@"
}

an_ordinary_user_gets_an_overlay_in_a_folder_of_a_group() {
    [ "$(id -u)" = 0 ] || skip 'only root can make a user with two groups'
    # Another user cannot get into the test's own folders.
    public=$(mktemp -d /tmp/vivo-test-XXXXXX)
    trap 'rm -rf "$public"' EXIT
    cd "$public"
    cp -R "$BUILD/bin" "$BUILD/lib" .
    mkdir project
    (cd project && write_project)
    chown -R nobody:users .
    chmod g+s . project
    expect 0 as_nobody bin/vivo -C project build
    assert_out '1 host calls'
    assert_equal "$(stat -c '%G %s' project/.vivo/work/main/tree/made/file)" 'nogroup 0'
}

says_how_to_trust_the_repository_of_another_user() {
    [ "$(id -u)" = 0 ] || skip 'only root can give files away'
    export HOME="$PWD" GIT_CONFIG_GLOBAL="$PWD/.gitconfig"
    cp "$SCRATCH/gitconfig" .gitconfig
    mkdir project && cd project
    write_project
    printf '[point "first"]\nfuzz = text\n' >>vivo.conf
    cp /bin/true prebuilt
    git init -q && git add . && git commit -qm one
    chown -R nobody .
    expect 0 vivo build
    assert_err 'binaries are left out of the workspace even if git tracks them'
    expect 3 vivo fuzz --execs 1 --changed-since HEAD
    assert_err "belongs to another user; if you trust it, run \`git config --global --add safe.directory '$PWD'\`"
    git config --global --add safe.directory "$PWD"
    expect 0 vivo fuzz --execs 1 --changed-since HEAD
    assert test -f .vivo/work/main/tree/prebuilt
}

check an_ordinary_user_gets_an_overlay_in_a_folder_of_a_group
check says_how_to_trust_the_repository_of_another_user
