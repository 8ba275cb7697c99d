/* Writing findings to the store. Every change leaves the finding's state and summary true to its
 * inputs. */
#pragma once

#include "core/findings/record/finding.h"

/* A finding keeps more inputs only for further paths, and up to that many. */
#define FINDING_MAX_INPUTS 8
#define FINDING_MAX_PATHS 32

/* The id of the finding that a crash belongs to, or of the one that it would begin. */
char *finding_identify(Store *store, const Report *report, const char *point, bool *known,
                       GError **error);

/* For a new finding: group_id(), or if another bug has that, one from its signature. */
char *finding_unused_id(Store *store, const Report *report, const char *point, GError **error);

/* Whether they have the same point, call and values. */
bool inputs_are_equal(const FindingInput *a, const FindingInput *b);

/* Whether `finding` would be the better for keeping `input`. */
bool finding_wants_input(const Finding *finding, const FindingInput *input);

/* Keeps `input` under `id`, making the finding if need be, and dropping its most redundant input
 * if it has too many. It replaces an input with the same call and values. One that has no evidence
 * gets that of the best kept input of its point. */
bool finding_add_input(Store *store, const char *id, const FindingInput *input, GError **error);

/* Overwrites the input in `input->row`. */
bool finding_update_input(Store *store, const char *id, const FindingInput *input, GError **error);

/* Writes a finding that was loaded and changed in this transaction, but for its inputs. */
bool finding_save(Store *store, const Finding *finding, GError **error);

/* Derives the state and the summary afresh, after a change made by other means. */
bool finding_update_state(Store *store, const char *id, GError **error);

/* Records the user's verdict: "open", "false-positive", "flaky" or "fixed"; "auto" withdraws it.
 * It outlasts constraints and campaigns. Only a later build overrules one: an open finding that no
 * longer crashes is fixed, and a fixed one that crashes is open. A NULL `note` keeps the old. */
bool finding_mark(Store *store, const char *id, const char *verdict, const char *note,
                  GError **error);
