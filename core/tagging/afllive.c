#include "core/tagging/afllive.h"

#include "core/args/lang/paths.h"
#include "core/args/lang/spec.h"
#include "core/base/error.h"
#include "core/host/point.h"

#include <jansson.h>

/* The largest struct that x86-64 passes and returns in registers, of 8 bytes each. */
#define IN_REGISTERS 16

struct AflLive {
    char *path;
    json_t *root;
};

/* One target on its way to being a point. */
typedef struct {
    const AflLive *file;
    Task *task;
    const char *target;
    const Signature *signature;
    GPtrArray *paths;
    const json_t *constraints;
    GPtrArray *arguments; /* of ArgPath, as AFLLive numbers them; NULL for a hidden one */
    GString *fuzz;
    GPtrArray *require; /* ends in NULL */
} Import;

#define WARN(import, format, ...)                                                      \
    task_report((import)->task, TASK_WARNING, "%s: %s: " format, (import)->file->path, \
                (import)->target, __VA_ARGS__)

AflLive *afllive_load(const char *path, GError **error)
{
    json_error_t problem;
    g_autoptr(AflLive) file = g_new(AflLive, 1);
    *file = (AflLive){g_strdup(path), json_load_file(path, 0, &problem)};
    if (!file->root && problem.line > 0)
        error_set(error, VIVO_ERROR_USAGE, "%s:%d: not JSON: %s", path, problem.line, problem.text);
    else if (!file->root)
        error_set(error, VIVO_ERROR_USAGE, "%s", problem.text);
    else if (!json_is_array(json_object_get(file->root, "targets")))
        error_set(error, VIVO_ERROR_USAGE,
                  "%s has no list of \"targets\", so it is not a configuration of AFLLive", path);
    else
        return g_steal_pointer(&file);
    return NULL;
}

void afllive_free(AflLive *file)
{
    if (!file)
        return;
    json_decref(file->root);
    g_free(file->path);
    g_free(file);
}

static const char *bare_name(const char *target)
{
    const char *colon = strrchr(target, ':');
    return colon ? colon + 1 : target;
}

static const json_t *entry_for(const AflLive *file, const char *table, const char *target)
{
    const json_t *entries = json_object_get(file->root, table);
    const json_t *entry = json_object_get(entries, target);
    return entry ? entry : json_object_get(entries, bare_name(target));
}

static bool is_skipped(const Import *import, json_int_t position)
{
    const json_t *skip = entry_for(import->file, "skip", import->target);
    for (size_t i = 0; i < json_array_size(skip); i++) {
        const json_t *item = json_array_get(skip, i);
        if (json_is_integer(item) && json_integer_value(item) == position)
            return true;
    }
    return false;
}

/* Positions are LLVM's: a large result comes first, and a small struct takes one a register. */
static void number_arguments(Import *import)
{
    const Type *result = import->signature->result;
    json_int_t position = 0;
    if (result && (result->kind == TYPE_STRUCT || result->kind == TYPE_UNION) &&
        result->size > IN_REGISTERS && !is_skipped(import, position++))
        g_ptr_array_add(import->arguments, NULL);

    for (guint i = 0; i < import->paths->len; i++) {
        ArgPath *path = import->paths->pdata[i];
        bool two = path->type->size > 8 && path->type->size <= IN_REGISTERS &&
                   path->type->kind != TYPE_FLOAT;
        for (int part = 0; !path->parent && part <= two; part++) {
            if (!is_skipped(import, position++))
                g_ptr_array_add(import->arguments, path);
        }
    }
}

static bool compiles(const Import *import, GError **error)
{
    g_autoptr(ArgSpec) spec = arg_spec_compile_text(
        import->signature, import->fuzz->str, (const char *const *)import->require->pdata, error);
    return spec;
}

static void list_fuzzed(Import *import)
{
    const ArgPath *previous = NULL;
    for (guint i = 0; i < import->arguments->len; i++) {
        const ArgPath *path = import->arguments->pdata[i];
        if (!path || path == previous)
            continue;
        previous = path;
        size_t length = import->fuzz->len;
        g_string_append_printf(import->fuzz, "%s%s", length ? ", " : "", path->name);
        g_autoptr(GError) error = NULL;
        if (!compiles(import, &error)) {
            WARN(import, "%s keeps the host's value: %s", path->name, error->message);
            g_string_truncate(import->fuzz, length);
        }
    }
}

static void require(Import *import, const char *format, ...) G_GNUC_PRINTF(2, 3);

