/* The table `finding_inputs`. */
#include "core/store/finding_rows.h"

#include <string.h>

#include "core/store/query.h"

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
    g_free(input->input_path);
    g_free(input->proof.text);
    g_bytes_unref(input->host_values);
    g_bytes_unref(input->values);
    report_free(input->report);
    g_free(input->inexact_call);
    g_free(input->untested);
    g_free(input->needs_bypass);
    g_bytes_unref(input->bypasses);
    g_free(input->evidence);
    g_free(input->experiments);
    g_free(input->excluded_by);
    g_free(input);
}

static FindingInput *read_input(const Query *query)
{
    FindingInput *input = g_new0(FindingInput, 1);
    input->row = query_int(query, "id");
    input->require = g_strsplit(query_text(query, "require"), "\n", -1);
    input->parameters = g_strsplit(query_text(query, "parameters"), "\n", -1);
    input->point = g_strdup(query_text(query, "point"));
    input->function = (uint64_t)query_int(query, "function");
    input->fuzz = g_strdup(query_text(query, "fuzz"));
    input->until.kind = (ConfigUntilKind)query_int(query, "until");
    input->until.time_us = query_int(query, "until_us");
    input->timeout_us = (uint64_t)query_int(query, "timeout_us");
    input->sanitizers = g_strdup(query_text(query, "sanitizers"));
    input->invented = query_int(query, "invented");
    input->call = g_strdup(query_text(query, "call"));
    input->host = g_strdup(query_text(query, "host"));
    input->host_stack = g_strdup(query_text(query, "host_stack"));
    input->host_values = query_bytes(query, "host_arguments");
    input->values = query_bytes(query, "arguments");
    input->in_host = query_int(query, "in_host");
    input->after_return = query_int(query, "after_return");
    input->reproduced = (unsigned)query_int(query, "reproduced");
    input->runs = (unsigned)query_int(query, "runs");
    input->inexact_call = g_strdup(query_text(query, "inexact_call"));
    input->build = (uint64_t)query_int(query, "build");
    input->fingerprint.command = (uint64_t)query_int(query, "command_hash");
    input->fingerprint.host = (uint64_t)query_int(query, "host_hash");
    input->fingerprint.library = (uint64_t)query_int(query, "library_hash");
    input->fingerprint.crash = (uint64_t)query_int(query, "crash_hash");
    input->last_command = (uint64_t)query_int(query, "last_command_hash");
    input->needs_bypass = g_strdup(query_text(query, "needs_bypass"));
    input->bypasses = query_bytes(query, "bypasses");
    input->untested = g_strdup(query_text(query, "untested"));
    input->gone = query_int(query, "gone");
    input->excluded_by = g_strdup(query_text(query, "excluded_by"));
    input->rules = (uint64_t)query_int(query, "rules");
    input->minimized = query_int(query, "minimized");
    input->input_path = g_strdup(query_text(query, "input_path"));
    input->proof.state = (ProofState)query_int(query, "proof");
    input->proof.target = (uint64_t)query_int(query, "proof_target");
    input->proof.text = g_strdup(query_text(query, "proof_text"));
    input->leaning = MIN((uint64_t)query_int(query, "leaning"), LEANING_MISUSE);
    input->evidence = g_strdup(query_text(query, "evidence"));
    input->dismissed = query_int(query, "dismissed");
    input->experiments = g_strdup(query_text(query, "experiments"));
    const char *report = query_text(query, "report");
    input->report = report_parse(report, strlen(report));
    return input;
}

static Query *query_inputs(Store *store, const char *id)
{
    Query *query = query_new(store, "SELECT * FROM finding_inputs WHERE finding = :finding"
                                    " ORDER BY gone, needs_bypass IS NOT NULL,"
                                    " excluded_by IS NOT NULL, dismissed, untested IS NOT NULL,"
                                    " inexact_call IS NOT NULL,"
                                    " 1.0 * reproduced / max(runs, 1) DESC, invented,"
                                    " leaning = :misuse, leaning != :bug, after_return,"
                                    " minimized DESC, id");
    query_bind(query, ":finding", id);
    query_bind(query, ":misuse", LEANING_MISUSE);
    query_bind(query, ":bug", LEANING_BUG);
    return query;
}

