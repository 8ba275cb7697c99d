/* The names by which users know functions. */
#include "core/base/error.h"
#include "core/base/spelling.h"
#include "core/program/internal.h"

#define MAX_OFFERED 6

Function *program_next_of_name(const Program *program, const Function *function)
{
    uint32_t next = program->copies[function->index].next_of_name;
    if (next == PROGRAM_NONE)
        return NULL;
    return &program->functions[next];
}

/* The longer the name, the more functions it tells apart. The last is for C++ overloads. */
typedef enum {
    NAME_PLAIN,
    NAME_WITH_BASE,
    NAME_WITH_PATH,
    NAME_WITH_SYMBOL,
} NameForm;

static char *spell(const Program *program, const Function *function, NameForm form)
{
    const char *slash = strrchr(function->file, '/');
    const char *file = function->file;
    if (form == NAME_WITH_BASE && slash)
        file = slash + 1;
    if (form == NAME_PLAIN) {
        if (function->is_static)
            return NULL;
        return g_strdup(function->name);
    }
    const char *name = function->name;
    if (form == NAME_WITH_SYMBOL)
        name = program->copies[function->index].symbol;
    return g_strconcat(file, ":", name, NULL);
}

static void name_where_unique(Program *program, const char *name, NameForm form)
{
    g_autoptr(GHashTable) owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    PROGRAM_EACH_NAMED (function, program, name) {
        char *spelt = spell(program, function, form);
        if (!spelt)
            continue;
        if (form == NAME_WITH_SYMBOL && !function->display_name)
            function->display_name = g_string_chunk_insert(program->strings, spelt);
        bool is_shared = g_hash_table_contains(owners, spelt);
        g_hash_table_insert(owners, spelt, is_shared ? NULL : function);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, owners);
    for (void *spelt, *owner; g_hash_table_iter_next(&each, &spelt, &owner);) {
        Function *function = owner;
        if (function && !function->display_name)
            function->display_name = g_string_chunk_insert(program->strings, spelt);
    }
}

void program_name_functions(Program *program)
{
    for (uint32_t i = program->n_functions; i-- > 0;) {
        Function *function = &program->functions[i];
        const Function *next = g_hash_table_lookup(program->functions_by_name, function->name);
        program->copies[i].next_of_name = next ? next->index : PROGRAM_NONE;
        g_hash_table_insert(program->functions_by_name, (char *)function->name, function);
    }
    for (uint32_t i = 0; i < program->n_functions; i++) {
        Function *function = &program->functions[i];
        if (!function->display_name && !program_next_of_name(program, function))
            function->display_name = function->name;
        if (function->display_name)
            continue;
        for (NameForm form = NAME_PLAIN; form <= NAME_WITH_SYMBOL; form++)
            name_where_unique(program, function->name, form);
    }
}

static bool is_in_file(const Function *function, const char *tail)
{
    size_t length = strlen(function->file), wanted = strlen(tail);
    return g_str_has_suffix(function->file, tail) &&
           (length == wanted || function->file[length - wanted - 1] == '/');
}

static char *offer(const GPtrArray *functions)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(functions->len, MAX_OFFERED); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "",
                               ((const Function *)functions->pdata[i])->display_name);
    if (functions->len > MAX_OFFERED)
        g_string_append_printf(text, " and %u more", functions->len - MAX_OFFERED);
    return g_string_free(text, FALSE);
}

static const Function *find_otherwise(const Program *program, const char *wanted, const char *name,
                                      GError **error)
{
    g_autofree const char **names = g_new0(const char *, program->n_functions + 1);
    for (uint32_t i = 0; i < program->n_functions; i++) {
        if (strcmp(program->functions[i].display_name, wanted) == 0)
            return &program->functions[i];
        names[i] = program->functions[i].name;
    }
    g_autofree char *hint = NULL;
    if (error)
        hint = spelling_hint(name, names);
    error_set(error, VIVO_ERROR_USAGE, "no function \"%s\" in the instrumented code%s", wanted,
              hint && *hint ? hint : "; \"vivo functions\" lists them");
    return NULL;
}

/* A project's one tool stays "main" when tests or drivers are built later; a driver's file is
 * named like a test's. NULL if there are several. */
static const Function *find_only_tool(const GPtrArray *mains)
{
    const Function *tool = NULL;
    for (unsigned i = 0; i < mains->len; i++) {
        const Function *entry = mains->pdata[i];
        if (program_file_is_test(entry->file))
            continue;
        if (tool)
            return NULL;
        tool = entry;
    }
    return tool;
}

const Function *program_find(const Program *program, const char *name, GError **error)
{
    const char *colon = strrchr(name, ':');
    const char *bare = name;
    if (colon)
        bare = colon + 1;
    const char *start = name;
    if (g_str_has_prefix(name, "./"))
        start = name + 2;
    g_autofree char *file = NULL;
    if (colon)
        file = g_strndup(start, colon - start);
    g_autoptr(GPtrArray) same_name = g_ptr_array_new();
    g_autoptr(GPtrArray) matches = g_ptr_array_new();
    PROGRAM_EACH_NAMED (function, program, bare) {
        if (strcmp(function->display_name, name) == 0)
            return function;
        g_ptr_array_add(same_name, function);
        if (!file || is_in_file(function, file))
            g_ptr_array_add(matches, function);
    }
    if (same_name->len == 0)
        return find_otherwise(program, name, bare, error);
    if (matches->len == 1)
        return matches->pdata[0];
    const Function *tool = g_str_equal(name, "main") ? find_only_tool(matches) : NULL;
    if (tool)
        return tool;

    g_autofree char *offered = offer(matches->len ? matches : same_name);
    if (matches->len)
        error_set(error, VIVO_ERROR_USAGE, "several functions are called \"%s\"; name one of %s",
                  name, offered);
    else
        error_set(error, VIVO_ERROR_USAGE, "no function \"%s\" in %s; did you mean %s?", bare, file,
                  offered);
    return NULL;
}
