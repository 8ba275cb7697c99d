/* The source of one function as tokens, for rules that go by how it is written. Private to
 * core/findings. */
#pragma once

#include "core/base/c_tokens.h"
#include "core/program/program.h"

typedef struct {
    char *source;   /* the whole file */
    GArray *tokens; /* of CToken: the code from the function's first line to its last */
    guint body;     /* the index of its opening brace */
} FunctionText;

/* The tokens from `first` up to, but not including, `end`. */
typedef struct {
    guint first, end;
} TokenRange;

/* From its file under `tree`; NULL if that cannot be read. Directives are left out. */
FunctionText *function_text_read(const Function *function, const char *tree);
void function_text_free(FunctionText *text);

/* Beyond either end it is an empty token. */
const CToken *text_token(const FunctionText *text, guint index);

bool text_is_at(const FunctionText *text, guint index, const char *word);

/* Whether the token is one of these characters. */
bool text_is_sign_at(const FunctionText *text, guint index, const char *signs);

/* From `first` to the first of `signs` that is in no inner bracket, or to a closing bracket. */
TokenRange text_range_until(const FunctionText *text, guint first, const char *signs);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FunctionText, function_text_free)
