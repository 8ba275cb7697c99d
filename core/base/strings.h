/* Lists of strings, where GLib's own functions stop short. */
#pragma once

#include <glib.h>
#include <stdbool.h>

void strings_add_format(GStrvBuilder *strings, const char *format, ...) G_GNUC_PRINTF(2, 3);

bool strings_contain(const GPtrArray *strings, const char *text);

/* Takes `text`, and adds it unless an equal string is there. */
void strings_add_once(GPtrArray *strings, char *text);

/* Frees an array, and returns its strings as a vector. */
GStrv strings_end(GPtrArray *strings);

/* Adds a copy of `text` to a vector, which may be NULL and may move. */
void strings_append(GStrv *strings, const char *text);

/* The first group of each match of a regular expression in lines of any bytes. */
GStrv strings_find(const char *text, const char *pattern);
