/* VIVO_OBJECTS: a cache of objects by the instrumented bitcode and the flags that they were made
 * from. A unit that comes again, as most do from revision to revision, skips the back end. Whoever
 * names the folder trims it; a hit dates the file. */
#pragma once

#include "plugins/cc/toolchain.h"

/* Whether the back end would read more than the bitcode, which assembly can make it do. */
bool objects_depend_on_files(const char *source, const char *const *headers);

/* Where the object of this back-end command belongs, as a new string; NULL if there is no cache or
 * the command writes more than the object. `argv` must not name its output yet. */
char *objects_locate(const Toolchain *toolchain, const GPtrArray *argv, GBytes *bitcode);

/* False if it is not there. */
bool objects_fetch(const char *cached, const char *object);

void objects_store(const char *cached, const char *object);
