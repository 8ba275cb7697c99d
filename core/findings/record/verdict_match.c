#include "core/findings/record/verdict_match.h"

#include <string.h>

#include "core/findings/record/group.h"
#include "core/findings/record/paths.h"

#define CODE_HASHES 3

/* Signature, path and code. */
#define ALL_AGREE 3

/* Where a loop or a recursion is stopped is chance. */
static bool has_steady_place(const Report *report)
{
    return report->class != CRASH_HANG && report->class != CRASH_RECURSION;
}

static void describe_input(GPtrArray *crashes, const FindingInput *input)
{
    const Report *report = input->report;
    g_autofree char *signature = group_signature(report, input->point);
    ListedCrash *crash =
        listed_crashes_add(crashes, g_strstrip(g_strdelimit(signature, "\r\n", ' ')));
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
    GPtrArray *crashes = listed_crashes_new();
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
    GPtrArray *crashes = listed_crashes_new();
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
