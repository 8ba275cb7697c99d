#include "core/findings/record/finding_write.h"

#include "core/base/error.h"
#include "core/findings/record/category.h"
#include "core/findings/record/group.h"
#include "core/findings/record/paths.h"
#include "core/findings/record/verdict_match.h"
#include "core/store/finding_aliases.h"
#include "core/store/verdict_text.h"

static unsigned rate_likeness(const Report *stored, const void *report)
{
    return group_likeness(stored, report);
}

/* What the text of any report of the same bug contains. */
static const char *search_text(const Report *report)
{
    if (report->class == CRASH_HANG || report->class == CRASH_RECURSION)
        return report->kind;
    /* The crash may be anywhere, or in a helper that another host calls itself. */
    if (report->freed->len > 0 || (report->cause && report->cause != report_place(report)))
        return "";
    return report_place(report)->file;
}

static bool is_id_used(Store *store, const char *id, bool *used, GError **error)
{
    g_autoptr(GPtrArray) same = findings_with_prefix(store, id, error);
    *used = same && same->len > 0;
    return same != NULL;
}

char *finding_unused_id(Store *store, const Report *report, const char *point, GError **error)
{
    g_autofree char *id = group_id(report, point);
    g_autofree char *signature = group_signature(report, point);
    g_autoptr(GString) text = g_string_new(signature);
    bool used;
    while (is_id_used(store, id, &used, error)) {
        if (!used)
            return g_steal_pointer(&id);
        g_free(id);
        id = group_id_of_text(text->str);
        g_string_append_c(text, '\n');
    }
    return NULL;
}

char *finding_identify(Store *store, const Report *report, const char *point, bool *known,
                       GError **error)
{
    if (!report_place(report)) {
        g_autofree char *id = group_id(report, point);
        return is_id_used(store, id, known, error) ? g_steal_pointer(&id) : NULL;
    }
    char *id = NULL;
    if (!findings_search_reports(store, search_text(report), rate_likeness, report, &id, error))
        return NULL;
    *known = id != NULL;
    return id ? id : finding_unused_id(store, report, point, error);
}

static uint32_t line_of(const FindingInput *input)
{
    const Frame *place = report_place(input->report);
    return place ? place->line : 0;
}

/* It crashes every time, and not perhaps because of the sandbox. */
static bool is_steady(const FindingInput *input)
{
    return input->runs && input->reproduced == input->runs && !input->inexact_call;
}

/* Whether only `input` is known to crash still. */
static bool is_more_current(const FindingInput *input, const FindingInput *kept)
{
    if (input->gone)
        return false;
    return kept->gone || (kept->untested && !input->untested);
}

static bool adds_proof(const FindingInput *input, const FindingInput *kept)
{
    return input->proof.state == PROOF_PROVEN && kept->proof.state != PROOF_PROVEN && !input->gone;
}

/* Whether `kept` shows all that `input` does. */
static bool covers(const FindingInput *kept, const FindingInput *input)
{
    if (!g_str_equal(kept->point, input->point) || !inputs_share_path(kept, input) ||
        kept->after_return != input->after_return)
        return false;
    if ((kept->excluded_by != NULL) != (input->excluded_by != NULL))
        return false;
    if (kept->dismissed && !input->dismissed)
        return false;
    if ((is_steady(input) && !is_steady(kept)) || (kept->needs_bypass && !input->needs_bypass))
        return false;
    return !is_more_current(input, kept) && !adds_proof(input, kept);
}

bool inputs_are_equal(const FindingInput *a, const FindingInput *b)
{
    return g_str_equal(a->point, b->point) && g_str_equal(a->call, b->call) &&
           g_bytes_equal(a->values, b->values);
}

bool finding_wants_input(const Finding *finding, const FindingInput *input)
{
    const FindingInput *best = finding_best_input(finding);
    if (input->needs_bypass && !best->needs_bypass && !best->gone)
        return false;
    bool covered = false;
    for (guint i = 0; i < finding->inputs->len; i++) {
        const FindingInput *kept = finding->inputs->pdata[i];
        if (inputs_are_equal(kept, input))
            return is_more_current(input, kept) || (kept->needs_bypass && !input->needs_bypass) ||
                   (adds_proof(input, kept) && kept->proof.state == PROOF_UNTRIED);
        covered |= covers(kept, input);
    }
    return !covered || finding->inputs->len < FINDING_MAX_INPUTS;
}

