#include "core/args/solve.h"

#include <float.h>

void rule_values_load_siblings(RuleValues *scope, const Entries *entries, int index,
                               size_t instance)
{
    const Slot *slots = scope->spec->slots;
    for (int i = 0; i < index; i++) {
        if (slots[i].axis == slots[index].axis && entries->of[i])
            scope->value[i] = entry_number(entries->of[i], instance);
    }
}

static Wide saturate(Wide value)
{
    if (value > WIDE_MAX)
        return WIDE_MAX;
    if (value < -WIDE_MAX)
        return -WIDE_MAX;
    return value;
}

static Wide magnitude(Wide value)
{
    return value < 0 ? -value : value;
}

static Wide multiply(Wide a, Wide b)
{
    if (a == (int64_t)a && b == (int64_t)b)
        return saturate(a * b);
    if (a == 0 || magnitude(b) <= WIDE_MAX / magnitude(a))
        return a * b;
    bool same_sign = (a < 0) == (b < 0);
    return same_sign ? WIDE_MAX : -WIDE_MAX;
}

static Wide integer_apply(unsigned code, Wide a, Wide b)
{
    switch (code) {
    case OP_ADD:
        return saturate(a + b);
    case OP_SUBTRACT:
        return saturate(a - b);
    case OP_MULTIPLY:
        return multiply(a, b);
    default:
        if (!b)
            return 0;
        return a / b;
    }
}

static double real_apply(unsigned code, double a, double b)
{
    switch (code) {
    case OP_ADD:
        return a + b;
    case OP_SUBTRACT:
        return a - b;
    case OP_MULTIPLY:
        return a * b;
    default:
        if (b == 0)
            return 0;
        return a / b;
    }
}

Number number_apply(OpCode code, bool real, Number a, Number b)
{
    if (real)
        return (Number){.real = real_apply(code, a.real, b.real)};
    return (Number){integer_apply(code, a.integer, b.integer)};
}

static inline Number operand(const RuleValues *scope, const Op *op, bool real)
{
    Number value = op->constant;
    if (op->code == OP_VALUE)
        value = scope->value[op->slot];
    else if (op->code == OP_ELEMENT)
        value = scope->element;
    else if (op->code == OP_ORIG)
        value = entry_number(scope->host.of[op->slot], 0);
    if (op->real == real)
        return value;
    return number_convert(value, op->real, real);
}

static Number evaluate(const RuleValues *scope, SpecSpan code, bool real)
{
    const Op *ops = spec_ops(scope->spec, code);
    Number top = operand(scope, &ops[0], real);
    Number below[MAX_STACK];
    size_t depth = 0;
    for (uint32_t i = 1; i < code.length; i++) {
        if (ops[i].code < OP_ADD) {
            below[depth++] = top;
            top = operand(scope, &ops[i], real);
        } else if (depth) {
            top = number_apply(ops[i].code, real, below[--depth], top);
        }
    }
    return top;
}

/* The right side of a rule, or a part of it. */
static Number evaluate_right(const RuleValues *scope, const Rule *rule, SpecSpan code)
{
    Number value = evaluate(scope, code, rule->real);
    if (rule->round)
        value.real = (float)value.real;
    return value;
}

static Number set_member(const RuleValues *scope, const Rule *set, uint32_t index)
{
    return evaluate_right(scope, set, (SpecSpan){set->right.first + index % set->right.length, 1});
}

static bool compare(unsigned relation, bool real, Number a, Number b)
{
    bool less, more, same;
    if (real) {
        less = a.real < b.real;
        more = a.real > b.real;
        same = a.real == b.real;
    } else {
        less = a.integer < b.integer;
        more = a.integer > b.integer;
        same = a.integer == b.integer;
    }
    switch (relation) {
    case RELATION_NE:
        return !same;
    case RELATION_LT:
        return less;
    case RELATION_LE:
        return less || same;
    case RELATION_GT:
        return more;
    case RELATION_GE:
        return more || same;
    default:
        return same;
    }
}

bool rule_holds(const RuleValues *scope, const Rule *rule)
{
    Number left = evaluate(scope, rule->left, rule->real);
    if (rule->relation != RELATION_IN)
        return compare(rule->relation, rule->real, left, evaluate_right(scope, rule, rule->right));
    if (rule->is_mask)
        return (left.integer & ~set_member(scope, rule, 0).integer) == 0;
    for (uint32_t i = 0; i < rule->right.length; i++) {
        if (compare(RELATION_EQ, rule->real, left, set_member(scope, rule, i)))
            return true;
    }
    return false;
}

