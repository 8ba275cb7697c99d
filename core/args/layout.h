/* The compiled form of a point's arguments. Private to core/args.
 *
 * A slot is one thing that a path names. Slots are ordered so that each comes after the one that
 * it lies in or behind, and after all that its rules refer to: one pass decides them all. */
#pragma once

#include "core/args/entry.h"

#define MAX_SLOTS 256
#define MAX_PATH_DEPTH 16
#define MAX_STACK 32
#define MAX_DATA ((uint32_t)1 << 20) /* bytes behind one pointer, and in one input */
#define COUNT_BYTES 4                /* of a count that is spelt out in an input */
#define NO_SLOT (-1)
#define EVERY_ELEMENT (-1)

typedef enum {
    OP_CONSTANT,
    OP_VALUE,   /* a slot's scalar or count */
    OP_ORIG,    /* the same, as the host passed it */
    OP_ELEMENT, /* the element of a buffer that is being decided */
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
} OpCode;

/* One step of an expression in postfix order. */
typedef struct {
    Number constant;
    uint16_t code;
    uint16_t real; /* the operand is floating-point */
    int32_t slot;
} Op;

typedef struct {
    uint32_t first;
    uint32_t length;
} SpecSpan;

typedef enum {
    RELATION_EQ,
    RELATION_NE,
    RELATION_LT,
    RELATION_LE,
    RELATION_GT,
    RELATION_GE,
    RELATION_IN, /* each op on the right is one member of the set */
} Relation;

/* The relation that holds when the sides change places. */
static inline unsigned relation_mirror(unsigned relation)
{
    static const uint8_t mirrors[] = {RELATION_EQ, RELATION_NE, RELATION_GT, RELATION_GE,
                                      RELATION_LT, RELATION_LE, RELATION_IN};
    return mirrors[relation];
}

/* A comparison, to be solved for one variable. Unless that stands alone on the left, both sides
 * are linear in it. */
typedef struct {
    SpecSpan left;
    SpecSpan right;
    int32_t element; /* the index that it binds, or EVERY_ELEMENT */
    uint8_t relation;
    bool bare;    /* the variable stands alone on the left */
    bool real;    /* it is computed in floating point */
    bool round;   /* the right side is rounded to `float` */
    bool fixed;   /* it refers to no other fuzzed value */
    bool is_mask; /* the set is of all numbers that have no bit beyond those of its first member */
    uint8_t reserved[2];
} Rule;

typedef struct {
    Wide low; /* bounds that hold in every call; not for floating point */
    Wide high;
    SpecSpan rules;
    uint32_t default_high; /* unless 0, a further bound that gives way to the host's value */
    bool plain;            /* any bytes will do */
    bool real;
    uint8_t width;
    uint8_t reserved;
} Variable;

typedef enum {
    ROLE_SCALAR,
    ROLE_ARRAY,   /* its elements lie within the parent */
    ROLE_POINTER, /* to a counted number of elements */
    ROLE_THROUGH, /* a pointer to one object, which is changed where it is */
    ROLE_END,     /* the end of a range */
} SlotRole;

/* What suggests a slot's scalar or count, before the rules are applied. */
typedef enum {
    FROM_HOST,   /* it keeps the host's value */
    FROM_RULES,  /* nothing: the rules leave one value */
    FROM_HEADER, /* its own bytes, at a fixed place at the start of the input */
    FROM_CURSOR, /* its own bytes, the next of the input */
    FROM_TEXT,   /* the distance to the input's next NUL */
    FROM_REST,   /* how much of the input is left */
} SlotSource;

