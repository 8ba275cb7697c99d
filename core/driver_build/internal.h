/* What code.c, terms.c, stubs.c and harness.c share. */
#pragma once

#include "core/base/text.h"
#include "core/driver_build/code.h"
#include "core/driver_build/plan.h"

typedef enum {
    INPUT_SCALAR,
    INPUT_TEXT,
    INPUT_BUFFER,
    INPUT_STREAM,
    INPUT_PATH,
    INPUT_DESCRIPTOR,
} InputKind;

/* A parameter of the entry function; a buffer has a second one for its count. */
typedef struct {
    InputKind kind;
    const char *name;
    const char *type;       /* of a scalar, or of an element */
    const char *seed;       /* or NULL */
    const char *low, *high; /* a scalar's bounds, or NULL */
    const char *set;        /* or its values, with commas between; or NULL */
    bool is_implied;        /* its type says as much as its bounds or set do */
    const char *count, *count_type;
    uint64_t limit;     /* of the count */
    bool has_own_limit; /* the plan gives it */
    bool callee_owns;
} DriverInput;

struct DriverCode {
    const Program *program;
    char *name;
    GPtrArray *steps;
    GStringChunk *texts;
    GPtrArray *inputs;
    GHashTable *variables; /* their Types, by name */
    GPtrArray *calls;
    GPtrArray *includes;
    const char *unit;
    bool is_lazy;
    bool has_sink;
    GString *helpers;
    GString *opening; /* of the entry function */
    GString *body;
    GString *closing;
};

/* A text that lives as long as the code. */
#define code_format(code, ...) text_format_in((code)->texts, __VA_ARGS__)

/* `char *name`; `type` is a spelling. */
const char *code_declare(DriverCode *code, const char *type, const char *name);

/* The spelling of a variable that can be assigned to. */
const char *code_mutable(DriverCode *code, const Type *type);

/* Has the driver see a function's declaration. */
bool code_include(DriverCode *code, const Function *function, const PlanStep *step, GError **error);

/* The input of this name, which is added if it is new. NULL if it is of another kind. */
DriverInput *code_input(DriverCode *code, InputKind kind, const char *name, const char *type);

/* Lets the input replace a variable by one of `values`. */
void code_add_alternatives(DriverCode *code, const char *name, const char *type,
                           char *const *values, size_t count);

/* The expression that gives a term as a `type`. */
const char *term_expression(DriverCode *code, const PlanStep *step, const Term *term,
                            const Type *type, GError **error);

/* The statement that gives `step->target`, a `type`, its value. */
const char *term_assignment(DriverCode *code, const PlanStep *step, const Type *type,
                            GError **error);

/* Defines a harmless function for a pointer of `type`, and returns its name. */
const char *stub_define(DriverCode *code, const char *name, const Type *type);

/* A scalar input that takes every value of its type. */
DriverInput *term_scalar(DriverCode *code, const char *name, const Type *type);
