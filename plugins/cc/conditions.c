#include "plugins/cc/conditions.h"

#include "plugins/cc/comparison.h"

#define MACRO_BLOCKS_MAX 64

typedef struct {
    const ConditionsRequest *request;
    OriginFinder *finder;
    GArray *origins;
    GArray *observed;
    const FlowNode *node;
    uint32_t block; /* its row */
} Describer;

/* A test, in the form of a ModelCondition. `right` is NULL for a switch, and for a plain truth. */
typedef struct {
    ModelCondition row;
    LLVMValueRef instruction;
    LLVMValueRef left, right;
} Test;

static void add_origins(Describer *describer, ModelOrigin use)
{
    for (unsigned i = 0; i < describer->origins->len; i++) {
        ModelOrigin origin = g_array_index(describer->origins, ModelOrigin, i);
        origin.block = describer->block;
        origin.use = use.use;
        origin.call = use.call;
        origin.argument = use.argument;
        model_writer_add(describer->request->model, MODEL_ORIGINS, &origin, 1);
    }
    g_array_set_size(describer->origins, 0);
}

static Relation opposite(Relation relation)
{
    return relation ^ 1;
}

static Relation mirrored(Relation relation)
{
    static const Relation mirror[] = {RELATION_EQUAL,   RELATION_UNEQUAL, RELATION_GREATER,
                                      RELATION_AT_MOST, RELATION_LESS,    RELATION_AT_LEAST};
    return mirror[relation];
}

static Relation relation_of_integers(LLVMIntPredicate predicate)
{
    switch (predicate) {
    case LLVMIntEQ:
        return RELATION_EQUAL;
    case LLVMIntNE:
        return RELATION_UNEQUAL;
    case LLVMIntULT:
    case LLVMIntSLT:
        return RELATION_LESS;
    case LLVMIntUGE:
    case LLVMIntSGE:
        return RELATION_AT_LEAST;
    case LLVMIntUGT:
    case LLVMIntSGT:
        return RELATION_GREATER;
    default:
        return RELATION_AT_MOST;
    }
}

static Relation relation_of_reals(LLVMRealPredicate predicate)
{
    switch (predicate) {
    case LLVMRealOEQ:
        return RELATION_EQUAL;
    case LLVMRealOLT:
        return RELATION_LESS;
    case LLVMRealOGE:
        return RELATION_AT_LEAST;
    case LLVMRealOGT:
        return RELATION_GREATER;
    case LLVMRealOLE:
        return RELATION_AT_MOST;
    default:
        return RELATION_UNEQUAL;
    }
}

static bool is_pointer(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

static bool is_real(LLVMValueRef value)
{
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));
    return kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

static bool is_truth(LLVMValueRef value)
{
    return comparison_is_word(value) && LLVMGetIntTypeWidth(LLVMTypeOf(value)) == 1;
}

/* What `!x`, `!!x` and `__builtin_expect(x, 1)` are about. It flips `*is_negated` for each `!`. */
static LLVMValueRef strip_negations(LLVMValueRef value, bool *is_negated)
{
    for (;;) {
        LLVMValueRef inner = origins_strip_casts(value);
        if (!is_truth(inner))
            return value;
        value = inner;
        bool is_not = ir_opcode(value) == LLVMXor && LLVMIsAInstruction(value) &&
                      LLVMIsAConstantInt(LLVMGetOperand(value, 1));
        bool tests_truth = LLVMIsAICmpInst(value) && comparison_is_equality(value) &&
                           LLVMIsNull(LLVMGetOperand(value, 1)) &&
                           is_truth(origins_strip_casts(LLVMGetOperand(value, 0)));
        if (!is_not && !tests_truth)
            return value;
        *is_negated ^= is_not || LLVMGetICmpPredicate(value) == LLVMIntEQ;
        value = LLVMGetOperand(value, 0);
    }
}

/* The sign of an equality is known only from how its operand was widened, or from its constant. */
static OperandsType type_of_comparison(LLVMValueRef compare, LLVMValueRef left)
{
    if (LLVMIsAFCmpInst(compare))
        return OPERANDS_ARE_REALS;
    if (is_pointer(left))
        return OPERANDS_ARE_POINTERS;
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(compare);
    if (!comparison_is_equality(compare))
        return predicate >= LLVMIntSGT ? OPERANDS_ARE_SIGNED : OPERANDS_ARE_UNSIGNED;
    return LLVMIsAZExtInst(left) ? OPERANDS_ARE_UNSIGNED : OPERANDS_ARE_SIGNED;
}

