/* Writes drafts and constraints out as one ArgSpec. */
#include "core/args/lang/compiler.h"

#include <math.h>

typedef struct {
    Compiler *compiler;
    GByteArray *block; /* the header, the slots, then their entries' heads and all text */
    GArray *ops;
    GArray *rules;
    GArray *checks;
} Emitter;

/* Appends at a multiple of 8, and pads to one. */
static uint32_t append(GByteArray *block, const void *data, size_t size)
{
    static const uint8_t zeros[8];
    uint32_t offset = block->len;
    g_byte_array_append(block, data, size);
    g_byte_array_append(block, zeros, align8(size) - size);
    return offset;
}

static void emit_ops(Emitter *emitter, const Expr *expr)
{
    if (!expr)
        return;
    emit_ops(emitter, expr->left);
    emit_ops(emitter, expr->right);
    if (expr->kind == EXPR_SET)
        return;
    Op op = {.constant = expr->constant, .code = expr->op, .real = expr->real};
    if (expr->node) {
        if (expr->orig)
            op.code = OP_ORIG;
        else if (operand_is_element(expr))
            op.code = OP_ELEMENT;
        else
            op.code = OP_VALUE;
        op.slot = expr->node->draft->index;
    }
    g_array_append_val(emitter->ops, op);
}

static SpecSpan emit_expr(Emitter *emitter, const Expr *expr)
{
    uint32_t first = emitter->ops->len;
    emit_ops(emitter, expr);
    return (SpecSpan){first, emitter->ops->len - first};
}

static Rule make_rule(Emitter *emitter, Comparison comparison, const Expr *target)
{
    const Expr *left = comparison.left;
    Rule rule = {
        .element = EVERY_ELEMENT,
        .relation = comparison.relation,
        .bare = target && expr_is(left, target),
        .real = left->real || comparison.right->real,
        .round = left->node && left->real && left->node->type->size == sizeof(float),
        .fixed = true,
        .is_mask = comparison.right->is_mask,
    };
    rule.left = emit_expr(emitter, left);
    rule.right = emit_expr(emitter, comparison.right);
    if (target && operand_is_element(target) && target->node->step == STEP_INDEX)
        rule.element = target->node->index;

    g_autoptr(GPtrArray) operands = comparison_operands(&comparison);
    for (guint i = 0; target && i < operands->len; i++) {
        const Expr *operand = operands->pdata[i];
        if (!expr_is(operand, target) && (operand_is_fuzzed(operand) || operand_is_many(operand)))
            rule.fixed = false;
    }
    return rule;
}

/* Whether the variable's interval says all that the constraint does. */
static bool is_in_bounds(const Constraint *constraint)
{
    const Comparison *solved = &constraint->solved;
    const Expr *target = constraint->target;
    const Expr *bound = solved->right;
    if (!expr_is(solved->left, target) || bound->kind != EXPR_CONSTANT)
        return false;
    if (solved->relation == RELATION_NE || target->real || bound->real)
        return false;
    if (bound->constant.integer != (int64_t)bound->constant.integer)
        return false;
    if (operand_is_element(target) && target->node->step == STEP_INDEX)
        return false;
    return expr_is(constraint->written.left, target) || expr_is(constraint->written.right, target);
}

/* The rules that bind a draft's element or itself; for a NULL draft, those that bind nothing. */
static SpecSpan emit_rules(Emitter *emitter, const SlotDraft *draft, bool element)
{
    uint32_t first = emitter->rules->len;
    for (guint i = 0; i < emitter->compiler->constraints->len; i++) {
        const Constraint *constraint = emitter->compiler->constraints->pdata[i];
        const Expr *target = constraint->target;
        const SlotDraft *bound = target ? target->node->draft : NULL;
        if (constraint->subject || bound != draft)
            continue;
        if (target && (operand_is_element(target) != element || is_in_bounds(constraint)))
            continue;
        Rule rule = make_rule(emitter, constraint->solved, target);
        g_array_append_val(emitter->rules, rule);
    }
    return (SpecSpan){first, emitter->rules->len - first};
}

