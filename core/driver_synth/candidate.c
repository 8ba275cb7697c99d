#include "core/driver_synth/candidate.h"

#include <string.h>

#include "core/args/lang/spec.h"
#include "core/base/error.h"
#include "core/base/strings.h"

#define SECTION "point"

DriverCandidate *candidate_new(char *name, GPtrArray *entries, bool is_group)
{
    DriverCandidate *candidate = g_new(DriverCandidate, 1);
    *candidate = (DriverCandidate){.name = name,
                                   .entries = entries,
                                   .is_group = is_group,
                                   .replan_hints.avoided = g_ptr_array_new(),
                                   .require = g_ptr_array_new_with_free_func(g_free)};
    return candidate;
}

static void forget_attempt(DriverCandidate *candidate)
{
    g_clear_pointer(&candidate->plan, g_strfreev);
    g_clear_pointer(&candidate->code, driver_code_free);
    g_clear_pointer(&candidate->trial, driver_trial_free);
}

void candidate_free(DriverCandidate *candidate)
{
    forget_attempt(candidate);
    g_free(candidate->name);
    g_ptr_array_unref(candidate->entries);
    g_ptr_array_unref(candidate->replan_hints.avoided);
    g_ptr_array_unref(candidate->require);
    g_free(candidate->failure);
    g_free(candidate);
}

const Function *candidate_entry(const DriverCandidate *candidate)
{
    return candidate->entries->pdata[0];
}

bool candidate_is_alive(const DriverCandidate *candidate)
{
    return candidate->trial && !candidate->failure;
}

/* Takes `reason`. */
static void drop(DriverCandidate *candidate, char *reason)
{
    candidate->is_settled = true;
    candidate->failure = reason;
}

/* A message about a plan that is not in the file yet has no line to name. */
static char *without_place(const GError *problem)
{
    const char *message = problem->message;
    const char *rest = NULL;
    if (g_str_has_prefix(message, CONFIG_FILE_NAME ":"))
        rest = strstr(message, ": ");
    if (rest)
        message = rest + 2;
    const char *remedy = g_strrstr(message, "; mend ");
    if (remedy)
        return g_strndup(message, remedy - message);
    return g_strndup(message, strcspn(message, "\n"));
}

bool candidate_has_term(const DriverCandidate *candidate, const char *names)
{
    g_autofree char *pattern = g_strdup_printf("\\b(%s)\\(", names);
    for (char **line = candidate->plan; *line; line++) {
        if (g_regex_match_simple(pattern, *line, G_REGEX_RAW, 0))
            return true;
    }
    return false;
}

void candidate_plan(DriverCandidate *candidate, const Catalog *catalog,
                    const HostCallPatterns *patterns)
{
    forget_attempt(candidate);
    candidate->plan =
        planner_write(catalog, patterns, candidate->entries, &candidate->replan_hints);
    if (candidate->is_group && candidate->entries->len < 2) {
        drop(candidate, g_strdup("fewer than two of its functions can be called in turn"));
        return;
    }
    guint count = g_strv_length(candidate->plan);
    g_autofree ConfigValue *lines = g_new(ConfigValue, count);
    for (guint i = 0; i < count; i++)
        lines[i] = (ConfigValue){candidate->plan[i], i + 1};
    g_autoptr(GError) problem = NULL;
    candidate->code =
        driver_code_new(catalog->program, candidate->name, &(ConfigList){lines, count}, &problem);
    g_autofree char *fuzz = NULL;
    if (candidate->code)
        fuzz = driver_code_fuzz(candidate->code);
    if (!fuzz)
        drop(candidate, without_place(problem));
    else if (!*fuzz)
        drop(candidate, g_strdup("it gains nothing: it takes no input"));
    else if (catalog->is_cautious && driver_code_is_lazy(candidate->code))
        drop(candidate, g_strdup("it needs invented state"));
    else if (catalog->is_cautious && !candidate_has_term(candidate, "bytes|text|file|frame"))
        drop(candidate, g_strdup("it takes only numbers"));
}

