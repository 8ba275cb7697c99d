#include "core/base/error.h"
#include "core/history/commit.h"
#include "tui/cli/finding_command.h"
#include "tui/cli/output.h"
#include "tui/cli/revisions.h"

/* As `git bisect run` reads them. */
enum {
    STATUS_CRASHES = 1,
    STATUS_UNTESTABLE = 125
};

/* The width of the longest verdict's name, and a gap. */
#define VERDICT_COLUMN "%-13s"

static char **revisions;
static gboolean fresh;

static void note_verdict(Invocation *call, Verdict verdict)
{
    if (verdict == VERDICT_SAME_CRASH)
        call->status = STATUS_CRASHES;
    else if (verdict == VERDICT_UNTESTABLE && !call->status)
        call->status = STATUS_UNTESTABLE;
}

static void print_replay(Invocation *call, const Replay *replay)
{
    note_verdict(call, replay->verdict);
    const char *report = replay->report ? replay->report->text : NULL;
    if (call->json) {
        output_json(json_pack("{s:s, s:o, s:i, s:o}", "verdict", verdict_name(replay->verdict),
                              "reason", output_json_text(replay->reason), "runs", (int)replay->runs,
                              "report", output_json_text(report)));
        return;
    }
    if (report)
        output_line("%s", report);
    output_line("%s: %s", verdict_name(replay->verdict), replay->reason);
}

static bool replay_working_tree(Invocation *call, FindingCommand *work, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (!finding_command_build(work, call, &failure)) {
        if (task_cancelled(call->task, error))
            return false;
        print_replay(call, &(Replay){.verdict = VERDICT_UNTESTABLE, .reason = failure->message});
        return true;
    }
    g_autoptr(Replay) replay =
        replay_finding(work->finding, work->target, work->config, call->task, error);
    if (replay)
        print_replay(call, replay);
    return replay != NULL;
}

static json_t *replay_to_json(const Finding *finding, const CommitReplay *replay)
{
    json_t *json = revisions_replay_json(replay);
    json_object_update_new(json,
                           json_pack("{s:s, s:o, s:o}", "id", finding->id, "report",
                                     output_json_text(replay->report ? replay->report->text : NULL),
                                     "log", output_json_text(replay->log)));
    return json;
}

static bool replay_one(Invocation *call, History *history, const Finding *finding, const char *hash,
                       GError **error)
{
    g_autoptr(CommitReplay) replay =
        history_replay(history, finding, hash,
                       fresh ? HISTORY_IGNORE_CACHE : HISTORY_RETRY_UNTESTABLE, call->task, error);
    if (!replay)
        return false;
    note_verdict(call, replay->verdict);
    if (call->json) {
        output_json(replay_to_json(finding, replay));
        return true;
    }
    if (replay->report)
        output_line("%s", replay->report->text);
    else if (replay->verdict == VERDICT_UNTESTABLE && *replay->log)
        output_line("%s\n", replay->log);
    output_line("%s at %.*s%s: %s", verdict_name(replay->verdict), COMMIT_SHORT, hash,
                replay->cached ? " (cached)" : "", replay->reason);
    return true;
}

/* Adds a CommitReplay for each finding. All share the commit's one build, or its failure. */
static bool replay_row(const Invocation *call, History *history, const GPtrArray *findings,
                       const char *hash, GPtrArray *replays, GError **error)
{
    for (guint i = 0; i < findings->len; i++) {
        HistoryCaching caching = i ? HISTORY_TRUST_CACHE : HISTORY_RETRY_UNTESTABLE;
        CommitReplay *replay =
            history_replay(history, findings->pdata[i], hash,
                           fresh ? HISTORY_IGNORE_CACHE : caching, call->task, error);
        if (!replay)
            return false;
        g_ptr_array_add(replays, replay);
    }
    return true;
}

static bool print_table(Repo *repo, const GPtrArray *findings, const GPtrArray *replays,
                        GError **error)
{
    g_autoptr(GString) cells = g_string_new(NULL);
    for (guint i = 0; i < findings->len; i++)
        g_string_append_printf(cells, VERDICT_COLUMN, ((const Finding *)findings->pdata[i])->id);
    g_autoptr(Table) table = table_new("COMMIT", g_strchomp(cells->str), "SUBJECT", NULL);
    for (guint first = 0; first < replays->len; first += findings->len) {
        CommitReplay **row = (CommitReplay **)replays->pdata + first;
        g_autoptr(Commit) commit = commit_load(repo, row[0]->commit, error);
        if (!commit)
            return false;
        g_string_truncate(cells, 0);
        for (guint i = 0; i < findings->len; i++)
            g_string_append_printf(cells, VERDICT_COLUMN, verdict_name(row[i]->verdict));
        table_cell(table, "%.*s", COMMIT_SHORT, commit->hash);
        table_cell(table, "%s", g_strchomp(cells->str));
        table_cell(table, "%s", commit->subject);
    }
    table_print(table);
    return true;
}

