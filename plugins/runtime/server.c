#include "plugins/runtime/server.h"

#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "plugins/runtime/allocations.h"
#include "plugins/runtime/arena.h"
#include "plugins/runtime/checks.h"
#include "plugins/runtime/coverage.h"
#include "plugins/runtime/faults.h"
#include "plugins/runtime/observed.h"
#include "plugins/runtime/operands.h"
#include "plugins/runtime/request.h"
#include "plugins/runtime/rewind.h"
#include "plugins/runtime/run_on_share.h"
#include "plugins/runtime/sandbox/descriptors.h"
#include "plugins/runtime/sandbox/sandbox.h"
#include "plugins/runtime/sanitizer.h"
#include "plugins/runtime/watchdog.h"

/* Rewinding costs more than a plain fork until an executor has served this many executions. */
#define BREAK_EVEN 3
#define SHORT_LIVES_MAX 16 /* in a row, before the server only forks */
#define FORKS_BEFORE_RETRY 1000

enum {
    EXECUTOR_SPENT = 70,
    EXECUTOR_HUNG_UP
};

static KEPT_STRUCT
{
    Channel *channel;
    int requests;
    int answers;
    int answer_pid;
    int cpu;
    const uint8_t *afl_input; /* its size, then its bytes; NULL for a runner */
    const SysContext *point;
    SysContext loop;
    ShadowInput input;
    BatchInput *batched;  /* the input, if it is one of a batch */
    bool stops_at_return; /* that input does not run on, so its coverage is not whole */
    bool rewinding;
    bool logs_operands; /* which slows every execution down */
}
server KEPT;

long server_fork(void)
{
    long parent = SYS(getpid, 0);
    long child = SYS(clone, 0);
    if (child == 0) {
        SYS(prctl, PR_SET_PDEATHSIG, SIGKILL);
        if (SYS(getppid, 0) != parent)
            sys_exit(0);
    }
    return child;
}

static void *attach(int id)
{
    long address = id < 0 ? 0 : SYS(shmat, id, NULL, 0);
    if (sys_failed(address))
        sys_exit(1);
    return (void *)address;
}

/* Two processes that take turns are several times faster on one core than on two. */
static void follow_client(void)
{
    int cpu = atomic_load_explicit(&server.channel->cpu, memory_order_relaxed);
    if (cpu == server.cpu || cpu < 0 || cpu >= CPU_SETSIZE)
        return;
    server.cpu = cpu;
    cpu_set_t only = {0};
    CPU_SET(cpu, &only);
    SYS(sched_setaffinity, 0, sizeof only, &only);
}

static bool await_request(void)
{
    uint32_t unused;
    long got;
    while ((got = SYS(read, server.requests, &unused, sizeof unused)) == -EINTR)
        ;
    Channel *channel = server.channel;
    if (server.afl_input) {
        server.input.size = *(const uint32_t *)server.afl_input;
        server.input.bytes = server.afl_input + sizeof(uint32_t);
    } else if (server.logs_operands) {
        server.input.size = channel->batch.inputs[0].size;
        server.input.bytes = channel->batch.bytes;
        operands_begin();
    } else {
        server.input = (ShadowInput){.values = (const ArgValues *)channel->values};
    }
    return got == sizeof unused;
}

/* A stream has no one return, and an input point none before the host's work. */
static bool shares_time_with_running_on(void)
{
    return server.channel->command == CHANNEL_RUN_BATCH && !server.channel->batch.has_seeds &&
           runtime_request->until == REQUEST_UNTIL_LAST_USE &&
           !arg_spec_is_stream(request_spec()) && !arg_spec_is_input(request_spec());
}

static bool take_from_batch(void)
{
    Channel *channel = server.channel;
    Batch *batch = &channel->batch;
    if (batch->done >= batch->count || !channel_has_turn(channel))
        return false;
    channel_count(&channel->fuzzed);
    server.batched = &batch->inputs[batch->done++];
    server.input.bytes = batch->bytes + server.batched->start;
    server.input.size = server.batched->size;
    server.stops_at_return = false;
    if (shares_time_with_running_on())
        run_on_share_begin();
    return true;
}

static bool is_unfit_for_queue(const ExecStatus *result)
{
    return result->outcome >= OUTCOME_SLOW &&
           !exec_may_be_guests_failure((Outcome)result->outcome, &result->host);
}

static void answer(void)
{
    const Channel *channel = server.channel;
    bool failed = channel->command == CHANNEL_RUN_INPUT && is_unfit_for_queue(&channel->result);
    int32_t words[] = {server.answer_pid, failed ? SIGABRT : 0};
    while (SYS(write, server.answers, words, sizeof words) == -EINTR)
        ;
}

static void hand_over_failure(const ExecStatus *result)
{
    bool new_coverage = false;
    if (result->outcome == OUTCOME_SLOW) {
        channel_count(&server.channel->slow_execs);
        new_coverage = coverage_is_new_when_cut(rewind_is_exact());
    }
    ChannelFailure *failure = channel_count_failure(server.channel, result, new_coverage);
    if (!failure)
        return;
    failure->size = server.input.size < CHANNEL_INPUT_MAX ? server.input.size : CHANNEL_INPUT_MAX;
    sys_copy(failure->input, server.input.bytes, failure->size);
    channel_hand_over(server.channel);
}

