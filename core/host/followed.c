#include "core/host/followed.h"

#include "plugins/wire/request.h"
#include "plugins/wire/unit.h"

#define SLOTS_MAX 32

bool type_is_object_pointer(const Type *type)
{
    if (type->kind != TYPE_POINTER)
        return false;
    TypeKind target = type->target->kind;
    return target == TYPE_STRUCT || target == TYPE_UNION || target == TYPE_OPAQUE ||
           target == TYPE_VOID;
}

static bool host_can_call(const Program *program, const Function *function)
{
    for (uint32_t i = 0; i < function->n_callers; i++) {
        if (!program_function(program, function->callers[i])->is_library)
            return true;
    }
    return function->is_public && function->is_address_taken;
}

static void describe_parameters(RequestFunction *followed, const Signature *signature)
{
    for (size_t i = 0; i < signature->n_params; i++) {
        const Type *type = signature->params[i].type;
        uint32_t slot = signature->params[i].offset / VIVO_FRAME_ALIGN;
        if (type->kind != TYPE_POINTER || slot >= SLOTS_MAX)
            continue;
        followed->pointers |= 1U << slot;
        if (type_is_object_pointer(type))
            followed->objects |= 1U << slot;
        else if (type->target->kind == TYPE_POINTER)
            followed->outputs |= 1U << slot;
    }
    followed->returns_object = type_is_object_pointer(signature->result);
}

static int compare_ids(const void *a, const void *b)
{
    uint64_t left = ((const RequestFunction *)a)->id;
    uint64_t right = ((const RequestFunction *)b)->id;
    return (left > right) - (left < right);
}

GArray *followed_functions(const Program *program)
{
    GArray *all = g_array_new(false, true, sizeof(RequestFunction));
    for (uint32_t i = 0; i < program_n_functions(program); i++) {
        const Function *function = program_function(program, i);
        if (function->exempt || (function->is_library && !host_can_call(program, function)))
            continue;
        RequestFunction followed = {.id = function->id, .is_library = function->is_library};
        const Signature *signature = NULL;
        if (function->is_library)
            signature = program_signature(program, function);
        if (signature)
            describe_parameters(&followed, signature);
        g_array_append_val(all, followed);
    }
    g_array_sort(all, compare_ids);
    return all;
}
