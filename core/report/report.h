/* A crash report, as sanitizers and vivo's runtime write it: its kind and its stacks. Reports are
 * stored as text, and parsing a symbolised report's text gives that report again. Immutable. */
#pragma once

#include "core/program/symbolizer.h"

/* Past these limits the rest is ignored. */
#define REPORT_MAX_TEXT ((size_t)256 << 10)
#define REPORT_MAX_LINE 2048
#define REPORT_MAX_FRAMES 256

/* The last line of a crash that the sanitizer's own allocator did not show. Stored. */
#define REPORT_ARENA_NOTE \
    "NOTE: seen with the memory layout that vivo fuzzes in. The sanitizer's own may hide it."

/* In the stack of an allocation, it stands for vivo's making a fuzzed argument. Stored. */
#define REPORT_ARGUMENT_FRAME "<fuzzed-argument-of>"

/* The start of the line that gives a report's `cause` and `site`. Stored. */
#define REPORT_CAUSE_NOTE "NOTE: vivo takes the cause to be in frame #"

/* From the most serious down. Stored, so the numbers stay. */
typedef enum {
    CRASH_MEMORY, /* a bad access or a bad free */
    CRASH_SIGNAL, /* any other fatal signal, a null dereference too */
    CRASH_UNDEFINED,
    CRASH_ASSERTION,
    CRASH_RECURSION,
    CRASH_LEAK,
    CRASH_EXHAUSTION,
    CRASH_HANG,
    CRASH_UNKNOWN,
} CrashClass;

typedef enum {
    FRAME_FOREIGN, /* libc, a sanitizer, other code that vivo did not build, or not symbolised */
    FRAME_HOST,
    FRAME_LIBRARY,
} FrameOwner;

typedef struct {
    FrameOwner owner;
    char *function;        /* its base name, for comparing; NULL only in a foreign frame */
    char *qualified_name;  /* as a Function's is, for showing; NULL if `function` is */
    char *file;            /* named as a Function's is; NULL in a foreign frame */
    uint32_t line, column; /* 0 if unknown */
    char *module;          /* of a foreign frame, or NULL */
    uint64_t offset;
} Frame;

/* Where in its function a cause lies: see core/findings/replay/stretch.h. All 0 if unknown. */
typedef struct {
    uint32_t stretch; /* its first line */
    /* Hashes of the code on the cause's line, and on those beside it. */
    uint32_t previous, own, next;
} CauseSite;

/* The allocation that vivo made fail before the crash. */
typedef struct {
    unsigned number; /* within the execution; 0 if none failed */
    uint64_t number_in_process;
    uint64_t size;
    GPtrArray *stack; /* of Frame */
} FailedAllocation;

typedef struct {
    char *text;
    size_t start; /* where the sanitizer's part of `text` begins, after the program's output */
    char *kind; /* as the sanitizer names it, or "assertion-failure"; "unknown" if there is none */
    CrashClass class;
    const char *access; /* "read", "write" or NULL */
    char *detail;       /* the failed assertion, or a line on what went wrong; or NULL */
    bool from_arena;    /* the text has REPORT_ARENA_NOTE */
    /* Each of Frame, innermost first, and perhaps empty. */
    GPtrArray *stack;
    GPtrArray *allocated;
    GPtrArray *freed;
    GPtrArray *holder; /* the function whose variable was overrun */
    /* The frame of `stack` that computed the bad pointer or size. NULL if that was not looked for:
     * in a report of an earlier version, or of a run without vivo. */
    const Frame *cause;
    CauseSite site;
    FailedAllocation failed;
} Report;

/* Takes any bytes, and never fails. */
Report *report_parse(const char *text, size_t size);

/* Parses an ExecResult's report, and gives its frames their places in the source. vivo's own frames
 * are left out. */
Report *report_symbolize(const char *text, const Program *program, Symbolizer *symbolizer);

/* Makes `report` anew, with REPORT_ARENA_NOTE. */
void report_note_arena(Report **report);

/* Makes `report` anew, with that frame of its stack as its cause. */
void report_note_cause(Report **report, guint frame, const CauseSite *site);

void report_free(Report *report);

/* Whether it is of an access before or behind a buffer. */
bool report_is_out_of_bounds(const Report *report);

/* The innermost frame that is not foreign, or NULL. */
const Frame *report_place(const Report *report);

/* NULL for a foreign frame, or if the program has no such function. */
const Function *frame_function(const Frame *frame, const Program *program);

/* The frame that asked for the failed allocation, past the project's wrappers of malloc; or NULL.
 */
const Frame *report_failed_allocation_place(const Report *report);

/* Reads one line of a stack into a new frame; NULL if it is no such line. */
Frame *frame_parse(const char *line);

/* Gives a frame both its names, from the first `length` bytes of a qualified name or a symbol. */
void frame_set_name(Frame *frame, const char *name, size_t length);
void frame_free(Frame *frame);

/* "parse at src/a.c:12:3", or "memcpy (libc.so.6+0x1f0)", as a new string. */
char *frame_format(const Frame *frame);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Frame, frame_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)
