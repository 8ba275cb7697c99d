/* Reading one term: parse_expr.c has paths and arithmetic, parse.c what is made of them. Private
 * to core/args/lang. */
#pragma once

#include "core/args/lang/compiler.h"

typedef struct {
    Compiler *compiler;
    const char *text; /* one term, alone */
    const char *next;
    ArgPlace place; /* of the term */
    unsigned nesting;
} TermParser;

/* Where the next token starts. */
ArgPlace parser_place(TermParser *parser);

/* Steps over `token` if it comes next. */
bool parser_accept(TermParser *parser, const char *token);

/* Steps over `name(` if that comes next; a parameter may have the same name. */
bool parser_accept_call(TermParser *parser, const char *name);

/* These fail with "expected `what`". */
bool parser_expect(TermParser *parser, const char *token, const char *what);
bool parser_expect_end(TermParser *parser, const char *what);
bool parser_fail_expected(TermParser *parser, const char *what);

/* Arithmetic over numbers, and a path of any type. NULL after an error. */
const Expr *parse_number(TermParser *parser);
PathNode *parse_path(TermParser *parser);

/* Fails unless the node is a pointer to data, or an array. */
bool parser_need_elements(TermParser *parser, const PathNode *node, ArgPlace place,
                          const char *user);
