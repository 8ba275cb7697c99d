/* The last few thousand things that the workbench and its jobs have reported. */
#pragma once

#include "views/draw/line.h"

typedef struct Journal Journal;

Journal *journal_new(void);
void journal_free(Journal *journal);

/* `text` may have several lines. */
void journal_add(Journal *journal, Style style, const char *text);

/* A copy of the last `count` lines, each after its time of day. */
Page *journal_tail(const Journal *journal, unsigned count);

/* Grows with every addition. */
uint64_t journal_revision(const Journal *journal);
