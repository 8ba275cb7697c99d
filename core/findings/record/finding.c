#include "core/findings/record/finding.h"

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/findings/record/finding_write.h"

#include <string.h>

#define SELECT_FINDINGS                                                                           \
    "SELECT id, state, marked, note, count, first_seen, last_seen, point, kind, class, function," \
    " file, line, excluded_by, reproduced, runs, in_host, after_return, invented FROM findings "

static const char *const state_names[] = {
    [FINDING_OPEN] = "open",         [FINDING_FLAKY] = "flaky",
    [FINDING_EXCLUDED] = "excluded", [FINDING_FALSE_POSITIVE] = "false-positive",
    [FINDING_FIXED] = "fixed",
};

static Finding *read_finding(const Query *query)
{
    Finding *finding = g_new0(Finding, 1);
    int column = 0;
    finding->id = g_strdup(query_text(query, column++));
    uint64_t state = (uint64_t)query_int(query, column++);
    finding->state = MIN(state, FINDING_FIXED);
    finding->marked = query_int(query, column++);
    finding->note = g_strdup(query_text(query, column++));
    finding->count = (uint64_t)query_int(query, column++);
    finding->first_seen = query_int(query, column++);
    finding->last_seen = query_int(query, column++);
    finding->point = g_strdup(query_text(query, column++));
    finding->kind = g_strdup(query_text(query, column++));
    uint64_t class = (uint64_t)query_int(query, column++);
    finding->class = MIN(class, CRASH_UNKNOWN);
    finding->function = g_strdup(query_text(query, column++));
    finding->file = g_strdup(query_text(query, column++));
    finding->line = (uint32_t)query_int(query, column++);
    finding->excluded_by = g_strdup(query_text(query, column++));
    finding->reproduced = (unsigned)query_int(query, column++);
    finding->runs = (unsigned)query_int(query, column++);
    finding->in_host = query_int(query, column++);
    finding->after_return = query_int(query, column++);
    finding->invented = query_int(query, column);
    return finding;
}

static GPtrArray *read_findings(Query *query, GError **error)
{
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    while (query_next(query))
        g_ptr_array_add(findings, read_finding(query));
    return query_finish(query, error) ? g_steal_pointer(&findings) : NULL;
}

static FindingInput *read_input(const Query *query)
{
    FindingInput *input = g_new0(FindingInput, 1);
    int column = 0;
    input->row = query_int(query, column++);
    input->point = g_strdup(query_text(query, column++));
    input->function = (uint64_t)query_int(query, column++);
    input->fuzz = g_strdup(query_text(query, column++));
    input->require = g_strsplit(query_text(query, column++), "\n", -1);
    input->parameters = g_strsplit(query_text(query, column++), "\n", -1);
    input->until.kind = (ConfigUntilKind)query_int(query, column++);
    input->until.time_us = query_int(query, column++);
    input->timeout_us = (uint64_t)query_int(query, column++);
    input->sanitizers = g_strdup(query_text(query, column++));
    input->invented = query_int(query, column++);
    input->call = g_strdup(query_text(query, column++));
    input->host = g_strdup(query_text(query, column++));
    input->in_host = query_int(query, column++);
    input->after_return = query_int(query, column++);
    input->reproduced = (unsigned)query_int(query, column++);
    input->runs = (unsigned)query_int(query, column++);
    input->build = (uint64_t)query_int(query, column++);
    input->gone = query_int(query, column++);
    input->excluded_by = g_strdup(query_text(query, column++));
    input->rules = (uint64_t)query_int(query, column++);
    input->minimized = query_int(query, column++);
    input->host_stack = g_strdup(query_text(query, column++));
    const char *report = query_text(query, column++);
    input->report = report_parse(report, strlen(report));
    input->host_values = query_bytes(query, column++);
    input->values = query_bytes(query, column);
    return input;
}

