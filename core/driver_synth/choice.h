/* Which functions get drivers. */
#pragma once

#include "core/driver_synth/catalog.h"

/* Up to `count` Functions that no host reaches and that `config` has no driver for: public ones
 * first, by priority. One that leads to much the same code as a better one goes to the back.
 * With `includes_tried`, the public ones that hosts reach follow. */
GPtrArray *choice_best(const Catalog *catalog, const Config *config, bool includes_tried,
                       unsigned count);

/* Functions that one driver can call in turn: those that take the kind of object that most of
 * `entries` take, or else those of one file. With `widen` they need not be among `entries`.
 * Fewer than two mean that there is no such driver. `topic` gets a word for its name. */
GPtrArray *choice_related(const Catalog *catalog, const GPtrArray *entries, bool widen,
                          char **topic);

/* The name of the point that drives a function, as a new string. */
char *choice_point_name(const Function *function);
