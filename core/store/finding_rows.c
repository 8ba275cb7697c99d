/* The table `findings`. */
#include "core/store/finding_rows.h"

#include <string.h>

#include "core/base/strings.h"
#include "core/store/query.h"

void finding_free(Finding *finding)
{
    if (!finding)
        return;
    g_free(finding->id);
    g_free(finding->note);
    g_free(finding->listed_note);
    g_free(finding->point);
    g_free(finding->kind);
    g_free(finding->function);
    g_free(finding->file);
    g_free(finding->inexact_call);
    g_free(finding->failed_allocation);
    g_free(finding->excluded_by);
    g_free(finding->untested);
    g_free(finding->needs_bypass);
    g_free(finding->caller);
    g_clear_pointer(&finding->inputs, g_ptr_array_unref);
    g_clear_pointer(&finding->culprits, g_ptr_array_unref);
    g_free(finding);
}

/* Numbers that index tables are brought within range, in case the store is damaged. */
static uint64_t read_at_most(const Query *query, const char *column, uint64_t limit)
{
    uint64_t value = (uint64_t)query_int(query, column);
    return MIN(value, limit);
}

static Finding *read_finding(const Query *query)
{
    Finding *finding = g_new0(Finding, 1);
    finding->id = g_strdup(query_is_null(query, "id") ? "" : query_text(query, "id"));
    finding->state = read_at_most(query, "state", FINDING_NEEDS_BYPASS);
    finding->class = read_at_most(query, "class", CRASH_UNKNOWN);
    finding->verdict.given = !query_is_null(query, "verdict");
    finding->verdict.state = read_at_most(query, "verdict", FINDING_FIXED);
    finding->category = read_at_most(query, "category", CATEGORY_MISUSE);
    finding->regrouped = query_int(query, "regrouped");
    finding->marked = query_int(query, "marked");
    finding->verdict.build = (uint64_t)query_int(query, "verdict_build");
    finding->note = g_strdup(query_text(query, "note"));
    finding->listed = query_int(query, "listed");
    finding->listed_note = g_strdup(query_text(query, "listed_note"));
    finding->count = (uint64_t)query_int(query, "count");
    finding->first_seen = query_int(query, "first_seen");
    finding->last_seen = query_int(query, "last_seen");
    finding->point = g_strdup(query_text(query, "point"));
    finding->kind = g_strdup(query_text(query, "kind"));
    finding->function = g_strdup(query_text(query, "function"));
    finding->file = g_strdup(query_text(query, "file"));
    finding->line = (uint32_t)query_int(query, "line");
    finding->excluded_by = g_strdup(query_text(query, "excluded_by"));
    finding->needs_bypass = g_strdup(query_text(query, "needs_bypass"));
    finding->untested = g_strdup(query_text(query, "untested"));
    finding->reproduced = (unsigned)query_int(query, "reproduced");
    finding->runs = (unsigned)query_int(query, "runs");
    finding->inexact_call = g_strdup(query_text(query, "inexact_call"));
    finding->failed_allocation = g_strdup(query_text(query, "failed_allocation"));
    finding->in_host = query_int(query, "in_host");
    finding->after_return = query_int(query, "after_return");
    finding->invented = query_int(query, "invented");
    finding->proven = query_int(query, "proven");
    finding->build = (uint64_t)query_int(query, "build");
    return finding;
}

static GPtrArray *read_findings(Query *query, GError **error)
{
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    while (query_next(query))
        g_ptr_array_add(findings, read_finding(query));
    return query_finish(query, error) ? g_steal_pointer(&findings) : NULL;
}

GPtrArray *findings_list(Store *store, const char *point, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "SELECT * FROM findings WHERE :point IS NULL"
                         " OR id IN (SELECT finding FROM finding_inputs WHERE point = :point)"
                         " ORDER BY state, category, NOT proven, class, first_seen, id");
    query_bind(query, ":point", point);
    return read_findings(query, error);
}

