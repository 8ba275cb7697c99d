/* Sample files as projects pack them: a zipped corpus, or one uuencoded file. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* As OSS-Fuzz's NAME_seed_corpus.zip is. Any other zip file may itself be a sample. */
bool packed_is_corpus(const char *path);

/* Of GBytes: the files that are packed in the one at `path`, or else that one. Each is cut to
 * `size_max`. */
GPtrArray *packed_read_files(const char *path, size_t size_max, GError **error);
