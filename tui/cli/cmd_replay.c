#include "core/actions/findings.h"
#include "core/actions/history.h"
#include "core/base/error.h"
#include "core/history/commit.h"
#include "tui/cli/cli.h"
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

static json_t *replay_to_json(const char *id, const CommitReplay *replay)
{
    json_t *json = revisions_replay_json(replay);
    json_object_update_new(json,
                           json_pack("{s:s, s:o, s:o}", "id", id, "report",
                                     output_json_text(replay->report ? replay->report->text : NULL),
                                     "log", output_json_text(replay->log)));
    return json;
}

static void print_one(const Invocation *call, const char *id, const char *hash,
                      const CommitReplay *replay)
{
    if (call->json) {
        output_json(replay_to_json(id, replay));
        return;
    }
    if (replay->report)
        output_line("%s", replay->report->text);
    else if (replay->verdict == VERDICT_UNTESTABLE && *replay->log)
        output_line("%s\n", replay->log);
    output_line("%s at %.*s%s: %s", verdict_name(replay->verdict), COMMIT_SHORT, hash,
                replay->cached ? " (cached)" : "", replay->reason);
}

static bool print_table(Repo *repo, GStrv ids, const GPtrArray *replays, GError **error)
{
    guint n_ids = g_strv_length(ids);
    g_autoptr(GString) cells = g_string_new(NULL);
    for (guint i = 0; i < n_ids; i++)
        g_string_append_printf(cells, VERDICT_COLUMN, ids[i]);
    g_autoptr(Table) table = table_new("COMMIT", g_strchomp(cells->str), "SUBJECT", NULL);
    for (guint first = 0; first < replays->len; first += n_ids) {
        CommitReplay **row = (CommitReplay **)replays->pdata + first;
        g_autoptr(Commit) commit = commit_load(repo, row[0]->commit, error);
        if (!commit)
            return false;
        g_string_truncate(cells, 0);
        for (guint i = 0; i < n_ids; i++)
            g_string_append_printf(cells, VERDICT_COLUMN, verdict_name(row[i]->verdict));
        table_cell(table, "%.*s", COMMIT_SHORT, commit->hash);
        table_cell(table, "%s", g_strchomp(cells->str));
        table_cell(table, "%s", commit->subject);
    }
    table_print(table);
    return true;
}

static void print_list(GStrv ids, const GPtrArray *replays)
{
    guint n_ids = g_strv_length(ids);
    json_t *list = json_array();
    for (guint i = 0; i < replays->len; i++)
        json_array_append_new(list, replay_to_json(ids[i % n_ids], replays->pdata[i]));
    output_json(list);
}

static GStrv complete_ids(const Invocation *call, Store *store, GError **error)
{
    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
    for (int i = 0; i < call->argc; i++) {
        g_autoptr(Finding) finding = finding_load(store, call->argv[i], error);
        if (!finding)
            return NULL;
        g_strv_builder_add(ids, finding->id);
    }
    return g_strv_builder_end(ids);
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

static bool replay_revisions(Invocation *call, const ActionContext *context, GError **error)
{
    g_auto(GStrv) ids = complete_ids(call, context->store, error);
    if (!ids)
        return false;
    g_autoptr(Repo) repo = repo_open(call->project, error);
    if (!repo)
        return false;
    g_auto(GStrv) hashes = expand_revisions(repo, call->task, error);
    if (!hashes)
        return false;
    g_autoptr(GPtrArray) replays = action_replay_at(context, (const char *const *)ids,
                                                    (const char *const *)hashes, fresh, error);
    if (!replays)
        return false;
    for (guint i = 0; i < replays->len; i++)
        note_verdict(call, ((const CommitReplay *)replays->pdata[i])->verdict);
    /* A range gives a table even if it holds one commit, so that scripts know what to expect. */
    g_autofree char *single = repo_resolve(repo, revisions[0], NULL);
    if (single && replays->len == 1)
        print_one(call, ids[0], single, replays->pdata[0]);
    else if (call->json)
        print_list(ids, replays);
    else
        return print_table(repo, ids, replays, error);
    return true;
}

static bool run_replay(Invocation *call, GError **error)
{
    if (call->argc > 1 && !revisions)
        return error_set(error, VIVO_ERROR_USAGE,
                         "several findings are replayed only at revisions; add --rev HEAD");
    g_autoptr(ActionContext) context = action_context_open(call->project, call->task, error);
    if (!context)
        return false;
    if (revisions)
        return replay_revisions(call, context, error);
    g_autoptr(Replay) replay = action_replay(context, call->argv[0], error);
    if (!replay)
        return false;
    print_replay(call, replay);
    return true;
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
