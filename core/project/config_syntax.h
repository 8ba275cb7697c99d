/* The lines of vivo.conf, for those who read it and those who edit it. Line endings, a byte order
 * mark, blanks, and the letter case of keys and kinds make no difference. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    LINE_BLANK,
    LINE_COMMENT,
    LINE_SECTION,
    LINE_SETTING,
    LINE_INVALID,
} ConfigLineKind;

typedef struct {
    ConfigLineKind kind;
    char *raw;          /* as in the file, without its ending */
    const char *ending; /* empty on a last line that has none */
    char *word;         /* a section's kind or a setting's key, in lower case */
    char *name;         /* a section's name, the HOST of `key.HOST`, or NULL */
    char *value;        /* a setting's */
} ConfigLine;

ConfigLine *config_line_new(const char *raw, const char *ending);

/* The file's bytes. It refuses what is too large or is no regular file. */
char *config_syntax_read(const char *path, size_t *size, GError **error);

/* An array of ConfigLine that owns them. `marked` tells of a byte order mark, and may be NULL. */
GPtrArray *config_syntax_split(const char *text, size_t size, bool *marked, GError **error);

/* Sets a usage error that begins with the file and the line, and returns false. */
bool config_syntax_error(GError **error, unsigned line, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