static bool replay_many(Invocation *call, History *history, const GPtrArray *findings, GStrv hashes,
                        GError **error)
{
    g_autoptr(GPtrArray) replays =
        g_ptr_array_new_with_free_func((GDestroyNotify)commit_replay_free);
    for (unsigned i = 0, count = g_strv_length(hashes); i < count; i++) {
        task_report(call->task, TASK_NOTE, "testing %.*s: %u of %u", COMMIT_SHORT, hashes[i], i + 1,
                    count);
        if (!replay_row(call, history, findings, hashes[i], replays, error))
            return false;
    }
    for (guint i = 0; i < replays->len; i++)
        note_verdict(call, ((const CommitReplay *)replays->pdata[i])->verdict);
    if (!call->json)
        return print_table(history_repo(history), findings, replays, error);
    json_t *list = json_array();
    for (guint i = 0; i < replays->len; i++)
        json_array_append_new(
            list, replay_to_json(findings->pdata[i % findings->len], replays->pdata[i]));
    output_json(list);
    return true;
}

static GPtrArray *load_findings(const Invocation *call, Store *store, GError **error)
{
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    for (int i = 0; i < call->argc; i++) {
        Finding *finding = finding_load(store, call->argv[i], error);
        if (!finding)
            return NULL;
        g_ptr_array_add(findings, finding);
    }
    return g_steal_pointer(&findings);
}

static GStrv expand_revisions(Repo *repo, Task *task, GError **error)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    for (char **revision = revisions; *revision; revision++) {
        g_auto(GStrv) hashes = commit_expand(repo, *revision, task, error);
        if (!hashes)
            return NULL;
        if (!*hashes) {
            error_set(error, VIVO_ERROR_USAGE,
                      "the range \"%s\" holds no commit; the older end comes first", *revision);
            return NULL;
        }
        g_strv_builder_addv(all, (const char **)hashes);
    }
    return g_strv_builder_end(all);
}

static bool replay_revisions(Invocation *call, const FindingCommand *work, GError **error)
{
    g_autoptr(GPtrArray) findings = load_findings(call, work->store, error);
    g_autoptr(History) history = findings ? history_open(call->project, work->config, error) : NULL;
    g_auto(GStrv) hashes =
        history ? expand_revisions(history_repo(history), call->task, error) : NULL;
    if (!hashes)
        return false;
    /* A range gives a table even if it holds one commit, so that scripts know what to expect. */
    g_autofree char *single = repo_resolve(history_repo(history), revisions[0], NULL);
    return single && !revisions[1] && findings->len == 1
               ? replay_one(call, history, work->finding, single, error)
               : replay_many(call, history, findings, hashes, error);
}

static bool run_replay(Invocation *call, GError **error)
{
    if (call->argc > 1 && !revisions)
        return error_set(error, VIVO_ERROR_USAGE,
                         "several findings are replayed only at revisions; add --rev HEAD");
    g_autoptr(FindingCommand) work = finding_command_open(call, error);
    return work && (revisions ? replay_revisions(call, work, error)
                              : replay_working_tree(call, work, error));
}

static const GOptionEntry options[] = {
    {"rev", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &revisions,
     "at this git revision, or at each of A..B; repeatable", "REV"},
    {"fresh", 0, 0, G_OPTION_ARG_NONE, &fresh, "do not use cached verdicts on revisions", NULL},
    {0},
};

const Command command_replay = {
    .name = "replay",
    .usage = "ID... [--rev REV]...",
    .summary = "run a finding again, in the working tree or at revisions",
    .details =
        "The exit status is 1 if it crashes in the same way, 125 if it cannot be tested, and\n"
        "otherwise 0, so that `git bisect run` can call it. A revision is built apart from\n"
        "your checkout. Several findings or revisions give one table.",
    .options = options,
    .min_args = 1,
    .max_args = COMMAND_ANY_ARGS,
    .json = true,
    .run = run_replay,
};
