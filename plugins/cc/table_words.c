#include "plugins/cc/table_words.h"

#include <string.h>

#define WORD_MIN 2
#define WORD_MAX 48
#define WORDS_MAX 1024
#define VALUES_MAX 16384
#define DEPTH_MAX 12

struct TableWords {
    WordVisitor visit;
    void *data;
    GHashTable *seen; /* globals */
    unsigned n_words;
    unsigned n_values;
};

TableWords *table_words_new(WordVisitor visit, void *data)
{
    TableWords *words = g_new(TableWords, 1);
    *words = (TableWords){visit, data, .seen = g_hash_table_new(NULL, NULL)};
    return words;
}

void table_words_free(TableWords *words)
{
    g_hash_table_unref(words->seen);
    g_free(words);
}

/* Messages have more spaces. */
static bool is_word(const char *text, size_t size)
{
    if (size < WORD_MIN || size > WORD_MAX)
        return false;
    unsigned n_spaces = 0;
    for (size_t i = 0; i < size; i++) {
        if (!g_ascii_isprint(text[i]))
            return false;
        n_spaces += text[i] == ' ';
    }
    return n_spaces <= 1;
}

/* Some tables are one string, with a NUL after each word. */
static void add_words(TableWords *words, LLVMValueRef string)
{
    size_t size;
    const char *text = LLVMGetAsString(string, &size);
    for (size_t at = 0, length; at < size && words->n_words < WORDS_MAX; at += length + 1) {
        length = strnlen(text + at, size - at);
        if (is_word(text + at, length)) {
            words->visit(text + at, length, words->data);
            words->n_words++;
        }
    }
}

static bool is_string(LLVMValueRef value)
{
    return LLVMIsAConstantDataArray(value) && LLVMIsConstantString(value);
}

/* NULL unless the address leads into a global that this unit defines. C++'s tables of types are
 * none of the program's. */
static LLVMValueRef content_at(LLVMValueRef address)
{
    LLVMValueRef global = LLVMIsAGlobalVariable(ir_base(address));
    if (!global || g_str_has_prefix(ir_name(global), "_ZT"))
        return NULL;
    return LLVMGetInitializer(global);
}

static void search(TableWords *words, LLVMValueRef value, unsigned depth)
{
    if (words->n_values++ >= VALUES_MAX || depth == DEPTH_MAX)
        return;
    if (is_string(value)) {
        add_words(words, value);
    } else if (LLVMIsAConstantArray(value) || LLVMIsAConstantStruct(value)) {
        int count = LLVMGetNumOperands(value);
        for (int i = 0; i < count && words->n_values < VALUES_MAX; i++)
            search(words, LLVMGetOperand(value, (unsigned)i), depth + 1);
    } else {
        LLVMValueRef content = content_at(value);
        if (content && g_hash_table_add(words->seen, ir_base(value)))
            search(words, content, depth + 1);
    }
}

/* A string that is passed to a call is mostly a message or a name. */
void table_words_visit(TableWords *words, LLVMValueRef instruction)
{
    if (ir_calls(instruction, "__ubsan"))
        return;
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, (unsigned)i);
        LLVMValueRef content = LLVMIsAConstant(operand) ? content_at(operand) : NULL;
        if (content && !(is_string(content) && ir_is_call(instruction)))
            search(words, operand, 0);
    }
}
