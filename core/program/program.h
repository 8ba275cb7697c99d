/* The program model: every instrumented function of a workspace, with its control-flow graph and
 * its calls, across executables and shared libraries.
 *
 * A Program never changes once loaded, and any thread may read it. It owns all that it lends.
 * Functions, blocks, edges and call sites have dense indices, which hold for one program_id(). */
#pragma once

#include "core/args/type.h"
#include "core/base/task.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The index of nothing. */
#define PROGRAM_NONE UINT32_MAX

typedef struct Program Program;

/* An indirect call that was seen to happen. */
typedef struct {
    uint32_t block;
    uint32_t function;
} IndirectCall;

/* A value that a function compares something with. */
typedef struct {
    const uint8_t *bytes; /* a string without its NUL, or an integer in little-endian order */
    uint32_t size;
    bool is_integer;
    bool is_in_table; /* it is a string in a table that the function uses */
    bool is_bound;    /* the test is for less or more */
    bool is_bit;      /* the test is for this one bit of the parameter */
    bool is_default;  /* it is 0, for which the function takes another value */
    int64_t value;    /* of an integer, sign-extended */
    uint32_t param;   /* the parameter that it is directly compared with, or PROGRAM_NONE */
} Constant;

/* Copies of one static inline function, or of one source compiled twice, are one Function. */
typedef struct {
    uint32_t index;
    uint64_t id;      /* the same in every workspace and revision; see VivoFunction */
    const char *name; /* as its users write it, but without scopes: "Parse" */
    /* With the scopes and parameters that tell it from other C++ functions: "Doc::Parse(int)". */
    const char *qualified_name;
    const char *display_name; /* unique: the qualified name, if need be after "file.c:" */
    const char *symbol;       /* the linker's name for it */
    const char *file;         /* relative to the root if inside it, else absolute */
    uint32_t line, last_line;
    const char *header; /* a header that declares it, named as `file` is, or NULL */
    const char *exempt; /* why it cannot be a point ("it is variadic"), or NULL */
    uint64_t unit;      /* the id of a unit that defines it */
    bool is_static;
    bool is_hidden;   /* not static, but with hidden visibility */
    bool is_exported; /* a shared library exports it */
    bool is_address_taken;
    bool is_library;         /* as opposed to host, test or example code */
    bool is_public;          /* library code that is meant for the library's users */
    bool is_uninstalled;     /* it would be public, if a header that declares it were installed */
    uint32_t n_dereferences; /* loads and stores through pointers, not of its own locals */
    uint32_t n_memory_calls; /* calls of memcpy, strcpy, malloc and their kin */
    uint32_t first_block;    /* the entry; the other blocks follow it, in source order */
    uint32_t n_blocks;
    const uint32_t *callers; /* functions that call it directly: ascending, each once */
    uint32_t n_callers;
    const uint32_t *callees; /* likewise */
    uint32_t n_callees;
    const Constant *constants;
    uint32_t n_constants;
} Function;

typedef enum {
    EDGE_JUMP,
    EDGE_TRUE,
    EDGE_FALSE,
    EDGE_CASE,
    EDGE_DEFAULT,
    EDGE_COMPUTED,  /* of a computed goto or an asm goto */
    EDGE_EXCEPTION, /* to a C++ handler or cleanup */
} EdgeKind;

/* Two edges of a block may lead to the same block. */
typedef struct {
    uint32_t index;
    uint32_t from, to; /* blocks */
    EdgeKind kind;
    const int64_t *cases; /* the switch's values that take it */
    uint32_t n_cases;
} Edge;

typedef struct {
    uint32_t index;
    uint32_t block;
    uint32_t callee;  /* a function, or PROGRAM_NONE if it is external or the call indirect */
    const char *name; /* of the callee; NULL if the call is indirect */
    uint32_t line;
} CallSite;

typedef enum {
    BLOCK_JUMPS,       /* goes on to its first successor */
    BLOCK_BRANCHES,    /* a conditional or a switch */
    BLOCK_RETURNS,     /* leaves the function */
    BLOCK_UNREACHABLE, /* ends in a call that never returns, or the like */
} BlockEnd;

