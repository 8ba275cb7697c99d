/* How core tells a host's runtime what to do, and what the runtime answers.
 *
 * REQUEST_VARIABLE names a folder. Every instrumented process of the host maps the request in it,
 * appends records to the log, and may connect to the socket. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "plugins/wire/checks.h"
#include "plugins/wire/observed.h"
#include "plugins/wire/outcome.h"

#define REQUEST_VERSION 4
#define REQUEST_VARIABLE "VIVO_ORDER"
#define REQUEST_FILE "order"
#define REQUEST_LOG "log"
#define REQUEST_SOCKET "socket" /* SOCK_SEQPACKET */
#define REQUEST_REPORT "report"

typedef enum {
    REQUEST_SURVEY, /* sample all functions */
    REQUEST_RECORD, /* log the calls of one */
    REQUEST_FREEZE, /* stop at one call, and serve shadow executions from it */
    REQUEST_ONCE,   /* turn one call into a shadow execution */
} RequestMode;

typedef enum {
    REQUEST_UNTIL_RETURN,
    REQUEST_UNTIL_TIME,
    REQUEST_UNTIL_EXIT,
    REQUEST_UNTIL_LAST_USE,
} RequestUntil;

/* Whose fault a failure of an execution can be. */
typedef enum {
    HOST_ROLE_SUBJECT, /* any code's */
    HOST_ROLE_TOOL,    /* the host was given the input, so all but its own assertions count */
    HOST_ROLE_GUEST,   /* the host expects its own input, and may fail on any other */
} HostRole;

/* How the host stood when an execution ended. */
typedef struct {
    uint8_t role;
    uint8_t call_failed; /* the point gave another sort of result than the host's own call */

    /* REQUEST_ONCE: the library function that the host was in, or 0, and how it had called that. */
    uint8_t passed_freed;
    uint32_t null_parameters; /* a bit for each frame slot */
    uint64_t function;
} HostState;

/* In a fresh host's report this begins the line before the stack of the allocation that was made to
 * fail. It takes its number in the execution, its size, and its number in the whole process. */
#define REQUEST_FAILED_ALLOCATION "vivo has made allocation "
#define REQUEST_FAILED_ALLOCATION_FORMAT \
    REQUEST_FAILED_ALLOCATION "%u fail, of %zu bytes and number %llu in the process, here:\n"

#define REQUEST_CALL_NAME_MAX 24

typedef struct {
    uint32_t outcome;
    uint32_t after_return;
    uint64_t signature;
    uint64_t nanoseconds;
    HostState host;
    /* The first system call that the sandbox refused or could not imitate; or "". */
    char inexact_call[REQUEST_CALL_NAME_MAX];
} ExecStatus;

/* Such an input is still a seed, or no input that a test's assertion refuses could be one. */
static inline bool exec_may_be_guests_failure(Outcome outcome, const HostState *host)
{
    return outcome == OUTCOME_CRASHED && host->role == HOST_ROLE_GUEST;
}

/* A function whose calls show what the host does with a point's results. The masks have a bit for
 * each VIVO_FRAME_ALIGN bytes of its frame. */
typedef struct {
    uint64_t id;
    uint32_t pointers; /* all pointer parameters */
    uint32_t objects;  /* those to a struct or to void */
    uint32_t outputs;  /* those to a pointer */
    uint8_t is_library;
    uint8_t returns_object;
} RequestFunction;

/* How far a host used the results of one call. */
typedef struct {
    uint64_t frame; /* the host function within which it did; 0 for all of the process */
    /* If that function goes on to much else, the use ends earlier: when `function` returns from
     * its call number `count` at `site`. Number 0 is the one that is under way at the point. */
    uint32_t ends_early;
    uint32_t site;
    uint64_t function;
    uint32_t count;
    uint32_t stream_calls; /* calls of the point on the same object, this one included */
    uint64_t result;       /* what the point returned */
    uint32_t has_result;
    uint32_t reserved;
} CallUse;

#define STREAM_PARAMS_MAX 12
#define STREAM_PIECES_MAX 256 /* the last one takes all that is left */

/* What the runtime needs to call a stream's function by itself. */
typedef struct {
    uint64_t address; /* in the module of the point's hook; 0 if it cannot be called */
    uint32_t n_params;
    int8_t widths[STREAM_PARAMS_MAX]; /* in bytes; negative for a signed integer */
} StreamEntry;

#define REQUEST_CALLS_MAX 20000 /* are recorded */
#define REQUEST_TALLIES (1U << 16)
#define REQUEST_USES_MAX 1024
#define REQUEST_NO_OBJECT UINT32_MAX

