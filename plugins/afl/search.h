/* Works through the draws (plugins/wire/draws.h): fills batches with the mutants of each, and deals
 * with what they find. AFL++ is what runs them, so all this happens a step at a time, in its hooks.
 *
 * A batch holds inputs of one draw. Where there are no batches, it holds one input, which AFL++
 * runs itself. */
#pragma once

#include "plugins/afl/bytes.h"
#include "plugins/wire/channel.h"

typedef struct Search Search;

/* NULL if that fails. */
Search *search_new(Channel *channel);
void search_free(Search *search);

/* AFL++ has chosen this entry of its queue. */
void search_set_entry(Search *search, Bytes entry);

/* Whether the scheduler chooses the seeds, rather than AFL++. */
bool search_is_steered(const Search *search);

/* For mutants that AFL++ makes. While the first holds, search_add takes a mutant of the seed. */
bool search_wants_mutant(Search *search);
Bytes search_seed(const Search *search);
void search_add(Search *search, Bytes mutant);

/* Readies the channel for AFL++'s next request, and returns the input to make it with. That may
 * take waiting for a turn. The plugin's own mutants fill what is left of the batch, with pieces of
 * `donor` among others. */
Bytes search_next_request(Search *search, Bytes donor);

/* The same for a request that AFL++ makes for its own ends. */
void search_let_run(Search *search);
