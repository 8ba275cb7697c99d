/* Telling a full disk from other failures of a command. */
#pragma once

/* If a command that failed in `folder`, with its output in the file `log`, seems to have run out of
 * space there or in TMPDIR: the cause and the remedy, as a new string. Otherwise NULL. */
char *disk_space_explain_failure(const char *folder, const char *log);
