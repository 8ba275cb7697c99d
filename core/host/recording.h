/* The calls that hosts make to one point: the places to freeze at, and the seeds. */
#pragma once

#include "core/host/point.h"
#include "plugins/wire/request.h"

/* What a shadow execution needs to know to go on after a call. */
typedef struct {
    CallUse use;
    StreamEntry entry;
    HostRole role;
} AfterCall;

/* One call of one host, or for an input point one file that it reads. With a point it makes a
 * context. */
typedef struct {
    char *key;      /* names the call across builds, edits to the point and revisions */
    char *host;     /* see survey_find_host */
    char *stack;    /* how the host got here, innermost first, a line each: "name file:line" */
    GBytes *values; /* the ArgValues that the host passed */
    bool threaded;  /* other threads were alive */
    bool inlined;   /* the point shares its stack frame with its caller */
    char *input;    /* of an input point, the path as in InputReader; else NULL */
    AfterCall after;

    /* How the runtime knows the call, within one build. */
    uint64_t stack_hash;
    uint64_t values_hash;
    uint32_t ordinal; /* earlier calls with these functions on the stack */
    uint32_t repeat;  /* those of them with these values */
    int unsteady;     /* atomic: the values have been seen to differ from run to run */
} HostCall;

static inline const ArgValues *host_call_values(const HostCall *call)
{
    return g_bytes_get_data(call->values, NULL);
}

typedef struct {
    GPtrArray *calls; /* of HostCall: a bounded choice, the most unlike first; never empty */
    GPtrArray *seeds; /* of GBytes: the distinct ArgValues of all calls */
    GArray *blocks;   /* what the calls covered up to the point's `until`: sorted uint32_t */
    uint64_t n_calls;
    bool is_partial; /* some hosts are left out */
} Recording;

/* Runs the hosts that reach the point, or only `host`, each in a private tree. The result is kept
 * with the workspace, so asking again is cheap. A point that no host reaches is a usage error. */
Recording *recording_new(const Point *point, const char *host, Task *task, GError **error);

/* The same with the hosts that have been run for the point before, or else with those that it takes
 * about a second to run. */
Recording *recording_new_brief(const Point *point, Task *task, GError **error);

Recording *recording_ref(Recording *recording);
void recording_unref(Recording *recording);

/* The calls in the order in which to try them for one that was made earlier, perhaps by another
 * revision: the same key, then the same host, then the rest. Free the array only. */
GPtrArray *recording_calls_like(const Recording *recording, const char *key, const char *host);

/* The call with this key, which may be NULL; or else the first. */
const HostCall *recording_call_or_first(const Recording *recording, const char *key);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_unref)
