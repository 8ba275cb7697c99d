/* What fuzzing a point starts from: the hosts' calls, the corpus, the user's own seeds, and a
 * dictionary. Reference-counted, and immutable but for `seeds`. */
#pragma once

#include "core/host/recording.h"
#include "core/store/corpus.h"

typedef struct {
    Point *point;
    Config *config; /* that the point was made from */
    Recording *recording;
    GPtrArray *seeds; /* of Seed, for the caller to take; those that are new have the id 0 */
    GBytes *dictionary;
    bool *is_callee; /* by function: it can run before the point returns */
    uint32_t map_size;
    char *warning; /* or NULL */
} PointInputs;

typedef enum {
    INPUTS_OF_ALL_HOSTS,
    INPUTS_BRIEF, /* see recording_new_brief */
} InputsExtent;

/* Runs hosts, so it blocks. */
PointInputs *point_inputs_new(const Project *project, Config *config, Point *point,
                              InputsExtent extent, Task *task, GError **error);
PointInputs *point_inputs_ref(PointInputs *inputs);
void point_inputs_unref(PointInputs *inputs);

/* Differs when the point's section asks for other inputs. */
uint64_t point_inputs_digest(const Point *point, const Config *config);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PointInputs, point_inputs_unref)
