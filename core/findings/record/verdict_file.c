#include "core/findings/record/verdict_file.h"

#include <string.h>

#include "core/base/files.h"
#include "core/base/strings.h"
#include "core/findings/record/finding_write.h"
#include "core/findings/record/verdict_match.h"
#include "core/project/config_edit.h"
#include "core/project/config_syntax.h"
#include "core/store/verdict_text.h"

#define SECTION "finding"
#define HEADER                                                                      \
    "# Verdicts on vivo's findings. Commit this file, and CI honours them.\n"       \
    "# `vivo mark` writes it; to withdraw a verdict by hand, remove its section.\n" \
    "version = " VERDICT_LIST_VERSION "\n"

static char *file_path(const Project *project)
{
    return g_build_filename(project_root(project), VERDICTS_FILE_NAME, NULL);
}

bool verdict_file_exists(const Project *project)
{
    g_autofree char *path = file_path(project);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static GBytes *read_text(const Project *project, GError **error)
{
    if (!verdict_file_exists(project))
        return g_bytes_new("", 0);
    g_autofree char *path = file_path(project);
    size_t size;
    char *text = config_syntax_read(path, &size, error);
    if (text)
        return g_bytes_new_take(text, size);
    verdict_list_claim_error(error);
    return NULL;
}

GPtrArray *verdict_file_read(const Project *project, GError **error)
{
    g_autoptr(GBytes) text = read_text(project, error);
    return text ? verdict_list_parse(text, error) : NULL;
}

static bool adopt_text(Store *store, GBytes *text, GError **error)
{
    g_autoptr(GPtrArray) list = verdict_list_parse(text, error);
    g_autoptr(GPtrArray) findings = list ? findings_list(store, NULL, error) : NULL;
    if (!findings || !verdict_text_write(store, text, error))
        return false;
    for (guint i = 0; i < findings->len; i++) {
        if (!finding_update_state(store, ((const Finding *)findings->pdata[i])->id, error))
            return false;
    }
    return true;
}

bool verdict_file_follow(Store *store, const Project *project, GError **error)
{
    g_autoptr(GBytes) known = verdict_text_read(store, error);
    g_autoptr(GBytes) text = known ? read_text(project, error) : NULL;
    if (!text || g_bytes_equal(text, known))
        return text != NULL;
    if (!store_begin(store, error))
        return false;
    /* Another process may have changed both meanwhile. */
    g_autoptr(GBytes) latest = read_text(project, error);
    return store_end(store, latest && adopt_text(store, latest, error), error);
}

/* A change to the file. It is made within a transaction of the store. */
typedef struct {
    Store *store;
    ConfigEdit *lines;
    GPtrArray *list; /* of ListedVerdict, as `lines` now stand */
} Edit;

static bool parse_edit(Edit *edit, GError **error)
{
    char *text = config_edit_text(edit->lines);
    g_autoptr(GBytes) bytes = g_bytes_new_take(text, strlen(text));
    g_clear_pointer(&edit->list, g_ptr_array_unref);
    edit->list = verdict_list_parse(bytes, error);
    return edit->list != NULL;
}

static bool has_name(const GPtrArray *list, const char *name)
{
    for (guint i = 0; i < list->len; i++) {
        if (g_str_equal(((const ListedVerdict *)list->pdata[i])->name, name))
            return true;
    }
    return false;
}

/* Another store may have given the id to another bug. */
static char *choose_name(const GPtrArray *list, const char *id)
{
    char *name = g_strdup(id);
    for (unsigned number = 2; has_name(list, name); number++) {
        g_free(name);
        name = g_strdup_printf("%s-%u", id, number);
    }
    return name;
}

/* The name of the first entry that is the finding's own, or NULL. */
static const char *own_name(const Edit *edit, const Finding *finding)
{
    for (guint i = 0; i < edit->list->len; i++) {
        const ListedVerdict *entry = edit->list->pdata[i];
        if (listed_verdict_is_for(entry, finding))
            return entry->name;
    }
    return NULL;
}

static bool remove_own_entries(Edit *edit, const Finding *finding, GError **error)
{
    for (const char *name; (name = own_name(edit, finding));) {
        config_edit_remove_section(edit->lines, SECTION, name);
        if (!parse_edit(edit, error))
            return false;
    }
    return true;
}

static void push_line(const Edit *edit, const char *name, const char *key, const char *value)
{
    if (*value)
        config_edit_push(edit->lines, SECTION, name, key, value);
}

/* `note` may be NULL. */
static bool add_entry(Edit *edit, const Finding *finding, const char *verdict, const char *note,
                      GError **error)
{
    g_autofree char *name = choose_name(edit->list, finding->id);
    push_line(edit, name, "verdict", verdict);
    g_auto(GStrv) lines = g_strsplit_set(note ? note : "", "\r\n", -1);
    for (char **line = lines; *line; line++)
        push_line(edit, name, "note", *line);
    g_autoptr(GPtrArray) crashes = verdict_list_describe(finding);
    for (guint i = 0; i < crashes->len; i++) {
        const ListedCrash *crash = crashes->pdata[i];
        push_line(edit, name, "crash", crash->signature);
        push_line(edit, name, "path", crash->path);
        push_line(edit, name, "code", crash->code);
    }
    return parse_edit(edit, error);
}

static bool has_verdict_in(const Edit *edit, const Finding *finding)
{
    const ListedVerdict *entry = verdict_list_find(edit->list, finding);
    return entry && entry->given;
}

/* Keeps the verdicts on other findings from applying to this one. */
static bool set_apart(Edit *edit, const Finding *finding, GError **error)
{
    return !has_verdict_in(edit, finding) || add_entry(edit, finding, "auto", NULL, error);
}

/* A finding may have shared an entry that is gone, or be like one that has just got a verdict. */
static bool restore_verdict(Edit *edit, const Finding *finding, GError **error)
{
    if (!finding->listed)
        return set_apart(edit, finding, error);
    const ListedVerdict *entry = verdict_list_find(edit->list, finding);
    return (entry && entry->given && entry->state == finding->state) ||
           add_entry(edit, finding, finding_state_name(finding->state), finding->listed_note,
                     error);
}

static bool restore_others(Edit *edit, const GPtrArray *written, GError **error)
{
    g_autoptr(GPtrArray) findings = findings_list(edit->store, NULL, error);
    for (guint i = 0; findings && i < findings->len; i++) {
        const char *id = ((const Finding *)findings->pdata[i])->id;
        if (strings_contain(written, id))
            continue;
        g_autoptr(Finding) finding = finding_load(edit->store, id, error);
        if (!finding || !restore_verdict(edit, finding, error))
            return false;
    }
    return findings != NULL;
}

static bool belongs_in_file(const UserVerdict *verdict)
{
    return verdict->given && verdict->state != FINDING_FIXED;
}

/* Makes the file say of a finding what the store does. */
static bool write_finding(Edit *edit, const char *id, GError **error)
{
    g_autoptr(Finding) finding = finding_load(edit->store, id, error);
    if (!finding || !remove_own_entries(edit, finding, error))
        return false;
    if (!belongs_in_file(&finding->verdict))
        return set_apart(edit, finding, error);
    return add_entry(edit, finding, finding_state_name(finding->verdict.state), finding->note,
                     error);
}

/* Once the file has a verdict the store forgets it, or removing the entry would not withdraw it. */
static bool forget_own_verdict(const Edit *edit, const char *id, Task *task, GError **error)
{
    g_autoptr(Finding) finding = finding_load(edit->store, id, error);
    if (!finding || !belongs_in_file(&finding->verdict))
        return finding != NULL;
    const ListedVerdict *entry = verdict_list_find(edit->list, finding);
    if (entry && entry->given && entry->state == finding->verdict.state)
        return finding_mark(edit->store, id, "auto", "", error);
    task_report(task, TASK_WARNING,
                VERDICTS_FILE_NAME " cannot tell %s from a finding that has another verdict, so CI "
                                   "will not honour this one; mark them alike, or join them",
                finding->id);
    return true;
}

static bool write_findings(Edit *edit, const Project *project, const GPtrArray *ids, Task *task,
                           GError **error)
{
    if (!parse_edit(edit, error))
        return false;
    for (guint i = 0; i < ids->len; i++) {
        if (!write_finding(edit, ids->pdata[i], error))
            return false;
    }
    if (!restore_others(edit, ids, error))
        return false;
    for (guint i = 0; i < ids->len; i++) {
        if (!forget_own_verdict(edit, ids->pdata[i], task, error))
            return false;
    }
    g_autofree char *path = file_path(project);
    g_autofree char *text = config_edit_text(edit->lines);
    return files_write_durably(path, text, -1, error) &&
           verdict_file_follow(edit->store, project, error);
}

/* Gives the store what the file says of a finding, to be changed there and written back. */
static bool take_from_file(Store *store, const Finding *finding, GError **error)
{
    if (!finding->listed)
        return true;
    const char *note = finding_note(finding);
    g_autofree char *both = NULL;
    if (finding->note && !strstr(note, finding->note))
        both = g_strconcat(note, "\n", finding->note, NULL);
    return finding_mark(store, finding->id, finding_state_name(finding->state), both ? both : note,
                        error);
}

/* Each changes the store, and lists the findings whose verdicts are to be written. */
typedef bool (*Change)(Store *store, const void *data, GPtrArray *ids, GError **error);

static bool change_file(Store *store, const Project *project, Change change, const void *data,
                        Task *task, GError **error)
{
    g_autofree char *path = file_path(project);
    g_autoptr(ConfigEdit) lines = config_edit_new(path, error);
    verdict_list_claim_error(error);
    if (!lines || !store_begin(store, error))
        return false;
    Edit edit = {.store = store, .lines = lines};
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    bool ok = verdict_file_follow(store, project, error) && change(store, data, ids, error) &&
              write_findings(&edit, project, ids, task, error);
    g_clear_pointer(&edit.list, g_ptr_array_unref);
    return store_end(store, ok, error);
}

typedef struct {
    const char *id;
    const char *verdict;
    const char *note;
} Mark;

static bool mark_one(Store *store, const void *data, GPtrArray *ids, GError **error)
{
    const Mark *mark = data;
    g_autoptr(Finding) finding = finding_load(store, mark->id, error);
    if (!finding)
        return false;
    g_ptr_array_add(ids, g_strdup(finding->id));
    return take_from_file(store, finding, error) &&
           finding_mark(store, finding->id, mark->verdict, mark->note, error);
}

bool verdict_file_mark(Store *store, const Project *project, const char *id, const char *verdict,
                       const char *note, Task *task, GError **error)
{
    if (!verdict_file_exists(project))
        return finding_mark(store, id, verdict, note, error);
    return change_file(store, project, mark_one, &(Mark){id, verdict, note}, task, error);
}

static bool list_marked(Store *store, const void *data G_GNUC_UNUSED, GPtrArray *ids,
                        GError **error)
{
    g_autoptr(GPtrArray) findings = findings_list(store, NULL, error);
    for (guint i = 0; findings && i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        if (!finding->marked || finding->state == FINDING_FIXED)
            continue;
        if (!take_from_file(store, finding, error))
            return false;
        g_ptr_array_add(ids, g_strdup(finding->id));
    }
    return findings != NULL;
}

bool verdict_file_save_all(Store *store, const Project *project, Task *task, GError **error)
{
    g_autofree char *path = file_path(project);
    return (verdict_file_exists(project) || files_write_durably(path, HEADER, -1, error)) &&
           change_file(store, project, list_marked, NULL, task, error);
}
