/* Reads the JSON configuration of AFLLive, the first in-vivo fuzzer, into plain values. */
#pragma once

#include "core/base/task.h"
#include "core/project/config.h"

#define AFLLIVE_MAX_SIZE ((size_t)1 << 20)
#define AFLLIVE_MAX_TARGETS 2000
#define AFLLIVE_MAX_LIST 256 /* constraints, or skipped arguments, of one target */

typedef enum {
    AFLLIVE_IS_FILE, /* no comparison */
    AFLLIVE_ARGUMENT,
    AFLLIVE_INTEGER,
    AFLLIVE_REAL,
    AFLLIVE_RECORDED,
} AflLiveKind;

/* Arguments are numbered among those that are not skipped. */
typedef struct {
    unsigned number; /* its place in the file's list, from 1 */
    int64_t left;
    const char *relation; /* "==", "<=" or ">=" */
    AflLiveKind kind;     /* of the right side */
    int64_t right;        /* an argument or an integer */
    double real;
    bool is_signed;
    bool deref;
} AflLiveConstraint;

typedef struct {
    char *name;          /* "function" or "module:function" */
    char *place;         /* with which a warning about it begins */
    GArray *skip;        /* of int64_t: positions among LLVM's arguments */
    GArray *constraints; /* of AflLiveConstraint */
} AflLiveTarget;

typedef struct {
    GPtrArray *targets; /* of AflLiveTarget */
    ConfigUntil until;
} AflLive;

/* What cannot be read, is past a limit or has no list of targets is a usage error. A target or a
 * constraint that makes no sense is left out, with a warning to the task. */
AflLive *afllive_load(const char *path, Task *task, GError **error);
AflLive *afllive_parse(const char *path, const char *text, size_t size, Task *task, GError **error);
void afllive_free(AflLive *file);

/* A target's name without its module. */
const char *afllive_function(const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(AflLive, afllive_free)
