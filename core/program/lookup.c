/* Finds the function that a user means by a name. */
#include "core/base/error.h"
#include "core/base/spelling.h"
#include "core/base/syntax.h"
#include "core/program/internal.h"
#include "core/project/names.h"

#define MAX_OFFERED 8

typedef struct {
    const Program *program;
    const char *text; /* as it was typed */
    const char *word; /* the same without a file */
    const FunctionName *name;
} Lookup;

typedef bool (*FunctionTest)(const Lookup *lookup, const Function *function);

static GPtrArray *those_that(const Lookup *lookup, const GPtrArray *functions, FunctionTest test)
{
    GPtrArray *kept = g_ptr_array_new();
    for (unsigned i = 0; i < functions->len; i++) {
        if (test(lookup, functions->pdata[i]))
            g_ptr_array_add(kept, functions->pdata[i]);
    }
    return kept;
}

/* Keeps the functions that pass the test, unless none does: then it returns false. */
static bool narrow(const Lookup *lookup, GPtrArray **functions, FunctionTest test)
{
    g_autoptr(GPtrArray) kept = those_that(lookup, *functions, test);
    if (kept->len == 0)
        return false;
    g_ptr_array_unref(*functions);
    *functions = g_steal_pointer(&kept);
    return true;
}

static bool is_shown_so(const Lookup *lookup, const Function *function)
{
    return g_str_equal(function->display_name, lookup->text);
}

static bool is_qualified_so(const Lookup *lookup, const Function *function)
{
    return g_str_equal(function->qualified_name, lookup->word);
}

static bool is_not_static(const Lookup *lookup G_GNUC_UNUSED, const Function *function)
{
    return !function->is_static;
}

/* A driver's file is named like a test's. */
static bool is_no_test(const Lookup *lookup G_GNUC_UNUSED, const Function *function)
{
    return !program_file_is_test(function->file);
}

static bool is_in_file(const Lookup *lookup, const Function *function)
{
    const char *tail = lookup->name->file;
    if (g_str_has_prefix(tail, "./"))
        tail += strlen("./");
    return path_has_tail(function->file, tail);
}

static bool is_in_scope(const Lookup *lookup, const Function *function)
{
    g_autoptr(FunctionName) name = function_full_name(function);
    return function_name_ends_with(name, lookup->name);
}

static bool is_in_no_further_scope(const Lookup *lookup, const Function *function)
{
    g_autoptr(FunctionName) name = function_full_name(function);
    return g_strv_length(name->parts) == g_strv_length(lookup->name->parts);
}

/* With the names of types that the source uses, such as size_t, which a symbol does not keep. */
static char *declared_params(const Program *program, const Function *function)
{
    const Signature *signature = program_signature(program, function);
    GString *text = g_string_new("(");
    for (size_t i = 0; signature && i < signature->n_params; i++) {
        if (g_strcmp0(signature->params[i].name, "this") != 0)
            g_string_append_printf(text, "%s%s", text->len > 1 ? ", " : "",
                                   signature->params[i].type->spelling);
    }
    return g_string_free(g_string_append_c(text, ')'), false);
}

static bool has_same_types(const char *one, const char *other)
{
    g_autofree char *one_key = function_name_types_key(one);
    g_autofree char *other_key = function_name_types_key(other);
    return g_str_equal(one_key, other_key);
}

/* A method that is const also answers to its parameters alone. */
static bool takes_params(const Lookup *lookup, const Function *function)
{
    g_autoptr(FunctionName) name = function_full_name(function);
    const char *close = strrchr(name->params, ')');
    if (!close)
        return false;
    const char *typed = lookup->name->params;
    const char *qualifiers = g_str_has_suffix(typed, ")") ? "" : close + 1;
    g_autofree char *encoded =
        g_strdup_printf("%.*s%s", (int)(close + 1 - name->params), name->params, qualifiers);
    if (has_same_types(typed, encoded))
        return true;
    g_autofree char *list = declared_params(lookup->program, function);
    g_autofree char *declared = g_strconcat(list, qualifiers, NULL);
    return !g_str_equal(list, "()") && has_same_types(typed, declared);
}

static bool has_no_qualifier(const Lookup *lookup G_GNUC_UNUSED, const Function *function)
{
    g_autoptr(FunctionName) name = function_full_name(function);
    return g_str_has_suffix(name->params, ")");
}

static bool is_no_variant(const Lookup *lookup, const Function *function)
{
    return !*function_variant(lookup->program, function);
}

