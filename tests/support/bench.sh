# shellcheck shell=sh
# The library of tests/bench/*.sh, which begin with:
#
#   . "$(dirname "$0")/../support/bench.sh"
#
# It has all of e2e.sh, and real libraries to measure on. Their sources come from Debian's archive
# into BENCH_SOURCES, without root and with no change under /etc. Builds that are worth keeping go
# into BENCH_CACHE. Both are ~/.cache/vivo-bench unless they are set.

# shellcheck source=e2e.sh
. "$(dirname "$0")/../support/e2e.sh"

BENCH_CACHE=${BENCH_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/vivo-bench}
BENCH_SOURCES=${BENCH_SOURCES:-$BENCH_CACHE}
SUBJECTS=${SUBJECTS:-cjson stb_image libexif bzip2 libyaml mxml libgsm}
OUT=$SCRATCH/out
ERR=$SCRATCH/err

apt_sources() {
    apt-get -qq -o "Dir::Etc::sourcelist=$BENCH_SOURCES/apt/sources.list" \
        -o "Dir::Etc::sourceparts=$BENCH_SOURCES/apt/parts" -o "Dir::State::lists=$BENCH_SOURCES/apt/lists" \
        -o "Dir::Cache=$BENCH_SOURCES/apt/cache" -o "APT::Sandbox::User=$(id -un)" "$@"
}

# The machine's own package sources, as sources of source packages.
list_source_packages() {
    mkdir -p "$BENCH_SOURCES/apt/parts" "$BENCH_SOURCES/apt/lists/partial" "$BENCH_SOURCES/apt/cache"
    cat /etc/apt/sources.list /etc/apt/sources.list.d/debian*.list 2>/dev/null |
        sed -n 's/^deb /deb-src /p' >"$BENCH_SOURCES/apt/sources.list"
    cat /etc/apt/sources.list.d/debian*.sources 2>/dev/null |
        sed 's/^Types:.*/Types: deb-src/' >"$BENCH_SOURCES/apt/parts/debian.sources"
    apt_sources update
}

# debian_source PACKAGE: prints the folder that holds its source. Copy it before building.
debian_source() {
    if [ ! -d "$BENCH_SOURCES/$1" ]; then
        mkdir -p "$SCRATCH/source-$1"
        list_source_packages >&2 && (cd "$SCRATCH/source-$1" && apt_sources source "$1" >/dev/null) &&
            mv "$SCRATCH/source-$1"/*/ "$BENCH_SOURCES/$1" || return
    fi
    echo "$BENCH_SOURCES/$1"
}

# unpatched_source PACKAGE: prints the folder that holds the source of Debian 12's package, with
# none of its patches. What Debian adds is beside it, in PACKAGE.debian.
unpatched_source() {
    if [ ! -d "$BENCH_SOURCES/$1.orig" ]; then
        mkdir -p "$SCRATCH/unpatched-$1"
        list_source_packages >&2 && (
            cd "$SCRATCH/unpatched-$1" &&
                apt_sources source --download-only "$1/bookworm" >&2 &&
                dpkg-source -q --skip-patches -x ./*.dsc tree >&2 &&
                rm -rf "$BENCH_SOURCES/$1.debian" &&
                mv tree/debian "$BENCH_SOURCES/$1.debian" &&
                mv tree "$BENCH_SOURCES/$1.orig"
        ) || return
    fi
    echo "$BENCH_SOURCES/$1.orig"
}

# subject_commands NAME: sets SUBJECT_BUILD, and SUBJECT_HOST or SUBJECT_TESTS.
subject_commands() {
    SUBJECT_HOST='' SUBJECT_TESTS=''
    case $1 in
    cjson)
        SUBJECT_BUILD='cmake -S . -B _build -DENABLE_CUSTOM_COMPILER_FLAGS=OFF -DCMAKE_C_FLAGS=-O2 && cmake --build _build'
        SUBJECT_TESTS='ctest --test-dir _build'
        ;;
    stb_image) SUBJECT_BUILD=make SUBJECT_HOST=./decode ;;
    libexif)
        command -v autopoint >/dev/null || fail 'libexif needs the packages autopoint and gettext'
        SUBJECT_BUILD='(test -f configure || autoreconf -fi) && ./configure --disable-nls --disable-docs --disable-shared && make'
        SUBJECT_TESTS='make check'
        ;;
    bzip2) SUBJECT_BUILD='make bzip2' SUBJECT_HOST='./bzip2 -dc sample1.bz2' ;;
    libyaml)
        SUBJECT_BUILD='(test -f configure || autoreconf -fi) && ./configure --disable-shared && make'
        SUBJECT_HOST='tests/run-loader examples/anchors.yaml examples/mapping.yaml examples/tags.yaml'
        ;;
    mxml) SUBJECT_BUILD='./configure --disable-shared && make libmxml.a testmxml' SUBJECT_HOST='./testmxml test.xml' ;;
    libgsm)
        SUBJECT_BUILD='mkdir -p bin lib && make'
        SUBJECT_HOST='head -c 3200 README | bin/toast -l | bin/untoast -l'
        ;;
    *) fail "no subject \"$1\"" ;;
    esac
}

# use_subject NAME: copies it into the current folder, with a vivo.conf that has no points.
use_subject() {
    subject_commands "$1"
    if [ "$1" = stb_image ]; then
        use_sample stb-image
        rm vivo.conf
    else
        subject_source=$(debian_source "$1") || fail "cannot get the source of $1"
        copy_project "$subject_source"
    fi
    vivo init --build "$SUBJECT_BUILD" --tests "$SUBJECT_TESTS" --host "$SUBJECT_HOST" >/dev/null
}

# enter_folder NAME: makes a scratch folder, and changes to it.
enter_folder() {
    mkdir -p "$SCRATCH/$1" && cd "$SCRATCH/$1" || exit
}

# seconds COMMAND...: prints its wall-clock time. Its output is in $OUT and $ERR.
seconds() {
    seconds_start=$(date +%s.%N)
    "$@" >"$OUT" 2>"$ERR" || fail "$* ended with status $?: $(tail -n 20 "$ERR")"
    awk -v start="$seconds_start" -v end="$(date +%s.%N)" 'BEGIN { printf "%.2f\n", end - start }'
}

# ratio A B
ratio() {
    awk -v a="$1" -v b="$2" 'BEGIN { printf "%.2f\n", b ? a / b : 0 }'
}

# median NUMBER...
median() {
    printf '%s\n' "$@" | sort -g | sed -n "$((($# + 1) / 2))p"
}

# spread FILE: "MEDIAN (LEAST-MOST)" of the numbers in it.
spread() {
    sort -g "$1" | awk '{ v[NR] = $1 } END { printf "%s (%s-%s)\n", v[int((NR + 1) / 2)], v[1], v[NR] }'
}

# least FILE: the least of the numbers in it, one a line.
least() {
    sort -g "$1" | head -n 1
}

# geometric_mean FILE: of the numbers that begin its lines.
geometric_mean() {
    awk '{ sum += log($1) } END { printf "%.2f\n", exp(sum / NR) }' "$1"
}
