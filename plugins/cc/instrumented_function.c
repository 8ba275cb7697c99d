#include "plugins/cc/instrumented_function.h"

#include "plugins/cc/checks.h"
#include "plugins/cc/comparison.h"
#include "plugins/cc/conditions.h"
#include "plugins/cc/constants.h"
#include "plugins/cc/flow.h"
#include "plugins/cc/letter_tests.h"

static const char *const memory_functions[] = {
    "bcopy",   "bzero",   "calloc",  "fgets",   "fread",    "free",         "malloc",   "memccpy",
    "memchr",  "memcmp",  "memcpy",  "memmem",  "memmove",  "mempcpy",      "memset",   "read",
    "realloc", "recv",    "sprintf", "sscanf",  "snprintf", "reallocarray", "stpcpy",   "strcat",
    "strchr",  "strcmp",  "strcpy",  "strdup",  "strlcat",  "strlcpy",      "strlen",   "strncat",
    "strncmp", "strncpy", "strndup", "strrchr", "strstr",   "vsnprintf",    "vsprintf", NULL,
};

typedef struct {
    InstrumentedFunction *instrumented;
    const Ir *ir;
    ModelWriter *model;
    GHashTable *functions;
    Constants *constants;
    ModelFunction function;
    GArray *lines;         /* of the block under way */
    GHashTable *call_rows; /* see origin_finder_new */
} ModelBuilder;

InstrumentedFunction *instrumented_function_new(SourceFunction *source, uint32_t index,
                                                const char *exempt)
{
    InstrumentedFunction *instrumented = g_new0(InstrumentedFunction, 1);
    instrumented->source = source;
    instrumented->index = index;
    instrumented->exempt = exempt;
    instrumented->counters = g_array_new(FALSE, FALSE, sizeof(CounterPlace));
    instrumented->indirect_calls = g_array_new(FALSE, FALSE, sizeof(IndirectCallSite));
    instrumented->comparisons = g_ptr_array_new();
    instrumented->letter_tests = g_ptr_array_new_with_free_func((GDestroyNotify)letter_test_free);
    instrumented->checks = g_array_new(FALSE, FALSE, sizeof(CheckPlace));
    instrumented->observed = g_array_new(FALSE, FALSE, sizeof(ObservedComparison));
    instrumented->setjmps = g_ptr_array_new();
    return instrumented;
}

void instrumented_function_free(InstrumentedFunction *instrumented)
{
    source_free(instrumented->source);
    g_array_unref(instrumented->counters);
    g_array_unref(instrumented->indirect_calls);
    g_ptr_array_unref(instrumented->comparisons);
    g_ptr_array_unref(instrumented->letter_tests);
    g_array_unref(instrumented->checks);
    g_array_unref(instrumented->observed);
    g_ptr_array_unref(instrumented->setjmps);
    g_free(instrumented);
}

bool function_address_is_taken(LLVMValueRef function)
{
    IR_EACH_USE (use, function) {
        LLVMValueRef user = LLVMGetUser(use);
        if (ir_opcode(user) == LLVMBitCast) {
            if (function_address_is_taken(user))
                return true;
        } else if (!LLVMIsABlockAddress(user) &&
                   !(ir_is_call(user) && LLVMGetCalledValue(user) == function)) {
            return true;
        }
    }
    return false;
}

/* Arguments are used as addresses only where they are a by-value parameter or the result. */
static bool is_dereference(LLVMValueRef address)
{
    LLVMValueRef base = ir_base(address);
    return !LLVMIsAAllocaInst(base) && !LLVMIsAArgument(base) && !LLVMIsAConstant(address);
}

static bool is_memory_call(LLVMValueRef call, LLVMValueRef callee)
{
    if (!LLVMIsAMemIntrinsic(call))
        return g_strv_contains(memory_functions, ir_name(callee));
    /* clang also initialises and copies local variables with these. */
    return is_dereference(LLVMGetOperand(call, 0)) ||
           (!LLVMIsAMemSetInst(call) && is_dereference(LLVMGetOperand(call, 1))) ||
           !LLVMIsAConstant(LLVMGetOperand(call, 2));
}

