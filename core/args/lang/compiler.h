/* The constraint compiler: what its passes share. Private to core/args/lang.
 *
 * It turns a point's `fuzz` list and `require` lines into an ArgSpec, with which the solver
 * (core/args/solve.h) can decide all arguments in one pass. The work that needs search or memory
 * is done here, once, in the vivo process. arg_spec_compile runs the passes in this order:
 *
 * - parse.c and parse_expr.c read the text. Each path, such as `strm->next_in`, becomes a
 *   PathNode in a tree below the parameters, and each term a Constraint over these nodes.
 * - shape.c decides what each node is (a scalar, one object, a buffer, a string or a file), and
 *   makes a SlotDraft for each that the solver must know of.
 * - bind.c gives each comparison a target: the one fuzzed operand that will be chosen to meet
 *   it.
 * - order.c sorts the slots so that a target comes after the other operands, and reports cycles.
 * - bounds.c narrows each slot to an interval that holds in every call, and reports
 *   contradictions.
 * - emit.c lays out the input (with order.c) and writes the ArgSpec.
 *
 * The Compiler owns everything that the passes make. The first error ends the compilation. */
#pragma once

#include "core/args/lang/spec.h"
#include "core/args/layout.h"

#define MAX_TEXT 4096       /* bytes in one line */
#define MAX_CONSTRAINTS 256 /* of one point */
#define MAX_EXPR_SIZE 128   /* operands and operators on one side, unless that is a set */
#define MAX_NESTING 24

typedef struct PathNode PathNode;
typedef struct SlotDraft SlotDraft;

typedef enum {
    STEP_PARAM,
    STEP_MEMBER,
    STEP_INDEX, /* one element; `*p` is element 0 */
    STEP_EVERY,
} PathStep;

/* Something that a path names. */
struct PathNode {
    PathNode *parent;
    GPtrArray *children;
    const char *name;
    const Type *type;
    PathStep step;
    Field field; /* where it lies in its parent */
    uint32_t index;
    unsigned param;
    unsigned depth;
    ArgPlace place; /* of its first mention */

    /* What the text says of it. */
    bool listed;
    bool used;     /* its value is an operand */
    bool starred;  /* it is written with `*` or `->` */
    bool counted;  /* its count is constrained */
    bool measured; /* the host's count is an operand */
    bool sized;    /* something says how many elements it must have */
    bool linked;   /* its count is compared with another name */
    bool unit;     /* its count is 1 */
    bool widened;  /* an enum that may take other values than its enumerators */
    bool is_string;
    bool is_file;
    bool nullable;
    PathNode *range_first;
    PathNode *range_last;

    bool fuzzed;
    bool is_element; /* it lies in its parent's data, and `draft` is the parent's */
    SlotDraft *draft;
};

typedef enum {
    EXPR_CONSTANT,
    EXPR_VALUE,
    EXPR_COUNT,
    EXPR_BINARY,
    EXPR_SET, /* `left` is a member, and `right` the rest or NULL */
} ExprKind;

/* Never changed once made, so subtrees are shared. */
typedef struct Expr Expr;
struct Expr {
    ExprKind kind;
    bool real;
    bool orig;
    bool is_mask; /* a set of 0 and a mask, which stands for all that has no other bit */
    OpCode op;
    Number constant;
    PathNode *node;
    const Expr *left;
    const Expr *right;
    unsigned size;
    unsigned depth;
};

typedef struct {
    const Expr *left;
    Relation relation;
    const Expr *right;
} Comparison;

typedef enum {
    CONSTRAINT_COMPARISON,
    CONSTRAINT_STRING,
    CONSTRAINT_FILE,
    CONSTRAINT_NULLABLE,
    CONSTRAINT_RANGE,
    CONSTRAINT_STREAM,
} ConstraintKind;

typedef struct {
    ConstraintKind kind;
    const char *text;
    ArgPlace place;
    bool implied; /* by a type: enforced, but never reported as broken */
    PathNode *subject;
    Comparison written;
    Comparison solved;  /* with the target on the left where it stands alone */
    const Expr *target; /* the operand that it is enforced on; NULL if none is fuzzed */
} Constraint;

