/* Which headers a project installs. Its build files are only read, since even `make -n install`
 * runs some commands. Where only running them could tell, a header counts as installed. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct InstallRules InstallRules;

InstallRules *install_rules_new(void);
void install_rules_free(InstallRules *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InstallRules, install_rules_free)

/* Whether it is a Makefile, or the list of what to install that CMake or Meson has written. */
bool install_rules_may_be_in(const char *path);

/* Takes in the text of such a file. */
void install_rules_add(InstallRules *self, const char *path, const char *text);

/* Shell patterns for the installed headers, to give to install_patterns_match(). */
GStrv install_rules_patterns(const InstallRules *self);

bool install_patterns_match(char *const *patterns, const char *header);