/* Narrows by `x RELATION q`, where q is a number from `floor` to `ceiling`. */
static void narrow(Domain *domain, unsigned relation, Wide floor, Wide ceiling)
{
    Wide low = ceiling;
    if (relation == RELATION_GT)
        low = floor + 1;
    Wide high = floor;
    if (relation == RELATION_LT)
        high = ceiling - 1;
    if (relation != RELATION_LT && relation != RELATION_LE && low > domain->low)
        domain->low = low;
    if (relation != RELATION_GT && relation != RELATION_GE && high < domain->high)
        domain->high = high;
}

static void narrow_bare(Domain *domain, const RuleValues *scope, const Rule *rule)
{
    Number bound = evaluate_right(scope, rule, rule->right);
    if (!rule->real) {
        narrow(domain, rule->relation, bound.integer, bound.integer);
        return;
    }
    Wide whole = number_convert(bound, true, false).integer;
    narrow(domain, rule->relation, whole - ((double)whole > bound.real),
           whole + ((double)whole < bound.real));
    /* Doubles are coarser than large integers, so the rule has the last word. */
    domain->gaps = true;
}

static Wide difference_at(RuleValues *scope, const Rule *rule, Number *target, Wide x)
{
    target->integer = x;
    return evaluate(scope, rule->left, false).integer - evaluate(scope, rule->right, false).integer;
}

/* Two probes turn the rule into `slope * x RELATION level`. */
static void narrow_linear(Domain *domain, RuleValues *scope, const Rule *rule, Number *target)
{
    Wide level = -difference_at(scope, rule, target, 0);
    Wide slope = difference_at(scope, rule, target, 1) + level;
    /* This covers a slope of 0, and probes that saturated. */
    domain->gaps = true;
    if (slope == 0)
        return;

    unsigned relation = rule->relation;
    if (slope < 0) {
        slope = -slope;
        level = -level;
        relation = relation_mirror(relation);
    }
    Wide quotient = level / slope, rest = level % slope;
    narrow(domain, relation, quotient - (rest < 0), quotient + (rest > 0));
}

void domain_narrow(Domain *domain, RuleValues *scope, const Rule *rule, Number *target)
{
    if (rule->relation == RELATION_IN || rule->relation == RELATION_NE) {
        domain->gaps = true;
        if (rule->relation == RELATION_IN && rule->bare)
            domain->set = rule;
    } else if (rule->bare) {
        narrow_bare(domain, scope, rule);
    } else {
        narrow_linear(domain, scope, rule, target);
    }
}

static bool rule_binds(const Rule *rule, int32_t element)
{
    return rule->element == EVERY_ELEMENT || rule->element == element;
}

Domain domain_of(RuleValues *scope, const Variable *variable, Number *target, int32_t element)
{
    Domain domain = {variable->low, variable->high, NULL, false, element};
    const Rule *rules = spec_rules(scope->spec, variable->rules);
    for (uint32_t i = 0; i < variable->rules.length; i++) {
        if (!rule_binds(&rules[i], element))
            continue;
        if (!variable->real)
            domain_narrow(&domain, scope, &rules[i], target);
        else if (rules[i].relation == RELATION_IN)
            domain.set = &rules[i];
    }
    return domain;
}

void domain_apply_default_bound(Domain *domain, const Variable *variable, Wide host)
{
    if (!variable->default_high || domain->set)
        return;
    Wide high = host > variable->default_high ? host : variable->default_high;
    if (high < domain->low)
        high = domain->low + variable->default_high;
    if (high < domain->high)
        domain->high = high;
}

static bool admit(const Domain *domain, RuleValues *scope, const Variable *variable, Number *target,
                  Number value)
{
    *target = value;
    if (variable->real) {
        if (!__builtin_isfinite(value.real))
            return false;
    } else {
        if (value.integer < domain->low || value.integer > domain->high)
            return false;
        if (!domain->gaps)
            return true;
    }

    const Rule *rules = spec_rules(scope->spec, variable->rules);
    for (uint32_t i = 0; i < variable->rules.length; i++) {
        if (rule_binds(&rules[i], domain->element) && !rule_holds(scope, &rules[i]))
            return false;
    }
    return true;
}

static bool fit_set(const Domain *domain, RuleValues *scope, const Variable *variable,
                    Number *target, uint32_t start)
{
    start %= domain->set->right.length;
    for (uint32_t i = 0; i < domain->set->right.length; i++) {
        Number member = set_member(scope, domain->set, start + i);
        if (admit(domain, scope, variable, target,
                  number_convert(member, domain->set->real, variable->real)))
            return true;
    }
    return false;
}

