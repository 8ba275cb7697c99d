/* Hooks beside calls: of memcmp and its kin, of function pointers, and of setjmp. */
#pragma once

#include "plugins/cc/comparison.h"
#include "plugins/cc/unit_data.h"

/* Each adds one hook, which runs only while the unit is comparing (the first) or watching. */
void call_hooks_compare(const Ir *ir, const UnitData *data, LLVMValueRef call);
void call_hooks_indirect(const Ir *ir, const UnitData *data, const IndirectCallSite *indirect);
void call_hooks_setjmp(const Ir *ir, const UnitData *data, LLVMValueRef call);

/* For a call of memcmp or its kin, while the unit is observing: see plugins/wire/observed.h. */
void call_hooks_observe(const Ir *ir, const UnitData *data, LLVMValueRef call, uint32_t site);
