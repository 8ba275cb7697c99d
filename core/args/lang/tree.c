/* The nodes that paths name, and the expressions over them. */
#include "core/args/lang/compiler.h"
#include "core/args/lang/types.h"

static PathNode *node_get(Compiler *compiler, PathNode model, char *name)
{
    PathNode *node = g_hash_table_lookup(compiler->nodes, name);
    if (node) {
        g_free(name);
        return node;
    }
    node = compiler_new0(compiler, PathNode);
    *node = model;
    node->name = compiler_keep(compiler, name);
    node->type = model.field.type;
    node->children = g_ptr_array_new();
    if (node->parent) {
        node->param = node->parent->param;
        node->depth = node->parent->depth + 1;
    }
    g_ptr_array_add(node->parent ? node->parent->children : compiler->roots, node);
    g_hash_table_insert(compiler->nodes, name, node);
    return node;
}

PathNode *node_param(Compiler *compiler, unsigned position, ArgPlace place)
{
    PathNode model = {.step = STEP_PARAM, .param = position, .place = place};
    model.field = compiler->signature->params[position];
    return node_get(compiler, model, path_of_param(compiler->signature, position));
}

PathNode *node_member(Compiler *compiler, PathNode *parent, const Field *field, ArgPlace place)
{
    PathNode model = {.parent = parent, .step = STEP_MEMBER, .field = *field, .place = place};
    return node_get(compiler, model, path_of_member(parent->name, field->name));
}

PathNode *node_element(Compiler *compiler, PathNode *parent, PathStep step, uint32_t index,
                       ArgPlace place)
{
    static const Type byte = {.kind = TYPE_INT, .spelling = "unsigned char", .size = 1};
    const Type *type = parent->type->target;
    if (parent->type->target->kind == TYPE_VOID)
        type = &byte;
    PathNode model = {.parent = parent, .step = step, .index = index, .place = place};
    model.field = (Field){.name = "", .type = type, .offset = index * type->size};

    g_autofree char *subscript = NULL;
    if (step == STEP_EVERY)
        subscript = g_strdup("*");
    else
        subscript = g_strdup_printf("%u", index);
    bool star = step == STEP_INDEX && index == 0 && parent->type->kind == TYPE_POINTER;
    return node_get(compiler, model, path_of_element(parent->name, star ? NULL : subscript));
}

PathNode *node_find_every(const PathNode *parent)
{
    for (guint i = 0; i < parent->children->len; i++) {
        PathNode *child = parent->children->pdata[i];
        if (child->step == STEP_EVERY)
            return child;
    }
    return NULL;
}

static const Expr *expr_new(Compiler *compiler, Expr model)
{
    Expr *expr = compiler_new0(compiler, Expr);
    *expr = model;
    expr->size = expr->depth = 1;
    const Expr *parts[] = {model.left, model.right};
    for (size_t i = 0; i < G_N_ELEMENTS(parts) && parts[i]; i++) {
        expr->size += parts[i]->size;
        expr->real |= parts[i]->real;
        /* The depth of the stack that evaluates it. */
        expr->depth = MAX(expr->depth, parts[i]->depth + (model.kind == EXPR_BINARY ? i : 0));
    }
    return expr;
}

const Expr *expr_constant(Compiler *compiler, Number value, bool real)
{
    Expr model = {.kind = EXPR_CONSTANT, .real = real};
    /* Specs are compared as bytes, so the union's unused half stays zero. */
    if (real)
        model.constant.real = value.real;
    else
        model.constant.integer = value.integer;
    return expr_new(compiler, model);
}

const Expr *expr_operand(Compiler *compiler, ExprKind kind, PathNode *node, bool orig)
{
    bool real = kind == EXPR_VALUE && node->type->kind == TYPE_FLOAT;
    return expr_new(compiler, (Expr){.kind = kind, .node = node, .orig = orig, .real = real});
}

const Expr *expr_binary(Compiler *compiler, OpCode op, const Expr *left, const Expr *right)
{
    if (left->kind != EXPR_CONSTANT || right->kind != EXPR_CONSTANT)
        return expr_new(compiler,
                        (Expr){.kind = EXPR_BINARY, .op = op, .left = left, .right = right});
    bool real = left->real || right->real;
    Number value = number_apply(op, real, number_convert(left->constant, left->real, real),
                                number_convert(right->constant, right->real, real));
    return expr_constant(compiler, value, real);
}

