/* Functions that a header renames, as in `#define inflate z_inflate`. Their authors and their users
 * write the macro's name, which is no part of what was compiled. */
#include "core/base/c_tokens.h"
#include "core/program/internal.h"

/* The word before the first parenthesis of a definition's line that is a part of the compiled name,
 * or holds it. NULL if there is none, or if the line has the compiled name itself. */
static char *find_written_name(const char *line, const char *compiled)
{
    g_autofree char *written = NULL;
    CTokenizer tokenizer = c_tokenizer_start(line, strcspn(line, "\n"));
    CToken before = {0};
    for (CToken token; c_tokenizer_next_code(&tokenizer, &token); before = token) {
        if (c_token_is(&token, compiled))
            return NULL;
        if (written || before.kind != C_TOKEN_WORD || !c_token_is(&token, "("))
            continue;
        g_autofree char *word = c_token_dup(&before);
        if (strstr(compiled, word) || strstr(word, compiled))
            written = g_steal_pointer(&word);
    }
    return g_steal_pointer(&written);
}

/* From each such word to its function, or to NULL if it stands for several. */
static GHashTable *find_candidates(const Program *program)
{
    GHashTable *candidates = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *text = NULL;
    const char *file = NULL;
    const char *line = "";
    uint32_t number = 0;
    for (uint32_t i = 0; i < program->n_functions; i++) {
        Function *function = &program->functions[i];
        if (function_is_mangled(function))
            continue;
        if (g_strcmp0(file, function->file) != 0) {
            file = function->file;
            g_free(text);
            line = text = program_read_source(program, file);
            number = 1;
        }
        for (; *line && number < function->line; number++) {
            line = strchrnul(line, '\n');
            line += *line != '\0';
        }
        char *written = find_written_name(line, function->name);
        if (written)
            g_hash_table_insert(candidates, written,
                                g_hash_table_contains(candidates, written) ? NULL : function);
    }
    return candidates;
}

static void rename_by_header(Program *program, GHashTable *candidates, const char *header)
{
    g_autofree char *text = program_read_source(program, header);
    CTokenizer tokenizer = c_tokenizer_start(text, strlen(text));
    CToken before = {0};
    for (CToken token; c_tokenizer_next_code(&tokenizer, &token); before = token) {
        if (before.kind != C_TOKEN_DIRECTIVE || !c_token_is(&before, "define") ||
            token.text[token.length] == '(')
            continue;
        g_autofree char *macro = c_token_dup(&token);
        Function *function = g_hash_table_lookup(candidates, macro);
        /* A program that was made a part of another is no longer anyone's main(). */
        if (!function || g_str_equal(macro, "main") || program_named(program, macro)->len > 0)
            continue;
        function->name = g_string_chunk_insert(program->strings, macro);
        program_add_name(program, function, function->name);
    }
}

void program_find_renames(Program *program)
{
    g_autoptr(GHashTable) candidates = find_candidates(program);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < program->units->len && g_hash_table_size(candidates) > 0; i++) {
        const ModelRecord *record = ((const LoadedUnit *)program->units->pdata[i])->record;
        for (uint32_t j = 0; j < record->header->headers.count; j++) {
            const char *header = record_listed_text(record, record->header->headers, j);
            if (g_hash_table_add(seen, (char *)header))
                rename_by_header(program, candidates, header);
        }
    }
}
