#include "core/tagging/afllive_point.h"

#include "core/args/lang/paths.h"
#include "core/args/lang/spec.h"

/* The largest struct that x86-64 passes and returns in registers, of 8 bytes each. */
#define IN_REGISTERS 16

typedef struct {
    const AflLiveTarget *target;
    const Signature *signature;
    Task *task;
    GPtrArray *arguments; /* of ArgPath, as AFLLive numbers them */
    GString *fuzz;
    GString *require;
} Import;

/* What one side of a constraint speaks of. */
typedef struct {
    char *name;
    const Type *type;
} Subject;

static void subject_clear(Subject *subject)
{
    g_free(subject->name);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Subject, subject_clear)

#define WARN(import, format, ...) \
    task_report((import)->task, TASK_WARNING, "%s: " format, (import)->target->place, __VA_ARGS__)

static bool is_skipped(const Import *import, int64_t position)
{
    for (guint i = 0; i < import->target->skip->len; i++) {
        if (g_array_index(import->target->skip, int64_t, i) == position)
            return true;
    }
    return false;
}

/* Positions are LLVM's: a small struct takes one a register, and a large result takes the first,
 * although AFLLive always skips that. */
static void number_arguments(Import *import, const GPtrArray *paths)
{
    const Type *result = import->signature->result;
    int64_t position = result && (result->kind == TYPE_STRUCT || result->kind == TYPE_UNION) &&
                       result->size > IN_REGISTERS;
    for (guint i = 0; i < paths->len; i++) {
        ArgPath *path = paths->pdata[i];
        bool two = path->type->size > 8 && path->type->size <= IN_REGISTERS &&
                   path->type->kind != TYPE_FLOAT;
        for (int part = 0; !path->parent && part <= two; part++) {
            if (!is_skipped(import, position++))
                g_ptr_array_add(import->arguments, path);
        }
    }
}

/* Adds to the `fuzz` list or to the constraints, if they then still compile. */
static bool extend(Import *import, GString *text, const char *term, GError **error)
{
    size_t length = text->len;
    if (length)
        g_string_append(text, text == import->fuzz ? ", " : " && ");
    g_string_append(text, term);
    g_autoptr(ArgSpec) spec = arg_spec_compile_text(
        import->signature, import->fuzz->str, (const char *[]){import->require->str, NULL}, error);
    if (!spec)
        g_string_truncate(text, length);
    return spec;
}

static void list_fuzzed(Import *import)
{
    for (guint i = 0; i < import->arguments->len; i++) {
        const ArgPath *path = import->arguments->pdata[i];
        g_autoptr(GError) error = NULL;
        bool second_half = i > 0 && path == import->arguments->pdata[i - 1];
        if (!second_half && !extend(import, import->fuzz, path->name, &error))
            WARN(import, "%s keeps the host's value: %s", path->name, error->message);
    }
}

static void G_GNUC_PRINTF(2, 3) add_constraint(Import *import, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *constraint = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_auto(GStrv) known = arg_split_constraints(import->require->str);
    g_autoptr(GError) error = NULL;
    if (!g_strv_contains((const char *const *)known, constraint) &&
        !extend(import, import->require, constraint, &error))
        WARN(import, "left out \"%s\": %s", constraint, error->message);
}

static const ArgPath *argument_at(const Import *import, int64_t index)
{
    return index >= 0 && index < import->arguments->len ? import->arguments->pdata[index] : NULL;
}

/* A pointer with a `deref` has one element, unless another constraint gives it a length. */
static bool has_one_element(const Import *import, int64_t index)
{
    bool deref = false;
    for (guint i = 0; i < import->target->constraints->len; i++) {
        const AflLiveConstraint *other =
            &g_array_index(import->target->constraints, AflLiveConstraint, i);
        if (other->left != index)
            continue;
        deref |= other->deref;
        bool is_one =
            other->kind == AFLLIVE_INTEGER && other->right == 1 && *other->relation == '=';
        if (!other->deref && !is_one)
            return false;
    }
    return deref;
}

