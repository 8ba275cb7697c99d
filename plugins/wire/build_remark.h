/* vivo-cc starts a line of its standard error with this to tell the user something. After the
 * build, vivo finds such lines in the log and shows each once. */
#pragma once

#define BUILD_REMARK "vivo-cc: note: "
