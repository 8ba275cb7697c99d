/* One line of text being edited, with the usual keys of a shell, history and completion. */
#pragma once

#include "views/draw/grid.h"
#include "views/frame/key.h"

typedef struct TextInput TextInput;

/* Returns the words that may complete the one that ends at byte `cursor`, and sets `start` to
 * where that begins. */
typedef GStrv (*Completer)(void *data, const char *text, size_t cursor, size_t *start);

/* `history`, of strings, is borrowed; it and `complete` may be NULL. */
TextInput *input_new(const char *text, GPtrArray *history, Completer complete, void *data);
void input_free(TextInput *input);

const char *input_text(const TextInput *input);
void input_set_text(TextInput *input, const char *text);

/* False if the key means nothing to it. Tab completes; Ctrl-P and Ctrl-N go through the history. */
bool input_key(TextInput *input, Key key);

/* Adds the text to the history. */
void input_remember(const TextInput *input);

/* Underlines the text from this byte to the end of its word, until the next change. */
void input_mark_error(TextInput *input, size_t offset);

/* Draws as much as fits around the cursor, which is shown if `focused`. */
void input_draw(const TextInput *input, Area area, bool focused);

/* Adds the words that Tab offers here; false if there are none. */
bool input_add_choices(const TextInput *input, Line *line);
