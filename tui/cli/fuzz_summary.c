#include "tui/cli/fuzz_summary.h"

#include "core/base/quantity.h"
#include "core/base/syntax.h"
#include "core/base/text.h"
#include "tui/cli/change_summary.h"
#include "tui/cli/output.h"
#include "tui/cli/points.h"

/* A campaign is still gaining if its last new block came within this part of its time. */
#define LATE_PART 0.25

static char *choose_next_step(const FuzzResult *result)
{
    const CampaignSummary *summary = &result->summary;
    const CoverageSummary *coverage = &summary->coverage;
    if (result->open_findings && result->open_apart == result->open_findings)
        return g_strdup("`vivo show ID` says why a finding is likely no bug, and what to do");
    if (result->open_findings)
        return g_strdup("`vivo show ID` explains a finding, and `vivo bisect ID` finds its commit");
    if (summary->unexamined_crashes || summary->unfuzzed_points ||
        status_count_candidates(result->status, "untried"))
        return g_strdup("fuzz on, since this campaign had no time to try everything");
    if (summary->seconds_without_gain < summary->seconds * LATE_PART)
        return g_strdup("fuzz on, since coverage is still growing");
    if (coverage->behind_unreached > coverage->behind_blocker) {
        g_autofree char *word = syntax_shell_word(coverage->unreached);
        return g_strdup_printf("add a host that calls %s, or run `vivo synth %s`",
                               coverage->unreached, word);
    }
    if (coverage->blocker)
        return g_strdup_printf("add a seed that gets past %s; `vivo blockers` lists such branches",
                               coverage->blocker);
    return g_strdup("add hosts that use the library in other ways, or more `sanitizers`");
}

static void print_coverage(const CoverageSummary *coverage)
{
    const CoverageCount *blocks = &coverage->blocks;
    if (blocks->total == 0)
        return;
    output_line("covered %u of the library's %u blocks: %u by the hosts, %u more by fuzzing",
                blocks->covered, blocks->total, blocks->host, blocks->gained);
    uint32_t within_reach = blocks->reachable - blocks->covered;
    if (within_reach && coverage->blocker)
        output_line("  %u behind branches that no input has taken, %u of them at %s", within_reach,
                    MIN(coverage->behind_blocker, within_reach), coverage->blocker);
    else if (within_reach)
        output_line("  %u behind branches of the hosts that no input has taken", within_reach);
    uint32_t out_of_reach = blocks->total - blocks->reachable;
    if (out_of_reach && coverage->unreached)
        output_line("  %u out of every point's reach, %u of them through %s", out_of_reach,
                    coverage->behind_unreached, coverage->unreached);
    else if (out_of_reach)
        output_line("  %u out of every point's reach", out_of_reach);
}

static void print_machines(const Status *status)
{
    for (unsigned i = 0; i < status->machines->len; i++) {
        const MachineStatus *machine = status->machines->pdata[i];
        g_autofree char *execs = quantity_format_count((double)machine->execs);
        output_line("%s more executions on %s%s", execs, machine->name,
                    g_str_equal(machine->state, "lost") ? ", which was lost" : "");
    }
}

static void print_undone(const CampaignSummary *summary)
{
    if (summary->unfuzzed_points)
        output_line("%u point%s got no time in this campaign", summary->unfuzzed_points,
                    text_plural(summary->unfuzzed_points));
    if (summary->unreplayed_findings)
        output_line(
            "no time was left to replay %u known finding%s in this build: `vivo build` does that",
            summary->unreplayed_findings, text_plural(summary->unreplayed_findings));
    if (summary->untried_proofs)
        output_line(
            "no time was left to prove %u finding%s: the next `vivo fuzz` does that, and so "
            "does `vivo export`",
            summary->untried_proofs, text_plural(summary->untried_proofs));
    if (summary->unchecked_seeds)
        output_line("no time was left to run %" G_GUINT64_FORMAT
                    " seed%s under the sanitizer's own allocator",
                    summary->unchecked_seeds, text_plural(summary->unchecked_seeds));
    if (summary->unexamined_hangs)
        output_line("%u possible hang%s still unexamined: the next `vivo fuzz` goes on with that",
                    summary->unexamined_hangs, summary->unexamined_hangs == 1 ? " is" : "s are");
    if (summary->unexamined_crashes)
        output_line("%u crash%s still unexamined: the next `vivo fuzz` begins with that",
                    summary->unexamined_crashes,
                    summary->unexamined_crashes == 1 ? " is" : "es are");
}

void fuzz_summary_print(const FuzzResult *result)
{
    const CampaignSummary *summary = &result->summary;
    points_print_table(result->status);
    print_machines(result->status);
    unsigned retired = status_count_candidates(result->status, "retired");
    unsigned untried = status_count_candidates(result->status, "untried");
    if (retired || untried)
        output_line("of the other candidates, %u retired and %u not tried yet: see `vivo status`",
                    retired, untried);
    print_coverage(&summary->coverage);
    change_summary_print_lines(result);
    print_undone(summary);
    unsigned open = result->open_findings;
    if (open)
        output_line("%u open finding%s: see `vivo findings`", open, text_plural(open));
    else if (summary->execs && !summary->unexamined_crashes)
        output_line("no open findings");
    if (result->open_apart)
        output_line("  %u likely misuse, host code, invented state or a mere limit",
                    result->open_apart);
    if (result->dismissed_findings)
        output_line("%u false positive%s of vivo's own making, dismissed: see `vivo findings`",
                    result->dismissed_findings, text_plural(result->dismissed_findings));
    change_summary_print_findings(result);
    g_autofree char *next = choose_next_step(result);
    output_line("next: %s", next);
}

void fuzz_summary_print_json(const FuzzResult *result)
{
    const CampaignSummary *summary = &result->summary;
    unsigned open = result->open_findings;
    json_t *object = points_to_json(result->status);
    json_object_update_new(object,
                           json_pack("{sf sI sf si si si si si sI}", "seconds", summary->seconds,
                                     "execs", (json_int_t)summary->execs, "scheduling_seconds",
                                     summary->scheduling_seconds, "open_findings", (int)open,
                                     "unfuzzed_points", (int)summary->unfuzzed_points,
                                     "unreplayed_findings", (int)summary->unreplayed_findings,
                                     "unexamined_crashes", (int)summary->unexamined_crashes,
                                     "unexamined_hangs", (int)summary->unexamined_hangs,
                                     "unchecked_seeds", (json_int_t)summary->unchecked_seeds));
    g_autofree char *next = choose_next_step(result);
    json_object_set_new(object, "next_step", output_json_text(next));
    json_object_set_new(object, "untried_proofs", json_integer(summary->untried_proofs));
    json_object_set_new(object, "dismissed_findings", json_integer(result->dismissed_findings));
    change_summary_add_json(result, object);
    output_json(object);
}
