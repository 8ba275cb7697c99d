/* What a point says about its arguments, as text: the part of it that findings keep, and by which
 * they are excluded. For this folder alone. */
#pragma once

#include "core/findings/finding.h"
#include "core/host/recording.h"

typedef struct {
    char *fuzz;
    GStrv require;
    ConfigUntil until;
} Rules;

Rules *rules_new(const char *fuzz, const char *const *require, ConfigUntil until);
Rules *rules_of_input(const FindingInput *input);

/* NULL if vivo.conf has no such point. */
Rules *rules_of_config(const Config *config, const char *point);

/* A copy with one more constraint. */
Rules *rules_with(const Rules *rules, const char *constraint);
void rules_free(Rules *rules);

uint64_t rules_hash(const Rules *rules);
ArgSpec *rules_compile(const Rules *rules, const Signature *signature, GError **error);

/* An input's rules for a function that may have changed since: renamed parameters are followed,
 * and what names things that are gone is dropped. */
Rules *rules_adapt(const FindingInput *input, const Signature *signature);

/* Rules, compiled, with the calls that supply the values to which their constraints refer. */
typedef struct {
    const Rules *rules;
    const Signature *signature;
    const ArgSpec *spec;
    const Recording *recording; /* or NULL: a constraint on a value not at hand then holds */
} Judge;

/* The constraint that `values` break at the call with the key `call`, as a new string, or NULL.
 * `host`, the values recorded with them, serves if the recording lacks the call. Both may be NULL.
 */
char *judge_values(const Judge *judge, const char *call, const ArgValues *host,
                   const ArgValues *values);

/* What excludes an input: a constraint, the fuzz list or `until`. A new string, or NULL. */
char *judge_input(const Judge *judge, const FindingInput *input);

/* Whether `text` uses `name` as a variable, rather than as a member or part of a word. */
bool expression_mentions(const char *text, const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rules, rules_free)
