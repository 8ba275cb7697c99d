#include "core/actions/context.h"
#include "tui/cli/cli.h"
#include "tui/cli/output.h"

static void print_summary(const Invocation *call, const Target *target)
{
    const Program *program = target_program(target);
    const Survey *survey = target_survey(target);
    int reached = 0;
    for (uint32_t i = 0; i < program_n_functions(program); i++)
        reached += survey_calls(survey, i) > 0;
    if (!call->json) {
        uint32_t hosts = survey_host_count(survey);
        output_line("%u functions in %u blocks; %u %s %d of them", program_n_functions(program),
                    program_n_blocks(program), hosts, hosts == 1 ? "host calls" : "hosts call",
                    reached);
        return;
    }
    json_t *hosts = json_array();
    for (uint32_t i = 0; i < survey_host_count(survey); i++)
        json_array_append_new(hosts, output_json_text(survey_host(survey, i)->name));
    output_json(json_pack("{si si si so so}", "functions", (int)program_n_functions(program),
                          "blocks", (int)program_n_blocks(program), "reached", reached, "hosts",
                          hosts, "tree", output_json_text(target_tree(target))));
}

static bool run_build(Invocation *call, GError **error)
{
    g_autoptr(ActionContext) context = action_context_open(call->project, call->task, error);
    if (!context)
        return false;
    g_autoptr(Target) target = action_build_to_extent(context, SUITE_ALL, error);
    if (!target)
        return false;
    print_summary(call, target);
    return true;
}

const Command command_build = {
    .name = "build",
    .summary = "build the workspace and record the hosts",
    .details =
        "Other commands do this themselves when it is due. After a change to the sources it also\n"
        "replays the findings, and marks those that are gone as fixed.",
    .json = true,
    .run = run_build,
};
