/* The constraint solver, which runs inside the host for every input. Private to core/args.
 *
 * Every input must give arguments that meet the constraints, in microseconds and without
 * allocating, and similar inputs must give similar arguments. So there is no search. The
 * compiler (lang/compiler.h) has given each constraint, as a rule, to one variable, and has
 * ordered the variables so that all else in a rule is known by its turn. decode.c goes through
 * them in that order, and for each:
 *
 * 1. reads the wanted value from the input;
 * 2. calls domain_of, which turns the variable's rules into a range. A rule with the variable
 * alone on the left gives a bound directly. Any other is linear in it, and is evaluated at 0 and
 * 1 to get its slope;
 * 3. calls domain_fit, which keeps the wanted value if the rules admit it, and otherwise moves
 * it into the range. `!=` and `in` leave gaps in a range, so then the result is tested against
 * the rules themselves, and its neighbours are tried.
 *
 * The solver is sound but not complete: what it returns meets every rule, but it may find
 * nothing where other choices for earlier variables would have worked. Integers are computed in
 * 128 bits and saturate, so they never wrap around. The functions keep no state of their own. */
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

/* What becomes of a wanted value outside the bounds. */
typedef enum {
    FIT_WRAP, /* it lands anywhere within them, which keeps mutations varied */
    FIT_CLAMP,
} FitMode;

/* Takes from `entries` one instance of each slot before `index` that shares its axis. */
void rule_values_load_siblings(RuleValues *scope, const Entries *entries, int index,
                               size_t instance);

bool rule_holds(const RuleValues *scope, const Rule *rule);

/* Narrows a domain by one rule over the integer `target`, which lies in `scope`. */
void domain_narrow(Domain *domain, RuleValues *scope, const Rule *rule, Number *target);

/* The domain under the variable's rules for `element`. It may be empty. */
Domain domain_of(RuleValues *scope, const Variable *variable, Number *target, int32_t element);

/* Applies the default bound of a count, given the host's. */
void domain_apply_default_bound(Domain *domain, const Variable *variable, Wide host);

/* Sets `target` to `wanted` if that is admitted, else to a value that is. False if none is found.
 */
bool domain_fit(const Domain *domain, RuleValues *scope, const Variable *variable, Number *target,
                Number wanted, FitMode fit);
