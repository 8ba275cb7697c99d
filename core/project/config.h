/* vivo.conf, read into typed values that never change. Each knows its line, for messages of the
 * form "vivo.conf:9: ...". Constraints stay text here: core/args gives them meaning. To change the
 * file, see config_edit.h. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define CONFIG_FILE_NAME "vivo.conf"
#define VERDICTS_FILE_NAME "vivo.verdicts" /* see core/findings/record/verdict_file.h */

/* Of the points that `vivo synth` writes. */
#define CONFIG_DRIVER_PREFIX "fuzz_"

typedef struct Config Config;

/* A value as typed. `text` is NULL where the key is absent. */
typedef struct {
    const char *text;
    unsigned line;
} ConfigValue;

/* The values of a key that may be repeated, in order. */
typedef struct {
    const ConfigValue *items;
    size_t count;
} ConfigList;

/* What vivo has yet to find out by trying: see core/discovery. */
typedef enum {
    CONFIG_DISCOVER_BUILD = 1 << 0,
    CONFIG_DISCOVER_TESTS = 1 << 1,
    CONFIG_DISCOVER_HOSTS = 1 << 2,
    CONFIG_DISCOVER_MORE_HOSTS = 1 << 3, /* the search for hosts was cut short */
} ConfigDiscover;

/* What the input may make fail. A parsed file has no CONFIG_FAULTS_UNSET. */
typedef enum {
    CONFIG_FAULTS_UNSET,
    CONFIG_FAULTS_NONE,
    CONFIG_FAULTS_ALLOCATIONS,
} ConfigFaults;

typedef struct {
    ConfigValue build; /* always there */
    ConfigValue cflags;
    ConfigValue tests;
    bool tests_guessed;
    unsigned discover;      /* ConfigDiscover bits */
    const char *sanitizers; /* "none", or some of "address,undefined,leak", in that order */
    int64_t timeout_us;     /* of a shadow execution */
    uint64_t memory_bytes;
    ConfigFaults faults;
    int64_t record_time_us; /* the limit for one host */
    int64_t tests_time_us;  /* the limit for the test suite */
    uint64_t history_bytes; /* for built trees of revisions */
    bool more_points;       /* vivo is to add its own to the user's */
    ConfigList bans;        /* functions that it must not choose */
    ConfigList bypasses;    /* see core/program/check_line.h */
    ConfigList enforced;    /* lines whose checksums are not to be bypassed */
    bool enforce_checksums; /* none is */
} ConfigProject;

typedef struct {
    const char *name;
    unsigned line;
    ConfigValue run; /* always there */
    ConfigValue stimulus;
    int64_t time_us;    /* a server is recorded for this long; 0 for a host that ends by itself */
    ConfigList inputs;  /* paths, relative to the root, to carry to revisions that lack them */
    ConfigList sources; /* of a program that vivo compiles for this host */
    bool guessed;
} ConfigHost;

/* Stored with findings, so only append. */
typedef enum {
    CONFIG_UNTIL_RETURN,
    CONFIG_UNTIL_EXIT,
    CONFIG_UNTIL_TIME,
    CONFIG_UNTIL_LAST_USE,
} ConfigUntilKind;

typedef struct {
    ConfigUntilKind kind;
    int64_t time_us; /* after the return, for CONFIG_UNTIL_TIME */
} ConfigUntil;

typedef struct {
    const char *name;
    unsigned line;
    ConfigList driver; /* the plan of its own host; see core/driver_build/plan.h */
    ConfigValue fuzz;
    ConfigList require;
    ConfigUntil until;
    ConfigList seeds; /* files or folders, relative to the root or absolute */
    ConfigList dictionaries;
    int64_t timeout_us;    /* its own, or else the project's */
    ConfigFaults faults;   /* likewise */
    ConfigValue automatic; /* see core/tagging/own_points.h */
} ConfigPoint;

/* Overrides for the commits in a range. */
typedef struct {
    const char *range; /* "A..B" as typed; either end may be empty, and one name is one commit */
    unsigned line;
    ConfigValue build;
    ConfigValue tests;
    ConfigValue run; /* for every host; see config_revisions_run() */
} ConfigRevisions;

/* Errors are usage errors that begin with "vivo.conf:LINE: ". */
Config *config_load(const char *path, GError **error);
Config *config_parse(const char *text, size_t size, GError **error);

/* A Config may be shared between threads. */
Config *config_ref(Config *config);
void config_unref(Config *config);

/* A hash of the file's bytes, which tells whether it has changed. */
uint64_t config_hash(const Config *config);

/* Chains the hash of a list's values onto `hash`. The result is stored in vivo.conf. */
uint64_t config_list_hash(uint64_t hash, const ConfigList *list);

/* All of these lend, in the file's order. The `find` ones return NULL for an unknown name. */
const ConfigProject *config_project(const Config *config);

size_t config_host_count(const Config *config);
const ConfigHost *config_host(const Config *config, size_t index);
const ConfigHost *config_find_host(const Config *config, const char *name);

size_t config_point_count(const Config *config);
const ConfigPoint *config_point(const Config *config, size_t index);
const ConfigPoint *config_find_point(const Config *config, const char *name);

/* The name of the point that a user means by `name`: fuzz_NAME if only that exists and has a
 * driver, else `name` itself. */
const char *config_resolve_point(const Config *config, const char *name);

size_t config_revisions_count(const Config *config);
const ConfigRevisions *config_revisions(const Config *config, size_t index);

/* The range's `run.HOST`, or else its `run`, or else NULL. */
const char *config_revisions_run(const ConfigRevisions *revisions, const char *host);

/* The value of `discover` for these bits, as a new string; NULL if there are none. */
char *config_format_discover(unsigned discover);

/* Reads "return", "last-use", "exit" or a duration. The error names no place. */
bool config_parse_until(const char *text, ConfigUntil *until, GError **error);

/* The reverse, as a new string. */
char *config_format_until(ConfigUntil until);

/* Reads "allocations" or "none", and the reverse. The error names no place. */
bool config_parse_faults(const char *text, ConfigFaults *faults, GError **error);
const char *config_format_faults(ConfigFaults faults);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_unref)
