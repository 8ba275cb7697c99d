/* What one ELF file or archive says about itself, but for its debug information. */
#pragma once

#include "core/program/program.h"

typedef struct {
    char *name;
    bool is_visible; /* to the users of a library: neither local nor hidden */
} BinarySymbol;

typedef struct {
    ModuleKind kind;
    GPtrArray *models;  /* of GBytes: its model sections */
    GPtrArray *sources; /* base names of the files that it was compiled from, unless stripped */
    GPtrArray *needed;  /* names of shared libraries */
    GPtrArray *exports; /* names of a shared library's functions */
    GPtrArray *aliases; /* for each function with several symbols, a GArray of BinarySymbol */
} Binary;

Binary *binary_new(ModuleKind kind);

/* NULL for any other kind of file, and for one that cannot be read. */
Binary *binary_read(const char *path);
void binary_free(Binary *binary);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_free)
