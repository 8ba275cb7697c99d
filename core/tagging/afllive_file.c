#include "core/tagging/afllive_file.h"

#include "core/base/error.h"
#include "core/base/spelling.h"

#include <errno.h>
#include <jansson.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MAX_MILLIS 86400000

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* "skip" or "constraints": a list for each of some targets. */
typedef struct {
    const char *key;
    json_t *lists;
    GHashTable *by_function; /* the first name in it that stands for each function */
    GHashTable *used;        /* the names in it that belong to a target */
} Table;

typedef struct {
    const char *path;
    Task *task;
    Table skip, constraints;
    GHashTable *read; /* from a list of constraints to its GArray */
} Reader;

const char *afllive_function(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

/* A null is the same as no key. */
static json_t *member(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

/* Some writers of JSON spell 3 as 3.0. */
static bool read_integer(const json_t *value, int64_t *integer)
{
    double real = json_real_value(value);
    bool whole = json_is_real(value) && ABS(real) < 0x1p63 && real == (double)(int64_t)real;
    *integer = whole ? (int64_t)real : json_integer_value(value);
    return whole || json_is_integer(value);
}

/* One that is absent is false. */
static bool read_flag(const json_t *value, bool *flag)
{
    *flag = json_is_true(value) || json_number_value(value) != 0;
    return !value || json_is_boolean(value) || json_is_number(value);
}

static void warn_of_unknown_keys(Task *task, const char *place, json_t *object,
                                 const char *const *known)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        if (g_strv_contains(known, key))
            continue;
        g_autofree char *hint = spelling_hint(key, known);
        task_report(task, TASK_WARNING, "%s: ignored the unknown key \"%.100s\"%s", place, key,
                    hint);
    }
}

static bool read_comparison(const json_t *object, AflLiveConstraint *constraint)
{
    static const char *const relations[][2] = {{"eq", "=="}, {"le", "<="}, {"ge", ">="}};
    for (size_t i = 0; i < G_N_ELEMENTS(relations); i++) {
        if (g_strcmp0(json_string_value(member(object, "rel")), relations[i][0]) == 0)
            constraint->relation = relations[i][1];
    }
    const json_t *rhs = member(object, "rhs"), *constant = member(rhs, "constant");
    constraint->real = json_number_value(constant);
    if (read_integer(rhs, &constraint->right))
        constraint->kind = AFLLIVE_ARGUMENT;
    else if (read_integer(constant, &constraint->right))
        constraint->kind = AFLLIVE_INTEGER;
    else if (json_is_real(constant))
        constraint->kind = AFLLIVE_REAL;
    else if (g_strcmp0(json_string_value(rhs), "rec") == 0)
        constraint->kind = AFLLIVE_RECORDED;
    else
        return false;
    return constraint->relation && read_flag(member(object, "signed"), &constraint->is_signed);
}

/* In AFLLive "deref" and "is_file" act whatever their value, and a file's "rel" is not read. */
static void read_constraint(Task *task, const char *place, json_t *object, unsigned number,
                            GArray *constraints)
{
    static const char *const keys[] = {"lhs", "rhs", "rel", "signed", "deref", "is_file", NULL};
    warn_of_unknown_keys(task, place, object, keys);
    AflLiveConstraint constraint = {.number = number, .deref = member(object, "deref")};
    if (read_integer(member(object, "lhs"), &constraint.left) &&
        (member(object, "is_file") || read_comparison(object, &constraint)))
        g_array_append_val(constraints, constraint);
    else
        task_report(task, TASK_WARNING,
                    "%s: left out constraint %u: it is not like {\"lhs\": 0, \"rel\": \"le\", "
                    "\"rhs\": 1, \"signed\": true}",
                    place, number);
}

static bool table_open(Table *table, const char *path, const json_t *root, GError **error)
{
    table->lists = member(root, table->key);
    table->by_function = g_hash_table_new(g_str_hash, g_str_equal);
    table->used = g_hash_table_new(g_str_hash, g_str_equal);
    if (table->lists && !json_is_object(table->lists))
        return error_set(error, VIVO_ERROR_USAGE, "%s: \"%s\" is not like {\"function\": [...]}",
                         path, table->key);
    const char *name;
    json_t *list;
    json_object_foreach(table->lists, name, list)
    {
        if (!json_is_null(list) &&
            (!json_is_array(list) || json_array_size(list) > AFLLIVE_MAX_LIST))
            return error_set(error, VIVO_ERROR_USAGE,
                             "%s: the \"%s\" of %.100s must be a list, of at most %d items", path,
                             table->key, name, AFLLIVE_MAX_LIST);
        if (!g_hash_table_contains(table->by_function, afllive_function(name)))
            g_hash_table_insert(table->by_function, (char *)afllive_function(name), (char *)name);
    }
    return true;
}

