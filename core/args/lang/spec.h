/* The constraint language: compiles a point's `fuzz` list and `require` lines against its
 * signature, and tells which constraint some values break. See docs/constraints.md. */
#pragma once

#include "core/args/args.h"
#include "core/args/type.h"

#include <glib.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ArgSpec, g_free)

typedef struct {
    const char *text;
    unsigned line; /* 0 if it is not from a file */
} ArgLine;

typedef struct {
    const char *file; /* messages begin "FILE:LINE: " if there are both */
    ArgLine fuzz;     /* paths, separated by commas */
    const ArgLine *require;
    size_t n_require;
} ArgSource;

/* Where an error lies. */
typedef struct {
    int require; /* an index into ArgSource.require, or -1 for the `fuzz` list */
    unsigned line;
    unsigned column; /* in bytes from the start of that text, from 1 */
} ArgPlace;

/* One that fuzzes nothing, and so has no values. */
ArgSpec *arg_spec_new_empty(const Signature *signature);

/* NULL, with a usage error, for bad syntax, an unknown name, a type error, a cycle or a
 * contradiction. `place` may be NULL. The spec borrows nothing; g_free releases it. */
ArgSpec *arg_spec_compile(const Signature *signature, const ArgSource *source, ArgPlace *place,
                          GError **error);

/* Whether a `fuzz` list, which may be NULL, makes an input point. It is then compiled against this
 * signature, whatever the function's is. */
bool arg_list_is_input(const char *fuzz);
const Signature *arg_input_signature(void);

/* arg_spec_compile for text that is in no file. `require` ends in NULL, or is NULL. */
ArgSpec *arg_spec_compile_text(const Signature *signature, const char *fuzz,
                               const char *const *require, GError **error);

/* The same for specs that differ in nothing but line numbers. */
uint64_t arg_spec_hash(const ArgSpec *spec);

/* Whether it fuzzes a `FILE *` or a descriptor, which only the host's own process can read. */
bool arg_spec_has_stream(const ArgSpec *spec);

/* Whether `values`, of any shape, satisfy the constraints. If not, `broken`, which may be NULL,
 * gets the first that they break, one term of an `&&`, with text borrowed from the spec. Names are
 * looked up in `values`, then in `host`, which may be NULL and also serves orig(). A constraint
 * over a name that neither has counts as satisfied. Where `values` is `host` itself, a NULL pointer
 * breaks nothing: the user has asked for no more than that fuzzed ones are not NULL. */
bool args_check(const ArgSpec *spec, const ArgValues *host, const ArgValues *values,
                ArgLine *broken);

/* The terms of a `require` line, or the paths of a `fuzz` list, trimmed. For g_strfreev. */
char **arg_split_constraints(const char *text);
char **arg_split_paths(const char *text);
