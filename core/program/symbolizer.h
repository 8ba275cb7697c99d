/* Turns code addresses into source places. Any thread may use one Symbolizer. */
#pragma once

#include "core/program/program.h"

typedef struct Symbolizer Symbolizer;

/* The strings live as long as the symbolizer. */
typedef struct {
    const char *function;  /* as it was compiled, or NULL */
    const char *file;      /* named as a Function's is, or NULL */
    uint32_t line, column; /* 0 if unknown */
    uint32_t index;        /* of the function, or PROGRAM_NONE outside instrumented code */
    bool is_inlined;       /* into the next frame */
} SourceFrame;

/* `program` must outlive it. Modules are opened at first use, and stay open. */
Symbolizer *symbolizer_new(const Program *program);

/* For the modules of another build of the same sources, made in the folder `tree`. */
Symbolizer *symbolizer_new_for_tree(const Program *program, const char *tree);
void symbolizer_free(Symbolizer *symbolizer);

/* An array of at least one SourceFrame, innermost first. `module` is any ELF file, absolute or
 * relative to the root. `offset` is the address less the module's load bias, as sanitizers print
 * it; from a raw return address subtract one. vivo's own glue (__vivo_*) has frames too. */
GArray *symbolizer_frames(Symbolizer *symbolizer, const char *module, uint64_t offset);

/* The function whose own code, not an inlined copy, holds the address; or PROGRAM_NONE. */
uint32_t symbolizer_function(Symbolizer *symbolizer, const char *module, uint64_t offset);

/* Where a module's function of this name begins, as an offset; 0 if it has none. */
uint64_t symbolizer_find_symbol(Symbolizer *symbolizer, const char *module, const char *name);

/* Where a module defines a variable, which is "function.name" if it is static in a function. The
 * file is NULL unless there is exactly one such place. */
SourceFrame symbolizer_find_variable(Symbolizer *symbolizer, const char *module, const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbolizer, symbolizer_free)