static void read_comparison(Test *test, LLVMValueRef compare)
{
    unsigned first = LLVMIsAConstant(LLVMGetOperand(compare, 0)) ? 1 : 0;
    test->instruction = compare;
    test->left = LLVMGetOperand(compare, first);
    test->right = LLVMGetOperand(compare, 1 - first);
    Relation relation = LLVMIsAFCmpInst(compare)
                            ? relation_of_reals(LLVMGetFCmpPredicate(compare))
                            : relation_of_integers(LLVMGetICmpPredicate(compare));
    test->row.relation = first ? mirrored(relation) : relation;
    test->row.type = type_of_comparison(compare, test->left);
    bool is_signed = test->row.type == OPERANDS_ARE_SIGNED;
    if (!origins_read_constant(test->right, is_signed, &test->row.constant))
        return;
    test->row.flags |= CONDITION_HAS_CONSTANT;
    if (LLVMIsABinaryOperator(test->left) && ir_opcode(test->left) == LLVMAnd &&
        LLVMIsAConstantInt(LLVMGetOperand(test->left, 1)) &&
        origins_read_constant(LLVMGetOperand(test->left, 1), is_signed, &test->row.mask))
        test->left = LLVMGetOperand(test->left, 0);
}

static Test test_of_truth(LLVMValueRef truth, bool is_negated)
{
    Test test = {.row.mask = UINT64_MAX};
    truth = strip_negations(truth, &is_negated);
    if (LLVMIsACmpInst(truth)) {
        read_comparison(&test, truth);
    } else {
        test.left = truth;
        test.row.relation = RELATION_UNEQUAL;
        test.row.flags = CONDITION_HAS_CONSTANT;
    }
    if (is_negated)
        test.row.relation = opposite(test.row.relation);
    return test;
}

static Test test_of_branch(const FlowNode *node)
{
    LLVMValueRef subject = LLVMGetOperand(node->terminator, 0);
    if (LLVMIsASwitchInst(node->terminator)) {
        OperandsType type = LLVMIsAZExtInst(subject) ? OPERANDS_ARE_UNSIGNED : OPERANDS_ARE_SIGNED;
        return (Test){{.relation = RELATION_SWITCH, .type = type, .mask = UINT64_MAX},
                      node->terminator,
                      subject,
                      NULL};
    }
    return test_of_truth(LLVMGetCondition(node->terminator),
                         g_array_index(node->edges, FlowEdge, 0).kind == MODEL_FALSE);
}

/* Hooks cost time, so there is none where the side that is taken tells all, or in a loop's test. */
static bool is_worth_observing(const Test *test)
{
    if (!test->instruction || !(comparison_is_word(test->left) || is_real(test->left)))
        return false;
    if (test->row.relation == RELATION_SWITCH)
        return !LLVMIsAInstruction(test->left) || !flow_is_bookkeeping(test->left);
    if (comparison_helps_fuzzer(test->instruction))
        return true;
    bool tests_for_zero = test->row.flags & CONDITION_HAS_CONSTANT && test->row.constant == 0 &&
                          test->row.relation <= RELATION_UNEQUAL;
    return !tests_for_zero && !comparison_is_loop_test(test->instruction);
}

static void observe(Describer *describer, Test *test)
{
    ObservedComparison observed = {test->instruction, describer->node->index, test->left,
                                   test->right};
    if (comparison_is_word(test->left)) {
        test->row.bits = (uint8_t)LLVMGetIntTypeWidth(LLVMTypeOf(test->left));
        if (comparison_width(test->left) == 1)
            test->row.flags |= CONDITION_IS_OF_BYTE;
    }
    const ByteComparer *comparer =
        LLVMIsACallInst(test->left) ? comparison_byte_comparer(test->left) : NULL;
    if (test->row.flags & CONDITION_HAS_CONSTANT && test->row.constant == 0 && comparer &&
        comparer->is_zero_if_equal) {
        test->row.type = OPERANDS_ARE_BYTES;
        observed.instruction = test->left;
    } else if (!is_worth_observing(test)) {
        return;
    }
    test->row.flags |= CONDITION_IS_OBSERVABLE;
    g_array_append_val(describer->observed, observed);
}

/* All the code of one use of a macro has the line and the column of the macro's name. */
static uint64_t place_of(LLVMValueRef instruction)
{
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
    if (!location || !LLVMDILocationGetColumn(location))
        return 0;
    return (uint64_t)LLVMDILocationGetLine(location) << 32 | LLVMDILocationGetColumn(location);
}