typedef struct {
    Variable own; /* the scalar, or the count */
    Variable element;
    SpecSpan measures; /* rules that tell the count from the host's other values */
    uint32_t head;     /* where the spec has a model of its entry; 0 if values have none for it */
    uint32_t offset;   /* within an element of the parent, or within the frame */
    uint32_t stride;   /* the size of an element */
    uint32_t span;     /* ROLE_THROUGH: how much of the object is used */
    uint32_t length;   /* ROLE_ARRAY and ROLE_THROUGH: the number of elements */
    uint32_t header;   /* FROM_HEADER: the offset in the input */
    uint32_t null_header;
    int32_t scale; /* FROM_REST: the count of `peer` is this slot * scale + bias */
    int32_t bias;
    int16_t parent;
    int16_t axis; /* the nearest ancestor with `[*]`; slots that share it share their instances */
    int16_t peer; /* the other end of a range, or the buffer that a length stands for */
    int16_t length_slot; /* of a buffer: the scalar that stands for its count */
    uint8_t role;
    uint8_t source;
    uint8_t kind;
    uint8_t number;
    uint8_t width; /* of the scalar or of the elements in its data; else 0 */
    uint8_t bit_offset;
    uint8_t bit_size;
    bool fuzzed;
    bool nullable;
    bool linked;     /* other names depend on its count, so only 0 elements may be NULL */
    bool feeds;      /* smaller values of it may leave room for later slots */
    bool siblings;   /* its rules refer to other slots of its axis */
    bool writes;     /* something behind it is fuzzed */
    bool aliased;    /* instances may start as copies of one and the same pointer */
    bool is_const;   /* of the elements */
    bool descriptor; /* ARG_STREAM: an `int`, not a `FILE *` */
    bool terminated; /* a string, or an array of pointers that may end in NULL */
    bool returnable; /* the function's result has a type that can point at the elements */
    /* A parameter through which it can hand back such a pointer: its offset in the frame, counted
     * in pointers, plus 1. Else 0. */
    uint8_t end_param;
    uint8_t reserved;
} Slot;

typedef enum {
    CHECK_RULE,
    CHECK_ELEMENTS,
    CHECK_STRING,
    CHECK_FILE,
    CHECK_NOT_NULL,
} CheckKind;

/* A constraint as it was written. */
typedef struct {
    Rule rule;
    uint32_t kind;
    int32_t slot;  /* whose instances it holds for; NO_SLOT if it is over single values */
    uint32_t text; /* an offset in the spec */
    uint32_t line;
} SpecCheck;

struct ArgSpec {
    uint32_t size;
    uint32_t header_size; /* of an input */
    uint32_t n_slots;
    uint32_t n_checks;
    SpecSpan conditions; /* rules over the host's values alone */
    uint32_t rules;      /* these are offsets in the spec */
    uint32_t ops;
    uint32_t checks;
    bool is_input;
    bool is_stream;
    bool fails_allocations;
    uint8_t reserved;
    Slot slots[];
};

static inline const void *spec_at(const ArgSpec *spec, uint32_t offset)
{
    return (const uint8_t *)spec + offset;
}

static inline const Rule *spec_rules(const ArgSpec *spec, SpecSpan rules)
{
    return (const Rule *)spec_at(spec, spec->rules) + rules.first;
}

static inline const Op *spec_ops(const ArgSpec *spec, SpecSpan ops)
{
    return (const Op *)spec_at(spec, spec->ops) + ops.first;
}

static inline const ValueEntry *slot_head(const ArgSpec *spec, const Slot *slot)
{
    return spec_at(spec, slot->head);
}

/* Whether the slot's entry tells how many elements each instance has; else `length` does. */
static inline bool slot_is_counted(const Slot *slot)
{
    return slot->role == ROLE_POINTER;
}

/* The result of a binary op. Integers saturate, and a division by zero gives zero. */
Number number_apply(OpCode code, bool real, Number a, Number b);

/* The entries of values in a spec's shape, by slot; NULL for a slot that has none. */
typedef struct {
    const ValueEntry *of[MAX_SLOTS];
} Entries;

void entries_index(Entries *entries, const ArgSpec *spec, const ArgValues *values);

/* The same for values of any shape, or for NULL: by name, else by position and type. */
void entries_match(Entries *entries, const ArgSpec *spec, const ArgValues *values);

/* How many instances a slot has, given the entries of its ancestors. */
size_t slot_instances(const ArgSpec *spec, const Entries *entries, const Slot *slot);

/* Writes a slot's entry with the values of `from`, converted, and repeated as needed. */
bool slot_write_from(ValuesWriter *writer, const ArgSpec *spec, const Slot *slot, size_t instances,
                     const ValueEntry *from);
