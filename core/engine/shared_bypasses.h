/* What a campaign's threads share about the checks of one program: which are bypassed, which are
 * yet to be examined for being checksums, and what has happened at the checksums. Any thread may
 * call these functions. */
#pragma once

#include "core/host/bypasses.h"
#include "core/store/checksums.h"

typedef struct SharedBypasses SharedBypasses;

/* It borrows the program. `checksums`, of Checksum, are those that are known already. */
SharedBypasses *shared_bypasses_new(const Program *program, Config *config,
                                    const GArray *checksums);
void shared_bypasses_free(SharedBypasses *shared);

void shared_bypasses_set_config(SharedBypasses *shared, Config *config);

/* A reference to the present list. It is another array after each change. */
GArray *shared_bypasses_get(SharedBypasses *shared);

/* `point` is where it was found. */
void shared_bypasses_add_checksum(SharedBypasses *shared, const char *point, Checksum checksum);

/* An input has come to these comparisons, as uint32_t. Returns whether it is to be searched for
 * checksums: that is so for the first input that comes to one, and then for ever fewer. */
bool shared_bypasses_note_visit(SharedBypasses *shared, const GArray *comparisons);

/* Adds to the counts of a checksum; other checks have none. */
void shared_bypasses_count(SharedBypasses *shared, const char *point, uint32_t check,
                           ChecksumCounts counts);

/* Of ChecksumRow: what has been found or counted since the last call. */
GArray *shared_bypasses_take_news(SharedBypasses *shared);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SharedBypasses, shared_bypasses_free)
