/* Reads stored blocks in a program that has gained or lost hosts since. Private to core/store.
 *
 * Functions, blocks and checks are numbered through the whole build, so each test, harness or
 * driver that is compiled beside a campaign numbers them anew. What was traced before still holds,
 * as long as the library has not changed. The store therefore keeps the numbering of each program
 * that it has blocks of. */
#pragma once

#include "core/program/program.h"
#include "core/store/query.h"

typedef enum {
    NUMBERED_FUNCTION,
    NUMBERED_BLOCK,
    NUMBERED_CHECK,
} Numbered;

/* To be called before numbers of the program are written. */
bool renumbering_note_program(Store *store, const Program *program, GError **error);

/* Whether the numbers in a row, which has the column `program`, mean anything in this program. They
 * do not if that is NULL, or has another library. */
bool renumbering_row_holds(Store *store, const Query *row, const Program *program);

/* PROGRAM_NONE if the row does not hold, or the program has lost what it names. */
uint32_t renumbering_read_one(Store *store, const Query *row, const Program *program,
                              const char *column, Numbered kind);

/* Sorted uint32_t, without those for which the above is PROGRAM_NONE. */
GArray *renumbering_read_list(Store *store, const Query *row, const Program *program,
                              const char *column, Numbered kind);
