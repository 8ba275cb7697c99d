/* Naming checks by their line, as users and vivo.conf do: "src/png.c:212", and then words that say
 * which way to force them:
 *
 *   equal        every comparison of two computed values on the line finds them equal
 *   true, false  every branch on the line takes that side
 *   any false    one word for each branch, in order; `any` leaves one alone */
#pragma once

#include "core/program/checks.h"
#include "plugins/wire/checks.h"

typedef struct {
    uint32_t check;
    CheckAction action;
} ForcedCheck;

/* The checks of one line. */
typedef struct {
    const Program *program;
    char *place;       /* "FILE:LINE", with the file named as a function's is */
    GPtrArray *checks; /* of const Check, never none; those of one function are together */
} CheckLine;

/* Splits "FILE:LINE WORD..." into new strings. The error names no place in vivo.conf. */
bool check_line_split(const char *text, char **place, char **words, GError **error);

/* FILE is any tail of the path. The error says why nothing on the line can be forced. */
CheckLine *check_line_find(const Program *program, const char *place, GError **error);
void check_line_free(CheckLine *line);

/* Of ForcedCheck. A branch that is to go as for equal operands has its comparison forced instead,
 * so that inputs can be repaired. */
GArray *check_line_force(const CheckLine *line, const char *words, GError **error);

/* "FILE:LINE", as a new string. */
char *check_place(const Program *program, const Check *check);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CheckLine, check_line_free)