Report *finding_best_report(Store *store, const char *id, GError **error)
{
    g_autoptr(Query) query = query_inputs(store, id);
    const char *text = query_next(query) ? query_text(query, "report") : "";
    g_autoptr(Report) report = report_parse(text, strlen(text));
    return query_finish(query, error) ? g_steal_pointer(&report) : NULL;
}

GPtrArray *finding_inputs_read(Store *store, const char *id, GError **error)
{
    g_autoptr(Query) query = query_inputs(store, id);
    g_autoptr(GPtrArray) inputs =
        g_ptr_array_new_with_free_func((GDestroyNotify)finding_input_free);
    while (query_next(query))
        g_ptr_array_add(inputs, read_input(query));
    return query_finish(query, error) ? g_steal_pointer(&inputs) : NULL;
}

static void bind_proof(Query *query, const Proof *proof)
{
    query_bind(query, ":proof", proof->state);
    query_bind(query, ":proof_target", proof->target);
    query_bind(query, ":proof_text", proof->text);
}

bool finding_input_write(Store *store, const char *id, int64_t row, const FindingInput *input,
                         GError **error)
{
    g_autofree char *require = g_strjoinv("\n", input->require);
    g_autofree char *parameters = g_strjoinv("\n", input->parameters);
    g_autoptr(Query) query = query_new(
        store,
        "INSERT OR REPLACE INTO finding_inputs (id, finding, require, parameters, report,"
        " needs_bypass, bypasses, inexact_call, leaning, evidence, dismissed,"
        " point, function, fuzz, until, until_us, timeout_us, sanitizers, invented, call,"
        " host, host_stack, host_arguments, arguments, in_host, after_return, reproduced,"
        " runs, build, gone, excluded_by, rules, minimized, command_hash, host_hash, library_hash,"
        " crash_hash, last_command_hash, untested, input_path, proof, proof_target, proof_text)"
        " VALUES (nullif(:row, 0), :finding,"
        " :require, :parameters, :report, :needs_bypass, :bypasses,"
        " :inexact_call, :leaning, :evidence, :dismissed,"
        " :point, :function, :fuzz, :until, :until_us,"
        " :timeout_us, :sanitizers, :invented, :call, :host, :host_stack, :host_arguments,"
        " :arguments, :in_host, :after_return, :reproduced, :runs, :build, :gone,"
        " :excluded_by, :rules, :minimized, :command_hash, :host_hash, :library_hash,"
        " :crash_hash, :last_command_hash, :untested, :input_path, :proof, :proof_target,"
        " :proof_text)");
    query_bind(query, ":row", row);
    query_bind(query, ":finding", id);
    query_bind(query, ":require", require);
    query_bind(query, ":parameters", parameters);
    query_bind(query, ":report", input->report->text);
    query_bind(query, ":needs_bypass", input->needs_bypass);
    query_bind(query, ":bypasses", input->bypasses);
    query_bind(query, ":inexact_call", input->inexact_call);
    query_bind(query, ":leaning", input->leaning);
    query_bind(query, ":evidence", input->evidence);
    query_bind(query, ":dismissed", input->dismissed);
    query_bind(query, ":point", input->point);
    query_bind(query, ":function", input->function);
    query_bind(query, ":fuzz", input->fuzz);
    query_bind(query, ":until", input->until.kind);
    query_bind(query, ":until_us", input->until.time_us);
    query_bind(query, ":timeout_us", input->timeout_us);
    query_bind(query, ":sanitizers", input->sanitizers);
    query_bind(query, ":invented", input->invented);
    query_bind(query, ":call", input->call);
    query_bind(query, ":host", input->host);
    query_bind(query, ":host_stack", input->host_stack);
    query_bind(query, ":host_arguments", input->host_values);
    query_bind(query, ":arguments", input->values);
    query_bind(query, ":in_host", input->in_host);
    query_bind(query, ":after_return", input->after_return);
    query_bind(query, ":reproduced", input->reproduced);
    query_bind(query, ":runs", input->runs);
    query_bind(query, ":build", input->build);
    query_bind(query, ":gone", input->gone);
    query_bind(query, ":excluded_by", input->excluded_by);
    query_bind(query, ":rules", input->rules);
    query_bind(query, ":minimized", input->minimized);
    query_bind(query, ":command_hash", input->fingerprint.command);
    query_bind(query, ":host_hash", input->fingerprint.host);
    query_bind(query, ":library_hash", input->fingerprint.library);
    query_bind(query, ":crash_hash", input->fingerprint.crash);
    query_bind(query, ":last_command_hash", input->last_command);
    query_bind(query, ":untested", input->untested);
    query_bind(query, ":input_path", input->input_path);
    bind_proof(query, &input->proof);
    return query_run(query, error);
}