GPtrArray *findings_with_prefix(Store *store, const char *prefix, GError **error)
{
    /* As a range, so that the index serves. No character of an id comes after the tilde. */
    g_autoptr(Query) query = query_new(
        store, "SELECT * FROM findings WHERE id >= :prefix AND id < :prefix || '~' ORDER BY id");
    query_bind(query, ":prefix", prefix);
    g_autoptr(GPtrArray) found = read_findings(query, error);
    if (!found || found->len > 0)
        return g_steal_pointer(&found);
    g_autoptr(Query) by_alias =
        query_new(store, "SELECT * FROM findings WHERE id IN (SELECT finding FROM finding_aliases"
                         " WHERE id >= :prefix AND id < :prefix || '~') ORDER BY id");
    query_bind(by_alias, ":prefix", prefix);
    return read_findings(by_alias, error);
}

GStrv findings_list_open(Store *store, const char *const *points, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "SELECT finding, i.point AS point FROM findings f JOIN finding_inputs i"
                         " ON finding = f.id WHERE state = :open"
                         " AND (i.point = f.point OR"
                         " (NOT gone AND NOT dismissed AND i.excluded_by IS NULL))"
                         " ORDER BY class, finding");
    query_bind(query, ":open", FINDING_OPEN);
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    while (query_next(query)) {
        if (!points || g_strv_contains(points, query_text(query, "point")))
            strings_add_once(ids, g_strdup(query_text(query, "finding")));
    }
    return query_finish(query, error) ? strings_end(g_steal_pointer(&ids)) : NULL;
}

bool findings_count_open(Store *store, const char *const *points, unsigned *count, GError **error)
{
    g_auto(GStrv) ids = findings_list_open(store, points, error);
    *count = ids ? g_strv_length(ids) : 0;
    return ids != NULL;
}

GStrv findings_of_other_builds(Store *store, uint64_t build, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "SELECT id FROM findings WHERE build != :build ORDER BY state, class");
    query_bind(query, ":build", build);
    return query_strings(query, "id", error);
}

GStrv findings_of_other_commands(Store *store, const char *host, uint64_t command, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "SELECT DISTINCT finding FROM finding_inputs"
                         " WHERE host = :host AND last_command_hash != :command");
    query_bind(query, ":host", host);
    query_bind(query, ":command", command);
    return query_strings(query, "finding", error);
}

GStrv findings_of_other_rules(Store *store, const char *point, uint64_t rules, GError **error)
{
    g_autoptr(Query) query = query_new(store, "SELECT DISTINCT finding FROM finding_inputs"
                                              " WHERE point = :point AND rules != :rules");
    query_bind(query, ":point", point);
    query_bind(query, ":rules", rules);
    return query_strings(query, "finding", error);
}

GStrv findings_awaiting_proof(Store *store, uint64_t target, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "SELECT f.id AS id FROM findings f JOIN finding_inputs i ON finding = f.id"
                         " WHERE (state <= :excluded OR (state = :false_positive AND NOT marked))"
                         " AND NOT gone AND i.reproduced GROUP BY f.id"
                         " HAVING max(proof_target != :target)"
                         " AND NOT max(proof_target = :target AND proof = :proven)"
                         " ORDER BY state, proven, class, first_seen");
    query_bind(query, ":excluded", FINDING_EXCLUDED);
    query_bind(query, ":false_positive", FINDING_FALSE_POSITIVE);
    query_bind(query, ":target", target);
    query_bind(query, ":proven", PROOF_PROVEN);
    return query_strings(query, "id", error);
}

bool findings_search_reports(Store *store, const char *text, ReportRating rate, const void *data,
                             char **id, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "SELECT finding, report FROM finding_inputs i JOIN findings f"
                         " ON finding = f.id WHERE instr(report, :text) ORDER BY state, i.id");
    query_bind(query, ":text", text);
    *id = NULL;
    unsigned best = 0;
    while (query_next(query)) {
        const char *stored = query_text(query, "report");
        g_autoptr(Report) report = report_parse(stored, strlen(stored));
        unsigned rating = rate(report, data);
        if (rating <= best)
            continue;
        best = rating;
        g_free(*id);
        *id = g_strdup(query_text(query, "finding"));
    }
    return query_finish(query, error);
}

