#include "plugins/cc/constants.h"

#include "plugins/cc/comparison.h"
#include "plugins/cc/table_words.h"

#define MAX_STRING 128
/* Bytes that are not passed to a known comparer count only if they are as short as a signature. */
#define MIN_SIGNATURE 2
#define MAX_SIGNATURE 16

struct Constants {
    ModelWriter *model;
    const SourceFunction *source;
    GHashTable *seen; /* hashes */
    TableWords *table_words;
};

static void add(Constants *constants, const void *bytes, size_t size, uint32_t param,
                ModelConstantKind kind)
{
    uint32_t use[] = {param, kind};
    uint64_t hash = model_hash(model_hash(0, use, sizeof use), bytes, size);
    if (size == 0 || !g_hash_table_add(constants->seen, GSIZE_TO_POINTER(hash)))
        return;
    ModelConstant constant = {model_writer_add(constants->model, MODEL_TEXT, bytes, size), param,
                              kind};
    model_writer_add(constants->model, MODEL_CONSTANTS, &constant, 1);
}

static void add_table_word(const char *word, size_t size, void *constants)
{
    add(constants, word, size, MODEL_NONE, MODEL_CONSTANT_WORD);
}

Constants *constants_new(ModelWriter *model, const SourceFunction *source)
{
    Constants *constants = g_new(Constants, 1);
    *constants = (Constants){model, source, g_hash_table_new(NULL, NULL),
                             table_words_new(add_table_word, constants)};
    return constants;
}

void constants_free(Constants *constants)
{
    table_words_free(constants->table_words);
    g_hash_table_unref(constants->seen);
    g_free(constants);
}

static void add_integer(Constants *constants, LLVMValueRef variable, LLVMValueRef value,
                        bool is_equality)
{
    uint32_t param = source_param_of(constants->source, variable);
    bool telling = is_equality ? !LLVMIsNull(value) : comparison_width(value) > 1;
    if (!telling && param == MODEL_NONE)
        return;
    int64_t number = LLVMConstIntGetSExtValue(value);
    add(constants, &number, MAX(comparison_width(variable), comparison_width(value)), param,
        is_equality ? MODEL_CONSTANT_EQUAL : MODEL_CONSTANT_BOUND);
}

/* The content of the constant byte array that `address` points into, or NULL. */
static const char *constant_bytes(LLVMValueRef address, size_t *size)
{
    LLVMValueRef global = LLVMIsAGlobalVariable(ir_base(address));
    LLVMValueRef content =
        global && LLVMIsGlobalConstant(global) ? LLVMGetInitializer(global) : NULL;
    if (!content || !LLVMIsAConstantDataArray(content) || !LLVMIsConstantString(content))
        return NULL;
    return LLVMGetAsString(content, size);
}

static void add_compared_bytes(Constants *constants, LLVMValueRef call, const ByteComparer *known,
                               int position, int other)
{
    size_t size;
    const char *bytes = constant_bytes(LLVMGetOperand(call, position), &size);
    if (!bytes)
        return;
    LLVMValueRef limit = known->limit < 0 ? NULL : LLVMGetOperand(call, known->limit);
    if (limit && LLVMIsAConstantInt(limit) && comparison_is_word(limit))
        size = MIN(size, LLVMConstIntGetZExtValue(limit));
    else if (bytes[size - 1] == '\0')
        size--;
    if (known->is_text)
        size = strnlen(bytes, size);
    add(constants, bytes, MIN(size, MAX_STRING),
        source_param_of(constants->source, LLVMGetOperand(call, other)), MODEL_CONSTANT_BYTES);
}

/* Libraries often compare with a loop or a helper of their own. Messages and formats are left
 * out by their spaces and percent signs. */
static void add_signature(Constants *constants, LLVMValueRef address)
{
    size_t size;
    const char *bytes = constant_bytes(address, &size);
    if (!bytes)
        return;
    if (strnlen(bytes, size) == size - 1)
        size--;
    if (size >= MIN_SIGNATURE && size <= MAX_SIGNATURE && !memchr(bytes, ' ', size) &&
        !memchr(bytes + 1, '%', size - 1))
        add(constants, bytes, size, MODEL_NONE, MODEL_CONSTANT_BYTES);
}

static void visit_call(Constants *constants, LLVMValueRef call)
{
    const ByteComparer *known = comparison_byte_comparer(call);
    if (known) {
        add_compared_bytes(constants, call, known, known->first, known->second);
        add_compared_bytes(constants, call, known, known->second, known->first);
        return;
    }
    LLVMValueRef callee = ir_callee(call);
    if (!callee || (LLVMIsDeclaration(callee) && !strstr(ir_name(callee), "cmp")))
        return;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        add_signature(constants, LLVMGetOperand(call, i));
}

