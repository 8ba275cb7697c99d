#include "core/history/commit.h"

#include <time.h>

#include "core/base/strings.h"
#include "core/history/commit_graph.h"
#include "core/history/internal.h"

static Commit *describe_uncommitted(Repo *repo)
{
    Commit *commit = g_new0(Commit, 1);
    commit->hash = g_strdup(COMMIT_UNCOMMITTED);
    commit->parents = g_new0(char *, 2);
    commit->parents[0] = repo_resolve(repo, "HEAD", NULL);
    commit->author = g_strdup("");
    commit->email = g_strdup("");
    commit->time = time(NULL);
    commit->subject = g_strdup("Uncommitted changes");
    commit->message = g_strdup(commit->subject);
    commit->refs = g_new0(char *, 1);
    return commit;
}

Commit *commit_load(Repo *repo, const char *hash, GError **error)
{
    if (g_str_equal(hash, COMMIT_UNCOMMITTED))
        return describe_uncommitted(repo);
    g_autoptr(git_commit) stored = repo_commit(repo, hash, error);
    if (!stored)
        return NULL;
    const git_signature *author = git_commit_author(stored);
    const char *subject = git_commit_summary(stored);
    Commit *commit = g_new0(Commit, 1);
    commit->hash = g_strdup(hash);
    commit->parents = repo_parents(repo, stored);
    commit->author = g_strdup(author->name);
    commit->email = g_strdup(author->email);
    commit->time = author->when.time;
    commit->zone_minutes = author->when.offset;
    commit->subject = g_strdup(subject ? subject : "");
    commit->message = g_strchomp(g_strdup(git_commit_message(stored)));
    commit->refs = g_new0(char *, 1);
    return commit;
}

void commit_free(Commit *commit)
{
    if (!commit)
        return;
    g_free(commit->hash);
    g_strfreev(commit->parents);
    g_free(commit->author);
    g_free(commit->email);
    g_free(commit->subject);
    g_free(commit->message);
    g_strfreev(commit->refs);
    g_free(commit);
}

char *commit_name(const char *hash)
{
    if (g_str_equal(hash, COMMIT_UNCOMMITTED))
        return g_strdup("the working tree");
    return g_strndup(hash, COMMIT_SHORT);
}

char *commit_format_date(const Commit *commit)
{
    time_t local = (time_t)((uint64_t)commit->time + (uint64_t)commit->zone_minutes * 60);
    struct tm parts = {0};
    char text[64] = "unknown";
    if (gmtime_r(&local, &parts))
        strftime(text, sizeof text, "%F %T", &parts);
    int minutes = ABS(commit->zone_minutes);
    return g_strdup_printf("%s %c%02d%02d", text, commit->zone_minutes < 0 ? '-' : '+',
                           minutes / 60, minutes % 60);
}

static void attach_ref(GHashTable *commits, const git_reference *ref, const char *name)
{
    g_autoptr(git_object) target = NULL;
    Commit *commit = NULL;
    if (git_reference_peel(&target, ref, GIT_OBJECT_COMMIT) == 0)
        commit = g_hash_table_lookup(commits, git_oid_tostr_s(git_object_id(target)));
    if (commit)
        strings_append(&commit->refs, name);
}

static void attach_refs(Repo *repo, const GPtrArray *log)
{
    g_autoptr(GHashTable) commits = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < log->len; i++)
        g_hash_table_insert(commits, ((Commit *)log->pdata[i])->hash, log->pdata[i]);
    g_autoptr(git_reference) head = NULL;
    if (git_repository_head(&head, repo->git) == 0)
        attach_ref(commits, head, "HEAD");
    g_autoptr(git_reference_iterator) refs = NULL;
    git_reference_iterator_new(&refs, repo->git);
    for (git_reference *ref; refs && git_reference_next(&ref, refs) == 0; git_reference_free(ref)) {
        if (git_reference_type(ref) == GIT_REFERENCE_DIRECT)
            attach_ref(commits, ref, git_reference_shorthand(ref));
    }
}

/* The oldest branches go in first, so that the log begins with the newest. */
static bool add_logged(CommitGraph *graph, Repo *repo, Task *task, GError **error)
{
    g_auto(GStrv) tips = repo_branch_tips(repo);
    for (unsigned i = g_strv_length(tips); i-- > 0;) {
        if (commit_graph_add(graph, tips[i], task, error) == DAG_NONE)
            return false;
    }
    return commit_graph_add_revision(graph, "HEAD", task, error) != DAG_NONE;
}

GPtrArray *commit_log(Repo *repo, unsigned limit, Task *task, GError **error)
{
    g_autoptr(CommitGraph) graph = commit_graph_new(repo, false);
    if (!add_logged(graph, repo, task, error))
        return NULL;
    g_autoptr(GPtrArray) log = g_ptr_array_new_with_free_func((GDestroyNotify)commit_free);
    if (!limit)
        limit = G_MAXUINT;
    for (uint32_t node = dag_size(commit_graph_dag(graph)); node-- > 0 && log->len < limit;) {
        Commit *commit = commit_load(repo, commit_graph_hash(graph, node), error);
        if (!commit)
            return NULL;
        g_ptr_array_add(log, commit);
    }
    attach_refs(repo, log);
    return g_steal_pointer(&log);
}

GStrv commit_expand(Repo *repo, const char *revisions, Task *task, GError **error)
{
    g_autofree char *single = repo_resolve(repo, revisions, NULL);
    if (single)
        return g_strdupv((char *[]){single, NULL});
    g_autoptr(CommitGraph) graph = commit_graph_new(repo, false);
    g_autoptr(GArray) nodes = commit_graph_add_range(graph, revisions, task, error);
    if (!nodes)
        return NULL;
    GStrv hashes = g_new0(char *, nodes->len + 1);
    for (guint i = 0; i < nodes->len; i++)
        hashes[i] = g_strdup(commit_graph_hash(graph, g_array_index(nodes, uint32_t, i)));
    return hashes;
}
