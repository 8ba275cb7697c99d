/* Joins and splits findings by what a new build has shown: where their causes lie, and what an edit
 * has mended together. */
#include "core/findings/triage/internal.h"

#include "core/findings/record/group.h"
#include "core/findings/record/paths.h"
#include "core/findings/record/regroup.h"
#include "core/findings/replay/fingerprint.h"

static bool has_cause(const FindingInput *input)
{
    return !input->gone && !input->untested && input->report->cause;
}

/* Paths that an edit has mended while others still crash had a cause of their own. */
static bool split_mended(Store *store, const Finding *before, Task *task, GError **error)
{
    g_autoptr(Finding) finding = finding_load(store, before->id, error);
    if (!finding)
        return false;
    if (finding->regrouped || !has_cause(finding_best_input(finding)))
        return true;
    g_autoptr(GPtrArray) paths = finding_paths(finding);
    g_autoptr(GPtrArray) mended = g_ptr_array_new();
    for (guint i = 1; i < paths->len; i++) {
        if (((const FindingInput *)paths->pdata[i])->gone)
            g_ptr_array_add(mended, paths->pdata[i]);
    }
    if (mended->len == 0)
        return true;
    g_autofree char *id = finding_split(store, finding, mended, REGROUP_SETTLED, error);
    if (id)
        task_report(task, TASK_NOTE,
                    "%u of the %u paths of %s no longer crash, and are now the finding %s",
                    mended->len, paths->len, finding->id, id);
    return id != NULL;
}

/* One bug at a time, since each split changes the finding. */
static bool split_by_cause(Store *store, const char *id, Task *task, GError **error)
{
    for (;;) {
        g_autoptr(Finding) finding = finding_load(store, id, error);
        if (!finding)
            return false;
        g_autoptr(GPtrArray) bugs = finding_paths_by_cause(finding);
        const GPtrArray *other = NULL;
        for (guint i = 1; i < bugs->len && !other; i++) {
            if (has_cause(((const GPtrArray *)bugs->pdata[i])->pdata[0]))
                other = bugs->pdata[i];
        }
        if (finding->regrouped || !other || !has_cause(finding_best_input(finding)))
            return true;
        g_autofree char *part = finding_split(store, finding, other, REGROUP_BY_CAUSE, error);
        if (!part)
            return false;
        g_autofree char *path = path_describe(((const FindingInput *)other->pdata[0])->report);
        task_report(task, TASK_NOTE, "%s held another bug, which is now the finding %s: %s", id,
                    part, path);
    }
}

/* The sum of the edits to the functions on an input's stacks, since it last crashed. */
static uint64_t hash_edits(const FindingInput *input, const Target *target, const Config *config)
{
    if (!input->fingerprint.library)
        return 0;
    return fingerprint_take(input, target, config).crash - input->fingerprint.crash;
}

static bool have_one_cause(const Finding *a, const Finding *b, const Target *target,
                           const Config *config)
{
    const FindingInput *left = finding_best_input(a), *right = finding_best_input(b);
    if (!left->gone)
        return has_cause(left) && has_cause(right) && group_same_bug(left->report, right->report);
    if (!right->gone || !group_same_origin(left->report, right->report))
        return false;
    uint64_t edits = hash_edits(left, target, config);
    return edits != 0 && edits == hash_edits(right, target, config);
}

/* What the user has said of one must not spread to the other. */
static bool may_join(const Finding *a, const Finding *b)
{
    return !g_str_equal(a->id, b->id) && !a->regrouped && !b->regrouped && a->state == b->state &&
           a->marked == b->marked && g_strcmp0(finding_note(a), finding_note(b)) == 0 &&
           a->class == b->class;
}

static bool join_with_like(Store *store, const Finding *finding, const Target *target,
                           const Config *config, Task *task, GError **error)
{
    g_autoptr(GPtrArray) all = findings_list(store, NULL, error);
    bool is_mended = finding_best_input(finding)->gone;
    for (guint i = 0; all && i < all->len; i++) {
        const Finding *row = all->pdata[i];
        if (!may_join(finding, row) || row->build != finding->build)
            continue;
        g_autoptr(Finding) other = finding_load(store, row->id, error);
        if (!other)
            return false;
        if (!have_one_cause(finding, other, target, config))
            continue;
        const Finding *older = other->first_seen <= finding->first_seen ? other : finding;
        const Finding *newer = older == other ? finding : other;
        task_report(task, TASK_NOTE, "%s is now part of %s: %s", newer->id, older->id,
                    is_mended ? "one edit has mended both" : "they have one cause");
        return finding_join(store, older->id, newer->id, REGROUP_BY_CAUSE, error);
    }
    return all != NULL;
}

static bool lacks_a_cause(const Finding *finding)
{
    for (guint i = 0; i < finding->inputs->len; i++) {
        if (!((const FindingInput *)finding->inputs->pdata[i])->report->cause)
            return true;
    }
    return false;
}

bool regroup_rechecked(Store *store, const Finding *before, const Target *target,
                       const Config *config, Task *task, GError **error)
{
    bool is_from_earlier_version = lacks_a_cause(before);
    if (is_from_earlier_version && !split_by_cause(store, before->id, task, error))
        return false;
    if (!split_mended(store, before, task, error))
        return false;
    g_autoptr(Finding) finding = finding_load(store, before->id, error);
    if (!finding)
        return false;
    bool is_just_mended = finding_best_input(finding)->gone && !finding_best_input(before)->gone;
    if (!is_from_earlier_version && !is_just_mended)
        return true;
    return join_with_like(store, finding, target, config, task, error);
}
