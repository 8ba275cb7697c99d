#include "plugins/cc/flow.h"

/* Bounds the walk through forwarding blocks, which may form a loop. */
#define MAX_FORWARDS 4096

typedef struct {
    const Ir *ir;
    GHashTable *nodes; /* by first block */
    GQueue unexplored;
} Flow;

static void edge_clear(void *data)
{
    FlowEdge *edge = data;
    g_clear_pointer(&edge->cases, g_array_unref);
}

static void node_free(void *data)
{
    FlowNode *node = data;
    g_ptr_array_unref(node->blocks);
    g_array_unref(node->edges);
    g_free(node);
}

/* A jump out of a scope stores its destination's number in this variable, and the scope's cleanup
 * block switches on it. */
static bool is_slot(LLVMValueRef address)
{
    return LLVMIsAAllocaInst(address) && g_str_has_prefix(ir_name(address), "cleanup.dest.slot");
}

static bool loads_slot(LLVMValueRef value)
{
    return LLVMIsALoadInst(value) && is_slot(LLVMGetOperand(value, 0));
}

static bool stores_slot(LLVMValueRef instruction)
{
    return LLVMIsAStoreInst(instruction) && is_slot(LLVMGetOperand(instruction, 1));
}

bool flow_is_bookkeeping(LLVMValueRef instruction)
{
    if (LLVMIsABitCastInst(instruction))
        return LLVMIsAAllocaInst(LLVMGetOperand(instruction, 0));
    return ir_calls(instruction, "llvm.dbg.") || ir_calls(instruction, "llvm.lifetime.") ||
           ir_calls(instruction, "__vivo_lazy_") || loads_slot(instruction) ||
           stores_slot(instruction);
}

bool flow_edge_is_choice(const FlowEdge *edge)
{
    return edge->kind >= MODEL_TRUE && edge->kind <= MODEL_DEFAULT;
}

static void track_slot(LLVMBasicBlockRef block, LLVMValueRef *slot)
{
    IR_EACH_INSTRUCTION (instruction, block) {
        if (stores_slot(instruction))
            *slot = LLVMIsAConstantInt(LLVMGetOperand(instruction, 0));
    }
}

/* Where a terminator is certain to lead, given the slot's value if known; else NULL. */
static LLVMBasicBlockRef sole_target(LLVMValueRef terminator, LLVMValueRef slot)
{
    if (LLVMGetInstructionOpcode(terminator) == LLVMBr && !LLVMIsConditional(terminator))
        return LLVMGetSuccessor(terminator, 0);
    if (!slot || !LLVMIsASwitchInst(terminator) || !loads_slot(LLVMGetOperand(terminator, 0)))
        return NULL;
    for (unsigned i = 1; i < LLVMGetNumSuccessors(terminator); i++) {
        if (ir_case_value(terminator, i) == slot)
            return LLVMGetSuccessor(terminator, i);
    }
    return LLVMGetSwitchDefaultDest(terminator);
}

/* An empty block stays if it may stand for a statement, such as `break`. */
static bool only_forwards(LLVMBasicBlockRef block)
{
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
    IR_EACH_INSTRUCTION (instruction, block) {
        if (instruction != terminator && !flow_is_bookkeeping(instruction))
            return false;
    }
    const char *name = ir_name(LLVMBasicBlockAsValue(block));
    return !LLVMInstructionGetDebugLoc(terminator) || strstr(name, "cleanup") ||
           g_str_has_prefix(name, "while.exit");
}

static LLVMBasicBlockRef skip_forwarding(LLVMBasicBlockRef block, LLVMValueRef slot)
{
    for (unsigned i = 0; i < MAX_FORWARDS && only_forwards(block); i++) {
        track_slot(block, &slot);
        LLVMBasicBlockRef next = sole_target(LLVMGetBasicBlockTerminator(block), slot);
        if (!next)
            break;
        block = next;
    }
    return block;
}

static FlowNode *node_at(Flow *flow, LLVMBasicBlockRef block)
{
    FlowNode *node = g_hash_table_lookup(flow->nodes, block);
    if (node)
        return node;
    node = g_new0(FlowNode, 1);
    node->blocks = g_ptr_array_new();
    node->edges = g_array_new(FALSE, FALSE, sizeof(FlowEdge));
    g_array_set_clear_func(node->edges, edge_clear);
    g_ptr_array_add(node->blocks, block);
    g_hash_table_insert(flow->nodes, block, node);
    g_queue_push_tail(&flow->unexplored, node);
    return node;
}

/* Takes in the blocks that checks split off. At most one of them ends as the source does. */
static void absorb_checks(const Ir *ir, FlowNode *node)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_hash_table_add(seen, node->blocks->pdata[0]);
    for (unsigned i = 0; i < node->blocks->len; i++) {
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(node->blocks->pdata[i]);
        bool is_check = ir_is_check(ir, terminator);
        if (!is_check || !node->terminator)
            node->terminator = terminator;
        for (unsigned j = 0; is_check && j < LLVMGetNumSuccessors(terminator); j++) {
            if (g_hash_table_add(seen, LLVMGetSuccessor(terminator, j)))
                g_ptr_array_add(node->blocks, LLVMGetSuccessor(terminator, j));
        }
    }
}

static void add_edge(Flow *flow, FlowNode *node, ModelEdgeKind kind, LLVMBasicBlockRef target,
                     LLVMValueRef slot)
{
    bool unseen = kind == MODEL_COMPUTED || kind == MODEL_EXCEPTION;
    FlowEdge edge = {.kind = kind, .target = target};
    edge.to = node_at(flow, unseen ? target : skip_forwarding(target, slot));
    edge.to->n_predecessors++;
    edge.to->counted |= unseen;
    g_array_append_val(node->edges, edge);
}

