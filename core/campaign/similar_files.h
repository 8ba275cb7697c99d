/* The files of a built tree that are like those which a point's hosts read, for seeds. A file is
 * alike if it has the same suffix, or begins with the same bytes. */
#pragma once

#include "core/host/recording.h"

/* Their absolute paths, smallest first. A point that is no input point has any only if its bytes
 * came from a file. */
GPtrArray *similar_files_find(const Point *point, const Recording *recording);