/* Either the target or the table may leave the module out. */
static json_t *table_find(const Table *table, const char *target)
{
    const char *function = afllive_function(target);
    const char *names[] = {target, function,
                           function == target ? g_hash_table_lookup(table->by_function, target)
                                              : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(names) && names[i]; i++) {
        json_t *list = json_object_get(table->lists, names[i]);
        if (list) {
            g_hash_table_add(table->used, (char *)names[i]);
            return list;
        }
    }
    return NULL;
}

static void warn_of_unused(const Reader *reader, const Table *table)
{
    const char *name;
    json_t *list;
    json_object_foreach(table->lists, name, list)
    {
        if (!g_hash_table_contains(table->used, name))
            task_report(reader->task, TASK_WARNING,
                        "%s: %.100s: ignored its \"%s\": it is not among the \"targets\"",
                        reader->path, name, table->key);
    }
}

static void reader_clear(Reader *reader)
{
    g_hash_table_unref(reader->read);
    Table *tables[] = {&reader->skip, &reader->constraints};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_clear_pointer(&tables[i]->by_function, g_hash_table_unref);
        g_clear_pointer(&tables[i]->used, g_hash_table_unref);
    }
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_clear)

static void target_free(void *data)
{
    AflLiveTarget *target = data;
    g_free(target->name);
    g_free(target->place);
    g_array_unref(target->skip);
    g_array_unref(target->constraints);
    g_free(target);
}

/* Targets in several modules may share a list, which is read once. */
static GArray *read_constraints(const Reader *reader, const char *place, json_t *list)
{
    GArray *constraints = g_hash_table_lookup(reader->read, list);
    if (!constraints) {
        constraints = g_array_new(FALSE, FALSE, sizeof(AflLiveConstraint));
        for (size_t i = 0; i < json_array_size(list); i++)
            read_constraint(reader->task, place, json_array_get(list, i), i + 1, constraints);
        g_hash_table_insert(reader->read, list, constraints);
    }
    return g_array_ref(constraints);
}

static GArray *read_positions(const json_t *list)
{
    g_autoptr(GArray) positions = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (size_t i = 0; i < json_array_size(list); i++) {
        int64_t position;
        if (!read_integer(json_array_get(list, i), &position) || position < 0)
            return NULL;
        g_array_append_val(positions, position);
    }
    return g_steal_pointer(&positions);
}

static void read_target(const Reader *reader, AflLive *file, const char *name)
{
    g_autofree char *place = g_strdup_printf("%s: %.100s", reader->path, name);
    GArray *skip = read_positions(table_find(&reader->skip, name));
    json_t *list = table_find(&reader->constraints, name);
    /* Its constraints would fall on the wrong arguments. */
    if (!skip) {
        task_report(reader->task, TASK_WARNING,
                    "%s: left out: its \"skip\" holds something other than a position", place);
        return;
    }
    AflLiveTarget target = {g_strdup(name), g_strdup(place), skip,
                            read_constraints(reader, place, list)};
    g_ptr_array_add(file->targets, g_memdup2(&target, sizeof target));
}

static bool read_targets(const Reader *reader, AflLive *file, const json_t *targets, GError **error)
{
    if (json_array_size(targets) > AFLLIVE_MAX_TARGETS)
        return error_set(error, VIVO_ERROR_USAGE,
                         "%s has more than the limit of %d targets; import it in parts",
                         reader->path, AFLLIVE_MAX_TARGETS);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(targets); i++) {
        const char *name = json_string_value(json_array_get(targets, i));
        if (!name)
            task_report(reader->task, TASK_WARNING, "%s: target %zu is not a name", reader->path,
                        i + 1);
        else if (g_hash_table_add(seen, (char *)name))
            read_target(reader, file, name);
    }
    warn_of_unused(reader, &reader->skip);
    warn_of_unused(reader, &reader->constraints);
    return true;
}

static bool read_until(const char *path, const json_t *root, ConfigUntil *until, GError **error)
{
    const json_t *limit = member(root, "max_millis");
    int64_t millis = 0;
    bool on_return;
    if (limit && (!read_integer(limit, &millis) || millis < 0 || millis > MAX_MILLIS))
        return error_set(error, VIVO_ERROR_USAGE,
                         "%s: \"max_millis\" must be a whole number from 0 to %d", path,
                         MAX_MILLIS);
    if (!read_flag(member(root, "exit_on_ret"), &on_return))
        return error_set(error, VIVO_ERROR_USAGE, "%s: \"exit_on_ret\" must be true or false",
                         path);
    if (on_return)
        *until = (ConfigUntil){CONFIG_UNTIL_RETURN, 0};
    else if (millis > 0)
        *until = (ConfigUntil){CONFIG_UNTIL_TIME, millis * 1000};
    else
        *until = (ConfigUntil){CONFIG_UNTIL_EXIT, 0};
    return true;
}

