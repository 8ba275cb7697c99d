#include "plugins/cc/origins.h"

#include "plugins/cc/comparison.h"

/* These bound the work for one value, so that it is in proportion to a function's size. */
#define STEPS_MAX 48
#define ORIGINS_MAX 6
#define USES_MAX 256
#define LOOK_BACK_MAX 96
#define ADDRESS_DEPTH_MAX 8

struct OriginFinder {
    const Ir *ir;
    const SourceFunction *source;
    ModelWriter *model;
    GHashTable *call_rows;

    /* Of the search that is under way. */
    GArray *origins;
    GPtrArray *variables; /* whose stores have been followed */
    unsigned steps;
};

OriginFinder *origin_finder_new(const Ir *ir, const SourceFunction *source, ModelWriter *model,
                                GHashTable *call_rows)
{
    OriginFinder *finder = g_new(OriginFinder, 1);
    *finder = (OriginFinder){ir, source, model, call_rows, .variables = g_ptr_array_new()};
    return finder;
}

void origin_finder_free(OriginFinder *finder)
{
    g_ptr_array_unref(finder->variables);
    g_free(finder);
}

LLVMValueRef origins_strip_casts(LLVMValueRef value)
{
    while (LLVMIsACastInst(value) || ir_calls(value, "llvm.expect"))
        value = LLVMGetOperand(value, 0);
    return value;
}

bool origins_read_constant(LLVMValueRef value, bool is_signed, uint64_t *number)
{
    *number = 0;
    if (LLVMIsAConstantPointerNull(value))
        return true;
    if (!LLVMIsAConstantInt(value) || !comparison_is_word(value))
        return false;
    if (is_signed && LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 1)
        *number = (uint64_t)LLVMConstIntGetSExtValue(value);
    else
        *number = LLVMConstIntGetZExtValue(value);
    return true;
}

static bool same_value(LLVMValueRef a, LLVMValueRef b, unsigned depth)
{
    a = ir_strip_casts(a);
    b = ir_strip_casts(b);
    if (a == b)
        return true;
    bool can_be_alike = LLVMIsALoadInst(a) || LLVMIsAGetElementPtrInst(a) || LLVMIsACastInst(a);
    if (!can_be_alike || depth == ADDRESS_DEPTH_MAX || ir_opcode(a) != ir_opcode(b) ||
        LLVMGetNumOperands(a) != LLVMGetNumOperands(b))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(a); i++) {
        if (!same_value(LLVMGetOperand(a, i), LLVMGetOperand(b, i), depth + 1))
            return false;
    }
    return true;
}

bool origins_same_address(LLVMValueRef a, LLVMValueRef b)
{
    return same_value(a, b, 0);
}

/* "class.xml::Node.12" becomes "Node", as debug information has it. */
static uint32_t add_struct_name(ModelWriter *model, const char *name)
{
    const char *start = name + strcspn(name, ".");
    start += *start == '.';
    const char *scope = g_strrstr(start, "::");
    if (scope)
        start = scope + strlen("::");
    g_autofree char *tag = g_strndup(start, strcspn(start, "."));
    return model_writer_text(model, tag);
}

bool origins_name_place(OriginFinder *finder, LLVMValueRef address, ModelWrite *write)
{
    address = ir_strip_casts(address);
    if (LLVMIsAConstant(address)) {
        LLVMValueRef global = LLVMIsAGlobalVariable(ir_base(address));
        if (!global || LLVMIsGlobalConstant(global))
            return false;
        write->name = model_writer_text(finder->model, ir_name(global));
        write->offset = MODEL_NONE;
        return true;
    }
    if (!LLVMIsAGetElementPtrInst(address) || LLVMGetNumOperands(address) != 3)
        return false;
    LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind || !LLVMGetStructName(type) ||
        !LLVMIsAConstantInt(LLVMGetOperand(address, 2)))
        return false;
    unsigned member = (unsigned)LLVMConstIntGetZExtValue(LLVMGetOperand(address, 2));
    write->name = add_struct_name(finder->model, LLVMGetStructName(type));
    write->offset = (uint32_t)LLVMOffsetOfElement(finder->ir->layout, type, member);
    return true;
}

