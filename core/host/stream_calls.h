/* What core works out for a point with stream(). See plugins/runtime/stream.h. */
#pragma once

#include "core/host/point.h"
#include "plugins/wire/request.h"

/* The parameter that holds the object which the calls feed; NULL if the function has none. */
const Field *stream_object_parameter(const Signature *signature);

/* How the runtime can call the point by itself, from `module`. Its address is 0 if it cannot. */
StreamEntry stream_entry(const Point *point, const char *module);

/* One input for the calls whose ArgValues `calls` holds as GBytes: with a piece for each call, or
 * with the bytes of all in one piece. NULL if the constraints do not allow it. */
ArgValues *stream_join_as_pieces(const ArgSpec *spec, const GPtrArray *calls);
ArgValues *stream_join_as_one(const ArgSpec *spec, const GPtrArray *calls);