static void require(Import *import, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *constraint = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (g_strv_contains((const char *const *)import->require->pdata, constraint))
        return;

    guint at = import->require->len - 1;
    g_ptr_array_insert(import->require, (int)at, g_strdup(constraint));
    g_autoptr(GError) error = NULL;
    if (!compiles(import, &error)) {
        WARN(import, "left out \"%s\": %s", constraint, error->message);
        g_ptr_array_remove_index(import->require, at);
    }
}

static const ArgPath *argument_at(const Import *import, const json_t *index)
{
    bool valid = json_is_integer(index) && json_integer_value(index) >= 0 &&
                 json_integer_value(index) < import->arguments->len;
    return valid ? import->arguments->pdata[json_integer_value(index)] : NULL;
}

static bool is_dereferenced(const Import *import, const ArgPath *path)
{
    for (size_t i = 0; i < json_array_size(import->constraints); i++) {
        const json_t *constraint = json_array_get(import->constraints, i);
        if (json_object_get(constraint, "deref") &&
            argument_at(import, json_object_get(constraint, "lhs")) == path)
            return path->type->kind == TYPE_POINTER;
    }
    return false;
}

static const Type *constrained_type(const Import *import, const ArgPath *path)
{
    return is_dereferenced(import, path) ? path->type->target : path->type;
}

/* What a constraint on the argument speaks of. */
static char *term_of(const Import *import, const ArgPath *path)
{
    const char *star = is_dereferenced(import, path) ? "*" : "";
    if (constrained_type(import, path)->kind == TYPE_POINTER)
        return g_strdup_printf("count(%s%s)", star, path->name);
    return g_strconcat(star, path->name, NULL);
}

/* Cut to the argument's width, and brought within its type if the comparison's sign is another. */
static char *constant_for(const Type *type, const json_t *number, bool is_signed, bool equation)
{
    if (json_is_real(number) || type->kind == TYPE_FLOAT) {
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        return g_strdup(g_ascii_dtostr(digits, sizeof digits, json_number_value(number)));
    }
    unsigned unused = 64 - 8 * CLAMP(type->size, 1, 8);
    uint64_t top = (uint64_t)json_integer_value(number) << unused;
    bool negative = (int64_t)top < 0;
    if (negative && !equation && is_signed != type->is_signed)
        return g_strdup_printf("%" G_GINT64_FORMAT, type->is_signed ? INT64_MAX >> unused : 0);
    if (negative && type->is_signed)
        return g_strdup_printf("%" G_GINT64_FORMAT, (int64_t)top >> unused);
    return g_strdup_printf("%" G_GUINT64_FORMAT, top >> unused);
}

static char *right_side(const Import *import, const json_t *constraint, const ArgPath *left,
                        bool equation)
{
    const json_t *rhs = json_object_get(constraint, "rhs"),
                 *constant = json_object_get(rhs, "constant");
    if (json_is_number(constant))
        return constant_for(constrained_type(import, left), constant,
                            json_is_true(json_object_get(constraint, "signed")), equation);
    if (g_strcmp0(json_string_value(rhs), "rec") == 0) {
        g_autofree char *term = term_of(import, left);
        return g_strdup_printf("orig(%s)", term);
    }
    return argument_at(import, rhs) ? term_of(import, argument_at(import, rhs)) : NULL;
}

static bool import_comparison(Import *import, const json_t *constraint, const ArgPath *left)
{
    const char *rel = json_string_value(json_object_get(constraint, "rel"));
    bool equation = g_strcmp0(rel, "eq") == 0, at_most = g_strcmp0(rel, "le") == 0;
    g_autofree char *term = term_of(import, left),
                    *right = right_side(import, constraint, left, equation);
    if (!right || (!equation && !at_most && g_strcmp0(rel, "ge") != 0))
        return false;
    const Type *type = constrained_type(import, left);
    /* Compared without sign, a negative number is a huge one. */
    if (at_most && type->kind == TYPE_INT && type->is_signed &&
        !json_is_true(json_object_get(constraint, "signed")))
        require(import, "%s >= 0", term);
    require(import, "%s %s %s", term, equation ? "==" : at_most ? "<=" : ">=", right);
    return true;
}

static void warn_of_unknown_keys(const Import *import, const json_t *object,
                                 const char *const *known)
{
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value)
    {
        if (!g_strv_contains(known, key))
            WARN(import, "ignored the unknown key \"%s\"", key);
    }
}