/* A jump counts only in a block that has nothing else, where it is a `goto` or a `break`. */
static bool lies_at(const Ir *ir, const FlowNode *node, uint64_t place)
{
    bool has_code = false;
    for (unsigned i = 0; i < node->blocks->len; i++) {
        IR_EACH_INSTRUCTION (instruction, (LLVMBasicBlockRef)node->blocks->pdata[i]) {
            if (LLVMIsABranchInst(instruction) || !place_of(instruction) ||
                ir_is_check(ir, instruction) || flow_is_bookkeeping(instruction))
                continue;
            if (place_of(instruction) != place)
                return false;
            has_code = true;
        }
    }
    return has_code || place_of(node->terminator) == place;
}

static bool stays_in_macro(const Ir *ir, const FlowNode *side, uint64_t place)
{
    if (!place || !lies_at(ir, side, place))
        return false;
    g_autoptr(GPtrArray) inside = g_ptr_array_new();
    g_ptr_array_add(inside, (void *)side);
    for (unsigned i = 0; i < inside->len && i < MACRO_BLOCKS_MAX; i++) {
        const GArray *edges = ((const FlowNode *)inside->pdata[i])->edges;
        for (unsigned j = 0; j < edges->len; j++) {
            FlowNode *next = g_array_index(edges, FlowEdge, j).to;
            if (g_ptr_array_find(inside, next, NULL))
                continue;
            if (lies_at(ir, next, place))
                g_ptr_array_add(inside, next);
            else if (next->n_predecessors == 1)
                return false;
        }
    }
    return true;
}

/* For a switch, both flags say that all its cases are. */
static uint8_t find_sides_in_macro(const Ir *ir, const FlowNode *node)
{
    uint8_t flags = CONDITION_TRUE_IN_MACRO | CONDITION_FALSE_IN_MACRO;
    LLVMValueRef subject = LLVMIsAInstruction(LLVMGetOperand(node->terminator, 0));
    for (unsigned i = 0; i < node->edges->len && flags; i++) {
        const FlowEdge *edge = &g_array_index(node->edges, FlowEdge, i);
        if (edge->kind == MODEL_DEFAULT ||
            stays_in_macro(ir, edge->to, place_of(subject ? subject : node->terminator)))
            continue;
        if (edge->kind != MODEL_FALSE)
            flags &= ~CONDITION_TRUE_IN_MACRO;
        if (edge->kind != MODEL_TRUE)
            flags &= ~CONDITION_FALSE_IN_MACRO;
    }
    return flags;
}

static void add_condition(Describer *describer, Test test)
{
    observe(describer, &test);
    test.row.block = describer->block;
    model_writer_add(describer->request->model, MODEL_CONDITIONS, &test.row, 1);
}

static void describe_branch(Describer *describer)
{
    const FlowNode *node = describer->node;
    if (!LLVMIsABranchInst(node->terminator) && !LLVMIsASwitchInst(node->terminator))
        return;
    Test test = test_of_branch(node);
    test.row.flags |= find_sides_in_macro(describer->request->ir, node);
    add_condition(describer, test);
    origins_find(describer->finder, test.left, describer->origins);
    if (test.right && !LLVMIsAConstant(test.right))
        origins_find(describer->finder, test.right, describer->origins);
    add_origins(describer, (ModelOrigin){.use = USE_TESTED});
}

static bool is_result_variable(LLVMValueRef address)
{
    return LLVMIsAAllocaInst(address) && g_str_equal(ir_name(address), "retval");
}

/* What a `return` statement gives, or NULL for any other instruction. */
static LLVMValueRef returned_by(LLVMValueRef instruction)
{
    if (LLVMIsAStoreInst(instruction) && is_result_variable(LLVMGetOperand(instruction, 1)))
        return LLVMGetOperand(instruction, 0);
    if (!LLVMIsAReturnInst(instruction) || LLVMGetNumOperands(instruction) == 0)
        return NULL;
    LLVMValueRef value = LLVMGetOperand(instruction, 0);
    return LLVMIsALoadInst(value) && is_result_variable(LLVMGetOperand(value, 0)) ? NULL : value;
}

static bool is_named_value(const GArray *origins)
{
    bool has_name = false;
    for (unsigned i = 0; i < origins->len; i++) {
        OriginKind kind = g_array_index(origins, ModelOrigin, i).kind;
        if (kind == FROM_CALL || kind == FROM_ELSEWHERE)
            return false;
        has_name |= kind != FROM_CONSTANT;
    }
    return has_name;
}

