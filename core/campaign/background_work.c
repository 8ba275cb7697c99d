#include "core/campaign/background_work.h"

#include "core/findings/analysis/analysis.h"
#include "core/findings/minimize/minimize.h"
#include "core/findings/proof/proof.h"

#define MINIMIZE_SECONDS_MIN 3.0
#define MINIMIZE_SECONDS_MAX 15.0

static void *begin_proving(const BackgroundContext *context)
{
    return prover_new(context->store, context->target, context->config, context->task);
}

static bool may_be_provable(Store *store, const char *id, const Target *target)
{
    g_autoptr(Finding) finding = finding_load(store, id, NULL);
    return finding && proof_may_be_possible(finding, target);
}

static bool prove_next(const BackgroundContext *context, void *prover, double seconds,
                       GError **error)
{
    g_auto(GStrv) ids =
        findings_awaiting_proof(context->store, target_stamp(context->target), error);
    bool has_time = seconds >= prover_seconds_to_begin(prover);
    for (char **id = ids; id && *id; id++) {
        if (has_time || !may_be_provable(context->store, *id, context->target))
            return prover_prove(prover, *id, error);
    }
    return false;
}

static void end_proving(void *prover)
{
    prover_free(prover);
}

const BackgroundOps background_proving = {
    .activity = "proving findings",
    .begin = begin_proving,
    .run_next = prove_next,
    .end = end_proving,
};

unsigned background_count_provable(Store *store, const Target *target)
{
    g_auto(GStrv) ids = findings_awaiting_proof(store, target_stamp(target), NULL);
    unsigned count = 0;
    for (char **id = ids; id && *id; id++) {
        g_autoptr(Finding) finding = finding_load(store, *id, NULL);
        if (finding && !finding->proven && proof_may_be_possible(finding, target))
            count++;
    }
    return count;
}

/* The state is the set of the ids that have had their turn. */
static void *begin_minimizing(const BackgroundContext *context G_GNUC_UNUSED)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* Each run of a hang or of a lack of memory goes to the limit, and a smaller input would only just
 * reach that. A finding of another build has yet to be replayed. */
static bool is_ready(const Finding *finding, const Target *target)
{
    return finding->state == FINDING_OPEN && !finding->untested && finding->class <= CRASH_LEAK &&
           finding->build == workspace_stamp(target_workspace(target));
}

/* A finding with which either step fails stays as it is; `vivo minimize` would say why. */
static void minimize_and_analyse(const BackgroundContext *context, const char *id, double seconds)
{
    minimize_finding_unless_done(context->store, id, context->target, seconds, context->task, NULL);
    g_autoptr(Finding) finding = finding_load(context->store, id, NULL);
    if (finding)
        analysis_prepare(context->store, finding, context->target, context->config, context->task);
}

static bool minimize_next(const BackgroundContext *context, void *done, double seconds,
                          GError **error)
{
    g_autoptr(GPtrArray) findings = findings_list(context->store, NULL, error);
    for (guint i = 0; findings && i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        if (is_ready(finding, context->target) && g_hash_table_add(done, g_strdup(finding->id))) {
            minimize_and_analyse(context, finding->id,
                                 CLAMP(seconds, MINIMIZE_SECONDS_MIN, MINIMIZE_SECONDS_MAX));
            return true;
        }
    }
    return false;
}

static void end_minimizing(void *done)
{
    g_hash_table_unref(done);
}

const BackgroundOps background_minimizing = {
    .activity = "minimising findings",
    .begin = begin_minimizing,
    .run_next = minimize_next,
    .end = end_minimizing,
};
