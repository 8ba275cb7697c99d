/* Narrows each variable to an interval that holds in every call, by carrying bounds through all
 * comparisons in both directions. So `a < b` keeps b from being 0 for an unsigned a, and a bound on
 * a count reaches its length. An empty interval is a contradiction. */
#include "core/args/lang/compiler.h"
#include "core/args/lang/types.h"

#include <math.h>

#define MAX_ROUNDS 64
#define DEFAULT_BYTES 65536 /* behind a pointer whose count has no bound */
#define DEFAULT_ITEMS 256   /* the same in elements, where each brings further values */
#define UNBOUNDED 0x1p30L   /* no constraint meant a count to reach this */

typedef struct {
    bool changed;
    bool empty;
} Propagation;

static const Interval everything = {-INFINITY, INFINITY};

Interval type_interval(const Type *type, unsigned bits)
{
    if (type->kind == TYPE_FLOAT)
        return everything;
    if (type->kind == TYPE_BOOL)
        return (Interval){0, 1};
    if (!bits)
        bits = 8 * MAX(type->size, 1);
    long double range = ldexpl(1, (int)bits);
    if (type->is_signed)
        return (Interval){-range / 2, range / 2 - 1};
    return (Interval){0, range - 1};
}

static long double product(long double a, long double b)
{
    if (a == 0 || b == 0)
        return 0;
    return a * b;
}

static Interval interval_around(long double a, long double b, long double c, long double d)
{
    return (Interval){fminl(fminl(a, b), fminl(c, d)), fmaxl(fmaxl(a, b), fmaxl(c, d))};
}

static Interval sum(Interval a, Interval b)
{
    return (Interval){a.low + b.low, a.high + b.high};
}

static Interval difference(Interval a, Interval b)
{
    return (Interval){a.low - b.high, a.high - b.low};
}

static Interval quotient(Interval a, Interval b)
{
    if (b.low <= 0 && b.high >= 0)
        return everything;
    return interval_around(a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high);
}

static Interval *variable_of(const Expr *operand)
{
    SlotDraft *draft = operand->node->draft;
    return operand_is_element(operand) ? &draft->element : &draft->own;
}

static Interval interval_of_leaf(const Expr *expr)
{
    if (expr->kind == EXPR_CONSTANT) {
        long double value;
        if (expr->real)
            value = expr->constant.real;
        else
            value = (long double)expr->constant.integer;
        return (Interval){value, value};
    }
    if (!expr->orig)
        return *variable_of(expr);
    if (expr->kind == EXPR_COUNT)
        return (Interval){0, UINT32_MAX};
    return type_interval(expr->node->type, expr->node->field.bit_size);
}

static Interval combine(const Expr *expr, Interval a, Interval b)
{
    if (expr->kind == EXPR_SET)
        return interval_around(a.low, a.high, b.low, b.high);
    if (expr->op == OP_ADD)
        return sum(a, b);
    if (expr->op == OP_SUBTRACT)
        return difference(a, b);
    if (expr->op == OP_MULTIPLY)
        return interval_around(product(a.low, b.low), product(a.low, b.high),
                               product(a.high, b.low), product(a.high, b.high));
    /* Rounded outwards, since the division may be of integers or not. */
    Interval exact = quotient(a, b);
    return (Interval){floorl(exact.low), ceill(exact.high)};
}

/* `parts`, unless NULL, gets the interval of each subtree, in prefix order. */
static Interval interval_of(const Expr *expr, Interval *parts)
{
    Interval whole;
    if (expr->left) {
        Interval *left_parts = NULL, *right_parts = NULL;
        if (parts) {
            left_parts = parts + 1;
            right_parts = left_parts + expr->left->size;
        }
        Interval a = interval_of(expr->left, left_parts), b = a;
        if (expr->right)
            b = interval_of(expr->right, right_parts);
        whole = combine(expr, a, b);
    } else {
        whole = interval_of_leaf(expr);
    }
    if (parts)
        *parts = whole;
    return whole;
}

