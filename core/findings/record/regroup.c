#include "core/findings/record/regroup.h"

#include <string.h>

#include "core/base/error.h"
#include "core/findings/record/finding_write.h"
#include "core/findings/record/group.h"
#include "core/findings/record/paths.h"
#include "core/store/culprits.h"
#include "core/store/finding_aliases.h"

static bool check_verdicts(const Finding *finding, const Finding *other, GError **error)
{
    if (!finding->marked || !other->marked || finding->state == other->state)
        return true;
    return error_set(error, VIVO_ERROR_USAGE,
                     "%s is marked %s and %s %s; mark them alike first, or withdraw one verdict "
                     "with `vivo mark %s auto`",
                     finding->id, finding_state_name(finding->state), other->id,
                     finding_state_name(other->state), other->id);
}

static void add_note(Finding *finding, const char *note)
{
    if (!note || (finding->note && strstr(finding->note, note)))
        return;
    g_autofree char *before = finding->note;
    finding->note = before ? g_strconcat(before, "; ", note, NULL) : g_strdup(note);
}

static bool move_all(Store *store, const Finding *from, const char *to, GError **error)
{
    for (guint i = 0; i < from->inputs->len; i++) {
        if (!finding_input_move(store, ((FindingInput *)from->inputs->pdata[i])->row, to, error))
            return false;
    }
    g_autoptr(GPtrArray) aliases = finding_aliases_read(store, from->id, error);
    for (guint i = 0; aliases && i < aliases->len; i++) {
        if (!finding_alias_move(store, ((FindingAlias *)aliases->pdata[i])->id, to, error))
            return false;
    }
    return aliases && culprits_adopt(store, to, from->culprits, error) &&
           finding_row_delete(store, from->id, error) &&
           finding_alias_add(store, from->id, to, finding_best_input(from)->report, error);
}

static bool join(Store *store, const char *id, const char *other_id, RegroupBasis basis,
                 GError **error)
{
    g_autoptr(Finding) before = finding_load(store, id, error);
    g_autoptr(Finding) other = before ? finding_load(store, other_id, error) : NULL;
    if (!other)
        return false;
    if (g_str_equal(before->id, other->id))
        return true;
    if (!check_verdicts(before, other, error) || !move_all(store, other, before->id, error))
        return false;
    g_autoptr(Finding) joined = finding_load(store, before->id, error);
    if (!joined)
        return false;
    joined->count += other->count;
    joined->first_seen = MIN(joined->first_seen, other->first_seen);
    joined->last_seen = MAX(joined->last_seen, other->last_seen);
    joined->regrouped |= basis == REGROUP_SETTLED;
    if (!before->marked && other->marked)
        joined->verdict = other->verdict;
    add_note(joined, other->note);
    return finding_save(store, joined, error);
}

bool finding_join(Store *store, const char *id, const char *other, RegroupBasis basis,
                  GError **error)
{
    return store_begin(store, error) &&
           store_end(store, join(store, id, other, basis, error), error);
}

/* Each input goes with the first path that it takes, as in finding_paths(). */
static bool leaves(const GPtrArray *all_paths, const GPtrArray *leaving, const FindingInput *input)
{
    for (guint i = 0; i < all_paths->len; i++) {
        if (inputs_share_path(all_paths->pdata[i], input))
            return g_ptr_array_find((GPtrArray *)leaving, all_paths->pdata[i], NULL);
    }
    return false;
}

static bool alias_leaves(const FindingAlias *alias, const GPtrArray *all_paths,
                         const GPtrArray *leaving)
{
    Likeness best = LIKENESS_NONE;
    bool best_leaves = false;
    for (guint i = 0; i < all_paths->len; i++) {
        FindingInput *path = all_paths->pdata[i];
        Likeness likeness = group_likeness(path->report, alias->report);
        if (likeness > best) {
            best = likeness;
            best_leaves = g_ptr_array_find((GPtrArray *)leaving, path, NULL);
        }
    }
    return best_leaves;
}

/* Makes the new finding's row, under the first id that goes with `leaving` if there is one. */
static char *add_part(Store *store, const Finding *finding, const GPtrArray *leaving,
                      bool *has_old_id, GError **error)
{
    g_autoptr(GPtrArray) all_paths = finding_paths(finding);
    g_autoptr(GPtrArray) aliases = finding_aliases_read(store, finding->id, error);
    if (!aliases)
        return NULL;
    g_autofree char *id = NULL;
    for (guint i = 0; i < aliases->len; i++) {
        const FindingAlias *alias = aliases->pdata[i];
        if (!alias_leaves(alias, all_paths, leaving))
            continue;
        bool ok;
        if (id) {
            ok = finding_alias_move(store, alias->id, id, error);
        } else {
            id = g_strdup(alias->id);
            ok = finding_alias_delete(store, id, error) && finding_row_add(store, id, error);
        }
        if (!ok)
            return NULL;
    }
    *has_old_id = id != NULL;
    const FindingInput *first = leaving->pdata[0];
    if (!id)
        id = finding_unused_id(store, first->report, first->point, error);
    return id && finding_row_add(store, id, error) ? g_steal_pointer(&id) : NULL;
}

