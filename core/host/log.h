/* Reading what a host's runtime has logged (plugins/wire/request.h) in terms of the program. A host
 * may have been killed in mid-record or may have written over the runtime, so nothing is trusted.
 */
#pragma once

#include "core/host/survey.h"
#include "core/program/symbolizer.h"
#include "plugins/wire/request.h"
#include "plugins/wire/unit.h"

typedef struct {
    const uint8_t *at;
    size_t left;
} LogCursor;

typedef struct {
    LogKind kind;
    uint32_t process;
    LogCursor body;
} LogRecord;

LogCursor log_cursor(GBytes *log);
bool log_next(LogCursor *cursor, LogRecord *record);

/* The next `size` bytes, or NULL if there are fewer. It also passes their padding. */
const void *log_take(LogCursor *cursor, size_t size);

/* The blocks that hits cover: sorted uint32_t. */
GArray *log_blocks_of_hits(const Program *program, const VivoHit *hits, size_t count);

/* The same for all LOG_HITS records of a log. */
GArray *log_blocks(const Program *program, GBytes *log);

/* Appends a CheckComparison, and makes it sound first. */
void log_add_comparison(GArray *comparisons, const CheckComparison *logged);

/* A module's path for the symbolizer. `root` is where the host saw the tree. */
const char *log_module(const char *root, const char *module);

/* Appends an IndirectCall, unless its site or its callee is not in the program. */
void log_add_indirect(GArray *calls, const Program *program, Symbolizer *symbolizer,
                      const char *root, const LogIndirect *record);
