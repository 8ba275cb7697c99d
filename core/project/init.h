/* A project's first vivo.conf, as `vivo init` and the workbench's first screen write it. */
#pragma once

#include "core/project/config_edit.h"

/* Each may be NULL. */
typedef struct {
    const char *build;
    const char *tests;        /* an empty one removes the key */
    const char *const *hosts; /* commands, then NULL; each gets a name from its program's */
    unsigned discover;        /* ConfigDiscover bits: which of these are guesses, or left to vivo */
} InitCommands;

/* What is left to vivo in a new project, given what the user has named. */
unsigned init_open_questions(bool named_build, bool named_tests, bool named_hosts);

/* Begins an edit of FOLDER/vivo.conf that holds these commands; the caller may add points, and
 * commits it. An existing file keeps all else. Nothing is guessed here: see guess.h. */
ConfigEdit *init_begin(const char *folder, const InitCommands *commands, GError **error);

/* The same, committed. */
bool init_write(const char *folder, const InitCommands *commands, GError **error);