typedef struct {
    uint32_t version;
    uint32_t mode;
    uint8_t announce;     /* survey: each process connects, and waits until core hangs up */
    uint8_t match_values; /* know the call by `values_hash` and `repeat`, not by `ordinal` */
    uint8_t check_leaks;
    uint8_t await_debugger;
    uint8_t use_arena;        /* for REQUEST_ONCE; a frozen host always does */
    uint8_t point_owns_frame; /* nothing in the point's stack frame outlives its return */
    uint32_t until;
    uint64_t until_us;
    uint64_t timeout_us;
    uint64_t memory_limit;
    uint64_t function;
    uint64_t stack_hash;
    uint64_t values_hash;
    uint32_t ordinal;
    uint32_t repeat;
    uint64_t values_offset;    /* of the ArgValues to pass, from `payload` */
    uint64_t functions_offset; /* likewise of the RequestFunctions, which are sorted by id */
    uint32_t n_functions;
    uint32_t object_offset; /* in the point's frame: the object that a stream's calls share */
    uint8_t host_role;      /* from the return on, or for an input point from the start */
    CallUse use;
    StreamEntry entry;
    uint32_t n_observed_sites;
    uint32_t observed_sites[OBSERVED_SITES_MAX];
    CheckOrders checks; /* for REQUEST_ONCE */

    /* Written by the host's processes. */
    atomic_uint processes;
    atomic_uint calls;
    atomic_uint open_calls;       /* recorded, and not yet returned */
    atomic_uint unreadable_calls; /* a path to an argument ran through a bad pointer */
    atomic_uint claimed;
    atomic_ullong logged_bytes;
    atomic_uint finished;
    ExecStatus result;
    struct {
        atomic_ullong key;
        atomic_uint count;
    } tallies[REQUEST_TALLIES];
    atomic_uint n_uses;
    CallUse uses[REQUEST_USES_MAX];

    _Alignas(16) uint8_t payload[]; /* the ArgSpec comes first */
} RuntimeRequest;

/* What the process at the call sends first. An empty `problem` means that all is well. */
typedef struct {
    uint32_t threaded;
    char problem[124];
} RequestArrival;

typedef enum {
    LOG_PROCESS,  /* uint32_t: its pid */
    LOG_REACHED,  /* uint64_t: a function that the process called */
    LOG_SAMPLE,   /* LogSample, the frame, then LogObjects, each followed by its bytes */
    LOG_RETURN,   /* LogReturn */
    LOG_HITS,     /* VivoHits */
    LOG_INDIRECT, /* LogIndirect */
    LOG_CALL,     /* LogCall, the stack as "OFFSET MODULE" lines, the path, then the ArgValues */
    LOG_INPUT,    /* LogInput, then the path */
    LOG_WRITTEN,  /* uint64_t: the number of a logged call whose file the process has written to */
    LOG_COMPARISON,  /* CheckComparison */
    LOG_ALLOCATIONS, /* uint32_t for each allocation of an execution: a hash of its stack */
    LOG_OBSERVED,    /* Observations */
    LOG_CRASHED,     /* nothing: a sanitizer reports an error in the process */
} LogKind;

/* Records, and the parts within them, are padded to this. */
#define LOG_ALIGN(size) (((size) + 7) & ~(size_t)7)

typedef struct {
    uint32_t kind;
    uint32_t process; /* counts from 1; a forked child keeps its parent's number */
    uint64_t size;    /* of what follows */
} LogHeader;

typedef struct {
    uint64_t function;
    uint32_t sequence;
    uint32_t depth;
    uint32_t frame_size;
    uint32_t n_objects;
} LogSample;

typedef struct {
    uint64_t address;
    uint64_t extent;
    int64_t text;
    uint32_t size;
    uint16_t exact;
    uint16_t names_file;
} LogObject;

typedef struct {
    uint64_t sequence;
    uint64_t result;
} LogReturn;

typedef struct {
    uint64_t unit;
    uint64_t offset; /* of the callee in its module */
    uint32_t call;
    char module[492];
} LogIndirect;

/* A call is known again by the functions on its stack. Return addresses will not do for that: the
 * optimiser may give a function one copy of a call for when it is armed, and one for when not. */
typedef struct {
    uint64_t stack_hash; /* of the functions */
    uint64_t place_hash; /* of the return addresses */
    uint64_t values_hash;
    uint32_t ordinal;
    uint32_t repeat;
    uint32_t threaded;
    uint32_t stack_size;
    uint32_t number;        /* among the calls of all processes, from 1 */
    uint32_t use;           /* the index of its CallUse, or REQUEST_USES_MAX */
    uint32_t continues;     /* it is a later call of the stream with that CallUse */
    uint32_t named;         /* as in LogInput */
    uint32_t path_size;     /* of an input, likewise */
    uint32_t place_ordinal; /* earlier calls with this `place_hash` */
    uint64_t host_frame;    /* the innermost host function, or 0 */
} LogCall;

/* A file that a process has opened for reading. Its path is absolute, or empty for the standard
 * input. */
typedef struct {
    uint32_t named; /* it is on the command line, or is the standard input */
    uint32_t path_size;
} LogInput;
