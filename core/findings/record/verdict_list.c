#include "core/findings/record/verdict_list.h"

#include <string.h>

#include "core/findings/record/finding.h"
#include "core/findings/record/group.h"
#include "core/findings/record/paths.h"
#include "core/project/config_syntax.h"

#define CODE_HASHES 3

/* Signature, path and code. */
#define ALL_AGREE 3

static void listed_crash_free(void *data)
{
    ListedCrash *crash = data;
    g_free(crash->signature);
    g_free(crash->path);
    g_free(crash->code);
    g_free(crash);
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
        .crashes = g_ptr_array_new_with_free_func(listed_crash_free),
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

static ListedCrash *add_crash(GPtrArray *crashes, const char *signature)
{
    ListedCrash *crash = g_new(ListedCrash, 1);
    *crash = (ListedCrash){g_strdup(signature), g_strdup(""), g_strdup("")};
    g_ptr_array_add(crashes, crash);
    return crash;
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
        add_crash(reader->entry->crashes, line->value);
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

/* Where a loop or a recursion is stopped is chance. */
static bool has_steady_place(const Report *report)
{
    return report->class != CRASH_HANG && report->class != CRASH_RECURSION;
}

static void describe_input(GPtrArray *crashes, const FindingInput *input)
{
    const Report *report = input->report;
    g_autofree char *signature = group_signature(report, input->point);
    ListedCrash *crash = add_crash(crashes, g_strstrip(g_strdelimit(signature, "\r\n", ' ')));
    if (!has_steady_place(report))
        return;
    g_autoptr(GPtrArray) frames = group_path_frames(report);
    GString *path = g_string_new(NULL);
    for (guint i = 0; i < frames->len; i++)
        g_string_append_printf(path, "%s%s", i ? " < " : "",
                               ((const Frame *)frames->pdata[i])->function);
    g_free(crash->path);
    crash->path = g_string_free(path, false);
    if (!report->site.previous && !report->site.own && !report->site.next)
        return;
    g_free(crash->code);
    crash->code = g_strdup_printf("%08x %08x %08x", report->site.previous, report->site.own,
                                  report->site.next);
}

GPtrArray *verdict_list_describe(const Finding *finding)
{
    GPtrArray *crashes = g_ptr_array_new_with_free_func(listed_crash_free);
    g_autoptr(GPtrArray) paths = finding_paths(finding);
    for (guint i = 0; i < paths->len; i++)
        describe_input(crashes, paths->pdata[i]);
    return crashes;
}

/* A line is known by its code, or if that was edited or is too short to have a hash, by both its
 * neighbours. */
static bool is_same_line(const ListedCrash *a, const ListedCrash *b)
{
    g_auto(GStrv) left = g_strsplit(a->code, " ", -1);
    g_auto(GStrv) right = g_strsplit(b->code, " ", -1);
    if (g_strv_length(left) != CODE_HASHES || g_strv_length(right) != CODE_HASHES)
        return false;
    if (g_str_equal(left[1], right[1]) && left[1][strspn(left[1], "0")])
        return true;
    return g_str_equal(left[0], right[0]) && g_str_equal(left[2], right[2]);
}

/* A signature begins with the kind and the access. The kind of a bad access depends on where the
 * address happens to land. */
static bool is_same_symptom(const ListedCrash *a, const ListedCrash *b)
{
    g_auto(GStrv) left = g_strsplit(a->signature, " ", 3);
    g_auto(GStrv) right = g_strsplit(b->signature, " ", 3);
    if (g_strv_length(left) < 2 || g_strv_length(right) < 2 || !g_str_equal(left[1], right[1]))
        return false;
    return group_same_kind(&(Report){.kind = left[0], .class = CRASH_UNKNOWN},
                           &(Report){.kind = right[0], .class = CRASH_UNKNOWN});
}

/* 0 for another crash; otherwise how many of the three parts agree. */
static unsigned rate_crash(const ListedCrash *listed, const ListedCrash *seen)
{
    bool same_signature = g_str_equal(listed->signature, seen->signature);
    bool same_path = g_str_equal(listed->path, seen->path);
    if (!same_signature &&
        !(same_path && is_same_line(listed, seen) && is_same_symptom(listed, seen)))
        return 0;
    return same_signature + same_path + g_str_equal(listed->code, seen->code);
}

static unsigned rate_entry(const ListedVerdict *entry, const ListedCrash *seen)
{
    unsigned best = 0;
    for (guint i = 0; i < entry->crashes->len; i++)
        best = MAX(best, rate_crash(entry->crashes->pdata[i], seen));
    return best;
}

static bool hides_less(const ListedVerdict *entry, const ListedVerdict *other)
{
    if (entry->given && other->given)
        return entry->state < other->state;
    if (entry->given)
        return entry->state == FINDING_OPEN;
    return other->given && other->state != FINDING_OPEN;
}

static const ListedVerdict *find_for_crash(const GPtrArray *list, const ListedCrash *seen)
{
    const ListedVerdict *found = NULL;
    unsigned best = 0;
    for (guint i = 0; i < list->len; i++) {
        unsigned rating = rate_entry(list->pdata[i], seen);
        if (rating > best || (found && rating == best && hides_less(list->pdata[i], found))) {
            found = list->pdata[i];
            best = rating;
        }
    }
    return found;
}

static GPtrArray *describe_all_inputs(const Finding *finding)
{
    GPtrArray *crashes = g_ptr_array_new_with_free_func(listed_crash_free);
    for (guint i = 0; i < finding->inputs->len; i++)
        describe_input(crashes, finding->inputs->pdata[i]);
    return crashes;
}

const ListedVerdict *verdict_list_find(const GPtrArray *list, const Finding *finding)
{
    if (list->len == 0)
        return NULL;
    g_autoptr(GPtrArray) crashes = describe_all_inputs(finding);
    const ListedVerdict *found = NULL;
    for (guint i = 0; i < crashes->len; i++) {
        const ListedVerdict *entry = find_for_crash(list, crashes->pdata[i]);
        if (entry && (!found || hides_less(entry, found)))
            found = entry;
    }
    return found;
}

bool listed_verdict_is_for(const ListedVerdict *entry, const Finding *finding)
{
    unsigned least = g_str_has_prefix(entry->name, finding->id) ? 1 : ALL_AGREE;
    g_autoptr(GPtrArray) crashes = describe_all_inputs(finding);
    for (guint i = 0; i < crashes->len; i++) {
        if (rate_entry(entry, crashes->pdata[i]) >= least)
            return true;
    }
    return false;
}
