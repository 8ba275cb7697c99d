/* A function's control flow as its source shows it.
 *
 * clang's unoptimised blocks hold more than that: UBSan's checks, and the blocks through which
 * every jump out of a scope is routed to end its variables' lifetimes. Those are folded away here,
 * and so are straight runs of blocks. */
#pragma once

#include "plugins/cc/ir.h"
#include "plugins/wire/model.h"

typedef struct FlowNode FlowNode;

typedef struct {
    ModelEdgeKind kind;
    FlowNode *to;
    LLVMBasicBlockRef target; /* where the terminator itself leads */
    GArray *cases;            /* of int64_t, or NULL */
} FlowEdge;

struct FlowNode {
    uint32_t index;
    GPtrArray *blocks; /* of LLVMBasicBlockRef, in the order of execution */
    LLVMValueRef terminator;
    ModelEnd end;
    GArray *edges; /* of FlowEdge */
    uint32_t n_predecessors;
    bool counted; /* control arrives in a way that no counter on an edge can see */
};

/* The reachable FlowNodes in the order of the source, the entry first. */
GPtrArray *flow_build(const Ir *ir, LLVMValueRef function);

/* Whether an instruction does nothing that the source says: it describes or scopes a variable, or
 * serves a synthesised driver's lazy store. */
bool flow_is_bookkeeping(LLVMValueRef instruction);

/* Whether the edge is one side of a conditional or a switch. */
bool flow_edge_is_choice(const FlowEdge *edge);