static void visit_compare(Constants *constants, LLVMValueRef compare)
{
    for (unsigned side = 0; side < 2; side++) {
        LLVMValueRef value = LLVMGetOperand(compare, side);
        if (LLVMIsAConstantInt(value) && comparison_is_word(value))
            add_integer(constants, LLVMGetOperand(compare, 1 - side), value,
                        comparison_is_equality(compare));
    }
}

/* The same test with its operands exchanged. */
static LLVMIntPredicate mirrored(LLVMIntPredicate test)
{
    static const LLVMIntPredicate pairs[][2] = {{LLVMIntSLT, LLVMIntSGT},
                                                {LLVMIntSLE, LLVMIntSGE},
                                                {LLVMIntULT, LLVMIntUGT},
                                                {LLVMIntULE, LLVMIntUGE}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        if (test == pairs[i][0])
            return pairs[i][1];
        if (test == pairs[i][1])
            return pairs[i][0];
    }
    return test;
}

/* The successor of a branch on the comparison that only 0 and less take; -1 if there is none. The
 * variable is the operand at `side`. */
static int successor_for_zero(LLVMValueRef compare, unsigned side)
{
    LLVMValueRef value = LLVMGetOperand(compare, 1 - side);
    if (!LLVMIsAConstantInt(value) || !comparison_is_word(value))
        return -1;
    LLVMIntPredicate test = LLVMGetICmpPredicate(compare);
    if (side == 1)
        test = mirrored(test);
    int64_t number = LLVMConstIntGetSExtValue(value);
    if (number == 1)
        return test == LLVMIntSLT || test == LLVMIntULT ? 0 : -1;
    if (number != 0)
        return -1;
    if (test == LLVMIntEQ || test == LLVMIntSLE || test == LLVMIntULE)
        return 0;
    return test == LLVMIntNE || test == LLVMIntSGT || test == LLVMIntUGT ? 1 : -1;
}

static bool replaces_length(const Constants *constants, LLVMBasicBlockRef block, uint32_t param)
{
    LLVMValueRef address = g_array_index(constants->source->params, Parameter, param).address;
    IR_EACH_INSTRUCTION (each, block) {
        LLVMValueRef callee = ir_callee(each);
        if ((callee && strstr(ir_name(callee), "strlen")) ||
            (LLVMIsAStoreInst(each) && LLVMGetOperand(each, 1) == address))
            return true;
    }
    return false;
}

/* As in `if (!length) length = strlen(text);`. */
static void visit_branch(Constants *constants, LLVMValueRef branch)
{
    LLVMValueRef compare = LLVMIsConditional(branch) ? LLVMGetCondition(branch) : NULL;
    if (!compare || !LLVMIsAICmpInst(compare))
        return;
    unsigned side = LLVMIsAConstantInt(LLVMGetOperand(compare, 0)) ? 1 : 0;
    uint32_t param = source_param_of(constants->source, LLVMGetOperand(compare, side));
    int successor = successor_for_zero(compare, side);
    if (param == MODEL_NONE || successor < 0)
        return;
    LLVMBasicBlockRef block = LLVMGetSuccessor(branch, (unsigned)successor);
    /* Where the branches meet again, all values come by. */
    bool is_for_zero_alone = !LLVMGetNextUse(LLVMGetFirstUse(LLVMBasicBlockAsValue(block)));
    if (is_for_zero_alone && replaces_length(constants, block, param))
        add(constants, &(uint8_t){0}, 1, param, MODEL_CONSTANT_DEFAULT);
}

static void visit_mask(Constants *constants, LLVMValueRef mask)
{
    for (unsigned side = 0; side < 2; side++) {
        LLVMValueRef value = LLVMGetOperand(mask, side);
        uint32_t param = source_param_of(constants->source, LLVMGetOperand(mask, 1 - side));
        if (param == MODEL_NONE || !LLVMIsAConstantInt(value) || !comparison_is_word(value))
            continue;
        uint64_t bit = LLVMConstIntGetZExtValue(value);
        if (__builtin_popcountll(bit) == 1)
            add(constants, &bit, sizeof bit, param, MODEL_CONSTANT_BIT);
    }
}

void constants_visit(Constants *constants, LLVMValueRef instruction)
{
    table_words_visit(constants->table_words, instruction);
    if (ir_is_call(instruction)) {
        visit_call(constants, instruction);
    } else if (LLVMIsAICmpInst(instruction)) {
        visit_compare(constants, instruction);
    } else if (ir_opcode(instruction) == LLVMAnd) {
        visit_mask(constants, instruction);
    } else if (LLVMIsABranchInst(instruction)) {
        visit_branch(constants, instruction);
    } else if (LLVMIsALoadInst(instruction)) {
        add_signature(constants, LLVMGetOperand(instruction, 0));
    } else if (LLVMIsASwitchInst(instruction)) {
        LLVMValueRef subject = LLVMGetOperand(instruction, 0);
        for (unsigned i = 1; comparison_is_word(subject) && i < LLVMGetNumSuccessors(instruction);
             i++)
            add_integer(constants, subject, ir_case_value(instruction, i), true);
    }
}
