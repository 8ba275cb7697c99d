#include "core/findings/record/finding_write.h"

#include "core/findings/report/group.h"

#include <string.h>

GStrv ledger_strings(Query *query, GError **error)
{
    g_autoptr(Query) owned = query;
    g_autoptr(GStrvBuilder) strings = g_strv_builder_new();
    while (query_next(owned))
        g_strv_builder_add(strings, query_text(owned, 0));
    return query_finish(owned, error) ? g_strv_builder_end(strings) : NULL;
}

char *finding_identify(Store *store, const Report *report, const char *point, bool *known,
                       GError **error)
{
    g_autofree char *id = group_id(report, point);
    g_autoptr(Query) same = store_query(store, "SELECT 1 FROM findings WHERE id = ?", "s", id);
    *known = query_next(same);
    if (!query_finish(same, error))
        return NULL;
    if (*known || !report_place(report))
        return g_steal_pointer(&id);

    g_autoptr(Query) query = store_query(
        store, "SELECT finding, report FROM finding_inputs WHERE instr(report, ?) ORDER BY id", "s",
        report->class == CRASH_HANG || report->class == CRASH_RECURSION
            ? report->kind
            : report_place(report)->function);
    while (!*known && query_next(query)) {
        const char *text = query_text(query, 1);
        g_autoptr(Report) other = report_parse(text, strlen(text));
        *known = group_same_bug(other, report);
    }
    if (*known)
        return g_strdup(query_text(query, 0));
    return query_finish(query, error) ? g_steal_pointer(&id) : NULL;
}

static uint32_t line_of(const FindingInput *input)
{
    const Frame *place = report_place(input->report);
    return place ? place->line : 0;
}

static bool is_steady(const FindingInput *input)
{
    return input->runs && input->reproduced == input->runs;
}

/* Whether `kept` shows all that `input` does. */
static bool covers(const FindingInput *kept, const FindingInput *input)
{
    return g_str_equal(kept->point, input->point) && line_of(kept) == line_of(input) &&
           kept->gone <= input->gone && !kept->excluded_by == !input->excluded_by &&
           is_steady(kept) >= is_steady(input) && kept->after_return == input->after_return;
}

static bool is_twin(const FindingInput *a, const FindingInput *b)
{
    return g_str_equal(a->point, b->point) && g_str_equal(a->call, b->call) &&
           g_bytes_equal(a->values, b->values);
}

bool finding_wants_input(const Finding *finding, const FindingInput *input)
{
    bool covered = false;
    for (guint i = 0; i < finding->inputs->len; i++) {
        const FindingInput *kept = finding->inputs->pdata[i];
        if (is_twin(kept, input))
            return kept->gone && !input->gone;
        covered |= covers(kept, input);
    }
    return !covered || finding->inputs->len < FINDING_MAX_INPUTS;
}

static bool write_input(Store *store, const char *id, int64_t row, const FindingInput *input,
                        GError **error)
{
    g_autofree char *require = g_strjoinv("\n", input->require);
    g_autofree char *parameters = g_strjoinv("\n", input->parameters);
    return store_exec(
        store, error,
        "INSERT OR REPLACE INTO finding_inputs (id, finding, point, function, fuzz, require,"
        " parameters, until, until_us, timeout_us, sanitizers, invented, call, host, in_host,"
        " after_return, reproduced, runs, build, gone, excluded_by, rules, minimized, host_stack,"
        " report, host_arguments, arguments) VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,"
        " ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        "ississsniisnssnnnninsinssbb", row, id, input->point, (int64_t)input->function, input->fuzz,
        require, parameters, (int)input->until.kind, input->until.time_us,
        (int64_t)input->timeout_us, input->sanitizers, input->invented, input->call, input->host,
        input->in_host, input->after_return, (int)input->reproduced, (int)input->runs,
        (int64_t)input->build, input->gone, input->excluded_by, (int64_t)input->rules,
        input->minimized, input->host_stack, input->report->text, input->host_values,
        input->values);
}

