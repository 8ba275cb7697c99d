/* Where vivo's own programs and objects are. They are found from the running executable, which is
 * one folder below the prefix both in an installation and in build/. */
#pragma once

/* PREFIX/bin/NAME, as a new string. */
char *install_bin_path(const char *name);

/* PREFIX/lib/vivo/NAME, as a new string. */
char *install_lib_path(const char *name);
