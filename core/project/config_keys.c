#include "core/project/config_keys.h"

#include "core/project/config.h"

#define PROJECT(field) .offset = offsetof(ConfigProject, field)
#define HOST(field) .offset = offsetof(ConfigHost, field)
#define POINT(field) .offset = offsetof(ConfigPoint, field)
#define REVISIONS(field) .offset = offsetof(ConfigRevisions, field)

static const ConfigKey project_keys[] = {
    {"build", KEY_TEXT, PROJECT(build), "./configure && make",
     "The shell command that builds the library and its hosts.", .required = true},
    {"tests", KEY_TEXT, PROJECT(tests), "make check",
     .help = "The shell command that runs the test suite, whose processes become hosts."},
    {"tests_guessed", KEY_FLAG, PROJECT(tests_guessed), "yes",
     .help = "The test suite runs confined and briefly, and its failure is no error."},
    {"cflags", KEY_TEXT, PROJECT(cflags), "-O1 -w",
     .help = "Compiler options that go before the build's own, which can override them."},
    {"discover", KEY_DISCOVER, PROJECT(discover), "build, tests, hosts",
     .help = "What the next build finds out by trying. It then removes this line."},
    {"sanitizers", KEY_SANITIZERS, PROJECT(sanitizers), "address, undefined",
     "Any of address, undefined and leak; or none.", .fallback = "address"},
    {"timeout", KEY_DURATION, PROJECT(timeout_us), "250ms",
     "A shadow execution that takes longer is a hang.", .fallback = "1s"},
    {"memory", KEY_SIZE, PROJECT(memory_bytes), "512M",
     "The memory that a shadow execution may allocate.", .fallback = "1G"},
    {"faults", KEY_FAULTS, PROJECT(faults), "allocations",
     "With allocations, an input also chooses which allocation of the library fails.",
     .fallback = "none"},
    {"record_time", KEY_DURATION, PROJECT(record_time_us), "5m",
     "The longest that one host may run while it is recorded.", .fallback = "60s"},
    {"tests_time", KEY_DURATION, PROJECT(tests_time_us), "1h",
     "The longest that the test suite may run.", .fallback = "30m"},
    {"history_cache", KEY_SIZE, PROJECT(history_bytes), "500M",
     "The disk space for built trees of revisions, which replay and bisect use again.",
     .fallback = "2G"},
    {"more_points", KEY_FLAG, PROJECT(more_points), "yes",
     .help = "vivo tries points of its own also when all those in the file are yours."},
    {"ban", KEY_LIST, PROJECT(bans), "png_set_text",
     .help = "A function that vivo must not choose as a point."},
    {"bypass", KEY_LIST, PROJECT(bypasses), "src/png.c:212 false",
     .help = "A check that is forced while fuzzing, and the side that it takes."},
    {"enforce", KEY_LIST, PROJECT(enforced), "src/png.c:280",
     .help = "A checksum that vivo must not bypass by itself."},
    {"enforce_checksums", KEY_FLAG, PROJECT(enforce_checksums), "yes",
     .help = "vivo bypasses no checksum by itself."},
    {0},
};

static const ConfigKey host_keys[] = {
    {"run", KEY_TEXT, HOST(run), "./tool samples/a.png", "The shell command that starts the host.",
     .required = true},
    {"stimulus", KEY_TEXT, HOST(stimulus), "./client --retry hello",
     .help = "A shell command that drives the host while it runs, such as a server's client."},
    {"time", KEY_DURATION, HOST(time_us), "5s",
     .help = "For a host that never exits: how long to record it."},
    {"input", KEY_LIST, HOST(inputs), "samples/a.png",
     .help = "A file or folder that is carried to revisions that lack it."},
    {"source", KEY_LIST, HOST(sources), "fuzz/png_fuzzer.c",
     .help = "A source that vivo compiles and links with the library, as .vivo-hosts/NAME."},
    {"guessed", KEY_FLAG, HOST(guessed), "yes",
     .help = "The host runs confined, and its failure is no error."},
    {0},
};

static const ConfigKey point_keys[] = {
    {"fuzz", KEY_TEXT, POINT(fuzz), "buf, len",
     .help = "The parameters and fields to mutate; all else keeps the host's value. Or @input: the "
             "files and the standard input that the host reads while the function runs."},
    {"require", KEY_LIST, POINT(require), "count(buf) == len && len <= 4096",
     .help = "Constraints that every shadow execution keeps."},
    {"driver", KEY_LIST, POINT(driver), "parse(bytes(buf), length(len, buf))",
     .help = "A step of the driver that stands in for a host. `vivo synth` writes these."},
    {"until", KEY_UNTIL, POINT(until), "5ms",
     "Where a shadow execution ends: return; last-use, when the host is done with the call's "
     "results; exit; or a time after the return.",
     .fallback = "return"},
    {"seeds", KEY_LIST, POINT(seeds), "corpus/png", .help = "A seed file, or a folder of them."},
    {"dictionary", KEY_LIST, POINT(dictionaries), "png.dict",
     .help = "A dictionary in the format of AFL++."},
    {"timeout", KEY_DURATION, POINT(timeout_us), "5s",
     .help = "Replaces the project's timeout for this point."},
    {"faults", KEY_FAULTS, POINT(faults), "allocations",
     .help = "Replaces the project's faults for this point: allocations or none."},
    {"automatic", KEY_TEXT, POINT(automatic), "5f3a9c01",
     .help = "vivo has chosen the point, and may retire it. Any edit makes the point yours."},
    {0},
};

static const ConfigKey revisions_keys[] = {
    {"build", KEY_TEXT, REVISIONS(build), "make -f Makefile.unix",
     .help = "Replaces the project's build command."},
    {"tests", KEY_TEXT, REVISIONS(tests), "make test",
     .help = "Replaces the project's test command."},
    {"run", KEY_TEXT, REVISIONS(run), "./oldtool samples/a.png",
     "Replaces the command of every host; run.NAME replaces that of one.", .per_host = true},
    {0},
};

const ConfigSection config_sections[SECTION_COUNT] = {
    [SECTION_PROJECT] = {"project", NULL, "How to build, and the limits.", project_keys},
    [SECTION_HOST] = {"host", "NAME", "A run of a program that uses the library.", host_keys},
    [SECTION_POINT] = {"point", "FUNCTION",
                       "A function to fuzz. A static one whose name is not unique is file.c:name.",
                       point_keys},
    [SECTION_REVISIONS] = {"revisions", "A..B",
                           "Other commands for the commits after A up to B, for replay and bisect.",
                           revisions_keys},
};
