/* Gives each comparison a target: the one fuzzed operand that is chosen to meet it, once the
 * others are known. */
#include "core/args/lang/compiler.h"
#include "core/args/lang/types.h"

#define MAX_ENUMERATORS 256

/* The count of an array, or of a pointer to one object, is a constant. */
static const Expr *fold_count(Compiler *compiler, const Expr *operand, const void *data)
{
    (void)data;
    const PathNode *node = operand->node;
    const Slot *slot = node->draft ? &node->draft->slot : NULL;
    if (operand->kind != EXPR_COUNT)
        return operand;
    if (node->type->kind == TYPE_ARRAY && !(slot && slot->terminated))
        return expr_constant(compiler, (Number){node->type->length}, false);
    if (slot && slot->role == ROLE_THROUGH)
        return expr_constant(compiler, (Number){1}, false);
    return operand;
}

static Comparison comparison_map(Compiler *compiler, Comparison comparison, ExprReplace *replace,
                                 const void *data)
{
    return (Comparison){expr_map(compiler, comparison.left, replace, data), comparison.relation,
                        expr_map(compiler, comparison.right, replace, data)};
}

static void imply(Compiler *compiler, PathNode *node, const char *what, Relation relation,
                  const Expr *right)
{
    Constraint *constraint = compiler_new0(compiler, Constraint);
    constraint->text = compiler_keep(compiler, g_strdup_printf("%s %s", node->name, what));
    constraint->place = node->place;
    constraint->implied = true;
    constraint->written =
        (Comparison){expr_operand(compiler, EXPR_VALUE, node, false), relation, right};
    /* First, so that a contradiction is reported at the user's line. */
    g_ptr_array_insert(compiler->constraints, 0, constraint);
}

static void imply_enumerators(Compiler *compiler, PathNode *node)
{
    const Type *type = node->type;
    if (type->kind != TYPE_ENUM || node->widened || !type->n_enumerators ||
        type->n_enumerators > MAX_ENUMERATORS)
        return;
    /* The host may combine flags. If a constraint names the enum, only `in` can allow that. */
    const Expr *set = NULL;
    if (!node->is_element && !node->draft->axis && !node->used)
        set = expr_set(compiler, expr_operand(compiler, EXPR_VALUE, node, true), NULL);
    for (size_t i = type->n_enumerators; i-- > 0;) {
        Number value = {type->enumerators[i].value};
        set = expr_set(compiler, expr_constant(compiler, value, false), set);
    }
    imply(compiler, node, "is one of its enumerators", RELATION_IN, set);
}

static void imply_from_type(Compiler *compiler, SlotDraft *draft)
{
    PathNode *node = draft->node;
    if (!draft->slot.fuzzed || !draft->slot.width || node->is_file || type_is_stream(node->type))
        return;
    if (draft->slot.role == ROLE_SCALAR) {
        imply_enumerators(compiler, node);
        return;
    }
    bool restricted_text = draft->slot.terminated && node->children->len;
    if (!restricted_text && node->type->target->kind != TYPE_ENUM)
        return;
    PathNode *every = node_element(compiler, node, STEP_EVERY, 0, node->place);
    every->is_element = true;
    every->draft = draft;
    if (restricted_text)
        imply(compiler, every, "is no terminator", RELATION_NE,
              expr_constant(compiler, (Number){0}, false));
    imply_enumerators(compiler, every);
}

/* Putting definitions in may have made it larger than it was written. */
static bool is_small(const Expr *expr)
{
    return (expr->kind == EXPR_SET || expr->size <= 2 * MAX_EXPR_SIZE) && expr->depth <= MAX_STACK;
}

static bool check_size(Compiler *compiler, const Constraint *constraint, Comparison comparison)
{
    if (is_small(comparison.left) && is_small(comparison.right))
        return true;
    return compiler_fail(compiler, constraint->place, "\"%.60s\" is too complex; simplify it",
                         constraint->text);
}

static bool is_fuzzed_count(const Expr *expr)
{
    return expr->kind == EXPR_COUNT && operand_is_fuzzed(expr);
}

