/* What debug information says about a function: its names, its place and its parameters. */
#pragma once

#include "plugins/cc/ir.h"

/* A source-level parameter, where the prologue has left it. */
typedef struct {
    LLVMValueRef address; /* an alloca, or an argument that is passed in memory */
    LLVMTypeRef type;
    uint32_t size;
    uint32_t offset; /* in the frame */
} Parameter;

typedef struct {
    LLVMValueRef function;
    LLVMMetadataRef subprogram;
    char *name;
    char *file; /* as the compiler found it, made absolute */
    uint32_t line;
    GArray *params;      /* of Parameter; empty unless `params_located` */
    bool params_located; /* false for C++ objects that must stay where they are */
    uint32_t frame_size;
    LLVMValueRef body; /* the first instruction after the prologue */
} SourceFunction;

/* NULL for a function that is not defined here, or that nobody wrote. */
SourceFunction *source_new(const Ir *ir, LLVMValueRef function);
void source_free(SourceFunction *source);

/* An instruction's line in the function's own file, or 0. */
uint32_t source_line(const SourceFunction *source, LLVMValueRef instruction);

/* The parameter that is kept at `address`, as its position; or MODEL_NONE. */
uint32_t source_param_at(const SourceFunction *source, LLVMValueRef address);

/* The parameter that `value` was loaded from, as its position; or MODEL_NONE. */
uint32_t source_param_of(const SourceFunction *source, LLVMValueRef value);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceFunction, source_free)