/* Whether args_read knows all else in the comparison by the time that it comes to `count`. */
static bool can_measure(const Comparison *comparison, const Expr *count, bool *siblings)
{
    const SlotDraft *counted = count->node->draft;
    g_autoptr(GPtrArray) operands = comparison_operands(comparison);
    for (guint i = 0; i < operands->len; i++) {
        const Expr *operand = operands->pdata[i];
        const SlotDraft *draft = operand->node->draft;
        if (expr_is(operand, count))
            continue;
        bool early = draft->slot.role == ROLE_SCALAR && !draft->axis && !operand->orig;
        if (operand_is_element(operand) || (draft->axis && draft->axis != counted->axis) ||
            (!early && draft->index >= counted->index))
            return false;
        *siblings |= draft->axis != NULL;
    }
    return true;
}

static SpecSpan emit_measures(Emitter *emitter, SlotDraft *draft)
{
    uint32_t first = emitter->rules->len;
    const Expr *count = expr_operand(emitter->compiler, EXPR_COUNT, draft->node, false);
    for (guint i = 0; i < emitter->compiler->constraints->len; i++) {
        const Constraint *constraint = emitter->compiler->constraints->pdata[i];
        Comparison comparison = constraint->written;
        if (constraint->subject ||
            !(expr_mentions(comparison.left, count) || expr_mentions(comparison.right, count)) ||
            !comparison_solve_for(&comparison, count) ||
            !can_measure(&comparison, count, &draft->slot.siblings))
            continue;
        Rule rule = make_rule(emitter, comparison, count);
        g_array_append_val(emitter->rules, rule);
    }
    return (SpecSpan){first, emitter->rules->len - first};
}

/* Beyond 64 bits an interval is not exact, and the rules take over. */
static Wide wide_bound(long double bound, Wide beyond)
{
    if (fabsl(bound) < 0x1p64L)
        return (Wide)bound;
    return beyond;
}

static void fill_variable(Variable *variable, Interval interval, const Slot *slot, bool is_count)
{
    variable->real = !is_count && slot->number == ARG_FLOAT;
    variable->width = slot->width;
    variable->low = wide_bound(interval.low, -WIDE_MAX);
    variable->high = wide_bound(interval.high, WIDE_MAX);

    Type bytes = {.kind = variable->real ? TYPE_FLOAT : TYPE_INT, .size = slot->width};
    bytes.is_signed = slot->number == ARG_SIGNED;
    Interval any = type_interval(&bytes, 0);
    variable->plain = !is_count && !variable->rules.length && interval.low == any.low &&
                      interval.high == any.high;
}

static uint32_t emit_head(Emitter *emitter, const SlotDraft *draft)
{
    const PathNode *node = draft->node;
    const Slot *slot = &draft->slot;
    g_autoptr(GString) names = g_string_new(node->name);
    g_string_append_printf(g_string_append_c(names, '\0'), "%.200s", node->type->spelling);
    ValueEntry head = {
        .head_size = sizeof head + align8(names->len + 1),
        .place = draft->place,
        .rank = draft->rank,
        .param = node->param,
        .kind = slot->kind,
        .number = slot->number,
        .width = slot->width,
        .fuzzed = slot->fuzzed,
        .is_inline = slot->role == ROLE_ARRAY,
    };
    uint32_t offset = append(emitter->block, &head, sizeof head);
    append(emitter->block, names->str, names->len + 1);
    return offset;
}

static int16_t index_of(const SlotDraft *draft)
{
    if (!draft)
        return NO_SLOT;
    return draft->index;
}

static void emit_slot(Emitter *emitter, SlotDraft *draft)
{
    Slot *slot = &draft->slot;
    slot->parent = index_of(draft->parent);
    slot->axis = index_of(draft->axis);
    slot->peer = index_of(draft->peer);
    slot->length_slot = index_of(draft->length_slot);
    slot->head = draft->has_entry ? emit_head(emitter, draft) : 0;
    slot->own.rules = emit_rules(emitter, draft, false);
    slot->element.rules = emit_rules(emitter, draft, true);
    if (slot->role == ROLE_POINTER)
        slot->measures = emit_measures(emitter, draft);
    fill_variable(&slot->own, draft->own, slot, slot->role != ROLE_SCALAR);
    fill_variable(&slot->element, draft->element, slot, false);
    slot->own.plain &= !draft->is_operand;
    memcpy(&((ArgSpec *)emitter->block->data)->slots[draft->index], slot, sizeof *slot);
}

