/* Writing findings to the store; for this folder alone. Every change leaves the finding's state
 * and summary true to its inputs. */
#pragma once

#include "core/findings/record/finding.h"

/* No finding keeps more inputs. */
#define FINDING_MAX_INPUTS 8

void finding_input_free(FindingInput *input);

/* The id of the finding that a crash belongs to, or of the one that it would begin. */
char *finding_identify(Store *store, const Report *report, const char *point, bool *known,
                       GError **error);

/* Whether `finding` would be the better for keeping `input`. */
bool finding_wants_input(const Finding *finding, const FindingInput *input);

/* Keeps `input` under `id`, making the finding if need be, and dropping its most redundant input
 * if it has too many. It replaces an input with the same call and values. */
bool finding_add_input(Store *store, const char *id, const FindingInput *input, GError **error);

/* Overwrites the input in `input->row`. */
bool finding_update_input(Store *store, const char *id, const FindingInput *input, GError **error);

/* Derives the state and the summary afresh, after a change made by other means. */
bool finding_update_state(Store *store, const char *id, GError **error);

/* The text in the first column of each of a query's rows. It frees the query. */
GStrv ledger_strings(Query *query, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FindingInput, finding_input_free)