/* The worst of the inputs that a better one covers, or else the worst of all. */
static const FindingInput *most_redundant(const GPtrArray *inputs)
{
    for (guint i = inputs->len - 1; i > 0; i--) {
        for (guint j = 0; j < i; j++) {
            if (covers(inputs->pdata[j], inputs->pdata[i]))
                return inputs->pdata[i];
        }
    }
    return inputs->pdata[inputs->len - 1];
}

static bool trim_inputs(Store *store, const char *id, GError **error)
{
    g_autoptr(Finding) finding = finding_load(store, id, error);
    return finding && (finding->inputs->len <= FINDING_MAX_INPUTS ||
                       store_exec(store, error, "DELETE FROM finding_inputs WHERE id = ?", "i",
                                  most_redundant(finding->inputs)->row));
}

bool finding_add_input(Store *store, const char *id, const FindingInput *input, GError **error)
{
    if (!store_begin(store, error))
        return false;
    bool ok =
        store_exec(store, error,
                   "INSERT OR IGNORE INTO findings (id, first_seen, last_seen) VALUES (?1, ?2, ?2)",
                   "si", id, g_get_real_time() / G_USEC_PER_SEC) &&
        store_exec(store, error,
                   "DELETE FROM finding_inputs WHERE finding = ? AND point = ? AND call = ?"
                   " AND arguments = ?",
                   "sssb", id, input->point, input->call, input->values) &&
        store_exec(store, error, "UPDATE finding_inputs SET minimized = 0 WHERE finding = ? AND ?",
                   "sn", id, input->minimized) &&
        write_input(store, id, 0, input, error) && trim_inputs(store, id, error) &&
        finding_update_state(store, id, error);
    return store_end(store, ok, error);
}

bool finding_update_input(Store *store, const char *id, const FindingInput *input, GError **error)
{
    if (!store_begin(store, error))
        return false;
    bool ok = write_input(store, id, input->row, input, error) && trim_inputs(store, id, error) &&
              finding_update_state(store, id, error);
    return store_end(store, ok, error);
}

static FindingState state_of(const FindingInput *best)
{
    if (best->gone)
        return FINDING_FIXED;
    if (best->excluded_by)
        return FINDING_EXCLUDED;
    return is_steady(best) ? FINDING_OPEN : FINDING_FLAKY;
}

/* A verdict holds until a later build shows the opposite. */
static bool verdict_holds(FindingState verdict, uint64_t build, const FindingInput *best)
{
    if (verdict == FINDING_FALSE_POSITIVE || best->build == build)
        return true;
    return verdict == FINDING_FIXED ? best->gone || !best->reproduced : !best->gone;
}

bool finding_update_state(Store *store, const char *id, GError **error)
{
    g_autoptr(Finding) finding = finding_load(store, id, error);
    if (!finding)
        return false;
    const FindingInput *best = finding_best_input(finding);
    g_autoptr(Query) query = store_query(
        store, "SELECT verdict, verdict_build FROM findings WHERE id = ? AND verdict IS NOT NULL",
        "s", id);
    bool marked = query_next(query) && verdict_holds((FindingState)query_int(query, 0),
                                                     (uint64_t)query_int(query, 1), best);
    FindingState state = marked ? (FindingState)query_int(query, 0) : state_of(best);
    const Frame *place = report_place(best->report);
    return query_finish(query, error) &&
           store_exec(store, error,
                      "UPDATE findings SET state = ?, marked = ?, point = ?, kind = ?, class = ?,"
                      " function = ?, file = ?, line = ?, excluded_by = ?, reproduced = ?,"
                      " runs = ?, in_host = ?, after_return = ?, invented = ?, build = ?"
                      " WHERE id = ?",
                      "nnssnssisnnnnnis", (int)state, marked, best->point, best->report->kind,
                      (int)best->report->class, place ? place->function : NULL,
                      place ? place->file : NULL, (int64_t)(place ? place->line : 0),
                      state == FINDING_EXCLUDED ? best->excluded_by : NULL, (int)best->reproduced,
                      (int)best->runs, best->in_host, best->after_return, best->invented,
                      (int64_t)best->build, id);
}
