#include "core/findings/record/paths.h"

#include "core/base/strings.h"
#include "core/findings/record/finding.h"
#include "core/findings/record/group.h"

/* An input that has not crashed since the library changed has the lines of the old source. */
bool inputs_share_path(const FindingInput *a, const FindingInput *b)
{
    if (a->fingerprint.library != b->fingerprint.library)
        return group_same_functions(a->report, b->report);
    return group_same_path(a->report, b->report);
}

GPtrArray *finding_paths(const Finding *finding)
{
    GPtrArray *paths = g_ptr_array_new();
    for (guint i = 0; i < finding->inputs->len; i++) {
        FindingInput *input = finding->inputs->pdata[i];
        guint known = 0;
        while (known < paths->len && !inputs_share_path(paths->pdata[known], input))
            known++;
        if (known == paths->len)
            g_ptr_array_add(paths, input);
    }
    return paths;
}

char *path_describe(const Report *report)
{
    g_autoptr(GPtrArray) frames = group_path_frames(report);
    GString *text = g_string_new(frames->len ? "" : "unknown code");
    for (guint i = 0; i < frames->len; i++) {
        const Frame *frame = frames->pdata[i];
        g_string_append_printf(text, "%s%s", i ? " < " : "", frame->qualified_name);
        if (i == 0 || frame == report->cause)
            g_string_append_printf(text, " %s:%u", frame->file, frame->line);
    }
    return g_string_free(text, false);
}

GStrv finding_signatures(const Finding *finding)
{
    GPtrArray *signatures = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < finding->inputs->len; i++) {
        const FindingInput *input = finding->inputs->pdata[i];
        strings_add_once(signatures, group_signature(input->report, input->point));
    }
    return strings_end(signatures);
}

static bool is_same_line(const Frame *a, const Frame *b)
{
    return g_strcmp0(a->function, b->function) == 0 && (!a->file || a->line == b->line);
}

/* The innermost frame that `other` lacks, in the stack of the crash or of the block; or NULL. */
static const Frame *first_difference(const Report *report, const Report *other)
{
    const GPtrArray *ours[] = {report->stack, report->freed, report->allocated};
    const GPtrArray *theirs[] = {other->stack, other->freed, other->allocated};
    for (size_t s = 0; s < G_N_ELEMENTS(ours); s++) {
        guint next = 0;
        for (guint i = 0; i < ours[s]->len; i++) {
            const Frame *frame = ours[s]->pdata[i];
            if (frame->owner == FRAME_FOREIGN)
                continue;
            while (next < theirs[s]->len &&
                   ((const Frame *)theirs[s]->pdata[next])->owner == FRAME_FOREIGN)
                next++;
            if (next == theirs[s]->len || !is_same_line(frame, theirs[s]->pdata[next++]))
                return frame;
        }
    }
    return NULL;
}

/* Of the frames in which it first differs from each of the others, the outermost. */
static const Frame *find_telling_frame(const Report *report, const GPtrArray *reports)
{
    const Frame *telling = NULL;
    guint deepest = 0;
    for (guint i = 0; i < reports->len; i++) {
        const Frame *frame = first_difference(report, reports->pdata[i]);
        guint depth = report->stack->len;
        g_ptr_array_find(report->stack, frame, &depth);
        if (frame && depth >= deepest) {
            telling = frame;
            deepest = depth;
        }
    }
    bool has_other_cause = report->cause && report->cause != report_place(report);
    guint cause_depth = 0;
    if (has_other_cause && g_ptr_array_find(report->stack, report->cause, &cause_depth) &&
        cause_depth > deepest)
        return report->cause;
    return telling;
}

static bool tell_apart(Store *store, const GPtrArray *alike, GError **error)
{
    g_autoptr(GPtrArray) reports = g_ptr_array_new_with_free_func((GDestroyNotify)report_free);
    for (guint i = 0; i < alike->len; i++) {
        Report *report = finding_best_report(store, ((const Finding *)alike->pdata[i])->id, error);
        if (!report)
            return false;
        g_ptr_array_add(reports, report);
    }
    for (guint i = 0; i < alike->len; i++) {
        const Frame *frame = find_telling_frame(reports->pdata[i], reports);
        if (frame)
            ((Finding *)alike->pdata[i])->caller =
                g_strdup_printf("%s:%u", frame->qualified_name, frame->line);
    }
    return true;
}

GPtrArray *findings_list_apart(Store *store, const char *point, GError **error)
{
    g_autoptr(GPtrArray) findings = findings_list(store, point, error);
    if (!findings)
        return NULL;
    g_autoptr(GHashTable) by_title =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < findings->len; i++) {
        g_autofree char *title = finding_title(findings->pdata[i]);
        if (!g_hash_table_contains(by_title, title))
            g_hash_table_insert(by_title, g_strdup(title), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_title, title), findings->pdata[i]);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, by_title);
    for (void *alike; g_hash_table_iter_next(&each, NULL, &alike);) {
        if (((GPtrArray *)alike)->len > 1 && !tell_apart(store, alike, error))
            return NULL;
    }
    return g_steal_pointer(&findings);
}
