/* The program model that vivo-cc embeds in each object, and core/program reads.
 *
 * The linker concatenates the objects' sections, so a section is a run of records, one a unit,
 * with zeros allowed between them. A record is a ModelHeader and then its tables in order, each
 * padded to MODEL_ALIGN. Indices are local to the record. A "text" is the offset of a
 * NUL-terminated string in MODEL_TEXT, where 0 is the empty string. */
#pragma once

#include "plugins/wire/model_conditions.h"

#include <glib.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MODEL_SECTION ".vivo_model"
#define MODEL_MAGIC 0x4f564956u /* "VIVO" */
#define MODEL_VERSION 3
#define MODEL_OLDEST_VERSION 1 /* the same, with no checks and no conditions */
#define MODEL_ALIGN 8
#define MODEL_NONE UINT32_MAX

typedef enum {
    MODEL_CHECKS,
    MODEL_FUNCTIONS,
    MODEL_BLOCKS,
    MODEL_EDGES,
    MODEL_CALLS,
    MODEL_COUNTERS,
    MODEL_CONSTANTS,
    MODEL_CASES,   /* int64_t */
    MODEL_NUMBERS, /* uint32_t */
    MODEL_TEXT,    /* char */
    MODEL_CONDITIONS,
    MODEL_ORIGINS,
    MODEL_WRITES,
    MODEL_N_TABLES,
} ModelTable;

/* Consecutive rows of a table. The spans of functions, blocks and edges do not overlap, and lie in
 * the order of their owners. */
typedef struct {
    uint32_t first, count;
} ModelSpan;

typedef struct {
    uint32_t magic;
    uint32_t version;
    uint64_t id;          /* as in VivoUnit */
    uint64_t source_hash; /* model_hash_file() of `file` plus that of each of `headers` */
    uint32_t file;        /* text: the source, named by model_name_path() */
    uint32_t root;        /* text: the workspace's root when it was compiled */
    ModelSpan headers;    /* numbers, each a text: included files but the system's */
    ModelSpan taken;      /* numbers, each a text: external functions whose address is taken */
    uint32_t rows[MODEL_N_TABLES];
    uint32_t reserved;
} ModelHeader;

enum {
    MODEL_STATIC = 1 << 0,
    MODEL_HIDDEN = 1 << 1,
    MODEL_ADDRESS_TAKEN = 1 << 2,
};

/* In the order of VivoUnit's functions. */
typedef struct {
    uint64_t id;
    uint32_t name, symbol, file; /* texts */
    uint32_t exempt;             /* text: why it has no hooks, or 0 */
    uint32_t line, last_line;
    uint32_t flags;
    uint32_t n_dereferences, n_memory_calls;
    uint32_t frame_size;
    ModelSpan params; /* numbers: each parameter's offset in the frame */
    ModelSpan blocks; /* never empty; the entry is first */
    ModelSpan constants;
} ModelFunction;

typedef enum {
    MODEL_JUMPS,
    MODEL_BRANCHES,
    MODEL_RETURNS,
    MODEL_UNREACHABLE,
} ModelEnd;

typedef struct {
    uint16_t end;     /* a ModelEnd */
    uint16_t counted; /* it has a counter of its own; else it runs as often as its edges in */
    uint32_t line, end_line;
    ModelSpan lines; /* numbers */
    ModelSpan edges;
    ModelSpan calls;
} ModelBlock;

typedef enum {
    MODEL_JUMP,
    MODEL_TRUE,
    MODEL_FALSE,
    MODEL_CASE,
    MODEL_DEFAULT,
    MODEL_COMPUTED,
    MODEL_EXCEPTION,
} ModelEdgeKind;

typedef struct {
    uint32_t to;   /* a block of the same function */
    uint32_t kind; /* a ModelEdgeKind */
    ModelSpan cases;
} ModelEdge;

typedef struct {
    uint32_t symbol; /* text; 0 if the call is indirect */
    uint32_t callee; /* a function of this unit, or MODEL_NONE */
    uint32_t line;
} ModelCall;

