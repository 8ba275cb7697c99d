/* Files for a point to try as its input: the checkout's data, and the small files of common formats
 * that come with AFL++. Nothing is guessed about a point's format, since a try is one execution. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Of GBytes, the likeliest first. `root` is the checkout, and `tree` its copy in a workspace. */
GPtrArray *sample_contents_read(const char *root, const char *tree);

/* Whether the largest buffer of a seed's values holds one of them. */
bool sample_contents_include(const GPtrArray *contents, GBytes *values);