static void add_check(Emitter *emitter, SpecCheck check, const char *text, unsigned line)
{
    check.text = append(emitter->block, text, strlen(text) + 1);
    check.line = line;
    g_array_append_val(emitter->checks, check);
}

/* The operand whose instances or elements a check runs over, if there is one. */
static const Expr *check_subject(const Comparison *comparison)
{
    g_autoptr(GPtrArray) operands = comparison_operands(comparison);
    const Expr *subject = NULL;
    for (guint i = 0; i < operands->len; i++) {
        const Expr *operand = operands->pdata[i];
        if (operand_is_element(operand) || (!subject && operand_is_many(operand)))
            subject = operand;
    }
    return subject;
}

static void emit_check(Emitter *emitter, const Constraint *constraint)
{
    SpecCheck check = {.slot = NO_SLOT};
    if (constraint->kind == CONSTRAINT_COMPARISON) {
        Comparison comparison = constraint->written;
        if (constraint->target && expr_is(comparison.right, constraint->target))
            comparison = comparison_mirror(comparison);
        const Expr *subject = check_subject(&comparison);
        check.rule = make_rule(emitter, comparison, subject);
        if (subject && operand_is_element(subject))
            check.kind = CHECK_ELEMENTS;
        else
            check.kind = CHECK_RULE;
        if (subject)
            check.slot = index_of(subject->node->draft);
    } else if (constraint->kind == CONSTRAINT_STRING || constraint->kind == CONSTRAINT_FILE) {
        if (constraint->kind == CONSTRAINT_STRING)
            check.kind = CHECK_STRING;
        else
            check.kind = CHECK_FILE;
        check.slot = index_of(constraint->subject->draft);
    } else {
        return;
    }
    add_check(emitter, check, constraint->text, constraint->place.line);
}

static void emit_checks(Emitter *emitter)
{
    const Compiler *compiler = emitter->compiler;
    for (guint i = 0; i < compiler->constraints->len; i++) {
        const Constraint *constraint = compiler->constraints->pdata[i];
        if (!constraint->implied)
            emit_check(emitter, constraint);
    }
    for (guint i = 0; i < compiler->drafts->len; i++) {
        const SlotDraft *draft = compiler->drafts->pdata[i];
        if (!draft->slot.fuzzed || draft->slot.nullable || draft->slot.role != ROLE_POINTER)
            continue;
        g_autofree char *text = g_strdup_printf("%s is not NULL", draft->node->name);
        add_check(emitter, (SpecCheck){.kind = CHECK_NOT_NULL, .slot = draft->index}, text,
                  compiler->source->fuzz.line);
    }
}

static uint32_t append_array(GByteArray *block, GArray *array)
{
    return append(block, array->data, (size_t)array->len * g_array_get_element_size(array));
}

ArgSpec *emit_spec(Compiler *compiler)
{
    ArgSpec header = {.header_size = lay_out_input(compiler), .n_slots = compiler->order->len};
    g_autoptr(GArray) ops = g_array_new(FALSE, FALSE, sizeof(Op));
    g_autoptr(GArray) rules = g_array_new(FALSE, FALSE, sizeof(Rule));
    g_autoptr(GArray) checks = g_array_new(FALSE, FALSE, sizeof(SpecCheck));
    Emitter emitter = {compiler, g_byte_array_new(), ops, rules, checks};
    g_byte_array_set_size(emitter.block, sizeof header + header.n_slots * sizeof(Slot));

    for (guint i = 0; i < compiler->order->len; i++)
        emit_slot(&emitter, compiler->order->pdata[i]);
    header.conditions = emit_rules(&emitter, NULL, false);
    emit_checks(&emitter);

    header.ops = append_array(emitter.block, ops);
    header.rules = append_array(emitter.block, rules);
    header.checks = append_array(emitter.block, checks);
    header.is_input = compiler->is_input;
    header.is_stream = compiler->is_stream;
    header.n_checks = checks->len;
    header.size = emitter.block->len;
    memcpy(emitter.block->data, &header, sizeof header);
    return (ArgSpec *)g_byte_array_free(emitter.block, FALSE);
}