bool finding_row_add(Store *store, const char *id, GError **error)
{
    g_autoptr(Query) query = query_new(
        store,
        "INSERT OR IGNORE INTO findings (id, first_seen, last_seen) VALUES (:id, :now, :now)");
    query_bind(query, ":id", id);
    query_bind(query, ":now", g_get_real_time() / G_USEC_PER_SEC);
    return query_run(query, error);
}

bool finding_row_delete(Store *store, const char *id, GError **error)
{
    g_autoptr(Query) query = query_new(store, "DELETE FROM findings WHERE id = :id");
    query_bind(query, ":id", id);
    return query_run(query, error);
}

bool finding_row_write(Store *store, const Finding *finding, GError **error)
{
    g_autoptr(Query) query = query_new(
        store, "UPDATE findings SET state = :state, class = :class, inexact_call = :inexact_call,"
               " failed_allocation = :failed_allocation,"
               " verdict = iif(:given, :verdict, NULL), marked = :marked,"
               " verdict_build = :verdict_build, note = :note, count = :count,"
               " first_seen = :first_seen, last_seen = :last_seen, point = :point, kind = :kind,"
               " function = :function, file = :file, line = :line, excluded_by = :excluded_by,"
               " untested = :untested, reproduced = :reproduced, runs = :runs, in_host = :in_host,"
               " after_return = :after_return, invented = :invented, proven = :proven,"
               " listed = :listed, listed_note = :listed_note,"
               " category = :category, regrouped = :regrouped, needs_bypass = :needs_bypass,"
               " build = :build WHERE id = :id");
    query_bind(query, ":id", finding->id);
    query_bind(query, ":state", finding->state);
    query_bind(query, ":class", finding->class);
    query_bind(query, ":category", finding->category);
    query_bind(query, ":needs_bypass", finding->needs_bypass);
    query_bind(query, ":regrouped", finding->regrouped);
    query_bind(query, ":inexact_call", finding->inexact_call);
    query_bind(query, ":failed_allocation", finding->failed_allocation);
    query_bind(query, ":given", finding->verdict.given);
    query_bind(query, ":verdict", finding->verdict.state);
    query_bind(query, ":marked", finding->marked);
    query_bind(query, ":verdict_build", finding->verdict.build);
    query_bind(query, ":note", finding->note);
    query_bind(query, ":listed", finding->listed);
    query_bind(query, ":listed_note", finding->listed_note);
    query_bind(query, ":count", finding->count);
    query_bind(query, ":first_seen", finding->first_seen);
    query_bind(query, ":last_seen", finding->last_seen);
    query_bind(query, ":point", finding->point);
    query_bind(query, ":kind", finding->kind);
    query_bind(query, ":function", finding->function);
    query_bind(query, ":file", finding->file);
    query_bind(query, ":line", finding->line);
    query_bind(query, ":excluded_by", finding->excluded_by);
    query_bind(query, ":untested", finding->untested);
    query_bind(query, ":reproduced", finding->reproduced);
    query_bind(query, ":runs", finding->runs);
    query_bind(query, ":in_host", finding->in_host);
    query_bind(query, ":after_return", finding->after_return);
    query_bind(query, ":invented", finding->invented);
    query_bind(query, ":proven", finding->proven);
    query_bind(query, ":build", finding->build);
    return query_run(query, error);
}

bool finding_row_count(Store *store, const char *id, uint64_t occurrences, GError **error)
{
    g_autoptr(Query) query = query_new(
        store, "UPDATE findings SET count = count + :occurrences, last_seen = :now"
               " WHERE id IN (:id, (SELECT finding FROM finding_aliases WHERE id = :id))");
    query_bind(query, ":occurrences", occurrences);
    query_bind(query, ":now", g_get_real_time() / G_USEC_PER_SEC);
    query_bind(query, ":id", id);
    return query_run(query, error);
}
