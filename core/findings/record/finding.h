/* Loading a finding, and saying what it is. The types and the listing are the store's. */
#pragma once

#include "core/args/args.h"
#include "core/findings/record/state_name.h"
#include "core/store/finding_rows.h"

/* The finding, with its inputs, whose id or alias begins with `prefix`. None, or two, is a usage
 * error. */
Finding *finding_load(Store *store, const char *prefix, GError **error);

/* The input to show and to replay, of a finding from finding_load. */
const FindingInput *finding_best_input(const Finding *finding);

/* The best input that proves such a finding, or NULL. */
const FindingInput *finding_proving_input(const Finding *finding);

/* The name of the point's function, without any "file.c:". */
const char *finding_input_function(const FindingInput *input);

/* The crashing arguments of an input, and the host's own. */
const ArgValues *finding_input_values(const FindingInput *input);
const ArgValues *finding_input_host_values(const FindingInput *input);

/* Of Frame, innermost first: how the host reached the point. Their owners are not known. */
GPtrArray *finding_input_host_frames(const FindingInput *input);
GPtrArray *host_stack_frames(const char *stack); /* the same of HostCall.stack */

/* Whether one of these Frames is in a function of that base name. */
bool frames_have_function(const GPtrArray *frames, const char *function);

/* That of vivo.verdicts, or else the store's, or NULL. */
const char *finding_note(const Finding *finding);

/* "heap-buffer-overflow in parse (src/a.c:12)", as a new string. */
char *finding_title(const Finding *finding);

/* "grow (src/a.c:30)": where the allocation that had to fail is made. A new string, or NULL. */
char *finding_input_failed_allocation(const FindingInput *input);

/* Whether it is a false positive by vivo's own judgement. */
bool finding_is_dismissed(const Finding *finding);

/* What a reader must know beside the state, as a new string that may be empty: "by len <= 9",
 * "3 of 5 runs", "in host code, after the return", "invented state". */
char *finding_remarks(const Finding *finding);