const ShadowInput *server_input(void)
{
    return &server.input;
}

bool server_lets_run_on(void)
{
    if (!shares_time_with_running_on())
        return true;
    shadow_hold();
    BatchVerdict verdict = coverage_judge_at_return(rewind_is_exact(), server.input.size);
    server.stops_at_return = !run_on_share_allows(verdict);
    shadow_release();
    return !server.stops_at_return;
}

static void hand_over_coverage(void)
{
    if (server.logs_operands)
        return;
    if (server.channel->command != CHANNEL_RUN_BATCH) {
        coverage_collect(rewind_is_exact());
        return;
    }
    if (!server.stops_at_return)
        server.batched->verdict = coverage_judge(rewind_is_exact(), server.input.size);
    if (shares_time_with_running_on())
        run_on_share_end(server.batched->verdict == BATCH_NOVEL);
}

void server_finish(const ExecStatus *result)
{
    Channel *channel = server.channel;
    channel->result = *result;
    channel_count(&channel->execs);
    if (server.afl_input && result->outcome >= OUTCOME_SLOW)
        hand_over_failure(result);
    if (!server.afl_input) {
        allocations_hand_over(channel);
        observed_hand_over(channel);
    }
    /* With no coverage, failures look alike to AFL++, and it saves only the first. */
    if (!server.afl_input || !is_unfit_for_queue(result))
        hand_over_coverage();
    if (rewind_is_exact())
        sys_context_jump(&server.loop);
    const char *reason = rewind_failure();
    for (size_t i = 0; server.rewinding && i + 1 < sizeof channel->fork_reason; i++) {
        channel->fork_reason[i] = *reason;
        reason += *reason != '\0';
    }
    sys_exit(EXECUTOR_SPENT);
}

static void execute(void)
{
    if (!sys_context_save(&server.loop))
        sys_context_jump(server.point);
    sandbox_undo(server.channel->result.outcome != OUTCOME_FINISHED);
    arena_reset();
    rewind_restore();
}

static _Noreturn void run_executor(void)
{
    faults_take_over();
    watchdog_start(server.channel);
    if (server.rewinding)
        rewind_start();
    for (;;) {
        if (!await_request())
            sys_exit(EXECUTOR_HUNG_UP);
        follow_client();
        if (server.channel->command == CHANNEL_RUN_INPUT)
            execute();
        while (server.channel->command == CHANNEL_RUN_BATCH && take_from_batch())
            execute();
        answer();
    }
}

/* Returns how many executions the executor served. */
static uint64_t outlive_executor(void)
{
    uint64_t before = server.channel->execs;
    follow_client();
    long executor = server_fork();
    if (executor == 0)
        run_executor();
    int status = 0;
    if (executor < 0 || SYS(wait4, executor, &status, __WALL, NULL) != executor)
        sys_exit(1);
    /* Whether an executor that died in any other way had answered is unknown. Only hanging up
     * keeps the client from falling out of step. */
    if (!WIFEXITED(status) || WEXITSTATUS(status) != EXECUTOR_SPENT)
        sys_exit(0);
    answer();
    return server.channel->execs - before;
}

void server_run(const ChannelRequest *request, const int *fds, const SysContext *point)
{
    long channel = SYS(mmap, NULL, sizeof(Channel), PROT_READ | PROT_WRITE, MAP_SHARED,
                       fds[CHANNEL_MEMORY_FD], 0);
    if (sys_failed(channel))
        sys_exit(1);
    SYS(close, fds[CHANNEL_MEMORY_FD]);
    server.channel = (Channel *)channel;
    server.requests = descriptors_adopt(fds[CHANNEL_REQUEST_FD]);
    server.answers = descriptors_adopt(fds[CHANNEL_ANSWER_FD]);
    server.answer_pid = request->answer_pid;
    server.afl_input = attach(request->input_id);
    server.point = point;
    server.cpu = -1;
    server.logs_operands = request->logs_operands;
    server.channel->takes_batches = true;
    server.channel->has_arena = asan_present();
    if (server.channel->without_arena) {
        arena_close();
        asan_detect_use_after_return();
    }
    checks_connect(&server.channel->checks);
    coverage_connect(server.channel, attach(request->map_id));
    if (server.logs_operands)
        operands_connect(&server.channel->operands);
    for (unsigned short_lives = 0;;) {
        server.rewinding = !server.channel->always_fork && short_lives < SHORT_LIVES_MAX;
        if (!server.logs_operands)
            server.channel->forking = !server.rewinding;
        short_lives = outlive_executor() < BREAK_EVEN ? short_lives + 1 : 0;
        if (short_lives == SHORT_LIVES_MAX + FORKS_BEFORE_RETRY)
            short_lives = SHORT_LIVES_MAX - 1;
    }
}
