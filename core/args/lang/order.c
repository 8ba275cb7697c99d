/* Orders the slots so that each comes after all it depends on, and lays out the input: which
 * values have bytes in its header, and which buffer takes the rest. */
#include "core/args/lang/compiler.h"

typedef struct {
    SlotDraft *draft;
    const Constraint *constraint; /* NULL where it is the shape that asks for it */
} Dependency;

static GArray *dependencies_of(const Compiler *compiler, const SlotDraft *draft)
{
    GArray *dependencies = g_array_new(FALSE, FALSE, sizeof(Dependency));
    if (draft->parent)
        g_array_append_val(dependencies, ((Dependency){draft->parent, NULL}));
    if (draft->slot.role == ROLE_END)
        g_array_append_val(dependencies, ((Dependency){draft->peer, NULL}));

    for (guint i = 0; i < compiler->constraints->len; i++) {
        const Constraint *constraint = compiler->constraints->pdata[i];
        if (!constraint->target || constraint->target->node->draft != draft)
            continue;
        g_autoptr(GPtrArray) operands = comparison_operands(&constraint->solved);
        for (guint j = 0; j < operands->len; j++) {
            const Expr *operand = operands->pdata[j];
            if (!operand->orig && operand->node->draft != draft)
                g_array_append_val(dependencies, ((Dependency){operand->node->draft, constraint}));
        }
    }
    return dependencies;
}

/* `path` leads to a draft that is on it already. */
static bool fail_cycle(Compiler *compiler, const GArray *path, guint start)
{
    g_autoptr(GString) steps = g_string_new(NULL);
    const Constraint *last = NULL;
    for (guint i = start + 1; i < path->len; i++) {
        const Dependency *step = &g_array_index(path, Dependency, i);
        g_string_append_printf(steps, "%s%s depends on %s", steps->len ? ", and " : "",
                               step[-1].draft->node->name, step->draft->node->name);
        if (!step->constraint)
            continue;
        g_string_append_printf(steps, " by \"%s\"", step->constraint->text);
        if (!last || step->constraint->place.require >= last->place.require)
            last = step->constraint;
    }
    return compiler_fail(compiler, last ? last->place : (ArgPlace){-1, 0, 1},
                         "the constraints form a cycle: %s; drop one, or write them with the same "
                         "name on the left",
                         steps->str);
}

static bool visit(Compiler *compiler, GArray *path, Dependency step)
{
    if (step.draft->index >= 0)
        return true;
    g_array_append_val(path, step);
    for (guint i = 0; i + 1 < path->len; i++) {
        if (g_array_index(path, Dependency, i).draft == step.draft)
            return fail_cycle(compiler, path, i);
    }
    g_autoptr(GArray) dependencies = dependencies_of(compiler, step.draft);
    for (guint i = 0; i < dependencies->len; i++) {
        Dependency dependency = g_array_index(dependencies, Dependency, i);
        dependency.draft->slot.feeds = true;
        if (!visit(compiler, path, dependency))
            return false;
    }
    g_array_set_size(path, path->len - 1);
    step.draft->index = compiler->order->len;
    g_ptr_array_add(compiler->order, step.draft);
    return true;
}

bool order_slots(Compiler *compiler)
{
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(Dependency));
    /* What is not fuzzed, and scalars, go first where they can: counts are measured by them. */
    for (int pass = 0; pass < 3; pass++) {
        for (guint i = 0; i < compiler->drafts->len; i++) {
            SlotDraft *draft = compiler->drafts->pdata[i];
            int turn = 1;
            if (draft->slot.role == ROLE_SCALAR)
                turn = 0;
            else if (draft->slot.fuzzed)
                turn = 2;
            if (turn == pass && !visit(compiler, path, (Dependency){draft, NULL}))
                return false;
        }
    }
    return true;
}

static bool takes_from_cursor(const SlotDraft *draft)
{
    const Slot *slot = &draft->slot;
    return slot->fuzzed && (draft->axis || (slot->role != ROLE_SCALAR && slot->width));
}

/* Marks, by index, `root` and all that depends on it. */
static void mark_dependents(const Compiler *compiler, const SlotDraft *root, bool *marked)
{
    for (guint i = 0; i < compiler->order->len; i++) {
        marked[i] = compiler->order->pdata[i] == root;
        g_autoptr(GArray) dependencies = dependencies_of(compiler, compiler->order->pdata[i]);
        for (guint j = 0; j < dependencies->len; j++)
            marked[i] |= marked[g_array_index(dependencies, Dependency, j).draft->index];
    }
}

static void move_to_end(Compiler *compiler, const bool *marked)
{
    GPtrArray *order = g_ptr_array_new();
    for (int late = 0; late < 2; late++) {
        for (guint i = 0; i < compiler->order->len; i++) {
            SlotDraft *draft = compiler->order->pdata[i];
            if (marked[i] != late)
                continue;
            draft->index = order->len;
            g_ptr_array_add(order, draft);
        }
    }
    g_ptr_array_unref(compiler->order);
    compiler->order = order;
}

/* The rest of the input is known only after all others have taken their bytes. So a buffer can
 * take it only if none of those depends on its size. */
static bool give_rest(Compiler *compiler, SlotDraft *buffer)
{
    SlotDraft *root = buffer->length_slot ? buffer->length_slot : buffer;
    if (buffer->axis || buffer->slot.role != ROLE_POINTER || !buffer->slot.width ||
        (root->slot.source != FROM_HEADER && root->slot.source != FROM_TEXT))
        return false;

    bool marked[MAX_SLOTS] = {false};
    mark_dependents(compiler, root, marked);
    for (guint i = 0; i < compiler->order->len; i++) {
        const SlotDraft *draft = compiler->order->pdata[i];
        if (marked[i] && draft != buffer && takes_from_cursor(draft))
            return false;
    }
    root->slot.source = FROM_REST;
    move_to_end(compiler, marked);
    return true;
}

/* The last buffer takes the rest; a string only if there is none, since it can end in a NUL. */
static void choose_rest(Compiler *compiler)
{
    for (int strings = 0; strings < 2; strings++) {
        for (guint i = compiler->drafts->len; i-- > 0;) {
            SlotDraft *draft = compiler->drafts->pdata[i];
            if ((draft->slot.source == FROM_TEXT) == strings && give_rest(compiler, draft))
                return;
        }
    }
}

uint32_t lay_out_input(Compiler *compiler)
{
    for (guint i = 0; i < compiler->drafts->len; i++) {
        SlotDraft *draft = compiler->drafts->pdata[i];
        bool constant = draft->own.low == draft->own.high;
        if (draft->slot.source != FROM_HOST && (draft->derived || constant))
            draft->slot.source = FROM_RULES;
        draft->slot.feeds |= draft->slot.role != ROLE_SCALAR;
    }
    choose_rest(compiler);

    uint32_t size = 0;
    for (guint i = 0; i < compiler->drafts->len; i++) {
        SlotDraft *draft = compiler->drafts->pdata[i];
        Slot *slot = &draft->slot;
        if (slot->nullable && !draft->axis)
            slot->null_header = size++;
        if (slot->source == FROM_HEADER) {
            slot->header = size;
            size += slot->role == ROLE_SCALAR ? slot->width : COUNT_BYTES;
        }
    }
    return size;
}
