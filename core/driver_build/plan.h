/* A driver's plan: the `driver` lines of a point, parsed. docs/synthesis.md has the language. */
#pragma once

#include "core/project/config.h"

typedef enum {
    TERM_LITERAL, /* a number or a string, as C writes it */
    TERM_NAME,    /* a variable, a function or a constant */
    TERM_ANY,
    TERM_RANGE,
    TERM_ONEOF,
    TERM_TEXT,
    TERM_BYTES,
    TERM_FRAME,
    TERM_LENGTH,
    TERM_PAST,
    TERM_FILE,
    TERM_ROOM,
    TERM_SINK,
    TERM_STUB,
    TERM_LAZY,
} TermKind;

/* An argument, or what is assigned: `&range(name = seed, values...)`. */
typedef struct {
    TermKind kind;
    bool by_address;
    bool callee_owns; /* the callee will free or close it */
    char *name;       /* or the literal */
    char *seed;       /* or NULL */
    GPtrArray *values;
} Term;

typedef enum {
    STEP_CALL,
    STEP_ASSIGN,
    STEP_BREAK,
    STEP_END,
    STEP_IF, /* this and the following open a block */
    STEP_WHILE,
    STEP_REPEAT,
    STEP_CHOOSE,
    STEP_FOR,
    STEP_SPLIT,
} StepKind;

typedef struct {
    StepKind kind;
    unsigned line;
    /* What is assigned or tested; the count of `repeat`; the input of `choose` or `split`; the byte
     * of `for`. */
    char *target;
    char *function; /* or NULL */
    GPtrArray *terms;
    char *test; /* "== 0", or NULL */
} PlanStep;

/* Of PlanStep, in which every block has its end. Errors name the line of vivo.conf. */
GPtrArray *plan_parse(const ConfigList *lines, GError **error);

/* Sets a usage error that begins with the step's place, and returns false. */
bool plan_error(GError **error, const PlanStep *step, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Whether a variable may not have this name. */
bool plan_is_keyword(const char *text);
