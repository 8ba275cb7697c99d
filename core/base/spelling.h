/* Hints for a misspelt name. */
#pragma once

/* The one of the NULL-terminated `candidates` of which `word` is most likely a misspelling, or
 * NULL if none is near. */
const char *spelling_nearest(const char *word, const char *const *candidates);

/* `; did you mean "NEAREST"?`, or an empty string: made to end a message. */
char *spelling_hint(const char *word, const char *const *candidates);
