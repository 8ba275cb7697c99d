#include "core/findings/analysis/analysis.h"

#include "core/findings/analysis/analysis_state.h"
#include "core/findings/analysis/experiments.h"
#include "core/findings/analysis/judge.h"
#include "core/findings/record/category.h"
#include "core/findings/record/finding_write.h"
#include "core/findings/replay/scalar.h"
#include "core/tagging/own_points.h"

#define SECONDS 10
#define JUDGE_SECONDS 3
#define SHOWN_ELEMENTS 48

static void argument_free(AnalyzedArgument *argument)
{
    g_free(argument->path);
    g_free(argument->type);
    g_free(argument->value);
    g_free(argument->host_value);
    g_free(argument->difference);
    g_free(argument);
}

static void evidence_item_free(EvidenceItem *evidence)
{
    g_free(evidence->text);
    g_free(evidence);
}

static void suggested_constraint_free(SuggestedConstraint *suggestion)
{
    g_free(suggestion->constraint);
    g_free(suggestion->reason);
    effect_free(suggestion->effect);
    g_free(suggestion);
}

static char *describe_difference(const ArgValue *value, const ArgValue *own)
{
    if (value->kind == ARG_SCALAR || value->is_null || own->is_null || !value->width)
        return NULL;
    g_autoptr(GArray) pieces = value->size ? arg_value_piece_sizes(value) : NULL;
    if (pieces && pieces->len > 1)
        return g_strdup_printf("%u calls; the host's value is that of its first", pieces->len);
    size_t common = MIN(value->size, own->size);
    size_t first = common;
    size_t changed = 0;
    for (size_t i = common; i-- > 0;) {
        if (value->data[i] != own->data[i]) {
            first = i;
            changed++;
        }
    }
    if (value->size != own->size && !changed)
        return g_strdup_printf("%zu bytes for the host's %zu, which begin alike", value->size,
                               own->size);
    if (value->size != own->size)
        return g_strdup_printf("%zu bytes for the host's %zu, the first change at offset %zu",
                               value->size, own->size, first);
    return g_strdup_printf("%zu of %zu bytes changed, the first at offset %zu", changed, common,
                           first);
}

static void list_arguments(Analysis *analysis, const ArgValues *values, const ArgValues *host,
                           const Blame *blame)
{
    for (size_t i = 0; i < arg_values_length(values); i++) {
        ArgValue value = arg_values_at(values, i), own;
        if (!value.fuzzed)
            continue;
        bool found = arg_values_find(host, value.name, &own);
        AnalyzedArgument *argument = g_new0(AnalyzedArgument, 1);
        argument->path = g_strdup(value.name);
        argument->type = g_strdup(value.spelling);
        argument->value = arg_values_format_one(values, &value, SHOWN_ELEMENTS);
        argument->host_value = found ? arg_value_format(&own, SHOWN_ELEMENTS) : g_strdup("?");
        argument->differs = !found || !arg_value_equal(&value, &own);
        if (found && argument->differs)
            argument->difference = describe_difference(&value, &own);
        if (!argument->differs)
            argument->blame = BLAME_UNCHANGED;
        else if (blame)
            argument->blame = blame[i];
        else
            argument->blame = BLAME_UNKNOWN;
        g_ptr_array_add(analysis->arguments, argument);
    }
}

static Analysis *analysis_new_empty(void)
{
    Analysis *analysis = g_new0(Analysis, 1);
    analysis->arguments = g_ptr_array_new_with_free_func((GDestroyNotify)argument_free);
    analysis->evidence = g_ptr_array_new_with_free_func((GDestroyNotify)evidence_item_free);
    analysis->suggestions =
        g_ptr_array_new_with_free_func((GDestroyNotify)suggested_constraint_free);
    return analysis;
}

static void add_evidence(Analysis *analysis, Leaning leaning, const char *text)
{
    EvidenceItem *item = g_new0(EvidenceItem, 1);
    *item = (EvidenceItem){leaning, g_strdup(text)};
    g_ptr_array_add(analysis->evidence, item);
}

/* As in FindingInput. */
static char *write_evidence(const Analysis *analysis)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < analysis->evidence->len; i++) {
        const EvidenceItem *item = analysis->evidence->pdata[i];
        g_string_append_printf(text, "%d %s\n", item->leaning, item->text);
    }
    return g_string_free(text, false);
}

