#include "core/project/config_edit.h"

#include <string.h>

#include "core/base/error.h"
#include "core/base/file_lock.h"
#include "core/base/files.h"
#include "core/project/config_syntax.h"

struct ConfigEdit {
    char *path;
    FileLock *lock;
    GPtrArray *lines;
    bool marked;
    const char *ending; /* for new lines */
    GError *refusal;    /* of the first name or value that cannot be written */
};

ConfigEdit *config_edit_new(const char *path, GError **error)
{
    g_autoptr(ConfigEdit) edit = g_new0(ConfigEdit, 1);
    edit->path = g_strdup(path);
    /* The file is replaced by each commit, so its folder carries the lock. */
    g_autofree char *folder = g_path_get_dirname(path);
    edit->lock = file_lock_new(folder, FILE_LOCK_EXCLUSIVE, NULL, error);
    if (!edit->lock)
        return NULL;
    size_t size = 0;
    g_autofree char *text = g_file_test(path, G_FILE_TEST_EXISTS)
                                ? config_syntax_read(path, &size, error)
                                : g_strdup("");
    edit->lines = text ? config_syntax_split(text, size, &edit->marked, error) : NULL;
    if (!edit->lines)
        return NULL;
    const ConfigLine *first = edit->lines->len ? edit->lines->pdata[0] : NULL;
    edit->ending = first && *first->ending ? first->ending : "\n";
    return g_steal_pointer(&edit);
}

void config_edit_free(ConfigEdit *edit)
{
    if (!edit)
        return;
    g_clear_pointer(&edit->lines, g_ptr_array_unref);
    g_clear_error(&edit->refusal);
    file_lock_free(edit->lock);
    g_free(edit->path);
    g_free(edit);
}

static ConfigLine *line_at(const ConfigEdit *edit, guint index)
{
    return edit->lines->pdata[index];
}

static void insert_line(ConfigEdit *edit, guint index, const char *raw)
{
    if (strpbrk(raw, "\r\n") && !edit->refusal)
        error_set(&edit->refusal, VIVO_ERROR_USAGE,
                  "a name or value in " CONFIG_FILE_NAME " must be one line, and this is not: %s",
                  raw);
    if (index > 0 && !*line_at(edit, index - 1)->ending)
        line_at(edit, index - 1)->ending = edit->ending;
    g_ptr_array_insert(edit->lines, (int)index, config_line_new(raw, edit->ending));
}

static bool find_section(const ConfigEdit *edit, const char *kind, const char *name, guint *header)
{
    for (*header = 0; *header < edit->lines->len; ++*header) {
        const ConfigLine *line = line_at(edit, *header);
        if (line->kind == LINE_SECTION && g_str_equal(line->word, kind) &&
            g_strcmp0(line->name, name) == 0)
            return true;
    }
    return false;
}

/* The index after its last setting: the comments below that belong to what follows. */
static guint section_end(const ConfigEdit *edit, guint header)
{
    guint end = header + 1;
    for (guint i = end; i < edit->lines->len && line_at(edit, i)->kind != LINE_SECTION; i++) {
        if (line_at(edit, i)->kind == LINE_SETTING)
            end = i + 1;
    }
    return end;
}

static guint ensure_section(ConfigEdit *edit, const char *kind, const char *name)
{
    guint header;
    if (find_section(edit, kind, name, &header))
        return header;
    if (header > 0 && line_at(edit, header - 1)->kind != LINE_BLANK)
        insert_line(edit, header++, "");
    g_autofree char *raw =
        name ? g_strdup_printf("[%s \"%s\"]", kind, name) : g_strdup_printf("[%s]", kind);
    insert_line(edit, header, raw);
    return header;
}

bool config_edit_remove_section(ConfigEdit *edit, const char *kind, const char *name)
{
    guint header;
    if (!find_section(edit, kind, name, &header))
        return false;
    g_ptr_array_remove_range(edit->lines, header, section_end(edit, header) - header);
    bool gap_below = header == edit->lines->len || line_at(edit, header)->kind == LINE_BLANK;
    if (gap_below && header > 0 && line_at(edit, header - 1)->kind == LINE_BLANK)
        g_ptr_array_remove_index(edit->lines, header - 1);
    return true;
}