static void add_case(FlowEdge *edge, LLVMValueRef value)
{
    if (LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64)
        return;
    int64_t number = LLVMConstIntGetSExtValue(value);
    if (!edge->cases)
        edge->cases = g_array_new(FALSE, FALSE, sizeof number);
    g_array_append_val(edge->cases, number);
}

/* One edge for each distinct target. A switch's first successor is its default, which goes last. */
static void add_many_edges(Flow *flow, FlowNode *node, LLVMValueRef slot)
{
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    bool is_switch = LLVMIsASwitchInst(node->terminator);
    unsigned count = LLVMGetNumSuccessors(node->terminator);
    for (unsigned i = 1; i <= count; i++) {
        LLVMBasicBlockRef target = LLVMGetSuccessor(node->terminator, i % count);
        if (strcmp(ir_name(LLVMBasicBlockAsValue(target)), "unreachable") == 0)
            continue;
        if (!g_hash_table_contains(positions, target)) {
            g_hash_table_insert(positions, target, GUINT_TO_POINTER(node->edges->len));
            add_edge(flow, node, is_switch ? MODEL_CASE : MODEL_COMPUTED, target, slot);
        }
        FlowEdge *edge = &g_array_index(node->edges, FlowEdge,
                                        GPOINTER_TO_UINT(g_hash_table_lookup(positions, target)));
        if (is_switch && i == count)
            edge->kind = MODEL_DEFAULT;
        else if (is_switch)
            add_case(edge, ir_case_value(node->terminator, i));
    }
}

/* For `if (!x)` clang tests x and swaps the targets, whose names still tell the source's sense. */
static bool is_negated(LLVMBasicBlockRef first, LLVMBasicBlockRef second)
{
    static const char *const true_sides[] = {"if.then",  "cond.true", "land.lhs.true",
                                             "land.rhs", "lor.end",   NULL};
    static const char *const false_sides[] = {"if.else", "if.end",   "cond.false", "lor.lhs.false",
                                              "lor.rhs", "land.end", NULL};
    return ir_block_is_named(first, false_sides) && ir_block_is_named(second, true_sides);
}

static ModelEnd add_edges(Flow *flow, FlowNode *node)
{
    LLVMValueRef terminator = node->terminator;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(terminator);
    if (opcode == LLVMRet || opcode == LLVMResume)
        return MODEL_RETURNS;
    if (ir_is_check(flow->ir, terminator) || LLVMGetNumSuccessors(terminator) == 0)
        return MODEL_UNREACHABLE;

    LLVMValueRef slot = NULL;
    for (unsigned i = 0; i < node->blocks->len; i++)
        track_slot(node->blocks->pdata[i], &slot);
    LLVMBasicBlockRef first = LLVMGetSuccessor(terminator, 0);
    LLVMBasicBlockRef sole = sole_target(terminator, slot);
    if (sole || opcode == LLVMInvoke) {
        add_edge(flow, node, MODEL_JUMP, sole ? sole : first, slot);
        if (!sole)
            add_edge(flow, node, MODEL_EXCEPTION, LLVMGetSuccessor(terminator, 1), slot);
        return MODEL_JUMPS;
    }
    if (opcode == LLVMBr && first != LLVMGetSuccessor(terminator, 1)) {
        LLVMBasicBlockRef second = LLVMGetSuccessor(terminator, 1);
        bool negated = is_negated(first, second);
        add_edge(flow, node, negated ? MODEL_FALSE : MODEL_TRUE, first, slot);
        add_edge(flow, node, negated ? MODEL_TRUE : MODEL_FALSE, second, slot);
    } else if (opcode == LLVMBr) {
        add_edge(flow, node, MODEL_JUMP, first, slot);
        return MODEL_JUMPS;
    } else {
        add_many_edges(flow, node, slot);
    }
    return MODEL_BRANCHES;
}

/* The node that only `node` leads to, and always does; or NULL. */
static FlowNode *continuation(const FlowNode *node)
{
    if (node->end != MODEL_JUMPS || node->edges->len != 1)
        return NULL;
    FlowNode *next = g_array_index(node->edges, FlowEdge, 0).to;
    return next != node && next->n_predecessors == 1 && !next->counted ? next : NULL;
}

static void merge_run(Flow *flow, FlowNode *node)
{
    for (FlowNode *next; (next = continuation(node));) {
        g_ptr_array_extend(node->blocks, next->blocks, NULL, NULL);
        node->terminator = next->terminator;
        node->end = next->end;
        g_array_unref(node->edges);
        node->edges = g_array_ref(next->edges);
        g_hash_table_remove(flow->nodes, next->blocks->pdata[0]);
        node_free(next);
    }
}

GPtrArray *flow_build(const Ir *ir, LLVMValueRef function)
{
    g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
    Flow flow = {.ir = ir, .nodes = nodes, .unexplored = G_QUEUE_INIT};
    node_at(&flow, LLVMGetEntryBasicBlock(function))->counted = true;
    for (FlowNode *node; (node = g_queue_pop_head(&flow.unexplored));) {
        absorb_checks(ir, node);
        node->end = add_edges(&flow, node);
    }
    IR_EACH_BLOCK (block, function) {
        FlowNode *node = g_hash_table_lookup(nodes, block);
        if (node)
            merge_run(&flow, node);
    }

    GPtrArray *ordered = g_ptr_array_new_with_free_func(node_free);
    IR_EACH_BLOCK (block, function) {
        FlowNode *node = g_hash_table_lookup(nodes, block);
        if (node) {
            node->index = ordered->len;
            g_ptr_array_add(ordered, node);
        }
    }
    return ordered;
}