static void narrow_variable(const Expr *operand, Interval within, Propagation *state)
{
    Interval *variable = variable_of(operand);
    if (!operand->real)
        within = (Interval){ceill(within.low), floorl(within.high)};
    within = (Interval){fmaxl(within.low, variable->low), fminl(within.high, variable->high)};
    state->empty |= within.low > within.high;
    /* A bound on one element says nothing of the others. */
    if (state->empty || (operand_is_element(operand) && operand->node->step == STEP_INDEX))
        return;
    state->changed |= within.low != variable->low || within.high != variable->high;
    *variable = within;
}

static void narrow_parts(const Expr *expr, const Interval *parts, Interval within,
                         Propagation *state)
{
    state->empty |= within.low > parts->high || within.high < parts->low;
    if (state->empty)
        return;
    if (expr->node && !expr->orig)
        narrow_variable(expr, within, state);
    if (expr->kind != EXPR_BINARY || expr->real || expr->op == OP_DIVIDE)
        return;

    const Interval *a = parts + 1, *b = a + expr->left->size;
    Interval left = quotient(within, *b), right = quotient(within, *a);
    if (expr->op == OP_ADD) {
        left = difference(within, *b);
        right = difference(within, *a);
    } else if (expr->op == OP_SUBTRACT) {
        left = sum(within, *b);
        right = difference(*a, within);
    }
    narrow_parts(expr->left, a, left, state);
    narrow_parts(expr->right, b, right, state);
}

static void narrow(const Expr *expr, Interval within, Propagation *state)
{
    g_autofree Interval *parts = g_new(Interval, expr->size);
    interval_of(expr, parts);
    narrow_parts(expr, parts, within, state);
}

static void narrow_left(Comparison side, Propagation *state)
{
    if (side.left->kind == EXPR_SET)
        return;
    Interval other = interval_of(side.right, NULL), within = other,
             now = interval_of(side.left, NULL);
    bool real = side.left->real || side.right->real;
    long double strict = !real && (side.relation == RELATION_LT || side.relation == RELATION_GT);
    if (side.relation == RELATION_LT || side.relation == RELATION_LE) {
        within = (Interval){-INFINITY, other.high - strict};
    } else if (side.relation == RELATION_GT || side.relation == RELATION_GE) {
        within = (Interval){other.low + strict, INFINITY};
    } else if (side.relation == RELATION_NE) {
        bool known = !real && other.low == other.high;
        within = (Interval){now.low + (known && now.low == other.low),
                            now.high - (known && now.high == other.low)};
    } else if (side.left->real) {
        /* A `float` equals a constant once that is rounded. */
        within = (Interval){other.low - fabsl(other.low) * 0x1p-23L,
                            other.high + fabsl(other.high) * 0x1p-23L};
    }
    narrow(side.left, within, state);
}

/* The constraint that leaves some variable no value, or NULL. */
static const Constraint *propagate(const Compiler *compiler)
{
    Propagation state = {.changed = true};
    for (int round = 0; round < MAX_ROUNDS && state.changed; round++) {
        state.changed = false;
        for (guint i = 0; i < compiler->constraints->len; i++) {
            const Constraint *constraint = compiler->constraints->pdata[i];
            if (constraint->subject)
                continue;
            narrow_left(constraint->written, &state);
            if (!constraint->written.left->real || constraint->written.relation != RELATION_EQ)
                narrow_left(comparison_mirror(constraint->written), &state);
            if (state.empty)
                return constraint;
        }
    }
    return NULL;
}

static bool is_count(const SlotDraft *draft)
{
    return draft->slot.role != ROLE_SCALAR;
}

static void start_intervals(SlotDraft *draft)
{
    const PathNode *node = draft->node;
    const Slot *slot = &draft->slot;
    if (!is_count(draft)) {
        draft->own = type_interval(node->type, slot->bit_size);
        return;
    }
    draft->own = (Interval){0, UINT32_MAX};
    if (slot->role == ROLE_ARRAY && slot->terminated)
        draft->own.high = slot->length - slot->fuzzed;
    if (slot->width && (slot->kind == ARG_FILE || slot->kind == ARG_STREAM))
        draft->element = (Interval){0, UINT8_MAX};
    else if (slot->width)
        draft->element = type_interval(node->type->target, 0);

    for (guint i = 0; slot->source != FROM_HOST && i < node->children->len; i++) {
        const PathNode *element = node->children->pdata[i];
        if (element->step == STEP_INDEX)
            draft->own.low = fminl(draft->own.high, fmaxl(draft->own.low, element->index + 1));
    }
}

