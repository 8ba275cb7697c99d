/* Foreign text as a part of C source or of a shell script. Every `char *` returned here is a new
 * string. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define SYNTAX_NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

bool syntax_is_identifier(const char *text);

/* `prefix` and `text`, with "_" for each character that an identifier cannot have. */
char *syntax_identifier(const char *prefix, const char *text);

/* `const char *name`, from the spelling of any type. */
char *syntax_declaration(const char *type, const char *name);

/* A string literal of any bytes, in printable ASCII on one line. */
char *syntax_literal(const void *data, size_t size);

/* Whether `#include "path"` can name it: there are no escapes in that. */
bool syntax_can_include(const char *path);

/* `text` made fit to stand in a comment, of C or of the shell. */
char *syntax_comment(const char *text);

/* One word for the shell, quoted if it has to be. */
char *syntax_shell_word(const char *text);
