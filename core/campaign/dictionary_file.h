/* Dictionaries as AFL++ and libFuzzer read them: a line "text" or name="text" for each token. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Appends the tokens of a user's file to `tokens`, as GBytes. The file may have any kind of line
 * end, a byte order mark, UTF-16 and comments after entries. As in AFL++, a folder holds one token
 * in each file. An error names the line. */
bool dictionary_file_read(const char *path, GPtrArray *tokens, GError **error);

/* The same for the content of a file. `path` is only for messages. */
bool dictionary_file_parse(const char *path, const char *data, size_t size, GPtrArray *tokens,
                           GError **error);

/* The tokens in the one spelling that every release of AFL++ reads whole. */
GBytes *dictionary_file_format(const GPtrArray *tokens);