static void add(OriginFinder *finder, ModelOrigin origin)
{
    GArray *origins = finder->origins;
    if (origins->len >= ORIGINS_MAX)
        origin.kind = FROM_ELSEWHERE;
    if (origin.kind == FROM_ELSEWHERE)
        origin = (ModelOrigin){.kind = FROM_ELSEWHERE};
    for (unsigned i = 0; i < origins->len; i++) {
        ModelOrigin *known = &g_array_index(origins, ModelOrigin, i);
        if (known->kind == origin.kind && known->name == origin.name &&
            known->number == origin.number) {
            known->is_changed |= origin.is_changed;
            return;
        }
    }
    g_array_append_val(origins, origin);
}

static void add_unknown(OriginFinder *finder)
{
    add(finder, (ModelOrigin){.kind = FROM_ELSEWHERE});
}

/* The last instruction of the only block that leads to this one; or NULL. */
static LLVMValueRef end_of_predecessor(LLVMBasicBlockRef block)
{
    LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block));
    if (!use || LLVMGetNextUse(use))
        return NULL;
    return LLVMIsAInstruction(LLVMGetUser(use));
}

/* The store that a load is sure to come after, if one is near. */
static LLVMValueRef find_store_before(LLVMValueRef load)
{
    LLVMValueRef at = load;
    for (unsigned i = 0; i < LOOK_BACK_MAX; i++) {
        LLVMValueRef previous = LLVMGetPreviousInstruction(at);
        at = previous ? previous : end_of_predecessor(LLVMGetInstructionParent(at));
        if (!at)
            return NULL;
        if (LLVMIsAStoreInst(at) &&
            origins_same_address(LLVMGetOperand(at, 1), LLVMGetOperand(load, 0)))
            return at;
    }
    return NULL;
}

static bool is_lifetime_marker(LLVMValueRef user)
{
    if (LLVMIsABitCastInst(user) && LLVMGetFirstUse(user))
        user = LLVMGetUser(LLVMGetFirstUse(user));
    return ir_calls(user, "llvm.lifetime.");
}

/* Whether code that cannot be seen from here may write to it. */
static bool is_given_away(LLVMValueRef variable)
{
    unsigned count = 0;
    IR_EACH_USE (use, variable) {
        LLVMValueRef user = LLVMGetUser(use);
        bool is_store = LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != variable;
        if (++count > USES_MAX || !(LLVMIsALoadInst(user) || is_store || is_lifetime_marker(user)))
            return true;
    }
    return false;
}

static void follow(OriginFinder *finder, LLVMValueRef value, bool is_changed);

static void follow_store(OriginFinder *finder, LLVMValueRef store, bool is_changed)
{
    LLVMValueRef value = LLVMGetOperand(store, 0);
    uint32_t position = source_param_at(finder->source, LLVMGetOperand(store, 1));
    if (position != MODEL_NONE && LLVMIsAArgument(origins_strip_casts(value)))
        add(finder,
            (ModelOrigin){.kind = FROM_PARAMETER, .is_changed = is_changed, .number = position});
    else
        follow(finder, value, is_changed);
}

static void follow_variable(OriginFinder *finder, LLVMValueRef load, bool is_changed)
{
    LLVMValueRef variable = LLVMGetOperand(load, 0);
    LLVMValueRef store = find_store_before(load);
    bool is_open = is_given_away(variable);
    /* `p = NULL; get(&p);` says nothing about p. */
    if (store && !(is_open && LLVMIsAConstant(LLVMGetOperand(store, 0)))) {
        follow_store(finder, store, is_changed);
    } else if (is_open) {
        add_unknown(finder);
    } else if (!g_ptr_array_find(finder->variables, variable, NULL)) {
        g_ptr_array_add(finder->variables, variable);
        IR_EACH_USE (use, variable) {
            if (LLVMIsAStoreInst(LLVMGetUser(use)))
                follow_store(finder, LLVMGetUser(use), is_changed);
        }
    }
}