/* In the order of VivoUnit's counters. Either member may be MODEL_NONE. */
typedef struct {
    uint32_t block; /* whose count it adds to */
    uint32_t edge;  /* that it lies on */
} ModelCounter;

typedef enum {
    MODEL_CONSTANT_BYTES,
    MODEL_CONSTANT_BOUND, /* of a test for less or more */
    MODEL_CONSTANT_EQUAL,
    MODEL_CONSTANT_BIT,     /* that a parameter is masked with */
    MODEL_CONSTANT_DEFAULT, /* 0, where a parameter with that value stands for another */
    MODEL_CONSTANT_WORD,    /* a string in a table that the function uses */
} ModelConstantKind;

static inline gboolean model_constant_is_integer(uint32_t kind)
{
    return kind != MODEL_CONSTANT_BYTES && kind != MODEL_CONSTANT_WORD;
}

typedef struct {
    ModelSpan bytes; /* in MODEL_TEXT */
    uint32_t param;  /* or MODEL_NONE */
    uint32_t kind;   /* a ModelConstantKind */
} ModelConstant;

typedef enum {
    MODEL_CHECK_BRANCH,
    MODEL_CHECK_COMPARISON,
} ModelCheckKind;

/* In the order of VivoUnit's checks. */
typedef struct {
    uint32_t block;
    uint32_t line;
    uint32_t kind; /* a ModelCheckKind */
    /* Of a branch that tests the block's last comparison: the ModelEdgeKind of the side that it
     * takes for equal operands. Else MODEL_NONE. */
    uint32_t if_equal;
} ModelCheck;

static inline size_t model_row_size(ModelTable table)
{
    static const size_t sizes[MODEL_N_TABLES] = {
        sizeof(ModelCheck), sizeof(ModelFunction), sizeof(ModelBlock),     sizeof(ModelEdge),
        sizeof(ModelCall),  sizeof(ModelCounter),  sizeof(ModelConstant),  sizeof(int64_t),
        sizeof(uint32_t),   sizeof(char),          sizeof(ModelCondition), sizeof(ModelOrigin),
        sizeof(ModelWrite),
    };
    return sizes[table];
}

/* Before version 3 a header ended with the rows of MODEL_TEXT. */
static inline size_t model_header_size(uint32_t version)
{
    return version < 3 ? offsetof(ModelHeader, rows[MODEL_CONDITIONS]) : sizeof(ModelHeader);
}

static inline size_t model_padded(size_t size)
{
    return (size + MODEL_ALIGN - 1) / MODEL_ALIGN * MODEL_ALIGN;
}

/* Pass an earlier result as `seed` to chain. It takes a word a step, since it reads all bitcode. */
static inline uint64_t model_hash(uint64_t seed, const void *data, size_t size)
{
    uint64_t hash = seed + size + 1;
    for (size_t at = 0; at <= size; at += sizeof hash) {
        uint64_t word = 0;
        if (at < size)
            memcpy(&word, (const char *)data + at, MIN(size - at, sizeof word));
        hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
        hash ^= hash >> 29;
    }
    return hash;
}

/* 0 for what is not a readable, regular file. */
static inline uint64_t model_hash_file(const char *path)
{
    g_autofree char *content = NULL;
    gsize size = 0;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(path, &content, &size, NULL))
        return 0;
    return model_hash(0, content, size);
}

static inline uint64_t model_function_id(const char *file, const char *symbol)
{
    return model_hash(model_hash(0, file, strlen(file)), symbol, strlen(symbol));
}

/* The model's name for `path` as seen from `folder`: relative to `root` if it is inside, with or
 * else without its links resolved, and otherwise absolute. */
static inline char *model_name_path(const char *root, const char *folder, const char *path)
{
    g_autofree char *joined =
        g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
    g_autofree char *resolved = realpath(joined, NULL);
    g_autofree char *lexical = g_canonicalize_filename(joined, NULL);
    const char *forms[] = {resolved ? resolved : lexical, lexical};
    size_t length = strlen(root);
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        if (g_str_has_prefix(forms[i], root) && forms[i][length] == '/')
            return g_strdup(forms[i] + length + 1);
    }
    return g_strdup(forms[0]);
}
