/* Takes in the findings of other stores. */
#include "core/findings/triage/triage.h"

#include "core/base/error.h"
#include "core/findings/record/finding_write.h"
#include "core/findings/record/group.h"
#include "core/store/culprits.h"
#include "core/store/finding_aliases.h"

static bool merge_input(Store *store, const char *id, bool known, const FindingInput *theirs,
                        GError **error)
{
    /* What is one finding there may have been split here. */
    bool has_home = false;
    g_autofree char *home = NULL;
    if (known && !(home = finding_identify(store, theirs->report, theirs->point, &has_home, error)))
        return false;
    g_autoptr(Finding) ours = finding_load(store, has_home ? home : id, error);
    if (!ours)
        return false;
    FindingInput input = *theirs;
    /* Only what has run here since may say that a fixed finding is back. */
    const FindingInput *best = finding_best_input(ours);
    if (best->gone)
        input.gone = true;
    if (known && best->untested)
        input.untested = best->untested;
    if (known)
        input.minimized = false;
    return !finding_wants_input(ours, &input) || finding_add_input(store, ours->id, &input, error);
}

static bool merge_inputs(Store *store, const char *id, bool known, const Finding *theirs,
                         GError **error)
{
    if (!known && !finding_add_input(store, id, finding_best_input(theirs), error))
        return false;
    for (guint i = known ? 0 : 1; i < theirs->inputs->len; i++) {
        if (!merge_input(store, id, known, theirs->inputs->pdata[i], error))
            return false;
    }
    return true;
}

/* A verdict comes only with a finding that is new here, or withdrawing one would never last. */
static bool merge_summary(Store *store, const char *id, bool known, const Finding *theirs,
                          GError **error)
{
    g_autoptr(Finding) ours = finding_load(store, id, error);
    if (!ours)
        return false;
    ours->count = MAX(ours->count, theirs->count);
    ours->first_seen = MIN(ours->first_seen, theirs->first_seen);
    ours->last_seen = known ? MAX(ours->last_seen, theirs->last_seen) : theirs->last_seen;
    if (!ours->note)
        ours->note = g_strdup(theirs->note);
    if (!known) {
        ours->verdict = theirs->verdict;
        ours->regrouped = theirs->regrouped;
    }
    return finding_save(store, ours, error);
}

/* Ids are shown as they are, and are looked up by their beginnings. */
static bool check_id(const char *id, GError **error)
{
    return (strlen(id) == GROUP_ID_DIGITS && !id[strspn(id, "0123456789abcdef")]) ||
           error_set(error, VIVO_ERROR_ENVIRONMENT,
                     "the store to merge is damaged: \"%.40s\" is no finding's id; leave it out",
                     id);
}

/* Two bugs in one helper have one id if each store has seen one of them first. */
static char *identify_theirs(Store *store, const Finding *theirs, bool *known, GError **error)
{
    const FindingInput *best = finding_best_input(theirs);
    g_autoptr(GPtrArray) same_id = findings_with_prefix(store, theirs->id, error);
    if (!same_id)
        return NULL;
    if (same_id->len > 0) {
        const char *id = ((const Finding *)same_id->pdata[0])->id;
        g_autoptr(Report) ours = finding_best_report(store, id, error);
        if (!ours)
            return NULL;
        g_autofree char *our_id = group_id(ours, best->point);
        g_autofree char *their_id = group_id(best->report, best->point);
        *known = !g_str_equal(our_id, their_id) || group_same_bug(ours, best->report);
        if (*known)
            return g_strdup(id);
    }
    g_autofree char *id = finding_identify(store, best->report, best->point, known, error);
    if (id && !*known && same_id->len == 0)
        return g_strdup(theirs->id);
    return g_steal_pointer(&id);
}

static bool merge_ids(Store *store, const char *id, Store *other, const Finding *theirs,
                      GError **error)
{
    g_autoptr(GPtrArray) aliases = finding_aliases_read(other, theirs->id, error);
    for (guint i = 0; aliases && i < aliases->len; i++) {
        const FindingAlias *alias = aliases->pdata[i];
        if (!check_id(alias->id, error) ||
            !finding_alias_add(store, alias->id, id, alias->report, error))
            return false;
    }
    return aliases &&
           finding_alias_add(store, theirs->id, id, finding_best_input(theirs)->report, error);
}

static bool merge_finding(Store *store, Store *other, const Finding *theirs, bool *known,
                          GError **error)
{
    g_autofree char *id = identify_theirs(store, theirs, known, error);
    return id && merge_inputs(store, id, *known, theirs, error) &&
           merge_summary(store, id, *known, theirs, error) &&
           culprits_adopt(store, id, theirs->culprits, error) &&
           merge_ids(store, id, other, theirs, error);
}

bool triage_merge(Store *store, Store *other, unsigned *added, Task *task, GError **error)
{
    *added = 0;
    g_autoptr(GPtrArray) listed = findings_list(other, NULL, error);
    if (!listed)
        return false;
    for (guint i = 0; i < listed->len; i++) {
        const char *id = ((const Finding *)listed->pdata[i])->id;
        if (task_cancelled(task, error) || !check_id(id, error))
            return false;
        g_autoptr(Finding) theirs = finding_load(other, id, error);
        if (!theirs || !store_begin(store, error))
            return false;
        bool known = false;
        if (!store_end(store, merge_finding(store, other, theirs, &known, error), error))
            return false;
        if (!known)
            *added += 1;
        store_give_way(store);
    }
    return true;
}