static void add_write(Describer *describer, LLVMValueRef address, ModelWrite write)
{
    write.block = describer->block;
    if (origins_name_place(describer->finder, address, &write))
        model_writer_add(describer->request->model, MODEL_WRITES, &write, 1);
}

/* A callee that gets the address of a field may write anything there. */
static void describe_call(Describer *describer, LLVMValueRef call)
{
    uint32_t row = GPOINTER_TO_UINT(g_hash_table_lookup(describer->request->call_rows, call));
    if (LLVMIsAMemCpyInst(call) || LLVMIsAMemMoveInst(call))
        add_write(describer, LLVMGetOperand(call, 0), (ModelWrite){.kind = WRITE_COMPUTED});
    for (unsigned i = 0; row && i < MIN(LLVMGetNumArgOperands(call), UINT8_MAX); i++) {
        LLVMValueRef argument = LLVMGetOperand(call, i);
        add_write(describer, argument, (ModelWrite){.kind = WRITE_COMPUTED});
        if (!ir_callee(call) || LLVMIsAConstant(argument))
            continue;
        origins_find(describer->finder, argument, describer->origins);
        if (is_named_value(describer->origins))
            add_origins(describer,
                        (ModelOrigin){.use = USE_PASSED, .argument = (uint8_t)i, .call = row - 1});
        g_array_set_size(describer->origins, 0);
    }
}

/* As in `flags |= BIT` and `flags &= ~BIT`. */
static bool changes_own_bits(LLVMValueRef value, LLVMValueRef address, uint64_t *operand)
{
    if (!LLVMIsABinaryOperator(value) ||
        (ir_opcode(value) != LLVMOr && ir_opcode(value) != LLVMAnd))
        return false;
    LLVMValueRef old = origins_strip_casts(LLVMGetOperand(value, 0));
    return LLVMIsALoadInst(old) && origins_same_address(LLVMGetOperand(old, 0), address) &&
           origins_read_constant(LLVMGetOperand(value, 1), true, operand);
}

static void describe_store(Describer *describer, LLVMValueRef store)
{
    LLVMValueRef value = origins_strip_casts(LLVMGetOperand(store, 0));
    LLVMValueRef address = LLVMGetOperand(store, 1);
    ModelWrite write = {.kind = WRITE_COMPUTED};
    if (origins_read_constant(value, true, &write.value)) {
        write.kind = WRITE_CONSTANT;
    } else if (source_param_of(describer->request->source, value) != MODEL_NONE) {
        write.kind = WRITE_PARAMETER;
    } else if (changes_own_bits(value, address, &write.value)) {
        write.kind = ir_opcode(value) == LLVMOr ? WRITE_SETS_BITS : WRITE_CLEARS_BITS;
        if (write.kind == WRITE_CLEARS_BITS)
            write.value = ~write.value;
    }
    add_write(describer, address, write);
}

/* Returns what the block returns, or NULL. */
static LLVMValueRef describe_code(Describer *describer)
{
    LLVMValueRef result = NULL;
    for (unsigned i = 0; i < describer->node->blocks->len; i++) {
        IR_EACH_INSTRUCTION (instruction, (LLVMBasicBlockRef)describer->node->blocks->pdata[i]) {
            if (ir_is_check(describer->request->ir, instruction))
                continue;
            if (returned_by(instruction))
                result = returned_by(instruction);
            else if (LLVMIsAStoreInst(instruction))
                describe_store(describer, instruction);
            else if (ir_is_call(instruction))
                describe_call(describer, instruction);
        }
    }
    return result;
}

static void describe_node(Describer *describer)
{
    LLVMValueRef result = describe_code(describer);
    if (describer->node->end == MODEL_BRANCHES)
        describe_branch(describer);
    else if (result && LLVMIsACmpInst(origins_strip_casts(result)))
        add_condition(describer, test_of_truth(origins_strip_casts(result), false));
    if (result) {
        origins_find(describer->finder, result, describer->origins);
        add_origins(describer, (ModelOrigin){.use = USE_RETURNED});
    }
}

void conditions_describe(const ConditionsRequest *request, const GPtrArray *nodes, GArray *observed)
{
    g_autoptr(OriginFinder) finder =
        origin_finder_new(request->ir, request->source, request->model, request->call_rows);
    g_autoptr(GArray) origins = g_array_new(false, false, sizeof(ModelOrigin));
    Describer describer = {request, finder, origins, .observed = observed};
    for (unsigned i = 0; i < nodes->len; i++) {
        describer.node = nodes->pdata[i];
        describer.block = request->first_block + i;
        describe_node(&describer);
    }
}