static void read_evidence(Analysis *analysis, const FindingInput *input)
{
    g_auto(GStrv) lines = g_strsplit(input->evidence, "\n", -1);
    for (char **line = lines; *line; line++) {
        int leaning = g_ascii_digit_value(**line);
        if (leaning >= 0 && leaning <= LEANING_MISUSE && (*line)[1] == ' ')
            add_evidence(analysis, leaning, *line + 2);
    }
    analysis->leaning = input->leaning;
}

static void take_proof(Analysis *analysis, const Finding *finding)
{
    if (!category_is_proven_bug(finding, analysis->leaning))
        return;
    g_ptr_array_set_size(analysis->evidence, 0);
    add_evidence(analysis, LEANING_BUG,
                 "the unchanged host, built without vivo, crashes in the same way on a file");
    analysis->leaning = LEANING_BUG;
}

/* `values` are the crashing ones, and become those that the state borrows. */
static void weigh_by_running(AnalysisState *state, ArgValues **values)
{
    g_autoptr(ArgValues) crashing = arg_values_copy(*values);
    g_autofree Blame *blame = g_new0(Blame, arg_values_length(crashing) + 1);
    /* With a flaky crash, a run that passes says nothing about the arguments. */
    if (state->input->reproduced == state->input->runs)
        crash_tester_restore(state->tester, values, blame);
    state->values = *values;
    list_arguments(state->analysis, crashing, replay_setup_host_values(state->setup), blame);
    analysis_weigh_evidence(state);
}

/* A wrong call at a point that vivo has chosen is vivo's mistake, and nothing for the user to look
 * into. A user's point stays the user's to mend. */
static bool should_dismiss(const AnalysisState *state)
{
    if (!state->analysis->is_surely_misuse)
        return false;
    const Config *config = state->setup->config;
    return state->input->dismissed ||
           own_point_is(config, config_find_point(config, state->input->point));
}

void analysis_judge(const ReplaySetup *setup, FindingInput *input)
{
    g_autoptr(Recording) recording = recording_new(setup->point, NULL, setup->task, NULL);
    if (!recording || !input->reproduced)
        return;
    ReplaySetup recorded = *setup; /* it only borrows */
    recorded.recording = recording;
    const ArgValues *crashing = finding_input_values(input);
    g_autoptr(Analysis) analysis = analysis_new_empty();
    g_autoptr(CrashTester) tester =
        crash_tester_new(&recorded, input->report, crashing, MATCH_SAME_BUG, JUDGE_SECONDS);
    AnalysisState state = {
        .input = input, .analysis = analysis, .setup = &recorded, .tester = tester};
    g_autoptr(ArgValues) values = arg_values_copy(crashing);
    weigh_by_running(&state, &values);
    if (task_cancelled(setup->task, NULL))
        return;
    input->leaning = analysis->leaning;
    input->dismissed = should_dismiss(&state);
    g_free(input->evidence);
    input->evidence = write_evidence(analysis);
}

/* So that the list agrees with what is shown. A store that cannot be written keeps the old. */
static void store_evidence(Store *store, const AnalysisState *state)
{
    g_autofree char *evidence = write_evidence(state->analysis);
    if (g_strcmp0(evidence, state->input->evidence) == 0 || !store_begin(store, NULL))
        return;
    bool ok = finding_input_set_evidence(store, state->input->row, state->analysis->leaning,
                                         evidence, should_dismiss(state), NULL) &&
              finding_update_state(store, state->finding->id, NULL);
    store_end(store, ok, NULL);
}

/* For a likely bug, any constraint would only hide it. */
static bool wants_suggestions(const AnalysisState *state)
{
    return state->analysis->leaning != LEANING_BUG && !state->input->excluded_by;
}

static bool analyse_by_running(AnalysisState *state, Store *store, const ArgValues *crashing,
                               GError **error)
{
    const ReplaySetup *setup = state->setup;
    task_report(setup->task, TASK_STEP, "analysing %s", state->finding->id);
    g_autoptr(CrashTester) tester =
        crash_tester_new(setup, setup->crash, crashing, MATCH_SAME_BUG, SECONDS);
    state->tester = tester;
    g_autoptr(ArgValues) values = arg_values_copy(crashing);
    weigh_by_running(state, &values);
    if (task_cancelled(setup->task, error))
        return false;
    store_evidence(store, state);
    take_proof(state->analysis, state->finding);
    g_autoptr(GPtrArray) guesses = NULL;
    if (wants_suggestions(state) && !analysis_suggest(state, store, &guesses, error))
        return false;
    if (task_cancelled(setup->task, error))
        return false;
    /* A store that cannot be written only makes the next time as slow. */
    g_autofree char *experiments = experiments_format(state->analysis, guesses);
    finding_input_set_experiments(store, state->input->row, experiments, NULL);
    return true;
}