static bool is_setjmp(LLVMValueRef call, LLVMValueRef callee)
{
    return LLVMIsACallInst(call) && g_str_has_suffix(ir_name(callee), "setjmp") &&
           ir_attribute(callee, LLVMAttributeFunctionIndex, "returns_twice") &&
           LLVMGetNumArgOperands(call) > 0 && comparison_is_word(call) &&
           LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(call, 0))) == LLVMPointerTypeKind;
}

static void describe_call(ModelBuilder *d, LLVMValueRef call, uint32_t line)
{
    LLVMValueRef target = ir_strip_casts(LLVMGetCalledValue(call));
    ModelCall site = {.callee = MODEL_NONE, .line = line};
    if (LLVMIsAInlineAsm(target))
        return;
    if (LLVMIsAFunction(target)) {
        d->function.n_memory_calls += is_memory_call(call, target);
        if (LLVMGetIntrinsicID(target))
            return;
        if (is_setjmp(call, target))
            g_ptr_array_add(d->instrumented->setjmps, call);
        const InstrumentedFunction *callee = g_hash_table_lookup(d->functions, target);
        site.callee = callee ? callee->index : MODEL_NONE;
        site.symbol = model_writer_text(d->model, ir_name(target));
    } else {
        IndirectCallSite indirect = {call, model_writer_next(d->model, MODEL_CALLS)};
        g_array_append_val(d->instrumented->indirect_calls, indirect);
    }
    uint32_t row = model_writer_add(d->model, MODEL_CALLS, &site, 1).first;
    g_hash_table_insert(d->call_rows, call, GUINT_TO_POINTER(row + 1));
}

/* It belongs to the block that is under way. */
static void add_check(ModelBuilder *d, ModelCheck check, CheckPlace place)
{
    check.block = model_writer_next(d->model, MODEL_BLOCKS);
    place.number = model_writer_add(d->model, MODEL_CHECKS, &check, 1).first;
    g_array_append_val(d->instrumented->checks, place);
}

static void describe_instruction(ModelBuilder *d, LLVMValueRef instruction, uint32_t line)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMLoad || opcode == LLVMStore)
        d->function.n_dereferences +=
            is_dereference(LLVMGetOperand(instruction, opcode == LLVMStore));
    else if (ir_is_call(instruction))
        describe_call(d, instruction, line);
    else if (opcode == LLVMSwitch && LLVMIsAInstruction(LLVMGetOperand(instruction, 0)) &&
             flow_is_bookkeeping(LLVMGetOperand(instruction, 0)))
        return;

    constants_visit(d->constants, instruction);
    if (comparison_helps_fuzzer(instruction) || comparison_byte_comparer(instruction))
        g_ptr_array_add(d->instrumented->comparisons, instruction);
    LetterTest *letter_test = letter_test_find(instruction);
    if (letter_test)
        g_ptr_array_add(d->instrumented->letter_tests, letter_test);
    if (line && checks_switch_comparison(instruction))
        add_check(
            d, (ModelCheck){.line = line, .kind = MODEL_CHECK_COMPARISON, .if_equal = MODEL_NONE},
            (CheckPlace){.instruction = instruction});
}

/* clang gives a jump that only joins control flow the line of the statement that it belongs to,
 * which lies above the code that has just run; `break` and `goto` lie below. */
static bool is_joining_jump(const ModelBuilder *d, LLVMValueRef instruction, uint32_t line)
{
    return LLVMGetInstructionOpcode(instruction) == LLVMBr && !LLVMIsConditional(instruction) &&
           d->lines->len > 0 && line < g_array_index(d->lines, uint32_t, d->lines->len - 1);
}