static bool sets_key(const ConfigLine *line, const char *key)
{
    if (line->kind != LINE_SETTING)
        return false;
    g_autofree char *whole = g_strjoin(".", line->word, line->name, NULL);
    return g_str_equal(whole, key);
}

/* The new line is indented like `model`, a neighbour. */
static void insert_setting(ConfigEdit *edit, guint index, const ConfigLine *model, const char *key,
                           const char *value)
{
    g_autofree char *raw =
        g_strdup_printf("%.*s%s = %s", (int)strspn(model->raw, " \t"), model->raw, key, value);
    insert_line(edit, index, raw);
}

void config_edit_set(ConfigEdit *edit, const char *kind, const char *name, const char *key,
                     const char *value)
{
    guint header;
    if (!find_section(edit, kind, name, &header) && !value)
        return;
    header = ensure_section(edit, kind, name);
    guint end = section_end(edit, header);
    guint first = header + 1;
    while (first < end && !sets_key(line_at(edit, first), key))
        first++;
    if (value && (first == end || !g_str_equal(line_at(edit, first)->value, value)))
        insert_setting(edit, first, line_at(edit, MIN(first, end - 1)), key, value);
    for (guint i = section_end(edit, header) - 1; i >= first + (value != NULL); i--) {
        if (sets_key(line_at(edit, i), key))
            g_ptr_array_remove_index(edit->lines, i);
    }
}

static void add_value(ConfigEdit *edit, const char *kind, const char *name, const char *key,
                      const char *value, bool once)
{
    guint header = ensure_section(edit, kind, name);
    guint end = section_end(edit, header);
    guint place = end;
    g_autofree char *bare = g_strstrip(g_strdup(value));
    for (guint i = header + 1; i < end; i++) {
        if (!sets_key(line_at(edit, i), key))
            continue;
        if (once && g_str_equal(line_at(edit, i)->value, bare))
            return;
        place = i + 1;
    }
    insert_setting(edit, place, line_at(edit, place - 1), key, bare);
}

void config_edit_append(ConfigEdit *edit, const char *kind, const char *name, const char *key,
                        const char *value)
{
    add_value(edit, kind, name, key, value, true);
}

void config_edit_remove_value(ConfigEdit *edit, const char *kind, const char *name, const char *key,
                              const char *value)
{
    guint header;
    if (!find_section(edit, kind, name, &header))
        return;
    for (guint i = section_end(edit, header) - 1; i > header; i--) {
        if (sets_key(line_at(edit, i), key) && g_str_equal(line_at(edit, i)->value, value))
            g_ptr_array_remove_index(edit->lines, i);
    }
}

void config_edit_push(ConfigEdit *edit, const char *kind, const char *name, const char *key,
                      const char *value)
{
    add_value(edit, kind, name, key, value, false);
}

void config_edit_comment(ConfigEdit *edit, const char *text)
{
    g_autofree char *raw = g_strdelimit(g_strconcat("# ", text, NULL), "\r\n", ' ');
    insert_line(edit, edit->lines->len, g_strchomp(raw));
}

char *config_edit_text(const ConfigEdit *edit)
{
    GString *text = g_string_new(edit->marked ? "\ufeff" : "");
    for (guint i = 0; i < edit->lines->len; i++)
        g_string_append_printf(text, "%s%s", line_at(edit, i)->raw, line_at(edit, i)->ending);
    return g_string_free(text, false);
}

Config *config_edit_preview(const ConfigEdit *edit, GError **error)
{
    if (edit->refusal) {
        g_propagate_error(error, g_error_copy(edit->refusal));
        return NULL;
    }
    g_autofree char *text = config_edit_text(edit);
    return config_parse(text, strlen(text), error);
}

bool config_edit_commit(ConfigEdit *edit, GError **error)
{
    g_autoptr(Config) config = config_edit_preview(edit, error);
    g_autofree char *text = config_edit_text(edit);
    return config && files_write_durably(edit->path, text, -1, error);
}
