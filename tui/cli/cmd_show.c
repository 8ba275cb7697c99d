#include "core/actions/findings.h"
#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/findings/export/finding_text.h"
#include "tui/cli/cli.h"
#include "tui/cli/finding_json.h"
#include "tui/cli/output.h"

static gboolean quick, waits;

static const GOptionEntry options[] = {
    {"quick", 0, 0, G_OPTION_ARG_NONE, &quick, "show only what is stored, without suggestions",
     NULL},
    {"wait", 0, 0, G_OPTION_ARG_NONE, &waits,
     "build what has changed, and test the arguments however long that takes", NULL},
    {0},
};

static json_t *arguments_json(const Analysis *analysis)
{
    json_t *list = json_array();
    for (guint i = 0; i < analysis->arguments->len; i++) {
        const AnalyzedArgument *argument = analysis->arguments->pdata[i];
        json_array_append_new(
            list, json_pack("{s:o, s:o, s:b, s:s}", "name", output_json_text(argument->path),
                            "type", output_json_text(argument->type), "differs", argument->differs,
                            "blame", blame_name(argument->blame)));
    }
    return list;
}

static json_t *evidence_json(const Analysis *analysis)
{
    json_t *list = json_array();
    for (guint i = 0; i < analysis->evidence->len; i++) {
        const EvidenceItem *evidence = analysis->evidence->pdata[i];
        json_array_append_new(list,
                              json_pack("{s:s, s:o}", "leaning", leaning_name(evidence->leaning),
                                        "text", output_json_text(evidence->text)));
    }
    return list;
}

static json_t *effect_json(const SuggestedConstraint *suggestion)
{
    const ConstraintEffect *effect = suggestion->effect;
    json_t *excludes = json_array();
    for (guint i = 0; i < effect->excluded->len; i++)
        json_array_append_new(excludes, output_json_text(effect->excluded->pdata[i]));
    return json_pack("{s:o, s:o, s:o, s:i, s:i}", "constraint",
                     output_json_text(suggestion->constraint), "reason",
                     output_json_text(suggestion->reason), "excludes", excludes, "seeds_changed",
                     (int)effect->seeds_changed, "seeds", (int)effect->seeds);
}

static void print_json(const Finding *finding, const Analysis *analysis)
{
    const FindingInput *input = finding_best_input(finding);
    json_t *suggestions = json_array(), *effects = json_array();
    for (guint i = 0; i < analysis->suggestions->len; i++) {
        const SuggestedConstraint *suggestion = analysis->suggestions->pdata[i];
        json_array_append_new(suggestions, output_json_text(suggestion->constraint));
        json_array_append_new(effects, effect_json(suggestion));
    }
    json_t *json = finding_to_json(finding);
    json_object_set_new(json, "frames", frames_to_json(input->report->stack));
    json_object_set_new(json, "allocated", frames_to_json(input->report->allocated));
    json_object_set_new(json, "freed", frames_to_json(input->report->freed));
    json_object_set_new(json, "report", output_json_text(input->report->text));
    json_object_set_new(json, "host", output_json_text(input->host));
    json_object_set_new(json, "host_stack", output_json_text(input->host_stack));
    json_object_set_new(json, "host_args", arg_values_to_json(finding_input_host_values(input)));
    json_object_set_new(json, "arguments", arguments_json(analysis));
    json_object_set_new(json, "leaning", json_string(leaning_name(analysis->leaning)));
    json_object_set_new(json, "evidence", evidence_json(analysis));
    json_object_set_new(json, "limitation", output_json_text(analysis->limitation));
    json_object_set_new(json, "suggestions", suggestions);
    json_object_set_new(json, "effects", effects);
    json_object_set_new(json, "inputs", json_integer(finding->inputs->len));
    output_json(json);
}

static void print_text(const Explanation *explanation)
{
    g_autofree char *title = finding_title(explanation->finding);
    output_line("%s  %s", explanation->finding->id, title);
    for (guint i = 0; i < explanation->sections->len; i++) {
        const Section *section = explanation->sections->pdata[i];
        if (section->kind != SECTION_SUMMARY)
            output_line("\n%s", section->title);
        for (guint j = 0; j < section->lines->len; j++)
            output_line("  %s", ((const SectionLine *)section->lines->pdata[j])->text);
    }
}

static ExplainExtent chosen_extent(void)
{
    if (quick)
        return EXPLAIN_STORED;
    return waits ? EXPLAIN_ALL : EXPLAIN_AT_ONCE;
}

static bool run_show(Invocation *call, GError **error)
{
    if (quick && waits)
        return error_set(error, VIVO_ERROR_USAGE, "give either --quick or --wait");
    g_autoptr(ActionContext) context = action_context_open(call->project, call->task, error);
    if (!context)
        return false;
    g_autoptr(Explanation) explanation =
        action_explain(context, call->argv[0], chosen_extent(), error);
    if (!explanation)
        return false;
    if (call->json)
        print_json(explanation->finding, explanation->analysis);
    else
        print_text(explanation);
    return true;
}

const Command command_show = {
    .name = "show",
    .usage = "ID [--quick | --wait]",
    .summary = "explain a finding: is it a bug, and if not, what would exclude it",
    .details =
        "ID may be any unique prefix. It answers at once, with what is known of the last build.",
    .options = options,
    .min_args = 1,
    .max_args = 1,
    .json = true,
    .run = run_show,
};
