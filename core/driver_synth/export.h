/* Writes drivers for other fuzzers: C with LLVMFuzzerTestOneInput, and a script that builds it. */
#pragma once

#include "core/driver_build/library.h"

/* Fails unless `folder` is missing or can be written to. It makes the folder. */
bool export_prepare(const char *folder, GError **error);

/* Writes one driver of vivo.conf, and returns the path of its source. One that needs lazy store
 * goes into the folder lazy/, with the library's bitcode and the runtime. */
char *export_driver(const Library *library, const DriverCode *code, const ConfigPoint *point,
                    const char *folder, GError **error);

/* Writes build.sh for the DriverCodes, and the headers that they include. */
bool export_finish(const Library *library, const GPtrArray *codes, const char *folder,
                   GError **error);
