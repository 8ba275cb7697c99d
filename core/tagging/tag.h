/* Adding, changing and removing points in vivo.conf. An edit is compiled against the function's
 * signature before the file is written, and can be undone. */
#pragma once

#include "core/host/target.h"
#include "core/tagging/suggestion.h"

#define TAG_AUTO_DEFAULT 4

/* As a count: TAG_AUTO_DEFAULT input points, and as many functions. */
#define TAG_AUTO_USUAL 0

/* What is NULL stays as it is. A new point with no `fuzz` takes the suggestion. */
typedef struct {
    const char *function;
    const char *fuzz;
    const char *const *require; /* ends in NULL */
    bool replace;               /* `require` takes the place of the point's lines, or is added */
    const char *until;
    bool automatic; /* the suggestion is the one that tag_choose gives */
    const char *faults;
} TagEdit;

/* Returns the point's name in vivo.conf. `warnings`, unless NULL, gets lines for g_strfreev: that
 * no host calls the function, or that a host's own call breaks a constraint. */
char *tag_point(const Project *project, const Target *target, const TagEdit *edit, char ***warnings,
                GError **error);

/* Sets `faults` for all points, also those that vivo will choose, which stay its own. */
bool tag_set_faults(const Project *project, const char *faults, GError **error);

/* Needs no build, so a point whose function is gone can be removed. Its corpus and findings stay.
 * One of vivo's own is also banned. */
bool tag_remove(const Project *project, const char *name, GError **error);

/* Removes the function's point if it has one, and keeps vivo from choosing it. */
bool tag_ban(const Project *project, const Program *program, const char *name, GError **error);

/* All Suggestions that are worth a trial, the likeliest first, whatever points `config` has. */
GPtrArray *tag_propose(const Target *target, const Config *config);

/* Up to `count` Suggestions for points that `config` does not have yet, best first: harnesses,
 * programs that read an input, then library functions that a host calls, with a suggestion beyond
 * doubt. Each reaches code of its own. */
GPtrArray *tag_choose(const Target *target, const Config *config, unsigned count);

/* The same, but it is an error if there are none, and `config` has no point either. */
GPtrArray *tag_choose_some(const Target *target, const Config *config, unsigned count,
                           GError **error);

/* Tags those as the user's, and returns them. */
GPtrArray *tag_automatically(const Project *project, const Target *target, unsigned count,
                             GError **error);

/* The point that a user means: that of this name, or the function's driver, or else the only one
 * that is "FILE:name". NULL, with a usage error, if there is none. It never builds, but
 * knows the other names of a function from the last build. */
const ConfigPoint *tag_find_point(const Project *project, const Config *config, const char *name,
                                  GError **error);

/* The function's point, which may be there under another spelling, such as "file.c:name"; or NULL.
 */
const ConfigPoint *tag_find_function(const Config *config, const Program *program,
                                     const Function *function);
