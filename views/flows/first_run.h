/* The form that writes a folder's first vivo.conf. */
#pragma once

#include "views/frame/workbench.h"

/* Called once the file is written; an error keeps the form open. */
typedef bool (*FirstRunDone)(void *data, const char *folder, GError **error);

/* Cancelling the form quits. */
void first_run_ask(Workbench *workbench, const char *folder, FirstRunDone done, void *data);
