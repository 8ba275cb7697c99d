/* Evaluating rules, and finding the value nearest to a wish that they all admit. Private to
 * core/args. */
#pragma once

#include "core/args/layout.h"

/* What the ops of a rule can refer to. */
typedef struct {
    const ArgSpec *spec;
    Entries host;
    Number value[MAX_SLOTS];
    Number element;
} RuleValues;

/* What a variable's rules leave, with the other variables as they are. */
typedef struct {
    Wide low;
    Wide high;
    const Rule *set; /* one that lists the values, if any does */
    bool gaps;       /* not all between the bounds is admitted */
    int32_t element;
} Domain;

/* What becomes of a wish outside the bounds. */
typedef enum {
    FIT_WRAP, /* it lands anywhere within them, which keeps mutations varied */
    FIT_CLAMP,
} Fit;

/* Takes from `entries` one instance of each slot before `index` that shares its axis. */
void rule_values_load_siblings(RuleValues *scope, const Entries *entries, int index,
                               size_t instance);

bool rule_holds(const RuleValues *scope, const Rule *rule);

/* Narrows a domain by one rule over the integer `target`, which lies in `scope`. */
void domain_narrow(Domain *domain, RuleValues *scope, const Rule *rule, Number *target);

/* The domain under the variable's rules for `element`. It may be empty. */
Domain domain_of(RuleValues *scope, const Variable *variable, Number *target, int32_t element);

/* Applies the default bound of a count, given the host's. */
void domain_soften(Domain *domain, const Variable *variable, Wide host);

/* Sets `target` to `wish` if that is admitted, else to a value that is. False if none is found. */
bool domain_fit(const Domain *domain, RuleValues *scope, const Variable *variable, Number *target,
                Number wish, Fit fit);
