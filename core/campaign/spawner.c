#include "core/campaign/spawner.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/shm.h>
#include <unistd.h>

#include "core/args/lang/values.h"
#include "core/engine/shadow.h"

#define FIRST_SLOT 8

struct Spawner {
    const Point *point;
    const HostCall *call;
    ChannelRequest request;
    int requests;
    int answers;
    Channel *channel;
    Task *task;
    GThread *thread;
};

static bool await_request(const Spawner *spawner)
{
    struct pollfd fds[] = {{spawner->requests, POLLIN, 0},
                           {task_cancel_fd(spawner->task), POLLIN, 0}};
    while (poll(fds, G_N_ELEMENTS(fds), -1) <= 0)
        ;
    uint32_t unused;
    return !fds[1].revents && read(spawner->requests, &unused, sizeof unused) == sizeof unused;
}

static void hand_over(Channel *channel, const ExecResult *result, const uint8_t *input,
                      uint32_t size)
{
    ExecStatus status = {result->outcome, result->after_return, result->signature, 0};
    ChannelFailure *failure = channel_count_failure(channel, &status);
    if (!failure)
        return;
    failure->size = size;
    memcpy(failure->input, input, size);
    failure->full = true;
}

/* The wait status for afl-fuzz, or -1 if the host cannot be run. */
static int execute(const Spawner *spawner, const uint8_t *shared_input, uint8_t *map)
{
    uint32_t size = MIN(*(const uint32_t *)shared_input, CHANNEL_INPUT_MAX);
    const uint8_t *input = shared_input + sizeof size;
    g_autoptr(ArgValues) values =
        arg_values_decode(spawner->point->spec, host_call_values(spawner->call), input, size);
    map[0] = 1;
    if (!values)
        return 0;
    g_autoptr(ExecResult) result =
        shadow_run(spawner->point, spawner->call, values, spawner->task, NULL);
    if (!result)
        return -1;
    if (outcome_is_failure(result->outcome)) {
        hand_over(spawner->channel, result, input, size);
        return SIGABRT;
    }
    uint32_t slots = spawner->channel->map_size - FIRST_SLOT;
    for (unsigned i = 0; i < result->blocks->len; i++)
        map[FIRST_SLOT + g_array_index(result->blocks, uint32_t, i) % slots] = 1;
    return 0;
}

static void *serve(void *data)
{
    Spawner *spawner = data;
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, NULL);
    uint8_t *map = shmat(spawner->request.map_id, NULL, 0);
    const uint8_t *input = shmat(spawner->request.input_id, NULL, SHM_RDONLY);
    while (map != (void *)-1 && input != (void *)-1 && await_request(spawner)) {
        int32_t words[] = {spawner->request.answer_pid, execute(spawner, input, map)};
        spawner->channel->execs++;
        if (words[1] < 0 || write(spawner->answers, words, sizeof words) != sizeof words)
            break;
    }
    shmdt(map);
    shmdt(input);
    close(spawner->requests);
    close(spawner->answers);
    return NULL;
}

Spawner *spawner_new(const Point *point, const HostCall *call, const ChannelRequest *request,
                     int requests, int answers, Channel *channel)
{
    Spawner *spawner = g_new(Spawner, 1);
    *spawner =
        (Spawner){point, call, *request, requests, answers, channel, task_new(NULL, NULL), NULL};
    spawner->thread = g_thread_new("spawner", serve, spawner);
    return spawner;
}

void spawner_free(Spawner *spawner)
{
    task_cancel(spawner->task);
    g_thread_join(spawner->thread);
    task_free(spawner->task);
    g_free(spawner);
}
