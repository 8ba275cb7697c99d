/* What a campaign with --changed-since says about the change: its lines, and its findings. */
#pragma once

#include <jansson.h>

#include "core/actions/fuzz.h"

/* Each prints nothing if the campaign was not asked for that. */
void change_summary_print_lines(const FuzzResult *result);
void change_summary_print_findings(const FuzzResult *result);

/* Adds the keys `changes`, `new_findings` and `base_checks`, which are null in that case. */
void change_summary_add_json(const FuzzResult *result, json_t *object);
