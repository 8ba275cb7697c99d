/* What several views say about a function, a block, a blocker or an argument. */
#pragma once

#include "core/args/args.h"
#include "core/args/value.h"
#include "views/frame/view.h"

/* "name.c:12", and a gap. */
void describe_place(Line *line, const char *file, unsigned number);

/* Each adds one line's worth, as seen through the session's filter. */
void describe_function(Line *line, const Session *session, const Function *function);
void describe_block(Line *line, const Session *session, const Block *block);

Selection selection_of_blocker(const Session *session, const Blocker *blocker);

/* The rank, from 0, of the blocker at the end of this block; -1 if there is none. */
int blocker_rank(const Session *session, const Block *block);

bool value_is_bytes(const ArgValue *value);

/* "name = value", or for bytes a heading and a hex dump of at most `dump_rows` lines. */
void describe_value(Page *page, const ArgValues *values, const ArgValue *value, int width,
                    unsigned dump_rows);

/* Some of the files that the hosts read, if `function` is the main one of any that does. A new
 * string, or NULL. */
char *describe_inputs(const Survey *survey, const Function *function);
