#include "core/findings/record/verdict_list.h"

#include <string.h>

#include "core/findings/record/state_name.h"
#include "core/project/config_syntax.h"

static void listed_crash_free(void *data)
{
    ListedCrash *crash = data;
    g_free(crash->signature);
    g_free(crash->path);
    g_free(crash->code);
    g_free(crash);
}

GPtrArray *listed_crashes_new(void)
{
    return g_ptr_array_new_with_free_func(listed_crash_free);
}

ListedCrash *listed_crashes_add(GPtrArray *crashes, const char *signature)
{
    ListedCrash *crash = g_new(ListedCrash, 1);
    *crash = (ListedCrash){g_strdup(signature), g_strdup(""), g_strdup("")};
    g_ptr_array_add(crashes, crash);
    return crash;
}

static void listed_verdict_free(void *data)
{
    ListedVerdict *entry = data;
    g_free(entry->name);
    g_free(entry->note);
    g_ptr_array_unref(entry->crashes);
    g_free(entry);
}

const char *listed_verdict_name(const ListedVerdict *entry)
{
    return entry->given ? finding_state_name(entry->state) : "auto";
}

void verdict_list_claim_error(GError **error)
{
    if (!error || !*error || !g_str_has_prefix((*error)->message, CONFIG_FILE_NAME ":"))
        return;
    g_autofree char *message = (*error)->message;
    (*error)->message = g_strconcat(VERDICTS_FILE_NAME, message + strlen(CONFIG_FILE_NAME), NULL);
}

typedef struct {
    GPtrArray *list;
    unsigned line;
    ListedVerdict *entry; /* that is being read, or NULL */
    bool has_verdict;     /* of that entry */
} Reader;

static bool end_entry(Reader *reader, GError **error)
{
    const ListedVerdict *entry = g_steal_pointer(&reader->entry);
    if (!entry || (reader->has_verdict && entry->crashes->len > 0))
        return true;
    return config_syntax_error(error, entry->line,
                               "finding \"%s\" has no `%s`; remove the section, and write it anew "
                               "with `vivo mark`",
                               entry->name, reader->has_verdict ? "crash" : "verdict");
}

static bool read_section(Reader *reader, const ConfigLine *line, GError **error)
{
    if (!end_entry(reader, error))
        return false;
    if (!g_str_equal(line->word, "finding") || !line->name)
        return config_syntax_error(error, reader->line, "a section here must be [finding \"ID\"]");
    reader->entry = g_new(ListedVerdict, 1);
    *reader->entry = (ListedVerdict){
        .name = g_strdup(line->name),
        .line = reader->line,
        .crashes = listed_crashes_new(),
    };
    reader->has_verdict = false;
    g_ptr_array_add(reader->list, reader->entry);
    return true;
}

/* "fixed" is left out: in a committed file it would hide the bug's return. */
static bool read_verdict(Reader *reader, const char *word, GError **error)
{
    static const FindingState states[] = {FINDING_FALSE_POSITIVE, FINDING_FLAKY, FINDING_OPEN};
    if (reader->has_verdict)
        return config_syntax_error(error, reader->line,
                                   "this finding has a verdict already; keep one of them");
    reader->has_verdict = true;
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        if (g_ascii_strcasecmp(word, finding_state_name(states[i])) == 0) {
            reader->entry->given = true;
            reader->entry->state = states[i];
            return true;
        }
    }
    return g_ascii_strcasecmp(word, "auto") == 0 ||
           config_syntax_error(error, reader->line,
                               "no verdict \"%s\"; use false-positive, flaky, open or auto", word);
}

static void read_note(ListedVerdict *entry, const char *text)
{
    g_autofree char *before = entry->note;
    entry->note = before ? g_strconcat(before, "\n", text, NULL) : g_strdup(text);
}

static bool read_crash_detail(const Reader *reader, const ConfigLine *line, GError **error)
{
    const GPtrArray *crashes = reader->entry->crashes;
    if (crashes->len == 0)
        return config_syntax_error(error, reader->line, "`%s` must come after its `crash`",
                                   line->word);
    ListedCrash *crash = crashes->pdata[crashes->len - 1];
    char **field = g_str_equal(line->word, "path") ? &crash->path : &crash->code;
    g_free(*field);
    *field = g_strdup(line->value);
    return true;
}

static bool read_version(const Reader *reader, const ConfigLine *line, GError **error)
{
    if (!g_str_equal(line->word, "version"))
        return config_syntax_error(error, reader->line,
                                   "`%s` must come after a line [finding \"ID\"]", line->word);
    return g_str_equal(line->value, VERDICT_LIST_VERSION) ||
           config_syntax_error(error, reader->line,
                               "this vivo reads version " VERDICT_LIST_VERSION
                               " of the file, not \"%s\"; install a newer one",
                               line->value);
}

static bool read_setting(Reader *reader, const ConfigLine *line, GError **error)
{
    const char *key = line->name ? "" : line->word;
    if (!reader->entry || g_str_equal(key, "version"))
        return read_version(reader, line, error);
    if (g_str_equal(key, "verdict"))
        return read_verdict(reader, line->value, error);
    if (g_str_equal(key, "path") || g_str_equal(key, "code"))
        return read_crash_detail(reader, line, error);
    if (g_str_equal(key, "note"))
        read_note(reader->entry, line->value);
    else if (g_str_equal(key, "crash"))
        listed_crashes_add(reader->entry->crashes, line->value);
    else
        return config_syntax_error(
            error, reader->line, "no such key; a finding has verdict, note, crash, path and code");
    return true;
}

static bool read_line(Reader *reader, const ConfigLine *line, GError **error)
{
    if (line->kind == LINE_SECTION)
        return read_section(reader, line, error);
    if (line->kind == LINE_SETTING)
        return read_setting(reader, line, error);
    if (g_str_has_prefix(line->raw, "<<<<<<<"))
        return config_syntax_error(error, reader->line,
                                   "a merge has left a conflict here; keep the sections of both "
                                   "sides, and remove the markers");
    return line->kind != LINE_INVALID ||
           config_syntax_error(error, reader->line,
                               "expected [finding \"ID\"], KEY = VALUE, or a comment after #");
}

GPtrArray *verdict_list_parse(GBytes *text, GError **error)
{
    size_t size;
    const char *data = g_bytes_get_data(text, &size);
    g_autoptr(GPtrArray) lines = config_syntax_split(size ? data : "", size, NULL, error);
    g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(listed_verdict_free);
    Reader reader = {.list = list};
    bool ok = lines != NULL;
    while (ok && reader.line < lines->len)
        ok = read_line(&reader, lines->pdata[reader.line++], error);
    if (ok && end_entry(&reader, error))
        return g_steal_pointer(&list);
    verdict_list_claim_error(error);
    return NULL;
}
