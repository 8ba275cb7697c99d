/* How core tells a host's runtime what to do, and what the runtime answers.
 *
 * REQUEST_VARIABLE names a folder. Every instrumented process of the host maps the request in it,
 * appends records to the log, and may connect to the socket. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "plugins/wire/outcome.h"

#define REQUEST_VERSION 1
#define REQUEST_VARIABLE "VIVO_ORDER"
#define REQUEST_FILE "order"
#define REQUEST_LOG "log"
#define REQUEST_SOCKET "socket" /* SOCK_SEQPACKET */
#define REQUEST_REPORT "report"
#define REQUEST_EMPTY_FOLDER "empty"

typedef enum {
    REQUEST_SURVEY, /* sample all functions */
    REQUEST_RECORD, /* log the calls of one */
    REQUEST_FREEZE, /* stop at one call, and serve shadow executions from it */
    REQUEST_ONCE,   /* turn one call into a shadow execution */
} RequestMode;

typedef enum {
    REQUEST_UNTIL_RETURN,
    REQUEST_UNTIL_TIME,
    REQUEST_UNTIL_EXIT
} RequestUntil;

typedef struct {
    uint32_t outcome;
    uint32_t after_return;
    uint64_t signature;
    uint64_t nanoseconds;
} ExecStatus;

#define REQUEST_CALLS_MAX 20000 /* are recorded */
#define REQUEST_TALLIES (1U << 16)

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
    uint64_t values_offset; /* of the ArgValues to pass, from `payload` */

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

    _Alignas(16) uint8_t payload[]; /* the ArgSpec, then the ArgValues */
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
    LOG_CALL,     /* LogCall, the stack as "OFFSET MODULE" lines, then the ArgValues */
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

typedef struct {
    uint64_t stack_hash;
    uint64_t values_hash;
    uint32_t ordinal;
    uint32_t repeat;
    uint32_t threaded;
    uint32_t stack_size;
} LogCall;
