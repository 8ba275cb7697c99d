/* Changes to vivo.conf that keep its comments, order and line endings. An edit holds a lock from
 * its beginning until it is freed, so two edits never lose each other's work, and the file is
 * replaced all at once or not at all.
 *
 * A section is given by its kind and name: ("point", "png_decode"), or ("project", NULL). Giving
 * it a value adds it at the end, unless it is there. */
#pragma once

#include "core/project/config.h"

typedef struct ConfigEdit ConfigEdit;

/* Locks and reads the file. A missing file counts as an empty one. */
ConfigEdit *config_edit_new(const char *path, GError **error);

/* Drops what was not committed. */
void config_edit_free(ConfigEdit *edit);

/* Returns false if there was no such section. */
bool config_edit_remove_section(ConfigEdit *edit, const char *kind, const char *name);

/* Makes `value` the key's only value, in the place of its first. NULL removes the key. */
void config_edit_set(ConfigEdit *edit, const char *kind, const char *name, const char *key,
                     const char *value);

/* Adds a value to a repeatable key, unless it has that value already. */
void config_edit_append(ConfigEdit *edit, const char *kind, const char *name, const char *key,
                        const char *value);

/* Removes the lines that give a repeatable key this value. */
void config_edit_remove_value(ConfigEdit *edit, const char *kind, const char *name, const char *key,
                              const char *value);

/* As config_edit_append, for a key whose values are a sequence, in which one may come twice. */
void config_edit_push(ConfigEdit *edit, const char *kind, const char *name, const char *key,
                      const char *value);

/* Adds a comment line at the end of the file. */
void config_edit_comment(ConfigEdit *edit, const char *text);

/* The file's text as edited so far, unchecked. */
char *config_edit_text(const ConfigEdit *edit);

/* The configuration as edited so far, to look at or check before committing. It fails if that is
 * not valid, or if a name or value held a line break. */
Config *config_edit_preview(const ConfigEdit *edit, GError **error);

/* Writes the file, unless the preview fails. */
bool config_edit_commit(ConfigEdit *edit, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ConfigEdit, config_edit_free)