bool finding_input_delete(Store *store, int64_t row, GError **error)
{
    g_autoptr(Query) query = query_new(store, "DELETE FROM finding_inputs WHERE id = :row");
    query_bind(query, ":row", row);
    return query_run(query, error);
}

bool finding_input_move(Store *store, int64_t row, const char *finding, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "UPDATE finding_inputs SET finding = :finding WHERE id = :row");
    query_bind(query, ":finding", finding);
    query_bind(query, ":row", row);
    return query_run(query, error);
}

bool finding_inputs_delete_equal(Store *store, const char *id, const FindingInput *input,
                                 GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "DELETE FROM finding_inputs WHERE finding = :finding AND point = :point"
                         " AND call = :call AND arguments = :arguments");
    query_bind(query, ":finding", id);
    query_bind(query, ":point", input->point);
    query_bind(query, ":call", input->call);
    query_bind(query, ":arguments", input->values);
    return query_run(query, error);
}

bool finding_inputs_clear_minimized(Store *store, const char *id, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "UPDATE finding_inputs SET minimized = 0 WHERE finding = :finding");
    query_bind(query, ":finding", id);
    return query_run(query, error);
}

bool finding_input_write_replay(Store *store, const FindingInput *input, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "UPDATE finding_inputs SET build = :build, last_command_hash = :command,"
                         " gone = :gone, untested = :untested,"
                         " experiments = iif(build = :build, experiments, NULL) WHERE id = :row");
    query_bind(query, ":build", input->build);
    query_bind(query, ":command", input->last_command);
    query_bind(query, ":gone", input->gone);
    query_bind(query, ":untested", input->untested);
    query_bind(query, ":row", input->row);
    return query_run(query, error);
}

bool finding_input_set_evidence(Store *store, int64_t row, Leaning leaning, const char *evidence,
                                bool dismissed, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "UPDATE finding_inputs SET leaning = :leaning, evidence = :evidence,"
                         " dismissed = :dismissed WHERE id = :row");
    query_bind(query, ":dismissed", dismissed);
    query_bind(query, ":leaning", leaning);
    query_bind(query, ":evidence", evidence);
    query_bind(query, ":row", row);
    return query_run(query, error);
}

bool finding_input_set_experiments(Store *store, int64_t row, const char *text, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "UPDATE finding_inputs SET experiments = :text WHERE id = :row");
    query_bind(query, ":text", text);
    query_bind(query, ":row", row);
    return query_run(query, error);
}

bool finding_input_set_proof(Store *store, int64_t row, const Proof *proof, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "UPDATE finding_inputs SET proof = :proof, proof_target = :proof_target,"
                         " proof_text = :proof_text WHERE id = :row");
    bind_proof(query, proof);
    query_bind(query, ":row", row);
    return query_run(query, error);
}

bool finding_input_set_excluded(Store *store, int64_t row, const char *excluded_by, uint64_t rules,
                                GError **error)
{
    g_autoptr(Query) query = query_new(
        store,
        "UPDATE finding_inputs SET excluded_by = :excluded_by, rules = :rules WHERE id = :row");
    query_bind(query, ":excluded_by", excluded_by);
    query_bind(query, ":rules", rules);
    query_bind(query, ":row", row);
    return query_run(query, error);
}
