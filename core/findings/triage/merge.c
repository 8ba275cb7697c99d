/* Takes in the findings of other stores. */
#include "core/findings/triage/triage.h"

#include "core/base/error.h"
#include "core/findings/record/finding_write.h"
#include "core/findings/report/group.h"

static bool merge_inputs(Store *store, const char *id, bool known, const Finding *theirs,
                         GError **error)
{
    for (guint i = 0; i < theirs->inputs->len; i++) {
        g_autoptr(Finding) ours = known || i ? finding_load(store, id, error) : NULL;
        if (!ours && (known || i))
            return false;
        /* Only what has run here since may say that a fixed finding is back. */
        FindingInput input = *(const FindingInput *)theirs->inputs->pdata[i];
        input.gone |= ours && finding_best_input(ours)->gone;
        input.minimized &= !known;
        if ((!ours || finding_wants_input(ours, &input)) &&
            !finding_add_input(store, id, &input, error))
            return false;
    }
    return true;
}

static bool merge_finding(Store *store, const Finding *theirs, unsigned *added, GError **error)
{
    bool known;
    const FindingInput *best = finding_best_input(theirs);
    g_autoptr(Finding) namesake = finding_load(store, theirs->id, NULL);
    g_autofree char *found = finding_identify(store, best->report, best->point, &known, error);
    if (!found)
        return false;
    const char *id = known && !namesake ? found : theirs->id;
    known |= namesake != NULL;
    *added += !known;
    return merge_inputs(store, id, known, theirs, error) &&
           store_exec(store, error,
                      "UPDATE findings SET count = max(count, ?), first_seen = min(first_seen, ?),"
                      " last_seen = iif(?, max(last_seen, ?4), ?4), note = coalesce(note, ?),"
                      " verdict = coalesce(verdict, nullif(?, -1)) WHERE id = ?",
                      "iinisns", (int64_t)theirs->count, theirs->first_seen, known,
                      theirs->last_seen, theirs->note,
                      theirs->marked && !known ? (int)theirs->state : -1, id) &&
           finding_update_state(store, id, error);
}

/* Ids are shown as they are, and are looked up by their beginnings. */
static bool check_id(const char *id, GError **error)
{
    return (strlen(id) == GROUP_ID_DIGITS && !id[strspn(id, "0123456789abcdef")]) ||
           error_set(error, VIVO_ERROR_ENVIRONMENT,
                     "the store to merge is damaged: \"%.40s\" is no finding's id; leave it out",
                     id);
}

bool triage_merge(Store *store, Store *other, unsigned *added, GError **error)
{
    *added = 0;
    g_auto(GStrv) ids = ledger_strings(store_query(other, "SELECT id FROM findings", ""), error);
    if (!ids || !store_begin(store, error))
        return false;
    bool ok = true;
    for (char **id = ids; ok && *id; id++) {
        g_autoptr(Finding) theirs = check_id(*id, error) ? finding_load(other, *id, error) : NULL;
        ok = theirs && merge_finding(store, theirs, added, error);
    }
    return store_end(store, ok, error);
}