/* The length of the string, the number or the single character with which the text begins. */
static size_t token_length(const char *text)
{
    if (*text != '"')
        return MAX(strspn(text, G_CSET_DIGITS "+-.eE"), 1);
    size_t length = 1;
    while (text[length] && text[length] != '"')
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return length + (text[length] == '"');
}

/* A constant may fill 64 bits without sign, and Jansson takes those only as negative numbers. */
static char *with_signed_integers(const char *text)
{
    GString *out = g_string_new(NULL);
    for (size_t length; *text; text += length) {
        length = token_length(text);
        g_autofree char *digits = g_ascii_isdigit(*text) ? g_strndup(text, length) : NULL;
        guint64 large;
        if (digits && g_ascii_string_to_unsigned(digits, 10, 0, UINT64_MAX, &large, NULL) &&
            large > INT64_MAX)
            g_string_append_printf(out, "%" G_GINT64_FORMAT, (int64_t)large);
        else
            g_string_append_len(out, text, (gssize)length);
    }
    return g_string_free(out, FALSE);
}

static json_t *read_root(const char *path, const char *text, size_t size, GError **error)
{
    if (size > AFLLIVE_MAX_SIZE) {
        error_set(error, VIVO_ERROR_USAGE,
                  "%s is larger than the limit of %zu MiB; import it in parts", path,
                  AFLLIVE_MAX_SIZE >> 20);
        return NULL;
    }
    g_autofree char *typed = g_strndup(text, size);
    if (strlen(typed) < size) {
        error_set(error, VIVO_ERROR_USAGE, "%s holds NUL bytes; save it as UTF-8 text", path);
        return NULL;
    }
    size_t mark = g_str_has_prefix(typed, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    g_autofree char *json = with_signed_integers(typed + mark);
    json_error_t problem;
    g_autoptr(json_t) root = json_loads(json, 0, &problem);
    if (json_is_array(member(root, "targets")))
        return g_steal_pointer(&root);
    if (root)
        error_set(error, VIVO_ERROR_USAGE,
                  "%s has no list of \"targets\", so it is not a configuration of AFLLive", path);
    else
        error_set(error, VIVO_ERROR_USAGE, "%s:%d: not JSON: %s", path, MAX(problem.line, 1),
                  problem.text);
    return NULL;
}

AflLive *afllive_parse(const char *path, const char *text, size_t size, Task *task, GError **error)
{
    /* The last six say only how AFLLive itself runs. */
    static const char *const keys[] = {
        "targets",       "skip",         "constraints",  "exit_on_ret", "max_millis",      "root",
        "typeinfo_file", "fork_on_init", "fork_on_call", "fuzz_target", "force_recording", NULL};
    g_autoptr(json_t) root = read_root(path, text, size, error);
    if (!root)
        return NULL;
    warn_of_unknown_keys(task, path, root, keys);
    g_auto(Reader) reader = {path, task, {.key = "skip"}, {.key = "constraints"}, NULL};
    reader.read = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(AflLive) file = g_new0(AflLive, 1);
    file->targets = g_ptr_array_new_with_free_func(target_free);
    if (!table_open(&reader.skip, path, root, error) ||
        !table_open(&reader.constraints, path, root, error) ||
        !read_until(path, root, &file->until, error) ||
        !read_targets(&reader, file, member(root, "targets"), error))
        return NULL;
    return g_steal_pointer(&file);
}

/* It may be a pipe, and one without end. */
AflLive *afllive_load(const char *path, Task *task, GError **error)
{
    g_autofree char *text = g_malloc(AFLLIVE_MAX_SIZE + 1);
    FILE *stream = fopen(path, "re");
    size_t size = stream ? fread(text, 1, AFLLIVE_MAX_SIZE + 1, stream) : 0;
    bool read = stream && !ferror(stream);
    if (!read)
        error_set(error, VIVO_ERROR_USAGE, "cannot read %s: %s", path, g_strerror(errno));
    if (stream)
        fclose(stream);
    return read ? afllive_parse(path, text, size, task, error) : NULL;
}

void afllive_free(AflLive *file)
{
    if (!file)
        return;
    g_ptr_array_unref(file->targets);
    g_free(file);
}