static void follow_load(OriginFinder *finder, LLVMValueRef load, bool is_changed)
{
    LLVMValueRef address = LLVMGetOperand(load, 0);
    if (LLVMIsAAllocaInst(address)) {
        follow_variable(finder, load, is_changed);
        return;
    }
    LLVMValueRef store = find_store_before(load);
    ModelWrite place;
    if (store && ir_is_call(origins_strip_casts(LLVMGetOperand(store, 0)))) {
        follow(finder, LLVMGetOperand(store, 0), is_changed);
    } else if (origins_name_place(finder, address, &place)) {
        add(finder, (ModelOrigin){.kind = place.offset == MODEL_NONE ? FROM_GLOBAL : FROM_FIELD,
                                  .is_changed = is_changed,
                                  .name = place.name,
                                  .number = place.offset});
    } else {
        add_unknown(finder);
    }
}

/* clang names the address of a field after it, with a number where that name is taken. */
static char *name_of_callee(LLVMValueRef call)
{
    LLVMValueRef target = ir_strip_casts(LLVMGetCalledValue(call));
    if (!LLVMIsALoadInst(target))
        return g_strdup(ir_name(target));
    const char *name = ir_name(ir_strip_casts(LLVMGetOperand(target, 0)));
    size_t length = strcspn(name, ".");
    while (length > 0 && g_ascii_isdigit(name[length - 1]))
        length--;
    return g_strndup(name, length);
}

static void add_call(OriginFinder *finder, LLVMValueRef call, bool is_changed)
{
    uint32_t row = GPOINTER_TO_UINT(g_hash_table_lookup(finder->call_rows, call));
    if (row == 0) {
        add_unknown(finder);
        return;
    }
    g_autofree char *name = name_of_callee(call);
    add(finder, (ModelOrigin){.kind = FROM_CALL,
                              .is_changed = is_changed,
                              .name = model_writer_text(finder->model, name),
                              .number = row - 1});
}

static void follow_operands(OriginFinder *finder, LLVMValueRef value, int first, bool is_changed)
{
    for (int i = first; i < LLVMGetNumOperands(value); i++) {
        LLVMValueRef operand = LLVMGetOperand(value, i);
        if (!is_changed || !LLVMIsAConstant(operand))
            follow(finder, operand, is_changed);
    }
}

static void follow(OriginFinder *finder, LLVMValueRef value, bool is_changed)
{
    value = origins_strip_casts(value);
    uint64_t constant;
    bool computes =
        LLVMIsABinaryOperator(value) || LLVMIsACmpInst(value) || LLVMIsAGetElementPtrInst(value);
    if (++finder->steps > STEPS_MAX) {
        add_unknown(finder);
        return;
    }
    if (origins_read_constant(value, true, &constant))
        add(finder, (ModelOrigin){.is_changed = is_changed, .number = (int64_t)constant});
    else if (LLVMIsALoadInst(value))
        follow_load(finder, value, is_changed);
    else if (ir_is_call(value))
        add_call(finder, value, is_changed);
    else if (LLVMIsAPHINode(value) || LLVMIsASelectInst(value))
        follow_operands(finder, value, LLVMIsASelectInst(value) ? 1 : 0, is_changed);
    else if (computes)
        follow_operands(finder, value, 0, true);
    else if (!LLVMIsAConstantFP(value))
        add_unknown(finder);
}

void origins_find(OriginFinder *finder, LLVMValueRef value, GArray *origins)
{
    finder->origins = origins;
    finder->steps = 0;
    g_ptr_array_set_size(finder->variables, 0);
    follow(finder, value, false);
}
