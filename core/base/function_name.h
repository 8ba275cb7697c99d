/* The names of functions as text: "parse", "a.c:parse" or "ns::Doc::Parse(const char*) const".
 * These take any text, and need no program. Every `char *` returned here is a new string. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *file;   /* before a single colon, or NULL */
    GStrv parts;  /* the scopes and then the name, each with its template arguments; never empty */
    char *params; /* the parameter list and all that follows it, or "" */
} FunctionName;

/* A C++ symbol stands for the name that it encodes. */
FunctionName *function_name_parse(const char *text);
void function_name_free(FunctionName *name);

/* Whether `typed` could mean `name`, as far as their parts go. It may leave out outer scopes and
 * template arguments. */
bool function_name_ends_with(const FunctionName *name, const FunctionName *typed);

/* The name alone, without file, scopes, template arguments and parameters: "Parse". */
char *function_name_base(const char *text);

/* The length of the name that `text` begins with. A space ends it, but for those within it. */
size_t function_name_length(const char *text);

/* What a C++ symbol encodes, without the result's type. Any other text is copied. */
char *function_name_demangle(const char *symbol);

/* Types as people write them: "const std::string&" for the demangler's long form. With `unscoped`,
 * also without their namespaces and classes. */
char *function_name_tidy_types(const char *types, bool unscoped);

/* A form of a list of types that is equal for all ways to write it. */
char *function_name_types_key(const char *types);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FunctionName, function_name_free)
