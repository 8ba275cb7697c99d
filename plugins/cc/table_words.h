/* The words in the tables that a function uses: arrays of strings, of structs that hold some, and
 * so on. However the function searches them, they are likely to be keywords of its input. */
#pragma once

#include "plugins/cc/ir.h"

typedef struct TableWords TableWords;

typedef void (*WordVisitor)(const char *word, size_t size, void *data);

/* For one function. It looks at each table once, and stops after a fixed amount of work. */
TableWords *table_words_new(WordVisitor visit, void *data);
void table_words_free(TableWords *words);

void table_words_visit(TableWords *words, LLVMValueRef instruction);