static bool is_not_private(const Lookup *lookup, const Function *function)
{
    return !program_is_private_method(lookup->program, function);
}

static char *offer(const GPtrArray *functions)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(functions->len, MAX_OFFERED); i++) {
        const char *name = ((const Function *)functions->pdata[i])->display_name;
        g_autofree char *word = syntax_shell_word(name);
        g_string_append_printf(text, "%s%s", i ? ", " : "", word);
    }
    if (functions->len > MAX_OFFERED)
        g_string_append_printf(text, " and %u more", functions->len - MAX_OFFERED);
    return g_string_free(text, FALSE);
}

static const Function *refuse_unknown(const Lookup *lookup, GError **error)
{
    if (!error)
        return NULL;
    const Program *program = lookup->program;
    bool is_scoped = lookup->name->parts[1] != NULL;
    g_autofree const char **names = g_new0(const char *, program->n_functions + 1);
    for (uint32_t i = 0; i < program->n_functions; i++)
        names[i] = is_scoped ? program->functions[i].qualified_name : program->functions[i].name;
    g_autofree char *hint = spelling_hint(lookup->word, names);
    error_set(error, VIVO_ERROR_USAGE, "no function \"%s\" in the instrumented code%s",
              lookup->text, *hint ? hint : "; \"vivo functions\" lists them");
    return NULL;
}

static const Function *refuse_near(const Lookup *lookup, const GPtrArray *near, const char *place,
                                   GError **error)
{
    g_autofree char *offered = offer(near);
    error_set(error, VIVO_ERROR_USAGE, "no function \"%s\" in %s; did you mean %s?", lookup->word,
              place, offered);
    return NULL;
}

/* False if none has the scopes and the parameters that were typed. */
static bool narrow_by_parts(const Lookup *lookup, GPtrArray **found)
{
    if (narrow(lookup, found, is_qualified_so))
        return true;
    const char *params = lookup->name->params;
    if (!narrow(lookup, found, is_in_scope) || (*params && !narrow(lookup, found, takes_params)))
        return false;
    if (g_str_has_suffix(params, ")"))
        narrow(lookup, found, has_no_qualifier);
    if (lookup->name->parts[1])
        narrow(lookup, found, is_in_no_further_scope);
    narrow(lookup, found, is_no_variant);
    return true;
}

const Function *program_find(const Program *program, const char *name, GError **error)
{
    g_autoptr(FunctionName) parsed = function_name_parse(name);
    Lookup lookup = {program, name, name, parsed};
    if (parsed->file)
        lookup.word += strlen(parsed->file) + strlen(":");
    const GPtrArray *named = program_named(program, lookup.word);
    bool is_composite = named->len == 0;
    if (is_composite) {
        g_autofree char *base = function_name_base(name);
        named = program_named(program, base);
    }
    if (named->len == 0)
        return refuse_unknown(&lookup, error);

    g_autoptr(GPtrArray) found = g_ptr_array_new();
    g_ptr_array_extend(found, (GPtrArray *)named, NULL, NULL);
    if (narrow(&lookup, &found, is_shown_so))
        return found->pdata[0];
    if (is_composite && !narrow_by_parts(&lookup, &found))
        return refuse_near(&lookup, found, "the instrumented code", error);
    if (parsed->file && !narrow(&lookup, &found, is_in_file))
        return refuse_near(&lookup, found, parsed->file, error);
    if (found->len == 1)
        return found->pdata[0];

    /* Users of a class know only its public overloads. */
    g_autoptr(GPtrArray) callable = those_that(&lookup, found, is_not_private);
    if (is_composite && callable->len == 1)
        return callable->pdata[0];
    g_autoptr(GPtrArray) external = those_that(&lookup, found, is_not_static);
    if (!is_composite && !parsed->file && external->len == 1)
        return external->pdata[0];
    /* A project's one tool stays "main" when tests or drivers are built later. */
    g_autoptr(GPtrArray) tools = those_that(&lookup, external, is_no_test);
    if (g_str_equal(name, "main") && tools->len == 1)
        return tools->pdata[0];
    g_autofree char *offered = offer(found);
    error_set(error, VIVO_ERROR_USAGE, "several functions are called \"%s\"; name one of %s", name,
              offered);
    return NULL;
}

const Function *program_find_in(const Program *program, const char *name, const char *file)
{
    g_autofree char *placed = g_strconcat(file ? file : "", ":", name, NULL);
    const Function *function = NULL;
    if (file)
        function = program_find(program, placed, NULL);
    return function ? function : program_find(program, name, NULL);
}