static Subject subject_of(const Import *import, int64_t index, bool deref)
{
    const ArgPath *path = argument_at(import, index);
    if (!deref || path->type->kind != TYPE_POINTER)
        return (Subject){g_strdup(path->name), path->type};
    return (Subject){has_one_element(import, index) ? g_strconcat("*", path->name, NULL)
                                                    : g_strconcat(path->name, "[*]", NULL),
                     path->type->target};
}

/* A pointer stands for its length. */
static char *term_of(const Subject *subject)
{
    return subject->type->kind == TYPE_POINTER ? g_strdup_printf("count(%s)", subject->name)
                                               : g_strdup(subject->name);
}

/* Cut to the argument's width, and brought within its type if the comparison's sign is another. */
static char *constant_for(const Type *type, const AflLiveConstraint *constraint)
{
    if (constraint->kind == AFLLIVE_REAL || type->kind == TYPE_FLOAT) {
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        return g_strdup(g_ascii_dtostr(digits, sizeof digits, constraint->real));
    }
    unsigned unused = 64 - 8 * CLAMP(type->size, 1, 8);
    uint64_t top = (uint64_t)constraint->right << unused;
    bool negative = (int64_t)top < 0;
    if (negative && *constraint->relation != '=' && constraint->is_signed != type->is_signed)
        return g_strdup_printf("%" G_GINT64_FORMAT, type->is_signed ? INT64_MAX >> unused : 0);
    if (negative && type->is_signed)
        return g_strdup_printf("%" G_GINT64_FORMAT, (int64_t)top >> unused);
    return g_strdup_printf("%" G_GUINT64_FORMAT, top >> unused);
}

static char *right_side(const Import *import, const AflLiveConstraint *constraint,
                        const Subject *left, const char *term)
{
    if (constraint->kind == AFLLIVE_RECORDED)
        return g_strdup_printf("orig(%s)", term);
    if (constraint->kind != AFLLIVE_ARGUMENT)
        return constant_for(left->type, constraint);
    g_auto(Subject) right =
        subject_of(import, constraint->right, has_one_element(import, constraint->right));
    return term_of(&right);
}

static void import_constraint(Import *import, const AflLiveConstraint *constraint)
{
    const ArgPath *path = argument_at(import, constraint->left);
    if (!path ||
        (constraint->kind == AFLLIVE_ARGUMENT && !argument_at(import, constraint->right))) {
        WARN(import, "left out constraint %u: its \"%s\" is none of the %u arguments not skipped",
             constraint->number, path ? "rhs" : "lhs", import->arguments->len);
        return;
    }
    g_auto(Subject) left = subject_of(import, constraint->left, constraint->deref);
    if (left.name[0] == '*' && left.type->kind != TYPE_POINTER)
        add_constraint(import, "count(%s) == 1", path->name);
    if (constraint->kind == AFLLIVE_IS_FILE) {
        add_constraint(import, "is_file(%s)", left.name);
        return;
    }
    g_autofree char *term = term_of(&left), *right = right_side(import, constraint, &left, term);
    /* Compared without sign, a negative number is a huge one. */
    if (*constraint->relation == '<' && left.type->kind == TYPE_INT && left.type->is_signed &&
        !constraint->is_signed)
        add_constraint(import, "%s >= 0", term);
    add_constraint(import, "%s %s %s", term, constraint->relation, right);
}

bool afllive_translate(const AflLiveTarget *target, const Signature *signature, GString *fuzz,
                       GString *require, Task *task)
{
    g_autoptr(GPtrArray) paths = arg_paths(signature, 0);
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    Import import = {target, signature, task, arguments, fuzz, require};
    number_arguments(&import, paths);
    list_fuzzed(&import);
    if (!fuzz->len) {
        WARN(&import, "left out: %s", "none of its arguments is fuzzed");
        return false;
    }
    for (guint i = 0; i < target->constraints->len; i++)
        import_constraint(&import, &g_array_index(target->constraints, AflLiveConstraint, i));
    return true;
}
