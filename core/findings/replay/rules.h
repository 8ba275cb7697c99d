/* What a point says about its arguments, as text: the part of it that findings keep, and by which
 * they are excluded. Private to core/findings. */
#pragma once

#include "core/findings/record/finding.h"

typedef struct {
    char *fuzz;
    GStrv require;
    ConfigUntil until;
    bool fails_allocations;
} Rules;

Rules *rules_new(const char *fuzz, const char *const *require, ConfigUntil until);
Rules *rules_copy(const Rules *rules);

/* NULL if vivo.conf has no such point. */
Rules *rules_of_config(const Config *config, const char *point);

/* A copy with one more constraint. */
Rules *rules_with(const Rules *rules, const char *constraint);
void rules_free(Rules *rules);

/* Differs for rules that may exclude other inputs. It is stored. */
uint64_t rules_hash(const Rules *rules);
ArgSpec *rules_compile(const Rules *rules, const Signature *signature, GError **error);

/* An input's rules for a function that may have changed since: renamed parameters are followed,
 * and what names things that are gone is dropped. */
Rules *rules_adapt(const FindingInput *input, const Signature *signature);

bool signature_has_parameter(const Signature *signature, const char *name);

/* Whether `text` uses `name` as a variable, rather than as a member or part of a word. */
bool expression_mentions(const char *text, const char *name);

/* Whether all its variables are among `names`. Constants and types are told by their spelling. */
bool expression_has_only(const char *text, char **names);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rules, rules_free)
