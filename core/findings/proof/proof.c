#include "core/findings/proof/internal.h"

#include <string.h>

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/findings/proof/host_command.h"
#include "core/findings/proof/plain_build.h"
#include "core/findings/record/finding_write.h"
#include "core/findings/record/group.h"

#define RUNS_MAX 5 /* of one file, for a flaky crash */

struct Prover {
    Store *store;
    Target *target;
    const Config *config;
    Task *task;
    PlainBuild *build;     /* NULL until it is needed */
    GError *build_failure; /* or NULL */
};

/* What has come of one input. */
typedef struct {
    ProofState state;
    char *text;
    Delivery *delivery; /* with PROOF_PROVEN */
} Attempt;

static void attempt_clear(Attempt *attempt)
{
    g_free(attempt->text);
    delivery_free(attempt->delivery);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempt, attempt_clear)

Prover *prover_new(Store *store, Target *target, const Config *config, Task *task)
{
    Prover *prover = g_new(Prover, 1);
    *prover = (Prover){.store = store, .target = target, .config = config, .task = task};
    return prover;
}

void prover_free(Prover *prover)
{
    if (!prover)
        return;
    plain_build_free(prover->build);
    g_clear_error(&prover->build_failure);
    g_free(prover);
}

double prover_seconds_to_begin(const Prover *prover)
{
    if (prover->build || prover->build_failure)
        return 0;
    return workspace_longest_build_seconds(target_workspace(prover->target));
}

char *proof_asan_options(const Report *report, uint64_t memory_limit)
{
    GString *options = g_string_new(NULL);
    g_string_printf(options, "detect_leaks=%d:handle_abort=1:handle_sigill=1:handle_sigtrap=1",
                    report->class == CRASH_LEAK);
    uint64_t megabytes = MAX(memory_limit >> 20, 1);
    if (report->class == CRASH_EXHAUSTION)
        g_string_append_printf(options,
                               ":max_allocation_size_mb=%" G_GUINT64_FORMAT
                               ":hard_rss_limit_mb=%" G_GUINT64_FORMAT,
                               megabytes, megabytes);
    else
        g_string_append(options, ":allocator_may_return_null=1");
    /* The widest gaps that the sanitizer has, in place of the arena's. */
    if (report->from_arena)
        g_string_append(options, ":redzone=2048");
    if (g_str_equal(report->kind, "stack-use-after-return"))
        g_string_append(options, ":detect_stack_use_after_return=1");
    return g_string_free(options, false);
}

/* A hang and a lack of memory are failures only by limits that vivo sets. */
static bool is_provable(const FindingInput *input, const Target *target)
{
    return !input->gone && input->reproduced && input->report->class <= CRASH_LEAK &&
           deliveries_may_exist(target, input);
}

bool proof_may_be_possible(const Finding *finding, const Target *target)
{
    for (guint i = 0; i < finding->inputs->len; i++) {
        const FindingInput *input = finding->inputs->pdata[i];
        if (input->proof.target != target_stamp(target) && is_provable(input, target))
            return true;
    }
    return false;
}

static bool open_build(Prover *prover, GError **error)
{
    if (!prover->build && !prover->build_failure) {
        task_report(prover->task, TASK_STEP, "preparing a build without vivo");
        prover->build =
            plain_build_open(prover->target, prover->config, prover->task, &prover->build_failure);
        if (!prover->build && !task_cancelled(prover->task, NULL))
            task_report(prover->task, TASK_WARNING, "no finding can be proven: without vivo, %s",
                        prover->build_failure->message);
    }
    if (!prover->build)
        g_propagate_error(error, g_error_copy(prover->build_failure));
    return prover->build != NULL;
}

static bool has_same_crash(const Prover *prover, const PlainRun *run, const Report *known)
{
    for (guint i = 0; i < run->reports->len; i++) {
        const Report *seen = run->reports->pdata[i];
        if (report_place(seen) && group_same_crash(known, seen, target_program(prover->target)))
            return true;
    }
    return false;
}

static char *describe_miss(const Delivery *delivery, const PlainRun *run)
{
    const Report *other = run->reports->len > 0 ? run->reports->pdata[0] : NULL;
    const Frame *place = other ? report_place(other) : NULL;
    g_autofree char *ending = NULL;
    if (place)
        ending =
            g_strdup_printf("crashed in another way: %s in %s", other->kind, place->qualified_name);
    else if (other && other->class != CRASH_UNKNOWN)
        ending = g_strdup_printf("crashed in another way: %s", other->kind);
    else
        ending = process_status_describe(&run->status);
    return g_strdup_printf("built without vivo, and with these bytes in %s, the host %s",
                           input_path_name(delivery->path), ending);
}

