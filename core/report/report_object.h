/* The object that a bad access has missed or outlived, as far as a report describes it. */
#pragma once

#include "core/report/report.h"

typedef enum {
    OBJECT_UNKNOWN,
    OBJECT_ARGUMENT, /* the fuzzed value of a parameter */
    OBJECT_HEAP,
    OBJECT_STACK,
    OBJECT_GLOBAL,
} CrashObjectKind;

typedef struct {
    CrashObjectKind kind;
    uint64_t size;     /* in bytes; 0 if unknown */
    bool is_just_past; /* the access begins at the first byte behind it */
    bool is_before;    /* it begins before the start of a block */
    /* The frame that asked for the block, not counting allocators, or that holds the variable. It
     * is the report's, and may be NULL. */
    const Frame *maker;
    uint64_t offset; /* of a variable within that frame */
    char *name;      /* of a global */
    char *file;      /* where a variable is declared, or NULL; a global's as the compiler had it */
    uint32_t line;
} CrashObject;

/* Never NULL. It borrows from `report`. */
CrashObject *report_object(const Report *report);
void crash_object_free(CrashObject *object);

/* The frame that had the object freed, not counting destructors; or NULL. */
const Frame *report_freeing_frame(const Report *report);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CrashObject, crash_object_free)
