/* The C and C++ sources of a folder, and the part that each could play, as told by its text. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define HARNESS_FUNCTION "LLVMFuzzerTestOneInput"

typedef enum {
    C_SOURCE_PLAIN,
    C_SOURCE_PROGRAM, /* it defines main() */
    C_SOURCE_HARNESS, /* it defines HARNESS_FUNCTION, and perhaps main() */
    C_SOURCE_HEADER,
} CSourceRole;

typedef struct {
    char *path; /* relative to the folder */
    CSourceRole role;
    size_t size;
} CSource;

/* Of CSource, in the order of their paths. Hidden folders, build folders and those that hold other
 * projects' code are left out. */
GPtrArray *c_sources_scan(const char *folder);

/* The role of one file, by its absolute path. */
CSourceRole c_source_role(const char *path);

/* The macros that a source wants defined before it has its main() or its harness. */
GStrv c_source_entry_macros(const char *path);

/* The folders that hold headers, as an array of relative paths: the shallowest first, and at most
 * `limit`. One that is named `include` or `src` counts also if the headers lie deeper, and so does
 * the top one for `#include <name/header.h>`. */
GPtrArray *c_sources_header_folders(const GPtrArray *sources, unsigned limit);