const Expr *expr_set(Compiler *compiler, const Expr *member, const Expr *rest)
{
    return expr_new(compiler, (Expr){.kind = EXPR_SET, .left = member, .right = rest});
}

const Expr *expr_mask(Compiler *compiler, const Expr *mask)
{
    const Expr *rest = expr_set(compiler, expr_constant(compiler, (Number){0}, false), NULL);
    return expr_new(compiler,
                    (Expr){.kind = EXPR_SET, .is_mask = true, .left = mask, .right = rest});
}

static void collect_operands(const Expr *expr, GPtrArray *operands)
{
    for (; expr; expr = expr->right) {
        if (expr->node)
            g_ptr_array_add(operands, (void *)expr);
        collect_operands(expr->left, operands);
    }
}

GPtrArray *expr_operands(const Expr *expr)
{
    GPtrArray *operands = g_ptr_array_new();
    collect_operands(expr, operands);
    return operands;
}

GPtrArray *comparison_operands(const Comparison *comparison)
{
    GPtrArray *operands = expr_operands(comparison->left);
    collect_operands(comparison->right, operands);
    return operands;
}

Comparison comparison_mirror(Comparison comparison)
{
    return (Comparison){comparison.right, relation_mirror(comparison.relation), comparison.left};
}

bool expr_is(const Expr *expr, const Expr *operand)
{
    return expr->node && expr->node == operand->node && expr->kind == operand->kind &&
           expr->orig == operand->orig;
}

bool expr_mentions(const Expr *expr, const Expr *operand)
{
    return expr && (expr_is(expr, operand) || expr_mentions(expr->left, operand) ||
                    expr_mentions(expr->right, operand));
}

/* As a polynomial in `operand`; more than 1 if it is none. */
static unsigned degree(const Expr *expr, const Expr *operand)
{
    if (expr->kind != EXPR_BINARY)
        return expr_is(expr, operand);
    unsigned left = degree(expr->left, operand), right = degree(expr->right, operand);
    if (expr->op == OP_DIVIDE) {
        if (left || right)
            return 2;
        return 0;
    }
    if (expr->op == OP_MULTIPLY)
        return left + right;
    return MAX(left, right);
}

bool expr_is_linear_in(const Expr *expr, const Expr *operand)
{
    return degree(expr, operand) <= 1;
}

const Expr *expr_map(Compiler *compiler, const Expr *expr, ExprReplace *replace, const void *data)
{
    if (!expr || expr->kind == EXPR_CONSTANT)
        return expr;
    if (expr->node)
        return replace(compiler, expr, data);
    const Expr *left = expr_map(compiler, expr->left, replace, data);
    const Expr *right = expr_map(compiler, expr->right, replace, data);
    if (left == expr->left && right == expr->right)
        return expr;
    if (expr->kind == EXPR_SET)
        return expr_set(compiler, left, right);
    return expr_binary(compiler, expr->op, left, right);
}

bool operand_is_fuzzed(const Expr *operand)
{
    if (!operand->node || operand->orig)
        return false;
    const Slot *slot = &operand->node->draft->slot;
    return slot->fuzzed && (operand->kind == EXPR_VALUE || slot->source != FROM_HOST);
}

bool operand_is_element(const Expr *operand)
{
    return operand->kind == EXPR_VALUE && operand->node->is_element;
}

bool operand_is_many(const Expr *operand)
{
    return operand_is_element(operand) || operand->node->draft->axis;
}

bool comparison_solve_for(Comparison *comparison, const Expr *operand)
{
    if (expr_is(comparison->right, operand) && !expr_mentions(comparison->left, operand))
        *comparison = comparison_mirror(*comparison);
    if (expr_is(comparison->left, operand))
        return !expr_mentions(comparison->right, operand);
    return comparison->relation != RELATION_IN && !comparison->left->real &&
           !comparison->right->real && expr_is_linear_in(comparison->left, operand) &&
           expr_is_linear_in(comparison->right, operand);
}