/* The worst of the inputs that a better one covers, or else the worst that is neither the proof nor
 * the only one of its path; or NULL. */
static const FindingInput *most_redundant(const Finding *finding)
{
    const GPtrArray *inputs = finding->inputs;
    for (guint i = inputs->len - 1; i > 0; i--) {
        for (guint j = 0; j < i; j++) {
            if (covers(inputs->pdata[j], inputs->pdata[i]))
                return inputs->pdata[i];
        }
    }
    g_autoptr(GPtrArray) paths = finding_paths(finding);
    for (guint i = inputs->len - 1; i > 0; i--) {
        const FindingInput *input = inputs->pdata[i];
        bool keeps_path = paths->len <= FINDING_MAX_PATHS && g_ptr_array_find(paths, input, NULL);
        if (!keeps_path && input != finding_proving_input(finding))
            return input;
    }
    return NULL;
}

static bool trim_inputs(Store *store, const char *id, GError **error)
{
    g_autoptr(Finding) finding = finding_load(store, id, error);
    if (!finding)
        return false;
    if (finding->inputs->len <= FINDING_MAX_INPUTS)
        return true;
    const FindingInput *redundant = most_redundant(finding);
    return !redundant || finding_input_delete(store, redundant->row, error);
}

/* An input that was made from another, by minimising it say, is judged as that one was. */
static void inherit_evidence(FindingInput *input, const GPtrArray *kept)
{
    for (guint i = 0; i < kept->len && !input->evidence; i++) {
        const FindingInput *other = kept->pdata[i];
        if (g_str_equal(other->point, input->point)) {
            input->leaning = other->leaning;
            input->evidence = other->evidence;
            input->dismissed = other->dismissed;
        }
    }
}

static bool add_input(Store *store, const char *id, const FindingInput *input, GError **error)
{
    g_autoptr(GPtrArray) kept = finding_inputs_read(store, id, error);
    if (!kept || !finding_row_add(store, id, error) ||
        !finding_inputs_delete_equal(store, id, input, error))
        return false;
    if (input->minimized && !finding_inputs_clear_minimized(store, id, error))
        return false;
    FindingInput judged = *input; /* it only borrows its strings */
    inherit_evidence(&judged, kept);
    /* Another store may have seen this path first, and named the finding after it. */
    g_autofree char *path_id = group_id(input->report, input->point);
    return finding_input_write(store, id, 0, &judged, error) &&
           finding_alias_add(store, path_id, id, input->report, error) &&
           trim_inputs(store, id, error) && finding_update_state(store, id, error);
}

bool finding_add_input(Store *store, const char *id, const FindingInput *input, GError **error)
{
    if (!store_begin(store, error))
        return false;
    /* The finding may have been joined to another since it was identified. */
    g_autoptr(GPtrArray) same = findings_with_prefix(store, id, error);
    if (same && same->len > 0)
        id = ((const Finding *)same->pdata[0])->id;
    return store_end(store, same && add_input(store, id, input, error), error);
}

bool finding_update_input(Store *store, const char *id, const FindingInput *input, GError **error)
{
    if (!store_begin(store, error))
        return false;
    bool ok = finding_input_write(store, id, input->row, input, error) &&
              finding_update_state(store, id, error);
    return store_end(store, ok, error);
}

static FindingState state_of(const Finding *finding)
{
    const FindingInput *best = finding_best_input(finding);
    if (best->gone)
        return FINDING_FIXED;
    if (best->needs_bypass)
        return FINDING_NEEDS_BYPASS;
    if (best->excluded_by)
        return FINDING_EXCLUDED;
    if (best->dismissed && !category_is_proven_bug(finding, best->leaning))
        return FINDING_FALSE_POSITIVE;
    return is_steady(best) ? FINDING_OPEN : FINDING_FLAKY;
}

/* A verdict holds until a later build shows the opposite. */
static bool verdict_holds(const UserVerdict *verdict, const FindingInput *best)
{
    if (!verdict->given)
        return false;
    if (verdict->state == FINDING_FALSE_POSITIVE || best->build == verdict->build)
        return true;
    if (verdict->state == FINDING_FIXED)
        return best->gone || best->untested || !best->reproduced;
    return !best->gone;
}

