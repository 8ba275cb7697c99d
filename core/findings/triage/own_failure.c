#include "core/findings/triage/own_failure.h"

#include "core/args/lang/values.h"
#include "core/findings/record/finding.h"
#include "core/findings/record/group.h"
#include "core/host/alone.h"

/* Longer data of the host's is cut. */
#define RECORDED_BYTES_MAX ((size_t)1 << 20)

static bool has_value_of_kind(const ArgValues *values, ArgKind kind)
{
    for (size_t i = 0; i < arg_values_length(values); i++) {
        ArgValue value = arg_values_at(values, i);
        if (value.fuzzed && value.kind == kind)
            return true;
    }
    return false;
}

/* What is left in a stream cannot always be read without taking it. */
static bool is_recorded_whole(const ArgValues *values)
{
    for (size_t i = 0; i < arg_values_length(values); i++) {
        ArgValue value = arg_values_at(values, i);
        if (value.size >= RECORDED_BYTES_MAX || (value.kind == ARG_STREAM && value.size == 0))
            return false;
    }
    return true;
}

/* The host alone is not checked for leaks, and room behind its own buffer hides an overflow. */
static bool host_alone_would_hide(const Report *report, const ArgValues *own)
{
    if (report->class == CRASH_LEAK || report->from_arena)
        return true;
    return g_str_equal(report->kind, "heap-buffer-overflow") && !has_value_of_kind(own, ARG_FILE);
}

static char *find_remedy(const ReplaySetup *setup, const ReplayRun *run)
{
    if (run->result->inexact_call[0])
        return g_strdup_printf("the sandbox refuses or cannot imitate its system call %s, so tag a "
                               "function that does without it",
                               run->result->inexact_call);
    if (run->report->class == CRASH_HANG)
        return g_strdup("raise `timeout` if the call needs that long");
    if (run->report->class == CRASH_EXHAUSTION)
        return g_strdup("raise `memory` if the call needs that much");
    if (has_value_of_kind(replay_setup_host_values(setup), ARG_FILE))
        return g_strdup("is_file() must be given the name of a file that is read, not a stream or "
                        "an output");
    return g_strdup("check that `fuzz` and `require` say how the function takes its arguments");
}

char *own_failure_explain(const ReplaySetup *setup, const FindingInput *input)
{
    const ArgValues *own = replay_setup_host_values(setup);
    /* They are those of a stream's first call alone. */
    if (setup->call->after.use.stream_calls > 1)
        return NULL;
    if (!input->reproduced || !is_recorded_whole(own) || host_alone_would_hide(input->report, own))
        return NULL;
    g_autoptr(ArgValues) values = replay_setup_adapt(setup, own);
    g_autoptr(ReplayRun) run = replay_setup_run(setup, values, NULL);
    if (!run || !run->report || run->report->from_arena)
        return NULL;
    bool is_same = group_same_bug(run->report, input->report) ||
                   group_same_crash(run->report, input->report, replay_setup_program(setup));
    if (!is_same || host_fails_alone(setup->point, setup->call, setup->task))
        return NULL;
    const Frame *place = report_place(run->report);
    g_autofree char *remedy = find_remedy(setup, run);
    return g_strdup_printf("%s: even the host's own arguments give %s in %s, which host \"%s\" "
                           "alone does not have, so it is no finding; %s",
                           setup->point->name, run->report->kind,
                           place ? place->qualified_name : "unknown code", setup->call->host,
                           remedy);
}
