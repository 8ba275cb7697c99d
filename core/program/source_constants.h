/* Private to core/program. The macros and enumerators that sources define, read from their text.
 * Nothing is preprocessed, so a value that depends on an #if is unknown. For one thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Those of one file. A "scope" below is an array of them: a source and its headers. */
typedef struct SourceConstants SourceConstants;

/* Takes over the text. */
SourceConstants *source_constants_new(char *text);
void source_constants_free(SourceConstants *constants);

const char *source_constants_text(const SourceConstants *constants);

/* Evaluates an expression of integers, characters, enumerators and macros without parameters. False
 * if it holds anything else. */
bool source_constants_evaluate(const GPtrArray *scope, const char *expression, int64_t *value);

/* What follows a macro's name in its definition, as a new string; NULL if there is no such macro.
 */
char *source_constants_macro(const GPtrArray *scope, const char *name);

/* The enumerator that has `value` in the enum of the enumerator `sibling`, or NULL. */
const char *source_constants_sibling(const GPtrArray *scope, const char *sibling, int64_t value);