static bool check_values(GBytes *bytes, GError **error)
{
    g_autoptr(ArgValues) values =
        arg_values_load(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
    return values != NULL;
}

static bool read_inputs(Store *store, Finding *finding, GError **error)
{
    g_autoptr(Query) query = store_query(
        store,
        "SELECT id, point, function, fuzz, require, parameters, until, until_us, timeout_us,"
        " sanitizers, invented, call, host, in_host, after_return, reproduced, runs, build, gone,"
        " excluded_by, rules, minimized, host_stack, report, host_arguments, arguments"
        " FROM finding_inputs WHERE finding = ? ORDER BY gone, excluded_by IS NOT NULL,"
        " 1.0 * reproduced / max(runs, 1) DESC, invented, after_return, minimized DESC, id",
        "s", finding->id);
    finding->inputs = g_ptr_array_new_with_free_func((GDestroyNotify)finding_input_free);
    while (query_next(query)) {
        FindingInput *input = read_input(query);
        g_ptr_array_add(finding->inputs, input);
        if (!check_values(input->values, error) || !check_values(input->host_values, error)) {
            g_prefix_error(error, "finding %s: ", finding->id);
            return false;
        }
    }
    return query_finish(query, error) &&
           (finding->inputs->len ||
            error_set(error, VIVO_ERROR_ENVIRONMENT,
                      "finding %s has no inputs: the store is damaged; restore a copy of it",
                      finding->id));
}

GPtrArray *findings_list(Store *store, const char *point, GError **error)
{
    g_autoptr(Query) query = store_query(
        store,
        SELECT_FINDINGS
        "WHERE ?1 IS NULL OR id IN (SELECT finding FROM finding_inputs WHERE point = ?1)"
        " ORDER BY state, in_host OR invented, class, first_seen, id",
        "s", point);
    return read_findings(query, error);
}

bool findings_count_open(Store *store, const char *const *points, unsigned *count, GError **error)
{
    g_autoptr(Query) query =
        store_query(store,
                    "SELECT finding, i.point FROM findings f JOIN finding_inputs i"
                    " ON finding = f.id WHERE state = ? AND (i.point = f.point OR"
                    " (NOT gone AND i.excluded_by IS NULL))",
                    "n", FINDING_OPEN);
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    while (query_next(query)) {
        if (!points || g_strv_contains(points, query_text(query, 1)))
            g_hash_table_add(ids, g_strdup(query_text(query, 0)));
    }
    *count = g_hash_table_size(ids);
    return query_finish(query, error);
}

Finding *finding_load(Store *store, const char *prefix, GError **error)
{
    g_autoptr(Query) query = store_query(
        store,
        SELECT_FINDINGS "WHERE ?1 != '' AND substr(id, 1, length(?1)) = lower(?1) ORDER BY id", "s",
        prefix);
    g_autoptr(GPtrArray) found = read_findings(query, error);
    if (!found)
        return NULL;
    if (found->len == 0) {
        error_set(error, VIVO_ERROR_USAGE, "no finding \"%s\"; `vivo findings` lists them", prefix);
        return NULL;
    }
    if (found->len > 1) {
        const Finding *first = found->pdata[0], *second = found->pdata[1];
        error_set(error, VIVO_ERROR_USAGE, "\"%s\" fits %u findings (%s, %s%s); give more digits",
                  prefix, found->len, first->id, second->id, found->len > 2 ? ", ..." : "");
        return NULL;
    }
    g_autoptr(Finding) finding = g_ptr_array_steal_index(found, 0);
    return read_inputs(store, finding, error) ? g_steal_pointer(&finding) : NULL;
}

void finding_input_free(FindingInput *input)
{
    if (!input)
        return;
    g_free(input->point);
    g_free(input->fuzz);
    g_strfreev(input->require);
    g_strfreev(input->parameters);
    g_free(input->sanitizers);
    g_free(input->call);
    g_free(input->host);
    g_free(input->host_stack);
    g_bytes_unref(input->host_values);
    g_bytes_unref(input->values);
    report_free(input->report);
    g_free(input->excluded_by);
    g_free(input);
}

void finding_free(Finding *finding)
{
    if (!finding)
        return;
    g_free(finding->id);
    g_free(finding->note);
    g_free(finding->point);
    g_free(finding->kind);
    g_free(finding->function);
    g_free(finding->file);
    g_free(finding->excluded_by);
    g_clear_pointer(&finding->inputs, g_ptr_array_unref);
    g_free(finding);
}

const FindingInput *finding_best_input(const Finding *finding)
{
    return finding->inputs->pdata[0];
}

const char *finding_input_function(const FindingInput *input)
{
    const char *colon = strrchr(input->point, ':');
    return colon ? colon + 1 : input->point;
}

const ArgValues *finding_input_values(const FindingInput *input)
{
    return g_bytes_get_data(input->values, NULL);
}

const ArgValues *finding_input_host_values(const FindingInput *input)
{
    return g_bytes_get_data(input->host_values, NULL);
}

/* `state` gets -1 for "auto". */
static bool parse_verdict(const char *verdict, int *state, GError **error)
{
    *state = -1;
    for (size_t i = 0; i < G_N_ELEMENTS(state_names); i++) {
        if (g_str_equal(verdict, state_names[i]))
            *state = (int)i;
    }
    if (*state == FINDING_EXCLUDED)
        return error_set(error, VIVO_ERROR_USAGE,
                         "only a constraint excludes a finding; add one with `vivo tag FUNC "
                         "--require EXPR`, or mark the finding false-positive");
    if (*state < 0 && !g_str_equal(verdict, "auto"))
        return error_set(error, VIVO_ERROR_USAGE,
                         "no state \"%s\"; use open, false-positive, flaky, fixed or auto",
                         verdict);
    return true;
}

bool finding_mark(Store *store, const char *id, const char *verdict, const char *note,
                  GError **error)
{
    int state;
    if (!parse_verdict(verdict, &state, error) || !store_begin(store, error))
        return false;
    g_autoptr(Finding) finding = finding_load(store, id, error);
    bool ok = finding &&
              store_exec(store, error,
                         "UPDATE findings SET verdict = nullif(?, -1), verdict_build = build,"
                         " note = nullif(coalesce(?, note), '') WHERE id = ?",
                         "nss", state, note, finding->id) &&
              finding_update_state(store, finding->id, error);
    return store_end(store, ok, error);
}

const char *finding_state_name(FindingState state)
{
    return state_names[state];
}

char *finding_title(const Finding *finding)
{
    if (!finding->function)
        return g_strdup_printf("%s under %s",
                               finding->class == CRASH_UNKNOWN ? "unknown crash" : finding->kind,
                               finding->point);
    return g_strdup_printf("%s in %s (%s:%u)", finding->kind, finding->function, finding->file,
                           finding->line);
}

char *finding_remarks(const Finding *finding)
{
    GString *text = g_string_new(NULL);
    if (finding->excluded_by)
        g_string_append_printf(text, ", by %s", finding->excluded_by);
    if (finding->marked)
        g_string_append(text, ", marked");
    if (finding->reproduced < finding->runs)
        g_string_append_printf(text, ", %u of %u runs", finding->reproduced, finding->runs);
    if (finding->in_host)
        g_string_append(text, ", in host code");
    if (finding->after_return)
        g_string_append(text, ", after the return");
    if (finding->invented)
        g_string_append(text, ", invented state");
    return g_string_free(g_string_erase(text, 0, text->len ? 2 : 0), false);
}