static bool save_parts(Store *store, const char *kept_id, const char *new_id, bool has_old_id,
                       RegroupBasis basis, GError **error)
{
    g_autoptr(Finding) kept = finding_load(store, kept_id, error);
    g_autoptr(Finding) part = kept ? finding_load(store, new_id, error) : NULL;
    if (!part)
        return false;
    /* Occurrences are not counted by path. */
    part->count = part->inputs->len;
    kept->count = MAX(kept->count, part->count + 1) - part->count;
    part->first_seen = kept->first_seen;
    part->last_seen = kept->last_seen;
    kept->regrouped |= basis == REGROUP_SETTLED;
    part->regrouped = kept->regrouped;
    if (has_old_id) {
        part->verdict = kept->verdict;
        add_note(part, kept->note);
    }
    return finding_save(store, kept, error) && finding_save(store, part, error);
}

char *finding_split(Store *store, const Finding *finding, const GPtrArray *paths,
                    RegroupBasis basis, GError **error)
{
    if (!store_begin(store, error))
        return NULL;
    bool has_old_id = false;
    g_autofree char *id = add_part(store, finding, paths, &has_old_id, error);
    g_autoptr(GPtrArray) all_paths = finding_paths(finding);
    bool ok = id != NULL;
    for (guint i = 0; ok && i < finding->inputs->len; i++) {
        const FindingInput *input = finding->inputs->pdata[i];
        if (leaves(all_paths, paths, input))
            ok = finding_input_move(store, input->row, id, error);
    }
    ok = ok && save_parts(store, finding->id, id, has_old_id, basis, error);
    return store_end(store, ok, error) ? g_steal_pointer(&id) : NULL;
}

static bool is_bug_of(const GPtrArray *paths, const FindingInput *input)
{
    for (guint i = 0; i < paths->len; i++) {
        if (group_same_bug(((const FindingInput *)paths->pdata[i])->report, input->report))
            return true;
    }
    return false;
}

GPtrArray *finding_paths_by_cause(const Finding *finding)
{
    g_autoptr(GPtrArray) paths = finding_paths(finding);
    GPtrArray *bugs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < paths->len; i++) {
        guint bug = 0;
        while (bug < bugs->len && !is_bug_of(bugs->pdata[bug], paths->pdata[i]))
            bug++;
        if (bug == bugs->len)
            g_ptr_array_add(bugs, g_ptr_array_new());
        g_ptr_array_add(bugs->pdata[bug], paths->pdata[i]);
    }
    return bugs;
}

static GPtrArray *choose_paths(const Finding *finding, const GPtrArray *paths,
                               const char *const *numbers, GError **error)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (; *numbers; numbers++) {
        guint64 number;
        if (!g_ascii_string_to_unsigned(*numbers, 10, 1, paths->len, &number, NULL)) {
            error_set(error, VIVO_ERROR_USAGE,
                      "%s has no path \"%s\"; `vivo show %s` numbers them from 1 to %u",
                      finding->id, *numbers, finding->id, paths->len);
            return NULL;
        }
        if (!g_ptr_array_find(chosen, paths->pdata[number - 1], NULL))
            g_ptr_array_add(chosen, paths->pdata[number - 1]);
    }
    if (chosen->len < paths->len)
        return g_steal_pointer(&chosen);
    error_set(error, VIVO_ERROR_USAGE, "those are all the paths of %s; leave one out", finding->id);
    return NULL;
}

/* The part with the crash that the finding is named after, or else the first. */
static guint find_own_part(const Finding *finding, const GPtrArray *parts)
{
    for (guint i = 0; i < parts->len; i++) {
        const GPtrArray *paths = parts->pdata[i];
        for (guint j = 0; j < paths->len; j++) {
            const FindingInput *input = paths->pdata[j];
            g_autofree char *id = group_id(input->report, input->point);
            if (g_str_equal(id, finding->id))
                return i;
        }
    }
    return 0;
}

/* Of GPtrArray of paths: one for each new finding. */
static GPtrArray *plan_split(const Finding *finding, const char *const *numbers, GError **error)
{
    g_autoptr(GPtrArray) paths = finding_paths(finding);
    if (paths->len == 1) {
        error_set(error, VIVO_ERROR_USAGE, "%s has only one path, so there is nothing to split",
                  finding->id);
        return NULL;
    }
    g_autoptr(GPtrArray) parts = finding_paths_by_cause(finding);
    if (*numbers) {
        GPtrArray *chosen = choose_paths(finding, paths, numbers, error);
        if (!chosen)
            return NULL;
        g_ptr_array_set_size(parts, 0);
        g_ptr_array_add(parts, chosen);
        return g_steal_pointer(&parts);
    }
    if (parts->len == 1) {
        g_ptr_array_set_size(parts, 0);
        for (guint i = 0; i < paths->len; i++) {
            g_ptr_array_add(parts, g_ptr_array_new());
            g_ptr_array_add(parts->pdata[i], paths->pdata[i]);
        }
    }
    g_ptr_array_remove_index(parts, find_own_part(finding, parts));
    return g_steal_pointer(&parts);
}

GPtrArray *finding_split_as_asked(Store *store, const char *id, const char *const *numbers,
                                  GError **error)
{
    g_autoptr(Finding) finding = finding_load(store, id, error);
    g_autoptr(GPtrArray) plan = finding ? plan_split(finding, numbers, error) : NULL;
    if (!plan)
        return NULL;
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    for (guint i = 0; i < plan->len; i++) {
        g_autofree char *new_id =
            finding_split(store, finding, plan->pdata[i], REGROUP_SETTLED, error);
        Finding *part = new_id ? finding_load(store, new_id, error) : NULL;
        if (!part)
            return NULL;
        g_ptr_array_add(parts, part);
    }
    Finding *rest = finding_load(store, finding->id, error);
    if (!rest)
        return NULL;
    g_ptr_array_insert(parts, 0, rest);
    return g_steal_pointer(&parts);
}