/* `experiments` may be NULL. */
static Analysis *analysis_of_stored(const Finding *finding, const Experiments *experiments)
{
    const FindingInput *input = finding_best_input(finding);
    Analysis *analysis = analysis_new_empty();
    list_arguments(analysis, finding_input_values(input), finding_input_host_values(input),
                   experiments ? experiments->blame : NULL);
    if (input->evidence)
        read_evidence(analysis, input);
    else
        analysis_weigh_evidence(
            &(AnalysisState){.finding = finding, .input = input, .analysis = analysis});
    take_proof(analysis, finding);
    return analysis;
}

/* `experiments` may be NULL. */
static bool needs_no_run(const AnalysisState *state, const Experiments *experiments,
                         const Target *target)
{
    const FindingInput *input = state->input;
    if (!experiments || input->gone || input->untested ||
        input->build != workspace_stamp(target_workspace(target)))
        return false;
    return experiments->guesses || !wants_suggestions(state);
}

/* What a constraint would exclude changes as a campaign goes on, so that is worked out anew. */
static bool suggest_from_stored(AnalysisState *state, Experiments *experiments, Store *store,
                                Target *target, const Config *config, Task *task, GError **error)
{
    if (!wants_suggestions(state) || experiments->guesses->len == 0)
        return true;
    g_autoptr(ReplaySetup) setup =
        replay_setup_new(state->input, NULL, target, config, NULL, task, NULL);
    if (!setup)
        return !task_cancelled(task, error);
    state->setup = setup;
    bool ok = analysis_suggest(state, store, &experiments->guesses, error);
    state->setup = NULL;
    return ok;
}

Analysis *analysis_new(Store *store, const Finding *finding, Target *target, const Config *config,
                       Task *task, GError **error)
{
    const FindingInput *input = finding_best_input(finding);
    g_autoptr(Experiments) experiments = experiments_read(input);
    g_autoptr(Analysis) stored = analysis_of_stored(finding, experiments);
    if (!target || !input->reproduced)
        return g_steal_pointer(&stored);
    AnalysisState state = {.finding = finding, .input = input, .analysis = stored};
    if (needs_no_run(&state, experiments, target)) {
        if (!suggest_from_stored(&state, experiments, store, target, config, task, error))
            return NULL;
        return g_steal_pointer(&stored);
    }

    g_autoptr(GError) obstacle = NULL;
    g_autoptr(ArgValues) crashing = NULL;
    g_autoptr(ReplaySetup) setup =
        replay_setup_of_crash(input, NULL, target, config, &crashing, task, &obstacle);
    if (task_cancelled(task, error))
        return NULL;
    if (!setup) {
        stored->limitation = g_strdup(obstacle->message);
        return g_steal_pointer(&stored);
    }
    g_autoptr(Analysis) analysis = analysis_new_empty();
    state.analysis = analysis;
    state.setup = setup;
    return analyse_by_running(&state, store, crashing, error) ? g_steal_pointer(&analysis) : NULL;
}

void analysis_prepare(Store *store, const Finding *finding, Target *target, const Config *config,
                      Task *task)
{
    if (!finding_best_input(finding)->experiments)
        analysis_free(analysis_new(store, finding, target, config, task, NULL));
}

void analysis_free(Analysis *analysis)
{
    if (!analysis)
        return;
    g_ptr_array_unref(analysis->arguments);
    g_ptr_array_unref(analysis->evidence);
    g_ptr_array_unref(analysis->suggestions);
    g_free(analysis->limitation);
    g_free(analysis);
}

const char *leaning_name(Leaning leaning)
{
    if (leaning == LEANING_UNCLEAR)
        return "unclear";
    return leaning == LEANING_BUG ? "likely a bug" : "likely misuse";
}

const char *blame_name(Blame blame)
{
    static const char *const names[] = {
        [BLAME_UNKNOWN] = "unknown",       [BLAME_UNCHANGED] = "unchanged",
        [BLAME_INCIDENTAL] = "incidental", [BLAME_NEEDED] = "needed",
        [BLAME_DERIVED] = "derived",
    };
    return names[blame];
}