/* Long doubles hold every 64-bit integer exactly. */
typedef struct {
    long double low;
    long double high;
} Interval;

/* A slot in the making. Until emit.c, slots are known by their drafts and not by number. */
struct SlotDraft {
    Slot slot;
    PathNode *node;
    SlotDraft *parent;
    SlotDraft *axis;
    SlotDraft *peer;
    SlotDraft *length_slot;
    bool has_entry;
    bool is_operand; /* some constraint reads it */
    bool derived;    /* an equation decides it */
    Interval own;
    Interval element;
    uint32_t place;
    int rank;
    int index; /* in the order of decoding; -1 until it has one */
};

typedef struct {
    const Signature *signature;
    const ArgSource *source;
    GPtrArray *pool;         /* all that `compiler_new0` made */
    GHashTable *nodes;       /* by name */
    GHashTable *enumerators; /* by name; made at first use */
    GPtrArray *roots;
    GPtrArray *constraints;
    GPtrArray *drafts; /* in order of declaration */
    GPtrArray *order;  /* in order of decoding */
    bool is_input;     /* `signature` is then not the function's */
    bool is_stream;
    ArgPlace *error_place;
    GError **error;
} Compiler;

void *compiler_keep(Compiler *compiler, void *block);
#define compiler_new0(compiler, T) ((T *)compiler_keep(compiler, g_new0(T, 1)))

/* Reports the compiler's one error and returns false. */
bool compiler_fail(Compiler *compiler, ArgPlace place, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* These find a node, or make it. */
PathNode *node_param(Compiler *compiler, unsigned position, ArgPlace place);
PathNode *node_member(Compiler *compiler, PathNode *parent, const Field *field, ArgPlace place);
PathNode *node_element(Compiler *compiler, PathNode *parent, PathStep step, uint32_t index,
                       ArgPlace place);
PathNode *node_find_every(const PathNode *parent);

const Expr *expr_constant(Compiler *compiler, Number value, bool real);
const Expr *expr_operand(Compiler *compiler, ExprKind kind, PathNode *node, bool orig);
const Expr *expr_binary(Compiler *compiler, OpCode op, const Expr *left, const Expr *right);
const Expr *expr_set(Compiler *compiler, const Expr *member, const Expr *rest);
const Expr *expr_mask(Compiler *compiler, const Expr *mask);

/* The values and counts in a comparison, from left to right; the array borrows them. */
GPtrArray *comparison_operands(const Comparison *comparison);
GPtrArray *expr_operands(const Expr *expr);

/* The comparison with its sides exchanged. */
Comparison comparison_mirror(Comparison comparison);

/* Whether `expr` is the same value or count as `operand`, and whether it holds that. */
bool expr_is(const Expr *expr, const Expr *operand);
bool expr_mentions(const Expr *expr, const Expr *operand);
bool expr_is_linear_in(const Expr *expr, const Expr *operand);

/* With each operand replaced by what `replace` returns for it. */
typedef const Expr *ExprReplace(Compiler *compiler, const Expr *operand, const void *data);
const Expr *expr_map(Compiler *compiler, const Expr *expr, ExprReplace *replace, const void *data);

/* These need shape.c to have run. */
bool operand_is_fuzzed(const Expr *operand);
bool operand_is_element(const Expr *operand);
bool operand_is_many(const Expr *operand);

/* Arranges a comparison to be solved for `operand`. False if that cannot be done. */
bool comparison_solve_for(Comparison *comparison, const Expr *operand);

bool parse_source(Compiler *compiler);
bool shape_slots(Compiler *compiler);
bool bind_constraints(Compiler *compiler);
bool order_slots(Compiler *compiler);
bool narrow_bounds(Compiler *compiler);

/* Returns the size of the header. */
uint32_t lay_out_input(Compiler *compiler);

ArgSpec *emit_spec(Compiler *compiler);

/* All that a scalar of this type, or a bit-field of `bits` if that is not 0, can hold. */
Interval type_interval(const Type *type, unsigned bits);

bool fail_contradiction(Compiler *compiler, const Constraint *constraint);