/* Other rules may refuse the wanted bits, so ever fewer of them are tried, and then each alone. */
static bool fit_mask(const Domain *domain, RuleValues *scope, const Variable *variable,
                     Number *target, Wide wanted)
{
    Wide mask = set_member(scope, domain->set, 0).integer;
    for (Wide some = wanted & mask; some; some &= some - 1) {
        if (admit(domain, scope, variable, target, (Number){some}))
            return true;
    }
    if (admit(domain, scope, variable, target, (Number){0}))
        return true;
    for (Wide rest = mask; rest; rest &= rest - 1) {
        if (admit(domain, scope, variable, target, (Number){rest & -rest}))
            return true;
    }
    return admit(domain, scope, variable, target, (Number){mask});
}

static bool fit_integer(const Domain *domain, RuleValues *scope, const Variable *variable,
                        Number *target, Wide value, FitMode fit)
{
    if (domain->low > domain->high)
        return false;
    if (value < domain->low || value > domain->high) {
        if (fit == FIT_CLAMP || domain->low == domain->high) {
            value = value < domain->low ? domain->low : domain->high;
        } else {
            Wide size = domain->high - domain->low + 1;
            Wide step = (value - domain->low) % size;
            if (step < 0)
                step += size;
            value = domain->low + step;
        }
    }
    /* A rule makes at most one gap, so an admitted value is no further away than this. */
    for (uint32_t step = 0; step <= variable->rules.length; step++) {
        if (admit(domain, scope, variable, target, (Number){value - step}) ||
            admit(domain, scope, variable, target, (Number){value + step}))
            return true;
    }
    return false;
}

/* The value of the variable's type that lies `steps` places from `value`. */
static double real_step(const Variable *variable, double value, int steps)
{
    uint8_t bytes[8];
    unsigned width = variable->width == 4 ? 4 : 8;
    number_store(bytes, ARG_FLOAT, width, (Number){.real = value});
    Wide sign = (Wide)1 << (8 * width - 1);
    Wide bits = number_load(bytes, ARG_UNSIGNED, width).integer;
    /* Without the sign bit, the bit patterns of floats are in the order of their values. */
    Wide place = bits;
    if (bits >= sign)
        place = sign - bits;
    place += steps;
    bits = place;
    if (place < 0)
        bits = sign - place;
    number_store(bytes, ARG_UNSIGNED, width, (Number){bits});
    return number_load(bytes, ARG_FLOAT, width).real;
}

static void real_bounds(const Domain *domain, const RuleValues *scope, const Variable *variable,
                        double *low, double *high)
{
    const Rule *rules = spec_rules(scope->spec, variable->rules);
    for (uint32_t i = 0; i < variable->rules.length; i++) {
        unsigned relation = rules[i].relation;
        if (!rule_binds(&rules[i], domain->element) || relation == RELATION_NE)
            continue;
        double bound = evaluate_right(scope, &rules[i], rules[i].right).real;
        if (relation != RELATION_LT && relation != RELATION_LE && bound > *low)
            *low = bound;
        if (relation != RELATION_GT && relation != RELATION_GE && bound < *high)
            *high = bound;
    }
}

static uint32_t real_hash(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits ^ bits >> 29) * 0x9e3779b97f4a7c15u >> 32;
}

static bool fit_real(const Domain *domain, RuleValues *scope, const Variable *variable,
                     Number *target, double wanted, FitMode fit)
{
    double limit = variable->width == 4 ? FLT_MAX : DBL_MAX;
    double low = -limit, high = limit;
    real_bounds(domain, scope, variable, &low, &high);

    double value = __builtin_isfinite(wanted) ? wanted : 0;
    if (value < low || value > high) {
        double share = real_hash(wanted) / 4294967296.0;
        if (fit == FIT_WRAP && low > -limit && high < limit && low < high)
            value = low * (1 - share) + high * share;
        else
            value = value < low ? low : high;
    }
    for (int step = 0; step <= (int)variable->rules.length + 1; step++) {
        if (admit(domain, scope, variable, target,
                  (Number){.real = real_step(variable, value, step)}) ||
            admit(domain, scope, variable, target,
                  (Number){.real = real_step(variable, value, -step)}))
            return true;
    }
    return false;
}

bool domain_fit(const Domain *domain, RuleValues *scope, const Variable *variable, Number *target,
                Number wanted, FitMode fit)
{
    if (admit(domain, scope, variable, target, wanted))
        return true;
    if (domain->set && domain->set->is_mask)
        return fit_mask(domain, scope, variable, target, wanted.integer);
    if (domain->set && variable->real)
        return fit_set(domain, scope, variable, target, real_hash(wanted.real));
    if (domain->set)
        return fit_set(domain, scope, variable, target, (uint32_t)wanted.integer);
    if (variable->real)
        return fit_real(domain, scope, variable, target, wanted.real, fit);
    return fit_integer(domain, scope, variable, target, wanted.integer, fit);
}