bool candidate_require(DriverCandidate *candidate, const Target *target, const char *constraint)
{
    const Function *entry = program_find(target_program(target), candidate->name, NULL);
    const Signature *signature = NULL;
    if (entry)
        signature = program_signature(target_program(target), entry);
    g_autofree char *fuzz = driver_code_fuzz(candidate->code);
    g_auto(GStrv) lines = driver_code_require(candidate->code);
    for (guint i = 0; i < candidate->require->len; i++)
        strings_append(&lines, candidate->require->pdata[i]);
    strings_append(&lines, constraint);
    if (!signature)
        return false;
    g_autoptr(ArgSpec) spec =
        arg_spec_compile_text(signature, fuzz, (const char *const *)lines, NULL);
    if (!spec || strings_contain(candidate->require, constraint))
        return false;
    g_ptr_array_add(candidate->require, g_strdup(constraint));
    return true;
}

void candidate_write(const DriverCandidate *candidate, ConfigEdit *edit)
{
    const char *name = candidate->name;
    g_autofree char *fuzz = driver_code_fuzz(candidate->code);
    g_auto(GStrv) require = driver_code_require(candidate->code);
    config_edit_remove_section(edit, SECTION, name);
    for (char **line = candidate->plan; *line; line++)
        config_edit_push(edit, SECTION, name, "driver", *line);
    config_edit_set(edit, SECTION, name, "fuzz", fuzz);
    for (char **line = require; *line; line++)
        config_edit_append(edit, SECTION, name, "require", *line);
    for (guint i = 0; i < candidate->require->len; i++)
        config_edit_append(edit, SECTION, name, "require", candidate->require->pdata[i]);
}

/* The function that the driver had called, in the catalog's program; NULL if it was in none. */
static const Function *find_crashing_call(const DriverCandidate *candidate, const Report *crash)
{
    const GPtrArray *calls = driver_code_calls(candidate->code);
    for (guint i = crash->stack->len; i-- > 0;) {
        const Frame *frame = crash->stack->pdata[i];
        for (guint j = 0; frame->owner == FRAME_LIBRARY && j < calls->len; j++) {
            if (g_strcmp0(frame->function, ((const Function *)calls->pdata[j])->name) == 0)
                return calls->pdata[j];
        }
    }
    return NULL;
}

static bool avoid(DriverCandidate *candidate, const Function *function)
{
    if (!function || (!candidate->is_group && function == candidate_entry(candidate)) ||
        g_ptr_array_find(candidate->replan_hints.avoided, function, NULL))
        return false;
    g_ptr_array_add(candidate->replan_hints.avoided, (void *)function);
    return true;
}

/* Returns whether it was not set before. */
static bool set_hint(bool *hint)
{
    bool is_new = !*hint;
    *hint = true;
    return is_new;
}

static bool is_own_crash(const Report *crash)
{
    const Frame *place = report_place(crash);
    return place && place->owner == FRAME_HOST;
}

static bool asserts_at(const Program *program, const Function *function, uint32_t line)
{
    for (uint32_t i = 0; i < function->n_blocks; i++) {
        const Block *block = program_block(program, function->first_block + i);
        for (uint32_t j = 0; j < block->n_calls; j++) {
            if (block->calls[j].line == line && block->calls[j].name &&
                g_str_has_prefix(block->calls[j].name, "__assert"))
                return true;
        }
    }
    return false;
}

/* What a function asserts before it decides anything is a precondition, and its caller's to keep.
 * A later assertion may be a bug. */
static bool breaks_precondition(const DriverCandidate *candidate, const Program *program,
                                const Report *crash)
{
    const Function *culprit = find_crashing_call(candidate, crash);
    const Frame *place = report_place(crash);
    if (crash->class != CRASH_ASSERTION || !crash->detail || !culprit ||
        g_strcmp0(place->function, culprit->name) != 0)
        return false;
    for (uint32_t i = 0; i < culprit->n_blocks; i++) {
        const Block *block = program_block(program, culprit->first_block + i);
        if (block->end == BLOCK_BRANCHES && block->end_line < place->line &&
            !asserts_at(program, culprit, block->end_line))
            return false;
    }
    return true;
}