/* A basic block of the source, before inlining and without what sanitizers add. */
typedef struct {
    uint32_t index;
    uint32_t function;
    BlockEnd end;
    uint32_t line;         /* where it starts; for a block with no code, a line nearby */
    uint32_t end_line;     /* of the conditional, jump or return that ends it */
    const uint32_t *lines; /* in the function's file: ascending, each once, possibly none */
    uint32_t n_lines;
    const Edge *successors;
    uint32_t n_successors;
    const CallSite *calls; /* in the order of execution */
    uint32_t n_calls;
} Block;

/* One compiled source file. */
typedef struct {
    uint64_t id;
    const char *file; /* named as a function's is */
    bool is_library;
    bool defines_main; /* or a fuzz harness, which takes its place */
} Unit;

typedef enum {
    MODULE_EXECUTABLE,
    MODULE_SHARED,
    MODULE_ARCHIVE,
    MODULE_OBJECT,
} ModuleKind;

typedef enum {
    INSTRUMENTED_NONE,
    INSTRUMENTED_PARTLY,
    INSTRUMENTED_FULLY,
} Instrumented;

/* A file that the build left. Objects are listed only if nothing else holds their units. */
typedef struct {
    const char *path; /* relative to the root */
    ModuleKind kind;
    Instrumented instrumented;
    const char *const *foreign; /* sources in it that another compiler built, where known */
    uint32_t n_foreign;
    const char *const *needed; /* the shared libraries that it names: "libz.so.1" */
    uint32_t n_needed;
    const Unit *const *units;
    uint32_t n_units;
} Module;

/* Reads the models of all that was built under `root`. Configure probes and objects that a later
 * compilation has replaced are left out. A tree with no instrumented code gives an empty program;
 * a damaged model, or one of another version, is an error. */
Program *program_load(const char *root, Task *task, GError **error);

/* The same, with executables from outside the tree: absolute paths, ending in NULL. */
Program *program_load_with(const char *root, const char *const *others, Task *task, GError **error);

void program_free(Program *program);

/* Absolute, with symbolic links resolved. */
const char *program_root(const Program *program);

/* A hash of all units' ids: it changes when any instrumented code does. */
uint64_t program_id(const Program *program);

/* Of the function with this index, which may be PROGRAM_NONE. */
bool program_has_loop(const Program *program, uint32_t index);

/* Whether it calls a function with one of these names, which end in NULL. */
bool program_calls_any(const Program *program, const Function *function, const char *const *names);

uint32_t program_n_functions(const Program *program);
uint32_t program_n_blocks(const Program *program);
uint32_t program_n_edges(const Program *program);
uint32_t program_n_calls(const Program *program);
uint32_t program_n_modules(const Program *program);

/* Each takes an index below its count. Functions are in the order of file and line. */
const Function *program_function(const Program *program, uint32_t index);
const Block *program_block(const Program *program, uint32_t index);
const Edge *program_edge(const Program *program, uint32_t index);

const Module *program_module(const Program *program, uint32_t index);

bool module_has_unit(const Module *module, uint64_t unit);

/* Looks up a name or a symbol, which "file.c:" may precede with any tail of the path. A C++ name
 * may have any number of its inner scopes, and its parameters. An unknown or an ambiguous name is a
 * usage error that offers the likely ones. */
const Function *program_find(const Program *program, const char *name, GError **error);

/* The function of this name; where several have it, the one in `file`, which may be NULL.
 * NULL if there is none. */
const Function *program_find_in(const Program *program, const char *name, const char *file);

/* Whether it has C++ linkage. */
bool function_is_mangled(const Function *function);

/* NULL if there is none. */
const Function *program_find_id(const Program *program, uint64_t id);
const Unit *program_find_unit(const Program *program, uint64_t id);

/* The call site that a unit numbers `call` (see __vivo_indirect), or NULL. */
const CallSite *program_find_call(const Program *program, uint64_t unit, uint32_t call);

/* Whether a source is a test, an example or the like, by its name and folders. */
bool program_file_is_test(const char *file);

/* Whether a block ends in a switch of the source. A compiler also makes some, as to leave the scope
 * of a C++ object. The sources are read at first use. */
bool program_is_switch(const Program *program, const Block *block);

/* One of an edge's `cases` as the source spells it, such as "XML_TOK_NONE" or "'<'", or else its
 * number. It is not escaped. The sources are read at first use. */
const char *program_case_name(const Program *program, const Edge *edge, uint32_t nth);

/* Read from DWARF at first use. NULL if the build has left no debug information on it. */
const Signature *program_signature(const Program *program, const Function *function);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)