static const Expr *substitute(Compiler *compiler, const Expr *operand, const void *data)
{
    (void)compiler;
    const Comparison *definition = data;
    if (expr_is(operand, definition->left))
        return definition->right;
    return operand;
}

/* Whether `count == expr` lets `other` be solved for the operands of `expr` instead. */
static bool can_substitute(const Comparison *definition, const Comparison *other)
{
    if (!(expr_mentions(other->left, definition->left) ||
          expr_mentions(other->right, definition->left)) ||
        definition->right->real || other->left->real || other->right->real ||
        (other->relation == RELATION_IN && !definition->right->node))
        return false;
    bool any_fuzzed = false;
    g_autoptr(GPtrArray) operands = expr_operands(definition->right);
    for (guint i = 0; i < operands->len; i++) {
        const Expr *operand = operands->pdata[i];
        if (!operand_is_fuzzed(operand))
            continue;
        if (!expr_is_linear_in(definition->right, operand) || expr_mentions(other->left, operand) ||
            expr_mentions(other->right, operand) ||
            operand->node->draft->axis != definition->left->node->draft->axis)
            return false;
        any_fuzzed = true;
    }
    return any_fuzzed;
}

static const Expr *as_constant(Compiler *compiler, const Expr *operand, const void *data)
{
    (void)operand;
    return expr_constant(compiler, (Number){*(const int *)data}, false);
}

/* Notes `count(buf) == len * scale + bias`, so that `len` can follow from the input's size. */
static void link_length(Compiler *compiler, const Comparison *definition)
{
    g_autoptr(GPtrArray) operands = expr_operands(definition->right);
    if (operands->len != 1)
        return;
    const Expr *length = operands->pdata[0];
    if (length->kind != EXPR_VALUE || !operand_is_fuzzed(length) || operand_is_element(length) ||
        definition->right->real || !expr_is_linear_in(definition->right, length) ||
        length->node->draft->peer)
        return;
    Wide bias = expr_map(compiler, definition->right, as_constant, &(int){0})->constant.integer;
    Wide one = expr_map(compiler, definition->right, as_constant, &(int){1})->constant.integer;
    if (one <= bias || one - bias > MAX_DATA || bias < -(Wide)MAX_DATA || bias > MAX_DATA)
        return;

    SlotDraft *buffer = definition->left->node->draft, *scalar = length->node->draft;
    buffer->length_slot = scalar;
    scalar->peer = buffer;
    scalar->slot.scale = one - bias;
    scalar->slot.bias = bias;
}

/* Higher for the operand that must be the target: an element, then one of many. */
static int operand_precedence(const Expr *operand)
{
    if (operand_is_element(operand))
        return 2;
    return operand_is_many(operand);
}

static int highest_precedence(const GPtrArray *operands)
{
    int highest = 0;
    for (guint i = 0; i < operands->len; i++)
        highest = MAX(highest, operand_precedence(operands->pdata[i]));
    return highest;
}

/* After `count(buf) == len`, whatever else is asked of the count is asked of `len`. */
static bool define_count(Compiler *compiler, Constraint *definition)
{
    Comparison *equation = &definition->solved;
    if (equation->relation != RELATION_EQ)
        return true;
    if (!is_fuzzed_count(equation->left) && is_fuzzed_count(equation->right))
        *equation = comparison_mirror(*equation);
    if (!is_fuzzed_count(equation->left) || equation->left->node->draft->derived ||
        expr_mentions(equation->right, equation->left))
        return true;
    /* In `count(v) == s[*]` the count decides the elements, of which there may be none. */
    g_autoptr(GPtrArray) operands = expr_operands(equation->right);
    if (highest_precedence(operands) > operand_precedence(equation->left))
        return true;

    equation->left->node->draft->derived = true;
    link_length(compiler, equation);
    for (guint i = 0; i < compiler->constraints->len; i++) {
        Constraint *other = compiler->constraints->pdata[i];
        if (other == definition || other->subject || !can_substitute(equation, &other->solved))
            continue;
        other->solved = comparison_map(compiler, other->solved, substitute, equation);
        if (!check_size(compiler, other, other->solved))
            return false;
    }
    return true;
}

