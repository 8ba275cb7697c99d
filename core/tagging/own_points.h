/* The points of vivo.conf that vivo has chosen, and may change or remove.
 *
 * Such a point's `automatic` key holds a hash of its other keys. So any edit, by whatever means,
 * makes it the user's. Nothing here is recorded for `vivo undo`. */
#pragma once

#include "core/project/config_edit.h"
#include "core/project/project.h"
#include "core/tagging/suggestion.h"

#define OWN_POINT_KEY "automatic"

bool own_point_is(const Config *config, const ConfigPoint *point);

/* Whether vivo is to choose points: the file has none, has one of vivo's, or asks for more. */
bool own_points_are_wanted(const Config *config);

/* A ban on a function holds for its driver too. */
bool own_point_is_banned(const Config *config, const char *name);

/* Adds the Suggestions as vivo's own, but for those whose names have been taken meanwhile. */
bool own_points_add(const Project *project, const GPtrArray *suggestions, GError **error);

/* It leaves a point that has become the user's. */
bool own_point_remove(const Project *project, const char *name, GError **error);

/* vivo.conf as it would be with the suggestion. The file stays as it is. */
Config *own_point_preview(const Project *project, const Suggestion *suggestion, GError **error);

/* Marks a point that the edit holds as vivo's own. */
bool own_point_mark(ConfigEdit *edit, const char *name, GError **error);

/* Whether two versions of the file are the same but for vivo's own points. */
bool own_points_alone_differ(const char *text, const char *other);