static void import_constraint(Import *import, size_t index)
{
    static const char *const keys[] = {"lhs", "rhs", "rel", "signed", "deref", "is_file", NULL};
    const json_t *constraint = json_array_get(import->constraints, index);
    warn_of_unknown_keys(import, constraint, keys);
    const ArgPath *left = argument_at(import, json_object_get(constraint, "lhs"));
    if (!left) {
        WARN(import,
             "left out constraint %zu: its \"lhs\" is none of the arguments that are not skipped",
             index + 1);
        return;
    }
    bool dereferenced = is_dereferenced(import, left),
         is_file = json_object_get(constraint, "is_file");
    if (dereferenced && left->type->target->kind != TYPE_POINTER)
        require(import, "count(%s) == 1", left->name);
    if (is_file)
        require(import, "is_file(%s%s)", dereferenced ? "*" : "", left->name);
    if (!import_comparison(import, constraint, left) &&
        (json_object_get(constraint, "rel") || !(is_file || dereferenced)))
        WARN(import, "left out constraint %zu: its \"rel\" or \"rhs\" is not understood",
             index + 1);
}

static char *until_of(const AflLive *file)
{
    const json_t *on_return = json_object_get(file->root, "exit_on_ret");
    json_int_t millis = json_integer_value(json_object_get(file->root, "max_millis"));
    if (json_is_true(on_return) || json_integer_value(on_return))
        return g_strdup("return");
    return millis > 0 ? g_strdup_printf("%" JSON_INTEGER_FORMAT "ms", millis) : g_strdup("exit");
}

static void write_point(const Import *import, const char *name, ConfigEdit *edit)
{
    g_autofree char *constraints = g_strjoinv(" && ", (char **)import->require->pdata);
    g_autofree char *until = until_of(import->file);
    config_edit_set(edit, "point", name, "fuzz", import->fuzz->str);
    config_edit_set(edit, "point", name, "require", constraints[0] ? constraints : NULL);
    config_edit_set(edit, "point", name, "until", until);
}

/* A module is named as the compiler saw it, which may be from another folder. */
static const Function *find_target(const Program *program, const char *target, GError **error)
{
    const char *slash = strrchr(target, '/');
    const Function *function = program_find(program, target, NULL);
    if (!function && slash)
        function = program_find(program, slash + 1, NULL);
    return function ? function : program_find(program, bare_name(target), error);
}

static bool import_target(Import import, const Program *program, ConfigEdit *edit)
{
    g_autoptr(GError) error = NULL;
    const Function *function = find_target(program, import.target, &error);
    import.signature = function ? point_signature(program, function, &error) : NULL;
    if (!import.signature) {
        WARN(&import, "left out: %s", error->message);
        return false;
    }
    g_autoptr(GPtrArray) paths = import.paths = arg_paths(import.signature, 0);
    g_autoptr(GPtrArray) arguments = import.arguments = g_ptr_array_new();
    g_autoptr(GPtrArray) constraints = import.require = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) fuzz = import.fuzz = g_string_new(NULL);
    g_ptr_array_add(constraints, NULL);
    import.constraints = entry_for(import.file, "constraints", import.target);

    number_arguments(&import);
    list_fuzzed(&import);
    if (!fuzz->len) {
        WARN(&import, "left out: %s", "none of its arguments is fuzzed");
        return false;
    }
    for (size_t i = 0; i < json_array_size(import.constraints); i++)
        import_constraint(&import, i);
    write_point(&import, function->display_name, edit);
    return true;
}

static bool is_listed(const AflLive *file, const char *name)
{
    const json_t *targets = json_object_get(file->root, "targets");
    for (size_t i = 0; i < json_array_size(targets); i++) {
        const char *target = json_string_value(json_array_get(targets, i));
        if (target && (g_str_equal(target, name) || g_str_equal(bare_name(target), name)))
            return true;
    }
    return false;
}

static void warn_of_unlisted(Import import, const char *table)
{
    json_t *value;
    json_object_foreach(json_object_get(import.file->root, table), import.target, value)
    {
        if (!is_listed(import.file, import.target))
            WARN(&import, "ignored its \"%s\": it is not among the \"targets\"", table);
    }
}

unsigned afllive_import(const AflLive *file, const Program *program, ConfigEdit *edit, Task *task)
{
    static const char *const keys[] = {"targets",     "skip",       "constraints",
                                       "exit_on_ret", "max_millis", NULL};
    Import import = {.file = file, .task = task, .target = "top level"};
    warn_of_unknown_keys(&import, file->root, keys);
    warn_of_unlisted(import, "skip");
    warn_of_unlisted(import, "constraints");

    const json_t *targets = json_object_get(file->root, "targets");
    unsigned imported = 0;
    for (size_t i = 0; i < json_array_size(targets); i++) {
        import.target = json_string_value(json_array_get(targets, i));
        if (import.target)
            imported += import_target(import, program, edit);
        else
            task_report(task, TASK_WARNING, "%s: target %zu is not a name", file->path, i + 1);
    }
    return imported;
}