/* vivo.verdicts comes before the store's own verdict. `row` borrows from `list`. */
static void apply_listed_verdict(Finding *row, const GPtrArray *list)
{
    const ListedVerdict *entry = verdict_list_find(list, row);
    row->listed = entry && entry->given &&
                  (entry->state == FINDING_FALSE_POSITIVE || !finding_best_input(row)->gone);
    row->listed_note = entry ? entry->note : NULL;
    if (!row->listed)
        return;
    row->marked = true;
    row->state = entry->state;
}

bool finding_save(Store *store, const Finding *finding, GError **error)
{
    g_autoptr(GBytes) verdicts = verdict_text_read(store, error);
    g_autoptr(GPtrArray) list = verdicts ? verdict_list_parse(verdicts, error) : NULL;
    if (!list)
        return false;
    const FindingInput *best = finding_best_input(finding);
    const Frame *place = report_place(best->report);
    Finding row = *finding; /* it only borrows its strings */
    row.marked = verdict_holds(&finding->verdict, best);
    row.state = row.marked ? finding->verdict.state : state_of(finding);
    apply_listed_verdict(&row, list);
    row.proven = finding_proving_input(finding) != NULL;
    /* A crash without vivo is neither chance nor the sandbox's doing, and needs no argument that
     * a real caller would not pass. */
    if (row.proven && !row.marked && (row.state == FINDING_FLAKY || row.state == FINDING_EXCLUDED))
        row.state = FINDING_OPEN;
    row.category = category_of(finding);
    row.point = best->point;
    row.kind = best->report->kind;
    row.class = best->report->class;
    row.function = place ? place->qualified_name : NULL;
    row.file = place ? place->file : NULL;
    row.line = line_of(best);
    row.excluded_by = row.state == FINDING_EXCLUDED ? best->excluded_by : NULL;
    row.needs_bypass = best->needs_bypass;
    row.untested = row.state <= FINDING_FLAKY ? best->untested : NULL;
    row.reproduced = best->reproduced;
    row.runs = best->runs;
    row.inexact_call = row.proven ? NULL : best->inexact_call;
    g_autofree char *failed_allocation = finding_input_failed_allocation(best);
    row.failed_allocation = failed_allocation;
    row.in_host = best->in_host;
    row.after_return = best->after_return;
    row.invented = best->invented;
    row.build = best->build;
    return finding_row_write(store, &row, error);
}

bool finding_update_state(Store *store, const char *id, GError **error)
{
    if (!store_begin(store, error))
        return false;
    g_autoptr(Finding) finding = finding_load(store, id, error);
    return store_end(store, finding && finding_save(store, finding, error), error);
}

static bool parse_verdict(const char *word, UserVerdict *verdict, GError **error)
{
    *verdict = (UserVerdict){0};
    if (g_str_equal(word, "auto"))
        return true;
    if (g_str_equal(word, finding_state_name(FINDING_EXCLUDED)))
        return error_set(error, VIVO_ERROR_USAGE,
                         "only a constraint excludes a finding; add one with `vivo tag FUNC "
                         "--require EXPR`, or mark the finding false-positive");
    for (FindingState state = FINDING_OPEN; state <= FINDING_FIXED; state++) {
        if (g_str_equal(word, finding_state_name(state))) {
            *verdict = (UserVerdict){.given = true, .state = state};
            return true;
        }
    }
    return error_set(error, VIVO_ERROR_USAGE,
                     "no state \"%s\"; use open, false-positive, flaky, fixed or auto", word);
}

bool finding_mark(Store *store, const char *id, const char *verdict, const char *note,
                  GError **error)
{
    UserVerdict parsed;
    if (!parse_verdict(verdict, &parsed, error) || !store_begin(store, error))
        return false;
    g_autoptr(Finding) finding = finding_load(store, id, error);
    if (!finding)
        return store_end(store, false, error);
    finding->verdict = parsed;
    finding->verdict.build = finding->build;
    if (note) {
        g_free(finding->note);
        finding->note = *note ? g_strdup(note) : NULL;
    }
    return store_end(store, finding_save(store, finding, error), error);
}