/* In `count(buf) == w * h`, a negative w and h would meet the equation, but are never meant. */
static void keep_factors_positive(const Expr *expr)
{
    if (expr->kind != EXPR_BINARY)
        return;
    const Expr *parts[] = {expr->left, expr->right};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (expr->op == OP_MULTIPLY && parts[1 - i]->kind != EXPR_CONSTANT)
            narrow(parts[i], (Interval){0, INFINITY}, &(Propagation){0});
        keep_factors_positive(parts[i]);
    }
}

static void set_default_bound(SlotDraft *draft)
{
    SlotDraft *counted = is_count(draft) ? draft : draft->peer;
    if (!counted || counted->slot.source == FROM_HOST || counted->own.high < UNBOUNDED ||
        draft->derived)
        return;
    bool bytes = counted->slot.width && !counted->axis;
    uint32_t count = DEFAULT_ITEMS;
    if (bytes)
        count = DEFAULT_BYTES / counted->slot.width;
    if (!is_count(draft))
        count /= draft->slot.scale;
    draft->slot.own.default_high = MAX(count, 1);
}

static bool fail_too_large(Compiler *compiler, ArgPlace place, const char *subject)
{
    return compiler_fail(compiler, place,
                         "\"%s\" needs more than the 1 MiB that a fuzzed buffer can hold", subject);
}

static bool apply_limits(Compiler *compiler)
{
    for (guint i = 0; i < compiler->drafts->len; i++)
        set_default_bound(compiler->drafts->pdata[i]);
    for (guint i = 0; i < compiler->drafts->len; i++) {
        SlotDraft *draft = compiler->drafts->pdata[i];
        if (!is_count(draft) || draft->slot.source == FROM_HOST)
            continue;
        uint32_t most = MAX_DATA / draft->slot.stride;
        draft->own.high = fminl(draft->own.high, most);
    }
    const Constraint *too_large = propagate(compiler);
    if (!too_large)
        return true;
    return fail_too_large(compiler, too_large->place, too_large->text);
}

/* Names the other constraints over the same operands. */
bool fail_contradiction(Compiler *compiler, const Constraint *constraint)
{
    g_autoptr(GString) causes = g_string_new(NULL);
    g_autoptr(GPtrArray) operands = comparison_operands(&constraint->written);
    for (guint i = 0; i < compiler->constraints->len && causes->len < 200; i++) {
        const Constraint *other = compiler->constraints->pdata[i];
        bool related = false;
        for (guint j = 0; other != constraint && j < operands->len; j++)
            related |= expr_mentions(other->written.left, operands->pdata[j]) ||
                       expr_mentions(other->written.right, operands->pdata[j]);
        if (related)
            g_string_append_printf(causes, "%s\"%s\"", causes->len ? " and " : "", other->text);
    }
    if (causes->len)
        return compiler_fail(compiler, constraint->place,
                             "\"%s\" contradicts %s: no value meets them all; loosen or drop one",
                             constraint->text, causes->str);
    const Expr *first = NULL;
    if (operands->len)
        first = operands->pdata[0];
    if (first && first->kind == EXPR_VALUE)
        return compiler_fail(compiler, constraint->place,
                             "\"%s\" is a contradiction: it can never hold, as %s is %s",
                             constraint->text, first->node->name, first->node->type->spelling);
    return compiler_fail(compiler, constraint->place,
                         "\"%s\" is a contradiction: it can never hold", constraint->text);
}

bool narrow_bounds(Compiler *compiler)
{
    for (guint i = 0; i < compiler->drafts->len; i++)
        start_intervals(compiler->drafts->pdata[i]);
    const Constraint *contradiction = propagate(compiler);
    if (contradiction)
        return fail_contradiction(compiler, contradiction);

    for (guint i = 0; i < compiler->constraints->len; i++) {
        const Constraint *constraint = compiler->constraints->pdata[i];
        if (constraint->target && constraint->target->kind == EXPR_COUNT &&
            constraint->solved.relation == RELATION_EQ)
            keep_factors_positive(constraint->solved.right);
    }
    return apply_limits(compiler);
}
