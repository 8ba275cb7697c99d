/* One parameter of a planned call, and the parts of a term that are made from it. The files
 * arguments*.c share these. All texts live as long as the draft. */
#pragma once

#include "core/driver_synth/plan_draft.h"

#define CALL_PARAM_SEED_MAX 1024 /* bytes of a host's data that go into a plan */

typedef struct {
    PlanDraft *draft;
    PlannedCall *site;
    size_t index;
    const Field *field;
    const Type *type;
    unsigned uses;
    unsigned hints;
} CallParam;

CallParam call_param_at(PlanDraft *draft, PlannedCall *site, size_t index);

/* A name that nothing else in the plan has. */
const char *call_param_name(const CallParam *param);

/* What the site's sample passed, or NULL. */
const SampleObject *call_param_passed_object(const CallParam *param);

/* `name`, or `name = "what the host passed"`. A `size` of -1 is that of a string. */
const char *call_param_seeded(const CallParam *param, const char *name, int64_t size);

/* The constants that the parameter is compared with, each after a comma. Numbers count from `least`
 * in magnitude up to `most`. `spare`, unless NULL, gets a small number that is none of them. */
const char *call_param_list_constants(const CallParam *param, uint64_t least, uint64_t most,
                                      int *spare);

/* Of a pointer. */
bool call_param_is_output(const CallParam *param);

/* "+" if the function frees it, else "". */
const char *call_param_ownership_prefix(const CallParam *param);

/* For a stream, a descriptor or a file's name. */
const char *call_param_file_term(const CallParam *param);

const char *draft_spell_integer(PlanDraft *draft, const Type *type, int64_t value);

/* In arguments_numbers.c. The site's pointers have their terms by then. */
const char *call_param_number_term(const CallParam *param);

/* In arguments_pairs.c: gives terms to the buffers that have a length or an end, and to those. */
void arguments_complete_pairs(PlanDraft *draft, PlannedCall *site);