/* False if it could not be run. */
static bool try_delivery(const Prover *prover, const FindingInput *input, const Delivery *delivery,
                         Attempt *attempt, GError **error)
{
    g_autofree char *options = proof_asan_options(input->report, 0);
    for (unsigned i = 0; i < MIN(replay_runs_needed(input), RUNS_MAX); i++) {
        g_autoptr(PlainRun) run = plain_build_run(prover->build, delivery, options, error);
        if (!run)
            return false;
        if (has_same_crash(prover, run, input->report)) {
            g_free(attempt->text);
            *attempt = (Attempt){PROOF_PROVEN, host_command_show(delivery->command, "FILE"),
                                 delivery_copy(delivery)};
            return true;
        }
        if (attempt->state != PROOF_FAILED)
            *attempt = (Attempt){PROOF_FAILED, describe_miss(delivery, run), NULL};
    }
    return true;
}

static bool try_input(Prover *prover, const FindingInput *input, Attempt *attempt, GError **error)
{
    attempt->state = PROOF_NO_FILE;
    if (!is_provable(input, prover->target))
        return true;
    g_autoptr(ReplaySetup) setup =
        replay_setup_new(input, NULL, prover->target, prover->config, NULL, prover->task, error);
    if (!setup)
        return false;
    g_autoptr(ArgValues) values = replay_setup_adapt(setup, finding_input_values(input));
    g_autoptr(GPtrArray) deliveries = deliveries_find(setup, values);
    if (deliveries->len == 0)
        return true;
    const Host *host = ((const Delivery *)deliveries->pdata[0])->host;
    if (!open_build(prover, error) || !plain_build_prepare_host(prover->build, host, error))
        return false;
    task_report(prover->task, TASK_STEP, "running host \"%s\" without vivo", host->name);
    for (guint i = 0; i < deliveries->len && attempt->state != PROOF_PROVEN; i++) {
        if (!try_delivery(prover, input, deliveries->pdata[i], attempt, error))
            return false;
    }
    return true;
}

static bool save_attempt(const Prover *prover, const char *id, const FindingInput *input,
                         const Attempt *attempt, GError **error)
{
    Proof proof = {attempt->state, target_stamp(prover->target), attempt->text};
    /* A try that shows nothing either way takes no proof back. */
    if (attempt->state == PROOF_UNTESTABLE && input->proof.state == PROOF_PROVEN) {
        proof.state = PROOF_PROVEN;
        proof.text = input->proof.text;
    }
    if (!store_begin(prover->store, error))
        return false;
    bool ok = finding_input_set_proof(prover->store, input->row, &proof, error) &&
              finding_update_state(prover->store, id, error);
    return store_end(prover->store, ok, error);
}

static bool prove_input(Prover *prover, const char *id, const FindingInput *input, Attempt *attempt,
                        GError **error)
{
    g_autoptr(GError) obstacle = NULL;
    if (!try_input(prover, input, attempt, &obstacle)) {
        g_free(attempt->text);
        attempt->state = PROOF_UNTESTABLE;
        attempt->text = g_strdup_printf("the host could not be run without vivo: %.*s",
                                        (int)strcspn(obstacle->message, "\n"), obstacle->message);
    }
    return !task_cancelled(prover->task, error) && save_attempt(prover, id, input, attempt, error);
}

static bool announce(const Prover *prover, const Finding *before, GError **error)
{
    g_autoptr(Finding) after = finding_load(prover->store, before->id, error);
    if (!after)
        return false;
    if (after->proven && !before->proven)
        task_report(prover->task, TASK_NOTE,
                    "finding %s is proven: built without vivo, the host crashes on a file, which "
                    "`vivo export %s DIR` writes",
                    after->id, after->id);
    else if (before->proven && !after->proven)
        task_report(prover->task, TASK_NOTE,
                    "finding %s is no longer proven: no file crashes the unchanged host",
                    after->id);
    return true;
}

/* With a `delivery` to fill, nothing that is stored counts. */
static bool prove_finding(Prover *prover, const char *id, Delivery **delivery, GError **error)
{
    g_autoptr(Finding) finding = finding_load(prover->store, id, error);
    if (!finding)
        return false;
    bool proven = false;
    for (guint i = 0; i < finding->inputs->len && !proven; i++) {
        const FindingInput *input = finding->inputs->pdata[i];
        if (input->gone)
            continue;
        if (!delivery && input->proof.target == target_stamp(prover->target)) {
            proven = input->proof.state == PROOF_PROVEN;
            continue;
        }
        g_auto(Attempt) attempt = {0};
        if (!prove_input(prover, finding->id, input, &attempt, error))
            return false;
        proven = attempt.state == PROOF_PROVEN;
        if (delivery)
            *delivery = g_steal_pointer(&attempt.delivery);
    }
    return announce(prover, finding, error);
}

bool prover_prove(Prover *prover, const char *id, GError **error)
{
    return prove_finding(prover, id, NULL, error);
}

bool prover_prove_afresh(Prover *prover, const char *id, Delivery **delivery, GError **error)
{
    *delivery = NULL;
    return prove_finding(prover, id, delivery, error);
}