static bool learn_from_crashes(DriverCandidate *candidate, const TrialRound *round)
{
    const DriverTrial *trial = candidate->trial;
    bool learnt = false;
    for (guint i = 0; i < trial->crashes->len; i++) {
        const Report *crash = trial->crashes->pdata[i];
        if (breaks_precondition(candidate, round->catalog->program, crash))
            learnt |= candidate_require(candidate, round->target, crash->detail) ||
                      avoid(candidate, find_crashing_call(candidate, crash));
        else if (is_own_crash(crash))
            learnt |= avoid(candidate, find_crashing_call(candidate, crash));
    }
    if (learnt)
        return true;
    const Report *first = trial->crashes->pdata[0];
    if (trial->entered && !is_own_crash(first))
        return false;
    return avoid(candidate, find_crashing_call(candidate, first)) ||
           set_hint(&candidate->replan_hints.is_plain);
}

/* It never came to its entry function: a test may be the wrong way round, or another maker easier
 * to satisfy. A parser is left to the campaign, which has the time to find its format. */
static bool learn_from_missed_entry(DriverCandidate *candidate, const Catalog *catalog)
{
    const GPtrArray *calls = driver_code_calls(candidate->code);
    for (guint i = 0;
         i < calls->len && !g_ptr_array_find(candidate->entries, calls->pdata[i], NULL); i++) {
        const Function *function = calls->pdata[i];
        if (candidate->trial->paths < 3 && catalog_success(catalog, function, false) &&
            !ranking_of(catalog->ranking, function->index)->is_parser)
            return set_hint(&candidate->replan_hints.inverts_success);
    }
    return false;
}

/* No input has made a difference, so the function may have returned on seeing a NULL. */
static bool learn_from_early_return(DriverCandidate *candidate)
{
    bool passes_null = false;
    for (char **line = candidate->plan; *line; line++)
        passes_null |= strstr(*line, "NULL") != NULL;
    return passes_null && candidate->trial->paths < 3 &&
           catalog_parses(candidate_entry(candidate)) &&
           set_hint(&candidate->replan_hints.refuses_null);
}

/* A library that has not been started refuses every input, or crashes on it. */
static bool learn_from_no_progress(DriverCandidate *candidate, const Catalog *catalog)
{
    const DriverTrial *trial = candidate->trial;
    return (trial->paths < 3 || trial->clean == 0) &&
           catalog_library_initialiser(catalog, candidate_entry(candidate)) &&
           set_hint(&candidate->replan_hints.starts_library);
}

static bool learn_from_trial(DriverCandidate *candidate, const TrialRound *round)
{
    if (learn_from_no_progress(candidate, round->catalog))
        return true;
    if (candidate->trial->crashes->len)
        return learn_from_crashes(candidate, round);
    if (!candidate->trial->entered)
        return learn_from_missed_entry(candidate, round->catalog);
    return round->catalog->is_cautious && learn_from_early_return(candidate);
}

/* NULL if it is kept. A real bug lets some inputs pass, however soon it shows. */
static char *find_drop_reason(const DriverCandidate *candidate, const Program *program)
{
    const DriverTrial *trial = candidate->trial;
    for (guint i = 0; i < trial->crashes->len; i++) {
        const Report *crash = trial->crashes->pdata[i];
        if (is_own_crash(crash) && (i == 0 || !trial->entered))
            return driver_trial_describe("it crashes in its own code", crash);
        if (breaks_precondition(candidate, program, crash))
            return g_strdup_printf("it breaks a precondition of %s: %s",
                                   report_place(crash)->function, crash->detail);
    }
    if (trial->entered || trial->clean == trial->runs)
        return NULL;
    if (!trial->crashes->len) {
        if (trial->clean)
            return NULL;
        return g_strdup("it hangs at once");
    }
    return driver_trial_describe("it crashes at once", trial->crashes->pdata[0]);
}

bool candidate_try(DriverCandidate *candidate, const TrialRound *round, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(Point) point = point_new(round->target, round->config, candidate->name, &problem);
    candidate->trial = NULL;
    if (point)
        candidate->trial = driver_trial_run(point, candidate->entries, round->seeds, round->samples,
                                            round->task, &problem);
    const DriverTrial *trial = candidate->trial;
    if (task_cancelled(round->task, error))
        return false;
    if (!trial) {
        if (round->is_last || point || !set_hint(&candidate->replan_hints.use_lazy_store))
            drop(candidate, without_place(problem));
        return true;
    }
    candidate->is_settled = round->is_last || !learn_from_trial(candidate, round);
    if (candidate->is_settled)
        candidate->failure = find_drop_reason(candidate, round->catalog->program);
    return true;
}