static void describe_code(ModelBuilder *d, LLVMBasicBlockRef code)
{
    IR_EACH_INSTRUCTION (instruction, code) {
        if (ir_is_check(d->ir, instruction) || flow_is_bookkeeping(instruction))
            continue;
        uint32_t line = source_line(d->instrumented->source, instruction);
        if (line && !is_joining_jump(d, instruction, line))
            g_array_append_val(d->lines, line);
        describe_instruction(d, instruction, line);
    }
}

static int compare_lines(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static ModelSpan add_lines(ModelBuilder *d)
{
    uint32_t first = model_writer_next(d->model, MODEL_NUMBERS);
    g_array_sort(d->lines, compare_lines);
    const uint32_t *lines = (const uint32_t *)d->lines->data;
    for (unsigned i = 0; i < d->lines->len; i++) {
        if (i == 0 || lines[i] != lines[i - 1])
            model_writer_add(d->model, MODEL_NUMBERS, &lines[i], 1);
        d->function.last_line = MAX(d->function.last_line, lines[i]);
    }
    g_array_set_size(d->lines, 0);
    return model_writer_since(d->model, MODEL_NUMBERS, first);
}

static void add_counter(ModelBuilder *d, ModelCounter counter, CounterPlace place)
{
    if (model_writer_add(d->model, MODEL_COUNTERS, &counter, 1).first >
        d->instrumented->first_counter)
        g_array_append_val(d->instrumented->counters, place);
}

static ModelSpan add_edges(ModelBuilder *d, const FlowNode *node)
{
    uint32_t first = model_writer_next(d->model, MODEL_EDGES);
    for (unsigned i = 0; i < node->edges->len; i++) {
        const FlowEdge *flow = &g_array_index(node->edges, FlowEdge, i);
        ModelEdge edge = {.to = d->function.blocks.first + flow->to->index, .kind = flow->kind};
        edge.cases = model_writer_add(d->model, MODEL_CASES, flow->cases ? flow->cases->data : NULL,
                                      flow->cases ? flow->cases->len : 0);
        model_writer_add(d->model, MODEL_EDGES, &edge, 1);
        if (flow_edge_is_choice(flow))
            add_counter(d, (ModelCounter){flow->to->counted ? MODEL_NONE : edge.to, first + i},
                        (CounterPlace){node->terminator, flow->target});
    }
    return model_writer_since(d->model, MODEL_EDGES, first);
}

static void add_branch_check(ModelBuilder *d, const FlowNode *node, uint32_t line)
{
    bool is_negated = g_array_index(node->edges, FlowEdge, 0).kind == MODEL_FALSE;
    ModelCheck check = {.line = line, .kind = MODEL_CHECK_BRANCH, .if_equal = MODEL_NONE};
    int target = checks_target_if_equal(node->terminator);
    if (target >= 0)
        check.if_equal = (target == 0) != is_negated ? MODEL_TRUE : MODEL_FALSE;
    add_check(d, check, (CheckPlace){.instruction = node->terminator, .is_negated = is_negated});
}

static void describe_node(ModelBuilder *d, const FlowNode *node)
{
    const SourceFunction *source = d->instrumented->source;
    ModelBlock block = {.end = node->end, .counted = node->counted};
    if (node->counted)
        add_counter(d, (ModelCounter){d->function.blocks.first + node->index, MODEL_NONE},
                    (CounterPlace){NULL, node->blocks->pdata[0]});
    if (node->index == 0)
        g_array_append_val(d->lines, source->line);

    uint32_t first_call = model_writer_next(d->model, MODEL_CALLS);
    for (unsigned i = 0; i < node->blocks->len; i++)
        describe_code(d, node->blocks->pdata[i]);
    block.calls = model_writer_since(d->model, MODEL_CALLS, first_call);

    /* A conditional's branch bears the line of its statement, and its test that of the test. */
    const uint32_t *lines = (const uint32_t *)d->lines->data;
    block.line = d->lines->len ? lines[0] : d->function.last_line;
    block.end_line = d->lines->len ? lines[d->lines->len - 1] : block.line;
    LLVMValueRef test = node->end == MODEL_BRANCHES ? LLVMGetOperand(node->terminator, 0) : NULL;
    if (test && LLVMIsAInstruction(test) && source_line(source, test))
        block.end_line = source_line(source, test);
    if (test && checks_switch_branch(node->terminator))
        add_branch_check(d, node, block.end_line);
    block.lines = add_lines(d);
    block.edges = add_edges(d, node);
    model_writer_add(d->model, MODEL_BLOCKS, &block, 1);
}

static uint32_t flags_of(LLVMValueRef function)
{
    uint32_t flags = function_address_is_taken(function) ? MODEL_ADDRESS_TAKEN : 0;
    if (ir_is_local(function))
        return flags | MODEL_STATIC;
    return LLVMGetVisibility(function) == LLVMHiddenVisibility ? flags | MODEL_HIDDEN : flags;
}

static ModelFunction outline(const InstrumentedFunction *instrumented, ModelWriter *model,
                             const char *file)
{
    const SourceFunction *source = instrumented->source;
    ModelFunction function = {
        .id = instrumented->id,
        .line = source->line,
        .last_line = source->line,
        .flags = flags_of(source->function),
        .frame_size = source->frame_size,
        .params = {model_writer_next(model, MODEL_NUMBERS), source->params->len},
        .blocks.first = model_writer_next(model, MODEL_BLOCKS),
        .constants.first = model_writer_next(model, MODEL_CONSTANTS),
    };
    function.name = model_writer_text(model, source->name);
    function.symbol = model_writer_text(model, ir_name(source->function));
    function.file = model_writer_text(model, file);
    function.exempt = model_writer_text(model, instrumented->exempt ? instrumented->exempt : "");
    for (unsigned i = 0; i < source->params->len; i++)
        model_writer_add(model, MODEL_NUMBERS, &g_array_index(source->params, Parameter, i).offset,
                         1);
    return function;
}

static bool is_visible(LLVMValueRef global)
{
    return !ir_is_local(global) && LLVMGetVisibility(global) != LLVMHiddenVisibility;
}

/* Some shared libraries hide a function behind an alias, and their static form does not. Both
 * copies must get one id. */
static const char *public_symbol(LLVMValueRef function)
{
    IR_EACH_USE (use, function) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!is_visible(function) && LLVMIsAGlobalAlias(user) && is_visible(user))
            return ir_name(user);
    }
    return ir_name(function);
}

void instrumented_function_describe(InstrumentedFunction *instrumented, const Ir *ir,
                                    ModelWriter *model, const char *file, GHashTable *functions)
{
    g_autoptr(GPtrArray) nodes = flow_build(ir, instrumented->source->function);
    g_autoptr(Constants) constants = constants_new(model, instrumented->source);
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GHashTable) call_rows = g_hash_table_new(NULL, NULL);
    instrumented->id = model_function_id(file, public_symbol(instrumented->source->function));
    instrumented->first_counter = model_writer_next(model, MODEL_COUNTERS);

    ModelBuilder d = {instrumented, ir,        model,
                      functions,    constants, outline(instrumented, model, file),
                      lines,        call_rows};
    for (unsigned i = 0; i < nodes->len; i++)
        describe_node(&d, nodes->pdata[i]);
    const ConditionsRequest request = {ir, instrumented->source, model, call_rows,
                                       d.function.blocks.first};
    conditions_describe(&request, nodes, instrumented->observed);
    d.function.blocks.count = nodes->len;
    d.function.constants = model_writer_since(model, MODEL_CONSTANTS, d.function.constants.first);
    model_writer_add(model, MODEL_FUNCTIONS, &d.function, 1);
}