static const Expr *choose_target(Comparison *comparison, const GPtrArray *operands)
{
    int highest = highest_precedence(operands);
    g_autoptr(GPtrArray) choices = g_ptr_array_new();
    g_ptr_array_add(choices, (void *)comparison->left);
    g_ptr_array_add(choices, (void *)comparison->right);
    for (guint i = operands->len; i-- > 0;)
        g_ptr_array_add(choices, operands->pdata[i]);
    for (guint i = 0; i < choices->len; i++) {
        const Expr *choice = choices->pdata[i];
        if (operand_is_fuzzed(choice) && operand_precedence(choice) == highest &&
            comparison_solve_for(comparison, choice))
            return choice;
    }
    return NULL;
}

static bool check_operand(Compiler *compiler, const Constraint *constraint, const Expr *operand)
{
    const Expr *target = constraint->target;
    if (!operand_is_many(operand) || (target && expr_is(operand, target)))
        return true;
    if (operand->orig)
        return compiler_fail(compiler, constraint->place,
                             "in \"%s\", orig() needs one value, but %s is an element or many",
                             constraint->text, operand->node->name);
    if (!target)
        return compiler_fail(compiler, constraint->place,
                             "\"%s\" cannot be enforced on %s; add it to the \"fuzz\" list",
                             constraint->text, operand->node->name);
    if (operand_is_element(operand) || operand->node->draft->axis != target->node->draft->axis)
        return compiler_fail(compiler, constraint->place,
                             "\"%s\" relates %s to %s; an element can be compared only with single "
                             "values, and with members of the same element",
                             constraint->text, target->node->name, operand->node->name);
    target->node->draft->slot.siblings = true;
    return true;
}

static bool fail_unsolvable(Compiler *compiler, const Constraint *constraint, const Expr *operand)
{
    const Comparison *solved = &constraint->solved;
    if (expr_is(solved->left, operand) && expr_mentions(solved->right, operand))
        return compiler_fail(
            compiler, constraint->place,
            "\"%s\" is a cycle: %s depends on itself; orig(%s) is the host's value",
            constraint->text, operand->node->name, operand->node->name);
    return compiler_fail(compiler, constraint->place,
                         "\"%s\" cannot be solved for %s; write that alone on the left",
                         constraint->text, operand->node->name);
}

static bool bind_constraint(Compiler *compiler, Constraint *constraint)
{
    Comparison *solved = &constraint->solved;
    g_autoptr(GPtrArray) operands = comparison_operands(solved);
    if (operand_is_fuzzed(solved->left) && expr_mentions(solved->right, solved->left))
        return fail_unsolvable(compiler, constraint, solved->left);

    const Expr *target = constraint->target = choose_target(solved, operands);
    for (guint i = 0; i < operands->len; i++) {
        const Expr *operand = operands->pdata[i];
        if (!target && operand_is_fuzzed(operand) &&
            (operands->len == 1 || !operand_is_many(operand)))
            return fail_unsolvable(compiler, constraint, operand);
        if (!check_operand(compiler, constraint, operand))
            return false;
        operand->node->draft->is_operand = true;
    }
    if (target && !operand_is_element(target) && solved->relation == RELATION_EQ &&
        expr_is(solved->left, target))
        target->node->draft->derived = true;
    return true;
}

bool bind_constraints(Compiler *compiler)
{
    for (guint i = 0; i < compiler->drafts->len; i++)
        imply_from_type(compiler, compiler->drafts->pdata[i]);

    g_autoptr(GPtrArray) comparisons = g_ptr_array_new();
    for (guint i = 0; i < compiler->constraints->len; i++) {
        Constraint *constraint = compiler->constraints->pdata[i];
        if (constraint->subject)
            continue;
        if (!check_size(compiler, constraint, constraint->written))
            return false;
        constraint->written = comparison_map(compiler, constraint->written, fold_count, NULL);
        constraint->solved = constraint->written;
        g_ptr_array_add(comparisons, constraint);
    }
    for (guint i = 0; i < comparisons->len; i++) {
        if (!define_count(compiler, comparisons->pdata[i]))
            return false;
    }
    for (guint i = 0; i < comparisons->len; i++) {
        if (!bind_constraint(compiler, comparisons->pdata[i]))
            return false;
    }
    return true;
}
